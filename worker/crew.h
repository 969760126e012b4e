/* A task's executor: the threads that do its work, and what every kind of stage needs from them. */
#pragma once
#include <pthread.h>

#include "exec/execute.h"
#include "net/cluster_file.h"
#include "net/link.h"
#include "worker/task.h"
#include "worker/used_zones.h"

/* What the executors of one worker share. */
typedef struct {
    pthread_mutex_t lock; /* over the dispatcher, its tasks and the network */
    tc_network *network;
    tc_memory *memory; /* for messages, which may outlive their query in a socket */
    const tc_worker_spec *spec;
    const tc_fs *fs;
    unsigned threads;
    tc_set_signatures functions;
} tc_site;

typedef struct {
    tc_site *site;
    tc_task *task;
    const Tercet__Start *start;
    tc_fs fs;
    tc_context context;
    const tc_plan *plan;
    tc_text survey;

    pthread_t thread;
    pthread_cond_t changed;
    tc_arena arena;    /* the first thread's */
    tc_arena notices;  /* under the lock */
    tc_table **tables; /* of the plan */
    size_t table_count, table_capacity;
    tc_used_zones zones;
} tc_crew;

/* These three are the task's port, and are called with the lock. */
TC_MUST_CHECK tc_status tc_crew_start(tc_site *site, tc_task *task, tc_error *err);
void tc_crew_wake(tc_crew *crew);
void tc_crew_destroy(tc_crew *crew);

/* The kinds of stage. Each prepares, calls tc_crew_await_go, and does the work. */
TC_MUST_CHECK tc_status tc_survey_run(tc_crew *crew, tc_error *err);
TC_MUST_CHECK tc_status tc_collect_run(tc_crew *crew, tc_error *err);
TC_MUST_CHECK tc_status tc_shuffle_run(tc_crew *crew, tc_error *err);

/* For those, from any of the executor's threads, without the lock. */

void tc_crew_lock(tc_crew *crew);
void tc_crew_unlock(tc_crew *crew);
/* With the lock: sleeps until the task may have changed. */
void tc_crew_wait(tc_crew *crew);

/* Sets executor->plan. */
TC_MUST_CHECK tc_status tc_crew_decode_plan(tc_crew *crew, tc_error *err);
/* The split's input of `pipeline`, if that is a union, or else all of it. */
TC_MUST_CHECK tc_status tc_crew_find_branch(const tc_plan *pipeline, const Tercet__Piece *piece,
                                            const tc_plan **out, tc_error *err);
TC_MUST_CHECK tc_status tc_crew_await_go(tc_crew *crew, tc_error *err);

/* Calls `read` for each split that is still wanted, and reports a failure with its rank. */
typedef tc_status (*tc_piece_reader)(void *self, const Tercet__Piece *piece, tc_error *err);
TC_MUST_CHECK tc_status tc_crew_read_pieces(tc_crew *crew, tc_piece_reader read, void *self,
                                            tc_error *err);
/* Makes every thread of the executor stop. */
void tc_crew_fail(tc_crew *crew, const tc_error *error, uint32_t rank);

static inline uint64_t tc_ranked_position(uint32_t rank, uint64_t position)
{
    return (uint64_t)rank << TC_RANK_SHIFT | position;
}
