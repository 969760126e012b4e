/* Writes and applies the entries of WAL records, and writes the state as a checkpoint. An entry
 * is its kind (1 byte), a name that ends with NUL, the length of its content (8 bytes), and the
 * content. */
#include "base/message.h"
#include "data/batch_codec.h"
#include "stream/hub.h"

#define LARGE_VIEW_BYTES ((size_t)1 << 20)

size_t tc_step_begin(tc_text *record, tc_record_step kind, const char *name)
{
    tc_text_append(record, &(uint8_t){(uint8_t)kind}, 1);
    tc_text_append(record, name, strlen(name) + 1);
    tc_text_append(record, &(uint64_t){0}, sizeof(uint64_t));
    return record->length;
}

void tc_step_end(tc_text *record, size_t begun)
{
    const uint64_t length = record->length - begun;
    if (!record->failed)
        memcpy(record->data + begun - sizeof length, &length, sizeof length);
}

void tc_step_add(tc_text *record, tc_record_step kind, const char *name, const void *bytes,
                 size_t length)
{
    const size_t begun = tc_step_begin(record, kind, name);
    if (length > 0)
        tc_text_append(record, bytes, length);
    tc_step_end(record, begun);
}

tc_status tc_step_add_rows(tc_text *record, tc_record_step kind, const char *name,
                           const tc_batch *rows, tc_error *err)
{
    tc_batch part = {.columns = tc_alloc(record->memory, rows->width, sizeof(tc_vector), err)};
    if (!part.columns)
        return TC_ERR_MEMORY;
    const size_t begun = tc_step_begin(record, kind, name);
    for (size_t first = 0; first < rows->rows; first += TC_BATCH_ROWS) {
        tc_batch_slice(rows, first, TC_MIN(rows->rows - first, TC_BATCH_ROWS), &part);
        tc_batch_encode(&part, record);
    }
    tc_step_end(record, begun);
    tc_free(part.columns);
    return tc_text_check(record, err);
}

static tc_status add_table(tc_text *record, uint64_t table, int64_t started,
                           const tc_table_definition *definition, tc_error *err)
{
    const size_t begun = tc_step_begin(record, TC_STEP_TABLE, definition->name);
    tc_text_append(record, &table, sizeof table);
    tc_text_append(record, &started, sizeof started);
    TC_TRY(tc_definition_encode(definition, record, err));
    tc_step_end(record, begun);
    return TC_OK;
}

tc_status tc_step_add_table(tc_text *record, const tc_stored_table *table, int64_t now,
                            tc_error *err)
{
    return add_table(record, table->id, now, &table->definition, err);
}

typedef struct {
    tc_record_step kind;
    const char *name, *bytes;
    uint64_t length;
} step;

static tc_status malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed record");
}

static void drop(tc_hub *hub, tc_live_definition *definition)
{
    size_t kept = 0;
    for (size_t i = 0; i < hub->count; i++)
        if (hub->definitions[i] != definition)
            hub->definitions[kept++] = hub->definitions[i];
    hub->count = kept;
    hub->has_shrunk |= definition && definition->groups &&
                       tc_group_table_bytes(definition->groups) > LARGE_VIEW_BYTES;
    tc_live_definition_destroy(definition);
}

static void end_backlogs(tc_hub *hub)
{
    while (hub->backlogs) {
        tc_backlog *ended = hub->backlogs;
        hub->backlogs = ended->next;
        tc_builder_release(&ended->rows);
        tc_arena_release(&ended->arena);
        tc_free(ended);
    }
}

void tc_hub_reset(void *self)
{
    tc_hub *hub = self;
    while (hub->count > 0)
        tc_live_definition_destroy(hub->definitions[--hub->count]);
    end_backlogs(hub);
    hub->has_shrunk = false;
    tc_text_release(&hub->pending);
}

