/* Binds UPDATE, DELETE and RETURNING. Both functions return NULL on failure. */
#pragma once
#include "plan/bind/common.h"
#include "store/table/definition.h"

/* The plan, before pushdown, of the rows that an UPDATE or a DELETE changes. `target` has the
 * table's columns and then each row's position. The plan's columns are that position, for an UPDATE
 * the new row, and then those of RETURNING. With FROM or USING a position may come many times. */
const tc_plan *tc_bind_change(tc_binder *binder, const tc_statement *statement,
                              const tc_table_definition *definition, const tc_table *target);

/* The RETURNING of an INSERT, over the plan of the inserted rows. */
const tc_plan *tc_bind_returning(tc_binder *binder, const tc_statement *statement,
                                 const tc_plan *rows);

/* The same rows, whose first columns are the table's, with the values of SET in place of the
 * old. */
const tc_plan *tc_bind_assignments(tc_binder *binder, const tc_syntax *at,
                                   tc_syntax_list assignments,
                                   const tc_table_definition *definition, const tc_plan *rows,
                                   const tc_scope *scope);
