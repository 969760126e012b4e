/* Snapshots. A snapshot is a reference to a version (store/catalog/version.h) and a pin on its
 * generation (store/catalog/pin.h). The version never changes and nor do its files, so reading
 * needs no lock, and the pin keeps garbage collection from deleting them.
 *
 * It pins every generation that it might get before it looks for the newest version, and then drops
 * the other pins. Otherwise a writer could commit and delete files between the looking and the
 * pinning. */
#include "store/catalog/pin.h"
#include "store/database_state.h"
#include "store/snapshot_state.h"

struct tc_snapshot {
    tc_database *database;
    const tc_context *context;
    tc_file pin;
    const tc_version *version;
    tc_stored_table **tables; /* those in use, in the version's order; NULL until the first is */
};

static tc_snapshot *create(tc_database *database, const tc_context *context, tc_error *err)
{
    tc_snapshot *snapshot = tc_alloc(context->memory, 1, sizeof *snapshot, err);
    if (snapshot)
        *snapshot = (tc_snapshot){database, context, .pin = TC_FILE_CLOSED};
    return snapshot;
}

tc_status tc_snapshot_of(tc_database *database, const tc_context *context,
                         const tc_version *version, tc_snapshot **out, tc_error *err)
{
    if (!(*out = create(database, context, err)))
        return TC_ERR_MEMORY;
    (*out)->version = tc_version_retain(version);
    return TC_OK;
}

tc_status tc_snapshot_share(const tc_snapshot *snapshot, tc_snapshot **out, tc_error *err)
{
    return tc_snapshot_of(snapshot->database, snapshot->context, snapshot->version, out, err);
}

static tc_status pin_and_read(tc_snapshot *snapshot, bool wants_latest, tc_error *err)
{
    tc_database *database = snapshot->database;
    const bool has_files = database->folder[0] != '\0';
    if (has_files)
        TC_TRY(tc_pin_take(database->pins_path, database->state.lowest_generation, TC_FIRST_LOG_PIN,
                           &snapshot->pin, err));
    TC_TRY(tc_wal_state_read(database, snapshot->context, wants_latest, &snapshot->version, err));
    if (!has_files)
        return TC_OK;
    /* To a program of format version 1, an imported version is the generation before. */
    const int64_t generation = snapshot->version->generation;
    TC_TRY(tc_pin_drop(&snapshot->pin, 0, generation - snapshot->version->is_imported, err));
    return tc_pin_drop(&snapshot->pin, generation + 1, TC_FIRST_LOG_PIN, err);
}

static tc_status take(tc_database *database, const tc_context *context, bool wants_latest,
                      tc_snapshot **out, tc_error *err)
{
    if (!(*out = create(database, context, err)))
        return TC_ERR_MEMORY;
    const tc_status status = pin_and_read(*out, wants_latest, err);
    if (status != TC_OK) {
        tc_snapshot_release(*out);
        *out = NULL;
    }
    return status;
}

tc_status tc_snapshot_take(tc_database *database, const tc_context *context, tc_snapshot **out,
                           tc_error *err)
{
    return take(database, context, false, out, err);
}

tc_status tc_snapshot_take_latest(tc_database *database, const tc_context *context,
                                  tc_snapshot **out, tc_error *err)
{
    return take(database, context, true, out, err);
}

void tc_snapshot_release(tc_snapshot *snapshot)
{
    if (!snapshot)
        return;
    for (size_t i = 0; snapshot->tables && i < snapshot->version->table_count; i++)
        tc_stored_table_destroy(snapshot->tables[i]);
    tc_free((void *)snapshot->tables);
    tc_version_release(snapshot->version);
    tc_file_close(&snapshot->pin);
    tc_free(snapshot);
}

int64_t tc_snapshot_generation(const tc_snapshot *snapshot)
{
    return snapshot->version->generation;
}

const tc_version *tc_snapshot_version(const tc_snapshot *snapshot)
{
    return snapshot->version;
}

const char *tc_snapshot_name(const tc_snapshot *snapshot, size_t index)
{
    if (index >= snapshot->version->table_count)
        return NULL;
    const tc_table_definition *definition = &snapshot->version->tables[index]->shared->definition;
    return definition->holds_states ? NULL : definition->name;
}

tc_status tc_database_empty_table(const tc_database *database, tc_memory *memory,
                                  const tc_table_version *table, tc_stored_table **out,
                                  tc_error *err)
{
    const ProtobufCBinaryData definition = table->shared->message;
    TC_TRY(tc_stored_table_create(memory, &database->fs, database->segments, definition.data,
                                  definition.len, out, err));
    (*out)->id = table->id;
    return TC_OK;
}

static tc_partition_summary describe_partition(void *list, size_t index)
{
    const tc_table_partition *partition = ((const tc_partition_list *)list)->partitions[index];
    return (tc_partition_summary){partition->id, partition->most_runs};
}

static tc_status list_segments(void *list, size_t index, tc_segment_list *out, tc_error *err)
{
    const tc_table_partition *partition = ((const tc_partition_list *)list)->partitions[index];
    out->count = partition->count;
    return tc_partition_segments(partition, &out->items, err);
}

static tc_status open_table(tc_snapshot *snapshot, const tc_table_version *table,
                            tc_stored_table **out, tc_error *err)
{
    const tc_version *version = snapshot->version;
    tc_memory *memory = snapshot->context->memory;
    const tc_partition_list *list;
    *out = NULL;
    if (!table)
        return TC_OK;
    if (!snapshot->tables && !(snapshot->tables = tc_alloc_zeroed(memory, version->table_count,
                                                                  sizeof(tc_stored_table *), err)))
        return TC_ERR_MEMORY;
    size_t index = 0;
    while (version->tables[index] != table)
        index++;
    if ((*out = snapshot->tables[index]))
        return TC_OK;
    TC_TRY(tc_segment_set_partitions(table->segments, &list, err));
    TC_TRY(tc_database_empty_table(snapshot->database, memory, table, out, err));
    const tc_partition_directory directory = {(void *)list, list->count,        list->rows,
                                              list->pages,  describe_partition, list_segments};
    tc_stored_table_attach(*out, directory, table->memtable);
    snapshot->tables[index] = *out;
    return TC_OK;
}

tc_status tc_snapshot_table(tc_snapshot *snapshot, const char *name, tc_stored_table **out,
                            tc_error *err)
{
    return open_table(snapshot, tc_version_find_table(snapshot->version, name), out, err);
}

tc_status tc_snapshot_table_by_id(tc_snapshot *snapshot, uint64_t id, tc_stored_table **out,
                                  tc_error *err)
{
    return open_table(snapshot, tc_version_table(snapshot->version, id), out, err);
}

const tc_table_definition *tc_snapshot_definition(const tc_snapshot *snapshot, uint64_t id)
{
    const tc_table_version *table = tc_version_table(tc_snapshot_version(snapshot), id);
    return table ? &table->shared->definition : NULL;
}
