/* One count() over a filtered stored table. Segments and pages that the filter keeps whole are
 * counted from their zone maps, so a range of time costs only the pages at its ends. */
#pragma once
#include "plan/plan.h"

/* Leaves *out NULL for any other aggregate. Caller owns *out. */
TC_MUST_CHECK tc_status tc_stored_count_open(tc_context *context, const tc_plan *node,
                                             tc_source **out, tc_error *err);
