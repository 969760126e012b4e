/* The lenient parser of dates and times, in the many forms that files have. */
#pragma once
#include "data/time/time_of_day.h"
#include "formats/csv/cell.h"

struct tc_lenient_time {
    tc_date dates[TC_ORDER_UNKNOWN]; /* in each order */
    unsigned orders;                 /* a bit for each that gives a real date */
    bool needs_order;                /* the date depends on which is meant */
    bool may_lead_with_year;         /* 26-01-15: as common as a day in front */
    bool has_short_year;             /* and is all digits, as 26.01.15 is */
    bool may_be_clock;               /* 18.10.05 */
    tc_moment clock;                 /* with the seconds since midnight */
    tc_clock_form form;              /* by which a reader can take the next cell faster */
};

bool tc_lenient_time_parse(tc_cell cell, tc_lenient_time *out);
/* False if it is no date in that order, or needs an order and none is known. */
bool tc_lenient_time_resolve(const tc_lenient_time *time, tc_date_order order, tc_moment *out);

/* A time of day without a date. */
bool tc_lenient_clock_parse(tc_cell cell, tc_lenient_time *out);
