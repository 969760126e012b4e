#include "store/backup/index.h"

#include <stdio.h>
#include <stdlib.h>

#include "store/backup/files.h"
#include "store/catalog/manifest.h"
#include "store/segment/format.h"

#define MAGIC "TercetBk"
#define VERSION 1

typedef struct {
    char magic[8];
    uint64_t version, database_id, log_checksums[2];
} header;

_Static_assert(sizeof(tc_backup_part) == 32, "stored as it is laid out");

static int compare_files(const void *left, const void *right)
{
    const tc_backup_part *a = left, *b = right;
    if (a->is_manifest != b->is_manifest)
        return TC_THREE_WAY(a->is_manifest, b->is_manifest);
    return a->load != b->load ? TC_THREE_WAY(a->load, b->load) : TC_THREE_WAY(a->number, b->number);
}

static int compare_parts(const void *left, const void *right)
{
    const tc_backup_part *a = left, *b = right;
    const int order = compare_files(a, b);
    return order != 0 ? order : TC_THREE_WAY(a->offset, b->offset);
}

tc_status tc_backup_index_add(tc_backup_index *index, tc_backup_part part, tc_error *err)
{
    TC_TRY(tc_grow(index->memory, &index->parts, &index->capacity, index->count + 1,
                   sizeof *index->parts, err));
    index->parts[index->count++] = part;
    return TC_OK;
}

void tc_backup_index_sort(tc_backup_index *index)
{
    if (index->count == 0)
        return;
    qsort(index->parts, index->count, sizeof *index->parts, compare_parts);
    size_t kept = 1;
    for (size_t i = 1; i < index->count; i++)
        if (compare_parts(&index->parts[i], &index->parts[kept - 1]) != 0)
            index->parts[kept++] = index->parts[i];
    index->count = kept;
}

bool tc_backup_index_has_part(const tc_backup_index *index, const tc_backup_part *part)
{
    return index->count > 0 &&
           bsearch(part, index->parts, index->count, sizeof *part, compare_parts);
}

bool tc_backup_index_has_file(const tc_backup_index *index, const tc_backup_part *part)
{
    return index->count > 0 &&
           bsearch(part, index->parts, index->count, sizeof *part, compare_files);
}

bool tc_backup_index_has_log(const tc_backup_index *index, uint64_t checksum)
{
    return checksum == index->log_checksums[0] || checksum == index->log_checksums[1];
}

size_t tc_backup_index_next_file(const tc_backup_index *index, size_t first)
{
    size_t end = first + 1;
    while (end < index->count && compare_files(&index->parts[first], &index->parts[end]) == 0)
        end++;
    return end;
}

tc_backup_name tc_backup_part_name(const tc_backup_part *part)
{
    const tc_segment_id id = {part->load, part->number};
    const tc_segment_name file =
        part->is_manifest ? tc_manifest_file_name(id) : tc_segment_name_of(id);
    tc_backup_name name;
    snprintf(name.text, sizeof name.text, "%s/%s", part->is_manifest ? "manifests" : "segments",
             file.text);
    return name;
}

static tc_status decode(tc_backup_index *index, const tc_buffer *bytes, const char *name,
                        tc_error *err)
{
    header head = {0};
    uint64_t checksum = 0;
    const bool has_header = bytes->length >= sizeof head + sizeof checksum;
    const size_t end = has_header ? bytes->length - sizeof checksum : 0;
    if (has_header) {
        memcpy(&head, bytes->data, sizeof head);
        memcpy(&checksum, bytes->data + end, sizeof checksum);
    }
    const bool is_index = memcmp(head.magic, MAGIC, sizeof head.magic) == 0;
    if (is_index && head.version > VERSION)
        return tc_fail(err, TC_ERR_DATA, "'%s' needs a later version of Tercet", name);
    if (!is_index || checksum != tc_checksum(bytes->data, end))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "'%s' is damaged", name);

    index->database_id = head.database_id;
    memcpy(index->log_checksums, head.log_checksums, sizeof head.log_checksums);
    tc_backup_part part;
    for (size_t at = sizeof head; at + sizeof part <= end; at += sizeof part) {
        memcpy(&part, bytes->data + at, sizeof part);
        TC_TRY(tc_backup_index_add(index, part, err));
    }
    tc_backup_index_sort(index);
    return TC_OK;
}

tc_status tc_backup_index_read(tc_backup_index *index, const tc_context *context,
                               const char *backup, tc_error *err)
{
    tc_backup_file from;
    TC_TRY(tc_backup_file_find(context, backup, TC_BACKUP_INDEX_NAME, &from, err));
    if (!from.is_open)
        return TC_OK;
    tc_buffer bytes = {.memory = context->memory};
    const size_t length = from.file.stamp.size;
    char *room = tc_buffer_reserve(&bytes, length + 1);
    tc_status status = tc_buffer_check(&bytes, err);
    if (status == TC_OK)
        status = tc_file_read(&from.file, 0, room, length, err);
    if (status == TC_OK) {
        tc_buffer_commit(&bytes, length);
        status = decode(index, &bytes, from.location, err);
    }
    tc_buffer_release(&bytes);
    tc_file_close(&from.file);
    return status;
}

tc_status tc_backup_index_write(const tc_backup_index *index, const tc_context *context,
                                const char *backup, tc_error *err)
{
    header head = {.version = VERSION, .database_id = index->database_id};
    memcpy(head.magic, MAGIC, sizeof head.magic);
    memcpy(head.log_checksums, index->log_checksums, sizeof head.log_checksums);
    tc_buffer bytes = {.memory = context->memory};
    tc_buffer_append(&bytes, &head, sizeof head);
    if (index->count > 0)
        tc_buffer_append(&bytes, index->parts, index->count * sizeof *index->parts);
    const uint64_t checksum = bytes.data ? tc_checksum(bytes.data, bytes.length) : 0;
    tc_buffer_append(&bytes, &checksum, sizeof checksum);

    tc_backup_file to = {.file = TC_FILE_CLOSED};
    tc_status status = tc_buffer_check(&bytes, err);
    if (status == TC_OK)
        status = tc_backup_file_create(context, backup, TC_BACKUP_INDEX_NAME, &to, err);
    if (status == TC_OK)
        status = tc_file_write(&to.file, 0, bytes.data, bytes.length, err);
    if (status == TC_OK)
        status = tc_file_publish(&to.file, err);
    tc_file_close(&to.file);
    tc_buffer_release(&bytes);
    return status;
}

void tc_backup_index_release(tc_backup_index *index)
{
    tc_free(index->parts);
}
