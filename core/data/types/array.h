/* One-dimensional arrays of any other type. An array is a variable-length value, whose bytes are
 * stored, so their layout is fixed. Numbers are little-endian and nothing is aligned:
 *
 *     1 byte              the elements' tc_type_id
 *     4 bytes             n, the number of elements
 *     (n + 7) / 8 bytes   bit i % 8 of byte i / 8 is set if element i is NULL
 *     then, for a type of fixed width,
 *         n * width bytes     the values as in a vector, zeros for NULL
 *     or, for one of variable length,
 *         n * 4 bytes         where each element ends, counted from the first one's start
 *         the elements' bytes, none for NULL
 */
#pragma once
#include "data/batch.h"

/* `element` is neither an array nor the type NULL. */
static inline tc_type tc_array_type(tc_type element)
{
    return (tc_type){TC_TYPE_ARRAY,       element.precision,    element.scale,
                     (uint8_t)element.id, element.never_rounds, element.domain};
}

static inline tc_type tc_element_type(tc_type array)
{
    return (tc_type){(tc_type_id)array.element,
                     array.precision,
                     array.scale,
                     0,
                     array.never_rounds,
                     array.domain == TC_DOMAIN_VECTOR ? TC_DOMAIN_NONE : array.domain};
}

/* Makes an array of the first `count` rows, in `arena`. */
TC_MUST_CHECK tc_status tc_array_make(const tc_vector *elements, size_t count, tc_arena *arena,
                                      tc_string *out, tc_error *err);

/* An array that is being read. It borrows the cell, and what that borrows. */
typedef struct {
    size_t count;
    const tc_type_info *element;
    const uint8_t *nulls;
    const char *values, *end;
} tc_array;

/* Bytes that are no array of this type, such as those under a NULL, have no elements. */
tc_array tc_array_open(tc_type type, const tc_string *cell);
/* Writes element `index`, from 0, as a vector holds it. For NULL writes zeros and returns false.
 * A long string borrows from what the cell borrows. */
bool tc_array_get(const tc_array *array, size_t index, void *out);

/* For the table of types. The text is PostgreSQL's: {1,NULL,"a b"}. The order is that of the first
 * elements that differ, NULL last, and then by length. */
tc_status tc_array_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, tc_string *out, tc_error *err);
void tc_array_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out);
int tc_compare_array(const void *a, const void *b);
void tc_rank_array(const void *values, size_t count, uint64_t *ranks);
