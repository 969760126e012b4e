/* Decorrelation, after Neumann and Kemper, "Unnesting Arbitrary Queries" (2015). The domain is the
 * set of distinct values that the outer references take. Each uncorrelated part of the subquery is
 * paired with the domain, whose columns then travel upward as every node's last ones, and stand in
 * for the references. Aggregates and windows also group by them, a LIMIT counts for each of their
 * values, and joins match them. Pushdown later turns the pairing and the conditions above it into
 * hash joins.
 *
 * The domain is kept small by taking whole terms that read only outer references: for
 * date_trunc('day', outer.time) it has a row for each day, and not for each time.
 *
 * Invariant: the rows of one domain value keep the order that the subquery would give them. */
#include "plan/rewrite/decorrelate.h"

#include "plan/aggregate.h"
#include "plan/rewrite/reshape.h"
#include "plan/window.h"

/* Half of them are left for bare references. */
#define MOST_TERMS (2 * TC_MAX_CAPTURES)

/* Within the step of a recursion, its working table has the domain's columns too. */
typedef struct recursion recursion;
struct recursion {
    const tc_plan *table, *widened;
    const recursion *outer;
};

typedef struct {
    tc_expr_maker maker;
    const tc_captures *captures;
    const recursion *recursion; /* the innermost; usually NULL */
    /* Every outer reference in the plan lies in one of these. */
    const tc_expr *terms[MOST_TERMS];
    const tc_expr *values[MOST_TERMS]; /* the same, over the domain's columns */
    size_t term_count;
    const tc_plan *domain;
    size_t width;                        /* of the domain */
    const tc_expr *keys[2 * MOST_TERMS]; /* its columns, in terms of the references */
} decorrelation;

static size_t find_term(const decorrelation *self, const tc_expr *expr)
{
    size_t i = expr->has_columns ? self->term_count : 0;
    while (i < self->term_count && !tc_expr_equal(self->terms[i], expr))
        i++;
    return i;
}

/* A term is computed for every outer row, so as a rule it must be one that cannot fail. */
static void collect_terms(decorrelation *self, const tc_expr *expr, bool may_fail)
{
    if (!tc_expr_outer_references(expr, self->captures) || find_term(self, expr) < self->term_count)
        return;
    if (expr->argument_count == 0 || (!expr->has_columns && (may_fail || !expr->can_fail) &&
                                      self->term_count < MOST_TERMS - TC_MAX_CAPTURES)) {
        self->terms[self->term_count++] = expr;
        return;
    }
    for (size_t i = 0; i < expr->argument_count; i++)
        collect_terms(self, expr->arguments[i], false);
}

/* The arguments of an equality are computed for every row, as a join's keys are, unless an earlier
 * condition on outer references may be guarding them. */
static void collect_in_condition(decorrelation *self, const tc_expr *expr, bool *is_guarded)
{
    const bool is_equality = expr->kind == TC_EXPR_CALL && strcmp(expr->function->name, "=") == 0;
    if (expr->kind == TC_EXPR_AND) {
        for (size_t i = 0; i < expr->argument_count; i++)
            collect_in_condition(self, expr->arguments[i], is_guarded);
    } else if (is_equality && expr->has_columns) {
        collect_terms(self, expr->arguments[0], !*is_guarded);
        collect_terms(self, expr->arguments[1], !*is_guarded);
    } else {
        collect_terms(self, expr, false);
        *is_guarded |= tc_expr_outer_references(expr, self->captures) != 0;
    }
}

static void collect_in_plan(decorrelation *self, const tc_plan *node, bool *is_guarded)
{
    for (size_t i = 0; i < node->input_count; i++)
        collect_in_plan(self, node->inputs[i], is_guarded);
    if (node->kind == TC_PLAN_FILTER)
        collect_in_condition(self, node->filter.predicate, is_guarded);
    if (node->kind == TC_PLAN_JOIN)
        collect_in_condition(self, node->join->condition, is_guarded);
    for (size_t i = 0; node->kind == TC_PLAN_PROJECT && i < node->schema.count; i++)
        collect_terms(self, node->project.expressions[i], false);
}

