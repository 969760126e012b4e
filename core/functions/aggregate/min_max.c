/* min, max, first, last, arg_min and arg_max: the row whose last argument, and then whose first, is
 * least or greatest. The byte form is the last argument as a value, and unless that is NULL or the
 * only one, the first. */
#include <math.h>

#include "base/vectorized.h"
#include "functions/aggregate/state.h"

typedef struct {
    _Alignas(16) char value[TC_WIDEST_VALUE];
    char *room; /* for a long string */
    uint32_t capacity;
    uint8_t is_null;
} cell;

/* A call with one argument ends before the second cell. */
typedef struct {
    uint64_t rank; /* of the last argument, turned so that higher is better */
    bool is_set;
    cell cells[2];
} extreme;

static tc_vector cell_vector(const cell *held, tc_type type)
{
    return (tc_vector){type, (void *)held->value, (uint8_t *)&held->is_null};
}

static tc_status keep(cell *held, const tc_vector *vector, size_t row, tc_pool *heap, tc_error *err)
{
    const tc_type_info *type = tc_type_of(vector->type);
    const void *value = tc_vector_at(vector, row);
    held->is_null = tc_vector_is_null(vector, row);
    if (!type->is_variable || tc_string_is_inline(value)) {
        TC_BY_WIDTH(type->width, memcpy(held->value, value, WIDTH));
        return TC_OK;
    }
    const uint32_t length = tc_string_length(value);
    if (length > held->capacity) {
        const uint32_t capacity = (uint32_t)tc_pool_fit(length);
        char *room = tc_pool_take(heap, capacity, err);
        if (!room)
            return TC_ERR_MEMORY;
        tc_pool_give(heap, held->room, held->capacity);
        held->room = room;
        held->capacity = capacity;
    }
    const tc_string kept =
        tc_string_borrow(memcpy(held->room, tc_string_bytes(value), length), length);
    memcpy(held->value, &kept, sizeof kept);
    return TC_OK;
}

static bool seeks_least(const tc_aggregate_call *call)
{
    return call->kind->tag == TC_STATE_LEAST;
}

static bool wins_tie(const tc_aggregate_call *call, const extreme *state,
                     const tc_vector *arguments, size_t row)
{
    int order = 0;
    for (size_t i = call->argument_count; order == 0 && i-- > 0;) {
        const tc_vector held = cell_vector(&state->cells[i], call->types[i]);
        order = tc_vector_compare(&arguments[i], row, &held, 0);
    }
    return seeks_least(call) ? order < 0 : order > 0;
}

TC_VECTORIZED(find_best, (const uint64_t *ranks, size_t count, uint64_t turn, uint64_t *out),
              (ranks, count, turn, out))
{
    uint64_t best = 0;
    for (size_t i = 0; i < count; i++)
        best = TC_MAX(best, ranks[i] ^ turn);
    *out = best;
}

/* Rows mostly come in time order, so going from the better end finds few new winners. */
static tc_status update_extreme(const tc_update *given, tc_error *err)
{
    const tc_update update = *given;
    const tc_aggregate_call *call = update.call;
    const size_t last = call->argument_count - 1;
    const tc_type_info *type = tc_type_of(call->types[last]);
    const bool ties_are_equal = last == 0 && type->has_exact_ranks;
    const uint64_t turn = seeks_least(call) ? UINT64_MAX : 0;
    uint64_t ranks[TC_UPDATE_ROWS];
    type->rank(update.arguments[last].values, update.rows, ranks);
    /* Where all rows have one state, only those of the best rank can win. */
    uint64_t best = 0;
    if (update.stride == 0 && update.rows > 1) {
        find_best(ranks, update.rows, turn, &best);
        if (best < ((const extreme *)update.states)->rank)
            return TC_OK;
    }
    for (size_t i = 0; i < update.rows; i++) {
        const size_t row = turn ? i : update.rows - 1 - i;
        const uint64_t rank = ranks[row] ^ turn;
        if (rank < best)
            continue;
        extreme *state = tc_update_state(&update, row);
        if (rank < state->rank ||
            (rank == state->rank && state->is_set &&
             (ties_are_equal || !wins_tie(call, state, update.arguments, row))))
            continue;
        for (size_t a = 0; a <= last; a++)
            TC_TRY(keep(&state->cells[a], &update.arguments[a], row, update.heap, err));
        state->rank = rank;
        state->is_set = true;
    }
    return TC_OK;
}

static void save_extreme(const tc_aggregate_call *call, const void *self, tc_buffer *out)
{
    const extreme *state = self;
    if (!state->is_set)
        tc_state_put_number(out, 0);
    for (size_t i = call->argument_count; state->is_set && i-- > 0;) {
        const tc_vector held = cell_vector(&state->cells[i], call->types[i]);
        tc_state_put_value(out, &held, 0);
    }
}

