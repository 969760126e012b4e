/* One pass from the top. Each node is told which of its columns are needed and which conditions
 * its rows must meet, and is rebuilt to give exactly those columns, in their order.
 *
 * A condition never overtakes an earlier one that may be guarding it against an error. */
#include "plan/optimize/pushdown.h"

#include "plan/aggregate.h"
#include "plan/join.h"
#include "plan/optimize/join_order.h"
#include "plan/physical/access_path.h"
#include "plan/rewrite/asof_join.h"
#include "plan/rewrite/expressions.h"
#include "plan/select.h"

typedef tc_conjuncts conditions;

typedef struct {
    tc_expr_maker maker;
    /* The terms that may still be moved or copied. It bounds both the work and the growth of the
     * plan; once it is spent, conditions stay where they are. */
    uint64_t allowance;
} pusher;

static const tc_plan *rebuild(pusher *self, const tc_plan *node, const bool *needed,
                              conditions pending);

static bool spend(pusher *self, uint64_t terms)
{
    const bool can_afford = terms <= self->allowance;
    self->allowance -= can_afford ? terms : 0;
    return can_afford;
}

static bool *copy_flags(pusher *self, const bool *flags, size_t count)
{
    bool *copy = tc_new_array(self->maker, count, bool);
    return copy ? memcpy(copy, flags, count) : NULL;
}

/* For each of the schema's columns that is present, a reference to its place among those. */
static const tc_expr **renumber(pusher *self, const tc_schema *schema, const bool *present)
{
    const tc_expr **columns = tc_new_array(self->maker, schema->count, const tc_expr *);
    for (uint32_t i = 0, place = 0; columns && i < schema->count; i++)
        if (present[i] &&
            !(columns[i] = tc_expr_column(self->maker, place++, schema->fields[i].type)))
            return NULL;
    return columns;
}

/* The needed ones of the expressions, after substituting `columns`; or of `columns` themselves. */
static const tc_plan *pick(pusher *self, const tc_plan *input, const tc_schema *schema,
                           const bool *needed, const tc_expr *const *expressions,
                           const tc_expr *const *columns)
{
    tc_field *fields = input && columns ? tc_new_array(self->maker, schema->count, tc_field) : NULL;
    const tc_expr **picked =
        fields ? tc_new_array(self->maker, schema->count, const tc_expr *) : NULL;
    if (!picked)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < schema->count; i++) {
        if (!needed[i])
            continue;
        fields[count] = schema->fields[i];
        picked[count] =
            expressions ? tc_expr_substitute(self->maker, expressions[i], columns) : columns[i];
        if (!picked[count++])
            return NULL;
    }
    return tc_plan_select(self->maker, input, fields, picked, count);
}

/* How a node passes conditions on: each of its columns in terms of its input, NULL where a
 * condition on it must stay. */
typedef struct {
    const tc_expr *const *columns;
    bool takes_failing;
    size_t copies;
} passage;

/* A node's keys mean the same before and after it, unless equal ones can look different, as -0 and
 * 0 do. A function may drop a partition, on which a failing condition would never have run. */
static tc_status find_key_passage(pusher *self, const tc_plan *node, passage *out)
{
    const bool is_call = node->kind == TC_PLAN_TABLE_CALL;
    const size_t count = is_call ? node->table_function.call.key_count : node->aggregate.key_count;
    const tc_expr **columns = tc_new_array(self->maker, node->schema.count, const tc_expr *);
    if (!columns)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t below = is_call ? node->table_function.call.keys[i] : i;
        const tc_type type = node->inputs[0]->schema.fields[below].type;
        const tc_family family = tc_type_of(type)->family;
        if (family != TC_FAMILY_FLOAT && family != TC_FAMILY_INTERVAL &&
            !(columns[is_call ? node->table_function.binding.key_outputs[i] : i] =
                  tc_expr_column(self->maker, below, type)))
            return TC_ERR_MEMORY;
    }
    *out = (passage){columns, false, 1};
    return TC_OK;
}

/* An inner join takes every condition, to add it to its own. The others pass on those that read
 * only the input. An expansion may drop a row, on which a failing one would never have run. */
static tc_status find_pairing_passage(pusher *self, const tc_plan *node, passage *out)
{
    const bool is_join = node->kind == TC_PLAN_JOIN;
    const size_t open = !is_join                            ? node->expand.kept
                        : node->join->kind == TC_JOIN_INNER ? node->schema.count
                                                            : node->inputs[0]->schema.count;
    const tc_expr **columns = tc_plan_columns(self->maker, &node->schema);
    for (size_t i = open; columns && i < node->schema.count; i++)
        columns[i] = NULL;
    *out = (passage){columns, is_join, 1};
    return columns ? TC_OK : TC_ERR_MEMORY;
}

