/* A manifest: the immutable file that lists a table's segments as of a checkpoint. It has a block
 * of entries for each first-level partition, and then a directory of the blocks.
 * docs/internals/format.md has its layout. Thread-safe. */
#pragma once
#include "base/os/file.h"
#include "base/reference.h"
#include "proto/catalog.pb-c.h"
#include "store/segment/entry.h"

typedef struct {
    tc_segment_id id;
    uint64_t bytes;
    uint64_t checksum; /* of the directory, which has those of the blocks */
} tc_manifest_name;

typedef struct {
    tc_references references;
    tc_manifest_name name;
    const tc_fs *fs;
    char path[];
} tc_manifest;

#define TC_MANIFEST_SUFFIX ".man"

tc_segment_name tc_manifest_file_name(tc_segment_id id);

/* Does not open the file. `fs` must outlive *out, which the caller owns. */
TC_MUST_CHECK tc_status tc_manifest_create(tc_memory *memory, const tc_fs *fs, const char *folder,
                                           tc_manifest_name name, const tc_manifest **out,
                                           tc_error *err);
const tc_manifest *tc_manifest_retain(const tc_manifest *manifest);
/* Accepts NULL. */
void tc_manifest_release(const tc_manifest *manifest);

/* Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_manifest_read_directory(const tc_manifest *manifest, tc_arena *arena,
                                                   const Tercet__Manifest **out, tc_error *err);

typedef struct {
    uint64_t offset, length, checksum;
} tc_manifest_block;

/* Appends the block to `out`, once it has passed its checksum. */
TC_MUST_CHECK tc_status tc_manifest_read_block(const tc_manifest *manifest, tc_manifest_block block,
                                               tc_buffer *out, tc_error *err);
/* Gives TC_ERR_DATA. */
tc_status tc_manifest_damaged(const tc_manifest *manifest, tc_error *err);

/* Ends a file whose blocks fill `offset` bytes. Sets the size and the checksum in *name. */
TC_MUST_CHECK tc_status tc_manifest_finish(const tc_file *file, uint64_t offset,
                                           const Tercet__Manifest *directory, tc_memory *memory,
                                           tc_manifest_name *name, tc_error *err);
