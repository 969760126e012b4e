#include "plan/rewrite/correlated_subquery.h"

#include "plan/rewrite/dependent_join.h"
#include "plan/rewrite/reshape.h"

typedef struct {
    tc_function function;
    tc_join_kind kind;
    tc_dependent_plan plan;
} subquery_function;

/* Reached only where no plan is made of the expression. */
static tc_status refuse(const tc_call *call, tc_error *err)
{
    return tc_fail(err, TC_ERR_QUERY, "%s reads a table, so it cannot be used here",
                   call->expr->function->name);
}

/* Whether some values of its outer references may make it fail, or never end. */
static bool plan_can_fail(const tc_plan *node)
{
    bool can = node->kind == TC_PLAN_EXPAND ||
               (node->kind == TC_PLAN_FILTER && node->filter.predicate->can_fail) ||
               (node->kind == TC_PLAN_JOIN &&
                (node->join->kind == TC_JOIN_SINGLE || node->join->condition->can_fail));
    for (size_t i = 0; node->kind == TC_PLAN_PROJECT && i < node->schema.count; i++)
        can |= node->project.expressions[i]->can_fail;
    for (size_t i = 0; !can && i < node->input_count; i++)
        can = plan_can_fail(node->inputs[i]);
    return can;
}

const tc_expr *tc_expr_subquery(tc_expr_maker maker, const char *name, tc_join_kind kind,
                                const tc_plan *plan, const tc_captures *captures)
{
    subquery_function *made = plan ? tc_new_array(maker, 1, subquery_function) : NULL;
    if (!made || tc_dependent_plan_of(maker, plan, captures, &made->plan) != TC_OK)
        return NULL;
    const tc_dependent_plan *parts = &made->plan;
    if (parts->table->kind == TC_PLAN_ONE_ROW && parts->condition->kind == TC_EXPR_CONSTANT &&
        parts->condition->constant->as.boolean)
        return tc_expr_resolve_outer(maker, parts->results[0], captures, captures->values);
    const bool can_fail =
        (kind == TC_JOIN_SINGLE && !parts->takes_first) || parts->condition->can_fail ||
        parts->results[0]->can_fail ||
        (tc_plan_outer_references(parts->table, captures) && plan_can_fail(parts->table));
    made->kind = kind;
    made->function =
        (tc_function){.name = name,
                      .flags = TC_IS_SUBQUERY | TC_SEES_NULLS | (can_fail ? TC_CAN_FAIL : 0),
                      .kernel = refuse};
    const tc_expr pattern = {TC_EXPR_CALL, plan->schema.fields->type, maker.sql_position,
                             .argument_count = (uint32_t)captures->count,
                             .function = &made->function};
    return tc_expr_reapply(maker, &pattern, captures->values);
}

typedef struct lowered lowered;
struct lowered {
    const tc_expr *call, *value;
    const lowered *earlier;
};

typedef struct {
    tc_expr_maker maker;
    const tc_plan *plan;     /* the input, with a join on top for each correlated subquery so far */
    const tc_plan *filtered; /* its lower part, up to the last step that drops rows */
    const lowered *known;    /* those that are computed for every row */
} lowering;

/* Where an expression stands: as argument `index` of a node, whose earlier ones are lowered. */
typedef struct place place;
struct place {
    const tc_expr *parent;
    const tc_expr *const *arguments;
    size_t index;
    const place *outer;
};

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
            kind == TC_EXPR_COALESCE ? tc_expr_test(maker, "IS NULL", earlier)
            : kind == TC_EXPR_CASE && i + 1 == at->index
                ? earlier
                : tc_expr_test(
                      maker, "NOT",
                      tc_expr_test(maker, kind == TC_EXPR_AND ? "IS FALSE" : "IS TRUE", earlier));
    }
}

