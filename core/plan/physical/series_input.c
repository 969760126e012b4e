#include "plan/physical/series_input.h"

#include "functions/aggregate/combine.h"
#include "functions/aggregate/state.h"
#include "plan/optimize/scan_condition.h"
#include "plan/physical/stored_input.h"
#include "plan/tree.h"
#include "plan/window.h"

/* Beyond this, the ends of a series are no small part of it. */
#define MOST_END_ROWS (16 * (int64_t)TC_PAGE_ROWS)

static bool find_input(const tc_plan *node, tc_series_input *out)
{
    static const tc_condition always = {.kind = TC_CONDITION_AND};
    out->project = node->kind == TC_PLAN_PROJECT ? node : NULL;
    node = out->project ? node->inputs[0] : node;
    out->filter = node->kind == TC_PLAN_FILTER ? node : NULL;
    node = out->scan = out->filter ? node->inputs[0] : node;
    const tc_stored_table *table =
        node->kind == TC_PLAN_SCAN ? tc_stored_table_of(node->scan.table) : NULL;
    tc_chunk_list layout;
    if (!table || !table->prunes || !table->uses_statistics ||
        (out->filter && !node->scan.condition) ||
        !tc_chunk_list_expect(&table->definition, &layout))
        return false;
    tc_series_query *query = &out->query;
    *query = (tc_series_query){table, layout.time_column, layout.key_count,
                               .condition = node->scan.condition ? node->scan.condition : &always};
    tc_condition_time_range(query->condition, query->time_column, &query->first_time,
                            &query->last_time);
    return true;
}

static uint32_t column_of(const tc_series_input *input, const tc_expr *expr)
{
    return expr && expr->kind == TC_EXPR_COLUMN ? input->scan->scan.columns[expr->column]
                                                : TC_NO_TABLE_COLUMN;
}

uint32_t tc_series_input_column(const tc_series_input *input, uint32_t column)
{
    return input->project ? column_of(input, input->project->project.expressions[column])
                          : input->scan->scan.columns[column];
}

static bool is_series_key(const tc_series_input *input, uint32_t column)
{
    for (size_t i = 0; i < input->query.key_count; i++)
        if (input->query.table->definition.order.keys[i].column == column)
            return true;
    return false;
}

static bool reads_only_keys(const tc_series_input *input, const tc_expr *expr)
{
    if (expr->kind == TC_EXPR_COLUMN)
        return is_series_key(input, column_of(input, expr));
    bool does = !expr->has_subquery;
    for (size_t i = 0; does && expr->has_columns && i < expr->argument_count; i++)
        does = reads_only_keys(input, expr->arguments[i]);
    return does;
}

/* Whether a column of the input is computed from the time, and never falls with it. */
static bool is_bucket(const tc_series_input *input, uint32_t column, const tc_zone *zone)
{
    const tc_expr *expr = input->project ? input->project->project.expressions[column] : NULL;
    if (!expr || expr->kind == TC_EXPR_COLUMN)
        return false;
    while (expr && expr->kind != TC_EXPR_COLUMN)
        expr = tc_rising_operand(expr, zone);
    return column_of(input, expr) == input->query.time_column;
}

static bool groups_rows(const tc_plan *node)
{
    return node->kind == TC_PLAN_AGGREGATE && node->aggregate.key_count > 0 &&
           node->aggregate.set_count == 0 && !node->aggregate.takes_states;
}

bool tc_ordered_groups_find(const tc_plan *aggregate, const tc_zone *zone, tc_series_input *out)
{
    bool fits = groups_rows(aggregate) && find_input(aggregate->inputs[0], out);
    for (uint32_t i = 0; fits && i < aggregate->aggregate.key_count; i++)
        fits = is_bucket(out, i, zone) ||
               (out->project ? reads_only_keys(out, out->project->project.expressions[i])
                             : is_series_key(out, tc_series_input_column(out, i)));
    return fits;
}

/* Sums take a REAL as a DOUBLE, and so do the statistics. */
static uint32_t widened_column(const tc_series_input *input, uint32_t column)
{
    const tc_expr *expr = input->project ? input->project->project.expressions[column] : NULL;
    return expr && expr->kind == TC_EXPR_CAST && expr->type.id == TC_TYPE_DOUBLE &&
                   expr->arguments[0]->type.id == TC_TYPE_REAL
               ? column_of(input, expr->arguments[0])
               : tc_series_input_column(input, column);
}

static bool is_extreme(const tc_aggregate_call *call)
{
    return call->kind->tag == TC_STATE_LEAST || call->kind->tag == TC_STATE_GREATEST;
}

uint32_t tc_call_statistics_column(const tc_series_input *input, const tc_aggregate_call *call)
{
    /* combine has the state of the call that it merges, but does not take values as that does. */
    if (call->filter != TC_NO_FILTER || call->is_distinct || call->argument_count > 1 ||
        tc_combined_call(call) != call)
        return TC_NO_TABLE_COLUMN;
    const uint32_t time = input->query.time_column;
    const uint32_t column =
        call->argument_count > 0 ? widened_column(input, call->arguments->column) : time;
    if (call->kind->tag == TC_STATE_COUNT || (is_extreme(call) && column == time))
        return column;
    const bool fits = (is_extreme(call) || call->kind->tag == TC_STATE_SUM) && column != time &&
                      !is_series_key(input, column) && tc_type_is_number(call->types[0]) &&
                      tc_type_of(call->types[0])->width <= sizeof(__int128_t);
    return fits ? column : TC_NO_TABLE_COLUMN;
}

