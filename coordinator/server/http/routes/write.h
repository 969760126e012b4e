/* What the routes of the agents' write protocols share. A body is held whole, because it may have
 * to be read again, and is stored on the connection's thread. */
#pragma once
#include "coordinator/server/http/request.h"
#include "session/ingest/ingest.h"

/* Both as it is sent, and expanded. */
#define TC_LONGEST_WRITE ((size_t)32 << 20)

extern const tc_route tc_influxdb_routes[3], tc_influxdb_ping_route, tc_influxdb_query_route,
    tc_prometheus_route;

/* A route's state. */
typedef struct {
    tc_buffer body;
    tc_ingestion ingestion;
    bool has_refusals; /* they are why the request fails */
} tc_write_request;

/* A route's functions. */
TC_MUST_CHECK tc_status tc_write_request_begin(tc_http_request *request, tc_error *err);
TC_MUST_CHECK tc_status tc_write_request_take(tc_http_request *request, const char *bytes,
                                              size_t length, tc_error *err);
void tc_write_request_release(tc_http_request *request);

/* Both replace the body by what it holds. */
TC_MUST_CHECK tc_status tc_write_request_gunzip(tc_http_request *request, tc_error *err);
TC_MUST_CHECK tc_status tc_write_request_unsnap(tc_http_request *request, tc_error *err);

/* Stores the reader's points. Answers 204, or fails with the code that makes an agent retry or give
 * up, as it should. */
TC_MUST_CHECK tc_status tc_write_request_store(tc_http_request *request, tc_point_reader *reader,
                                               tc_error *err);

/* Appends an error with its hint, as a JSON string. */
void tc_write_request_add_message(const tc_error *error, tc_buffer *out);
