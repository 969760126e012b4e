#include "coordinator/server/http/connections.h"

#include <stdlib.h>
#include <sys/socket.h>

/* Beyond the clients: requests whose bodies are still arriving, and /metrics. */
#define SPARE_BUSY 32U
/* Idle connections that stay open however many are busy. */
#define SPARE_IDLE 128U

typedef struct tc_http_connection {
    int fd; /* the library closes it only after it has notified us */
    tc_socket_user user;
    enum {
        CLOSING,
        IDLE,
        BUSY
    } state;
    TAILQ_ENTRY(tc_http_connection) link;
} entry;

void tc_http_connections_init(tc_http_connections *all, unsigned max_clients)
{
    *all = (tc_http_connections){PTHREAD_MUTEX_INITIALIZER, .max_busy = max_clients + SPARE_BUSY};
    TAILQ_INIT(&all->idle);
}

/* These two need the lock. */

static void withdraw(tc_http_connections *all, entry *own)
{
    if (own->state == IDLE) {
        TAILQ_REMOVE(&all->idle, own, link);
        all->idle_count--;
    } else if (own->state == BUSY) {
        all->busy_count--;
    }
    own->state = CLOSING;
}

static void add_idle(tc_http_connections *all, entry *own)
{
    if (all->busy_count + all->idle_count >= all->max_busy + SPARE_IDLE) {
        entry *oldest = TAILQ_FIRST(&all->idle);
        withdraw(all, oldest);
        shutdown(oldest->fd, SHUT_RDWR);
    }
    own->state = IDLE;
    TAILQ_INSERT_TAIL(&all->idle, own, link);
    all->idle_count++;
}

static entry *add(tc_http_connections *all, int fd)
{
    /* Not from the budget: their number is bounded, and a spent budget must not shut the port. */
    entry *own = malloc(sizeof *own);
    if (!own) {
        shutdown(fd, SHUT_RDWR);
        return NULL;
    }
    *own = (entry){.fd = fd, .user = tc_socket_user_of(fd)};
    pthread_mutex_lock(&all->lock);
    add_idle(all, own);
    pthread_mutex_unlock(&all->lock);
    return own;
}

void tc_http_connections_notify(void *self, struct MHD_Connection *connection, void **slot,
                                enum MHD_ConnectionNotificationCode event)
{
    tc_http_connections *all = self;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = add(
            all,
            tc_mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else if (*slot) {
        pthread_mutex_lock(&all->lock);
        withdraw(all, *slot);
        pthread_mutex_unlock(&all->lock);
        free(*slot);
        *slot = NULL;
    }
}

/* NULL if memory ran out. */
static entry *entry_of(struct MHD_Connection *connection)
{
    return tc_mhd.get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)
        ->socket_context;
}

tc_socket_user tc_http_connection_user(struct MHD_Connection *connection)
{
    const entry *own = entry_of(connection);
    return own ? own->user : TC_USER_UNKNOWN;
}

bool tc_http_connection_set_busy(tc_http_connections *all, struct MHD_Connection *connection)
{
    entry *own = entry_of(connection);
    pthread_mutex_lock(&all->lock);
    const bool has_room = own && own->state == IDLE && all->busy_count < all->max_busy;
    if (has_room) {
        withdraw(all, own);
        own->state = BUSY;
        all->busy_count++;
    }
    pthread_mutex_unlock(&all->lock);
    return has_room;
}

void tc_http_connection_set_idle(tc_http_connections *all, struct MHD_Connection *connection)
{
    entry *own = entry_of(connection);
    pthread_mutex_lock(&all->lock);
    if (own && own->state != CLOSING) {
        withdraw(all, own);
        add_idle(all, own);
    }
    pthread_mutex_unlock(&all->lock);
}
