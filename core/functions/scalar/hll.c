/* The scalar functions of HLL, named as in the postgresql-hll extension. */
#include "functions/scalar/hll.h"

#include <inttypes.h>
#include <math.h>
#include <xxhash.h>

#include "data/time/interval.h"
#include "functions/rowwise.h"

/* The output function of the SplitMix64 generator. */
static inline uint64_t hash_word(uint64_t word)
{
    word = (word + 1) * UINT64_C(0x9e3779b97f4a7c15);
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

static uint64_t hash_other(tc_type type, const void *value)
{
    const tc_type_info *info = tc_type_of(type);
    if (info->is_variable)
        return XXH3_64bits(tc_string_bytes(value), tc_string_length(value));
    if (info->family == TC_FAMILY_INTERVAL)
        return XXH3_64bits(&(__int128_t){tc_interval_nanos(value)}, sizeof(__int128_t));
    if (info->family != TC_FAMILY_FLOAT)
        return XXH3_64bits(value, info->width);
    const double number = type.id == TC_TYPE_REAL ? *(const float *)value : *(const double *)value;
    return XXH3_64bits(&(double){isnan(number) ? (double)NAN : number + 0.0}, sizeof number);
}

void tc_hll_hash(const tc_vector *values, size_t count, uint64_t *hashes)
{
    const tc_type_info *type = tc_type_of(values->type);
    const char *cells = values->values;
    if (values->type.id == TC_TYPE_HLL_HASHVAL)
        memcpy(hashes, cells, count * sizeof *hashes);
    else if (type->width <= sizeof(uint64_t) && type->family != TC_FAMILY_FLOAT)
        TC_BY_WIDTH(type->width, for (size_t i = 0; i < count; i++) hashes[i] = hash_word(
                                     (uint64_t)tc_integer_load(cells + i * WIDTH, WIDTH)));
    else
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_other(values->type, cells + i * type->width);
}

tc_status tc_hll_check_precision(int64_t precision, tc_error *err)
{
    if (precision >= TC_HLL_LEAST_PRECISION && precision <= TC_HLL_GREATEST_PRECISION)
        return TC_OK;
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                      "the precision of an HLL is from %d to %d, not %" PRId64,
                      TC_HLL_LEAST_PRECISION, TC_HLL_GREATEST_PRECISION, precision);
}

static tc_status hash(const tc_call *call, tc_error *err)
{
    (void)err;
    uint64_t *hashes = call->out;
    const tc_operand *values = call->operands;
    tc_hll_hash(&values->vector, values->row_mask ? call->rows : 1, hashes);
    for (size_t row = 1; !values->row_mask && row < call->rows; row++)
        hashes[row] = hashes[0];
    return TC_OK;
}

TC_ROWWISE(cardinality)
{
    return tc_hll_estimate(&TC_ARGUMENT(call, 0, tc_string, row), &TC_RESULT(call, double, row),
                           err);
}

TC_ROWWISE(empty)
{
    const int64_t precision =
        call->expr->argument_count ? TC_ARGUMENT(call, 0, int64_t, row) : TC_HLL_PRECISION;
    TC_TRY(tc_hll_check_precision(precision, err));
    return tc_hll_finish(&(tc_hll){.precision = (uint8_t)precision}, call->strings,
                         &TC_RESULT(call, tc_string, row), err);
}

/* Of sketches and hashes. */
static tc_status unite_row(const tc_call *call, size_t row, tc_pool *scratch, tc_error *err)
{
    tc_hll sketch = {0};
    for (size_t i = 0; i < call->expr->argument_count; i++) {
        if (call->operands[i].vector.type.id == TC_TYPE_HLL_HASHVAL) {
            TC_TRY(tc_hll_add(&sketch, TC_ARGUMENT(call, i, uint64_t, row), scratch, err));
        } else {
            const tc_string_view other = tc_text_argument(call, i, row);
            TC_TRY(tc_hll_merge(&sketch, other.bytes, other.length, scratch, err));
        }
    }
    tc_string *result = &TC_RESULT(call, tc_string, row);
    TC_TRY(tc_hll_finish(&sketch, &scratch->arena, result, err));
    return tc_strings_keep(result, 1, call->strings, err);
}

static tc_status unite(const tc_call *call, tc_error *err)
{
    tc_pool scratch = {.arena.memory = call->strings->memory};
    tc_status status = TC_OK;
    for (size_t row = 0; row < call->rows && status == TC_OK; row++) {
        tc_pool_clear(&scratch);
        status = call->skip[row] ? TC_OK : unite_row(call, row, &scratch, err);
    }
    tc_arena_release(&scratch.arena);
    return status;
}

#define HLL TC_TYPE_HLL
#define HASH(name, type)                                              \
    {                                                                 \
        "hll_hash_" name, TC_TYPE_HLL_HASHVAL, {type}, .kernel = hash \
    }

const tc_function tc_hll_functions[] = {
    HASH("any", TC_ANY_SAME),
    HASH("boolean", TC_TYPE_BOOLEAN),
    HASH("smallint", TC_TYPE_INT64),
    HASH("integer", TC_TYPE_INT64),
    HASH("bigint", TC_TYPE_INT64),
    HASH("text", TC_TYPE_STRING),
    {"hll_cardinality", TC_TYPE_DOUBLE, {HLL}, TC_CAN_FAIL, .kernel = cardinality},
    {"hll_empty", HLL, .kernel = empty},
    {"hll_empty", HLL, {TC_TYPE_INT64}, TC_CAN_FAIL, .kernel = empty},
    {"hll_add", HLL, {HLL, TC_TYPE_HLL_HASHVAL}, TC_CAN_FAIL, .kernel = unite},
    {"hll_union", HLL, {HLL, HLL}, TC_CAN_FAIL, .kernel = unite},
    {0},
};
