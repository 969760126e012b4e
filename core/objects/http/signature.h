/* AWS Signature Version 4. A request is written out in a canonical form, whose hash is signed with
 * a key that a chain of HMACs derives from the secret, the day, the region and the service.
 *
 * libcurl can sign too, but several of its releases get the canonical form wrong. */
#pragma once
#include "objects/address.h"

typedef struct {
    const char *method;
    const tc_object_address *address;
    const char *query;                      /* as in tc_s3_request */
    const char *content_md5, *content_type; /* may be NULL */
    const char *body;                       /* NULL where `content_md5` stands for it */
    int64_t time;                           /* microseconds since the epoch */
} tc_signed_request;

/* Appends the headers to send, each as "name: value" and a NUL. For an account without a key they
 * have no signature. */
TC_MUST_CHECK tc_status tc_sign_request(const tc_account *account, const tc_signed_request *request,
                                        tc_buffer *headers, tc_error *err);
