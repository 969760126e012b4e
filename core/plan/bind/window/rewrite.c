/* Puts window nodes under a query's select list, and rewrites the list over them.
 *
 * The lowest node's input has just what this SELECT reads: its input's columns in their order, then
 * the operands that must be computed. The former break the ties of a window's ORDER BY. Pushdown
 * never narrows them, so a view gives the same rows whichever of its columns are read. */
#include "plan/bind/common.h"
#include "plan/bind/window/window.h"

typedef struct {
    tc_binder *binder;
    tc_expr_maker maker;
    const tc_windows_seen *seen;
    const tc_expr *const *operands; /* the seen ones, over the input */
    const tc_expr **placed;         /* the same as columns of the nodes */
    const tc_expr **columns; /* what stands for each of the input's columns and each function */
} planner;

/* Whether the rows come in an order that lasts. A stored table's move when segments merge. */
static bool has_lasting_order(const tc_plan *node)
{
    if (node->kind == TC_PLAN_SORT || node->kind == TC_PLAN_AGGREGATE ||
        node->kind == TC_PLAN_TABLE_CALL)
        return true;
    bool lasts = node->kind != TC_PLAN_SCAN || node->scan.table->kind != TC_TABLE_STORED;
    for (size_t i = 0; lasts && i < node->input_count; i++)
        lasts = has_lasting_order(node->inputs[i]);
    return lasts;
}

/* Whether it has no ORDER BY, yet tells one peer from another. */
static bool lacks_order(const tc_window_use *use)
{
    const tc_window_call *call = &use->call;
    if (use->order.count > 0)
        return false;
    if (call->kind == TC_WINDOW_AGGREGATE)
        return call->aggregate.function->has_order ||
               (call->frame.unit == TC_FRAME_ROWS && !tc_window_frame_is_whole(&call->frame));
    return call->kind == TC_WINDOW_ROW_NUMBER || call->kind >= TC_WINDOW_NTILE;
}

typedef struct {
    tc_field *fields;
    const tc_expr **values;
    uint32_t count;
} projection;

static const tc_expr *add_column(const planner *self, projection *to, const char *name,
                                 const tc_expr *value)
{
    if (!name || !value)
        return NULL;
    to->fields[to->count].name = name;
    to->values[to->count] = value;
    return tc_expr_column(self->maker, to->count++, value->type);
}

static const tc_expr *pass_column(const planner *self, projection *to, const tc_schema *input,
                                  uint32_t column)
{
    const tc_field *field = &input->fields[column];
    return add_column(self, to, field->name, tc_expr_column(self->maker, column, field->type));
}

static const tc_expr *add_operand(const planner *self, projection *to, const tc_schema *input,
                                  const tc_expr *operand)
{
    if (operand->kind == TC_EXPR_COLUMN)
        return self->columns[operand->column];
    tc_buffer text = {.memory = self->maker.arena->memory};
    tc_expr_print(operand, input, self->maker.context->zone, &text);
    return add_column(self, to, tc_plan_keep_name(self->maker, &text), operand);
}

/* `read` marks the input's columns that the select list reads. Where a function needs an order and
 * has none, the rows' numbers come first, so that they break the ties. */
static const tc_plan *project_operands(planner *self, const tc_plan *input, bool *read)
{
    const uint32_t width = (uint32_t)input->schema.count;
    const size_t count = self->seen->operand_count, room = width + count + 1;
    projection to = {tc_bind_array(self->binder, room, tc_field),
                     tc_bind_array(self->binder, room, const tc_expr *), 0};
    if (!to.fields || !to.values)
        return NULL;
    const tc_window_use *use = self->seen->first;
    while (use && !lacks_order(use))
        use = use->next;
    if (use && has_lasting_order(input) &&
        (!(input = tc_plan_number_rows(self->maker, input)) ||
         !pass_column(self, &to, &input->schema, width)))
        return NULL;
    for (size_t i = 0; i < count; i++)
        tc_expr_mark_columns(self->operands[i], read);
    for (uint32_t i = 0; i < width; i++)
        if (read[i] && !(self->columns[i] = pass_column(self, &to, &input->schema, i)))
            return NULL;
    for (size_t i = 0; i < count; i++)
        if (!(self->placed[i] = add_operand(self, &to, &input->schema, self->operands[i])))
            return NULL;
    /* A partition's rows need some column. */
    if (to.count == 0 &&
        !add_column(self, &to, "row",
                    tc_expr_constant(self->maker, &(tc_value){.type = TC_TYPE(BOOLEAN)})))
        return NULL;
    return tc_plan_project(self->maker, input, to.fields, to.values, to.count);
}

