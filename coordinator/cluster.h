/* The coordinator: runs a session's plans on workers, and verifies them. */
#pragma once
#include "session/engine.h"

typedef struct {
    tc_memory *memory;
    const char *cluster_file; /* use running workers... */
    unsigned local_workers;   /* ...or start this many, until the cluster is closed */
    bool verify;
    /* How shards are read. Borrowed until the cluster is closed. */
    const tc_option *file_options;
    size_t file_option_count;
    /* For workers that are started; 0 and NULL leave their defaults. */
    unsigned threads;
    size_t memory_limit;
    const char *spill_dir;
} tc_cluster_settings;

typedef struct tc_cluster tc_cluster;

/* Call before starting any thread. Caller owns *out. */
TC_MUST_CHECK tc_status tc_cluster_open(const tc_cluster_settings *settings, tc_cluster **out,
                                        tc_error *err);
/* Accepts NULL. */
void tc_cluster_close(tc_cluster *cluster);

/* With `verify`, a run tells the context's listener that both ways agree, or fails with
 * TC_ERR_MISMATCH. */
tc_engine *tc_cluster_engine(tc_cluster *cluster);

typedef struct {
    const char *name;
    uint64_t rows_sent, rows_received;
    uint64_t tasks;    /* its parts in stages that succeeded */
    uint64_t absences; /* runs with a stage that ended with it lost */
} tc_worker_totals;

/* Over all statements so far, one for each worker. */
const tc_worker_totals *tc_cluster_totals(const tc_cluster *cluster, size_t *count);
