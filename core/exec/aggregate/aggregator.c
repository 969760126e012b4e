#include "base/parallel.h"
#include "data/batch/column_order.h"
#include "exec/aggregate/aggregator_state.h"
#include "exec/aggregate/large_group.h"

/* A table doubles, and is sorted at the end. */
#define TABLE_HEADROOM 2
#define SURE_PART 12
/* Merged groups stay in the cache until they are written. */
#define LARGEST_STEP_BYTES ((size_t)512 << 10)
#define PIECES_STEP_BYTES ((size_t)64 << 10)
/* The groups that may appear between two looks at the budget. */
#define GROUPS_PER_LOOK 4096

static tc_status prepare(tc_aggregator *aggregator, tc_error *err)
{
    const tc_schema *output = &aggregator->node->schema;
    const size_t key_width = tc_aggregation_key_width(&aggregator->node->aggregate);
    tc_field *fields = tc_arena_alloc(&aggregator->arena, output->count, sizeof *fields, err);
    if (!fields)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < output->count; i++) {
        fields[i] = output->fields[i];
        if (i >= key_width)
            fields[i].type = TC_STATE_TYPE;
    }
    aggregator->states = (tc_schema){output->count, fields};
    TC_TRY(tc_ordering_by_columns(key_width, &aggregator->arena, &aggregator->key_order, err));
    for (tc_aggregator_lane *lane = aggregator->lanes;
         lane < aggregator->lanes + aggregator->lane_count; lane++) {
        lane->scratch.memory = aggregator->context->memory;
        lane->slice.columns = tc_arena_alloc(
            &aggregator->arena, aggregator->node->inputs[0]->schema.count, sizeof(tc_vector), err);
        if (!lane->slice.columns)
            return TC_ERR_MEMORY;
    }
    return tc_sorter_create(aggregator->context, &aggregator->states, aggregator->key_order,
                            aggregator->lane_count, TC_NO_LIMIT, &aggregator->sorter, err);
}

tc_status tc_aggregator_create(tc_context *context, const tc_plan *node, unsigned lanes,
                               tc_aggregator **out, tc_error *err)
{
    tc_aggregator *aggregator = *out = tc_alloc_zeroed(
        context->memory, 1, sizeof *aggregator + lanes * sizeof(tc_aggregator_lane), err);
    if (!aggregator)
        return TC_ERR_MEMORY;
    aggregator->context = context;
    aggregator->node = node;
    aggregator->keeps_rows = tc_aggregation_keeps_rows(&node->aggregate);
    aggregator->arena.memory = context->memory;
    aggregator->lane_count = lanes;
    const tc_status status = prepare(aggregator, err);
    if (status != TC_OK) {
        tc_aggregator_destroy(aggregator);
        *out = NULL;
    }
    return status;
}

void tc_aggregator_destroy(tc_aggregator *aggregator)
{
    if (!aggregator)
        return;
    for (unsigned i = 0; i < aggregator->lane_count; i++) {
        tc_group_table_destroy(aggregator->lanes[i].table);
        tc_order_scratch_release(&aggregator->lanes[i].scratch);
    }
    tc_sorter_destroy(aggregator->sorter);
    tc_spool_destroy(aggregator->spilled);
    tc_arena_release(&aggregator->arena);
    tc_free(aggregator);
}

size_t tc_aggregator_step(const tc_aggregator *aggregator, const tc_group_table *table)
{
    const size_t bytes = TC_MIN(tc_context_work_bytes(aggregator->context) / 4, LARGEST_STEP_BYTES);
    const size_t groups = tc_group_table_keys(table)->rows;
    return TC_MIN(groups * bytes / tc_group_table_bytes(table) + 1, TC_BATCH_ROWS);
}

