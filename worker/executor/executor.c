#include "worker/executor/executor.h"

#include <errno.h>

#include "base/os/clock.h"
#include "data/time/time_zone.h"
#include "formats/file_table.h"
#include "plan/codec/plan_codec.h"
#include "store/table/stored_table.h"
#include "worker/executor/kept_chunks.h"
#include "worker/executor/split_source.h"

#define MAX_NOTICES 64

static const struct {
    Tercet__StageKind kind;
    tc_status (*run)(tc_task_executor *executor, tc_error *err);
} stage_kinds[] = {
    {TERCET__STAGE_KIND__DISCOVER, tc_discovery_run},
    {TERCET__STAGE_KIND__COLLECT, tc_collect_run},
    {TERCET__STAGE_KIND__SHUFFLE, tc_shuffle_run},
};

void tc_task_executor_lock(tc_task_executor *executor)
{
    pthread_mutex_lock(&executor->env->lock);
}

void tc_task_executor_unlock(tc_task_executor *executor)
{
    pthread_mutex_unlock(&executor->env->lock);
}

void tc_task_executor_wait(tc_task_executor *executor)
{
    pthread_cond_wait(&executor->changed, &executor->env->lock);
}

void tc_task_executor_wake(tc_task_executor *executor)
{
    pthread_cond_broadcast(&executor->changed);
}

void tc_task_executor_fail(tc_task_executor *executor, const tc_error *error, uint32_t rank)
{
    tc_task_executor_lock(executor);
    tc_task_fail(executor->task, error, rank);
    tc_task_executor_unlock(executor);
}

static void keep_notice(void *self, const char *message)
{
    tc_task_executor *executor = self;
    Tercet__Outcome *outcome = &executor->task->outcome;
    tc_error error;
    tc_task_executor_lock(executor);
    if (outcome->n_notices < MAX_NOTICES) {
        char *copy = tc_arena_string(&executor->notices, message, strlen(message), &error);
        if (copy)
            outcome->notices[outcome->n_notices++] = copy;
        else
            tc_task_fail(executor->task, &error, TC_NO_RANK);
    }
    tc_task_executor_unlock(executor);
}

static tc_status decode_table(void *self, tc_table_kind kind, const void *bytes, size_t length,
                              const tc_table **out, tc_error *err)
{
    tc_task_executor *executor = self;
    TC_TRY(tc_grow(executor->context.memory, &executor->tables, &executor->table_capacity,
                   executor->table_count + 1, sizeof *executor->tables, err));
    tc_table **table = &executor->tables[executor->table_count];
    TC_TRY(kind == TC_TABLE_STORED
               ? tc_stored_table_decode(&executor->context, bytes, length, table, err)
               : tc_file_table_decode(&executor->context, bytes, length, table, err));
    *out = executor->tables[executor->table_count++];
    return TC_OK;
}

tc_status tc_task_executor_decode_plan(tc_task_executor *executor, tc_error *err)
{
    const tc_plan_resolver resolver = {decode_table, executor, executor->env->functions};
    const ProtobufCBinaryData *plan = &executor->start->work->plan;
    return tc_plan_decode(&executor->context, plan->data, plan->len, &resolver, &executor->arena,
                          &executor->plan, err);
}

tc_status tc_task_executor_find_branch(const tc_plan *pipeline, const Tercet__Split *split,
                                       const tc_plan **out, tc_error *err)
{
    const bool is_union = pipeline->kind == TC_PLAN_UNION;
    if (split->branch >= (is_union ? pipeline->input_count : 1))
        return tc_fail(err, TC_ERR_CLUSTER, "the plan has no branch %u", split->branch);
    *out = is_union ? pipeline->inputs[split->branch] : pipeline;
    return TC_OK;
}

tc_status tc_task_executor_await_go(tc_task_executor *executor, tc_error *err)
{
    tc_task *task = executor->task;
    tc_task_executor_lock(executor);
    tc_task_ready(task);
    while (task->state != TERCET__TASK_STATE__RUNNING && !task->must_stop)
        tc_task_executor_wait(executor);
    tc_task_executor_unlock(executor);
    return tc_context_check(&executor->context, err);
}

tc_status tc_task_executor_read_splits(tc_task_executor *executor, tc_split_reader read, void *self,
                                       tc_error *err)
{
    const int64_t began = tc_clock_steady();
    for (size_t i = 0; i < executor->start->n_splits; i++) {
        const Tercet__Split *split = executor->start->splits[i];
        tc_task_executor_lock(executor);
        const bool is_wanted = tc_task_begin_branch(executor->task, split);
        tc_task_executor_unlock(executor);
        if (!is_wanted)
            break;
        if (i == 0)
            tc_task_log(executor->task, "scanning");
        tc_split_source splits = {.executor = executor, .first = split};
        const tc_execution how = {.split = {split->index, split->count},
                                  .substitute =
                                      split->has_workers ? tc_split_source_substitute : NULL,
                                  .self = &splits,
                                  .first_position = tc_ranked_position(split->rank, 0)};
        const tc_status status = read(self, split, &how, err);
        if (status != TC_OK) {
            tc_task_executor_fail(executor, err, tc_split_source_failed_rank(&splits));
            return status;
        }
    }
    executor->task->outcome.scan_ns = tc_clock_steady() - began;
    return TC_OK;
}