static tc_status place_call(const planner *self, const tc_window_use *use, tc_window_call *out)
{
    *out = use->call;
    if (out->kind == TC_WINDOW_AGGREGATE)
        return tc_aggregate_call_move(self->maker, &out->aggregate, self->placed);
    if (tc_window_picks(out->kind))
        out->value = self->placed[out->value]->column;
    if (out->default_column != TC_NO_COLUMN)
        out->default_column = self->placed[out->default_column]->column;
    return TC_OK;
}

/* Computes `first`, which is the function with that number, and all later ones of its window. */
static const tc_plan *add_node(planner *self, const tc_plan *input, const tc_window_use *first,
                               size_t number)
{
    uint32_t *keys = tc_bind_array(self->binder, first->key_count, uint32_t);
    tc_sort_key *order = tc_bind_array(self->binder, first->order.count, tc_sort_key);
    size_t key_count = 0, call_count = 0;
    for (const tc_window_use *use = first; use; use = use->next)
        call_count += tc_window_uses_share_order(first, use);
    tc_window_call *calls = tc_bind_array(self->binder, call_count, tc_window_call);
    if (!keys || !order || !calls)
        return NULL;
    tc_window_spec spec = {{0, order}, calls, 0};
    bool is_key[TC_MAX_COLUMNS] = {false}, is_ordered[TC_MAX_COLUMNS] = {false};
    for (size_t i = 0; i < first->key_count; i++) {
        const uint32_t column = keys[key_count] = self->placed[first->keys[i]]->column;
        key_count += !is_key[column];
        is_key[column] = true;
    }
    for (size_t i = 0; i < first->order.count; i++) {
        tc_sort_key *key = &order[spec.order.count];
        *key = first->order.keys[i];
        key->column = self->placed[key->column]->column;
        spec.order.count += !is_ordered[key->column];
        is_ordered[key->column] = true;
    }
    for (const tc_window_use *use = first; use; use = use->next, number++) {
        if (!tc_window_uses_share_order(first, use))
            continue;
        const uint32_t column = (uint32_t)(input->schema.count + spec.call_count);
        if (place_call(self, use, &calls[spec.call_count++]) != TC_OK ||
            !(self->columns[TC_FIRST_WINDOW + number] =
                  tc_expr_column(self->maker, column, use->result)))
            return NULL;
    }
    return tc_plan_window(self->maker, input, keys, key_count, spec);
}

/* Rewrites the `count` values over the plan that it returns. The seen operands follow them. */
static const tc_plan *plan_windows(tc_binder *binder, const tc_syntax *at, const tc_plan *input,
                                   const tc_windows_seen *seen, const tc_expr **values,
                                   size_t count)
{
    if (seen->count == 0)
        return input;
    const size_t room = TC_FIRST_WINDOW + seen->count;
    planner self = {binder,
                    tc_maker_at(binder, at),
                    seen,
                    values + count,
                    tc_bind_array(binder, seen->operand_count, const tc_expr *),
                    tc_bind_array(binder, room, const tc_expr *)};
    bool *read = tc_bind_array(binder, room, bool);
    if (!self.placed || !self.columns || !read ||
        tc_bind_count_columns(binder, at, input->schema.count + seen->operand_count) != TC_OK)
        return NULL;
    for (size_t i = 0; i < count; i++)
        tc_expr_mark_columns(values[i], read);
    const tc_plan *plan = project_operands(&self, input, read);
    size_t number = 0;
    for (const tc_window_use *use = seen->first; plan && use; use = use->next, number++)
        if (!self.columns[TC_FIRST_WINDOW + number])
            plan = add_node(&self, plan, use, number);
    for (size_t i = 0; i < count; i++)
        if (!plan || !(values[i] = tc_expr_substitute(self.maker, values[i], self.columns)))
            return NULL;
    return plan;
}

