#include "store/keys/key_range.h"

/* Two negations, and the comparisons under them. */
#define TESTS_PER_COLUMN 4

bool tc_type_holds_int64(tc_type type)
{
    const tc_type_info *info = tc_type_of(type);
    return type.id == TC_TYPE_INT64 ||
           (info->family == TC_FAMILY_TIME && info->width == sizeof(int64_t));
}

tc_status tc_key_range_init(tc_key_range *range, const tc_schema *schema, const tc_unique_key *key,
                            tc_arena *arena, tc_error *err)
{
    *range = (tc_key_range){.schema = schema, .key = key};
    range->columns = tc_arena_alloc(arena, key->count, sizeof *range->columns, err);
    range->tests = tc_arena_alloc(arena, key->count * TESTS_PER_COLUMN, sizeof *range->tests, err);
    if (!range->columns || !range->tests)
        return TC_ERR_MEMORY;
    tc_key_range_clear(range);
    return TC_OK;
}

void tc_key_range_clear(tc_key_range *range)
{
    memset(range->columns, 0, range->key->count * sizeof *range->columns);
}

bool tc_key_range_is_empty(const tc_key_range *range)
{
    for (size_t i = 0; i < range->key->count; i++)
        if (!range->columns[i].is_unbounded && !range->columns[i].has_bounds)
            return true;
    return false;
}

static void make_condition(tc_key_range *range)
{
    tc_condition *part = range->tests, *negated = range->tests + 2 * range->key->count;
    for (size_t i = 0; i < range->key->count; i++) {
        const tc_key_bounds *own = &range->columns[i];
        const uint32_t column = range->key->columns[i];
        if (own->is_unbounded || !own->has_bounds)
            continue;
        *negated = (tc_condition){TC_CONDITION_BELOW, column, 1, .values = &own->min};
        *part++ = (tc_condition){TC_CONDITION_NOT, .count = 1, .parts = negated++};
        *negated = (tc_condition){TC_CONDITION_ABOVE, column, 1, .values = &own->max};
        *part++ = (tc_condition){TC_CONDITION_NOT, .count = 1, .parts = negated++};
    }
    const size_t count = (size_t)(part - range->tests);
    range->condition = (tc_condition){count > 0 ? TC_CONDITION_AND : TC_CONDITION_OPAQUE,
                                      .count = count, .parts = range->tests};
}

static void widen(tc_key_bounds *range, tc_type type, const void *min, const void *max)
{
    const tc_type_info *info = tc_type_of(type);
    range->min.type = range->max.type = type;
    if (!range->has_bounds || info->compare(min, &range->min.as) < 0)
        memcpy(&range->min.as, min, info->width);
    if (!range->has_bounds || info->compare(max, &range->max.as) > 0)
        memcpy(&range->max.as, max, info->width);
    range->has_bounds = true;
}

void tc_key_range_add_segment(tc_key_range *range, const tc_segment_entry *segment)
{
    for (size_t i = 0; i < range->key->count; i++) {
        const uint32_t column = range->key->columns[i];
        const tc_zone_map map = segment->columns[column].zone_map;
        if (tc_zone_map_has_bounds(map))
            widen(&range->columns[i], range->schema->fields[column].type, map.min, map.max);
        range->columns[i].is_unbounded |=
            (map.flags & TC_ZONE_PASS_ALL) ||
            ((map.flags & TC_ZONE_HAS_NULL) && range->key->nulls_not_distinct);
    }
    make_condition(range);
}

void tc_key_range_add_keys(tc_key_range *range, const tc_batch *keys)
{
    for (size_t i = 0; i < keys->width; i++) {
        const tc_vector *column = &keys->columns[i];
        const size_t width = tc_type_of(column->type)->width;
        const char *value = column->values;
        for (size_t row = 0; row < keys->rows && !range->columns[i].is_unbounded;
             row++, value += width) {
            if (tc_vector_is_null(column, row))
                range->columns[i].is_unbounded |= range->key->nulls_not_distinct;
            else
                widen(&range->columns[i], column->type, value, value);
        }
    }
    make_condition(range);
}

static tc_status list_column(const tc_batch *keys, uint32_t column, tc_order_scratch *scratch,
                             tc_arena *arena, tc_condition *out, tc_error *err)
{
    const tc_vector *cells = &keys->columns[column];
    const uint32_t *order;
    tc_value *values = tc_arena_alloc(arena, keys->rows, sizeof *values, err);
    if (!values)
        return TC_ERR_MEMORY;
    TC_TRY(tc_rows_order((tc_ordering){1, &(tc_sort_key){.column = column}}, keys, scratch, &order,
                         err));
    out->values = values;
    for (size_t i = 0; i < keys->rows && !tc_vector_is_null(cells, order[i]); i++)
        if (i == 0 || tc_vector_compare(cells, order[i - 1], cells, order[i]) != 0)
            values[out->count++] = tc_value_at(cells, order[i]);
    return TC_OK;
}

tc_status tc_key_range_list_keys(tc_key_range *range, const tc_batch *keys, tc_arena *arena,
                                 tc_error *err)
{
    tc_order_scratch scratch = {.memory = arena->memory};
    tc_status status = TC_OK;
    size_t count = 0;
    for (uint32_t i = 0; status == TC_OK && i < keys->width; i++) {
        if (range->columns[i].is_unbounded)
            continue;
        range->tests[count] = (tc_condition){TC_CONDITION_IN, .column = range->key->columns[i]};
        status = list_column(keys, i, &scratch, arena, &range->tests[count++], err);
    }
    range->condition.count = count;
    tc_order_scratch_release(&scratch);
    return status;
}
