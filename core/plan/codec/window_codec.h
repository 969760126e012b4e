/* Window functions inside a plan's message. */
#pragma once
#include "plan/window.h"
#include "proto/plan.pb-c.h"

/* Sets the node's `window_calls`. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_window_calls_to_message(const tc_window_spec *spec, tc_arena *arena,
                                                   Tercet__PlanNode *node, tc_error *err);
/* Reads them into *spec, for tc_plan_window to check. */
TC_MUST_CHECK tc_status tc_window_calls_from_message(const Tercet__PlanNode *node, tc_arena *arena,
                                                     tc_window_spec *spec, tc_error *err);
