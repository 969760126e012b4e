/* Puts an aggregate node under a query's select list, and rewrites the list over it. */
#include "plan/bind/aggregate.h"
#include "plan/bind/call/gapfill.h"
#include "plan/bind/common.h"
#include "plan/bind/window/window.h"
#include "plan/rewrite/interval_keys.h"

#include "data/numeric/decimal.h"
#include "functions/aggregate/ordered/rows.h"
#include "plan/rewrite/expressions.h"

typedef struct {
    tc_binder *binder;
    tc_expr_maker maker;
    const tc_schema *input;
    const tc_aggregates *aggregates;
    tc_grouping grouping;
    const tc_expr **operands; /* what the node reads: the keys, then arguments and filters */
    size_t operand_count;
    const tc_expr **results;   /* by aggregate, over the node's output */
    const tc_expr *row_number; /* over the input, if it is numbered; else NULL */
    const tc_expr *item_values[TC_MAX_GROUPING_KEYS]; /* over the node's output */
} planner;

/* An array_agg without DISTINCT. */
static bool keeps_rows(const tc_aggregate_use *use)
{
    return use->call.function && use->call.function->has_order && !use->call.is_distinct;
}

static bool lacks_order(const tc_aggregate_use *use)
{
    return keeps_rows(use) && use->call.argument_count == 1;
}

static bool holds_sort(const tc_plan *node)
{
    bool found = node->kind == TC_PLAN_SORT;
    for (size_t i = 0; !found && i < node->input_count; i++)
        found = holds_sort(node->inputs[i]);
    return found;
}

/* Whether the query itself gives the rows an order. That of a table's rows does not count: they
 * move when segments merge, and workers aggregate them apart. */
static bool is_ordered(const tc_plan *node)
{
    switch (node->kind) {
    case TC_PLAN_SCAN:
        return false;
    case TC_PLAN_JOIN:
        return is_ordered(node->inputs[0]) || holds_sort(node->inputs[1]);
    case TC_PLAN_FILTER:
    case TC_PLAN_PROJECT:
    case TC_PLAN_LIMIT:
    case TC_PLAN_UNION:
        for (size_t i = 0; i < node->input_count; i++)
            if (is_ordered(node->inputs[i]))
                return true;
        return false;
    default:
        return true;
    }
}

/* Numbers the rows if an array must keep their order. A stream's rows have none, since a view's
 * states are merged across commits. */
static const tc_plan *number_rows(planner *self, const tc_plan *input)
{
    const tc_aggregate_use *use = self->aggregates->first;
    while (use && !lacks_order(use))
        use = use->next;
    const tc_plan *const *stream = self->binder->stream_rows;
    if (!use || !is_ordered(input) || (stream && tc_plan_holds(input, *stream)))
        return input;
    self->row_number = tc_expr_column(self->maker, (uint32_t)input->schema.count, TC_TYPE(INT128));
    if (!self->row_number || !(input = tc_plan_number_rows(self->maker, input)))
        return NULL;
    self->input = &input->schema;
    return input;
}

static size_t find_among(const tc_expr *const *list, size_t count, const tc_expr *expr)
{
    size_t i = 0;
    while (i < count && !tc_expr_equal(list[i], expr))
        i++;
    return i;
}

static uint32_t add_operand(planner *self, const tc_expr *expr)
{
    const size_t column = find_among(self->operands, self->operand_count, expr);
    if (column == self->operand_count)
        self->operands[self->operand_count++] = expr;
    return (uint32_t)column;
}

static bool have_same_filter(const tc_aggregate_use *a, const tc_aggregate_use *b)
{
    return a->filter && b->filter ? tc_expr_equal(a->filter, b->filter) : a->filter == b->filter;
}

/* An array without an ORDER BY follows the rows' numbers, if they have any. Other arrays break
 * their ties by the values of all the query's arrays. Either way they stay parallel. */