static tc_status merge_extreme(const tc_aggregate_call *call, void *state, tc_state_reader *in,
                               tc_pool *heap, tc_error *err)
{
    tc_value values[2];
    tc_vector arguments[2] = {0};
    for (size_t i = call->argument_count; i-- > 0;) {
        values[i] = tc_state_take_value(in, call->types[i]);
        arguments[i] = tc_value_vector(&values[i]);
        if (values[i].is_null && i + 1 == call->argument_count)
            return TC_OK;
    }
    return update_extreme(&(tc_update){call, arguments, 1, &(uint32_t){0}, state, 0, heap}, err);
}

/* Leaves out the rows whose first argument is NULL. */
static tc_status update_present(const tc_update *given, tc_error *err)
{
    const uint8_t *nulls = given->arguments->nulls;
    if (!nulls)
        return update_extreme(given, err);
    for (size_t first = 0, end; first < given->rows; first = end + 1) {
        for (end = first; end < given->rows && !nulls[end];)
            end++;
        const tc_vector arguments[] = {tc_vector_from(&given->arguments[0], first),
                                       tc_vector_from(&given->arguments[1], first)};
        tc_update run = *given;
        run.arguments = arguments;
        run.rows = end - first;
        run.groups += first;
        TC_TRY(update_extreme(&run, err));
    }
    return TC_OK;
}

#define KIND_WITH(update, tag, size)                                     \
    {                                                                    \
        TC_STATE_##tag, size, false, update, save_extreme, merge_extreme \
    }
#define KIND(tag, size) KIND_WITH(update_extreme, tag, size)

static bool resolve_extreme(tc_aggregate_call *call, size_t argument_count)
{
    static const tc_state_kind kinds[2][2] = {
        {KIND(LEAST, offsetof(extreme, cells[1])), KIND(LEAST, sizeof(extreme))},
        {KIND(GREATEST, offsetof(extreme, cells[1])), KIND(GREATEST, sizeof(extreme))},
    };
    if (call->argument_count != argument_count)
        return false;
    call->kind = &kinds[call->function->variant][argument_count - 1];
    call->result = call->types[0];
    return true;
}

static bool resolve_by_value(tc_aggregate_call *call)
{
    return resolve_extreme(call, 1);
}

static bool resolve_by_time(tc_aggregate_call *call)
{
    return resolve_extreme(call, 2);
}

static bool resolve_by_key(tc_aggregate_call *call)
{
    static const tc_state_kind kinds[] = {KIND_WITH(update_present, LEAST, sizeof(extreme)),
                                          KIND_WITH(update_present, GREATEST, sizeof(extreme))};
    const bool fits = resolve_extreme(call, 2);
    call->kind = &kinds[call->function->variant];
    return fits;
}

static bool resolve_boolean(tc_aggregate_call *call)
{
    if (call->argument_count == 1 && call->types[0].id == TC_TYPE_NULL)
        call->types[0] = TC_TYPE(BOOLEAN);
    return resolve_extreme(call, 1) && call->types[0].id == TC_TYPE_BOOLEAN;
}

static tc_status finish_extreme(const tc_aggregate_call *call, const void *self, tc_pool *scratch,
                                tc_value *out, tc_error *err)
{
    (void)scratch, (void)err;
    const extreme *state = self;
    const tc_vector held = cell_vector(&state->cells[0], call->result);
    if (state->is_set)
        *out = tc_value_at(&held, 0);
    /* NaNs tie, so any of them may have been kept. */
    if (out->type.id == TC_TYPE_DOUBLE && isnan(out->as.float64))
        out->as.float64 = NAN;
    if (out->type.id == TC_TYPE_REAL && isnan(out->as.real))
        out->as.real = NAN;
    return TC_OK;
}

const tc_aggregate tc_extreme_aggregates[] = {
    {"min", "one value", resolve_by_value, finish_extreme, .variant = 0},
    {"max", "one value", resolve_by_value, finish_extreme, .variant = 1},
    {"first", "a value and a time", resolve_by_time, finish_extreme, .variant = 0},
    {"last", "a value and a time", resolve_by_time, finish_extreme, .variant = 1},
    {"arg_min", "a value and a key", resolve_by_key, finish_extreme, .variant = 0},
    {"arg_max", "a value and a key", resolve_by_key, finish_extreme, .variant = 1},
    {"bool_and", "a BOOLEAN", resolve_boolean, finish_extreme, .variant = 0},
    {"bool_or", "a BOOLEAN", resolve_boolean, finish_extreme, .variant = 1},
    {0},
};