static tc_status spill_pieces(tc_aggregator *aggregator, unsigned number, tc_builder *states,
                              tc_error *err)
{
    const tc_group_table *table = aggregator->lanes[number].table;
    for (uint32_t group = 0; group < tc_group_table_keys(table)->rows; group++) {
        for (size_t piece = 0, count = tc_group_table_pieces(table, group); piece < count;
             piece++) {
            TC_TRY(tc_group_table_write_piece(table, group, piece, states, err));
            if (tc_builder_bytes(states) < PIECES_STEP_BYTES)
                continue;
            TC_TRY(tc_context_check(aggregator->context, err));
            TC_TRY(tc_sorter_add(aggregator->sorter, number, &states->batch, err));
            tc_builder_clear(states);
        }
    }
    return tc_sorter_add(aggregator->sorter, number, &states->batch, err);
}

static tc_status spill_groups(tc_aggregator *aggregator, unsigned number, uint32_t *groups,
                              tc_builder *states, tc_error *err)
{
    const tc_group_table *table = aggregator->lanes[number].table;
    const size_t total = tc_group_table_keys(table)->rows,
                 step = tc_aggregator_step(aggregator, table);
    TC_TRY(tc_builder_init(states, aggregator->context->memory, &aggregator->states, err));
    if (aggregator->keeps_rows)
        return spill_pieces(aggregator, number, states, err);
    for (size_t first = 0; first < total; first += step) {
        const size_t count = TC_MIN(step, total - first);
        for (size_t i = 0; i < count; i++)
            groups[i] = (uint32_t)(first + i);
        tc_builder_clear(states);
        TC_TRY(tc_context_check(aggregator->context, err));
        TC_TRY(tc_group_table_write(table, groups, count, true, states, err));
        TC_TRY(tc_sorter_add(aggregator->sorter, number, &states->batch, err));
    }
    return TC_OK;
}

static tc_status spill_lane(void *self, unsigned number, tc_error *err)
{
    tc_aggregator *aggregator = self;
    tc_aggregator_lane *lane = &aggregator->lanes[number];
    if (!lane->table)
        return TC_OK;
    aggregator->has_spilled = true;
    tc_builder states = {0};
    uint32_t *groups = tc_alloc(aggregator->context->memory, TC_BATCH_ROWS, sizeof *groups, err);
    const tc_status status =
        groups ? spill_groups(aggregator, number, groups, &states, err) : TC_ERR_MEMORY;
    tc_builder_release(&states);
    tc_free(groups);
    tc_group_table_destroy(lane->table);
    lane->table = NULL;
    return status;
}

static tc_status open_table(tc_aggregator *aggregator, tc_aggregator_lane *lane, tc_error *err)
{
    return lane->table
               ? TC_OK
               : tc_group_table_create(aggregator->context->memory, &aggregator->node->aggregate,
                                       &aggregator->states, &lane->table, err);
}

/* However short the budget is, the tables keep a part of it: spilled rows may fill the rest. */
static bool must_spill(const tc_aggregator *aggregator, const tc_group_table *table)
{
    const size_t bytes = tc_group_table_bytes(table);
    return bytes >
               tc_memory_limit(aggregator->context->memory) / SURE_PART / aggregator->lane_count &&
           !tc_memory_can_hold(aggregator->context->memory,
                               TABLE_HEADROOM * bytes * aggregator->lane_count);
}

tc_status tc_aggregator_add(tc_aggregator *aggregator, unsigned number, const tc_batch *rows,
                            tc_error *err)
{
    const tc_aggregation *aggregation = &aggregator->node->aggregate;
    tc_aggregator_lane *lane = &aggregator->lanes[number];
    const size_t groups =
        TC_MIN(GROUPS_PER_LOOK, tc_schema_batch_rows(&aggregator->states, aggregator->context));
    const size_t step = TC_MAX(groups / TC_MAX(aggregation->set_count, 1), 1);
    for (size_t first = 0; first < rows->rows; first += step) {
        tc_batch_slice(rows, first, TC_MIN(step, rows->rows - first), &lane->slice);
        TC_TRY(tc_context_check(aggregator->context, err));
        TC_TRY(open_table(aggregator, lane, err));
        TC_TRY(aggregation->takes_states ? tc_group_table_merge(lane->table, &lane->slice, err)
                                         : tc_group_table_add(lane->table, &lane->slice, err));
        if (must_spill(aggregator, lane->table))
            TC_TRY(spill_lane(aggregator, number, err));
    }
    return TC_OK;
}