bool tc_calls_have_statistics(const tc_series_input *input, const tc_aggregation *aggregation)
{
    for (size_t i = 0; i < aggregation->call_count; i++)
        if (tc_call_statistics_column(input, &aggregation->calls[i]) == TC_NO_TABLE_COLUMN)
            return false;
    return true;
}

bool tc_top_groups_find(const tc_plan *sort, const tc_zone *zone, tc_top_groups *out)
{
    if (sort->sort.wanted == 0 || sort->sort.wanted == TC_NO_LIMIT ||
        sort->sort.ordering.count == 0)
        return false;
    out->key = sort->sort.ordering.keys[0];
    const tc_plan *node = tc_plan_trace_column(sort->inputs[0], &out->key.column);
    return node && groups_rows(node) && out->key.column < node->aggregate.key_count &&
           find_input(node->inputs[0], &out->input) &&
           is_bucket(&out->input, out->key.column, zone);
}

/* The highest rank that the predicate lets through, or 0. The ranks are the columns from `first`.
 */
static int64_t highest_rank(const tc_expr *predicate, size_t first)
{
    for (size_t i = 0; predicate->kind == TC_EXPR_AND && i < predicate->argument_count; i++) {
        const int64_t rank = highest_rank(predicate->arguments[i], first);
        if (rank > 0)
            return rank;
    }
    if (predicate->kind != TC_EXPR_CALL || predicate->argument_count != 2)
        return 0;
    const bool is_mirrored = predicate->arguments[0]->kind == TC_EXPR_CONSTANT;
    const tc_expr *rank = predicate->arguments[is_mirrored];
    const tc_expr *limit = predicate->arguments[!is_mirrored];
    if (rank->kind != TC_EXPR_COLUMN || rank->column < first || limit->kind != TC_EXPR_CONSTANT ||
        limit->type.id != TC_TYPE_INT64 || limit->constant->as.int64 <= 0)
        return 0;
    const char *name = predicate->function->name;
    if (strcmp(name, "=") == 0 || strcmp(name, is_mirrored ? ">=" : "<=") == 0)
        return limit->constant->as.int64;
    return strcmp(name, is_mirrored ? ">" : "<") == 0 ? limit->constant->as.int64 - 1 : 0;
}

/* A rank depends only on the rows before it, so leaving out later rows does not change it. */
static bool find_ranked_ends(const tc_plan *filter, tc_series_ends *out)
{
    const tc_plan *node = filter->inputs[0];
    const tc_table_call *call = &node->table_function.call;
    if (node->kind != TC_PLAN_TABLE_CALL || !call->window || call->window->order.count == 0 ||
        !find_input(node->inputs[0], &out->input))
        return false;
    const tc_sort_key time = call->window->order.keys[0];
    const int64_t count = highest_rank(filter->filter.predicate, call->input->count);
    bool fits = count > 0 && count <= MOST_END_ROWS &&
                tc_series_input_column(&out->input, time.column) == out->input.query.time_column;
    for (size_t i = 0; i < call->window->call_count; i++)
        fits &= call->window->calls[i].kind <= TC_WINDOW_DENSE_RANK;
    for (size_t i = 0; i < call->key_count; i++)
        fits &= is_series_key(&out->input, tc_series_input_column(&out->input, call->keys[i]));
    out->are_last = time.descending;
    out->count = (uint64_t)count;
    return fits;
}

bool tc_call_skips_null_values(const tc_aggregate_call *call)
{
    return strcmp(call->function->name, "arg_min") == 0 ||
           strcmp(call->function->name, "arg_max") == 0;
}

static bool takes_end(const tc_series_ends *ends, const tc_aggregate_call *call)
{
    const tc_series_input *input = &ends->input;
    return call->kind->tag == (ends->are_last ? TC_STATE_GREATEST : TC_STATE_LEAST) &&
           call->filter == TC_NO_FILTER &&
           tc_series_input_column(input, call->arguments[call->argument_count - 1].column) ==
               input->query.time_column &&
           (!tc_call_skips_null_values(call) ||
            tc_series_input_column(input, call->arguments->column) != TC_NO_TABLE_COLUMN);
}

/* min(time) and max(time) alone are left to the statistics, which need no page. */
static bool find_aggregated_ends(const tc_plan *node, tc_series_ends *out)
{
    const tc_aggregation *aggregation = &node->aggregate;
    if (aggregation->set_count > 0 || aggregation->takes_states ||
        !find_input(node->inputs[0], &out->input) ||
        tc_calls_have_statistics(&out->input, aggregation))
        return false;
    out->are_last = aggregation->calls->kind->tag == TC_STATE_GREATEST;
    out->count = 1;
    bool fits = true;
    for (size_t i = 0; i < aggregation->call_count; i++)
        fits &= takes_end(out, &aggregation->calls[i]);
    for (uint32_t i = 0; i < aggregation->key_count; i++)
        fits &= is_series_key(&out->input, tc_series_input_column(&out->input, i));
    return fits;
}

bool tc_series_ends_find(const tc_plan *node, tc_series_ends *out)
{
    return node->kind == TC_PLAN_FILTER
               ? find_ranked_ends(node, out)
               : node->kind == TC_PLAN_AGGREGATE && find_aggregated_ends(node, out);
}
