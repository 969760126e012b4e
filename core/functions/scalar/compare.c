/* Comparisons, and the tests and choices that rest on them. */
#include "functions/scalar/compare.h"
#include "data/batch/key_table.h"

#include <math.h>

#include "base/vectorized.h"
#include "data/numeric/wide.h"
#include "data/time/interval.h"
#include "functions/time/moment.h"

/* A comparison is the set of outcomes that make it true. */
enum {
    LESS = 1,
    EQUAL = 2,
    GREATER = 4,
    ANY_OUTCOME = 7
};

static int outcome_of(int order)
{
    return order < 0 ? LESS : order > 0 ? GREATER : EQUAL;
}

static const void *value_at(const tc_operand *operand, size_t row)
{
    return tc_vector_at(&operand->vector, row & operand->row_mask);
}

static bool is_null_at(const tc_operand *operand, size_t row)
{
    return tc_vector_is_null(&operand->vector, row & operand->row_mask);
}

int tc_compare_values(tc_type type, const void *a, const void *b)
{
    if ((type.id == TC_TYPE_DOUBLE && *(const double *)a == *(const double *)b) ||
        (type.id == TC_TYPE_REAL && *(const float *)a == *(const float *)b))
        return 0;
    if (type.id == TC_TYPE_INTERVAL && tc_interval_nanos(a) == tc_interval_nanos(b))
        return 0;
    return tc_type_of(type)->compare(a, b);
}

#define PLAIN_LESS(a, b) ((a) < (b))
#define PLAIN_EQUAL(a, b) ((a) == (b))
/* NaN equals itself and is above everything else. */
#define FLOAT_LESS(a, b) (!((a) >= (b)) & !isnan(a))
#define FLOAT_EQUAL(a, b) (((a) == (b)) | (!!isnan(a) & !!isnan(b)))

/* Each loop makes one test, perhaps inverted, so that the compiler can vectorise it. */
#define COMPARISON_LOOPS(less, equal, right)                    \
    if (outcome == LESS)                                        \
        for (size_t row = 0; row < rows; row++)                 \
            out[row] = (uint8_t)(less(a[row], right) ^ invert); \
    else if (outcome == GREATER)                                \
        for (size_t row = 0; row < rows; row++)                 \
            out[row] = (uint8_t)(less(right, a[row]) ^ invert); \
    else                                                        \
        for (size_t row = 0; row < rows; row++)                 \
        out[row] = (uint8_t)(equal(a[row], right) ^ invert)

#define DEFINE_COMPARISON(name, type, less, equal)                                          \
    TC_VECTORIZED(name,                                                                     \
                  (const type *a, const type *b, bool is_constant, int outcome, int invert, \
                   size_t rows, uint8_t *restrict out),                                     \
                  (a, b, is_constant, outcome, invert, rows, out))                          \
    {                                                                                       \
        const type constant = b[0];                                                         \
        if (is_constant) {                                                                  \
            COMPARISON_LOOPS(less, equal, constant);                                        \
        } else {                                                                            \
            COMPARISON_LOOPS(less, equal, b[row]);                                          \
        }                                                                                   \
    }

DEFINE_COMPARISON(compare_int32, int32_t, PLAIN_LESS, PLAIN_EQUAL)
DEFINE_COMPARISON(compare_int64, int64_t, PLAIN_LESS, PLAIN_EQUAL)
DEFINE_COMPARISON(compare_double, double, FLOAT_LESS, FLOAT_EQUAL)

/* The fast paths, for a left side that is not a constant. False if there is none. */
static bool compare_fast(int outcomes, const tc_operand *a, const tc_operand *b, size_t rows,
                         uint8_t *restrict out)
{
    const int invert = (outcomes & (outcomes - 1)) != 0;
    const int outcome = invert ? ANY_OUTCOME ^ outcomes : outcomes;
    const void *left = a->vector.values, *right = b->vector.values;
    const size_t mask = b->row_mask;
    switch (a->vector.type.id) {
    case TC_TYPE_INT32:
    case TC_TYPE_DATE:
    case TC_TYPE_DECIMAL32:
        compare_int32(left, right, !mask, outcome, invert, rows, out);
        return true;
    case TC_TYPE_INT64:
    case TC_TYPE_DECIMAL64:
    case TC_TYPE_TIMESTAMP:
    case TC_TYPE_TIMESTAMPTZ:
    case TC_TYPE_TIMESTAMP_NS:
        compare_int64(left, right, !mask, outcome, invert, rows, out);
        return true;
    case TC_TYPE_DOUBLE:
        compare_double(left, right, !mask, outcome, invert, rows, out);
        return true;
    case TC_TYPE_STRING:
        for (size_t row = 0; outcome == EQUAL && row < rows; row++)
            out[row] = tc_string_equal((const tc_string *)left + row,
                                       (const tc_string *)right + (row & mask)) != invert;
        return outcome == EQUAL;
    default:
        return false;
    }
}

