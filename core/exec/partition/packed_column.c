/* Frame-of-reference coding. A column of 8-byte values is cut into frames of FRAME_ROWS. In each, a
 * value is base + factor * x, where x is an unsigned number of a fixed width or, if the values are
 * evenly spaced, the row's place in the frame. So a row is found by one multiplication. Doubles
 * that are all short decimals are scaled to integers first. Rows that stay in this process get
 * widths of 1, 2, 4 or 8 bytes, whose loops vectorise. Those for the network get just the bits that
 * they need.
 *
 * A packed column is the heads of its frames, their x, and a bit for each row if any is NULL. */
#include "exec/partition/packed_column.h"

#include "base/vectorized.h"
#include "store/codec/bytes.h"
#include "store/codec/scaled_floats.h"

#define FRAME_ROWS 512
#define FACTOR_SAMPLES 16
/* The widest that one unaligned load holds at any bit offset. */
#define WIDEST_BITS 56
#define NOT_SCALED UINT8_MAX
#define SLICES_AHEAD ((size_t)6)
#define CACHE_LINE 64

typedef struct __attribute__((packed, may_alias)) {
    uint64_t base, factor;
    uint32_t offset; /* of its x, in the column's bytes */
    uint8_t width;   /* of an x, in bits; 0 for evenly spaced values */
    uint8_t decimals;
} frame;

static size_t frames_for(size_t rows)
{
    return (rows + FRAME_ROWS - 1) / FRAME_ROWS;
}

static size_t null_bytes_for(size_t rows)
{
    return (rows + 7) / 8;
}

bool tc_type_can_be_packed(tc_type type)
{
    return !tc_type_is_variable(type) && tc_type_of(type)->width == sizeof(uint64_t);
}

size_t tc_packed_column_bound(size_t rows)
{
    return frames_for(rows) * sizeof(frame) + rows * sizeof(uint64_t) + null_bytes_for(rows);
}

static inline bool are_evenly_spaced(const uint64_t *values, size_t count, uint64_t step)
{
    if (values[count - 1] - values[0] != step * (count - 1))
        return false;
    uint64_t differs = 0;
    for (size_t i = 1; i < count; i++)
        differs |= (values[i] - values[i - 1]) ^ step;
    return differs == 0;
}

/* The greatest common divisor of some of the values' distances from `base`. */
static uint64_t guess_factor(const uint64_t *values, size_t count, uint64_t base)
{
    uint64_t factor = 0;
    for (size_t i = 0; i < FACTOR_SAMPLES && factor != 1; i++) {
        /* Uneven strides, because even ones could find a multiple of the true factor. */
        uint64_t distance = values[i * i * 37 % count] - base;
        while (factor != 0 && distance % factor != 0) {
            const uint64_t rest = distance % factor;
            distance = factor;
            factor = rest;
        }
        factor = factor ? factor : distance;
    }
    return factor;
}

/* Divides the distances from `base`, none above `range`, unless one is no multiple of `factor`.
 * Below 2^52 they are exact as doubles, and so is a rounded quotient times the factor. */
static inline bool divide(const uint64_t *values, size_t count, uint64_t base, uint64_t range,
                          uint64_t factor, uint64_t *restrict out)
{
    if (factor <= 1 || range >= UINT64_C(1) << 51)
        return false;
    const double divisor = (double)factor, inverse = 1 / divisor;
    uint64_t differs = 0;
    for (size_t i = 0; i < count; i++) {
        const double distance = tc_float_unscale(values[i] - base, 1);
        const double shifted = distance * inverse + TC_ROUNDER;
        const double product = (shifted - TC_ROUNDER) * divisor;
        differs |= tc_bytes_word(&product) ^ tc_bytes_word(&distance);
        out[i] = tc_bytes_word(&shifted) - TC_ROUNDER_BITS;
    }
    return differs == 0;
}

static bool is_whole_bytes(size_t width)
{
    return width % 8 == 0 && (width & (width - 1)) == 0;
}

