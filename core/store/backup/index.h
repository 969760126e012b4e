/* A backup's index: whose backup it is, and its files. See docs/internals/format.md. */
#pragma once
#include "base/context.h"
#include "store/segment/entry.h"

#define TC_BACKUP_INDEX_NAME "backup.index"

/* A segment or a manifest. Stored as it is laid out. */
typedef struct {
    uint64_t load;
    uint32_t number, is_manifest;
    uint64_t offset; /* in its file */
    uint64_t file_bytes;
} tc_backup_part;

/* Start with {.memory = budget}. */
typedef struct {
    tc_memory *memory;
    uint64_t database_id; /* 0 if there is no index */
    /* The log has one of these. They differ only while it is being replaced. 0 means no log. */
    uint64_t log_checksums[2];
    tc_backup_part *parts; /* sorted, once tc_backup_index_sort has run */
    size_t count, capacity;
} tc_backup_index;

/* Leaves the index empty if the backup has none. */
TC_MUST_CHECK tc_status tc_backup_index_read(tc_backup_index *index, const tc_context *context,
                                             const char *backup, tc_error *err);
TC_MUST_CHECK tc_status tc_backup_index_write(const tc_backup_index *index,
                                              const tc_context *context, const char *backup,
                                              tc_error *err);
void tc_backup_index_release(tc_backup_index *index);

TC_MUST_CHECK tc_status tc_backup_index_add(tc_backup_index *index, tc_backup_part part,
                                            tc_error *err);
/* By file and offset, leaving out repeats. */
void tc_backup_index_sort(tc_backup_index *index);

bool tc_backup_index_has_part(const tc_backup_index *index, const tc_backup_part *part);
bool tc_backup_index_has_file(const tc_backup_index *index, const tc_backup_part *part);
bool tc_backup_index_has_log(const tc_backup_index *index, uint64_t checksum);
/* The first part after `first` that lies in another file, or the count. */
size_t tc_backup_index_next_file(const tc_backup_index *index, size_t first);

typedef struct {
    char text[48];
} tc_backup_name;

/* The path of the part's file, from the backup's top. */
tc_backup_name tc_backup_part_name(const tc_backup_part *part);
