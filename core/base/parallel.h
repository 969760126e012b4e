/* Running one job on several threads. */
#pragma once
#include "base/context.h"

/* Calls `job` once for each lane in [0, lanes), at the same time where threads can be had, and
 * waits for all. Lane 0 runs on the calling thread. Reports the lowest lane's failure. */
typedef tc_status (*tc_parallel_job)(void *self, unsigned lane, tc_error *err);
TC_MUST_CHECK tc_status tc_parallel(tc_memory *memory, unsigned lanes, tc_parallel_job job,
                                    void *self, tc_error *err);
