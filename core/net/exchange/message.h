/* An exchange message: encoded rows on their way from one process to another. It passes between
 * threads and sockets without being copied. */
#pragma once
#include "base/buffer.h"

typedef struct tc_exchange_message tc_exchange_message;

/* First member of whatever holds the bytes. */
struct tc_exchange_message {
    void (*destroy)(tc_exchange_message *message); /* from any thread */
    const char *bytes;                             /* not aligned */
    size_t length;
    uint64_t rows;
    /* For whoever queues it. */
    tc_exchange_message *next;
    uint32_t sender;
};

/* Takes the buffer's bytes and leaves it empty. A failed buffer is an error, and stays as it is.
 * Caller owns *out. */
TC_MUST_CHECK tc_status tc_exchange_message_from_buffer(tc_buffer *buffer, uint64_t rows,
                                                        tc_exchange_message **out, tc_error *err);
/* Accepts NULL. */
void tc_exchange_message_destroy(tc_exchange_message *message);
