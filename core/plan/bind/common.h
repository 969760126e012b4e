/* Scopes, select lists and the functions that the parts of the binder share. Those that return a
 * pointer return NULL on failure. */
#pragma once
#include "plan/bind.h"
#include "plan/nodes.h"
#include "plan/rewrite/quantified.h"

typedef struct tc_cte tc_cte;
struct tc_cte {
    const char *name;
    const tc_plan *plan; /* NULL for a query of WITH RECURSIVE that cannot be read yet */
    tc_cte *earlier;
    size_t count; /* with the earlier ones */
    bool is_used;
};

/* Where a column of a join comes from. */
typedef struct {
    const char *table; /* may be NULL */
    bool is_merged;    /* by USING: only a qualified name still means it */
} tc_origin;

/* The columns that an expression may name. */
typedef struct tc_scope {
    const tc_schema *schema; /* NULL where there must be a constant */
    const char *name;        /* the table's or its alias, or the place that needs the constant */
    struct tc_aggregates *aggregates; /* collects them; NULL where none may be called */
    const tc_origin *origins; /* one for each column of a join, in place of `name`; else NULL */
    size_t first;             /* of a join's columns; those before are out of sight */
    const struct tc_row_calls
        *row_calls;                  /* of a select list, which are its last columns; or NULL */
    struct tc_windows_seen *windows; /* collects window functions, where aggregates may be too */
    struct tc_gapfill_seen *gapfill; /* notes the call of time_bucket_gapfill; or NULL */
} tc_scope;

/* The scopes around a subquery, the nearest first. */
typedef struct tc_outer {
    const tc_scope *scope;
    tc_captures *captures; /* what the subquery just inside takes from here and further out */
    const struct tc_outer *further;
} tc_outer;

/* The visible columns, then those that only ORDER BY needs. */
typedef struct {
    tc_scope scope;
    tc_field *fields;
    const tc_expr **expressions;
    size_t count, visible;
} tc_select_list;

/* Binds expressions, STARs and ALIASes in the list's scope, and leaves room for `hidden` more. */
TC_MUST_CHECK tc_status tc_bind_items(tc_binder *binder, const tc_syntax *first, size_t hidden,
                                      tc_select_list *list);
/* The visible column that a number or a bare name stands for in a clause such as "ORDER BY";
 * list->count if there is none. */
TC_MUST_CHECK tc_status tc_bind_output(tc_binder *binder, const tc_select_list *list,
                                       const tc_syntax *node, const char *clause, size_t *out);

static inline tc_expr_maker tc_maker_at(const tc_binder *binder, const tc_syntax *at)
{
    return (tc_expr_maker){binder->context, binder->arena, binder->err, at->position};
}

static inline tc_sort_key tc_sort_key_of(const tc_syntax *key, uint32_t column)
{
    const tc_nulls_order nulls = key->sort.nulls;
    return (tc_sort_key){column, key->sort.descending,
                         nulls == TC_NULLS_DEFAULT ? key->sort.descending
                                                   : nulls == TC_NULLS_FIRST};
}

/* Sets the error's position to that of `at`, unless it has one. Returns NULL. */
static inline const void *tc_bind_failed(const tc_binder *binder, const tc_syntax *at)
{
    if (!binder->err->sql_position)
        binder->err->sql_position = at->position;
    return NULL;
}

/* Each sets TC_ERR_QUERY at a node. The first gives NULL, and the second the status. */
#define tc_refuse(binder, at, ...)                           \
    (tc_error_set((binder)->err, TC_ERR_QUERY, __VA_ARGS__), \
     (binder)->err->sql_position = (at)->position, NULL)
#define tc_refuse_status(binder, at, ...) \
    ((void)tc_refuse(binder, at, __VA_ARGS__), (tc_status)TC_ERR_QUERY)
/* The same, for a condition that has a SQLSTATE of its own. */
#define tc_refuse_as(binder, at, sqlstate, ...)                           \
    (tc_error_set_as((binder)->err, TC_ERR_QUERY, sqlstate, __VA_ARGS__), \
     (binder)->err->sql_position = (at)->position, NULL)
#define tc_refuse_status_as(binder, at, sqlstate, ...) \
    ((void)tc_refuse_as(binder, at, sqlstate, __VA_ARGS__), (tc_status)TC_ERR_QUERY)

#define tc_bind_array(binder, count, type) \
    ((type *)tc_arena_alloc((binder)->arena, count, sizeof(type), (binder)->err))

