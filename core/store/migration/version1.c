/* The import of format version 1, whose catalog had the tables and segments, and whose log had the
 * streams, the views' states and the memtables. Both are turned into entries of the present format
 * and applied to an empty version, which takes the generation after the catalog's.
 *
 * A commit that concerned both was first written to the log as prepared, and the catalog's commit
 * decided it. If the log does not tell the outcome, the catalog is asked. */
#include "base/os/clock.h"
#include "store/catalog/apply.h"
#include "store/database_state.h"
#include "store/migration/migration.h"
#include "store/migration/sqlite_catalog.h"
#include "store/migration/version1_views.h"
#include "store/segment/format.h"

/* The kinds of entry that only version 1 has, after those about views. */
enum {
    MEMTABLE_START = 8,
    MEMTABLE_ROWS,
    MEMTABLES_FLUSHED,
    PREPARE, /* the id of a load, then entries */
    CONFIRM,
    CANCEL,
};

typedef struct {
    tc_database *database;
    tc_catalog_file catalog;
    tc_log_file log;
    bool is_log_new;
    tc_applier applier;

    tc_buffer message;  /* of the entry that is being made */
    uint64_t checksums; /* XOR over the table that is being read; 0 once all is read */

    tc_version1_views *views;
    tc_buffer rows;     /* the MEMTABLE_ROWS entries since the last flush */
    tc_buffer prepared; /* the content of a PREPARE that has no outcome yet */
} import;

static tc_status damaged(const import *job, const char *what, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "%s", what);
    return tc_catalog_blame(&job->catalog, TC_ERR_DATA, err);
}

/* Applies job->message, and empties it. */
static tc_status apply(import *job, tc_wal_entry_kind kind, const char *name, tc_error *err)
{
    TC_TRY(tc_buffer_check(&job->message, err));
    const tc_wal_entry entry = {kind, name, job->message.data, job->message.length};
    TC_TRY(tc_apply_entry(&job->applier, entry, err));
    tc_buffer_clear(&job->message);
    return TC_OK;
}

/* The first two columns are a message and its checksum. */
static tc_status read_message(import *job, sqlite3_stmt *row, ProtobufCBinaryData *out,
                              tc_error *err)
{
    out->data = (uint8_t *)sqlite3_column_blob(row, 0);
    out->len = (size_t)sqlite3_column_bytes(row, 0);
    const uint64_t checksum = (uint64_t)sqlite3_column_int64(row, 1);
    job->checksums ^= checksum;
    return out->data && tc_checksum(out->data, out->len) == checksum
               ? TC_OK
               : damaged(job, "a record fails its checksum", err);
}

/* Messages that follow one another are read as one, with the repeated fields of them all. */
static tc_status add_segment(void *self, sqlite3_stmt *row, tc_error *err)
{
    import *job = self;
    ProtobufCBinaryData entry;
    TC_TRY(read_message(job, row, &entry, err));
    const int64_t rank = sqlite3_column_int64(row, 2);
    if (rank < 1 || rank >= job->applier.version->generation)
        return damaged(job, "a segment's rank is out of range", err);
    tc_buffer ranked = {.memory = job->message.memory};
    tc_segment_entry_put_defaults(&ranked, rank, 0);
    tc_buffer_append(&ranked, entry.data, entry.len);
    Tercet__SegmentDelta delta = TERCET__SEGMENT_DELTA__INIT;
    delta.table = (uint64_t)sqlite3_column_int64(row, 3);
    delta.added = &(ProtobufCBinaryData){ranked.length, (uint8_t *)ranked.data};
    delta.n_added = 1;
    const tc_status status = tc_buffer_check(&ranked, err);
    if (status == TC_OK)
        tc_message_pack(&delta.base, &job->message);
    tc_buffer_release(&ranked);
    return status;
}

static tc_status import_table(void *self, sqlite3_stmt *row, tc_error *err)
{
    import *job = self;
    Tercet__TableEntry table = TERCET__TABLE_ENTRY__INIT;
    job->checksums = (uint64_t)sqlite3_column_int64(row, 3);
    table.id = (uint64_t)sqlite3_column_int64(row, 2);
    TC_TRY(read_message(job, row, &table.definition, err));
    tc_message_pack(&table.base, &job->message);
    TC_TRY(tc_catalog_blame(&job->catalog, apply(job, TC_WAL_PUT_TABLE, "", err), err));
    const tc_catalog_query segments = {"entry, checksum, rank, table_id",
                                       "segments",
                                       "WHERE table_id = ? AND died IS NULL ORDER BY rank, id",
                                       (int64_t)table.id,
                                       .take_row = add_segment,
                                       .self = job};
    TC_TRY(tc_catalog_select(&job->catalog, segments, err));
    TC_TRY(tc_buffer_check(&job->message, err));
    if (job->checksums != 0)
        return damaged(job, "a table's list of segments fails its checksum", err);
    return job->message.length > 0 ? apply(job, TC_WAL_SEGMENTS, "", err) : TC_OK;
}

