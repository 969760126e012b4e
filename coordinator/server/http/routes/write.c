#include "coordinator/server/http/routes/write.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#include "base/os/snappy.h"
#include "base/text/size.h"
#include "output/json.h"

#define INFLATED_BYTES ((size_t)64 << 10)

tc_status tc_write_request_begin(tc_http_request *request, tc_error *err)
{
    tc_write_request *self = request->state;
    const char *length = tc_http_request_header(request, MHD_HTTP_HEADER_CONTENT_LENGTH);
    self->body.memory = tc_server_memory(request->server);
    tc_buffer_reserve(&self->body, length ? strtoull(length, NULL, 10) : 0);
    return tc_buffer_check(&self->body, err);
}

tc_status tc_write_request_take(tc_http_request *request, const char *bytes, size_t length,
                                tc_error *err)
{
    tc_write_request *self = request->state;
    tc_buffer_append(&self->body, bytes, length);
    return tc_buffer_check(&self->body, err);
}

void tc_write_request_release(tc_http_request *request)
{
    tc_write_request *self = request->state;
    tc_buffer_release(&self->body);
}

static tc_status check_expanded(tc_http_request *request, size_t length, tc_error *err)
{
    return length <= TC_LONGEST_WRITE
               ? TC_OK
               : tc_http_request_fail(request, MHD_HTTP_CONTENT_TOO_LARGE, err,
                                      "the body expands to more than the limit of %s",
                                      tc_size_print(TC_LONGEST_WRITE).text);
}

static tc_status inflate_all(tc_http_request *request, z_stream *stream, tc_buffer *out,
                             tc_error *err)
{
    for (;;) {
        stream->next_out = (Bytef *)tc_buffer_reserve(out, INFLATED_BYTES);
        stream->avail_out = INFLATED_BYTES;
        TC_TRY(tc_buffer_check(out, err));
        const int result = inflate(stream, Z_NO_FLUSH);
        tc_buffer_commit(out, INFLATED_BYTES - stream->avail_out);
        TC_TRY(check_expanded(request, out->length, err));
        if (result == Z_STREAM_END && stream->avail_in == 0)
            return TC_OK;
        if (result == Z_MEM_ERROR)
            return tc_fail(err, TC_ERR_MEMORY, "out of memory");
        if (result == Z_STREAM_END)
            inflateReset(stream);
        else if (result != Z_OK)
            return tc_fail(err, TC_ERR_DATA, "the body is not sound gzip: %s",
                           stream->msg ? stream->msg : "it ends too soon");
    }
}

static void replace_body(tc_write_request *self, tc_buffer expanded)
{
    tc_buffer_release(&self->body);
    self->body = expanded;
}

tc_status tc_write_request_gunzip(tc_http_request *request, tc_error *err)
{
    const int gzip_only = 16;
    tc_write_request *self = request->state;
    tc_buffer expanded = {.memory = self->body.memory};
    z_stream stream = {.next_in = (Bytef *)self->body.data, .avail_in = (uInt)self->body.length};
    if (inflateInit2(&stream, MAX_WBITS + gzip_only) != Z_OK)
        return tc_fail(err, TC_ERR_MEMORY, "out of memory");
    const tc_status status = inflate_all(request, &stream, &expanded, err);
    inflateEnd(&stream);
    replace_body(self, expanded);
    return status;
}

tc_status tc_write_request_unsnap(tc_http_request *request, tc_error *err)
{
    tc_write_request *self = request->state;
    tc_buffer expanded = {.memory = self->body.memory};
    size_t length;
    TC_TRY(tc_snappy_length(self->body.data, self->body.length, &length, err));
    TC_TRY(check_expanded(request, length, err));
    char *room = tc_buffer_reserve(&expanded, length);
    const tc_status status =
        room ? tc_snappy_decompress(self->body.data, self->body.length, room, length, err)
             : tc_buffer_check(&expanded, err);
    tc_buffer_commit(&expanded, length);
    replace_body(self, expanded);
    return status;
}

/* Agents drop a batch after most 4xx, so what may pass must be a 5xx. 0 leaves the usual code. */
static unsigned code_of(const tc_error *error)
{
    switch (error->sqlstate) {
    case TC_SQLSTATE_DISK_FULL:
    case TC_SQLSTATE_TOO_MANY_CONNECTIONS:
    case TC_SQLSTATE_SERIALIZATION_FAILURE:
    case TC_SQLSTATE_DUPLICATE_TABLE:
    case TC_SQLSTATE_READ_ONLY_SQL_TRANSACTION:
        return MHD_HTTP_SERVICE_UNAVAILABLE;
    case TC_SQLSTATE_DATA_CORRUPTED:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    default:
        return error->status == TC_ERR_LIMIT ? MHD_HTTP_CONTENT_TOO_LARGE : 0;
    }
}

static tc_status ingest(tc_http_request *request, tc_ingestion *ingestion, tc_error *err)
{
    char work[64];
    tc_client *client;
    TC_TRY(tc_http_request_open_client(request, &client, err));
    snprintf(work, sizeof work, "%s %s", request->route->method, request->route->path);
    tc_client_begin_work(client, work);
    tc_http_request_set_waiting(request, true);
    const tc_status status = tc_session_ingest(tc_client_session(client), ingestion, err);
    tc_http_request_set_waiting(request, false);
    if (status == TC_OK)
        tc_client_end_statement(
            client, &(tc_outcome){.rows = ingestion->outcome.stored, .flow = TC_ROWS_COME});
    else
        tc_client_fail(client, NULL, err);
    tc_client_close(client);
    return status;
}

tc_status tc_write_request_store(tc_http_request *request, tc_point_reader *reader, tc_error *err)
{
    tc_write_request *self = request->state;
    const tc_ingest_outcome *outcome = &self->ingestion.outcome;
    self->ingestion.reader = reader;
    if (ingest(request, &self->ingestion, err) != TC_OK) {
        request->code = code_of(err);
        return err->status;
    }
    request->metrics->points_stored += outcome->stored;
    request->metrics->points_refused += outcome->refused;
    if ((self->has_refusals = outcome->refused > 0)) {
        *err = outcome->refusal;
        tc_error_wrap(err, "%s: %" PRIu64 " stored, %" PRIu64 " refused; %s %" PRIu64,
                      self->ingestion.is_all_or_none ? "nothing written" : "partial write",
                      outcome->stored, outcome->refused, reader->unit, outcome->refused_at);
        return TC_ERR_DATA;
    }
    request->code = MHD_HTTP_NO_CONTENT;
    return tc_http_request_send_bytes(request, TC_JSON_TYPE, "", 0, err);
}

void tc_write_request_add_message(const tc_error *error, tc_buffer *out)
{
    char text[sizeof error->message + sizeof error->hint + 2];
    snprintf(text, sizeof text, "%s%s%s", error->message, error->hint[0] ? "; " : "", error->hint);
    tc_json_add_string(text, strlen(text), out);
}
