/* The state of M4 over time windows, for rows in any order. For each partition and pane it holds
 * the rows that are some participant's first, last, lowest or highest point. A window is made of
 * whole panes, so those rows give the same result as all of them. Single-threaded. */
#pragma once
#include "plan/plan.h"

typedef struct tc_m4_panes tc_m4_panes;

/* The most memory that adding one row can take, long strings aside. */
size_t tc_m4_panes_row_bytes(const tc_plan *node);

/* For adding at most `step` rows at a time. Caller owns *out. */
TC_MUST_CHECK tc_status tc_m4_panes_create(tc_memory *memory, const tc_plan *node, size_t step,
                                           tc_m4_panes **out, tc_error *err);
/* Accepts NULL. */
void tc_m4_panes_destroy(tc_m4_panes *panes);
/* Forgets all rows and keeps the room. */
void tc_m4_panes_clear(tc_m4_panes *panes);

/* Takes rows of the call's input. Refuses NULL times and windows out of range. */
TC_MUST_CHECK tc_status tc_m4_panes_add(tc_m4_panes *panes, const tc_batch *rows, tc_error *err);
/* Lets go of the rows that later ones have beaten. */
TC_MUST_CHECK tc_status tc_m4_panes_compact(tc_m4_panes *panes, tc_error *err);

/* The rows held, in their order of arrival, until the next change. */
const tc_batch *tc_m4_panes_rows(const tc_m4_panes *panes);
size_t tc_m4_panes_bytes(const tc_m4_panes *panes);
