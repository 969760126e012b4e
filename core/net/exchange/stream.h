/* The two ends of a stream of messages, as state machines without I/O.
 *
 * The receiver grants credit in bytes, so a slow one holds its sender back. Every message of the
 * sender carries the totals of those before it, so the receiver ignores a repeat and notices a
 * loss. Credits are totals too, and are sent again with each heartbeat. */
#pragma once
#include "net/wire.h"

typedef struct {
    uint64_t messages, rows, bytes;
} tc_stream_totals;

/* One stream's part of what a process may have in flight in one direction. */
uint64_t tc_stream_window(const tc_memory *memory, size_t streams);

/* The sending end. Start with {.own_window = bytes}. */
typedef struct {
    uint64_t own_window;
    uint64_t window, consumed; /* from the receiver; no window before its first credit */
    tc_stream_totals sent;
    bool has_ended;
} tc_stream_sender;

void tc_stream_sender_grant(tc_stream_sender *outbound, const Tercet__Credit *credit);
/* Any credit admits a message, so one that is larger than the window still passes. */
bool tc_stream_sender_has_credit(const tc_stream_sender *outbound);
/* Counts the message as sent, and returns its header. */
Tercet__Data tc_stream_sender_send(tc_stream_sender *outbound, const tc_exchange_message *message);
/* The header of a message that carries no rows. */
Tercet__Data tc_stream_sender_totals(const tc_stream_sender *outbound);

/* The receiving end. Start with {.window = bytes, .heard_at = now}. */
typedef struct {
    uint64_t window;
    int64_t heard_at;
    tc_stream_totals received;
    uint64_t consumed, announced;
    bool has_ended; /* and every message has arrived */
} tc_stream_receiver;

typedef enum {
    TC_ARRIVAL_NOTHING, /* totals that agree, or a repeat */
    TC_ARRIVAL_MESSAGE, /* the next one; its `rows` is set */
    TC_ARRIVAL_BROKEN,  /* something was lost, or the sender broke the rules */
} tc_arrival;

/* `message` is NULL if the header came without rows. */
tc_arrival tc_stream_receiver_receive(tc_stream_receiver *inbound, const Tercet__Data *data,
                                      tc_exchange_message *message, int64_t now);
/* Frees a message's part of the window. Returns whether a credit is now worth sending. */
bool tc_stream_receiver_consume(tc_stream_receiver *inbound, const tc_exchange_message *message);
Tercet__Credit tc_stream_receiver_credit(tc_stream_receiver *inbound, uint32_t receiver,
                                         bool wants_totals);
bool tc_stream_receiver_is_silent(const tc_stream_receiver *inbound, int64_t now,
                                  uint32_t timeout_ms);
