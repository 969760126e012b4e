#include "worker/crew.h"

#include <errno.h>

#include "base/clock.h"
#include "data/zone.h"
#include "formats/file_table.h"
#include "plan/plan_codec.h"
#include "store/stored_table.h"

#define MAX_NOTICES 64

static const struct {
    Tercet__StageKind kind;
    tc_status (*run)(tc_crew *crew, tc_error *err);
} stage_kinds[] = {
    {TERCET__STAGE_KIND__SURVEY, tc_survey_run},
    {TERCET__STAGE_KIND__COLLECT, tc_collect_run},
    {TERCET__STAGE_KIND__SHUFFLE, tc_shuffle_run},
};

void tc_crew_lock(tc_crew *crew)
{
    pthread_mutex_lock(&crew->site->lock);
}

void tc_crew_unlock(tc_crew *crew)
{
    pthread_mutex_unlock(&crew->site->lock);
}

void tc_crew_wait(tc_crew *crew)
{
    pthread_cond_wait(&crew->changed, &crew->site->lock);
}

void tc_crew_wake(tc_crew *crew)
{
    pthread_cond_broadcast(&crew->changed);
}

void tc_crew_fail(tc_crew *crew, const tc_error *error, uint32_t rank)
{
    tc_crew_lock(crew);
    tc_task_fail(crew->task, error, rank);
    tc_crew_unlock(crew);
}

static void keep_notice(void *self, const char *message)
{
    tc_crew *crew = self;
    Tercet__Outcome *outcome = &crew->task->outcome;
    tc_error error;
    tc_crew_lock(crew);
    if (outcome->n_notices < MAX_NOTICES) {
        char *copy = tc_arena_string(&crew->notices, message, strlen(message), &error);
        if (copy)
            outcome->notices[outcome->n_notices++] = copy;
        else
            tc_task_fail(crew->task, &error, TC_NO_RANK);
    }
    tc_crew_unlock(crew);
}

static tc_status decode_table(void *self, tc_table_kind kind, const void *bytes, size_t length,
                              const tc_table **out, tc_error *err)
{
    tc_crew *crew = self;
    TC_TRY(tc_grow(crew->context.memory, &crew->tables, &crew->table_capacity,
                   crew->table_count + 1, sizeof *crew->tables, err));
    tc_table **table = &crew->tables[crew->table_count];
    TC_TRY(kind == TC_TABLE_STORED
               ? tc_stored_table_decode(&crew->context, bytes, length, table, err)
               : tc_file_table_decode(&crew->context, bytes, length, table, err));
    *out = crew->tables[crew->table_count++];
    return TC_OK;
}

tc_status tc_crew_decode_plan(tc_crew *crew, tc_error *err)
{
    const tc_plan_resolver resolver = {decode_table, crew, crew->site->functions};
    const ProtobufCBinaryData *plan = &crew->start->work->plan;
    return tc_plan_decode(&crew->context, plan->data, plan->len, &resolver, &crew->arena,
                          &crew->plan, err);
}

tc_status tc_crew_find_branch(const tc_plan *pipeline, const Tercet__Piece *piece,
                              const tc_plan **out, tc_error *err)
{
    const bool is_union = pipeline->kind == TC_PLAN_UNION;
    if (piece->branch >= (is_union ? pipeline->input_count : 1))
        return tc_fail(err, TC_ERR_CLUSTER, "the plan has no branch %u", piece->branch);
    *out = is_union ? pipeline->inputs[piece->branch] : pipeline;
    return TC_OK;
}

tc_status tc_crew_await_go(tc_crew *crew, tc_error *err)
{
    tc_task *task = crew->task;
    tc_crew_lock(crew);
    tc_task_ready(task);
    while (task->state != TERCET__TASK_STATE__RUNNING && !task->must_stop)
        tc_crew_wait(crew);
    tc_crew_unlock(crew);
    return tc_context_check(&crew->context, err);
}

tc_status tc_crew_read_pieces(tc_crew *crew, tc_piece_reader read, void *self, tc_error *err)
{
    const int64_t began = tc_clock_steady();
    for (size_t i = 0; i < crew->start->n_pieces; i++) {
        const Tercet__Piece *piece = crew->start->pieces[i];
        tc_crew_lock(crew);
        const bool is_wanted = tc_task_begin_piece(crew->task, piece->rank);
        tc_crew_unlock(crew);
        if (!is_wanted)
            break;
        if (i == 0)
            tc_task_log(crew->task, "scanning");
        const tc_status status = read(self, piece, err);
        if (status != TC_OK) {
            tc_crew_fail(crew, err, piece->rank);
            return status;
        }
    }
    crew->task->outcome.scan_ns = tc_clock_steady() - began;
    return TC_OK;
}

