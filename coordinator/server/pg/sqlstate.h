/* PostgreSQL's codes for our errors. */
#pragma once
#include "base/error.h"

/* Drivers know this message by its words. */
#define TC_PG_STALE_STATEMENT "cached plan must not change result type"

const char *tc_pg_sqlstate(const tc_error *err);
