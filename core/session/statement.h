/* Running one statement. */
#pragma once
#include "session/request.h"
#include "session/tables.h"

/* When guessed types may be why it failed, settles them and runs it again. */
TC_MUST_CHECK tc_status tc_statement_run(tc_tables *tables, const tc_statement *statement,
                                         const tc_request *request, uint64_t *row_count,
                                         tc_error *err);

/* The columns of its result, in `arena`; NULL if it has none. `wanted_types` is the binder's. */
TC_MUST_CHECK tc_status tc_statement_describe(tc_tables *tables, const tc_statement *statement,
                                              const tc_request *request, tc_type *wanted_types,
                                              tc_arena *arena, const tc_schema **out,
                                              tc_error *err);

/* insert.c: false for a small INSERT of plain values, which takes one only if it turns out to. */
bool tc_statement_needs_snapshot(const tc_statement *statement);
