/* RETURNING. Its rows are computed before the statement commits, so that an error in them undoes
 * it, and are sent afterwards. */
#pragma once
#include "session/attempt.h"

/* Runs a plan, before pushdown, whose rows the statement returns. The attempt keeps them, and sends
 * them if it succeeds. */
TC_MUST_CHECK tc_status tc_return_rows(tc_statement_attempt *run, const tc_plan *plan,
                                       tc_error *err);

/* The same for an INSERT: computes the statement's RETURNING from the rows as they are stored,
 * which are in a sealed spool that stays the caller's. */
TC_MUST_CHECK tc_status tc_return_inserted(tc_statement_attempt *run, tc_spool *rows,
                                           tc_error *err);
/* The columns that it gives for a table with this schema, in the binder's arena. */
TC_MUST_CHECK tc_status tc_describe_inserted(tc_statement_attempt *run, const tc_schema *table,
                                             const tc_schema **out, tc_error *err);
