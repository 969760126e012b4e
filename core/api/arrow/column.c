#include "api/arrow/layout.h"
#include "base/text/utf8.h"
#include "data/numeric/decimal.h"
#include "data/numeric/half.h"
#include "data/types/array.h"

#define VIEW_FIRST_DATA_BUFFER 2

static bool bit_at(const uint8_t *bits, int64_t index)
{
    return bits[index >> 3] >> (index & 7) & 1;
}

static const uint8_t *validity_of(const struct ArrowArray *array)
{
    return array->null_count != 0 ? array->buffers[0] : NULL;
}

bool tc_arrow_has_nulls(const struct ArrowArray *array, int64_t first, size_t count)
{
    const uint8_t *validity = validity_of(array);
    const int64_t end = array->offset + first + (int64_t)count;
    for (int64_t at = array->offset + first; validity && at < end; at++) {
        if (at % 8 == 0 && validity[at / 8] == UINT8_MAX)
            at += 7;
        else if (!bit_at(validity, at))
            return true;
    }
    return false;
}

bool tc_arrow_column_fits(const tc_arrow_column *column, const struct ArrowArray *array,
                          int64_t rows)
{
    int64_t end;
    if (!array || array->offset < 0 || array->length < rows ||
        __builtin_add_overflow(array->offset, array->length, &end))
        return false;
    const tc_arrow_layout layout = column->layout;
    if (layout == TC_ARROW_NULL || array->length == 0)
        return true;
    const int64_t buffers = layout == TC_ARROW_FIXED_LIST                                 ? 1
                            : layout == TC_ARROW_STRING || layout == TC_ARROW_STRING_VIEW ? 3
                                                                                          : 2;
    if (array->n_buffers < buffers || !array->buffers || (buffers > 1 && !array->buffers[1]))
        return false;
    if (layout == TC_ARROW_DICTIONARY)
        return tc_arrow_column_fits(column->inner, array->dictionary, 0);
    int64_t items;
    return !column->inner || (array->n_children == 1 && array->children &&
                              !__builtin_mul_overflow(end, column->factor, &items) &&
                              tc_arrow_column_fits(column->inner, array->children[0], items));
}

/* One cell on its way. Its slot counts from the start of the buffers, which may be unaligned. */
typedef struct {
    const tc_arrow_column *column;
    const struct ArrowArray *array;
    int64_t slot;
    tc_arena *arena;
} cell;

static const char *bytes_of(const cell *from)
{
    return (const char *)from->array->buffers[1] + (size_t)from->slot * from->column->width;
}

/* Of the slot that lies `ahead` of the cell's. */
static uint64_t unsigned_at(const cell *from, int64_t ahead)
{
    const size_t width = from->column->width;
    const char *bytes = bytes_of(from) + (size_t)ahead * width;
    uint64_t value = 0;
    if (width == sizeof(uint64_t))
        memcpy(&value, bytes, sizeof(uint64_t));
    else if (width == sizeof(uint32_t))
        memcpy(&value, bytes, sizeof(uint32_t));
    else
        memcpy(&value, bytes, width);
    return value;
}

static int64_t signed_at(const cell *from, int64_t ahead)
{
    const size_t spare = 64 - 8 * from->column->width;
    return (int64_t)(unsigned_at(from, ahead) << spare) >> spare;
}

static tc_status fail_malformed(const char *what, tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "the Arrow array is malformed: %s is out of bounds", what);
}

static tc_status fail_range(const cell *from, tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "the value is out of the range of %s",
                   tc_type_name(from->column->type));
}

static tc_status read_decimal(const cell *from, void *out, tc_error *err)
{
    _Alignas(16) char aligned[TC_WIDEST_VALUE];
    tc_wide value;
    memcpy(aligned, bytes_of(from), from->column->width);
    tc_wide_load(&value, aligned, from->column->width);
    return tc_decimal_store(from->column->type, &value, out) ? TC_OK : fail_range(from, err);
}

static tc_status read_fine_time(const cell *from, void *out, tc_error *err)
{
    const int64_t value = signed_at(from, 0), factor = from->column->factor;
    const bool is_date = from->column->type.id == TC_TYPE_DATE;
    if (value % factor != 0) {
        tc_error_set(err, TC_ERR_DATA, "the value has finer digits than %s holds",
                     tc_type_name(from->column->type));
        tc_error_hint(err, "%s",
                      is_date ? "cast the column to a timestamp first"
                              : "round it to microseconds, or take the time zone off the column");
        return TC_ERR_DATA;
    }
    if (!is_date)
        *(int64_t *)out = value / factor;
    else if (__builtin_add_overflow(value / factor, 0, (int32_t *)out))
        return fail_range(from, err);
    return TC_OK;
}

static tc_status scale(const cell *from, int64_t *out, tc_error *err)
{
    return __builtin_mul_overflow(signed_at(from, 0), from->column->factor, out)
               ? fail_range(from, err)
               : TC_OK;
}

