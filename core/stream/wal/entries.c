/* Writes and applies the entries of WAL records, and writes the state as a checkpoint. An entry
 * is its kind (1 byte), a name that ends with NUL, the length of its content (8 bytes), and the
 * content. */
#include "base/message.h"
#include "data/batch/batch_codec.h"
#include "stream/wal/wal_state.h"

#define LARGE_VIEW_BYTES ((size_t)1 << 20)

size_t tc_wal_entry_begin(tc_buffer *record, tc_wal_entry_kind kind, const char *name)
{
    tc_buffer_append(record, &(uint8_t){(uint8_t)kind}, 1);
    tc_buffer_append(record, name, strlen(name) + 1);
    tc_buffer_append(record, &(uint64_t){0}, sizeof(uint64_t));
    return record->length;
}

void tc_wal_entry_end(tc_buffer *record, size_t begun)
{
    const uint64_t length = record->length - begun;
    if (!record->failed)
        memcpy(record->data + begun - sizeof length, &length, sizeof length);
}

void tc_wal_entry_add(tc_buffer *record, tc_wal_entry_kind kind, const char *name,
                      const void *bytes, size_t length)
{
    const size_t begun = tc_wal_entry_begin(record, kind, name);
    if (length > 0)
        tc_buffer_append(record, bytes, length);
    tc_wal_entry_end(record, begun);
}

tc_status tc_wal_entry_add_rows(tc_buffer *record, tc_wal_entry_kind kind, const char *name,
                                const tc_batch *rows, tc_error *err)
{
    tc_batch part = {.columns = tc_alloc(record->memory, rows->width, sizeof(tc_vector), err)};
    if (!part.columns)
        return TC_ERR_MEMORY;
    const size_t begun = tc_wal_entry_begin(record, kind, name);
    for (size_t first = 0; first < rows->rows; first += TC_BATCH_ROWS) {
        tc_batch_slice(rows, first, TC_MIN(rows->rows - first, TC_BATCH_ROWS), &part);
        tc_batch_encode(&part, record);
    }
    tc_wal_entry_end(record, begun);
    tc_free(part.columns);
    return tc_buffer_check(record, err);
}

static tc_status add_table(tc_buffer *record, uint64_t table, int64_t started,
                           const tc_table_definition *definition, tc_error *err)
{
    const size_t begun = tc_wal_entry_begin(record, TC_WAL_TABLE, definition->name);
    tc_buffer_append(record, &table, sizeof table);
    tc_buffer_append(record, &started, sizeof started);
    TC_TRY(tc_definition_encode(definition, record, err));
    tc_wal_entry_end(record, begun);
    return TC_OK;
}

tc_status tc_wal_entry_add_table(tc_buffer *record, const tc_stored_table *table, int64_t now,
                                 tc_error *err)
{
    return add_table(record, table->id, now, &table->definition, err);
}

typedef struct {
    tc_wal_entry_kind kind;
    const char *name, *bytes;
    uint64_t length;
} entry;

static tc_status malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed record");
}

static void drop(tc_wal_state *state, tc_live_definition *definition)
{
    size_t kept = 0;
    for (size_t i = 0; i < state->count; i++)
        if (state->definitions[i] != definition)
            state->definitions[kept++] = state->definitions[i];
    state->count = kept;
    state->has_shrunk |= definition && definition->groups &&
                         tc_group_table_bytes(definition->groups) > LARGE_VIEW_BYTES;
    tc_live_definition_destroy(definition);
}

static void end_memtables(tc_wal_state *state)
{
    while (state->memtables) {
        tc_memtable *ended = state->memtables;
        state->memtables = ended->next;
        tc_builder_release(&ended->rows);
        tc_arena_release(&ended->arena);
        tc_free(ended);
    }
}

void tc_wal_state_reset(void *self)
{
    tc_wal_state *state = self;
    while (state->count > 0)
        tc_live_definition_destroy(state->definitions[--state->count]);
    end_memtables(state);
    state->has_shrunk = false;
    tc_buffer_release(&state->pending);
}

