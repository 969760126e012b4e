/* The values that go into a table's columns: defaults, casts, and lengths or precisions. Functions
 * that return a pointer return NULL on failure. */
#pragma once
#include "plan/bind/common.h"
#include "store/table/definition.h"

/* The default of a SERIAL column. There are no sequences, so a row that needs it is refused. */
#define TC_SERIAL_DEFAULT "nextval()"

/* An expression over `scope`, or the word DEFAULT, as the column would hold it. */
const tc_expr *tc_bind_stored_value(tc_binder *binder, const tc_table_definition *table,
                                    uint32_t column, const tc_scope *scope, const tc_syntax *node);
/* The same for a constant. With no `node` it is the default, and errors are reported at `at`. */
TC_MUST_CHECK tc_status tc_bind_stored_constant(tc_binder *binder, const tc_table_definition *table,
                                                uint32_t column, const tc_syntax *node,
                                                const tc_syntax *at, tc_value *out);

/* As tc_plan_fit, but the other columns get their defaults, and all values are made to fit. */
const tc_plan *tc_bind_stored_rows(tc_binder *binder, const tc_syntax *at, const tc_plan *input,
                                   const tc_expr *const *given, const uint32_t *columns,
                                   size_t count, const tc_table_definition *table);
