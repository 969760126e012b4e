/* What the runners of all layouts share: a sampler for each participant, at work on one partition.
 * A partition that lies in memory costs no allocation. */
#pragma once
#include "exec/partition/partition_reader.h"
#include "exec/table_functions/sampling.h"

/* No participant holds more picks, and no more rows are written at once. */
#define TC_SAMPLING_CHUNK 1024

typedef struct {
    tc_sampler sampler;
    tc_picks picks;
    size_t taken; /* the picks before this have been used */
    size_t pace;  /* on a stored table, how many to pick at once */
} tc_participant;

/* First member of a layout's runner. */
typedef struct {
    tc_partition_runner runner;
    const tc_plan *node;
    const tc_sampling *sampling;
    const tc_partition *partition;
    tc_arena arena;
    tc_sampler_scratch scratch;
    tc_partition_reader *readers; /* one for each thread; the first is the runner's own */
    tc_participant *participants;
    size_t pick_room; /* of each */
} tc_sampling_run;

/* For a zeroed run. Release is safe after a failure. */
TC_MUST_CHECK tc_status tc_sampling_run_init(tc_sampling_run *run, tc_context *context,
                                             const tc_plan *node, tc_error *err);
void tc_sampling_run_release(tc_sampling_run *run);

TC_MUST_CHECK tc_status tc_sampling_run_start(tc_sampling_run *run, const tc_partition *partition,
                                              tc_error *err);
/* Lets go of the partition. */
void tc_sampling_run_finish(tc_sampling_run *run);

/* Drops a participant's taken picks and, unless it is done, adds more if half its room is free. */
TC_MUST_CHECK tc_status tc_sampling_run_refill(tc_sampling_run *run, size_t index, tc_error *err);

/* The runner's own reader, with one participant in view. */
static inline tc_partition_reader *tc_sampling_run_reader(tc_sampling_run *run, size_t index)
{
    tc_partition_reader_focus(run->readers, (uint32_t)index + 1, (uint32_t)index + 2);
    return run->readers;
}

/* Gives `count` rows after out's last their partition's key, and makes them part of `out`. */
TC_MUST_CHECK tc_status tc_sampling_run_commit(const tc_sampling_run *run, size_t count,
                                               tc_builder *out, tc_error *err);
