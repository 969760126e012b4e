/* A join on reducers, in the form of a table function, since that is what a shuffle feeds.
 * coordinator/planner/join_shuffle.h makes the calls. SQL cannot.
 *
 * The rows of both sides come as one input, with the columns below, then the join's: those of its
 * input, and those of its build side. The other side's columns are NULL. The one argument is the
 * join as an encoded plan. The output has the join's columns, then the bucket. */
#pragma once
#include "exec/table_functions/table_function.h"

enum {
    TC_SHUFFLED_BUCKET, /* an INTEGER from the hash of the keys: the call's partition key */
    TC_SHUFFLED_SIDE,   /* a BIGINT: 0 for the join's input, 1 for its build side */
    TC_SHUFFLED_NUMBER, /* a LARGEINT that rises in the order of that side's rows */
    TC_SHUFFLED_COLUMNS,
};

extern const tc_table_function tc_shuffled_join_function;

/* This function, and those that SQL can call. */
extern const tc_table_function_signature *const tc_worker_table_functions[];
