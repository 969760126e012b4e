#include "plan/rewrite/interval_keys.h"

#include "plan/rewrite/reshape.h"
#include "plan/window.h"

const tc_expr *tc_expr_interval_key(tc_expr_maker maker, const tc_expr *value)
{
    return value && value->type.id == TC_TYPE_INTERVAL
               ? tc_expr_call(maker, "justify_interval", &value, 1)
               : value;
}

static bool is_interval_key(const tc_plan *input, const tc_aggregation *aggregation, size_t column)
{
    return column < aggregation->key_count &&
           input->schema.fields[column].type.id == TC_TYPE_INTERVAL;
}

/* Justifies the `count` keys that are intervals, and adds them as they were after the input's
 * columns. moved[i] is where the old column i then is. */
static const tc_plan *justify_keys(tc_expr_maker maker, const tc_plan *input,
                                   const tc_aggregation *aggregation, size_t count,
                                   const tc_expr **moved)
{
    uint32_t width = (uint32_t)input->schema.count;
    tc_field *fields = tc_new_array(maker, width + count, tc_field);
    const tc_expr **values = tc_new_array(maker, width + count, const tc_expr *);
    if (!fields || !values)
        return NULL;
    for (size_t i = 0; i < input->schema.count; i++) {
        fields[i] = input->schema.fields[i];
        values[i] = moved[i];
        if (!is_interval_key(input, aggregation, i))
            continue;
        fields[width] = fields[i];
        values[width] = values[i];
        if (!(values[i] = tc_expr_interval_key(maker, values[i])) ||
            !(moved[i] = tc_expr_column(maker, width++, TC_TYPE(INTERVAL))))
            return NULL;
    }
    return tc_plan_project(maker, input, fields, values, width);
}

/* Puts the last `count` columns in place of the justified keys, unless a grouping set lacks those.
 */
static const tc_plan *restore_keys(tc_expr_maker maker, const tc_plan *groups, size_t count)
{
    const tc_expr **columns = groups ? tc_plan_columns(maker, &groups->schema) : NULL;
    if (!columns)
        return NULL;
    const size_t width = groups->schema.count - count;
    for (size_t i = 0, least = width; i < width; i++) {
        if (!is_interval_key(groups, &groups->aggregate, i))
            continue;
        const tc_expr *parts[] = {tc_expr_test(maker, "IS NULL", columns[i]), columns[i],
                                  columns[least++]};
        if (!(columns[i] = tc_expr_form(maker, TC_EXPR_CASE, parts, TC_COUNT(parts))))
            return NULL;
    }
    return tc_plan_project(maker, groups, groups->schema.fields, columns, width);
}

const tc_plan *tc_plan_group_equal(tc_expr_maker maker, const tc_plan *input,
                                   tc_aggregation aggregation)
{
    size_t count = 0;
    for (size_t i = 0; input && i < aggregation.key_count; i++)
        count += is_interval_key(input, &aggregation, i);
    if (count == 0)
        return tc_plan_aggregate(maker, input, aggregation);
    const tc_expr **moved = tc_plan_columns(maker, &input->schema);
    tc_aggregate_call *calls =
        tc_new_array(maker, aggregation.call_count + count, tc_aggregate_call);
    tc_sort_key *originals = tc_new_array(maker, count, tc_sort_key);
    const tc_plan *rows =
        moved && calls && originals ? justify_keys(maker, input, &aggregation, count, moved) : NULL;
    if (!rows)
        return NULL;
    for (size_t i = 0; i < aggregation.call_count; i++) {
        calls[i] = aggregation.calls[i];
        if (tc_aggregate_call_move(maker, &calls[i], moved) != TC_OK)
            return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        originals[i].column = (uint32_t)(input->schema.count + i);
        calls[aggregation.call_count++] = (tc_aggregate_call){.function = tc_aggregate_find("min"),
                                                              .arguments = &originals[i],
                                                              .argument_count = 1,
                                                              .filter = TC_NO_FILTER};
    }
    aggregation.calls = calls;
    return restore_keys(maker, tc_plan_aggregate(maker, rows, aggregation), count);
}

static bool is_interval(const tc_plan *plan, uint32_t column)
{
    return plan && plan->schema.fields[column].type.id == TC_TYPE_INTERVAL;
}

static const tc_plan *append_justified(tc_expr_maker maker, const tc_plan *input, uint32_t column)
{
    const tc_expr *key =
        tc_expr_interval_key(maker, tc_expr_column(maker, column, TC_TYPE(INTERVAL)));
    return key ? tc_plan_append(maker, input, input->schema.fields[column].name, &key, 1) : NULL;
}

/* Replaces x by min(x) OVER (PARTITION BY justify_interval(x)). */
static const tc_plan *unite_column(tc_expr_maker maker, const tc_plan *input, uint32_t column)
{
    const uint32_t width = (uint32_t)input->schema.count;
    const tc_expr **columns = tc_plan_columns(maker, &input->schema);
    uint32_t *key = tc_new_array(maker, 1, uint32_t);
    tc_sort_key *argument = tc_new_array(maker, 1, tc_sort_key);
    tc_window_call *least = tc_new_array(maker, 1, tc_window_call);
    if (!columns || !key || !argument || !least ||
        !(columns[column] = tc_expr_column(maker, width + 1, TC_TYPE(INTERVAL))))
        return NULL;
    *key = width;
    argument->column = column;
    *least = (tc_window_call){.kind = TC_WINDOW_AGGREGATE,
                              .frame.end.kind = TC_BOUND_UNBOUNDED_FOLLOWING,
                              .aggregate = {.function = tc_aggregate_find("min"),
                                            .arguments = argument,
                                            .argument_count = 1,
                                            .filter = TC_NO_FILTER},
                              .default_column = TC_NO_COLUMN,
                              .default_value.is_null = true};
    if (tc_aggregate_call_resolve(maker, &input->schema, &least->aggregate, &(tc_field){0}) !=
        TC_OK)
        return NULL;
    const tc_plan *rows = tc_plan_window(maker, append_justified(maker, input, column), key, 1,
                                         (tc_window_spec){.calls = least, .call_count = 1});
    return tc_plan_project(maker, rows, input->schema.fields, columns, width);
}

const tc_plan *tc_plan_unite_equal(tc_expr_maker maker, const tc_plan *input, const uint32_t *keys,
                                   size_t key_count)
{
    for (size_t i = 0; i < key_count; i++)
        if (is_interval(input, keys[i]))
            input = unite_column(maker, input, keys[i]);
    return input;
}

const tc_plan *tc_plan_sort_equal(tc_expr_maker maker, const tc_plan *input, tc_ordering ordering)
{
    tc_sort_key *keys = input ? tc_new_array(maker, ordering.count, tc_sort_key) : NULL;
    if (!keys)
        return NULL;
    const tc_plan *rows = input;
    for (size_t i = 0; i < ordering.count; i++) {
        keys[i] = ordering.keys[i];
        if (i + 1 == ordering.count || !is_interval(rows, keys[i].column))
            continue;
        keys[i].column = (uint32_t)rows->schema.count;
        rows = append_justified(maker, rows, ordering.keys[i].column);
    }
    const tc_plan *sorted = tc_plan_sort(maker, rows, (tc_ordering){ordering.count, keys});
    return rows == input
               ? sorted
               : tc_plan_arrange(maker, sorted, &(tc_column_range){0, input->schema.count}, 1);
}
