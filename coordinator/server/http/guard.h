/* Who may make a request. */
#pragma once
#include "coordinator/server/http/exchange.h"

/* Refuses what a browser sends for another site's page. */
TC_MUST_CHECK tc_status tc_guard_site(tc_exchange *exchange, bool has_token, tc_error *err);
TC_MUST_CHECK tc_status tc_guard_user(const tc_exchange *exchange, tc_error *err);
TC_MUST_CHECK tc_status tc_guard_token(tc_exchange *exchange, const char *token, tc_error *err);
