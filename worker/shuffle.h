/* A shuffle stage on one worker, shared by the files that implement its roles. */
#pragma once
#include "exec/gather.h"
#include "worker/crew.h"

typedef struct {
    tc_crew *crew;
    const tc_plan *call; /* the set call or final aggregate, somewhere down the plan */
    /* NULL unless this is a reducer. Its first lanes are the fragment's; the others take what
     * arrives, and never wait for a send, so workers with both roles cannot deadlock. */
    tc_gather *gather;
    _Atomic uint64_t rows_sent, rows_received;
} tc_shuffle;

/* Estimates how the fragment's rows divide among keys, into the task's `weights`. */
TC_MUST_CHECK tc_status tc_fragment_weigh(tc_shuffle *shuffle, tc_error *err);
/* Sends the rows of every piece to their reducers, and ends those streams. */
TC_MUST_CHECK tc_status tc_fragment_run(tc_shuffle *shuffle, tc_error *err);
