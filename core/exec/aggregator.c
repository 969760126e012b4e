#include "base/parallel.h"
#include "exec/aggregator_state.h"

/* A table doubles, and is sorted at the end. */
#define TABLE_HEADROOM 2
#define SURE_PART 12
/* Merged groups stay in the cache until they are written. */
#define LARGEST_STEP_BYTES ((size_t)512 << 10)
/* The groups that may appear between two looks at the budget. */
#define GROUPS_PER_LOOK 4096

static tc_status prepare(tc_aggregator *self, tc_error *err)
{
    const tc_schema *output = &self->node->schema;
    const size_t key_width = tc_aggregation_key_width(&self->node->aggregate);
    tc_field *fields = tc_arena_alloc(&self->arena, output->count, sizeof *fields, err);
    tc_sort_key *keys = tc_arena_alloc(&self->arena, key_width, sizeof *keys, err);
    if (!fields || !keys)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < output->count; i++) {
        fields[i] = output->fields[i];
        if (i < key_width)
            keys[i].column = i;
        else
            fields[i].type = TC_STATE_TYPE;
    }
    self->states = (tc_schema){output->count, fields};
    self->key_order = (tc_ordering){key_width, keys};
    for (tc_aggregator_lane *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        lane->scratch.memory = self->context->memory;
        lane->slice.columns = tc_arena_alloc(&self->arena, self->node->inputs[0]->schema.count,
                                             sizeof(tc_vector), err);
        if (!lane->slice.columns)
            return TC_ERR_MEMORY;
    }
    return tc_sorter_create(self->context, &self->states, self->key_order, self->lane_count,
                            TC_NO_LIMIT, &self->sorter, err);
}

tc_status tc_aggregator_create(tc_context *context, const tc_plan *node, unsigned lanes,
                               tc_aggregator **out, tc_error *err)
{
    tc_aggregator *self = *out =
        tc_alloc_zeroed(context->memory, 1, sizeof *self + lanes * sizeof(tc_aggregator_lane), err);
    if (!self)
        return TC_ERR_MEMORY;
    self->context = context;
    self->node = node;
    self->arena.memory = context->memory;
    self->lane_count = lanes;
    const tc_status status = prepare(self, err);
    if (status != TC_OK) {
        tc_aggregator_destroy(self);
        *out = NULL;
    }
    return status;
}

void tc_aggregator_destroy(tc_aggregator *self)
{
    if (!self)
        return;
    for (unsigned i = 0; i < self->lane_count; i++) {
        tc_group_table_destroy(self->lanes[i].table);
        tc_order_scratch_release(&self->lanes[i].scratch);
    }
    tc_sorter_destroy(self->sorter);
    tc_spool_destroy(self->spilled);
    tc_arena_release(&self->arena);
    tc_free(self);
}

size_t tc_aggregator_step(const tc_aggregator *self, const tc_group_table *table)
{
    const size_t bytes = TC_MIN(tc_context_work_bytes(self->context) / 4, LARGEST_STEP_BYTES);
    const size_t groups = tc_group_table_keys(table)->rows;
    return TC_MIN(groups * bytes / tc_group_table_bytes(table) + 1, TC_BATCH_ROWS);
}

static tc_status spill_groups(tc_aggregator *self, unsigned number, uint32_t *groups,
                              tc_builder *states, tc_error *err)
{
    const tc_group_table *table = self->lanes[number].table;
    const size_t total = tc_group_table_keys(table)->rows, step = tc_aggregator_step(self, table);
    TC_TRY(tc_builder_init(states, self->context->memory, &self->states, err));
    for (size_t first = 0; first < total; first += step) {
        const size_t count = TC_MIN(step, total - first);
        for (size_t i = 0; i < count; i++)
            groups[i] = (uint32_t)(first + i);
        tc_builder_clear(states);
        TC_TRY(tc_context_check(self->context, err));
        TC_TRY(tc_group_table_write(table, groups, count, true, states, err));
        TC_TRY(tc_sorter_add(self->sorter, number, &states->batch, err));
    }
    return TC_OK;
}

