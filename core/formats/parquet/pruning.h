/* Which rows of a row group a condition may be true for, by the statistics of its chunks and pages.
 */
#pragma once
#include "data/bounds.h"
#include "formats/parquet/file.h"

typedef struct {
    uint64_t first, end;
} tc_parquet_rows;

/* Takes the parts of `rows` that must be read, in order and apart. */
typedef struct {
    tc_parquet_rows *items; /* free it with tc_free */
    size_t count, capacity;
} tc_parquet_row_list;

/* Of the chosen row group of a file that is matched to `table`. Replaces the contents of *out. The
 * condition may be NULL. */
TC_MUST_CHECK tc_status tc_parquet_prune(tc_parquet_file *file, size_t group,
                                         const tc_schema *table, const tc_condition *condition,
                                         tc_parquet_rows rows, tc_parquet_row_list *out,
                                         tc_error *err);
