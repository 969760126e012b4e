#include "session/explain.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/size.h"
#include "session/meter.h"

typedef struct {
    const tc_context *context;
    const tc_meter *next_meter; /* NULL unless the plan has run */
    unsigned stage_count;
    tc_text *out;
} explainer;

static double milliseconds(int64_t nanos)
{
    return (double)nanos / TC_NANOS_PER_MS;
}

static void add_reading(const explainer *self, const tc_meter *meter)
{
    if (meter)
        tc_text_printf(self->out, " (%" PRIu64 " rows, %s, %.1f ms)", (uint64_t)meter->rows,
                       tc_size_print(meter->bytes).text, milliseconds(tc_meter_elapsed(meter)));
}

/* An operator that needs its whole input ends a stage. */
static void add_stage(explainer *self, const tc_plan *node, const tc_meter *meter, unsigned depth)
{
    tc_text_printf(self->out, "%*sStage %u: %s", (int)(2 * depth), "", ++self->stage_count,
                   node->kind == TC_PLAN_SORT        ? "collect"
                   : node->kind == TC_PLAN_AGGREGATE ? "group"
                                                     : "gather");
    for (size_t i = 0; node->kind == TC_PLAN_SET_CALL && i < node->set.call.key_count; i++)
        tc_text_printf(self->out, "%s%s", i ? ", " : " by ",
                       node->set.call.input->fields[node->set.call.keys[i]].name);
    if (meter)
        tc_text_printf(self->out, " (spilled %s, %.1f ms)",
                       tc_size_print(meter->bytes_spilled).text,
                       milliseconds(meter->opened - meter->started));
    tc_text_add(self->out, "\n");
}

static void add_node(explainer *self, const tc_plan *node, unsigned depth)
{
    const tc_meter *meter =
        self->next_meter && self->next_meter->node == node ? self->next_meter : NULL;
    if (meter)
        self->next_meter = meter->next;
    tc_text_printf(self->out, "%*s", (int)(2 * depth++), "");
    tc_plan_explain_node(self->context, node, self->out);
    add_reading(self, meter);
    tc_text_add(self->out, "\n");
    if (node->kind == TC_PLAN_SET_CALL || node->kind == TC_PLAN_SORT ||
        node->kind == TC_PLAN_AGGREGATE)
        add_stage(self, node, meter, depth++);
    for (size_t i = 0; i < node->input_count; i++)
        add_node(self, node->inputs[i], depth);
}

tc_status tc_explain_here(tc_context *context, const tc_plan *plan, bool analyze, tc_text *out,
                          tc_error *err)
{
    const int64_t started = tc_clock_steady();
    const uint64_t spilled_before = context->counters.bytes_spilled;
    tc_meters meters = {.context = context, .arena.memory = context->memory};
    tc_spool *rows = NULL;
    const tc_status status = analyze ? tc_meters_run(&meters, plan, &rows, err) : TC_OK;
    if (status == TC_OK) {
        tc_text_printf(out, "Stage 1: in this process, on %u thread%s", context->threads,
                       context->threads == 1 ? "" : "s");
        if (analyze)
            tc_text_printf(out, " (%" PRIu64 " rows, spilled %s, %.1f ms)", tc_spool_rows(rows),
                           tc_size_print(context->counters.bytes_spilled - spilled_before).text,
                           milliseconds(tc_clock_steady() - started));
        tc_text_add(out, "\n");
        add_node(&(explainer){context, meters.first, 1, out}, plan, 1);
    }
    tc_spool_destroy(rows);
    tc_arena_release(&meters.arena);
    return status == TC_OK ? tc_text_check(out, err) : status;
}