static tc_status place_call(planner *self, const tc_aggregate_use *use, tc_aggregate_call *out)
{
    tc_sort_key *arguments = tc_bind_array(
        self->binder, keeps_rows(use) ? TC_MAX_AGGREGATE_ARGUMENTS : use->call.argument_count,
        tc_sort_key);
    if (!arguments)
        return TC_ERR_MEMORY;
    *out = use->call;
    out->arguments = arguments;
    out->filter = use->filter ? add_operand(self, use->filter) : TC_NO_FILTER;
    for (size_t i = 0; i < out->argument_count; i++) {
        arguments[i] = use->call.arguments[i];
        arguments[i].column = add_operand(self, use->arguments[i]);
    }
    if (self->row_number && lacks_order(use)) {
        arguments[out->argument_count++].column = add_operand(self, self->row_number);
        return TC_OK;
    }
    for (const tc_aggregate_use *other = self->aggregates->first; keeps_rows(use) && other;
         other = other->next) {
        if (!keeps_rows(other) || !have_same_filter(use, other))
            continue;
        if (out->argument_count == TC_MAX_AGGREGATE_ARGUMENTS)
            return tc_fail(self->binder->err, TC_ERR_LIMIT,
                           "the query has more than %d arrays and keys to order them by",
                           TC_MAX_AGGREGATE_ARGUMENTS - 1);
        arguments[out->argument_count++].column = add_operand(self, other->arguments[0]);
    }
    /* The value is the last tie-breaker anyway. */
    if (out->argument_count > use->call.argument_count &&
        arguments[out->argument_count - 1].column == arguments[0].column)
        out->argument_count--;
    return tc_context_check(self->binder->context, self->binder->err);
}

static const tc_plan *project_operands(const planner *self, const tc_plan *input)
{
    tc_field *fields = tc_bind_array(self->binder, self->operand_count, tc_field);
    for (size_t i = 0; fields && i < self->operand_count; i++) {
        const tc_expr *operand = self->operands[i];
        if (operand->kind == TC_EXPR_COLUMN) {
            fields[i] = self->input->fields[operand->column];
            continue;
        }
        tc_buffer text = {.memory = self->maker.arena->memory};
        tc_expr_print(operand, self->input, self->maker.context->zone, &text);
        if (!(fields[i].name = tc_plan_keep_name(self->maker, &text)))
            return NULL;
    }
    return fields ? tc_plan_project(self->maker, input, fields, self->operands, self->operand_count)
                  : NULL;
}

/* `absent` in the groups whose set lacks the item, else `present`. */
static const tc_expr *choose_by_set(const planner *self, size_t item, const tc_expr *absent,
                                    const tc_expr *present)
{
    const tc_grouping *grouping = &self->grouping;
    const tc_expr **sets = tc_bind_array(self->binder, 1 + grouping->set_count, const tc_expr *);
    if (!sets || !absent)
        return NULL;
    size_t count = 0;
    sets[count++] = tc_expr_column(self->maker, (uint32_t)grouping->key_count, TC_TYPE(INT32));
    for (size_t i = 0; i < grouping->set_count; i++)
        if (!(grouping->set_items[i] >> item & 1))
            sets[count++] = tc_expr_integer(self->maker, (int32_t)i);
    if (count == 1)
        return present;
    const tc_expr *parts[] = {tc_expr_form(self->maker, TC_EXPR_IN, sets, count), absent, present};
    return tc_expr_form(self->maker, TC_EXPR_CASE, parts, TC_COUNT(parts));
}

/* The key's column is NULL already where a set lacks all of its items. */
static const tc_expr *compute_item(const planner *self, size_t item)
{
    const tc_grouping *grouping = &self->grouping;
    const size_t key = grouping->items[item].key;
    const tc_value null = {grouping->keys[key]->type, .is_null = true};
    const tc_expr *column = tc_expr_column(self->maker, (uint32_t)key, null.type);
    for (size_t i = 0; i < grouping->set_count; i++)
        if ((grouping->sets[i].keys >> key & 1) != (grouping->set_items[i] >> item & 1))
            return choose_by_set(self, item, tc_expr_constant(self->maker, &null), column);
    return column;
}

static const tc_expr *compute_grouping(const planner *self, const tc_aggregate_use *use)
{
    const tc_expr *total = NULL;
    const size_t count = use->call.argument_count;
    for (size_t i = 0; i < count; i++) {
        const size_t key =
            find_among(self->grouping.keys, self->grouping.key_count, use->arguments[i]);
        if (key == self->grouping.key_count)
            return tc_refuse_as(self->binder, use->syntax, TC_SQLSTATE_GROUPING_ERROR,
                                "the arguments of grouping must be keys of GROUP BY");
        size_t item = 0;
        while (item < self->grouping.item_count && self->grouping.items[item].key != key)
            item++;
        const tc_expr *flag =
            choose_by_set(self, item, tc_expr_integer(self->maker, INT32_C(1) << (count - 1 - i)),
                          tc_expr_integer(self->maker, 0));
        if (!(total = total ? tc_expr_binary(self->maker, "+", total, flag) : flag))
            return NULL;
    }
    return total;
}

