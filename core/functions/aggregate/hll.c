/* The aggregates of HLL. The byte form is a partial sketch (data/sketch/hll.h), or nothing before
 * the first row. */
#include "functions/scalar/hll.h"
#include "functions/aggregate/state.h"

/* A second argument gives the precision. */
static tc_status set_precisions(const tc_update *update, tc_error *err)
{
    const tc_vector *precisions = &update->arguments[1];
    for (size_t row = 0; row < update->rows; row++) {
        const int64_t precision = ((const int64_t *)precisions->values)[row];
        if (tc_vector_is_null(precisions, row))
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                              "the precision of an HLL cannot be NULL");
        TC_TRY(tc_hll_check_precision(precision, err));
        tc_hll_limit_precision(tc_update_state(update, row), (unsigned)precision);
    }
    return TC_OK;
}

static tc_status add_values(const tc_update *given, tc_error *err)
{
    const tc_update update = *given;
    const uint8_t *nulls = update.arguments->nulls;
    uint64_t hashes[TC_UPDATE_ROWS];
    tc_hll_hash(update.arguments, update.rows, hashes);
    if (update.call->argument_count > 1)
        TC_TRY(set_precisions(given, err));
    for (size_t row = 0; row < update.rows; row++) {
        tc_hll *sketch = tc_update_state(&update, row);
        if (sketch->precision == 0)
            tc_hll_limit_precision(sketch, TC_HLL_PRECISION);
        if (!nulls || !nulls[row])
            TC_TRY(tc_hll_add(sketch, hashes[row], update.heap, err));
    }
    return TC_OK;
}

static tc_status add_sketches(const tc_update *update, tc_error *err)
{
    const tc_string *values = update->arguments->values;
    for (size_t row = 0; row < update->rows; row++)
        TC_TRY(tc_hll_merge(tc_update_state(update, row), tc_string_bytes(&values[row]),
                            tc_string_length(&values[row]), update->heap, err));
    return TC_OK;
}

static void save_sketch(const tc_aggregate_call *call, const void *state, tc_buffer *out)
{
    (void)call;
    if (((const tc_hll *)state)->precision != 0)
        tc_hll_write_partial(state, out);
}

static tc_status merge_sketch(const tc_aggregate_call *call, void *state, tc_state_reader *in,
                              tc_pool *heap, tc_error *err)
{
    (void)call;
    const size_t length = (size_t)(in->end - in->at);
    return length > 0 ? tc_hll_merge(state, tc_state_take_bytes(in, length), length, heap, err)
                      : TC_OK;
}

static bool resolve_adding(tc_aggregate_call *call)
{
    static const tc_state_kind kind = {TC_STATE_SKETCH, sizeof(tc_hll), true,
                                       add_values,      save_sketch,    merge_sketch};
    call->kind = &kind;
    call->result = (tc_type){.id = (tc_type_id)call->function->variant};
    if (call->argument_count != 2 || tc_type_of(call->types[1])->family != TC_FAMILY_INTEGER)
        return call->argument_count == 1;
    call->types[1] = TC_TYPE(INT64);
    return true;
}

static bool resolve_uniting(tc_aggregate_call *call)
{
    static const tc_state_kind kind = {TC_STATE_SKETCH, sizeof(tc_hll), false,
                                       add_sketches,    save_sketch,    merge_sketch};
    call->kind = &kind;
    call->result = TC_TYPE(HLL);
    /* A file holds them as text. */
    if (call->argument_count != 1 ||
        (call->types[0].id != TC_TYPE_HLL && call->types[0].id != TC_TYPE_STRING &&
         call->types[0].id != TC_TYPE_NULL))
        return false;
    call->types[0] = call->result;
    return true;
}

static tc_status finish_sketch(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                               tc_value *out, tc_error *err)
{
    (void)call;
    out->is_null = ((const tc_hll *)state)->precision == 0;
    return out->is_null ? TC_OK : tc_hll_finish(state, &scratch->arena, &out->as.string, err);
}

static tc_status finish_estimate(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                                 tc_value *out, tc_error *err)
{
    (void)call;
    tc_string value;
    uint32_t count;
    double estimate;
    if (tc_hll_count_list(state, &count)) {
        estimate = count;
    } else {
        TC_TRY(tc_hll_finish(state, &scratch->arena, &value, err));
        TC_TRY(tc_hll_estimate(&value, &estimate, err));
    }
    out->is_null = false;
    out->as.int64 = (int64_t)estimate;
    return TC_OK;
}

#define VALUE "a value, and optionally a precision"

const tc_aggregate tc_sketch_aggregates[] = {
    {"approx_count_distinct", VALUE, resolve_adding, finish_estimate, .variant = TC_TYPE_INT64},
    {"hll_add_agg", VALUE, resolve_adding, finish_sketch, .variant = TC_TYPE_HLL},
    {"hll_union_agg", "an HLL", resolve_uniting, .finish = finish_sketch},
    {0},
};
