#include "store/catalog/apply.h"

#include "base/text/names.h"
#include "proto/stream.pb-c.h"
#include "store/write/write_buffer.h"

#define OUTPUT_FUNCTION_KIND 3 /* of a StreamDefinition */
/* About what the log takes for an entry besides its content, if that is a record of its own. */
#define FRAMING_BYTES 56

tc_status tc_applier_refuse(tc_applier *applier, tc_conflict conflict, const char *name,
                            tc_error *err)
{
    if (!applier->is_commit)
        return tc_fail_malformed_record(err);
    applier->conflict = conflict;
    if (name[0])
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_SERIALIZATION_FAILURE,
                        "another statement dropped or rewrote \"%s\" meanwhile", name);
    else
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_SERIALIZATION_FAILURE,
                        "another statement dropped the table meanwhile");
    tc_error_hint(err, "nothing was changed; run the statement again");
    return TC_ERR_QUERY;
}

static bool is_function(const tc_named_object *object)
{
    return object->is_declaration ? object->declaration.kind == TC_DECLARED_FUNCTION
                                  : object->stream.is_function;
}

static const tc_named_object *find_object(const tc_version *version, bool is_declaration,
                                          bool wants_function, const char *name)
{
    for (size_t i = 0; i < version->object_count; i++) {
        const tc_named_object *object = version->objects[i];
        if (object->is_declaration == is_declaration && is_function(object) == wants_function &&
            tc_names_match(object->stream.name, name))
            return object;
    }
    return NULL;
}

/* Functions have one namespace, and all the rest share another. Only commits check it, since format
 * version 1 could let two of a name through. */
static tc_status check_name_is_free(const tc_applier *applier, bool wants_function,
                                    const char *name, tc_error *err)
{
    const tc_version *version = applier->version;
    if (!applier->is_commit || !(find_object(version, true, wants_function, name) ||
                                 find_object(version, false, wants_function, name) ||
                                 (!wants_function && tc_version_find_table(version, name))))
        return TC_OK;
    return tc_fail_as(err, TC_ERR_QUERY,
                      wants_function ? TC_SQLSTATE_DUPLICATE_FUNCTION : TC_SQLSTATE_DUPLICATE_TABLE,
                      "%s \"%s\" already exists", wants_function ? "function" : "table", name);
}

/* Copies what the model points at. */
static tc_status add_object(tc_version *version, const tc_named_object *model,
                            const tc_named_object *replaced, tc_error *err)
{
    const char *sql = model->is_declaration ? model->declaration.sql : "";
    const size_t length = model->stream.message.len, name_size = strlen(model->stream.name) + 1,
                 sql_size = strlen(sql) + 1;
    tc_named_object *object =
        tc_alloc(version->memory, 1, sizeof *object + length + name_size + sql_size, err);
    if (!object)
        return TC_ERR_MEMORY;
    *object = (tc_named_object){1, model->is_declaration, model->declaration, model->stream};
    object->stream.message.data = memcpy(object->bytes, model->stream.message.data, length);
    object->declaration.name = object->stream.name =
        memcpy(object->bytes + length, model->stream.name, name_size);
    object->declaration.message = object->bytes;
    object->declaration.message_length = length;
    object->declaration.sql = memcpy(object->bytes + length + name_size, sql, sql_size);
    if (replaced)
        tc_version_remove_object(version, replaced);
    return tc_version_add_object(version, object, err);
}

static tc_stream_entry stream_of(tc_wal_entry entry)
{
    return (tc_stream_entry){entry.name, .is_active = true,
                             .message = {entry.length, (uint8_t *)entry.bytes}};
}

static tc_status define(tc_applier *applier, tc_wal_entry entry,
                        const Tercet__StreamDefinition *message, tc_error *err)
{
    tc_named_object model = {.stream = stream_of(entry)};
    model.stream.is_function = message->kind == OUTPUT_FUNCTION_KIND;
    const tc_named_object *replaced =
        model.stream.is_function ? find_object(applier->version, false, true, entry.name) : NULL;
    if (!replaced)
        TC_TRY(check_name_is_free(applier, model.stream.is_function, entry.name, err));
    return add_object(applier->version, &model, replaced, err);
}

