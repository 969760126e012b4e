/* A memtable: a table's newest rows, which are in the WAL and not yet in segment files.
 *
 * A memtable never changes. Each change makes a new one, which shares most of its rows with the
 * old. It is reference-counted and thread-safe. NULL is the empty memtable, and every function
 * accepts it. */
#pragma once
#include "data/source.h"
#include "store/segment/entry.h"

typedef struct tc_memtable tc_memtable;

/* Returns its argument. */
tc_memtable *tc_memtable_retain(tc_memtable *memtable);
void tc_memtable_release(tc_memtable *memtable);

/* Rows that one commit added. */
typedef struct {
    int64_t generation;
    int64_t time; /* of the commit, in microseconds since the epoch */
    const tc_batch *rows;
} tc_memtable_rows;

/* These leave `memtable` as it is. Caller owns *next, which is charged to `memory`. */

/* Copies the rows. Generations never fall. Refuses rows that no flush could write: a NULL in a
 * NOT NULL column, or a value without a partition. */
TC_MUST_CHECK tc_status tc_memtable_append(tc_memtable *memtable, tc_memory *memory,
                                           const tc_table_definition *definition,
                                           tc_memtable_rows added, tc_memtable **next,
                                           tc_error *err);
/* Without the rows of this and earlier generations. */
TC_MUST_CHECK tc_status tc_memtable_drop_through(tc_memtable *memtable, tc_memory *memory,
                                                 const tc_table_definition *definition,
                                                 int64_t generation, tc_memtable **next,
                                                 tc_error *err);
/* Without the rows of first-level partitions below `first_kept`. The partition of NULLs stays. */
TC_MUST_CHECK tc_status tc_memtable_drop_range(tc_memtable *memtable, tc_memory *memory,
                                               const tc_table_definition *definition,
                                               int64_t first_kept, tc_memtable **next,
                                               tc_error *err);
/* With the columns that an ALTER TABLE has left and added. */
TC_MUST_CHECK tc_status tc_memtable_redefine(tc_memtable *memtable, tc_memory *memory,
                                             const tc_table_definition *before,
                                             const tc_table_definition *after, tc_memtable **next,
                                             tc_error *err);

typedef struct {
    uint64_t rows, bytes;
    uint64_t segments;      /* an estimate of how many the rows make in memory */
    uint64_t encoded_bytes; /* a high estimate of those segments with their entries */
    int64_t oldest_time;    /* of the first commit; 0 if there is none */
    int64_t newest_generation;
} tc_memtable_size;

tc_memtable_size tc_memtable_size_of(const tc_memtable *memtable);
/* The number of rows of this and earlier generations. */
uint64_t tc_memtable_rows_through(const tc_memtable *memtable, int64_t generation);

/* Shows the rows in their order. A commit may come in several pieces, each of at most
 * TC_BATCH_ROWS rows. */
TC_MUST_CHECK tc_status tc_memtable_visit(const tc_memtable *memtable, tc_memory *memory,
                                          tc_status (*visit)(void *self, tc_memtable_rows rows,
                                                             tc_error *err),
                                          void *self, tc_error *err);
/* The rows of the generations after `after`, in their order. Caller owns *out, which the memtable
 * and the schema must outlive. */
TC_MUST_CHECK tc_status tc_memtable_open(const tc_memtable *memtable, tc_memory *memory,
                                         const tc_schema *schema, int64_t after, tc_source **out,
                                         tc_error *err);

/* Offers the rows as segments in memory, oldest first, which last as long as the memtable. Rows
 * are encoded when they are first asked for. It may pass over rows whose times rule the condition
 * out, unless that is NULL. */
TC_MUST_CHECK tc_status tc_memtable_segments(const tc_memtable *memtable,
                                             const tc_table_definition *definition,
                                             const tc_condition *condition,
                                             tc_status (*take)(void *self, tc_segment_list segments,
                                                               tc_error *err),
                                             void *self, tc_error *err);
/* Of one column. Exact once all segments have been asked for. */
uint64_t tc_memtable_pages(const tc_memtable *memtable);
