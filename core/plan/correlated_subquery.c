#include "plan/correlated_subquery.h"

#include "plan/aggregate.h"

#define new_array(maker, count, type) \
    ((type *)tc_arena_alloc((maker).arena, count, sizeof(type), (maker).err))

typedef struct {
    tc_function function;
    tc_correlated_subquery subquery;
} subquery_function;

/* Reached only where no plan is made of the expression. */
static tc_status refuse(const tc_call *call, tc_error *err)
{
    return tc_fail(err, TC_ERR_QUERY, "%s reads a table, so it cannot be used here",
                   call->expr->function->name);
}

const tc_expr *tc_expr_subquery(tc_expr_maker maker, tc_correlated_subquery subquery,
                                const tc_expr *const *arguments, size_t count)
{
    subquery_function *made = new_array(maker, 1, subquery_function);
    if (!made)
        return NULL;
    const bool can_fail = subquery.kind == TC_JOIN_SINGLE || subquery.condition->can_fail ||
                          subquery.result->can_fail;
    *made =
        (subquery_function){{.name = subquery.name,
                             .flags = TC_IS_SUBQUERY | TC_SEES_NULLS | (can_fail ? TC_CAN_FAIL : 0),
                             .kernel = refuse},
                            subquery};
    const tc_expr pattern = {TC_EXPR_CALL, subquery.result->type, maker.sql_position,
                             .argument_count = (uint32_t)count, .function = &made->function};
    return tc_expr_reapply(maker, &pattern, arguments);
}

typedef struct lowered lowered;
struct lowered {
    const tc_expr *call, *value;
    const lowered *earlier;
};

typedef struct {
    tc_expr_maker maker;
    const tc_plan *plan;  /* the input, with a join on top for each correlated subquery so far */
    const lowered *known; /* those that are computed for every row */
} lowering;

/* Where an expression stands: as argument `index` of a node, whose earlier ones are lowered. */
typedef struct place place;
struct place {
    const tc_expr *parent;
    const tc_expr *const *arguments;
    size_t index;
    const place *outer;
};

static const tc_expr *test(tc_expr_maker maker, const char *name, const tc_expr *value)
{
    return tc_expr_call(maker, name, &value, 1);
}

/* Appends what must hold for evaluation to get to that place, from the outside in. */
static void add_guards(tc_expr_maker maker, const place *at, tc_conjuncts *out)
{
    if (!at)
        return;
    add_guards(maker, at->outer, out);
    const tc_expr_kind kind = at->parent->kind;
    for (size_t i = 0; kind >= TC_EXPR_AND && i < at->index; i += kind == TC_EXPR_CASE ? 2 : 1) {
        const tc_expr *earlier = at->arguments[i];
        out->items[out->count++] =
            kind == TC_EXPR_COALESCE ? test(maker, "IS NULL", earlier)
            : kind == TC_EXPR_CASE && i + 1 == at->index
                ? earlier
                : test(maker, "NOT",
                       test(maker, kind == TC_EXPR_AND ? "IS FALSE" : "IS TRUE", earlier));
    }
}

static const tc_expr *guard(tc_expr_maker maker, const place *at, const tc_expr *condition)
{
    size_t room = 1;
    for (const place *step = at; step; step = step->outer)
        room += step->index;
    tc_conjuncts all = {new_array(maker, room, const tc_expr *), 0};
    if (!all.items)
        return NULL;
    add_guards(maker, at, &all);
    all.items[all.count++] = condition;
    return tc_conjuncts_join(maker, all);
}

/* The table with one more column, which is NULL after the join only where no row was found. */
static const tc_plan *mark_rows(tc_expr_maker maker, const tc_plan *table)
{
    const size_t count = table->schema.count;
    tc_field *fields = new_array(maker, count + 1, tc_field);
    const tc_expr **columns = fields ? new_array(maker, count + 1, const tc_expr *) : NULL;
    if (!columns)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        fields[i] = table->schema.fields[i];
        columns[i] = tc_expr_column(maker, i, fields[i].type);
    }
    fields[count].name = "found";
    columns[count] = tc_conjuncts_join(maker, (tc_conjuncts){0});
    return tc_plan_project(maker, table, fields, columns, count + 1);
}

