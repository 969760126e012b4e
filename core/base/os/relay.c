#include "base/os/relay.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/os/socket_user.h"

#define MAX_CONNECTIONS 1024
#define BUFFER_BYTES (128 * 1024)
/* Closing a refused connection at once would reset it before its client has read why. So the last
 * few stay open, unread. */
#define KEPT_REFUSALS 16
#define ACCEPT_RETRY_MS 10

/* One way of a connection. It reads only when all that it holds has been sent. */
typedef struct {
    int from, to;
    size_t sent, length;
    char bytes[BUFFER_BYTES];
} direction;

typedef struct {
    direction ways[2];    /* from the outer socket, and to it */
    bool awaits_greeting; /* the outer socket's owner is not known yet */
} connection;

struct tc_relay {
    int listener, stop_fd;
    const char *reason;
    tc_relay_connector connector; /* NULL unless it is outgoing */
    const void *target;
    atomic_bool is_unreachable;
    struct sockaddr_un inner;
    socklen_t inner_length;
    pthread_t thread;
    _Atomic int64_t deadline; /* on tc_clock_steady; 0 until it is told to stop */

    connection *connections[MAX_CONNECTIONS];
    size_t count;
    int refused[KEPT_REFUSALS];
    size_t refusal_count;
};

/* ZMTP 3.0 (ZeroMQ's RFC 23): a greeting for the NULL mechanism, then an ERROR command. */
static void refuse(tc_relay *relay, int fd)
{
    enum {
        GREETING = 64,
        COMMAND_FLAG = 4
    };
    static const char name[] = "\5ERROR";
    uint8_t message[GREETING + 2 + UINT8_MAX] = {0xff, [9] = 0x7f, 3, 0, 'N', 'U', 'L', 'L'};
    const size_t length = strlen(relay->reason);
    uint8_t *at = message + GREETING;
    *at++ = COMMAND_FLAG;
    *at++ = (uint8_t)(strlen(name) + 1 + length);
    at = mempcpy(at, name, strlen(name));
    *at++ = (uint8_t)length;
    at = mempcpy(at, relay->reason, length);
    send(fd, message, (size_t)(at - message), MSG_NOSIGNAL);
    shutdown(fd, SHUT_WR);

    int *place = &relay->refused[relay->refusal_count % KEPT_REFUSALS];
    if (relay->refusal_count++ >= KEPT_REFUSALS)
        close(*place);
    *place = fd;
}

static int connect_inside(const tc_relay *relay)
{
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&relay->inner, relay->inner_length) == 0)
        return fd;
    close(fd);
    return -1;
}

