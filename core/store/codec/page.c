#include "store/codec/page.h"

#include <assert.h>
#include <lz4.h>

#include "data/geometry/geometry.h"
#include "store/codec/codecs.h"

#define SMALLEST_COMPRESSED 128
#define LZ4_BEST_RATIO 255
/* Points that come this often on average, as those of fixed sensors do, stay in a dictionary. */
#define POINT_REPEATS 4

/* The first byte: a codec and flags. */
enum {
    CODEC_WORDS,
    CODEC_DECIMALS,
    CODEC_STRINGS,
    CODEC_POINTS,
    CODEC_MASK = 0x0f,
    HAS_NULLS = 0x10,
    IS_LZ4 = 0x20,
};

static inline void widen(const char *values, size_t width, size_t count, uint64_t *words)
{
    for (size_t i = 0; i < count; i++)
        words[i] = width > sizeof *words ? tc_bytes_word(values + i * width)
                                         : (uint64_t)tc_integer_load(values + i * width, width);
}

static inline void narrow(const uint64_t *words, size_t width, size_t count, char *values)
{
    for (size_t i = 0; i < count; i++)
        memcpy(values + i * width, &words[i], TC_MIN(width, sizeof *words));
}

/* Any value of a fixed width is one or more 64-bit words, and each makes a list of its own. */
static uint8_t *encode_words(const char *values, size_t width, size_t count, uint8_t *out)
{
    uint64_t words[TC_PAGE_ROWS];
    assert(count > 0);
    if (width == sizeof *words)
        return tc_integers_encode((const uint64_t *)values, count, out);
    for (size_t at = 0; at < width; at += sizeof *words) {
        TC_BY_WIDTH(width, widen(values + at, WIDTH, count, words));
        out = tc_integers_encode(words, count, out);
    }
    return out;
}

static void decode_words(tc_bytes *in, size_t width, size_t count, char *values)
{
    uint64_t words[TC_PAGE_ROWS];
    if (width == sizeof *words) {
        tc_integers_decode(in, count, (uint64_t *)values);
        return;
    }
    for (size_t at = 0; at < width; at += sizeof *words) {
        tc_integers_decode(in, count, words);
        TC_BY_WIDTH(width, narrow(words, WIDTH, count, values + at));
    }
}

static uint8_t *encode_floats(const void *values, size_t width, size_t count, uint8_t *head,
                              uint8_t *out)
{
    uint8_t *end = tc_floats_encode(values, width, count, out);
    *head |= end ? CODEC_DECIMALS : CODEC_WORDS;
    return end ? end : encode_words(values, width, count, out);
}

/* NULL, with nothing written, unless all are points. */
static uint8_t *encode_points(const tc_string *values, size_t count, uint8_t *out)
{
    double axes[2][TC_PAGE_ROWS];
    for (size_t i = 0; i < count; i++) {
        tc_position point;
        char room[TC_POINT_BYTES];
        if (!tc_geometry_point(&values[i], &point))
            return NULL;
        const tc_string rebuilt = tc_geometry_of_point(point, room);
        if (!tc_string_equal(&values[i], &rebuilt))
            return NULL;
        axes[0][i] = point.x;
        axes[1][i] = point.y;
    }
    for (size_t axis = 0; axis < TC_COUNT(axes); axis++) {
        *out = 0;
        out = encode_floats(axes[axis], sizeof(double), count, out, out + 1);
    }
    return out;
}

static bool has_repeats(const uint8_t *strings, const uint8_t *end, size_t count)
{
    tc_bytes in = tc_bytes_of(strings, (size_t)(end - strings));
    return tc_bytes_varint(&in) * POINT_REPEATS <= count;
}

static uint8_t *encode_values(tc_type type, const void *values, size_t count, uint8_t *head,
                              uint8_t *out)
{
    const tc_type_info *info = tc_type_of(type);
    if (info->family == TC_FAMILY_FLOAT)
        return encode_floats(values, info->width, count, head, out);
    if (!tc_type_is_variable(type))
        return encode_words(values, info->width, count, out);
    uint8_t *end = tc_strings_encode(values, count, out);
    uint8_t *end_as_points = type.id == TC_TYPE_GEOMETRY && !has_repeats(out, end, count)
                                 ? encode_points(values, count, out)
                                 : NULL;
    *head |= end_as_points ? CODEC_POINTS : CODEC_STRINGS;
    return end_as_points ? end_as_points : end;
}