static tc_status define(tc_hub *hub, step given, tc_error *err)
{
    tc_live_definition *added;
    TC_TRY(tc_grow(hub->memory, (void *)&hub->definitions, &hub->capacity, hub->count + 1,
                   sizeof(tc_live_definition *), err));
    TC_TRY(tc_live_definition_create(hub->memory, given.bytes, given.length, &added, err));
    if (added->stored->kind == TC_LIVE_FUNCTION)
        drop(hub, tc_hub_find_function(hub, given.name));
    hub->definitions[hub->count++] = added;
    added->version = hub->version;
    hub->is_ordered = false;
    return TC_OK;
}

static tc_status start_backlog(tc_hub *hub, step given, tc_error *err)
{
    const size_t head = sizeof(uint64_t) + sizeof(int64_t);
    if (given.length < head)
        return malformed(err);
    tc_backlog *added = tc_alloc(hub->memory, 1, sizeof *added, err);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (tc_backlog){.arena.memory = hub->memory, .next = hub->backlogs};
    hub->backlogs = added;
    memcpy(&added->table, given.bytes, sizeof added->table);
    memcpy(&added->started, given.bytes + sizeof added->table, sizeof added->started);
    TC_TRY(tc_definition_decode(given.bytes + head, given.length - head, &added->arena,
                                &added->definition, err));
    return tc_builder_init(&added->rows, hub->memory, &added->definition.schema, err);
}

/* Merges each batch into `groups` or, if that is NULL, appends it to `collected`. */
static tc_status read_batches(tc_hub *hub, step given, const tc_schema *schema,
                              tc_group_table *groups, tc_builder *collected, tc_error *err)
{
    tc_builder part;
    tc_status status = tc_builder_init(&part, hub->memory, schema, err);
    for (size_t at = 0, used = 0; status == TC_OK && at < given.length; at += used) {
        status = tc_batch_decode(given.bytes + at, given.length - at, &part, &used, err);
        if (status == TC_OK)
            status = groups ? tc_group_table_merge(groups, &part.batch, err)
                            : tc_builder_append(collected, &part.batch, 0, part.batch.rows, err);
    }
    tc_builder_release(&part);
    return status;
}

static tc_status remove_groups(tc_hub *hub, step given, tc_live_definition *view, tc_error *err)
{
    const tc_schema schema = {view->stored->n_keys, view->merging->schema.fields};
    tc_builder keys;
    tc_status status = tc_builder_init(&keys, hub->memory, &schema, err);
    if (status == TC_OK)
        status = read_batches(hub, given, &schema, NULL, &keys, err);
    if (status == TC_OK)
        status = tc_view_remove(view, &keys.batch, err);
    tc_builder_release(&keys);
    return status;
}

/* `pending` may be empty: a read-only process resolves the commit in memory, and may later read the
 * CONFIRM or CANCEL that a writer appends. */
tc_status tc_hub_decide(tc_hub *hub, bool is_committed, tc_error *err)
{
    tc_text steps = hub->pending;
    const size_t head = sizeof(uint64_t);
    hub->pending = (tc_text){.memory = hub->memory};
    const tc_status status = is_committed && steps.length > 0
                                 ? tc_hub_apply(hub, steps.data + head, steps.length - head, err)
                                 : TC_OK;
    tc_text_release(&steps);
    return status;
}

