/* Who may make a request. */
#pragma once
#include "coordinator/server/http/request.h"

/* Refuses what a browser sends for another site's page. */
TC_MUST_CHECK tc_status tc_http_check_site(tc_http_request *request, bool has_token, tc_error *err);
/* Finds the request's caller from its credentials, and refuses one below the route's level. The
 * token is empty if the server has none. */
TC_MUST_CHECK tc_status tc_http_authenticate(tc_http_request *request, const char *token,
                                             tc_error *err);
