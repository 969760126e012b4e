/* Gathering and spilling. Each lane (one adding thread) packs the groups of each batch into a
 * block, and numbers their keys in a table of its own. If everything fits in memory, the blocks
 * are indexed by key at the end, and a partition is sorted only if its rows are out of order
 * (exec/partition/memory_partitions.c).
 *
 * Once the budget cannot hold another block and the index that would follow, the gather starts
 * to spill, and never goes back. Each lane passes its blocks and all later rows, with their
 * keys, to an external sorter. That gives one spool ordered by key and time, in which a
 * partition is a range of rows (exec/partition/spilled_partitions.c). Both ways give the same rows
 * in the same order. */
#include <assert.h>

#include "base/parallel.h"
#include "data/batch/column_order.h"
#include "exec/partition/gather_state.h"
#include "plan/window.h"

/* The memory that each group will need in the final index. */
#define INDEX_BYTES_PER_GROUP 5
/* A key table doubles, and is merged and sorted at the end. */
#define KEY_TABLE_HEADROOM 3

static tc_status describe_rows(tc_gather *gather, tc_error *err)
{
    tc_arena *arena = &gather->arena;
    TC_TRY(tc_groups_schemas(gather->node, arena, &gather->keys, &gather->payload, err));
    const uint32_t keys = (uint32_t)gather->keys.count, payload = (uint32_t)gather->payload.count;
    const uint32_t width = keys + payload;
    tc_field *fields = tc_arena_alloc(arena, width, sizeof *fields, err);
    tc_sort_key *keys_first = tc_arena_alloc(arena, width, sizeof *keys_first, err);
    if (!fields || !keys_first)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < width; i++) {
        fields[i] = i < payload ? gather->payload.fields[i] : gather->keys.fields[i - payload];
        keys_first[i].column = (i + payload) % width;
    }
    const tc_window_spec *window =
        gather->node->kind == TC_PLAN_TABLE_CALL ? gather->node->table_function.call.window : NULL;
    for (uint32_t i = 0; window && i < window->order.count; i++) {
        keys_first[keys + i] = window->order.keys[i];
        keys_first[keys + i].column = i;
    }
    gather->keyed = (tc_schema){width, fields};
    gather->payload_order = (tc_ordering){payload, keys_first + keys};
    gather->keyed_order = (tc_ordering){width, keys_first};
    return tc_ordering_by_columns(keys, arena, &gather->key_order, err);
}

static tc_status prepare(tc_gather *gather, tc_error *err)
{
    tc_memory *memory = gather->context->memory;
    TC_TRY(describe_rows(gather, err));
    for (unsigned i = 0; i < gather->lane_count; i++) {
        tc_gather_lane *lane = &gather->lanes[i];
        lane->arena.memory = lane->ids.memory = lane->packer.bytes.memory = memory;
        TC_TRY(tc_builder_init(&lane->unpacked, memory, &gather->payload, err));
        TC_TRY(tc_key_table_create(memory, &gather->keys, &lane->keys, err));
        TC_TRY(tc_builder_init(&lane->row_keys, memory, &gather->keys, err));
        lane->columns = tc_arena_alloc(&gather->arena, gather->keyed.count, sizeof(tc_vector), err);
        lane->picks = tc_alloc(memory, TC_BATCH_ROWS, sizeof *lane->picks, err);
        if (!lane->columns || !lane->picks)
            return TC_ERR_MEMORY;
    }
    if (gather->node->kind == TC_PLAN_AGGREGATE)
        return tc_aggregator_create(gather->context, gather->node, gather->lane_count,
                                    &gather->aggregator, err);
    return tc_sorter_create(gather->context, &gather->keyed, gather->keyed_order,
                            gather->lane_count, TC_NO_LIMIT, &gather->sorter, err);
}