static uint8_t *encode_with_nulls(const tc_vector *values, size_t rows, uint8_t *head)
{
    _Alignas(16) char present[TC_PAGE_ROWS * TC_WIDEST_VALUE];
    uint32_t picks[TC_PAGE_ROWS];
    size_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        picks[count] = row;
        count += !values->nulls[row];
    }
    *head |= HAS_NULLS;
    uint8_t *out = encode_words((const char *)values->nulls, 1, rows, head + 1);
    if (count == 0)
        return out;
    tc_values_pick(values->values, tc_type_of(values->type)->width, picks, count, present);
    return encode_values(values->type, present, count, head, out);
}

/* Returns the page's new length. Its body is followed by as much room again. It stays as it is
 * unless that saves one part in `parts`. */
static size_t compress(uint8_t *head, size_t length, size_t parts)
{
    const size_t body = length - 1;
    char *spare = (char *)head + length;
    const int packed =
        LZ4_compress_default((const char *)head + 1, spare, (int)body, (int)(body - body / parts));
    if (packed <= 0)
        return length;
    *head |= IS_LZ4;
    return (size_t)((uint8_t *)mempcpy(tc_put_varint(head + 1, body), spare, (size_t)packed) -
                    head);
}

tc_status tc_page_encode(const tc_vector *values, size_t rows, tc_buffer *out, tc_error *err)
{
    const bool has_strings = tc_type_is_variable(values->type);
    size_t room = (TC_WIDEST_VALUE / sizeof(uint64_t) + 1) * TC_INTEGERS_MAX_BYTES;
    for (size_t i = 0; has_strings && i < rows; i++)
        room += tc_string_length((const tc_string *)values->values + i);
    if (room > TC_PAGE_MAX_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "%d rows hold more than 1 GiB in one column",
                       TC_PAGE_ROWS);
    uint8_t *head = (uint8_t *)tc_buffer_reserve(out, 2 * room);
    if (!head)
        return tc_buffer_check(out, err);

    *head = 0;
    const uint8_t *end = values->nulls && memchr(values->nulls, 1, rows)
                             ? encode_with_nulls(values, rows, head)
                             : encode_values(values->type, values->values, rows, head, head + 1);
    size_t length = (size_t)(end - head);
    /* Tightly packed numbers have no repeats for LZ4 to find. Those of full sketches are so
     * short that expanding them takes longer than all else that a query does. */
    if (length >= SMALLEST_COMPRESSED && (has_strings || length > rows * sizeof(uint32_t)))
        length = compress(head, length, values->type.id == TC_TYPE_HLL ? 2 : 8);
    tc_buffer_commit(out, length);
    return TC_OK;
}

/* Returns whether any value borrows from `in`, as decode_body does. */
static bool decode_values(tc_bytes *in, unsigned codec, tc_type type, size_t count, void *out)
{
    const tc_type_info *info = tc_type_of(type);
    const bool has_strings = tc_type_is_variable(type);
    if (codec == CODEC_STRINGS && has_strings)
        return tc_strings_decode(in, count, out);
    if (codec == CODEC_DECIMALS && info->family == TC_FAMILY_FLOAT)
        tc_floats_decode(in, info->width, count, out);
    else if (codec == CODEC_WORDS && !has_strings)
        decode_words(in, info->width, count, out);
    else
        in->failed = true;
    return false;
}

/* The values borrow from `room`, which has TC_POINT_BYTES for each. */
static void decode_points(tc_bytes *in, size_t count, char *room, tc_string *out)
{
    double axes[2][TC_PAGE_ROWS] = {{0}};
    for (size_t axis = 0; axis < TC_COUNT(axes) && !in->failed; axis++)
        decode_values(in, (unsigned)tc_bytes_varint(in), TC_TYPE(DOUBLE), count, axes[axis]);
    for (size_t i = 0; i < count; i++, room += TC_POINT_BYTES)
        out[i] = tc_geometry_of_point((tc_position){axes[0][i], axes[1][i]}, room);
}

