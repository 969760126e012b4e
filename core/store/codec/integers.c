/* The codec for integers. Each is written as origin + factor * x. Either the x or their differences
 * are bit-packed, in blocks that each have their own base and width, so that one spike widens only
 * one block. Arithmetic wraps. */
#include "base/vectorized.h"
#include "store/codec/codecs.h"

#define BLOCK 128
#define BLOCKS (TC_PAGE_ROWS / BLOCK)
/* The widest that one unaligned load holds at any bit offset; wider ones take all 64. */
#define WIDEST_PACKED 56

enum {
    ABSOLUTE,
    DIFFERENCES
};

typedef struct {
    uint64_t bases[BLOCKS];
    unsigned widths[BLOCKS];
    size_t bits;
} frames;

TC_VECTORIZED(find_frames, (const uint64_t *values, size_t count, frames *out),
              (values, count, out))
{
    out->bits = 0;
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t end = TC_MIN(first + BLOCK, count);
        int64_t low = INT64_MAX, high = INT64_MIN;
        for (size_t i = first; i < end; i++) {
            low = TC_MIN(low, (int64_t)values[i]);
            high = TC_MAX(high, (int64_t)values[i]);
        }
        const uint64_t span = (uint64_t)high - (uint64_t)low;
        const unsigned needed = span ? 64 - (unsigned)__builtin_clzll(span) : 0;
        out->bases[first / BLOCK] = (uint64_t)low;
        out->widths[first / BLOCK] = needed > WIDEST_PACKED ? 64 : needed;
        out->bits += out->widths[first / BLOCK] * (end - first);
    }
}

/* The first repeats the second, so that it does not widen its block. */
TC_VECTORIZED(find_differences, (const uint64_t *values, size_t count, uint64_t *restrict out),
              (values, count, out))
{
    for (size_t i = 1; i < count; i++)
        out[i] = values[i] - values[i - 1];
    out[0] = count > 1 ? values[1] - values[0] : 0;
}

static uint64_t common_factor(const uint64_t *steps, size_t count)
{
    uint64_t factor = 0;
    for (size_t i = 0; i < count && factor != 1; i++) {
        uint64_t size = (int64_t)steps[i] < 0 ? 0 - steps[i] : steps[i];
        while (size != 0 && size != factor) {
            const uint64_t rest = factor % size;
            factor = size;
            size = rest;
        }
    }
    return factor == 0 || factor > INT64_MAX ? 1 : factor;
}

/* Exact division is a shift and a multiplication by the inverse modulo 2^64. */
static void divide(uint64_t *steps, size_t count, uint64_t factor, uint64_t *sums)
{
    const int shift = __builtin_ctzll(factor);
    const uint64_t odd = factor >> shift;
    uint64_t inverse = odd, sum = 0;
    for (int i = 0; i < 5; i++)
        inverse *= 2 - odd * inverse;
    for (size_t i = 0; i < count; i++) {
        steps[i] = (uint64_t)((int64_t)steps[i] >> shift) * inverse;
        sums[i] = sum += steps[i];
    }
}

typedef struct {
    uint8_t *out;
    uint64_t pending;
    unsigned held; /* bits in it, fewer than 8 */
} bit_writer;

static inline void put_bits(bit_writer *to, uint64_t bits, unsigned count)
{
    to->pending |= bits << to->held;
    memcpy(to->out, &to->pending, sizeof to->pending);
    to->held += count;
    to->out += to->held / 8;
    to->pending = to->held < 64 ? to->pending >> (to->held & ~7U) : 0;
    to->held %= 8;
}

/* Each write waits for the one before, so narrow values go four at a time. */
TC_VECTORIZED(pack,
              (const uint64_t *values, size_t count, uint64_t base, unsigned width, uint8_t *out),
              (values, count, base, width, out))
{
    bit_writer to = {.out = out};
    size_t i = 0;
    for (; 4 * width <= WIDEST_PACKED && i + 4 <= count; i += 4) {
        const uint64_t low = (values[i] - base) | (values[i + 1] - base) << width;
        const uint64_t high = (values[i + 2] - base) | (values[i + 3] - base) << width;
        put_bits(&to, low | high << 2 * width, 4 * width);
    }
    for (; i < count; i++)
        put_bits(&to, values[i] - base, width);
}

static uint8_t *put_blocks(const uint64_t *values, size_t count, const frames *blocks, uint8_t *out)
{
    for (size_t first = 0; first < count; first += BLOCK) {
        const size_t length = TC_MIN(BLOCK, count - first);
        const unsigned width = blocks->widths[first / BLOCK];
        *out++ = (uint8_t)width;
        out = tc_put_zigzag(out, blocks->bases[first / BLOCK]);
        if (width > 0)
            pack(values + first, length, blocks->bases[first / BLOCK], width, out);
        out += (length * width + 7) / 8;
    }
    return out;
}

