/* Runs a view's partial aggregation, which turns rows of its source into keys and states. */
#pragma once
#include "stream/bind_context.h"

/* The keys and states that a view's partial aggregation gives for these rows, which may be NULL to
 * pass on an error. *out is NULL if there are none; else the caller owns it. */
TC_MUST_CHECK tc_status tc_view_open_states(tc_bind_context *binding, const tc_plan *partial,
                                            const tc_plan *input, tc_source **out);
/* The same for the aggregation's own input, in a sealed spool of the bind context. */
tc_spool *tc_view_collect_states(tc_bind_context *binding, const tc_plan *partial);