static tc_status borrow_text(const cell *from, const char *bytes, size_t length, tc_string *out,
                             tc_error *err)
{
    if (length > TC_MAX_VALUE_BYTES)
        return tc_fail_value_size(from->column->type, err);
    if (from->column->type.id == TC_TYPE_STRING && !tc_utf8_is_valid(bytes, length))
        return tc_fail(err, TC_ERR_DATA, "the text is not UTF-8");
    /* In place: a short string that is put together elsewhere stalls on its way here. */
    if (length > TC_STRING_INLINE)
        *out = tc_string_borrow(bytes, length);
    else
        memcpy(out->small.bytes, bytes, out->small.length = (uint32_t)length);
    return TC_OK;
}

static tc_status read_string(const cell *from, tc_string *out, tc_error *err)
{
    const struct ArrowArray *array = from->array;
    const char *bytes = array->buffers[2];
    const int64_t start = signed_at(from, 0), end = signed_at(from, 1);
    if (start == end)
        return TC_OK;
    if (!bytes || start < 0 || end < start ||
        end > signed_at(from, array->offset + array->length - from->slot))
        return fail_malformed("an offset", err);
    return borrow_text(from, bytes + start, (size_t)(end - start), out, err);
}

static tc_status read_string_view(const cell *from, tc_string *out, tc_error *err)
{
    const struct ArrowArray *array = from->array;
    struct {
        uint32_t length, prefix, buffer, start;
    } view;
    memcpy(&view, bytes_of(from), sizeof view);
    if (view.length <= TC_STRING_INLINE)
        return borrow_text(from, bytes_of(from) + sizeof view.length, view.length, out, err);

    const int64_t buffer = VIEW_FIRST_DATA_BUFFER + (int64_t)view.buffer;
    const char *sizes = array->buffers[array->n_buffers - 1];
    int64_t size = 0;
    if (buffer < array->n_buffers - 1 && sizes && array->buffers[buffer])
        memcpy(&size, sizes + view.buffer * sizeof size, sizeof size);
    if ((int64_t)view.start + view.length > size)
        return fail_malformed("a string view", err);
    return borrow_text(from, (const char *)array->buffers[buffer] + view.start, view.length, out,
                       err);
}

static tc_status read_list(const cell *from, tc_string *out, tc_error *err)
{
    const tc_arrow_column *column = from->column;
    const struct ArrowArray *all = from->array->children[0];
    const bool is_fixed = column->layout == TC_ARROW_FIXED_LIST;
    const int64_t start = is_fixed ? from->slot * column->factor : signed_at(from, 0);
    const int64_t end = is_fixed ? start + column->factor : signed_at(from, 1);
    if (start < 0 || end < start || end > all->length)
        return fail_malformed("an offset", err);
    const size_t count = (size_t)(end - start);
    size_t done;
    tc_vector items = {.type = tc_element_type(column->type)};
    if (count > 0)
        TC_TRY(tc_arrow_column_read(column->inner, all, start, count, from->arena, &items, &done,
                                    err));
    if (items.type.id == TC_TYPE_NULL) {
        items.type = tc_element_type(column->type);
        if (!(items.values = tc_arena_alloc(from->arena, count, sizeof(tc_string), err)))
            return TC_ERR_MEMORY;
    }
    return tc_array_make(&items, count, from->arena, out, err);
}

static tc_status read_cell(const cell *from, void *out, uint8_t *is_null, tc_error *err);

/* Negative if the dictionary has no such entry. */
static int64_t entry_at(const cell *from, int64_t ahead)
{
    const int64_t index = from->column->has_unsigned_indexes ? (int64_t)unsigned_at(from, ahead)
                                                             : signed_at(from, ahead);
    return index < from->array->dictionary->length ? index : -1;
}

static tc_status read_entry(const cell *from, void *out, uint8_t *is_null, tc_error *err)
{
    const struct ArrowArray *entries = from->array->dictionary;
    const int64_t index = entry_at(from, 0);
    if (index < 0)
        return fail_malformed("a dictionary index", err);
    return read_cell(&(cell){from->column->inner, entries, entries->offset + index, from->arena},
                     out, is_null, err);
}

