#include "plan/join.h"

#include "functions/expr/coerce.h"
#include "functions/set_returning.h"
#include "plan/aggregate.h"
#include "plan/rewrite/correlated_subquery.h"
#include "plan/rewrite/expressions.h"
#include "plan/rewrite/interval_keys.h"

static size_t count_conjuncts(const tc_expr *expr)
{
    size_t count = expr->kind != TC_EXPR_AND;
    for (size_t i = 0; expr->kind == TC_EXPR_AND && i < expr->argument_count; i++)
        count += count_conjuncts(expr->arguments[i]);
    return count;
}

static void add_conjuncts(const tc_expr *expr, tc_conjuncts *out)
{
    const bool is_true = expr->kind == TC_EXPR_CONSTANT && expr->constant->as.boolean;
    if (expr->kind != TC_EXPR_AND && !is_true)
        out->items[out->count++] = expr;
    for (size_t i = 0; expr->kind == TC_EXPR_AND && i < expr->argument_count; i++)
        add_conjuncts(expr->arguments[i], out);
}

tc_status tc_conjuncts_of(tc_expr_maker maker, const tc_expr *expr, tc_conjuncts more,
                          tc_conjuncts *out)
{
    *out =
        (tc_conjuncts){tc_new_array(maker, count_conjuncts(expr) + more.count, const tc_expr *), 0};
    if (!out->items)
        return TC_ERR_MEMORY;
    add_conjuncts(expr, out);
    for (size_t i = 0; i < more.count; i++)
        out->items[out->count++] = more.items[i];
    return TC_OK;
}

const tc_expr *tc_conjuncts_join(tc_expr_maker maker, tc_conjuncts all)
{
    return all.count ? tc_expr_form(maker, TC_EXPR_AND, all.items, all.count)
                     : tc_expr_boolean(maker, true);
}

unsigned tc_join_sides(const tc_expr *expr, size_t input_width)
{
    if (expr->kind == TC_EXPR_COLUMN)
        return expr->column < input_width ? TC_READS_INPUT : TC_READS_BUILD_SIDE;
    unsigned sides = 0;
    for (size_t i = 0; expr->has_columns && i < expr->argument_count; i++)
        sides |= tc_join_sides(expr->arguments[i], input_width);
    return sides;
}

const tc_expr *tc_join_over_build_side(tc_expr_maker maker, const tc_expr *expr, size_t input_width)
{
    if (!expr || !expr->has_columns)
        return expr;
    if (expr->kind == TC_EXPR_COLUMN)
        return tc_expr_column(maker, expr->column - (uint32_t)input_width, expr->type);
    const tc_expr **arguments = tc_new_array(maker, expr->argument_count, const tc_expr *);
    for (size_t i = 0; i < expr->argument_count; i++)
        if (!arguments ||
            !(arguments[i] = tc_join_over_build_side(maker, expr->arguments[i], input_width)))
            return NULL;
    return tc_expr_reapply(maker, expr, arguments);
}

bool tc_join_spans_sides(const tc_expr *expr, size_t input_width, unsigned *indexed)
{
    if (expr->kind != TC_EXPR_CALL || expr->argument_count != 2)
        return false;
    const unsigned first = tc_join_sides(expr->arguments[0], input_width);
    const unsigned second = tc_join_sides(expr->arguments[1], input_width);
    *indexed = first == TC_READS_INPUT;
    return first && second && (first ^ second) == TC_READS_BOTH;
}

const tc_expr *tc_join_null_safe_equality(const tc_expr *expr)
{
    if (expr->kind != TC_EXPR_CALL || strcmp(expr->function->name, "NOT") != 0)
        return NULL;
    const tc_expr *call = expr->arguments[0];
    return call->kind == TC_EXPR_CALL && strcmp(call->function->name, "IS DISTINCT FROM") == 0
               ? call
               : NULL;
}

bool tc_join_is_hashed(const tc_join *join)
{
    return !join->indexed && join->key_count > 0 && join->keys[join->key_count - 1]->has_columns;
}

/* Whether the bytes of both arguments decide their equality, once they are keys of this type. */
static bool is_hashable(const tc_expr *call, tc_type *type)
{
    const tc_expr *a = call->arguments[0], *b = call->arguments[1];
    *type = a->type;
    if (tc_type_equal(a->type, b->type))
        return true;
    tc_unifier unifier = {0};
    if (tc_type_of(a->type)->family != TC_FAMILY_DECIMAL || !tc_unifier_add(&unifier, a) ||
        !tc_unifier_add(&unifier, b) || tc_unifier_narrows(&unifier))
        return false;
    *type = tc_unifier_result(&unifier);
    return tc_type_of(*type)->family == TC_FAMILY_DECIMAL;
}

