#include "session/admission/admitted.h"

#include "data/batch/schema_copy.h"
#include "exec/spill/spool_move.h"
#include "session/admission/admission.h"
#include "session/copy/copy_format.h"
#include "session/session_state.h"

/* A result or an upload of up to this size is not worth a file or a large grant. */
#define SLIGHT_BYTES ((size_t)1 << 20)

/* A result that has outlived its statement. */
typedef struct {
    tc_arena arena;
    tc_result result; /* its rows are NULL until there is one */
    tc_copy_format copy;
} kept_result;

static tc_status keep_result(void *self, const tc_result *result, tc_error *err)
{
    kept_result *kept = self;
    const tc_schema *columns = tc_schema_copy(tc_spool_schema(result->rows), &kept->arena, err);
    if (!columns)
        return TC_ERR_MEMORY;
    kept->result = (tc_result){result->context, .is_text = result->is_text};
    if (result->copy) {
        const char *null = result->copy->null;
        kept->copy = *result->copy;
        kept->result.copy = &kept->copy;
        if (null && !(kept->copy.null = tc_arena_string(&kept->arena, null, strlen(null), err)))
            return TC_ERR_MEMORY;
    }
    return tc_spool_move(result->rows, result->context, columns, &kept->result.rows, err);
}

static void release_result(kept_result *kept)
{
    tc_spool_destroy(kept->result.rows);
    kept->result.rows = NULL;
    tc_arena_release(&kept->arena);
}

/* If the disk does not take the rows, they are sent from memory, and the grant stays taken. */
static tc_status send_result(tc_session *session, const tc_result *result,
                             const tc_session_request *request, tc_error *err)
{
    tc_context *context = &session->context;
    tc_grant *grant = session->settings.grant;
    const size_t most_held = TC_MIN(SLIGHT_BYTES, tc_memory_limit(session->settings.memory) / 16);
    tc_error ignored;
    tc_grant_stop_refusing(grant);
    if (tc_spool_held_bytes(result->rows) <= most_held ||
        tc_spool_evict(result->rows, &ignored) == TC_OK)
        tc_grant_begin_reply(grant);
    context->threads = tc_threads_for(context->memory, context->threads);
    return request->handler(request->self, result, err);
}

static tc_status run_query(tc_session *session, const tc_statement *statement,
                           const tc_session_request *request, tc_statement_runner run,
                           uint64_t *row_count, tc_error *err)
{
    tc_context *context = &session->context;
    tc_grant *grant = session->settings.grant;
    const unsigned threads = context->threads;
    const uint64_t scanned = context->counters.rows_scanned;
    kept_result kept = {.arena.memory = context->memory};
    tc_session_request keeping = *request;
    keeping.handler = keep_result;
    keeping.self = &kept;
    tc_status status;
    tc_grant_begin_query(grant);
    do {
        context->threads = tc_threads_for(context->memory, threads);
        context->counters.rows_scanned = scanned;
        if ((status = run(session, statement, &keeping, row_count, err)) != TC_OK)
            release_result(&kept);
    } while (status != TC_OK && tc_grant_await_more(grant, context, status, err) == TC_OK);
    status = status == TC_OK ? send_result(session, &kept.result, request, err) : err->status;
    release_result(&kept);
    return status;
}

static tc_status run_write(tc_session *session, const tc_statement *statement,
                           const tc_session_request *request, tc_statement_runner run,
                           uint64_t *row_count, tc_error *err)
{
    if (statement->returning.count == 0)
        return run(session, statement, request, row_count, err);
    kept_result kept = {.arena.memory = session->context.memory};
    tc_session_request keeping = *request;
    keeping.handler = keep_result;
    keeping.self = &kept;
    tc_status status = run(session, statement, &keeping, row_count, err);
    if (status == TC_OK)
        status = send_result(session, &kept.result, request, err);
    release_result(&kept);
    return status;
}