static tc_status work(tc_task_executor *executor, tc_error *err)
{
    const Tercet__Work *wanted = executor->start->work;
    if (wanted->zone && !tc_zone_find(wanted->zone, &executor->context.zone))
        return tc_fail_zone(TC_ERR_CLUSTER, wanted->zone, strlen(wanted->zone), err);
    if (wanted->shuffle_chunk_rows < TC_CHUNKS_OFF ||
        wanted->shuffle_chunk_rows > TC_MOST_SHUFFLE_CHUNK_ROWS)
        return tc_fail(err, TC_ERR_CLUSTER, "the coordinator sent a malformed task");
    executor->context.shuffle_chunk_rows = wanted->shuffle_chunk_rows;
    TC_TRY(tc_used_zones_note(&executor->zones, executor->context.zone, err));
    for (size_t i = 0; i < TC_COUNT(stage_kinds); i++)
        if (stage_kinds[i].kind == wanted->kind)
            return stage_kinds[i].run(executor, err);
    return tc_fail(err, TC_ERR_CLUSTER, "the task has an unknown kind of stage");
}

static void *executor_main(void *self)
{
    tc_task_executor *executor = self;
    tc_error error;
    tc_status status = work(executor, &error);
    if (status == TC_OK)
        status = tc_used_zones_report(&executor->zones, &executor->arena, &executor->task->outcome,
                                      &error);

    const tc_counters *counters = &executor->context.counters;
    Tercet__Outcome *outcome = &executor->task->outcome;
    outcome->rows_scanned = counters->rows_scanned;
    outcome->rows_skipped = counters->rows_skipped;
    outcome->pages_read = counters->pages_read;
    outcome->pages_total = counters->pages_total;
    outcome->bytes_spilled = counters->bytes_spilled;
    outcome->chunks = &executor->chunk_counts;
    tercet__chunk_counts__init(outcome->chunks);
    outcome->chunks->kept = counters->chunks_kept;
    outcome->chunks->fetched = counters->chunks_fetched;
    outcome->chunks->bytes_fetched = counters->bytes_shuffled;
    outcome->chunks->round_trips = counters->fetch_round_trips;

    tc_task_executor_lock(executor);
    if (status != TC_OK)
        tc_task_fail(executor->task, &error, TC_NO_RANK);
    tc_task_complete(executor->task);
    tc_task_executor_unlock(executor);
    tc_kept_chunks_destroy(executor->kept_chunks);
    tc_task_executor_lock(executor);
    tc_task_end(executor->task);
    tc_network_wake(executor->env->network);
    tc_task_executor_unlock(executor);
    return NULL;
}

static void free_executor(tc_task_executor *executor)
{
    for (size_t i = 0; i < executor->table_count; i++)
        executor->tables[i]->methods->destroy(executor->tables[i]);
    tc_free(executor->tables);
    tc_used_zones_release(&executor->zones);
    tc_buffer_release(&executor->shard_schema);
    tc_arena_release(&executor->arena);
    tc_arena_release(&executor->notices);
    pthread_cond_destroy(&executor->changed);
    tc_free(executor);
}

static tc_status launch(tc_task_executor *executor, tc_error *err)
{
    tc_task *task = executor->task;
    task->outcome.notices = tc_arena_alloc(&executor->notices, MAX_NOTICES, sizeof(char *), err);
    if (!task->outcome.notices)
        return TC_ERR_MEMORY;
    task->executor = executor;
    task->counters = &executor->context.counters;
    errno = pthread_create(&executor->thread, NULL, executor_main, executor);
    return errno ? tc_fail_errno(err, "cannot start a thread") : TC_OK;
}

tc_status tc_task_executor_start(tc_executor_env *env, tc_task *task, tc_error *err)
{
    tc_task_executor *executor = tc_alloc(task->memory, 1, sizeof *executor, err);
    if (!executor)
        return TC_ERR_MEMORY;
    *executor = (tc_task_executor){
        .env = env,
        .task = task,
        .start = task->start,
        .fs = *env->fs,
        .context = {.memory = task->memory,
                    .fs = &executor->fs,
                    .threads = env->threads,
                    .now = task->start->work->now,
                    .transaction_start = task->start->work->now,
                    .zone_observer = {tc_used_zones_note, &executor->zones},
                    .cancelled = &task->must_stop,
                    .listener = {keep_notice, executor}},
        .shard_schema = {.memory = task->memory},
        .zones = {task->memory, .lock = PTHREAD_MUTEX_INITIALIZER},
        .changed = PTHREAD_COND_INITIALIZER,
        .arena = {.memory = task->memory},
        .notices = {.memory = task->memory},
    };
    executor->fs.directory = task->start->work->directory;
    const tc_status status = launch(executor, err);
    if (status != TC_OK)
        free_executor(executor);
    return status;
}

void tc_task_executor_destroy(tc_task_executor *executor)
{
    pthread_join(executor->thread, NULL);
    free_executor(executor);
}
