#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/message.h"
#include "net/zeromq/network.h"

/* Credits keep the queues far shorter; this only bounds what a faulty peer can cause. */
#define QUEUE_LIMIT 65536
/* Requests are answered at once, so more can wait in the kernel. */
#define REQUEST_QUEUE_LIMIT 16
#define MAX_CREDIT_BYTES 4096
/* ZeroMQ tells a client of a refusal only if the reason is a status code of ZAP. */
#define REFUSAL "400"

typedef struct {
    int name, value;
} option;

static tc_status set_options(tc_link *link, const option *options, size_t count, tc_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (tc_zmq.setsockopt(link->socket, options[i].name, &options[i].value, sizeof(int)) != 0)
            return tc_network_failure(err);
    return TC_OK;
}

static tc_status open_link(tc_network *network, int type, size_t max_frame, tc_link **out,
                           tc_error *err)
{
    /* Failures are found by our own heartbeats. The kernel's only clear away dead connections, with
     * what is queued on them, and let a link come back soon after a cut. */
    const option options[] = {
        {ZMQ_SNDHWM, QUEUE_LIMIT},
        {ZMQ_RCVHWM, type == ZMQ_ROUTER ? REQUEST_QUEUE_LIMIT : QUEUE_LIMIT},
        {ZMQ_TCP_KEEPALIVE, 1},
        {ZMQ_TCP_KEEPALIVE_IDLE, 30},
        {ZMQ_TCP_KEEPALIVE_INTVL, 10},
        {ZMQ_TCP_MAXRT, 60000},
        {ZMQ_CONNECT_TIMEOUT, 3000},
    };
    TC_TRY(tc_network_add(network, type, out, err));
    const int64_t limit = (int64_t)max_frame + 1024; /* room for CURVE's wrapping */
    if (tc_zmq.setsockopt((*out)->socket, ZMQ_MAXMSGSIZE, &limit, sizeof limit) != 0)
        return tc_network_failure(err);
    return set_options(*out, options, TC_COUNT(options), err);
}

/* Takes `fd`. Given a socket, ZeroMQ reads only the scheme of the endpoint. */
static tc_status bind_to(tc_link *link, int fd, const char *endpoint, tc_error *err)
{
    /* The filter applies only to Unix sockets, and so to the relay's. */
    const option options[] = {{ZMQ_IPC_FILTER_PID, getpid()}, {ZMQ_USE_FD, fd}};
    tc_status status = set_options(link, options, TC_COUNT(options), err);
    if (status == TC_OK && tc_zmq.bind(link->socket, endpoint) != 0)
        status = tc_network_failure(err);
    if (status != TC_OK)
        close(fd);
    return status;
}

tc_status tc_link_listen(tc_network *network, tc_channel channel, int fd, tc_allow_list allowed,
                         tc_link **out, tc_error *err)
{
    network->allowed[channel] = allowed;
    const size_t max_frame =
        channel == TC_CHANNEL_CONTROL ? TC_MAX_ENVELOPE_BYTES : MAX_CREDIT_BYTES;
    tc_status status = open_link(network, ZMQ_ROUTER, max_frame, out, err);
    if (status == TC_OK)
        status = tc_zap_require_credentials(*out, channel, err);
    if (status != TC_OK) {
        close(fd);
        return status;
    }
    (*out)->listens = true;
    if (network->access.kind != TC_ACCESS_OWN_USER)
        return bind_to(*out, fd, "tcp://127.0.0.1:0", err);
    int inner;
    TC_TRY(tc_relay_start(fd, REFUSAL, &(*out)->relay, &inner, err));
    return bind_to(*out, inner, TC_RELAY_ENDPOINT, err);
}

static tc_status watch(tc_link *link, tc_error *err)
{
    int events = ZMQ_EVENT_HANDSHAKE_FAILED_AUTH | ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL;
    if (link->reports_events)
        events |=
            ZMQ_EVENT_HANDSHAKE_SUCCEEDED | ZMQ_EVENT_DISCONNECTED | ZMQ_EVENT_CONNECT_RETRIED;
    char address[48];
    snprintf(address, sizeof address, "inproc://events-%td", link - link->network->links);
    tc_link *monitor;
    TC_TRY(tc_network_add(link->network, ZMQ_PAIR, &monitor, err));
    /* ZeroMQ's own thread would block on a full queue of events. */
    TC_TRY(set_options(monitor, &(option){ZMQ_RCVHWM, 0}, 1, err));
    if (tc_zmq.socket_monitor(link->socket, address, events) != 0)
        return tc_network_failure(err);
    link->monitor = monitor->socket;
    return tc_zmq.connect(monitor->socket, address) == 0 ? TC_OK : tc_network_failure(err);
}

