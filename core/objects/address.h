/* Where a request goes. */
#pragma once
#include "objects/account.h"
#include "objects/http/request.h"

/* The URL is scheme://host, the path, and the request's query. */
typedef struct {
    const char *scheme;
    tc_buffer host; /* with the port, unless that is the scheme's own */
    tc_buffer path; /* escaped */
} tc_object_address;

/* Release *out, also after a failure. */
TC_MUST_CHECK tc_status tc_object_address_make(tc_memory *memory, const tc_account *account,
                                               const tc_s3_request *request, tc_object_address *out,
                                               tc_error *err);
void tc_object_address_release(tc_object_address *address);
