/* From a continuous view's states to its rows, and to the rows of its output stream. */
#pragma once
#include "stream/continuous_query.h"

/* A copy of a view at one moment. It lasts as long as the bind context in which it was made. */
typedef struct {
    const char *name;
    tc_view_shape shape;
    tc_spool *states;
    const tc_expr *is_expired; /* over its columns; NULL without a ttl */
} tc_view_copy;

/* Under the WAL lock. */
TC_MUST_CHECK tc_status tc_view_copy_make(tc_bind_context *binding, const tc_live_definition *view,
                                          tc_view_copy *out);
/* Its rows in key order, with hidden columns for combine(). */
const tc_plan *tc_view_copy_bind(tc_binder *binder, const tc_view_copy *copy);
/* The keys of the groups whose ttl has passed. */
const tc_plan *tc_view_copy_expired_keys(tc_bind_context *binding, const tc_view_copy *copy);

/* The keys and states of the steps that have left the view's window, or of all the others. */
tc_spool *tc_view_pick_steps(tc_bind_context *binding, const tc_live_definition *view,
                             const tc_view_shape *shape, bool have_left);

/* The columns of its output stream: old, new, delta and the arrival time, then hidden ones. */
const tc_schema *tc_view_output_schema(tc_bind_context *binding, const tc_live_definition *view);
TC_MUST_CHECK tc_status tc_view_hide_output(tc_binder *binder, const tc_live_definition *view,
                                            const tc_schema *output);
/* What its output stream gets when these states are added or, with `are_leaving`, removed. The view
 * must not have changed yet. */
const tc_plan *tc_view_changes(tc_bind_context *binding, const tc_live_definition *view,
                               const tc_view_shape *shape, tc_spool *states, bool are_leaving);
