/* The values of --from, --to and --gap as SQL, in the terms of the time column. */
#pragma once
#include "coordinator/cli/autodetect/time_column.h"

/* Appends a value that compares with the time. */
TC_MUST_CHECK tc_status tc_time_column_bound(const tc_time_column *time, const char *flag,
                                             const char *text, const tc_zone *zone, tc_buffer *out,
                                             tc_error *err);
/* Appends a length in the units that are sampled. */
TC_MUST_CHECK tc_status tc_time_column_gap(const tc_time_column *time, const char *text,
                                           tc_buffer *out, tc_error *err);
