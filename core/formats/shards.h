/* Which files of a table belong to which shard, whatever their format. */
#pragma once
#include "data/table.h"

/* The files are listed shard by shard. A table that is not sharded has none. */
typedef struct {
    uint64_t *ends; /* for each shard, the number of the file after its last */
    size_t count;
} tc_shards;

/* For those that came from another process. */
bool tc_shards_are_sound(tc_shards shards, size_t file_count);

/* The files [first, end), and the part of their rows that a scan reads. */
typedef struct {
    size_t first, end;
    tc_split split;
} tc_file_range;

/* A split of a sharded table is one whole shard. Of any other, it is a part of all the files. */
TC_MUST_CHECK tc_status tc_shards_select(const tc_table *table, tc_shards shards, size_t file_count,
                                         tc_split split, tc_file_range *out, tc_error *err);
