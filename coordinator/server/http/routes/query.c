/* POST /v1/query. The start of an answer is held back, so that nearly every failure gets a status
 * of its own. After that a failure cuts the response short of its last chunk. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "coordinator/server/http/job.h"
#include "coordinator/server/http/routes/query_body.h"
#include "data/numeric/number.h"
#include "session/request.h"
#include "session/settings.h"

#define LONGEST_SQL (4 * 1024 * 1024)
#define HELD_BYTES (1024 * 1024)
#define STEP_BYTES ((size_t)64 * 1024)

typedef struct {
    tc_job job;
    tc_buffer sql;
    tc_answer answer;
    tc_buffer held;
    const char *application_name;
    bool is_read_only, is_cut;
} query;

static tc_status read_choice(const tc_http_request *request, const char *name, const char *usual,
                             const char *other, bool *is_other, tc_error *err)
{
    const char *given = tc_http_request_parameter(request, name);
    *is_other = given && strcmp(given, other) == 0;
    if (given && !*is_other && strcmp(given, usual) != 0)
        return tc_fail(err, TC_ERR_USAGE, "%s must be %s or %s", name, usual, other);
    return TC_OK;
}

static tc_status begin(tc_http_request *request, tc_error *err)
{
    query *self = request->state;
    tc_answer *answer = &self->answer;
    self->sql.memory = self->held.memory = answer->outcomes.memory =
        tc_server_memory(request->server);
    TC_TRY(read_choice(request, "format", "json", "csv", &answer->is_csv, err));
    TC_TRY(
        read_choice(request, "spreadsheet", "false", "true", &answer->writing.guard_formulas, err));
    if (answer->writing.guard_formulas && !answer->is_csv)
        return tc_fail(err, TC_ERR_USAGE, "spreadsheet is only for format=csv");
    TC_TRY(read_choice(request, "read_only", "false", "true", &self->is_read_only, err));
    TC_TRY(read_choice(request, "outcomes", "false", "true", &answer->tells_outcomes, err));
    if (answer->tells_outcomes && answer->is_csv)
        return tc_fail(err, TC_ERR_USAGE, "outcomes is only for JSON");
    self->application_name = tc_http_request_parameter(request, "application_name");

    const char *text = tc_http_request_parameter(request, "max_rows");
    int64_t most = INT64_MAX;
    if (text && (!tc_parse_int64(text, strlen(text), &most) || most < 0))
        return tc_fail(err, TC_ERR_USAGE, "max_rows must be a number from 0 up");
    if (text && answer->is_csv)
        return tc_fail(err, TC_ERR_USAGE, "max_rows is only for JSON, which tells the whole count");
    answer->max_rows = (uint64_t)most;
    answer->file = &self->job.far;
    return TC_OK;
}

static tc_status take(tc_http_request *request, const char *bytes, size_t length, tc_error *err)
{
    query *self = request->state;
    tc_buffer_append(&self->sql, bytes, length);
    return tc_buffer_check(&self->sql, err);
}

static void report(void *context, const tc_script *script, const tc_statement *statement,
                   const tc_outcome *outcome)
{
    query *self = context;
    const tc_transaction_state state = tc_session_transaction(tc_client_session(self->job.client));
    tc_answer_add_outcome(&self->answer, script, statement, outcome, state != TC_TRANSACTION_NONE);
}

static tc_status run_script(tc_job *job, tc_error *err)
{
    query *self = (query *)job;
    tc_session *session = tc_client_session(job->client);
    const tc_session_request request = {.handler = tc_answer_add, .self = &self->answer};
    const tc_script_options options = {self->is_read_only,
                                       self->answer.tells_outcomes ? report : NULL, self};
    tc_outcome outcome;
    if (self->application_name) {
        TC_TRY(tc_session_set(session, "application_name", self->application_name, err));
        tc_client_become_idle(job->client);
    }
    TC_TRY(tc_client_run(job->client, self->sql.data, self->sql.length, &request, options, &outcome,
                         err));
    if (tc_session_transaction(session) != TC_TRANSACTION_NONE) {
        tc_error_set(err, TC_ERR_QUERY, "the transaction was left open, and is rolled back");
        tc_error_hint(err, "end it with COMMIT in the same request");
        tc_client_fail(job->client, NULL, err);
        return TC_ERR_QUERY;
    }
    self->answer.zone = tc_session_zone(session);
    return tc_answer_end(&self->answer, tc_client_memory(job->client), err);
}

/* *length is 0 at the end of a whole answer. */
static tc_status read_answer(tc_http_request *request, char *room, size_t size, size_t *length,
                             tc_error *err)
{
    query *self = request->state;
    TC_TRY(tc_job_await(&self->job, request, err));
    const long got = TEMP_FAILURE_RETRY(read(self->job.near.fd, room, size));
    if (got < 0)
        return tc_fail_errno(err, "cannot read the result");
    if ((*length = (size_t)got) > 0)
        return TC_OK;
    const tc_status status = tc_job_finish(&self->job, err);
    tc_job_release(&self->job, request->metrics);
    return status;
}

