/* The worker processes that a command starts for itself. They die with it, however it ends. */
#pragma once
#include <sys/types.h>

#include "coordinator/cluster.h"
#include "net/cluster_file/cluster_file.h"
#include "net/launch.h"

typedef struct {
    pid_t pid; /* 0 until started */
    int lifeline;
    /* Kept open, so that no stranger can take a dead worker's port and be told the secret. */
    int listeners[TC_CHANNEL_COUNT];
} tc_local_worker;

typedef struct {
    tc_local_worker workers[TC_MAX_LOCAL_WORKERS];
    size_t count;
} tc_local_workers;

/* The path of the tercet-worker that lies beside this program. `path` has PATH_MAX bytes. */
TC_MUST_CHECK tc_status tc_worker_program_find(char *path, tc_error *err);

typedef struct {
    unsigned threads;
    size_t memory_limit;
} tc_allowance;

/* What each may use: as the settings say, or else an equal part of the machine. */
tc_allowance tc_local_workers_allowance(const tc_cluster_settings *settings);

/* Does not wait for them: their ports take connections at once. Describes them in *file, which
 * is allocated in `arena`. `local` starts zeroed, and must be stopped after a failure too. */
TC_MUST_CHECK tc_status tc_local_workers_start(tc_local_workers *local,
                                               const tc_cluster_settings *settings, tc_arena *arena,
                                               tc_cluster_file *file, tc_access *access,
                                               tc_error *err);
/* Asks one to exit, or with `is_stuck` makes it. */
void tc_local_workers_dismiss(tc_local_workers *local, size_t worker, bool is_stuck);
/* Waits a moment for those that were dismissed, and kills what is left. */
void tc_local_workers_stop(tc_local_workers *local);
