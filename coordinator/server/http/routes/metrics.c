/* GET /health, and GET /metrics in Prometheus's text format. */
#include <inttypes.h>

#include "coordinator/server/http/request.h"

void tc_http_metrics_count(tc_http_metrics *metrics, tc_route_id route, unsigned code,
                           int64_t elapsed_ns)
{
    const tc_http_outcome outcome = code == 0 || code == TC_HTTP_CLIENT_LEFT ? TC_HTTP_OUTCOME_CUT
                                    : code >= MHD_HTTP_INTERNAL_SERVER_ERROR
                                        ? TC_HTTP_OUTCOME_FAILED
                                    : code >= MHD_HTTP_BAD_REQUEST ? TC_HTTP_OUTCOME_REFUSED
                                                                   : TC_HTTP_OUTCOME_OK;
    if (route == TC_ROUTE_QUERY)
        tc_duration_histogram_add(&metrics->queries, elapsed_ns);
    metrics->requests[route][outcome]++;
}

static void add_requests(const tc_http_metrics *metrics, tc_buffer *out)
{
    static const char name[] = "http_requests_total";
    static const char *const routes[TC_ROUTE_COUNT] = {"query", "tables", "write", "other"};
    static const char *const outcomes[TC_HTTP_OUTCOME_COUNT] = {"ok", "refused", "failed", "cut"};
    tc_metrics_print_heading(name, "counter", "Requests that have ended.", out);
    for (size_t route = 0; route < TC_ROUTE_COUNT; route++)
        for (size_t outcome = 0; outcome < TC_HTTP_OUTCOME_COUNT; outcome++)
            tc_buffer_printf(out, "tercet_%s{route=\"%s\",outcome=\"%s\"} %" PRIu64 "\n", name,
                             routes[route], outcomes[outcome], metrics->requests[route][outcome]);
}

static void add_durations(const tc_http_metrics *metrics, tc_buffer *out)
{
    static const char name[] = "http_query_duration_seconds";
    tc_metrics_print_heading(name, "histogram", "From a query's headers to the end of its answer.",
                             out);
    tc_metrics_print_histogram(name, "", &metrics->queries, out);
}

static tc_status answer_metrics(tc_http_request *request, tc_error *err)
{
    const tc_http_metrics *metrics = request->metrics;
    tc_memory *memory = tc_server_memory(request->server);
    const struct {
        const char *name, *type, *help;
        uint64_t value;
    } figures[] = {
        {"http_rows_sent_total", "counter", "Rows in answers.", metrics->rows_sent},
        {"http_rows_received_total", "counter", "Rows of bodies that were stored whole.",
         metrics->rows_received},
        {"points_stored_total", "counter", "Lines and samples that were stored, repeats included.",
         metrics->points_stored},
        {"points_refused_total", "counter", "Bad lines and samples.", metrics->points_refused},
        {"http_rows_scanned_total", "counter", "Rows that requests scanned.",
         metrics->rows_scanned},
        {"http_pages_read_total", "counter", "Pages of stored tables that requests read.",
         metrics->pages_read},
    };
    tc_buffer text = {.memory = memory};
    add_requests(metrics, &text);
    add_durations(metrics, &text);
    for (size_t i = 0; i < TC_COUNT(figures); i++) {
        tc_metrics_print_heading(figures[i].name, figures[i].type, figures[i].help, &text);
        tc_buffer_printf(&text, "tercet_%s %" PRIu64 "\n", figures[i].name, figures[i].value);
    }
    tc_server_print_metrics(request->server, &text);
    return tc_http_request_send_text(request, "text/plain; version=0.0.4; charset=utf-8", &text,
                                     err);
}

static tc_status answer_health(tc_http_request *request, tc_error *err)
{
    static const char body[] = "{\"status\":\"ok\"}\n";
    if (tc_server_is_stopping(request->server))
        return tc_fail_as(err, TC_ERR_CANCELLED, TC_SQLSTATE_ADMIN_SHUTDOWN,
                          "the server is shutting down");
    return tc_http_request_send_bytes(request, TC_JSON_TYPE, body, strlen(body), err);
}

const tc_route tc_metrics_route = {"GET",
                                   "/metrics",
                                   TC_ROUTE_OTHER,
                                   .needs_token = true,
                                   .level = TC_LEVEL_READER,
                                   .answer = answer_metrics};
const tc_route tc_health_route = {"GET", "/health", TC_ROUTE_OTHER, .answer = answer_health};
