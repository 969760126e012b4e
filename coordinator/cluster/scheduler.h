/* Runs one stage on the workers until it has succeeded or failed, as a state machine without I/O.
 *
 * An attempt starts a task on each worker, waits until all are ready, lets them go, and succeeds
 * when all are done and every stream to the coordinator has ended. A lost worker or message ends
 * the attempt, and nothing of it is kept.
 *
 * A large table that every worker sees has more splits than workers. Each starts with one, and asks
 * for another whenever it begins one, so a slow worker takes fewer. Splits go out in rising order.
 * A request and its grant carry a number, and are repeated with the heartbeats: a split is given
 * only for a new number, so exactly one worker reads it. */
#pragma once
#include "net/exchange/routing.h"
#include "net/exchange/stream.h"
#include "store/scan/pruning.h"

/* What is known of a worker. Lasts from stage to stage. */
typedef struct {
    const char *name;
    bool is_fragment, is_reducer;
    bool is_lost;   /* and left out of stages that can do without it */
    char loss[416]; /* why it is lost: the rest of a sentence that starts "worker NAME " */
} tc_worker_state;

typedef struct {
    uint32_t worker;
    uint64_t bytes;
} tc_holder;

/* The table that one branch of a stage scans. */
typedef struct {
    const char *table;
    uint64_t bytes;
    /* Of its shards, in order. None if every worker sees the table. */
    const tc_holder *holders;
    size_t holder_count;
    /* Of a stored table. Unless shard_count is 0, only the workers that `shards` go to are called.
     */
    uint32_t shard_count;
    tc_shard_set shards;
    bool keeps_shards_apart; /* each reads its own shards, and not an even share of them all */
    uint64_t pages_pruned;   /* in the segments that the plan leaves out */
    /* The smallest split that is worth opening. If 0, each worker has one split. */
    uint64_t least_split_bytes;
} tc_branch;

/* What the scheduler does to the world. None of these may call back. */
typedef struct {
    void (*send)(void *self, uint32_t worker, tc_channel channel, const Tercet__Envelope *envelope);
    /* Keeps a copy of the rows in a message. */
    tc_status (*keep_rows)(void *self, uint32_t worker, const tc_exchange_message *message,
                           tc_error *err);
    /* Forgets all rows, because another attempt follows. `lost` is the cause, or NULL. */
    void (*rerun)(void *self, const tc_worker_state *lost);
    void *self;
} tc_scheduler_port;

/* All of it is borrowed, and must outlive the scheduler. */
typedef struct {
    tc_memory *memory;
    tc_scheduler_port port;
    tc_worker_state *workers;
    size_t worker_count;
    uint32_t timeout_ms;
    tc_attempt_id *attempt; /* the query's last, which is advanced */
    const Tercet__Work *work;
    const tc_branch *branches;
    size_t branch_count;
    bool has_keys; /* so that a shuffle has something to balance */
} tc_scheduler_settings;

/* A worker's part in the current attempt. */
typedef struct {
    Tercet__Member member;
    Tercet__TaskState state;
    const Tercet__Outcome *outcome; /* once it is done */
    uint64_t bytes_read, bytes_to_read;
    uint32_t first_rank;
    Tercet__SplitGrant grant; /* the last; its number is 0 before the first */
    bool returns_rows;
    tc_stream_receiver inbound;
    int64_t heard_at;
} tc_task_record;

/* The splits of a branch from `next` on have no worker yet. */
typedef struct {
    uint32_t next, count;
} tc_split_queue;

typedef struct {
    /* For the caller to read. */
    bool is_finished;
    tc_error error; /* its status is TC_OK after success */
    tc_task_record parts[TC_MAX_WORKERS];
    unsigned attempts;
    int64_t beat_at; /* when tc_scheduler_on_time is due */

    tc_scheduler_settings settings;
    tc_arena arena; /* the attempt's */
    tc_skew_estimate skew;
    Tercet__Routing routing;
    tc_split_queue queues[TC_MAX_BRANCHES];
    bool has_gone;
    uint32_t failed_rank; /* of `error`, while an earlier one may still come */
    unsigned breaks;
} tc_scheduler;

/* Must be followed by tc_scheduler_release. The scheduler must not move. */
void tc_scheduler_start(tc_scheduler *scheduler, const tc_scheduler_settings *settings,
                        int64_t now);
/* Cancels what is unfinished. */
void tc_scheduler_release(tc_scheduler *scheduler);

/* After the end these do nothing. `message` is borrowed, and may be NULL. */
void tc_scheduler_on_message(tc_scheduler *scheduler, uint32_t worker,
                             const Tercet__Envelope *envelope, tc_exchange_message *message,
                             int64_t now);
/* `loss` is as in tc_worker_state. */
void tc_scheduler_on_loss(tc_scheduler *scheduler, uint32_t worker, const char *loss, int64_t now);
void tc_scheduler_on_time(tc_scheduler *scheduler, int64_t now);

/* Estimates the bytes that the attempt will read in all, and tells those that it has read. */
void tc_scheduler_progress(const tc_scheduler *scheduler, uint64_t *read, uint64_t *to_read);

static inline bool tc_task_record_is_used(const tc_task_record *part)
{
    return part->member.is_fragment || part->member.is_reducer;
}
