/* What a PostgreSQL client sends: a greeting, then messages, with their SCRAM exchanges, binary
 * values and binary COPY rows. */
#include <stdlib.h>

#include "coordinator/server/pg/protocol/decode.h"
#include "coordinator/server/pg/protocol/message.h"
#include "coordinator/server/pg/protocol/scram.h"
#include "coordinator/server/pg/protocol/types.h"
#include "data/types/array.h"
#include "fuzz.h"

typedef struct {
    tc_scram scram;
    tc_pg_row_decoder rows;
    tc_buffer out, copied;
    size_t decoded; /* of `copied` */
} peer;

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* Each value is tried as a type that the portal's name picks. */
static void decode_values(peer *self, tc_pg_message *message)
{
    const size_t choice = (uint8_t)message->portal[0];
    size_t type_count = 1;
    while (tc_pg_types[type_count].name)
        type_count++;
    for (size_t i = 0; i < message->count; i++) {
        const tc_pg_type *type = &tc_pg_types[(choice / 2 + i) % type_count];
        tc_pg_bytes value;
        tc_error err;
        if (tc_pg_take_value(&message->data, &value) && tc_pg_is_binary(message->value_formats, i))
            require(tc_pg_decode(choice % 2 ? type->array_oid : type->oid, value, &self->out,
                                 &err) != TC_ERR_QUERY);
    }
    require(tc_pg_is_used_up(&message->data));
}

static tc_status decode_rows(peer *self, tc_pg_bytes data, tc_error *err)
{
    tc_buffer *copied = &self->copied;
    tc_value values[2];
    tc_binary_row row = {.values = values, .arena.memory = copied->memory, .length = 1};
    tc_buffer_append(copied, data.at, tc_pg_left(&data));
    tc_status status = tc_buffer_check(copied, err);
    for (; status == TC_OK && row.length > 0; self->decoded += row.length) {
        const size_t left = copied->length - self->decoded;
        status = tc_pg_decode_row(&self->rows, tc_pg_bytes_of(copied->data + self->decoded, left),
                                  &row, err);
        require(row.length <= left);
    }
    tc_arena_release(&row.arena);
    return status;
}

static tc_status take(peer *self, tc_pg_message *message, tc_error *err)
{
    const char *strings[] = {message->statement, message->portal, message->text};
    tc_buffer_clear(&self->out);
    for (size_t i = 0; i < TC_COUNT(strings); i++)
        tc_buffer_add(&self->out, strings[i] ? strings[i] : "");
    if (message->type == TC_PG_BIND)
        decode_values(self, message);
    if (message->type == TC_PG_COPY_DATA)
        return decode_rows(self, message->data, err);
    if (message->type != TC_PG_PASSWORD)
        return TC_OK;
    if (self->scram.expected.length == 0)
        return tc_scram_challenge(&self->scram, message->data, &self->out, err);
    /* No input can guess the nonce, so it is put in front. */
    tc_buffer last = {.memory = self->out.memory};
    tc_buffer_append(&last, self->scram.expected.data, self->scram.expected.length);
    tc_buffer_append(&last, message->data.at, tc_pg_left(&message->data));
    require(tc_scram_verify(&self->scram, tc_pg_bytes_of(last.data, last.length), &self->out,
                            err) != TC_OK);
    tc_buffer_release(&last);
    return TC_OK;
}

static void converse(peer *self, const char *bytes, size_t length)
{
    tc_pg_greeting greeting;
    tc_pg_message message;
    tc_error err;
    size_t size;
    if (tc_pg_greeting_parse(bytes, length, &size, &greeting, &err) != TC_OK || size > length)
        return;
    while (greeting.options.at != greeting.options.end) {
        require(*tc_pg_take_string(&greeting.options) != '\0');
        tc_pg_take_string(&greeting.options);
        require(!greeting.options.failed);
    }
    do {
        bytes += size;
        length -= size;
    } while (tc_pg_message_parse(bytes, length, TC_PG_MAX_MESSAGE_BYTES, &size, &message, &err) ==
                 TC_OK &&
             size <= length && take(self, &message, &err) == TC_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const tc_field fields[] = {{"a", TC_TYPE(INT32)}, {"b", tc_array_type(TC_TYPE(STRING))}};
    const tc_schema columns = {TC_COUNT(fields), fields};
    const tc_scram_verifier verifier = {.binding_bytes = size % 2 ? TC_SCRAM_KEY_BYTES : 0};
    tc_memory *memory;
    tc_error err;
    require(tc_memory_create(NULL, (size_t)64 << 20, &memory, &err) == TC_OK);
    const tc_buffer empty = {.memory = memory};
    peer self = {{&verifier, empty, empty}, {&columns, .memory = memory}, empty, empty, 0};
    converse(&self, (const char *)data, size);
    tc_scram_release(&self.scram);
    tc_pg_row_decoder_release(&self.rows);
    tc_buffer_release(&self.out);
    tc_buffer_release(&self.copied);
    tc_memory_destroy(memory);
    return 0;
}
