/* Partitions that are listed, or that go by geohash. */
#pragma once
#include "proto/catalog.pb-c.h"
#include "store/table/placement.h"

/* Of the values that a level divides. */
tc_type tc_partition_key_type(const tc_partition_level *level, const tc_schema *schema);
bool tc_type_can_be_listed(tc_type type);
int tc_border_compare(const tc_border *a, const tc_border *b);

/* The partition of each of a column's values, for any kind of level: a number, or else 0 and a
 * flag in `nulls`. Refuses a value that has none. */
TC_MUST_CHECK tc_status tc_partitions_assign(const tc_table_definition *definition,
                                             const tc_partition_level *level,
                                             const tc_vector *values, size_t rows, int64_t *numbers,
                                             uint8_t *nulls, tc_error *err);
/* Where a partition of any kind starts. NULL if it has no start, or is that of the NULLs. */
tc_value tc_partition_first_value(const tc_partition_level *level, const tc_schema *schema,
                                  tc_partition_id id);
/* For a listed level: the lowest number of a partition that may hold this value or a higher one. */
int64_t tc_partition_first_reaching(const tc_partition_level *level, const tc_value *value);

/* Both allocate in `arena`. The second expects the level's key to be known. */
TC_MUST_CHECK tc_status tc_partition_ranges_to_message(const tc_partition_level *level,
                                                       tc_arena *arena, Tercet__PartitionLevel *out,
                                                       tc_error *err);
TC_MUST_CHECK tc_status tc_partition_ranges_from_message(const Tercet__PartitionLevel *message,
                                                         const tc_schema *schema, tc_arena *arena,
                                                         tc_partition_level *out, tc_error *err);
