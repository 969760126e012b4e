#include "coordinator/cluster.h"

#include "base/text/names.h"
#include "base/text/size.h"
#include "coordinator/cluster/local_workers.h"
#include "coordinator/cluster/shard_table.h"
#include "coordinator/planner/broadcast.h"
#include "coordinator/planner/exchange.h"
#include "coordinator/planner/explain.h"
#include "coordinator/planner/join_shuffle.h"
#include "coordinator/verify.h"
#include "exec/execute.h"

struct tc_cluster {
    tc_engine engine;
    bool verifies;
    tc_file_spec reading; /* of shards */
    tc_arena arena;
    tc_cluster_file file;
    tc_local_workers local;
    tc_worker_pool pool;
    tc_worker_totals totals[TC_MAX_WORKERS];
    /* The last run's records and stages. */
    const tc_plan *plan;
    tc_arena run_arena;
    tc_cluster_query query;
};

static tc_status substitute(void *self, const tc_plan *node, tc_source **out, tc_error *err);

/* Computes `node` in place of a stage that cannot be sent the build side of `join`. */
static tc_status run_large_join(tc_cluster *cluster, const tc_plan *node, const tc_join *join,
                                tc_spool **out, tc_error *err)
{
    tc_cluster_query *query = &cluster->query;
    const tc_expr_maker maker = {query->context, &cluster->run_arena, err, 0};
    const size_t fragment_count = tc_worker_pool_fragment_count(&cluster->pool);
    const tc_plan *shuffled;
    TC_TRY(tc_plan_shuffle_join(maker, node, join, fragment_count, &shuffled));
    tc_context_notice(query->context,
                      "the joined tables are over the %s that can be sent to workers, so %s",
                      tc_size_print(TC_MAX_SENT_BYTES).text,
                      shuffled ? "both sides are shuffled" : "the coordinator runs the join");
    const uint32_t number = ++query->stage_count;
    if (!shuffled)
        return tc_execute(query->context, node, NULL, out, err);
    tc_stage_record *last_planned = query->last_record;
    TC_TRY(tc_plan_add_exchanges(shuffled, fragment_count, maker.arena, &shuffled, err));
    const tc_status status =
        tc_execute(query->context, shuffled,
                   &(tc_execution){.substitute = substitute, .self = cluster}, out, err);
    /* EXPLAIN finds the records by the numbers of the planned stages, and these are not among them.
     */
    for (tc_stage_record *record = last_planned ? last_planned->next : query->records; record;
         record = record->next)
        record->number = 0;
    query->stage_count = number;
    return status;
}

/* Runs the stage that stands for `node`. */
static tc_status run_stage(tc_cluster *cluster, const tc_plan *node, const tc_stage *stage,
                           tc_spool **out, tc_error *err)
{
    tc_context *context = cluster->query.context;
    const tc_execution how = {.substitute = substitute, .self = cluster};
    tc_buffer build_sides = {.memory = context->memory};
    const tc_join *too_large;
    cluster->query.has_failed_scan = false;
    tc_status status = tc_build_sides_compute(context, stage, &how, &build_sides, &too_large, err);
    if (status == TC_OK && !too_large)
        status = tc_cluster_query_run(&cluster->query, stage, out, err);
    tc_buffer_release(&build_sides);
    return status == TC_OK && too_large ? run_large_join(cluster, node, too_large, out, err)
                                        : status;
}

static tc_status substitute(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    tc_cluster *cluster = self;
    if (node->kind != TC_PLAN_EXCHANGE)
        return TC_OK;
    const tc_stage *stage = node->exchange;
    node = node->inputs[0];
    tc_spool *rows;
    const tc_status status = run_stage(cluster, node, stage, &rows, err);
    if (status == TC_OK)
        return tc_spool_open(rows, 0, tc_spool_rows(rows), true, out, err);
    /* The bad row may lie beyond a LIMIT, which only reading in order can tell. */
    const bool is_inevitable = stage->call && cluster->query.has_failed_scan;
    if (status == TC_ERR_DATA && !is_inevitable && tc_plan_may_cut_short(cluster->plan, node))
        return tc_execute_open(cluster->query.context, node, NULL, out, err);
    return status;
}

static void add_totals(tc_cluster *cluster)
{
    for (size_t i = 0; i < cluster->file.worker_count; i++) {
        tc_worker_totals *totals = &cluster->totals[i];
        totals->absences += cluster->query.stage_count > 0 && cluster->pool.workers[i].is_lost;
        for (const tc_stage_record *record = cluster->query.records; record; record = record->next)
            if (record->outcomes[i]) {
                totals->tasks++;
                totals->rows_sent += record->outcomes[i]->rows_sent;
                totals->rows_received += record->outcomes[i]->rows_received;
            }
    }
}

