/* Running one statement. */
#pragma once
#include "session/catalog/tables.h"
#include "session/request.h"

/* If it fails and guessed column types may be the cause, infers them from all rows and runs it
 * again. */
TC_MUST_CHECK tc_status tc_statement_run(tc_tables *tables, const tc_statement *statement,
                                         const tc_session_request *request, uint64_t *row_count,
                                         tc_error *err);

/* The columns of its result, in `arena`; NULL if it has none. `wanted_types` is the binder's. */
TC_MUST_CHECK tc_status tc_statement_describe(tc_tables *tables, const tc_statement *statement,
                                              const tc_session_request *request,
                                              tc_type *wanted_types, tc_arena *arena,
                                              const tc_schema **out, tc_error *err);

/* Defined in session/commands/insert.c. False for a small INSERT of plain values, which takes a
 * snapshot later if it proves to need one. */
bool tc_statement_needs_snapshot(const tc_statement *statement);
