#include "coordinator/server/pg/transport/socket.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/os/clock.h"
#include "coordinator/server/openssl.h"

#define BUFFER_BYTES ((size_t)64 << 10)
/* A buffer that one long message made larger than this is given back. */
#define KEPT_BYTES (4 * BUFFER_BYTES)
#define LAST_WORD_NS INT64_C(1000000000)

void tc_pg_socket_release(tc_pg_socket *socket)
{
    if (socket->tls && tc_openssl.SSL_is_init_finished(socket->tls))
        tc_openssl.SSL_shutdown(socket->tls);
    tc_openssl.SSL_free(socket->tls);
    tc_buffer_release(&socket->in);
    tc_buffer_release(&socket->out);
}

static tc_status finish(tc_pg_socket *socket, tc_status status)
{
    socket->is_finished |= status != TC_OK;
    return status;
}

static tc_status fail_lost(tc_error *err)
{
    return tc_fail_as(err, TC_ERR_IO, TC_SQLSTATE_CONNECTION_FAILURE,
                      "the connection to the client is lost");
}

/* Returns at `until`, unless that is 0, with *is_ready false. */
static tc_status await(const tc_pg_socket *socket, short events, int64_t until, bool *is_ready,
                       tc_error *err)
{
    struct pollfd watched[] = {{socket->fd, events, 0}, {socket->stop_fd, POLLIN, 0}};
    const int64_t end = socket->deadline ? socket->deadline : until;
    const int64_t wait_ms =
        end ? TC_MAX((end - tc_clock_steady() + TC_NANOS_PER_MS - 1) / TC_NANOS_PER_MS, 0) : -1;
    const int count = poll(watched, TC_COUNT(watched), (int)TC_MIN(wait_ms, INT_MAX));
    *is_ready = count != 0;
    if (count < 0 && errno != EINTR)
        return fail_lost(err);
    if (watched[1].revents)
        return tc_fail_as(err, TC_ERR_CANCELLED, TC_SQLSTATE_ADMIN_SHUTDOWN,
                          "the server is shutting down");
    if (socket->deadline && (count == 0 || wait_ms == 0))
        return tc_fail(err, TC_ERR_CANCELLED, "the client took too long to log in");
    return TC_OK;
}

/* After a call that moved nothing: the events to wait for, or 0 if the connection has ended. */
static short wanted_events(const tc_pg_socket *socket, ssize_t result, short usual)
{
    if (!socket->tls)
        return (short)(result < 0 && (errno == EAGAIN || errno == EINTR) ? usual : 0);
    const int cause = tc_openssl.SSL_get_error(socket->tls, (int)result);
    tc_openssl.ERR_clear_error();
    return (short)(cause == SSL_ERROR_WANT_READ    ? POLLIN
                   : cause == SSL_ERROR_WANT_WRITE ? POLLOUT
                                                   : 0);
}

static tc_status send_all(tc_pg_socket *socket, tc_error *err)
{
    const tc_buffer *out = &socket->out;
    TC_TRY(tc_buffer_check(out, err));
    for (size_t sent = 0; sent < out->length && !socket->drops_output;) {
        const size_t length = TC_MIN(out->length - sent, INT_MAX);
        const ssize_t result =
            socket->tls ? tc_openssl.SSL_write(socket->tls, out->data + sent, (int)length)
                        : send(socket->fd, out->data + sent, length, MSG_NOSIGNAL);
        if (result > 0) {
            sent += (size_t)result;
            continue;
        }
        const short events = wanted_events(socket, result, POLLOUT);
        bool is_ready;
        if (events)
            TC_TRY(await(socket, events, 0, &is_ready, err));
        else
            socket->drops_output = true;
    }
    return TC_OK;
}

tc_status tc_pg_flush(tc_pg_socket *socket, tc_error *err)
{
    const tc_status status = send_all(socket, err);
    if (socket->out.capacity > KEPT_BYTES)
        tc_buffer_release(&socket->out);
    tc_buffer_clear(&socket->out);
    /* Nothing may follow half a message. */
    if (status != TC_OK)
        shutdown(socket->fd, SHUT_WR);
    return finish(socket, status);
}

tc_status tc_pg_flush_if_full(tc_pg_socket *socket, tc_error *err)
{
    return socket->out.length >= BUFFER_BYTES ? tc_pg_flush(socket, err) : TC_OK;
}

static void drop_taken(tc_pg_socket *socket)
{
    tc_buffer *in = &socket->in;
    in->length -= socket->taken;
    if (in->length == 0 && in->capacity > KEPT_BYTES)
        tc_buffer_release(in);
    else if (socket->taken > 0)
        memmove(in->data, in->data + socket->taken, in->length);
    socket->taken = 0;
}

