/* One scan over all the splits of a branch that the coordinator gives this worker. */
#pragma once
#include "worker/executor/executor.h"

typedef struct tc_open_split tc_open_split;

/* Start with {.executor, .first}. It must outlive the plan's source. */
typedef struct {
    tc_source source;
    tc_task_executor *executor;
    const Tercet__Split *first;

    const tc_plan *scan;
    pthread_mutex_t lock;
    tc_open_split *current; /* NULL after the last */
    bool has_stopped;       /* a cursor was destroyed before the end */
    uint64_t stopped_at;    /* the lowest position of such a cursor */
} tc_split_source;

/* A tc_execution.substitute, which stands in for the branch's scan. Adding the first split's rank
 * to a position (tc_ranked_position) gives it the rank of its own split. */
TC_MUST_CHECK tc_status tc_split_source_substitute(void *self, const tc_plan *node, tc_source **out,
                                                   tc_error *err);
/* After the branch has failed: the rank of the split in which it did. */
uint32_t tc_split_source_failed_rank(const tc_split_source *self);
