/* A batch is its number of rows (4 bytes), then its vectors. A vector is a byte of flags, the NULL
 * flags if it has any, and its values; a constant one has only its first row. Strings are their
 * 16-byte heads, with a zero for each pointer, then the bytes of the long ones. */
#include "data/batch/batch_codec.h"

enum {
    HAS_NULLS = 1,
    IS_CONSTANT = 2
};

static bool repeats(const void *values, size_t width, size_t rows)
{
    return memcmp(values, (const char *)values + width, (rows - 1) * width) == 0;
}

static void encode_strings(const tc_string *strings, size_t rows, tc_buffer *out)
{
    const size_t heads = out->length;
    tc_buffer_append(out, strings, rows * sizeof *strings);
    for (size_t i = 0; i < rows && !out->failed; i++) {
        if (tc_string_is_inline(&strings[i]))
            continue;
        memset(out->data + heads + i * sizeof *strings + sizeof(uint64_t), 0, sizeof(uint64_t));
        tc_buffer_append(out, strings[i].large.bytes, strings[i].large.length);
    }
}

void tc_vector_encode(const tc_vector *vector, size_t rows, tc_buffer *out)
{
    const size_t width = tc_type_of(vector->type)->width;
    const bool has_nulls = vector->nulls && memchr(vector->nulls, 1, rows);
    const bool is_constant = rows > 1 && repeats(vector->values, width, rows) &&
                             (!has_nulls || repeats(vector->nulls, 1, rows));
    const uint8_t flags = (uint8_t)((has_nulls ? HAS_NULLS : 0) | (is_constant ? IS_CONSTANT : 0));
    const size_t written = is_constant ? 1 : rows;

    tc_buffer_append(out, &flags, 1);
    if (has_nulls)
        tc_buffer_append(out, vector->nulls, written);
    if (tc_type_is_variable(vector->type))
        encode_strings(vector->values, written, out);
    else
        tc_buffer_append(out, vector->values, written * width);
}

void tc_batch_encode(const tc_batch *batch, tc_buffer *out)
{
    const uint32_t rows = (uint32_t)batch->rows;
    tc_buffer_append(out, &rows, sizeof rows);
    for (size_t i = 0; i < batch->width; i++)
        tc_vector_encode(&batch->columns[i], rows, out);
}

typedef struct {
    const char *at;
    size_t left;
} input;

static const char *take(input *in, size_t length)
{
    if (length > in->left)
        return NULL;
    in->at += length;
    in->left -= length;
    return in->at - length;
}

static bool copy_out(input *in, void *out, size_t length)
{
    const char *bytes = take(in, length);
    return bytes && memcpy(out, bytes, length);
}

static bool are_booleans(const uint8_t *bytes, size_t count)
{
    uint8_t seen = 0;
    for (size_t i = 0; i < count; i++)
        seen |= bytes[i];
    return seen <= 1;
}

static bool attach_strings(input *in, tc_string *strings, size_t rows)
{
    for (size_t i = 0; i < rows; i++) {
        const uint32_t length = tc_string_length(&strings[i]);
        if (length > TC_STRING_INLINE) {
            const char *bytes = take(in, length);
            if (!bytes)
                return false;
            strings[i] = tc_string_borrow(bytes, length);
        } else if (length < TC_STRING_INLINE) {
            __uint128_t head;
            memcpy(&head, &strings[i], sizeof head);
            if (head >> (8 * (sizeof length + length)) != 0)
                return false;
        }
    }
    return true;
}

static bool decode_vector(input *in, size_t rows, tc_builder *out, size_t column)
{
    tc_vector *vector = &out->batch.columns[column];
    const size_t width = tc_type_of(vector->type)->width;
    uint8_t flags;
    if (!copy_out(in, &flags, 1) || flags > (HAS_NULLS | IS_CONSTANT))
        return false;
    const size_t written = flags & IS_CONSTANT ? 1 : rows;

    vector->nulls = NULL;
    if (flags & HAS_NULLS) {
        uint8_t *nulls = tc_builder_nulls(out, column);
        if (!copy_out(in, nulls, written) || !are_booleans(nulls, written))
            return false;
    }
    if (!copy_out(in, vector->values, written * width))
        return false;
    for (size_t i = 0; vector->nulls && i < written; i++)
        if (vector->nulls[i])
            memset(tc_vector_at(vector, i), 0, width);
    if (tc_type_is_variable(vector->type) && !attach_strings(in, vector->values, written))
        return false;
    if (vector->type.id == TC_TYPE_BOOLEAN && !are_booleans(vector->values, written))
        return false;

    if (written < rows) {
        tc_values_fill(vector->values, width, rows - 1, tc_vector_at(vector, 1));
        if (vector->nulls)
            memset(vector->nulls, vector->nulls[0], rows);
    }
    return true;
}

static tc_status malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed column batch");
}

tc_status tc_vector_decode(const void *bytes, size_t length, size_t rows, tc_builder *out,
                           size_t column, size_t *used, tc_error *err)
{
    input in = {bytes, length};
    if (!decode_vector(&in, rows, out, column))
        return malformed(err);
    *used = length - in.left;
    return TC_OK;
}

tc_status tc_batch_decode(const void *bytes, size_t length, tc_builder *out, size_t *used,
                          tc_error *err)
{
    input in = {bytes, length};
    uint32_t rows;
    if (!copy_out(&in, &rows, sizeof rows) || rows > TC_BATCH_ROWS)
        return malformed(err);
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, rows, err));
    for (size_t i = 0; i < out->batch.width; i++)
        if (!decode_vector(&in, rows, out, i))
            return malformed(err);
    out->batch.rows = rows;
    *used = length - in.left;
    return TC_OK;
}