/* A view's states must stay small, and such rows have no stored form. */
static tc_status check_stream_input(const planner *self, const tc_plan *input)
{
    const tc_plan *const *stream = self->binder->stream_rows;
    for (const tc_aggregate_use *use = self->aggregates->first; stream && use; use = use->next) {
        if (!use->call.function || !tc_aggregate_keeps_rows(&use->call) ||
            !tc_plan_holds(input, *stream))
            continue;
        (void)tc_refuse_as(self->binder, use->syntax, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                           "%s in a continuous view is not supported, since it keeps every row",
                           use->syntax->text);
        tc_error_hint(self->binder->err,
                      "keep percentile_agg(x), or query a table that has the rows");
        return TC_ERR_QUERY;
    }
    return TC_OK;
}

/* A continuous view's states are stored by their keys' bytes, so it keeps equal intervals apart. */
static const tc_plan *group(const tc_binder *binder, tc_expr_maker maker, const tc_plan *input,
                            tc_aggregation aggregation)
{
    return (binder->stream_rows ? tc_plan_aggregate : tc_plan_group_equal)(maker, input,
                                                                           aggregation);
}

static const tc_plan *make_node(planner *self, const tc_plan *input)
{
    const tc_grouping *grouping = &self->grouping;
    const size_t count = self->aggregates->count;
    if (check_stream_input(self, input) != TC_OK || !(input = number_rows(self, input)))
        return NULL;
    for (size_t i = 0; i < grouping->item_count; i++)
        if (!(self->item_values[i] = compute_item(self, i)))
            return NULL;
    size_t room = grouping->key_count + 1;
    for (const tc_aggregate_use *use = self->aggregates->first; use; use = use->next)
        room += use->call.argument_count + 1;
    tc_aggregate_call *calls = tc_bind_array(self->binder, count, tc_aggregate_call);
    if (!calls || !(self->operands = tc_bind_array(self->binder, room, const tc_expr *)) ||
        !(self->results = tc_bind_array(self->binder, count, const tc_expr *)))
        return NULL;
    for (; self->operand_count < grouping->key_count; self->operand_count++)
        self->operands[self->operand_count] = grouping->keys[self->operand_count];

    tc_aggregation aggregation = {grouping->key_count, grouping->sets, grouping->set_count,
                                  .calls = calls};
    uint32_t column = (uint32_t)tc_aggregation_key_width(&aggregation);
    const tc_expr **result = self->results;
    for (const tc_aggregate_use *use = self->aggregates->first; use; use = use->next, result++) {
        if (use->fill != TC_FILL_NULL)
            continue;
        if (!use->call.function)
            *result = compute_grouping(self, use);
        else if (place_call(self, use, &calls[aggregation.call_count++]) == TC_OK)
            *result = tc_expr_column(self->maker, column++, use->call.result);
        if (!*result)
            return NULL;
    }
    return group(self->binder, self->maker, project_operands(self, input), aggregation);
}

static const tc_expr *refuse_column(const planner *self, const tc_expr *column)
{
    tc_error *err = self->binder->err;
    const char *name = self->input->fields[column->column].name;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_GROUPING_ERROR,
                    "the column \"%s\" must be in GROUP BY or inside an aggregate", name);
    tc_error_hint(err, "add it to GROUP BY, or write min(\"%s\") to take one of its values", name);
    err->sql_position = column->sql_position;
    return NULL;
}

/* As in PostgreSQL, a key that has several items means the one that is selected first. */
static const tc_expr *refer_to_key(const planner *self, size_t key)
{
    const tc_grouping *grouping = &self->grouping;
    const tc_expr *value = NULL;
    for (size_t i = 0, first = SIZE_MAX; i < grouping->item_count; i++) {
        if (grouping->items[i].key == key && grouping->items[i].output < first) {
            first = grouping->items[i].output;
            value = self->item_values[i];
        }
    }
    return value ? value : tc_expr_column(self->maker, (uint32_t)key, grouping->keys[key]->type);
}

/* Whether it differs from the key only in the decimal places of casts that never round. The
 * x::numeric of round(x::numeric, 2) has more places than that of GROUP BY x::numeric. */
static bool is_key_with_other_places(const tc_expr *expr, const tc_expr *key)
{
    if (expr->kind != key->kind || expr->terms != key->terms ||
        expr->argument_count != key->argument_count)
        return false;
    if (!expr->argument_count || !tc_type_is_decimal(expr->type) || !tc_type_is_decimal(key->type))
        return tc_expr_equal(expr, key);
    bool is_key = expr->kind == TC_EXPR_CAST
                      ? (key->type.never_rounds && expr->type.scale >= key->type.scale) ||
                            tc_expr_equal(expr, key)
                      : expr->function == key->function;
    for (size_t i = 0; is_key && i < expr->argument_count; i++)
        is_key = is_key_with_other_places(expr->arguments[i], key->arguments[i]);
    return is_key;
}

