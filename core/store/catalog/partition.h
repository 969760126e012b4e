/* The segments of one first-level partition, in one version of a table. A partition that comes from
 * a manifest decodes its entries when they are first asked for. Immutable, and shared by threads.
 */
#pragma once
#include "store/catalog/manifest.h"
#include "store/catalog/shared_definition.h"

/* What is known without decoding the entries. A table without partitions has one, whose id is
 * zero. */
typedef struct {
    tc_partition_id id;
    uint64_t rows, bytes;
    uint64_t pages;        /* of one column */
    uint32_t count;        /* of segments; at least 1 */
    uint32_t most_runs;    /* in any one place */
    const uint64_t *loads; /* in whose files the segments lie; rising */
    size_t load_count;
} tc_table_partition;

/* Its `count` entries, ordered by place, rank and sequence. They last as long as it does. */
TC_MUST_CHECK tc_status tc_partition_segments(const tc_table_partition *partition,
                                              const tc_segment_entry *const **out, tc_error *err);
bool tc_partition_has_load(const tc_table_partition *partition, uint64_t load);

/* Rising, and NULL last. */
int tc_partition_id_compare(tc_partition_id a, tc_partition_id b);
/* Accepts NULL, for the one partition of a table that has none. */
tc_partition_id tc_partition_id_from_message(const Tercet__Partition *message);
Tercet__Partition tc_partition_id_to_message(tc_partition_id id);

/* The rest is private to this layer. Caller owns each *out. */

const tc_table_partition *tc_partition_retain(const tc_table_partition *partition);
/* Accepts NULL. */
void tc_partition_release(const tc_table_partition *partition);

/* `earlier` may be NULL. If it came from the same block, its decoded entries are shared. */
TC_MUST_CHECK tc_status tc_partition_open(const tc_shared_definition *shared,
                                          const tc_manifest *manifest,
                                          const Tercet__PartitionBlock *block,
                                          const tc_table_partition *earlier,
                                          const tc_table_partition **out, tc_error *err);
/* With its entries decoded for another definition of the table. */
TC_MUST_CHECK tc_status tc_partition_redefine(const tc_table_partition *partition,
                                              const tc_shared_definition *shared,
                                              const tc_table_partition **out, tc_error *err);
/* Appends its block of a manifest. */
TC_MUST_CHECK tc_status tc_partition_encode(const tc_table_partition *partition, tc_buffer *out,
                                            tc_error *err);

/* Entries that were decoded together. Each partition that has one of them keeps them all. */
typedef struct tc_entry_pool tc_entry_pool;

TC_MUST_CHECK tc_status tc_entry_pool_create(tc_memory *memory, tc_entry_pool **out, tc_error *err);
/* Accepts NULL. */
void tc_entry_pool_release(tc_entry_pool *pool);
TC_MUST_CHECK tc_status tc_entry_pool_decode(tc_entry_pool *pool,
                                             const tc_shared_definition *shared, const void *bytes,
                                             size_t length, const tc_segment_entry **out,
                                             tc_error *err);
/* The order of a partition's entries. */
int tc_segment_entry_compare(const tc_segment_entry *a, const tc_segment_entry *b);

/* What a commit does to one partition. */
typedef struct {
    Tercet__Extent *const *removed; /* in the order of tc_extent_message_compare */
    size_t removed_count;
    const tc_segment_entry *const *added; /* of a pool, and in order */
    size_t added_count;
} tc_partition_change;

/* For qsort on pointers to extents: by partition, then by file and offset. */
int tc_extent_message_compare(const void *left, const void *right);

/* `partition` may be NULL, and *out is NULL if no segment is left. Gives TC_ERR_QUERY, without a
 * description, if a segment to remove is not there. */
TC_MUST_CHECK tc_status tc_partition_apply(const tc_table_partition *partition,
                                           const tc_shared_definition *shared,
                                           tc_partition_change change,
                                           const tc_table_partition **out, tc_error *err);

/* Appends fields of a SegmentEntry. In protobuf the last of two equal fields counts, so put before
 * an entry's bytes they are its defaults. A sequence of 0 is left out. */
void tc_segment_entry_put_defaults(tc_buffer *out, int64_t rank, uint32_t sequence);
