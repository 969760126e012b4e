/* Totals from zone maps. Segments and pages that a filter keeps whole are counted without being
 * read, so a range of time costs only the pages at its ends, and a whole table none. */
#pragma once
#include "plan/plan.h"

/* For an aggregate with TC_PATH_ZONE_MAPS. Caller owns *out. */
TC_MUST_CHECK tc_status tc_stored_totals_open(tc_context *context, const tc_plan *node,
                                              tc_source **out, tc_error *err);
