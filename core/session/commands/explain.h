/* EXPLAIN and EXPLAIN ANALYZE. */
#pragma once
#include "session/attempt.h"

extern const tc_schema tc_explain_schema;
TC_MUST_CHECK tc_status tc_run_explain(tc_statement_attempt *run, tc_error *err);
