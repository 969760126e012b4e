/* Snapshots. Each commit raises the catalog's generation by one, and each table and segment records
 * the generation that made it (`born`) and the one that dropped it (`died`). A snapshot is a
 * generation g: it sees the segments with born <= g < died. Segment files never change, so reading
 * them needs no lock.
 *
 * The snapshot pins g (store/catalog/pin.h), which keeps garbage collection from deleting those
 * segments. It lists the tables at once, and reads a table's segments from the catalog when the
 * table is first used. */
#include "store/snapshot.h"

#include "base/text/names.h"
#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/segment/format.h"

#define VISIBLE "born <= ?1 AND (died IS NULL OR died > ?1)"

typedef struct {
    const char *name;
    int64_t id;
    uint64_t digest; /* of its segments' checksums, to notice one that is missing */
    tc_stored_table *table;
} listed_table;

struct tc_snapshot {
    tc_database *database;
    const tc_context *context;
    tc_file pin;
    int64_t generation;
    tc_arena names;
    listed_table *tables;
    size_t table_count, table_capacity;
    tc_declaration *declarations;
    size_t declaration_count, declaration_capacity;
};

static tc_status damaged(const tc_snapshot *snapshot, const char *what, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "%s", what);
    return tc_catalog_blame(&snapshot->database->catalog, TC_ERR_DATA, err);
}

static tc_status list_table(void *self, sqlite3_stmt *row, tc_error *err)
{
    tc_snapshot *snapshot = self;
    const char *name = (const char *)sqlite3_column_text(row, 0);
    if (!name)
        return damaged(snapshot, "a table has no name", err);
    TC_TRY(tc_grow(snapshot->names.memory, &snapshot->tables, &snapshot->table_capacity,
                   snapshot->table_count + 1, sizeof *snapshot->tables, err));
    if (!(name = tc_arena_string(&snapshot->names, name, strlen(name), err)))
        return TC_ERR_MEMORY;
    snapshot->tables[snapshot->table_count++] = (listed_table){
        name, sqlite3_column_int64(row, 1), (uint64_t)sqlite3_column_int64(row, 2), NULL};
    return TC_OK;
}

static tc_status list_declaration(void *self, sqlite3_stmt *row, tc_error *err)
{
    tc_snapshot *snapshot = self;
    const char *name = (const char *)sqlite3_column_text(row, 1),
               *sql = sqlite3_column_blob(row, 2);
    const size_t length = (size_t)sqlite3_column_bytes(row, 2);
    if (!name || !sql || tc_checksum(sql, length) != (uint64_t)sqlite3_column_int64(row, 3))
        return damaged(snapshot, "a view or a function fails its checksum", err);
    TC_TRY(tc_grow(snapshot->names.memory, &snapshot->declarations, &snapshot->declaration_capacity,
                   snapshot->declaration_count + 1, sizeof *snapshot->declarations, err));
    if (!(name = tc_arena_string(&snapshot->names, name, strlen(name), err)) ||
        !(sql = tc_arena_string(&snapshot->names, sql, length, err)))
        return TC_ERR_MEMORY;
    snapshot->declarations[snapshot->declaration_count++] =
        (tc_declaration){(tc_declaration_kind)sqlite3_column_int(row, 0), name, sql};
    return TC_OK;
}

static tc_status list_tables(void *self, tc_error *err)
{
    tc_snapshot *snapshot = self;
    tc_catalog_file *catalog = &snapshot->database->catalog;
    TC_TRY(tc_catalog_generation(catalog, snapshot->context, &snapshot->generation, err));
    const tc_catalog_statement declarations = {
        "SELECT kind, name, sql, checksum FROM declarations ORDER BY name",
        .take_row = list_declaration, .self = snapshot};
    TC_TRY(tc_catalog_run(catalog, snapshot->context, declarations, err));
    const tc_catalog_statement list = {
        "SELECT name, id, digest FROM tables WHERE died IS NULL ORDER BY name",
        .take_row = list_table, .self = snapshot};
    return tc_catalog_run(catalog, snapshot->context, list, err);
}

/* Pins all generations until it has read which one is current, then drops the other pins. Otherwise
 * a writer could commit and delete segments between the reading and the pinning. */
static tc_status take(tc_snapshot *snapshot, tc_error *err)
{
    tc_database *database = snapshot->database;
    TC_TRY(tc_pin_take(database->pins_path, 0, TC_FIRST_LOAD_PIN, &snapshot->pin, err));
    TC_TRY(tc_catalog_transact(&database->catalog, snapshot->context, false, list_tables, snapshot,
                               err));
    if (snapshot->generation >= TC_FIRST_LOAD_PIN)
        return damaged(snapshot, "its generation is out of range", err);
    TC_TRY(tc_pin_drop(&snapshot->pin, 0, snapshot->generation, err));
    return tc_pin_drop(&snapshot->pin, snapshot->generation + 1, TC_FIRST_LOAD_PIN, err);
}

tc_status tc_snapshot_take(tc_database *database, const tc_context *context, tc_snapshot **out,
                           tc_error *err)
{
    tc_snapshot *snapshot = *out = tc_alloc(context->memory, 1, sizeof *snapshot, err);
    if (!snapshot)
        return TC_ERR_MEMORY;
    *snapshot = (tc_snapshot){database, context, TC_FILE_CLOSED, .names.memory = context->memory};
    const tc_status status = take(snapshot, err);
    if (status != TC_OK) {
        tc_snapshot_release(snapshot);
        *out = NULL;
    }
    return status;
}