static tc_status define(tc_wal_state *state, entry given, tc_error *err)
{
    tc_live_definition *added;
    TC_TRY(tc_grow(state->memory, (void *)&state->definitions, &state->capacity, state->count + 1,
                   sizeof(tc_live_definition *), err));
    TC_TRY(tc_live_definition_create(state->memory, given.bytes, given.length, &added, err));
    if (added->stored->kind == TC_LIVE_FUNCTION)
        drop(state, tc_wal_state_find_function(state, given.name));
    state->definitions[state->count++] = added;
    added->version = state->version;
    state->is_ordered = false;
    return TC_OK;
}

static tc_status start_memtable(tc_wal_state *state, entry given, tc_error *err)
{
    const size_t head = sizeof(uint64_t) + sizeof(int64_t);
    if (given.length < head)
        return malformed(err);
    tc_memtable *added = tc_alloc(state->memory, 1, sizeof *added, err);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (tc_memtable){.arena.memory = state->memory, .next = state->memtables};
    state->memtables = added;
    memcpy(&added->table, given.bytes, sizeof added->table);
    memcpy(&added->started, given.bytes + sizeof added->table, sizeof added->started);
    TC_TRY(tc_definition_decode(given.bytes + head, given.length - head, &added->arena,
                                &added->definition, err));
    return tc_builder_init(&added->rows, state->memory, &added->definition.schema, err);
}

/* Merges each batch into `groups` or, if that is NULL, appends it to `collected`. */
static tc_status read_batches(tc_wal_state *state, entry given, const tc_schema *schema,
                              tc_group_table *groups, tc_builder *collected, tc_error *err)
{
    tc_builder part;
    tc_status status = tc_builder_init(&part, state->memory, schema, err);
    for (size_t at = 0, used = 0; status == TC_OK && at < given.length; at += used) {
        status = tc_batch_decode(given.bytes + at, given.length - at, &part, &used, err);
        if (status == TC_OK)
            status = groups ? tc_group_table_merge(groups, &part.batch, err)
                            : tc_builder_append(collected, &part.batch, 0, part.batch.rows, err);
    }
    tc_builder_release(&part);
    return status;
}

static tc_status remove_groups(tc_wal_state *state, entry given, tc_live_definition *view,
                               tc_error *err)
{
    const tc_schema schema = {view->stored->n_keys, view->merging->schema.fields};
    tc_builder keys;
    tc_status status = tc_builder_init(&keys, state->memory, &schema, err);
    if (status == TC_OK)
        status = read_batches(state, given, &schema, NULL, &keys, err);
    if (status == TC_OK)
        status = tc_view_remove(view, &keys.batch, err);
    tc_builder_release(&keys);
    return status;
}

/* `pending` may be empty: a read-only process resolves the commit in memory, and may later read the
 * CONFIRM or CANCEL that a writer appends. */
tc_status tc_wal_state_resolve_pending(tc_wal_state *state, bool is_committed, tc_error *err)
{
    tc_buffer entries = state->pending;
    const size_t head = sizeof(uint64_t);
    state->pending = (tc_buffer){.memory = state->memory};
    const tc_status status =
        is_committed && entries.length > 0
            ? tc_wal_state_apply(state, entries.data + head, entries.length - head, err)
            : TC_OK;
    tc_buffer_release(&entries);
    return status;
}

