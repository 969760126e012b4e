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

/* The same for one call, which is then still to be resolved. */
TC_MUST_CHECK tc_status tc_aggregate_call_to_message(const tc_aggregate_call *call, tc_arena *arena,
                                                     Tercet__PlanAggregateCall *out, tc_error *err);
TC_MUST_CHECK tc_status tc_aggregate_call_from_message(const Tercet__PlanAggregateCall *message,
                                                       tc_arena *arena, tc_aggregate_call *out,
                                                       tc_error *err);
