#include "plan/codec/window_codec.h"

#include "data/types/value_codec.h"
#include "plan/codec/aggregate_codec.h"

typedef struct {
    Tercet__PlanWindowCall call;
    Tercet__PlanFrameBound start, end;
    Tercet__PlanAggregateCall aggregate;
} call_message;

static tc_status encode_bound(const tc_frame_bound *bound, tc_arena *arena,
                              Tercet__PlanFrameBound *out, tc_error *err)
{
    tercet__plan_frame_bound__init(out);
    out->kind = bound->kind;
    return tc_bound_has_offset(bound->kind)
               ? tc_value_to_message(&bound->offset, arena, &out->offset, err)
               : TC_OK;
}

static tc_status encode_call(const tc_window_call *call, tc_arena *arena, call_message *parts,
                             tc_error *err)
{
    Tercet__PlanWindowCall *out = &parts->call;
    tercet__plan_window_call__init(out);
    out->kind = call->kind;
    out->unit = call->frame.unit;
    out->exclusion = call->frame.exclusion;
    out->value = call->value;
    out->number = call->number;
    out->ignores_nulls = call->ignores_nulls;
    out->has_default_column = call->default_column != TC_NO_COLUMN;
    out->default_column = call->default_column;
    TC_TRY(encode_bound(&call->frame.start, arena, out->start = &parts->start, err));
    TC_TRY(encode_bound(&call->frame.end, arena, out->end = &parts->end, err));
    if (!call->default_value.is_null)
        TC_TRY(tc_value_to_message(&call->default_value, arena, &out->default_value, err));
    return call->kind == TC_WINDOW_AGGREGATE
               ? tc_aggregate_call_to_message(&call->aggregate, arena,
                                              out->aggregate = &parts->aggregate, err)
               : TC_OK;
}

tc_status tc_window_calls_to_message(const tc_window_spec *spec, tc_arena *arena,
                                     Tercet__PlanNode *node, tc_error *err)
{
    const size_t count = node->n_window_calls = spec->call_count;
    call_message *messages = tc_arena_alloc(arena, count, sizeof *messages, err);
    node->window_calls = tc_arena_alloc(arena, count, sizeof *node->window_calls, err);
    if (!messages || !node->window_calls)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        node->window_calls[i] = &messages[i].call;
        TC_TRY(encode_call(&spec->calls[i], arena, &messages[i], err));
    }
    return TC_OK;
}

static tc_status decode_value(const Tercet__Value *message, tc_value *out, tc_error *err)
{
    *out = (tc_value){TC_TYPE(NULL), .is_null = true};
    return message ? tc_value_from_message(message, out, err) : TC_OK;
}

static tc_status decode_call(const Tercet__PlanWindowCall *message, tc_arena *arena,
                             tc_window_call *out, tc_error *err)
{
    *out = (tc_window_call){
        .kind = (tc_window_kind)message->kind,
        .frame = {.unit = (tc_frame_unit)message->unit,
                  .start.kind = (tc_bound_kind)message->start->kind,
                  .end.kind = (tc_bound_kind)message->end->kind,
                  .exclusion = (tc_frame_exclusion)message->exclusion},
        .value = message->value,
        .number = message->number,
        .ignores_nulls = message->ignores_nulls != 0,
        .default_column = message->has_default_column ? message->default_column : TC_NO_COLUMN,
    };
    TC_TRY(decode_value(message->start->offset, &out->frame.start.offset, err));
    TC_TRY(decode_value(message->end->offset, &out->frame.end.offset, err));
    TC_TRY(decode_value(message->default_value, &out->default_value, err));
    return message->aggregate
               ? tc_aggregate_call_from_message(message->aggregate, arena, &out->aggregate, err)
               : TC_OK;
}

tc_status tc_window_calls_from_message(const Tercet__PlanNode *node, tc_arena *arena,
                                       tc_window_spec *spec, tc_error *err)
{
    tc_window_call *calls = tc_arena_alloc(arena, node->n_window_calls, sizeof *calls, err);
    if (!calls)
        return TC_ERR_MEMORY;
    spec->calls = calls;
    spec->call_count = node->n_window_calls;
    for (size_t i = 0; i < spec->call_count; i++)
        TC_TRY(decode_call(node->window_calls[i], arena, &calls[i], err));
    return TC_OK;
}
