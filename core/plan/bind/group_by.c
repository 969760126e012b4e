/* Binds the items of GROUP BY, and multiplies out its grouping sets. */
#include <assert.h>

#include "plan/bind/aggregate.h"
#include "plan/bind/common.h"

typedef struct {
    tc_binder *binder;
    const tc_select_list *list;
    tc_grouping *out;
    size_t capacity; /* of the keys */
    bool has_sets;
} grouper;

/* Each set is a mask of the items. */
typedef struct {
    uint64_t *masks;
    size_t count;
} set_list;

static bool has_aggregate(const tc_expr *expr)
{
    bool found = expr->kind == TC_EXPR_COLUMN && expr->column >= TC_FIRST_AGGREGATE;
    for (size_t i = 0; !found && expr->has_columns && i < expr->argument_count; i++)
        found = has_aggregate(expr->arguments[i]);
    return found;
}

static tc_status refuse_limit(const grouper *self, const tc_syntax *at, int limit, const char *what)
{
    tc_error_set(self->binder->err, TC_ERR_LIMIT, "GROUP BY has more than %d %s", limit, what);
    (void)tc_bind_failed(self->binder, at);
    return TC_ERR_LIMIT;
}

static tc_status add_item(grouper *self, const tc_syntax *at, tc_grouping_item item, uint64_t *mask)
{
    tc_grouping *out = self->out;
    size_t number = 0;
    while (number < out->item_count &&
           (out->items[number].key != item.key || out->items[number].output != item.output))
        number++;
    if (number == TC_MAX_GROUPING_KEYS)
        return refuse_limit(self, at, TC_MAX_GROUPING_KEYS, "keys in grouping sets");
    if (number == out->item_count)
        out->items[out->item_count++] = item;
    *mask |= UINT64_C(1) << number;
    return TC_OK;
}

static tc_status add_key(grouper *self, const tc_syntax *at, const tc_expr *key, size_t output,
                         uint64_t *mask)
{
    tc_grouping *out = self->out;
    size_t number = 0;
    TC_TRY(tc_context_check(self->binder->context, self->binder->err));
    while (number < out->key_count && !tc_expr_equal(out->keys[number], key))
        number++;
    if (number == TC_MAX_COLUMNS)
        return refuse_limit(self, at, TC_MAX_COLUMNS, "keys");
    if (number == self->capacity) {
        self->capacity = 2 * number + 1;
        const tc_expr **keys = tc_bind_array(self->binder, self->capacity, const tc_expr *);
        if (!keys)
            return TC_ERR_MEMORY;
        for (size_t i = 0; i < number; i++)
            keys[i] = out->keys[i];
        out->keys = keys;
    }
    if (number == out->key_count)
        out->keys[out->key_count++] = key;
    return self->has_sets ? add_item(self, at, (tc_grouping_item){number, output}, mask) : TC_OK;
}

/* As in PostgreSQL, an expression stands for the first output that equals it. */
static size_t find_equal_output(const tc_select_list *list, const tc_expr *key)
{
    size_t output = 0;
    while (output < list->count && !tc_expr_equal(list->expressions[output], key))
        output++;
    return output;
}

/* An expression over the input, else an output's name or number. */
static tc_status bind_key(grouper *self, const tc_syntax *node, uint64_t *mask)
{
    tc_binder *binder = self->binder;
    const tc_select_list *list = self->list;
    tc_scope scope = list->scope;
    scope.aggregates = NULL;
    const bool is_constant = node->kind == TC_SYNTAX_NUMBER || node->kind == TC_SYNTAX_STRING;
    const tc_expr *key = is_constant ? NULL : tc_bind_expression(binder, &scope, node);
    size_t output = list->count;
    /* An output's name comes before that of an outer query's column. */
    if (key && !key->has_columns && node->kind == TC_SYNTAX_NAME) {
        TC_TRY(tc_bind_output(binder, list, node, "GROUP BY", &output));
        key = output < list->count ? NULL : key;
    }
    if (key)
        return add_key(self, node, key, find_equal_output(list, key), mask);
    if (output == list->count && (is_constant || binder->err->status == TC_ERR_QUERY))
        TC_TRY(tc_bind_output(binder, list, node, "GROUP BY", &output));
    if (output == list->count)
        return binder->err->status;
    if (has_aggregate(list->expressions[output]))
        return tc_refuse_status_as(
            binder, node, TC_SQLSTATE_GROUPING_ERROR,
            "GROUP BY cannot use \"%s\", which is an aggregate or a window function",
            list->fields[output].name);
    return add_key(self, node, list->expressions[output], output, mask);
}

