/* Choosing a table's time column, by its names and by its values. */
#pragma once
#include "coordinator/cli/autodetect/series.h"

/* Takes the column called `name`, or with NULL the most likely one. `keys` are the columns that
 * are known to tell series apart; *ties is for the chosen time with those. */
TC_MUST_CHECK tc_status tc_time_column_choose(tc_row_sample *sample, const char *name,
                                              tc_column_list keys, tc_time_column *out,
                                              tc_time_ties *ties, tc_error *err);
