#include "plan/select.h"

/* Whether each is a column, and none comes twice. */
static bool only_picks(const tc_expr *const *expressions, size_t count)
{
    bool seen[TC_MAX_COLUMNS] = {false};
    for (size_t i = 0; i < count; i++) {
        if (expressions[i]->kind != TC_EXPR_COLUMN || seen[expressions[i]->column])
            return false;
        seen[expressions[i]->column] = true;
    }
    return true;
}

static const tc_plan *pick_from_scan(tc_expr_maker maker, const tc_plan *scan,
                                     const tc_expr *const *expressions, size_t count)
{
    uint32_t *columns = tc_arena_alloc(maker.arena, count, sizeof *columns, maker.err);
    if (!columns)
        return NULL;
    for (size_t i = 0; i < count; i++)
        columns[i] = scan->scan.columns[expressions[i]->column];
    return tc_plan_scan(maker, scan->scan.table, columns, count);
}

const tc_plan *tc_plan_select(tc_expr_maker maker, const tc_plan *input, const tc_field *fields,
                              const tc_expr **expressions, size_t count)
{
    const bool picks = only_picks(expressions, count);
    if (input->kind == TC_PLAN_PROJECT &&
        (picks || only_picks(input->project.expressions, input->schema.count))) {
        for (size_t i = 0; i < count; i++)
            if (!(expressions[i] =
                      tc_expr_substitute(maker, expressions[i], input->project.expressions)))
                return NULL;
        return tc_plan_select(maker, input->inputs[0], fields, expressions, count);
    }
    bool keeps_names = picks, keeps_all = count == input->schema.count;
    for (size_t i = 0; keeps_names && i < count; i++) {
        keeps_names =
            strcmp(fields[i].name, input->schema.fields[expressions[i]->column].name) == 0;
        keeps_all &= expressions[i]->column == i;
    }
    if (keeps_names && keeps_all)
        return input;
    if (keeps_names && input->kind == TC_PLAN_SCAN)
        return pick_from_scan(maker, input, expressions, count);
    return tc_plan_project(maker, input, fields, expressions, count);
}

static bool has_projections(const tc_plan *plan)
{
    bool has = plan->kind == TC_PLAN_UNION;
    for (size_t i = 0; has && i < plan->input_count; i++)
        has = plan->inputs[i]->kind == TC_PLAN_PROJECT;
    return has;
}

static bool only_renames(const tc_plan *project)
{
    bool does = project->schema.count == project->inputs[0]->schema.count;
    for (size_t i = 0; does && i < project->schema.count; i++) {
        const tc_expr *value = project->project.expressions[i];
        does = value->kind == TC_EXPR_COLUMN && value->column == i;
    }
    return does;
}

const tc_plan *tc_plan_assign_literals(tc_expr_maker maker, const tc_plan *plan,
                                       const uint32_t *columns, const tc_schema *schema)
{
    if (has_projections(plan)) {
        const tc_plan **inputs =
            tc_arena_alloc(maker.arena, plan->input_count, sizeof *inputs, maker.err);
        for (size_t i = 0; inputs && i < plan->input_count; i++)
            if (!(inputs[i] = tc_plan_assign_literals(maker, plan->inputs[i], columns, schema)))
                return NULL;
        return inputs ? tc_plan_union(maker, inputs, plan->input_count) : NULL;
    }
    if (plan->kind != TC_PLAN_PROJECT)
        return plan;
    if (only_renames(plan)) {
        const tc_plan *input = tc_plan_assign_literals(maker, plan->inputs[0], columns, schema);
        return input ? tc_plan_project(maker, input, plan->schema.fields,
                                       tc_plan_columns(maker, &input->schema), plan->schema.count)
                     : NULL;
    }
    const size_t count = plan->schema.count;
    const tc_expr **values = tc_arena_alloc(maker.arena, count, sizeof *values, maker.err);
    for (size_t i = 0; values && i < count; i++) {
        const tc_field *field = &schema->fields[columns ? columns[i] : i];
        const tc_expr *value = plan->project.expressions[i];
        const bool converts =
            value->type.id == TC_TYPE_ARRAY
                ? value->type.element == TC_TYPE_DOUBLE && field->type.id == TC_TYPE_ARRAY
                : value->type.id == TC_TYPE_DOUBLE;
        if (!(values[i] = converts ? tc_expr_cast(maker, value, field->type) : value)) {
            tc_error_wrap(maker.err, "column \"%s\"", field->name);
            return NULL;
        }
    }
    return values ? tc_plan_project(maker, plan->inputs[0], plan->schema.fields, values, count)
                  : NULL;
}

const tc_plan *tc_plan_fit(tc_expr_maker maker, const tc_plan *input, const tc_expr *const *given,
                           const uint32_t *columns, size_t count, const tc_schema *schema)
{
    const tc_expr **fitted =
        input && given ? tc_arena_alloc(maker.arena, schema->count, sizeof *fitted, maker.err)
                       : NULL;
    if (!fitted)
        return NULL;
    for (size_t i = 0; i < count; i++)
        fitted[columns ? columns[i] : i] = given[i];
    for (size_t i = 0; i < schema->count; i++) {
        const tc_value null = {schema->fields[i].type, .is_null = true};
        fitted[i] =
            fitted[i] ? tc_expr_cast(maker, fitted[i], null.type) : tc_expr_constant(maker, &null);
        if (!fitted[i]) {
            tc_error_wrap(maker.err, "column \"%s\"", schema->fields[i].name);
            return NULL;
        }
    }
    return tc_plan_select(maker, input, schema->fields, fitted, schema->count);
}
