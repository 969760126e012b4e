/* Which worker does what in an attempt at a stage, given those that are lost. */
#pragma once
#include "coordinator/cluster/scheduler.h"

/* Fails, naming the worker and the shard, if the stage cannot run without the lost workers. */
TC_MUST_CHECK tc_status tc_assignment_check(const tc_scheduler_settings *stage, tc_error *err);

/* Fills `splits`, which has room for one of each branch, and returns their number. */
size_t tc_assignment_splits(const tc_scheduler_settings *stage, uint32_t worker,
                            Tercet__Split *splits);
bool tc_assignment_reduces(const tc_scheduler_settings *stage, uint32_t worker);

/* Fills `shards`, which has room for TC_MAX_SHARDS, with those that the worker alone reads, and
 * returns their number: 0 unless the stage keeps shards apart. */
size_t tc_assignment_shards(const tc_scheduler_settings *stage, uint32_t worker, uint32_t *shards);