static tc_status change_stream(tc_applier *applier, tc_wal_entry entry, tc_error *err)
{
    const tc_named_object *old =
        find_object(applier->version, false, entry.kind == TC_WAL_DROP_FUNCTION, entry.name);
    if (!old)
        return tc_applier_refuse(applier, TC_CONFLICT_REDEFINED, entry.name, err);
    if (entry.kind == TC_WAL_DROP || entry.kind == TC_WAL_DROP_FUNCTION) {
        tc_version_remove_object(applier->version, old);
        return TC_OK;
    }
    tc_named_object model = {.stream = old->stream};
    model.stream.is_active = entry.kind == TC_WAL_ACTIVATE;
    return add_object(applier->version, &model, old, err);
}

static tc_status declare(tc_applier *applier, tc_wal_entry entry,
                         const Tercet__Declaration *message, tc_error *err)
{
    const tc_named_object model = {
        .is_declaration = true,
        .declaration = {(tc_declaration_kind)message->kind, entry.name, .sql = message->sql},
        .stream = stream_of(entry)};
    if (entry.kind == TC_WAL_DECLARE) {
        TC_TRY(check_name_is_free(applier, is_function(&model), entry.name, err));
        return add_object(applier->version, &model, NULL, err);
    }
    const tc_named_object *old =
        find_object(applier->version, true, is_function(&model), entry.name);
    if (!old || old->declaration.message_length != entry.length ||
        memcmp(old->declaration.message, entry.bytes, entry.length) != 0)
        return tc_applier_refuse(applier, TC_CONFLICT_REDEFINED, entry.name, err);
    tc_version_remove_object(applier->version, old);
    return TC_OK;
}

static tc_status open_manifest(const tc_applier *applier, const Tercet__ManifestName *message,
                               tc_table_version *table, tc_error *err)
{
    const tc_manifest_name name = {
        {message->load, message->number}, message->bytes, message->checksum};
    const tc_table_version *earlier =
        applier->earlier ? tc_version_table(applier->earlier, table->id) : NULL;
    const tc_manifest *manifest;
    TC_TRY(tc_manifest_create(applier->version->memory, applier->fs, applier->manifests, name,
                              &manifest, err));
    const tc_status status = tc_segment_set_open(
        table->shared, manifest, earlier ? earlier->segments : NULL, &table->segments, err);
    tc_manifest_release(manifest);
    return status;
}

static tc_status keep_rows(const tc_table_version *old, tc_table_version *table, tc_error *err)
{
    TC_TRY(tc_memtable_redefine(old->memtable, table->shared->arena.memory,
                                &old->shared->definition, &table->shared->definition,
                                &table->memtable, err));
    table->expired_at = old->expired_at;
    table->logged_bytes = old->logged_bytes;
    return tc_segment_set_redefine(old->segments, table->shared, &table->segments, err);
}

/* Whether rows that were stored under `before` may have a NULL where `after` allows none. */
static bool may_break_not_null(const tc_table_definition *before, const tc_table_definition *after)
{
    for (size_t i = 0; i < after->not_null_count; i++) {
        const tc_column_info column = tc_definition_column(after, after->not_null[i]);
        const uint32_t old = tc_definition_find_id(before, column.id);
        if (old == TC_NO_TABLE_COLUMN ? column.missing.is_null
                                      : !tc_definition_is_not_null(before, old))
            return true;
    }
    return false;
}

static tc_status check_logged_rows(void *definition, tc_memtable_rows rows, tc_error *err)
{
    return tc_check_not_null(definition, rows.rows, err);
}

/* Rows may have come since a transaction's ALTER TABLE looked. Decoding an entry checks it. */
static tc_status check_not_null(const tc_table_version *table, tc_error *err)
{
    const tc_partition_list *list;
    const tc_segment_entry *const *entries;
    TC_TRY(tc_segment_set_partitions(table->segments, &list, err));
    for (size_t i = 0; i < list->count; i++)
        TC_TRY(tc_partition_segments(list->partitions[i], &entries, err));
    return tc_memtable_visit(table->memtable, table->shared->arena.memory, check_logged_rows,
                             (void *)&table->shared->definition, err);
}

