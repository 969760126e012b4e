#include "stream/definition.h"

#include "base/message.h"
#include "base/text/names.h"
#include "data/batch/schema_copy.h"
#include "data/types/value_codec.h"
#include "plan/codec/aggregate_codec.h"

const char *tc_live_kind_name(uint32_t kind)
{
    static const char *const names[] = {"stream", "transform", "continuous view", "function"};
    return names[kind];
}

const tc_schema *tc_columns_copy(const tc_schema *schema, bool adds_arrival, tc_arena *arena,
                                 tc_error *err)
{
    const tc_field arrival = {TC_ARRIVAL_COLUMN, TC_TYPE(TIMESTAMPTZ)};
    for (size_t i = 0; i < schema->count; i++)
        adds_arrival &= !tc_names_match(schema->fields[i].name, arrival.name);
    return tc_schema_copy_with(schema, adds_arrival ? &arrival : NULL, arena, err);
}

tc_status tc_fail_dropped(const char *name, tc_error *err)
{
    return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_SERIALIZATION_FAILURE,
                      "another statement dropped or altered \"%s\" meanwhile", name);
}

bool tc_names_hold(char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (tc_names_match(names[i], name))
            return true;
    return false;
}

static tc_status malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed definition");
}

static tc_status prepare_view(tc_live_definition *view, tc_error *err)
{
    const Tercet__StreamDefinition *stored = view->stored;
    tc_arena *arena = &view->arena;
    tc_schema keys;
    if (!stored->aggregation || !stored->aggregation->takes_states ||
        !stored->aggregation->gives_states || stored->n_column_calls != stored->n_columns ||
        stored->window < 0 || stored->ttl < 0 || (stored->window && stored->step <= 0) ||
        ((stored->window || stored->ttl) && !stored->time_column))
        return malformed(err);
    const size_t calls = stored->aggregation->n_calls;
    if (stored->follows_table &&
        (stored->row_count_call < 0 || (size_t)stored->row_count_call >= calls))
        return malformed(err);
    for (size_t i = 0; i < stored->n_columns; i++)
        if (stored->column_calls[i] >= (int64_t)calls)
            return malformed(err);
    TC_TRY(tc_schema_from_message(stored->keys, stored->n_keys, arena, &keys, err));
    if (stored->window && (keys.count == 0 || keys.fields[0].type.id != TC_TYPE_INT64))
        return malformed(err);
    tc_field *fields = tc_arena_alloc(arena, keys.count + calls, sizeof *fields, err);
    tc_plan *states = fields ? tc_arena_alloc(arena, 1, sizeof *states, err) : NULL;
    if (!states)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < keys.count + calls; i++)
        fields[i] = i < keys.count ? keys.fields[i] : (tc_field){"state", TC_STATE_TYPE};
    states->schema = (tc_schema){keys.count + calls, fields};
    const tc_context context = {.memory = arena->memory};
    view->merging = tc_aggregate_from_message((tc_expr_maker){&context, arena, err, 0},
                                              stored->aggregation, states);
    if (!view->merging)
        return err->status;
    return !stored->follows_table ||
                   view->merging->aggregate.calls[stored->row_count_call].function ==
                       tc_aggregate_find("count")
               ? TC_OK
               : malformed(err);
}

static tc_status decode(tc_live_definition *self, const void *bytes, size_t length, tc_error *err)
{
    TC_TRY(tc_message_unpack(&tercet__stream_definition__descriptor, bytes, length, &self->arena,
                             (void *)&self->stored, err));
    const Tercet__StreamDefinition *stored = self->stored;
    const bool reads = stored->kind == TC_LIVE_TRANSFORM || stored->kind == TC_LIVE_VIEW;
    if (stored->kind > TC_LIVE_FUNCTION || reads != (stored->source != NULL) ||
        (stored->follows_table && (stored->kind != TC_LIVE_VIEW || !stored->follows)))
        return malformed(err);
    TC_TRY(tc_schema_from_message(stored->columns, stored->n_columns, &self->arena, &self->columns,
                                  err));
    return stored->kind == TC_LIVE_VIEW ? prepare_view(self, err) : TC_OK;
}

tc_status tc_live_definition_create(tc_memory *memory, const void *bytes, size_t length,
                                    tc_live_definition **out, tc_error *err)
{
    tc_live_definition *self = *out = tc_alloc(memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (tc_live_definition){.arena.memory = memory, .is_active = true};
    const tc_status status = decode(self, bytes, length, err);
    if (status != TC_OK) {
        tc_live_definition_destroy(self);
        *out = NULL;
    }
    return status;
}

void tc_live_definition_destroy(tc_live_definition *definition)
{
    if (!definition)
        return;
    tc_group_table_destroy(definition->cache.groups);
    tc_arena_release(&definition->bound_arena);
    tc_arena_release(&definition->arena);
    tc_free(definition);
}
