/* A task's executor: the threads that do its work, and what every kind of stage needs from them. */
#pragma once
#include <pthread.h>

#include "exec/execute.h"
#include "net/cluster_file/cluster_file.h"
#include "net/link.h"
#include "worker/executor/used_zones.h"
#include "worker/task.h"

/* What the executors of one worker share. */
typedef struct {
    pthread_mutex_t lock; /* over the dispatcher, its tasks and the network */
    tc_network *network;
    tc_memory *memory; /* for messages, which may outlive their query in a socket */
    const tc_worker_spec *spec;
    const tc_fs *fs;
    unsigned threads;
    tc_table_function_signatures functions;
} tc_executor_env;

typedef struct tc_kept_chunks tc_kept_chunks; /* worker/executor/kept_chunks.h */

typedef struct {
    tc_executor_env *env;
    tc_task *task;
    const Tercet__Start *start;
    tc_fs fs;
    tc_context context;
    const tc_plan *plan;
    tc_buffer shard_schema;

    pthread_t thread;
    pthread_cond_t changed;
    tc_arena arena;    /* the first thread's */
    tc_arena notices;  /* under the lock */
    tc_table **tables; /* of the plan */
    size_t table_count, table_capacity;
    tc_used_zones zones;
    tc_kept_chunks *kept_chunks; /* may be NULL */
    Tercet__ChunkCounts chunk_counts;
} tc_task_executor;

/* These three are the task's port, and are called with the lock. */
TC_MUST_CHECK tc_status tc_task_executor_start(tc_executor_env *env, tc_task *task, tc_error *err);
void tc_task_executor_wake(tc_task_executor *executor);
void tc_task_executor_destroy(tc_task_executor *executor);

/* The kinds of stage. Each prepares, calls tc_task_executor_await_go, and does the work. */
TC_MUST_CHECK tc_status tc_discovery_run(tc_task_executor *executor, tc_error *err);
TC_MUST_CHECK tc_status tc_collect_run(tc_task_executor *executor, tc_error *err);
TC_MUST_CHECK tc_status tc_shuffle_run(tc_task_executor *executor, tc_error *err);

/* For those, from any of the executor's threads, without the lock. */

void tc_task_executor_lock(tc_task_executor *executor);
void tc_task_executor_unlock(tc_task_executor *executor);
/* With the lock: sleeps until the task may have changed. */
void tc_task_executor_wait(tc_task_executor *executor);

/* Sets executor->plan. */
TC_MUST_CHECK tc_status tc_task_executor_decode_plan(tc_task_executor *executor, tc_error *err);
/* The split's input of `pipeline`, if that is a union, or else all of it. */
TC_MUST_CHECK tc_status tc_task_executor_find_branch(const tc_plan *pipeline,
                                                     const Tercet__Split *split,
                                                     const tc_plan **out, tc_error *err);
TC_MUST_CHECK tc_status tc_task_executor_await_go(tc_task_executor *executor, tc_error *err);

/* Calls `read` for each branch that is still wanted, and reports a failure with its rank. `split`
 * is the first of the branch, and `how` makes its scan read all that this worker is given. */
typedef tc_status (*tc_split_reader)(void *self, const Tercet__Split *split,
                                     const tc_execution *how, tc_error *err);
TC_MUST_CHECK tc_status tc_task_executor_read_splits(tc_task_executor *executor,
                                                     tc_split_reader read, void *self,
                                                     tc_error *err);
/* Makes every thread of the executor stop. */
void tc_task_executor_fail(tc_task_executor *executor, const tc_error *error, uint32_t rank);

static inline uint64_t tc_ranked_position(uint32_t rank, uint64_t position)
{
    return ((uint64_t)rank << TC_RANK_SHIFT) + position;
}
