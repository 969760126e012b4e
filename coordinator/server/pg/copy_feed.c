#include "coordinator/server/pg/copy_feed.h"

#include "coordinator/server/pg/rows.h"

static tc_status begin(void *self, const tc_schema *columns, bool is_binary, tc_error *err)
{
    tc_pg_copy_feed *copy = self;
    copy->binary.columns = columns;
    tc_pg_begin_copy(&copy->socket->out, 'G', columns->count, is_binary);
    return tc_pg_flush(copy->socket, err);
}

static tc_status read_data(void *self, int wait_ms, const char **bytes, size_t *length,
                           bool *has_ended, tc_error *err)
{
    tc_pg_copy_feed *copy = self;
    tc_pg_message message;
    *length = 0;
    TC_TRY(tc_pg_read(copy->socket, wait_ms, &message, err));
    *has_ended = message.type == TC_PG_COPY_DONE;
    if (*has_ended)
        return TC_OK;
    /* Drivers send these two after any statement, without knowing that it is a COPY. */
    if (!message.type || message.type == TC_PG_FLUSH || message.type == TC_PG_SYNC)
        return TC_OK;
    if (message.type == TC_PG_COPY_FAIL)
        return tc_fail(err, TC_ERR_CANCELLED, "the client gave up the COPY: %s", message.text);
    if (message.type != TC_PG_COPY_DATA) {
        copy->socket->is_finished = true;
        return tc_pg_fail_protocol(err, "a message of type '%c' came during a COPY", message.type);
    }
    *bytes = message.data.at;
    *length = tc_pg_left(&message.data);
    return TC_OK;
}

static tc_status decode(void *self, const char *bytes, size_t length, tc_binary_row *row,
                        tc_error *err)
{
    tc_pg_copy_feed *copy = self;
    return tc_pg_decode_row(&copy->binary, tc_pg_bytes_of(bytes, length), row, err);
}

void tc_pg_copy_feed_init(tc_pg_copy_feed *copy, tc_pg_socket *socket, tc_memory *memory)
{
    *copy = (tc_pg_copy_feed){{begin, read_data, decode, .self = copy}, socket, {.memory = memory}};
}

void tc_pg_copy_feed_release(tc_pg_copy_feed *copy)
{
    tc_pg_row_decoder_release(&copy->binary);
}