/* Dropping a right row would give its left rows other partners, so only conditions on the left side
 * pass. An inner join may drop a row, on which a failing one would never have run. */
static tc_status find_asof_passage(pusher *self, const tc_plan *node, passage *out)
{
    const tc_expr **columns = tc_plan_columns(self->maker, &node->schema);
    for (size_t i = node->inputs[0]->schema.count; columns && i < node->schema.count; i++)
        columns[i] = NULL;
    *out = (passage){columns, node->asof.keeps_left, 2};
    return columns ? TC_OK : TC_ERR_MEMORY;
}

static tc_status find_passage(pusher *self, const tc_plan *node, passage *out)
{
    *out = (passage){NULL, true, node->input_count};
    /* A total has its row even if no input is left. */
    if (node->kind == TC_PLAN_TABLE_CALL ||
        (node->kind == TC_PLAN_AGGREGATE && node->aggregate.key_count > 0 &&
         node->aggregate.set_count == 0))
        return find_key_passage(self, node, out);
    if (node->kind == TC_PLAN_JOIN || node->kind == TC_PLAN_EXPAND)
        return find_pairing_passage(self, node, out);
    if (node->kind == TC_PLAN_ASOF_JOIN)
        return find_asof_passage(self, node, out);
    /* No condition reads a row's number, and dropping rows leaves the others in order. */
    if (node->kind == TC_PLAN_PROJECT)
        out->columns = node->project.expressions;
    else if (node->kind == TC_PLAN_UNION || node->kind == TC_PLAN_SORT ||
             node->kind == TC_PLAN_FILTER || node->kind == TC_PLAN_NUMBER_ROWS)
        return (out->columns = tc_plan_columns(self->maker, &node->schema)) ? TC_OK : TC_ERR_MEMORY;
    return TC_OK;
}

/* The terms that it would have below the node. False if it cannot go there. */
static bool measure(const tc_expr *expr, const passage *way, size_t depth, uint64_t *terms)
{
    if (expr->kind == TC_EXPR_COLUMN) {
        const tc_expr *below = way->columns[expr->column];
        *terms += below ? below->terms : 0;
        return below && depth + below->depth < TC_MAX_EXPR_DEPTH;
    }
    *terms += expr->has_columns ? 1 : expr->terms;
    for (size_t i = 0; expr->has_columns && i < expr->argument_count; i++)
        if (!measure(expr->arguments[i], way, depth + 1, terms))
            return false;
    return true;
}

static tc_status divide(pusher *self, const tc_plan *node, conditions pending, conditions *passed,
                        conditions *kept)
{
    passage way = {0};
    if (pending.count > 0)
        TC_TRY(find_passage(self, node, &way));
    if (!(passed->items = tc_new_array(self->maker, pending.count, const tc_expr *)) ||
        !(kept->items = tc_new_array(self->maker, pending.count, const tc_expr *)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < pending.count; i++) {
        const tc_expr *condition = pending.items[i];
        uint64_t terms = 0;
        const bool may_pass =
            way.columns && (!condition->can_fail || (way.takes_failing && !kept->count));
        if (!may_pass || !measure(condition, &way, 0, &terms) || !spend(self, terms * way.copies))
            kept->items[kept->count++] = condition;
        else if (!(passed->items[passed->count++] =
                       tc_expr_substitute(self->maker, condition, way.columns)))
            return self->maker.err->status;
    }
    return TC_OK;
}

static const tc_plan *rebuild_scan(pusher *self, const tc_plan *node, const bool *used)
{
    uint32_t *columns = tc_new_array(self->maker, node->schema.count, uint32_t);
    if (!columns)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; i < node->schema.count; i++)
        if (used[i])
            columns[count++] = node->scan.columns[i];
    return tc_plan_scan(self->maker, node->scan.table, columns, count);
}

static const tc_plan *rebuild_filter(pusher *self, const tc_plan *node, const bool *used,
                                     conditions passed)
{
    conditions all;
    return tc_conjuncts_of(self->maker, node->filter.predicate, passed, &all) == TC_OK
               ? rebuild(self, node->inputs[0], used, all)
               : NULL;
}