static tc_status apply_step(tc_hub *hub, step given, tc_error *err)
{
    tc_live_definition *named = tc_hub_find(hub, given.name);
    tc_backlog *backlog = tc_hub_find_backlog(hub, given.name);
    switch (given.kind) {
    case TC_STEP_DEFINE:
        return define(hub, given, err);
    case TC_STEP_DROP:
    case TC_STEP_DROP_FUNCTION:
        drop(hub, given.kind == TC_STEP_DROP ? named : tc_hub_find_function(hub, given.name));
        return TC_OK;
    case TC_STEP_ACTIVATE:
    case TC_STEP_DEACTIVATE:
        if (!named)
            break;
        named->is_active = given.kind == TC_STEP_ACTIVATE;
        return TC_OK;
    case TC_STEP_STATES:
    case TC_STEP_REMOVE:
        if (!named || !named->groups)
            break;
        named->version = hub->version;
        return given.kind == TC_STEP_REMOVE
                   ? remove_groups(hub, given, named, err)
                   : read_batches(hub, given, &named->merging->schema, named->groups, NULL, err);
    case TC_STEP_TABLE:
        return backlog ? TC_OK : start_backlog(hub, given, err);
    case TC_STEP_ROWS:
        if (!backlog)
            break;
        backlog->version = hub->version;
        return read_batches(hub, given, &backlog->definition.schema, NULL, &backlog->rows, err);
    case TC_STEP_STORED:
        end_backlogs(hub);
        return TC_OK;
    case TC_STEP_PREPARE:
        if (given.length < sizeof(uint64_t) || hub->pending.length > 0)
            break;
        tc_text_append(&hub->pending, given.bytes, given.length);
        return tc_text_check(&hub->pending, err);
    case TC_STEP_CONFIRM:
    case TC_STEP_CANCEL:
        return tc_hub_decide(hub, given.kind == TC_STEP_CONFIRM, err);
    }
    return malformed(err);
}

tc_status tc_hub_apply(void *hub, const char *bytes, size_t length, tc_error *err)
{
    ((tc_hub *)hub)->version++;
    for (const char *end = bytes + length; bytes < end;) {
        step next = {(uint8_t)*bytes, .name = bytes + 1};
        const char *stop = memchr(next.name, 0, (size_t)(end - next.name));
        if (!stop || (size_t)(end - stop) <= sizeof next.length)
            return malformed(err);
        memcpy(&next.length, stop + 1, sizeof next.length);
        next.bytes = stop + 1 + sizeof next.length;
        if (next.length > (size_t)(end - next.bytes))
            return malformed(err);
        TC_TRY(apply_step(hub, next, err));
        bytes = next.bytes + next.length;
    }
    return TC_OK;
}

typedef struct {
    tc_log *log;
    tc_text record;
    const char *name;
} checkpoint;

static tc_status put_record(checkpoint *self, tc_error *err)
{
    TC_TRY(tc_log_append(self->log, &self->record, err));
    tc_record_start(&self->record);
    return TC_OK;
}

static tc_status put_states(void *writer, const tc_batch *states, tc_error *err)
{
    checkpoint *self = writer;
    TC_TRY(tc_step_add_rows(&self->record, TC_STEP_STATES, self->name, states, err));
    return put_record(self, err);
}

static tc_status put_all(const tc_hub *hub, checkpoint *self, tc_error *err)
{
    tc_text *record = &self->record;
    tc_record_start(record);
    for (size_t i = 0; i < hub->count; i++) {
        const tc_live_definition *definition = hub->definitions[i];
        self->name = definition->stored->name;
        const size_t begun = tc_step_begin(record, TC_STEP_DEFINE, self->name);
        tc_message_pack(&definition->stored->base, record);
        tc_step_end(record, begun);
        if (!definition->is_active)
            tc_step_add(record, TC_STEP_DEACTIVATE, self->name, NULL, 0);
        if (definition->groups)
            TC_TRY(tc_groups_visit(definition->groups, &definition->merging->schema, NULL,
                                   tc_group_table_keys(definition->groups)->rows, hub->memory,
                                   put_states, self, err));
    }
    for (const tc_backlog *at = hub->backlogs; at; at = at->next) {
        TC_TRY(add_table(record, at->table, at->started, &at->definition, err));
        TC_TRY(tc_step_add_rows(record, TC_STEP_ROWS, at->definition.name, &at->rows.batch, err));
        TC_TRY(put_record(self, err));
    }
    return tc_record_is_empty(record) ? TC_OK : put_record(self, err);
}

tc_status tc_hub_write_checkpoint(void *hub, tc_log *fresh, tc_error *err)
{
    checkpoint self = {fresh, .record.memory = ((tc_hub *)hub)->memory};
    const tc_status status = put_all(hub, &self, err);
    tc_text_release(&self.record);
    return status;
}
