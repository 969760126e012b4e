#include "net/stream.h"

#define MIN_WINDOW ((uint64_t)32 << 10)
#define MAX_WINDOW ((uint64_t)8 << 20)

/* Small messages cost more than their bytes, which bounds how many can be outstanding. */
static uint64_t cost_of(const tc_parcel *parcel)
{
    return TC_MAX(parcel->length, 4096);
}

static void count(tc_stream_totals *totals, const tc_parcel *parcel)
{
    totals->parcels++;
    totals->rows += parcel->rows;
    totals->bytes += cost_of(parcel);
}

uint64_t tc_stream_window(const tc_memory *memory, size_t streams)
{
    const uint64_t share = tc_memory_limit(memory) / 32 / TC_MAX(streams, 1);
    return TC_MIN(TC_MAX(share, MIN_WINDOW), MAX_WINDOW);
}

void tc_outlet_grant(tc_outlet *outlet, const Tercet__Credit *credit)
{
    outlet->window = TC_MIN(credit->window, outlet->own_window);
    if (credit->consumed > outlet->consumed && credit->consumed <= outlet->sent.bytes)
        outlet->consumed = credit->consumed;
}

bool tc_outlet_has_credit(const tc_outlet *outlet)
{
    return outlet->sent.bytes - outlet->consumed < outlet->window;
}

Tercet__Flow tc_outlet_totals(const tc_outlet *outlet)
{
    Tercet__Flow flow = TERCET__FLOW__INIT;
    flow.parcels = outlet->sent.parcels;
    flow.rows = outlet->sent.rows;
    flow.bytes = outlet->sent.bytes;
    flow.is_end = outlet->has_ended;
    flow.window = outlet->own_window;
    return flow;
}

Tercet__Flow tc_outlet_send(tc_outlet *outlet, const tc_parcel *parcel)
{
    Tercet__Flow flow = tc_outlet_totals(outlet);
    flow.has_parcel_rows = true;
    flow.parcel_rows = parcel->rows;
    count(&outlet->sent, parcel);
    return flow;
}

tc_arrival tc_inlet_receive(tc_inlet *inlet, const Tercet__Flow *flow, tc_parcel *parcel,
                            int64_t now)
{
    inlet->heard_at = now;
    if (inlet->has_ended || flow->parcels < inlet->received.parcels)
        return TC_ARRIVAL_NOTHING;
    if (flow->parcels != inlet->received.parcels || flow->rows != inlet->received.rows ||
        flow->bytes != inlet->received.bytes || !flow->has_parcel_rows != !parcel)
        return TC_ARRIVAL_BROKEN;
    if (!parcel) {
        inlet->has_ended = flow->is_end;
        return TC_ARRIVAL_NOTHING;
    }
    if (inlet->received.bytes - inlet->consumed >= inlet->window)
        return TC_ARRIVAL_BROKEN;
    /* The sender also stops at its own window, so send a credit before the smaller window is full.
     */
    inlet->window = TC_MIN(inlet->window, TC_MAX(flow->window, 1));
    parcel->rows = flow->parcel_rows;
    count(&inlet->received, parcel);
    return TC_ARRIVAL_PARCEL;
}

bool tc_inlet_consume(tc_inlet *inlet, const tc_parcel *parcel)
{
    inlet->consumed += cost_of(parcel);
    return !inlet->has_ended && inlet->consumed - inlet->announced >= inlet->window / 4;
}

Tercet__Credit tc_inlet_credit(tc_inlet *inlet, uint32_t receiver, bool wants_totals)
{
    Tercet__Credit credit = TERCET__CREDIT__INIT;
    credit.receiver = receiver;
    credit.consumed = inlet->announced = inlet->consumed;
    credit.window = inlet->window;
    credit.wants_totals = wants_totals;
    return credit;
}

bool tc_inlet_is_silent(const tc_inlet *inlet, int64_t now, uint32_t timeout_ms)
{
    return !inlet->has_ended && now - inlet->heard_at > timeout_ms * TC_NANOS_PER_MS;
}
