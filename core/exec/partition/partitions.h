/* Whole, ordered partitions, which several threads take in key order. Positions work as they do
 * for a source. */
#pragma once
#include "exec/table_functions/table_function.h"

typedef struct tc_partitions tc_partitions;
typedef struct tc_partition_cursor tc_partition_cursor;

/* First member of every concrete cursor. Single-threaded. */
struct tc_partition_cursor {
    /* *out is NULL at the end, else lent until the following call. */
    tc_status (*next)(tc_partition_cursor *cursor, const tc_partition **out, tc_error *err);
    void (*destroy)(tc_partition_cursor *cursor);
    uint64_t position;
    /* In place of `next`: the partition whose key is that row of `keys`, or NULL. The keys must
     * rise from call to call. Those of a gather and of a stored table have it. */
    tc_status (*find)(tc_partition_cursor *cursor, const tc_batch *keys, size_t row,
                      const tc_partition **out, tc_error *err);
};

/* First member of every concrete set of partitions. */
struct tc_partitions {
    /* Thread-safe. Caller owns *out. */
    tc_status (*open_cursor)(tc_partitions *partitions, tc_partition_cursor **out, tc_error *err);
    void (*destroy)(tc_partitions *partitions);
    uint64_t position_limit;
    /* Lets new cursors take the partitions again, once no cursor is open. Those of a gather have
     * it. */
    void (*rewind)(tc_partitions *partitions);
};

/* A thread takes about this many rows' partitions at a time. */
#define TC_PARTITION_TASK_ROWS 65536

/* How many threads a partition gets, in proportion to its rows. */
static inline unsigned tc_partition_threads(const tc_context *context, uint64_t rows,
                                            uint64_t total)
{
    return (unsigned)TC_MAX((rows * context->threads + total / 2) / total, 1);
}

/* The partitions of a table function call whose input is a stored table, read only as far as the
 * function looks at them. Leaves *out NULL where the input must be scanned instead. Caller owns
 * *out. */
TC_MUST_CHECK tc_status tc_stored_partitions_open(tc_context *context, const tc_plan *node,
                                                  tc_partitions **out, tc_error *err);

/* The output of a table function call over the partitions. Takes them, also on failure. Caller owns
 * *out. */
TC_MUST_CHECK tc_status tc_reduce_open(tc_context *context, const tc_plan *node,
                                       tc_partitions *partitions, tc_source **out, tc_error *err);
