/* Running stages on a worker pool: the sockets and spools around the scheduler. */
#pragma once
#include "coordinator/cluster.h"
#include "coordinator/cluster/worker_pool.h"
#include "coordinator/planner/stage.h"
#include "formats/file_table.h"

/* What a stage that succeeded did. */
typedef struct tc_stage_record tc_stage_record;
struct tc_stage_record {
    tc_stage_record *next;
    uint32_t number;
    uint64_t rows;
    int64_t elapsed_ns;
    unsigned attempts;
    Tercet__Member members[TC_MAX_WORKERS];
    const Tercet__Outcome *outcomes[TC_MAX_WORKERS]; /* NULL for a worker without a part */
};

/* Stages that share an id in the workers' logs. */
typedef struct {
    tc_worker_pool *pool;
    tc_context *context;
    tc_arena *arena; /* for the records */
    tc_attempt_id attempt;
    uint32_t stage_count;
    tc_stage_record *records, *last_record;
    bool has_failed_scan; /* the last stage failed at a fragment's row */
} tc_cluster_query;

TC_MUST_CHECK tc_status tc_cluster_query_begin(tc_cluster_query *query, tc_worker_pool *pool,
                                               tc_context *context, tc_arena *arena, tc_error *err);

/* These add a record, and the workers' counters and notices to the context's. */

/* Caller owns *out, a sealed spool with the stage's schema. */
TC_MUST_CHECK tc_status tc_cluster_query_run(tc_cluster_query *query, const tc_stage *stage,
                                             tc_spool **out, tc_error *err);
/* Only the options of `reading` count. The schemas are in the record's outcomes. */
TC_MUST_CHECK tc_status tc_cluster_query_discover_schema(tc_cluster_query *query,
                                                         const tc_branch *shards,
                                                         const tc_file_spec *reading,
                                                         bool every_cell, tc_error *err);
