#include "data/type.h"

#include <math.h>
#include <strings.h>

#include "data/geometry/geometry.h"
#include "data/numeric/decimal.h"
#include "data/numeric/number.h"
#include "data/sketch/hll.h"
#include "data/sketch/summary.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"
#include "data/time/time_of_day.h"
#include "data/types/array.h"
#include "data/types/bytea.h"
#include "data/types/identifier.h"
#include "data/types/jsonb.h"

#define SIGN_BIT (UINT64_C(1) << 63)

static inline uint64_t rank_of_integer(int64_t value)
{
    return (uint64_t)value ^ SIGN_BIT;
}

static inline uint64_t rank_of_float(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? UINT64_MAX : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

void tc_type_unrank(tc_type type, uint64_t rank, void *out)
{
    uint64_t bits = rank ^ SIGN_BIT;
    if (tc_type_of(type)->family != TC_FAMILY_FLOAT) {
        memcpy(out, &bits, tc_type_of(type)->width);
        return;
    }
    double value = NAN;
    bits = rank & SIGN_BIT ? bits : ~rank;
    if (rank != UINT64_MAX)
        memcpy(&value, &bits, sizeof value);
    if (type.id == TC_TYPE_REAL)
        *(float *)out = (float)value;
    else
        *(double *)out = value;
}

/* The compare and rank entries of a type whose ranks are exact. */
#define DEFINE_ORDER(name, c_type, rank_of)                                            \
    static int compare_##name(const void *a, const void *b)                            \
    {                                                                                  \
        return TC_THREE_WAY(rank_of(*(const c_type *)a), rank_of(*(const c_type *)b)); \
    }                                                                                  \
    static void rank_##name(const void *values, size_t count, uint64_t *ranks)         \
    {                                                                                  \
        for (size_t i = 0; i < count; i++)                                             \
            ranks[i] = rank_of(((const c_type *)values)[i]);                           \
    }

DEFINE_ORDER(int8, int8_t, rank_of_integer)
DEFINE_ORDER(int16, int16_t, rank_of_integer)
DEFINE_ORDER(int32, int32_t, rank_of_integer)
DEFINE_ORDER(int64, int64_t, rank_of_integer)
DEFINE_ORDER(uint32, uint32_t, rank_of_integer)
DEFINE_ORDER(real, float, rank_of_float)
DEFINE_ORDER(double, double, rank_of_float)

static int compare_string(const void *a, const void *b)
{
    if (memcmp(a, b, sizeof(tc_string)) == 0)
        return 0;
    const uint64_t a_start = tc_string_word(a, 0), b_start = tc_string_word(b, 0);
    if (a_start != b_start)
        return TC_THREE_WAY(a_start, b_start);
    const uint32_t a_length = tc_string_length(a), b_length = tc_string_length(b);
    const int order = memcmp(tc_string_bytes(a), tc_string_bytes(b), TC_MIN(a_length, b_length));
    return order != 0 ? order : TC_THREE_WAY(a_length, b_length);
}

static void rank_string(const void *values, size_t count, uint64_t *ranks)
{
    for (size_t i = 0; i < count; i++)
        ranks[i] = tc_string_word((const tc_string *)values + i, 0);
}

/* '1 day' and '24 hours' are as long, yet differ: the fields keep the order total. */
static int compare_interval(const void *left, const void *right)
{
    const tc_interval *a = left, *b = right;
    const int order = TC_THREE_WAY(tc_interval_nanos(a), tc_interval_nanos(b));
    if (order != 0)
        return order;
    return a->months != b->months ? TC_THREE_WAY(a->months, b->months)
                                  : TC_THREE_WAY(a->days, b->days);
}

static void rank_interval(const void *values, size_t count, uint64_t *ranks)
{
    for (size_t i = 0; i < count; i++)
        ranks[i] =
            rank_of_integer((int64_t)(tc_interval_nanos((const tc_interval *)values + i) >> 24));
}

/* Most types need neither their own description nor a zone. */
#define PARSER(name)                                                                        \
    static bool name(__attribute__((unused)) tc_type type, const char *text, size_t length, \
                     __attribute__((unused)) const tc_zone *zone, void *out)
#define PRINTER(name)                                                           \
    static size_t name(__attribute__((unused)) tc_type type, const void *value, \
                       __attribute__((unused)) const tc_zone *zone, char *out)

PARSER(parse_boolean)
{
    static const char *const words[] = {"false", "true", "f", "t", "no",  "yes",
                                        "n",     "y",    "0", "1", "off", "on"};
    for (size_t i = 0; i < TC_COUNT(words); i++) {
        if (strlen(words[i]) == length && strncasecmp(text, words[i], length) == 0) {
            *(uint8_t *)out = (uint8_t)(i % 2);
            return type.id == TC_TYPE_BOOLEAN;
        }
    }
    return false;
}

PRINTER(print_boolean)
{
    const bool is_true = *(const uint8_t *)value;
    const size_t length = is_true ? 4 : 5;
    memcpy(out, is_true ? "true" : "false", length);
    return length;
}

PARSER(parse_integer)
{
    const size_t width = tc_type_of(type)->width;
    int64_t value;
    if (!tc_parse_int64(text, length, &value))
        return false;
    memcpy(out, &value, width);
    return tc_integer_load(out, width) == value;
}

PRINTER(print_integer)
{
    return tc_print_int64(tc_integer_load(value, tc_type_of(type)->width), out);
}

PARSER(parse_float)
{
    return type.id == TC_TYPE_REAL ? tc_parse_float(text, length, out)
                                   : tc_parse_double(text, length, out);
}

PRINTER(print_float)
{
    return type.id == TC_TYPE_REAL ? tc_print_float(*(const float *)value, out)
                                   : tc_print_double(*(const double *)value, out);
}

static tc_status read_string(tc_type type, const char *text, size_t length, const tc_zone *zone,
                             tc_arena *arena, tc_string *out, tc_error *err)
{
    (void)zone;
    (void)arena;
    *out = tc_string_borrow(text, length);
    return length <= TC_MAX_VALUE_BYTES ? TC_OK : tc_fail_value_size(type, err);
}

PARSER(parse_interval)
{
    return tc_interval_parse(text, length, out);
}

PRINTER(print_interval)
{
    return tc_interval_print(value, out);
}

#define EXACT(bytes, order) \
    .width = (bytes), .compare = compare_##order, .rank = rank_##order, .has_exact_ranks = true
#define INEXACT(bytes, order) .width = (bytes), .compare = compare_##order, .rank = rank_##order
#define WIDE(bytes, comparer, ranker) .width = (bytes), .compare = (comparer), .rank = (ranker)
#define BYTES INEXACT(16, string), .is_variable = true
#define DECIMAL .family = TC_FAMILY_DECIMAL, .parse = tc_decimal_parse, .print = tc_decimal_print
#define IP .family = TC_FAMILY_IDENTIFIER, .parse = tc_ip_parse, .print = tc_ip_print
#define SUMMARY \
    BYTES, .family = TC_FAMILY_SKETCH, .read = tc_summary_read, .write = tc_summary_write
#define BOOLEAN_TEXT .parse = parse_boolean, .print = print_boolean
#define INTEGER .family = TC_FAMILY_INTEGER, .parse = parse_integer, .print = print_integer
#define FLOAT .family = TC_FAMILY_FLOAT, .parse = parse_float, .print = print_float
#define TIME .family = TC_FAMILY_TIME, .parse = tc_time_parse, .print = tc_time_print

/* As in PostgreSQL, the name INT8 counts bytes. */
const tc_type_info tc_types[TC_TYPE_COUNT] = {
    [TC_TYPE_NULL] = {"NULL", EXACT(1, int8), .family = TC_FAMILY_NULL, BOOLEAN_TEXT},
    [TC_TYPE_BOOLEAN] =
        {"BOOLEAN", {"BOOL"}, EXACT(1, int8), .family = TC_FAMILY_BOOLEAN, BOOLEAN_TEXT},
    [TC_TYPE_INT8] = {"TINYINT", {"INT1"}, EXACT(1, int8), INTEGER},
    [TC_TYPE_INT16] = {"SMALLINT", {"INT16", "INT2"}, EXACT(2, int16), INTEGER},
    [TC_TYPE_INT32] = {"INTEGER", {"INT", "INT32", "INT4"}, EXACT(4, int32), INTEGER},
    [TC_TYPE_INT64] = {"BIGINT", {"INT64", "INT8"}, EXACT(8, int64), INTEGER},
    [TC_TYPE_REAL] = {"REAL", {"FLOAT4"}, EXACT(4, real), FLOAT},
    [TC_TYPE_DOUBLE] = {"DOUBLE", {"DOUBLE PRECISION", "FLOAT", "FLOAT8"}, EXACT(8, double), FLOAT},
    [TC_TYPE_STRING] = {"STRING",
                        {"TEXT", "VARCHAR", "CHARACTER VARYING"},
                        BYTES,
                        .family = TC_FAMILY_STRING,
                        .read = read_string},
    [TC_TYPE_DATE] = {"DATE", EXACT(4, int32), TIME},
    [TC_TYPE_TIMESTAMP] = {"TIMESTAMP",
                           {"TIMESTAMP WITHOUT TIME ZONE", "DATETIME"},
                           EXACT(8, int64),
                           TIME},
    [TC_TYPE_TIMESTAMPTZ] = {"TIMESTAMPTZ", {"TIMESTAMP WITH TIME ZONE"}, EXACT(8, int64), TIME},
    [TC_TYPE_TIMESTAMP_NS] = {"TIMESTAMP_NS", EXACT(8, int64), TIME},
    [TC_TYPE_INTERVAL] = {"INTERVAL", INEXACT(16, interval), .family = TC_FAMILY_INTERVAL,
                          .parse = parse_interval, .print = print_interval},
    [TC_TYPE_INT128] = {"LARGEINT",
                        {"INT128"},
                        WIDE(16, tc_compare_int128, tc_rank_int128),
                        DECIMAL},
    [TC_TYPE_DECIMAL32] = {"DECIMAL", {"NUMERIC"}, EXACT(4, int32), DECIMAL},
    [TC_TYPE_DECIMAL64] = {"DECIMAL", EXACT(8, int64), DECIMAL},
    [TC_TYPE_DECIMAL128] = {"DECIMAL", WIDE(16, tc_compare_int128, tc_rank_int128), DECIMAL},
    [TC_TYPE_DECIMAL256] = {"DECIMAL", WIDE(32, tc_compare_int256, tc_rank_int256), DECIMAL},
    [TC_TYPE_IPV4] = {"IPV4", EXACT(4, uint32), IP},
    [TC_TYPE_IPV6] = {"IPV6", WIDE(16, tc_compare_uint128, tc_rank_uint128), IP},
    [TC_TYPE_UUID] = {"UUID", WIDE(16, tc_compare_uint128, tc_rank_uint128),
                      .family = TC_FAMILY_IDENTIFIER, .parse = tc_uuid_parse,
                      .print = tc_uuid_print},
    [TC_TYPE_ARRAY] = {"ARRAY", WIDE(16, tc_compare_array, tc_rank_array), .is_variable = true,
                       .family = TC_FAMILY_ARRAY, .read = tc_array_read, .write = tc_array_write},
    [TC_TYPE_JSONB] = {"JSONB", WIDE(16, tc_compare_jsonb, tc_rank_jsonb), .is_variable = true,
                       .family = TC_FAMILY_JSON, .read = tc_jsonb_read},
    [TC_TYPE_HLL] = {"HLL", BYTES, .family = TC_FAMILY_SKETCH, .read = tc_hll_read,
                     .write = tc_hll_write},
    [TC_TYPE_HLL_HASHVAL] = {"HLL_HASHVAL", EXACT(8, int64), .family = TC_FAMILY_SKETCH,
                             .parse = parse_integer, .print = print_integer},
    [TC_TYPE_GEOMETRY] = {"GEOMETRY", WIDE(16, tc_compare_geometry, tc_rank_geometry),
                          .is_variable = true, .family = TC_FAMILY_GEOMETRY,
                          .read = tc_geometry_read, .write = tc_geometry_write},
    [TC_TYPE_PERCENTILE_SKETCH] = {"PERCENTILE_SKETCH", SUMMARY},
    [TC_TYPE_TIME_WEIGHT_SUMMARY] = {"TIME_WEIGHT_SUMMARY", SUMMARY},
    [TC_TYPE_COUNTER_SUMMARY] = {"COUNTER_SUMMARY", SUMMARY},
    [TC_TYPE_TIME] = {"TIME",
                      {"TIME WITHOUT TIME ZONE"},
                      EXACT(8, int64),
                      .family = TC_FAMILY_TIME_OF_DAY,
                      .parse = tc_clock_time_parse,
                      .print = tc_clock_time_print},
    [TC_TYPE_BYTEA] = {"BYTEA",
                       {"BLOB"},
                       BYTES,
                       .family = TC_FAMILY_BINARY,
                       .read = tc_bytea_read,
                       .write = tc_bytea_write},
};

bool tc_type_is_number(tc_type type)
{
    return tc_type_is_exact(type) || tc_type_of(type)->family == TC_FAMILY_FLOAT;
}
