/* A stored table as one snapshot has it: a definition and segments. It needs no catalog, so a plan
 * can carry it to other processes.
 *
 * Its segments come from three sources, any of which may be empty, and a scan takes them in this
 * order: the catalog's partitions, a plain list, and the memtable. */
#pragma once
#include "data/table.h"
#include "store/segment/entry.h"

/* What is known of a first-level partition without reading its entries. A table without
 * PARTITION BY has at most one, whose id is zero. */
typedef struct {
    tc_partition_id id;
    uint32_t most_runs; /* in any one of its places; may be too high */
} tc_partition_summary;

/* The first-level partitions that have segments, in the order of tc_place_compare. Both functions
 * are thread-safe. */
typedef struct {
    void *self;
    size_t count;
    uint64_t rows, pages; /* of all of them; the pages of one column */
    tc_partition_summary (*describe)(void *self, size_t index);
    /* Ordered by place, then by rank, then as they were added. Lent for the table's life. */
    tc_status (*segments)(void *self, size_t index, tc_segment_list *out, tc_error *err);
} tc_partition_directory;

typedef struct {
    tc_table table;
    tc_arena arena;
    uint64_t id; /* in the catalog; 0 in a table that was decoded from a plan */
    tc_table_definition definition;
    tc_fs fs;
    const char *folder; /* of the segment files */
    tc_partition_directory partitions;
    tc_segment_list listed;
    size_t listed_capacity;
    struct tc_memtable *memtable; /* borrowed */
    bool prunes;                  /* whether zone maps and shards may be used to skip rows */
    bool uses_statistics;         /* whether samplers may use the chunks' statistics */
} tc_stored_table;

/* NULL for any other table. */
const tc_stored_table *tc_stored_table_of(const tc_table *table);

/* From a TableDefinition message, at first without segments. Caller owns *out. */
TC_MUST_CHECK tc_status tc_stored_table_create(tc_memory *memory, const tc_fs *fs,
                                               const char *folder, const void *definition,
                                               size_t length, tc_stored_table **out, tc_error *err);
/* Gives it the catalog's segments and a memtable, which must both outlive it. */
void tc_stored_table_attach(tc_stored_table *table, tc_partition_directory partitions,
                            struct tc_memtable *memtable);
/* Adds to its list, from a SegmentEntry message. */
TC_MUST_CHECK tc_status tc_stored_table_add(tc_stored_table *table, const void *entry,
                                            size_t length, tc_error *err);
/* Accepts NULL. */
void tc_stored_table_destroy(tc_stored_table *table);

/* Rebuilds a table from its `encode`. The bytes are not trusted. Caller owns *out. */
TC_MUST_CHECK tc_status tc_stored_table_decode(tc_context *context, const void *bytes,
                                               size_t length, tc_table **out, tc_error *err);

/* The segments in which the condition may be true, in the order of a scan; all if it is NULL. The
 * cost follows the partitions that the condition leaves. The list is allocated in `arena`, and the
 * entries are the table's. Thread-safe. */
TC_MUST_CHECK tc_status tc_stored_table_select(const tc_stored_table *table,
                                               const tc_condition *condition, tc_arena *arena,
                                               tc_segment_list *out, tc_error *err);
/* Offers the segments of each partition in which the condition may be true, from the last if
 * `backwards`, and then the others that may matter. `take` may tighten the condition as it goes. */
TC_MUST_CHECK tc_status tc_stored_table_walk(const tc_stored_table *table,
                                             const tc_condition *condition, bool backwards,
                                             tc_status (*take)(void *self, tc_segment_list segments,
                                                               tc_error *err),
                                             void *self, tc_error *err);
/* A table that has only these of its segments. It borrows everything, and is not destroyed. */
tc_stored_table tc_stored_table_narrow(const tc_stored_table *table, tc_segment_list segments);

uint64_t tc_stored_table_rows(const tc_stored_table *table);
/* In one column. Those of the memtable are an estimate until segments have been selected. */
uint64_t tc_stored_table_pages(const tc_stored_table *table);

/* What MIN and MAX of a whole column give, from the segments' zone maps alone. */
typedef struct {
    bool are_known;    /* else a bound is missing or was cut, and the pages must be read */
    tc_value min, max; /* borrowed from the table */
} tc_column_extremes;

/* Not known either if the segments cannot be listed; a scan then reports why. */
tc_column_extremes tc_stored_table_extremes(const tc_stored_table *table, uint32_t column);
