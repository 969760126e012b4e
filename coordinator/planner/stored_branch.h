/* What the shards of a stored table mean for a stage: who is called, and what needs no shuffle. */
#pragma once
#include "coordinator/cluster/scheduler.h"
#include "plan/plan.h"

typedef enum {
    TC_SPREAD_SHARES, /* the workers take even shares of the pages, in order */
    TC_SPREAD_SHARDS, /* each worker takes its own shards, and no group spans two of them */
    TC_SPREAD_NONE,   /* one worker takes everything */
} tc_spread;

/* How the table function calls, as-of joins and aggregations of a plan can run where their rows are
 * read. TC_SPREAD_SHARES if it has none, or needs a shuffle. */
tc_spread tc_spread_without_shuffle(const tc_plan *plan, size_t fragment_count);

/* For the scan of a stored table. *narrowed is a copy whose table lists only the segments that may
 * match. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_stored_branch(const tc_plan *scan, tc_spread spread, tc_arena *arena,
                                         const tc_plan **narrowed, tc_branch *out, tc_error *err);