static tc_status fill_table(const tc_applier *applier, const Tercet__TableEntry *message,
                            tc_table_version *table, tc_error *err)
{
    const tc_table_definition *definition = &table->shared->definition;
    const tc_table_version *old = tc_version_table(applier->version, table->id);
    if (old) {
        TC_TRY(keep_rows(old, table, err));
        if (applier->is_commit && may_break_not_null(&old->shared->definition, definition))
            TC_TRY(check_not_null(table, err));
        tc_version_remove_table(applier->version, old);
    } else if (message->manifest) {
        TC_TRY(open_manifest(applier, message->manifest, table, err));
    }
    return definition->holds_states ? TC_OK
                                    : check_name_is_free(applier, false, definition->name, err);
}

static tc_status put_table(const tc_applier *applier, const Tercet__TableEntry *message,
                           tc_error *err)
{
    tc_version *version = applier->version;
    tc_table_version model = {.id = message->id,
                              .changed = version->generation,
                              .expired_at = message->expired_at},
                     *table;
    TC_TRY(tc_shared_definition_create(version->memory, message->definition.data,
                                       message->definition.len, &model.shared, err));
    tc_status status = tc_table_version_copy(&model, &table, err);
    tc_shared_definition_release(model.shared);
    if (status == TC_OK)
        status = fill_table(applier, message, table, err);
    if (status == TC_OK)
        return tc_version_add_table(version, table, err);
    tc_table_version_release(table);
    return status;
}

/* The entry's name serves only for the error. */
static tc_status find_table(tc_applier *applier, tc_wal_entry entry, uint64_t id,
                            tc_table_version **out, tc_error *err)
{
    TC_TRY(tc_version_own_table(applier->version, id, out, err));
    if (*out)
        return TC_OK;
    (void)tc_applier_refuse(applier, TC_CONFLICT_REDEFINED, entry.name, err);
    return applier->is_commit ? TC_ERR_QUERY : TC_ERR_DATA;
}

static void set_segments(tc_table_version *table, const tc_segment_set *segments)
{
    tc_segment_set_release(table->segments);
    table->segments = segments;
}

/* Takes a memtable that has lost rows, whose share of the log is now dead. */
static void shrink_memtable(tc_version *version, tc_table_version *table, tc_memtable *memtable)
{
    const uint64_t before = tc_memtable_size_of(table->memtable).rows;
    const uint64_t kept =
        before ? table->logged_bytes / before * tc_memtable_size_of(memtable).rows : 0;
    version->dead_bytes += table->logged_bytes - kept;
    table->logged_bytes = kept;
    tc_memtable_release(table->memtable);
    table->memtable = memtable;
}

/* With NULL, all rows go. */
static tc_status drop_rows(tc_version *version, tc_table_version *table, const int64_t *first_kept,
                           tc_error *err)
{
    const tc_dropped dropped = {version->generation, table->id, .segments = table->segments,
                                .is_range = first_kept != NULL,
                                .first_kept = first_kept ? *first_kept : 0};
    const tc_segment_set *segments = NULL;
    tc_memtable *memtable = NULL;
    table->changed = version->generation;
    if (table->segments)
        TC_TRY(tc_garbage_add(&version->garbage, version->memory, dropped, err));
    if (first_kept)
        TC_TRY(tc_segment_set_drop_range(table->segments, *first_kept, &segments, err));
    set_segments(table, segments);
    if (first_kept)
        TC_TRY(tc_memtable_drop_range(table->memtable, version->memory, &table->shared->definition,
                                      *first_kept, &memtable, err));
    shrink_memtable(version, table, memtable);
    return TC_OK;
}