tc_status tc_gather_create(tc_context *context, const tc_plan *node, unsigned lanes,
                           tc_gather **out, tc_error *err)
{
    tc_gather *gather = *out =
        tc_alloc_zeroed(context->memory, 1, sizeof *gather + lanes * sizeof(tc_gather_lane), err);
    if (!gather)
        return TC_ERR_MEMORY;
    gather->context = context;
    gather->node = node;
    gather->arena.memory = context->memory;
    gather->lane_count = lanes;
    const tc_status status = prepare(gather, err);
    if (status != TC_OK) {
        tc_gather_destroy(gather);
        *out = NULL;
    }
    return status;
}

static void release_held(tc_gather_lane *lane)
{
    tc_key_table_destroy(lane->keys);
    tc_row_packer_release(&lane->packer);
    tc_arena_release(&lane->arena);
    tc_arena_release(&lane->ids);
    tc_free(lane->blocks);
    lane->keys = NULL;
    lane->blocks = NULL;
    lane->block_count = 0;
}

void tc_gather_destroy(tc_gather *gather)
{
    if (!gather)
        return;
    tc_sorter_destroy(gather->sorter);
    tc_aggregator_destroy(gather->aggregator);
    for (unsigned i = 0; i < gather->lane_count; i++) {
        release_held(&gather->lanes[i]);
        tc_builder_release(&gather->lanes[i].unpacked);
        tc_builder_release(&gather->lanes[i].row_keys);
        tc_free(gather->lanes[i].picks);
    }
    tc_arena_release(&gather->arena);
    tc_free(gather);
}

static tc_status note_starts(tc_gather_block *block, const uint32_t *sizes, tc_arena *arena,
                             tc_error *err)
{
    _Static_assert(TC_BATCH_ROWS <= UINT16_MAX, "a row of a block has 16 bits");
    uint16_t *starts = block->starts =
        tc_arena_take(arena, (block->group_count + 1) * sizeof *starts, sizeof *starts, err);
    if (!starts)
        return TC_ERR_MEMORY;
    starts[0] = 0;
    for (size_t i = 0; i < block->group_count; i++)
        starts[i + 1] = (uint16_t)(starts[i] + sizes[i]);
    return TC_OK;
}

static tc_status hold(tc_gather_lane *lane, uint64_t position, const tc_groups *groups,
                      const tc_packed_rows *rows, tc_error *err)
{
    const size_t count = groups->keys.rows;
    TC_TRY(tc_grow(lane->arena.memory, &lane->blocks, &lane->block_capacity, lane->block_count + 1,
                   sizeof *lane->blocks, err));
    tc_gather_block block = {.position = position, .group_count = count};
    block.ids = tc_arena_take(&lane->ids, count * sizeof *block.ids, sizeof *block.ids, err);
    if (!block.ids)
        return TC_ERR_MEMORY;
    if (count < rows->rows)
        TC_TRY(note_starts(&block, groups->sizes, &lane->arena, err));
    TC_TRY(tc_key_table_add(lane->keys, &groups->keys, block.ids, err));
    TC_TRY(tc_packed_rows_copy(rows, &lane->arena, &block.rows, err));
    lane->blocks[lane->block_count++] = block;
    lane->group_count += count;
    lane->group_numbers += tc_gather_group_numbers(count);
    return TC_OK;
}

/* The lane's picks give each row's key. */
static tc_status pass_on(tc_gather *gather, unsigned number, const tc_batch *keys,
                         const tc_batch *rows, tc_error *err)
{
    tc_gather_lane *lane = &gather->lanes[number];
    TC_TRY(tc_builder_select(&lane->row_keys, keys, lane->picks, rows->rows, err));
    const tc_batch *front = gather->aggregator ? &lane->row_keys.batch : rows;
    const tc_batch *back = gather->aggregator ? rows : &lane->row_keys.batch;
    memcpy(lane->columns, front->columns, front->width * sizeof(tc_vector));
    memcpy(lane->columns + front->width, back->columns, back->width * sizeof(tc_vector));
    const tc_batch keyed = {rows->rows, gather->keyed.count, lane->columns};
    return gather->aggregator ? tc_aggregator_add(gather->aggregator, number, &keyed, err)
                              : tc_sorter_add(gather->sorter, number, &keyed, err);
}