static void compare_rows(int outcomes, const tc_operand *a, const tc_operand *b, size_t rows,
                         uint8_t *out)
{
    const int mirrored = (outcomes & EQUAL) | (outcomes & LESS) << 2 | (outcomes & GREATER) >> 2;
    if (a->row_mask ? compare_fast(outcomes, a, b, rows, out)
                    : b->row_mask && compare_fast(mirrored, b, a, rows, out))
        return;
    for (size_t row = 0; row < rows; row++) {
        const int order = tc_compare_values(a->vector.type, value_at(a, row), value_at(b, row));
        out[row] = (outcome_of(order) & outcomes) != 0;
    }
}

static tc_status compare(const tc_call *call, tc_error *err)
{
    (void)err;
    compare_rows(call->variant, &call->operands[0], &call->operands[1], call->rows, call->out);
    return TC_OK;
}

static __int128_t instant_at(const tc_call *call, size_t index, size_t row, bool is_zoned)
{
    const tc_type_id type = call->operands[index].vector.type.id;
    const int64_t value = TC_ARGUMENT(call, index, int64_t, row);
    if (type != TC_TYPE_TIMESTAMP_NS)
        return (__int128_t)value * 1000;
    if (!is_zoned)
        return value;
    const int64_t wall = tc_floor_div(value, TC_NANOS_PER_SECOND);
    return (__int128_t)value -
           tc_zone_offset_of_wall(call->context->zone, wall) * TC_NANOS_PER_SECOND;
}

/* TIMESTAMP_NS beside another timestamp, where neither type holds all values of the other. */
static tc_status compare_mixed_times(const tc_call *call, tc_error *err)
{
    (void)err;
    const bool is_zoned = call->operands[0].vector.type.id == TC_TYPE_TIMESTAMPTZ ||
                          call->operands[1].vector.type.id == TC_TYPE_TIMESTAMPTZ;
    uint8_t *out = call->out;
    for (size_t row = 0; row < call->rows; row++) {
        const __int128_t a = instant_at(call, 0, row, is_zoned);
        const __int128_t b = instant_at(call, 1, row, is_zoned);
        out[row] = (outcome_of((a > b) - (a < b)) & call->variant) != 0;
    }
    return TC_OK;
}

/* Two decimals whose digits together are more than any one type has. */
TC_ROWWISE(compare_mixed_decimals)
{
    tc_wide sides[2];
    for (size_t i = 0; i < 2; i++) {
        tc_wide_load(&sides[i], tc_cell_argument(call, i, row),
                     tc_type_of(call->operands[i].vector.type)->width);
        tc_wide_shift_decimal(&sides[i], call->operands[1 - i].vector.type.scale, TC_ROUND_NEAREST);
    }
    TC_RESULT(call, uint8_t, row) =
        (outcome_of(tc_wide_compare(&sides[0], &sides[1])) & call->variant) != 0;
    return TC_OK;
}

static bool list_holds(const tc_expr *const *items, size_t count, const void *value)
{
    while (count > 0) {
        const tc_value *middle = items[count / 2]->constant;
        const int order = tc_compare_values(middle->type, value, &middle->as);
        if (order == 0)
            return true;
        items += order > 0 ? count / 2 + 1 : 0;
        count = order > 0 ? (count - 1) / 2 : count / 2;
    }
    return false;
}

static tc_status is_in(const tc_call *call, tc_error *err)
{
    (void)err;
    enum {
        SHORT_LIST = 12
    };
    const tc_expr *const *items = call->expr->arguments + 1;
    const size_t listed = call->expr->argument_count - 1, rows = call->rows;
    size_t count = listed;
    while (count > 0 && items[count - 1]->constant->is_null)
        count--;

    uint8_t *out = memset(call->out, 0, rows);
    for (size_t i = 0; count <= SHORT_LIST && i < count; i++) {
        uint8_t equal[TC_KERNEL_ROWS];
        const tc_operand item = {tc_value_vector(items[i]->constant), 0};
        compare_rows(EQUAL, &call->operands[0], &item, rows, equal);
        for (size_t row = 0; row < rows; row++)
            out[row] |= equal[row];
    }
    for (size_t row = 0; count > SHORT_LIST && row < rows; row++)
        out[row] = list_holds(items, count, value_at(&call->operands[0], row));
    for (size_t row = 0; count < listed && row < rows; row++)
        call->skip[row] |= !out[row];
    return TC_OK;
}

const tc_function tc_in_function = {.name = "IN", .kernel = is_in};

static tc_status is_distinct(const tc_call *call, tc_error *err)
{
    (void)err;
    const tc_operand *a = &call->operands[0], *b = &call->operands[1];
    uint8_t *out = call->out;
    compare_rows(LESS | GREATER, a, b, call->rows, out);
    for (size_t row = 0; row < call->rows; row++)
        out[row] |= is_null_at(a, row) != is_null_at(b, row);
    return TC_OK;
}