static tc_status drop_table(tc_applier *applier, tc_wal_entry entry, tc_error *err)
{
    tc_table_version *table;
    uint64_t id;
    TC_TRY(tc_wal_entry_take(&entry, &id, sizeof id, err));
    TC_TRY(find_table(applier, entry, id, &table, err));
    TC_TRY(drop_rows(applier->version, table, NULL, err));
    tc_version_remove_table(applier->version, table);
    return TC_OK;
}

static tc_status drop_range(tc_applier *applier, tc_wal_entry entry,
                            const Tercet__RangeDrop *message, tc_error *err)
{
    tc_table_version *table;
    TC_TRY(find_table(applier, entry, message->table, &table, err));
    if (message->has_first_kept && table->shared->definition.level_count == 0)
        return tc_fail_malformed_record(err);
    if (message->is_retention)
        table->expired_at = applier->version->generation;
    return drop_rows(applier->version, table, message->has_first_kept ? &message->first_kept : NULL,
                     err);
}

typedef struct {
    tc_memory *memory;
    tc_table_version *table;
    tc_append_header header;
} appending;

static tc_status append_batch(void *self, const tc_batch *rows, tc_error *err)
{
    const appending *job = self;
    tc_table_version *table = job->table;
    tc_memtable *next;
    TC_TRY(tc_memtable_append(table->memtable, job->memory, &table->shared->definition,
                              (tc_memtable_rows){job->header.generation, job->header.time, rows},
                              &next, err));
    tc_memtable_release(table->memtable);
    table->memtable = next;
    return TC_OK;
}

static tc_status append(tc_applier *applier, tc_wal_entry entry, tc_error *err)
{
    const tc_version *version = applier->version;
    appending job = {.memory = version->memory};
    TC_TRY(tc_wal_entry_take(&entry, &job.header, sizeof job.header, err));
    TC_TRY(find_table(applier, entry, job.header.table, &job.table, err));
    if (job.header.generation < 0 || job.header.generation > version->generation)
        return tc_fail_malformed_record(err);
    if (job.header.generation == 0)
        job.header.generation = version->generation;
    job.table->changed = version->generation;
    job.table->logged_bytes += entry.length + FRAMING_BYTES;
    return tc_wal_visit_batches(entry, &job.table->shared->definition.schema, job.memory,
                                append_batch, &job, err);
}

static tc_status end_flush(tc_applier *applier, tc_table_version *table,
                           const Tercet__SegmentDelta *message, tc_error *err)
{
    const tc_table_definition *definition = &table->shared->definition;
    tc_memtable *rest;
    if (tc_memtable_rows_through(table->memtable, message->flushed_through) !=
        message->flushed_rows)
        return tc_applier_refuse(applier, TC_CONFLICT_ROWS_GONE, definition->name, err);
    TC_TRY(tc_memtable_drop_through(table->memtable, applier->version->memory, definition,
                                    message->flushed_through, &rest, err));
    shrink_memtable(applier->version, table, rest);
    return TC_OK;
}

static tc_status change_segments(tc_applier *applier, tc_wal_entry entry,
                                 const Tercet__SegmentDelta *message, tc_error *err)
{
    tc_version *version = applier->version;
    const tc_segment_set *segments;
    tc_table_version *table;
    bool is_possible = true;
    TC_TRY(find_table(applier, entry, message->table, &table, err));
    if (message->has_flushed_through)
        TC_TRY(end_flush(applier, table, message, err));
    TC_TRY(tc_segment_set_change(table->segments, table->shared, version->generation, entry.bytes,
                                 entry.length, &segments, err));
    set_segments(table, segments);
    if (applier->is_commit)
        TC_TRY(tc_segment_set_validate(segments, &is_possible, err));
    if (!is_possible)
        return tc_applier_refuse(applier, TC_CONFLICT_ROWS_GONE, table->shared->definition.name,
                                 err);
    if (message->changes_rows)
        table->changed = version->generation;
    applier->adds_data |= message->n_added > 0;
    const tc_dropped dropped = {version->generation, table->id, message->base.descriptor,
                                entry.bytes, .length = entry.length};
    return message->n_removed > 0 ? tc_garbage_add(&version->garbage, version->memory, dropped, err)
                                  : TC_OK;
}