/* `at` is NULL to look it up for every row. */
static const tc_expr *add_join(lowering *self, const tc_expr *call, const tc_expr *const *arguments,
                               const place *at)
{
    const tc_correlated_subquery *subquery = &((const subquery_function *)call->function)->subquery;
    tc_expr_maker maker = self->maker;
    maker.sql_position = call->sql_position;
    const uint32_t first = (uint32_t)self->plan->schema.count;
    const uint32_t width = (uint32_t)subquery->table->schema.count;
    const tc_expr **columns = new_array(maker, width + call->argument_count, const tc_expr *);
    for (uint32_t i = 0; i < width + call->argument_count; i++)
        if (!columns ||
            !(columns[i] = i < width ? tc_expr_column(maker, first + i,
                                                      subquery->table->schema.fields[i].type)
                                     : arguments[i - width]))
            return NULL;
    const tc_expr *condition = tc_expr_substitute(maker, subquery->condition, columns);
    self->plan = tc_plan_join(maker, subquery->kind, self->plan, mark_rows(maker, subquery->table),
                              guard(maker, at, condition));
    if (!self->plan)
        return NULL;
    const tc_expr *result = tc_expr_substitute(maker, subquery->result, columns);
    if (subquery->result->kind == TC_EXPR_COLUMN && subquery->result->column < width)
        return result;
    return tc_plan_only_if(maker, tc_expr_column(maker, first + width, TC_TYPE(BOOLEAN)), result);
}

static const tc_expr *lower(lowering *self, const tc_expr *expr, const place *at)
{
    if (!expr || !expr->has_subquery)
        return expr;
    for (const lowered *known = self->known; known; known = known->earlier)
        if (tc_expr_equal(known->call, expr))
            return known->value;
    const tc_expr **arguments = new_array(self->maker, expr->argument_count, const tc_expr *);
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!arguments ||
            !(arguments[i] = lower(self, expr->arguments[i], &(place){expr, arguments, i, at})))
            return NULL;
    if (expr->kind != TC_EXPR_CALL || !(expr->function->flags & TC_IS_SUBQUERY))
        return tc_expr_reapply(self->maker, expr, arguments);

    const place *guarded = expr->can_fail ? at : NULL;
    const tc_expr *value = add_join(self, expr, arguments, guarded);
    if (!value || guarded)
        return value;
    lowered *added = new_array(self->maker, 1, lowered);
    if (!added)
        return NULL;
    *added = (lowered){expr, value, self->known};
    self->known = added;
    return value;
}

/* Makes a filter for each condition, so that rows which earlier conditions reject never reach a
 * subquery's join. */
const tc_plan *tc_plan_filter_by_subquery(tc_expr_maker maker, const tc_plan *input,
                                          const tc_expr *predicate)
{
    lowering self = {maker, input, NULL};
    tc_conjuncts all;
    if (tc_conjuncts_of(maker, predicate, (tc_conjuncts){0}, &all) != TC_OK)
        return NULL;
    for (size_t i = 0; i < all.count; i++) {
        const tc_expr *condition = lower(&self, all.items[i], NULL);
        if (!(self.plan = tc_plan_filter(maker, self.plan, condition)))
            return NULL;
    }
    return tc_plan_project(maker, self.plan, input->schema.fields,
                           tc_plan_columns(maker, &input->schema), input->schema.count);
}

const tc_plan *tc_plan_project_subqueries(tc_expr_maker maker, const tc_plan *input,
                                          const tc_field *fields, const tc_expr *const *expressions,
                                          size_t count)
{
    lowering self = {maker, input, NULL};
    const tc_expr **plain = new_array(maker, count, const tc_expr *);
    for (size_t i = 0; i < count; i++)
        if (!plain || !(plain[i] = lower(&self, expressions[i], NULL)))
            return NULL;
    return tc_plan_project(maker, self.plan, fields, plain, count);
}