/* An expression, a ROW of them, or the STAR of GROUP BY ALL. */
static tc_status bind_unit(grouper *self, const tc_syntax *node, uint64_t *mask)
{
    switch (node->kind) {
    case TC_SYNTAX_ROLLUP:
    case TC_SYNTAX_CUBE:
    case TC_SYNTAX_GROUPING_SETS:
        return tc_refuse_status_as(self->binder, node, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                   "%s cannot stand inside ROLLUP or CUBE", node->text);
    case TC_SYNTAX_ROW:
        for (const tc_syntax *item = node->operands.first; item; item = item->next)
            TC_TRY(bind_key(self, item, mask));
        return TC_OK;
    case TC_SYNTAX_STAR:
        for (size_t i = 0; i < self->list->visible; i++) {
            const tc_expr *output = self->list->expressions[i];
            if (output->has_columns && !has_aggregate(output))
                TC_TRY(add_key(self, node, output, i, mask));
        }
        return TC_OK;
    default:
        return bind_key(self, node, mask);
    }
}

/* More than the limit counts as one more. */
static size_t count_sets(const tc_syntax *node)
{
    size_t count = node->kind == TC_SYNTAX_GROUPING_SETS ? 0 : 1;
    for (const tc_syntax *item = node->operands.first; item && count <= TC_MAX_GROUPING_SETS;
         item = item->next)
        count += node->kind == TC_SYNTAX_GROUPING_SETS ? count_sets(item)
                 : node->kind == TC_SYNTAX_CUBE        ? count
                                                       : node->kind == TC_SYNTAX_ROLLUP;
    return TC_MIN(count, TC_MAX_GROUPING_SETS + 1);
}

/* Appends the item's sets in PostgreSQL's order, the finest first, to zeroed room. */
static tc_status add_sets(grouper *self, const tc_syntax *node, set_list *out)
{
    const tc_syntax *item = node->operands.first;
    if (node->kind == TC_SYNTAX_GROUPING_SETS) {
        for (; item; item = item->next)
            TC_TRY(add_sets(self, item, out));
        return TC_OK;
    }
    uint64_t *masks = out->masks + out->count;
    const size_t count = count_sets(node);
    out->count += count;
    if (count == 1)
        return bind_unit(self, node, masks);
    for (size_t place = 0; item; item = item->next, place++) {
        uint64_t unit = 0;
        TC_TRY(bind_unit(self, item, &unit));
        for (size_t i = 0; i < count; i++)
            if (node->kind == TC_SYNTAX_CUBE ? !(i & count >> (place + 1)) : i + place + 1 < count)
                masks[i] |= unit;
    }
    return TC_OK;
}

tc_status tc_bind_grouping(tc_binder *binder, const tc_select_list *list, tc_syntax_list items,
                           tc_grouping *out)
{
    *out = (tc_grouping){0};
    grouper self = {binder, list, out, 0, false};
    size_t total = 1;
    for (const tc_syntax *item = items.first; item; item = item->next)
        if ((total *= count_sets(item)) > TC_MAX_GROUPING_SETS)
            return refuse_limit(&self, item, TC_MAX_GROUPING_SETS, "grouping sets");
    TC_TRY(tc_bind_count_columns(binder, items.first, total - 1));
    tc_grouping_set *sets = tc_bind_array(binder, total, tc_grouping_set);
    uint64_t *set_items = tc_bind_array(binder, total, uint64_t);
    if (!sets || !set_items)
        return TC_ERR_MEMORY;
    self.has_sets = total > 1;

    size_t period = total;
    for (const tc_syntax *item = items.first; item; item = item->next) {
        set_list own = {tc_bind_array(binder, count_sets(item), uint64_t), 0};
        if (!own.masks)
            return TC_ERR_MEMORY;
        TC_TRY(add_sets(&self, item, &own));
        assert(own.count > 0 && period >= own.count);
        period /= own.count;
        for (size_t i = 0; i < total; i++)
            set_items[i] |= own.masks[i / period % own.count];
    }
    for (size_t i = 0; i < total; i++)
        for (size_t item = 0; item < out->item_count; item++)
            sets[i].keys |= (set_items[i] >> item & 1) << out->items[item].key;
    out->set_items = set_items;
    out->sets = sets;
    out->set_count = total > 1 ? total : 0;
    return TC_OK;
}