static ssize_t stream(void *context, uint64_t position, char *room, size_t size)
{
    tc_http_request *request = context;
    query *self = request->state;
    size_t length;
    if (position < self->held.length) {
        length = TC_MIN(size, self->held.length - position);
        memcpy(room, self->held.data + position, length);
        return (ssize_t)length;
    }
    tc_buffer_release(&self->held);
    if (self->is_cut)
        return MHD_CONTENT_READER_END_WITH_ERROR;
    if (read_answer(request, room, size, &length, &request->failure) == TC_OK)
        return length > 0 ? (ssize_t)length : MHD_CONTENT_READER_END_OF_STREAM;
    self->is_cut = true;
    length = (size_t)snprintf(room, size, "\nerror: %s\n", request->failure.message);
    return (ssize_t)TC_MIN(length, size);
}

static tc_status hold_start(tc_http_request *request, bool *is_whole, tc_error *err)
{
    query *self = request->state;
    for (*is_whole = false; !*is_whole && self->held.length <= HELD_BYTES;) {
        char *room = tc_buffer_reserve(&self->held, STEP_BYTES);
        size_t length;
        if (!room)
            return tc_buffer_check(&self->held, err);
        TC_TRY(read_answer(request, room, STEP_BYTES, &length, err));
        tc_buffer_commit(&self->held, length);
        *is_whole = length == 0;
    }
    return TC_OK;
}

static tc_status answer(tc_http_request *request, tc_error *err)
{
    query *self = request->state;
    const char *type = self->answer.is_csv ? "text/csv; charset=utf-8" : TC_JSON_TYPE;
    bool is_whole;
    if (self->sql.length == 0)
        return tc_fail(err, TC_ERR_USAGE, "the body must be SQL, but it is empty");
    TC_TRY(tc_job_start(&self->job, request, run_script, err));
    TC_TRY(hold_start(request, &is_whole, err));
    if (is_whole)
        return tc_http_request_send_text(request, type, &self->held, err);
    if (!request->has_chunks)
        return tc_http_request_fail(request, MHD_HTTP_HTTP_VERSION_NOT_SUPPORTED, err,
                                    "a result of over 1 MiB needs HTTP/1.1");
    return tc_http_request_send(
        request, type,
        tc_mhd.create_response_from_callback(MHD_SIZE_UNKNOWN, STEP_BYTES, stream, request, NULL),
        err);
}

static void release(tc_http_request *request)
{
    query *self = request->state;
    tc_job_release(&self->job, request->metrics);
    request->metrics->rows_sent += self->answer.rows;
    tc_buffer_release(&self->sql);
    tc_buffer_release(&self->held);
    tc_buffer_release(&self->answer.outcomes);
}

static void print_failure(const tc_http_request *request, tc_buffer *out)
{
    const query *self = request->state;
    tc_buffer_add(out, "{");
    tc_http_request_print_error(request, out);
    /* While the job runs, its thread owns the outcomes. */
    if (self && !self->job.is_running)
        tc_answer_print_outcomes(&self->answer, out);
    tc_buffer_add(out, "}\n");
}

static const char *const parameters[] = {"format",   "spreadsheet",      "max_rows", "read_only",
                                         "outcomes", "application_name", NULL};

const tc_route tc_query_route = {
    .method = "POST",
    .path = "/v1/query",
    .id = TC_ROUTE_QUERY,
    .needs_token = true,
    .parameters = parameters,
    .longest_body = LONGEST_SQL,
    .state_size = sizeof(query),
    .begin = begin,
    .take = take,
    .answer = answer,
    .release = release,
    .print_failure = print_failure,
};
