/* COPY from the process's standard input, read as it arrives. */
#pragma once
#include "session/append/appender.h"

TC_MUST_CHECK tc_status tc_copy_standard_input(tc_statement_attempt *run, const tc_file_spec *spec,
                                               tc_appender *appender, tc_error *err);
