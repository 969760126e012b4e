/* How a command hands a worker that it starts what a cluster file would, and its secret.
 *
 * The worker is run as `tercet-worker --attached --name NAME` and inherits three sockets. The
 * lifeline holds one Launch message, and its end tells either process that the other is going. */
#pragma once

#define TC_LAUNCH_FLAG "--attached"
#define TC_LAUNCH_LIFELINE_FD 3
#define TC_LAUNCH_LISTENER_FD 4 /* plus the channel */
#define TC_MAX_LAUNCH_BYTES 16384
#define TC_MAX_LOCAL_WORKERS 64