static int connect_to(const void *address)
{
    return tc_address_connect(address);
}

static tc_status choose_endpoint(tc_link *link, tc_error *err)
{
    link->endpoint = tc_address_print(&link->address);
    if (link->network->access.kind != TC_ACCESS_OWN_USER)
        return TC_OK;
    tc_relay_endpoint inner;
    TC_TRY(tc_relay_start_outgoing(connect_to, &link->address, REFUSAL, &link->relay, &inner, err));
    snprintf(link->endpoint.text, sizeof link->endpoint.text, "%s", inner.text);
    return TC_OK;
}

tc_status tc_link_connect(tc_network *network, const tc_address *address, const tc_key *server_key,
                          bool wants_events, tc_link **out, tc_error *err)
{
    const option options[] = {
        {ZMQ_IPV6, strchr(address->host, ':') != NULL},
        {ZMQ_RECONNECT_IVL, 50},
        {ZMQ_RECONNECT_IVL_MAX, 400},
    };
    tc_link *link;
    *out = NULL;
    TC_TRY(open_link(network, ZMQ_DEALER, TC_MAX_MESSAGE_BYTES, &link, err));
    TC_TRY(set_options(link, options, TC_COUNT(options), err));
    TC_TRY(tc_zap_present_credentials(link, server_key, err));
    link->reports_events = wants_events;
    TC_TRY(watch(link, err));
    link->address = *address;
    TC_TRY(choose_endpoint(link, err));
    if (tc_zmq.connect(link->socket, link->endpoint.text) != 0)
        return tc_fail(err, TC_ERR_CLUSTER, "cannot connect to %s: %s",
                       tc_address_print(address).text, tc_zmq.strerror(errno));
    *out = link;
    return TC_OK;
}

void tc_link_linger(tc_link *link, int milliseconds)
{
    link->linger_ms = milliseconds;
    tc_zmq.setsockopt(link->socket, ZMQ_LINGER, &milliseconds, sizeof milliseconds);
}

tc_link_event tc_link_next_event(tc_link *link)
{
    zmq_msg_t frame;
    uint16_t event = 0;
    if (tc_frames_receive(link->monitor, &frame, 1) == 0)
        return TC_LINK_QUIET;
    memcpy(&event, tc_zmq.msg_data(&frame), sizeof event);
    tc_zmq.msg_close(&frame);
    const bool was_up = link->is_up;
    link->is_up = event == ZMQ_EVENT_HANDSHAKE_SUCCEEDED;
    switch (event) {
    case ZMQ_EVENT_HANDSHAKE_SUCCEEDED:
        link->is_refused = false;
        return TC_LINK_UP;
    case ZMQ_EVENT_DISCONNECTED:
        /* A relay hangs up on ZeroMQ when it cannot connect. */
        return !was_up && tc_relay_is_unreachable(link->relay) ? TC_LINK_UNREACHABLE : TC_LINK_DOWN;
    case ZMQ_EVENT_CONNECT_RETRIED:
        return TC_LINK_UNREACHABLE;
    default:
        link->is_refused = true;
        return TC_LINK_REFUSED;
    }
}

static void read_unreported_events(tc_link *link)
{
    while (link->monitor && !link->reports_events && tc_link_next_event(link) != TC_LINK_QUIET)
        continue;
}

/* ZeroMQ frees a message only after we have sent it. The race detector cannot see inside ZeroMQ, so
 * this atomic shows it that order. */
static atomic_uint handover;

/* On ZeroMQ's thread. */
static void drop_sent_message(void *bytes, void *message)
{
    (void)bytes;
    atomic_fetch_add(&handover, 1);
    tc_exchange_message_destroy(message);
}

/* After a refused handshake or a frame that is too long, ZeroMQ gives up its peer for good, so we
 * connect anew. It then drops the queue for that peer, and sending fails. But if the refusal comes
 * before zmq_connect has returned, the queue stays and takes messages that never leave. Only the
 * monitor tells of that. */
