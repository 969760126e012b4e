#include "exec/stored/look_ahead.h"

#include "exec/execute.h"
#include "exec/operators/operators.h"

const tc_plan *tc_look_ahead_input(const tc_plan *input, const tc_condition *condition,
                                   tc_arena *arena, tc_error *err)
{
    struct {
        tc_plan node;
        const tc_plan *input;
    } *copy = tc_arena_alloc(arena, 1, sizeof *copy, err);
    if (!copy)
        return NULL;
    copy->node = *input;
    if (copy->node.kind == TC_PLAN_SCAN) {
        copy->node.scan.condition = condition;
        return &copy->node;
    }
    copy->node.inputs = &copy->input;
    copy->input = tc_look_ahead_input(input->inputs[0], condition, arena, err);
    return copy->input ? &copy->node : NULL;
}

static tc_plan limit_of(const tc_plan *node, uint64_t offset, uint64_t count)
{
    return (tc_plan){TC_PLAN_LIMIT, node->schema, .limit = {offset, count}};
}

tc_status tc_look_ahead(tc_context *context, const tc_plan *sort, const tc_plan *input,
                        uint64_t most, tc_arena *arena, tc_value *out, bool *is_found,
                        tc_error *err)
{
    const uint64_t wanted = sort->sort.wanted;
    const tc_plan first = limit_of(input, 0, most), last = limit_of(input, wanted - 1, 1);
    tc_context apart = tc_context_apart(context);
    apart.threads = 1;
    tc_source *rows;
    TC_TRY(tc_execute_open(&apart, input, NULL, &rows, err));
    TC_TRY(tc_limit_open(&apart, &first, rows, &rows, err));
    TC_TRY(tc_sort_open(&apart, sort, wanted, rows, &rows, err));
    TC_TRY(tc_limit_open(&apart, &last, rows, &rows, err));
    tc_cursor *cursor = NULL;
    const tc_batch *row = NULL;
    tc_status status = rows->open_cursor(rows, &cursor, err);
    if (status == TC_OK)
        status = cursor->next(cursor, &row, err);
    *is_found = status == TC_OK && row;
    if (*is_found) {
        *out = tc_value_at(&row->columns[sort->sort.ordering.keys->column], 0);
        if (tc_type_is_variable(out->type))
            status = tc_strings_keep(&out->as.string, 1, arena, err);
    }
    tc_cursor_destroy(cursor);
    tc_source_destroy(rows);
    context->counters.pages_read += apart.counters.pages_read;
    return status;
}
