#include "plan/physical/stored_input.h"

#include "functions/expr/expr.h"
#include "plan/physical/window_input.h"
#include "store/scan/pruning.h"

typedef struct {
    __int128_t first, last;
} time_range;

static const time_range all_time = {INT64_MIN, INT64_MAX};

/* False unless the condition is a comparison that leaves the time one range. */
static bool range_of(const tc_condition *condition, uint32_t time_column, time_range *out)
{
    const bool is_negated = condition->kind == TC_CONDITION_NOT;
    const tc_condition *test = is_negated ? condition->parts : condition;
    const bool is_equality = test->kind == TC_CONDITION_IN && test->count == 1 && !is_negated;
    if ((test->kind != TC_CONDITION_BELOW && test->kind != TC_CONDITION_ABOVE && !is_equality) ||
        test->column != time_column)
        return false;
    const __int128_t limit = tc_value_integer(test->values);
    *out = all_time;
    if (is_equality)
        *out = (time_range){limit, limit};
    else if ((test->kind == TC_CONDITION_BELOW) != is_negated)
        out->last = limit - !is_negated;
    else
        out->first = limit + !is_negated;
    return true;
}

static void narrow(const tc_condition *condition, uint32_t time_column, time_range *range)
{
    time_range own;
    for (size_t i = 0; condition->kind == TC_CONDITION_AND && i < condition->count; i++)
        narrow(&condition->parts[i], time_column, range);
    if (range_of(condition, time_column, &own))
        *range = (time_range){TC_MAX(range->first, own.first), TC_MIN(range->last, own.last)};
}

void tc_condition_time_range(const tc_condition *condition, uint32_t column, int64_t *first,
                             int64_t *last)
{
    time_range range = all_time;
    narrow(condition, column, &range);
    if (range.first > range.last)
        range = (time_range){1, 0};
    *first = (int64_t)range.first;
    *last = (int64_t)range.last;
}

static tc_keeping keeps(const tc_condition *condition, uint32_t time_column,
                        const tc_segment_entry *entry)
{
    time_range range;
    if (condition->kind == TC_CONDITION_AND) {
        tc_keeping least = TC_KEEPS_RANGE;
        for (size_t i = 0; i < condition->count; i++) {
            const tc_keeping part = keeps(&condition->parts[i], time_column, entry);
            least = TC_MIN(least, part);
        }
        return least;
    }
    const unsigned verdict = tc_segment_verdict(entry, condition);
    if (!(verdict & TC_MAY_BE_TRUE))
        return TC_KEEPS_NONE;
    return verdict == TC_MAY_BE_TRUE || range_of(condition, time_column, &range) ? TC_KEEPS_RANGE
                                                                                 : TC_KEEPS_SOME;
}

tc_keeping tc_stored_input_keeps(const tc_stored_input *input, const tc_segment_entry *entry)
{
    return input->first_time > input->last_time ? TC_KEEPS_NONE
                                                : keeps(input->condition, input->payload[0], entry);
}

/* A table function does not depend on the order of its input. */
static bool only_rearranges(const tc_plan *node)
{
    for (size_t i = 0; node->kind == TC_PLAN_PROJECT && i < node->schema.count; i++)
        if (node->project.expressions[i]->kind != TC_EXPR_COLUMN)
            return false;
    return node->kind == TC_PLAN_PROJECT || node->kind == TC_PLAN_SORT ||
           node->kind == TC_PLAN_EXCHANGE;
}

static const tc_plan *below_rearranging(const tc_plan *node)
{
    while (only_rearranges(node))
        node = node->inputs[0];
    return node;
}

static const tc_plan *below_filter(const tc_plan *node)
{
    return node->kind == TC_PLAN_FILTER ? node->inputs[0] : node;
}

/* 0 unless the node is a union whose second part scans rows of this process. */
static uint64_t count_other_rows(const tc_plan *node)
{
    if (node->kind != TC_PLAN_UNION || node->input_count != 2)
        return 0;
    const tc_plan *scan = below_filter(below_rearranging(node->inputs[1]));
    const tc_table *table = scan->kind == TC_PLAN_SCAN ? scan->scan.table : NULL;
    return table && table->reach == TC_REACH_PRIVATE && table->has_final_types
               ? TC_MAX(table->bytes / TC_MAX(tc_schema_row_bytes(&table->schema), 1), 1)
               : 0;
}

static const uint32_t *trace(const tc_plan *input, const uint32_t *columns, size_t count,
                             tc_arena *arena, tc_error *err)
{
    uint32_t *traced = tc_arena_alloc(arena, count, sizeof *traced, err);
    for (size_t i = 0; traced && i < count; i++) {
        const tc_plan *node = input;
        uint32_t column = columns[i];
        for (; node->kind != TC_PLAN_SCAN; node = node->inputs[0])
            if (node->kind == TC_PLAN_PROJECT)
                column = node->project.expressions[column]->column;
        traced[i] = node->scan.columns[column];
    }
    return traced;
}

/* The table's scan, or the filter over it, if the input has the right shape. */
static const tc_plan *find_stored_part(const tc_plan *input, uint64_t *other_rows)
{
    const tc_plan *top = below_rearranging(input);
    *other_rows = count_other_rows(top);
    return *other_rows > 0 ? below_rearranging(top->inputs[0]) : top;
}

bool tc_stored_input_has_statistics(const tc_plan *node)
{
    tc_plain_window plain;
    if (tc_plain_window_find(node, &plain))
        node = &plain.call;
    const tc_plan *scan = below_filter(find_stored_part(node->inputs[0], &(uint64_t){0}));
    const tc_stored_table *table =
        scan->kind == TC_PLAN_SCAN ? tc_stored_table_of(scan->scan.table) : NULL;
    return table && table->uses_statistics &&
           (!node->table_function.call.window || tc_window_follows_time(node));
}

tc_status tc_stored_input_find(const tc_plan *node, tc_arena *arena, tc_stored_input *out,
                               tc_error *err)
{
    static const tc_condition always = {.kind = TC_CONDITION_AND};
    uint64_t other_rows;
    const tc_plan *input = node->inputs[0], *top = find_stored_part(input, &other_rows);
    const tc_plan *scan = below_filter(top);
    *out = (tc_stored_input){tc_stored_table_of(scan->scan.table), scan, .other_rows = other_rows};

    const tc_table_call_binding *binding = &node->table_function.binding;
    if (!(out->keys = trace(input, node->table_function.call.keys,
                            node->table_function.call.key_count, arena, err)) ||
        !(out->payload = trace(input, binding->payload, binding->payload_count, arena, err)))
        return TC_ERR_MEMORY;
    out->condition = top == scan ? &always : scan->scan.condition;
    tc_condition_time_range(out->condition, out->payload[0], &out->first_time, &out->last_time);
    return TC_OK;
}
