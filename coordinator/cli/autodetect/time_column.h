/* Finding a table's time column, and what its numbers mean. */
#pragma once
#include "coordinator/cli/autodetect/row_sample.h"
#include "coordinator/cli/autodetect/time_notation.h"

typedef struct {
    uint32_t column;
    const tc_field *field;
    const tc_time_notation *notation; /* NULL if the values are taken as they are */
    tc_type type;                     /* once the notation is read */
    bool might_count_days;            /* as a spreadsheet does, but the name does not say so */
    bool has_no_rows;                 /* so its type is only a default */
    /* The rest is for a column of numbers. */
    int64_t unit; /* the nanoseconds in one; 0 if unknown */
    bool is_epoch;
    /* Fractions are sampled as whole multiples of 1 / scale. */
    int64_t scale;
} tc_time_column;

/* Takes the column called `name`, or with NULL the most likely one. */
TC_MUST_CHECK tc_status tc_time_column_find(const tc_row_sample *sample, const char *name,
                                            tc_time_column *out, tc_error *err);

/* Such as "seconds since 1970". */
void tc_time_column_describe(const tc_time_column *time, tc_buffer *out);

/* Appends the time as SQL. */
void tc_time_column_add_value(const tc_time_column *time, tc_buffer *out);
/* These append, as SQL, what a flag says. A bound compares with that value, and a gap is
 * in the units that are sampled. */
TC_MUST_CHECK tc_status tc_time_column_bound(const tc_time_column *time, const char *flag,
                                             const char *text, const tc_zone *zone, tc_buffer *out,
                                             tc_error *err);
TC_MUST_CHECK tc_status tc_time_column_gap(const tc_time_column *time, const char *text,
                                           tc_buffer *out, tc_error *err);