/* A list of the items, then the condition if there is one, then the seen operands. */
static tc_status extend_list(tc_binder *binder, const tc_select_list *list,
                             const tc_expr *condition, const tc_windows_seen *seen,
                             tc_select_list *out)
{
    const size_t room = list->count + 1 + seen->operand_count;
    *out = *list;
    if (!(out->expressions = tc_bind_array(binder, room, const tc_expr *)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        out->expressions[i] = list->expressions[i];
    if (condition)
        out->expressions[out->count++] = condition;
    for (size_t i = 0; i < seen->operand_count; i++)
        out->expressions[out->count++] = seen->operands[i];
    return TC_OK;
}

const tc_plan *tc_bind_windows(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                               tc_select_list *list)
{
    tc_windows_seen *seen = list->scope.windows;
    const tc_syntax *clause = query->query->qualify;
    const tc_expr *qualify = NULL;
    if (clause) {
        seen->outputs = list;
        if (!(qualify = tc_bind_condition(binder, &list->scope, clause, "QUALIFY")))
            return NULL;
        if (seen->count == 0)
            return tc_refuse_as(binder, clause, TC_SQLSTATE_WINDOWING_ERROR,
                                "QUALIFY needs a window function; other conditions go in WHERE "
                                "or HAVING");
    }
    list->scope.windows = NULL;
    if (!seen || seen->count == 0)
        return tc_bind_groups(binder, query, input, list);
    tc_select_list all;
    if (extend_list(binder, list, qualify, seen, &all) != TC_OK ||
        !(input = tc_bind_groups(binder, query, input, &all)) ||
        !(input = plan_windows(binder, query, input, seen, all.expressions,
                               all.count - seen->operand_count)))
        return NULL;
    list->expressions = all.expressions;
    return clause ? tc_plan_filter(tc_maker_at(binder, clause), input, all.expressions[list->count])
                  : input;
}

static bool has_column(tc_ordering ordering, uint32_t column)
{
    bool found = false;
    for (size_t i = 0; i < ordering.count; i++)
        found |= ordering.keys[i].column == column;
    return found;
}

/* How many of the order's first keys are among `keys`. As in PostgreSQL, no other may come before
 * one of those. */
static tc_status match_order(tc_binder *binder, const tc_syntax *query, tc_ordering keys,
                             tc_ordering order, size_t *out)
{
    for (*out = 0; *out < order.count && has_column(keys, order.keys[*out].column);)
        ++*out;
    for (size_t i = 0; *out < order.count && i < keys.count; i++)
        if (!has_column((tc_ordering){*out, order.keys}, keys.keys[i].column))
            return tc_refuse_status_as(binder, query->query->order_by.first,
                                       TC_SQLSTATE_INVALID_COLUMN_REFERENCE,
                                       "ORDER BY must begin with the keys of DISTINCT ON");
    return TC_OK;
}

/* As QUALIFY row_number() OVER (PARTITION BY the keys ORDER BY the rest) = 1. */
const tc_plan *tc_bind_distinct_on(tc_binder *binder, const tc_syntax *query, const tc_plan *input,
                                   tc_ordering keys, tc_ordering order)
{
    const tc_expr_maker maker = tc_maker_at(binder, query);
    size_t matched;
    if (!input || match_order(binder, query, keys, order, &matched) != TC_OK)
        return NULL;
    const tc_select_list list = {.expressions = tc_plan_columns(maker, &input->schema),
                                 .count = input->schema.count};
    uint32_t *partition = tc_bind_array(binder, keys.count, uint32_t);
    tc_sort_key *rest = tc_bind_array(binder, order.count, tc_sort_key);
    tc_window_use use = {
        {TC_WINDOW_ROW_NUMBER, .default_column = TC_NO_COLUMN, .default_value.is_null = true},
        TC_TYPE(INT64),
        partition,
        keys.count,
        .order = {order.count - matched, rest}};
    tc_windows_seen seen = {.first = &use, .count = 1};
    tc_status status = list.expressions && partition && rest ? TC_OK : TC_ERR_MEMORY;
    for (size_t i = 0; status == TC_OK && i < keys.count; i++)
        status =
            tc_window_add_key(binder, &seen, list.expressions[keys.keys[i].column], &partition[i]);
    for (size_t i = 0; status == TC_OK && i < use.order.count; i++) {
        rest[i] = order.keys[matched + i];
        status =
            tc_window_add_key(binder, &seen, list.expressions[rest[i].column], &rest[i].column);
    }
    if (status != TC_OK)
        return NULL;
    const tc_expr *is_first =
        tc_expr_binary(maker, "=", tc_expr_column(maker, TC_FIRST_WINDOW, TC_TYPE(INT64)),
                       tc_expr_number(maker, "1"));
    tc_select_list all;
    if (!is_first || extend_list(binder, &list, is_first, &seen, &all) != TC_OK)
        return NULL;
    const tc_plan *plan =
        plan_windows(binder, query, input, &seen, all.expressions, list.count + 1);
    return tc_plan_project(maker, tc_plan_filter(maker, plan, all.expressions[list.count]),
                           input->schema.fields, all.expressions, list.count);
}
