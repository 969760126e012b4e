/* Binds UNION ALL, and VALUES, which is a union of single rows. */
#include <stdio.h>

#include "functions/expr/coerce.h"
#include "plan/bind/common.h"
#include "plan/bind/refuse.h"

/* A branch as a projection that is not made yet, so that its literals can take the union's types.
 */
typedef struct {
    const tc_plan *input;
    const tc_expr **columns;
    size_t count;
} branch;

static tc_status bind_row(tc_binder *binder, const tc_syntax *row, branch *out)
{
    out->input = tc_plan_one_row(tc_maker_at(binder, row));
    if (!out->input ||
        !(out->columns = tc_bind_array(binder, row->operands.count, const tc_expr *)))
        return TC_ERR_MEMORY;
    const tc_scope scope = {.name = "each of VALUES"};
    for (const tc_syntax *value = row->operands.first; value; value = value->next)
        if (!(out->columns[out->count++] = tc_bind_expression(binder, &scope, value)))
            return binder->err->status;
    return TC_OK;
}

static tc_status bind_branch(tc_binder *binder, const tc_syntax *query, branch *out)
{
    const tc_plan *plan = tc_bind_relation(binder, query);
    if (!plan)
        return binder->err->status;
    TC_TRY(tc_bind_count_columns(binder, query, plan->schema.count));
    *out = (branch){plan, tc_plan_columns(tc_maker_at(binder, query), &plan->schema),
                    plan->schema.count};
    if (!out->columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; plan->kind == TC_PLAN_PROJECT && i < out->count; i++)
        if (plan->project.expressions[i]->is_untyped || plan->project.expressions[i]->numeral)
            out->columns[i] = plan->project.expressions[i];
    return TC_OK;
}

static tc_status unify_column(tc_binder *binder, const tc_syntax *node, branch *branches,
                              size_t column, const char *place)
{
    const size_t count = node->query->items.count;
    tc_unifier unifier = {0};
    for (size_t i = 0; i < count; i++)
        TC_TRY(tc_unifier_require(&unifier, branches[i].columns[column], place, binder->err));
    for (size_t i = 0; i < count; i++) {
        const tc_expr **value = &branches[i].columns[column];
        /* A literal stays one, in case an INSERT gives it another type. */
        if ((*value)->numeral && tc_unifier_result(&unifier).id == TC_TYPE_DOUBLE)
            continue;
        if (!(*value =
                  tc_expr_cast(tc_maker_at(binder, node), *value, tc_unifier_result(&unifier))))
            return binder->err->status;
    }
    return TC_OK;
}

static const tc_field *number_columns(tc_binder *binder, size_t count)
{
    typedef struct {
        char text[32];
    } name;
    name *names = tc_bind_array(binder, count, name);
    tc_field *fields = names ? tc_bind_array(binder, count, tc_field) : NULL;
    for (size_t i = 0; fields && i < count; i++) {
        snprintf(names[i].text, sizeof names[i].text, "column%zu", i + 1);
        fields[i].name = names[i].text;
    }
    return fields;
}

const tc_plan *tc_bind_union(tc_binder *binder, const tc_syntax *node)
{
    const tc_syntax_list items = node->query->items;
    const bool is_values = node->query->kind == TC_QUERY_VALUES;
    const char *place = is_values ? "VALUES" : "UNION ALL";
    if (!is_values && items.count == 1)
        return tc_bind_relation(binder, items.first);
    branch *branches = tc_bind_array(binder, items.count, branch), *next = branches;
    const tc_plan **inputs = branches ? tc_bind_array(binder, items.count, const tc_plan *) : NULL;
    if (!inputs)
        return NULL;
    for (const tc_syntax *item = items.first; item; item = item->next, next++) {
        if ((is_values ? bind_row : bind_branch)(binder, item, next) != TC_OK)
            return NULL;
        if (next->count != branches->count)
            return tc_refuse_as(binder, item, TC_SQLSTATE_SYNTAX_ERROR,
                                "the parts of %s differ in their columns: %zu, then %zu", place,
                                branches->count, next->count);
    }

    const size_t width = branches->count;
    for (size_t column = 0; column < width; column++) {
        if (unify_column(binder, node, branches, column, place) != TC_OK) {
            binder->blames_types = !is_values;
            return NULL;
        }
    }
    const tc_expr_maker maker = tc_maker_at(binder, node);
    const tc_field *fields =
        is_values ? number_columns(binder, width) : branches->input->schema.fields;
    for (size_t i = 0; i < items.count; i++)
        if (!fields || !(inputs[i] = tc_plan_project(maker, branches[i].input, fields,
                                                     branches[i].columns, width)))
            return NULL;
    return tc_plan_union(maker, inputs, items.count);
}
