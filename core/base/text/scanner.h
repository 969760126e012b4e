/* Reads a short text from left to right. Each function moves past what it takes. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *start, *at, *end;
} tc_scanner;

typedef struct {
    int32_t value;
    size_t digits;
} tc_scanned_number;

static inline tc_scanner tc_scanner_of(const char *text, size_t length)
{
    return (tc_scanner){text, text, text + length};
}

/* 0 at the end. */
static inline char tc_scanner_peek(const tc_scanner *in)
{
    if (in->at == in->end)
        return 0;
    return *in->at;
}

static inline bool tc_scanner_at_digit(const tc_scanner *in)
{
    return tc_scanner_peek(in) >= '0' && tc_scanner_peek(in) <= '9';
}

static inline bool tc_scanner_take(tc_scanner *in, char byte)
{
    const bool found = tc_scanner_peek(in) == byte;
    in->at += found;
    return found;
}

/* `word` is in lower case, and matches in any. */
static inline bool tc_scanner_take_word(tc_scanner *in, const char *word)
{
    const size_t length = strlen(word);
    if ((tc_scanner_peek(in) | 0x20) != word[0] || (size_t)(in->end - in->at) < length ||
        strncasecmp(in->at, word, length) != 0)
        return false;
    in->at += length;
    return true;
}

/* Also the narrow no-break space, which newer systems put before AM and PM. */
static inline bool tc_scanner_take_spaces(tc_scanner *in)
{
    const char *start = in->at;
    while (tc_scanner_take(in, ' ') || tc_scanner_take_word(in, "\xe2\x80\xaf"))
        continue;
    return in->at > start;
}

/* `most_digits` is at most 9. */
static inline tc_scanned_number tc_scanner_take_number(tc_scanner *in, size_t most_digits)
{
    tc_scanned_number number = {0, 0};
    for (; number.digits < most_digits && tc_scanner_at_digit(in); number.digits++)
        number.value = number.value * 10 + (*in->at++ - '0');
    return number;
}
