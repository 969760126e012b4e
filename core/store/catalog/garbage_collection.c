/* Garbage collection. It deletes two kinds of file: dropped segments of which no generation is
 * pinned, and the segments of loads that ended without a commit. Any process may run it at any
 * time, since a new snapshot sees only segments that are not dropped.
 *
 * A file is deleted before its row in the catalog, so a crash in between leaves only work to
 * repeat. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/segment/entry.h"

typedef struct {
    tc_database *database;
    const tc_context *context;
    tc_file probe;
    uint64_t load; /* whose files are being looked at */
    int64_t *deleted;
    size_t deleted_count, deleted_capacity;
    int64_t dead_tables;
} gc_job;

static tc_status delete_file(const char *folder, const char *name, tc_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return unlink(path) == 0 || errno == ENOENT ? TC_OK
                                                : tc_fail_errno(err, "cannot delete '%s'", path);
}

static tc_status delete_if_orphan(void *self, const char *name, tc_error *err)
{
    const gc_job *job = self;
    tc_segment_id id;
    int64_t is_listed = false;
    if (!tc_segment_name_parse(name, &id) || id.load != job->load)
        return TC_OK;
    const tc_catalog_statement find = {"SELECT 1 FROM segments WHERE file = ?",
                                       .parameters = {{.text = name}}};
    TC_TRY(tc_catalog_number(&job->database->catalog, job->context, find, &is_listed, err));
    return is_listed ? TC_OK : delete_file(job->database->segments, name, err);
}

/* A load's marker has the name of its first segment. Once its pin has ended the load can no longer
 * commit, so any of its files that the catalog lacks is an orphan. */
static tc_status sweep_if_ended(void *self, const char *marker, tc_error *err)
{
    gc_job *job = self;
    tc_segment_id id;
    if (!tc_segment_name_parse(marker, &id) || id.load >= TC_FIRST_LOAD_PIN - 1)
        return TC_OK;
    const int64_t pin = TC_FIRST_LOAD_PIN + (int64_t)id.load;
    if (tc_pin_is_held(&job->probe, pin, pin + 1))
        return TC_OK;
    job->load = id.load;
    TC_TRY(tc_folder_list(job->database->segments, delete_if_orphan, job, err));
    return delete_file(job->database->loads, marker, err);
}

static tc_status delete_if_unseen(void *self, sqlite3_stmt *row, tc_error *err)
{
    gc_job *job = self;
    const char *name = (const char *)sqlite3_column_text(row, 1);
    tc_segment_id id;
    if (!name || !tc_segment_name_parse(name, &id) ||
        tc_pin_is_held(&job->probe, sqlite3_column_int64(row, 2), sqlite3_column_int64(row, 3)))
        return TC_OK;
    TC_TRY(tc_grow(job->context->memory, &job->deleted, &job->deleted_capacity,
                   job->deleted_count + 1, sizeof *job->deleted, err));
    /* The commit that dropped it may have failed to become durable. */
    if (job->deleted_count == 0)
        TC_TRY(tc_database_sync_folder(job->database, job->database->folder, err));
    job->deleted[job->deleted_count++] = sqlite3_column_int64(row, 0);
    return delete_file(job->database->segments, name, err);
}

static tc_status forget_if_unseen(void *self, sqlite3_stmt *row, tc_error *err)
{
    const gc_job *job = self;
    if (tc_pin_is_held(&job->probe, sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2)))
        return TC_OK;
    const tc_catalog_statement forget = {"DELETE FROM tables WHERE id = ?",
                                         .parameters = {{.integer = sqlite3_column_int64(row, 0)}}};
    return tc_catalog_run(&job->database->catalog, job->context, forget, err);
}

static tc_status forget(void *self, tc_error *err)
{
    const gc_job *job = self;
    tc_catalog_file *catalog = &job->database->catalog;
    for (size_t i = 0; i < job->deleted_count; i++) {
        const tc_catalog_statement statement = {"DELETE FROM segments WHERE id = ?",
                                                .parameters = {{.integer = job->deleted[i]}}};
        TC_TRY(tc_catalog_run(catalog, job->context, statement, err));
    }
    const tc_catalog_statement tables = {"SELECT id, born, died FROM tables WHERE died IS NOT NULL",
                                         .take_row = forget_if_unseen, .self = self};
    return tc_catalog_run(catalog, job->context, tables, err);
}

static tc_status collect_garbage(gc_job *job, tc_error *err)
{
    tc_catalog_file *catalog = &job->database->catalog;
    const tc_catalog_statement segments = {
        "SELECT id, file, born, died FROM segments WHERE died IS NOT NULL",
        .take_row = delete_if_unseen, .self = job};
    const tc_catalog_statement tables = {.sql = "SELECT count(died) FROM tables"};
    TC_TRY(tc_pin_take(job->database->pins_path, 0, 0, &job->probe, err));
    TC_TRY(tc_folder_list(job->database->loads, sweep_if_ended, job, err));
    TC_TRY(tc_catalog_run(catalog, job->context, segments, err));
    TC_TRY(tc_catalog_number(catalog, job->context, tables, &job->dead_tables, err));
    if (job->deleted_count == 0 && job->dead_tables == 0)
        return TC_OK;
    if (job->deleted_count > 0)
        TC_TRY(tc_database_sync_folder(job->database, job->database->segments, err));
    return tc_catalog_transact(catalog, job->context, true, forget, job, err);
}

tc_status tc_database_collect_garbage(tc_database *database, const tc_context *context,
                                      tc_error *err)
{
    gc_job job = {database, context, .probe = TC_FILE_CLOSED};
    const tc_status status = collect_garbage(&job, err);
    tc_file_close(&job.probe);
    tc_free(job.deleted);
    return status;
}
