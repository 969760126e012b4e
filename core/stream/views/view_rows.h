/* From a continuous view's states to its rows, and to the rows of its output stream. */
#pragma once
#include "stream/continuous_query.h"

/* Its rows in key order, with hidden columns for combine(). A filter on its keys reaches the scan
 * of its states. */
const tc_plan *tc_view_rows(tc_bind_context *binding, tc_binder *binder,
                            const tc_live_definition *view);

/* Keeps the states of the steps that are in the view's window, or with `have_left` of the others.
 * Accepts NULL. */
const tc_plan *tc_view_pick_steps(tc_bind_context *binding, const tc_live_definition *view,
                                  const tc_plan *states, bool have_left);

/* For a view with a ttl: its groups' keys and merged states, then whether each has expired, which
 * may be NULL. *is_by_keys says that no later row can change that. */
const tc_plan *tc_view_judge_groups(tc_bind_context *binding, const tc_live_definition *view,
                                    bool *is_by_keys);

/* The columns of its output stream: old, new, delta and the arrival time, then hidden ones. */
const tc_schema *tc_view_output_schema(tc_bind_context *binding, const tc_live_definition *view);
TC_MUST_CHECK tc_status tc_view_hide_output(tc_binder *binder, const tc_live_definition *view,
                                            const tc_schema *output);
/* Whether its output stream shows the states that a group has apart from those that change. */
bool tc_view_changes_need_others(const tc_view_shape *shape);
/* What its output stream gets when the states `changing` are added or, with `are_leaving`, removed.
 * `others` are the other states of the same groups, if they are needed. Accepts NULL. */
const tc_plan *tc_view_changes(tc_bind_context *binding, const tc_live_definition *view,
                               const tc_view_shape *shape, const tc_plan *changing,
                               const tc_plan *others, bool are_leaving);