static const tc_plan *rebuild_project(pusher *self, const tc_plan *node, const bool *used,
                                      conditions passed)
{
    const tc_schema *below = &node->inputs[0]->schema;
    bool *read = tc_new_array(self->maker, below->count, bool);
    if (!read)
        return NULL;
    for (size_t i = 0; i < node->schema.count; i++)
        if (used[i])
            tc_expr_mark_columns(node->project.expressions[i], read);
    const tc_plan *input = rebuild(self, node->inputs[0], read, passed);
    return pick(self, input, &node->schema, used, node->project.expressions,
                input ? renumber(self, below, read) : NULL);
}

static const tc_plan *rebuild_union(pusher *self, const tc_plan *node, const bool *used,
                                    conditions passed)
{
    const tc_plan **inputs = tc_new_array(self->maker, node->input_count, const tc_plan *);
    for (size_t i = 0; i < node->input_count; i++)
        if (!inputs || !(inputs[i] = rebuild(self, node->inputs[i], used, passed)))
            return NULL;
    return node->input_count == 1 ? inputs[0]
                                  : tc_plan_union(self->maker, inputs, node->input_count);
}

/* Every input column takes part, whichever outputs are read. */
static const tc_plan *rebuild_table_call(pusher *self, const tc_plan *node, bool *used,
                                         conditions passed)
{
    const size_t count = node->inputs[0]->schema.count;
    bool *all = tc_new_array(self->maker, count, bool);
    if (!all)
        return NULL;
    memset(used, true, node->schema.count);
    const tc_plan *input = rebuild(self, node->inputs[0], memset(all, true, count), passed);
    return tc_plan_table_call(self->maker, input, node->table_function.call);
}

static const tc_plan *rebuild_aggregate(pusher *self, const tc_plan *node, bool *used,
                                        conditions passed)
{
    const tc_schema *below = &node->inputs[0]->schema;
    bool *read = tc_new_array(self->maker, below->count, bool);
    if (!read)
        return NULL;
    tc_aggregate_mark_columns(node, used, read);
    const tc_plan *input = rebuild(self, node->inputs[0], read, passed);
    const tc_expr **columns = input ? renumber(self, below, read) : NULL;
    return columns ? tc_plan_unfold_distinct(
                         self->maker, tc_aggregate_narrow(self->maker, node, used, input, columns))
                   : NULL;
}

static const tc_plan *rebuild_sort(pusher *self, const tc_plan *node, bool *used, conditions passed)
{
    const tc_ordering ordering = node->sort.ordering;
    for (size_t i = 0; i < ordering.count; i++)
        used[ordering.keys[i].column] = true;
    const tc_expr **columns = renumber(self, &node->schema, used);
    tc_sort_key *keys = columns ? tc_new_array(self->maker, ordering.count, tc_sort_key) : NULL;
    if (!keys)
        return NULL;
    for (size_t i = 0; i < ordering.count; i++) {
        keys[i] = ordering.keys[i];
        keys[i].column = columns[keys[i].column]->column;
    }
    return tc_plan_sort(self->maker, rebuild(self, node->inputs[0], used, passed),
                        (tc_ordering){ordering.count, keys});
}

/* Moves each of *own that reads one side into sides[0] or sides[1], over that side's columns. An
 * outer join keeps its input's rows whatever its condition says. */
static tc_status share_out(pusher *self, const tc_plan *node, conditions *own, conditions *sides)
{
    const size_t width = node->inputs[0]->schema.count, count = own->count;
    const bool is_inner = node->join->kind == TC_JOIN_INNER;
    if (!(sides[1].items = tc_new_array(self->maker, count, const tc_expr *)) ||
        (is_inner && !(sides[0].items = tc_new_array(self->maker, count, const tc_expr *))))
        return TC_ERR_MEMORY;
    own->count = 0;
    for (size_t i = 0; i < count; i++) {
        const tc_expr *condition = own->items[i];
        const unsigned reads = tc_join_sides(condition, width);
        if (reads == TC_READS_BOTH || (reads == TC_READS_INPUT && !is_inner) ||
            (condition->can_fail && own->count > 0))
            own->items[own->count++] = condition;
        else if (reads != TC_READS_BUILD_SIDE && is_inner)
            sides[0].items[sides[0].count++] = condition;
        else if (!(sides[1].items[sides[1].count++] =
                       tc_join_over_build_side(self->maker, condition, width)))
            return self->maker.err->status;
    }
    return TC_OK;
}

