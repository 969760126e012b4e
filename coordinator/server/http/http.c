/* The listener, and the way of a request from its headers to its route. */
#include "coordinator/server/http/http.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/text/size.h"
#include "coordinator/server/http/authentication.h"
#include "coordinator/server/http/connections.h"
#include "coordinator/server/http/routes/write.h"

/* In GnuTLS's notation. Its default would admit TLS 1.0. */
#define TLS_PRIORITIES "NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"
#define CONNECTION_BYTES ((size_t)128 * 1024)
#define LONGEST_PEM (1024 * 1024)
/* A response cannot start in the middle of a body. So a body that is too long is read for this many
 * more bytes, in the hope that it ends and can be answered. After that we hang up. */
#define PATIENCE_BYTES (16 * 1024 * 1024)

struct tc_http {
    tc_server *server;
    struct MHD_Daemon *daemon;
    tc_secret token; /* may be empty */
    tc_buffer certificate, key;
    char url[sizeof(tc_address_text) + 16];
    tc_http_metrics metrics;
    tc_http_connections connections;
};

static const tc_route *const routes[] = {
    &tc_query_route,         &tc_rows_route,           &tc_health_route,
    &tc_metrics_route,       &tc_index_route,          &tc_page_route,
    &tc_influxdb_routes[0],  &tc_influxdb_routes[1],   &tc_influxdb_routes[2],
    &tc_influxdb_ping_route, &tc_influxdb_query_route, &tc_prometheus_route};

static void find_route(tc_http_request *request, const char *path)
{
    for (size_t i = 0; i < TC_COUNT(routes); i++) {
        const size_t length = strcspn(routes[i]->path, "*");
        if (strncmp(path, routes[i]->path, length) == 0 &&
            (path[length] != '\0') == (routes[i]->path[length] == '*')) {
            request->route = routes[i];
            request->rest = path + length;
        }
    }
}

static enum MHD_Result check_parameter(void *self, enum MHD_ValueKind kind, const char *name,
                                       const char *value)
{
    (void)kind;
    tc_http_request *request = self;
    const char *const *known = request->route->parameters;
    while (*known && strcmp(*known, name) != 0)
        known++;
    if (!*known || !value)
        tc_error_set(&request->failure, TC_ERR_USAGE, "the parameter '%.60s' %s", name,
                     *known ? "needs a value" : "is unknown");
    return MHD_YES;
}

static tc_status refuse_length(tc_http_request *request, tc_error *err)
{
    return tc_http_request_fail(request, MHD_HTTP_CONTENT_TOO_LARGE, err,
                                "the body is longer than the limit of %s",
                                tc_size_print(request->route->longest_body).text);
}

/* Decides from the headers alone whether the body is worth reading. */
static tc_status admit(tc_http *http, tc_http_request *request, const char *method, tc_error *err)
{
    const tc_route *route = request->route;
    const char *length = tc_http_request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    TC_TRY(tc_http_check_site(request, http->token.text[0], err));
    if (!route)
        return tc_http_request_fail(request, MHD_HTTP_NOT_FOUND, err, "there is no such path");
    if (route->needs_token)
        TC_TRY(tc_http_authenticate(request, http->token.text, err));
    if (strcmp(strcmp(method, "HEAD") == 0 ? "GET" : method, route->method) != 0)
        return tc_http_request_fail(request, MHD_HTTP_METHOD_NOT_ALLOWED, err, "this path takes %s",
                                    route->method);
    if (length && strtoull(length, NULL, 10) > route->longest_body)
        return refuse_length(request, err);
    if (route->needs_token && !tc_http_connection_set_busy(&http->connections, request->connection))
        return tc_http_request_fail(request, MHD_HTTP_SERVICE_UNAVAILABLE, err,
                                    "too many requests are under way for --max-connections %u",
                                    tc_server_max_clients(http->server));
    return TC_OK;
}

static void begin(tc_http_request *request)
{
    const tc_route *route = request->route;
    tc_error *failure = &request->failure;
    if (route->parameters)
        tc_mhd.get_connection_values(request->connection, MHD_GET_ARGUMENT_KIND, check_parameter,
                                     request);
    if (failure->status != TC_OK || !route->begin)
        return;
    request->state =
        tc_alloc_zeroed(tc_server_memory(request->server), 1, route->state_size, failure);
    if (request->state)
        failure->status = route->begin(request, failure);
}

static bool take(tc_http_request *request, const char *bytes, size_t length)
{
    const tc_route *route = request->route;
    tc_error *failure = &request->failure;
    request->received += length;
    if (failure->status == TC_OK)
        failure->status = request->received > route->longest_body
                              ? refuse_length(request, failure)
                              : route->take(request, bytes, length, failure);
    return request->received <= route->longest_body + PATIENCE_BYTES;
}

