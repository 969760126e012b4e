#include "plan/codec/aggregate_codec.h"

#include "plan/codec/sort_key_codec.h"

/* Sets a pointer to `count` zeroed items, and is false on failure. */
#define ALLOCATE(pointer, count) \
    (((pointer) = tc_arena_alloc(arena, count, sizeof *(pointer), err)) != NULL)

tc_status tc_aggregate_call_to_message(const tc_aggregate_call *call, tc_arena *arena,
                                       Tercet__PlanAggregateCall *out, tc_error *err)
{
    tercet__plan_aggregate_call__init(out);
    out->function = (char *)call->function->name;
    out->has_filter = call->filter != TC_NO_FILTER;
    out->filter = call->filter;
    out->is_distinct = call->is_distinct;
    out->has_fraction = call->function->takes_fraction;
    out->fraction = call->fraction;
    const size_t count = out->n_arguments = out->n_types = call->argument_count;
    if (!ALLOCATE(out->types, count))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        out->types[i] = tc_type_pack(call->types[i]);
    return tc_sort_keys_to_message(call->arguments, count, arena, &out->arguments, err);
}

tc_status tc_aggregation_to_message(const tc_aggregation *aggregation, tc_arena *arena,
                                    Tercet__PlanAggregation **out, tc_error *err)
{
    if (!ALLOCATE(*out, 1))
        return TC_ERR_MEMORY;
    Tercet__PlanAggregation *message = *out;
    tercet__plan_aggregation__init(message);
    message->key_count = (uint32_t)aggregation->key_count;
    message->takes_states = aggregation->takes_states;
    message->gives_states = aggregation->gives_states;
    const size_t sets = message->n_set_keys = message->n_set_skips_calls = aggregation->set_count;
    const size_t count = message->n_calls = aggregation->call_count;
    Tercet__PlanAggregateCall *calls;
    if (!ALLOCATE(message->set_keys, sets) || !ALLOCATE(message->set_skips_calls, sets) ||
        !ALLOCATE(message->calls, count) || !ALLOCATE(calls, count))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < sets; i++) {
        message->set_keys[i] = aggregation->sets[i].keys;
        message->set_skips_calls[i] = aggregation->sets[i].skips_calls;
    }
    for (size_t i = 0; i < count; i++)
        TC_TRY(tc_aggregate_call_to_message(&aggregation->calls[i], arena,
                                            message->calls[i] = &calls[i], err));
    return TC_OK;
}

tc_status tc_aggregate_call_from_message(const Tercet__PlanAggregateCall *message, tc_arena *arena,
                                         tc_aggregate_call *out, tc_error *err)
{
    const size_t count = out->argument_count = message->n_arguments;
    out->function = tc_aggregate_find(message->function);
    if (!out->function || message->n_types != count)
        return tc_fail(err, TC_ERR_DATA, "malformed plan: an aggregate function");
    if (!ALLOCATE(out->types, count))
        return TC_ERR_MEMORY;
    out->filter = message->has_filter ? message->filter : TC_NO_FILTER;
    out->is_distinct = message->is_distinct != 0;
    out->fraction = message->fraction;
    for (size_t i = 0; i < count; i++)
        TC_TRY(tc_type_unpack(message->types[i], &out->types[i], err));
    return tc_sort_keys_from_message(message->arguments, count, arena, &out->arguments, err);
}

static tc_status decode(const Tercet__PlanAggregation *message, tc_arena *arena,
                        tc_aggregation *out, tc_error *err)
{
    if (!message || message->n_set_keys != message->n_set_skips_calls)
        return tc_fail(err, TC_ERR_DATA, "malformed plan: the grouping sets");
    tc_grouping_set *sets;
    tc_aggregate_call *calls;
    if (!ALLOCATE(sets, message->n_set_keys) || !ALLOCATE(calls, message->n_calls))
        return TC_ERR_MEMORY;
    *out = (tc_aggregation){message->key_count,        sets,
                            message->n_set_keys,       calls,
                            message->n_calls,          message->takes_states != 0,
                            message->gives_states != 0};
    for (size_t i = 0; i < out->set_count; i++)
        sets[i] = (tc_grouping_set){message->set_keys[i], message->set_skips_calls[i] != 0};
    for (size_t i = 0; i < out->call_count; i++)
        TC_TRY(tc_aggregate_call_from_message(message->calls[i], arena, &calls[i], err));
    return TC_OK;
}

const tc_plan *tc_aggregate_from_message(tc_expr_maker maker,
                                         const Tercet__PlanAggregation *message,
                                         const tc_plan *input)
{
    tc_aggregation aggregation;
    return decode(message, maker.arena, &aggregation, maker.err) == TC_OK
               ? tc_plan_aggregate(maker, input, aggregation)
               : NULL;
}