/* Other widths are read and written by words, so their last one is padded. */
static size_t frame_bytes(size_t count, size_t width)
{
    return is_whole_bytes(width) ? count * width / 8 : count * width / 8 + sizeof(uint64_t);
}

static uint8_t width_for(uint64_t range, size_t count, bool is_tight)
{
    const uint8_t bits = (uint8_t)(64 - __builtin_clzll(range | 1));
    const uint8_t whole = bits <= 8 ? 8 : bits <= 16 ? 16 : bits <= 32 ? 32 : 64;
    return is_tight && bits <= WIDEST_BITS && frame_bytes(count, bits) < frame_bytes(count, whole)
               ? bits
               : whole;
}

/* Each write waits for the one before, so narrow values go four at a time. */
static inline void pack_bits(const uint64_t *values, size_t count, uint64_t base, size_t width,
                             uint8_t *restrict out)
{
    uint64_t pending = 0;
    for (size_t i = 0, held = 0, taken; i < count; i += taken) {
        uint64_t bits = values[i] - base;
        taken = 4 * width <= WIDEST_BITS && i + 4 <= count ? 4 : 1;
        if (taken == 4)
            bits |= (values[i + 1] - base) << width | (values[i + 2] - base) << 2 * width |
                    (values[i + 3] - base) << 3 * width;
        pending |= bits << held;
        memcpy(out, &pending, sizeof pending);
        held += taken * width;
        out += held / 8;
        pending >>= held / 8 * 8;
        held %= 8;
    }
    memcpy(out, &pending, sizeof pending);
}

#define NARROW(type)                              \
    for (size_t i = 0; i < count; i++) {          \
        const type x = (type)(values[i] - base);  \
        memcpy(out + i * sizeof x, &x, sizeof x); \
    }

static inline void narrow(const uint64_t *values, size_t count, uint64_t base, size_t width,
                          uint8_t *restrict out)
{
    if (width == 8)
        NARROW(uint8_t)
    else if (width == 16)
        NARROW(uint16_t)
    else if (width == 32)
        NARROW(uint32_t)
    else if (width == 64)
        NARROW(uint64_t)
    else
        pack_bits(values, count, base, width, out);
}

/* Sets the head's base, factor and width. */
TC_VECTORIZED(pack_frame,
              (const uint64_t *values, size_t count, bool is_tight, frame *head, uint8_t *out),
              (values, count, is_tight, head, out))
{
    head->base = values[0];
    head->factor = values[count > 1] - values[0];
    head->width = 0;
    if (are_evenly_spaced(values, count, head->factor))
        return;
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        low = TC_MIN(low, (int64_t)values[i]);
        high = TC_MAX(high, (int64_t)values[i]);
    }
    uint64_t quotients[FRAME_ROWS];
    const uint64_t base = (uint64_t)low, range = (uint64_t)high - base;
    const uint64_t factor = range > UINT8_MAX ? guess_factor(values, count, base) : 1;
    const bool is_divided = divide(values, count, base, range, factor, quotients);
    head->base = base;
    head->factor = is_divided ? factor : 1;
    head->width = width_for(is_divided ? range / factor : range, count, is_tight);
    narrow(is_divided ? quotients : values, count, is_divided ? 0 : base, head->width, out);
}

tc_packed_column tc_column_pack(const tc_vector *column, size_t rows, bool is_tight, uint8_t *out)
{
    size_t length = frames_for(rows) * sizeof(frame);
    for (size_t first = 0; first < rows; first += FRAME_ROWS) {
        const uint64_t *values = tc_vector_at(column, first);
        const size_t count = TC_MIN(rows - first, FRAME_ROWS);
        uint64_t scaled[FRAME_ROWS];
        size_t misfits;
        const int decimals =
            column->type.id == TC_TYPE_DOUBLE
                ? tc_floats_scale(values, sizeof(double), count, 0, scaled, &misfits)
                : -1;
        if (decimals < 0 && column->type.id == TC_TYPE_DOUBLE)
            values = memcpy(scaled, values, count * sizeof *scaled);
        frame *head = (frame *)out + first / FRAME_ROWS;
        head->offset = (uint32_t)length;
        head->decimals = decimals < 0 ? NOT_SCALED : (uint8_t)decimals;
        pack_frame(decimals < 0 ? values : scaled, count, is_tight, head, out + length);
        length += frame_bytes(count, head->width);
    }
    tc_packed_column packed = {{.type = column->type}, out, (uint32_t)length, 0};
    if (column->nulls && memchr(column->nulls, 1, rows)) {
        uint8_t *bits = memset(out + length, 0, null_bytes_for(rows));
        for (size_t row = 0; row < rows; row++)
            bits[row / 8] |= (uint8_t)(column->nulls[row] << row % 8);
        packed.nulls_at = packed.length;
        packed.length += (uint32_t)null_bytes_for(rows);
    }
    return packed;
}