static const tc_expr *add_key(decorrelation *self, const tc_expr *key)
{
    self->keys[self->width] = key;
    return key ? tc_expr_column(self->maker, (uint32_t)self->width++, key->type) : NULL;
}

/* Values that are equal but can be told apart must stay apart in the domain: -0 and 0, or one day
 * and 24 hours. */
static const tc_expr *add_keys_of(decorrelation *self, const tc_expr *term)
{
    const tc_expr_maker maker = self->maker;
    const tc_family family = tc_type_of(term->type)->family;
    if (family != TC_FAMILY_FLOAT && family != TC_FAMILY_INTERVAL)
        return add_key(self, term);
    const tc_expr *text = tc_expr_cast(maker, term, TC_TYPE(STRING));
    if (family == TC_FAMILY_INTERVAL)
        return tc_expr_cast(maker, add_key(self, text), term->type);
    const tc_expr *minus_zero = tc_expr_cast(maker, tc_expr_untyped(maker, "-0"), term->type);
    const tc_expr *is_minus_zero = tc_expr_logic(
        maker, TC_EXPR_AND, tc_expr_binary(maker, "=", term, minus_zero),
        tc_expr_binary(maker, "=", text, tc_expr_cast(maker, minus_zero, TC_TYPE(STRING))));
    const tc_expr *number = add_key(self, term);
    const tc_expr *parts[] = {add_key(self, is_minus_zero), minus_zero, number};
    return tc_expr_form(maker, TC_EXPR_CASE, parts, TC_COUNT(parts));
}

static const tc_plan *make_domain(decorrelation *self, const tc_plan *outer,
                                  const tc_expr *const *arguments)
{
    const tc_expr_maker maker = self->maker;
    for (size_t i = 0; i < self->term_count; i++)
        if (!(self->values[i] = add_keys_of(self, self->terms[i])))
            return NULL;
    tc_field *fields = tc_new_array(maker, self->width, tc_field);
    const tc_expr **keys = fields ? tc_new_array(maker, self->width, const tc_expr *) : NULL;
    for (size_t i = 0; keys && i < self->width; i++) {
        fields[i].name = "outer value";
        keys[i] = tc_expr_resolve_outer(maker, self->keys[i], self->captures, arguments);
    }
    return tc_plan_aggregate(maker, tc_plan_project(maker, outer, fields, keys, self->width),
                             (tc_aggregation){.key_count = self->width});
}

static const tc_expr **domain_columns(const decorrelation *self, size_t first)
{
    return tc_columns_with_gap(self->maker, &self->domain->schema, 0, first);
}

/* For rows whose domain columns begin at `first`. */
static const tc_expr *resolve(const decorrelation *self, const tc_expr *expr, size_t first)
{
    if (!expr || !tc_expr_outer_references(expr, self->captures))
        return expr;
    const size_t term = find_term(self, expr);
    const tc_expr **parts = term < self->term_count
                                ? domain_columns(self, first)
                                : tc_new_array(self->maker, expr->argument_count, const tc_expr *);
    if (!parts)
        return NULL;
    if (term < self->term_count)
        return tc_expr_substitute(self->maker, self->values[term], parts);
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!(parts[i] = resolve(self, expr->arguments[i], first)))
            return NULL;
    return tc_expr_reapply(self->maker, expr, parts);
}

/* Whether `keys` are the values of the domain columns that begin at `first`. */
static const tc_expr *match_keys(const decorrelation *self, const tc_expr *const *keys,
                                 size_t first)
{
    const tc_expr **tests = keys ? domain_columns(self, first) : NULL;
    for (size_t i = 0; tests && i < self->width; i++)
        tests[i] = tc_expr_test(self->maker, "NOT",
                                tc_expr_binary(self->maker, "IS DISTINCT FROM", keys[i], tests[i]));
    return tests ? tc_expr_form(self->maker, TC_EXPR_AND, tests, self->width) : NULL;
}

static const tc_plan *refuse(const decorrelation *self, const char *what)
{
    tc_error_set_as(self->maker.err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "%s is not supported over rows that depend on an outer query", what);
    tc_error_hint(self->maker.err, "compute it in a subquery in FROM, and join with that");
    self->maker.err->sql_position = self->maker.sql_position;
    return NULL;
}

