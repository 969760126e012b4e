#include "coordinator/cluster/query.h"

#include <limits.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/text/size.h"
#include "coordinator/cluster/results.h"
#include "data/time/time_zone.h"
#include "formats/option_codec.h"
#include "plan/codec/plan_codec.h"

/* Leaves room in an envelope for the rest of a Start. */
#define MAX_PLAN_BYTES (TC_MAX_ENVELOPE_BYTES - ((size_t)64 << 10))

typedef struct {
    tc_cluster_query *query;
    tc_results *results; /* NULL for schema discovery, which returns no rows */
    tc_scheduler scheduler;
    uint64_t shown_read, shown_to_read; /* this stage's part of the context's progress */
} stage_run;

tc_status tc_cluster_query_begin(tc_cluster_query *query, tc_worker_pool *pool, tc_context *context,
                                 tc_arena *arena, tc_error *err)
{
    *query = (tc_cluster_query){.pool = pool, .context = context, .arena = arena};
    return tc_random_fill(&query->attempt.query, sizeof query->attempt.query, err);
}

static void send_message(void *self, uint32_t worker, tc_channel channel,
                         const Tercet__Envelope *envelope)
{
    tc_worker_pool_send(((stage_run *)self)->query->pool, worker, channel, envelope);
}

static tc_status keep_rows(void *self, uint32_t worker, const tc_exchange_message *message,
                           tc_error *err)
{
    return tc_results_add(((stage_run *)self)->results, worker, message, err);
}

static void rerun(void *self, const tc_worker_state *lost)
{
    stage_run *run = self;
    if (run->results)
        tc_results_clear(run->results);
    run->query->context->counters.retries++;
    if (lost)
        tc_context_notice(run->query->context, "worker %s %s; going on with the others", lost->name,
                          lost->loss);
}

static void pass_message(void *self, uint32_t worker, const Tercet__Envelope *envelope,
                         tc_exchange_message *message)
{
    stage_run *run = self;
    if (envelope->body_case == TERCET__ENVELOPE__BODY_STATUS)
        run->query->pool->workers[worker].is_lost = false;
    tc_scheduler_on_message(&run->scheduler, worker, envelope, message,
                            tc_network_now(run->query->pool->network));
}

static void note_sign_of_life(void *pool, uint32_t worker, const Tercet__Envelope *envelope,
                              tc_exchange_message *message)
{
    (void)envelope, (void)message;
    ((tc_worker_pool *)pool)->workers[worker].is_lost = false;
}

/* A lost worker is asked before each stage, and takes part again once it has answered. */
static void welcome_back(tc_worker_pool *pool)
{
    while (tc_worker_pool_read(pool, note_sign_of_life, pool))
        continue;
    const Tercet__Envelope question = tc_status_question((tc_attempt_id){0});
    for (uint32_t i = 0; i < pool->file->worker_count; i++)
        if (pool->workers[i].is_lost)
            tc_worker_pool_send(pool, i, TC_CHANNEL_CONTROL, &question);
}

static tc_status pass_losses(stage_run *run, int64_t now, tc_error *err)
{
    tc_worker_pool *pool = run->query->pool;
    for (uint32_t i = 0; i < pool->file->worker_count && !run->scheduler.is_finished; i++) {
        tc_error trouble;
        if (!tc_task_record_is_used(&run->scheduler.parts[i]) ||
            tc_worker_pool_check(pool, i, &trouble) == TC_OK)
            continue;
        if (trouble.status == TC_ERR_DENIED) {
            tc_error_set(err, TC_ERR_DENIED, "worker %s %s", pool->workers[i].name,
                         trouble.message);
            tc_error_hint(err, "%s", trouble.hint);
            return TC_ERR_DENIED;
        }
        tc_scheduler_on_loss(&run->scheduler, i, trouble.message, now);
    }
    return TC_OK;
}

static void show_progress(stage_run *run)
{
    uint64_t read, to_read;
    tc_scheduler_progress(&run->scheduler, &read, &to_read);
    /* After a rerun the differences wrap around, and take back what was shown. */
    run->query->context->counters.bytes_read += read - run->shown_read;
    run->query->context->counters.bytes_to_read += to_read - run->shown_to_read;
    run->shown_read = read;
    run->shown_to_read = to_read;
}

