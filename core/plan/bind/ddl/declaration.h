/* Binds the uses of views and SQL functions. Each is parsed and bound once in a statement, when it
 * is first named, so it means whatever its tables are then, within a view's bindings
 * (view_bindings.h). */
#pragma once
#include "plan/bind/ddl/view_bindings.h"

/* NULL if there is none. */
const tc_declaration *tc_bind_find_declared(const tc_binder *binder, tc_declaration_kind kind,
                                            const char *name);

/* Whether the text that is being bound is that of a view or a function created earlier. */
bool tc_bind_is_in_stored(const tc_binder *binder);
/* The binding that the view whose text is being bound has for a table's name; else NULL. */
const Tercet__Binding *tc_bind_find_binding(const tc_binder *binder, const char *name,
                                            const tc_declaration **view);
/* Whether anything that the binder has bound so far reads this view. */
bool tc_bind_has_used_view(const tc_binder *binder, const char *name);

const tc_plan *tc_bind_view(tc_binder *binder, const tc_declaration *view, const tc_syntax *at);
const tc_expr *tc_bind_function_call(tc_binder *binder, const tc_scope *scope,
                                     const tc_declaration *function, const tc_syntax *call);

/* Refuses a CREATE VIEW or CREATE FUNCTION that could not be used. */
TC_MUST_CHECK tc_status tc_bind_check_declared(tc_binder *binder, tc_declaration_kind kind,
                                               const tc_statement *statement);