static tc_status apply_entry(tc_wal_state *state, entry given, tc_error *err)
{
    tc_live_definition *named = tc_wal_state_find(state, given.name);
    tc_memtable *memtable = tc_wal_state_find_memtable(state, given.name);
    switch (given.kind) {
    case TC_WAL_DEFINE:
        return define(state, given, err);
    case TC_WAL_DROP:
    case TC_WAL_DROP_FUNCTION:
        drop(state,
             given.kind == TC_WAL_DROP ? named : tc_wal_state_find_function(state, given.name));
        return TC_OK;
    case TC_WAL_ACTIVATE:
    case TC_WAL_DEACTIVATE:
        if (!named)
            break;
        named->is_active = given.kind == TC_WAL_ACTIVATE;
        return TC_OK;
    case TC_WAL_STATES:
    case TC_WAL_REMOVE:
        if (!named || !named->groups)
            break;
        named->version = state->version;
        return given.kind == TC_WAL_REMOVE
                   ? remove_groups(state, given, named, err)
                   : read_batches(state, given, &named->merging->schema, named->groups, NULL, err);
    case TC_WAL_TABLE:
        return memtable ? TC_OK : start_memtable(state, given, err);
    case TC_WAL_ROWS:
        if (!memtable)
            break;
        memtable->version = state->version;
        return read_batches(state, given, &memtable->definition.schema, NULL, &memtable->rows, err);
    case TC_WAL_STORED:
        end_memtables(state);
        return TC_OK;
    case TC_WAL_PREPARE:
        if (given.length < sizeof(uint64_t) || state->pending.length > 0)
            break;
        tc_buffer_append(&state->pending, given.bytes, given.length);
        return tc_buffer_check(&state->pending, err);
    case TC_WAL_CONFIRM:
    case TC_WAL_CANCEL:
        return tc_wal_state_resolve_pending(state, given.kind == TC_WAL_CONFIRM, err);
    }
    return malformed(err);
}

tc_status tc_wal_state_apply(void *state, const char *bytes, size_t length, tc_error *err)
{
    ((tc_wal_state *)state)->version++;
    for (const char *end = bytes + length; bytes < end;) {
        entry next = {(uint8_t)*bytes, .name = bytes + 1};
        const char *stop = memchr(next.name, 0, (size_t)(end - next.name));
        if (!stop || (size_t)(end - stop) <= sizeof next.length)
            return malformed(err);
        memcpy(&next.length, stop + 1, sizeof next.length);
        next.bytes = stop + 1 + sizeof next.length;
        if (next.length > (size_t)(end - next.bytes))
            return malformed(err);
        TC_TRY(apply_entry(state, next, err));
        bytes = next.bytes + next.length;
    }
    return TC_OK;
}

typedef struct {
    tc_wal *wal;
    tc_buffer record;
    const char *name;
} checkpoint;

static tc_status put_record(checkpoint *self, tc_error *err)
{
    TC_TRY(tc_wal_append(self->wal, &self->record, err));
    tc_wal_record_start(&self->record);
    return TC_OK;
}

static tc_status put_states(void *writer, const tc_batch *states, tc_error *err)
{
    checkpoint *self = writer;
    TC_TRY(tc_wal_entry_add_rows(&self->record, TC_WAL_STATES, self->name, states, err));
    return put_record(self, err);
}

static tc_status put_all(const tc_wal_state *state, checkpoint *self, tc_error *err)
{
    tc_buffer *record = &self->record;
    tc_wal_record_start(record);
    for (size_t i = 0; i < state->count; i++) {
        const tc_live_definition *definition = state->definitions[i];
        self->name = definition->stored->name;
        const size_t begun = tc_wal_entry_begin(record, TC_WAL_DEFINE, self->name);
        tc_message_pack(&definition->stored->base, record);
        tc_wal_entry_end(record, begun);
        if (!definition->is_active)
            tc_wal_entry_add(record, TC_WAL_DEACTIVATE, self->name, NULL, 0);
        if (definition->groups)
            TC_TRY(tc_groups_visit(definition->groups, &definition->merging->schema, NULL,
                                   tc_group_table_keys(definition->groups)->rows, state->memory,
                                   put_states, self, err));
    }
    for (const tc_memtable *at = state->memtables; at; at = at->next) {
        TC_TRY(add_table(record, at->table, at->started, &at->definition, err));
        TC_TRY(
            tc_wal_entry_add_rows(record, TC_WAL_ROWS, at->definition.name, &at->rows.batch, err));
        TC_TRY(put_record(self, err));
    }
    return tc_wal_record_is_empty(record) ? TC_OK : put_record(self, err);
}

tc_status tc_wal_state_write_checkpoint(void *state, tc_wal *fresh, tc_error *err)
{
    checkpoint self = {fresh, .record.memory = ((tc_wal_state *)state)->memory};
    const tc_status status = put_all(state, &self, err);
    tc_buffer_release(&self.record);
    return status;
}