static tc_status sort_held(void *self, unsigned number, tc_error *err)
{
    tc_gather *gather = self;
    tc_gather_lane *lane = &gather->lanes[number];
    for (size_t b = 0; b < lane->block_count; b++) {
        const tc_gather_block *block = &lane->blocks[b];
        for (size_t i = 0, row = 0; i < block->group_count; row += tc_gather_group_rows(block, i++))
            tc_values_fill(&block->ids[i], sizeof(uint32_t), tc_gather_group_rows(block, i),
                           lane->picks + row);
        TC_TRY(tc_context_check(gather->context, err));
        TC_TRY(tc_packed_rows_unpack(&block->rows, &lane->unpacked, err));
        TC_TRY(pass_on(gather, number, tc_key_table_keys(lane->keys), &lane->unpacked.batch, err));
    }
    release_held(lane);
    return TC_OK;
}

static bool can_hold(const tc_gather *gather, const tc_gather_lane *lane,
                     const tc_packed_rows *rows)
{
    if (lane->group_numbers > UINT32_MAX / gather->lane_count - TC_BATCH_ROWS)
        return false;
    const size_t later = KEY_TABLE_HEADROOM * tc_key_table_bytes(lane->keys) +
                         INDEX_BYTES_PER_GROUP * lane->group_count;
    return tc_memory_can_hold(gather->context->memory,
                              tc_packed_rows_bytes(rows) + later * gather->lane_count);
}

tc_status tc_gather_add(tc_gather *gather, unsigned number, uint64_t position,
                        const tc_groups *groups, tc_error *err)
{
    tc_gather_lane *lane = &gather->lanes[number];
    assert(number < gather->lane_count && groups->rows.rows <= TC_BATCH_ROWS);
    if (groups->rows.rows == 0)
        return TC_OK;
    if (!gather->aggregator && !gather->is_spilling) {
        const tc_packed_rows *rows = groups->packed ? groups->packed : &lane->packer.packed;
        if (!groups->packed)
            TC_TRY(tc_row_packer_pack(&lane->packer, &groups->rows, err));
        if (can_hold(gather, lane, rows))
            return hold(lane, position, groups, rows, err);
    }

    gather->is_spilling = true;
    TC_TRY(sort_held(gather, number, err));
    for (uint32_t i = 0, row = 0; i < groups->keys.rows; row += groups->sizes[i++])
        tc_values_fill(&i, sizeof i, groups->sizes[i], lane->picks + row);
    if (groups->packed)
        TC_TRY(tc_packed_rows_unpack(groups->packed, &lane->unpacked, err));
    return pass_on(gather, number, &groups->keys,
                   groups->packed ? &lane->unpacked.batch : &groups->rows, err);
}

tc_status tc_gather_open_partitions(tc_gather *gather, tc_partitions **out, tc_error *err)
{
    if (!gather->is_spilling)
        return tc_memory_partitions_open(gather, out, err);
    const tc_status status =
        tc_parallel(gather->context->memory, gather->lane_count, sort_held, gather, err);
    if (status != TC_OK) {
        tc_gather_destroy(gather);
        return status;
    }
    return tc_spilled_partitions_open(gather, out, err);
}

tc_status tc_gather_finish(tc_gather *gather, tc_source **out, tc_error *err)
{
    tc_context *context = gather->context;
    const tc_plan *node = gather->node;
    tc_partitions *partitions;
    *out = NULL;
    if (gather->aggregator) {
        tc_aggregator *aggregator = gather->aggregator;
        gather->aggregator = NULL;
        tc_gather_destroy(gather);
        return tc_aggregator_finish(aggregator, out, err);
    }
    TC_TRY(tc_gather_open_partitions(gather, &partitions, err));
    return tc_reduce_open(context, node, partitions, out, err);
}
