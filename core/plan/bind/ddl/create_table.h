/* The clauses of CREATE TABLE. */
#pragma once
#include "plan/bind.h"
#include "store/table/definition.h"

/* `derived` has the columns of its query if it declares none, and is otherwise empty. Allocates in
 * the binder's arena. */
TC_MUST_CHECK tc_status tc_bind_definition(tc_binder *binder, const tc_statement *statement,
                                           const tc_schema *derived, tc_table_definition *out);

/* The columns that a list of NAMEs or SORT_KEYs stands for, each at most once. */
TC_MUST_CHECK tc_status tc_bind_column_list(tc_binder *binder, const tc_schema *schema,
                                            tc_syntax_list names, uint32_t **out);

/* A constant as a column of that type would hold it. */
TC_MUST_CHECK tc_status tc_bind_assigned(tc_binder *binder, const tc_syntax *node,
                                         const char *place, tc_type type, tc_value *out);
