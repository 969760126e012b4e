#include "data/sketch/summary.h"

#include "base/text/ascii.h"

#define VERSION 1
#define HEADER_BYTES 2

void tc_summary_begin(tc_type type, tc_buffer *out)
{
    tc_buffer_append(out, (const uint8_t[]){VERSION, (uint8_t)type.id}, HEADER_BYTES);
}

tc_status tc_fail_summary(tc_type type, tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed %s", tc_type_name(type));
}

tc_status tc_summary_open(tc_type type, const tc_string *cell, const uint8_t **bytes,
                          const uint8_t **end, tc_error *err)
{
    const uint8_t *header = (const uint8_t *)tc_string_bytes(cell);
    *bytes = *end = header + tc_string_length(cell);
    if (tc_string_length(cell) < HEADER_BYTES || header[1] != type.id)
        return tc_fail_summary(type, err);
    if (header[0] != VERSION)
        return tc_fail(err, TC_ERR_DATA, "a %s has the version %u, but only %d is known",
                       tc_type_name(type), header[0], VERSION);
    *bytes = header + HEADER_BYTES;
    return TC_OK;
}

tc_status tc_hex_read(tc_type type, const char *text, size_t length, tc_arena *arena,
                      tc_string *out, tc_error *err)
{
    const char *how = "it is written \\x and pairs of hexadecimal digits";
    if (length < 2 || length % 2 != 0 || memcmp(text, "\\x", 2) != 0)
        return tc_fail_spelling(type, text, length, how, err);
    const size_t count = length / 2 - 1;
    uint8_t *bytes = tc_arena_alloc(arena, count, 1, err);
    if (!bytes)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const int byte = tc_hex_byte(text + 2 + 2 * i);
        if (byte < 0)
            return tc_fail_spelling(type, text, length, how, err);
        bytes[i] = (uint8_t)byte;
    }
    *out = tc_string_borrow((const char *)bytes, count);
    return TC_OK;
}

tc_status tc_summary_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                          tc_arena *arena, tc_string *out, tc_error *err)
{
    (void)zone;
    const uint8_t *bytes, *end;
    TC_TRY(tc_hex_read(type, text, length, arena, out, err));
    return tc_summary_open(type, out, &bytes, &end, err);
}

void tc_summary_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out)
{
    (void)type, (void)zone;
    tc_hex_append(tc_string_bytes(cell), tc_string_length(cell), out);
}
