/* A worker's part in one attempt at one stage, as a state machine without I/O or threads.
 *
 * Messages and the time come from the dispatcher. The work itself is done by an executor, which
 * reads the public fields and reports through the second group of functions. One lock, which is not
 * the task's, must cover every call and field. */
#pragma once
#include "base/context.h"
#include "net/exchange/stream.h"

typedef struct tc_task tc_task;

/* What tasks do to the world. None of these may block or call back. */
typedef struct {
    /* To whoever asked. Takes `message`, which may be NULL. */
    void (*answer)(void *self, tc_channel channel, const tc_peer *to,
                   const Tercet__Envelope *envelope, tc_exchange_message *message);
    /* Gives the number by which another worker is asked, and its answers arrive. */
    tc_status (*find_worker)(void *self, const char *name, uint32_t *out, tc_error *err);
    void (*ask)(void *self, uint32_t worker, const Tercet__Envelope *envelope);
    tc_status (*start_executor)(void *self, tc_task *task, tc_error *err);
    /* Something that the executor may be waiting for has changed. */
    void (*wake_executor)(void *self, tc_task *task);
    /* Follows tc_task_end. */
    void (*destroy_executor)(void *self, tc_task *task);
    tc_listener log;
    void *self;
} tc_task_port;

/* Of the bytes that a fragment keeps. */
typedef struct {
    size_t count;
    uint64_t offsets[TC_MAX_FETCH_RANGES];
    uint32_t lengths[TC_MAX_FETCH_RANGES];
} tc_byte_ranges;

static inline uint64_t tc_byte_ranges_total(const tc_byte_ranges *ranges)
{
    uint64_t total = 0;
    for (size_t i = 0; i < ranges->count; i++)
        total += ranges->lengths[i];
    return total;
}

/* A Fetch as its fragment has it, and as its reducer does. */
typedef struct {
    tc_peer from;
    uint32_t number;
    tc_byte_ranges ranges; /* none once the executor has taken it */
} tc_fetch_request;

typedef struct {
    Tercet__Fetch request;
    uint64_t bytes;
    uint32_t beats; /* since it was opened */
    bool is_open;
    tc_exchange_message *answer;
} tc_open_fetch;

/* The streams to and from one other member, or to the coordinator. */
typedef struct {
    bool sends, receives;
    tc_stream_sender outbound;
    tc_peer receiver;
    uint64_t statistics_grant, statistics_used;
    tc_fetch_request *asked; /* the receiver's last; may be NULL */

    tc_stream_receiver inbound;
    uint32_t worker; /* from find_worker */
    bool knows_sender;
    uint64_t sender_started;
    tc_open_fetch fetch;
} tc_task_streams;

struct tc_task {
    /* Fixed. */
    const tc_task_port *port;
    tc_attempt_id attempt;
    tc_memory *memory; /* the query's */
    const Tercet__Start *start;
    void *executor;

    /* For the executor to read. */
    Tercet__TaskState state;
    const Tercet__Routing *routing; /* checked; fixed once a shuffle is RUNNING */
    uint32_t failed_rank;  /* unless TC_NO_RANK, rows are dropped and only errors are wanted */
    atomic_bool must_stop; /* needs no lock */

    /* For the executor to fill, the first two before it reports the state that they go with. */
    Tercet__Weights weights;
    Tercet__Outcome outcome;
    tc_counters *counters; /* for progress; may be NULL */

    /* The task's own. */
    tc_arena arena;
    tc_peer coordinator;
    tc_task_streams *streams; /* by member, and then the coordinator's */
    tc_exchange_message *inbox, **inbox_end;
    size_t charged;
    const Tercet__Split *split;   /* the first of the branch being read */
    Tercet__SplitRequest request; /* the last; its number is 0 before the first */
    Tercet__SplitGrant grant;     /* the last that came */
    uint32_t index;               /* of the split that was begun last */
    tc_error error;
    Tercet__Failure failure;
    uint64_t started;
    uint32_t last_served; /* the receiver of the last fetch */
    int64_t heard_at, beat_at;
    bool is_dismissed, executor_has_ended;
};

/* From the dispatcher. */

/* Checks and copies *start, and starts the executor. Caller owns *out. */
TC_MUST_CHECK tc_status tc_task_create(const tc_task_port *port, tc_memory *memory,
                                       tc_attempt_id attempt, const Tercet__Start *start,
                                       const tc_peer *from, int64_t now, tc_task **out,
                                       tc_error *err);
