/* Binds the query of a transform or a continuous view. Binding sets the bind context's time zone to
 * the definition's. */
#pragma once
#include "stream/bind_context.h"

/* A fresh tree of the definition's CREATE statement, which the caller may change. */
tc_statement *tc_definition_parse(tc_bind_context *binding, const Tercet__StreamDefinition *stored);

/* Makes the bind context compute as the definition does: in its time zone, and by the rules of the
 * release that made it. */
TC_MUST_CHECK tc_status tc_definition_enter(tc_bind_context *binding,
                                            const Tercet__StreamDefinition *stored);

/* The plan of a transform's rows. */
const tc_plan *tc_transform_bind(tc_bind_context *binding, const Tercet__StreamDefinition *stored,
                                 tc_stream_input *stream_input);
/* The same for any relation, in the bind context's time zone. */
const tc_plan *tc_continuous_bind(tc_bind_context *binding, const tc_syntax *relation,
                                  tc_stream_input *stream_input);

/* A view as an aggregation. One without aggregates groups by all its columns, and counts. */
typedef struct {
    const tc_plan *partial;   /* gives the keys and states of the stream input's rows */
    const tc_plan *unstepped; /* the same without the step of a window among its keys */
    bool is_grouped, is_distinct, has_step;
    tc_schema columns;
    const tc_expr *const *values; /* of the columns, over the keys and results of `unstepped` */
    int32_t *column_calls;        /* the call that each column shows, or -1 */
} tc_view_shape;

/* Reads only the definition's text, zone, window and what it follows, and `is_grouped` if it has a
 * window. The last call of a rollup is a count(*). */
TC_MUST_CHECK tc_status tc_view_bind(tc_bind_context *binding,
                                     const Tercet__StreamDefinition *stored,
                                     tc_stream_input *stream_input, tc_view_shape *out);
/* The same for an existing view, whose states must still fit. */
TC_MUST_CHECK tc_status tc_view_bind_again(tc_bind_context *binding, const tc_live_definition *view,
                                           tc_stream_input *stream_input, tc_view_shape *out);

/* The condition `column > clock_timestamp() - interval` in a query's WHERE; NULL if it has none. */
tc_syntax *tc_find_window_condition(const tc_query_syntax *query);

/* Refuses a clause that cannot run incrementally, and names it. `what` is a word for the error,
 * such as "transform". */
TC_MUST_CHECK tc_status tc_check_clauses(const tc_syntax *query, bool may_group, const char *what,
                                         tc_error *err);
/* The same for the operators between the stream input and the plan's root. */
TC_MUST_CHECK tc_status tc_check_operators(const tc_plan *plan, const tc_stream_input *stream_input,
                                           const char *what, tc_error *err);

/* For a query whose columns are no longer those that it was created with. */
tc_status tc_fail_changed_types(tc_error *err);
/* Names the definition in an error of its query. Returns `status`. */
tc_status tc_blame_definition(const Tercet__StreamDefinition *stored, tc_status status,
                              tc_error *err);