static bool send_head(tc_link *link, const tc_buffer *head, bool more)
{
    if (!link->is_refused && tc_frame_send(link->socket, head->data, head->length, more))
        return true;
    if (link->listens)
        return false;
    link->is_refused = false;
    tc_zmq.disconnect(link->socket, link->endpoint.text);
    return tc_zmq.connect(link->socket, link->endpoint.text) == 0 &&
           tc_frame_send(link->socket, head->data, head->length, more);
}

static void send_frames(tc_link *link, const tc_peer *to, zmq_msg_t *last)
{
    const tc_buffer *head = &link->network->sending;
    if (head->failed || (to && !tc_frame_send(link->socket, to->bytes, to->length, true)) ||
        !send_head(link, head, last != NULL))
        return;
    while (last && tc_zmq.msg_send(last, link->socket, ZMQ_DONTWAIT) < 0 && errno == EINTR)
        continue;
}

void tc_link_send(tc_link *link, const tc_peer *to, const Tercet__Envelope *envelope,
                  tc_exchange_message *message)
{
    tc_buffer *head = &link->network->sending;
    tc_message_pack(&envelope->base, head);
    zmq_msg_t frame;
    if (!message) {
        send_frames(link, to, NULL);
    } else if (tc_zmq.msg_init_data(&frame, (void *)message->bytes, message->length,
                                    drop_sent_message, message) == 0) {
        atomic_fetch_add(&handover, 1);
        send_frames(link, to, &frame);
        tc_zmq.msg_close(&frame);
    } else {
        tc_exchange_message_destroy(message);
    }
    tc_buffer_release(head);

    /* Sending may have used up the signal of an arrival, which a waiting thread would then miss. */
    int events = 0;
    size_t size = sizeof events;
    if (tc_zmq.getsockopt(link->socket, ZMQ_EVENTS, &events, &size) != 0 || events & ZMQ_POLLIN)
        tc_network_wake(link->network);
}

typedef struct {
    tc_exchange_message message;
    zmq_msg_t frame;
} frame_message;

static void destroy_frame_message(tc_exchange_message *message)
{
    tc_zmq.msg_close(&((frame_message *)message)->frame);
    tc_free(message);
}

static tc_exchange_message *message_from_frame(tc_network *network, zmq_msg_t *frame)
{
    tc_error ignored;
    frame_message *made = tc_alloc(network->memory, 1, sizeof *made, &ignored);
    if (!made)
        return NULL;
    tc_zmq.msg_init(&made->frame);
    tc_zmq.msg_move(&made->frame, frame);
    made->message = (tc_exchange_message){.destroy = destroy_frame_message,
                                          .bytes = tc_zmq.msg_data(&made->frame),
                                          .length = tc_zmq.msg_size(&made->frame)};
    return &made->message;
}

/* A listener gets the sender and an envelope; the other side an envelope and maybe rows. */
static void unpack_incoming(tc_link *link, zmq_msg_t *frames, size_t count, tc_incoming *out)
{
    zmq_msg_t *head = &frames[0];
    if (link->listens) {
        if (count != 2 || tc_zmq.msg_size(&frames[0]) > sizeof out->from.bytes)
            return;
        out->from.length = (uint8_t)tc_zmq.msg_size(&frames[0]);
        memcpy(out->from.bytes, tc_zmq.msg_data(&frames[0]), out->from.length);
        head = &frames[1];
    }
    tc_error ignored;
    Tercet__Envelope *envelope;
    if (count > 2 || tc_envelope_unpack(tc_zmq.msg_data(head), tc_zmq.msg_size(head),
                                        &link->network->received, &envelope, &ignored) != TC_OK)
        return;
    out->envelope = envelope;
    if (!link->listens && count == 2)
        out->message = message_from_frame(link->network, &frames[1]);
}

bool tc_link_receive(tc_link *link, tc_incoming *out)
{
    *out = (tc_incoming){0};
    read_unreported_events(link);
    zmq_msg_t frames[2];
    const size_t count = tc_frames_receive(link->socket, frames, TC_COUNT(frames));
    if (count == 0)
        return false;
    link->is_refused = false;
    tc_arena_release(&link->network->received);
    unpack_incoming(link, frames, count, out);
    tc_frames_close(frames, count, TC_COUNT(frames));
    return true;
}
