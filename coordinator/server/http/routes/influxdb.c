/* Line protocol on the paths of InfluxDB 1, 2 and 3, each with its own form of errors, and the two
 * requests that clients make before they write. A server has one database, so the names of
 * databases and buckets mean nothing. */
#include <inttypes.h>
#include <strings.h>

#include "coordinator/server/http/routes/write.h"
#include "formats/line_protocol/parser.h"

#define LONGEST_QUERY 4096
#define BLANKS " \t\r\n"
/* Clients choose their protocol by this. */
#define INFLUXDB_VERSION "1.8.0-tercet"

enum {
    VERSION_1,
    VERSION_2,
    VERSION_3
};

typedef struct {
    tc_write_request write;
    int64_t precision;
    bool is_gzip;
} line_request;

static tc_status begin_lines(tc_http_request *request, tc_error *err)
{
    line_request *self = request->state;
    const char *encoding = tc_http_request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING);
    const char *precision = tc_http_request_parameter(request, "precision");
    const char *accepts_partial = tc_http_request_parameter(request, "accept_partial");
    self->is_gzip = encoding && strcasecmp(encoding, "gzip") == 0;
    if (encoding && !self->is_gzip && strcasecmp(encoding, "identity") != 0)
        return tc_http_request_fail(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, err,
                                    "Content-Encoding must be gzip, or absent");
    if (!precision || !precision[0])
        precision = request->route == &tc_influxdb_routes[VERSION_3] ? "auto" : "ns";
    if (!tc_line_precision_find(precision, &self->precision))
        return tc_fail(err, TC_ERR_USAGE, "precision must be " TC_LINE_PRECISIONS ", not '%.20s'",
                       precision);
    self->write.ingestion.is_all_or_none = accepts_partial && !strcmp(accepts_partial, "false");
    return tc_write_request_begin(request, err);
}

static tc_status answer_lines(tc_http_request *request, tc_error *err)
{
    const line_request *self = request->state;
    const tc_buffer *body = &self->write.body;
    tc_line_parser lines;
    if (self->is_gzip && body->length > 0)
        TC_TRY(tc_write_request_gunzip(request, err));
    tc_line_parser_init(&lines, body->memory, body->data, body->length, self->precision);
    const tc_status status = tc_write_request_store(request, &lines.reader, err);
    tc_line_parser_release(&lines);
    return status;
}

static void print_failure_1(const tc_http_request *request, tc_buffer *out)
{
    tc_buffer_add(out, "{\"error\":");
    tc_write_request_add_message(&request->failure, out);
    tc_buffer_add(out, "}\n");
}

static const char *name_code(unsigned code)
{
    switch (code) {
    case MHD_HTTP_UNAUTHORIZED:
        return "unauthorized";
    case MHD_HTTP_FORBIDDEN:
        return "forbidden";
    case MHD_HTTP_METHOD_NOT_ALLOWED:
        return "method not allowed";
    case MHD_HTTP_CONTENT_TOO_LARGE:
        return "request too large";
    case MHD_HTTP_UNSUPPORTED_MEDIA_TYPE:
        return "unsupported media type";
    case MHD_HTTP_INTERNAL_SERVER_ERROR:
        return "internal error";
    case MHD_HTTP_SERVICE_UNAVAILABLE:
        return "unavailable";
    default:
        return "invalid";
    }
}

static void print_failure_2(const tc_http_request *request, tc_buffer *out)
{
    tc_buffer_printf(out, "{\"code\":\"%s\",\"message\":", name_code(request->code));
    tc_write_request_add_message(&request->failure, out);
    tc_buffer_add(out, "}\n");
}

static void print_failure_3(const tc_http_request *request, tc_buffer *out)
{
    const tc_write_request *self = request->state;
    tc_buffer_add(out, "{\"error\":");
    tc_write_request_add_message(&request->failure, out);
    if (!self || !self->has_refusals) {
        tc_buffer_add(out, ",\"data\":null}\n");
        return;
    }
    const bool is_list = !self->ingestion.is_all_or_none;
    tc_buffer_printf(out, ",\"data\":%s{\"line_number\":%" PRIu64 ",\"error_message\":",
                     is_list ? "[" : "", self->ingestion.outcome.refused_at);
    tc_write_request_add_message(&self->ingestion.outcome.refusal, out);
    tc_buffer_add(out, is_list ? "}]}\n" : "}}\n");
}

