/* Rows that share a time, and the columns that would tell them apart as series. */
#pragma once
#include "coordinator/cli/autodetect/time_column.h"

typedef struct {
    size_t repeats; /* sampled rows whose time and keys an earlier row has */
    bool are_most;  /* of the rows */
    /* Further columns across whose values the times repeat; none if nothing shows any. */
    tc_column_list series;
} tc_time_ties;

/* out->series lasts as long as the sample. */
TC_MUST_CHECK tc_status tc_time_ties_find(tc_row_sample *sample, const tc_time_column *time,
                                          tc_column_list keys, tc_time_ties *out, tc_error *err);
