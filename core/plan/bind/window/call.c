/* Collects the window functions of a query. */
#include "functions/aggregate/state.h"
#include "functions/expr/coerce.h"
#include "plan/bind/common.h"
#include "plan/bind/window/window.h"
#include "plan/rewrite/expressions.h"

typedef struct {
    tc_binder *binder;
    tc_scope scope; /* of its operands */
    tc_windows_seen *seen;
    const tc_syntax *syntax;
    tc_window_use *use;
    bool is_null; /* for every row, because a constant argument is */
} call_binder;

static tc_status refuse_clause(const call_binder *self, const char *clause)
{
    return tc_refuse_status_as(self->binder, self->syntax, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                               "%s takes no %s as a window function", self->syntax->text, clause);
}

/* A state that passes over NULLs needs no FILTER: the rows that fail it get a NULL instead. */
static tc_status fold_filter(const call_binder *self, tc_aggregate_use *aggregate)
{
    const tc_expr_maker maker = tc_maker_at(self->binder, self->syntax);
    tc_aggregate_call *call = &aggregate->call;
    if (!aggregate->filter || call->kind->takes_nulls)
        return TC_OK;
    if (call->argument_count == 0)
        aggregate->arguments[call->argument_count++] = tc_expr_boolean(maker, true);
    const tc_expr **last = &aggregate->arguments[call->argument_count - 1];
    *last = tc_expr_only_if(maker, aggregate->filter, *last);
    aggregate->filter = NULL;
    return *last ? TC_OK : self->binder->err->status;
}

static tc_status bind_aggregate(const call_binder *self)
{
    const tc_syntax *first = self->syntax->operands.first;
    tc_window_call *call = &self->use->call;
    tc_aggregate_use aggregate;
    if (first && first->kind == TC_SYNTAX_ARGUMENT && first->argument.order_by)
        return refuse_clause(self, "ORDER BY among its arguments");
    if (self->syntax->call.is_distinct && !tc_window_frame_is_whole(&call->frame))
        return tc_refuse_status_as(self->binder, self->syntax, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "DISTINCT in a window function is supported only where the "
                                   "frame is the whole partition");
    TC_TRY(tc_bind_aggregate_use(self->binder, &self->scope, self->syntax, &aggregate));
    if (!aggregate.call.function)
        return refuse_clause(self, "OVER");
    TC_TRY(fold_filter(self, &aggregate));
    call->aggregate = aggregate.call;
    call->aggregate.filter = TC_NO_FILTER;
    self->use->result = aggregate.call.result;
    for (size_t i = 0; i < aggregate.call.argument_count; i++)
        TC_TRY(tc_window_add_operand(self->binder, self->seen, aggregate.arguments[i],
                                     &((tc_sort_key *)aggregate.call.arguments)[i].column));
    return aggregate.filter ? tc_window_add_operand(self->binder, self->seen, aggregate.filter,
                                                    &call->aggregate.filter)
                            : TC_OK;
}

static tc_status bind_number(call_binder *self, const tc_syntax *node)
{
    tc_window_call *call = &self->use->call;
    const bool is_ntile = call->kind == TC_WINDOW_NTILE;
    const char *place = is_ntile                            ? "the argument of ntile"
                        : call->kind == TC_WINDOW_NTH_VALUE ? "the n of nth_value"
                                                            : "the offset of lag and lead";
    const tc_value one = {is_ntile ? TC_TYPE(INT32) : TC_TYPE(INT64), .as.int64 = 1};
    tc_value value;
    TC_TRY(tc_bind_window_constant(self->binder, node, place, one, &value));
    self->is_null = value.is_null;
    const int64_t number = value.is_null ? 1 : tc_value_integer(&value);
    call->number = TC_MAX(TC_MIN(number, TC_FARTHEST_ROW), -TC_FARTHEST_ROW);
    if (number < 1 && (is_ntile || call->kind == TC_WINDOW_NTH_VALUE))
        return tc_refuse_status_as(self->binder, node,
                                   is_ntile ? TC_SQLSTATE_INVALID_ARGUMENT_FOR_NTILE
                                            : TC_SQLSTATE_INVALID_ARGUMENT_FOR_NTH_VALUE,
                                   "%s must be at least 1", place);
    if (number < 0) {
        call->kind = call->kind == TC_WINDOW_LAG ? TC_WINDOW_LEAD : TC_WINDOW_LAG;
        call->number = -call->number;
    }
    return TC_OK;
}

