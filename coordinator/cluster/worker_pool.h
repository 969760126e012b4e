/* The coordinator's links to the workers of a cluster file. Single-threaded. */
#pragma once
#include "coordinator/cluster/scheduler.h"
#include "net/cluster_file/cluster_file.h"
#include "net/link.h"

/* No wait is longer than this, because Ctrl-C may be delivered to another thread and would not
 * end the wait. */
#define TC_WORKER_POOL_POLL_NS (50 * TC_NANOS_PER_MS)

typedef enum {
    TC_CONNECTION_PENDING,
    TC_CONNECTION_UP,
    TC_CONNECTION_ABSENT,  /* nothing listens there */
    TC_CONNECTION_HUNG_UP, /* it hung up while keys were exchanged */
    TC_CONNECTION_REFUSED,
    TC_CONNECTION_CLOSED,
} tc_worker_connection_state;

typedef struct {
    tc_link *links[TC_CHANNEL_COUNT];
    tc_worker_connection_state state; /* of the control link */
    int64_t since;
} tc_worker_connection;

typedef struct {
    const tc_cluster_file *file;
    tc_network *network;
    tc_worker_connection connections[TC_MAX_WORKERS];
    tc_worker_state workers[TC_MAX_WORKERS];
    uint32_t last_read; /* of the shuffle links */
} tc_worker_pool;

/* Starts connecting. `file` must outlive the worker pool. Close is safe after a failure, and on a
 * zeroed worker pool. */
TC_MUST_CHECK tc_status tc_worker_pool_open(tc_worker_pool *pool, const tc_cluster_file *file,
                                            const tc_access *access, tc_error *err);
void tc_worker_pool_close(tc_worker_pool *pool);

void tc_worker_pool_send(tc_worker_pool *pool, uint32_t worker, tc_channel channel,
                         const Tercet__Envelope *envelope);

/* Lends what has arrived to `take`; `message` may be NULL. Returns whether more may be waiting: if
 * not, tc_network_wait may follow. */
typedef void (*tc_worker_pool_reader)(void *self, uint32_t worker, const Tercet__Envelope *envelope,
                                      tc_exchange_message *message);
bool tc_worker_pool_read(tc_worker_pool *pool, tc_worker_pool_reader take, void *self);

/* What its link shows of a worker, as of the last read: TC_ERR_DENIED if it refuses our keys, and
 * TC_ERR_CLUSTER if it is gone. The message is to follow "worker NAME ". */
TC_MUST_CHECK tc_status tc_worker_pool_check(tc_worker_pool *pool, uint32_t worker, tc_error *err);

/* Lost or not. */
size_t tc_worker_pool_fragment_count(const tc_worker_pool *pool);
