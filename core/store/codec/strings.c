/* The codec for strings: a dictionary in order of appearance, and each row's number in it. Runs and
 * cycles of those numbers cost few bits. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "store/codec/codecs.h"

#define SLOT_BITS 12
#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

static size_t home_of(const tc_string *string)
{
    const uint64_t rest = tc_string_is_inline(string)
                              ? string->words[1]
                              : XXH3_64bits(string->large.bytes, string->large.length);
    const uint64_t mixed = string->words[0] * GOLDEN + rest;
    return (size_t)((mixed ^ mixed >> 29) * GOLDEN >> (64 - SLOT_BITS));
}

/* Returns the number of distinct strings, and lists the row where each first appears. */
static size_t number_strings(const tc_string *values, size_t count, uint64_t *numbers,
                             uint16_t *rows)
{
    uint16_t slots[1 << SLOT_BITS] = {0}; /* a row, plus 1 */
    size_t distinct = 0;
    for (size_t row = 0; row < count; row++) {
        const tc_string *value = &values[row];
        if (row > 0 && tc_string_equal(value, value - 1)) {
            numbers[row] = numbers[row - 1];
            continue;
        }
        size_t at = home_of(value);
        while (slots[at] != 0 && !tc_string_equal(value, &values[slots[at] - 1]))
            at = (at + 1) % TC_COUNT(slots);
        if (slots[at] != 0) {
            numbers[row] = numbers[slots[at] - 1];
            continue;
        }
        slots[at] = (uint16_t)(row + 1);
        rows[distinct] = (uint16_t)row;
        numbers[row] = distinct++;
    }
    return distinct;
}

uint8_t *tc_strings_encode(const tc_string *values, size_t count, uint8_t *out)
{
    uint64_t integers[TC_PAGE_ROWS];
    uint16_t rows[TC_PAGE_ROWS];
    const size_t distinct = number_strings(values, count, integers, rows);
    out = tc_put_varint(out, distinct);
    if (distinct > 1 && distinct < count)
        out = tc_integers_encode(integers, count, out);
    for (size_t i = 0; i < distinct; i++)
        integers[i] = tc_string_length(&values[rows[i]]);
    out = tc_integers_encode(integers, distinct, out);
    for (size_t i = 0; i < distinct; i++)
        out = mempcpy(out, tc_string_bytes(&values[rows[i]]), integers[i]);
    return out;
}

/* Returns whether any string is long. */
static bool take_dictionary(tc_bytes *in, size_t count, tc_string *out)
{
    bool has_long = false;
    uint64_t lengths[TC_PAGE_ROWS];
    tc_integers_decode(in, count, lengths);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *bytes = tc_bytes_take(in, lengths[i]);
        out[i] = tc_string_borrow((const char *)bytes, bytes ? lengths[i] : 0);
        has_long |= !tc_string_is_inline(&out[i]);
    }
    return has_long;
}

bool tc_strings_decode(tc_bytes *in, size_t count, tc_string *out)
{
    tc_string dictionary[TC_PAGE_ROWS];
    uint64_t numbers[TC_PAGE_ROWS];
    const uint64_t distinct = tc_bytes_varint(in);
    bool has_long = false;
    if (distinct == 0 || distinct > count) {
        in->failed = true;
    } else if (distinct == count) {
        has_long = take_dictionary(in, count, out);
    } else if (distinct == 1) {
        has_long = take_dictionary(in, 1, dictionary);
        tc_values_fill(dictionary, sizeof *out, count, out);
    } else {
        tc_integers_decode(in, count, numbers);
        has_long = take_dictionary(in, distinct, dictionary);
        bool is_beyond = false;
        for (size_t i = 0; i < count; i++) {
            is_beyond |= numbers[i] >= distinct;
            out[i] = dictionary[TC_MIN(numbers[i], distinct - 1)];
        }
        in->failed |= is_beyond;
    }
    return has_long;
}
