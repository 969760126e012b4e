/* Drops the steps that have left a view's sliding window. */
#pragma once
#include "stream/commit/propagation.h"

/* Without `is_exact`, steps stay until their whole partition has left. That is enough unless the
 * view's output stream is read, because queries filter by the step. */

/* Whether there is anything to drop, as of the bind context's time. */
TC_MUST_CHECK tc_status tc_window_is_due(tc_bind_context *binding, const tc_live_definition *view,
                                         bool is_exact, bool *out);
TC_MUST_CHECK tc_status tc_window_slide(tc_propagation *propagation, tc_live_definition *view,
                                        bool is_exact);
