#include "data/batch/builder.h"

/* One allocation holds everything: for each column its values, then its NULL flags. Capacities
 * are multiples of this, which keeps every column aligned. */
#define ROW_GRAIN 16

static size_t width_of(const tc_vector *vector)
{
    return tc_type_of(vector->type)->width;
}

tc_status tc_builder_init(tc_builder *builder, tc_memory *memory, const tc_schema *schema,
                          tc_error *err)
{
    *builder = (tc_builder){.strings.memory = memory};
    tc_vector *columns = tc_alloc_zeroed(memory, schema->count, sizeof *columns, err);
    if (!columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++)
        columns[i].type = schema->fields[i].type;
    builder->batch = (tc_batch){.width = schema->count, .columns = columns};
    return tc_builder_reserve(builder, 1, err);
}

void tc_builder_release(tc_builder *builder)
{
    tc_arena_release(&builder->strings);
    tc_free(builder->storage);
    tc_free(builder->batch.columns);
    *builder = (tc_builder){0};
}

void tc_builder_clear(tc_builder *builder)
{
    builder->batch.rows = 0;
    for (size_t i = 0; i < builder->batch.width; i++)
        builder->batch.columns[i].nulls = NULL;
    tc_arena_clear(&builder->strings);
}

static size_t row_bytes(const tc_builder *builder)
{
    size_t bytes = 0;
    for (size_t i = 0; i < builder->batch.width; i++)
        bytes += width_of(&builder->batch.columns[i]) + 1;
    return bytes;
}

size_t tc_builder_bytes(const tc_builder *builder)
{
    const tc_arena *strings = &builder->strings;
    const size_t unused = strings->blocks ? (size_t)(strings->end - strings->next) : 0;
    return builder->batch.rows * row_bytes(builder) + strings->bytes - unused;
}

static uint8_t *null_room(const tc_vector *column, size_t capacity)
{
    return (uint8_t *)column->values + capacity * width_of(column);
}

tc_status tc_builder_reserve(tc_builder *builder, size_t rows, tc_error *err)
{
    if (rows <= builder->capacity)
        return TC_OK;
    const size_t wanted = TC_MAX(rows, builder->capacity * 2), kept = builder->batch.rows;
    const size_t capacity = (wanted + ROW_GRAIN - 1) / ROW_GRAIN * ROW_GRAIN;
    char *storage = tc_alloc(builder->strings.memory, capacity, row_bytes(builder), err);
    if (!storage)
        return TC_ERR_MEMORY;

    char *next = storage;
    for (size_t i = 0; i < builder->batch.width; i++) {
        tc_vector *column = &builder->batch.columns[i];
        const tc_vector old = *column;
        column->values = next;
        next += capacity * (width_of(column) + 1);
        if (kept > 0)
            memcpy(column->values, old.values, kept * width_of(column));
        if (old.nulls) {
            column->nulls = memcpy(null_room(column, capacity), old.nulls, kept);
            memset(column->nulls + kept, 0, capacity - kept);
        }
    }
    tc_free(builder->storage);
    builder->storage = storage;
    builder->capacity = capacity;
    return TC_OK;
}

uint8_t *tc_builder_nulls(tc_builder *builder, size_t column)
{
    tc_vector *vector = &builder->batch.columns[column];
    if (!vector->nulls)
        vector->nulls = memset(null_room(vector, builder->capacity), 0, builder->capacity);
    return vector->nulls;
}

void tc_builder_put_null(tc_builder *builder, size_t column, size_t row)
{
    const tc_vector *vector = &builder->batch.columns[column];
    tc_builder_nulls(builder, column)[row] = 1;
    memset(tc_vector_at(vector, row), 0, width_of(vector));
}

void tc_builder_put_borrowed(tc_builder *builder, size_t column, size_t row, const tc_vector *from,
                             const uint32_t *picks, size_t count)
{
    const tc_vector *to = &builder->batch.columns[column];
    if (count == 0)
        return;
    if (picks)
        tc_values_pick(from->values, width_of(to), picks, count, tc_vector_at(to, row));
    else
        memcpy(tc_vector_at(to, row), from->values, count * width_of(to));

    if (from->nulls && picks)
        tc_values_pick(from->nulls, 1, picks, count, tc_builder_nulls(builder, column) + row);
    else if (from->nulls)
        memcpy(tc_builder_nulls(builder, column) + row, from->nulls, count);
    else if (to->nulls)
        memset(to->nulls + row, 0, count);
}

static tc_status keep_strings(tc_builder *builder, size_t column, size_t row, size_t count,
                              tc_error *err)
{
    const tc_vector *vector = &builder->batch.columns[column];
    if (!tc_type_is_variable(vector->type))
        return TC_OK;
    return tc_strings_keep(tc_vector_at(vector, row), count, &builder->strings, err);
}

tc_status tc_builder_put(tc_builder *builder, size_t column, size_t row, const tc_vector *from,
                         const uint32_t *picks, size_t count, tc_error *err)
{
    tc_builder_put_borrowed(builder, column, row, from, picks, count);
    return keep_strings(builder, column, row, count, err);
}

tc_status tc_builder_fill(tc_builder *builder, size_t column, size_t row, const tc_vector *from,
                          size_t from_row, size_t count, tc_error *err)
{
    const tc_vector *to = &builder->batch.columns[column];
    const bool is_null = tc_vector_is_null(from, from_row);
    tc_values_fill(tc_vector_at(from, from_row), width_of(to), count, tc_vector_at(to, row));
    if (is_null || to->nulls)
        memset(tc_builder_nulls(builder, column) + row, is_null, count);
    return keep_strings(builder, column, row, count, err);
}

static tc_status append(tc_builder *builder, const tc_batch *rows, size_t first,
                        const uint32_t *picks, size_t count, tc_error *err)
{
    TC_TRY(tc_builder_reserve(builder, builder->batch.rows + count, err));
    for (size_t i = 0; i < builder->batch.width; i++) {
        const tc_vector from = tc_vector_from(&rows->columns[i], first);
        TC_TRY(tc_builder_put(builder, i, builder->batch.rows, &from, picks, count, err));
    }
    builder->batch.rows += count;
    return TC_OK;
}

tc_status tc_builder_append(tc_builder *builder, const tc_batch *rows, size_t first, size_t count,
                            tc_error *err)
{
    return append(builder, rows, first, NULL, count, err);
}

tc_status tc_builder_append_picked(tc_builder *builder, const tc_batch *rows, const uint32_t *picks,
                                   size_t count, tc_error *err)
{
    return append(builder, rows, 0, picks, count, err);
}

tc_status tc_builder_append_values(tc_builder *builder, const tc_value *row, tc_error *err)
{
    TC_TRY(tc_builder_reserve(builder, builder->batch.rows + 1, err));
    for (size_t i = 0; i < builder->batch.width; i++) {
        const tc_vector from = tc_value_vector(&row[i]);
        TC_TRY(tc_builder_put(builder, i, builder->batch.rows, &from, NULL, 1, err));
    }
    builder->batch.rows++;
    return TC_OK;
}

tc_status tc_builder_select(tc_builder *builder, const tc_batch *rows, const uint32_t *picks,
                            size_t count, tc_error *err)
{
    tc_builder_clear(builder);
    TC_TRY(tc_builder_reserve(builder, count, err));
    for (size_t i = 0; i < builder->batch.width; i++)
        tc_builder_put_borrowed(builder, i, 0, &rows->columns[i], picks, count);
    builder->batch.rows = count;
    return TC_OK;
}
