/* White space and hexadecimal digits, whatever the locale. */
#pragma once
#include "base/buffer.h"

static inline bool tc_ascii_is_space(char byte)
{
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/* Of a digit in either case; -1 for any other byte. */
static inline int tc_hex_value(char byte)
{
    const int letter = byte | ' ';
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    return letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

/* The byte that two digits spell, or -1. Reads the second only if the first is a digit. */
static inline int tc_hex_byte(const char *pair)
{
    const int high = tc_hex_value(pair[0]), low = high < 0 ? -1 : tc_hex_value(pair[1]);
    return low < 0 ? -1 : high * 16 + low;
}

/* Writes two small digits for each byte, and no NUL. */
static inline void tc_hex_write(const void *bytes, size_t count, char *out)
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < count; i++) {
        out[2 * i] = digits[((const uint8_t *)bytes)[i] >> 4];
        out[2 * i + 1] = digits[((const uint8_t *)bytes)[i] & 15];
    }
}

/* Appends \x and the digits, as PostgreSQL spells bytes. */
static inline void tc_hex_append(const void *bytes, size_t count, tc_buffer *out)
{
    tc_buffer_add(out, "\\x");
    char *room = tc_buffer_reserve(out, 2 * count);
    if (!room)
        return;
    tc_hex_write(bytes, count, room);
    tc_buffer_commit(out, 2 * count);
}