/* Moves the first `count` values back to the rows that are not NULL. */
static inline void spread(char *values, size_t width, const uint8_t *nulls, size_t rows,
                          size_t count)
{
    for (size_t row = rows; row-- > count;) {
        if (nulls[row])
            memset(values + row * width, 0, width);
        else
            memcpy(values + row * width, values + --count * width, width);
    }
}

static bool decode_body(tc_bytes *in, unsigned head, size_t rows, char *points,
                        const tc_vector *out)
{
    size_t count = rows;
    bool borrows = false;
    if (head & HAS_NULLS) {
        decode_words(in, 1, rows, (char *)out->nulls);
        for (size_t row = 0; row < rows; row++)
            count -= out->nulls[row] &= 1;
    } else if (out->nulls) {
        memset(out->nulls, 0, rows);
    }
    if (count > 0 && points)
        decode_points(in, count, points, out->values);
    else if (count > 0)
        borrows = decode_values(in, head & CODEC_MASK, out->type, count, out->values);
    if (count < rows && !in->failed)
        TC_BY_WIDTH(tc_type_of(out->type)->width,
                    spread(out->values, WIDTH, out->nulls, rows, count));
    return borrows;
}

/* Points *in at the expanded body, which *block then holds. */
static tc_status expand(tc_memory *memory, tc_bytes *in, char **block, tc_error *err)
{
    const uint64_t length = tc_bytes_varint(in);
    const size_t packed = tc_bytes_left(in);
    if (length > TC_PAGE_MAX_BYTES || length > packed * LZ4_BEST_RATIO) {
        in->failed = true;
        return TC_OK;
    }
    if (!(*block = tc_alloc(memory, length, 1, err)))
        return TC_ERR_MEMORY;
    const int got = LZ4_decompress_safe((const char *)in->next, *block, (int)packed, (int)length);
    *in = tc_bytes_of(*block, length);
    in->failed = got != (int)length;
    return TC_OK;
}

static tc_status decode(const void *bytes, size_t length, bool may_borrow, size_t rows,
                        tc_builder *out, size_t column, size_t row, tc_error *err)
{
    tc_bytes in = tc_bytes_of(bytes, length);
    char *expanded = NULL, *points = NULL;
    const uint64_t head = tc_bytes_varint(&in);
    in.failed |= head > (CODEC_MASK | HAS_NULLS | IS_LZ4) || length > TC_PAGE_MAX_BYTES;
    if ((head & CODEC_MASK) == CODEC_POINTS &&
        out->batch.columns[column].type.id == TC_TYPE_GEOMETRY &&
        !(points = tc_arena_take(&out->strings, rows * TC_POINT_BYTES, 1, err)))
        return TC_ERR_MEMORY;
    if (!in.failed && (head & IS_LZ4))
        TC_TRY(expand(out->strings.memory, &in, &expanded, err));
    if (head & HAS_NULLS)
        tc_builder_nulls(out, column);
    const tc_vector values = tc_vector_from(&out->batch.columns[column], row);
    const bool borrows = !in.failed && decode_body(&in, (unsigned)head, rows, points, &values);

    tc_status status = TC_OK;
    if (in.failed || in.next != in.end)
        status = tc_fail(err, TC_ERR_DATA, "a page is malformed");
    else if (borrows && (expanded || !may_borrow))
        status = tc_strings_keep(values.values, rows, &out->strings, err);
    tc_free(expanded);
    return status;
}

tc_status tc_page_decode(const void *bytes, size_t length, size_t rows, tc_builder *out,
                         size_t column, size_t row, tc_error *err)
{
    return decode(bytes, length, false, rows, out, column, row, err);
}

tc_status tc_page_decode_kept(const void *bytes, size_t length, size_t rows, tc_builder *out,
                              size_t column, size_t row, tc_error *err)
{
    return decode(bytes, length, true, rows, out, column, row, err);
}
