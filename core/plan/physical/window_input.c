#include "plan/physical/window_input.h"

#include "plan/window.h"

bool tc_window_follows_time(const tc_plan *node)
{
    const tc_table_call *call = &node->table_function.call;
    const tc_ordering order = call->window->order;
    const tc_type time = call->input->fields[node->table_function.binding.payload[0]].type;
    bool follows =
        tc_type_of(time)->family == TC_FAMILY_TIME || tc_type_of(time)->family == TC_FAMILY_INTEGER;
    /* A NULL time is not read from chunks, wherever it belongs. */
    for (size_t i = 0; i < order.count; i++)
        follows &= !order.keys[i].descending && (i == 0 || !order.keys[i].nulls_first);
    return follows;
}

/* The number of plain columns that the projection begins with, if the others read only those. */
static size_t count_plain(const tc_plan *project)
{
    const tc_expr *const *values = project->project.expressions;
    bool is_passed[TC_MAX_COLUMNS] = {false}, is_read[TC_MAX_COLUMNS] = {false};
    size_t count = 0;
    for (; count < project->schema.count && values[count]->kind == TC_EXPR_COLUMN; count++)
        is_passed[values[count]->column] = true;
    for (size_t i = count; i < project->schema.count; i++)
        tc_expr_mark_columns(values[i], is_read);
    for (size_t i = 0; i < project->inputs[0]->schema.count; i++)
        if (is_read[i] && !is_passed[i])
            return 0;
    return count;
}

const tc_plan *tc_plain_window_find(const tc_plan *node, tc_plain_window *out)
{
    const tc_table_call *call = &node->table_function.call;
    const tc_table_call_binding *binding = &node->table_function.binding;
    const tc_plan *project = node->inputs[0];
    if (project->kind == TC_PLAN_EXCHANGE)
        project = project->inputs[0];
    if (!call->window || project->kind != TC_PLAN_PROJECT)
        return NULL;
    const size_t plain = count_plain(project);
    size_t payload = 0;
    while (payload < binding->payload_count && binding->payload[payload] < plain)
        payload++;
    bool fits = plain < project->schema.count && payload >= TC_MAX(call->window->order.count, 1);
    for (size_t i = 0; i < call->key_count; i++)
        fits &= call->keys[i] < plain;
    if (!fits)
        return NULL;
    *out = (tc_plain_window){*node, *project, &out->project};
    out->project.schema.count = plain;
    out->call.inputs = &out->input;
    out->call.table_function.call.input = &out->project.schema;
    out->call.table_function.binding.payload_count = payload;
    return project;
}
