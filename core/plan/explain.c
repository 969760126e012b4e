/* Plan nodes as text. */
#include <inttypes.h>

#include "functions/expr/expr.h"
#include "plan/aggregate.h"
#include "plan/join.h"
#include "plan/physical/series_input.h"
#include "plan/physical/top_n_input.h"
#include "plan/physical/zone_map_totals.h"
#include "plan/rewrite/asof_join.h"
#include "plan/window.h"

static void explain_scan(const tc_plan *node, tc_buffer *out)
{
    tc_buffer_printf(out, "Scan %s: %s", node->scan.table->name,
                     node->schema.count ? "" : "no columns");
    for (size_t i = 0; i < node->schema.count; i++)
        tc_buffer_printf(out, "%s%s", i ? ", " : "", node->schema.fields[i].name);
}

static void explain_project(const tc_context *context, const tc_plan *node, tc_buffer *out)
{
    const tc_schema *input = &node->inputs[0]->schema;
    tc_buffer_add(out, node->schema.count ? "Project " : "Project no columns");
    for (size_t i = 0; i < node->schema.count; i++) {
        const tc_expr *expr = node->project.expressions[i];
        const char *name = node->schema.fields[i].name;
        tc_buffer_add(out, i ? ", " : "");
        tc_expr_print(expr, input, context->zone, out);
        if (expr->kind != TC_EXPR_COLUMN || strcmp(name, input->fields[expr->column].name) != 0)
            tc_buffer_printf(out, " AS %s", name);
    }
}

static void explain_table_call(const tc_plan *node, tc_buffer *out)
{
    const tc_table_call *call = &node->table_function.call;
    tc_buffer_printf(out, "%s ", call->function->name);
    call->function->explain(&node->table_function.binding, out);
    for (size_t i = 0; i < call->key_count; i++)
        tc_buffer_printf(out, "%s%s", i ? ", " : " PARTITION BY ",
                         call->input->fields[call->keys[i]].name);
    tc_buffer_printf(out, " ORDER BY %s",
                     call->input->fields[node->table_function.binding.payload[0]].name);
}

void tc_ordering_explain(tc_ordering ordering, const tc_schema *schema, tc_buffer *out)
{
    for (size_t i = 0; i < ordering.count; i++) {
        const tc_sort_key key = ordering.keys[i];
        tc_buffer_printf(out, "%s%s%s", i ? ", " : "", schema->fields[key.column].name,
                         key.descending ? " DESC" : "");
        if (key.nulls_first != key.descending)
            tc_buffer_add(out, key.nulls_first ? " NULLS FIRST" : " NULLS LAST");
    }
}

static void explain_limit(uint64_t offset, uint64_t count, tc_buffer *out)
{
    if (count == TC_NO_LIMIT)
        tc_buffer_add(out, "Limit ALL");
    else
        tc_buffer_printf(out, "Limit %" PRIu64, count);
    if (offset > 0)
        tc_buffer_printf(out, " OFFSET %" PRIu64, offset);
}

/* The session's zone can rule out a path that rests on buckets of time. */
static void explain_top(const tc_context *context, const tc_plan *node, tc_buffer *out)
{
    tc_series_ends ends;
    if (tc_series_ends_find(node, &ends))
        tc_buffer_printf(out, " [%s %" PRIu64 " of each series]", ends.are_last ? "last" : "first",
                         ends.count);
    else if (tc_top_n_input_find(node, &(tc_top_n_input){0}))
        tc_buffer_printf(out, " [top %" PRIu64 " by zone maps]", node->sort.wanted);
    else if (tc_top_groups_find(node, context->zone, &(tc_top_groups){0}))
        tc_buffer_printf(out, " [top %" PRIu64 " by page statistics]", node->sort.wanted);
}

static void explain_statistics(const tc_context *context, const tc_plan *node, tc_buffer *out)
{
    tc_series_input input;
    if (node->kind == TC_PLAN_TABLE_CALL)
        tc_buffer_add(out,
                      node->table_function.call.window ? " [stored order]" : " [page statistics]");
    else if (tc_ordered_groups_find(node, context->zone, &input))
        tc_buffer_add(out, tc_calls_have_statistics(&input, &node->aggregate)
                               ? " [stored order, page statistics]"
                               : " [stored order]");
}

static void explain_choices(const tc_context *context, const tc_plan *node, tc_buffer *out)
{
    const bool has_partial = node->kind == TC_PLAN_TABLE_CALL && node->table_function.has_partial;
    tc_totals_input totals;
    switch (node->path) {
    case TC_PATH_INPUT:
        if (has_partial)
            tc_buffer_printf(out, " [partial %s]", node->table_function.call.function->name);
        break;
    case TC_PATH_ZONE_MAPS:
        tc_buffer_add(out, tc_totals_input_find(node, &totals) && totals.filter
                               ? " [zone maps, and the pages that they leave in doubt]"
                               : " [zone maps only]");
        break;
    case TC_PATH_NEAREST:
        tc_buffer_printf(out, " [nearest %" PRIu64 " by zone maps]", node->sort.wanted);
        break;
    case TC_PATH_TOP_N:
        explain_top(context, node, out);
        break;
    case TC_PATH_PAGE_STATISTICS:
        explain_statistics(context, node, out);
        break;
    }
}

void tc_plan_explain_node(const tc_context *context, const tc_plan *node, tc_buffer *out)
{
    const size_t start = out->length;
    switch (node->kind) {
    case TC_PLAN_ONE_ROW:
        tc_buffer_add(out, "One row");
        break;
    case TC_PLAN_SCAN:
        explain_scan(node, out);
        break;
    case TC_PLAN_FILTER:
        tc_buffer_add(out, "Filter ");
        tc_expr_print(node->filter.predicate, &node->schema, context->zone, out);
        break;
    case TC_PLAN_PROJECT:
        explain_project(context, node, out);
        break;
    case TC_PLAN_UNION:
        tc_buffer_add(out, "Union all");
        break;
    case TC_PLAN_TABLE_CALL:
        (node->table_function.call.window ? tc_window_explain : explain_table_call)(node, out);
        break;
    case TC_PLAN_SORT:
        tc_buffer_add(out, "Sort by ");
        tc_ordering_explain(node->sort.ordering, &node->schema, out);
        break;
    case TC_PLAN_AGGREGATE:
        tc_aggregate_explain(node, out);
        break;
    case TC_PLAN_JOIN:
    case TC_PLAN_EXPAND:
    case TC_PLAN_ROWS:
        tc_join_explain(context, node, out);
        break;
    case TC_PLAN_ASOF_JOIN:
        tc_asof_join_explain(node, out);
        break;
    case TC_PLAN_NUMBER_ROWS:
        tc_buffer_add(out, "Number the rows");
        break;
    case TC_PLAN_EXCHANGE:
        tc_buffer_add(out, "Exchange");
        break;
    case TC_PLAN_LIMIT:
        explain_limit(node->limit.offset, node->limit.count, out);
        break;
    case TC_PLAN_LIMIT_BY:
        explain_limit(node->limit_by.offset, node->limit_by.count, out);
        tc_buffer_add(out, " for each outer value");
        break;
    case TC_PLAN_RECURSIVE_UNION:
        tc_buffer_add(out, node->recursion.is_distinct ? "Recursive union" : "Recursive union all");
        break;
    case TC_PLAN_WORKING_TABLE:
        tc_buffer_add(out, "Working table");
        break;
    }
    explain_choices(context, node, out);
    /* A name or a string must not break the line. */
    for (size_t i = start; i < out->length; i++)
        if ((unsigned char)out->data[i] < ' ')
            out->data[i] = '?';
}
