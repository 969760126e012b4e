/* Collects the aggregates of a query. */
#include "plan/bind/aggregate.h"

#include <strings.h>

#include "functions/expr/coerce.h"
#include "functions/expr/evaluator.h"
#include "plan/bind/common.h"
#include "plan/bind/window/window.h"
#include "plan/hidden_columns.h"
#include "plan/rewrite/expressions.h"

#define MAX_GROUPING_ARGUMENTS 31

static bool is_grouping(const tc_syntax *call)
{
    return strcasecmp(call->text, "grouping") == 0;
}

static bool is_combine(const tc_syntax *call)
{
    return strcasecmp(call->text, "combine") == 0;
}

bool tc_names_aggregate(const tc_syntax *call)
{
    return is_grouping(call) || is_combine(call) || tc_aggregate_find(call->text);
}

bool tc_is_aggregate_call(const tc_syntax *call)
{
    return call->call.over || call->call.nulls || call->call.is_distinct || call->call.filter ||
           call->call.is_ordered_set || tc_names_aggregate(call);
}

static tc_status add_argument(tc_binder *binder, const tc_scope *scope, const tc_syntax *node,
                              tc_aggregate_use *use)
{
    const size_t at = use->call.argument_count++;
    if (node->kind == TC_SYNTAX_SORT_KEY && at > 0 && use->call.function &&
        use->call.function->has_order) {
        ((tc_sort_key *)use->call.arguments)[at] = tc_sort_key_of(node, 0);
        node = node->operands.first;
    }
    if (!(use->arguments[at] = tc_bind_expression(binder, scope, node)))
        return binder->err->status;
    use->call.types[at] = use->arguments[at]->type;
    return TC_OK;
}

static tc_status bind_fraction(tc_binder *binder, const tc_syntax *node, double *out)
{
    const tc_expr *given =
        tc_bind_expression(binder, &(tc_scope){.name = "the fraction of a percentile"}, node);
    if (given && !tc_type_is_number(given->type) && !tc_expr_is_open(given))
        return tc_refuse_status_as(
            binder, node, TC_SQLSTATE_UNDEFINED_FUNCTION,
            "the fraction of a percentile is a number, or ARRAY[...] of them");
    const tc_expr *number = tc_expr_cast(tc_maker_at(binder, node), given, TC_TYPE(DOUBLE));
    if (!number)
        return binder->err->status;
    tc_value value;
    TC_TRY(tc_evaluate_constant(binder->context, number, binder->arena, &value, binder->err));
    *out = value.as.float64;
    /* A parameter has no value while its statement is only being described. */
    if (value.is_null && !binder->wanted_types)
        return tc_refuse_status_as(binder, node, TC_SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                                   "the fraction of a percentile cannot be NULL");
    return tc_check_fraction(*out, binder->err);
}

/* The key of WITHIN GROUP is the call's last operand, and the aggregate's only argument. */
static tc_status add_ordered_set(tc_binder *binder, const tc_scope *scope, tc_aggregate_use *use)
{
    const tc_syntax *call = use->syntax, *key = call->operands.last;
    const tc_aggregate *function = use->call.function;
    const bool takes_fraction = function && function->takes_fraction;
    if (!function || (!takes_fraction && function != tc_aggregate_find("mode")))
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                   "%s takes no WITHIN GROUP", call->text);
    if (!call->call.is_ordered_set || call->call.is_distinct ||
        call->operands.count != 1U + takes_fraction)
        return tc_refuse_status_as(binder, call, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                   "write %s(%s) WITHIN GROUP (ORDER BY value)", function->name,
                                   takes_fraction ? "fraction" : "");
    if (takes_fraction)
        TC_TRY(bind_fraction(binder, call->operands.first, &use->call.fraction));
    ((tc_sort_key *)use->call.arguments)->descending = key->sort.descending;
    return add_argument(binder, scope, key->operands.first, use);
}

/* The grammar hangs the first key of an ORDER BY on its argument, and lists the others after it. */
static tc_status add_arguments(tc_binder *binder, const tc_scope *scope, tc_aggregate_use *use)
{
    const tc_syntax *node = use->syntax->operands.first;
    const tc_aggregate *function = use->call.function;
    if (use->syntax->call.is_ordered_set || (function && function->takes_fraction))
        return add_ordered_set(binder, scope, use);
    if (is_combine(use->syntax)) {
        use->call.types[use->call.argument_count++] = TC_STATE_TYPE;
        use->arguments[0] = tc_bind_states(binder, scope, use->syntax, &use->call.function);
        return use->arguments[0] ? TC_OK : binder->err->status;
    }
    if (node && node->kind == TC_SYNTAX_STAR && function == tc_aggregate_find("count"))
        return TC_OK;
    if (!node)
        return tc_refuse_status_as(binder, use->syntax, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                   "%s needs an argument", use->syntax->text);
    if (node->kind == TC_SYNTAX_ARGUMENT && !node->text && !node->argument.partition_by) {
        if (!function || !function->has_order)
            return tc_refuse_status_as(binder, node->argument.order_by,
                                       TC_SQLSTATE_FEATURE_NOT_SUPPORTED, "%s takes no ORDER BY",
                                       use->syntax->text);
        TC_TRY(add_argument(binder, scope, node->operands.first, use));
        TC_TRY(add_argument(binder, scope, node->argument.order_by, use));
        node = node->next;
    } else if (function && function->has_order && node->next) {
        return tc_refuse_status_as(binder, node->next, TC_SQLSTATE_UNDEFINED_FUNCTION,
                                   "%s takes one argument", function->name);
    }
    for (; node; node = node->next)
        TC_TRY(add_argument(binder, scope, node, use));
    return TC_OK;
}

