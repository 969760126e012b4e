/* Taking a backup. A database is one log and files that never change, so a backup is a snapshot's
 * files and a log that is only that snapshot's checkpoint. The log and new manifests are first
 * written to a temporary database. Then the files are copied that the backup lacks, and the log
 * last. What only the earlier backup needed is deleted after that.
 *
 * Invariant: the backup's log names only files that are there, and its index lists them all.
 * Replacing the log is the commit point. Around it, the index covers both the old and the new. */
#include "store/backup.h"

#include <stdlib.h>

#include "store/backup/files.h"
#include "store/backup/index.h"
#include "store/backup/users.h"
#include "store/catalog/manifest.h"
#include "store/database_state.h"
#include "store/snapshot.h"
#include "store/wal/checkpoint.h"

/* No table has this id, so its rewrite lock is free to make backups take turns. */
#define NO_TABLE 0

typedef struct {
    tc_database *database, *staging;
    const tc_context *context;
    tc_context inside; /* for the database's own files, which need not lie in the roots */
    const char *top;
    tc_backup_index earlier, index;
    uint64_t earlier_log; /* its checksum */
    tc_backup_totals *totals;
} backup;

static tc_status refuse_target(const backup *job, const char *cause, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_DUPLICATE_FILE, "cannot back up to '%s': %s",
                    job->top, cause);
    tc_error_hint(err, "name a new place for this backup");
    return TC_ERR_QUERY;
}

/* *out is 0 if there is no such file. */
static tc_status checksum_of(const tc_context *context, const char *top, const char *name,
                             uint64_t *out, tc_error *err)
{
    tc_backup_file from;
    *out = 0;
    TC_TRY(tc_backup_file_find(context, top, name, &from, err));
    const tc_status status =
        from.is_open ? tc_backup_file_checksum(context, &from.file, out, err) : TC_OK;
    tc_file_close(&from.file);
    return status;
}

/* Nothing may be replaced but an untouched backup of this database. */
static tc_status claim_target(backup *job, tc_error *err)
{
    const tc_context *context = job->context;
    tc_backup_index *earlier = &job->earlier;
    char full[PATH_MAX];
    TC_TRY(tc_backup_index_read(earlier, context, job->top, err));
    TC_TRY(checksum_of(context, job->top, TC_WAL_NAME, &job->earlier_log, err));
    if (realpath(job->top, full) && strcmp(full, job->database->folder) == 0)
        return refuse_target(job, "that is the database itself", err);
    if (earlier->database_id == 0) {
        uint64_t catalog; /* a database of format version 1 may have no log */
        TC_TRY(checksum_of(context, job->top, "catalog.sqlite", &catalog, err));
        if (job->earlier_log || catalog)
            return refuse_target(job, "it holds a database", err);
    } else if (earlier->database_id != job->index.database_id) {
        return refuse_target(job, "it holds a backup of another database", err);
    } else if (job->earlier_log && !tc_backup_index_has_log(earlier, job->earlier_log)) {
        return refuse_target(job, "the backup there has been written to, or is damaged", err);
    }
    return tc_backup_make_folders(context, job->top, err);
}

static tc_status list_segments(backup *job, const tc_table_version *table, tc_error *err)
{
    const tc_partition_list *list;
    TC_TRY(tc_segment_set_partitions(table->segments, &list, err));
    for (size_t i = 0; i < list->count; i++) {
        const tc_segment_entry *const *entries;
        TC_TRY(tc_partition_segments(list->partitions[i], &entries, err));
        for (size_t j = 0; j < list->partitions[i]->count; j++) {
            const tc_segment_entry *entry = entries[j];
            const tc_backup_part part = {entry->id.load, entry->id.number, .offset = entry->offset};
            TC_TRY(tc_backup_index_add(&job->index, part, err));
        }
    }
    return TC_OK;
}

static tc_status list_manifest(void *index, tc_segment_id id, tc_error *err)
{
    return tc_backup_index_add(index, (tc_backup_part){id.load, id.number, .is_manifest = 1}, err);
}

/* A pack has holes where its dropped segments were. So the backup's copy of it serves only if each
 * segment that is wanted now was wanted when that copy was made. */
static tc_status is_backed_up(const backup *job, const tc_backup_part *parts, size_t count,
                              bool *out, tc_error *err)
{
    tc_backup_file copy;
    *out = false;
    for (size_t i = 0; i < count; i++)
        if (!tc_backup_index_has_part(&job->earlier, &parts[i]))
            return TC_OK;
    TC_TRY(
        tc_backup_file_find(job->context, job->top, tc_backup_part_name(parts).text, &copy, err));
    *out = copy.is_open && copy.file.stamp.size == parts->file_bytes;
    tc_file_close(&copy.file);
    return TC_OK;
}

static tc_status copy(backup *job, const tc_file *from, const char *name, tc_error *err)
{
    job->totals->copied_files++;
    job->totals->copied_bytes += from->stamp.size;
    return tc_backup_file_copy(job->context, from, job->top, name, err);
}

static tc_status open_own(backup *job, const tc_database *home, const char *name,
                          tc_backup_file *out, tc_error *err)
{
    TC_TRY(tc_backup_file_open(&job->inside, home->folder, name, out, err));
    job->totals->files++;
    job->totals->bytes += out->file.stamp.size;
    return TC_OK;
}

