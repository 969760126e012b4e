#include "plan/nodes.h"

#include "plan/optimize/scan_condition.h"
#include "plan/rewrite/correlated_subquery.h"

#include "base/text/names.h"

#define NODE_WEIGHT 8

static const tc_plan *refuse_limit(tc_expr_maker maker, const char *what, int limit)
{
    tc_error_set(maker.err, TC_ERR_LIMIT, "the query has more than %d %s", limit, what);
    maker.err->sql_position = maker.sql_position;
    return NULL;
}

/* The binder never causes this. */
static const tc_plan *refuse_malformed(tc_expr_maker maker, const char *what)
{
    tc_error_set(maker.err, TC_ERR_DATA, "malformed plan: %s", what);
    return NULL;
}

const tc_plan *tc_plan_keep(tc_expr_maker maker, tc_plan node, uint64_t terms)
{
    uint64_t weight = NODE_WEIGHT + node.schema.count + terms;
    node.depth = 1;
    for (size_t i = 0; i < node.input_count; i++) {
        weight += node.inputs[i]->weight;
        node.depth = TC_MAX(node.depth, node.inputs[i]->depth + 1);
    }
    if (node.schema.count > TC_MAX_COLUMNS)
        return refuse_limit(maker, "columns", TC_MAX_COLUMNS);
    if (node.depth > TC_MAX_PLAN_DEPTH)
        return refuse_limit(maker, "steps nested in one another", TC_MAX_PLAN_DEPTH);
    if (weight > TC_MAX_PLAN_WEIGHT)
        return refuse_limit(maker, "terms, counting each use of a WITH query", TC_MAX_PLAN_WEIGHT);
    node.weight = (uint32_t)weight;
    tc_plan *kept = tc_arena_alloc(maker.arena, 1, sizeof *kept, maker.err);
    if (kept)
        *kept = node;
    return kept;
}

const tc_plan *tc_plan_over(tc_expr_maker maker, const tc_plan *input, tc_plan node, uint64_t terms)
{
    const tc_plan **inputs = tc_arena_alloc(maker.arena, 1, sizeof *inputs, maker.err);
    if (!inputs)
        return NULL;
    inputs[0] = input;
    node.inputs = inputs;
    node.input_count = 1;
    return tc_plan_keep(maker, node, terms);
}

static bool are_distinct_columns(const tc_schema *schema, const uint32_t *columns, size_t count)
{
    bool seen[TC_MAX_COLUMNS] = {false};
    for (size_t i = 0; i < count; i++) {
        if (columns[i] >= TC_MIN(schema->count, TC_MAX_COLUMNS) || seen[columns[i]])
            return false;
        seen[columns[i]] = true;
    }
    return true;
}

const tc_plan *tc_plan_one_row(tc_expr_maker maker)
{
    return tc_plan_keep(maker, (tc_plan){.kind = TC_PLAN_ONE_ROW}, 0);
}

const tc_plan *tc_plan_scan(tc_expr_maker maker, const tc_table *table, const uint32_t *columns,
                            size_t count)
{
    if (!are_distinct_columns(&table->schema, columns, count))
        return refuse_malformed(maker, "a scan's columns");
    tc_plan node = {.kind = TC_PLAN_SCAN, .scan = {.table = table, .columns = columns}};
    if (tc_schema_pick(&table->schema, columns, count, maker.arena, &node.schema, maker.err) !=
        TC_OK)
        return NULL;
    return tc_plan_keep(maker, node, 0);
}

const tc_plan *tc_plan_scan_all(tc_expr_maker maker, const tc_table *table)
{
    const size_t count = table->schema.count;
    uint32_t *columns = tc_arena_alloc(maker.arena, count, sizeof *columns, maker.err);
    for (uint32_t i = 0; columns && i < count; i++)
        columns[i] = i;
    return columns ? tc_plan_scan(maker, table, columns, count) : NULL;
}

static const tc_plan *inform_scan(tc_expr_maker maker, const tc_plan *scan,
                                  const tc_expr *predicate)
{
    tc_plan *informed = tc_arena_alloc(maker.arena, 1, sizeof *informed, maker.err);
    if (!informed)
        return NULL;
    *informed = *scan;
    informed->scan.condition = tc_scan_condition(maker, scan, predicate);
    return informed->scan.condition ? informed : NULL;
}

