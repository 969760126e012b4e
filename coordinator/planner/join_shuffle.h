/* Plans a join whose build side is too large to send to every fragment. */
#pragma once
#include "plan/nodes.h"

/* *out gives the rows of `plan`, but shuffles both sides of its join `join`. It is NULL if the join
 * has no equality, or if workers cannot read one of its sides. Its exchanges are not added yet. */
TC_MUST_CHECK tc_status tc_plan_shuffle_join(tc_expr_maker maker, const tc_plan *plan,
                                             const tc_join *join, size_t fragment_count,
                                             const tc_plan **out);
