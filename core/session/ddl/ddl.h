/* The statements that change or show a table's definition. */
#pragma once
#include "session/attempt.h"

/* alter_table.c */
TC_MUST_CHECK tc_status tc_run_alter_table(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_create_index(tc_statement_attempt *run, tc_error *err);
/* True, after a notice, if the statement says IF EXISTS and nothing has its table's name. */
bool tc_statement_attempt_skips(tc_statement_attempt *run);
/* For CREATE OR REPLACE TABLE. Adds to a new transaction all but the rows: dropping `old`, creating
 * the table *id, and moving the views to it. Caller owns *out, also after a failure. */
TC_MUST_CHECK tc_status tc_begin_replacement(tc_statement_attempt *run, const tc_stored_table *old,
                                             const tc_table_definition *definition,
                                             tc_write_txn **out, uint64_t *id, tc_error *err);

/* external_table.c */
TC_MUST_CHECK tc_status tc_run_create_external_table(tc_statement_attempt *run, tc_error *err);

/* show_create.c */
extern const tc_schema tc_show_create_schema;
TC_MUST_CHECK tc_status tc_run_show_create(tc_statement_attempt *run, tc_error *err);
