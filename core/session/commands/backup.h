/* BACKUP TO. */
#pragma once
#include "session/attempt.h"

extern const tc_schema tc_backup_schema;

TC_MUST_CHECK tc_status tc_run_backup(tc_statement_attempt *run, tc_error *err);