/* The buffer grows with what arrives, and not with what a message claims. */
static tc_status receive(tc_pg_socket *socket, int64_t until, bool *has_more, tc_error *err)
{
    TC_TRY(tc_pg_flush(socket, err));
    drop_taken(socket);
    char *room = tc_buffer_reserve(&socket->in, BUFFER_BYTES);
    TC_TRY(tc_buffer_check(&socket->in, err));
    *has_more = true;
    for (short events = socket->tls && tc_openssl.SSL_has_pending(socket->tls) ? 0 : POLLIN;;) {
        if (events)
            TC_TRY(await(socket, events, until, has_more, err));
        if (!*has_more)
            return TC_OK;
        const ssize_t result = socket->tls
                                   ? tc_openssl.SSL_read(socket->tls, room, (int)BUFFER_BYTES)
                                   : recv(socket->fd, room, BUFFER_BYTES, 0);
        if (result > 0) {
            tc_buffer_commit(&socket->in, (size_t)result);
            return TC_OK;
        }
        if (!(events = wanted_events(socket, result, POLLIN)))
            return fail_lost(err);
    }
}

static tc_pg_bytes unread(const tc_pg_socket *socket)
{
    const tc_buffer *in = &socket->in;
    return tc_pg_bytes_of(in->data ? in->data + socket->taken : "", in->length - socket->taken);
}

tc_status tc_pg_read_greeting(tc_pg_socket *socket, tc_pg_greeting *out, tc_error *err)
{
    for (;;) {
        const tc_pg_bytes bytes = unread(socket);
        size_t size;
        bool has_more;
        TC_TRY(finish(socket, tc_pg_greeting_parse(bytes.at, tc_pg_left(&bytes), &size, out, err)));
        if (size <= tc_pg_left(&bytes)) {
            socket->taken += size;
            return TC_OK;
        }
        TC_TRY(finish(socket, receive(socket, 0, &has_more, err)));
    }
}

tc_status tc_pg_read(tc_pg_socket *socket, int wait_ms, tc_pg_message *out, tc_error *err)
{
    int64_t until = 0;
    for (bool has_more = true; has_more;) {
        const tc_pg_bytes bytes = unread(socket);
        size_t size;
        TC_TRY(finish(socket, tc_pg_message_parse(bytes.at, tc_pg_left(&bytes), socket->most_bytes,
                                                  &size, out, err)));
        if (size <= tc_pg_left(&bytes)) {
            socket->taken += size;
            return TC_OK;
        }
        if (wait_ms >= 0 && !until)
            until = tc_clock_steady() + (int64_t)wait_ms * TC_NANOS_PER_MS;
        TC_TRY(finish(socket, receive(socket, until, &has_more, err)));
    }
    *out = (tc_pg_message){0};
    return TC_OK;
}

bool tc_pg_peek(const tc_pg_socket *socket, tc_pg_message *out)
{
    const tc_pg_bytes bytes = unread(socket);
    size_t size;
    tc_error later;
    return tc_pg_message_parse(bytes.at, tc_pg_left(&bytes), socket->most_bytes, &size, out,
                               &later) == TC_OK &&
           size <= tc_pg_left(&bytes);
}

bool tc_pg_holds_more_work(const tc_pg_socket *socket)
{
    tc_pg_message next;
    tc_error later;
    size_t size;
    for (tc_pg_bytes bytes = unread(socket); tc_pg_left(&bytes) > 0; tc_pg_take(&bytes, size))
        if (tc_pg_message_parse(bytes.at, tc_pg_left(&bytes), socket->most_bytes, &size, &next,
                                &later) != TC_OK ||
            size > tc_pg_left(&bytes) || next.type == TC_PG_QUERY || next.type == TC_PG_EXECUTE)
            return true;
    return socket->tls && tc_openssl.SSL_has_pending(socket->tls);
}

bool tc_pg_awaits_more_work(const tc_pg_socket *socket)
{
    /* No statement is as short as a Terminate. Encrypted bytes may be anything. */
    const int terminate_bytes = 5;
    int waiting = 0;
    return ioctl(socket->fd, FIONREAD, &waiting) == 0 &&
           waiting > (socket->tls ? 0 : terminate_bytes);
}

static tc_status shake_hands(tc_pg_socket *socket, SSL_CTX *tls, tc_error *err)
{
    /* Such bytes would later pass for encrypted ones. */
    if (socket->taken < socket->in.length)
        return tc_pg_fail_protocol(err, "plain bytes follow the request for TLS");
    tc_buffer_add(&socket->out, "S");
    TC_TRY(tc_pg_flush(socket, err));
    if (!(socket->tls = tc_openssl.SSL_new(tls)) ||
        tc_openssl.SSL_set_fd(socket->tls, socket->fd) != 1)
        return fail_lost(err);
    for (int result; (result = tc_openssl.SSL_accept(socket->tls)) != 1;) {
        const short events = wanted_events(socket, result, POLLIN);
        bool is_ready;
        TC_TRY(events ? await(socket, events, 0, &is_ready, err) : fail_lost(err));
    }
    return TC_OK;
}

tc_status tc_pg_start_tls(tc_pg_socket *socket, SSL_CTX *tls, tc_error *err)
{
    return finish(socket, shake_hands(socket, tls, err));
}

void tc_pg_say_last(tc_pg_socket *socket)
{
    tc_error ignored;
    socket->deadline = tc_clock_steady() + LAST_WORD_NS;
    socket->is_finished |= send_all(socket, &ignored) != TC_OK;
    tc_buffer_clear(&socket->out);
}