static tc_status drive(stage_run *run, tc_error *err)
{
    tc_worker_pool *pool = run->query->pool;
    tc_scheduler *scheduler = &run->scheduler;
    while (!scheduler->is_finished) {
        TC_TRY(tc_context_check(run->query->context, err));
        const bool has_more = tc_worker_pool_read(pool, pass_message, run);
        const int64_t now = tc_network_now(pool->network);
        TC_TRY(pass_losses(run, now, err));
        tc_scheduler_on_time(scheduler, now);
        show_progress(run);
        if (!has_more && !scheduler->is_finished)
            tc_network_wait(pool->network, NULL, 0,
                            TC_MAX(TC_MIN(scheduler->beat_at - now, TC_WORKER_POOL_POLL_NS), 0));
    }
    if (scheduler->error.status != TC_OK)
        *err = scheduler->error;
    return scheduler->error.status;
}

/* Workers that read the same files may have the same to say. */
static bool was_said(const tc_stage_record *record, size_t worker, const char *notice)
{
    for (size_t i = 0; i < worker; i++)
        for (size_t j = 0; record->outcomes[i] && j < record->outcomes[i]->n_notices; j++)
            if (strcmp(record->outcomes[i]->notices[j], notice) == 0)
                return true;
    return false;
}

static void pass_outcome(tc_context *context, const tc_stage_record *record, size_t worker)
{
    const Tercet__Outcome *outcome = record->outcomes[worker];
    context->counters.rows_scanned += outcome->rows_scanned;
    context->counters.rows_skipped += outcome->rows_skipped;
    context->counters.pages_read += outcome->pages_read;
    context->counters.pages_total += outcome->pages_total;
    context->counters.bytes_shuffled += outcome->bytes_shuffled;
    context->counters.bytes_spilled += outcome->bytes_spilled;
    if (outcome->chunks) {
        context->counters.chunks_kept += outcome->chunks->kept;
        context->counters.chunks_fetched += outcome->chunks->fetched;
        context->counters.bytes_shuffled += outcome->chunks->bytes_fetched;
        context->counters.fetch_round_trips += outcome->chunks->round_trips;
    }
    for (size_t i = 0; i < outcome->n_notices; i++)
        if (!was_said(record, worker, outcome->notices[i]))
            tc_context_notice(context, "%s", outcome->notices[i]);
}

/* Each machine reads its own time-zone database. A worker with other rules for a zone may have
 * computed other times than one process would. */
static tc_status check_zones(const Tercet__Outcome *outcome, const char *worker, tc_error *err)
{
    for (size_t i = 0; i < outcome->n_zones; i++) {
        const Tercet__UsedZone *used = outcome->zones[i];
        const tc_zone *own;
        if (!tc_zone_find(used->name, &own))
            return tc_fail_zone(TC_ERR_DATA, used->name, strlen(used->name), err);
        if (tc_zone_digest(own) != used->digest) {
            tc_error_set(err, TC_ERR_CLUSTER,
                         "worker %s and the coordinator have different rules for the time zone %s",
                         worker, used->name);
            tc_error_hint(err, "install the same version of tzdata on every machine, then restart "
                               "the workers and any server");
            return TC_ERR_CLUSTER;
        }
    }
    return TC_OK;
}

static tc_status add_record(tc_cluster_query *query, const tc_scheduler *scheduler, int64_t began,
                            tc_error *err)
{
    tc_stage_record *record = tc_arena_alloc(query->arena, 1, sizeof *record, err);
    if (!record)
        return TC_ERR_MEMORY;
    record->number = query->stage_count;
    record->elapsed_ns = tc_clock_steady() - began;
    record->attempts = scheduler->attempts;
    for (size_t i = 0; i < query->pool->file->worker_count; i++) {
        const tc_task_record *part = &scheduler->parts[i];
        record->members[i] = part->member;
        if (!part->outcome)
            continue;
        TC_TRY(check_zones(part->outcome, query->pool->workers[i].name, err));
        TC_TRY(tc_wire_copy(&part->outcome->base, query->arena, &record->outcomes[i], err));
        record->rows += part->outcome->rows_returned;
        pass_outcome(query->context, record, i);
    }
    *(query->last_record ? &query->last_record->next : &query->records) = record;
    query->last_record = record;
    return TC_OK;
}

