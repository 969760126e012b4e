/* Plans as flat protobuf messages. */
#pragma once
#include "plan/plan.h"

TC_MUST_CHECK tc_status tc_plan_encode(tc_memory *memory, const tc_plan *plan, tc_buffer *out,
                                       tc_error *err);

typedef struct {
    /* Rebuilds a table from its `encode`, and keeps it for as long as the plan is used. */
    tc_status (*decode_table)(void *self, tc_table_kind kind, const void *bytes, size_t length,
                              const tc_table **out, tc_error *err);
    void *self;
    tc_table_function_signatures functions;
} tc_plan_resolver;

/* The bytes are not trusted: every index, type and depth is checked. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_plan_decode(tc_context *context, const void *bytes, size_t length,
                                       const tc_plan_resolver *resolver, tc_arena *arena,
                                       const tc_plan **out, tc_error *err);
