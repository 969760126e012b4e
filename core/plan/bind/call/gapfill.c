#include "plan/bind/call/gapfill.h"

#include <strings.h>

#include "functions/expr/evaluator.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/create_table.h"

static const tc_expr *refuse_key(tc_binder *binder, const tc_syntax *call)
{
    return tc_refuse_as(binder, call, TC_SQLSTATE_GROUPING_ERROR,
                        "%s must be a key of GROUP BY, outside any expression or grouping set",
                        call->text);
}

static bool are_equal(const tc_expr *a, const tc_expr *b)
{
    return a && b ? tc_expr_equal(a, b) : a == b;
}

/* A subquery among the bounds is run at once, so that they are constants. */
static const tc_expr *bind_bucket(tc_binder *binder, const tc_scope *scope, const tc_syntax *call,
                                  tc_bucket_call *out)
{
    const bool defers = binder->defers_subqueries;
    binder->defers_subqueries = false;
    const tc_expr *key = tc_bind_time_bucket(binder, scope, call, out);
    binder->defers_subqueries = defers;
    return key;
}

const tc_expr *tc_bind_gapfill_key(tc_binder *binder, const tc_scope *scope, const tc_syntax *call)
{
    if (binder->stream_rows) {
        (void)tc_refuse_as(binder, call, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "a continuous view or a transform cannot have %s", call->text);
        tc_error_hint(binder->err, "group by time_bucket, and fill the gaps in the query that "
                                   "reads the view");
        return NULL;
    }
    tc_gapfill_seen *seen = scope->gapfill;
    if (!seen)
        return refuse_key(binder, call);
    tc_bucket_call bound;
    const tc_expr *key = bind_bucket(binder, scope, call, &bound);
    if (!key)
        return NULL;
    if (!seen->key)
        *seen = (tc_gapfill_seen){key, call, bound, seen->is_in_having};
    if (tc_expr_equal(key, seen->key) && are_equal(bound.start, seen->call.start) &&
        are_equal(bound.finish, seen->call.finish))
        return key;
    return tc_refuse_as(binder, call, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "a query can fill gaps by only one call of %s", call->text);
}

static tc_status choose_fill(tc_binder *binder, const tc_syntax *call, tc_fill_kind *out)
{
    const bool is_locf = strcasecmp(call->text, "locf") == 0;
    const tc_syntax *option = call->operands.last;
    const char *name = "treat_null_as_missing";
    *out = is_locf ? TC_FILL_LOCF : TC_FILL_INTERPOLATE;
    if (call->operands.count == 1)
        return TC_OK;
    if (is_locf && call->operands.count == 2 && option->kind == TC_SYNTAX_ARGUMENT &&
        option->text && strcasecmp(option->text, name) == 0) {
        tc_value value;
        TC_TRY(tc_bind_assigned(binder, option->operands.first, name, TC_TYPE(BOOLEAN), &value));
        *out = value.as.boolean ? TC_FILL_LOCF_OVER_NULLS : TC_FILL_LOCF;
        return TC_OK;
    }
    (void)tc_refuse_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION, "%s takes one aggregate%s",
                       call->text, is_locf ? ", and perhaps treat_null_as_missing => true" : "");
    tc_error_hint(binder->err, "to carry in an earlier value, give time_bucket_gapfill a start, "
                               "and let WHERE keep rows from before it");
    return TC_ERR_QUERY;
}

const tc_expr *tc_bind_fill(tc_binder *binder, const tc_scope *scope, const tc_syntax *call)
{
    if (!scope->aggregates || !scope->gapfill || scope->gapfill->is_in_having)
        return tc_refuse_as(binder, call, TC_SQLSTATE_GROUPING_ERROR,
                            "%s is not allowed here: it goes around an aggregate, in the select "
                            "list or ORDER BY",
                            call->text);
    tc_aggregate_use *use = tc_bind_array(binder, 1, tc_aggregate_use);
    if (!use || !(use->arguments = tc_bind_array(binder, 1, const tc_expr *)) ||
        !(use->call.arguments = tc_bind_array(binder, 1, tc_sort_key)) ||
        choose_fill(binder, call, &use->fill) != TC_OK)
        return NULL;
    tc_scope inner = *scope;
    inner.windows = NULL;
    inner.gapfill = NULL;
    const tc_expr *value = tc_bind_expression(binder, &inner, call->operands.first);
    if (!value)
        return NULL;
    if (use->fill == TC_FILL_INTERPOLATE && !tc_type_interpolates(value->type)) {
        binder->blames_types = true;
        return tc_refuse_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                            "interpolate takes a number of up to 38 digits, not %s",
                            tc_type_name(value->type));
    }
    use->arguments[use->call.argument_count++] = value;
    use->call.result = value->type;
    use->syntax = call;
    return tc_collect_aggregate(binder, scope, use);
}

/* Finds the range of the buckets. */
typedef struct {
    tc_binder *binder;
    tc_expr_maker maker;
    tc_scope rows;
    const tc_expr *time;
    tc_gapfill_range range;
} bounder;

