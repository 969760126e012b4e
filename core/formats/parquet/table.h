/* What a table of Parquet files is made of. Private to this folder.
 *
 * Opening reads every footer, to find the columns' types and to refuse a bad file at once. Then the
 * table keeps little more than the size of each row group, which is all that is needed to divide
 * the rows. So it is small to send, and a worker reads only the footers of its own part. */
#pragma once
#include "formats/parquet/file.h"
#include "formats/parquet/parquet.h"
#include "formats/shards.h"

#define TC_PARQUET_MOST_ROWS (UINT64_C(1) << 48)

typedef struct {
    tc_input input;
    const uint64_t *group_rows;
    size_t group_count;
    tc_byte_range footer; /* empty unless it is cached */
} tc_parquet_table_file;

typedef struct {
    tc_table table;
    tc_arena arena;
    tc_file spool;
    tc_parquet_table_file *files;
    size_t file_count;
    tc_shards shards;
    const char *undeclared, *undeclared_path;
    bool unites_by_name;

    /* By column. */
    tc_field *fields;
    uint64_t *page_bytes;    /* a guess at the most that a thread holds of its pages */
    const char **unreadable; /* why, for DESCRIBE */
} tc_parquet_table;

/* Without files or columns. NULL on failure. */
TC_MUST_CHECK tc_parquet_table *tc_parquet_table_create(tc_memory *memory, tc_error *err);
/* Appends copies of the columns. */
TC_MUST_CHECK tc_status tc_parquet_table_add_columns(tc_parquet_table *table,
                                                     const tc_schema *schema, tc_error *err);
/* Appends those that it lacks, with the type NULL, which any other widens. Overwrites `fields`. */
TC_MUST_CHECK tc_status tc_parquet_table_add_names(tc_parquet_table *table, tc_field *fields,
                                                   size_t count, tc_error *err);
/* Makes a column's type hold another too, which `holder` has. */
TC_MUST_CHECK tc_status tc_parquet_table_widen(tc_parquet_table *table, size_t column, tc_type type,
                                               const char *holder, tc_error *err);
/* Notes the options that apply to Parquet. */
TC_MUST_CHECK tc_status tc_parquet_table_take_options(tc_parquet_table *table,
                                                      const tc_file_spec *spec, tc_error *err);
/* A column that has only NULLs keeps the type NULL, and the patterns may match nothing if
 * `is_shard`. */
TC_MUST_CHECK tc_status tc_parquet_table_fill(tc_parquet_table *table, tc_context *context,
                                              const tc_file_spec *spec, bool is_shard,
                                              tc_error *err);
/* The last step of making one. If it or an earlier one failed, destroys the table, which may be
 * NULL. */
TC_MUST_CHECK tc_status tc_parquet_table_finish(tc_status status, tc_parquet_table *table,
                                                tc_table **out, tc_error *err);
void tc_parquet_table_destroy(tc_table *table);

/* Its methods. */
TC_MUST_CHECK tc_status tc_parquet_table_scan(const tc_table *table, tc_context *context,
                                              const tc_scan_request *request,
                                              const bool *is_skipped, tc_source **out,
                                              tc_error *err);
const char *tc_parquet_path_of_batch(const tc_cursor *base);
TC_MUST_CHECK tc_status tc_parquet_table_encode(const tc_table *table, tc_buffer *out,
                                                tc_error *err);
