/* Version 1 logged a view as batches of keys and states to merge, and batches of keys to remove. A
 * table of states may hold a key many times, so nothing is merged here. The batches become appends,
 * without the rows whose key a later entry removes. */
#include "store/migration/version1_views.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/os/clock.h"
#include "base/text/names.h"
#include "data/batch/key_table.h"
#include "proto/catalog.pb-c.h"
#include "store/catalog/state_table.h"

enum {
    ADDS_STATES = 6,
    REMOVES_KEYS = 7,
};

enum {
    KIND_VIEW = 2,
    KIND_FUNCTION = 3,
};

typedef struct change {
    struct change *next;
    tc_wal_entry entry;
    char bytes[];
} change;

typedef struct definition {
    struct definition *next;
    tc_arena arena;
    Tercet__StreamDefinition *stored;
    bool is_active;
    change *changes, **last_change;
} definition;

struct tc_version1_views {
    tc_memory *memory;
    definition *first;
};

tc_status tc_version1_views_create(tc_memory *memory, tc_version1_views **out, tc_error *err)
{
    if (!(*out = tc_alloc(memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_version1_views){memory, NULL};
    return TC_OK;
}

static void drop_first_change(definition *view)
{
    change *first = view->changes;
    view->changes = first->next;
    tc_free(first);
}

static void drop(definition **link)
{
    definition *dropped = *link;
    if (!dropped)
        return;
    *link = dropped->next;
    while (dropped->changes)
        drop_first_change(dropped);
    tc_arena_release(&dropped->arena);
    tc_free(dropped);
}

void tc_version1_views_destroy(tc_version1_views *views)
{
    while (views && views->first)
        drop(&views->first);
    tc_free(views);
}

/* The last link if there is none. */
static definition **find(tc_version1_views *views, const char *name, bool is_function)
{
    definition **link = &views->first;
    while (*link && (((*link)->stored->kind == KIND_FUNCTION) != is_function ||
                     !tc_names_match((*link)->stored->name, name)))
        link = &(*link)->next;
    return link;
}

static tc_status define(tc_version1_views *views, tc_wal_entry entry, tc_error *err)
{
    definition *added = tc_alloc(views->memory, 1, sizeof *added, err);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (definition){
        .arena.memory = views->memory, .is_active = true, .last_change = &added->changes};
    const tc_status status =
        tc_message_unpack(&tercet__stream_definition__descriptor, entry.bytes, entry.length,
                          &added->arena, (void *)&added->stored, err);
    if (status != TC_OK) {
        drop(&added);
        return status;
    }
    definition **link = find(views, added->stored->name, added->stored->kind == KIND_FUNCTION);
    drop(link);
    added->next = *link;
    *link = added;
    return TC_OK;
}

static tc_status keep_change(definition *view, tc_wal_entry entry, tc_error *err)
{
    change *added = tc_alloc(view->arena.memory, 1, sizeof *added + entry.length, err);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (change){NULL, {entry.kind, "", added->bytes, entry.length}};
    memcpy(added->bytes, entry.bytes, entry.length);
    *view->last_change = added;
    view->last_change = &added->next;
    return TC_OK;
}

tc_status tc_version1_views_add(tc_version1_views *views, tc_wal_entry entry, tc_error *err)
{
    if (entry.kind == TC_WAL_DEFINE)
        return define(views, entry, err);
    definition **link = find(views, entry.name, entry.kind == TC_WAL_DROP_FUNCTION);
    if (entry.kind == TC_WAL_DROP || entry.kind == TC_WAL_DROP_FUNCTION) {
        drop(link);
        return TC_OK;
    }
    if (*link && (entry.kind == TC_WAL_ACTIVATE || entry.kind == TC_WAL_DEACTIVATE)) {
        (*link)->is_active = entry.kind == TC_WAL_ACTIVATE;
        return TC_OK;
    }
    return *link && (*link)->stored->kind == KIND_VIEW ? keep_change(*link, entry, err)
                                                       : tc_fail_malformed_record(err);
}

typedef struct {
    tc_status (*take)(void *self, tc_wal_entry entry, tc_error *err);
    void *self;
    tc_buffer content;

    /* Of the view that is being converted. Its changes are numbered from 1. */
    size_t number, last_removal;
    tc_key_table *removed;
    size_t *removed_by, capacity; /* the last change that removes each of those keys */
    uint32_t *ids;                /* by row of a batch */
    tc_builder kept;
} converter;

static tc_status give(converter *self, tc_wal_entry_kind kind, const char *name, tc_error *err)
{
    TC_TRY(tc_buffer_check(&self->content, err));
    const tc_wal_entry entry = {kind, name, self->content.data, self->content.length};
    self->content.length = 0;
    return self->take(self->self, entry, err);
}

static tc_status note_removed(void *job, const tc_batch *keys, tc_error *err)
{
    converter *self = job;
    TC_TRY(tc_key_table_add(self->removed, keys, self->ids, err));
    TC_TRY(tc_grow(self->content.memory, &self->removed_by, &self->capacity,
                   tc_key_table_keys(self->removed)->rows, sizeof *self->removed_by, err));
    for (size_t row = 0; row < keys->rows; row++)
        self->removed_by[self->ids[row]] = self->last_removal = self->number;
    return TC_OK;
}

static tc_status put_survivors(void *job, const tc_batch *states, tc_error *err)
{
    converter *self = job;
    const tc_batch keys = {states->rows, tc_key_table_keys(self->removed)->width, states->columns};
    if (keys.width == 0)
        return TC_OK;
    size_t count = 0;
    tc_key_table_find(self->removed, &keys, self->ids);
    for (uint32_t row = 0; row < states->rows; row++)
        if (self->ids[row] == TC_NO_KEY || self->removed_by[self->ids[row]] < self->number)
            self->ids[count++] = row;
    TC_TRY(tc_builder_select(&self->kept, states, self->ids, count, err));
    return tc_wal_put_batches(&self->content, &self->kept.batch, err);
}

static tc_status give_states(converter *self, definition *view, const tc_table_definition *table,
                             tc_error *err)
{
    tc_memory *memory = view->arena.memory;
    const tc_schema keys = {table->order.count, table->schema.fields};
    const tc_append_header header = {view->stored->state_table, .time = tc_clock_wall()};
    if (!(self->ids = tc_arena_alloc(&view->arena, TC_BATCH_ROWS, sizeof *self->ids, err)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_key_table_create(memory, &keys, &self->removed, err));
    TC_TRY(tc_builder_init(&self->kept, memory, &table->schema, err));
    self->last_removal = 0;
    self->number = 1;
    for (const change *at = view->changes; at; at = at->next, self->number++)
        if ((int)at->entry.kind == REMOVES_KEYS)
            TC_TRY(tc_wal_visit_batches(at->entry, &keys, memory, note_removed, self, err));
    for (self->number = 1; view->changes; drop_first_change(view), self->number++) {
        const tc_wal_entry entry = view->changes->entry;
        if ((int)entry.kind != ADDS_STATES)
            continue;
        self->content.length = 0;
        tc_buffer_append(&self->content, &header, sizeof header);
        if (self->number > self->last_removal)
            tc_buffer_append(&self->content, entry.bytes, entry.length);
        else
            TC_TRY(tc_wal_visit_batches(entry, &table->schema, memory, put_survivors, self, err));
        if (self->content.failed || self->content.length > sizeof header)
            TC_TRY(give(self, TC_WAL_APPEND, "", err));
    }
    self->content.length = 0;
    return TC_OK;
}

static tc_status give_state_table(converter *self, definition *view, tc_error *err)
{
    Tercet__StreamDefinition *stored = view->stored;
    Tercet__TableEntry entry = TERCET__TABLE_ENTRY__INIT;
    tc_table_definition table;
    tc_buffer message = {.memory = view->arena.memory};
    stored->has_state_table = true;
    stored->state_table = entry.id =
        XXH3_64bits_withSeed(stored->name, strlen(stored->name), stored->id) | 1;
    TC_TRY(tc_state_table_define(stored, &view->arena, &table, err));
    tc_status status = tc_definition_encode(&table, &message, err);
    if (status == TC_OK) {
        entry.definition = (ProtobufCBinaryData){message.length, (uint8_t *)message.data};
        tc_message_pack(&entry.base, &self->content);
        status = give(self, TC_WAL_PUT_TABLE, "", err);
    }
    if (status == TC_OK)
        status = give_states(self, view, &table, err);
    tc_buffer_release(&message);
    tc_builder_release(&self->kept);
    tc_key_table_destroy(self->removed);
    self->kept = (tc_builder){0};
    self->removed = NULL;
    return status;
}

static tc_status give_definition(converter *self, definition *given, tc_error *err)
{
    if (given->stored->kind == KIND_VIEW)
        TC_TRY(give_state_table(self, given, err));
    tc_message_pack(&given->stored->base, &self->content);
    TC_TRY(give(self, TC_WAL_DEFINE, given->stored->name, err));
    return given->is_active ? TC_OK : give(self, TC_WAL_DEACTIVATE, given->stored->name, err);
}

tc_status tc_version1_views_finish(tc_version1_views *views,
                                   tc_status (*take)(void *, tc_wal_entry, tc_error *), void *self,
                                   tc_error *err)
{
    converter job = {take, self, .content.memory = views->memory};
    tc_status status = TC_OK;
    for (; status == TC_OK && views->first; drop(&views->first))
        status = give_definition(&job, views->first, err);
    tc_buffer_release(&job.content);
    tc_free(job.removed_by);
    return status;
}
