/* The constructors of plan nodes. They check sizes, indexes and types, so a tree made with them is
 * safe to walk and to run. As with expressions, each returns NULL on failure, described in
 * *maker.err, and also when handed NULL. Arrays are kept, not copied. */
#pragma once
#include "functions/expr/expr.h"
#include "plan/plan.h"

#define TC_MAX_PLAN_DEPTH 500
/* Nodes, columns and terms, counting a shared subtree once for each use. */
#define TC_MAX_PLAN_WEIGHT 1000000

const tc_plan *tc_plan_one_row(tc_expr_maker maker);
const tc_plan *tc_plan_scan(tc_expr_maker maker, const tc_table *table, const uint32_t *columns,
                            size_t count);
/* A scan of every column. */
const tc_plan *tc_plan_scan_all(tc_expr_maker maker, const tc_table *table);
const tc_plan *tc_plan_filter(tc_expr_maker maker, const tc_plan *input, const tc_expr *predicate);
/* Takes only the names from `fields`. */
const tc_plan *tc_plan_project(tc_expr_maker maker, const tc_plan *input, const tc_field *fields,
                               const tc_expr *const *expressions, size_t count);
/* The columns are named as in the first input. */
const tc_plan *tc_plan_union(tc_expr_maker maker, const tc_plan *const *inputs, size_t count);
/* Binds the call, whose `input` it fills in. */
const tc_plan *tc_plan_table_call(tc_expr_maker maker, const tc_plan *input, tc_table_call call);
const tc_plan *tc_plan_sort(tc_expr_maker maker, const tc_plan *input, tc_ordering ordering);
const tc_plan *tc_plan_limit(tc_expr_maker maker, const tc_plan *input, uint64_t offset,
                             uint64_t count);
/* The same for each value of the last `key_count` columns, by which it sorts the rows. */
const tc_plan *tc_plan_limit_by(tc_expr_maker maker, const tc_plan *input, size_t key_count,
                                uint64_t offset, uint64_t count);
const tc_plan *tc_plan_working_table(tc_expr_maker maker, tc_schema schema);
/* The anchor and the step have the working table's types. */
const tc_plan *tc_plan_recursive_union(tc_expr_maker maker, const tc_plan *anchor,
                                       const tc_plan *step, const tc_plan *working_table,
                                       bool is_distinct);
/* The numbers are LARGEINTs. Only their order is the same from run to run, so they are never shown.
 */
const tc_plan *tc_plan_number_rows(tc_expr_maker maker, const tc_plan *input);

/* For constructors in other files: copies a checked node over one input into the arena, and adds
 * `terms` to its weight. */
const tc_plan *tc_plan_over(tc_expr_maker maker, const tc_plan *input, tc_plan node,
                            uint64_t terms);

/* The same for one that has its inputs already. */
const tc_plan *tc_plan_keep(tc_expr_maker maker, tc_plan node, uint64_t terms);

/* A copy to change, with an array of inputs of its own. Those must keep their types. */
tc_plan *tc_plan_copy(const tc_plan *node, tc_arena *arena, const tc_plan ***inputs, tc_error *err);

/* A reference to each of the schema's columns, in an array that the caller may change. */
const tc_expr **tc_plan_columns(tc_expr_maker maker, const tc_schema *schema);
/* Whether `part` is the node or lies below it. */
bool tc_plan_holds(const tc_plan *node, const tc_plan *part);
/* Whether both have the same types in the same order, whatever the names. */
bool tc_schema_has_types(const tc_schema *schema, const tc_schema *other);
/* NULL if there is none of that name. */
const tc_table_function_signature *
tc_table_function_signature_find(tc_table_function_signatures functions, const char *name);
