/* The ZeroMQ sockets at which transforms publish their rows. Thread-safe. */
#pragma once
#include "exec/spill/spool.h"

typedef struct tc_publisher tc_publisher;

/* Binds a PUB socket at each address; these must outlive *out. Caller owns *out, which is NULL if
 * there are none. */
TC_MUST_CHECK tc_status tc_publisher_open(tc_memory *memory, const char *const *addresses,
                                          size_t count, tc_publisher **out, tc_error *err);
/* Accepts NULL. */
void tc_publisher_close(tc_publisher *publisher);

/* Accepts NULL. */
bool tc_publisher_allows(const tc_publisher *publisher, const char *address);

typedef struct tc_publication tc_publication;
struct tc_publication {
    const char *address, *topic;
    tc_spool *rows;
    tc_publication *next;
};

/* Takes a ticket, so that rows are published in commit order. Each ticket must be passed to
 * tc_publisher_send exactly once. */
uint64_t tc_publisher_queue(tc_publisher *publisher);
/* Waits for the earlier tickets, then sends the list, which may be empty. It never waits for a
 * subscriber. A failure is only a notice, because the rows are already committed. */
void tc_publisher_send(tc_publisher *publisher, uint64_t place, tc_context *context,
                       const tc_publication *list);
