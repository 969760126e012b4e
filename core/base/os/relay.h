/* Keeps a ZeroMQ socket that asks for no credentials to the user who runs this process.
 *
 * ZeroMQ accepts connections itself, and tells its authentication handler only the peer's host,
 * which is too little to ask the kernel for the user. So the relay accepts in its place, on a
 * thread of its own. It copies the bytes of this user's connections to and from an inner Unix
 * socket, on which ZeroMQ listens. Anybody else gets ZeroMQ's ERROR command, and no byte of theirs
 * goes further. */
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
/* After ZeroMQ has closed its side. What it sent last gets `linger_ms` to leave. Accepts NULL. */
void tc_relay_stop(tc_relay *relay, int linger_ms);
