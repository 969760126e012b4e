/* DECIMAL and LARGEINT. A value is the number times 10^scale in two's complement, low byte first.
 * LARGEINT has scale 0 and no precision: it may use all its bits.
 *
 * An "exact" type is one of these or an integer type. */
#pragma once
#include "data/numeric/wide.h"
#include "data/type.h"

#define TC_MAX_PRECISION 76
/* DECIMAL or NUMERIC without parameters. */
#define TC_PLAIN_DECIMAL ((tc_type){TC_TYPE_DECIMAL128, 38, 9, .never_rounds = true})

/* In the least width that holds it. 1 <= precision <= TC_MAX_PRECISION, and scale <= precision. */
tc_type tc_decimal_type(unsigned precision, unsigned scale);

static inline bool tc_type_is_decimal(tc_type type)
{
    return type.id >= TC_TYPE_DECIMAL32 && type.id <= TC_TYPE_DECIMAL256;
}

static inline bool tc_type_is_exact(tc_type type)
{
    const tc_family family = tc_type_of(type)->family;
    return family == TC_FAMILY_INTEGER || family == TC_FAMILY_DECIMAL;
}

/* The most digits that a value of an exact type has before the point. */
unsigned tc_whole_digits(tc_type type);
/* Whether every value of one exact type is also one of the other. */
bool tc_exact_type_holds(tc_type wide, tc_type narrow);

/* A signed integer of up to 16 bytes. */
static inline __int128_t tc_int128_load(const void *value, size_t width)
{
    __int128_t loaded;
    if (width < sizeof loaded)
        return tc_integer_load(value, width);
    memcpy(&loaded, value, sizeof loaded);
    return loaded;
}

/* Stores a number that has the scale of the exact type; false if it is out of range. */
bool tc_decimal_store(tc_type type, const tc_wide *unscaled, void *out);

/* The float nearest to a value of an exact type. The second is false if it is out of range. */
double tc_decimal_to_double(tc_type type, const void *value);
bool tc_decimal_to_real(tc_type type, const void *value, float *out);
/* The double nearest to a signed integer of 16 or 32 bytes. */
double tc_unscaled_to_double(const void *value, size_t width);

/* A number as it was written, such as -012.50e3. */
typedef struct {
    bool is_negative;
    const char *digits, *end; /* from the first that is not 0; the point may be among them */
    int64_t whole_digits;     /* how many of them lie before the point: 5; negative for 0.001 */
    int64_t scale;            /* how many places it shows after the point: 0 */
} tc_numeral;

bool tc_numeral_read(const char *text, size_t length, tc_numeral *out);
/* Removes the first of its digits and returns it. Zeros follow the last. */
unsigned tc_numeral_take(tc_numeral *numeral);
/* The least DECIMAL that keeps all its places; false if none does. */
bool tc_numeral_type(const tc_numeral *numeral, tc_type *out);

/* Whether the text is a number that the type refuses because it would have to round it. */
bool tc_decimal_refuses_places(tc_type type, const char *text, size_t length);
/* The error for such a number. */
tc_status tc_fail_places(tc_type type, const char *text, size_t length, tc_error *err);

/* For the table of types. Extra places are rounded, halves away from zero, unless the type never
 * rounds. LARGEINT takes no places. */
bool tc_decimal_parse(tc_type type, const char *text, size_t length, const tc_zone *zone,
                      void *out);
size_t tc_decimal_print(tc_type type, const void *value, const tc_zone *zone, char *out);
int tc_compare_int128(const void *a, const void *b);
int tc_compare_int256(const void *a, const void *b);
void tc_rank_int128(const void *values, size_t count, uint64_t *ranks);
void tc_rank_int256(const void *values, size_t count, uint64_t *ranks);
