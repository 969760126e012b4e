/* Sorts the rows that aggregates such as median keep for one group, when there are too many to
 * finish in memory. While the group's pieces are merged, its rows move from the states to external
 * sorters. At the end each state is lent its rows in order. Single-threaded. */
#pragma once
#include "functions/aggregate/groups/group_table.h"

typedef struct tc_large_group tc_large_group;

/* Whether states that cost this much (tc_group_table_cost) may be finished in memory. */
bool tc_group_fits(const tc_context *context, size_t cost);

/* Takes the rows of the table's last group. *group starts as NULL, and the caller owns it. */
TC_MUST_CHECK tc_status tc_large_group_take(tc_large_group **group, tc_context *context,
                                            const tc_aggregation *aggregation,
                                            tc_group_table *table, tc_error *err);
/* Takes the rest, and lends all of them back until *group is destroyed. */
TC_MUST_CHECK tc_status tc_large_group_finish(tc_large_group *group, tc_group_table *table,
                                              tc_error *err);
/* Accepts NULL. */
void tc_large_group_destroy(tc_large_group *group);
