#include "output/parquet/leaf.h"

#include "data/numeric/decimal.h"
#include "data/types/array.h"

/* A page ends with the row that reaches either. */
#define PAGE_LEVELS 16384
#define PAGE_STRING_BYTES ((size_t)1 << 20)
#define LARGEINT_DIGITS 38

static const struct {
    bool is_known;
    tc_parquet_physical_type physical;
    tc_parquet_annotation annotation;
} native[TC_TYPE_COUNT] = {
    [TC_TYPE_BOOLEAN] = {true, .physical = TC_PARQUET_BOOLEAN},
    [TC_TYPE_INT8] = {true, TC_PARQUET_INT32, {TC_LOGICAL_INTEGER, .bits = 8}},
    [TC_TYPE_INT16] = {true, TC_PARQUET_INT32, {TC_LOGICAL_INTEGER, .bits = 16}},
    [TC_TYPE_INT32] = {true, .physical = TC_PARQUET_INT32},
    [TC_TYPE_INT64] = {true, .physical = TC_PARQUET_INT64},
    [TC_TYPE_REAL] = {true, .physical = TC_PARQUET_FLOAT},
    [TC_TYPE_DOUBLE] = {true, .physical = TC_PARQUET_DOUBLE},
    [TC_TYPE_STRING] = {true, TC_PARQUET_BYTE_ARRAY, {.kind = TC_LOGICAL_STRING}},
    [TC_TYPE_JSONB] = {true, TC_PARQUET_BYTE_ARRAY, {.kind = TC_LOGICAL_JSON}},
    [TC_TYPE_BYTEA] = {true, .physical = TC_PARQUET_BYTE_ARRAY},
    [TC_TYPE_DATE] = {true, TC_PARQUET_INT32, {.kind = TC_LOGICAL_DATE}},
    [TC_TYPE_TIME] = {true, TC_PARQUET_INT64, {TC_LOGICAL_TIME, .unit = TC_PARQUET_MICROS}},
    [TC_TYPE_TIMESTAMP] = {true,
                           TC_PARQUET_INT64,
                           {TC_LOGICAL_TIMESTAMP, .unit = TC_PARQUET_MICROS}},
    [TC_TYPE_TIMESTAMPTZ] = {true,
                             TC_PARQUET_INT64,
                             {TC_LOGICAL_TIMESTAMP, TC_PARQUET_MICROS, .is_instant = true}},
    [TC_TYPE_TIMESTAMP_NS] = {true,
                              TC_PARQUET_INT64,
                              {TC_LOGICAL_TIMESTAMP, .unit = TC_PARQUET_NANOS}},
};

tc_leaf_type tc_leaf_type_of(const char *name, tc_type type)
{
    const bool is_list = type.id == TC_TYPE_ARRAY;
    const tc_type own = is_list ? tc_element_type(type) : type;
    const size_t width = tc_type_of(own)->width;
    tc_leaf_type out = {name, type, own, .is_list = is_list};
    if (tc_type_of(own)->family == TC_FAMILY_DECIMAL) {
        out.physical = width == 4   ? TC_PARQUET_INT32
                       : width == 8 ? TC_PARQUET_INT64
                                    : TC_PARQUET_FIXED_LEN_BYTE_ARRAY;
        out.length = width > 8 ? (uint32_t)width : 0;
        out.is_noted = own.id == TC_TYPE_INT128;
        out.annotation = (tc_parquet_annotation){
            TC_LOGICAL_DECIMAL, .precision = out.is_noted ? LARGEINT_DIGITS : own.precision,
            .scale = own.scale};
    } else if (type.id == TC_TYPE_GEOMETRY) {
        out.physical = TC_PARQUET_BYTE_ARRAY;
    } else {
        out.is_printed = !native[own.id].is_known;
        out.is_noted = out.is_printed && own.id != TC_TYPE_NULL;
        out.physical = native[out.is_printed ? TC_TYPE_STRING : own.id].physical;
        out.annotation = native[out.is_printed ? TC_TYPE_STRING : own.id].annotation;
    }
    return out;
}

