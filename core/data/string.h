/* A STRING value. Short ones lie in place, padded with zeros, so two of them are equal exactly
 * when their 16 bytes are; long ones borrow their bytes. Neither is NUL-terminated. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define TC_STRING_INLINE 12

typedef union {
    struct {
        uint32_t length;
        char bytes[TC_STRING_INLINE];
    } small;
    struct {
        uint32_t length;
        char prefix[4];
        const char *bytes;
    } large;
    uint64_t words[2];
} tc_string;

static inline uint32_t tc_string_length(const tc_string *string)
{
    return string->small.length;
}

static inline bool tc_string_is_inline(const tc_string *string)
{
    return string->small.length <= TC_STRING_INLINE;
}

/* Valid as long as both *string and what it borrows. */
static inline const char *tc_string_bytes(const tc_string *string)
{
    return tc_string_is_inline(string) ? string->small.bytes : string->large.bytes;
}

static inline tc_string tc_string_borrow(const char *bytes, size_t length)
{
    tc_string string = {.words = {0, 0}};
    string.small.length = (uint32_t)length;
    if (length > TC_STRING_INLINE) {
        memcpy(string.large.prefix, bytes, sizeof string.large.prefix);
        string.large.bytes = bytes;
    } else if (length > 0) {
        memcpy(string.small.bytes, bytes, length);
    }
    return string;
}

static inline bool tc_string_equal(const tc_string *a, const tc_string *b)
{
    if (a->words[0] != b->words[0])
        return false;
    return a->words[1] == b->words[1] ||
           (!tc_string_is_inline(a) && !memcmp(a->large.bytes, b->large.bytes, a->large.length));
}

/* The eight bytes from `offset`, zeros past the end, as a number that orders as they do. */
static inline uint64_t tc_string_word(const tc_string *string, size_t offset)
{
    const size_t length = tc_string_length(string);
    uint64_t word = 0;
    if (offset + 8 <= (length > TC_STRING_INLINE ? length : TC_STRING_INLINE))
        memcpy(&word, tc_string_bytes(string) + offset, 8);
    else if (offset < length)
        memcpy(&word, tc_string_bytes(string) + offset, length - offset);
    return __builtin_bswap64(word);
}
