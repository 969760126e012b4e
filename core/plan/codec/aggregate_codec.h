/* Aggregations inside a plan's message. */
#pragma once
#include "plan/aggregate.h"
#include "proto/plan.pb-c.h"

/* Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_aggregation_to_message(const tc_aggregation *aggregation,
                                                  tc_arena *arena, Tercet__PlanAggregation **out,
                                                  tc_error *err);
/* The message is not trusted, and may be NULL. */
const tc_plan *tc_aggregate_from_message(tc_expr_maker maker,
                                         const Tercet__PlanAggregation *message,
                                         const tc_plan *input);
