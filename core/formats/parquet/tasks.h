/* Dividing the rows of a table of Parquet files among splits, and those of a split among threads.
 */
#pragma once
#include "formats/parquet/pruning.h"
#include "formats/parquet/table.h"

/* Rows of one row group. */
typedef struct {
    const tc_parquet_table_file *file;
    size_t group;
    tc_parquet_rows rows;
    uint64_t bytes; /* its share of the file, to show progress */
} tc_parquet_task;

typedef struct {
    tc_parquet_task
        *items; /* in the order of the rows; free it with tc_free, also after a failure */
    size_t count, capacity;
} tc_parquet_task_list;

/* Files that are flagged in `is_skipped`, which may be NULL, count as empty. */
TC_MUST_CHECK tc_status tc_parquet_tasks_plan(const tc_parquet_table *table,
                                              const tc_context *context,
                                              const tc_scan_request *request,
                                              const bool *is_skipped, tc_parquet_task_list *out,
                                              tc_error *err);