/* The client's input, watched for its size and its end. */
typedef struct {
    const tc_copy_input *input;
    tc_grant *grant;
    uint64_t bytes;
} upload;

static tc_status begin_upload(void *self, const tc_schema *columns, bool is_binary, tc_error *err)
{
    const tc_copy_input *input = ((upload *)self)->input;
    return input->begin(input->self, columns, is_binary, err);
}

static tc_status decode_upload(void *self, const char *bytes, size_t length, tc_binary_row *row,
                               tc_error *err)
{
    const tc_copy_input *input = ((upload *)self)->input;
    return input->decode(input->self, bytes, length, row, err);
}

static tc_status read_upload(void *self, int wait_ms, const char **bytes, size_t *length,
                             bool *has_ended, tc_error *err)
{
    upload *watched = self;
    TC_TRY(watched->input->read(watched->input->self, wait_ms, bytes, length, has_ended, err));
    if ((watched->bytes += *length) > SLIGHT_BYTES)
        (*has_ended ? tc_grant_begin_write : tc_grant_begin_upload)(watched->grant);
    return TC_OK;
}

static tc_status run_upload(tc_session *session, const tc_statement *statement,
                            const tc_session_request *request, tc_statement_runner run,
                            uint64_t *row_count, tc_error *err)
{
    const tc_copy_input *input = request->feed;
    upload watched = {input, session->settings.grant, 0};
    tc_copy_input feed = *input;
    feed.begin = input->begin ? begin_upload : NULL;
    feed.read = read_upload;
    feed.decode = input->decode ? decode_upload : NULL;
    feed.self = &watched;
    tc_session_request watching = *request;
    watching.feed = &feed;
    return run(session, statement, &watching, row_count, err);
}

typedef enum {
    DEMAND_SLIGHT, /* its text bounds what it needs */
    DEMAND_QUERY,
    DEMAND_UPLOAD,
    DEMAND_WRITE,
} demand;

static demand demand_of(const tc_statement *statement, const tc_session_request *request)
{
    switch (statement->kind) {
    case TC_STATEMENT_QUERY:
    case TC_STATEMENT_COPY_OUT:
    case TC_STATEMENT_EXPLAIN:
    case TC_STATEMENT_EXPLAIN_ANALYZE:
    case TC_STATEMENT_DESCRIBE:
    case TC_STATEMENT_FETCH:
        return DEMAND_QUERY;
    case TC_STATEMENT_COPY_IN:
        return request->feed ? DEMAND_UPLOAD : DEMAND_SLIGHT;
    case TC_STATEMENT_INSERT:
        return statement->source->query->kind == TC_QUERY_VALUES ? DEMAND_SLIGHT : DEMAND_WRITE;
    case TC_STATEMENT_SHOW_TABLES:
        return DEMAND_SLIGHT;
    default:
        return DEMAND_WRITE;
    }
}

tc_status tc_run_admitted(tc_session *session, const tc_statement *statement,
                          const tc_session_request *request, tc_statement_runner run,
                          uint64_t *row_count, tc_error *err)
{
    tc_context *context = &session->context;
    tc_grant *grant = session->settings.grant;
    const demand kind = grant ? demand_of(statement, request) : DEMAND_SLIGHT;
    const unsigned threads = context->threads;
    tc_status status;
    if (kind == DEMAND_SLIGHT)
        return run(session, statement, request, row_count, err);
    tc_grant_set_in_transaction(grant, tc_session_transaction(session) != TC_TRANSACTION_NONE);
    if (kind == DEMAND_QUERY) {
        status = run_query(session, statement, request, run, row_count, err);
    } else if (kind == DEMAND_UPLOAD) {
        status = run_upload(session, statement, request, run, row_count, err);
    } else {
        tc_grant_begin_write(grant);
        context->threads = tc_threads_for(context->memory, threads);
        status = run_write(session, statement, request, run, row_count, err);
    }
    tc_grant_end(grant);
    context->threads = threads;
    return status;
}