/* Called for the headers, for each piece of the body, and at its end. MHD_NO hangs up. */
static enum MHD_Result handle(void *self, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *body,
                              size_t *length, void **slot)
{
    tc_http *http = self;
    tc_http_request *request = *slot;
    if (!request) {
        tc_error ignored;
        request = *slot = tc_alloc(tc_server_memory(http->server), 1, sizeof *request, &ignored);
        if (!request)
            return MHD_NO;
        *request = (tc_http_request){.server = http->server,
                                     .metrics = &http->metrics,
                                     .connection = connection,
                                     .has_chunks = strcmp(version, MHD_HTTP_VERSION_1_0) != 0,
                                     .started = tc_clock_steady()};
        find_route(request, path);
        if (admit(http, request, method, &request->failure) != TC_OK)
            return tc_http_request_send_failure(request) ? MHD_YES : MHD_NO;
        begin(request);
        return MHD_YES;
    }
    if (*length > 0) {
        const bool goes_on = take(request, body, *length);
        *length = 0;
        return goes_on ? MHD_YES : MHD_NO;
    }
    const bool is_answered = request->failure.status == TC_OK &&
                             request->route->answer(request, &request->failure) == TC_OK;
    return is_answered || tc_http_request_send_failure(request) ? MHD_YES : MHD_NO;
}

static void complete(void *self, struct MHD_Connection *connection, void **slot,
                     enum MHD_RequestTerminationCode ending)
{
    tc_http *http = self;
    tc_http_request *request = *slot;
    tc_http_connection_set_idle(&http->connections, connection);
    if (!request)
        return;
    if (request->state)
        request->route->release(request);
    tc_http_metrics_count(&http->metrics, request->route ? request->route->id : TC_ROUTE_OTHER,
                          ending == MHD_REQUEST_TERMINATED_COMPLETED_OK ? request->code : 0,
                          tc_clock_steady() - request->started);
    tc_free(request->state);
    tc_free(request);
    *slot = NULL;
}

static tc_status read_pem(const char *path, tc_buffer *out, tc_error *err)
{
    const tc_fs anywhere = {0};
    tc_file file;
    TC_TRY(tc_file_open(&anywhere, path, &file, err));
    const size_t size = TC_MIN(file.stamp.size, LONGEST_PEM);
    char *room = tc_buffer_reserve(out, size);
    const tc_status status =
        room ? tc_file_read(&file, 0, room, size, err) : tc_buffer_check(out, err);
    if (status == TC_OK)
        tc_buffer_commit(out, size);
    tc_file_close(&file);
    return status;
}

static tc_status listen_at(const tc_http_settings *settings, tc_address *address, int *fd,
                           tc_error *err)
{
    TC_TRY(tc_mhd_load(err));
    TC_TRY(tc_listener_parse_address("--http", settings->address, address, err));
    return tc_listener_open(address, settings->token_file, "--token-file", fd, err);
}

tc_status tc_http_check(const tc_http_settings *settings, tc_error *err)
{
    tc_address address;
    int fd;
    TC_TRY(listen_at(settings, &address, &fd, err));
    close(fd);
    return TC_OK;
}

static tc_status start(tc_http *http, const tc_http_settings *settings, tc_error *err)
{
    const bool has_tls = settings->tls.key;
    if (settings->token_file)
        TC_TRY(
            tc_secret_load(http->server, "--token-file", settings->token_file, &http->token, err));
    if (has_tls) {
        TC_TRY(read_pem(settings->tls.certificate, &http->certificate, err));
        TC_TRY(read_pem(settings->tls.key, &http->key, err));
    }
    tc_address address;
    int fd;
    TC_TRY(listen_at(settings, &address, &fd, err));
    snprintf(http->url, sizeof http->url, "http%s://%s/", has_tls ? "s" : "",
             tc_listener_print_address(&address).text);

    static char priorities[] = TLS_PRIORITIES;
    const struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, fd, NULL},
        /* At its own limit the library would reset new clients; connections.h keeps ours. */
        {MHD_OPTION_CONNECTION_LIMIT, INT_MAX, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, TC_HTTP_IDLE_SECONDS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BYTES, NULL},
        {has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, http->certificate.data},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, http->key.data},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, priorities},
        {MHD_OPTION_END, 0, NULL},
    };
    const unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION |
                           MHD_USE_ITC | (has_tls ? MHD_USE_TLS : 0);
    /* The socket is the library's from here on, even if it fails. */
    http->daemon = tc_mhd.start_daemon(
        flags, 0, NULL, NULL, handle, http, MHD_OPTION_NOTIFY_COMPLETED, complete, http,
        MHD_OPTION_NOTIFY_CONNECTION, tc_http_connections_notify, &http->connections,
        MHD_OPTION_ARRAY, options, MHD_OPTION_END);
    if (http->daemon)
        return TC_OK;
    tc_error_set(err, TC_ERR_USAGE, "cannot serve %s", http->url);
    if (has_tls)
        tc_error_hint(err, "--tls-cert and --tls-key must be a matching pair of PEM files");
    return TC_ERR_USAGE;
}

tc_status tc_http_open(tc_server *server, const tc_http_settings *settings, tc_http **out,
                       tc_error *err)
{
    tc_memory *memory = tc_server_memory(server);
    tc_http *http = *out = tc_alloc_zeroed(memory, 1, sizeof *http, err);
    if (!http)
        return TC_ERR_MEMORY;
    http->server = server;
    tc_http_connections_init(&http->connections, tc_server_max_clients(server));
    http->certificate.memory = http->key.memory = memory;
    const tc_status status = start(http, settings, err);
    if (status != TC_OK) {
        tc_http_close(http);
        *out = NULL;
    }
    return status;
}

const char *tc_http_url(const tc_http *http)
{
    return http->url;
}

void tc_http_close(tc_http *http)
{
    if (!http)
        return;
    if (http->daemon)
        tc_mhd.stop_daemon(http->daemon);
    tc_buffer_release(&http->certificate);
    tc_buffer_release(&http->key);
    tc_free(http);
}
