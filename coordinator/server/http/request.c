#include "coordinator/server/http/request.h"

#include "output/json.h"

/* The page can load nothing from elsewhere, no other page can frame it, and nothing that we send
 * is ever taken for another type. */
static const char *const common_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

const char *tc_http_request_header(const tc_http_request *request, const char *name)
{
    return tc_mhd.lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const char *tc_http_request_parameter(const tc_http_request *request, const char *name)
{
    return tc_mhd.lookup_connection_value(request->connection, MHD_GET_ARGUMENT_KIND, name);
}

static bool add_headers(const tc_http_request *request, const char *type,
                        struct MHD_Response *response)
{
    bool is_added = tc_mhd.add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, type);
    for (size_t i = 0; i < TC_COUNT(common_headers); i++)
        is_added &=
            tc_mhd.add_response_header(response, common_headers[i][0], common_headers[i][1]);
    if (request->code == MHD_HTTP_UNAUTHORIZED)
        is_added &=
            tc_mhd.add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (request->code == MHD_HTTP_METHOD_NOT_ALLOWED)
        is_added &=
            tc_mhd.add_response_header(response, MHD_HTTP_HEADER_ALLOW, request->route->method);
    return is_added;
}

tc_status tc_http_request_send(tc_http_request *request, const char *type,
                               struct MHD_Response *response, tc_error *err)
{
    if (!response)
        return tc_fail(err, TC_ERR_MEMORY, "out of memory");
    const unsigned code = request->code ? request->code : MHD_HTTP_OK;
    const bool is_queued = add_headers(request, type, response) &&
                           tc_mhd.queue_response(request->connection, code, response);
    tc_mhd.destroy_response(response);
    if (!is_queued)
        return tc_fail(err, TC_ERR_IO, "cannot send the response");
    request->code = code;
    return TC_OK;
}

tc_status tc_http_request_send_bytes(tc_http_request *request, const char *type, const void *bytes,
                                     size_t length, tc_error *err)
{
    return tc_http_request_send(
        request, type,
        tc_mhd.create_response_from_buffer(length, (void *)bytes, MHD_RESPMEM_MUST_COPY), err);
}

tc_status tc_http_request_send_text(tc_http_request *request, const char *type, tc_buffer *text,
                                    tc_error *err)
{
    tc_status status = tc_buffer_check(text, err);
    if (status == TC_OK)
        status = tc_http_request_send_bytes(request, type, text->data, text->length, err);
    tc_buffer_release(text);
    return status;
}

static unsigned code_of(tc_status status)
{
    switch (status) {
    case TC_ERR_USAGE:
    case TC_ERR_SYNTAX:
    case TC_ERR_QUERY:
    case TC_ERR_DATA:
    case TC_ERR_LIMIT:
        return MHD_HTTP_BAD_REQUEST;
    case TC_ERR_DENIED:
        return MHD_HTTP_FORBIDDEN;
    case TC_ERR_MEMORY:
    case TC_ERR_CANCELLED:
    case TC_ERR_CLUSTER:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void tc_http_request_print_error(const tc_http_request *request, tc_buffer *out)
{
    const tc_error *failure = &request->failure;
    const char *const members[][2] = {{"\"error\":{\"message\":", failure->message},
                                      {",\"place\":", failure->place},
                                      {",\"hint\":", failure->hint}};
    for (size_t i = 0; i < TC_COUNT(members); i++) {
        tc_buffer_add(out, members[i][0]);
        tc_json_add_string(members[i][1], strlen(members[i][1]), out);
    }
    tc_buffer_add(out, "}");
}

static void print_failure(const tc_http_request *request, tc_buffer *out)
{
    tc_buffer_add(out, "{");
    tc_http_request_print_error(request, out);
    tc_buffer_add(out, "}\n");
}

bool tc_http_request_send_failure(tc_http_request *request)
{
    const tc_route *route = request->route;
    tc_buffer body = {.memory = tc_server_memory(request->server)};
    if (!request->code)
        request->code = code_of(request->failure.status);
    (route && route->print_failure ? route->print_failure : print_failure)(request, &body);
    tc_error ignored;
    return tc_http_request_send_text(request, TC_JSON_TYPE, &body, &ignored) == TC_OK;
}

static void log_notice(void *server, const char *message)
{
    tc_server_log(server, "%s", message);
}

tc_status tc_http_request_open_client(tc_http_request *request, tc_client **out, tc_error *err)
{
    const tc_listener listener = {log_notice, request->server};
    if (tc_client_open(request->server, &request->caller, listener, out, err) == TC_OK)
        return TC_OK;
    tc_server_refuse_login(request->server, &request->caller, err);
    request->code = MHD_HTTP_SERVICE_UNAVAILABLE;
    return err->status;
}

void tc_http_request_set_waiting(const tc_http_request *request, bool is_waiting)
{
    tc_mhd.set_connection_option(request->connection, MHD_CONNECTION_OPTION_TIMEOUT,
                                 is_waiting ? 0 : TC_HTTP_IDLE_SECONDS);
}
