/* Checking that text is UTF-8, and stepping through text that is. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

/* The bytes before the first malformed character. */
size_t tc_utf8_valid_length(const char *text, size_t length);

static inline bool tc_utf8_is_valid(const char *text, size_t length)
{
    return tc_utf8_valid_length(text, length) == length;
}

static inline bool tc_utf8_continues(char byte)
{
    return ((unsigned char)byte & 0xC0) == 0x80;
}

/* The length of the longest start that has whole characters and at most `most` bytes. */
static inline size_t tc_utf8_prefix(const char *text, size_t length, size_t most)
{
    if (length <= most)
        return length;
    while (most > 0 && tc_utf8_continues(text[most]))
        most--;
    return most;
}

static inline size_t tc_utf8_count(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += !tc_utf8_continues(text[i]);
    return count;
}

/* The bytes of the first `count` characters, or of all if there are fewer. */
static inline size_t tc_utf8_skip(const char *text, size_t length, size_t count)
{
    size_t at = 0;
    for (; count > 0 && at < length; count--)
        do
            at++;
        while (at < length && tc_utf8_continues(text[at]));
    return at;
}
