/* Who may make a request. */
#pragma once
#include "coordinator/server/http/request.h"

/* Refuses what a browser sends for another site's page. */
TC_MUST_CHECK tc_status tc_http_check_site(tc_http_request *request, bool has_token, tc_error *err);
TC_MUST_CHECK tc_status tc_http_check_user(const tc_http_request *request, tc_error *err);
TC_MUST_CHECK tc_status tc_http_check_token(tc_http_request *request, const char *token,
                                            tc_error *err);
