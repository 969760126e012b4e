#include "net/exchange/stream.h"

#define MIN_WINDOW ((uint64_t)32 << 10)
#define MAX_WINDOW ((uint64_t)8 << 20)

/* Small messages cost more than their bytes, which bounds how many can be outstanding. */
static uint64_t cost_of(const tc_exchange_message *message)
{
    return TC_MAX(message->length, 4096);
}

static void count(tc_stream_totals *totals, const tc_exchange_message *message)
{
    totals->messages++;
    totals->rows += message->rows;
    totals->bytes += cost_of(message);
}

uint64_t tc_stream_window(const tc_memory *memory, size_t streams)
{
    const uint64_t share = tc_memory_limit(memory) / 32 / TC_MAX(streams, 1);
    return TC_MIN(TC_MAX(share, MIN_WINDOW), MAX_WINDOW);
}

void tc_stream_sender_grant(tc_stream_sender *outbound, const Tercet__Credit *credit)
{
    outbound->window = TC_MIN(credit->window, outbound->own_window);
    if (credit->consumed > outbound->consumed && credit->consumed <= outbound->sent.bytes)
        outbound->consumed = credit->consumed;
}

bool tc_stream_sender_has_credit(const tc_stream_sender *outbound)
{
    return outbound->sent.bytes - outbound->consumed < outbound->window;
}

Tercet__Data tc_stream_sender_totals(const tc_stream_sender *outbound)
{
    Tercet__Data data = TERCET__DATA__INIT;
    data.messages = outbound->sent.messages;
    data.rows = outbound->sent.rows;
    data.bytes = outbound->sent.bytes;
    data.is_end = outbound->has_ended;
    data.window = outbound->own_window;
    return data;
}

Tercet__Data tc_stream_sender_send(tc_stream_sender *outbound, const tc_exchange_message *message)
{
    Tercet__Data data = tc_stream_sender_totals(outbound);
    data.has_message_rows = true;
    data.message_rows = message->rows;
    count(&outbound->sent, message);
    return data;
}

tc_arrival tc_stream_receiver_receive(tc_stream_receiver *inbound, const Tercet__Data *data,
                                      tc_exchange_message *message, int64_t now)
{
    inbound->heard_at = now;
    if (inbound->has_ended || data->messages < inbound->received.messages)
        return TC_ARRIVAL_NOTHING;
    if (data->messages != inbound->received.messages || data->rows != inbound->received.rows ||
        data->bytes != inbound->received.bytes || !data->has_message_rows != !message)
        return TC_ARRIVAL_BROKEN;
    if (!message) {
        inbound->has_ended = data->is_end;
        return TC_ARRIVAL_NOTHING;
    }
    if (inbound->received.bytes - inbound->consumed >= inbound->window)
        return TC_ARRIVAL_BROKEN;
    /* The sender also stops at its own window, so send a credit before the smaller window is full.
     */
    inbound->window = TC_MIN(inbound->window, TC_MAX(data->window, 1));
    message->rows = data->message_rows;
    count(&inbound->received, message);
    return TC_ARRIVAL_MESSAGE;
}

bool tc_stream_receiver_consume(tc_stream_receiver *inbound, const tc_exchange_message *message)
{
    inbound->consumed += cost_of(message);
    return !inbound->has_ended && inbound->consumed - inbound->announced >= inbound->window / 4;
}

Tercet__Credit tc_stream_receiver_credit(tc_stream_receiver *inbound, uint32_t receiver,
                                         bool wants_totals)
{
    Tercet__Credit credit = TERCET__CREDIT__INIT;
    credit.receiver = receiver;
    credit.consumed = inbound->announced = inbound->consumed;
    credit.window = inbound->window;
    credit.wants_totals = wants_totals;
    return credit;
}

bool tc_stream_receiver_is_silent(const tc_stream_receiver *inbound, int64_t now,
                                  uint32_t timeout_ms)
{
    return !inbound->has_ended && now - inbound->heard_at > timeout_ms * TC_NANOS_PER_MS;
}
