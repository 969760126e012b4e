/* The binder's interface: turns syntax trees into plans. It resolves names, checks types and
 * folds constants. Its parts are in the folder bind. */
#pragma once
#include "formats/file_table.h"
#include "plan/parameter.h"
#include "plan/plan.h"
#include "sql/syntax.h"
#include "store/catalog/declaration.h"
#include "store/table/definition.h"

typedef struct tc_binder tc_binder;

/* How the binder resolves names. The catalog owns the tables that it returns, and they outlive the
 * plan. */
typedef struct {
    /* Asked first about each NAME and CALL in FROM. Leaves *out NULL if it knows no such thing. */
    tc_status (*bind_relation)(void *self, tc_binder *binder, const tc_syntax *relation,
                               const tc_plan **out);
    tc_status (*open_files)(void *self, const tc_file_spec *spec, const tc_table **out,
                            tc_error *err);
    void (*list_tables)(const void *self, void (*offer)(void *to, const char *name), void *to);
    void *self;
    tc_table_function_signatures functions;
    /* *out is NULL if no stored table has that name. */
    tc_status (*list_zone_maps)(void *self, const char *name, const tc_table **out, tc_error *err);
    /* NULL if there is none. It outlives the plan. */
    const tc_declaration *(*find_declared)(const void *self, tc_declaration_kind kind,
                                           const char *name);
    /* Of the stored table with that id; NULL if there is none. It lasts while the binder does. */
    const tc_table_definition *(*find_definition)(const void *self, uint64_t id);

    /* The rest needs a session, and is NULL without one. */

    /* Whether it is a session function, such as current_user, and may be written that way. */
    bool (*has_function)(const char *name, bool has_parentheses);
    /* Binds a call of one. NULL on failure. */
    const tc_expr *(*call_function)(void *self, tc_binder *binder, const tc_syntax *at,
                                    const char *name, const tc_expr *const *arguments,
                                    size_t count);
} tc_catalog;

/* For one statement. Results are allocated in `arena`, and borrow from the syntax tree. */
struct tc_binder {
    const tc_context *context;
    const tc_catalog *catalog;
    tc_arena *arena;
    tc_error *err;
    /* Gives the rows of a subquery whose value is needed at once. The plan is before pushdown, and
     * the rows are allocated in `arena`. */
    tc_status (*run)(void *self, const tc_plan *plan, tc_batch *out, tc_error *err);
    void *self;
    /* Leaves other uncorrelated subqueries in the plan, for tc_plan_run_subqueries. */
    bool defers_subqueries;
    unsigned subquery_count;
    /* After a failure: whether other column types might have avoided it. */
    bool blames_types;
    /* The statement has a combine() or calls a session function, which workers cannot run. */
    bool stays_local;
    const tc_parameter *parameters;
    size_t parameter_count;
    tc_type *wanted_types; /* receives the type that each parameter's use needs; may be NULL */

    struct tc_cte *ctes; /* the WITH queries in scope */
    unsigned expression_depth, query_depth;
    /* The innermost operand being bound whose value will be rounded; else NULL. */
    const tc_syntax *rounded_operand;
    uint64_t columns_made;
    const struct tc_hidden_column *hidden;     /* plan/hidden_columns.h */
    struct tc_bound_declaration *declarations; /* the views and functions so far */
    const struct tc_outer *outer;              /* NULL outside subqueries */
    /* In a transform or a continuous view, where the plan of the stream's rows is kept once FROM
     * has named it. Else NULL. */
    const tc_plan *const *stream_rows;
    struct tc_column_watch *watch; /* plan/bind/ddl/view_bindings.h; usually NULL */
};

static inline bool tc_bind_is_session_function(const tc_binder *binder, const char *name,
                                               bool has_parentheses)
{
    return binder->catalog->has_function && binder->catalog->has_function(name, has_parentheses);
}

/* The plan of a query or any other relation, before pushdown. NULL on failure. */
const tc_plan *tc_bind_relation(tc_binder *binder, const tc_syntax *relation);

/* Binds a list of file paths, followed by options as ARGUMENTs. */
TC_MUST_CHECK tc_status tc_bind_files(tc_binder *binder, const tc_syntax *first, size_t count,
                                      tc_file_spec *out);
/* Binds a list of COLUMNs as a schema. */
TC_MUST_CHECK tc_status tc_bind_declared(tc_binder *binder, tc_syntax_list columns, tc_schema *out);

/* All columns of a table. NULL on failure. */
const tc_plan *tc_bind_scan(tc_binder *binder, const tc_syntax *at, const tc_table *table);
/* Reports an unknown table, and suggests a similar name. */
TC_MUST_CHECK tc_status tc_bind_refuse_table(tc_binder *binder, const tc_syntax *name);