void tc_snapshot_release(tc_snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; i < snapshot->table_count; i++)
        tc_stored_table_destroy(snapshot->tables[i].table);
    tc_file_close(&snapshot->pin);
    tc_arena_release(&snapshot->names);
    tc_free(snapshot->tables);
    tc_free(snapshot->declarations);
    tc_free(snapshot);
}

int64_t tc_snapshot_generation(const tc_snapshot *snapshot)
{
    return snapshot->generation;
}

const char *tc_snapshot_name(const tc_snapshot *snapshot, size_t index)
{
    return index < snapshot->table_count ? snapshot->tables[index].name : NULL;
}

const tc_declaration *tc_snapshot_declaration(const tc_snapshot *snapshot, size_t index)
{
    return index < snapshot->declaration_count ? &snapshot->declarations[index] : NULL;
}

typedef struct {
    const tc_snapshot *snapshot;
    tc_stored_table *table;
    uint64_t digest;
} table_reading;

/* The table's definition first, then its segments: each a message and its checksum. */
static tc_status take_message(void *self, sqlite3_stmt *row, tc_error *err)
{
    table_reading *reading = self;
    const tc_database *database = reading->snapshot->database;
    const void *bytes = sqlite3_column_blob(row, 0);
    const size_t length = (size_t)sqlite3_column_bytes(row, 0);
    const uint64_t checksum = (uint64_t)sqlite3_column_int64(row, 1);
    if (!bytes || tc_checksum(bytes, length) != checksum)
        return damaged(reading->snapshot, "a record fails its checksum", err);
    reading->digest ^= checksum;
    const tc_status status =
        reading->table
            ? tc_stored_table_add(reading->table, bytes, length, err)
            : tc_stored_table_create(reading->snapshot->context->memory, &database->fs,
                                     database->segments, bytes, length, &reading->table, err);
    return tc_catalog_blame(&database->catalog, status, err);
}

static tc_status read_table(table_reading *reading, const listed_table *listed, tc_error *err)
{
    const tc_snapshot *snapshot = reading->snapshot;
    tc_catalog_file *catalog = &snapshot->database->catalog;
    tc_catalog_statement read = {"SELECT definition, checksum FROM tables WHERE id = ?2",
                                 {{.integer = snapshot->generation}, {.integer = listed->id}},
                                 take_message,
                                 reading};
    TC_TRY(tc_catalog_run(catalog, snapshot->context, read, err));
    if (!reading->table || strcmp(reading->table->definition.name, listed->name) != 0)
        return damaged(snapshot, "a table's definition is missing", err);
    reading->table->id = (uint64_t)listed->id;
    read.sql = "SELECT entry, checksum FROM segments WHERE table_id = ?2 AND " VISIBLE
               " ORDER BY rank, id";
    TC_TRY(tc_catalog_run(catalog, snapshot->context, read, err));
    return reading->digest == listed->digest
               ? TC_OK
               : damaged(snapshot, "a table's list of segments fails its checksum", err);
}

tc_status tc_snapshot_table(tc_snapshot *snapshot, const char *name, tc_stored_table **out,
                            tc_error *err)
{
    *out = NULL;
    for (size_t i = 0; i < snapshot->table_count && !*out; i++) {
        listed_table *listed = &snapshot->tables[i];
        if (!tc_names_match(listed->name, name))
            continue;
        table_reading reading = {snapshot, listed->table, 0};
        const tc_status status = listed->table ? TC_OK : read_table(&reading, listed, err);
        if (status != TC_OK) {
            tc_stored_table_destroy(reading.table);
            return status;
        }
        *out = listed->table = reading.table;
    }
    return TC_OK;
}

tc_status tc_snapshot_pin_later(const tc_snapshot *snapshot, tc_file *out, tc_error *err)
{
    return tc_pin_take(snapshot->database->pins_path, snapshot->generation, TC_FIRST_LOAD_PIN, out,
                       err);
}

/* A segment that replaces others has their earlier rank. */
tc_status tc_snapshot_loaded_since(const tc_snapshot *snapshot, const tc_stored_table *table,
                                   int64_t generation, tc_stored_table **out, tc_error *err)
{
    tc_catalog_file *catalog = &snapshot->database->catalog;
    table_reading reading = {.snapshot = snapshot};
    tc_catalog_statement read = {"SELECT definition, checksum FROM tables WHERE id = ?1",
                                 {{.integer = (int64_t)table->id},
                                  {.integer = generation},
                                  {.integer = snapshot->generation}},
                                 take_message,
                                 &reading};
    tc_status status = tc_catalog_run(catalog, snapshot->context, read, err);
    if (status == TC_OK && !reading.table)
        status = damaged(snapshot, "a table's definition is missing", err);
    read.sql = "SELECT entry, checksum FROM segments WHERE table_id = ?1 AND rank > ?2 AND "
               "rank <= ?3 AND rank = born ORDER BY rank, id";
    if (status == TC_OK)
        status = tc_catalog_run(catalog, snapshot->context, read, err);
    if (status != TC_OK)
        tc_stored_table_destroy(reading.table);
    *out = status == TC_OK ? reading.table : NULL;
    return status;
}