static const tc_expr *guard(tc_expr_maker maker, const place *at)
{
    size_t room = 0;
    for (const place *step = at; step; step = step->outer)
        room += step->index;
    tc_conjuncts all = {tc_new_array(maker, room, const tc_expr *), 0};
    if (!all.items)
        return NULL;
    add_guards(maker, at, &all);
    return tc_conjuncts_join(maker, all);
}

/* `at` is NULL to look it up for every row. */
static const tc_expr *add_join(lowering *self, const tc_expr *call, const tc_expr *const *arguments,
                               const place *at)
{
    const subquery_function *subquery = (const subquery_function *)call->function;
    tc_expr_maker maker = self->maker;
    maker.sql_position = call->sql_position;
    tc_outer_rows outer = {self->plan, self->filtered, arguments, guard(maker, at)};
    if (!outer.guard)
        return NULL;
    const size_t width = self->filtered->schema.count;
    unsigned sides = tc_join_sides(outer.guard, width);
    for (size_t i = 0; i < call->argument_count; i++)
        sides |= tc_join_sides(arguments[i], width);
    if (sides & TC_READS_BUILD_SIDE)
        outer.narrow_rows = self->plan;
    const tc_expr *result = NULL;
    self->plan = tc_plan_dependent_join(maker, subquery->kind, outer, &subquery->plan, &result);
    return self->plan ? result : NULL;
}

static const tc_expr *lower(lowering *self, const tc_expr *expr, const place *at)
{
    if (!expr || !expr->has_subquery)
        return expr;
    for (const lowered *known = self->known; known; known = known->earlier)
        if (tc_expr_equal(known->call, expr))
            return known->value;
    const tc_expr **arguments = tc_new_array(self->maker, expr->argument_count, const tc_expr *);
    if (!arguments)
        return NULL;
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!(arguments[i] = lower(self, expr->arguments[i], &(place){expr, arguments, i, at})))
            return NULL;
    if (expr->kind != TC_EXPR_CALL || !(expr->function->flags & TC_IS_SUBQUERY))
        return tc_expr_reapply(self->maker, expr, arguments);

    const place *guarded = expr->can_fail ? at : NULL;
    const tc_expr *value = add_join(self, expr, arguments, guarded);
    if (!value || guarded)
        return value;
    lowered *added = tc_new_array(self->maker, 1, lowered);
    if (!added)
        return NULL;
    *added = (lowered){expr, value, self->known};
    self->known = added;
    return value;
}

/* A filter treats NULL as FALSE, so of `a OR (b AND NULL)` it needs only `a`. IN has that form. */
static const tc_expr *without_null_case(const tc_expr *condition)
{
    if (condition->kind != TC_EXPR_OR || condition->argument_count != 2 ||
        condition->arguments[1]->kind != TC_EXPR_AND)
        return condition;
    const tc_expr *both = condition->arguments[1],
                  *last = both->arguments[both->argument_count - 1];
    return last->kind == TC_EXPR_CONSTANT && last->constant->is_null ? condition->arguments[0]
                                                                     : condition;
}

static bool can_go_first(const tc_expr *condition)
{
    return !condition->has_subquery && !condition->can_fail;
}

/* Makes a filter for each condition, so that rows which earlier conditions reject never reach a
 * subquery's join. */
const tc_plan *tc_plan_filter_by_subquery(tc_expr_maker maker, const tc_plan *input,
                                          const tc_expr *predicate)
{
    tc_conjuncts all, first = {0};
    if (tc_conjuncts_of(maker, predicate, first, &all) != TC_OK ||
        !(first.items = tc_new_array(maker, all.count, const tc_expr *)))
        return NULL;
    for (size_t i = 0; i < all.count; i++)
        if (can_go_first(all.items[i]))
            first.items[first.count++] = all.items[i];
    lowering self = {maker, tc_plan_filter(maker, input, tc_conjuncts_join(maker, first)), NULL,
                     NULL};
    for (size_t i = 0; self.plan && i < all.count; i++) {
        if (can_go_first(all.items[i]))
            continue;
        self.filtered = self.plan;
        const tc_expr *condition = lower(&self, without_null_case(all.items[i]), NULL);
        self.plan = tc_plan_filter(maker, self.plan, condition);
    }
    return tc_plan_arrange(maker, self.plan, &(tc_column_range){0, input->schema.count}, 1);
}

