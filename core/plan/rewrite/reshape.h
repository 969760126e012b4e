/* Projections that only move columns, or add constant ones. They work as the constructors of
 * plan/nodes.h do. */
#pragma once
#include "plan/join.h"
#include "plan/rewrite/expressions.h"

typedef struct {
    size_t first, count;
} tc_column_range;

/* The columns of each range in turn. */
const tc_plan *tc_plan_arrange(tc_expr_maker maker, const tc_plan *input,
                               const tc_column_range *ranges, size_t count);
/* Moves the first `count` columns to the end. */
const tc_plan *tc_plan_rotate(tc_expr_maker maker, const tc_plan *input, size_t count);
/* Adds a column for each of the expressions, all with one name. */
const tc_plan *tc_plan_append(tc_expr_maker maker, const tc_plan *input, const char *name,
                              const tc_expr *const *expressions, size_t count);
/* Adds a column of NULLs for each of the schema's. */
const tc_plan *tc_plan_append_nulls(tc_expr_maker maker, const tc_plan *input,
                                    const tc_schema *schema);
/* Adds a column that is TRUE. After an outer join, it is NULL only where no row was found. */
const tc_plan *tc_plan_mark_rows(tc_expr_maker maker, const tc_plan *input);

/* References to the schema's columns, once `gap` others stand before column `at`. */
const tc_expr **tc_columns_with_gap(tc_expr_maker maker, const tc_schema *schema, size_t at,
                                    size_t gap);
