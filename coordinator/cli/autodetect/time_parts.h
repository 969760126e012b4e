/* A time that is spread over several columns: year, month, day and so on, or a date and the time of
 * day that the file's reader did not join to it, or a count of seconds and their fraction. */
#pragma once
#include "coordinator/cli/autodetect/row_sample.h"
#include "coordinator/cli/autodetect/time_notation.h"

typedef enum {
    TC_PART_YEAR,
    TC_PART_MONTH,
    TC_PART_DAY,
    TC_PART_DAY_OF_YEAR,
    TC_PART_HOUR,
    TC_PART_MINUTE,
    TC_PART_SECOND,
    TC_PART_FRACTION, /* with it, the seconds count from 1970, and there is no other part */
    TC_PART_CLOCK,    /* text such as 14:30, in place of hour, minute and second */
    TC_PARTS,
} tc_time_part;

/* All zero has no parts. */
typedef struct {
    bool has[TC_PARTS];
    uint32_t columns[TC_PARTS];
    const tc_time_notation *clock;
    bool has_short_year, names_months;
    int32_t fraction_unit; /* the nanoseconds in one */
    int32_t hour_unit;     /* 1, or 100 where 9:30 is written 930, or 10000 where it is 93000 */
} tc_time_parts;

/* Looks for a month or a day of the year, with the year and the day if there are such columns. */
bool tc_time_parts_find_date(const tc_row_sample *sample, tc_time_parts *parts);
/* Looks for a column of hours, with minutes and seconds if there are any. */
bool tc_time_parts_find_hour(const tc_row_sample *sample, tc_time_parts *parts);
/* Takes this column if it holds times of day. */
bool tc_time_parts_take_clock(const tc_row_sample *sample, uint32_t column, tc_time_parts *parts);
/* Likewise for a time of day written as 930 or 93000. */
bool tc_time_parts_take_digits(const tc_row_sample *sample, uint32_t column, tc_time_parts *parts);
/* Takes this column of seconds and its fraction, if they are named as sec and nanosec are. */
bool tc_time_parts_take_seconds(const tc_row_sample *sample, uint32_t column, tc_time_parts *parts);
/* Whether they make the whole time, rather than add to a column of dates. */
bool tc_time_parts_have_date(const tc_time_parts *parts);
bool tc_time_parts_have_clock(const tc_time_parts *parts);
/* Whether it is a name for hours, minutes or seconds. */
bool tc_time_part_names_clock(const char *name);

/* Rises with the time, by one for each second within a day. NaN if a part is missing. */
long double tc_time_parts_position(const tc_time_parts *parts, const tc_batch *rows, size_t row);

/* These append SQL: the date, and what is added to a date for the time of day. */
void tc_time_parts_add_date(const tc_time_parts *parts, const tc_schema *schema, tc_buffer *sql);
void tc_time_parts_add_clock(const tc_time_parts *parts, const tc_schema *schema, tc_buffer *sql);
