/* Sort keys inside a plan's message. Both functions allocate in `arena`. */
#pragma once
#include "data/batch/order.h"
#include "proto/plan.pb-c.h"

TC_MUST_CHECK tc_status tc_sort_keys_to_message(const tc_sort_key *keys, size_t count,
                                                tc_arena *arena, Tercet__PlanSortKey ***out,
                                                tc_error *err);
/* The columns are not checked. */
TC_MUST_CHECK tc_status tc_sort_keys_from_message(Tercet__PlanSortKey *const *messages,
                                                  size_t count, tc_arena *arena,
                                                  const tc_sort_key **out, tc_error *err);
