/* RIGHT and FULL JOIN, in terms of the joins of plan/join.h. Both give the left columns and then
 * the right ones, and the condition is over those. */
#pragma once
#include "plan/join.h"

/* A left join with the sides swapped. */
const tc_plan *tc_plan_right_join(tc_expr_maker maker, const tc_plan *left, const tc_plan *right,
                                  const tc_expr *condition);
/* A left join, then the right rows without a match. Each side is read twice, so no join has to
 * remember across threads or workers which of its build side's rows have matched. */
const tc_plan *tc_plan_full_join(tc_expr_maker maker, const tc_plan *left, const tc_plan *right,
                                 const tc_expr *condition);