/* The value and the default share a type. `fallback` may be NULL. */
static tc_status bind_value(const call_binder *self, const tc_syntax *node,
                            const tc_syntax *fallback)
{
    tc_binder *binder = self->binder;
    const tc_expr_maker maker = tc_maker_at(binder, self->syntax);
    tc_window_call *call = &self->use->call;
    const tc_expr *value = tc_bind_expression(binder, &self->scope, node), *other = NULL;
    if (!value || (fallback && !(other = tc_bind_expression(binder, &self->scope, fallback))))
        return binder->err->status;
    tc_type type = value->type;
    if (other) {
        tc_unifier unifier = {0};
        binder->blames_types = true;
        TC_TRY(tc_unifier_require(&unifier, value, self->syntax->text, binder->err));
        TC_TRY(tc_unifier_require(&unifier, other, self->syntax->text, binder->err));
        type = tc_unifier_result(&unifier);
        if (!(other = tc_expr_cast(maker, other, type)))
            return binder->err->status;
        binder->blames_types = false;
    }
    self->use->result = type;
    if (other && other->kind == TC_EXPR_CONSTANT)
        call->default_value = *other->constant;
    else if (other)
        TC_TRY(tc_window_add_operand(binder, self->seen, other, &call->default_column));
    return tc_window_add_operand(binder, self->seen, tc_expr_cast(maker, value, type),
                                 &call->value);
}

static tc_status bind_function(call_binder *self)
{
    const tc_syntax *syntax = self->syntax, *argument = syntax->operands.first;
    const tc_window_kind kind = self->use->call.kind;
    const bool picks = tc_window_picks(kind), shifts = picks && !tc_window_has_frame(kind);
    const size_t fewest = kind == TC_WINDOW_NTH_VALUE ? 2 : picks || kind == TC_WINDOW_NTILE;
    const size_t count = syntax->operands.count;
    static const char *const wanted[] = {"no arguments", "one argument", "a value and a number"};
    if (syntax->call.is_distinct || syntax->call.filter)
        return refuse_clause(self, syntax->call.filter ? "FILTER" : "DISTINCT");
    if (count < fewest || count > (shifts ? 3 : fewest))
        return tc_refuse_status_as(
            self->binder, syntax, TC_SQLSTATE_UNDEFINED_FUNCTION, "%s takes %s", syntax->text,
            shifts ? "a value, and maybe an offset and a default" : wanted[fewest]);
    self->use->call.number = picks;
    self->use->call.ignores_nulls = syntax->call.nulls == TC_IGNORE_NULLS;
    self->use->result = tc_window_result_type(&self->use->call, TC_TYPE(NULL));
    if (picks) {
        TC_TRY(bind_value(self, argument, count == 3 ? syntax->operands.last : NULL));
        argument = argument->next;
    }
    return argument ? bind_number(self, argument) : TC_OK;
}

