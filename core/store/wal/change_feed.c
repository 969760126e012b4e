#include "store/wal/change_feed.h"

#include <stdio.h>

#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/scan/scan.h"
#include "store/snapshot_state.h"
#include "store/wal/checkpoint.h"
#include "store/wal/record.h"

struct tc_change_feed {
    tc_database *database;
    tc_context *context;
    tc_file pin;               /* on the generations and the logs that it has yet to read */
    const tc_version *reached; /* it has shown all rows up to this */
    tc_log_file log;
    char path[PATH_MAX]; /* of that log */
};

typedef struct {
    tc_change_feed *feed;
    const tc_table_version *table;
    tc_rows_visitor visit;
    void *self;
    bool has_lost_rows;
    tc_stored_table *loaded;
} reading;

static tc_status open_log(tc_change_feed *feed, const char *folder, const char *name, tc_error *err)
{
    tc_file_close(&feed->log.file);
    snprintf(feed->path, sizeof feed->path, "%s/%s", folder, name);
    return tc_log_file_open(&feed->database->fs, feed->path, &feed->log, err);
}

static tc_status pass_over(tc_change_feed *feed, int64_t last_generation, tc_error *err)
{
    const tc_log_reader reader = {feed->context->memory, .last_generation = last_generation};
    return feed->log.file.fd >= 0 ? tc_log_file_read(&feed->log, reader, err) : TC_OK;
}

static tc_status narrow_pins(const tc_change_feed *feed, tc_error *err)
{
    TC_TRY(tc_pin_drop(&feed->pin, 0, feed->reached->generation - feed->reached->is_imported, err));
    return tc_pin_drop(&feed->pin, TC_FIRST_LOG_PIN, TC_FIRST_LOG_PIN + feed->log.checkpoint + 1,
                       err);
}

/* The log is opened before the snapshot is taken, so that it cannot begin after that. */
static tc_status start(tc_change_feed *feed, tc_snapshot **snapshot, tc_error *err)
{
    tc_database *database = feed->database;
    if (!database->is_temporary) {
        TC_TRY(tc_pin_take(database->pins_path, 0, TC_FIRST_LOAD_PIN, &feed->pin, err));
        TC_TRY(open_log(feed, database->folder, TC_WAL_NAME, err));
    }
    if (feed->log.format < TC_FORMAT_VERSION)
        TC_TRY(pass_over(feed, 0, err));
    TC_TRY(tc_snapshot_take(database, feed->context, snapshot, err));
    feed->reached = tc_version_retain(tc_snapshot_version(*snapshot));
    return database->is_temporary ? TC_OK : narrow_pins(feed, err);
}