/* *out is zero before. */
static tc_status read_cell(const cell *from, void *out, uint8_t *is_null, tc_error *err)
{
    const tc_arrow_column *column = from->column;
    const uint8_t *validity = column->layout == TC_ARROW_NULL ? NULL : validity_of(from->array);
    tc_interval *interval = out;
    if (validity && !bit_at(validity, from->slot)) {
        *is_null = true;
        return TC_OK;
    }
    switch (column->layout) {
    case TC_ARROW_NULL:
        *is_null = true;
        break;
    case TC_ARROW_PLAIN:
    case TC_ARROW_UNSIGNED:
        TC_BY_WIDTH(column->width, memcpy(out, bytes_of(from), WIDTH));
        break;
    case TC_ARROW_BOOLEAN:
        *(uint8_t *)out = bit_at(from->array->buffers[1], from->slot);
        break;
    case TC_ARROW_HALF:
        *(float *)out = tc_half_to_float((uint16_t)unsigned_at(from, 0));
        break;
    case TC_ARROW_DECIMAL:
        return read_decimal(from, out, err);
    case TC_ARROW_FINE_TIME:
        return read_fine_time(from, out, err);
    case TC_ARROW_COARSE_TIME:
        return scale(from, out, err);
    case TC_ARROW_DURATION:
        return scale(from, &interval->nanos, err);
    case TC_ARROW_MONTHS:
        interval->months = (int32_t)signed_at(from, 0);
        break;
    case TC_ARROW_DAY_TIME:
        interval->days = (int32_t)signed_at(from, 0);
        interval->nanos = (signed_at(from, 0) >> 32) * 1000000;
        break;
    case TC_ARROW_STRING:
        return read_string(from, out, err);
    case TC_ARROW_STRING_VIEW:
        return read_string_view(from, out, err);
    case TC_ARROW_LIST:
    case TC_ARROW_FIXED_LIST:
        return read_list(from, out, err);
    case TC_ARROW_DICTIONARY:
        return read_entry(from, out, is_null, err);
    }
    return TC_OK;
}

/* `nulls` is zero before. */
static void copy_plain(const cell *from, size_t count, char *values, uint8_t *nulls)
{
    const uint8_t *validity = validity_of(from->array);
    const size_t width = from->column->width;
    memcpy(values, bytes_of(from), count * width);
    for (size_t i = 0; validity && i < count; i++)
        if ((nulls[i] = !bit_at(validity, from->slot + (int64_t)i)))
            TC_BY_WIDTH(width, memset(values + i * WIDTH, 0, WIDTH));
}

static tc_status read_cells(cell from, size_t count, char *values, uint8_t *nulls, size_t *done,
                            tc_error *err)
{
    const size_t width = tc_type_of(from.column->type)->width;
    for (*done = 0; *done < count; ++*done, from.slot++)
        TC_TRY(read_cell(&from, values + *done * width, &nulls[*done], err));
    return TC_OK;
}

/* Converts each entry of a small dictionary once. Any fault is left for read_cells, which knows
 * whether a row meets it. */
static tc_status look_up(const cell *from, size_t count, char *values, uint8_t *nulls, size_t *done,
                         tc_error *err)
{
    const struct ArrowArray *dictionary = from->array->dictionary;
    const uint8_t *validity = validity_of(from->array);
    const size_t width = tc_type_of(from->column->type)->width;
    if (dictionary->length == 0 || (size_t)dictionary->length > count)
        return read_cells(*from, count, values, nulls, done, err);
    tc_vector entries;
    const tc_status status =
        tc_arrow_column_read(from->column->inner, dictionary, 0, (size_t)dictionary->length,
                             from->arena, &entries, &(size_t){0}, err);
    if (status != TC_OK)
        return status == TC_ERR_MEMORY ? status
                                       : read_cells(*from, count, values, nulls, done, err);
    for (size_t i = 0; i < count; i++) {
        if ((nulls[i] = validity && !bit_at(validity, from->slot + (int64_t)i)))
            continue;
        const int64_t index = entry_at(from, (int64_t)i);
        if (index < 0)
            return read_cells(*from, count, values, nulls, done, err);
        nulls[i] = tc_vector_is_null(&entries, (size_t)index);
        TC_BY_WIDTH(width, memcpy(values + i * WIDTH,
                                  (const char *)entries.values + (size_t)index * WIDTH, WIDTH));
    }
    return TC_OK;
}

tc_status tc_arrow_column_read(const tc_arrow_column *column, const struct ArrowArray *array,
                               int64_t first, size_t count, tc_arena *arena, tc_vector *out,
                               size_t *done, tc_error *err)
{
    const size_t width = tc_type_of(column->type)->width;
    const cell from = {column, array, array->offset + first, arena};
    *done = 0;
    /* Arrow leaves anything under a NULL, whereas we need zeros there. */
    if (column->layout == TC_ARROW_PLAIN &&
        (uintptr_t)bytes_of(&from) % TC_MIN(width, sizeof(int64_t)) == 0 &&
        !tc_arrow_has_nulls(array, first, count)) {
        *out = (tc_vector){column->type, (void *)bytes_of(&from), NULL};
        return TC_OK;
    }
    char *values = tc_arena_alloc(arena, count, width + 1, err);
    if (!values)
        return TC_ERR_MEMORY;
    uint8_t *nulls = (uint8_t *)values + count * width;
    if (column->layout == TC_ARROW_PLAIN)
        copy_plain(&from, count, values, nulls);
    else if (column->layout == TC_ARROW_DICTIONARY)
        TC_TRY(look_up(&from, count, values, nulls, done, err));
    else
        TC_TRY(read_cells(from, count, values, nulls, done, err));
    *out = (tc_vector){column->type, values, memchr(nulls, 1, count) ? nulls : NULL};
    return TC_OK;
}
