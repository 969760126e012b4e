#include "session/commands/explain.h"

#include <inttypes.h>

#include "base/os/clock.h"
#include "base/text/size.h"
#include "session/commands/operator_stats.h"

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

tc_status tc_explain_here(tc_context *context, const tc_plan *plan, bool analyze, tc_buffer *out,
                          tc_spool **result, tc_error *err)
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
