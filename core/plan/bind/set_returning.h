/* Set-returning functions (unnest, generate_series) in a select list. They run as if they came
 * last in FROM. */
#pragma once
#include "plan/bind/common.h"

/* The plan, with a column for each such call among the query's items. The scope gets those columns,
 * but no name for them. */
const tc_plan *tc_bind_row_calls(tc_binder *binder, const tc_query_syntax *query,
                                 const tc_plan *plan, tc_scope *scope);
/* Whether this very call is one of them, and its column. */
bool tc_scope_find_row_call(const tc_scope *scope, const tc_syntax *call, uint32_t *out);

/* Gives generate_subscripts one argument, an array of the subscripts, so that it runs as unnest
 * does. Any other call is returned as it is. */
const tc_syntax *tc_bind_subscripts_call(tc_binder *binder, const tc_syntax *call);
