/* The general parsers, which take the cells that the fast path leaves. Private to this folder. */
#pragma once
#include "formats/convert/convert.h"
#include "formats/convert/fast_time.h"

/* Room for a date and a time of day that are joined from two cells. */
#define TC_JOINED_BYTES 96

typedef enum {
    TC_PARSE_FITS,
    TC_PARSE_IS_BAD,
    TC_PARSE_IS_AMBIGUOUS, /* the decimal mark or the order of day and month is unknown */
    TC_PARSE_LOSES_OFFSET, /* without its offset, the time would stand for two instants */
} tc_parse_outcome;

static inline tc_cell tc_conversion_cell(const tc_conversion *job, size_t row, size_t table_column)
{
    return tc_grid_cell(job->grid, row, job->grid->input->cells[table_column]);
}

/* Where the row's value goes. */
static inline void *tc_conversion_value(const tc_conversion *job, size_t row)
{
    return tc_vector_at(&job->out->batch.columns[job->out_column], row);
}

/* Converts the row's cell. A time teaches `shape` its form, so that the fast path can take the
 * next. With job->bad_rows, a bad cell becomes NULL and counts as fitting. */
TC_MUST_CHECK tc_status tc_cell_parse(const tc_conversion *job, tc_time_shape *shape, size_t row,
                                      bool *fits, tc_error *err);
/* Its step for the types of a fixed width. */
tc_parse_outcome tc_cell_parse_fixed(const tc_conversion *job, tc_time_shape *shape, size_t row);
/* Its step for the others, except STRING. TC_ERR_DATA says why the cell is bad. */
TC_MUST_CHECK tc_status tc_cell_parse_variable(const tc_conversion *job, size_t row, tc_error *err);

/* Whether it is a number that the option `na` lists, in any spelling. */
bool tc_cell_has_marked_value(const tc_conversion *job, tc_cell cell);
/* Writes the date and the row's time of day to `joined`. If either is missing, returns that one. */
tc_cell tc_cell_join_clock(const tc_conversion *job, size_t row, tc_cell date, char *joined);
