#include "net/zeromq/network.h"

#include <assert.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/os/clock.h"

#define MAX_EXTRA_FDS 4

tc_status tc_network_failure(tc_error *err)
{
    return tc_fail(err, TC_ERR_CLUSTER, "cannot set up a link: %s", tc_zmq.strerror(errno));
}

tc_status tc_network_create(const tc_access *access, tc_network **out, tc_error *err)
{
    *out = NULL;
    TC_TRY(tc_zmq_load(err));
    tc_network *network = calloc(1, sizeof *network);
    if (!network)
        return tc_fail(err, TC_ERR_MEMORY, "out of memory");
    network->access = *access;
    network->looked_at = tc_clock_steady();
    network->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    network->context = network->wake_fd < 0 ? NULL : tc_zmq.ctx_new();
    const tc_status status =
        network->context ? tc_memory_create(NULL, 8 * TC_MAX_ENVELOPE_BYTES, &network->memory, err)
                         : tc_network_failure(err);
    if (status != TC_OK) {
        tc_network_destroy(network);
        return status;
    }
    network->received.memory = network->sending.memory = network->memory;
    *out = network;
    return TC_OK;
}

void tc_network_destroy(tc_network *network)
{
    if (!network)
        return;
    for (size_t i = 0; i < network->socket_count; i++)
        if (network->links[i].monitor)
            tc_zmq.socket_monitor(network->sockets[i], NULL, 0);
    for (size_t i = 0; i < network->socket_count; i++)
        tc_zmq.close(network->sockets[i]);
    while (network->context && tc_zmq.ctx_term(network->context) != 0 && errno == EINTR)
        continue;
    for (size_t i = 0; i < network->socket_count; i++)
        tc_relay_stop(network->links[i].relay, network->links[i].linger_ms);
    if (network->wake_fd >= 0)
        close(network->wake_fd);
    tc_arena_release(&network->received);
    tc_buffer_release(&network->sending);
    tc_memory_destroy(network->memory);
    explicit_bzero(&network->access, sizeof network->access);
    free(network);
}

tc_status tc_network_add(tc_network *network, int type, tc_link **out, tc_error *err)
{
    const size_t index = network->socket_count;
    if (index == TC_MAX_SOCKETS)
        return tc_fail(err, TC_ERR_LIMIT, "too many links");
    void *socket = tc_zmq.socket(network->context, type);
    if (!socket)
        return tc_network_failure(err);
    size_t size = sizeof(int);
    tc_zmq.getsockopt(socket, ZMQ_FD, &network->socket_fds[index], &size);
    network->sockets[index] = socket;
    network->links[index] = (tc_link){.network = network, .socket = socket};
    network->socket_count = index + 1;
    *out = &network->links[index];
    tc_link_linger(*out, 0);
    tc_network_wake(network); /* a wait that has begun does not know this socket */
    return TC_OK;
}

int64_t tc_network_now(tc_network *network)
{
    const int64_t steady = tc_clock_steady();
    network->now += TC_MIN(steady - network->looked_at, TC_MAX_BEAT_NS * 5 / 4);
    network->looked_at = steady;
    return network->now;
}

int tc_network_wait(tc_network *network, const int *fds, size_t fd_count, int64_t timeout_ns)
{
    assert(fd_count <= MAX_EXTRA_FDS);
    struct pollfd watched[MAX_EXTRA_FDS + 1 + TC_MAX_SOCKETS];
    size_t count = 0;
    for (size_t i = 0; i < fd_count; i++)
        watched[count++] = (struct pollfd){.fd = fds[i], .events = POLLIN};
    watched[count++] = (struct pollfd){.fd = network->wake_fd, .events = POLLIN};
    for (size_t i = 0, sockets = network->socket_count; i < sockets; i++)
        watched[count++] = (struct pollfd){.fd = network->socket_fds[i], .events = POLLIN};

    const int64_t timeout_ms = (timeout_ns + TC_NANOS_PER_MS - 1) / TC_NANOS_PER_MS;
    if (poll(watched, count, timeout_ns < 0 ? -1 : (int)timeout_ms) <= 0)
        return -1;
    eventfd_t rings;
    if (watched[fd_count].revents)
        eventfd_read(network->wake_fd, &rings);
    for (size_t i = 0; i < fd_count; i++)
        if (watched[i].revents)
            return (int)i;
    return -1;
}

void tc_network_wake(tc_network *network)
{
    eventfd_write(network->wake_fd, 1);
}

static bool receive_frame(void *socket, zmq_msg_t *frame)
{
    tc_zmq.msg_init(frame);
    while (tc_zmq.msg_recv(frame, socket, ZMQ_DONTWAIT) < 0)
        if (errno != EINTR) {
            tc_zmq.msg_close(frame);
            return false;
        }
    return true;
}

size_t tc_frames_receive(void *socket, zmq_msg_t *frames, size_t room)
{
    size_t count = 0;
    for (bool more = true; more; count++) {
        zmq_msg_t surplus;
        zmq_msg_t *frame = count < room ? &frames[count] : &surplus;
        if (!receive_frame(socket, frame))
            break;
        more = tc_zmq.msg_more(frame);
        if (frame == &surplus)
            tc_zmq.msg_close(frame);
    }
    return count;
}

void tc_frames_close(zmq_msg_t *frames, size_t count, size_t room)
{
    for (size_t i = 0; i < TC_MIN(count, room); i++)
        tc_zmq.msg_close(&frames[i]);
}

bool tc_frame_send(void *socket, const void *bytes, size_t length, bool more)
{
    while (tc_zmq.send(socket, bytes, length, ZMQ_DONTWAIT | (more ? ZMQ_SNDMORE : 0)) < 0)
        if (errno != EINTR)
            return false;
    return true;
}