#define LINE_ROUTE(route_path, printer)                                                          \
    {                                                                                            \
        .method = "POST", .path = (route_path), .id = TC_ROUTE_WRITE, .needs_token = true,       \
        .level = TC_LEVEL_WRITER, .longest_body = TC_LONGEST_WRITE,                              \
        .state_size = sizeof(line_request), .begin = begin_lines, .take = tc_write_request_take, \
        .answer = answer_lines, .release = tc_write_request_release, .print_failure = (printer)  \
    }

const tc_route tc_influxdb_routes[] = {
    [VERSION_1] = LINE_ROUTE("/write", print_failure_1),
    [VERSION_2] = LINE_ROUTE("/api/v2/write", print_failure_2),
    [VERSION_3] = LINE_ROUTE("/api/v3/write_lp", print_failure_3),
};

static tc_status answer_ping(tc_http_request *request, tc_error *err)
{
    struct MHD_Response *response =
        tc_mhd.create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
    if (response && !tc_mhd.add_response_header(response, "X-Influxdb-Version", INFLUXDB_VERSION)) {
        tc_mhd.destroy_response(response);
        response = NULL;
    }
    request->code = response ? MHD_HTTP_NO_CONTENT : 0;
    return tc_http_request_send(request, TC_JSON_TYPE, response, err);
}

const tc_route tc_influxdb_ping_route = {"GET", "/ping", TC_ROUTE_OTHER, .answer = answer_ping,
                                         .print_failure = print_failure_1};

/* The form's `q`, decoded in place; "" if it has none. */
static const char *take_query(char *form)
{
    for (char *field; (field = strsep(&form, "&"));) {
        if (strncmp(field, "q=", 2) != 0)
            continue;
        for (char *plus = field; (plus = strchr(plus, '+'));)
            *plus = ' ';
        tc_mhd.http_unescape(field);
        return field + 2;
    }
    return "";
}

static bool skip_word(const char **text, const char *word)
{
    const char *start = *text + strspn(*text, BLANKS);
    const size_t length = strlen(word);
    if (strncasecmp(start, word, length) != 0 || strspn(start + length, BLANKS) == 0)
        return false;
    *text = start + length + strspn(start + length, BLANKS);
    return true;
}

/* With nothing after the name: a retention policy or a second statement would not take effect. */
static bool only_creates_database(const char *query)
{
    if (!skip_word(&query, "CREATE") || !skip_word(&query, "DATABASE") || !query[0])
        return false;
    if (*query == '"') {
        for (query++; *query != '"'; query++)
            if (!*(query += *query == '\\'))
                return false;
    }
    query += strcspn(query, BLANKS ";");
    return query[strspn(query, BLANKS ";")] == '\0';
}

static tc_status answer_query(tc_http_request *request, tc_error *err)
{
    static const char done[] = "{\"results\":[{\"statement_id\":0}]}\n";
    tc_write_request *self = request->state;
    const char *query = tc_http_request_parameter(request, "q");
    if (only_creates_database(query ? query : take_query(self->body.data)))
        return tc_http_request_send_bytes(request, TC_JSON_TYPE, done, strlen(done), err);
    tc_error_set(err, TC_ERR_USAGE, "of InfluxQL, only a plain CREATE DATABASE is taken");
    tc_error_hint(err, "send SQL to /v1/query");
    return TC_ERR_USAGE;
}

const tc_route tc_influxdb_query_route = {
    .method = "POST",
    .path = "/query",
    .id = TC_ROUTE_OTHER,
    .needs_token = true,
    .longest_body = LONGEST_QUERY,
    .state_size = sizeof(tc_write_request),
    .begin = tc_write_request_begin,
    .take = tc_write_request_take,
    .answer = answer_query,
    .release = tc_write_request_release,
    .print_failure = print_failure_1,
};
