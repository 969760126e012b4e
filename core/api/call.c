#include "api/call.h"

#include <stdio.h>

static tercet_status public_status(tc_status status)
{
    switch (status) {
    case TC_OK:
        return TERCET_OK;
    case TC_ERR_USAGE:
        return TERCET_ERROR_USAGE;
    case TC_ERR_SYNTAX:
    case TC_ERR_QUERY:
        return TERCET_ERROR_QUERY;
    case TC_ERR_MEMORY:
        return TERCET_ERROR_MEMORY;
    case TC_ERR_IO:
    case TC_ERR_DENIED:
        return TERCET_ERROR_IO;
    case TC_ERR_CANCELLED:
        return TERCET_ERROR_INTERRUPTED;
    default:
        return TERCET_ERROR_DATA;
    }
}

void tc_api_begin(tc_api_call *call)
{
    fegetenv(&call->host);
    fesetenv(FE_DFL_ENV);
    call->err = (tc_error){0};
}

tercet_status tc_api_end(tc_api_call *call, tc_status status, tercet_error *error)
{
    fesetenv(&call->host);
    return tc_api_report(status, &call->err, error);
}

tercet_status tc_api_report(tc_status status, const tc_error *err, tercet_error *error)
{
    if (status != TC_OK && error)
        snprintf(error->message, sizeof error->message, "%s%s%s%s%s", err->message,
                 err->place[0] ? "\n" : "", err->place, err->hint[0] ? "\nhint: " : "", err->hint);
    return public_status(status);
}
