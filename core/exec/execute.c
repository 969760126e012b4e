#include "exec/execute.h"

#include "data/batch/batch_codec.h"
#include "exec/aggregate/aggregator.h"
#include "exec/join/asof_join.h"
#include "exec/operators/operators.h"
#include "exec/partition/gather.h"
#include "exec/partition/partitions.h"
#include "exec/recursive_union.h"
#include "exec/series/ordered_groups.h"
#include "exec/series/series_ends.h"
#include "exec/series/top_groups.h"
#include "exec/stored/nearest.h"
#include "exec/stored/top_n.h"
#include "exec/stored/totals.h"
#include "exec/window/stored_window.h"
#include "plan/tree.h"

static tc_status open_node(tc_context *context, const tc_plan *node, const tc_execution *how,
                           tc_source **out, tc_error *err);

static tc_status open_one_row(tc_context *context, const tc_plan *node, const tc_execution *how,
                              tc_source **out, tc_error *err)
{
    tc_spool *spool;
    TC_TRY(tc_spool_create(context, &node->schema, &spool, err));
    const tc_batch row = {.rows = how->split.index == 0};
    const tc_status status = tc_spool_append_view(spool, 0, &row, err);
    return tc_spool_finish(spool, status, out, err);
}

static tc_status open_rows(tc_context *context, const tc_plan *node, tc_source **out, tc_error *err)
{
    tc_spool *spool;
    tc_builder batch;
    TC_TRY(tc_spool_create(context, &node->schema, &spool, err));
    tc_status status = tc_builder_init(&batch, context->memory, &node->schema, err);
    for (size_t at = 0, used = 0; status == TC_OK && at < node->rows.length; at += used) {
        status = tc_batch_decode((const char *)node->rows.bytes + at, node->rows.length - at,
                                 &batch, &used, err);
        if (status == TC_OK)
            status = tc_spool_append(spool, 0, &batch.batch, err);
    }
    tc_builder_release(&batch);
    return tc_spool_finish(spool, status, out, err);
}

static tc_status open_scan(tc_context *context, const tc_plan *node, const tc_execution *how,
                           tc_source **out, tc_error *err)
{
    tc_scan_request request = tc_plan_scan_request(node, how->split);
    request.is_probe = how->is_probe;
    return node->scan.table->methods->scan(node->scan.table, context, &request, out, err);
}

static tc_status open_union(tc_context *context, const tc_plan *node, const tc_execution *how,
                            tc_source **out, tc_error *err)
{
    tc_source **inputs = tc_alloc_zeroed(context->memory, node->input_count, sizeof *inputs, err);
    if (!inputs)
        return TC_ERR_MEMORY;
    tc_status status = TC_OK;
    size_t opened = 0;
    while (opened < node->input_count && status == TC_OK) {
        status = open_node(context, node->inputs[opened], how, &inputs[opened], err);
        opened += status == TC_OK;
    }
    if (status == TC_OK)
        status = tc_union_open(context, node, inputs, out, err);
    else
        while (opened > 0)
            tc_source_destroy(inputs[--opened]);
    tc_free(inputs);
    return status;
}

static tc_status open_join(tc_context *context, const tc_plan *node, const tc_execution *how,
                           tc_source **out, tc_error *err)
{
    tc_source *input, *build_side;
    TC_TRY(open_node(context, node->inputs[0], how, &input, err));
    const tc_execution whole = {.substitute = how->substitute, .self = how->self};
    const tc_status status = open_node(context, node->inputs[1], &whole, &build_side, err);
    if (status == TC_OK)
        return tc_join_open(context, node, input, build_side, out, err);
    tc_source_destroy(input);
    return status;
}

/* The input of a filter or an aggregate. */
static tc_status open_wanted_rows(tc_context *context, const tc_plan *node, const tc_execution *how,
                                  tc_source **out, tc_error *err)
{
    return node->path == TC_PATH_TOP_N && !how->is_probe
               ? tc_series_ends_open(context, node, how->split, out, err)
               : open_node(context, node->inputs[0], how, out, err);
}

