/* The types of PostgreSQL's catalog in expressions (tc_domain).
 *
 * Only the binder and the servers tell them from their base types. A regclass, say, is a BIGINT
 * while a plan runs. Where it meets text, or leaves in a result, the binder adds a call of the
 * session function that turns a name into an oid, or an oid into a name. */
#pragma once
#include "plan/bind/common.h"

/* These give NULL on failure, and also when handed NULL. */

/* As tc_expr_cast, to or from any type. */
const tc_expr *tc_bind_cast(tc_binder *binder, const tc_syntax *at, const tc_expr *value,
                            tc_type type);
/* The result of a statement as the user sees it: with names for regclass and its kin. */
const tc_plan *tc_bind_shown(tc_binder *binder, const tc_syntax *at, const tc_plan *plan);

/* Converts the operands of an operator, a call or an IN where their domains ask for it. */
TC_MUST_CHECK tc_status tc_bind_domain_operands(tc_binder *binder, const tc_syntax *node,
                                                const tc_expr **operands);
/* Corrects the result of array_lower and array_upper for a vector. */
const tc_expr *tc_bind_domain_result(tc_binder *binder, const tc_syntax *node,
                                     const tc_expr *const *operands, const tc_expr *result);
