/* Computes a correlated plan for all values of its outer references at once. */
#pragma once
#include "plan/rewrite/outer_reference.h"

/* A plan without the outer references. It has the columns of `plan`, and then some that tell for
 * which of their values a row is. `outer` has the rows that `arguments`, the references' values,
 * are computed from. *match is over the result's columns, and holds where a row is for the values
 * that the references in it have. */
const tc_plan *tc_plan_decorrelate(tc_expr_maker maker, const tc_plan *plan,
                                   const tc_captures *captures, const tc_plan *outer,
                                   const tc_expr *const *arguments, const tc_expr **match);
