/* Which partitions and shard a row belongs to. Both rules are part of the format. */
#pragma once
#include "data/value.h"
#include "store/table/definition.h"

typedef struct {
    int64_t number; /* 0 if is_null */
    bool is_null;
} tc_partition_id;

/* The partitions and the shard, which all rows of a segment have in common. Unused levels are
 * zero. */
typedef struct {
    tc_partition_id partitions[TC_MAX_PARTITION_LEVELS];
    uint32_t shard;
} tc_place;

/* By partitions, NULL last, then by shard. */
int tc_place_compare(const tc_place *a, const tc_place *b);

/* The partition of each value; 0 under a NULL. */
void tc_partition_numbers(const tc_partition_level *level, const tc_vector *values, size_t rows,
                          int64_t *out);
/* The least value of a partition, in the column's type; NULL for the partition of NULLs. */
tc_value tc_partition_start(const tc_partition_level *level, tc_type type, tc_partition_id id);
/* The greatest value of a partition that is not that of the NULLs. */
tc_value tc_partition_last(const tc_partition_level *level, tc_type type, int64_t number);

/* Hashes start as 0 and take in the key's columns in turn. */
void tc_shard_hash(const tc_vector *column, size_t rows, uint64_t *hashes);

static inline uint32_t tc_shard_of(uint64_t hash, uint32_t shard_count)
{
    return (uint32_t)((hash >> 32) * shard_count >> 32);
}
