/* One request and its response. Only its connection's thread touches it. */
#pragma once
#include "coordinator/server/http/library.h"
#include "coordinator/server/http/metrics.h"
#include "coordinator/server/server.h"

/* A client that neither sends nor reads for this long is dropped. */
#define TC_HTTP_IDLE_SECONDS 60U
#define TC_JSON_TYPE "application/json"

typedef struct tc_exchange tc_exchange;

/* All of the functions may be NULL but `answer`. One that fails has its error sent. */
typedef struct {
    const char *method, *path; /* a path that ends in * takes any rest */
    tc_route_id id;
    bool needs_token;
    const char *const *parameters; /* of the query string; ends with NULL */
    uint64_t longest_body;
    size_t state_size;
    tc_status (*begin)(tc_exchange *exchange, tc_error *err);
    tc_status (*take)(tc_exchange *exchange, const char *bytes, size_t length, tc_error *err);
    /* After the whole body. */
    tc_status (*answer)(tc_exchange *exchange, tc_error *err);
    /* However the request ends, once it has a state. */
    void (*release)(tc_exchange *exchange);
} tc_route;

extern const tc_route tc_query_route, tc_rows_route, tc_health_route, tc_metrics_route,
    tc_index_route, tc_page_route;

struct tc_exchange {
    tc_server *server;
    tc_metrics *metrics;
    struct MHD_Connection *connection;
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
const char *tc_exchange_header(const tc_exchange *exchange, const char *name);
const char *tc_exchange_parameter(const tc_exchange *exchange, const char *name);

/* Takes the response, which is NULL if memory ran out. */
TC_MUST_CHECK tc_status tc_exchange_send(tc_exchange *exchange, const char *type,
                                         struct MHD_Response *response, tc_error *err);
/* Copies the bytes. */
TC_MUST_CHECK tc_status tc_exchange_send_bytes(tc_exchange *exchange, const char *type,
                                               const void *bytes, size_t length, tc_error *err);
/* Also releases the text. */
TC_MUST_CHECK tc_status tc_exchange_send_text(tc_exchange *exchange, const char *type,
                                              tc_text *text, tc_error *err);
/* Sends its failure. False if even that fails. */
bool tc_exchange_send_failure(tc_exchange *exchange);

/* Around a wait for our own work, which must not count as the client's silence. */
void tc_exchange_set_waiting(const tc_exchange *exchange, bool is_waiting);

#define tc_exchange_fail(exchange, http_code, err, ...) \
    ((exchange)->code = (http_code), tc_fail(err, TC_ERR_USAGE, __VA_ARGS__))
