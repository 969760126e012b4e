/* POST /v1/tables/NAME: a COPY that reads the body as it arrives. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <strings.h>
#include <unistd.h>

#include "coordinator/server/http/job.h"
#include "session/request.h"
#include "sql/parse.h"

#define LONGEST_BODY (UINT64_C(1) << 30)

typedef struct {
    tc_job job;
    tc_buffer sql;
    atomic_bool is_whole; /* else the end of the job's stream means that the body was cut */
    tc_outcome outcome;
    char piece[64 * 1024];
} upload;

static const char *format_of(const char *type)
{
    static const char *const formats[][2] = {
        {"text/csv", "csv"},
        {"application/jsonl", "jsonl"},
        {"application/x-ndjson", "jsonl"},
        /* The reader of received files knows Parquet by its first bytes. */
        {"application/vnd.apache.parquet", "csv"},
    };
    for (size_t i = 0; type && i < TC_COUNT(formats); i++) {
        const size_t length = strlen(formats[i][0]);
        if (strcspn(type, "; ") == length && strncasecmp(type, formats[i][0], length) == 0)
            return formats[i][1];
    }
    return NULL;
}

static tc_status read_body(void *context, int wait_ms, const char **bytes, size_t *length,
                           bool *has_ended, tc_error *err)
{
    upload *self = context;
    struct pollfd body = {self->job.far.fd, POLLIN, 0};
    *bytes = self->piece;
    *length = 0;
    *has_ended = false;
    if (poll(&body, 1, wait_ms) <= 0)
        return TC_OK;
    const long got = TEMP_FAILURE_RETRY(read(body.fd, self->piece, sizeof self->piece));
    if (got < 0 || (got == 0 && !self->is_whole))
        return tc_fail(err, TC_ERR_CANCELLED, "the body was cut short");
    *length = (size_t)got;
    *has_ended = got == 0;
    return TC_OK;
}

static tc_status copy(tc_job *job, tc_error *err)
{
    upload *self = (upload *)job;
    const tc_copy_input feed = {.read = read_body, .self = self, .is_like_file = true};
    const tc_status status = tc_client_run(job->client, self->sql.data, self->sql.length,
                                           &(tc_session_request){.feed = &feed},
                                           (tc_script_options){0}, &self->outcome, err);
    if (status != TC_OK)
        tc_sql_hide_from_error(err);
    return status;
}

/* From names with commas between them. */
static void add_column_list(tc_buffer *sql, const char *names)
{
    for (const char *before = " (";; before = ", ") {
        names += strspn(names, " ");
        const size_t length = strcspn(names, ",");
        tc_buffer_add(sql, before);
        tc_buffer_add_quoted(sql, names, length, '"');
        if (!names[length])
            break;
        names += length + 1;
    }
    tc_buffer_add(sql, ")");
}

static tc_status begin(tc_http_request *request, tc_error *err)
{
    upload *self = request->state;
    const char *format = format_of(tc_http_request_header(request, MHD_HTTP_HEADER_CONTENT_TYPE));
    if (!format)
        return tc_http_request_fail(
            request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, err,
            "Content-Type must be text/csv, application/jsonl or application/vnd.apache.parquet");
    if (tc_http_request_header(request, MHD_HTTP_HEADER_CONTENT_ENCODING))
        return tc_http_request_fail(request, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, err,
                                    "the body cannot have a Content-Encoding");
    self->sql.memory = tc_server_memory(request->server);
    tc_buffer_add(&self->sql, "COPY ");
    tc_buffer_add_quoted(&self->sql, request->rest, strlen(request->rest), '"');
    const char *columns = tc_http_request_parameter(request, "columns");
    if (columns)
        add_column_list(&self->sql, columns);
    tc_buffer_printf(&self->sql, " FROM STDIN WITH (FORMAT %s", format);
    const char *on_conflict = tc_http_request_parameter(request, "on_conflict");
    if (on_conflict) {
        tc_buffer_add(&self->sql, ", on_conflict ");
        tc_buffer_add_quoted(&self->sql, on_conflict, strlen(on_conflict), '\'');
    }
    tc_buffer_add(&self->sql, ")");
    TC_TRY(tc_buffer_check(&self->sql, err));
    return tc_job_start(&self->job, request, copy, err);
}

/* Ends the job's input, and waits for it. */
static tc_status finish(tc_http_request *request, tc_error *err)
{
    upload *self = request->state;
    tc_http_request_set_waiting(request, true);
    const tc_status status = tc_job_finish(&self->job, err);
    tc_http_request_set_waiting(request, false);
    tc_job_release(&self->job, request->metrics);
    return status;
}

static tc_status take(tc_http_request *request, const char *bytes, size_t length, tc_error *err)
{
    upload *self = request->state;
    tc_http_request_set_waiting(request, true);
    const tc_status status = tc_file_write(&self->job.near, -1, bytes, length, err);
    tc_http_request_set_waiting(request, false);
    /* If the COPY has stopped reading, its own error says why. */
    if (status != TC_OK)
        TC_TRY(finish(request, err));
    return status;
}

static tc_status answer(tc_http_request *request, tc_error *err)
{
    upload *self = request->state;
    self->is_whole = true;
    TC_TRY(finish(request, err));
    request->metrics->rows_received += self->outcome.rows;
    tc_buffer body = {.memory = self->sql.memory};
    tc_buffer_printf(&body, "{\"rows\":%" PRIu64 "}\n", self->outcome.rows);
    return tc_http_request_send_text(request, TC_JSON_TYPE, &body, err);
}

static void release(tc_http_request *request)
{
    upload *self = request->state;
    tc_job_release(&self->job, request->metrics);
    tc_buffer_release(&self->sql);
}

static const char *const parameters[] = {"columns", "on_conflict", NULL};

const tc_route tc_rows_route = {
    .method = "POST",
    .path = "/v1/tables/*",
    .id = TC_ROUTE_ROWS,
    .needs_token = true,
    .level = TC_LEVEL_WRITER,
    .parameters = parameters,
    .longest_body = LONGEST_BODY,
    .state_size = sizeof(upload),
    .begin = begin,
    .take = take,
    .answer = answer,
    .release = release,
};
