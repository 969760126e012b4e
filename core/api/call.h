/* Entering and leaving an API call: switches the floating-point environment, and converts
 * errors. */
#pragma once
#include <fenv.h>

#include "api/tercet.h"
#include "base/error.h"

typedef struct {
    fenv_t host; /* may round otherwise or flush subnormals, which would change results */
    tc_error err;
} tc_api_call;

void tc_api_begin(tc_api_call *call);
tercet_status tc_api_end(tc_api_call *call, tc_status status, tercet_error *error);

/* Ends a call that computes nothing, and so did not call tc_api_begin. `error` may be NULL. */
tercet_status tc_api_report(tc_status status, const tc_error *err, tercet_error *error);

/* Refuses a NULL argument. */
#define TC_NEEDS(argument, err) \
    TC_TRY((argument) ? TC_OK : tc_fail(err, TC_ERR_USAGE, "`" #argument "` must not be NULL"))
