/* Reading and writing the small fields of pages and sections. */
#pragma once
#include <string.h>

#include "base/error.h"

#define TC_VARINT_MAX 10

/* Bytes that are not trusted, followed by TC_PADDING readable ones. A read past the end gives
 * zeros and sets `failed`. */
typedef struct {
    const uint8_t *next, *end;
    bool failed;
} tc_bytes;

static inline tc_bytes tc_bytes_of(const void *start, size_t length)
{
    return (tc_bytes){start, (const uint8_t *)start + length, false};
}

static inline size_t tc_bytes_left(const tc_bytes *in)
{
    return (size_t)(in->end - in->next);
}

/* NULL if there are fewer. */
static inline const uint8_t *tc_bytes_take(tc_bytes *in, uint64_t length)
{
    if (length > tc_bytes_left(in)) {
        in->failed = true;
        return NULL;
    }
    in->next += length;
    return in->next - length;
}

static inline uint64_t tc_bytes_varint(tc_bytes *in)
{
    if (in->next < in->end && *in->next < 0x80)
        return *in->next++;
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->next < in->end; shift += 7) {
        value |= (uint64_t)(*in->next & 0x7f) << shift;
        if (*in->next++ < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

/* Of a signed number in two's complement. */
static inline uint64_t tc_bytes_zigzag(tc_bytes *in)
{
    const uint64_t folded = tc_bytes_varint(in);
    return folded >> 1 ^ (0 - (folded & 1));
}

/* Both return the end of what they wrote. */
static inline uint8_t *tc_put_varint(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *tc_put_zigzag(uint8_t *out, uint64_t value)
{
    return tc_put_varint(out, value << 1 ^ (0 - (value >> 63)));
}

static inline uint64_t tc_bytes_word(const void *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}
