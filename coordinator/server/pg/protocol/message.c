#include "coordinator/server/pg/protocol/message.h"

#include "base/text/size.h"

#define MAJOR_VERSION 3
/* These stand where a version would. */
#define CANCEL_CODE 80877102
#define TLS_CODE 80877103
#define GSS_CODE 80877104

static tc_status parse_options(uint32_t version, tc_pg_bytes *body, tc_pg_greeting *out,
                               tc_error *err)
{
    if (version >> 16 != MAJOR_VERSION)
        return tc_pg_fail_protocol(err, "protocol %u.%u is not supported: the server speaks 3.0",
                                   version >> 16, version & 0xffff);
    out->minor_version = (uint16_t)version;
    out->options = tc_pg_bytes_of(body->at, 0);
    while (*tc_pg_take_string(body)) {
        tc_pg_take_string(body);
        out->options.end = body->at;
    }
    return TC_OK;
}

tc_status tc_pg_greeting_parse(const char *bytes, size_t length, size_t *size, tc_pg_greeting *out,
                               tc_error *err)
{
    tc_pg_bytes all = tc_pg_bytes_of(bytes, length);
    *size = 4;
    if (length < *size)
        return TC_OK;
    *size = tc_pg_take_unsigned(&all, 4);
    if (*size < 8 || *size > TC_PG_MAX_GREETING_BYTES)
        return tc_pg_fail_protocol(err, "this port speaks only PostgreSQL's protocol");
    if (length < *size)
        return TC_OK;

    tc_pg_bytes body = tc_pg_take(&all, *size - 4);
    const uint32_t code = (uint32_t)tc_pg_take_unsigned(&body, 4);
    *out = (tc_pg_greeting){.kind = code == CANCEL_CODE ? TC_PG_GREETING_CANCEL
                                    : code == TLS_CODE  ? TC_PG_GREETING_TLS
                                    : code == GSS_CODE  ? TC_PG_GREETING_GSS
                                                        : TC_PG_GREETING_START};
    if (out->kind == TC_PG_GREETING_START)
        TC_TRY(parse_options(code, &body, out, err));
    if (out->kind == TC_PG_GREETING_CANCEL) {
        out->process = (uint32_t)tc_pg_take_unsigned(&body, 4);
        out->key = (uint32_t)tc_pg_take_unsigned(&body, 4);
    }
    return tc_pg_is_used_up(&body) ? TC_OK
                                   : tc_pg_fail_protocol(err, "the startup message is malformed");
}

static tc_pg_formats take_formats(tc_pg_bytes *body)
{
    const size_t count = tc_pg_take_unsigned(body, 2);
    const tc_pg_formats formats = {count, body->at};
    for (size_t i = 0; i < count && !body->failed; i++)
        if (tc_pg_take_unsigned(body, 2) > 1)
            body->failed = true;
    return formats;
}

static void take_bind(tc_pg_bytes *body, tc_pg_message *out)
{
    out->portal = tc_pg_take_string(body);
    out->statement = tc_pg_take_string(body);
    out->value_formats = take_formats(body);
    out->count = tc_pg_take_unsigned(body, 2);
    out->data = *body;
    tc_pg_bytes value;
    for (size_t i = 0; i < out->count && !body->failed; i++)
        tc_pg_take_value(body, &value);
    out->data.end = body->at;
    out->result_formats = take_formats(body);
    body->failed |= out->value_formats.count > 1 && out->value_formats.count != out->count;
}

static void take_subject(tc_pg_bytes *body, tc_pg_message *out)
{
    const uint64_t kind = tc_pg_take_unsigned(body, 1);
    const char *name = tc_pg_take_string(body);
    body->failed |= kind != 'S' && kind != 'P';
    *(kind == 'S' ? &out->statement : &out->portal) = name;
}

static void take_body(tc_pg_bytes *body, tc_pg_message *out)
{
    switch (out->type) {
    case TC_PG_BIND:
        take_bind(body, out);
        break;
    case TC_PG_CLOSE:
    case TC_PG_DESCRIBE:
        take_subject(body, out);
        break;
    case TC_PG_COPY_DATA:
    case TC_PG_FUNCTION_CALL:
    case TC_PG_PASSWORD:
        out->data = tc_pg_take(body, tc_pg_left(body));
        break;
    case TC_PG_COPY_FAIL:
    case TC_PG_QUERY:
        out->text = tc_pg_take_string(body);
        break;
    case TC_PG_EXECUTE: {
        out->portal = tc_pg_take_string(body);
        const int64_t most_rows = tc_pg_take_signed(body, 4);
        out->most_rows = (uint32_t)TC_MAX(most_rows, 0);
        break;
    }
    case TC_PG_PARSE:
        out->statement = tc_pg_take_string(body);
        out->text = tc_pg_take_string(body);
        out->count = tc_pg_take_unsigned(body, 2);
        out->data = tc_pg_take(body, 4 * out->count);
        break;
    case TC_PG_COPY_DONE:
    case TC_PG_FLUSH:
    case TC_PG_SYNC:
    case TC_PG_TERMINATE:
        break;
    }
}

tc_status tc_pg_message_parse(const char *bytes, size_t length, size_t most_bytes, size_t *size,
                              tc_pg_message *out, tc_error *err)
{
    tc_pg_bytes all = tc_pg_bytes_of(bytes, length);
    *size = 5;
    if (length < *size)
        return TC_OK;
    const int type = (int)tc_pg_take_unsigned(&all, 1);
    const size_t declared = tc_pg_take_unsigned(&all, 4);
    if (type == 0 || !strchr("BCdcfDEHFPpQSX", type))
        return tc_pg_fail_protocol(err, "unknown message type %d", type);
    if (declared > most_bytes)
        return tc_fail(err, TC_ERR_LIMIT, "a message is longer than the limit of %s",
                       tc_size_print(most_bytes).text);
    *size = 1 + TC_MAX(declared, 4);
    if (length < *size)
        return TC_OK;

    tc_pg_bytes body = tc_pg_take(&all, *size - 5);
    *out = (tc_pg_message){.type = (tc_pg_message_type)type};
    take_body(&body, out);
    if (declared < 4 || !tc_pg_is_used_up(&body))
        return tc_pg_fail_protocol(err, "a message of type '%c' is malformed", type);
    return TC_OK;
}