/* These two set the levels, and give the values that are not NULL, still of their SQL type. */

static tc_status flatten(tc_leaf *leaf, const tc_vector *column, size_t rows, tc_leaf_position *end,
                         tc_error *err)
{
    const size_t width = tc_type_of(column->type)->width;
    *end = (tc_leaf_position){rows, rows, rows};
    leaf->values = column->values;
    if (!column->nulls || !memchr(column->nulls, 1, rows))
        return TC_OK;
    uint32_t *levels = tc_arena_take(&leaf->arena, 2 * rows * sizeof *levels, 16, err);
    void *values = tc_arena_take(&leaf->arena, rows * width, 16, err);
    if (!levels || !values)
        return TC_ERR_MEMORY;
    uint32_t *picks = levels + rows;
    size_t count = 0;
    for (uint32_t row = 0; row < rows; row++) {
        picks[count] = row;
        count += levels[row] = !column->nulls[row];
    }
    tc_values_pick(column->values, width, picks, count, values);
    leaf->values = values;
    leaf->definitions = levels;
    end->value = count;
    return TC_OK;
}

static tc_status flatten_lists(tc_leaf *leaf, const tc_vector *column, size_t rows,
                               tc_leaf_position *end, tc_error *err)
{
    const size_t width = tc_type_of(tc_element_type(column->type))->width;
    const tc_string *cells = column->values;
    size_t count = 0;
    for (size_t row = 0; row < rows; row++)
        count += TC_MAX(tc_array_open(column->type, &cells[row]).count, 1);
    uint32_t *definitions = tc_arena_alloc(&leaf->arena, count, sizeof *definitions, err);
    uint32_t *repetitions = tc_arena_alloc(&leaf->arena, count, sizeof *repetitions, err);
    char *values = tc_arena_alloc(&leaf->arena, count, width, err);
    if (!definitions || !repetitions || !values)
        return TC_ERR_MEMORY;
    for (*end = (tc_leaf_position){0}; end->row < rows; end->row++) {
        const tc_array array = tc_array_open(column->type, &cells[end->row]);
        if (array.count == 0)
            definitions[end->level++] =
                tc_vector_is_null(column, end->row) ? 0 : TC_LEVEL_OF_EMPTY_LIST;
        for (size_t i = 0; i < array.count; i++) {
            const bool is_present = tc_array_get(&array, i, values + end->value * width);
            end->value += is_present;
            repetitions[end->level] = i > 0;
            definitions[end->level++] = is_present ? TC_LEVEL_OF_ELEMENT : TC_LEVEL_OF_NULL_ELEMENT;
        }
    }
    leaf->values = values;
    leaf->definitions = definitions;
    leaf->repetitions = repetitions;
    return TC_OK;
}

static tc_status print_value(const tc_leaf_type *type, const void *value, tc_buffer *text,
                             tc_arena *arena, tc_string *out, tc_error *err)
{
    tc_buffer_clear(text);
    tc_type_print(type->value_type, value, NULL, text);
    return tc_type_keep(TC_TYPE(STRING), text, arena, out, err);
}

static tc_status to_big_endian(const tc_leaf_type *type, const char *value, tc_arena *arena,
                               tc_string *out, tc_error *err)
{
    const __int128_t large = type->is_noted ? tc_int128_load(value, type->length) : 0;
    if (large >= tc_wide_tens[LARGEINT_DIGITS] || large <= -tc_wide_tens[LARGEINT_DIGITS]) {
        tc_error_set_as(
            err, TC_ERR_DATA, TC_SQLSTATE_NUMERIC_VALUE_OUT_OF_RANGE,
            "column \"%s\" has a value of more than %d digits, the most of a LARGEINT in Parquet",
            type->name, LARGEINT_DIGITS);
        tc_error_hint(err, "cast it to STRING or DECIMAL(39,0)");
        return TC_ERR_DATA;
    }
    char *bytes = tc_arena_take(arena, type->length, 1, err);
    if (!bytes)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < type->length; i++)
        bytes[i] = value[type->length - 1 - i];
    *out = tc_string_borrow(bytes, type->length);
    return TC_OK;
}

