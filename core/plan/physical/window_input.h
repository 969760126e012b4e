/* Recognises a window that can read a stored table in the order that it has. */
#pragma once
#include "plan/plan.h"

/* Whether the call orders a partition as a stored table's chunks do: by a time or an integer, and
 * by every column ascending. */
bool tc_window_follows_time(const tc_plan *node);

/* A window's input may end with columns that are computed from its other ones, such as the argument
 * of lag(v * 2). They cannot change the order of the rows, so partitions can be found without them.
 * This is the node and its projection as they are then. It must stay where it is, and is only for
 * finding and reading partitions. */
typedef struct {
    tc_plan call, project;
    const tc_plan *input;
} tc_plain_window;

/* Returns the projection with the computed columns, or NULL if the input is not of that form. */
const tc_plan *tc_plain_window_find(const tc_plan *node, tc_plain_window *out);
