#include "store/scan/pruning.h"

#include "data/geometry/measure.h"
#include "data/time/interval.h"

#define ANY_RESULT (TC_MAY_BE_TRUE | TC_MAY_BE_FALSE | TC_MAY_BE_NULL)
#define PAGES_AT_ONCE 64

static unsigned negate(unsigned verdict)
{
    return (verdict & TC_MAY_BE_NULL) | (verdict & TC_MAY_BE_TRUE ? TC_MAY_BE_FALSE : 0) |
           (verdict & TC_MAY_BE_FALSE ? TC_MAY_BE_TRUE : 0);
}

static unsigned both(unsigned a, unsigned b)
{
    const bool may_be_null = a != TC_MAY_BE_FALSE && b != TC_MAY_BE_FALSE;
    return (a & b & TC_MAY_BE_TRUE) | ((a | b) & TC_MAY_BE_FALSE) |
           (may_be_null ? (a | b) & TC_MAY_BE_NULL : 0);
}

/* The verdict of an AND, OR or NOT before its first part. */
static unsigned start_of(tc_condition_kind kind)
{
    return kind == TC_CONDITION_OR ? TC_MAY_BE_FALSE : TC_MAY_BE_TRUE;
}

static unsigned combine(tc_condition_kind kind, unsigned so_far, unsigned part)
{
    return kind == TC_CONDITION_AND  ? both(so_far, part)
           : kind == TC_CONDITION_OR ? negate(both(negate(so_far), negate(part)))
                                     : negate(part);
}

static bool has_parts(const tc_condition *condition)
{
    return condition->kind == TC_CONDITION_AND || condition->kind == TC_CONDITION_OR ||
           condition->kind == TC_CONDITION_NOT;
}

static int compare(const void *bound, const tc_value *value)
{
    if ((value->type.id == TC_TYPE_DOUBLE && *(const double *)bound == value->as.float64) ||
        (value->type.id == TC_TYPE_REAL && *(const float *)bound == value->as.real))
        return 0;
    if (value->type.id == TC_TYPE_INTERVAL &&
        tc_interval_nanos(bound) == tc_interval_nanos(&value->as.interval))
        return 0;
    return tc_type_of(value->type)->compare(bound, &value->as);
}

static unsigned verdict_of(bool may_be_true, bool may_be_false)
{
    return (may_be_true ? TC_MAY_BE_TRUE : 0) | (may_be_false ? TC_MAY_BE_FALSE : 0);
}

static unsigned judge_list(const tc_condition *test, tc_zone_map map)
{
    size_t low = 0, high = test->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (compare(map.min, &test->values[middle]) > 0)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == test->count)
        return TC_MAY_BE_FALSE;
    const tc_value *least = &test->values[low];
    return verdict_of(compare(map.max, least) >= 0,
                      compare(map.min, least) != 0 || compare(map.max, least) != 0);
}

static unsigned judge(const tc_condition *test, tc_zone_map map);

/* The measure of an empty geometry may be NULL or false, and the box does not tell of those. */
static unsigned judge_measure(const tc_condition *test, tc_zone_map map)
{
    tc_value least, greatest;
    if (!(map.flags & TC_ZONE_HAS_NOT_NULL))
        return TC_MAY_BE_NULL;
    if (!(map.flags & TC_ZONE_HAS_BOX) ||
        !tc_measure_bounds(test->measure, tc_zone_map_box(map), &least, &greatest))
        return ANY_RESULT;
    const tc_condition plain = {test->kind, .count = test->count, .values = test->values};
    return judge(&plain,
                 (tc_zone_map){TC_ZONE_HAS_NULL | TC_ZONE_HAS_NOT_NULL, &least.as, &greatest.as});
}

static unsigned judge(const tc_condition *test, tc_zone_map map)
{
    if (test->measure)
        return judge_measure(test, map);
    const bool has_null = map.flags & TC_ZONE_HAS_NULL;
    const bool has_values = map.flags & TC_ZONE_HAS_NOT_NULL;
    const unsigned of_nulls = has_null ? TC_MAY_BE_NULL : 0;
    if (test->kind == TC_CONDITION_IS_NULL)
        return verdict_of(has_null, has_values);
    if (!tc_zone_map_has_bounds(map))
        return of_nulls | verdict_of(has_values, has_values);
    if (test->kind == TC_CONDITION_IN)
        return of_nulls | judge_list(test, map);
    const int low = compare(map.min, test->values), high = compare(map.max, test->values);
    return of_nulls | (test->kind == TC_CONDITION_BELOW ? verdict_of(low < 0, high >= 0)
                                                        : verdict_of(high > 0, low <= 0));
}

unsigned tc_segment_verdict(const tc_segment_entry *entry, const tc_condition *condition)
{
    if (condition->kind == TC_CONDITION_OPAQUE)
        return ANY_RESULT;
    if (!has_parts(condition))
        return judge(condition, entry->columns[condition->column].zone_map);
    unsigned verdict = start_of(condition->kind);
    for (size_t i = 0; i < condition->count; i++)
        verdict =
            combine(condition->kind, verdict, tc_segment_verdict(entry, &condition->parts[i]));
    return verdict;
}