bool tc_packed_column_is_well_formed(const tc_packed_column *column, size_t rows)
{
    size_t length = frames_for(rows) * sizeof(frame);
    if (!tc_type_can_be_packed(column->plain.type) || length > column->length)
        return false;
    for (size_t first = 0; first < rows; first += FRAME_ROWS) {
        const frame *head = (const frame *)column->bytes + first / FRAME_ROWS;
        const bool may_scale =
            column->plain.type.id == TC_TYPE_DOUBLE && head->decimals <= TC_MOST_DECIMALS;
        if (head->offset != length || (head->width > WIDEST_BITS && head->width != 64) ||
            (head->decimals != NOT_SCALED && !may_scale))
            return false;
        length += frame_bytes(TC_MIN(rows - first, FRAME_ROWS), head->width);
    }
    return column->nulls_at == 0
               ? column->length == length
               : column->nulls_at == length && column->length == length + null_bytes_for(rows);
}

#define WIDEN(type)                                             \
    for (size_t i = 0; i < count; i++) {                        \
        type x;                                                 \
        memcpy(&x, from + i * sizeof x, sizeof x);              \
        put_value(base + factor * x, is_scaled, power, out, i); \
    }

static inline void put_value(uint64_t integer, bool is_scaled, double power, void *out, size_t at)
{
    if (is_scaled)
        ((double *)out)[at] = tc_float_unscale(integer, power);
    else
        memcpy((char *)out + at * sizeof integer, &integer, sizeof integer);
}

/* Inlined for each value of `is_scaled`, so that every loop is a simple one. */
__attribute__((always_inline)) static inline void read_frame(const uint8_t *bytes,
                                                             const frame *head, size_t first,
                                                             size_t count, bool is_scaled,
                                                             void *restrict out)
{
    const uint8_t *from = bytes + head->offset + first * head->width / 8;
    const uint64_t base = head->base, factor = head->factor;
    const double power = is_scaled ? tc_decimal_powers[head->decimals] : 1;
    if (head->width == 0) {
        uint64_t value = base + factor * first;
        for (size_t i = 0; i < count; i++, value += factor)
            put_value(value, is_scaled, power, out, i);
    } else if (head->width == 8)
        WIDEN(uint8_t)
    else if (head->width == 16)
        WIDEN(uint16_t)
    else if (head->width == 32)
        WIDEN(uint32_t)
    else if (head->width == 64)
        WIDEN(uint64_t)
    else {
        /* In two loops, of which the second vectorises. */
        const size_t width = head->width;
        const uint64_t mask = (UINT64_C(1) << width) - 1;
        for (size_t i = 0, bit = first * width % 8; i < count; i++, bit += width)
            put_value(base + factor * (tc_bytes_word(from + bit / 8) >> bit % 8 & mask), false, 1,
                      out, i);
        for (size_t i = 0; is_scaled && i < count; i++)
            put_value(tc_bytes_word((char *)out + i * sizeof(uint64_t)), true, power, out, i);
    }
}

__attribute__((always_inline)) static inline void read_rows(const uint8_t *bytes, size_t row,
                                                            size_t count, char *out)
{
    const frame *head = (const frame *)bytes + row / FRAME_ROWS;
    if (head->decimals == NOT_SCALED)
        read_frame(bytes, head, row % FRAME_ROWS, count, false, out);
    else
        read_frame(bytes, head, row % FRAME_ROWS, count, true, out);
}

