#include "session/commands/explain.h"

#include <inttypes.h>

#include "base/os/clock.h"
#include "base/text/size.h"
#include "session/commands/listing.h"
#include "session/commands/operator_stats.h"

static const tc_field fields[] = {{"plan", {.id = TC_TYPE_STRING}}};
const tc_schema tc_explain_schema = {TC_COUNT(fields), fields};

typedef struct {
    const tc_context *context;
    const tc_operator_stats *next_stats; /* NULL unless the plan has run */
    unsigned stage_count;
    tc_buffer *out;
} explainer;

static double milliseconds(int64_t nanos)
{
    return (double)nanos / TC_NANOS_PER_MS;
}

static void add_stats(const explainer *self, const tc_operator_stats *stats)
{
    if (stats)
        tc_buffer_printf(self->out, " (%" PRIu64 " rows, %s, %.1f ms)", (uint64_t)stats->rows,
                         tc_size_print(stats->bytes).text,
                         milliseconds(tc_operator_stats_elapsed(stats)));
}

/* An operator that needs its whole input ends a stage. */
static void add_stage(explainer *self, const tc_plan *node, const tc_operator_stats *stats,
                      unsigned depth)
{
    tc_buffer_printf(self->out, "%*sStage %u: %s", (int)(2 * depth), "", ++self->stage_count,
                     node->kind == TC_PLAN_SORT        ? "collect"
                     : node->kind == TC_PLAN_AGGREGATE ? "group"
                                                       : "gather");
    for (size_t i = 0; node->kind == TC_PLAN_TABLE_CALL && i < node->table_function.call.key_count;
         i++)
        tc_buffer_printf(
            self->out, "%s%s", i ? ", " : " by ",
            node->table_function.call.input->fields[node->table_function.call.keys[i]].name);
    if (stats)
        tc_buffer_printf(self->out, " (spilled %s, %.1f ms)",
                         tc_size_print(stats->bytes_spilled).text,
                         milliseconds(stats->opened - stats->started));
    tc_buffer_add(self->out, "\n");
}

static void add_node(explainer *self, const tc_plan *node, unsigned depth)
{
    const tc_operator_stats *stats =
        self->next_stats && self->next_stats->node == node ? self->next_stats : NULL;
    if (stats)
        self->next_stats = stats->next;
    tc_buffer_printf(self->out, "%*s", (int)(2 * depth++), "");
    tc_plan_explain_node(self->context, node, self->out);
    add_stats(self, stats);
    tc_buffer_add(self->out, "\n");
    if (node->kind == TC_PLAN_SORT ||
        (node->kind == TC_PLAN_TABLE_CALL && node->path == TC_PATH_INPUT) ||
        (node->kind == TC_PLAN_AGGREGATE && node->path != TC_PATH_ZONE_MAPS))
        add_stage(self, node, stats, depth++);
    for (size_t i = 0; i < node->input_count; i++)
        add_node(self, node->inputs[i], depth);
}

/* For a plan that runs in this process. Appends the stages as lines. With `analyze` it runs the
 * plan first, and adds each operator's statistics. Caller owns *result, the rows of that run; it is
 * NULL without one. */
static tc_status explain_here(tc_context *context, const tc_plan *plan, bool analyze,
                              tc_buffer *out, tc_spool **result, tc_error *err)
{
    const int64_t started = tc_clock_steady();
    const uint64_t spilled_before = context->counters.bytes_spilled;
    tc_plan_profile profile = {.context = context, .arena.memory = context->memory};
    tc_spool *rows = NULL;
    tc_status status = analyze ? tc_plan_profile_run(&profile, plan, &rows, err) : TC_OK;
    if (status == TC_OK) {
        tc_buffer_printf(out, "Stage 1: in this process, on %u thread%s", context->threads,
                         context->threads == 1 ? "" : "s");
        if (analyze)
            tc_buffer_printf(out, " (%" PRIu64 " rows, spilled %s, %.1f ms)", tc_spool_rows(rows),
                             tc_size_print(context->counters.bytes_spilled - spilled_before).text,
                             milliseconds(tc_clock_steady() - started));
        tc_buffer_add(out, "\n");
        add_node(&(explainer){context, profile.first, 1, out}, plan, 1);
        status = tc_buffer_check(out, err);
    }
    tc_arena_release(&profile.arena);
    if (status != TC_OK)
        tc_spool_destroy(rows);
    *result = status == TC_OK ? rows : NULL;
    return status;
}

typedef struct {
    tc_statement_attempt *run;
    bool analyze;
    tc_buffer *out;
} explanation;

/* Caller owns *rows, which is NULL unless the plan was run and explained. */
static tc_status explain_plan(const explanation *self, const tc_plan *plan, tc_spool **rows,
                              tc_error *err)
{
    tc_statement_attempt *run = self->run;
    *rows = NULL;
    if (!run->engine || run->binder.stays_local)
        return tc_statement_attempt_note(
            run, explain_here(run->context, plan, self->analyze, self->out, rows, err), err);
    if (self->analyze)
        TC_TRY(tc_statement_attempt_execute(run, plan, rows, err));
    const tc_status status =
        run->engine->explain(run->engine, run->context, plan, self->analyze, self->out, err);
    if (status != TC_OK) {
        tc_spool_destroy(*rows);
        *rows = NULL;
    }
    return status;
}

static tc_status explain_subquery(void *self, unsigned number, const tc_plan *plan, tc_batch *out,
                                  tc_error *err)
{
    const explanation *job = self;
    tc_spool *rows;
    tc_buffer_printf(job->out, "Subquery %u:\n", number);
    TC_TRY(tc_statement_attempt_push_down(job->run, &plan, err));
    TC_TRY(explain_plan(job, plan, &rows, err));
    return rows ? tc_statement_attempt_keep_rows(job->run, rows, out, err) : TC_OK;
}

static tc_status write_stages(tc_statement_attempt *run, tc_buffer *out, tc_error *err)
{
    explanation job = {run, run->statement->kind == TC_STATEMENT_EXPLAIN_ANALYZE, out};
    const tc_subquery_runner runner = {explain_subquery, &job, !job.analyze};
    const tc_plan *plan;
    tc_spool *rows;
    TC_TRY(tc_statement_attempt_bind_with_runner(run, tc_bind_callback_of(run->statement->subject),
                                                 &runner, &plan, err));
    tc_buffer_add(out, out->length > 0 ? "Query:\n" : "");
    TC_TRY(tc_statement_attempt_push_down(run, &plan, err));
    TC_TRY(explain_plan(&job, plan, &rows, err));
    tc_spool_destroy(rows);
    return TC_OK;
}

tc_status tc_run_explain(tc_statement_attempt *run, tc_error *err)
{
    tc_listing listing = {run->context, &tc_explain_schema, .is_text = true};
    tc_buffer text = {.memory = run->context->memory};
    const tc_status status = write_stages(run, &text, err);
    if (status == TC_OK)
        tc_listing_add_lines(&listing, &text);
    tc_buffer_release(&text);
    return status == TC_OK ? tc_listing_finish(&listing, run->handler, run->handler_self, err)
                           : status;
}
