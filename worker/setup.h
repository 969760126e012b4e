/* Who a worker is and where it listens: from a cluster file, or from the command that started it.
 */
#pragma once
#include "net/cluster_file/cluster_file.h"

typedef struct {
    tc_cluster_file cluster;
    const tc_worker_spec *spec; /* this worker's */
    tc_access access;
    int listeners[TC_CHANNEL_COUNT]; /* sockets, which tc_worker_serve takes */
    bool is_confined;                /* to `roots` */
    tc_paths roots;
    /* Wishes of the command that started it; else 0 and NULL. */
    unsigned threads;
    size_t memory_limit;
    const char *spill_dir;
} tc_worker_setup;

/* Both allocate in `arena`. */
TC_MUST_CHECK tc_status tc_worker_setup_from_file(const char *path, const char *name,
                                                  tc_arena *arena, tc_worker_setup *out,
                                                  tc_error *err);
/* See net/launch.h. From here on the process dies with its parent. */
TC_MUST_CHECK tc_status tc_worker_setup_from_launch(tc_arena *arena, tc_worker_setup *out,
                                                    tc_error *err);