const tc_plan *tc_plan_filter(tc_expr_maker maker, const tc_plan *input, const tc_expr *predicate)
{
    if (!input || !predicate)
        return NULL;
    if (predicate->type.id != TC_TYPE_BOOLEAN)
        return refuse_malformed(maker, "a filter's type");
    if (predicate->has_subquery)
        return tc_plan_filter_by_subquery(maker, input, predicate);
    if (input->kind == TC_PLAN_SCAN && input->scan.table->methods->can_prune &&
        !(input = inform_scan(maker, input, predicate)))
        return NULL;
    const tc_plan node = {TC_PLAN_FILTER, input->schema, .filter = {predicate}};
    return tc_plan_over(maker, input, node, predicate->terms);
}

const tc_plan *tc_plan_project(tc_expr_maker maker, const tc_plan *input, const tc_field *fields,
                               const tc_expr *const *expressions, size_t count)
{
    if (!input || !expressions)
        return NULL;
    tc_field *typed = tc_arena_alloc(maker.arena, count, sizeof *typed, maker.err);
    if (!typed)
        return NULL;
    uint64_t terms = 0;
    for (size_t i = 0; i < count; i++) {
        if (!expressions[i])
            return NULL;
        if (expressions[i]->has_subquery)
            return tc_plan_project_subqueries(maker, input, fields, expressions, count);
        typed[i] = (tc_field){fields[i].name, expressions[i]->type};
        terms += expressions[i]->terms;
    }
    const tc_plan node = {TC_PLAN_PROJECT, {count, typed}, .project = {expressions}};
    return tc_plan_over(maker, input, node, terms);
}

const tc_plan *tc_plan_union(tc_expr_maker maker, const tc_plan *const *inputs, size_t count)
{
    if (count == 0)
        return refuse_malformed(maker, "an empty union");
    for (size_t i = 0; i < count; i++) {
        if (!inputs[i])
            return NULL;
        if (!tc_schema_has_types(&inputs[i]->schema, &inputs[0]->schema))
            return refuse_malformed(maker, "a union's types");
    }
    const tc_plan node = {TC_PLAN_UNION, inputs[0]->schema, inputs, .input_count = count};
    return tc_plan_keep(maker, node, 0);
}

const tc_plan *tc_plan_table_call(tc_expr_maker maker, const tc_plan *input, tc_table_call call)
{
    if (!input)
        return NULL;
    if (!are_distinct_columns(&input->schema, call.keys, call.key_count))
        return refuse_malformed(maker, "the partition keys");
    /* In the arena, so that the binding may point into it. */
    tc_table_call *kept = tc_arena_alloc(maker.arena, 1, sizeof *kept, maker.err);
    if (!kept)
        return NULL;
    *kept = call;
    kept->input = &input->schema;
    tc_plan node = {.kind = TC_PLAN_TABLE_CALL, .table_function.call = *kept};
    if (call.function->bind(maker.context, kept, maker.arena, &node.table_function.binding,
                            maker.err) != TC_OK)
        return NULL;
    node.schema = node.table_function.binding.output;
    return tc_plan_over(maker, input, node, 0);
}

const tc_plan *tc_plan_sort(tc_expr_maker maker, const tc_plan *input, tc_ordering ordering)
{
    if (!input)
        return NULL;
    if (ordering.count > TC_MAX_COLUMNS)
        return refuse_limit(maker, "keys in an ORDER BY", TC_MAX_COLUMNS);
    bool is_valid = ordering.count > 0;
    for (size_t i = 0; i < ordering.count; i++)
        is_valid &= ordering.keys[i].column < input->schema.count;
    if (!is_valid)
        return refuse_malformed(maker, "the sort keys");
    const tc_plan node = {TC_PLAN_SORT, input->schema, .sort = {ordering, TC_NO_LIMIT}};
    return tc_plan_over(maker, input, node, ordering.count);
}

const tc_plan *tc_plan_limit(tc_expr_maker maker, const tc_plan *input, uint64_t offset,
                             uint64_t count)
{
    if (!input)
        return NULL;
    const tc_plan node = {TC_PLAN_LIMIT, input->schema, .limit = {offset, count}};
    return tc_plan_over(maker, input, node, 0);
}

