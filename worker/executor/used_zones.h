/* The named time zones that a task has used. Its outcome lists them, so that the coordinator can
 * check that it has the same rules for each. */
#pragma once
#include <pthread.h>

#include "data/time/time_zone.h"
#include "net/wire.h"

typedef struct {
    tc_memory *memory;
    pthread_mutex_t lock;
    const tc_zone **zones;
    size_t count, capacity;
} tc_used_zones;

/* A tc_zone_observer's method, for any thread. `used` is a tc_used_zones. */
TC_MUST_CHECK tc_status tc_used_zones_note(void *used, const tc_zone *zone, tc_error *err);
/* Once the task's threads have ended. The outcome borrows from `arena`. */
TC_MUST_CHECK tc_status tc_used_zones_report(const tc_used_zones *used, tc_arena *arena,
                                             Tercet__Outcome *outcome, tc_error *err);
void tc_used_zones_release(tc_used_zones *used);
