/* A health check that a supervisor runs beside a worker, and that needs only the worker's key. */
#pragma once
#include "base/arena.h"

/* Succeeds if the worker answers within the cluster's heartbeat timeout. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_worker_probe(const char *path, const char *name, tc_arena *arena,
                                        tc_error *err);