static tc_status run(tc_engine *engine, tc_context *context, const tc_plan *plan, tc_spool **out,
                     tc_error *err)
{
    tc_cluster *cluster = (tc_cluster *)engine;
    *out = NULL;
    cluster->plan = plan;
    tc_arena_release(&cluster->run_arena);
    const tc_plan *distributed;
    TC_TRY(tc_plan_add_exchanges(plan, tc_worker_pool_fragment_count(&cluster->pool),
                                 &cluster->run_arena, &distributed, err));
    TC_TRY(
        tc_cluster_query_begin(&cluster->query, &cluster->pool, context, &cluster->run_arena, err));
    const tc_execution how = {.substitute = substitute, .self = cluster};
    tc_status status = distributed->kind == TC_PLAN_EXCHANGE
                           ? run_stage(cluster, plan, distributed->exchange, out, err)
                           : tc_execute(context, distributed, &how, out, err);
    add_totals(cluster);
    TC_TRY(status);
    status = cluster->verifies ? tc_verify(context, plan, *out, err) : TC_OK;
    if (status != TC_OK) {
        tc_spool_destroy(*out);
        *out = NULL;
    }
    return status;
}

static tc_status explain(tc_engine *engine, tc_context *context, const tc_plan *plan, bool analyze,
                         tc_buffer *out, tc_error *err)
{
    const tc_cluster *cluster = (tc_cluster *)engine;
    return tc_explain_stages(&cluster->pool, context, plan, analyze ? cluster->query.records : NULL,
                             out, err);
}

static tc_status open_table(tc_engine *engine, tc_context *context, const char *name,
                            tc_table **out, tc_error *err)
{
    tc_cluster *cluster = (tc_cluster *)engine;
    return tc_shard_table_open(&cluster->pool, context, name, &cluster->reading, out, err);
}

static tc_status list_tables(tc_cluster *cluster, tc_error *err)
{
    const tc_cluster_file *file = &cluster->file;
    size_t room = 0, count = 0;
    for (size_t i = 0; i < file->worker_count; i++)
        room += file->workers[i].shard_count;
    const char **names = tc_arena_alloc(&cluster->arena, room, sizeof *names, err);
    if (!names)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < file->worker_count; i++)
        for (size_t j = 0; j < file->workers[i].shard_count; j++) {
            names[count] = file->workers[i].shards[j].table;
            size_t first = 0;
            while (!tc_names_match(names[first], names[count]))
                first++;
            count += first == count;
        }
    cluster->engine.table_names = names;
    cluster->engine.table_count = count;
    return TC_OK;
}

static tc_status connect_workers(tc_cluster *cluster, const tc_cluster_settings *settings,
                                 tc_error *err)
{
    tc_access access;
    if (settings->cluster_file) {
        TC_TRY(tc_cluster_file_load(settings->cluster_file, &cluster->arena, &cluster->file, err));
        TC_TRY(tc_cluster_file_access(&cluster->file, NULL, &access, err));
    } else {
        TC_TRY(tc_local_workers_start(&cluster->local, settings, &cluster->arena, &cluster->file,
                                      &access, err));
    }
    for (size_t i = 0; i < cluster->file.worker_count; i++)
        cluster->totals[i].name = cluster->file.workers[i].name;
    TC_TRY(list_tables(cluster, err));
    return tc_worker_pool_open(&cluster->pool, &cluster->file, &access, err);
}

tc_status tc_cluster_open(const tc_cluster_settings *settings, tc_cluster **out, tc_error *err)
{
    *out = NULL;
    tc_cluster *cluster = tc_alloc_zeroed(settings->memory, 1, sizeof *cluster, err);
    if (!cluster)
        return TC_ERR_MEMORY;
    cluster->engine = (tc_engine){.run = run, .explain = explain, .open_table = open_table};
    cluster->engine.is_remote = settings->cluster_file != NULL;
    cluster->verifies = settings->verify;
    cluster->reading = (tc_file_spec){.options = settings->file_options,
                                      .option_count = settings->file_option_count};
    cluster->arena.memory = cluster->run_arena.memory = settings->memory;
    const tc_status status = connect_workers(cluster, settings, err);
    if (status == TC_OK)
        *out = cluster;
    else
        tc_cluster_close(cluster);
    return status;
}

void tc_cluster_close(tc_cluster *cluster)
{
    if (!cluster)
        return;
    for (size_t i = 0; i < cluster->local.count; i++)
        tc_local_workers_dismiss(&cluster->local, i, cluster->pool.workers[i].is_lost);
    tc_worker_pool_close(&cluster->pool);
    tc_local_workers_stop(&cluster->local);
    tc_arena_release(&cluster->run_arena);
    tc_arena_release(&cluster->arena);
    tc_free(cluster);
}

tc_engine *tc_cluster_engine(tc_cluster *cluster)
{
    return &cluster->engine;
}

const tc_worker_totals *tc_cluster_totals(const tc_cluster *cluster, size_t *count)
{
    *count = cluster->file.worker_count;
    return cluster->totals;
}
