#include "exec/stored/nearest.h"

#include "exec/execute.h"
#include "exec/operators/operators.h"
#include "plan/physical/nearest_input.h"
#include "store/codec/page.h"
#include "store/scan/page_distances.h"

/* A look takes in this many pages beyond those that the rows would fill. The next takes GROWTH
 * times as many, while that is less than one in GROWTH of the table's. */
#define SPARE_PAGES 4
#define GROWTH 8

typedef struct {
    const tc_plan *sort;
    uint64_t wanted;
    tc_nearest_input input;
    tc_value radius;
    tc_condition beyond, parts[2], within;
} search;

/* A copy of the plan from `node` down, whose scan may skip what lies beyond self->radius. */
static const tc_plan *confine(search *self, const tc_plan *node, tc_arena *arena, tc_error *err)
{
    struct {
        tc_plan node;
        const tc_plan *input;
    } *copy = tc_arena_alloc(arena, 1, sizeof *copy, err);
    if (!copy)
        return NULL;
    copy->node = *node;
    if (node != self->input.scan) {
        copy->node.inputs = &copy->input;
        copy->input = confine(self, node->inputs[0], arena, err);
        return copy->input ? &copy->node : NULL;
    }
    self->beyond = (tc_condition){TC_CONDITION_ABOVE, self->input.column, 1,
                                  .values = &self->radius, .measure = &self->input.distance};
    self->parts[0] = (tc_condition){TC_CONDITION_NOT, .count = 1, .parts = &self->beyond};
    if (node->scan.condition)
        self->parts[1] = *node->scan.condition;
    self->within = (tc_condition){TC_CONDITION_AND, .count = 2, .parts = self->parts};
    copy->node.scan.condition = &self->within;
    return &copy->node;
}

static tc_plan limit_of(const tc_plan *node, uint64_t offset, uint64_t count)
{
    return (tc_plan){TC_PLAN_LIMIT, node->schema, .limit = {offset, count}};
}

/* The distance of the last wanted row among the first `most` of the input. NULL without one. */
static tc_status look(const search *self, tc_context *context, const tc_plan *input, uint64_t most,
                      tc_value *out, tc_error *err)
{
    const tc_plan first = limit_of(input, 0, most), last = limit_of(input, self->wanted - 1, 1);
    tc_source *rows;
    TC_TRY(tc_execute_open(context, input, NULL, &rows, err));
    TC_TRY(tc_limit_open(context, &first, rows, &rows, err));
    TC_TRY(tc_sort_open(context, self->sort, self->wanted, rows, &rows, err));
    TC_TRY(tc_limit_open(context, &last, rows, &rows, err));
    tc_cursor *cursor = NULL;
    const tc_batch *row = NULL;
    tc_status status = rows->open_cursor(rows, &cursor, err);
    if (status == TC_OK)
        status = cursor->next(cursor, &row, err);
    if (status == TC_OK && row)
        *out = tc_value_at(&row->columns[self->sort->sort.ordering.keys->column], 0);
    tc_cursor_destroy(cursor);
    tc_source_destroy(rows);
    return status;
}

/* Leaves *found NULL if no look is worth its cost, or finds enough rows. */
static tc_status find_radius(search *self, tc_context *context, const tc_stored_table *table,
                             const tc_plan *confined, tc_value *found, tc_error *err)
{
    const uint64_t most = tc_stored_table_pages(table) / GROWTH;
    double reach = 0;
    for (size_t pages = SPARE_PAGES + self->wanted / TC_PAGE_ROWS; found->is_null && pages <= most;
         pages *= GROWTH) {
        TC_TRY(tc_pages_reach(table, context, self->input.scan->scan.condition, self->input.column,
                              &self->input.distance, pages, &reach, err));
        if (isinf(reach))
            break;
        if (reach == self->radius.as.float64)
            continue;
        self->radius.as.float64 = reach;
        TC_TRY(look(self, context, confined, pages * TC_PAGE_ROWS, found, err));
    }
    return TC_OK;
}

tc_status tc_nearest_narrow(tc_context *context, const tc_plan *sort, tc_arena *arena,
                            const tc_plan **out, tc_error *err)
{
    *out = sort->inputs[0];
    search *self = tc_arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (search){sort, sort->sort.wanted, .radius = {TC_TYPE(DOUBLE), .as.float64 = -1}};
    tc_nearest_input_find(sort, &self->input);
    const tc_stored_table *table = tc_stored_table_of(self->input.scan->scan.table);
    const tc_plan *confined = confine(self, *out, arena, err);
    if (!confined)
        return TC_ERR_MEMORY;

    tc_context apart = tc_context_apart(context);
    tc_value found = {.is_null = true};
    apart.threads = 1;
    TC_TRY(find_radius(self, &apart, table, confined, &found, err));
    context->counters.pages_read += apart.counters.pages_read;
    self->radius = found;
    *out = found.is_null ? *out : confined;
    return TC_OK;
}
