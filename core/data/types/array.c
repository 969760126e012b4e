#include "data/types/array.h"

#include <math.h>

#include "data/value.h"

#define HEADER_BYTES 5

static size_t slot_width(const tc_type_info *element)
{
    return element->is_variable ? sizeof(uint32_t) : element->width;
}

static uint32_t load_word(const char *bytes)
{
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

static void store_word(char *bytes, size_t value)
{
    const uint32_t word = (uint32_t)value;
    memcpy(bytes, &word, sizeof word);
}

static void write_variable(const tc_string *strings, size_t count, char *ends)
{
    char *bytes = ends + count * sizeof(uint32_t);
    size_t used = 0;
    for (size_t i = 0; i < count; i++) {
        memcpy(bytes + used, tc_string_bytes(&strings[i]), tc_string_length(&strings[i]));
        used += tc_string_length(&strings[i]);
        store_word(ends + i * sizeof(uint32_t), used);
    }
}

/* NaNs are all equal, so they must all have the same bytes. */
static void write_fixed(const tc_vector *elements, size_t count, char *out)
{
    const size_t width = tc_type_of(elements->type)->width;
    for (size_t i = 0; i < count; i++) {
        const void *value = tc_vector_at(elements, i);
        const float real_nan = NAN;
        const double double_nan = NAN;
        if (elements->type.id == TC_TYPE_REAL && isnan(*(const float *)value))
            value = &real_nan;
        else if (elements->type.id == TC_TYPE_DOUBLE && isnan(*(const double *)value))
            value = &double_nan;
        memcpy(out + i * width, value, width);
    }
}

tc_status tc_array_make(const tc_vector *elements, size_t count, tc_arena *arena, tc_string *out,
                        tc_error *err)
{
    const tc_type_info *element = tc_type_of(elements->type);
    const size_t values_at = HEADER_BYTES + (count + 7) / 8;
    size_t length = values_at + count * slot_width(element);
    for (size_t i = 0; element->is_variable && i < count; i++)
        length += tc_string_length(tc_vector_at(elements, i));
    if (length > TC_MAX_VALUE_BYTES)
        return tc_fail_value_size(tc_array_type(elements->type), err);
    char *bytes = tc_arena_take(arena, length, 1, err);
    if (!bytes)
        return TC_ERR_MEMORY;

    memset(bytes, 0, values_at);
    bytes[0] = (char)elements->type.id;
    store_word(bytes + 1, count);
    for (size_t i = 0; elements->nulls && i < count; i++)
        ((uint8_t *)bytes)[HEADER_BYTES + i / 8] |= (uint8_t)(elements->nulls[i] << i % 8);
    if (element->is_variable)
        write_variable(elements->values, count, bytes + values_at);
    else
        write_fixed(elements, count, bytes + values_at);
    *out = tc_string_borrow(bytes, length);
    return TC_OK;
}

static tc_array open_any(const tc_string *cell)
{
    const char *bytes = tc_string_bytes(cell);
    const size_t length = tc_string_length(cell);
    const tc_array empty = {.element = &tc_types[TC_TYPE_NULL]};
    if (length < HEADER_BYTES || (uint8_t)bytes[0] >= TC_TYPE_COUNT || bytes[0] == TC_TYPE_ARRAY)
        return empty;
    const tc_type_info *element = &tc_types[(uint8_t)bytes[0]];
    const size_t count = load_word(bytes + 1), values_at = HEADER_BYTES + (count + 7) / 8;
    if (values_at + count * slot_width(element) > length)
        return empty;
    return (tc_array){count, element, (const uint8_t *)bytes + HEADER_BYTES, bytes + values_at,
                      bytes + length};
}

tc_array tc_array_open(tc_type type, const tc_string *cell)
{
    const tc_array array = open_any(cell);
    const tc_type_info *element = tc_type_of(tc_element_type(type));
    return array.element == element ? array : (tc_array){.element = element};
}

bool tc_array_get(const tc_array *array, size_t index, void *out)
{
    const char *slot = array->values + index * slot_width(array->element);
    if (array->nulls[index / 8] >> index % 8 & 1) {
        memset(out, 0, array->element->width);
        return false;
    }
    if (!array->element->is_variable) {
        memcpy(out, slot, array->element->width);
        return true;
    }
    const char *bytes = array->values + array->count * sizeof(uint32_t);
    const size_t end = TC_MIN(load_word(slot), (size_t)(array->end - bytes));
    const size_t start = index > 0 ? TC_MIN(load_word(slot - sizeof(uint32_t)), end) : 0;
    *(tc_string *)out = tc_string_borrow(bytes + start, end - start);
    return true;
}

int tc_compare_array(const void *a, const void *b)
{
    const tc_array left = open_any(a), right = open_any(b);
    for (size_t i = 0; left.element == right.element && i < TC_MIN(left.count, right.count); i++) {
        tc_value x, y;
        const bool has_x = tc_array_get(&left, i, &x.as), has_y = tc_array_get(&right, i, &y.as);
        const int order = has_x && has_y ? left.element->compare(&x.as, &y.as) : has_y - has_x;
        if (order != 0)
            return order;
    }
    return (left.count > right.count) - (left.count < right.count);
}

void tc_rank_array(const void *values, size_t count, uint64_t *ranks)
{
    for (size_t i = 0; i < count; i++) {
        const tc_array array = open_any((const tc_string *)values + i);
        tc_value first;
        ranks[i] = array.count > 0 ? UINT64_MAX : 0;
        if (array.count > 0 && tc_array_get(&array, 0, &first.as))
            array.element->rank(&first.as, 1, &ranks[i]);
    }
}
