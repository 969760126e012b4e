/* Standard error: notices, errors and the progress bar. Thread-safe. */
#pragma once
#include "base/context.h"

/* One line. */
TC_PRINTF(1) void tc_console_say(const char *format, ...);
/* "error: " and the cause, then the place and the hint. */
void tc_console_report(const tc_error *err);

/* Shows a bar while work takes long, if standard error is a terminal. The counters must last
 * until it is stopped. Starting twice and stopping twice are harmless. */
void tc_console_start_progress(const tc_counters *counters);
void tc_console_stop_progress(void);