const tc_expr *tc_bind_expression(tc_binder *binder, const tc_scope *scope, const tc_syntax *node);
const tc_expr *tc_bind_condition(tc_binder *binder, const tc_scope *scope, const tc_syntax *node,
                                 const char *place);
/* `place`, such as "LIMIT", is for errors. */
TC_MUST_CHECK tc_status tc_bind_constant(tc_binder *binder, const tc_syntax *node,
                                         const char *place, tc_value *out);
/* Checks the qualifier of a NAME or a STAR. */
TC_MUST_CHECK tc_status tc_bind_qualifier(tc_binder *binder, const tc_scope *scope,
                                          const tc_syntax *node);

/* Whether the column may be named with that qualifier, which may be NULL. */
bool tc_scope_shows(const tc_scope *scope, const char *qualifier, size_t column);
TC_MUST_CHECK tc_status tc_scope_find(tc_binder *binder, const tc_scope *scope,
                                      const tc_syntax *name, uint32_t *out);
const tc_expr *tc_bind_column(tc_binder *binder, const tc_scope *scope, const tc_syntax *name);

/* A relation that may name the scope's columns, which are then in *captures. */
const tc_plan *tc_bind_subquery(tc_binder *binder, const tc_scope *scope, const tc_syntax *relation,
                                tc_captures **captures);
/* A scalar subquery. If it has several rows, TC_JOIN_FIRST takes the first and TC_JOIN_SINGLE
 * fails. */
const tc_expr *tc_bind_value_query(tc_binder *binder, const tc_scope *scope, const tc_syntax *query,
                                   const char *name, tc_join_kind kind);
/* The first value of a plan of one column, for a place that needs a constant. */
const tc_expr *tc_bind_value_of(tc_binder *binder, const tc_syntax *at, const tc_plan *plan);
const tc_expr *tc_bind_in_query(tc_binder *binder, const tc_scope *scope, const tc_syntax *node);
const tc_expr *tc_bind_exists(tc_binder *binder, const tc_scope *scope, const tc_syntax *node);
/* ARRAY(query). */
const tc_expr *tc_bind_array_query(tc_binder *binder, const tc_scope *scope,
                                   const tc_syntax *query);
/* The values of a subquery's only row. */
const tc_expr *const *tc_bind_row_query(tc_binder *binder, const tc_scope *scope,
                                        const tc_syntax *query, size_t count);

/* The parts of a row value, or any other expression as a row of one. No `values` on failure. */
tc_row_value tc_bind_row_value(tc_binder *binder, const tc_scope *scope, const tc_syntax *node);
/* Whether it is a comparison, an IN with a list or a BETWEEN whose first operand is a row value. */
bool tc_bind_compares_rows(const tc_binder *binder, const tc_syntax *node);
const tc_expr *tc_bind_row_comparison(tc_binder *binder, const tc_scope *scope,
                                      const tc_syntax *node);

/* As tc_bind_relation, but with any hidden columns. */
const tc_plan *tc_bind_from_item(tc_binder *binder, const tc_syntax *relation);
/* The rows of a SELECT's FROM. */
const tc_plan *tc_bind_from(tc_binder *binder, const tc_syntax *query, tc_scope *scope);
/* A call of a set-returning function, whose arguments are over the input. */
const tc_plan *tc_bind_expansion(tc_binder *binder, const tc_plan *input, const tc_scope *scope,
                                 const tc_syntax *call, bool is_outer);
/* Gives the columns from `first` on the names that an ALIAS has for them. */
const tc_plan *tc_bind_rename(tc_binder *binder, const tc_plan *input, size_t first,
                              const tc_syntax *alias);

const tc_plan *tc_bind_query(tc_binder *binder, const tc_syntax *node);
/* The rows of a set operation or of VALUES, without their clauses. */
const tc_plan *tc_bind_union(tc_binder *binder, const tc_syntax *node);
/* The columns of one of its parts. A literal stands as written, to take the type that all share. */
const tc_expr **tc_bind_union_columns(tc_expr_maker maker, const tc_plan *part);
/* Refuses a part that has `count` columns where the first has `wanted`. */
TC_MUST_CHECK tc_status tc_bind_check_width(tc_binder *binder, const tc_syntax *part,
                                            const char *place, size_t wanted, size_t count);
const tc_plan *tc_bind_table_call(tc_binder *binder, const tc_table_function_signature *function,
                                  const tc_syntax *call);
/* Counts columns against the statement's limit, since a short text such as a star can stand for
 * very many. */
TC_MUST_CHECK tc_status tc_bind_count_columns(tc_binder *binder, const tc_syntax *at, size_t count);