/* Takes a join's condition apart. */
typedef struct {
    tc_expr_maker maker;
    size_t input_width;
    const tc_expr **probes, **keys;
    bool *matches_nulls;
    tc_conjuncts guards; /* those at the front that read only the input: they guard the probes */
    tc_conjuncts rest;
    tc_join *join;
} analysis;

static tc_status add_key(analysis *self, const tc_expr *probe, const tc_expr *key)
{
    const size_t at = self->join->key_count++;
    if (probe && self->guards.count > 0 && (at == 0 || probe->can_fail))
        probe = tc_expr_only_if(self->maker, tc_conjuncts_join(self->maker, self->guards), probe);
    self->probes[at] = probe;
    self->keys[at] = probe ? tc_join_over_build_side(self->maker, key, self->input_width) : NULL;
    return self->keys[at] ? TC_OK : self->maker.err->status;
}

/* A key that every row of the build side has, and every input row that passes the guards. It is for
 * joins whose first key cannot turn a row away by being NULL. */
static tc_status add_guard_key(analysis *self)
{
    if (self->guards.count == 0 || self->join->key_count > 0)
        return TC_OK;
    const tc_expr *always = tc_conjuncts_join(self->maker, (tc_conjuncts){0});
    return add_key(self, always, always);
}

static tc_status add_equality(analysis *self, const tc_expr *call, unsigned side, tc_type type,
                              bool matches_nulls)
{
    if (matches_nulls)
        TC_TRY(add_guard_key(self));
    self->matches_nulls[self->join->key_count] = matches_nulls;
    const tc_expr *keys[2];
    for (size_t i = 0; i < 2; i++)
        keys[i] =
            tc_expr_interval_key(self->maker, tc_expr_cast(self->maker, call->arguments[i], type));
    return add_key(self, keys[!side], keys[side]);
}

/* A key is computed for every row of its side. So one that can fail is passed over once a condition
 * on a single side, which may be guarding it, has been left for later. */
static tc_status find_keys(analysis *self, tc_conjuncts all, bool wants_index)
{
    bool is_guarded = false;
    self->rest.count = 0;
    for (size_t i = self->guards.count; i < all.count; i++) {
        const tc_expr *null_safe = tc_join_null_safe_equality(all.items[i]);
        const tc_expr *part = null_safe ? null_safe : all.items[i];
        unsigned side;
        tc_type type;
        const bool may_serve =
            tc_join_spans_sides(part, self->input_width, &side) &&
            !(is_guarded && (part->arguments[0]->can_fail || part->arguments[1]->can_fail));
        if (may_serve && wants_index && part->function->build_index && !self->join->indexed) {
            self->join->indexed = part;
            self->join->indexed_argument = side;
            TC_TRY(add_key(self, part->arguments[!side], part->arguments[side]));
        } else if (may_serve && !wants_index &&
                   (null_safe || strcmp(part->function->name, "=") == 0) &&
                   is_hashable(part, &type)) {
            TC_TRY(add_equality(self, part, side, type, null_safe != NULL));
        } else {
            is_guarded |= tc_join_sides(part, self->input_width) != TC_READS_BOTH;
            self->rest.items[self->rest.count++] = all.items[i];
        }
    }
    return TC_OK;
}

static tc_status analyse(tc_expr_maker maker, size_t input_width, tc_join *join)
{
    tc_conjuncts all;
    TC_TRY(tc_conjuncts_of(maker, join->condition, (tc_conjuncts){0}, &all));
    const tc_expr **room = tc_new_array(maker, 3 * all.count, const tc_expr *);
    bool *matches_nulls = room ? tc_new_array(maker, all.count, bool) : NULL;
    if (!matches_nulls)
        return TC_ERR_MEMORY;
    analysis self = {maker,
                     input_width,
                     room,
                     room + all.count,
                     matches_nulls,
                     {all.items, 0},
                     {room + 2 * all.count, 0},
                     join};
    while (self.guards.count < all.count &&
           !(tc_join_sides(all.items[self.guards.count], input_width) & TC_READS_BUILD_SIDE))
        self.guards.count++;
    TC_TRY(find_keys(&self, all, true));
    if (join->key_count == 0)
        TC_TRY(find_keys(&self, all, false));
    TC_TRY(add_guard_key(&self));
    join->probes = self.probes;
    join->keys = self.keys;
    join->matches_nulls = matches_nulls;
    return self.rest.count == 0 || (join->residual = tc_conjuncts_join(maker, self.rest))
               ? TC_OK
               : maker.err->status;
}

static const tc_plan *refuse_malformed(tc_expr_maker maker, const char *what)
{
    tc_error_set(maker.err, TC_ERR_DATA, "malformed plan: %s", what);
    return NULL;
}

