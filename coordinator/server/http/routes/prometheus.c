/* POST /api/v1/write: Prometheus's remote write. */
#include <strings.h>

#include "coordinator/server/http/routes/write.h"
#include "formats/remote_write/reader.h"

/* A sender of version 2.0 falls back to 1.0 after a 415. */
static tc_status begin(tc_http_request *request, tc_error *err)
{
    const char *type = tc_http_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE);
    const char *encoding = tc_http_request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    if (type && strstr(type, "proto=") && !strstr(type, "prometheus.WriteRequest"))
        return tc_http_request_fail(
            request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, err,
            "the message must be prometheus.WriteRequest, of remote write 1.0");
    if (encoding && strcasecmp(encoding, "snappy") != 0)
        return tc_http_request_fail(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, err,
                                    "Content-Encoding must be snappy");
    return tc_write_request_begin(request, err);
}

static tc_status answer(tc_http_request *request, tc_error *err)
{
    const tc_buffer *body = &((tc_write_request *)request->state)->body;
    tc_remote_write_reader samples;
    if (body->length > 0)
        TC_TRY(tc_write_request_unsnap(request, err));
    tc_status status = tc_remote_write_open(&samples, body->memory, body->data, body->length, err);
    if (status == TC_OK)
        status = tc_write_request_store(request, &samples.reader, err);
    tc_remote_write_release(&samples);
    return status;
}

const tc_route tc_prometheus_route = {
    .method = "POST",
    .path = "/api/v1/write",
    .id = TC_ROUTE_WRITE,
    .needs_token = true,
    .level = TC_LEVEL_WRITER,
    .longest_body = TC_LONGEST_WRITE,
    .state_size = sizeof(tc_write_request),
    .begin = begin,
    .take = tc_write_request_take,
    .answer = answer,
    .release = tc_write_request_release,
};
