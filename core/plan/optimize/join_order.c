/* A tree of inner joins, with the filters in and above it, is taken apart into tables and
 * conditions. If each of its joins has a key, the tree stays as it was written. Otherwise it is
 * built anew, greedily: a group starts with the first table that is left, and takes the first table
 * that a key links to it, for as long as there is one. The groups are then joined likewise, by any
 * condition. All conditions go into one filter on top, from where pushdown moves them into place.
 *
 * No sizes are consulted. The first table remains the probe side of every join, so it still gives
 * the order of the rows. */
#include "plan/optimize/join_order.h"

#include "plan/rewrite/reshape.h"
#include "plan/tree.h"

#define NO_UNIT SIZE_MAX
#define SEVERAL_UNITS (SIZE_MAX - 1)

/* A join as it was written: its sides are the columns from `first` and from `middle` on. */
typedef struct {
    size_t first, middle, end;
} written_join;

/* The conditions are over the columns of all the tables, one table after another. */
typedef struct {
    tc_expr_maker maker;
    const tc_plan **tables;
    size_t *first_columns;
    size_t table_count, width;
    written_join *joins;
    size_t join_count;
    tc_conjuncts conditions;

    /* A unit is a table, or later a group under the number of its first table. */
    size_t *units;   /* by column */
    bool *is_joined; /* by unit: it is in the plan that is growing */
} join_graph;

static bool only_picks(const tc_plan *node)
{
    bool does = node->kind == TC_PLAN_PROJECT;
    for (size_t i = 0; does && i < node->schema.count; i++)
        does = node->project.expressions[i]->kind == TC_EXPR_COLUMN;
    return does;
}

static bool is_join_tree(const tc_plan *node)
{
    while (node->kind == TC_PLAN_FILTER || only_picks(node))
        node = node->inputs[0];
    return node->kind == TC_PLAN_JOIN && node->join->kind == TC_JOIN_INNER;
}

typedef struct {
    size_t tables, columns, terms;
} tree_size;

static void measure(const tc_plan *node, tree_size *size)
{
    if (!is_join_tree(node)) {
        size->tables++;
        size->columns += node->schema.count;
        return;
    }
    if (node->kind != TC_PLAN_PROJECT)
        size->terms +=
            1 +
            (node->kind == TC_PLAN_JOIN ? node->join->condition : node->filter.predicate)->terms;
    for (size_t i = 0; i < node->input_count; i++)
        measure(node->inputs[i], size);
}

static const tc_expr **add_conditions(join_graph *self, const tc_expr *condition,
                                      const tc_expr **columns)
{
    tc_conjuncts parts;
    if (!columns || !(condition = tc_expr_substitute(self->maker, condition, columns)) ||
        tc_conjuncts_of(self->maker, condition, (tc_conjuncts){0}, &parts) != TC_OK)
        return NULL;
    for (size_t i = 0; i < parts.count; i++)
        self->conditions.items[self->conditions.count++] = parts.items[i];
    return columns;
}

/* Gives the node's columns among those of all the tables. */
static const tc_expr **take_apart(join_graph *self, const tc_plan *node)
{
    const size_t first = self->width, count = node->schema.count;
    if (!is_join_tree(node)) {
        for (; self->width < first + count; self->width++)
            self->units[self->width] = self->table_count;
        self->first_columns[self->table_count] = first;
        self->tables[self->table_count++] = node;
        return tc_columns_with_gap(self->maker, &node->schema, 0, first);
    }
    const tc_expr **left = take_apart(self, node->inputs[0]);
    if (node->kind == TC_PLAN_FILTER)
        return add_conditions(self, node->filter.predicate, left);
    const tc_expr **columns = left ? tc_new_array(self->maker, count, const tc_expr *) : NULL;
    if (!columns)
        return NULL;
    if (node->kind == TC_PLAN_PROJECT) {
        for (size_t i = 0; i < count; i++)
            columns[i] = left[node->project.expressions[i]->column];
        return columns;
    }
    const size_t middle = self->width, left_width = node->inputs[0]->schema.count;
    const tc_expr **right = take_apart(self, node->inputs[1]);
    if (!right)
        return NULL;
    self->joins[self->join_count++] = (written_join){first, middle, self->width};
    for (size_t i = 0; i < count; i++)
        columns[i] = i < left_width ? left[i] : right[i - left_width];
    return add_conditions(self, node->join->condition, columns);
}

