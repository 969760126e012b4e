#include "plan/rewrite/interval_keys.h"

#include "plan/rewrite/reshape.h"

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
