/* ZeroMQ sockets: the only code that touches them.
 *
 * One thread at a time may use a network and its links, except for tc_network_wait and
 * tc_network_wake. Nothing else blocks, and a message that cannot be sent is dropped: the
 * protocol above recovers from any loss. */
#pragma once
#include "net/address.h"
#include "net/keys.h"
#include "net/wire.h"

typedef struct tc_network tc_network;
typedef struct tc_link tc_link; /* belongs to its network */

/* Copies *access. Caller owns *out. */
TC_MUST_CHECK tc_status tc_network_create(const tc_access *access, tc_network **out, tc_error *err);
/* Destroys the messages that are still queued. Accepts NULL. */
void tc_network_destroy(tc_network *network);

/* A steady clock in nanoseconds, for timing out peers. It stands still while this process is
 * stopped or too busy to read its links, because the peers are not to blame for that silence. */
int64_t tc_network_now(tc_network *network);

/* Sleeps until a link may have something, tc_network_wake is called, one of `fds` is readable or
 * the time is up; a negative timeout is none. Returns the index of such an fd, or -1.
 * Beforehand, read every link until it has nothing. For one thread only. */
int tc_network_wait(tc_network *network, const int *fds, size_t fd_count, int64_t timeout_ns);
void tc_network_wake(tc_network *network);

/* Whom a listener admits under CURVE. Borrowed. */
typedef struct {
    const tc_key *keys;
    size_t count;
} tc_allow_list;

/* Takes `fd`, a listening socket. One for each channel. */
TC_MUST_CHECK tc_status tc_link_listen(tc_network *network, tc_channel channel, int fd,
                                       tc_allow_list allowed, tc_link **out, tc_error *err);
/* Answers those who are waiting to be admitted, until it refuses one: then it returns true, with
 * the cause in *refusal. */
bool tc_network_admit(tc_network *network, tc_error *refusal);

/* Connects in the background, and again whenever the connection is lost. After a refusal, it tries
 * again with the next message. */
TC_MUST_CHECK tc_status tc_link_connect(tc_network *network, const tc_address *address,
                                        const tc_key *server_key, bool wants_events, tc_link **out,
                                        tc_error *err);
/* Gives what is queued that long to leave when the network is destroyed; at first, no time. */
void tc_link_linger(tc_link *link, int milliseconds);

typedef enum {
    TC_LINK_QUIET, /* nothing new */
    TC_LINK_UP,
    TC_LINK_DOWN,        /* a connection closed */
    TC_LINK_UNREACHABLE, /* a try to connect failed */
    TC_LINK_REFUSED,     /* over keys, the secret or the user */
} tc_link_event;

tc_link_event tc_link_next_event(tc_link *link);

/* `to` is NULL on a link that connects. Takes `message`, which may be NULL. */
void tc_link_send(tc_link *link, const tc_peer *to, const Tercet__Envelope *envelope,
                  tc_exchange_message *message);

typedef struct {
    tc_peer from;                     /* on a link that listens */
    const Tercet__Envelope *envelope; /* lent until the network next receives; NULL if malformed */
    tc_exchange_message *message;     /* the caller's; may be NULL */
} tc_incoming;

/* False if nothing is waiting. */
bool tc_link_receive(tc_link *link, tc_incoming *out);
