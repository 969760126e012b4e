#include "data/batch.h"

int tc_vector_compare(const tc_vector *a, size_t a_row, const tc_vector *b, size_t b_row)
{
    const bool a_is_null = tc_vector_is_null(a, a_row), b_is_null = tc_vector_is_null(b, b_row);
    if (a_is_null || b_is_null)
        return a_is_null - b_is_null;
    return tc_type_of(a->type)->compare(tc_vector_at(a, a_row), tc_vector_at(b, b_row));
}

static inline void pick(const char *restrict values, size_t width, const uint32_t *rows,
                        size_t count, char *restrict out)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, values + (size_t)rows[i] * width, width);
}

void tc_values_pick(const void *values, size_t width, const uint32_t *rows, size_t count, void *out)
{
    TC_BY_WIDTH(width, pick(values, WIDTH, rows, count, out));
}

static inline void fill(const char *restrict value, size_t width, size_t count, char *restrict out)
{
    for (size_t i = 0; i < count; i++)
        memcpy(out + i * width, value, width);
}

void tc_values_fill(const void *value, size_t width, size_t count, void *out)
{
    TC_BY_WIDTH(width, fill(value, WIDTH, count, out));
}

tc_status tc_strings_keep(tc_string *strings, size_t count, tc_arena *arena, tc_error *err)
{
    const char *last = "", *last_copy = "";
    size_t last_length = 0;
    for (size_t i = 0; i < count; i++) {
        if (tc_string_is_inline(&strings[i]))
            continue;
        /* Neighbours that share their bytes go on sharing them. */
        if (strings[i].large.bytes != last || strings[i].large.length != last_length) {
            last = strings[i].large.bytes;
            last_length = strings[i].large.length;
            char *copy = tc_arena_take(arena, last_length, 1, err);
            if (!copy)
                return TC_ERR_MEMORY;
            last_copy = memcpy(copy, last, last_length);
        }
        strings[i].large.bytes = last_copy;
    }
    return TC_OK;
}

void tc_batch_slice(const tc_batch *batch, size_t first, size_t count, tc_batch *out)
{
    for (size_t i = 0; i < batch->width; i++)
        out->columns[i] = tc_vector_from(&batch->columns[i], first);
    out->width = batch->width;
    out->rows = count;
}

size_t tc_batch_bytes(const tc_batch *batch)
{
    size_t bytes = 0;
    for (size_t i = 0; i < batch->width; i++) {
        const tc_vector *column = &batch->columns[i];
        bytes += batch->rows * (tc_type_of(column->type)->width + (column->nulls != NULL));
        if (!tc_type_is_variable(column->type))
            continue;
        const tc_string *strings = column->values;
        for (size_t row = 0; row < batch->rows; row++)
            bytes += tc_string_is_inline(&strings[row]) ? 0 : tc_string_length(&strings[row]);
    }
    return bytes;
}

static void *copy_bytes(const void *bytes, size_t length, tc_arena *arena, tc_error *err)
{
    void *copy = tc_arena_take(arena, length, 16, err);
    if (copy && length > 0)
        memcpy(copy, bytes, length);
    return copy;
}

tc_status tc_batch_copy(const tc_batch *batch, tc_arena *arena, tc_batch *out, tc_error *err)
{
    const size_t rows = batch->rows;
    tc_vector *columns = copy_bytes(batch->columns, batch->width * sizeof *columns, arena, err);
    if (!columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < batch->width; i++) {
        tc_vector *column = &columns[i];
        if (column->nulls && !memchr(column->nulls, 1, rows))
            column->nulls = NULL;
        if (column->nulls && !(column->nulls = copy_bytes(column->nulls, rows, arena, err)))
            return TC_ERR_MEMORY;
        column->values =
            copy_bytes(column->values, rows * tc_type_of(column->type)->width, arena, err);
        if (!column->values)
            return TC_ERR_MEMORY;
        if (tc_type_is_variable(column->type))
            TC_TRY(tc_strings_keep(column->values, rows, arena, err));
    }
    *out = (tc_batch){rows, batch->width, columns};
    return TC_OK;
}