const tc_plan *tc_plan_limit_by(tc_expr_maker maker, const tc_plan *input, size_t key_count,
                                uint64_t offset, uint64_t count)
{
    tc_sort_key *keys =
        input ? tc_arena_alloc(maker.arena, key_count, sizeof *keys, maker.err) : NULL;
    for (size_t i = 0; keys && i < key_count; i++)
        keys[i].column = (uint32_t)(input->schema.count - key_count + i);
    if (!keys || !(input = tc_plan_sort(maker, input, (tc_ordering){key_count, keys})))
        return NULL;
    const tc_plan node = {TC_PLAN_LIMIT_BY, input->schema, .limit_by = {key_count, offset, count}};
    return tc_plan_over(maker, input, node, 0);
}

const tc_plan *tc_plan_working_table(tc_expr_maker maker, tc_schema schema)
{
    return tc_plan_keep(maker, (tc_plan){TC_PLAN_WORKING_TABLE, .schema = schema}, 0);
}

const tc_plan *tc_plan_recursive_union(tc_expr_maker maker, const tc_plan *anchor,
                                       const tc_plan *step, const tc_plan *working_table,
                                       bool is_distinct)
{
    const tc_plan **inputs =
        anchor && step ? tc_arena_alloc(maker.arena, 2, sizeof *inputs, maker.err) : NULL;
    if (!inputs)
        return NULL;
    if (!tc_schema_has_types(&anchor->schema, &working_table->schema) ||
        !tc_schema_has_types(&step->schema, &working_table->schema))
        return refuse_malformed(maker, "a recursion's types");
    inputs[0] = anchor;
    inputs[1] = step;
    const tc_plan node = {TC_PLAN_RECURSIVE_UNION, working_table->schema, inputs, 2,
                          .recursion = {working_table, is_distinct, maker.sql_position}};
    return tc_plan_keep(maker, node, 0);
}

const tc_plan *tc_plan_number_rows(tc_expr_maker maker, const tc_plan *input)
{
    if (!input)
        return NULL;
    const size_t count = input->schema.count;
    tc_field *fields = tc_arena_alloc(maker.arena, count + 1, sizeof *fields, maker.err);
    if (!fields)
        return NULL;
    for (size_t i = 0; i < count; i++)
        fields[i] = input->schema.fields[i];
    fields[count] = (tc_field){"row number", TC_TYPE(INT128)};
    return tc_plan_over(maker, input, (tc_plan){TC_PLAN_NUMBER_ROWS, .schema = {count + 1, fields}},
                        0);
}

tc_plan *tc_plan_copy(const tc_plan *node, tc_arena *arena, const tc_plan ***inputs, tc_error *err)
{
    tc_plan *copy = tc_arena_alloc(arena, 1, sizeof *copy, err);
    if (!copy || !(*inputs = tc_arena_alloc(arena, node->input_count, sizeof **inputs, err)))
        return NULL;
    for (size_t i = 0; i < node->input_count; i++)
        (*inputs)[i] = node->inputs[i];
    *copy = *node;
    copy->inputs = *inputs;
    return copy;
}

bool tc_plan_holds(const tc_plan *node, const tc_plan *part)
{
    bool found = node == part;
    for (size_t i = 0; !found && i < node->input_count; i++)
        found = tc_plan_holds(node->inputs[i], part);
    return found;
}

const tc_expr **tc_plan_columns(tc_expr_maker maker, const tc_schema *schema)
{
    const tc_expr **columns =
        tc_arena_alloc(maker.arena, schema->count, sizeof *columns, maker.err);
    for (uint32_t i = 0; columns && i < schema->count; i++)
        if (!(columns[i] = tc_expr_column(maker, i, schema->fields[i].type)))
            return NULL;
    return columns;
}

bool tc_schema_has_types(const tc_schema *schema, const tc_schema *other)
{
    bool is_same = schema->count == other->count;
    for (size_t i = 0; is_same && i < schema->count; i++)
        is_same = tc_type_equal(schema->fields[i].type, other->fields[i].type);
    return is_same;
}

const tc_table_function_signature *
tc_table_function_signature_find(tc_table_function_signatures functions, const char *name)
{
    while (*functions && !tc_names_match((*functions)->name, name))
        functions++;
    return *functions;
}
