#include "store/catalog/manifest.h"

#include <stdio.h>

#include "base/message.h"
#include "store/segment/format.h"
#include "store/wal/log_file.h"

#define MAGIC "TercetMf"

tc_segment_name tc_manifest_file_name(tc_segment_id id)
{
    tc_segment_name name = tc_segment_name_of(id);
    memcpy(strrchr(name.text, '.'), TC_MANIFEST_SUFFIX, sizeof TC_MANIFEST_SUFFIX);
    return name;
}

tc_status tc_manifest_create(tc_memory *memory, const tc_fs *fs, const char *folder,
                             tc_manifest_name name, const tc_manifest **out, tc_error *err)
{
    const size_t size = strlen(folder) + 1 + sizeof(tc_segment_name);
    tc_manifest *manifest = tc_alloc(memory, 1, sizeof *manifest + size, err);
    if (!(*out = manifest))
        return TC_ERR_MEMORY;
    *manifest = (tc_manifest){1, name, fs};
    snprintf(manifest->path, size, "%s/%s", folder, tc_manifest_file_name(name.id).text);
    return TC_OK;
}

const tc_manifest *tc_manifest_retain(const tc_manifest *manifest)
{
    if (manifest)
        tc_reference_add(&manifest->references);
    return manifest;
}

void tc_manifest_release(const tc_manifest *manifest)
{
    if (manifest && tc_reference_drop(&manifest->references))
        tc_free((void *)manifest);
}

static tc_status refuse(const tc_manifest *manifest, const char *state, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "'%s' is %s", manifest->path,
                    state);
    tc_error_hint(err, "restore the database from a backup");
    return TC_ERR_DATA;
}

tc_status tc_manifest_damaged(const tc_manifest *manifest, tc_error *err)
{
    return refuse(manifest, "damaged", err);
}

/* Opens the file for each read, so that a version holds no descriptors. */
static tc_status read_bytes(const tc_manifest *manifest, uint64_t offset, void *bytes,
                            size_t length, tc_error *err)
{
    tc_file file;
    if (tc_file_open(manifest->fs, manifest->path, &file, err) != TC_OK)
        return err->sqlstate == TC_SQLSTATE_UNDEFINED_FILE ? refuse(manifest, "missing", err)
                                                           : err->status;
    const tc_status status = file.stamp.size == manifest->name.bytes
                                 ? tc_file_read(&file, offset, bytes, length, err)
                                 : tc_manifest_damaged(manifest, err);
    tc_file_close(&file);
    return status;
}

tc_status tc_manifest_read_block(const tc_manifest *manifest, tc_manifest_block block,
                                 tc_buffer *out, tc_error *err)
{
    const uint64_t size = manifest->name.bytes;
    if (block.offset > size || block.length > size - block.offset)
        return tc_manifest_damaged(manifest, err);
    char *room = tc_buffer_reserve(out, block.length);
    TC_TRY(tc_buffer_check(out, err));
    TC_TRY(read_bytes(manifest, block.offset, room, block.length, err));
    if (tc_checksum(room, block.length) != block.checksum)
        return tc_manifest_damaged(manifest, err);
    tc_buffer_commit(out, block.length);
    return TC_OK;
}

tc_status tc_manifest_read_directory(const tc_manifest *manifest, tc_arena *arena,
                                     const Tercet__Manifest **out, tc_error *err)
{
    tc_segment_trailer trailer = {0};
    if (manifest->name.bytes < sizeof trailer)
        return tc_manifest_damaged(manifest, err);
    const uint64_t end = manifest->name.bytes - sizeof trailer;
    TC_TRY(read_bytes(manifest, end, &trailer, sizeof trailer, err));
    if (memcmp(trailer.magic, MAGIC, sizeof trailer.magic) != 0 ||
        trailer.version != TC_FORMAT_VERSION || trailer.footer_length > end ||
        trailer.footer_checksum != manifest->name.checksum)
        return tc_manifest_damaged(manifest, err);
    const tc_manifest_block block = {end - trailer.footer_length, trailer.footer_length,
                                     trailer.footer_checksum};
    tc_buffer bytes = {.memory = arena->memory};
    tc_status status = tc_manifest_read_block(manifest, block, &bytes, err);
    if (status == TC_OK)
        status = tc_message_unpack(&tercet__manifest__descriptor, bytes.data, bytes.length, arena,
                                   out, err);
    tc_buffer_release(&bytes);
    return status;
}

tc_status tc_manifest_finish(const tc_file *file, uint64_t offset,
                             const Tercet__Manifest *directory, tc_memory *memory,
                             tc_manifest_name *name, tc_error *err)
{
    tc_buffer bytes = {.memory = memory};
    tc_message_pack(&directory->base, &bytes);
    tc_segment_trailer trailer = {tc_checksum(bytes.data, bytes.length), (uint32_t)bytes.length,
                                  .version = TC_FORMAT_VERSION};
    memcpy(trailer.magic, MAGIC, sizeof trailer.magic);
    tc_buffer_append(&bytes, &trailer, sizeof trailer);
    tc_status status = tc_buffer_check(&bytes, err);
    if (status == TC_OK)
        status = tc_file_write(file, (int64_t)offset, bytes.data, bytes.length, err);
    name->bytes = offset + bytes.length;
    name->checksum = trailer.footer_checksum;
    tc_buffer_release(&bytes);
    return status;
}