static tc_status check_place(const call_binder *self, tc_window_kind kind)
{
    const tc_syntax *syntax = self->syntax;
    tc_error *err = self->binder->err;
    if (kind == TC_WINDOW_AGGREGATE && !tc_names_aggregate(syntax)) {
        const tc_function *scalar;
        TC_TRY(tc_function_find(syntax->text, &scalar, err));
        return tc_refuse_status_as(self->binder, syntax, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                   "%s is neither a window function nor an aggregate, so it takes "
                                   "no %s",
                                   syntax->text, syntax->call.over ? "OVER" : "IGNORE NULLS");
    }
    if (syntax->call.nulls && !tc_window_picks(kind))
        return tc_refuse_status_as(self->binder, syntax, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "IGNORE NULLS and RESPECT NULLS are only for lag, lead, "
                                   "first_value, last_value and nth_value");
    if (!syntax->call.over)
        return tc_refuse_status_as(self->binder, syntax, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                   "%s needs OVER", syntax->text);
    if (self->seen && self->scope.aggregates)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_WINDOWING_ERROR,
                    "the window function %s is not allowed here", syntax->text);
    tc_error_hint(err, "window functions go in the select list, QUALIFY and ORDER BY, and not "
                       "inside aggregates or one another; for the rest, use a subquery in FROM");
    return TC_ERR_QUERY;
}

static tc_status bind_use(call_binder *self)
{
    tc_window_call *call = &self->use->call;
    *call = (tc_window_call){tc_window_kind_find(self->syntax->text),
                             .default_column = TC_NO_COLUMN, .default_value.is_null = true};
    TC_TRY(check_place(self, call->kind));
    TC_TRY(
        tc_bind_over(self->binder, &self->scope, self->seen, self->syntax->call.over, self->use));
    if (!tc_window_has_frame(call->kind))
        call->frame = (tc_window_frame){0};
    return call->kind == TC_WINDOW_AGGREGATE ? bind_aggregate(self) : bind_function(self);
}

static bool have_same_default(const tc_window_call *a, const tc_window_call *b)
{
    const tc_vector x = tc_value_vector(&a->default_value), y = tc_value_vector(&b->default_value);
    if (a->default_column != b->default_column || x.nulls || y.nulls)
        return a->default_column == b->default_column && x.nulls && y.nulls;
    return tc_type_equal(x.type, y.type) && tc_vector_compare(&x, 0, &y, 0) == 0;
}

static bool are_alike(const tc_window_use *first, const tc_window_use *second)
{
    const tc_window_call *a = &first->call, *b = &second->call;
    const tc_aggregate_call *x = &a->aggregate, *y = &b->aggregate;
    bool is_same = a->kind == b->kind && a->value == b->value && a->number == b->number &&
                   a->ignores_nulls == b->ignores_nulls && have_same_default(a, b) &&
                   x->function == y->function && x->is_distinct == y->is_distinct &&
                   x->filter == y->filter && x->argument_count == y->argument_count &&
                   tc_window_frames_equal(&a->frame, &b->frame) &&
                   tc_window_uses_share_order(first, second);
    for (size_t i = 0; is_same && i < x->argument_count; i++)
        is_same = x->arguments[i].column == y->arguments[i].column;
    return is_same;
}

const tc_expr *tc_bind_window_call(tc_binder *binder, const tc_scope *scope, const tc_syntax *call)
{
    const tc_expr_maker maker = tc_maker_at(binder, call);
    call_binder self = {binder, *scope, scope->windows, call,
                        .use = tc_bind_array(binder, 1, tc_window_use)};
    self.scope.windows = NULL;
    if (!self.use || bind_use(&self) != TC_OK)
        return tc_bind_failed(binder, call);
    if (self.is_null)
        return tc_expr_null(maker, self.use->result);
    uint32_t number = 0;
    tc_window_use **link = &self.seen->first;
    for (; *link && !are_alike(*link, self.use); number++)
        link = &(*link)->next;
    if (number >= TC_MAX_COLUMNS) {
        tc_error_set(binder->err, TC_ERR_LIMIT, "the query has more than %d window functions",
                     TC_MAX_COLUMNS);
        return tc_bind_failed(binder, call);
    }
    if (!*link) {
        *link = self.use;
        self.seen->count++;
    }
    return tc_expr_column(maker, TC_FIRST_WINDOW + number, self.use->result);
}