static tc_status import_declaration(void *self, sqlite3_stmt *row, tc_error *err)
{
    import *job = self;
    Tercet__Declaration declaration = TERCET__DECLARATION__INIT;
    ProtobufCBinaryData sql;
    TC_TRY(read_message(job, row, &sql, err));
    const char *name = (const char *)sqlite3_column_text(row, 2);
    declaration.sql = (char *)sqlite3_column_text(row, 0);
    declaration.kind = (uint32_t)sqlite3_column_int(row, 3);
    if (!name || !declaration.sql)
        return damaged(job, "a view or a function has no name", err);
    tc_message_pack(&declaration.base, &job->message);
    return apply(job, TC_WAL_DECLARE, name, err);
}

/* They all count as dropped by the last commit, which at worst keeps them a little longer. */
static tc_status add_dead_segment(void *self, sqlite3_stmt *row, tc_error *err)
{
    import *job = self;
    const char *name = (const char *)sqlite3_column_text(row, 0);
    Tercet__Garbage garbage = TERCET__GARBAGE__INIT;
    Tercet__Extent extent = TERCET__EXTENT__INIT, *list = &extent;
    tc_segment_id id;
    if (!name || !tc_segment_name_parse(name, &id))
        return damaged(job, "a segment has no file", err);
    extent.load = id.load;
    extent.number = id.number;
    garbage.died = job->applier.version->generation - 1;
    garbage.extents = &list;
    garbage.n_extents = 1;
    tc_message_pack(&garbage.base, &job->message);
    return tc_buffer_check(&job->message, err);
}

static tc_status import_catalog(import *job, tc_error *err)
{
    const tc_catalog_query queries[] = {
        {"definition, checksum, id, digest", "tables", "WHERE died IS NULL",
         .take_row = import_table, .self = job},
        {"sql, checksum, name, kind", "declarations", .take_row = import_declaration, .self = job},
        {"file", "segments", "WHERE died IS NOT NULL", .take_row = add_dead_segment, .self = job},
    };
    for (size_t i = 0; i < TC_COUNT(queries); i++)
        TC_TRY(tc_catalog_select(&job->catalog, queries[i], err));
    return job->message.length > 0 ? apply(job, TC_WAL_GARBAGE, "", err) : TC_OK;
}

static tc_status take_entry(void *self, tc_wal_entry entry, tc_error *err);

static tc_status resolve(import *job, bool is_committed, tc_error *err)
{
    tc_buffer entries = job->prepared;
    const size_t head = sizeof(uint64_t);
    job->prepared = (tc_buffer){.memory = entries.memory};
    const tc_status status =
        is_committed && entries.length > 0
            ? tc_wal_visit_entries(entries.data + head, entries.length - head, take_entry, job, err)
            : TC_OK;
    tc_buffer_release(&entries);
    return status;
}

static tc_status take_entry(void *self, tc_wal_entry entry, tc_error *err)
{
    import *job = self;
    const int kind = (int)entry.kind;
    if (kind >= TC_WAL_DEFINE && kind < MEMTABLE_START)
        return tc_version1_views_add(job->views, entry, err);
    switch (kind) {
    case MEMTABLE_START:
        return TC_OK;
    case MEMTABLE_ROWS:
        tc_wal_entry_add(&job->rows, entry);
        return tc_buffer_check(&job->rows, err);
    case MEMTABLES_FLUSHED:
        tc_buffer_clear(&job->rows);
        return TC_OK;
    case PREPARE:
        if (entry.length < sizeof(uint64_t) || job->prepared.length > 0)
            break;
        tc_buffer_append(&job->prepared, entry.bytes, entry.length);
        return tc_buffer_check(&job->prepared, err);
    case CONFIRM:
    case CANCEL:
        return resolve(job, kind == CONFIRM, err);
    default:
        break;
    }
    return tc_fail_malformed_record(err);
}

static tc_status take_record(void *self, int64_t generation, const char *bytes, size_t length,
                             tc_error *err)
{
    const import *job = self;
    (void)generation;
    const tc_status status = tc_wal_visit_entries(bytes, length, take_entry, self, err);
    if (status != TC_OK)
        tc_error_wrap(err, "cannot load '%s'", job->log.file.name);
    return status;
}

/* A load's segments cannot have been dropped since, because a drop resolved the commit first. */
static tc_status resolve_by_catalog(import *job, tc_error *err)
{
    tc_segment_id first = {0};
    int64_t is_listed = false;
    memcpy(&first.load, job->prepared.data, sizeof first.load);
    const tc_segment_name name = tc_segment_name_of(first);
    const tc_catalog_query find = {"1", "segments", "WHERE file = ?", .text = name.text};
    if (job->catalog.stage != TC_CATALOG_EMPTY)
        TC_TRY(tc_catalog_number(&job->catalog, find, &is_listed, err));
    return resolve(job, is_listed, err);
}

