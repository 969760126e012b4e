/* The number of rows (4 bytes), the columns, and TC_PADDING zeros for the codecs to read into.
 * A column is the byte WHOLE and a vector of data/batch/batch_codec.h, or runs of TC_PAGE_ROWS
 * values, each after the byte of its form. */
#include "net/exchange/packed_rows.h"

#include "data/batch/batch_codec.h"
#include "store/codec/codecs.h"

#define FEWEST_PACKED_ROWS 32
#define WIDTH_PACKED sizeof(uint64_t)

enum {
    WHOLE,
    PLAIN,
    INTEGERS,
    DECIMALS,
};

static bool can_pack(tc_type type)
{
    return !tc_type_is_variable(type) && tc_type_of(type)->width == WIDTH_PACKED;
}

size_t tc_packed_rows_bound(const tc_batch *rows)
{
    return sizeof(uint32_t) + rows->width * (2 + tc_pages_for(rows->rows)) + tc_batch_bytes(rows) +
           TC_PADDING;
}

static void encode_run(const uint64_t *values, size_t count, bool are_floats, tc_buffer *out)
{
    uint8_t packed[1 + 2 * TC_INTEGERS_MAX_BYTES];
    packed[0] = are_floats ? DECIMALS : INTEGERS;
    const uint8_t *end = are_floats ? tc_floats_encode(values, WIDTH_PACKED, count, packed + 1)
                                    : tc_integers_encode(values, count, packed + 1);
    if (end && (size_t)(end - packed) <= count * WIDTH_PACKED) {
        tc_buffer_append(out, packed, (size_t)(end - packed));
        return;
    }
    tc_buffer_append(out, &(uint8_t){PLAIN}, 1);
    tc_buffer_append(out, values, count * WIDTH_PACKED);
}

static void encode_column(const tc_vector *column, size_t rows, tc_buffer *out)
{
    if (rows < FEWEST_PACKED_ROWS || !can_pack(column->type) ||
        (column->nulls && memchr(column->nulls, 1, rows))) {
        tc_buffer_append(out, &(uint8_t){WHOLE}, 1);
        tc_vector_encode(column, rows, out);
        return;
    }
    for (size_t row = 0; row < rows; row += TC_PAGE_ROWS)
        encode_run(tc_vector_at(column, row), TC_MIN(rows - row, TC_PAGE_ROWS),
                   column->type.id == TC_TYPE_DOUBLE, out);
}

void tc_packed_rows_encode(const tc_batch *rows, tc_buffer *out)
{
    static const char padding[TC_PADDING];
    const uint32_t count = (uint32_t)rows->rows;
    tc_buffer_append(out, &count, sizeof count);
    for (size_t i = 0; i < rows->width; i++)
        encode_column(&rows->columns[i], count, out);
    tc_buffer_append(out, padding, sizeof padding);
}

static void decode_run(tc_bytes *in, size_t count, uint64_t *out)
{
    const uint64_t form = tc_bytes_varint(in);
    const uint8_t *plain = form == PLAIN ? tc_bytes_take(in, count * WIDTH_PACKED) : NULL;
    if (plain && !in->failed)
        memcpy(out, plain, count * WIDTH_PACKED);
    else if (form == INTEGERS)
        tc_integers_decode(in, count, out);
    else if (form == DECIMALS)
        tc_floats_decode(in, WIDTH_PACKED, count, out);
    else
        in->failed = true;
}

static tc_status decode_column(tc_bytes *in, size_t rows, tc_builder *out, size_t number,
                               tc_error *err)
{
    tc_vector *column = &out->batch.columns[number];
    if (tc_bytes_left(in) > 0 && *in->next == WHOLE) {
        size_t used;
        TC_TRY(
            tc_vector_decode(in->next + 1, tc_bytes_left(in) - 1, rows, out, number, &used, err));
        in->next += 1 + used;
        return TC_OK;
    }
    column->nulls = NULL;
    in->failed |= !can_pack(column->type);
    for (size_t row = 0; row < rows && !in->failed; row += TC_PAGE_ROWS)
        decode_run(in, TC_MIN(rows - row, TC_PAGE_ROWS), tc_vector_at(column, row));
    return TC_OK;
}

tc_status tc_packed_rows_decode(const void *bytes, size_t length, tc_builder *out, size_t *used,
                                tc_error *err)
{
    uint32_t rows = 0;
    if (length >= sizeof rows + TC_PADDING)
        memcpy(&rows, bytes, sizeof rows);
    if (rows == 0 || rows > TC_BATCH_ROWS)
        return tc_fail(err, TC_ERR_DATA, "malformed packed rows");
    tc_bytes in = tc_bytes_of((const char *)bytes + sizeof rows, length - sizeof rows - TC_PADDING);
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows, err));
    for (size_t i = 0; i < out->batch.width && !in.failed; i++)
        TC_TRY(decode_column(&in, rows, out, i, err));
    if (in.failed)
        return tc_fail(err, TC_ERR_DATA, "malformed packed rows");
    out->batch.rows = rows;
    *used = length - tc_bytes_left(&in);
    return TC_OK;
}
