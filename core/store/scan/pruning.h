/* Pruning: skipping the shards, segments and pages in which a condition cannot be true. */
#pragma once
#include "data/bounds.h"
#include "store/segment/reader.h"

typedef struct {
    uint64_t words[TC_MAX_SHARDS / 64];
} tc_shard_set;

static inline bool tc_shard_set_has(const tc_shard_set *set, uint32_t shard)
{
    return set->words[shard / 64] >> shard % 64 & 1;
}

static inline void tc_shard_set_add(tc_shard_set *set, uint32_t shard)
{
    set->words[shard / 64] |= UINT64_C(1) << shard % 64;
}

/* The shards where the condition may be true. */
tc_shard_set tc_shards_to_read(const tc_table_definition *definition,
                               const tc_condition *condition);

unsigned tc_segment_verdict(const tc_segment_entry *entry, const tc_condition *condition);

/* Whether the condition may be true in the first-level partitions from `first` to `last`, neither
 * of which is that of the NULLs. */
bool tc_partitions_may_match(const tc_table_definition *definition, int64_t first, int64_t last,
                             const tc_condition *condition);

/* Drops the other segments from a table that was decoded from a plan. */
void tc_keep_shards(tc_stored_table *table, const tc_shard_set *shards);

/* Sets verdicts[i] for page first + i. Fetches only the zone maps of columns whose bounds over the
 * whole segment leave a doubt. */
TC_MUST_CHECK tc_status tc_page_verdicts(tc_segment_reader *reader, tc_segment *segment,
                                         const tc_condition *condition, size_t first, size_t count,
                                         uint8_t *verdicts, tc_error *err);
