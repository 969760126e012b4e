/* The coordinator's links to the workers of a cluster file. Single-threaded. */
#pragma once
#include "coordinator/scheduler.h"
#include "net/cluster_file.h"
#include "net/link.h"

/* No wait is longer than this, because Ctrl-C may be delivered to another thread and would not
 * end the wait. */
#define TC_FLEET_NAP_NS (50 * TC_NANOS_PER_MS)

typedef enum {
    TC_CONTACT_PENDING,
    TC_CONTACT_UP,
    TC_CONTACT_ABSENT,  /* nothing listens there */
    TC_CONTACT_SHUNNED, /* it hung up while keys were exchanged */
    TC_CONTACT_REFUSED,
    TC_CONTACT_CLOSED,
} tc_contact_state;

typedef struct {
    tc_link *links[TC_CHANNEL_COUNT];
    tc_contact_state state; /* of the control link */
    int64_t since;
} tc_contact;

typedef struct {
    const tc_cluster_file *file;
    tc_network *network;
    tc_contact contacts[TC_MAX_WORKERS];
    tc_standing workers[TC_MAX_WORKERS];
    uint32_t last_read; /* of the shuffle links */
} tc_fleet;

/* Starts connecting. `file` must outlive the worker pool. Close is safe after a failure, and on a
 * zeroed worker pool. */
TC_MUST_CHECK tc_status tc_fleet_open(tc_fleet *fleet, const tc_cluster_file *file,
                                      const tc_access *access, tc_error *err);
void tc_fleet_close(tc_fleet *fleet);

void tc_fleet_send(tc_fleet *fleet, uint32_t worker, tc_channel channel,
                   const Tercet__Envelope *envelope);

/* Lends what has arrived to `take`; `parcel` may be NULL. Returns whether more may be waiting: if
 * not, tc_network_wait may follow. */
typedef void (*tc_fleet_reader)(void *self, uint32_t worker, const Tercet__Envelope *envelope,
                                tc_parcel *parcel);
bool tc_fleet_read(tc_fleet *fleet, tc_fleet_reader take, void *self);

/* What its link shows of a worker, as of the last read: TC_ERR_DENIED if it refuses our keys, and
 * TC_ERR_CLUSTER if it is gone. The message is to follow "worker NAME ". */
TC_MUST_CHECK tc_status tc_fleet_check(tc_fleet *fleet, uint32_t worker, tc_error *err);

/* Lost or not. */
size_t tc_fleet_fragment_count(const tc_fleet *fleet);
