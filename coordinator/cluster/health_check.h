/* Asks every worker of a cluster how it is, and then every reducer whether it reaches the fragment
 * workers that are up, as it must in a shuffle. */
#pragma once
#include "base/context.h"
#include "coordinator/cluster/worker_pool.h"

typedef struct {
    const Tercet__Status *status; /* NULL unless it answered at both its addresses */
    const char *release;          /* with the status */
    tc_error trouble;             /* why not; or, with the status, whom it cannot reach */
} tc_worker_health;

/* Fills `out`, which has an entry for each worker, allocating in `arena`. Waits for a silent worker
 * as long as a query would. */
TC_MUST_CHECK tc_status tc_health_check(const tc_context *context, tc_worker_pool *pool,
                                        tc_arena *arena, tc_worker_health *out, tc_error *err);