static tc_status judge_pages(tc_segment_reader *reader, tc_segment *segment,
                             const tc_condition *condition, size_t first, size_t count,
                             uint8_t *verdicts, tc_error *err)
{
    if (has_parts(condition)) {
        uint8_t part[PAGES_AT_ONCE];
        memset(verdicts, (int)start_of(condition->kind), count);
        for (size_t i = 0; i < condition->count; i++) {
            TC_TRY(judge_pages(reader, segment, &condition->parts[i], first, count, part, err));
            for (size_t page = 0; page < count; page++)
                verdicts[page] = (uint8_t)combine(condition->kind, verdicts[page], part[page]);
        }
        return TC_OK;
    }
    const unsigned whole = tc_segment_verdict(tc_segment_entry_of(segment), condition);
    if (condition->kind == TC_CONDITION_OPAQUE || (whole & (whole - 1)) == 0 ||
        (condition->measure && (whole | TC_MAY_BE_NULL) != ANY_RESULT)) {
        memset(verdicts, (int)whole, count);
        return TC_OK;
    }
    const tc_zone_maps *maps;
    TC_TRY(tc_segment_zone_maps(reader, segment, condition->column, &maps, err));
    for (size_t page = 0; page < count; page++)
        verdicts[page] = (uint8_t)judge(condition, tc_zone_maps_at(maps, first + page));
    return TC_OK;
}

tc_status tc_page_verdicts(tc_segment_reader *reader, tc_segment *segment,
                           const tc_condition *condition, size_t first, size_t count,
                           uint8_t *verdicts, tc_error *err)
{
    for (size_t done = 0; done < count; done += PAGES_AT_ONCE)
        TC_TRY(judge_pages(reader, segment, condition, first + done,
                           TC_MIN(PAGES_AT_ONCE, count - done), verdicts + done, err));
    return TC_OK;
}

/* The list that must hold the column's value wherever the condition is true, or NULL. */
static const tc_condition *find_list(const tc_condition *condition, uint32_t column)
{
    if (condition->kind == TC_CONDITION_IN && condition->column == column && !condition->measure)
        return condition;
    const tc_condition *list = NULL;
    for (size_t i = 0; condition->kind == TC_CONDITION_AND && !list && i < condition->count; i++)
        list = find_list(&condition->parts[i], column);
    return list;
}

/* Adds the shard of every key that the lists allow, from the key's column `index` on. False if a
 * column has no list, or once the keys are too many to be worth it. */
static bool add_shards(const tc_table_definition *definition, const tc_condition *condition,
                       size_t index, uint64_t hash, size_t *allowance, tc_shard_set *shards)
{
    if (index == definition->distribution_count) {
        const uint32_t shard = tc_shard_of(hash, definition->shard_count);
        tc_shard_set_add(shards, shard);
        return --*allowance > 0;
    }
    const tc_condition *list = find_list(condition, definition->distribution[index]);
    for (size_t i = 0; list && i < list->count; i++) {
        const tc_vector value = tc_value_vector(&list->values[i]);
        uint64_t longer = hash;
        tc_shard_hash(&value, 1, &longer);
        if (!add_shards(definition, condition, index + 1, longer, allowance, shards))
            return false;
    }
    return list != NULL;
}

tc_shard_set tc_shards_to_read(const tc_table_definition *definition, const tc_condition *condition)
{
    tc_shard_set shards = {{0}};
    size_t allowance = 4 * (size_t)definition->shard_count;
    const bool is_or = condition->kind == TC_CONDITION_OR;
    if (!is_or && (definition->distribution_count == 0 ||
                   !add_shards(definition, condition, 0, 0, &allowance, &shards)))
        memset(&shards, 0xff, sizeof shards);
    for (size_t i = 0; (is_or || condition->kind == TC_CONDITION_AND) && i < condition->count;
         i++) {
        const tc_shard_set part = tc_shards_to_read(definition, &condition->parts[i]);
        for (size_t w = 0; w < TC_COUNT(shards.words); w++)
            shards.words[w] =
                is_or ? shards.words[w] | part.words[w] : shards.words[w] & part.words[w];
    }
    return shards;
}

static void keep_segments(tc_stored_table *table, const tc_shard_set *shards,
                          const tc_condition *condition)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->segment_count; i++) {
        const tc_segment_entry *entry = &table->segments[i];
        if (tc_shard_set_has(shards, entry->place.shard) &&
            (!condition || (tc_segment_verdict(entry, condition) & TC_MAY_BE_TRUE)))
            table->segments[kept++] = *entry;
    }
    table->segment_count = kept;
}

void tc_keep_shards(tc_stored_table *table, const tc_shard_set *shards)
{
    keep_segments(table, shards, NULL);
}

void tc_keep_matching_segments(tc_stored_table *table, const tc_condition *condition)
{
    const tc_shard_set shards = tc_shards_to_read(&table->definition, condition);
    keep_segments(table, &shards, condition);
}
