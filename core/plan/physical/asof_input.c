#include "plan/physical/asof_input.h"

#include "plan/rewrite/asof_join.h"
#include "plan/rewrite/reshape.h"

/* The side's columns over the scan, with room for all of the scan's as well. */
typedef struct {
    const tc_plan *scan;
    size_t key_count, count;
    tc_field *fields;
    const tc_expr **values;
} side_columns;

/* Whether it reads only the keys and the time, by which whole runs of rows are kept or left out. */
static bool reads_only_order(const side_columns *side, const tc_expr *condition)
{
    bool is_read[TC_MAX_COLUMNS] = {false};
    tc_expr_mark_columns(condition, is_read);
    for (size_t i = 0; i <= side->key_count; i++)
        is_read[side->values[i]->column] = false;
    return !memchr(is_read, true, side->scan->schema.count);
}

/* Adds the columns that the filter reads and the payload lacks. */
static const tc_expr *move_over_payload(tc_expr_maker maker, side_columns *side,
                                        const tc_expr *filter)
{
    const tc_schema *scanned = &side->scan->schema;
    const tc_expr **moved = filter ? tc_new_array(maker, scanned->count, const tc_expr *) : NULL;
    bool is_read[TC_MAX_COLUMNS] = {false};
    if (!moved)
        return NULL;
    tc_expr_mark_columns(filter, is_read);
    for (uint32_t column = 0; column < scanned->count; column++) {
        if (!is_read[column])
            continue;
        const tc_field field = scanned->fields[column];
        size_t place = side->key_count;
        while (place < side->count && side->values[place]->column != column)
            place++;
        if (place == side->count) {
            side->fields[place] = field;
            if (!(side->values[side->count++] = tc_expr_column(maker, column, field.type)))
                return NULL;
        }
        moved[column] = tc_expr_column(maker, (uint32_t)(place - side->key_count), field.type);
        if (!moved[column])
            return NULL;
    }
    return tc_expr_substitute(maker, filter, moved);
}

static tc_status divide_filter(tc_expr_maker maker, side_columns *side, const tc_expr *predicate,
                               tc_asof_input *out)
{
    tc_conjuncts all, early = {0}, late = {0};
    TC_TRY(tc_conjuncts_of(maker, predicate, early, &all));
    if (!(early.items = tc_new_array(maker, all.count, const tc_expr *)) ||
        !(late.items = tc_new_array(maker, all.count, const tc_expr *)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < all.count; i++) {
        tc_conjuncts *part = reads_only_order(side, all.items[i]) ? &early : &late;
        part->items[part->count++] = all.items[i];
    }
    if (late.count == 0)
        return TC_OK;
    if (!(out->filter = move_over_payload(maker, side, tc_conjuncts_join(maker, late))))
        return maker.err->status;
    const tc_plan *rows = early.count > 0
                              ? tc_plan_filter(maker, side->scan, tc_conjuncts_join(maker, early))
                              : side->scan;
    rows = tc_plan_project(maker, rows, side->fields, side->values, side->count);
    out->window = tc_plan_partition_by_keys(maker, rows, side->key_count);
    return out->window ? TC_OK : maker.err->status;
}

tc_status tc_asof_input_find(tc_expr_maker maker, const tc_plan *window, tc_asof_input *out)
{
    *out = (tc_asof_input){.window = window};
    const tc_plan *top = window->inputs[0];
    if (top->kind == TC_PLAN_EXCHANGE)
        top = top->inputs[0];
    const tc_plan *filter = top->kind == TC_PLAN_PROJECT ? top->inputs[0] : top;
    /* The join may not read every row, so it could miss one on which the filter fails. */
    if (filter->kind != TC_PLAN_FILTER || filter->inputs[0]->kind != TC_PLAN_SCAN ||
        filter->filter.predicate->can_fail)
        return TC_OK;
    const size_t room = top->schema.count + filter->schema.count;
    side_columns side = {filter->inputs[0], window->table_function.call.key_count,
                         top->schema.count, tc_new_array(maker, room, tc_field),
                         tc_new_array(maker, room, const tc_expr *)};
    const tc_expr *const *values =
        top == filter ? tc_plan_columns(maker, &top->schema) : top->project.expressions;
    if (!side.fields || !side.values || !values)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < side.count; i++) {
        if (values[i]->kind != TC_EXPR_COLUMN)
            return TC_OK;
        side.fields[i] = top->schema.fields[i];
        side.values[i] = values[i];
    }
    return divide_filter(maker, &side, filter->filter.predicate, out);
}