static const tc_plan *find_widened(const decorrelation *self, const tc_plan *node)
{
    const recursion *at = self->recursion;
    while (at && at->table != node)
        at = at->outer;
    return at ? at->widened : NULL;
}

static bool reads_widened(const decorrelation *self, const tc_plan *node)
{
    bool reads = find_widened(self, node) != NULL;
    for (size_t i = 0; self->recursion && !reads && i < node->input_count; i++)
        reads = reads_widened(self, node->inputs[i]);
    return reads;
}

static bool is_correlated(const decorrelation *self, const tc_plan *node)
{
    return tc_plan_outer_references(node, self->captures) || reads_widened(self, node);
}

/* The node's columns, then the domain's. */
static const tc_plan *push_domain(const decorrelation *self, const tc_plan *node);

static const tc_plan *push_project(const decorrelation *self, const tc_plan *node,
                                   const tc_plan *input)
{
    const size_t count = node->schema.count, below = node->inputs[0]->schema.count;
    tc_field *fields = tc_new_array(self->maker, count + self->width, tc_field);
    const tc_expr **columns = tc_new_array(self->maker, count + self->width, const tc_expr *);
    const tc_expr **domain = domain_columns(self, below);
    if (!fields || !columns || !domain)
        return NULL;
    for (size_t i = 0; i < count + self->width; i++) {
        fields[i] = i < count ? node->schema.fields[i] : self->domain->schema.fields[i - count];
        columns[i] =
            i < count ? resolve(self, node->project.expressions[i], below) : domain[i - count];
    }
    return tc_plan_project(self->maker, input, fields, columns, count + self->width);
}

static const tc_plan *push_union(const decorrelation *self, const tc_plan *node)
{
    const tc_plan **inputs = tc_new_array(self->maker, node->input_count, const tc_plan *);
    for (size_t i = 0; i < node->input_count; i++)
        if (!inputs || !(inputs[i] = push_domain(self, node->inputs[i])))
            return NULL;
    return tc_plan_union(self->maker, inputs, node->input_count);
}

static const tc_plan *push_recursion(const decorrelation *self, const tc_plan *node)
{
    tc_expr_maker maker = self->maker;
    maker.sql_position = node->recursion.sql_position;
    const tc_plan *anchor = push_domain(self, node->inputs[0]);
    const recursion own = {node->recursion.working_table,
                           anchor ? tc_plan_working_table(maker, anchor->schema) : NULL,
                           self->recursion};
    decorrelation *inner = own.widened ? tc_new_array(maker, 1, decorrelation) : NULL;
    if (!inner)
        return NULL;
    *inner = *self;
    inner->recursion = &own;
    return tc_plan_recursive_union(maker, anchor, push_domain(inner, node->inputs[1]), own.widened,
                                   node->recursion.is_distinct);
}

/* For a plan whose domain columns follow its first `kept`: moves them to the end. */
static const tc_plan *move_domain_last(const decorrelation *self, const tc_plan *plan, size_t kept)
{
    if (!plan)
        return NULL;
    const size_t rest = kept + self->width;
    const tc_column_range ranges[] = {
        {0, kept}, {rest, plan->schema.count - rest}, {kept, self->width}};
    return tc_plan_arrange(self->maker, plan, ranges, TC_COUNT(ranges));
}

