#include "plan/bind/set_operations/recursive.h"

#include "data/numeric/decimal.h"
#include "functions/expr/coerce.h"
#include "plan/bind/common.h"

/* Each widening of the columns' types may widen the recursive part's again. */
#define MOST_WIDENINGS 3

/* The query without its parentheses. */
static const tc_syntax *unwrap(const tc_syntax *node)
{
    const tc_query_syntax *query = node->query;
    const bool only_wraps = query->kind == TC_QUERY_UNION && query->items.count == 1 &&
                            !query->with.count && !query->order_by.count && !query->limit &&
                            !query->offset;
    return only_wraps ? unwrap(query->items.first) : node;
}

/* All parts of the union but the last. */
static const tc_plan *bind_anchor(tc_binder *binder, const tc_syntax *alias, const tc_syntax *node)
{
    tc_query_syntax query = *node->query;
    tc_syntax anchor = *node;
    query.items.count--;
    anchor.query = &query;
    const tc_plan *plan = tc_bind_union(binder, &anchor);
    return plan ? tc_bind_rename(binder, plan, 0, alias) : NULL;
}

/* Casts the plan's columns to the types of `fields`. A literal is cast as it was written. */
static const tc_plan *cast_columns(tc_expr_maker maker, const tc_plan *plan, const tc_field *fields)
{
    const tc_expr **columns = tc_bind_union_columns(maker, plan);
    for (size_t i = 0; columns && i < plan->schema.count; i++)
        if (!(columns[i] = tc_expr_cast(maker, columns[i], fields[i].type)))
            return NULL;
    return tc_plan_project(maker, plan, fields, columns, plan->schema.count);
}

/* Gives `fields` the types that they share with the step's columns. A decimal that only gains whole
 * digits stays at the last attempt, since a running sum would gain one every time. */
static tc_status widen(tc_expr_maker maker, tc_field *fields, const tc_plan *step, bool is_last,
                       bool *has_changed)
{
    const tc_expr **columns = tc_bind_union_columns(maker, step);
    *has_changed = false;
    if (!columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < step->schema.count; i++) {
        const tc_expr *own = tc_expr_column(maker, 0, fields[i].type);
        tc_unifier unifier = {0};
        if (!own)
            return TC_ERR_MEMORY;
        TC_TRY(tc_unifier_require(&unifier, own, "UNION", maker.err));
        TC_TRY(tc_unifier_require(&unifier, columns[i], "UNION", maker.err));
        const tc_type type = tc_unifier_result(&unifier);
        if (tc_type_equal(type, own->type) ||
            (is_last && tc_type_is_decimal(type) && tc_type_is_decimal(own->type) &&
             type.scale == own->type.scale))
            continue;
        if (is_last)
            return tc_fail_as(maker.err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                              "the type of \"%s\" widens with every step of the recursion: cast it",
                              fields[i].name);
        fields[i].type = type;
        *has_changed = true;
    }
    return TC_OK;
}

/* NULL without an error if the last part does not read the query's own rows. */
static tc_status bind_recursion(tc_binder *binder, const tc_syntax *alias, const tc_syntax *node,
                                tc_cte *own, const tc_plan **out)
{
    const tc_expr_maker maker = tc_maker_at(binder, alias);
    const tc_plan *anchor = bind_anchor(binder, alias, node), *step = NULL;
    if (!anchor)
        return binder->err->status;
    tc_schema schema = anchor->schema;
    bool has_changed = true;
    for (unsigned attempt = 0; has_changed; attempt++) {
        tc_field *fields = tc_bind_array(binder, schema.count, tc_field);
        if (!fields || !(own->plan = tc_plan_working_table(maker, schema)) ||
            !(step = tc_bind_relation(binder, node->query->items.last)))
            return binder->err->status;
        if (!own->is_used)
            return TC_OK;
        TC_TRY(tc_bind_check_width(binder, node->query->items.last, "UNION", schema.count,
                                   step->schema.count));
        schema.fields = memcpy(fields, schema.fields, schema.count * sizeof *fields);
        const tc_status status =
            widen(maker, fields, step, attempt == MOST_WIDENINGS, &has_changed);
        binder->blames_types = status != TC_OK;
        TC_TRY(status);
    }
    *out = tc_plan_recursive_union(maker, cast_columns(maker, anchor, schema.fields),
                                   cast_columns(maker, step, schema.fields), own->plan,
                                   node->query->is_distinct_set);
    return *out ? TC_OK : binder->err->status;
}

const tc_plan *tc_bind_recursive(tc_binder *binder, const tc_syntax *alias, tc_cte *own)
{
    const tc_syntax *node = unwrap(alias->operands.first);
    const tc_query_syntax *query = node->query;
    const tc_plan *plan = NULL;
    if (query->kind == TC_QUERY_UNION && query->set_operation == TC_SET_UNION &&
        query->items.count > 1 && !query->with.count && !query->order_by.count && !query->limit &&
        !query->offset && bind_recursion(binder, alias, node, own, &plan) != TC_OK)
        return tc_bind_failed(binder, alias);
    own->plan = NULL;
    return plan ? plan : tc_bind_relation(binder, alias);
}
