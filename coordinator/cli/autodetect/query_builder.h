/* Builds the SQL that `tercet lttb` and `tercet m4` run, from their flags and a file's columns. */
#pragma once
#include "coordinator/cli/autodetect/series.h"
#include "coordinator/cli/options.h"

typedef enum {
    TC_COLUMN_LEFT_OUT,
    TC_COLUMN_TIME,
    TC_COLUMN_TIME_PART, /* such as the month, which the time replaces */
    TC_COLUMN_KEY,
    TC_COLUMN_SAMPLED,
    TC_COLUMN_CARRIED, /* comes out with the picked rows */
} tc_column_use;

typedef struct {
    const tc_options *options;
    const char *function; /* LTTB or M4 */
    const char *argument; /* N or WIDTH */
    int64_t amount;
    const char *input; /* the name under which the SQL reads the files */
    const tc_schema *schema;
    tc_time_column time;
    tc_column_list keys;
    tc_time_ties ties;
    bool passes_midnight; /* so a time of day must count the days */
    bool skips_timeless;  /* rows whose time is NULL */
    tc_column_use *uses;  /* one for each column */
} tc_query_builder;

/* Sets the schema, the time, the keys, the ties and the uses, which last as long as the row sample.
 */
TC_MUST_CHECK tc_status tc_query_builder_choose_columns(tc_query_builder *builder,
                                                        tc_row_sample *sample, tc_error *err);

/* Makes keys of the columns across which times repeat. */
void tc_query_builder_take_series(tc_query_builder *builder);

/* These append SQL: what follows FROM, and the time of a row of that. */
void tc_query_builder_add_input(const tc_query_builder *builder, tc_buffer *sql);
void tc_query_builder_add_time(const tc_query_builder *builder, tc_buffer *sql);

/* A query that gives a row for each that has no time. */
TC_MUST_CHECK tc_status tc_query_builder_write_timeless(const tc_query_builder *builder,
                                                        tc_buffer *sql, tc_error *err);
TC_MUST_CHECK tc_status tc_query_builder_write_sql(const tc_query_builder *builder, tc_buffer *sql,
                                                   tc_error *err);
/* A query that gives a row if two values of the column `filename` overlap in time within a series.
 */
TC_MUST_CHECK tc_status tc_query_builder_write_overlap(const tc_query_builder *builder,
                                                       tc_buffer *sql, tc_error *err);
