#include "net/exchange/message.h"

typedef struct {
    tc_exchange_message message;
    tc_buffer text;
} text_message;

static void destroy_text_message(tc_exchange_message *message)
{
    tc_buffer_release(&((text_message *)message)->text);
    tc_free(message);
}

tc_status tc_exchange_message_from_text(tc_buffer *text, uint64_t rows, tc_exchange_message **out,
                                        tc_error *err)
{
    *out = NULL;
    TC_TRY(tc_buffer_check(text, err));
    text_message *made = tc_alloc(text->memory, 1, sizeof *made, err);
    if (!made)
        return TC_ERR_MEMORY;
    made->message = (tc_exchange_message){
        .destroy = destroy_text_message, .bytes = text->data, .length = text->length, .rows = rows};
    made->text = *text;
    *text = (tc_buffer){.memory = text->memory};
    *out = &made->message;
    return TC_OK;
}

void tc_exchange_message_destroy(tc_exchange_message *message)
{
    if (message)
        message->destroy(message);
}
