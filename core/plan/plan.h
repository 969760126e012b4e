/* A bound query: an immutable tree, allocated in its statement's arena. */
#pragma once
#include "data/order.h"
#include "data/table.h"
#include "functions/aggregate/aggregation.h"
#include "plan/set_call.h"

typedef struct tc_expr tc_expr; /* functions/expr.h */

typedef enum {
    TC_PLAN_ONE_ROW, /* a row without columns, for SELECT without FROM */
    TC_PLAN_SCAN,
    TC_PLAN_FILTER,
    TC_PLAN_PROJECT,
    TC_PLAN_UNION, /* the inputs in turn; they have the node's types */
    TC_PLAN_SET_CALL,
    TC_PLAN_SORT,
    TC_PLAN_LIMIT,
    TC_PLAN_AGGREGATE, /* gives its groups in key order */
} tc_plan_kind;

#define TC_NO_LIMIT UINT64_MAX

typedef struct tc_plan tc_plan;
struct tc_plan {
    tc_plan_kind kind;
    tc_schema schema;
    const tc_plan *const *inputs;
    size_t input_count;
    uint32_t depth, weight; /* kept by plan/nodes.h, to bound the tree */
    union {
        struct {
            const tc_table *table;
            const uint32_t *columns; /* one for each field of the schema */
            /* What the filter just above lets the table skip; may be NULL. */
            const tc_condition *condition;
        } scan;
        struct {
            const tc_expr *predicate;
        } filter;
        struct {
            const tc_expr *const *expressions; /* one for each field of the schema */
        } project;
        struct {
            tc_set_call call;
            tc_set_binding binding;
        } set;
        struct {
            tc_ordering ordering; /* stable */
        } sort;
        struct {
            uint64_t offset, count;
        } limit;
        tc_aggregation aggregate;
    };
};

/* Appends one node as a line of EXPLAIN, without indentation, inputs or a newline. */
void tc_plan_explain_node(const tc_context *context, const tc_plan *node, tc_text *out);
