/* UPDATE, DELETE and TRUNCATE. */
#pragma once
#include "session/attempt.h"

/* For an UPDATE or a DELETE. */
TC_MUST_CHECK tc_status tc_run_change(tc_statement_attempt *run, tc_error *err);
/* The columns of its RETURNING, in the binder's arena; NULL without one. */
TC_MUST_CHECK tc_status tc_describe_change(tc_statement_attempt *run, const tc_schema **out,
                                           tc_error *err);

TC_MUST_CHECK tc_status tc_run_truncate(tc_statement_attempt *run, tc_error *err);