static bool reads_only(const tc_expr *expr, size_t first, size_t end)
{
    bool does = expr->kind != TC_EXPR_COLUMN || (expr->column >= first && expr->column < end);
    for (size_t i = 0; does && expr->has_columns && i < expr->argument_count; i++)
        does = reads_only(expr->arguments[i], first, end);
    return does;
}

/* The two values that the condition compares, if a hash table or an index can do that. */
static const tc_expr *const *key_pair(const tc_expr *condition)
{
    const tc_expr *call = tc_join_null_safe_equality(condition);
    if (!call && condition->kind == TC_EXPR_CALL && condition->argument_count == 2 &&
        (condition->function->build_index || strcmp(condition->function->name, "=") == 0))
        call = condition;
    return call && call->arguments[0]->has_columns && call->arguments[1]->has_columns
               ? call->arguments
               : NULL;
}

static bool has_key(const join_graph *self, written_join join)
{
    for (size_t i = 0; i < self->conditions.count; i++) {
        const tc_expr *const *pair = key_pair(self->conditions.items[i]);
        for (size_t side = 0; pair && side < 2; side++)
            if (reads_only(pair[side], join.first, join.middle) &&
                reads_only(pair[!side], join.middle, join.end))
                return true;
    }
    return false;
}

typedef struct {
    bool reads_joined;
    size_t other; /* the unit that it reads besides, NO_UNIT or SEVERAL_UNITS */
} reading;

static reading note_columns(const join_graph *self, const tc_expr *expr, reading known)
{
    if (expr->kind == TC_EXPR_COLUMN) {
        const size_t unit = self->units[expr->column];
        if (self->is_joined[unit])
            known.reads_joined = true;
        else
            known.other = known.other == NO_UNIT || known.other == unit ? unit : SEVERAL_UNITS;
    }
    for (size_t i = 0; expr->has_columns && i < expr->argument_count; i++)
        known = note_columns(self, expr->arguments[i], known);
    return known;
}

/* The first unit that is left and that a condition links to the joined ones; else NO_UNIT. */
static size_t find_linked(const join_graph *self, const tc_plan *const *left, bool needs_key)
{
    const reading nothing = {false, NO_UNIT};
    size_t found = NO_UNIT;
    for (size_t i = 0; i < self->conditions.count; i++) {
        const tc_expr *condition = self->conditions.items[i];
        const reading all = note_columns(self, condition, nothing);
        if (!all.reads_joined || all.other >= TC_MIN(found, SEVERAL_UNITS) || !left[all.other])
            continue;
        const tc_expr *const *pair = key_pair(condition);
        bool is_key = pair != NULL;
        for (size_t side = 0; is_key && side < 2; side++) {
            const reading part = note_columns(self, pair[side], nothing);
            is_key = part.reads_joined == (part.other == NO_UNIT);
        }
        if (is_key || !needs_key)
            found = all.other;
    }
    return found;
}

/* Joins units of `left` to the one numbered `first`, and takes them out. By keys it stops where no
 * key leads on, and otherwise it takes all. The joined units become one, and `places`, which has
 * each column's place in its unit, follows. */
