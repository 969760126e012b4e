/* Projections that only move columns, or add constant ones. They work as the constructors of
 * plan/nodes.h do. */
#pragma once
#include "plan/join.h"

#define tc_new_array(maker, count, type) \
    ((type *)tc_arena_alloc((maker).arena, count, sizeof(type), (maker).err))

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

const tc_expr *tc_expr_boolean(tc_expr_maker maker, bool value);
/* A call of NOT, IS NULL, IS TRUE or IS FALSE. */
const tc_expr *tc_expr_test(tc_expr_maker maker, const char *name, const tc_expr *value);
/* AND or OR. */
const tc_expr *tc_expr_logic(tc_expr_maker maker, tc_expr_kind kind, const tc_expr *left,
                             const tc_expr *right);
