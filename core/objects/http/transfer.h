/* One attempt at a request. */
#pragma once
#include "objects/account.h"
#include "objects/http/request.h"

/* Any HTTP response is a success, whatever its status. After a failure, *may_pass tells whether the
 * network was at fault, so that a retry may help. */
TC_MUST_CHECK tc_status tc_transfer(const tc_context *context, const tc_account *account,
                                    const tc_s3_request *request, tc_s3_response *response,
                                    bool *may_pass, tc_error *err);