/* Only once it is dismissed and its executor has ended. */
void tc_task_destroy(tc_task *task);

void tc_task_on_heartbeat(tc_task *task, const Tercet__Heartbeat *heartbeat, const tc_peer *from,
                          int64_t now);
void tc_task_on_credit(tc_task *task, const Tercet__Credit *credit, const tc_peer *from);
/* Takes `message`, which may be NULL. */
void tc_task_on_data(tc_task *task, uint32_t worker, const Tercet__Data *data,
                     tc_exchange_message *message, int64_t now);
void tc_task_on_fetch(tc_task *task, const Tercet__Fetch *fetch, const tc_peer *from);
/* Takes `message`, which may be NULL. */
void tc_task_on_chunks(tc_task *task, uint32_t worker, const Tercet__Chunks *chunks,
                       tc_exchange_message *message);
/* Does what is due at `beat_at`. */
void tc_task_on_time(tc_task *task, int64_t now);
/* `reason` is logged if the work is unfinished. */
void tc_task_dismiss(tc_task *task, const char *reason);

/* From the executor. */

static inline uint32_t tc_task_coordinator(const tc_task *task)
{
    return (uint32_t)task->start->n_members;
}

/* The executor then waits until the state is RUNNING, or it must stop. */
void tc_task_ready(tc_task *task);
/* Begins a branch with its split from the Start. False if that is not wanted any more. If the split
 * has `workers`, the executor goes on with tc_task_next_split until that returns false. */
bool tc_task_begin_branch(tc_task *task, const Tercet__Split *split);
/* While this holds, the executor waits before tc_task_next_split. */
bool tc_task_awaits_split(const tc_task *task);
/* Begins another split of the branch, with a higher index. False if none is left or wanted. */
bool tc_task_next_split(tc_task *task, uint32_t *index);

/* Whether tc_task_send may be called; else the executor waits. */
bool tc_task_can_send(const tc_task *task, uint32_t receiver);
/* Takes `message`. */
void tc_task_send(tc_task *task, uint32_t receiver, tc_exchange_message *message);
/* Nothing more goes to other workers. */
void tc_task_end_shuffle(tc_task *task);

/* A message from another worker, or NULL. Hand it back to tc_task_consume. */
tc_exchange_message *tc_task_take(tc_task *task);
void tc_task_consume(tc_task *task, tc_exchange_message *message);
/* Every other fragment has ended, its totals agree, and all its messages are taken. */
bool tc_task_has_all_input(const tc_task *task);

/* The memory that this reducer grants each fragment for the statistics of kept chunks. */
uint64_t tc_task_statistics_grant(const tc_task *task);
/* Takes some of a receiver's grant, if so much is left. Another member's grant is known once
 * tc_task_can_send has held. A fragment that has taken some must answer fetches until it must stop.
 */
bool tc_task_reserve_statistics(tc_task *task, uint32_t receiver, uint64_t bytes);
/* False if no request waits. */
bool tc_task_next_fetch(tc_task *task, tc_fetch_request *out);
/* Takes `message`, which has the bytes of the ranges. If that is NULL, *error says why. */
void tc_task_answer_fetch(tc_task *task, const tc_fetch_request *request,
                          tc_exchange_message *message, tc_error *error);

/* Asks a fragment whose stream has ended for bytes that it keeps. The ranges stay borrowed while
 * tc_task_awaits_chunks holds, and the executor waits that long before it asks that fragment again.
 */
void tc_task_fetch(tc_task *task, uint32_t holder, tc_byte_ranges *ranges);
bool tc_task_awaits_chunks(const tc_task *task, uint32_t holder);
/* The bytes, which the caller owns, or NULL if the task has given up. */
tc_exchange_message *tc_task_take_chunks(tc_task *task, uint32_t holder);

/* Only the first failure counts, and none after `must_stop`. `rank` may be TC_NO_RANK. */
void tc_task_fail(tc_task *task, const tc_error *error, uint32_t rank);
/* Unless the executor has failed or had to stop, its work is complete. It may still answer fetches.
 */
void tc_task_complete(tc_task *task);
/* The executor's last call. Implies tc_task_complete. */
void tc_task_end(tc_task *task);

/* Logs with the query, stage and attempt. */
TC_PRINTF(2) void tc_task_log(const tc_task *task, const char *format, ...);