static tc_status add_garbage(tc_version *version, tc_wal_entry entry,
                             const Tercet__Garbage *message, tc_error *err)
{
    const tc_dropped dropped = {message->died, message->table, message->base.descriptor,
                                entry.bytes, .length = entry.length};
    return tc_garbage_add(&version->garbage, version->memory, dropped, err);
}

static tc_status forget_garbage(tc_version *version, tc_wal_entry entry, tc_error *err)
{
    int64_t through;
    TC_TRY(tc_wal_entry_take(&entry, &through, sizeof through, err));
    return tc_garbage_forget(&version->garbage, version->memory, through, err);
}

static tc_status apply_message(tc_applier *applier, tc_wal_entry entry, const void *message,
                               tc_error *err)
{
    switch (entry.kind) {
    case TC_WAL_DEFINE:
        return define(applier, entry, message, err);
    case TC_WAL_PUT_TABLE:
        return put_table(applier, message, err);
    case TC_WAL_SEGMENTS:
        return change_segments(applier, entry, message, err);
    case TC_WAL_DROP_RANGE:
        return drop_range(applier, entry, message, err);
    case TC_WAL_DECLARE:
    case TC_WAL_UNDECLARE:
        return declare(applier, entry, message, err);
    case TC_WAL_GARBAGE:
        return add_garbage(applier->version, entry, message, err);
    default:
        return tc_fail_malformed_record(err);
    }
}

static tc_status apply_bytes(tc_applier *applier, tc_wal_entry entry, tc_error *err)
{
    switch (entry.kind) {
    case TC_WAL_DROP:
    case TC_WAL_DROP_FUNCTION:
    case TC_WAL_ACTIVATE:
    case TC_WAL_DEACTIVATE:
        return change_stream(applier, entry, err);
    case TC_WAL_DROP_TABLE:
        return drop_table(applier, entry, err);
    case TC_WAL_APPEND:
        return append(applier, entry, err);
    case TC_WAL_COLLECTED:
        return forget_garbage(applier->version, entry, err);
    default:
        break;
    }
    tc_error_set(err, TC_ERR_DATA, "an entry is of kind %d, which this Tercet does not know",
                 (int)entry.kind);
    tc_error_hint(err, "use the version of Tercet that wrote it, or a later one");
    return TC_ERR_DATA;
}

static const struct {
    const ProtobufCMessageDescriptor *message;
    bool adds_data;
} kinds[] = {
    [TC_WAL_DEFINE] = {&tercet__stream_definition__descriptor, true},
    [TC_WAL_PUT_TABLE] = {&tercet__table_entry__descriptor, true},
    [TC_WAL_APPEND] = {NULL, true},
    [TC_WAL_SEGMENTS] = {&tercet__segment_delta__descriptor, false},
    [TC_WAL_DROP_RANGE] = {&tercet__range_drop__descriptor, false},
    [TC_WAL_DECLARE] = {&tercet__declaration__descriptor, true},
    [TC_WAL_UNDECLARE] = {&tercet__declaration__descriptor, false},
    [TC_WAL_GARBAGE] = {&tercet__garbage__descriptor, true},
};

tc_status tc_apply_entry(void *applier, tc_wal_entry entry, tc_error *err)
{
    tc_applier *self = applier;
    tc_version *version = self->version;
    const size_t kind = (size_t)entry.kind < TC_COUNT(kinds) ? entry.kind : 0;
    tc_arena arena = {.memory = version->memory};
    const void *message;
    self->adds_data |= kinds[kind].adds_data;
    if (entry.kind != TC_WAL_APPEND && version->generation > version->checkpoint)
        version->dead_bytes += entry.length + FRAMING_BYTES;
    if (!kinds[kind].message)
        return apply_bytes(self, entry, err);
    tc_status status = tc_message_unpack(kinds[kind].message, entry.bytes, entry.length, &arena,
                                         (void *)&message, err);
    if (status == TC_OK)
        status = apply_message(self, entry, message, err);
    tc_arena_release(&arena);
    return status;
}
