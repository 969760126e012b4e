/* DESCRIBE and SHOW TABLES. */
#pragma once
#include "session/attempt.h"

extern const tc_schema tc_describe_schema, tc_show_tables_schema;
TC_MUST_CHECK tc_status tc_run_describe(tc_statement_attempt *run, tc_error *err);
TC_MUST_CHECK tc_status tc_run_show_tables(tc_statement_attempt *run, tc_error *err);
