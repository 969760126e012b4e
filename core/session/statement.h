/* Running one statement. */
#pragma once
#include "session/tables.h"

/* When guessed types may be why it failed, settles them and runs it again. */
TC_MUST_CHECK tc_status tc_statement_run(tc_tables *tables, const tc_statement *statement,
                                         tc_result_handler handler, void *self, tc_error *err);
