/* The shuffle, as one worker runs it.
 *
 * A fragment scans its splits, groups each batch by partition key, and sends each group to the
 * reducer that the coordinator's routing names for the key. A reducer gathers what arrives, and
 * spills when memory is short. Once every fragment has ended its stream, the reducer orders each
 * partition by time, samples it, and streams the result to the coordinator. A worker may have both
 * roles; the rows that it routes to itself skip the network.
 *
 * Of a long series in time order, a fragment sends only statistics, and the reducer fetches the
 * rows that it needs (exec/chunks/chunk_run.h).
 *
 * Invariant: a reducer samples nothing until it knows of every row of its partitions, because
 * samples of parts cannot be merged into a correct LTTB. */
#pragma once
#include "exec/chunks/chunk_directory.h"
#include "exec/partition/gather.h"
#include "worker/executor/executor.h"

typedef struct {
    tc_task_executor *executor;
    const tc_plan *call; /* the table function call or final aggregate, somewhere down the plan */
    /* NULL unless this is a reducer. Its first lanes are the fragment's; the others take what
     * arrives, and never wait for a send, so workers with both roles cannot deadlock. */
    tc_gather *gather;
    tc_chunk_directory *directory; /* NULL unless this is a reducer, and chunks may be kept */
    _Atomic uint64_t rows_sent, rows_received;
} tc_shuffle;

/* Gives this reducer some groups from a fragment, which may be itself. */
TC_MUST_CHECK tc_status tc_shuffle_receive(tc_shuffle *shuffle, unsigned lane, uint32_t sender,
                                           uint64_t position, const tc_groups *groups,
                                           tc_error *err);

/* Estimates how the fragment's rows divide among keys, into the task's `weights`. */
TC_MUST_CHECK tc_status tc_fragment_estimate_skew(tc_shuffle *shuffle, tc_error *err);
/* Sends the rows of every split to their reducers, and ends those streams. */
TC_MUST_CHECK tc_status tc_fragment_run(tc_shuffle *shuffle, tc_error *err);