tc_status tc_change_feed_open(tc_database *database, tc_context *context, tc_change_feed **out,
                              tc_snapshot **snapshot, tc_error *err)
{
    *snapshot = NULL;
    if (!(*out = tc_alloc(context->memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_change_feed){database, context, TC_FILE_CLOSED, .log = TC_LOG_FILE_CLOSED};
    const tc_status status = start(*out, snapshot, err);
    if (status != TC_OK) {
        tc_snapshot_release(*snapshot);
        tc_change_feed_close(*out);
        *snapshot = NULL;
        *out = NULL;
    }
    return status;
}

void tc_change_feed_close(tc_change_feed *feed)
{
    if (!feed)
        return;
    tc_version_release(feed->reached);
    tc_file_close(&feed->log.file);
    tc_file_close(&feed->pin);
    tc_free(feed);
}

static tc_status scan_loaded(void *self, tc_source **out, tc_error *err)
{
    const reading *job = self;
    return tc_stored_scan_segments(job->loaded, job->feed->context, job->loaded->listed, out, err);
}

static tc_status show_loaded(reading *job, const Tercet__SegmentDelta *delta, tc_error *err)
{
    tc_context *context = job->feed->context;
    TC_TRY(tc_database_empty_table(job->feed->database, context->memory, job->table, &job->loaded,
                                   err));
    const tc_rows rows = {&job->loaded->table.schema, scan_loaded, job};
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < delta->n_added; i++)
        status = tc_stored_table_add(job->loaded, delta->added[i].data, delta->added[i].len, err);
    if (status == TC_OK)
        status = tc_rows_visit(context, &rows, job->visit, job->self, err);
    tc_stored_table_destroy(job->loaded);
    return status;
}

static tc_status take_message(reading *job, tc_wal_entry entry, tc_arena *arena, tc_error *err)
{
    const Tercet__SegmentDelta *delta;
    const Tercet__RangeDrop *drop;
    const Tercet__TableEntry *table;
    if (entry.kind == TC_WAL_PUT_TABLE) {
        TC_TRY(tc_message_unpack(&tercet__table_entry__descriptor, entry.bytes, entry.length, arena,
                                 (void *)&table, err));
        job->has_lost_rows = table->id == job->table->id;
    } else if (entry.kind == TC_WAL_DROP_RANGE) {
        TC_TRY(tc_message_unpack(&tercet__range_drop__descriptor, entry.bytes, entry.length, arena,
                                 (void *)&drop, err));
        job->has_lost_rows = drop->table == job->table->id;
    } else if (entry.kind == TC_WAL_SEGMENTS) {
        TC_TRY(tc_message_unpack(&tercet__segment_delta__descriptor, entry.bytes, entry.length,
                                 arena, (void *)&delta, err));
        if (delta->table == job->table->id && delta->changes_rows &&
            !(job->has_lost_rows = delta->n_removed > 0))
            return show_loaded(job, delta, err);
    }
    return TC_OK;
}

static tc_status take_entry(void *self, tc_wal_entry entry, tc_error *err)
{
    reading *job = self;
    tc_arena arena = {.memory = job->feed->context->memory};
    tc_append_header header;
    if (job->has_lost_rows)
        return TC_OK;
    if (entry.kind == TC_WAL_DROP_TABLE) {
        TC_TRY(tc_wal_entry_take(&entry, &header.table, sizeof header.table, err));
        job->has_lost_rows = header.table == job->table->id;
        return TC_OK;
    }
    if (entry.kind == TC_WAL_APPEND) {
        TC_TRY(tc_wal_entry_take(&entry, &header, sizeof header, err));
        return header.table == job->table->id
                   ? tc_wal_visit_batches(entry, &job->table->shared->definition.schema,
                                          arena.memory, job->visit, job->self, err)
                   : TC_OK;
    }
    const tc_status status = take_message(job, entry, &arena, err);
    tc_arena_release(&arena);
    return status;
}

static tc_status take_record(void *self, int64_t generation, const char *bytes, size_t length,
                             tc_error *err)
{
    const tc_change_feed *feed = ((const reading *)self)->feed;
    return generation > TC_MAX(feed->reached->generation, feed->log.checkpoint)
               ? tc_wal_visit_entries(bytes, length, take_entry, self, err)
               : TC_OK;
}

static tc_status refuse_gap(const tc_change_feed *feed, tc_error *err)
{
    if (feed->reached->is_imported)
        tc_error_set(err, TC_ERR_DATA,
                     "an older Tercet wrote to the database while it was being followed");
    else
        tc_error_set(err, TC_ERR_DATA, "a part of the log that is yet to be followed is missing");
    tc_error_hint(err, "start again from the table's tail");
    return TC_ERR_DATA;
}

/* A checkpoint links the log before it replaces it, so the log is found in one place or the other.
 */
static tc_status open_next_log(tc_change_feed *feed, int64_t checkpoint, tc_error *err)
{
    const tc_database *database = feed->database;
    TC_TRY(open_log(feed, database->folder, TC_WAL_NAME, err));
    if (feed->log.checkpoint != checkpoint)
        TC_TRY(open_log(feed, database->logs, tc_replaced_log_name(checkpoint).text, err));
    return feed->log.checkpoint == checkpoint ? TC_OK : refuse_gap(feed, err);
}

/* The log of format version 1 is not followed, but its migration is, if nothing came before that.
 */
static tc_status leave_version1(tc_change_feed *feed, const tc_version *until, tc_error *err)
{
    const uint64_t end = feed->log.end;
    TC_TRY(pass_over(feed, 0, err));
    if (feed->log.end != end || (until->is_imported && until != feed->reached))
        return refuse_gap(feed, err);
    return until->is_imported ? TC_OK : open_next_log(feed, feed->reached->generation + 1, err);
}

static tc_status read_logs(reading *job, const tc_version *until, tc_error *err)
{
    tc_change_feed *feed = job->feed;
    const tc_log_reader reader = {feed->context->memory, take_record, job, until->generation};
    if (feed->log.format < TC_FORMAT_VERSION)
        TC_TRY(leave_version1(feed, until, err));
    while (!until->is_imported && !job->has_lost_rows && feed->log.generation < until->generation) {
        TC_TRY(tc_log_file_read(&feed->log, reader, err));
        if (feed->log.generation < until->generation)
            TC_TRY(open_next_log(feed, feed->log.generation + 1, err));
    }
    return TC_OK;
}

tc_status tc_change_feed_read(tc_change_feed *feed, uint64_t table, const tc_snapshot *until,
                              tc_rows_visitor visit, void *self, bool *has_lost_rows, tc_error *err)
{
    const tc_version *version = tc_snapshot_version(until);
    reading job = {feed, tc_version_table(feed->reached, table), visit, .self = self};
    *has_lost_rows = !job.table;
    if (!job.table || feed->database->is_temporary)
        return TC_OK;
    TC_TRY(read_logs(&job, version, err));
    *has_lost_rows = job.has_lost_rows;
    tc_version_release(feed->reached);
    feed->reached = tc_version_retain(version);
    return narrow_pins(feed, err);
}
