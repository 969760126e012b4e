/* A worker's state machine: hands each message to its task, and answers those that have none.
 * No I/O. The tasks' lock must cover every call. */
#pragma once
#include "worker/task.h"

#define TC_MAX_TASKS 64

/* Start with the first group of fields. */
typedef struct {
    const tc_task_port *port;
    tc_memory *memory; /* the process's, which all queries share */
    const char *name;
    unsigned threads;

    /* Kept current by the caller. Unlike `now`, it counts the time that the worker slept. */
    uint64_t uptime_ms;
    uint64_t heard_at_ms[TC_MAX_WORKERS]; /* the uptime at each peer's last Status */
    tc_task *tasks[TC_MAX_TASKS];
    size_t task_count;
} tc_dispatcher;

/* A message that came to one of the worker's listeners. `now` counts from the worker's start. */
void tc_dispatcher_on_request(tc_dispatcher *dispatcher, tc_channel channel, const tc_peer *from,
                              const Tercet__Envelope *envelope, int64_t now);
/* Another worker's answer. Takes `message`, which may be NULL. */
void tc_dispatcher_on_answer(tc_dispatcher *dispatcher, uint32_t worker,
                             const Tercet__Envelope *envelope, tc_exchange_message *message,
                             int64_t now);

/* Call after messages, when an executor has ended, and after the time that this returns:
 * nanoseconds from `now`, or negative when there are no tasks. */
int64_t tc_dispatcher_on_time(tc_dispatcher *dispatcher, int64_t now);

/* The tasks go once their executors have ended. */
void tc_dispatcher_dismiss_all(tc_dispatcher *dispatcher, const char *reason);
