/* The inside of a network, shared by the files that implement link.h. */
#pragma once
#include <stdatomic.h>

#include "base/os/relay.h"
#include "base/os/zeromq.h"
#include "net/link.h"

/* Two links and their monitors for each worker, with room for the listeners. */
#define TC_MAX_SOCKETS (4 * TC_MAX_WORKERS + 4)

struct tc_link {
    tc_network *network;
    void *socket;
    void *monitor; /* NULL if it listens */
    bool listens;
    tc_relay *relay; /* of a link for this user only; else NULL */
    int linger_ms;

    /* Of a link that connects. */
    tc_address address;
    tc_address_text endpoint; /* the address, or the relay's */
    bool reports_events;      /* else tc_link_receive reads them */
    bool is_up, is_refused;   /* by the events read so far */
};

struct tc_network {
    /* For envelopes. Apart from the queries' budget, so that heartbeats go on when that is spent.
     */
    tc_memory *memory;
    tc_arena received;
    tc_buffer sending;
    tc_access access;
    void *context;
    void *zap; /* where ZeroMQ asks whom to admit; NULL until something listens */
    tc_allow_list allowed[TC_CHANNEL_COUNT];
    int wake_fd;
    int64_t now, looked_at;

    /* Only ever appended to, so tc_network_wait can read them beside another thread. */
    atomic_size_t socket_count;
    void *sockets[TC_MAX_SOCKETS];
    int socket_fds[TC_MAX_SOCKETS];
    tc_link links[TC_MAX_SOCKETS];
};

/* A socket that the network polls and closes, and the link that stands for it. */
TC_MUST_CHECK tc_status tc_network_add(tc_network *network, int type, tc_link **out, tc_error *err);
TC_MUST_CHECK tc_status tc_network_failure(tc_error *err);

/* Reads one whole message into at most `room` frames, which the caller closes, and drops the rest.
 * Returns how many it had; 0 if none is waiting. */
size_t tc_frames_receive(void *socket, zmq_msg_t *frames, size_t room);
void tc_frames_close(zmq_msg_t *frames, size_t count, size_t room);
bool tc_frame_send(void *socket, const void *bytes, size_t length, bool more);

/* Makes the socket ask for the network's credentials, or present them. */
TC_MUST_CHECK tc_status tc_zap_require_credentials(tc_link *link, tc_channel channel,
                                                   tc_error *err);
TC_MUST_CHECK tc_status tc_zap_present_credentials(tc_link *link, const tc_key *server_key,
                                                   tc_error *err);
