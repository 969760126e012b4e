#include "coordinator/planner/explain.h"

#include <inttypes.h>

#include "base/text/size.h"
#include "coordinator/cluster/assignment.h"
#include "coordinator/planner/chain.h"
#include "coordinator/planner/exchange.h"
#include "exec/partition/grouper.h"

typedef struct {
    const tc_worker_pool *pool;
    const tc_context *context;
    const tc_stage_record *records;
    uint32_t stage_count;
    tc_buffer *out;
    /* Of the stage in hand. */
    const tc_stage *stage;
    const tc_stage_record *record; /* may be NULL */
} explainer;

static void indent(const explainer *e, unsigned depth)
{
    tc_buffer_printf(e->out, "%*s", (int)(2 * depth), "");
}

static double milliseconds(int64_t nanos)
{
    return (double)nanos / TC_NANOS_PER_MS;
}

static bool has_role(const explainer *e, uint32_t worker, bool is_reducer)
{
    if (e->record)
        return is_reducer ? e->record->members[worker].is_reducer
                          : e->record->members[worker].is_fragment;
    const Tercet__Work work = {.kind = e->stage->kind};
    const tc_scheduler_settings stage = {.workers = (tc_worker_state *)e->pool->workers,
                                         .worker_count = e->pool->file->worker_count,
                                         .work = &work,
                                         .branches = e->stage->branches,
                                         .branch_count = e->stage->branch_count};
    Tercet__Split splits[TC_MAX_BRANCHES];
    return is_reducer ? tc_assignment_reduces(&stage, worker)
                      : tc_assignment_splits(&stage, worker, splits) > 0;
}

static void add_workers(const explainer *e, bool are_reducers)
{
    const char *separator = are_reducers ? " from reducers " : " from fragments ";
    for (uint32_t i = 0; i < e->pool->file->worker_count; i++)
        if (has_role(e, i, are_reducers)) {
            tc_buffer_printf(e->out, "%s%s", separator, e->pool->workers[i].name);
            separator = ", ";
        }
}

/* Those of the first keyed step from `node` down, other than the `left_out` ones. */
static void add_keys(const explainer *e, const tc_plan *node, uint64_t left_out)
{
    while (!tc_plan_is_keyed(node))
        node = node->inputs[0];
    const char *separator = " by ";
    for (size_t i = 0; i < tc_groups_key_count(node); i++, left_out >>= 1)
        if (!(left_out & 1)) {
            tc_buffer_printf(e->out, "%s%s", separator,
                             node->schema.fields[tc_groups_key_output(node, i)].name);
            separator = ", ";
        }
}

static void add_outcome(const explainer *e, const Tercet__Outcome *outcome, bool is_reducer)
{
    const bool is_shuffle = e->stage->call != NULL;
    if (is_reducer)
        tc_buffer_printf(e->out, "received %" PRIu64 " rows, returned %" PRIu64 " (%s)",
                         outcome->rows_received, outcome->rows_returned,
                         tc_size_print(outcome->bytes_returned).text);
    else
        tc_buffer_printf(
            e->out, "scanned %" PRIu64 " rows, sent %" PRIu64 " (%s)", outcome->rows_scanned,
            outcome->rows_sent,
            tc_size_print(is_shuffle ? outcome->bytes_shuffled : outcome->bytes_returned).text);
    if (is_reducer || !is_shuffle)
        tc_buffer_printf(e->out, ", spilled %s", tc_size_print(outcome->bytes_spilled).text);
    tc_buffer_printf(e->out, ", %.1f ms\n",
                     milliseconds(is_reducer ? outcome->reduce_ns : outcome->scan_ns));
}

static void add_outcomes(const explainer *e, unsigned depth, bool are_reducers)
{
    for (uint32_t i = 0; e->record && i < e->pool->file->worker_count; i++)
        if (has_role(e, i, are_reducers)) {
            indent(e, depth);
            tc_buffer_printf(e->out, "- %s: ", e->pool->workers[i].name);
            add_outcome(e, e->record->outcomes[i], are_reducers);
        }
}

static void add_node(const explainer *e, const tc_plan *node, unsigned depth)
{
    indent(e, depth);
    tc_plan_explain_node(e->context, node, e->out);
    tc_buffer_add(e->out, "\n");
}

static void add_workers_plan(const explainer *e, const tc_plan *node, unsigned depth)
{
    add_node(e, node, depth++);
    if (e->stage->call && node == e->stage->call) {
        indent(e, depth++);
        tc_buffer_add(e->out, tc_groups_key_count(node) ? "Shuffle" : "Shuffle to one reducer");
        add_keys(e, node, node->unrouted_keys);
        add_workers(e, false);
        tc_buffer_add(e->out, "\n");
        add_outcomes(e, depth, false);
    }
    for (size_t i = 0; i < node->input_count; i++)
        add_workers_plan(e, node->inputs[i], depth);
}

static void add_stage(explainer *e, unsigned depth)
{
    const bool is_shuffle = e->stage->call != NULL;
    const bool is_merged = is_shuffle || e->stage->branches->keeps_shards_apart;
    e->stage_count++;
    e->record = e->records;
    while (e->record && e->record->number != e->stage_count)
        e->record = e->record->next;

    indent(e, depth);
    tc_buffer_printf(e->out, "Stage %u: %s", e->stage_count, is_merged ? "merge" : "collect");
    if (is_merged)
        add_keys(e, e->stage->plan, 0);
    add_workers(e, is_shuffle);
    tc_buffer_add(e->out, e->stage->skips_shuffle ? " without a shuffle" : "");
    if (e->record)
        tc_buffer_printf(e->out, " (%" PRIu64 " rows, %.1f ms, %u attempt%s)", e->record->rows,
                         milliseconds(e->record->elapsed_ns), e->record->attempts,
                         e->record->attempts == 1 ? "" : "s");
    tc_buffer_add(e->out, "\n");
    add_outcomes(e, depth + 1, is_shuffle);
    add_workers_plan(e, e->stage->plan, depth + 1);
}

static void add_plan(explainer *e, const tc_plan *node, unsigned depth)
{
    if (node->kind != TC_PLAN_EXCHANGE) {
        add_node(e, node, depth);
        for (size_t i = 0; i < node->input_count; i++)
            add_plan(e, node->inputs[i], depth + 1);
        return;
    }
    for (const tc_sent_rows *sent = node->exchange->build_sides; sent; sent = sent->next) {
        indent(e, depth);
        tc_buffer_add(e->out, "Send to the fragments of the stage below\n");
        add_plan(e, sent->join->inputs[1], depth + 1);
    }
    e->stage = node->exchange;
    add_stage(e, depth);
}

tc_status tc_explain_stages(const tc_worker_pool *pool, const tc_context *context,
                            const tc_plan *plan, const tc_stage_record *records, tc_buffer *out,
                            tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    explainer e = {.pool = pool, .context = context, .records = records, .out = out};
    const tc_status status =
        tc_plan_add_exchanges(plan, tc_worker_pool_fragment_count(pool), &arena, &plan, err);
    if (status == TC_OK)
        add_plan(&e, plan, 0);
    tc_arena_release(&arena);
    return status == TC_OK ? tc_buffer_check(out, err) : status;
}
