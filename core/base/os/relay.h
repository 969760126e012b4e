/* Keeps a ZeroMQ socket that asks for no credentials to the user who runs this process.
 *
 * ZeroMQ accepts connections itself, and tells its authentication handler only the peer's host,
 * which is too little to ask the kernel for the user. So the relay accepts in its place, on a
 * thread of its own. It copies the bytes of this user's connections to and from an inner Unix
 * socket, on which ZeroMQ listens. Anybody else gets ZeroMQ's ERROR command, and no byte of theirs
 * goes further.
 *
 * An outgoing relay is the mirror image, for a socket that connects: ZeroMQ connects to the inner
 * socket, and the relay connects onward. The kernel names the other end's owner only once that end
 * has been accepted, so the relay waits for the server's greeting before it asks or sends. */
#pragma once
#include "base/error.h"

/* What to bind, after ZMQ_USE_FD. Given a socket, ZeroMQ reads only the scheme. */
#define TC_RELAY_ENDPOINT "ipc://@relay"

typedef struct tc_relay tc_relay;

/* Takes `listener`, which must not block, even on failure. `reason` is the text of the ERROR, of at
 * most 200 bytes, and must outlive *out. Caller owns *out and *inner. Any process can connect to
 * *inner, so the ZeroMQ socket that takes it must set ZMQ_IPC_FILTER_PID to this one. */
TC_MUST_CHECK tc_status tc_relay_start(int listener, const char *reason, tc_relay **out, int *inner,
                                       tc_error *err);

/* Starts to connect, on the relay's thread. Returns a socket that does not block, or -1. */
typedef int (*tc_relay_connector)(const void *target);

typedef struct {
    char text[32];
} tc_relay_endpoint;

/* `target` and `reason` must outlive *out, which the caller owns. ZeroMQ connects to *endpoint. */
TC_MUST_CHECK tc_status tc_relay_start_outgoing(tc_relay_connector connector, const void *target,
                                                const char *reason, tc_relay **out,
                                                tc_relay_endpoint *endpoint, tc_error *err);
/* Whether its last try to connect onward failed. Accepts NULL. */
bool tc_relay_is_unreachable(const tc_relay *relay);

/* After ZeroMQ has closed its side. What it sent last gets `linger_ms` to leave. Accepts NULL. */
void tc_relay_stop(tc_relay *relay, int linger_ms);