static inline const frame *first_frame(const tc_packed_slice *slice, size_t column)
{
    const uint8_t *bytes = slice->columns[column].bytes;
    return bytes ? (const frame *)bytes + slice->first / FRAME_ROWS : NULL;
}

/* Slices are too short and too far apart for the processor to prefetch them itself. A slice's
 * column leads to its frame, and that to its values, so the three are fetched at different
 * distances. `at` is that of the farthest. */
__attribute__((always_inline)) static inline void prefetch(const tc_packed_slice *slices,
                                                           size_t count, size_t at, size_t column)
{
    if (at < count)
        __builtin_prefetch(&slices[at].columns[column].bytes);
    if (at - SLICES_AHEAD < count)
        __builtin_prefetch(first_frame(&slices[at - SLICES_AHEAD], column));
    if (at - 2 * SLICES_AHEAD >= count)
        return;
    const tc_packed_slice *slice = &slices[at - 2 * SLICES_AHEAD];
    const frame *head = first_frame(slice, column);
    if (!head)
        return;
    const uint8_t *from = slice->columns[column].bytes + head->offset +
                          (size_t)(slice->first % FRAME_ROWS) * head->width / 8;
    const size_t bytes = TC_MIN((size_t)slice->count * head->width / 8, (size_t)2 * CACHE_LINE);
    __builtin_prefetch(from);
    __builtin_prefetch(from + bytes / 2);
    __builtin_prefetch(from + bytes);
}

TC_VECTORIZED(read_values,
              (const tc_packed_slice *slices, size_t count, size_t number, size_t width, char *out),
              (slices, count, number, width, out))
{
    const size_t lead = count > 3 * SLICES_AHEAD ? 3 * SLICES_AHEAD : 0;
    for (size_t i = 0; i < lead; i++)
        prefetch(slices, count, i, number);
    for (size_t i = 0; i < count; i++) {
        const tc_packed_column *column = &slices[i].columns[number];
        size_t row = slices[i].first, left = slices[i].count;
        if (lead > 0)
            prefetch(slices, count, i + lead, number);
        if (!column->bytes) {
            out = mempcpy(out, (const char *)column->plain.values + row * width, left * width);
        } else if (left == 1) {
            read_rows(column->bytes, row, 1, out);
            out += width;
        } else {
            for (size_t step; left > 0; row += step, left -= step, out += step * width) {
                step = TC_MIN(left, FRAME_ROWS - row % FRAME_ROWS);
                read_rows(column->bytes, row, step, out);
            }
        }
    }
}

/* Also zeroes the values under them, which another process may not have done. */
static void read_null_bits(const tc_packed_column *column, tc_packed_slice slice, uint8_t *nulls,
                           char *values)
{
    const uint8_t *bits = column->bytes + column->nulls_at;
    for (size_t i = 0, row = slice.first; i < slice.count; i++, row++) {
        nulls[i] = bits[row / 8] >> row % 8 & 1;
        const uint64_t value = nulls[i] ? 0 : tc_bytes_word(values + i * sizeof value);
        memcpy(values + i * sizeof value, &value, sizeof value);
    }
}

void tc_packed_slices_read(const tc_packed_slice *slices, size_t count, size_t column,
                           tc_builder *out)
{
    const tc_vector *target = &out->batch.columns[column];
    size_t at = out->batch.rows;
    read_values(slices, count, column, tc_type_of(target->type)->width, tc_vector_at(target, at));
    for (size_t i = 0; i < count; at += slices[i++].count) {
        const tc_packed_column *from = &slices[i].columns[column];
        if (from->nulls_at > 0)
            read_null_bits(from, slices[i], tc_builder_nulls(out, column) + at,
                           tc_vector_at(target, at));
        else if (from->plain.nulls)
            memcpy(tc_builder_nulls(out, column) + at, from->plain.nulls + slices[i].first,
                   slices[i].count);
    }
}