tc_status tc_aggregator_merge(tc_aggregator *aggregator, unsigned number, const tc_batch *states,
                              tc_error *err)
{
    tc_aggregator_lane *lane = &aggregator->lanes[number];
    TC_TRY(open_table(aggregator, lane, err));
    TC_TRY(tc_group_table_merge(lane->table, states, err));
    return must_spill(aggregator, lane->table) ? spill_lane(aggregator, number, err) : TC_OK;
}

static tc_status order_lane(void *self, unsigned number, tc_error *err)
{
    tc_aggregator *aggregator = self;
    tc_aggregator_lane *lane = &aggregator->lanes[number];
    if (!lane->table)
        return TC_OK;
    const tc_batch *keys = tc_group_table_keys(lane->table);
    lane->count = keys->rows;
    return tc_rows_order(aggregator->key_order, keys, &lane->scratch, &lane->order, err);
}

/* Whether the pieces of the states are the output, unmerged. */
static bool gives_pieces(const tc_aggregator *aggregator)
{
    return aggregator->keeps_rows && aggregator->node->aggregate.gives_states;
}

static bool may_have_large_group(const tc_aggregator *aggregator)
{
    size_t cost = 0;
    for (unsigned i = 0; aggregator->keeps_rows && i < aggregator->lane_count; i++) {
        const tc_group_table *table = aggregator->lanes[i].table;
        size_t highest = 0;
        for (uint32_t group = 0; table && group < tc_group_table_keys(table)->rows; group++)
            highest = TC_MAX(highest, tc_group_table_cost(table, group));
        cost += highest;
    }
    return !tc_group_fits(aggregator->context, cost);
}

static tc_status put_in_order(tc_aggregator *aggregator, tc_error *err)
{
    tc_context *context = aggregator->context;
    if (!aggregator->node->aggregate.takes_states) {
        TC_TRY(open_table(aggregator, aggregator->lanes, err));
        TC_TRY(tc_group_table_add_totals(aggregator->lanes->table, err));
    }
    if (!aggregator->has_spilled && !gives_pieces(aggregator) && !may_have_large_group(aggregator))
        return tc_parallel(context->memory, aggregator->lane_count, order_lane, aggregator, err);
    TC_TRY(tc_parallel(context->memory, aggregator->lane_count, spill_lane, aggregator, err));
    return tc_sorter_finish(aggregator->sorter,
                            gives_pieces(aggregator) ? &aggregator->node->schema
                                                     : &aggregator->states,
                            context->threads, &aggregator->spilled, err);
}

tc_status tc_aggregator_finish(tc_aggregator *aggregator, tc_source **out, tc_error *err)
{
    *out = NULL;
    const tc_status status = put_in_order(aggregator, err);
    tc_sorter_destroy(aggregator->sorter);
    aggregator->sorter = NULL;
    if (status == TC_OK && !gives_pieces(aggregator))
        return tc_aggregator_open_output(aggregator, out, err);
    tc_spool *pieces = aggregator->spilled;
    aggregator->spilled = NULL;
    tc_aggregator_destroy(aggregator);
    TC_TRY(status);
    return tc_spool_open(pieces, 0, tc_spool_rows(pieces), true, out, err);
}

static tc_status take_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)position;
    *enough = false;
    return tc_aggregator_add(self, lane, rows, err);
}

tc_status tc_aggregator_drain(tc_aggregator *aggregator, tc_source *input, tc_error *err)
{
    const tc_status status =
        tc_source_drain(aggregator->context, input, (tc_sink){take_batch, NULL, aggregator}, err);
    tc_source_destroy(input);
    return status;
}

tc_status tc_aggregate_open(tc_context *context, const tc_plan *node, tc_source *input,
                            tc_source **out, tc_error *err)
{
    *out = NULL;
    tc_aggregator *aggregator;
    tc_status status = tc_aggregator_create(context, node, context->threads, &aggregator, err);
    if (status == TC_OK)
        status = tc_aggregator_drain(aggregator, input, err);
    else
        tc_source_destroy(input);
    if (status == TC_OK)
        return tc_aggregator_finish(aggregator, out, err);
    tc_aggregator_destroy(aggregator);
    return status;
}