static tc_status run_work(tc_cluster_query *query, Tercet__Work work, const tc_stage *stage,
                          tc_results *results, tc_error *err)
{
    tc_worker_pool *pool = query->pool;
    const int64_t began = tc_clock_steady();
    char directory[PATH_MAX];
    work.directory = getcwd(directory, sizeof directory);
    work.kind = stage->kind;
    work.stage = ++query->stage_count;
    work.zone = (char *)tc_zone_name(query->context->zone);
    work.has_shuffle_chunk_rows = true;
    work.shuffle_chunk_rows = query->context->shuffle_chunk_rows;
    work.has_now = true;
    work.now = query->context->transaction_start;

    stage_run run = {.query = query, .results = results};
    const tc_scheduler_settings settings = {
        .memory = query->context->memory,
        .port = {send_message, keep_rows, rerun, &run},
        .workers = pool->workers,
        .worker_count = pool->file->worker_count,
        .timeout_ms = pool->file->timeout_ms,
        .attempt = &query->attempt,
        .work = &work,
        .branches = stage->branches,
        .branch_count = stage->branch_count,
        .has_keys = stage->ordering.count > 0,
    };
    welcome_back(pool);
    tc_scheduler_start(&run.scheduler, &settings, tc_network_now(pool->network));
    tc_status status = drive(&run, err);
    if (status == TC_OK)
        status = add_record(query, &run.scheduler, began, err);
    query->has_failed_scan = run.scheduler.failed_rank != TC_NO_RANK;
    tc_scheduler_release(&run.scheduler);
    return status;
}

static tc_status encode_plan(const tc_stage *stage, tc_buffer *bytes, Tercet__Work *work,
                             tc_error *err)
{
    TC_TRY(tc_plan_encode(bytes->memory, stage->plan, bytes, err));
    TC_TRY(tc_buffer_check(bytes, err));
    if (bytes->length > MAX_PLAN_BYTES) {
        tc_error_set(err, TC_ERR_LIMIT, "the plan takes %s, but a message may take only %s",
                     tc_size_print(bytes->length).text, tc_size_print(TC_MAX_ENVELOPE_BYTES).text);
        tc_error_hint(err, "read fewer files or segments in one query: filter a stored table by "
                           "its keys, or merge its segments with OPTIMIZE TABLE");
        return TC_ERR_LIMIT;
    }
    work->has_plan = true;
    work->plan = (ProtobufCBinaryData){bytes->length, (uint8_t *)bytes->data};
    return TC_OK;
}

tc_status tc_cluster_query_run(tc_cluster_query *query, const tc_stage *stage, tc_spool **out,
                               tc_error *err)
{
    *out = NULL;
    Tercet__Work work = TERCET__WORK__INIT;
    tc_buffer plan = {.memory = query->context->memory};
    tc_results results;
    tc_status status = tc_results_init(&results, query->context, stage, err);
    if (status == TC_OK)
        status = encode_plan(stage, &plan, &work, err);
    if (status == TC_OK)
        status = run_work(query, work, stage, &results, err);
    if (status == TC_OK)
        status = tc_results_finish(&results, out, err);
    for (size_t i = 0; status == TC_OK && i < stage->branch_count; i++)
        query->context->counters.pages_total += stage->branches[i].pages_pruned;
    tc_results_release(&results);
    tc_buffer_release(&plan);
    return status;
}

tc_status tc_cluster_query_discover_schema(tc_cluster_query *query, const tc_branch *shards,
                                           const tc_file_spec *reading, bool every_cell,
                                           tc_error *err)
{
    const tc_stage stage = {
        .kind = TERCET__STAGE_KIND__DISCOVER, .branches = shards, .branch_count = 1};
    Tercet__Work work = TERCET__WORK__INIT;
    work.table = (char *)shards->table;
    work.has_every_cell = true;
    work.every_cell = every_cell;
    work.n_file_options = reading->option_count;
    TC_TRY(tc_options_to_message(reading->options, reading->option_count, query->arena,
                                 &work.file_options, err));
    return run_work(query, work, &stage, NULL, err);
}