static tc_status open_aggregate(tc_context *context, const tc_plan *node, const tc_execution *how,
                                tc_source **out, tc_error *err)
{
    if (node->path == TC_PATH_ZONE_MAPS)
        return tc_stored_totals_open(context, node, out, err);
    if (node->path == TC_PATH_PAGE_STATISTICS && !how->is_probe)
        TC_TRY(tc_ordered_groups_open(context, node, how->split, out, err));
    if (*out)
        return TC_OK;
    tc_source *input;
    TC_TRY(open_wanted_rows(context, node, how, &input, err));
    return tc_aggregate_open(context, node, input, out, err);
}

static tc_status open_sort(tc_context *context, const tc_plan *node, const tc_execution *how,
                           tc_source **out, tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    const tc_plan *below = node->inputs[0];
    tc_source *input = NULL;
    tc_status status = TC_OK;
    /* A substitute knows the nodes by their addresses, so it must not be shown copies. */
    const tc_execution unwatched = {.split = how->split};
    if (node->path == TC_PATH_NEAREST) {
        how = &unwatched;
        status = tc_nearest_narrow(context, node, &arena, &below, err);
    } else if (node->path == TC_PATH_TOP_N && !how->is_probe) {
        status = tc_top_n_open(context, node, how->split, &arena, &input, err);
        if (status == TC_OK && !input)
            status = tc_top_groups_narrow(context, node, &arena, &below, err);
        how = below == node->inputs[0] ? how : &unwatched;
    }
    if (status == TC_OK && !input)
        status = open_node(context, below, how, &input, err);
    if (status == TC_OK)
        status = tc_sort_open(context, node, node->sort.wanted, input, out, err);
    tc_arena_release(&arena);
    return status;
}

typedef struct {
    tc_context *context;
    const tc_plan *node;
    tc_gather *gather;
    tc_grouper **groupers; /* by lane */
} gathering;

static tc_status gather_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                              bool *enough, tc_error *err)
{
    const gathering *job = self;
    const tc_groups *groups;
    *enough = false;
    if (!job->groupers[lane])
        TC_TRY(tc_grouper_create(job->context, job->node, (tc_router){.count = 1},
                                 &job->groupers[lane], err));
    TC_TRY(tc_grouper_split(job->groupers[lane], rows, &groups, err));
    return tc_gather_add(job->gather, lane, position, groups, err);
}

tc_status tc_execute_open_partitions(tc_context *context, const tc_plan *node,
                                     const tc_execution *how, tc_partitions **out, tc_error *err)
{
    *out = NULL;
    if (node->path == TC_PATH_PAGE_STATISTICS)
        TC_TRY((node->table_function.call.window
                    ? tc_stored_window_partitions_open
                    : tc_stored_partitions_open)(context, node, out, err));
    if (*out)
        return TC_OK;

    /* Statistics are of no use if most rows prove unsorted, or if memory is short. */
    tc_source *input;
    TC_TRY(tc_execute_open_call_input(context, node, how, &input, err));
    gathering job = {context, node, NULL, NULL};
    job.groupers = tc_alloc_zeroed(context->memory, context->threads, sizeof *job.groupers, err);
    tc_status status = job.groupers
                           ? tc_gather_create(context, node, context->threads, &job.gather, err)
                           : TC_ERR_MEMORY;
    if (status == TC_OK)
        status = tc_source_drain(context, input, (tc_sink){gather_batch, NULL, &job}, err);
    tc_source_destroy(input);
    for (unsigned i = 0; job.groupers && i < context->threads; i++)
        tc_grouper_destroy(job.groupers[i]);
    tc_free(job.groupers);
    if (status == TC_OK)
        return tc_gather_open_partitions(job.gather, out, err);
    tc_gather_destroy(job.gather);
    return status;
}

static tc_status open_table_call(tc_context *context, const tc_plan *node, const tc_execution *how,
                                 tc_source **out, tc_error *err)
{
    tc_partitions *partitions;
    TC_TRY(tc_execute_open_partitions(context, node, how, &partitions, err));
    return tc_reduce_open(context, node, partitions, out, err);
}

