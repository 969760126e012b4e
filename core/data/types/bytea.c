#include "data/types/bytea.h"

#include "base/text/ascii.h"

/* Both give the end of what they wrote, or NULL if the text is malformed. */

static char *read_hex(const char *at, const char *end, char *out)
{
    while (at < end) {
        if (tc_ascii_is_space(*at)) {
            at++;
            continue;
        }
        const int byte = end - at >= 2 ? tc_hex_byte(at) : -1;
        if (byte < 0)
            return NULL;
        *out++ = (char)byte;
        at += 2;
    }
    return out;
}

static bool is_digit_up_to(char digit, char highest)
{
    return digit >= '0' && digit <= highest;
}

static char *read_escaped(const char *at, const char *end, char *out)
{
    while (at < end) {
        if (*at != '\\') {
            *out++ = *at++;
        } else if (end - at >= 2 && at[1] == '\\') {
            *out++ = '\\';
            at += 2;
        } else if (end - at >= 4 && is_digit_up_to(at[1], '3') && is_digit_up_to(at[2], '7') &&
                   is_digit_up_to(at[3], '7')) {
            *out++ = (char)((at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0'));
            at += 4;
        } else {
            return NULL;
        }
    }
    return out;
}

tc_status tc_bytea_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, tc_string *out, tc_error *err)
{
    (void)zone;
    const bool is_hex = length >= 2 && memcmp(text, "\\x", 2) == 0;
    char *bytes = tc_arena_take(arena, (is_hex ? length / 2 : length) + 1, 1, err);
    if (!bytes)
        return TC_ERR_MEMORY;
    const char *end = is_hex ? read_hex(text + 2, text + length, bytes)
                             : read_escaped(text, text + length, bytes);
    if (!end)
        return tc_fail_spelling(
            type, text, length,
            is_hex ? "pairs of hexadecimal digits must follow \\x"
                   : "another backslash or three octal digits must follow a backslash",
            err);
    if ((size_t)(end - bytes) > TC_MAX_VALUE_BYTES)
        return tc_fail_value_size(type, err);
    *out = tc_string_borrow(bytes, (size_t)(end - bytes));
    return TC_OK;
}

void tc_bytea_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out)
{
    (void)type, (void)zone;
    tc_hex_append(tc_string_bytes(cell), tc_string_length(cell), out);
}
