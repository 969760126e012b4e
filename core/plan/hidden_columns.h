/* Columns that continuous views and their output streams have beside the visible ones: the states
 * that combine() reads, and the fields of records. A star passes over them, and only the query
 * whose FROM names the relation has them at all. */
#pragma once
#include "plan/bind/common.h"

typedef struct tc_hidden_column tc_hidden_column;
struct tc_hidden_column {
    const char *name; /* compared by address with its field's name */
    /* For a state: what combines it, and how many columns earlier its result stands. */
    const tc_aggregate *combiner;
    uint32_t distance;
    const tc_hidden_column *earlier;
};

TC_MUST_CHECK tc_status tc_bind_hide(tc_binder *binder, tc_hidden_column column);
/* NULL for a visible column. */
const tc_hidden_column *tc_bind_find_hidden(const tc_binder *binder, const tc_field *field);
/* The plan without its hidden columns, which come last. Accepts NULL. */
const tc_plan *tc_bind_drop_hidden(tc_binder *binder, const tc_syntax *at, const tc_plan *plan);

/* For the argument of a call of combine(): the column of its states, and the aggregate for that. */
const tc_expr *tc_bind_states(tc_binder *binder, const tc_scope *scope, const tc_syntax *call,
                              const tc_aggregate **combiner);