static const tc_plan *rebuild_join(pusher *self, const tc_plan *node, bool *used, conditions passed)
{
    const tc_join *join = node->join;
    const conditions none = {0};
    const bool is_inner = join->kind == TC_JOIN_INNER;
    conditions own, sides[2] = {is_inner ? none : passed, none};
    if (tc_conjuncts_of(self->maker, join->condition, is_inner ? passed : none, &own) != TC_OK ||
        share_out(self, node, &own, sides) != TC_OK)
        return NULL;
    for (size_t i = 0; i < own.count; i++)
        tc_expr_mark_columns(own.items[i], used);
    const tc_plan *input = rebuild(self, node->inputs[0], used, sides[0]);
    const tc_plan *build_side =
        input ? rebuild(self, node->inputs[1], used + node->inputs[0]->schema.count, sides[1])
              : NULL;
    const tc_expr **columns = build_side ? renumber(self, &node->schema, used) : NULL;
    if (!columns)
        return NULL;
    tc_expr_maker maker = self->maker;
    maker.sql_position = join->sql_position;
    return tc_plan_join(maker, join->kind, input, build_side,
                        tc_expr_substitute(maker, tc_conjuncts_join(maker, own), columns));
}

/* A condition on the keys alone holds for the right side too, where they have the same places.
 * Right rows that tie are ordered by their columns in turn, so a column is needed if a later one is
 * read. Otherwise the partner would depend on what is selected. */
static const tc_plan *rebuild_asof_join(pusher *self, const tc_plan *node, bool *used,
                                        conditions passed)
{
    const size_t key_count = node->asof.key_count, width = node->inputs[0]->schema.count;
    bool *right_used = tc_new_array(self->maker, node->inputs[1]->schema.count, bool);
    conditions on_keys = {tc_new_array(self->maker, passed.count, const tc_expr *), 0};
    if (!right_used || !on_keys.items)
        return NULL;
    for (size_t i = 0; i < passed.count; i++)
        if (!passed.items[i]->can_fail &&
            tc_join_sides(passed.items[i], key_count) == TC_READS_INPUT)
            on_keys.items[on_keys.count++] = passed.items[i];
    size_t end = node->schema.count;
    while (end > width + 1 && !used[end - 1])
        end--;
    memset(used, true, key_count + 1);
    memset(used + width, true, end - width);
    memset(right_used, true, key_count + end - width);
    const tc_plan *left = rebuild(self, tc_asof_side(node, 0), used, passed);
    const tc_plan *right = left ? rebuild(self, tc_asof_side(node, 1), right_used, on_keys) : NULL;
    return tc_plan_asof_join(self->maker, left, right, node->asof);
}

/* Every argument takes part, whichever results are read. */
static const tc_plan *rebuild_expand(pusher *self, const tc_plan *node, bool *used,
                                     conditions passed)
{
    const size_t kept = node->expand.kept, count = node->inputs[0]->schema.count;
    bool *read = tc_new_array(self->maker, count, bool);
    if (!read)
        return NULL;
    memset(used + kept, true, node->schema.count - kept);
    memcpy(memset(read, true, count), used, kept);
    tc_expr_maker maker = self->maker;
    maker.sql_position = node->expand.sql_position;
    return tc_plan_expand(maker, rebuild(self, node->inputs[0], read, passed),
                          node->expand.function, count - kept, node->expand.is_outer);
}

/* The keys are the last columns, and stay so. */
static const tc_plan *rebuild_limit_by(pusher *self, const tc_plan *node, bool *used)
{
    const size_t key_count = node->limit_by.key_count;
    memset(used + node->schema.count - key_count, true, key_count);
    const tc_plan *unsorted = node->inputs[0]->inputs[0];
    return tc_plan_limit_by(self->maker, rebuild(self, unsorted, used, (conditions){0}), key_count,
                            node->limit_by.offset, node->limit_by.count);
}

/* A later step may read any column, and any row may lead to one that is wanted. */
static const tc_plan *rebuild_recursive_union(pusher *self, const tc_plan *node, bool *used)
{
    tc_expr_maker maker = self->maker;
    maker.sql_position = node->recursion.sql_position;
    memset(used, true, node->schema.count);
    const tc_plan *anchor = rebuild(self, node->inputs[0], used, (conditions){0});
    const tc_plan *step = anchor ? rebuild(self, node->inputs[1], used, (conditions){0}) : NULL;
    return tc_plan_recursive_union(maker, anchor, step, node->recursion.working_table,
                                   node->recursion.is_distinct);
}

