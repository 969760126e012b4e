#include "store/table/placement.h"

#include <math.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "data/time/calendar.h"
#include "data/time/interval.h"

#define EPOCH_YEAR 1970
#define NAN_BITS UINT64_C(0x7ff8000000000000)

int tc_place_compare(const tc_place *a, const tc_place *b)
{
    for (size_t i = 0; i < TC_MAX_PARTITION_LEVELS; i++) {
        const tc_partition_id x = a->partitions[i], y = b->partitions[i];
        if (x.is_null != y.is_null || x.number != y.number)
            return x.is_null != y.is_null ? x.is_null - y.is_null
                                          : TC_THREE_WAY(x.number, y.number);
    }
    return TC_THREE_WAY(a->shard, b->shard);
}

static int64_t number_of(const tc_partition_level *level, tc_type type, int64_t value)
{
    if (level->counts_months) {
        const tc_date date = tc_date_from_days(tc_floor_div(value, tc_units_per_day(type)));
        value = ((int64_t)date.year - EPOCH_YEAR) * 12 + date.month - 1;
    }
    const __int128_t distance = (__int128_t)value - level->origin;
    return (int64_t)(distance / level->step - (distance % level->step < 0));
}

/* May lie outside the type's range. */
static __int128_t start_of(const tc_partition_level *level, tc_type type, __int128_t number)
{
    const __int128_t start = level->origin + number * level->step;
    if (!level->counts_months)
        return start;
    const int64_t months = (int64_t)TC_MAX(TC_MIN(start, INT32_MAX), INT32_MIN);
    const tc_date date = {(int32_t)(EPOCH_YEAR + tc_floor_div(months, 12)),
                          (int32_t)tc_floor_mod(months, 12) + 1, 1};
    return (__int128_t)tc_date_to_days(date) * tc_units_per_day(type);
}

void tc_partition_numbers(const tc_partition_level *level, const tc_vector *values, size_t rows,
                          int64_t *out)
{
    const size_t width = tc_type_of(values->type)->width;
    const char *cells = values->values;
    int64_t number = 0, first = 1, last = 0; /* the partition of the row before */
    for (size_t row = 0; row < rows; row++) {
        const int64_t value = tc_integer_load(cells + row * width, width);
        if (value < first || value > last) {
            number = number_of(level, values->type, value);
            const __int128_t start = start_of(level, values->type, number);
            const __int128_t end = start_of(level, values->type, (__int128_t)number + 1);
            first = (int64_t)TC_MAX(start, INT64_MIN);
            last = (int64_t)TC_MIN(end - 1, INT64_MAX);
        }
        out[row] = number;
    }
    for (size_t row = 0; values->nulls && row < rows; row++)
        out[row] = values->nulls[row] ? 0 : out[row];
}

tc_value tc_partition_start(const tc_partition_level *level, tc_type type, tc_partition_id id)
{
    tc_value value = {.type = type, .is_null = id.is_null};
    const size_t width = tc_type_of(type)->width;
    const __int128_t least = -((__int128_t)1 << (8 * width - 1));
    const __int128_t start = TC_MAX(start_of(level, type, id.number), least);
    if (!id.is_null)
        memcpy(&value.as, &start, width);
    return value;
}

tc_value tc_partition_last(const tc_partition_level *level, tc_type type, int64_t number)
{
    tc_value value = {.type = type};
    const size_t width = tc_type_of(type)->width;
    const __int128_t greatest = ((__int128_t)1 << (8 * width - 1)) - 1;
    const __int128_t last = TC_MIN(start_of(level, type, (__int128_t)number + 1) - 1, greatest);
    memcpy(&value.as, &last, width);
    return value;
}

/* Both zeros are one key, and so are all NaNs. */
static uint64_t float_bits(const tc_vector *column, size_t row)
{
    const double value = column->type.id == TC_TYPE_REAL ? ((const float *)column->values)[row]
                                                         : ((const double *)column->values)[row];
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? NAN_BITS : value == 0 ? 0 : bits;
}

void tc_shard_hash(const tc_vector *column, size_t rows, uint64_t *hashes)
{
    const tc_type_info *type = tc_type_of(column->type);
    const bool has_strings = tc_type_is_variable(column->type);
    for (size_t row = 0; row < rows; row++) {
        const void *bytes = (const char *)column->values + row * type->width;
        size_t length = type->width;
        __int128_t number;
        if (tc_vector_is_null(column, row)) {
            length = 0;
        } else if (has_strings) {
            length = tc_string_length(bytes);
            bytes = tc_string_bytes(bytes);
        } else if (type->family == TC_FAMILY_FLOAT) {
            number = float_bits(column, row);
            bytes = &number;
            length = sizeof(double);
        } else if (type->family == TC_FAMILY_INTERVAL) {
            number = tc_interval_nanos(bytes);
            bytes = &number;
        }
        hashes[row] = XXH3_64bits_withSeed(bytes, length, hashes[row]);
    }
}
