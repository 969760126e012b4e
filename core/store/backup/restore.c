/* Restoring a backup. The log is copied last, so a folder that is not whole opens as no database:
 * it has segments but no log, which is refused. */
#include <stdio.h>
#include <unistd.h>

#include "store/backup.h"
#include "store/backup/files.h"
#include "store/backup/index.h"
#include "store/backup/users.h"
#include "store/check.h"
#include "store/database_state.h"
#include "store/snapshot.h"
#include "store/users.h"

static tc_status mismatch(const tc_backup_file *file, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                    "'%s' has changed since the backup was made", file->location);
    return TC_ERR_DATA;
}

static tc_status copy_part(const tc_context *context, const tc_backup_part *part, const char *top,
                           const char *folder, tc_error *err)
{
    const tc_backup_name name = tc_backup_part_name(part);
    tc_backup_file from;
    TC_TRY(tc_backup_file_open(context, top, name.text, &from, err));
    const tc_status status = from.file.stamp.size == part->file_bytes
                                 ? tc_backup_file_copy(context, &from.file, folder, name.text, err)
                                 : mismatch(&from, err);
    tc_file_close(&from.file);
    return status;
}

static tc_status copy_all(const tc_context *context, const tc_backup_index *index,
                          const tc_backup_file *log, const char *top, const char *folder,
                          tc_error *err)
{
    uint64_t checksum;
    TC_TRY(tc_backup_file_checksum(context, &log->file, &checksum, err));
    if (!tc_backup_index_has_log(index, checksum))
        return mismatch(log, err);
    TC_TRY(tc_backup_make_folders(context, folder, err));
    for (size_t i = 0; i < index->count; i = tc_backup_index_next_file(index, i))
        TC_TRY(copy_part(context, &index->parts[i], top, folder, err));
    TC_TRY(tc_backup_restore_users(context, top, folder, err));
    return tc_backup_file_copy(context, &log->file, folder, TC_WAL_NAME, err);
}

static tc_status check_tables(tc_snapshot *snapshot, tc_context *context, tc_error *err)
{
    const tc_version *version = tc_snapshot_version(snapshot);
    for (size_t i = 0; i < version->table_count; i++) {
        tc_stored_table *table;
        TC_TRY(tc_snapshot_table_by_id(snapshot, version->tables[i]->id, &table, err));
        TC_TRY(tc_stored_table_check(table, context, err));
    }
    return TC_OK;
}

static tc_status check(tc_context *context, const char *folder, tc_error *err)
{
    tc_database *database;
    tc_snapshot *snapshot = NULL;
    TC_TRY(tc_database_open(context, folder, &database, err));
    tc_status status = tc_snapshot_take(database, context, &snapshot, err);
    if (status == TC_OK)
        status = check_tables(snapshot, context, err);
    tc_snapshot_release(snapshot);
    tc_database_close(database);
    if (status == TC_ERR_DATA) {
        tc_error_wrap(err, "the backup is damaged");
        tc_error_hint(err, "restore another backup");
    }
    return status;
}

static tc_status refuse_entry(void *folder, const char *name, tc_error *err)
{
    if (strcmp(name, "lost+found") == 0)
        return TC_OK;
    tc_error_set(err, TC_ERR_IO, "'%s' is not empty", (const char *)folder);
    tc_error_hint(err, "restore into a new folder, and rename it afterwards");
    return TC_ERR_IO;
}

/* The log goes first, so that what is left after a crash is no database. */
static void take_back(const tc_backup_index *index, const char *folder, bool existed)
{
    static const char *const others[] = {TC_USERS_NAME, "claims", "segments", "manifests"};
    tc_error ignored;
    (void)!tc_folder_delete(folder, TC_WAL_NAME, &ignored);
    for (size_t i = 0; i < index->count; i = tc_backup_index_next_file(index, i))
        (void)!tc_folder_delete(folder, tc_backup_part_name(&index->parts[i]).text, &ignored);
    for (size_t i = 0; i < TC_COUNT(others); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, others[i]);
        (void)remove(path);
    }
    if (!existed)
        (void)rmdir(folder);
}

static tc_status restore(tc_context *context, const tc_backup_index *index, const char *top,
                         const char *folder, tc_error *err)
{
    if (index->database_id == 0) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_UNDEFINED_FILE,
                        "'%s' holds no backup: it lacks " TC_BACKUP_INDEX_NAME, top);
        tc_error_hint(err, "name the place that BACKUP TO was given");
        return TC_ERR_DATA;
    }
    TC_TRY(tc_folder_list(folder, refuse_entry, (void *)folder, err));
    const bool existed = access(folder, F_OK) == 0;
    tc_backup_file log;
    TC_TRY(tc_backup_file_open(context, top, TC_WAL_NAME, &log, err));
    tc_status status = copy_all(context, index, &log, top, folder, err);
    tc_file_close(&log.file);
    if (status == TC_OK)
        status = check(context, folder, err);
    if (status != TC_OK)
        take_back(index, folder, existed);
    return status;
}

tc_status tc_backup_restore(tc_context *context, const char *location, const char *folder,
                            tc_error *err)
{
    tc_backup_index index = {.memory = context->memory};
    tc_status status = tc_backup_index_read(&index, context, location, err);
    if (status == TC_OK)
        status = restore(context, &index, location, folder, err);
    tc_backup_index_release(&index);
    return status;
}