/* Gives the `used` columns, to which it may add. */
static const tc_plan *rebuild_node(pusher *self, const tc_plan *node, bool *used, conditions passed)
{
    switch (node->kind) {
    case TC_PLAN_ONE_ROW:
        break;
    case TC_PLAN_EXCHANGE:
        return rebuild(self, node->inputs[0], used, passed);
    case TC_PLAN_ROWS:
        memset(used, true, node->schema.count);
        return tc_plan_rows(self->maker, node->schema, node->rows.bytes, node->rows.length);
    case TC_PLAN_WORKING_TABLE:
        memset(used, true, node->schema.count);
        return node;
    case TC_PLAN_RECURSIVE_UNION:
        return rebuild_recursive_union(self, node, used);
    case TC_PLAN_LIMIT_BY:
        return rebuild_limit_by(self, node, used);
    case TC_PLAN_JOIN:
        return rebuild_join(self, node, used, passed);
    case TC_PLAN_ASOF_JOIN:
        return rebuild_asof_join(self, node, used, passed);
    case TC_PLAN_EXPAND:
        return rebuild_expand(self, node, used, passed);
    case TC_PLAN_SCAN:
        return rebuild_scan(self, node, used);
    case TC_PLAN_FILTER:
        return rebuild_filter(self, node, used, passed);
    case TC_PLAN_PROJECT:
        return rebuild_project(self, node, used, passed);
    case TC_PLAN_UNION:
        return rebuild_union(self, node, used, passed);
    case TC_PLAN_TABLE_CALL:
        return rebuild_table_call(self, node, used, passed);
    case TC_PLAN_AGGREGATE:
        return rebuild_aggregate(self, node, used, passed);
    case TC_PLAN_SORT:
        return rebuild_sort(self, node, used, passed);
    case TC_PLAN_NUMBER_ROWS: {
        const tc_plan *input = rebuild(self, node->inputs[0], used, passed);
        return used[node->schema.count - 1] ? tc_plan_number_rows(self->maker, input) : input;
    }
    case TC_PLAN_LIMIT:
        return tc_plan_limit(self->maker, rebuild(self, node->inputs[0], used, passed),
                             node->limit.offset, node->limit.count);
    }
    return tc_plan_one_row(self->maker);
}

/* One filter, unless the conditions together would pass the limit on an expression's terms. */
static const tc_plan *add_filters(pusher *self, const tc_plan *plan, conditions kept,
                                  const tc_expr *const *columns)
{
    for (size_t first = 0, end; plan && first < kept.count; first = end) {
        uint64_t terms = 1 + kept.items[first]->terms;
        for (end = first + 1;
             end < kept.count && (terms += kept.items[end]->terms) <= TC_MAX_EXPR_TERMS;)
            end++;
        const tc_expr *all =
            tc_expr_form(self->maker, TC_EXPR_AND, kept.items + first, end - first);
        plan = tc_plan_filter(self->maker, plan, tc_expr_substitute(self->maker, all, columns));
    }
    return plan;
}

static const tc_plan *rebuild(pusher *self, const tc_plan *node, const bool *needed,
                              conditions pending)
{
    conditions passed = {0}, kept = {0};
    bool *used = copy_flags(self, needed, node->schema.count);
    if (!used || divide(self, node, pending, &passed, &kept) != TC_OK)
        return NULL;
    for (size_t i = 0; i < kept.count; i++)
        tc_expr_mark_columns(kept.items[i], used);
    const tc_plan *plan = rebuild_node(self, node, used, passed);
    if (!plan || (kept.count == 0 && memcmp(used, needed, node->schema.count) == 0))
        return plan;
    const tc_expr **columns = renumber(self, &node->schema, used);
    if (!columns)
        return NULL;
    return pick(self, add_filters(self, plan, kept, columns), &node->schema, needed, NULL, columns);
}

const tc_plan *tc_plan_push_down(tc_expr_maker maker, const tc_plan *plan)
{
    pusher self = {maker, TC_MAX_EXPR_TERMS};
    if (!(plan = tc_plan_order_joins(maker, plan)))
        return NULL;
    bool *all = tc_new_array(self.maker, plan->schema.count, bool);
    plan =
        all ? rebuild(&self, plan, memset(all, true, plan->schema.count), (conditions){0}) : NULL;
    return plan ? tc_plan_choose_paths(plan, maker.arena, maker.err) : NULL;
}
