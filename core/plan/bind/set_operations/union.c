/* Binds UNION, INTERSECT and EXCEPT, and VALUES, which is a union of single rows. All are a UNION
 * ALL at heart. Above it an aggregate drops the repeats, or counts how often each part has each
 * row. So they spill and run on workers as any GROUP BY does. */
#include <stdio.h>

#include "functions/expr/coerce.h"
#include "plan/aggregate.h"
#include "plan/bind/common.h"
#include "plan/rewrite/interval_keys.h"
#include "plan/rewrite/reshape.h"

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

const tc_expr **tc_bind_union_columns(tc_expr_maker maker, const tc_plan *part)
{
    const tc_expr **columns = tc_plan_columns(maker, &part->schema);
    for (size_t i = 0; columns && part->kind == TC_PLAN_PROJECT && i < part->schema.count; i++)
        if (part->project.expressions[i]->is_untyped || part->project.expressions[i]->numeral)
            columns[i] = part->project.expressions[i];
    return columns;
}

tc_status tc_bind_check_width(tc_binder *binder, const tc_syntax *part, const char *place,
                              size_t wanted, size_t count)
{
    return count == wanted
               ? TC_OK
               : tc_refuse_status_as(binder, part, TC_SQLSTATE_SYNTAX_ERROR,
                                     "the parts of %s differ in their columns: %zu, then %zu",
                                     place, wanted, count);
}

static tc_status bind_branch(tc_binder *binder, const tc_syntax *query, branch *out)
{
    const tc_plan *plan = tc_bind_relation(binder, query);
    if (!plan)
        return binder->err->status;
    TC_TRY(tc_bind_count_columns(binder, query, plan->schema.count));
    *out =
        (branch){plan, tc_bind_union_columns(tc_maker_at(binder, query), plan), plan->schema.count};
    return out->columns ? TC_OK : TC_ERR_MEMORY;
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

/* The distinct rows of two parts, each with its number of copies in the first and in the second. */
static const tc_plan *count_copies(tc_expr_maker maker, const tc_plan **parts)
{
    const uint32_t width = (uint32_t)parts[0]->schema.count;
    tc_aggregate_call calls[2];
    for (uint32_t i = 0; i < 2; i++) {
        const tc_expr *is_in[] = {tc_expr_boolean(maker, i == 0), tc_expr_boolean(maker, i == 1)};
        parts[i] = tc_plan_append(maker, tc_plan_append(maker, parts[i], "first", is_in, 1),
                                  "second", is_in + 1, 1);
        calls[i] = (tc_aggregate_call){tc_aggregate_find("count"), .filter = width + i};
    }
    return tc_plan_group_equal(maker, tc_plan_union(maker, parts, 2),
                               (tc_aggregation){width, .calls = calls, .call_count = 2});
}

static const tc_plan *intersect_or_except(tc_expr_maker maker, const tc_query_syntax *query,
                                          const tc_plan **parts)
{
    const tc_column_range values = {0, parts[0]->schema.count};
    const tc_plan *plan = count_copies(maker, parts);
    const tc_expr **counts = plan ? tc_plan_columns(maker, &plan->schema) : NULL;
    const tc_expr *one = tc_expr_constant(maker, &(tc_value){TC_TYPE(INT64), .as.int64 = 1});
    if (!counts)
        return NULL;
    counts += values.count;
    const tc_expr *copies =
        query->set_operation == TC_SET_INTERSECT
            ? tc_expr_call(maker, "least", counts, 2)
            : tc_expr_binary(maker, "-", query->is_distinct_set ? one : counts[0], counts[1]);
    if (query->is_distinct_set) {
        plan = tc_plan_filter(maker, plan, tc_expr_binary(maker, ">=", copies, one));
    } else {
        plan = tc_plan_append(maker, plan, "copies", (const tc_expr *[]){one, copies}, 2);
        plan = tc_plan_expand(maker, plan, tc_srf_find("generate_series"), 2, false);
    }
    return tc_plan_arrange(maker, plan, &values, 1);
}

static const char *name_operation(const tc_query_syntax *query)
{
    static const char *const names[][2] = {
        {"UNION ALL", "UNION"}, {"INTERSECT ALL", "INTERSECT"}, {"EXCEPT ALL", "EXCEPT"}};
    return query->kind == TC_QUERY_VALUES ? "VALUES"
                                          : names[query->set_operation][query->is_distinct_set];
}

const tc_plan *tc_bind_union(tc_binder *binder, const tc_syntax *node)
{
    const tc_syntax_list items = node->query->items;
    const bool is_values = node->query->kind == TC_QUERY_VALUES;
    const char *place = name_operation(node->query);
    if (!is_values && items.count == 1)
        return tc_bind_relation(binder, items.first);
    branch *branches = tc_bind_array(binder, items.count, branch);
    const tc_plan **inputs = branches ? tc_bind_array(binder, items.count, const tc_plan *) : NULL;
    if (!inputs)
        return NULL;
    const tc_syntax *item = items.first;
    for (size_t i = 0; i < items.count; i++, item = item->next)
        if ((is_values ? bind_row : bind_branch)(binder, item, &branches[i]) != TC_OK ||
            tc_bind_check_width(binder, item, place, branches->count, branches[i].count) != TC_OK)
            return NULL;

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
    if (node->query->set_operation != TC_SET_UNION)
        return intersect_or_except(maker, node->query, inputs);
    const tc_plan *all = tc_plan_union(maker, inputs, items.count);
    return node->query->is_distinct_set
               ? tc_plan_group_equal(maker, all, (tc_aggregation){.key_count = width})
               : all;
}
