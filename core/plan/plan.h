/* A bound query: an immutable tree, allocated in its statement's arena. */
#pragma once
#include "data/batch/order.h"
#include "data/table.h"
#include "functions/aggregate/aggregation.h"
#include "functions/set_returning.h"
#include "plan/table_call.h"

typedef enum {
    TC_PLAN_ONE_ROW, /* a row without columns, for SELECT without FROM */
    TC_PLAN_SCAN,
    TC_PLAN_FILTER,
    TC_PLAN_PROJECT,
    TC_PLAN_UNION, /* the inputs in turn; they have the node's types */
    TC_PLAN_TABLE_CALL,
    TC_PLAN_SORT,
    TC_PLAN_LIMIT,
    TC_PLAN_AGGREGATE, /* gives its groups in key order */
    TC_PLAN_JOIN,      /* plan/join.h, as are the next two */
    TC_PLAN_EXPAND,
    TC_PLAN_ROWS,            /* a join's build side as it travels to the workers */
    TC_PLAN_NUMBER_ROWS,     /* adds a last column, whose values rise in the order of the rows */
    TC_PLAN_EXCHANGE,        /* its input's rows, as workers compute them; never sent itself */
    TC_PLAN_LIMIT_BY,        /* a LIMIT for each run of rows whose last columns are equal */
    TC_PLAN_RECURSIVE_UNION, /* of its anchor and its step: exec/recursive_union.c */
    TC_PLAN_WORKING_TABLE,   /* within a step, the rows of the step before */
    TC_PLAN_ASOF_JOIN,       /* plan/rewrite/asof_join.h */
} tc_plan_kind;

/* How a node gets at its input's rows (plan/physical/access_path.h). The numbers are sent between
 * processes. */
typedef enum {
    TC_PATH_INPUT,           /* it runs its input, and reads every row */
    TC_PATH_ZONE_MAPS,       /* of an aggregate: plan/physical/zone_map_totals.h */
    TC_PATH_NEAREST,         /* of a sort: plan/physical/nearest_input.h */
    TC_PATH_PAGE_STATISTICS, /* of a call or an aggregate: stored_input.h, series_input.h */
    TC_PATH_TOP_N,           /* of a sort, filter or aggregate: top_n_input.h, series_input.h */
} tc_access_path;

/* The numbers are sent between processes. All kinds but INNER keep an unmatched input row, padded
 * with NULLs. */
typedef enum {
    TC_JOIN_INNER,
    TC_JOIN_LEFT,
    TC_JOIN_FIRST,  /* takes only a row's first match */
    TC_JOIN_SINGLE, /* fails at a row's second match */
} tc_join_kind;

typedef struct {
    tc_join_kind kind;
    int32_t sql_position;
    const tc_expr *condition;
    /* The condition, split up. Each of `probes`, over the input, must equal the same item of
     * `keys`, over the build side. With an `indexed` call there is just one such pair, and it must
     * satisfy that call instead. `residual` is the rest, over both sides, and may be NULL. */
    const tc_expr *const *probes, *const *keys;
    const bool *matches_nulls; /* for each pair: whether NULL equals NULL */
    size_t key_count;
    const tc_expr *indexed;
    unsigned indexed_argument;
    const tc_expr *residual;
} tc_join;

/* Where an as-of join looks for the right row, seen from the left row's time. The numbers are sent
 * between processes. */
typedef enum {
    TC_ASOF_AT_OR_BEFORE,
    TC_ASOF_BEFORE,
    TC_ASOF_AT_OR_AFTER,
    TC_ASOF_AFTER,
} tc_asof_direction;

#define TC_ASOF_DIRECTIONS 4
#define TC_ASOF_LATER 2U /* the bit that is set in the last two */

typedef struct {
    size_t key_count;
    tc_asof_direction direction;
    bool keeps_left; /* a left row without a partner stays, beside NULLs */
} tc_asof_join;

/* The error of a subquery that stands for one value. */
tc_status tc_fail_several_rows(int32_t sql_position, tc_error *err);

#define TC_NO_LIMIT UINT64_MAX

typedef struct tc_plan tc_plan;
struct tc_plan {
    tc_plan_kind kind;
    tc_schema schema;
    const tc_plan *const *inputs;
    size_t input_count;
    uint32_t depth, weight; /* kept by plan/nodes.h, to bound the tree */
    tc_access_path path;
    /* Of the node that a shuffle feeds: bit i is set if its key i plays no part in choosing a
     * group's reducer, because a later step of the stage has fewer keys. */
    uint64_t unrouted_keys;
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
            tc_table_call call;
            tc_table_call_binding binding;
            bool has_partial; /* its input first loses rows that cannot affect the result */
        } table_function;
        struct {
            tc_ordering ordering; /* stable */
            uint64_t wanted;      /* later rows may be left out */
        } sort;
        struct {
            uint64_t offset, count;
        } limit;
        struct {
            size_t key_count;
            uint64_t offset, count;
        } limit_by;
        struct {
            const tc_plan *working_table; /* known by its address, so it is never copied */
            bool is_distinct;
            int32_t sql_position;
        } recursion;
        tc_aggregation aggregate;
        const tc_join *join;
        tc_asof_join asof;
        struct {
            const tc_srf *function;
            size_t kept;   /* the input's columns before the arguments */
            bool is_outer; /* keeps a row that yields nothing, padded with NULLs */
            int32_t sql_position;
        } expand;
        struct {
            const void *bytes;
            size_t length;
        } rows;
        const struct tc_stage *exchange; /* the coordinator's; one process runs the input instead */
    };
};

/* The rows that a limit looks at: its offset and its count. */
static inline uint64_t tc_limit_reach(const tc_plan *node)
{
    const uint64_t offset = node->limit.offset, count = node->limit.count;
    return count > TC_NO_LIMIT - offset ? TC_NO_LIMIT : offset + count;
}

/* Appends one node as a line of EXPLAIN, without indentation, inputs or a newline. */
void tc_plan_explain_node(const tc_context *context, const tc_plan *node, tc_buffer *out);
