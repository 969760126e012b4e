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
