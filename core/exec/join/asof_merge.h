/* Merges the left and the right rows of one key for an as-of join. Single-threaded. */
#pragma once
#include "exec/table_functions/table_function.h"
#include "functions/expr/program.h"

/* Where a side's columns lie in the payload of its partitions. */
typedef struct {
    uint32_t first, count; /* the time, and those after it that the join gives */
    uint32_t width;        /* of the whole payload */
    /* Only rows that pass take part. It reads the payload from `first` on, and may be NULL. */
    const tc_program *filter;
} tc_asof_columns;

/* The rows [first, end) of a partition. They are in time order, with NULL last. */
typedef struct {
    const tc_partition *partition; /* may be NULL if there are none */
    uint64_t first, end;
} tc_asof_rows;

typedef struct tc_asof_merge tc_asof_merge;

/* `schema` is the join's, and `sides` has the left and the right one. Caller owns *out. */
TC_MUST_CHECK tc_status tc_asof_merge_create(const tc_context *context, tc_asof_join join,
                                             const tc_schema *schema, const tc_asof_columns *sides,
                                             tc_asof_merge **out, tc_error *err);
/* Accepts NULL. */
void tc_asof_merge_destroy(tc_asof_merge *merge);

/* These two work as those of a tc_partition_runner do. The keys are the left partition's. */
void tc_asof_merge_start(tc_asof_merge *merge, tc_asof_rows left, tc_asof_rows right);
TC_MUST_CHECK tc_status tc_asof_merge_fill(tc_asof_merge *merge, tc_builder *out, size_t max_rows,
                                           bool *done, tc_error *err);
