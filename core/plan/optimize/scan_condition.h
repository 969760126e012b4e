/* Turns a filter into a condition by which the table below it can skip data. */
#pragma once
#include "functions/expr/expr.h"
#include "plan/plan.h"

/* The operand that the expression's result never falls with in this session zone, or NULL. */
const tc_expr *tc_rising_operand(const tc_expr *expr, const tc_zone *zone);

/* A condition on the table's columns that gives the predicate's result for every row, where it is
 * not opaque. Allocated in the maker's arena; NULL on failure. */
const tc_condition *tc_scan_condition(tc_expr_maker maker, const tc_plan *scan,
                                      const tc_expr *predicate);
