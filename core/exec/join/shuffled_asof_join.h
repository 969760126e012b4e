/* An as-of join on reducers, in the form of a table function, since that is what a shuffle feeds.
 * coordinator/planner/asof_shuffle.h makes the calls. SQL cannot.
 *
 * The rows of both sides come as one input. It has the join's columns, of which the other side's
 * are NULL, and then a BIGINT that is 0 for the left side and 1 for the right. The partition keys
 * are the join's, and so is the output. */
#pragma once
#include "exec/table_functions/table_function.h"

/* The arguments, which are all BIGINTs. */
enum {
    TC_SHUFFLED_ASOF_DIRECTION,
    TC_SHUFFLED_ASOF_KEEPS_LEFT,
    TC_SHUFFLED_ASOF_LEFT_WIDTH, /* with the keys */
    TC_SHUFFLED_ASOF_ARGUMENTS,
};

extern const tc_table_function tc_shuffled_asof_join_function;
