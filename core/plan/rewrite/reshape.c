#include "plan/rewrite/reshape.h"

const tc_plan *tc_plan_arrange(tc_expr_maker maker, const tc_plan *input,
                               const tc_column_range *ranges, size_t count)
{
    size_t width = 0;
    for (size_t i = 0; i < count; i++)
        width += ranges[i].count;
    tc_field *fields = input ? tc_new_array(maker, width, tc_field) : NULL;
    const tc_expr **columns = fields ? tc_new_array(maker, width, const tc_expr *) : NULL;
    if (!columns)
        return NULL;
    for (size_t i = 0, to = 0; i < count; i++) {
        for (size_t from = ranges[i].first; from < ranges[i].first + ranges[i].count; from++) {
            fields[to] = input->schema.fields[from];
            columns[to] = tc_expr_column(maker, (uint32_t)from, fields[to].type);
            to++;
        }
    }
    return tc_plan_project(maker, input, fields, columns, width);
}

const tc_plan *tc_plan_rotate(tc_expr_maker maker, const tc_plan *input, size_t count)
{
    if (!input)
        return NULL;
    const tc_column_range ranges[] = {{count, input->schema.count - count}, {0, count}};
    return tc_plan_arrange(maker, input, ranges, TC_COUNT(ranges));
}

const tc_plan *tc_plan_append(tc_expr_maker maker, const tc_plan *input, const char *name,
                              const tc_expr *const *expressions, size_t count)
{
    if (!input || !expressions)
        return NULL;
    const size_t width = input->schema.count;
    tc_field *fields = tc_new_array(maker, width + count, tc_field);
    const tc_expr **columns = fields ? tc_new_array(maker, width + count, const tc_expr *) : NULL;
    if (!columns)
        return NULL;
    for (uint32_t i = 0; i < width + count; i++) {
        fields[i] = i < width ? input->schema.fields[i] : (tc_field){.name = name};
        columns[i] = i < width ? tc_expr_column(maker, i, fields[i].type) : expressions[i - width];
    }
    return tc_plan_project(maker, input, fields, columns, width + count);
}

const tc_plan *tc_plan_append_nulls(tc_expr_maker maker, const tc_plan *input,
                                    const tc_schema *schema)
{
    const tc_expr **nulls = input ? tc_new_array(maker, schema->count, const tc_expr *) : NULL;
    for (size_t i = 0; nulls && i < schema->count; i++)
        nulls[i] = tc_expr_null(maker, schema->fields[i].type);
    return tc_plan_append(maker, input, "null", nulls, schema->count);
}

const tc_plan *tc_plan_mark_rows(tc_expr_maker maker, const tc_plan *input)
{
    const tc_expr *mark = input ? tc_expr_boolean(maker, true) : NULL;
    return tc_plan_append(maker, input, "found", &mark, 1);
}

const tc_expr **tc_columns_with_gap(tc_expr_maker maker, const tc_schema *schema, size_t at,
                                    size_t gap)
{
    const tc_expr **columns = tc_new_array(maker, schema->count, const tc_expr *);
    for (size_t i = 0; columns && i < schema->count; i++)
        if (!(columns[i] =
                  tc_expr_column(maker, (uint32_t)(i < at ? i : i + gap), schema->fields[i].type)))
            return NULL;
    return columns;
}