static tc_status make_physical(tc_leaf *leaf, const tc_leaf_type *type, size_t count, tc_error *err)
{
    const size_t width = tc_type_of(type->value_type)->width;
    const size_t wanted = tc_parquet_physical_width(type->physical);
    if (width == wanted && !type->is_printed && type->length == 0)
        return TC_OK;
    const char *from = leaf->values;
    void *out = tc_arena_take(&leaf->arena, count * wanted, 16, err);
    tc_buffer text = {.memory = leaf->arena.memory};
    tc_status status = out ? TC_OK : TC_ERR_MEMORY;
    for (size_t i = 0; status == TC_OK && i < count; i++, from += width) {
        if (type->is_printed)
            status = print_value(type, from, &text, &leaf->arena, (tc_string *)out + i, err);
        else if (type->length > 0)
            status = to_big_endian(type, from, &leaf->arena, (tc_string *)out + i, err);
        else
            ((int32_t *)out)[i] = (int32_t)tc_integer_load(from, width);
    }
    tc_buffer_release(&text);
    leaf->values = out;
    return status;
}

/* Where the page after the one at `at` starts. */
static tc_leaf_position find_page_end(const tc_leaf *leaf, const tc_leaf_type *type,
                                      tc_leaf_position at, tc_leaf_position end)
{
    const tc_string *strings = type->physical == TC_PARQUET_BYTE_ARRAY ? leaf->values : NULL;
    const uint32_t present = type->is_list ? TC_LEVEL_OF_ELEMENT : 1;
    const size_t full = TC_MIN(at.level + PAGE_LEVELS, end.level);
    if (!strings && !leaf->definitions)
        return (tc_leaf_position){full, full, full};
    for (size_t bytes = 0; at.level < end.level; at.level++) {
        const bool starts_row = !leaf->repetitions || leaf->repetitions[at.level] == 0;
        if (starts_row && (at.level >= full || bytes >= PAGE_STRING_BYTES))
            break;
        at.row += starts_row;
        if (!leaf->definitions || leaf->definitions[at.level] == present) {
            bytes += strings ? tc_string_length(&strings[at.value]) : 0;
            at.value++;
        }
    }
    return at;
}

static tc_status cut_pages(tc_leaf *leaf, const tc_leaf_type *type, tc_leaf_position end,
                           tc_error *err)
{
    size_t bytes = 0;
    for (size_t i = 0; type->physical == TC_PARQUET_BYTE_ARRAY && i < end.value; i++)
        bytes += tc_string_length((const tc_string *)leaf->values + i);
    const size_t most = end.level / PAGE_LEVELS + bytes / PAGE_STRING_BYTES + 1;
    if (!(leaf->pages = tc_arena_alloc(&leaf->arena, most + 1, sizeof *leaf->pages, err)))
        return TC_ERR_MEMORY;
    for (tc_leaf_position *at = leaf->pages; at->level < end.level; at++, leaf->page_count++)
        at[1] = find_page_end(leaf, type, at[0], end);
    return TC_OK;
}

tc_status tc_leaf_fill(tc_leaf *leaf, const tc_leaf_type *type, const tc_vector *column,
                       size_t rows, tc_error *err)
{
    tc_leaf_position end;
    tc_arena_clear(&leaf->arena);
    *leaf = (tc_leaf){.arena = leaf->arena};
    TC_TRY((type->is_list ? flatten_lists : flatten)(leaf, column, rows, &end, err));
    TC_TRY(make_physical(leaf, type, end.value, err));
    return cut_pages(leaf, type, end, err);
}