static const tc_plan *push_join(const decorrelation *self, const tc_plan *node)
{
    tc_expr_maker maker = self->maker;
    maker.sql_position = node->join->sql_position;
    const tc_join_kind kind = node->join->kind;
    const tc_plan *left = node->inputs[0], *right = node->inputs[1];
    const size_t width = left->schema.count, count = node->schema.count;
    const bool is_right_correlated = is_correlated(self, right);
    if (is_right_correlated && !(right = push_domain(self, right)))
        return NULL;
    if (is_right_correlated && kind == TC_JOIN_INNER && !is_correlated(self, left))
        return tc_plan_join(maker, kind, left, right, resolve(self, node->join->condition, count));

    const tc_expr **columns = tc_columns_with_gap(maker, &node->schema, width, self->width);
    if (!columns || !(left = push_domain(self, left)))
        return NULL;
    const tc_expr *condition =
        resolve(self, tc_expr_substitute(maker, node->join->condition, columns), width);
    if (is_right_correlated)
        condition =
            tc_expr_logic(maker, TC_EXPR_AND, condition,
                          match_keys(self, domain_columns(self, width), count + self->width));
    const tc_column_range ranges[] = {
        {0, width}, {width + self->width, count - width}, {width, self->width}};
    return tc_plan_arrange(maker, tc_plan_join(maker, kind, left, right, condition), ranges,
                           TC_COUNT(ranges));
}

static const tc_plan *push_expand(const decorrelation *self, const tc_plan *node,
                                  const tc_plan *input)
{
    tc_expr_maker maker = self->maker;
    maker.sql_position = node->expand.sql_position;
    const size_t kept = node->expand.kept, count = node->inputs[0]->schema.count;
    const tc_column_range ranges[] = {{0, kept}, {count, self->width}, {kept, count - kept}};
    input = tc_plan_arrange(maker, input, ranges, TC_COUNT(ranges));
    return move_domain_last(
        self,
        tc_plan_expand(maker, input, node->expand.function, count - kept, node->expand.is_outer),
        kept);
}

/* In SQL, an aggregate that reads only outer columns is the outer query's. */
static bool belongs_to_outer_query(const decorrelation *self, const tc_plan *operands,
                                   const tc_aggregate_call *call)
{
    bool reads_outer = false;
    for (size_t i = 0; operands->kind == TC_PLAN_PROJECT && i <= call->argument_count; i++) {
        const uint32_t column = i < call->argument_count ? call->arguments[i].column : call->filter;
        if (column == TC_NO_FILTER)
            continue;
        if (operands->project.expressions[column]->has_columns)
            return false;
        reads_outer |=
            tc_expr_outer_references(operands->project.expressions[column], self->captures) != 0;
    }
    return reads_outer;
}

/* A total has its row even without input. So each domain value gets one more row, which makes its
 * group, and which the aggregates pass over since its last column is not TRUE. */
static const tc_plan *add_empty_groups(const decorrelation *self, const tc_plan *input)
{
    const tc_plan **parts = tc_new_array(self->maker, 2, const tc_plan *);
    if (!parts || !(parts[0] = tc_plan_mark_rows(self->maker, input)))
        return NULL;
    const tc_schema rest = {parts[0]->schema.count - self->width,
                            parts[0]->schema.fields + self->width};
    parts[1] = tc_plan_append_nulls(self->maker, self->domain, &rest);
    return tc_plan_union(self->maker, parts, 2);
}

static const tc_plan *push_aggregate(const decorrelation *self, const tc_plan *node,
                                     const tc_plan *input)
{
    const tc_expr_maker maker = self->maker;
    const tc_schema *below = &node->inputs[0]->schema;
    tc_aggregation aggregation = node->aggregate;
    if (aggregation.set_count > 0)
        return refuse(self, "GROUP BY with ROLLUP, CUBE or GROUPING SETS");
    const bool is_total = aggregation.key_count == 0;
    tc_aggregate_call *calls = tc_new_array(maker, aggregation.call_count, tc_aggregate_call);
    const tc_expr **columns = calls ? tc_columns_with_gap(maker, below, 0, self->width) : NULL;
    if (!columns)
        return NULL;
    for (size_t i = 0; i < aggregation.call_count; i++) {
        calls[i] = aggregation.calls[i];
        if (belongs_to_outer_query(self, node->inputs[0], &calls[i]))
            return refuse(self, "an aggregate of outer columns alone");
        if (tc_aggregate_call_move(maker, &calls[i], columns) != TC_OK)
            return NULL;
        if (is_total && calls[i].filter == TC_NO_FILTER)
            calls[i].filter = (uint32_t)(self->width + below->count);
    }
    aggregation.calls = calls;
    aggregation.key_count += self->width;
    input = tc_plan_rotate(maker, input, below->count);
    if (is_total)
        input = add_empty_groups(self, input);
    return tc_plan_rotate(maker, tc_plan_aggregate(maker, input, aggregation), self->width);
}