uint8_t *tc_integers_encode(const uint64_t *values, size_t count, uint8_t *out)
{
    uint64_t steps[TC_PAGE_ROWS], scaled[TC_PAGE_ROWS];
    frames absolute = {.bits = SIZE_MAX}, relative;
    find_differences(values, count, steps);
    find_frames(steps, count, &relative);
    const uint64_t origin = values[0] - steps[0];
    const uint64_t factor = relative.bits > 0 ? common_factor(steps, count) : 1;
    if (factor > 1) {
        divide(steps, count, factor, scaled);
        find_frames(steps, count, &relative);
        values = scaled;
    }
    if (relative.bits > 0)
        find_frames(values, count, &absolute);

    const bool is_relative = relative.bits < absolute.bits;
    *out++ = is_relative ? DIFFERENCES : ABSOLUTE;
    out = tc_put_zigzag(out, is_relative || factor > 1 ? origin : 0);
    out = tc_put_varint(out, factor);
    return is_relative ? put_blocks(steps, count, &relative, out)
                       : put_blocks(values, count, &absolute, out);
}

typedef struct {
    const uint8_t *bits;
    size_t count, width;
    uint64_t base, factor;
    uint64_t start; /* what the block's values are added to */
    bool accumulates;
} block;

/* Eight values are a whole number of bytes, so their offsets and shifts repeat. */
#define UNPACK(from, out, count, width, expression)                                    \
    do {                                                                               \
        const uint64_t mask = UINT64_MAX >> (64 - (width));                            \
        size_t i = 0;                                                                  \
        for (; i + 8 <= (count); i += 8, (from) += (width))                            \
            _Pragma("GCC unroll 8") for (size_t j = 0; j < 8; j++)                     \
            {                                                                          \
                const uint64_t x =                                                     \
                    tc_bytes_word((from) + j * (width) / 8) >> j * (width) % 8 & mask; \
                (out)[i + j] = (expression);                                           \
            }                                                                          \
        for (size_t bit = 0; i < (count); i++, bit += (width)) {                       \
            const uint64_t x = tc_bytes_word((from) + bit / 8) >> bit % 8 & mask;      \
            (out)[i] = (expression);                                                   \
        }                                                                              \
    } while (0)

/* These two take a whole block whose values are so narrow that eight fit one word. */

__attribute__((always_inline)) static inline void unpack_narrow_sums(block in, uint64_t least,
                                                                     uint64_t *restrict out)
{
    const uint64_t mask = (UINT64_C(1) << in.width) - 1;
    uint64_t sum = in.start;
    for (size_t i = 0; i < BLOCK; i += 8, in.bits += in.width) {
        uint64_t word = tc_bytes_word(in.bits);
#pragma GCC unroll 8
        for (size_t j = 0; j < 8; j++, word >>= in.width)
            out[i + j] = sum += least + (word & mask);
    }
}

/* Left to itself, the compiler vectorises across words and spends its time transposing. */
__attribute__((always_inline)) static inline void unpack_narrow(block in, uint64_t floor,
                                                                uint64_t *restrict out)
{
    typedef uint64_t four_words __attribute__((vector_size(32)));
    const uint64_t mask = (UINT64_C(1) << in.width) - 1;
    const four_words low_shifts = (four_words){0, 1, 2, 3} * in.width;
    const four_words high_shifts = low_shifts + 4 * in.width;
    for (size_t i = 0; i < BLOCK; i += 8, in.bits += in.width) {
        const uint64_t word = tc_bytes_word(in.bits);
        const four_words copies = {word, word, word, word};
        const four_words low = floor + (copies >> low_shifts & mask);
        const four_words high = floor + (copies >> high_shifts & mask);
        memcpy(out + i, &low, sizeof low);
        memcpy(out + i + 4, &high, sizeof high);
    }
}

TC_VECTORIZED(unpack, (block in, uint64_t *restrict out), (in, out))
{
    const uint64_t least = in.base * in.factor, floor = in.start + least;
    const bool is_narrow = in.width <= 8 && in.factor == 1 && in.count == BLOCK;
    uint64_t sum = in.start;
    if (in.width == 0) {
        const uint64_t step = in.accumulates ? least : 0;
        sum = floor;
        for (size_t i = 0; i < in.count; i++, sum += step)
            out[i] = sum;
    } else if (is_narrow && in.accumulates) {
        unpack_narrow_sums(in, least, out);
    } else if (is_narrow) {
        unpack_narrow(in, floor, out);
    } else if (in.accumulates) {
        UNPACK(in.bits, out, in.count, in.width, sum += least + x * in.factor);
    } else {
        UNPACK(in.bits, out, in.count, in.width, floor + x * in.factor);
    }
}

void tc_integers_decode(tc_bytes *in, size_t count, uint64_t *out)
{
    const uint64_t mode = tc_bytes_varint(in);
    block next = {.accumulates = mode == DIFFERENCES};
    next.start = tc_bytes_zigzag(in);
    next.factor = tc_bytes_varint(in);
    in->failed |= mode > DIFFERENCES;
    for (size_t first = 0; first < count; first += BLOCK) {
        next.count = TC_MIN(BLOCK, count - first);
        next.width = tc_bytes_varint(in);
        next.base = tc_bytes_zigzag(in);
        in->failed |= next.width > WIDEST_PACKED && next.width != 64;
        next.bits = tc_bytes_take(in, (next.count * next.width + 7) / 8);
        if (in->failed) {
            memset(out, 0, count * sizeof *out);
            return;
        }
        unpack(next, out + first);
        if (next.accumulates)
            next.start = out[first + next.count - 1];
    }
}
