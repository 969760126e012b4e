#include "net/exchange/message.h"

typedef struct {
    tc_exchange_message message;
    tc_buffer buffer;
} buffer_message;

static void destroy_buffer_message(tc_exchange_message *message)
{
    tc_buffer_release(&((buffer_message *)message)->buffer);
    tc_free(message);
}

tc_status tc_exchange_message_from_buffer(tc_buffer *buffer, uint64_t rows,
                                          tc_exchange_message **out, tc_error *err)
{
    *out = NULL;
    TC_TRY(tc_buffer_check(buffer, err));
    buffer_message *made = tc_alloc(buffer->memory, 1, sizeof *made, err);
    if (!made)
        return TC_ERR_MEMORY;
    made->message = (tc_exchange_message){.destroy = destroy_buffer_message,
                                          .bytes = buffer->data,
                                          .length = buffer->length,
                                          .rows = rows};
    made->buffer = *buffer;
    *buffer = (tc_buffer){.memory = buffer->memory};
    *out = &made->message;
    return TC_OK;
}

void tc_exchange_message_destroy(tc_exchange_message *message)
{
    if (message)
        message->destroy(message);
}