static tc_status evaluate(const bounder *self, const tc_expr *expr, tc_value *out)
{
    tc_binder *binder = self->binder;
    if (!expr)
        return binder->err->status;
    if (!expr->has_columns)
        return tc_evaluate_constant(binder->context, expr, binder->arena, out, binder->err);
    tc_error_set_as(binder->err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "all arguments of time_bucket_gapfill but its time must be constants");
    binder->err->sql_position = expr->sql_position;
    return TC_ERR_QUERY;
}

/* Narrows the range to the times at which `subject op limit` holds. The subject, of this type, is
 * the time before any casts. The limit may lie between two of its values, so the comparison itself
 * decides whether the nearest one is inside. */
static tc_status narrow(bounder *self, tc_type subject, const char *op, const tc_expr *limit)
{
    const tc_expr_maker maker = self->maker;
    const bool is_lower = op[0] == '>';
    tc_value edge = {0}, is_inside = {0};
    TC_TRY(evaluate(self, tc_expr_cast(maker, limit, subject), &edge));
    if (edge.is_null)
        return TC_OK;
    TC_TRY(evaluate(self, tc_expr_binary(maker, op, tc_expr_constant(maker, &edge), limit),
                    &is_inside));
    int64_t ticks = tc_value_integer(&edge);
    const int64_t greatest = INT64_MAX >> (64 - 8 * tc_type_of(subject)->width);
    if (!is_inside.as.boolean && ticks != (is_lower ? greatest : ~greatest))
        ticks += is_lower ? 1 : -1;
    memcpy(&edge.as, &ticks, tc_type_of(subject)->width);
    TC_TRY(evaluate(self, tc_expr_cast(maker, tc_expr_constant(maker, &edge), self->time->type),
                    &edge));
    ticks = tc_value_integer(&edge);
    tc_gapfill_range *range = &self->range;
    if (is_lower)
        range->first = range->has_first ? TC_MAX(range->first, ticks) : ticks;
    else
        range->last = range->has_last ? TC_MIN(range->last, ticks) : ticks;
    *(is_lower ? &range->has_first : &range->has_last) = true;
    return TC_OK;
}

static const tc_expr *without_casts(const tc_expr *expr)
{
    while (expr->kind == TC_EXPR_CAST &&
           tc_type_of(expr->arguments[0]->type)->family == tc_type_of(expr->type)->family)
        expr = expr->arguments[0];
    return expr;
}

/* As in bind_bucket, a subquery is run at once. */
static const tc_expr *bind_limit(const bounder *self, const tc_syntax *node)
{
    tc_binder *binder = self->binder;
    const bool defers = binder->defers_subqueries;
    binder->defers_subqueries = false;
    const tc_expr *limit = tc_bind_expression(binder, &self->rows, node);
    binder->defers_subqueries = defers;
    return limit;
}

/* Takes `left op right` as a bound if the left is the time, and the right is the same for all
 * rows. */
static tc_status read_comparison(bounder *self, const tc_syntax *left, const char *op,
                                 const tc_syntax *right)
{
    tc_binder *binder = self->binder;
    if (left->kind == TC_SYNTAX_ROW || left->kind == TC_SYNTAX_QUERY)
        return TC_OK;
    /* A side that cannot stand alone, such as ANY (...), is no bound. WHERE is bound already, so no
     * fault goes unreported. */
    const tc_expr *subject = tc_bind_expression(binder, &self->rows, left);
    if (subject && !tc_expr_equal(without_casts(subject), without_casts(self->time)))
        return TC_OK;
    const tc_expr *limit = subject ? bind_limit(self, right) : NULL;
    if (!limit)
        return binder->err->status == TC_ERR_QUERY ? TC_OK : binder->err->status;
    if (limit->has_columns)
        return TC_OK;
    /* date(t) <= a day lets in all of that day. */
    const tc_type type = without_casts(subject)->type;
    if (subject->type.id == TC_TYPE_DATE && type.id != TC_TYPE_DATE &&
        (strcmp(op, "<=") == 0 || strcmp(op, ">") == 0)) {
        limit = tc_expr_binary(self->maker, "+", tc_expr_cast(self->maker, limit, subject->type),
                               tc_expr_number(self->maker, "1"));
        op = op[0] == '<' ? "<" : ">=";
    }
    /* The buckets of any integer are BIGINTs, so a bound need not fit the column. */
    const bool is_integer = tc_type_of(type)->family == TC_FAMILY_INTEGER;
    return narrow(self, is_integer ? self->time->type : type, op, limit);
}