static void admit(tc_relay *relay, int accepted)
{
    const bool is_outgoing = relay->connector;
    const int onward = is_outgoing ? relay->connector(relay->target) : connect_inside(relay);
    connection *added =
        onward >= 0 && relay->count < MAX_CONNECTIONS ? calloc(1, sizeof *added) : NULL;
    if (!added) { /* ZeroMQ's clients try again */
        relay->is_unreachable = true;
        if (onward >= 0)
            close(onward);
        close(accepted);
        return;
    }
    const int outer = is_outgoing ? onward : accepted, inner = is_outgoing ? accepted : onward;
    added->awaits_greeting = is_outgoing;
    const int on = 1;
    setsockopt(outer, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    added->ways[0].from = added->ways[1].to = outer;
    added->ways[0].to = added->ways[1].from = inner;
    relay->connections[relay->count++] = added;
}

static void accept_connection(tc_relay *relay)
{
    const int fd = accept4(relay->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0) {
        poll(NULL, 0, ACCEPT_RETRY_MS);
        return;
    }
    if (tc_socket_user_of(fd) == TC_USER_SAME)
        admit(relay, fd);
    else
        refuse(relay, fd);
}

static void drop(tc_relay *relay, size_t index)
{
    connection *ended = relay->connections[index];
    close(ended->ways[0].from);
    if (ended->ways[0].to >= 0)
        close(ended->ways[0].to);
    free(ended);
    relay->connections[index] = relay->connections[--relay->count];
}

/* Returns false once its source has ended. */
static bool copy(direction *way)
{
    if (way->sent == way->length) {
        const ssize_t length = recv(way->from, way->bytes, sizeof way->bytes, 0);
        if (length <= 0)
            return length < 0 && errno == EAGAIN;
        way->sent = 0;
        way->length = (size_t)length;
    }
    const ssize_t sent =
        send(way->to, way->bytes + way->sent, way->length - way->sent, MSG_NOSIGNAL);
    if (sent >= 0)
        way->sent += (size_t)sent;
    else if (errno != EAGAIN) /* the receiver is gone, but its last words may still wait */
        way->sent = way->length;
    return true;
}

/* The outer socket has something to say. Returns false if the connection is to be dropped. */
static bool check_server(tc_relay *relay, connection *pending)
{
    direction *inward = &pending->ways[0];
    char first;
    const ssize_t length = recv(inward->from, &first, 1, MSG_PEEK);
    relay->is_unreachable = length < 0;
    if (length <= 0)
        return false;
    if (tc_socket_user_of(inward->from) == TC_USER_SAME) {
        pending->awaits_greeting = false;
        return true;
    }
    refuse(relay, inward->to);
    inward->to = -1;
    return false;
}

/* `events` are those of its two ways. Returns false once it has ended. */
static bool advance(tc_relay *relay, connection *link, const struct pollfd *events)
{
    if (link->awaits_greeting)
        return !events[1].revents && (!events[0].revents || check_server(relay, link));
    return (!events[0].revents || copy(&link->ways[0])) &&
           (!events[1].revents || copy(&link->ways[1]));
}

static struct pollfd awaited(const connection *link, size_t index)
{
    const direction *way = &link->ways[index];
    if (link->awaits_greeting && index == 1) /* only for a hang-up */
        return (struct pollfd){way->from, 0, 0};
    return way->sent == way->length ? (struct pollfd){way->from, POLLIN, 0}
                                    : (struct pollfd){way->to, POLLOUT, 0};
}

/* With a negative `timeout_ms` it also waits for new connections, and for the order to stop. */
static void take_turn(tc_relay *relay, int timeout_ms)
{
    struct pollfd watched[2 * MAX_CONNECTIONS + 2];
    const size_t ways = 2 * relay->count;
    for (size_t i = 0; i < ways; i++)
        watched[i] = awaited(relay->connections[i / 2], i % 2);
    watched[ways] = (struct pollfd){relay->listener, POLLIN, 0};
    watched[ways + 1] = (struct pollfd){relay->stop_fd, POLLIN, 0};
    if (poll(watched, timeout_ms < 0 ? ways + 2 : ways, timeout_ms) <= 0)
        return;
    for (size_t i = relay->count; i-- > 0;)
        if (!advance(relay, relay->connections[i], &watched[2 * i]))
            drop(relay, i);
    if (watched[ways].revents)
        accept_connection(relay);
}

static void *run(void *self)
{
    tc_relay *relay = self;
    while (!relay->deadline)
        take_turn(relay, -1);
    for (int64_t left; relay->count && (left = relay->deadline - tc_clock_steady()) > 0;)
        take_turn(relay, (int)(left / TC_NANOS_PER_MS) + 1);
    while (relay->count)
        drop(relay, 0);
    for (size_t i = 0; i < TC_MIN(relay->refusal_count, KEPT_REFUSALS); i++)
        close(relay->refused[i]);
    return NULL;
}

/* Bound without a name, a Unix socket gets a free one that is no file. */
static bool listen_inside(tc_relay *relay, int fd)
{
    struct sockaddr *address = (struct sockaddr *)&relay->inner;
    relay->inner.sun_family = AF_UNIX;
    relay->inner_length = sizeof relay->inner;
    return bind(fd, address, sizeof(sa_family_t)) == 0 && listen(fd, SOMAXCONN) == 0 &&
           getsockname(fd, address, &relay->inner_length) == 0;
}

/* With a connector there is no `listener`: the relay accepts on *inner, and owns it. */
static tc_status start(int listener, tc_relay_connector connector, const void *target,
                       const char *reason, tc_relay **out, int *inner, tc_error *err)
{
    const int fds[] = {listener, eventfd(0, EFD_CLOEXEC),
                       socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    tc_relay *relay = *out = calloc(1, sizeof *relay);
    *inner = fds[2];
    if (relay) {
        relay->listener = connector ? *inner : listener;
        relay->connector = connector;
        relay->target = target;
        relay->stop_fd = fds[1];
        relay->reason = reason;
        if (relay->stop_fd >= 0 && *inner >= 0 && listen_inside(relay, *inner) &&
            (errno = pthread_create(&relay->thread, NULL, run, relay)) == 0)
            return TC_OK;
    }
    tc_error_set_errno(err, "cannot relay connections");
    for (size_t i = 0; i < TC_COUNT(fds); i++)
        if (fds[i] >= 0)
            close(fds[i]);
    free(relay);
    *out = NULL;
    return TC_ERR_IO;
}

tc_status tc_relay_start(int listener, const char *reason, tc_relay **out, int *inner,
                         tc_error *err)
{
    return start(listener, NULL, NULL, reason, out, inner, err);
}

tc_status tc_relay_start_outgoing(tc_relay_connector connector, const void *target,
                                  const char *reason, tc_relay **out, tc_relay_endpoint *endpoint,
                                  tc_error *err)
{
    int inner;
    TC_TRY(start(-1, connector, target, reason, out, &inner, err));
    /* The name follows a zero byte, for which ZeroMQ writes '@'. */
    const size_t length = (*out)->inner_length - offsetof(struct sockaddr_un, sun_path) - 1;
    snprintf(endpoint->text, sizeof endpoint->text, "ipc://@%.*s", (int)length,
             (*out)->inner.sun_path + 1);
    return TC_OK;
}

bool tc_relay_is_unreachable(const tc_relay *relay)
{
    return relay && relay->is_unreachable;
}

void tc_relay_stop(tc_relay *relay, int linger_ms)
{
    if (!relay)
        return;
    relay->deadline = tc_clock_steady() + linger_ms * TC_NANOS_PER_MS;
    eventfd_write(relay->stop_fd, 1);
    pthread_join(relay->thread, NULL);
    close(relay->listener);
    close(relay->stop_fd);
    free(relay);
}
