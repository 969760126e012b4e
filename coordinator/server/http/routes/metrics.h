/* What GET /metrics tells. Start with zeros. Thread-safe. */
#pragma once
#include "coordinator/server/metrics.h"

/* The usual code in logs for a client that did not wait for its answer. */
#define TC_HTTP_CLIENT_LEFT 499

typedef enum {
    TC_ROUTE_QUERY,
    TC_ROUTE_ROWS,
    TC_ROUTE_WRITE,
    TC_ROUTE_OTHER,
    TC_ROUTE_COUNT
} tc_route_id;

typedef enum {
    TC_HTTP_OUTCOME_OK,
    TC_HTTP_OUTCOME_REFUSED,
    TC_HTTP_OUTCOME_FAILED,
    TC_HTTP_OUTCOME_CUT,
    TC_HTTP_OUTCOME_COUNT,
} tc_http_outcome;

typedef struct {
    _Atomic uint64_t requests[TC_ROUTE_COUNT][TC_HTTP_OUTCOME_COUNT];
    tc_duration_histogram queries;
    _Atomic uint64_t rows_sent, rows_received, rows_scanned, pages_read;
    _Atomic uint64_t points_stored, points_refused;
} tc_http_metrics;

/* `code` is 0 if the response was not sent whole. */
void tc_http_metrics_count(tc_http_metrics *metrics, tc_route_id route, unsigned code,
                           int64_t elapsed_ns);