static tc_status read_condition(bounder *self, const tc_syntax *node)
{
    /* An operator, what it says of its left side, and what of its right. */
    static const char *const meanings[][3] = {{"<", "<", ">"},   {"<=", "<=", ">="},
                                              {">", ">", "<"},   {">=", ">=", "<="},
                                              {"=", "<=", "<="}, {"=", ">=", ">="}};
    const tc_syntax *first = node->operands.first, *last = node->operands.last;
    for (const tc_syntax *part = first; node->kind == TC_SYNTAX_AND && part; part = part->next)
        TC_TRY(read_condition(self, part));
    if (node->kind == TC_SYNTAX_BETWEEN) {
        TC_TRY(read_comparison(self, first, ">=", first->next));
        return read_comparison(self, first, "<=", last);
    }
    for (size_t i = 0; i < TC_COUNT(meanings); i++) {
        if (!tc_syntax_is_operator(node, meanings[i][0]))
            continue;
        TC_TRY(read_comparison(self, first, meanings[i][1], last));
        TC_TRY(read_comparison(self, last, meanings[i][2], first));
    }
    return TC_OK;
}

/* The call's own start and finish, and those of WHERE for what it lacks. */
static tc_status find_range(bounder *self, const tc_bucket_call *call, const tc_syntax *where)
{
    if (call->start)
        TC_TRY(narrow(self, self->time->type, ">=", call->start));
    if (call->finish)
        TC_TRY(narrow(self, self->time->type, "<", call->finish));
    const tc_gapfill_range given = self->range;
    if (where && !(given.has_first && given.has_last))
        TC_TRY(read_condition(self, where));
    self->range.first = given.has_first ? given.first : self->range.first;
    self->range.last = given.has_last ? given.last : self->range.last;
    return TC_OK;
}

static const tc_plan *add_filled(tc_binder *binder, tc_expr_maker maker, const tc_plan *groups,
                                 const tc_filled_column *filled, size_t count, uint8_t *fills)
{
    const size_t width = groups->schema.count;
    tc_field *fields = tc_bind_array(binder, width + count, tc_field);
    const tc_expr **values = tc_bind_array(binder, width + count, const tc_expr *);
    if (!fields || !values)
        return NULL;
    for (uint32_t i = 0; i < width; i++) {
        fields[i] = groups->schema.fields[i];
        if (!(values[i] = tc_expr_column(maker, i, fields[i].type)))
            return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        tc_buffer text = {.memory = maker.arena->memory};
        tc_buffer_printf(&text, "%s(", filled[i].use->syntax->text);
        tc_expr_print(filled[i].value, &groups->schema, maker.context->zone, &text);
        tc_buffer_add(&text, ")");
        if (!(fields[width + i].name = tc_plan_keep_name(maker, &text)))
            return NULL;
        values[width + i] = filled[i].value;
        fills[width + i] = (uint8_t)filled[i].use->fill;
    }
    return tc_plan_project(maker, groups, fields, values, width + count);
}

const tc_plan *tc_bind_gapfill(tc_binder *binder, const tc_syntax *query, const tc_scope *scope,
                               const tc_grouping *grouping, const tc_plan *groups,
                               const tc_filled_column *filled, size_t count)
{
    const tc_gapfill_seen *seen = scope->gapfill;
    if (!seen->key)
        return count == 0 ? groups
                          : tc_refuse_as(binder, filled->use->syntax, TC_SQLSTATE_GROUPING_ERROR,
                                         "%s needs time_bucket_gapfill as a key of GROUP BY",
                                         filled->use->syntax->text);
    uint8_t *fills = tc_bind_array(binder, groups->schema.count + count, uint8_t);
    if (!fills)
        return NULL;
    for (size_t i = 0; i < grouping->key_count; i++)
        fills[i] = tc_expr_equal(grouping->keys[i], seen->key) ? TC_FILL_BUCKET : TC_FILL_KEY;
    if (grouping->set_count > 0 || !memchr(fills, TC_FILL_BUCKET, grouping->key_count))
        return (const void *)refuse_key(binder, seen->syntax);

    const tc_bucket_call *call = &seen->call;
    bounder self = {binder, tc_maker_at(binder, seen->syntax), *scope, .time = call->arguments[1]};
    self.rows.aggregates = NULL;
    self.rows.gapfill = NULL;
    tc_value bucket[TC_MAX_PARAMETERS] = {[1] = {.type = self.time->type}};
    for (size_t i = 0; i < call->count; i++) {
        if (i != 1 && evaluate(&self, call->arguments[i], &bucket[i]) != TC_OK)
            return NULL;
        if (!bucket[i].is_null)
            continue;
        /* A parameter has no value while its statement is only being described. */
        return binder->wanted_types
                   ? add_filled(binder, self.maker, groups, filled, count, fills)
                   : tc_refuse_as(binder, seen->syntax, TC_SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                                  "of the arguments of %s, only start and finish can be NULL",
                                  seen->syntax->text);
    }
    if (find_range(&self, call, query->query->where) != TC_OK)
        return tc_bind_failed(binder, seen->syntax);
    return tc_plan_gapfill(self.maker, add_filled(binder, self.maker, groups, filled, count, fills),
                           fills, bucket, call->count, self.range);
}