static const tc_plan *push_window(const decorrelation *self, const tc_plan *node,
                                  const tc_plan *input)
{
    const tc_table_call *call = &node->table_function.call;
    const size_t kept = call->input->count, count = call->key_count + self->width;
    uint32_t *keys = tc_new_array(self->maker, count, uint32_t);
    if (!keys)
        return NULL;
    for (size_t i = 0; i < count; i++)
        keys[i] = i < call->key_count ? call->keys[i] : (uint32_t)(kept + i - call->key_count);
    return move_domain_last(self, tc_plan_window(self->maker, input, keys, count, *call->window),
                            kept);
}

static const tc_plan *refuse_step(const decorrelation *self, const tc_plan *node)
{
    tc_buffer text = {.memory = self->maker.arena->memory};
    tc_buffer_add(&text, "the step \"");
    tc_plan_explain_node(self->maker.context, node, &text);
    tc_buffer_add(&text, "\"");
    const char *step = tc_plan_keep_name(self->maker, &text);
    return step ? refuse(self, step) : NULL;
}

static const tc_plan *push_over(const decorrelation *self, const tc_plan *node,
                                const tc_plan *input)
{
    const tc_expr_maker maker = self->maker;
    switch (node->kind) {
    case TC_PLAN_FILTER:
        return tc_plan_filter(maker, input,
                              resolve(self, node->filter.predicate, node->schema.count));
    case TC_PLAN_PROJECT:
        return push_project(self, node, input);
    case TC_PLAN_EXPAND:
        return push_expand(self, node, input);
    case TC_PLAN_AGGREGATE:
        return push_aggregate(self, node, input);
    case TC_PLAN_TABLE_CALL:
        return node->table_function.call.window ? push_window(self, node, input)
                                                : refuse_step(self, node);
    case TC_PLAN_SORT:
        return tc_plan_sort(maker, input, node->sort.ordering);
    case TC_PLAN_NUMBER_ROWS:
        return move_domain_last(self, tc_plan_number_rows(maker, input), node->schema.count - 1);
    case TC_PLAN_LIMIT:
        return tc_plan_limit_by(maker, input, self->width, node->limit.offset, node->limit.count);
    case TC_PLAN_LIMIT_BY:
        return tc_plan_limit_by(maker, input, node->limit_by.key_count + self->width,
                                node->limit_by.offset, node->limit_by.count);
    default:
        return refuse_step(self, node);
    }
}

static const tc_plan *push_domain(const decorrelation *self, const tc_plan *node)
{
    const tc_expr_maker maker = self->maker;
    if (tc_context_check(maker.context, maker.err) != TC_OK)
        return NULL;
    if (!is_correlated(self, node))
        return node->kind == TC_PLAN_ONE_ROW
                   ? self->domain
                   : tc_plan_join(maker, TC_JOIN_INNER, node, self->domain,
                                  tc_expr_boolean(maker, true));
    if (node->kind == TC_PLAN_JOIN)
        return push_join(self, node);
    if (node->kind == TC_PLAN_UNION)
        return push_union(self, node);
    if (node->kind == TC_PLAN_RECURSIVE_UNION)
        return push_recursion(self, node);
    if (node->kind == TC_PLAN_WORKING_TABLE)
        return find_widened(self, node);
    const tc_plan *input = push_domain(self, node->inputs[0]);
    return input ? push_over(self, node, input) : NULL;
}

const tc_plan *tc_plan_decorrelate(tc_expr_maker maker, const tc_plan *plan,
                                   const tc_captures *captures, const tc_plan *outer,
                                   const tc_expr *const *arguments, const tc_expr **match)
{
    decorrelation self = {.maker = maker, .captures = captures};
    collect_in_plan(&self, plan, &(bool){false});
    if (!outer || !(self.domain = make_domain(&self, outer, arguments)) ||
        !(*match = match_keys(&self, self.keys, plan->schema.count)))
        return NULL;
    return push_domain(&self, plan);
}