static tc_status spill_lane(void *aggregator, unsigned number, tc_error *err)
{
    tc_aggregator *self = aggregator;
    tc_aggregator_lane *lane = &self->lanes[number];
    if (!lane->table)
        return TC_OK;
    self->has_spilled = true;
    tc_builder states = {0};
    uint32_t *groups = tc_alloc(self->context->memory, TC_BATCH_ROWS, sizeof *groups, err);
    const tc_status status =
        groups ? spill_groups(self, number, groups, &states, err) : TC_ERR_MEMORY;
    tc_builder_release(&states);
    tc_free(groups);
    tc_group_table_destroy(lane->table);
    lane->table = NULL;
    return status;
}

static tc_status open_table(tc_aggregator *self, tc_aggregator_lane *lane, tc_error *err)
{
    return lane->table ? TC_OK
                       : tc_group_table_create(self->context->memory, &self->node->aggregate,
                                               &self->states, &lane->table, err);
}

/* However short the budget is, the tables keep a part of it: spilled rows may fill the rest. */
static bool must_spill(const tc_aggregator *self, const tc_group_table *table)
{
    const size_t bytes = tc_group_table_bytes(table);
    return bytes > tc_memory_limit(self->context->memory) / SURE_PART / self->lane_count &&
           !tc_memory_can_hold(self->context->memory, TABLE_HEADROOM * bytes * self->lane_count);
}

tc_status tc_aggregator_add(tc_aggregator *self, unsigned number, const tc_batch *rows,
                            tc_error *err)
{
    const tc_aggregation *aggregation = &self->node->aggregate;
    tc_aggregator_lane *lane = &self->lanes[number];
    const size_t groups =
        TC_MIN(GROUPS_PER_LOOK, tc_schema_batch_rows(&self->states, self->context));
    const size_t step = TC_MAX(groups / TC_MAX(aggregation->set_count, 1), 1);
    for (size_t first = 0; first < rows->rows; first += step) {
        tc_batch_slice(rows, first, TC_MIN(step, rows->rows - first), &lane->slice);
        TC_TRY(tc_context_check(self->context, err));
        TC_TRY(open_table(self, lane, err));
        TC_TRY(aggregation->takes_states ? tc_group_table_merge(lane->table, &lane->slice, err)
                                         : tc_group_table_add(lane->table, &lane->slice, err));
        if (must_spill(self, lane->table))
            TC_TRY(spill_lane(self, number, err));
    }
    return TC_OK;
}

static tc_status order_lane(void *aggregator, unsigned number, tc_error *err)
{
    tc_aggregator *self = aggregator;
    tc_aggregator_lane *lane = &self->lanes[number];
    if (!lane->table)
        return TC_OK;
    const tc_batch *keys = tc_group_table_keys(lane->table);
    lane->count = keys->rows;
    return tc_rows_order(self->key_order, keys, &lane->scratch, &lane->order, err);
}

static tc_status put_in_order(tc_aggregator *self, tc_error *err)
{
    tc_context *context = self->context;
    if (!self->node->aggregate.takes_states) {
        TC_TRY(open_table(self, self->lanes, err));
        TC_TRY(tc_group_table_add_totals(self->lanes->table, err));
    }
    if (!self->has_spilled)
        return tc_parallel(context->memory, self->lane_count, order_lane, self, err);
    TC_TRY(tc_parallel(context->memory, self->lane_count, spill_lane, self, err));
    return tc_sorter_finish(self->sorter, &self->states, context->threads, &self->spilled, err);
}

tc_status tc_aggregator_finish(tc_aggregator *self, tc_source **out, tc_error *err)
{
    *out = NULL;
    const tc_status status = put_in_order(self, err);
    tc_sorter_destroy(self->sorter);
    self->sorter = NULL;
    if (status == TC_OK)
        return tc_aggregator_open_output(self, out, err);
    tc_aggregator_destroy(self);
    return status;
}

static tc_status take_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)position;
    *enough = false;
    return tc_aggregator_add(self, lane, rows, err);
}

tc_status tc_aggregate_open(tc_context *context, const tc_plan *node, tc_source *input,
                            tc_source **out, tc_error *err)
{
    *out = NULL;
    tc_aggregator *self;
    tc_status status = tc_aggregator_create(context, node, context->threads, &self, err);
    if (status == TC_OK)
        status = tc_source_drain(context, input, (tc_sink){take_batch, NULL, self}, err);
    tc_source_destroy(input);
    if (status == TC_OK)
        return tc_aggregator_finish(self, out, err);
    tc_aggregator_destroy(self);
    return status;
}