const tc_plan *tc_plan_join(tc_expr_maker maker, tc_join_kind kind, const tc_plan *input,
                            const tc_plan *build_side, const tc_expr *condition)
{
    if (!input || !build_side || !condition)
        return NULL;
    if (condition->type.id != TC_TYPE_BOOLEAN)
        return refuse_malformed(maker, "a join's condition");
    if (condition->has_subquery) {
        const tc_expr *always = tc_conjuncts_join(maker, (tc_conjuncts){0});
        return tc_plan_join_by_subquery(maker, tc_plan_join(maker, kind, input, build_side, always),
                                        condition);
    }
    const size_t width = input->schema.count, count = width + build_side->schema.count;
    tc_field *fields = tc_new_array(maker, count, tc_field);
    const tc_plan **inputs = fields ? tc_new_array(maker, 2, const tc_plan *) : NULL;
    tc_join *join = inputs ? tc_new_array(maker, 1, tc_join) : NULL;
    if (!join)
        return NULL;
    for (size_t i = 0; i < count; i++)
        fields[i] = i < width ? input->schema.fields[i] : build_side->schema.fields[i - width];
    inputs[0] = input;
    inputs[1] = build_side;
    *join = (tc_join){kind, maker.sql_position, .condition = condition};
    if (analyse(maker, width, join) != TC_OK)
        return NULL;
    return tc_plan_keep(maker, (tc_plan){TC_PLAN_JOIN, {count, fields}, inputs, 2, .join = join},
                        condition->terms);
}

const tc_plan *tc_plan_expand(tc_expr_maker maker, const tc_plan *input, const tc_srf *function,
                              size_t argument_count, bool is_outer)
{
    if (!input)
        return NULL;
    if (!function || argument_count > input->schema.count)
        return refuse_malformed(maker, "an expansion");
    const size_t kept = input->schema.count - argument_count;
    const tc_expr **columns = tc_plan_columns(maker, &input->schema);
    tc_type *types = columns ? tc_new_array(maker, argument_count, tc_type) : NULL;
    tc_field *fields = types ? tc_new_array(maker, input->schema.count + 1, tc_field) : NULL;
    size_t count;
    if (!fields || function->resolve(columns + kept, argument_count, types, fields + kept, &count,
                                     maker.err) != TC_OK)
        return NULL;
    for (size_t i = 0; i < argument_count; i++)
        if (!tc_type_equal(types[i], columns[kept + i]->type))
            return refuse_malformed(maker, "an expansion's types");
    for (size_t i = 0; i < kept; i++)
        fields[i] = input->schema.fields[i];
    const tc_plan node = {TC_PLAN_EXPAND,
                          {kept + count, fields},
                          .expand = {function, kept, is_outer, maker.sql_position}};
    return tc_plan_over(maker, input, node, 0);
}

const tc_plan *tc_plan_rows(tc_expr_maker maker, tc_schema schema, const void *bytes, size_t length)
{
    return tc_plan_keep(maker, (tc_plan){TC_PLAN_ROWS, schema, .rows = {bytes, length}}, 0);
}

tc_status tc_fail_several_rows(int32_t sql_position, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CARDINALITY_VIOLATION,
                    "a subquery that stands for one value gives several rows");
    tc_error_hint(err, "narrow it with WHERE, or add ORDER BY and LIMIT 1");
    err->sql_position = sql_position;
    return TC_ERR_DATA;
}

static void explain_expansion(const tc_plan *node, tc_buffer *out)
{
    const tc_schema *input = &node->inputs[0]->schema;
    tc_buffer_printf(out, "%s %s(", node->expand.is_outer ? "Left expand" : "Expand",
                     node->expand.function->name);
    for (size_t i = node->expand.kept; i < input->count; i++)
        tc_buffer_printf(out, "%s%s", i > node->expand.kept ? ", " : "", input->fields[i].name);
    tc_buffer_add(out, ")");
}

void tc_join_explain(const tc_context *context, const tc_plan *node, tc_buffer *out)
{
    static const char *const kinds[] = {"Join", "Left join", "Look up the first row",
                                        "Look up the only row"};
    if (node->kind == TC_PLAN_ROWS) {
        tc_buffer_add(out, "Rows from the coordinator");
    } else if (node->kind == TC_PLAN_EXPAND) {
        explain_expansion(node, out);
    } else {
        const tc_join *join = node->join;
        tc_buffer_printf(out, "%s by %s on ", kinds[join->kind],
                         join->indexed             ? "index"
                         : tc_join_is_hashed(join) ? "hash"
                                                   : "every pair");
        tc_expr_print(join->condition, &node->schema, context->zone, out);
    }
}
