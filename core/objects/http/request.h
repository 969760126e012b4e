/* One signed S3 request, retried while its failure may be temporary. */
#pragma once
#include "objects/name.h"

typedef enum {
    TC_HTTP_GET,
    TC_HTTP_PUT,
    TC_HTTP_POST,
    TC_HTTP_DELETE
} tc_http_method;

typedef struct {
    tc_http_method method;
    const tc_object_name *name;
    bool is_for_bucket;
    const char *query; /* escaped, sorted by name, and with '=' after each; may be NULL */

    /* The part of the object that a GET puts in `into`, or the part of `from` that a PUT sends. */
    uint64_t offset;
    size_t length;
    void *into;
    const tc_file *from;
    const char *text;     /* what a POST sends */
    const char *last_tag; /* which a whole answer in XML has; may be NULL */
} tc_s3_request;

typedef struct {
    char text[128];
} tc_etag;

/* Start with {.body.memory = budget}, and release the body. */
typedef struct {
    long status;
    tc_etag etag;
    char region[32];
    uint64_t first, total; /* of a range */
    size_t received;       /* in `into` */
    tc_buffer body;        /* of any other answer */
} tc_s3_response;

/* Fails unless the store did what was asked. */
TC_MUST_CHECK tc_status tc_s3_request_send(const tc_context *context, const tc_s3_request *request,
                                           tc_s3_response *response, tc_error *err);
