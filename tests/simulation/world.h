/* A cluster in one thread: the real scheduler and dispatchers, on a network and a clock that a seed
 * controls. Rows are numbers, and the "table function" counts and adds up those of each key, so a
 * row that is lost, repeated or sent to two reducers shows in the result. Fragments keep
 * some rows, and send only where they lie, and reducers then fetch them all. */
#pragma once
#include "coordinator/cluster/scheduler.h"
#include "worker/dispatcher.h"

#define SIM_MAX_WORKERS 5
#define SIM_COORDINATOR SIM_MAX_WORKERS /* as a node's number */
#define SIM_BRANCHES 2
#define SIM_BRANCH_ROWS 600
#define SIM_ROWS (SIM_BRANCHES * SIM_BRANCH_ROWS)
#define SIM_ROW_BYTES 512 /* so that a few dozen rows fill a window */
#define SIM_TICK_NS (5 * TC_NANOS_PER_MS)
#define SIM_NEVER INT64_MAX

typedef struct {
    uint32_t key, count;
    uint64_t sum;
} sim_row;

typedef struct {
    int64_t from, until;
} sim_span;

typedef struct {
    bool is_fragment, is_reducer;
    int64_t dies_at, returns_at; /* as a new process */
    bool dies_loudly;            /* its connections close */
    bool is_slow;                /* its executors take a tenth of the steps */
    sim_span frozen, stalled;    /* the process; only its executors' input */
} sim_worker_plan;

/* Everything that will happen. */
typedef struct {
    uint64_t seed;
    Tercet__StageKind kind;
    uint32_t timeout_ms;
    size_t worker_count, branch_count;
    sim_worker_plan workers[SIM_MAX_WORKERS];
    bool is_sharded[SIM_BRANCHES]; /* among the fragment workers */
    uint32_t least_split_rows;     /* of the other branches; 0 for one split a worker */
    uint32_t key_count;
    unsigned kept; /* of a thousand shuffled rows, those that stay until they are fetched */
    bool is_bad[SIM_ROWS];
    /* Of a thousand messages. */
    unsigned lost, repeated, lost_in_fetches;
    unsigned max_delay_ms;
    bool reorders;
    struct {
        uint32_t a, b;
        bool spares_control;
        sim_span span;
    } cut;
    int64_t coordinator_dies_at;
} sim_plan;

typedef struct sim_world sim_world;
typedef struct sim_packet sim_packet;

typedef struct {
    sim_world *world;
    uint32_t node;
    tc_memory *memory;
    tc_task_port port;
    tc_dispatcher dispatcher;
    bool is_dead;
    bool holds_unfetched_rows;
    unsigned rows_scanned; /* in all attempts */
} sim_worker;

struct sim_world {
    const sim_plan *plan;
    uint64_t random;
    int64_t now;
    sim_worker workers[SIM_MAX_WORKERS];
    sim_packet *messages; /* by time of arrival */
    int64_t last_arrival[SIM_MAX_WORKERS + 1][SIM_MAX_WORKERS + 1][TC_CHANNEL_COUNT];
    tc_scheduler scheduler;

    /* What came of it. */
    sim_row result[SIM_ROWS]; /* by key; a collect stage has a key for each row */
    unsigned times_returned[SIM_ROWS];
    int64_t finished_at;  /* SIM_NEVER if the coordinator died first */
    size_t longest_inbox; /* in bytes */
    size_t rows_fetched;
    bool died_holding_rows; /* some worker, after it had reported that it was done */
};

/* Runs one stage, and goes on until every worker is idle. Fails the test if that takes for ever. */
void sim_run(const sim_plan *plan, sim_world *world);

uint32_t sim_key_of(const sim_plan *plan, uint32_t row);
static inline bool sim_is_within(sim_span span, int64_t now)
{
    return now >= span.from && now < span.until;
}

/* The simulated executor. */
tc_status sim_executor_start(void *worker, tc_task *task, tc_error *err);
void sim_executor_destroy(void *worker, tc_task *task);
/* Does a little of the task's work. */
void sim_executor_step(sim_worker *worker, tc_task *task);
/* Row `index` of a message. */
sim_row sim_message_row(const tc_exchange_message *message, size_t index);
