#include "output/parquet/statistics.h"

#include "base/text/utf8.h"
#include "base/vectorized.h"
#include "output/parquet/thrift_writer.h"

#define LONGEST_BOUND 64

/* Defines a function that widens the bounds, which have values, to hold some numbers. */
#define WIDEN(name, type, member)                                                   \
    TC_VECTORIZED(name, (const type *values, size_t count, tc_leaf_bounds *bounds), \
                  (values, count, bounds))                                          \
    {                                                                               \
        type least = bounds->min.as.member, greatest = bounds->max.as.member;       \
        for (size_t i = 0; i < count; i++) {                                        \
            least = TC_MIN(least, values[i]);                                       \
            greatest = TC_MAX(greatest, values[i]);                                 \
        }                                                                           \
        bounds->min.as.member = least;                                              \
        bounds->max.as.member = greatest;                                           \
    }

WIDEN(widen_booleans, uint8_t, boolean)
WIDEN(widen_int32s, int32_t, int32)
WIDEN(widen_int64s, int64_t, int64)

/* The same for floats, by their bits. Flipping those of a negative one gives integers in the same
 * order, with NaNs beyond the infinities, and flipping again undoes it. */
#define FLIPPED(bits, most) ((bits) < 0 ? (bits) ^ (most) : (bits))
#define WIDEN_FLOATS(name, type, member, most, infinity)                            \
    TC_VECTORIZED(name, (const char *values, size_t count, tc_leaf_bounds *bounds), \
                  (values, count, bounds))                                          \
    {                                                                               \
        type least = FLIPPED(bounds->min.as.member, most);                          \
        type greatest = FLIPPED(bounds->max.as.member, most);                       \
        for (size_t i = 0; i < count; i++) {                                        \
            type bits;                                                              \
            memcpy(&bits, values + i * sizeof bits, sizeof bits);                   \
            bits = FLIPPED(bits, most);                                             \
            least = TC_MIN(least, bits);                                            \
            greatest = TC_MAX(greatest, bits);                                      \
        }                                                                           \
        bounds->has_nan |= greatest > (infinity) || ~least > (infinity);            \
        /* The format wants a bound of zero to take in both zeros. */               \
        bounds->min.as.member = least == 0 ? ~(most) : FLIPPED(least, most);        \
        bounds->max.as.member = greatest == -1 ? 0 : FLIPPED(greatest, most);       \
    }

WIDEN_FLOATS(widen_reals, int32_t, int32, INT32_MAX, 0x7f800000)
WIDEN_FLOATS(widen_doubles, int64_t, int64, INT64_MAX, INT64_C(0x7ff0000000000000))

/* Only decimals have a fixed length, and they are signed. */
static bool is_below(const tc_leaf_type *type, const tc_string *a, const tc_string *b)
{
    if (type->length > 0 && ((a->large.prefix[0] ^ b->large.prefix[0]) & 0x80))
        return a->large.prefix[0] & 0x80;
    return tc_types[TC_TYPE_BYTEA].compare(a, b) < 0;
}

static void widen_strings(const tc_leaf_type *type, const tc_string *values, size_t count,
                          tc_leaf_bounds *bounds)
{
    for (const tc_string *at = values; at < values + count; at++) {
        if (is_below(type, at, &bounds->min.as.string))
            bounds->min.as.string = *at;
        else if (is_below(type, &bounds->max.as.string, at))
            bounds->max.as.string = *at;
    }
}

void tc_leaf_bounds_add(tc_leaf_bounds *bounds, const tc_leaf_type *type, const void *values,
                        size_t count)
{
    if (count == 0)
        return;
    if (!bounds->has_values) {
        memcpy(&bounds->min.as, values, tc_parquet_physical_width(type->physical));
        bounds->max = bounds->min;
        bounds->has_values = true;
    }
    switch (type->physical) {
    case TC_PARQUET_BOOLEAN:
        widen_booleans(values, count, bounds);
        break;
    case TC_PARQUET_INT32:
        widen_int32s(values, count, bounds);
        break;
    case TC_PARQUET_INT64:
        widen_int64s(values, count, bounds);
        break;
    case TC_PARQUET_FLOAT:
        widen_reals(values, count, bounds);
        break;
    case TC_PARQUET_DOUBLE:
        widen_doubles(values, count, bounds);
        break;
    default:
        widen_strings(type, values, count, bounds);
    }
}

void tc_leaf_bounds_merge(tc_leaf_bounds *bounds, const tc_leaf_type *type,
                          const tc_leaf_bounds *other)
{
    tc_leaf_bounds_add(bounds, type, &other->min.as, other->has_values);
    tc_leaf_bounds_add(bounds, type, &other->max.as, other->has_values);
}

/* Raises the last character that can be raised without changing its length, or for bytes the last
 * byte. Returns the length up to there, or 0 if there is none. */
static size_t raise_prefix(uint8_t *bytes, size_t length, bool is_text)
{
    for (; length > 0; length--) {
        const uint8_t last = bytes[length - 1];
        const bool ends_character =
            length == LONGEST_BOUND || !tc_utf8_continues((char)bytes[length]);
        if (is_text ? ends_character && last != 0x7f && last != 0xbf : last != 0xff) {
            bytes[length - 1]++;
            break;
        }
    }
    return length;
}

static void append_string(const tc_string *bound, bool is_text, bool is_max, tc_buffer *out)
{
    const char *bytes = tc_string_bytes(bound);
    const size_t whole = tc_string_length(bound);
    size_t length =
        is_text ? tc_utf8_prefix(bytes, whole, LONGEST_BOUND) : TC_MIN(whole, LONGEST_BOUND);
    uint8_t prefix[LONGEST_BOUND] = {0};
    memcpy(prefix, bytes, length);
    if (is_max && length < whole)
        length = raise_prefix(prefix, length, is_text);
    if (length > 0)
        tc_thrift_binary_append(out, prefix, length);
    else
        tc_thrift_binary_append(out, bytes, whole);
}

void tc_leaf_bound_append(const tc_leaf_bounds *bounds, const tc_leaf_type *type, bool is_max,
                          tc_buffer *out)
{
    const tc_value *bound = is_max ? &bounds->max : &bounds->min;
    if (!bounds->has_values)
        tc_thrift_binary_append(out, "", 0);
    else if (tc_parquet_is_bytes(type->physical))
        append_string(&bound->as.string,
                      type->length == 0 && type->annotation.kind != TC_LOGICAL_NONE, is_max, out);
    else
        tc_thrift_binary_append(out, &bound->as, tc_parquet_physical_width(type->physical));
}
