#include "functions/aggregate/combine.h"

#include "functions/aggregate/aggregation.h"
#include "functions/aggregate/state.h"

typedef struct {
    tc_aggregate function;
    tc_state_kind kind;
    tc_aggregate_call call;
    const tc_state_kind *inner;
} combiner;

static const combiner *combiner_of(const tc_aggregate_call *call)
{
    return (const combiner *)call->function;
}

static tc_status merge(const tc_aggregate_call *call, void *state, tc_state_reader *in,
                       tc_pool *heap, tc_error *err)
{
    const combiner *self = combiner_of(call);
    return self->inner->merge(&self->call, state, in, heap, err);
}

static tc_status update(const tc_update *rows, tc_error *err)
{
    const tc_string *forms = rows->arguments->values;
    for (size_t row = 0; row < rows->rows; row++) {
        const uint8_t *bytes = (const uint8_t *)tc_string_bytes(&forms[row]);
        tc_state_reader in = {bytes, bytes + tc_string_length(&forms[row]), false};
        in.failed = tc_state_take_number(&in) != rows->call->kind->tag;
        if (!in.failed)
            TC_TRY(merge(rows->call, tc_update_state(rows, row), &in, rows->heap, err));
        if (in.failed)
            return tc_fail(err, TC_ERR_DATA, "malformed state in combine");
    }
    return TC_OK;
}

static void save(const tc_aggregate_call *call, const void *state, tc_buffer *out)
{
    const combiner *self = combiner_of(call);
    self->inner->save(&self->call, state, out);
}

static tc_status finish(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                        tc_value *out, tc_error *err)
{
    const tc_aggregate_call *inner = &combiner_of(call)->call;
    return (inner->is_distinct ? tc_set_state_finish : inner->function->finish)(inner, state,
                                                                                scratch, out, err);
}

static tc_status finish_as_state(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                                 tc_value *out, tc_error *err)
{
    tc_buffer form = {.memory = scratch->arena.memory};
    tc_state_put_number(&form, call->kind->tag);
    save(call, state, &form);
    out->is_null = false;
    const tc_status status = tc_type_keep(out->type, &form, &scratch->arena, &out->as.string, err);
    tc_buffer_release(&form);
    return status;
}

static bool resolve(tc_aggregate_call *call)
{
    call->kind = &combiner_of(call)->kind;
    call->result =
        call->function->finish == finish ? combiner_of(call)->call.result : TC_STATE_TYPE;
    return call->argument_count == 1;
}

const tc_aggregate_call *tc_combined_call(const tc_aggregate_call *call)
{
    return call->function->resolve == resolve ? &combiner_of(call)->call : call;
}

const tc_aggregate *tc_combiner_make(const tc_aggregate_call *call, bool gives_state,
                                     tc_arena *arena, tc_error *err)
{
    call = tc_combined_call(call);
    const size_t count = call->argument_count;
    combiner *self = tc_arena_alloc(arena, 1, sizeof *self, err);
    tc_sort_key *arguments = tc_arena_alloc(arena, count, sizeof *arguments, err);
    tc_type *types = tc_arena_alloc(arena, count, sizeof *types, err);
    if (!self || !arguments || !types)
        return NULL;
    const tc_state_kind *inner = call->is_distinct ? &tc_set_state : call->kind;
    *self = (combiner){{"combine", "a continuous view's aggregate", resolve,
                        .finish = gives_state ? finish_as_state : finish},
                       {inner->tag, inner->size, false, update, save, merge},
                       *call,
                       inner};
    for (size_t i = 0; i < count; i++) {
        arguments[i] = call->arguments[i];
        types[i] = call->types[i];
    }
    self->call.arguments = arguments;
    self->call.types = types;
    return &self->function;
}