static const tc_plan *grow(join_graph *self, const tc_plan **left, size_t first, bool by_keys,
                           size_t *places)
{
    const tc_plan *plan = left[first];
    left[first] = NULL;
    memset(self->is_joined, false, self->table_count);
    self->is_joined[first] = true;
    while (plan && tc_context_check(self->maker.context, self->maker.err) == TC_OK) {
        size_t next = find_linked(self, left, by_keys);
        for (size_t unit = 0; !by_keys && next == NO_UNIT && unit < self->table_count; unit++)
            next = left[unit] ? unit : NO_UNIT;
        if (next == NO_UNIT)
            return plan;
        for (size_t column = 0; column < self->width; column++) {
            if (self->units[column] == next) {
                self->units[column] = first;
                places[column] += plan->schema.count;
            }
        }
        plan = tc_plan_join(self->maker, TC_JOIN_INNER, plan, left[next],
                            tc_expr_boolean(self->maker, true));
        left[next] = NULL;
    }
    return NULL;
}

/* `results` are the tree's columns among those of all the tables. */
static const tc_plan *build_anew(join_graph *self, const tc_schema *schema, const tc_expr **results)
{
    const tc_expr_maker maker = self->maker;
    const tc_plan **groups = tc_new_array(maker, self->table_count, const tc_plan *);
    const tc_expr **columns = tc_new_array(maker, self->width, const tc_expr *);
    size_t *places = tc_new_array(maker, self->width, size_t);
    if (!groups || !columns || !places)
        return NULL;
    for (size_t column = 0; column < self->width; column++)
        places[column] = column - self->first_columns[self->units[column]];
    for (size_t i = 0; i < self->table_count; i++)
        if (!(self->tables[i] = tc_plan_order_joins(maker, self->tables[i])))
            return NULL;
    for (size_t i = 0; i < self->table_count; i++)
        if (self->tables[i] && !(groups[i] = grow(self, self->tables, i, true, places)))
            return NULL;
    const tc_plan *plan = grow(self, groups, 0, false, places);
    if (!plan)
        return NULL;
    for (size_t i = 0; i < self->width; i++)
        columns[i] =
            tc_expr_column(maker, (uint32_t)places[i], plan->schema.fields[places[i]].type);
    plan = tc_plan_filter(
        maker, plan,
        tc_expr_substitute(maker, tc_conjuncts_join(maker, self->conditions), columns));
    for (size_t i = 0; i < schema->count; i++)
        results[i] = columns[results[i]->column];
    return tc_plan_project(maker, plan, schema->fields, results, schema->count);
}

static const tc_plan *order_input(void *maker, const tc_plan *input)
{
    return tc_plan_order_joins(*(tc_expr_maker *)maker, input);
}

/* Keeps a tree of joins as it was written, and orders only the joins within its tables. */
static const tc_plan *keep_tree(void *maker, const tc_plan *node)
{
    return is_join_tree(node) ? tc_plan_map_inputs(*(tc_expr_maker *)maker, node, node->input_count,
                                                   keep_tree, maker)
                              : order_input(maker, node);
}

const tc_plan *tc_plan_order_joins(tc_expr_maker maker, const tc_plan *plan)
{
    if (!is_join_tree(plan))
        return tc_plan_map_inputs(maker, plan, plan->input_count, order_input, &maker);
    tree_size size = {0};
    measure(plan, &size);
    if (size.tables < 3 || size.columns > TC_MAX_COLUMNS || size.terms >= TC_MAX_EXPR_TERMS)
        return keep_tree(&maker, plan);
    join_graph self = {.maker = maker,
                       .tables = tc_new_array(maker, size.tables, const tc_plan *),
                       .first_columns = tc_new_array(maker, size.tables, size_t),
                       .joins = tc_new_array(maker, size.tables, written_join),
                       .conditions.items = tc_new_array(maker, size.terms, const tc_expr *),
                       .units = tc_new_array(maker, size.columns, size_t),
                       .is_joined = tc_new_array(maker, size.tables, bool)};
    if (!self.tables || !self.first_columns || !self.joins || !self.conditions.items ||
        !self.units || !self.is_joined)
        return NULL;
    const tc_expr **results = take_apart(&self, plan);
    if (!results)
        return NULL;
    for (size_t i = 0; i < self.join_count; i++)
        if (!has_key(&self, self.joins[i]))
            return build_anew(&self, &plan->schema, results);
    return keep_tree(&maker, plan);
}
