/* Builds the SQL that `tercet lttb` and `tercet m4` run, from their flags and a file's columns. */
#pragma once
#include "coordinator/cli/autodetect/time_column.h"
#include "coordinator/cli/options.h"

/* The name under which the SQL reads the files. */
#define TC_INPUT_TABLE "input"

typedef enum {
    TC_COLUMN_LEFT_OUT,
    TC_COLUMN_TIME,
    TC_COLUMN_KEY,
    TC_COLUMN_SAMPLED,
    TC_COLUMN_CARRIED, /* comes out with the picked rows */
} tc_column_use;

typedef struct {
    const tc_options *options;
    const char *function; /* LTTB or M4 */
    const char *argument; /* N or WIDTH */
    int64_t amount;
    const tc_schema *schema;
    tc_time_column time;
    bool skips_timeless; /* rows whose time is NULL */
    tc_column_use *uses; /* one for each column */
} tc_query_builder;

/* Sets the schema, the time and the uses, which last as long as the row sample. */
TC_MUST_CHECK tc_status tc_query_builder_choose_columns(tc_query_builder *builder,
                                                        tc_row_sample *sample, tc_error *err);

/* A query that gives a row for each that has no time. */
TC_MUST_CHECK tc_status tc_query_builder_write_timeless(const tc_query_builder *builder,
                                                        tc_buffer *sql, tc_error *err);
TC_MUST_CHECK tc_status tc_query_builder_write_sql(const tc_query_builder *builder, tc_buffer *sql,
                                                   tc_error *err);
