/* Makes a plan for a cluster: each part that workers run is put under an exchange node, which holds
 * its stage. Running the plan and EXPLAIN both follow these nodes. */
#pragma once
#include "coordinator/planner/stage.h"

/* An exchange's input is a node of `plan`, unchanged. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_plan_add_exchanges(const tc_plan *plan, size_t fragment_count,
                                              tc_arena *arena, const tc_plan **out, tc_error *err);