static tc_status open_node(tc_context *context, const tc_plan *node, const tc_execution *how,
                           tc_source **out, tc_error *err)
{
    *out = NULL;
    if (how->substitute)
        TC_TRY(how->substitute(how->self, node, out, err));
    if (*out)
        return TC_OK;

    tc_source *input;
    switch (node->kind) {
    case TC_PLAN_ONE_ROW:
        return open_one_row(context, node, how, out, err);
    case TC_PLAN_SCAN:
        return open_scan(context, node, how, out, err);
    case TC_PLAN_EXCHANGE:
        return open_node(context, node->inputs[0], how, out, err);
    case TC_PLAN_UNION:
        return open_union(context, node, how, out, err);
    case TC_PLAN_TABLE_CALL:
        return open_table_call(context, node, how, out, err);
    case TC_PLAN_ROWS:
        return open_rows(context, node, out, err);
    case TC_PLAN_JOIN:
        return open_join(context, node, how, out, err);
    case TC_PLAN_ASOF_JOIN:
        return tc_asof_join_open(context, node, how, out, err);
    case TC_PLAN_EXPAND:
        TC_TRY(open_node(context, node->inputs[0], how, &input, err));
        return tc_expand_open(context, node, input, out, err);
    case TC_PLAN_NUMBER_ROWS:
        TC_TRY(open_node(context, node->inputs[0], how, &input, err));
        return tc_number_rows_open(context, node, how->first_position, input, out, err);
    case TC_PLAN_FILTER:
        TC_TRY(open_wanted_rows(context, node, how, &input, err));
        return tc_filter_project_open(context, node, input, out, err);
    case TC_PLAN_PROJECT:
        TC_TRY(open_node(context, node->inputs[0], how, &input, err));
        return tc_filter_project_open(context, node, input, out, err);
    case TC_PLAN_AGGREGATE:
        return open_aggregate(context, node, how, out, err);
    case TC_PLAN_SORT:
        return open_sort(context, node, how, out, err);
    case TC_PLAN_RECURSIVE_UNION:
        return tc_recursive_union_open(context, node, how, out, err);
    case TC_PLAN_WORKING_TABLE:
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_RECURSION,
                          "a recursive query cannot read itself in a subquery outside FROM");
    case TC_PLAN_LIMIT_BY:
        TC_TRY(open_node(context, node->inputs[0], how, &input, err));
        return tc_limit_by_open(context, node, input, out, err);
    case TC_PLAN_LIMIT:
        TC_TRY(open_node(context, node->inputs[0], how, &input, err));
        return tc_limit_open(context, node, input, out, err);
    }
    return tc_fail(err, TC_ERR_QUERY, "unknown kind of plan node");
}

tc_status tc_execute_open(tc_context *context, const tc_plan *plan, const tc_execution *how,
                          tc_source **out, tc_error *err)
{
    static const tc_execution plainly;
    return open_node(context, plan, how ? how : &plainly, out, err);
}

tc_status tc_execute_open_call_input(tc_context *context, const tc_plan *node,
                                     const tc_execution *how, tc_source **out, tc_error *err)
{
    TC_TRY(tc_execute_open(context, node->inputs[0], how, out, err));
    if (node->kind != TC_PLAN_TABLE_CALL || !node->table_function.has_partial)
        return TC_OK;
    const tc_status status = tc_table_function_of(node)->open_partial(context, node, out, err);
    if (status != TC_OK) {
        tc_source_destroy(*out);
        *out = NULL;
    }
    return status;
}

tc_status tc_execute(tc_context *context, const tc_plan *plan, const tc_execution *how,
                     tc_spool **out, tc_error *err)
{
    tc_source *source;
    tc_spool *spool;
    *out = NULL;
    TC_TRY(tc_execute_open(context, plan, how, &source, err));
    const tc_status status = tc_spool_collect(context, source, &spool, err);
    tc_source_destroy(source);
    if (status == TC_OK)
        *out = spool;
    return status;
}
