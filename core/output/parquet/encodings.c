#include "output/parquet/encodings.h"

#include <string.h>

#include "base/vectorized.h"
#include "data/type.h"
#include "output/parquet/thrift_writer.h"

#define GROUP 8
#define MINIBLOCKS 4
#define MINIBLOCK_VALUES 32
#define BLOCK_VALUES ((size_t)MINIBLOCKS * MINIBLOCK_VALUES)

/* Packs the values, of 4 or 8 bytes each, with zeros up to `padded`, which is a multiple of 8. */
static inline void pack(tc_buffer *out, const void *values, size_t bytes, size_t count,
                        size_t padded, unsigned width)
{
    const size_t length = padded / GROUP * width;
    char *room = tc_buffer_reserve(out, length + sizeof(uint64_t)), *at = room;
    uint64_t word = 0;
    if (!room || width == 0)
        return;
    for (size_t i = 0, used = 0; i < count; i++) {
        const uint64_t value =
            bytes == 4 ? ((const uint32_t *)values)[i] : ((const uint64_t *)values)[i];
        word |= value << used;
        used += width;
        if (used >= 64) {
            memcpy(at, &word, sizeof word);
            at += sizeof word;
            used -= 64;
            word = value >> 1 >> (width - used - 1);
        }
    }
    memset(at, 0, (size_t)(room + length - at));
    memcpy(at, &word, sizeof word);
    tc_buffer_commit(out, length);
}

void tc_rle_append_run(tc_buffer *out, uint32_t value, size_t count, unsigned width)
{
    tc_varint_append(out, count << 1);
    tc_buffer_append(out, &value, (width + 7) / 8);
}

static void add_packed_run(tc_buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    const size_t groups = (count + GROUP - 1) / GROUP;
    if (groups == 0)
        return;
    tc_varint_append(out, groups << 1 | 1);
    pack(out, values, sizeof *values, count, groups * GROUP, width);
}

/* A packed run has whole groups, so a run of one value is looked for where a group would start. */
void tc_rle_append(tc_buffer *out, const uint32_t *values, size_t count, unsigned width)
{
    const size_t least_run = width > 2 ? GROUP : 4 * GROUP;
    size_t written = 0;
    for (size_t at = 0; at + least_run <= count;) {
        size_t end = at + 1;
        if (values[at + least_run - 1] == values[at])
            while (end < count && values[end] == values[at])
                end++;
        if (end - at < least_run) {
            at += GROUP;
            continue;
        }
        add_packed_run(out, values + written, at - written, width);
        tc_rle_append_run(out, values[at], end - at, width);
        written = at = end;
    }
    add_packed_run(out, values + written, count - written, width);
}

/* What each value adds to the one before it, beyond the least such difference. Those of 32-bit
 * values wrap around at that size, so that no reader meets a wider one. */
TC_VECTORIZED(find_deltas,
              (const void *values, size_t width, size_t count, uint64_t *out, int64_t *least),
              (values, width, count, out, least))
{
    int64_t found = INT64_MAX;
    if (width == sizeof(uint32_t))
        for (size_t i = 0; i < count; i++)
            out[i] = (uint64_t)(int32_t)(((const uint32_t *)values)[i + 1] -
                                         ((const uint32_t *)values)[i]);
    else
        for (size_t i = 0; i < count; i++)
            out[i] = ((const uint64_t *)values)[i + 1] - ((const uint64_t *)values)[i];
    for (size_t i = 0; i < count; i++)
        found = TC_MIN(found, (int64_t)out[i]);
    for (size_t i = 0; i < count; i++)
        out[i] -= (uint64_t)found;
    *least = found;
}

/* The block has the values after the first. */
static void add_block(tc_buffer *out, const void *values, size_t width, size_t count)
{
    uint64_t deltas[BLOCK_VALUES];
    uint8_t widths[MINIBLOCKS];
    int64_t least;
    find_deltas(values, width, count, deltas, &least);
    memset(deltas + count, 0, (BLOCK_VALUES - count) * sizeof *deltas);
    for (size_t i = 0; i < MINIBLOCKS; i++) {
        uint64_t bits = 0;
        for (size_t j = 0; j < MINIBLOCK_VALUES; j++)
            bits |= deltas[i * MINIBLOCK_VALUES + j];
        widths[i] = (uint8_t)(bits ? 64 - __builtin_clzll(bits) : 0);
    }
    tc_zigzag_append(out, least);
    tc_buffer_append(out, widths, sizeof widths);
    for (size_t i = 0; i < MINIBLOCKS; i++)
        pack(out, deltas + i * MINIBLOCK_VALUES, sizeof *deltas, MINIBLOCK_VALUES, MINIBLOCK_VALUES,
             widths[i]);
}

void tc_delta_append(tc_buffer *out, const void *values, size_t width, size_t count)
{
    tc_varint_append(out, BLOCK_VALUES);
    tc_varint_append(out, MINIBLOCKS);
    tc_varint_append(out, count);
    tc_zigzag_append(out, count > 0 ? tc_integer_load(values, width) : 0);
    for (size_t at = 0; at + 1 < count; at += BLOCK_VALUES)
        add_block(out, (const char *)values + at * width, width,
                  TC_MIN(count - 1 - at, BLOCK_VALUES));
}
