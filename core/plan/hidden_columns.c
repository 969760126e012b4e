#include "plan/hidden_columns.h"

tc_status tc_bind_hide(tc_binder *binder, tc_hidden_column column)
{
    tc_hidden_column *kept = tc_bind_array(binder, 1, tc_hidden_column);
    if (!kept)
        return TC_ERR_MEMORY;
    *kept = column;
    kept->earlier = binder->hidden;
    binder->hidden = kept;
    return TC_OK;
}

const tc_hidden_column *tc_bind_find_hidden(const tc_binder *binder, const tc_field *field)
{
    const tc_hidden_column *found = binder->hidden;
    while (found && found->name != field->name)
        found = found->earlier;
    return found;
}

const tc_plan *tc_bind_drop_hidden(tc_binder *binder, const tc_syntax *at, const tc_plan *plan)
{
    size_t count = plan ? plan->schema.count : 0;
    while (count > 0 && tc_bind_find_hidden(binder, &plan->schema.fields[count - 1]))
        count--;
    if (!plan || count == plan->schema.count)
        return plan;
    const tc_expr_maker maker = tc_maker_at(binder, at);
    return tc_plan_project(maker, plan, plan->schema.fields, tc_plan_columns(maker, &plan->schema),
                           count);
}

const tc_expr *tc_bind_states(tc_binder *binder, const tc_scope *scope, const tc_syntax *call,
                              const tc_aggregate **combiner)
{
    const tc_syntax *argument = call->operands.first;
    if (call->operands.count == 1 && !call->call.is_distinct &&
        (argument->kind == TC_SYNTAX_NAME || argument->kind == TC_SYNTAX_FIELD)) {
        const tc_expr *shown = tc_bind_expression(binder, scope, argument);
        if (!shown)
            return NULL;
        for (uint32_t i = shown->column + 1;
             shown->kind == TC_EXPR_COLUMN && i < scope->schema->count; i++) {
            const tc_hidden_column *state = tc_bind_find_hidden(binder, &scope->schema->fields[i]);
            if (!state || !state->combiner || state->distance != i - shown->column)
                continue;
            *combiner = state->combiner;
            binder->stays_local = true;
            return tc_expr_column(tc_maker_at(binder, call), i, TC_STATE_TYPE);
        }
    }
    (void)tc_refuse(binder, call, "combine takes one bare aggregate column of a continuous view");
    tc_error_hint(
        binder->err,
        "FROM must name the view itself, and the column must be just an aggregate's call");
    return NULL;
}
