/* The protocol's numbers and strings. Numbers are big-endian. */
#pragma once
#include <string.h>

#include "base/buffer.h"

/* Bytes that are being read. Reading past the end gives zeros and empty text, and sticks. */
typedef struct {
    const char *at, *end;
    bool failed;
} tc_pg_bytes;

static inline tc_pg_bytes tc_pg_bytes_of(const char *bytes, size_t length)
{
    return (tc_pg_bytes){bytes, bytes + length, false};
}

static inline size_t tc_pg_left(const tc_pg_bytes *bytes)
{
    return (size_t)(bytes->end - bytes->at);
}

/* Whether exactly all of it was read. */
static inline bool tc_pg_is_used_up(const tc_pg_bytes *bytes)
{
    return !bytes->failed && bytes->at == bytes->end;
}

static inline tc_pg_bytes tc_pg_take(tc_pg_bytes *bytes, size_t length)
{
    bytes->failed |= length > tc_pg_left(bytes);
    const tc_pg_bytes taken = {bytes->at, bytes->at + (bytes->failed ? 0 : length), bytes->failed};
    bytes->at = taken.end;
    return taken;
}

/* Of 1 to 8 bytes. */
static inline uint64_t tc_pg_take_unsigned(tc_pg_bytes *bytes, size_t width)
{
    uint64_t value = 0;
    const tc_pg_bytes digits = tc_pg_take(bytes, width);
    if (!digits.failed)
        memcpy(&value, digits.at, width);
    return __builtin_bswap64(value) >> (64 - 8 * width);
}

static inline int64_t tc_pg_take_signed(tc_pg_bytes *bytes, size_t width)
{
    const size_t spare = 64 - 8 * width;
    return (int64_t)(tc_pg_take_unsigned(bytes, width) << spare) >> spare;
}

/* Up to and with its NUL. */
static inline const char *tc_pg_take_string(tc_pg_bytes *bytes)
{
    const tc_pg_bytes string = tc_pg_take(bytes, strnlen(bytes->at, tc_pg_left(bytes)) + 1);
    return string.failed ? "" : string.at;
}

/* A value after its length. False for NULL. */
static inline bool tc_pg_take_value(tc_pg_bytes *bytes, tc_pg_bytes *out)
{
    const int64_t length = tc_pg_take_signed(bytes, 4);
    *out = tc_pg_take(bytes, length == -1 ? 0 : (size_t)length);
    return length != -1;
}

static inline void tc_pg_store(char *out, uint64_t value, size_t width)
{
    const uint64_t swapped = __builtin_bswap64(value << (64 - 8 * width));
    memcpy(out, &swapped, width);
}

static inline void tc_pg_put(tc_buffer *out, int64_t value, size_t width)
{
    char digits[sizeof value];
    tc_pg_store(digits, (uint64_t)value, width);
    tc_buffer_append(out, digits, width);
}

static inline void tc_pg_put_string(tc_buffer *out, const char *string)
{
    tc_buffer_append(out, string, strlen(string) + 1);
}

/* Leaves room for the length of what follows, which one of the next two fills in. */
static inline size_t tc_pg_begin_value(tc_buffer *out)
{
    tc_pg_put(out, 0, 4);
    return out->length;
}

static inline void tc_pg_end_value(tc_buffer *out, size_t begun)
{
    if (!out->failed)
        tc_pg_store(out->data + begun - 4, out->length - begun, 4);
}

static inline size_t tc_pg_begin_message(tc_buffer *out, char type)
{
    tc_buffer_append(out, &type, 1);
    return tc_pg_begin_value(out);
}

/* A message's length counts itself. */
static inline void tc_pg_end_message(tc_buffer *out, size_t begun)
{
    if (!out->failed)
        tc_pg_store(out->data + begun - 4, out->length - begun + 4, 4);
}

static inline void tc_pg_put_empty_message(tc_buffer *out, char type)
{
    tc_pg_end_message(out, tc_pg_begin_message(out, type));
}
