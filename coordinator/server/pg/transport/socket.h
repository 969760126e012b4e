/* A client's socket, with or without TLS, and its buffers. Single-threaded. */
#pragma once
#include <openssl/ssl.h>

#include "coordinator/server/pg/protocol/message.h"

/* Start with the descriptors, the limits and the two budgets. */
typedef struct {
    int fd;            /* borrowed, and not blocking */
    int stop_fd;       /* readable once no wait may go on */
    int64_t deadline;  /* of every wait, on tc_clock_steady; 0 for none */
    size_t most_bytes; /* in a message */
    tc_buffer in, out;
    size_t taken; /* of `in` */
    SSL *tls;
    /* Set by any failure here. Nothing more can be read, though a last word may still be sent. */
    bool is_finished;
    /* The client takes no more. Replies are dropped, and what it has sent can still be read. */
    bool drops_output;
} tc_pg_socket;

void tc_pg_socket_release(tc_pg_socket *socket);

/* What these give is lent until the next read. They first send what is in `out`, if they must wait.
 */
TC_MUST_CHECK tc_status tc_pg_read_greeting(tc_pg_socket *socket, tc_pg_greeting *out,
                                            tc_error *err);
/* After `wait_ms` without a whole message, out->type is 0. Negative waits for ever. */
TC_MUST_CHECK tc_status tc_pg_read(tc_pg_socket *socket, int wait_ms, tc_pg_message *out,
                                   tc_error *err);
/* Whether the next message is here already. It stays to be read. */
bool tc_pg_peek(const tc_pg_socket *socket, tc_pg_message *out);

/* Whether the buffer may hold more of what the client wants run: a Query, an Execute, or part of a
 * message. */
bool tc_pg_holds_more_work(const tc_pg_socket *socket);
/* The same for what the kernel holds. Any thread may ask, while the socket is not being read. */
bool tc_pg_awaits_more_work(const tc_pg_socket *socket);

TC_MUST_CHECK tc_status tc_pg_flush(tc_pg_socket *socket, tc_error *err);
/* Only if `out` has grown large. */
TC_MUST_CHECK tc_status tc_pg_flush_if_full(tc_pg_socket *socket, tc_error *err);

/* Sends what is in `out` if the client takes it soon. */
void tc_pg_say_last(tc_pg_socket *socket);

/* Answers a request for TLS, and shakes hands. */
TC_MUST_CHECK tc_status tc_pg_start_tls(tc_pg_socket *socket, SSL_CTX *tls, tc_error *err);
