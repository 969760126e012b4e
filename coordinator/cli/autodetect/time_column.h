/* A table's time column, and what its values mean. */
#pragma once
#include "coordinator/cli/autodetect/time_parts.h"

typedef struct {
    uint32_t column;
    const tc_field *field;
    const char *name;                 /* in the result */
    tc_time_parts parts;              /* with a year, that is the column */
    const tc_time_notation *notation; /* NULL if the values are taken as they are */
    tc_type type;                     /* once the notation is read */
    bool might_count_days;            /* as a spreadsheet does, but the name does not say so */
    bool has_no_rows;                 /* so its type is only a default */
    bool falls, turns; /* in the sample: the newest row is first; it goes both ways */
    /* The rest is for a column of numbers. */
    int64_t unit; /* the nanoseconds in one; 0 if unknown */
    bool is_epoch;
    /* Fractions are sampled as whole multiples of 1 / scale. */
    int64_t scale;
} tc_time_column;

tc_time_column tc_time_column_interpret(const tc_row_sample *sample, uint32_t column);
/* Whether it is only a time of day. */
bool tc_time_column_is_clock(const tc_time_column *time);
/* Whether SQL must make it from the file's columns. */
bool tc_time_column_is_computed(const tc_time_column *time);
/* The columns that it is made of, then the keys, each once, with room for some more. */
TC_MUST_CHECK tc_status tc_time_column_list_sources(const tc_time_column *time, tc_column_list keys,
                                                    size_t room, tc_arena *arena,
                                                    tc_column_list *out, tc_error *err);

/* A number that rises with a row's time, in seconds for a time of day; NaN if it has none. */
long double tc_time_column_position(const tc_time_column *time, const tc_batch *rows, size_t row);
/* For a step between two times of day: back by more than half a day. */
bool tc_step_passes_midnight(long double seconds);

/* Of the positions of some rows. */
typedef struct {
    long double low, high;
    size_t count, rises, falls, unit_steps, midnights;
} tc_time_course;

tc_time_course tc_time_column_course(const tc_time_column *time, const tc_batch *rows);

/* Such as "seconds since 1970". */
void tc_time_column_describe(const tc_time_column *time, tc_buffer *out);

/* Appends the time as SQL. */
void tc_time_column_add_value(const tc_time_column *time, const tc_schema *schema, tc_buffer *out);
