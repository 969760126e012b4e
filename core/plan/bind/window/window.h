/* Binds window functions in two passes, as aggregates are. While a query's expressions are bound
 * over its input, the nth window function stands as column TC_FIRST_WINDOW + n, and what it reads
 * is collected. Once any groups are made, window nodes go on top and the expressions are rewritten
 * over those. */
#pragma once
#include "plan/bind/aggregate.h"
#include "plan/window.h"

#define TC_FIRST_WINDOW (TC_FIRST_AGGREGATE + TC_MAX_COLUMNS)

/* In place of columns, it has the numbers of operands. */
typedef struct tc_window_use {
    tc_window_call call;
    tc_type result;
    const uint32_t *keys;
    size_t key_count;
    tc_ordering order;
    struct tc_window_use *next;
} tc_window_use;

/* Start with `query`. */
typedef struct tc_windows_seen {
    const tc_query_syntax *query;
    tc_window_use *first;
    size_t count;
    const tc_expr **operands; /* distinct */
    size_t operand_count, operand_capacity;
    const tc_select_list *outputs; /* while QUALIFY, which may name them, is bound; else NULL */
} tc_windows_seen;

/* For a call that has OVER, IGNORE NULLS or RESPECT NULLS. */
const tc_expr *tc_bind_window_call(tc_binder *binder, const tc_scope *scope, const tc_syntax *call);

/* As tc_bind_groups, and then the query's window functions and its QUALIFY. */
const tc_plan *tc_bind_windows(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                               tc_select_list *list);
/* The first row in `order` of those that share the keys. Both are columns of the input. */
const tc_plan *tc_bind_distinct_on(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                                   tc_ordering keys, tc_ordering order);

/* What the files of this folder share. */

TC_MUST_CHECK tc_status tc_window_add_operand(tc_binder *binder, tc_windows_seen *seen,
                                              const tc_expr *value, uint32_t *out);
/* For a key of PARTITION BY or ORDER BY. */
TC_MUST_CHECK tc_status tc_window_add_key(tc_binder *binder, tc_windows_seen *seen,
                                          const tc_expr *value, uint32_t *out);
/* Whether both have the same PARTITION BY and ORDER BY. */
bool tc_window_uses_share_order(const tc_window_use *a, const tc_window_use *b);
/* Sets the keys, the order and the frame of *use. No window function may be called in `scope`. */
TC_MUST_CHECK tc_status tc_bind_over(tc_binder *binder, const tc_scope *scope,
                                     tc_windows_seen *seen, const tc_syntax *over,
                                     tc_window_use *use);
/* A constant of the type, which must be a number if that is one. While a statement's parameters
 * have no values yet, NULL stands for `sample`. */
TC_MUST_CHECK tc_status tc_bind_window_constant(tc_binder *binder, const tc_syntax *node,
                                                const char *place, tc_value sample, tc_value *out);