/* The parts are those of one file. */
static tc_status copy_parts(backup *job, tc_backup_part *parts, size_t count, tc_error *err)
{
    const tc_backup_name name = tc_backup_part_name(parts);
    tc_backup_file from;
    bool is_there;
    TC_TRY(open_own(job, parts->is_manifest ? job->staging : job->database, name.text, &from, err));
    for (size_t i = 0; i < count; i++)
        parts[i].file_bytes = from.file.stamp.size;
    tc_status status = is_backed_up(job, parts, count, &is_there, err);
    if (status == TC_OK && !is_there)
        status = copy(job, &from.file, name.text, err);
    tc_file_close(&from.file);
    return status;
}

static tc_status write_index_of_both(const backup *job, uint64_t log, tc_error *err)
{
    tc_backup_index both = {job->context->memory, job->index.database_id,
                            .log_checksums = {job->earlier_log, log}};
    const tc_backup_index *indexes[] = {&job->earlier, &job->index};
    tc_status status = TC_OK;
    for (size_t i = 0; i < TC_COUNT(indexes); i++)
        for (size_t j = 0; status == TC_OK && j < indexes[i]->count; j++)
            status = tc_backup_index_add(&both, indexes[i]->parts[j], err);
    tc_backup_index_sort(&both);
    if (status == TC_OK)
        status = tc_backup_index_write(&both, job->context, job->top, err);
    tc_backup_index_release(&both);
    return status;
}

static tc_status commit(backup *job, const tc_file *log, tc_error *err)
{
    uint64_t checksum;
    TC_TRY(tc_backup_file_checksum(job->context, log, &checksum, err));
    TC_TRY(write_index_of_both(job, checksum, err));
    TC_TRY(copy(job, log, TC_WAL_NAME, err));
    job->index.log_checksums[0] = job->index.log_checksums[1] = checksum;
    return tc_backup_index_write(&job->index, job->context, job->top, err);
}

static tc_status delete_replaced(const backup *job, tc_error *err)
{
    const tc_backup_index *earlier = &job->earlier;
    for (size_t i = 0; i < earlier->count; i = tc_backup_index_next_file(earlier, i))
        if (!tc_backup_index_has_file(&job->index, &earlier->parts[i]))
            TC_TRY(tc_backup_file_delete(job->context, job->top,
                                         tc_backup_part_name(&earlier->parts[i]).text, err));
    return TC_OK;
}

static tc_status find_id(tc_database *database, uint64_t *out, tc_error *err)
{
    tc_wal *wal = &database->state.wal;
    pthread_mutex_lock(&wal->mutex);
    *out = wal->log.database_id;
    pthread_mutex_unlock(&wal->mutex);
    /* Neither a temporary database nor a read-only one of version 1 has an id. */
    return *out ? TC_OK : tc_draw_id(out, err);
}

static tc_status back_up(backup *job, const tc_version *version, tc_error *err)
{
    tc_backup_index *index = &job->index;
    TC_TRY(find_id(job->database, &index->database_id, err));
    TC_TRY(claim_target(job, err));
    TC_TRY(tc_database_open(job->context, NULL, &job->staging, err));
    TC_TRY(tc_database_need_folder(job->staging, err));
    const tc_checkpoint_export export = {job->staging, index->database_id, list_manifest, index};
    TC_TRY(tc_checkpoint_write_copy(job->context, version, export, err));
    for (size_t i = 0; i < version->table_count; i++)
        TC_TRY(list_segments(job, version->tables[i], err));
    tc_backup_index_sort(index);
    for (size_t first = 0, end; first < index->count; first = end) {
        end = tc_backup_index_next_file(index, first);
        TC_TRY(copy_parts(job, &index->parts[first], end - first, err));
    }
    TC_TRY(tc_backup_save_users(job->database, job->context, job->top, err));
    tc_backup_file log;
    TC_TRY(open_own(job, job->staging, TC_WAL_NAME, &log, err));
    const tc_status status = commit(job, &log.file, err);
    tc_file_close(&log.file);
    return status == TC_OK ? delete_replaced(job, err) : status;
}

tc_status tc_backup_write(tc_database *database, const tc_context *context, const char *location,
                          tc_backup_totals *out, tc_error *err)
{
    backup job = {database,
                  .context = context,
                  .inside = tc_context_apart(context),
                  .top = location,
                  .earlier.memory = context->memory,
                  .index.memory = context->memory,
                  .totals = out};
    tc_snapshot *snapshot = NULL;
    tc_file lock = TC_FILE_CLOSED;
    job.inside.fs = &database->fs;
    *out = (tc_backup_totals){0};
    if (tc_database_is_writable(database))
        TC_TRY(tc_table_lock(database, context, NO_TABLE, TC_LOCK_REWRITE, true, &lock, err));
    tc_status status = tc_snapshot_take(database, context, &snapshot, err);
    if (status == TC_OK)
        status = back_up(&job, tc_snapshot_version(snapshot), err);
    tc_database_close(job.staging);
    tc_backup_index_release(&job.earlier);
    tc_backup_index_release(&job.index);
    tc_snapshot_release(snapshot);
    tc_file_close(&lock);
    return status;
}