static tc_status work(tc_crew *crew, tc_error *err)
{
    const Tercet__Work *wanted = crew->start->work;
    if (wanted->zone && !tc_zone_find(wanted->zone, &crew->context.zone))
        return tc_fail_zone(TC_ERR_CLUSTER, wanted->zone, strlen(wanted->zone), err);
    TC_TRY(tc_used_zones_note(&crew->zones, crew->context.zone, err));
    for (size_t i = 0; i < TC_COUNT(stage_kinds); i++)
        if (stage_kinds[i].kind == wanted->kind)
            return stage_kinds[i].run(crew, err);
    return tc_fail(err, TC_ERR_CLUSTER, "the task has an unknown kind of stage");
}

static void *crew_main(void *self)
{
    tc_crew *crew = self;
    tc_error error;
    tc_status status = work(crew, &error);
    if (status == TC_OK)
        status = tc_used_zones_report(&crew->zones, &crew->arena, &crew->task->outcome, &error);

    const tc_counters *counters = &crew->context.counters;
    Tercet__Outcome *outcome = &crew->task->outcome;
    outcome->rows_scanned = counters->rows_scanned;
    outcome->rows_skipped = counters->rows_skipped;
    outcome->pages_read = counters->pages_read;
    outcome->pages_total = counters->pages_total;
    outcome->bytes_spilled = counters->bytes_spilled;

    tc_crew_lock(crew);
    if (status != TC_OK)
        tc_task_fail(crew->task, &error, TC_NO_RANK);
    tc_task_end(crew->task);
    tc_network_wake(crew->site->network);
    tc_crew_unlock(crew);
    return NULL;
}

static void free_crew(tc_crew *crew)
{
    for (size_t i = 0; i < crew->table_count; i++)
        crew->tables[i]->methods->destroy(crew->tables[i]);
    tc_free(crew->tables);
    tc_used_zones_release(&crew->zones);
    tc_text_release(&crew->survey);
    tc_arena_release(&crew->arena);
    tc_arena_release(&crew->notices);
    pthread_cond_destroy(&crew->changed);
    tc_free(crew);
}

static tc_status launch(tc_crew *crew, tc_error *err)
{
    tc_task *task = crew->task;
    task->outcome.notices = tc_arena_alloc(&crew->notices, MAX_NOTICES, sizeof(char *), err);
    if (!task->outcome.notices)
        return TC_ERR_MEMORY;
    task->crew = crew;
    task->counters = &crew->context.counters;
    errno = pthread_create(&crew->thread, NULL, crew_main, crew);
    return errno ? tc_fail_errno(err, "cannot start a thread") : TC_OK;
}

tc_status tc_crew_start(tc_site *site, tc_task *task, tc_error *err)
{
    tc_crew *crew = tc_alloc(task->memory, 1, sizeof *crew, err);
    if (!crew)
        return TC_ERR_MEMORY;
    *crew = (tc_crew){
        .site = site,
        .task = task,
        .start = task->start,
        .fs = *site->fs,
        .context = {.memory = task->memory,
                    .fs = &crew->fs,
                    .threads = site->threads,
                    .now = task->start->work->now,
                    .transaction_start = task->start->work->now,
                    .zone_observer = {tc_used_zones_note, &crew->zones},
                    .cancelled = &task->must_stop,
                    .listener = {keep_notice, crew}},
        .survey = {.memory = task->memory},
        .zones = {task->memory, .lock = PTHREAD_MUTEX_INITIALIZER},
        .changed = PTHREAD_COND_INITIALIZER,
        .arena = {.memory = task->memory},
        .notices = {.memory = task->memory},
    };
    crew->fs.directory = task->start->work->directory;
    const tc_status status = launch(crew, err);
    if (status != TC_OK)
        free_crew(crew);
    return status;
}

void tc_crew_destroy(tc_crew *crew)
{
    pthread_join(crew->thread, NULL);
    free_crew(crew);
}