static tc_status resolve(tc_binder *binder, tc_aggregate_use *use)
{
    const tc_expr_maker maker = tc_maker_at(binder, use->syntax);
    tc_aggregate_call *call = &use->call;
    for (size_t i = 1; call->is_distinct && call->function->has_order && i < call->argument_count;
         i++)
        if (!tc_expr_equal(use->arguments[i], use->arguments[0]))
            return tc_refuse_status_as(binder, use->syntax, TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
                                       "with DISTINCT, %s can only be ordered by its argument",
                                       call->function->name);
    const tc_status status = tc_aggregate_resolve(call, binder->err);
    binder->blames_types = status == TC_ERR_QUERY;
    TC_TRY(status);
    for (size_t i = 0; i < call->argument_count; i++) {
        const tc_expr *argument = tc_expr_cast(maker, use->arguments[i], call->types[i]);
        if (argument && argument->can_fail && use->filter)
            argument = tc_expr_only_if(maker, use->filter, argument);
        if (!(use->arguments[i] = argument))
            return binder->err->status;
    }
    return TC_OK;
}

tc_status tc_bind_aggregate_use(tc_binder *binder, const tc_scope *scope, const tc_syntax *node,
                                tc_aggregate_use *use)
{
    const size_t room = node->operands.count + 1;
    *use = (tc_aggregate_use){{tc_aggregate_find(node->text), .is_distinct = node->call.is_distinct,
                               .result = TC_TYPE(INT32)},
                              .syntax = node};
    if (!(use->arguments = tc_bind_array(binder, room, const tc_expr *)) ||
        !(use->call.arguments = tc_bind_array(binder, room, tc_sort_key)) ||
        !(use->call.types = tc_bind_array(binder, room, tc_type)))
        return TC_ERR_MEMORY;
    TC_TRY(add_arguments(binder, scope, use));
    if (node->call.filter &&
        !(use->filter = tc_bind_condition(binder, scope, node->call.filter, "FILTER")))
        return binder->err->status;
    if (use->call.function)
        return resolve(binder, use);
    if (use->call.argument_count > MAX_GROUPING_ARGUMENTS)
        return tc_refuse_status(binder, node, "grouping takes at most %d arguments",
                                MAX_GROUPING_ARGUMENTS);
    return TC_OK;
}

static tc_status bind_use(tc_binder *binder, tc_scope scope, const tc_syntax *node,
                          tc_aggregate_use *use)
{
    if (!tc_aggregate_find(node->text) && !is_combine(node) &&
        (node->call.is_distinct || node->call.filter)) {
        const tc_function *scalar;
        if (!is_grouping(node))
            TC_TRY(tc_function_find(node->text, &scalar, binder->err));
        return tc_refuse_status_as(binder, node, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                                   "%s is not an aggregate function, so it takes no %s", node->text,
                                   node->call.filter ? "FILTER" : "DISTINCT");
    }
    if (!scope.aggregates) {
        tc_error_set_as(binder->err, TC_ERR_QUERY, TC_SQLSTATE_GROUPING_ERROR,
                        "the aggregate %s is not allowed here", node->text);
        tc_error_hint(binder->err, "aggregates go in the select list, HAVING and ORDER BY, and not "
                                   "inside one another");
        return TC_ERR_QUERY;
    }
    scope.aggregates = NULL;
    scope.gapfill = NULL;
    return tc_bind_aggregate_use(binder, &scope, node, use);
}

static bool are_alike(const tc_aggregate_use *a, const tc_aggregate_use *b)
{
    bool is_same =
        a->call.function == b->call.function && a->fill == b->fill &&
        a->call.is_distinct == b->call.is_distinct &&
        a->call.argument_count == b->call.argument_count && a->call.fraction == b->call.fraction &&
        (a->filter && b->filter ? tc_expr_equal(a->filter, b->filter) : a->filter == b->filter);
    for (size_t i = 0; is_same && i < a->call.argument_count; i++)
        is_same = tc_expr_equal(a->arguments[i], b->arguments[i]) &&
                  a->call.arguments[i].descending == b->call.arguments[i].descending &&
                  a->call.arguments[i].nulls_first == b->call.arguments[i].nulls_first;
    return is_same;
}

const tc_expr *tc_bind_aggregate(tc_binder *binder, const tc_scope *scope, const tc_syntax *call)
{
    if (call->call.over || call->call.nulls)
        return tc_bind_window_call(binder, scope, call);
    tc_aggregate_use *use = tc_bind_array(binder, 1, tc_aggregate_use);
    if (!use || bind_use(binder, *scope, call, use) != TC_OK)
        return tc_bind_failed(binder, call);
    return tc_collect_aggregate(binder, scope, use);
}

const tc_expr *tc_collect_aggregate(tc_binder *binder, const tc_scope *scope, tc_aggregate_use *use)
{
    const tc_syntax *call = use->syntax;
    uint32_t number = 0;
    tc_aggregate_use **link = &scope->aggregates->first;
    for (; *link && !are_alike(*link, use); number++)
        link = &(*link)->next;
    if (number >= TC_MAX_COLUMNS) {
        tc_error_set(binder->err, TC_ERR_LIMIT, "the query has more than %d aggregates",
                     TC_MAX_COLUMNS);
        return tc_bind_failed(binder, call);
    }
    if (!*link) {
        *link = use;
        scope->aggregates->count++;
    }
    return tc_expr_column(tc_maker_at(binder, call), TC_FIRST_AGGREGATE + number, use->call.result);
}
