/* The ON CONFLICT clause of an INSERT. */
#pragma once
#include "plan/bind/common.h"
#include "store/table/definition.h"

/* Whether the statement's clause applies to conflicts in this key of the table. Without a clause or
 * a conflict target, every key is an arbiter. */
bool tc_is_arbiter(const tc_statement *statement, const tc_table_definition *table,
                   const tc_unique_key *key);
/* Refuses a conflict target that is no key of the table, and a DO UPDATE without one. */
TC_MUST_CHECK tc_status tc_bind_conflict_target(tc_binder *binder, const tc_statement *statement,
                                                const tc_table_definition *table);

/* The columns of the conflicts that a DO UPDATE works on: the stored row, the proposed row, and an
 * INT64 that numbers the conflict. Allocated in the binder's arena. */
TC_MUST_CHECK tc_status tc_conflict_schema(tc_binder *binder, const tc_schema *table,
                                           tc_schema *out);
/* For each conflict that passes WHERE: the new row, and the conflict's number. NULL on failure. */
const tc_plan *tc_bind_do_update(tc_binder *binder, const tc_statement *statement,
                                 const tc_table_definition *table, const tc_plan *conflicts);