const tc_plan *tc_plan_project_subqueries(tc_expr_maker maker, const tc_plan *input,
                                          const tc_field *fields, const tc_expr *const *expressions,
                                          size_t count)
{
    lowering self = {maker, input, input, NULL};
    const tc_expr **plain = tc_new_array(maker, count, const tc_expr *);
    for (size_t i = 0; i < count; i++)
        if (!plain || !(plain[i] = lower(&self, expressions[i], NULL)))
            return NULL;
    return tc_plan_project(maker, self.plan, fields, plain, count);
}

/* The parts of an outer join's condition that hold subqueries become columns of the side that they
 * read. The input's new columns come before its own, and the build side's after. */
typedef struct {
    tc_expr_maker maker;
    size_t input_width, width; /* of the join as it was */
    const tc_expr **parts[2];
    size_t counts[2];
    size_t shift; /* the input's new columns, once they are counted */
} hoisting;

static const tc_expr *hoist(hoisting *self, const tc_expr *expr)
{
    const tc_expr_maker maker = self->maker;
    if (expr->kind == TC_EXPR_COLUMN)
        return tc_expr_column(maker, (uint32_t)(expr->column + self->shift), expr->type);
    if (!expr->has_columns)
        return expr;
    const unsigned sides = expr->has_subquery ? tc_join_sides(expr, self->input_width) : 0;
    if (expr->has_subquery && sides != TC_READS_BOTH) {
        const bool is_right = sides == TC_READS_BUILD_SIDE;
        const size_t number = self->counts[is_right]++;
        self->parts[is_right][number] =
            is_right ? tc_join_over_build_side(maker, expr, self->input_width) : expr;
        return tc_expr_column(
            maker, (uint32_t)(number + (is_right ? self->shift + self->width : 0)), expr->type);
    }
    if (expr->kind == TC_EXPR_CALL && expr->function->flags & TC_IS_SUBQUERY) {
        tc_error_set_as(maker.err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "a subquery in the ON of an outer join cannot use both of its tables");
        tc_error_hint(maker.err, "write LEFT JOIN LATERAL (SELECT ... WHERE ...) ON true");
        maker.err->sql_position = expr->sql_position;
        return NULL;
    }
    const tc_expr **arguments = tc_new_array(maker, expr->argument_count, const tc_expr *);
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!arguments || !(arguments[i] = hoist(self, expr->arguments[i])))
            return NULL;
    return tc_expr_reapply(maker, expr, arguments);
}

const tc_plan *tc_plan_join_by_subquery(tc_expr_maker maker, const tc_plan *join,
                                        const tc_expr *condition)
{
    if (!join || join->join->kind == TC_JOIN_INNER)
        return tc_plan_filter(maker, join, condition);
    hoisting self = {maker, join->inputs[0]->schema.count, .width = join->schema.count};
    if (!(self.parts[0] = tc_new_array(maker, condition->terms, const tc_expr *)) ||
        !(self.parts[1] = tc_new_array(maker, condition->terms, const tc_expr *)) ||
        !hoist(&self, condition))
        return NULL;
    self.shift = self.counts[0];
    self.counts[0] = self.counts[1] = 0;
    if (!(condition = hoist(&self, condition)))
        return NULL;
    const tc_plan *sides[2];
    for (size_t i = 0; i < 2; i++)
        if (!(sides[i] = tc_plan_append(maker, join->inputs[i], "subquery", self.parts[i],
                                        self.counts[i])))
            return NULL;
    join = tc_plan_join(maker, join->join->kind, tc_plan_rotate(maker, sides[0], self.input_width),
                        sides[1], condition);
    return tc_plan_arrange(maker, join, &(tc_column_range){self.shift, self.width}, 1);
}
