/* One request and its response. Only its connection's thread touches it. */
#pragma once
#include "coordinator/server/http/microhttpd.h"
#include "coordinator/server/http/routes/metrics.h"
#include "coordinator/server/listener.h"

/* A client that neither sends nor reads for this long is dropped. */
#define TC_HTTP_IDLE_SECONDS 60U
#define TC_JSON_TYPE "application/json"

typedef struct tc_http_request tc_http_request;

/* All of the functions may be NULL but `answer`. One that fails has its error sent. */
typedef struct {
    const char *method, *path; /* a path that ends in * takes any rest */
    tc_route_id id;
    bool needs_token;      /* or other credentials */
    tc_access_level level; /* the least that it takes; its statements are checked by themselves */
    const char *const *parameters; /* of the query string; ends with NULL */
    uint64_t longest_body;
    size_t state_size;
    tc_status (*begin)(tc_http_request *request, tc_error *err);
    tc_status (*take)(tc_http_request *request, const char *bytes, size_t length, tc_error *err);
    /* After the whole body. */
    tc_status (*answer)(tc_http_request *request, tc_error *err);
    /* However the request ends, once it has a state. */
    void (*release)(tc_http_request *request);
    /* Appends the request's failure as JSON, for a protocol that has its own form of errors. */
    void (*print_failure)(const tc_http_request *request, tc_buffer *out);
} tc_route;

extern const tc_route tc_query_route, tc_rows_route, tc_health_route, tc_metrics_route,
    tc_index_route, tc_page_route;

struct tc_http_request {
    tc_server *server;
    tc_http_metrics *metrics;
    struct MHD_Connection *connection;
    tc_caller caller;      /* for a route that needs a token */
    const tc_route *route; /* NULL if there is none */
    const char *rest;      /* of the path, in place of the * */
    void *state;           /* the route's, zeroed at first */
    bool has_chunks;       /* else the client cannot tell a cut response from a whole one */
    int64_t started;
    uint64_t received;
    unsigned code;    /* of the response; a route may set it before it fails */
    tc_error failure; /* kept while the rest of the body goes by */
};

/* NULL if it is absent. */
const char *tc_http_request_header(const tc_http_request *request, const char *name);
const char *tc_http_request_parameter(const tc_http_request *request, const char *name);

/* Takes the response, which is NULL if memory ran out. */
TC_MUST_CHECK tc_status tc_http_request_send(tc_http_request *request, const char *type,
                                             struct MHD_Response *response, tc_error *err);
/* Copies the bytes. */
TC_MUST_CHECK tc_status tc_http_request_send_bytes(tc_http_request *request, const char *type,
                                                   const void *bytes, size_t length, tc_error *err);
/* Also releases the text. */
TC_MUST_CHECK tc_status tc_http_request_send_text(tc_http_request *request, const char *type,
                                                  tc_buffer *text, tc_error *err);
/* Sends its failure. False if even that fails. */
bool tc_http_request_send_failure(tc_http_request *request);

/* A client of the server for the request's caller. Caller owns *out. */
TC_MUST_CHECK tc_status tc_http_request_open_client(tc_http_request *request, tc_client **out,
                                                    tc_error *err);

/* Around a wait for our own work, which must not count as the client's silence. */
void tc_http_request_set_waiting(const tc_http_request *request, bool is_waiting);

#define tc_http_request_fail(request, http_code, err, ...) \
    ((request)->code = (http_code), tc_fail(err, TC_ERR_USAGE, __VA_ARGS__))

/* Appends the request's failure as the "error" member of a JSON object. */
void tc_http_request_print_error(const tc_http_request *request, tc_buffer *out);
