#include "store/table/partitioning.h"

#include "base/text/utf8.h"
#include "data/geometry/distance.h"
#include "data/geometry/geohash.h"
#include "data/types/value_codec.h"

#define MOST_BYTES_SHOWN 80

tc_type tc_partition_key_type(const tc_partition_level *level, const tc_schema *schema)
{
    return level->geohash_length ? TC_TYPE(STRING) : schema->fields[level->column].type;
}

bool tc_type_can_be_listed(tc_type type)
{
    const tc_family family = tc_type_of(type)->family;
    return tc_type_can_partition(type) || family == TC_FAMILY_STRING ||
           family == TC_FAMILY_DECIMAL || family == TC_FAMILY_BOOLEAN ||
           family == TC_FAMILY_IDENTIFIER;
}

static int endlessness(const tc_border *border)
{
    return !border->value.is_null ? 0 : border->is_after ? 1 : -1;
}

int tc_border_compare(const tc_border *a, const tc_border *b)
{
    if (a->value.is_null || b->value.is_null)
        return endlessness(a) - endlessness(b);
    const int order = tc_type_of(a->value.type)->compare(&a->value.as, &b->value.as);
    return order != 0 ? order : a->is_after - b->is_after;
}

/* The first range that does not end before the value. */
static size_t find_range(const tc_partition_level *level, const tc_border *before)
{
    size_t low = 0, high = level->range_count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (tc_border_compare(&level->ranges[middle].end, before) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool range_holds(const tc_partition_level *level, size_t index, const tc_border *before)
{
    return index < level->range_count &&
           tc_border_compare(&level->ranges[index].start, before) <= 0 &&
           tc_border_compare(before, &level->ranges[index].end) < 0;
}

int64_t tc_partition_first_reaching(const tc_partition_level *level, const tc_value *value)
{
    int64_t lowest = INT64_MAX;
    for (size_t i = find_range(level, &(tc_border){*value, false}); i < level->range_count; i++)
        lowest = TC_MIN(lowest, level->ranges[i].number);
    return lowest;
}

static tc_status refuse_value(const tc_table_definition *definition,
                              const tc_partition_level *level, const tc_value *key, tc_error *err)
{
    tc_spelling text;
    tc_spell(&text, key->type, &key->as, NULL, NULL);
    const char *quote = key->is_null ? "" : "'";
    tc_error_set_as(
        err, TC_ERR_DATA, TC_SQLSTATE_CHECK_VIOLATION,
        "no %spartition of \"%s\" takes %s%.*s%s as %s\"%s\"",
        level == definition->levels ? "" : "sub", definition->name, quote,
        key->is_null ? 4 : (int)tc_utf8_prefix(text.bytes, text.length, MOST_BYTES_SHOWN),
        key->is_null ? "NULL" : text.bytes, quote, level->geohash_length ? "the geohash of " : "",
        definition->schema.fields[level->column].name);
    tc_error_hint(err, "a DEFAULT partition in CREATE TABLE takes what no other does");
    tc_spelling_release(&text);
    return TC_ERR_DATA;
}

static tc_status find_cells(const tc_partition_level *level, const tc_vector *values, size_t rows,
                            int64_t *cells, uint8_t *nulls, tc_error *err)
{
    for (size_t row = 0; row < rows; row++) {
        const tc_box box = tc_geometry_box(tc_vector_at(values, row));
        cells[row] = 0;
        nulls[row] = tc_box_is_empty(box);
        if (nulls[row])
            continue;
        TC_TRY(tc_check_on_earth(box.low, err));
        TC_TRY(tc_check_on_earth(box.high, err));
        cells[row] = (int64_t)tc_geohash_number(tc_box_middle(box), level->geohash_length);
    }
    return TC_OK;
}

static tc_value cell_name(const tc_partition_level *level, int64_t cell, bool is_null)
{
    tc_value name = {.type = TC_TYPE(STRING), .is_null = is_null};
    if (!is_null)
        tc_geohash_spell((uint64_t)cell, level->geohash_length, &name.as.string);
    return name;
}

tc_status tc_partitions_assign(const tc_table_definition *definition,
                               const tc_partition_level *level, const tc_vector *values,
                               size_t rows, int64_t *numbers, uint8_t *nulls, tc_error *err)
{
    if (level->geohash_length) {
        TC_TRY(find_cells(level, values, rows, numbers, nulls, err));
    } else if (!level->ranges) {
        tc_partition_numbers(level, values, rows, numbers);
        if (values->nulls)
            memcpy(nulls, values->nulls, rows);
        else
            memset(nulls, 0, rows);
    }
    for (size_t row = 0, range = 0; level->ranges && row < rows; row++) {
        const tc_border before = {level->geohash_length ? cell_name(level, numbers[row], nulls[row])
                                                        : tc_value_at(values, row),
                                  false};
        nulls[row] = before.value.is_null ||
                     !(range_holds(level, range, &before) ||
                       range_holds(level, range = find_range(level, &before), &before));
        if (nulls[row] && !level->has_default)
            return refuse_value(definition, level, &before.value, err);
        numbers[row] = nulls[row] ? 0 : level->ranges[range].number;
    }
    return TC_OK;
}

tc_value tc_partition_first_value(const tc_partition_level *level, const tc_schema *schema,
                                  tc_partition_id id)
{
    const tc_type type = tc_partition_key_type(level, schema);
    if (!level->ranges)
        return level->geohash_length ? cell_name(level, id.number, id.is_null)
                                     : tc_partition_start(level, type, id);
    for (size_t i = 0; !id.is_null && i < level->range_count; i++)
        if (level->ranges[i].number == id.number)
            return level->ranges[i].start.value;
    return (tc_value){type, .is_null = true};
}

tc_status tc_partition_ranges_to_message(const tc_partition_level *level, tc_arena *arena,
                                         Tercet__PartitionLevel *out, tc_error *err)
{
    const size_t count = out->n_ranges = level->range_count;
    Tercet__PartitionRange *ranges = tc_arena_alloc(arena, count, sizeof *ranges, err);
    if (!ranges || !(out->ranges = tc_arena_alloc(arena, count, sizeof *out->ranges, err)))
        return TC_ERR_MEMORY;
    out->has_takes_rest = out->takes_rest = level->has_default;
    for (size_t i = 0; i < count; i++) {
        const tc_partition_range *range = &level->ranges[i];
        tercet__partition_range__init(out->ranges[i] = &ranges[i]);
        ranges[i].number = range->number;
        ranges[i].starts_after = range->start.is_after;
        ranges[i].ends_after = range->end.is_after;
        TC_TRY(tc_value_to_message(&range->start.value, arena, &ranges[i].start, err));
        TC_TRY(tc_value_to_message(&range->end.value, arena, &ranges[i].end, err));
    }
    return TC_OK;
}

tc_status tc_partition_ranges_from_message(const Tercet__PartitionLevel *message,
                                           const tc_schema *schema, tc_arena *arena,
                                           tc_partition_level *out, tc_error *err)
{
    const tc_type type = tc_partition_key_type(out, schema);
    tc_partition_range *ranges = tc_arena_alloc(arena, message->n_ranges + 1, sizeof *ranges, err);
    if (!(out->ranges = ranges))
        return TC_ERR_MEMORY;
    out->range_count = message->n_ranges;
    out->has_default = message->takes_rest;
    bool is_sound = tc_type_can_be_listed(type);
    for (size_t i = 0; is_sound && i < out->range_count; i++) {
        const Tercet__PartitionRange *from = message->ranges[i];
        ranges[i] = (tc_partition_range){.start.is_after = from->starts_after,
                                         .end.is_after = from->ends_after,
                                         .number = from->number};
        TC_TRY(tc_value_from_message(from->start, &ranges[i].start.value, err));
        TC_TRY(tc_value_from_message(from->end, &ranges[i].end.value, err));
        is_sound = tc_type_equal(ranges[i].start.value.type, type) &&
                   tc_type_equal(ranges[i].end.value.type, type);
    }
    return is_sound ? TC_OK : tc_fail(err, TC_ERR_DATA, "the table's partitions are malformed");
}
