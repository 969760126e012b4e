#include "exec/stored/nearest.h"

#include "exec/stored/look_ahead.h"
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

/* A copy of the sort's input, whose scan may skip what lies beyond self->radius. */
static const tc_plan *confine(search *self, tc_arena *arena, tc_error *err)
{
    self->beyond = (tc_condition){TC_CONDITION_ABOVE, self->input.column, 1,
                                  .values = &self->radius, .measure = &self->input.distance};
    self->parts[0] = (tc_condition){TC_CONDITION_NOT, .count = 1, .parts = &self->beyond};
    if (self->input.scan->scan.condition)
        self->parts[1] = *self->input.scan->scan.condition;
    self->within = (tc_condition){TC_CONDITION_AND, .count = 2, .parts = self->parts};
    return tc_look_ahead_input(self->sort->inputs[0], &self->within, arena, err);
}

/* Leaves *found NULL if no look is worth its cost, or finds enough rows. */
static tc_status find_radius(search *self, tc_context *context, const tc_stored_table *table,
                             const tc_plan *confined, tc_arena *arena, tc_value *found,
                             tc_error *err)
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
        TC_TRY(tc_look_ahead(context, self->sort, confined, pages * TC_PAGE_ROWS, arena, found,
                             &(bool){false}, err));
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
    const tc_plan *confined = confine(self, arena, err);
    if (!confined)
        return TC_ERR_MEMORY;

    tc_value found = {.is_null = true};
    TC_TRY(find_radius(self, context, table, confined, arena, &found, err));
    self->radius = found;
    *out = found.is_null ? *out : confined;
    return TC_OK;
}
