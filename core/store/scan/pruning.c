#include "store/scan/pruning.h"

#define PAGES_AT_ONCE 64

static tc_zone_map segment_zone_map(const void *entry, uint32_t column)
{
    return ((const tc_segment_entry *)entry)->columns[column].zone_map;
}

unsigned tc_segment_verdict(const tc_segment_entry *entry, const tc_condition *condition)
{
    return tc_condition_verdict(condition, segment_zone_map, entry);
}

static tc_status judge_pages(tc_segment_reader *reader, tc_segment *segment,
                             const tc_condition *condition, size_t first, size_t count,
                             uint8_t *verdicts, tc_error *err)
{
    if (tc_condition_has_parts(condition)) {
        uint8_t part[PAGES_AT_ONCE];
        memset(verdicts, (int)tc_verdict_start(condition->kind), count);
        for (size_t i = 0; i < condition->count; i++) {
            TC_TRY(judge_pages(reader, segment, &condition->parts[i], first, count, part, err));
            for (size_t page = 0; page < count; page++)
                verdicts[page] =
                    (uint8_t)tc_verdict_combine(condition->kind, verdicts[page], part[page]);
        }
        return TC_OK;
    }
    const unsigned whole = tc_segment_verdict(tc_segment_entry_of(segment), condition);
    if (condition->kind == TC_CONDITION_OPAQUE || (whole & (whole - 1)) == 0 ||
        (condition->measure && (whole | TC_MAY_BE_NULL) != TC_MAY_BE_ANYTHING)) {
        memset(verdicts, (int)whole, count);
        return TC_OK;
    }
    const tc_zone_maps *maps;
    TC_TRY(tc_segment_zone_maps(reader, segment, condition->column, &maps, err));
    for (size_t page = 0; page < count; page++)
        verdicts[page] =
            (uint8_t)tc_verdict_of_test(condition, tc_zone_maps_at(maps, first + page));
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

typedef struct {
    uint32_t column;
    tc_value least, greatest;
} value_range;

static tc_zone_map range_zone_map(const void *self, uint32_t column)
{
    const value_range *range = self;
    if (column == range->column)
        return (tc_zone_map){TC_ZONE_HAS_NOT_NULL, &range->least.as, &range->greatest.as};
    return (tc_zone_map){.flags = TC_ZONE_HAS_NULL | TC_ZONE_HAS_NOT_NULL | TC_ZONE_PASS_ALL};
}

/* Listed partitions and geohashes are left to their segments' zone maps. */
bool tc_partitions_may_match(const tc_table_definition *definition, int64_t first, int64_t last,
                             const tc_condition *condition)
{
    const tc_partition_level *level = definition->levels;
    if (definition->level_count == 0 || level->ranges || level->geohash_length)
        return true;
    const tc_type type = definition->schema.fields[level->column].type;
    const value_range range = {level->column,
                               tc_partition_start(level, type, (tc_partition_id){first, false}),
                               tc_partition_last(level, type, last)};
    return tc_condition_verdict(condition, range_zone_map, &range) & TC_MAY_BE_TRUE;
}

void tc_keep_shards(tc_stored_table *table, const tc_shard_set *shards)
{
    const tc_segment_entry **items = (const tc_segment_entry **)table->listed.items;
    size_t kept = 0;
    for (size_t i = 0; i < table->listed.count; i++)
        if (tc_shard_set_has(shards, items[i]->place.shard))
            items[kept++] = items[i];
    table->listed.count = kept;
}
