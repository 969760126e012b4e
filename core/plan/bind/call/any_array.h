/* value = ANY (array), and its negation, value <> ALL (array). */
#pragma once
#include "plan/bind/common.h"

bool tc_compares_with_array(const tc_syntax *node);
const tc_expr *tc_bind_array_comparison(tc_binder *binder, const tc_scope *scope,
                                        const tc_syntax *node);

/* Calls a function that looks for a value among an array's elements, once both have one type. */
const tc_expr *tc_expr_search_array(tc_expr_maker maker, const char *name, const tc_expr *array,
                                    const tc_expr *value);
