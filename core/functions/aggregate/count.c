/* count. The byte form is a number. */
#include "functions/aggregate/state.h"

static tc_status update_count(const tc_update *given, tc_error *err)
{
    (void)err;
    const tc_update update = *given;
    if (update.stride == 0) {
        *(int64_t *)update.states += (int64_t)update.rows;
        return TC_OK;
    }
    for (size_t row = 0; row < update.rows; row++)
        ++*(int64_t *)tc_update_state(&update, row);
    return TC_OK;
}

static void save_count(const tc_aggregate_call *call, const void *state, tc_buffer *out)
{
    (void)call;
    tc_state_put_number(out, *(const uint64_t *)state);
}

static tc_status merge_count(const tc_aggregate_call *call, void *state, tc_state_reader *in,
                             tc_pool *heap, tc_error *err)
{
    (void)call, (void)heap, (void)err;
    tc_state_take_count(in, state);
    return TC_OK;
}

static bool resolve_count(tc_aggregate_call *call)
{
    static const tc_state_kind kind = {TC_STATE_COUNT, sizeof(int64_t), false,
                                       update_count,   save_count,      merge_count};
    call->kind = &kind;
    call->result = TC_TYPE(INT64);
    return call->argument_count <= 1;
}

static tc_status finish_count(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                              tc_value *out, tc_error *err)
{
    (void)call, (void)scratch, (void)err;
    out->is_null = false;
    out->as.int64 = *(const int64_t *)state;
    return TC_OK;
}

const tc_aggregate tc_count_aggregates[] = {
    {"count", "one value, or *", resolve_count, .finish = finish_count},
    {0},
};
