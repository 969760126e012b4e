/* Eight bytes of text at a time, in an ordinary word whose lowest byte is the first.
 * Loads run past the end of a cell, into the padding that every tc_alloc block has. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read lowest byte first");

/* For the pieces of a hot loop, which is compiled once for each of its variants. */
#define TC_INLINE static inline __attribute__((always_inline))
#define TC_BYTES(byte) (UINT64_C(0x0101010101010101) * (byte))

static const uint64_t tc_powers_of_ten[] = {
    1U,
    10U,
    100U,
    1000U,
    10000U,
    100000U,
    1000000U,
    10000000U,
    100000000U,
    1000000000U,
    10000000000U,
    100000000000U,
    1000000000000U,
    10000000000000U,
    100000000000000U,
    1000000000000000U,
    10000000000000000U,
    100000000000000000U,
    1000000000000000000U,
    10000000000000000000U,
};

TC_INLINE uint64_t tc_load_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

/* Keeps the first `count` bytes of a word, or all of them. */
TC_INLINE uint64_t tc_first_bytes(size_t count)
{
    return count >= 8 ? UINT64_MAX : (UINT64_C(1) << 8 * count) - 1;
}

/* 1 to 8 characters as digit values, with zeros in front to fill the word. */
TC_INLINE uint64_t tc_load_digits(const char *text, size_t count)
{
    return (tc_load_word(text) ^ TC_BYTES('0')) << (64 - 8 * count);
}

/* The top bit of each byte above 9, and perhaps of the byte after one that is not ASCII. */
TC_INLINE uint64_t tc_non_digits(uint64_t digits)
{
    return ((digits + TC_BYTES(0x76)) | digits) & TC_BYTES(0x80);
}

/* Joins neighbours into pairs, then fours, then the whole. */
TC_INLINE uint64_t tc_digits_value(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

/* The value of 1 to 19 characters; false unless all are digits. */
TC_INLINE bool tc_read_digits(const char *text, size_t count, uint64_t *out)
{
    size_t at = (count - 1) % 8 + 1;
    uint64_t digits = tc_load_digits(text, at);
    uint64_t others = tc_non_digits(digits);
    uint64_t value = tc_digits_value(digits);
    for (; at < count; at += 8) {
        digits = tc_load_digits(text + at, 8);
        others |= tc_non_digits(digits);
        value = value * 100000000 + tc_digits_value(digits);
    }
    *out = value;
    return others == 0;
}
