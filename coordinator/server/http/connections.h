/* The open connections of an HTTP port, kept so that idle ones cannot shut it. Thread-safe.
 *
 * A connection is busy while it has a request that passed the access check, and otherwise idle.
 * Only so many may be busy. When too many are open, each new one closes the one that has been idle
 * longest. So there is always room to answer /health, or to say that the server is full. */
#pragma once
#include <pthread.h>
#include <sys/queue.h>

#include "base/os/socket_user.h"
#include "coordinator/server/http/microhttpd.h"

/* Start with tc_http_connections_init. */
typedef struct {
    pthread_mutex_t lock;
    unsigned max_busy, busy_count, idle_count;
    TAILQ_HEAD(, tc_http_connection) idle; /* the oldest first */
} tc_http_connections;

void tc_http_connections_init(tc_http_connections *all, unsigned max_clients);

/* For MHD_OPTION_NOTIFY_CONNECTION; `self` is the tc_http_connections. */
void tc_http_connections_notify(void *self, struct MHD_Connection *connection, void **slot,
                                enum MHD_ConnectionNotificationCode event);

/* As of when it was accepted. */
tc_socket_user tc_http_connection_user(struct MHD_Connection *connection);

/* False if too many are busy, or this one is being closed. */
bool tc_http_connection_set_busy(tc_http_connections *all, struct MHD_Connection *connection);
/* After any request. */
void tc_http_connection_set_idle(tc_http_connections *all, struct MHD_Connection *connection);
