/* Binds aggregates in two passes. While a query's expressions are bound over its input, the nth
 * aggregate stands as column TC_FIRST_AGGREGATE + n. Then they are all rewritten over the groups.
 */
#pragma once
#include "plan/aggregate.h"
#include "plan/bind/common.h"
#include "plan/gapfill.h"

#define TC_FIRST_AGGREGATE TC_MAX_COLUMNS

/* A call of an aggregate function or, if call.function is NULL, of grouping(), locf() or
 * interpolate(). */
typedef struct tc_aggregate_use {
    tc_aggregate_call call; /* its columns are not yet set */
    const tc_expr **arguments;
    const tc_expr *filter; /* may be NULL */
    const tc_syntax *syntax;
    struct tc_aggregate_use *next;
    tc_fill_kind fill; /* other than TC_FILL_NULL only for the last two */
} tc_aggregate_use;

/* Start with {0}. */
typedef struct tc_aggregates {
    tc_aggregate_use *first;
    size_t count;
} tc_aggregates;

bool tc_names_aggregate(const tc_syntax *call);
/* Also true of window functions, which tc_bind_aggregate passes on, and of other calls with
 * DISTINCT or FILTER, which it refuses. */
bool tc_is_aggregate_call(const tc_syntax *call);
const tc_expr *tc_bind_aggregate(tc_binder *binder, const tc_scope *scope, const tc_syntax *call);
/* Adds the use to the scope's, unless one like it is there, and gives the column that stands for
 * it. */
const tc_expr *tc_collect_aggregate(tc_binder *binder, const tc_scope *scope,
                                    tc_aggregate_use *use);
/* Binds a call's arguments and its filter in `scope`, without collecting it. */
TC_MUST_CHECK tc_status tc_bind_aggregate_use(tc_binder *binder, const tc_scope *scope,
                                              const tc_syntax *node, tc_aggregate_use *use);

/* A key as GROUP BY names it. `SELECT g AS a, g AS b ... GROUP BY a, ROLLUP (b)` has one key but
 * two items, and b is NULL in the set that lacks its item. */
typedef struct {
    size_t key;
    size_t output; /* its column in the select list, or the list's count */
} tc_grouping_item;

/* A bound GROUP BY. */
typedef struct {
    const tc_expr **keys; /* distinct */
    size_t key_count;
    const tc_grouping_set *sets; /* none, or two or more */
    size_t set_count;
    /* Only with sets. */
    tc_grouping_item items[TC_MAX_GROUPING_KEYS];
    size_t item_count;
    const uint64_t *set_items; /* for each set, a mask of its items */
} tc_grouping;

TC_MUST_CHECK tc_status tc_bind_grouping(tc_binder *binder, const tc_select_list *list,
                                         tc_syntax_list items, tc_grouping *out);

/* The query's groups that pass its HAVING, over which the list is then rewritten; or `input` if the
 * query does not aggregate. */
const tc_plan *tc_bind_groups(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                              tc_select_list *list);
/* For SELECT DISTINCT, over the list's projection. */
const tc_plan *tc_bind_distinct(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                                const tc_select_list *list);