/* The name is enough, since a table was dropped only after a flush. */
static tc_status import_rows(void *self, tc_wal_entry entry, tc_error *err)
{
    import *job = self;
    const tc_table_version *table = tc_version_find_table(job->applier.version, entry.name);
    if (!table)
        return damaged(job, "it lacks a table of which the log has rows", err);
    const tc_append_header header = {table->id, .time = tc_clock_wall()};
    tc_buffer_append(&job->message, &header, sizeof header);
    tc_buffer_append(&job->message, entry.bytes, entry.length);
    return apply(job, TC_WAL_APPEND, "", err);
}

static tc_status import_log(import *job, tc_error *err)
{
    tc_memory *memory = job->message.memory;
    tc_log_file_rewind(&job->log);
    job->log.is_examined = false;
    TC_TRY(tc_version1_views_create(memory, &job->views, err));
    TC_TRY(tc_log_file_read(&job->log, (tc_log_reader){memory, take_record, .self = job}, err));
    if (job->prepared.length > 0)
        TC_TRY(resolve_by_catalog(job, err));
    TC_TRY(tc_wal_visit_entries(job->rows.data, job->rows.length, import_rows, job, err));
    return tc_version1_views_finish(job->views, tc_apply_entry, &job->applier, err);
}

static tc_status read_generation(import *job, int64_t *out, tc_error *err)
{
    *out = job->catalog.stage == TC_CATALOG_EMPTY ? 0 : -1;
    if (*out == 0)
        return TC_OK;
    TC_TRY(tc_catalog_number(&job->catalog, (tc_catalog_query){"generation", .table = "state"}, out,
                             err));
    return *out >= 0 && *out < TC_MAX_GENERATION / 2
               ? TC_OK
               : damaged(job, "its generation is out of range", err);
}

static tc_status import_if_changed(void *self, tc_error *err)
{
    import *job = self;
    const tc_version *latest = job->database->state.latest;
    tc_memory *memory = job->message.memory;
    const uint64_t end = job->log.end;
    int64_t generation;
    TC_TRY(read_generation(job, &generation, err));
    if (latest && latest->is_imported && latest->generation == generation + 1 && !job->is_log_new) {
        if (job->log.file.fd >= 0)
            TC_TRY(tc_log_file_read(&job->log, (tc_log_reader){.memory = memory}, err));
        if (job->log.end == end)
            return TC_OK;
    }
    TC_TRY(tc_version_create(memory, &job->applier.version, err));
    job->applier.version->generation = generation + 1;
    job->applier.version->is_imported = true;
    if (job->catalog.stage != TC_CATALOG_EMPTY)
        TC_TRY(import_catalog(job, err));
    return job->log.file.fd >= 0 ? import_log(job, err) : TC_OK;
}

static tc_status refuse_loss(const char *path, const char *state, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "'%s' is %s", path, state);
    tc_error_hint(err, "restore the database from a backup");
    return TC_ERR_DATA;
}

/* An empty catalog beside segments would hide that the real one is lost. */
static tc_status refuse_segment(void *path, const char *name, tc_error *err)
{
    (void)name;
    return refuse_loss(path, "missing or empty, but there are segments", err);
}

static tc_status refresh(import *job, const tc_context *context, tc_error *err)
{
    tc_database *database = job->database;
    const char *path = database->state.wal.path;
    if (job->is_log_new)
        TC_TRY(tc_log_file_open(&database->fs, path, &job->log, err));
    TC_TRY(tc_catalog_open(&job->catalog, context, database->catalog_path, false, err));
    if (job->catalog.stage == TC_CATALOG_RETIRED)
        return refuse_loss(path, job->log.file.fd < 0 ? "missing" : "older than the catalog", err);
    if (job->catalog.stage != TC_CATALOG_EMPTY)
        return tc_catalog_read(&job->catalog, import_if_changed, job, err);
    TC_TRY(tc_folder_list(database->segments, refuse_segment, database->catalog_path, err));
    return import_if_changed(job, err);
}

tc_status tc_version1_refresh(tc_database *database, const tc_context *context, tc_version **out,
                              tc_error *err)
{
    tc_wal *wal = &database->state.wal;
    const tc_buffer empty = {.memory = database->memory};
import job = {database, .log = wal->log, .is_log_new = tc_wal_is_replaced(wal), .message = empty, .rows = empty, .prepared = empty };
    const tc_status status = refresh(&job, context, err);
    *out = status == TC_OK ? job.applier.version : NULL;
    if (*out) {
        (*out)->position = tc_wal_advance(wal, &job.log);
    } else {
        tc_version_release(job.applier.version);
        if (job.is_log_new)
            tc_file_close(&job.log.file);
    }
    tc_catalog_close(&job.catalog);
    tc_version1_views_destroy(job.views);
    tc_buffer_release(&job.message);
    tc_buffer_release(&job.rows);
    tc_buffer_release(&job.prepared);
    return status;
}