/* A constant stands for a key only as a whole item. */
static const tc_expr *rewrite(const planner *self, const tc_expr *expr)
{
    const size_t key = find_among(self->grouping.keys, self->grouping.key_count, expr);
    if (key < self->grouping.key_count)
        return refer_to_key(self, key);
    for (size_t i = 0; i < self->grouping.key_count; i++)
        if (is_key_with_other_places(expr, self->grouping.keys[i]))
            return tc_expr_cast(self->maker, refer_to_key(self, i), expr->type);
    if (expr->kind == TC_EXPR_COLUMN && expr->column >= TC_FIRST_WINDOW)
        return expr;
    if (expr->kind == TC_EXPR_COLUMN)
        return expr->column >= TC_FIRST_AGGREGATE ? self->results[expr->column - TC_FIRST_AGGREGATE]
                                                  : refuse_column(self, expr);
    if (!expr->has_columns)
        return expr;
    const tc_expr **arguments = tc_bind_array(self->binder, expr->argument_count, const tc_expr *);
    if (!arguments || tc_context_check(self->binder->context, self->binder->err) != TC_OK)
        return NULL;
    for (size_t i = 0; i < expr->argument_count; i++) {
        const tc_expr *argument = expr->arguments[i];
        if (!(arguments[i] = argument->has_columns ? rewrite(self, argument) : argument))
            return NULL;
    }
    return tc_expr_reapply(self->maker, expr, arguments);
}

static const tc_expr *rewrite_output(const planner *self, size_t output, const tc_expr *expr)
{
    for (size_t i = 0; i < self->grouping.item_count; i++)
        if (self->grouping.items[i].output == output)
            return self->item_values[i];
    return self->grouping.set_count > 0 && !expr->has_columns ? expr : rewrite(self, expr);
}

/* Adds the missing groups, and a column for each call of locf and interpolate. */
static const tc_plan *fill_gaps(const planner *self, const tc_syntax *query, const tc_scope *scope,
                                const tc_plan *groups)
{
    tc_filled_column *filled =
        tc_bind_array(self->binder, self->aggregates->count, tc_filled_column);
    if (!filled)
        return NULL;
    size_t count = 0;
    const tc_expr **result = self->results;
    for (const tc_aggregate_use *use = self->aggregates->first; use; use = use->next, result++) {
        if (use->fill == TC_FILL_NULL)
            continue;
        filled[count] = (tc_filled_column){use, rewrite(self, use->arguments[0])};
        *result =
            tc_expr_column(self->maker, (uint32_t)(groups->schema.count + count), use->call.result);
        if (!filled[count++].value || !*result)
            return NULL;
    }
    return tc_bind_gapfill(self->binder, query, scope, &self->grouping, groups, filled, count);
}

const tc_plan *tc_bind_groups(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                              tc_select_list *list)
{
    const tc_syntax *clause = query->query->having;
    const tc_syntax_list group_by = query->query->group_by;
    const tc_aggregates *aggregates = list->scope.aggregates;
    if (!aggregates ||
        (aggregates->count == 0 && !clause && group_by.count == 0 && !list->scope.gapfill->key))
        return input;
    list->scope.gapfill->is_in_having = true;
    const tc_expr *having =
        clause ? tc_bind_condition(binder, &list->scope, clause, "HAVING") : NULL;
    planner self = {binder, tc_maker_at(binder, query), &input->schema, .aggregates = aggregates};
    if ((clause && !having) || tc_bind_grouping(binder, list, group_by, &self.grouping) != TC_OK)
        return NULL;
    const tc_plan *plan = make_node(&self, input);
    if (plan && having)
        plan = tc_plan_filter(self.maker, plan, rewrite(&self, having));
    if (plan)
        plan = fill_gaps(&self, query, &list->scope, plan);
    for (size_t i = 0; i < list->count; i++)
        if (!plan || !(list->expressions[i] = rewrite_output(&self, i, list->expressions[i])))
            return NULL;
    return plan;
}

const tc_plan *tc_bind_distinct(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                                const tc_select_list *list)
{
    if (input && list->count > list->visible)
        return tc_refuse_as(binder, query->query->order_by.first,
                            TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
                            "with SELECT DISTINCT, ORDER BY can only use what is selected");
    return group(binder, tc_maker_at(binder, query), input,
                 (tc_aggregation){.key_count = list->count});
}