static tc_status is_null(const tc_call *call, tc_error *err)
{
    (void)err;
    const tc_operand operand = call->operands[0];
    uint8_t *out = call->out;
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        out[row] = is_null_at(&operand, row);
    return TC_OK;
}

/* Adds a value to a hash of earlier ones. Values that a join finds equal give the same result, in
 * every process. It is not negative. */
static tc_status add_to_hash(const tc_call *call, tc_error *err)
{
    (void)err;
    const tc_operand operand = call->operands[1];
    tc_vector values = operand.vector;
    uint64_t hashes[TC_KERNEL_ROWS];
    int32_t *out = call->out;
    tc_keys_hash(&(tc_batch){call->rows, 1, &values}, 0, operand.row_mask ? call->rows : 1, hashes);
    for (size_t row = 0; row < call->rows; row++)
        out[row] = (int32_t)((hashes[row & operand.row_mask] +
                              31 * (uint64_t)TC_ARGUMENT(call, 0, int32_t, row)) &
                             INT32_MAX);
    return TC_OK;
}

/* IS TRUE, IS FALSE and NOT: whether the operand is known to be the variant. */
static tc_status is_boolean(const tc_call *call, tc_error *err)
{
    (void)err;
    const tc_operand operand = call->operands[0];
    const uint8_t *values = operand.vector.values;
    const int wanted = call->variant;
    uint8_t *out = call->out;
    for (size_t row = 0, rows = call->rows; row < rows; row++)
        out[row] = (values[row & operand.row_mask] == wanted) & !is_null_at(&operand, row);
    return TC_OK;
}

/* Takes the second operand where the first is NULL, or compares with it as the variant says. */
static tc_status choose(const tc_call *call, tc_error *err)
{
    (void)err;
    const tc_operand *a = &call->operands[0], *b = &call->operands[1];
    const size_t width = tc_type_of(a->vector.type)->width;
    uint8_t prefers_second[TC_KERNEL_ROWS];
    compare_rows(call->variant, a, b, call->rows, prefers_second);
    for (size_t row = 0; row < call->rows; row++) {
        const tc_operand *from =
            is_null_at(a, row) || (prefers_second[row] && !is_null_at(b, row)) ? b : a;
        memcpy((char *)call->out + row * width, value_at(from, row), width);
        call->skip[row] |= is_null_at(from, row);
    }
    return TC_OK;
}

#define SAME TC_ANY_SAME
#define BOOLEAN TC_TYPE_BOOLEAN
#define MIXED(name, outcomes, a, b)                                                              \
    {                                                                                            \
        name, BOOLEAN, {TC_TYPE_##a, TC_TYPE_##b}, 0, compare_mixed_times, .variant = (outcomes) \
    }
#define COMPARISON(name, outcomes)                                    \
    {name, BOOLEAN, {SAME, SAME}, 0, compare, .variant = (outcomes)}, \
        {name,                                                        \
         BOOLEAN,                                                     \
         {TC_ANY_DECIMAL, TC_ANY_DECIMAL},                            \
         0,                                                           \
         compare_mixed_decimals,                                      \
         .variant = (outcomes)},                                      \
        MIXED(name, outcomes, TIMESTAMP_NS, TIMESTAMP),               \
        MIXED(name, outcomes, TIMESTAMP, TIMESTAMP_NS),               \
        MIXED(name, outcomes, TIMESTAMP_NS, TIMESTAMPTZ),             \
        MIXED(name, outcomes, TIMESTAMPTZ, TIMESTAMP_NS)

const tc_function tc_comparison_functions[] = {
    COMPARISON("=", EQUAL),
    COMPARISON("<>", LESS | GREATER),
    COMPARISON("<", LESS),
    COMPARISON("<=", LESS | EQUAL),
    COMPARISON(">", GREATER),
    COMPARISON(">=", GREATER | EQUAL),
    {"IS DISTINCT FROM", BOOLEAN, {SAME, SAME}, TC_SEES_NULLS, .kernel = is_distinct},
    {"ADD TO HASH", TC_TYPE_INT32, {TC_TYPE_INT32, SAME}, TC_SEES_NULLS, .kernel = add_to_hash},
    {"IS NULL", BOOLEAN, {SAME}, TC_SEES_NULLS, .kernel = is_null},
    {"IS TRUE", BOOLEAN, {BOOLEAN}, TC_SEES_NULLS, is_boolean, .variant = true},
    {"IS FALSE", BOOLEAN, {BOOLEAN}, TC_SEES_NULLS, is_boolean, .variant = false},
    {"NOT", BOOLEAN, {BOOLEAN}, 0, is_boolean, .variant = false},
    {"greatest", SAME, {SAME, SAME}, TC_SEES_NULLS | TC_CHAINS, choose, .variant = LESS},
    {"least", SAME, {SAME, SAME}, TC_SEES_NULLS | TC_CHAINS, choose, .variant = GREATER},
    {0},
};
