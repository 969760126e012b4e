/* The interface that a table function, such as LTTB, implements for the executor. */
#pragma once
#include "data/batch/builder.h"
#include "exec/spill/spool.h"
#include "plan/gapfill.h"
#include "sample/chunk.h"

typedef struct tc_chunk_reader tc_chunk_reader; /* exec/stored/chunk_reader.h */

typedef struct tc_span_source tc_span_source;

/* First member of a partition whose rows stay packed until a span of them is read. */
struct tc_span_source {
    const tc_schema *schema;
    /* Replaces the contents of *out with the span that holds `row`, but may leave out any column
     * except the time and [column, end). *first is the number of its first row. As many threads as
     * the partition allows may call this at once. */
    tc_status (*load)(tc_span_source *source, uint64_t row, uint32_t column, uint32_t end,
                      tc_builder *out, uint64_t *first, tc_error *err);
    /* These two are NULL unless some spans are chunks that other workers keep. The first describes
     * the span that holds `row`, with a column's statistics, and reads nothing. */
    tc_chunk_view (*peek)(tc_span_source *source, uint64_t row, uint32_t column);
    const struct tc_prefetcher *prefetcher; /* sample/prefetch.h */
};

/* One whole partition, in order. exec/partition/partition_reader.h reads any of its forms.
 * Its rows have the binding's payload columns. No time is NULL, except in a window. */
typedef struct {
    const tc_batch *keys;
    size_t key_row; /* this partition's row in `keys` */
    uint64_t rows;  /* at least 1 */
    /* Either all the rows at once, of any number... */
    const tc_batch *whole;
    /* ...or a range of a spool, whose first columns are the payload... */
    const tc_spool *spool;
    uint64_t first;
    /* ...or packed spans... */
    tc_span_source *spans;
    /* ...or the pages of a stored table, for one thread. */
    tc_chunk_reader *chunks;
    unsigned threads; /* how many the function may use on it */
} tc_partition;

typedef struct tc_partition_runner tc_partition_runner;

/* First member of a function's state on one thread, which handles partition after partition. */
struct tc_partition_runner {
    /* *partition stays valid until `fill` sets *done. */
    tc_status (*start)(tc_partition_runner *runner, const tc_partition *partition, tc_error *err);
    /* Appends more of the partition's output, until `out` has `max_rows` rows or there is no
     * more. By then it has let go of the partition's spool. */
    tc_status (*fill)(tc_partition_runner *runner, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err);
    void (*destroy)(tc_partition_runner *runner);
};

/* A partition's last `rows` rows or, where that is 0, those within `period` of its last time. */
typedef struct {
    int64_t rows, period;
} tc_tail;

static inline int64_t tc_tail_start(tc_tail tail, int64_t last_time)
{
    return last_time < INT64_MIN + tail.period ? INT64_MIN : last_time - tail.period;
}

/* How a function reads a partition that has chunks with statistics. */
typedef struct {
    size_t columns; /* from payload column 1 on, whose statistics it uses */
    bool uses_sums; /* and bands, besides their counts and boxes */
    /* It looks at about this many places of a partition, and more for each of its rows and each
     * unit of its time. */
    double places, places_per_row, places_per_time;
} tc_chunk_use;

typedef struct {
    tc_table_function_signature signature;
    /* Caller owns *out. */
    tc_status (*create_runner)(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err);
    /* Replaces *input by a source that owns it and drops rows which cannot affect the result,
     * whatever rows other fragments hold. On failure *input is unchanged. Called only where the
     * signature's `has_partial` holds. */
    tc_status (*open_partial)(tc_context *context, const tc_plan *node, tc_source **input,
                              tc_error *err);
    /* The rows that the result depends on. NULL for a function that needs them all. */
    tc_tail (*tail)(const tc_plan *node);
    /* NULL for a function that reads every row. */
    tc_chunk_use (*chunk_use)(const tc_plan *node);
    /* Shows one runner each of this process's partitions before any output is made, so that it can
     * refuse them. May be NULL, and must be unless the partitions always come from a gather. */
    tc_status (*inspect)(tc_partition_runner *runner, const tc_partition *partition, tc_error *err);
} tc_table_function;

/* The registry. Each entry is the signature of a tc_table_function. */
extern const tc_table_function_signature *const tc_table_functions[];
/* These have no signature, since FROM does not call them (plan/window.h, plan/gapfill.h). */
extern const tc_table_function tc_window_functions, tc_gapfill_function;

static inline const tc_table_function *tc_table_function_of(const tc_plan *node)
{
    const tc_table_call *call = &node->table_function.call;
    return call->window                              ? &tc_window_functions
           : call->function == &tc_gapfill_signature ? &tc_gapfill_function
                                                     : (const tc_table_function *)call->function;
}

/* The refusal of a NULL in the node's time column. */
TC_MUST_CHECK tc_status tc_table_call_check_times(const tc_plan *node, const tc_vector *times,
                                                  size_t rows, tc_error *err);
