/* Each column of a batch is packed on its own (packed_column.h). Columns of a type that cannot be
 * packed, and batches of a few rows, stay plain.
 *
 * Encoded, a batch is its number of rows (4 bytes), then its columns. A packed column is its
 * `length` (4 bytes), its `nulls_at` (4 bytes) and its bytes. A plain one is a length of 0, then a
 * vector of data/batch/batch_codec.h. */
#include "exec/partition/packed_rows.h"

#include "data/batch/batch_codec.h"
#include "store/codec/bytes.h"

#define FEWEST_PACKED_ROWS 16

static tc_status reserve_columns(tc_row_packer *packer, size_t width, tc_error *err)
{
    tc_packed_rows *packed = &packer->packed;
    packed->width = width;
    if (!packed->columns)
        packed->columns = tc_alloc(packer->bytes.memory, width, sizeof *packed->columns, err);
    return packed->columns ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_row_packer_init(tc_row_packer *packer, tc_memory *memory, const tc_schema *schema,
                             tc_error *err)
{
    *packer = (tc_row_packer){.bytes.memory = memory};
    TC_TRY(reserve_columns(packer, schema->count, err));
    return tc_builder_init(&packer->plain, memory, schema, err);
}

void tc_row_packer_release(tc_row_packer *packer)
{
    tc_free(packer->packed.columns);
    tc_buffer_release(&packer->bytes);
    tc_builder_release(&packer->plain);
    *packer = (tc_row_packer){0};
}

tc_status tc_row_packer_pack(tc_row_packer *packer, const tc_batch *rows, tc_error *err)
{
    const size_t count = packer->packed.rows = rows->rows;
    const size_t most = tc_packed_column_bound(count);
    TC_TRY(reserve_columns(packer, rows->width, err));
    size_t packable = 0;
    for (size_t i = 0; i < rows->width; i++)
        packable += tc_type_can_be_packed(rows->columns[i].type);
    uint8_t *out = (uint8_t *)tc_buffer_reserve(&packer->bytes, most * packable);
    TC_TRY(tc_buffer_check(&packer->bytes, err));
    for (size_t i = 0; i < rows->width; i++) {
        const tc_vector *column = &rows->columns[i];
        packer->packed.columns[i] =
            count >= FEWEST_PACKED_ROWS && tc_type_can_be_packed(column->type)
                ? tc_column_pack(column, count, packer->is_for_network, out)
                : (tc_packed_column){.plain = *column};
        out += packer->packed.columns[i].length;
    }
    return TC_OK;
}

size_t tc_packed_rows_bytes(const tc_packed_rows *packed)
{
    size_t bytes = sizeof(uint32_t) + packed->width * sizeof *packed->columns;
    for (size_t i = 0; i < packed->width; i++) {
        tc_packed_column *column = &packed->columns[i];
        bytes += column->bytes ? column->length
                               : tc_batch_bytes(&(tc_batch){packed->rows, 1, &column->plain});
    }
    return bytes;
}

void tc_packed_rows_encode(const tc_packed_rows *packed, tc_buffer *out)
{
    const uint32_t rows = (uint32_t)packed->rows;
    tc_buffer_append(out, &rows, sizeof rows);
    for (size_t i = 0; i < packed->width; i++) {
        const tc_packed_column *column = &packed->columns[i];
        tc_buffer_append(out, &column->length, sizeof column->length);
        if (column->bytes) {
            tc_buffer_append(out, &column->nulls_at, sizeof column->nulls_at);
            tc_buffer_append(out, column->bytes, column->length);
        } else {
            tc_vector_encode(&column->plain, rows, out);
        }
    }
}

static uint32_t take_number(tc_bytes *in)
{
    uint32_t number = 0;
    const uint8_t *bytes = tc_bytes_take(in, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

static tc_status decode_column(tc_row_packer *packer, tc_bytes *in, size_t number, tc_error *err)
{
    const size_t rows = packer->packed.rows;
    const tc_vector *plain = &packer->plain.batch.columns[number];
    tc_packed_column *column = &packer->packed.columns[number];
    *column = (tc_packed_column){.plain.type = plain->type, .length = take_number(in)};
    if (column->length > 0) {
        column->nulls_at = take_number(in);
        column->bytes = tc_bytes_take(in, column->length);
        in->failed = in->failed || !tc_packed_column_is_well_formed(column, rows);
        return TC_OK;
    }
    size_t used;
    TC_TRY(tc_builder_reserve(&packer->plain, rows, err));
    TC_TRY(tc_vector_decode(in->next, tc_bytes_left(in), rows, &packer->plain, number, &used, err));
    in->next += used;
    column->plain = *plain;
    return TC_OK;
}

tc_status tc_row_packer_decode(tc_row_packer *packer, const void *bytes, size_t length,
                               size_t *used, tc_error *err)
{
    tc_bytes in = tc_bytes_of(bytes, length);
    packer->packed.rows = take_number(&in);
    in.failed |= packer->packed.rows == 0 || packer->packed.rows > TC_BATCH_ROWS;
    tc_builder_clear(&packer->plain);
    for (size_t i = 0; i < packer->packed.width && !in.failed; i++)
        TC_TRY(decode_column(packer, &in, i, err));
    *used = length - tc_bytes_left(&in);
    return in.failed ? tc_fail(err, TC_ERR_DATA, "malformed packed rows") : TC_OK;
}

tc_status tc_packed_rows_copy(const tc_packed_rows *packed, tc_arena *arena, tc_packed_rows *out,
                              tc_error *err)
{
    *out = *packed;
    out->columns = tc_arena_alloc(arena, packed->width, sizeof *out->columns, err);
    if (!out->columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < packed->width; i++) {
        tc_packed_column *column = &out->columns[i];
        *column = packed->columns[i];
        if (column->bytes) {
            uint8_t *room = tc_arena_take(arena, column->length, 1, err);
            if (!room)
                return TC_ERR_MEMORY;
            column->bytes = memcpy(room, column->bytes, column->length);
        } else {
            tc_batch copy;
            TC_TRY(tc_batch_copy(&(tc_batch){packed->rows, 1, &column->plain}, arena, &copy, err));
            column->plain = copy.columns[0];
        }
    }
    return TC_OK;
}

bool tc_packed_rows_have_nulls(const tc_packed_rows *packed, size_t column)
{
    const uint8_t *nulls = packed->columns[column].plain.nulls;
    return packed->columns[column].nulls_at > 0 || (nulls && memchr(nulls, 1, packed->rows));
}

tc_status tc_packed_rows_unpack(const tc_packed_rows *packed, tc_builder *out, tc_error *err)
{
    const tc_packed_slice all = {packed->columns, 0, (uint32_t)packed->rows};
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, packed->rows, err));
    for (size_t i = 0; i < packed->width; i++)
        tc_packed_slices_read(&all, 1, i, out);
    out->batch.rows = packed->rows;
    return TC_OK;
}
