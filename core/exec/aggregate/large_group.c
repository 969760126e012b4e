#include "exec/aggregate/large_group.h"

#include "exec/spill/sorter.h"
#include "plan/plan.h"

/* The part of the budget that the threads may always use for finishing. */
#define SURE_PART 8
/* Keeps the number of rows that are sorted in memory below 2^32. */
#define HIGHEST_COST ((size_t)32 << 30)

/* The rows of one state. */
typedef struct {
    tc_row_layout layout;
    tc_builder block;
    tc_sorter *sorter;
    tc_spool *spool;
    tc_spool_reader *reader;
    tc_sorted_rows sorted;
    const tc_context *context;
} sorted_state;

struct tc_large_group {
    tc_context *context;
    const tc_aggregation *aggregation;
    sorted_state states[]; /* by call */
};

bool tc_group_fits(const tc_context *context, size_t cost)
{
    const size_t total = cost * context->threads;
    return cost < HIGHEST_COST && (total <= tc_memory_limit(context->memory) / SURE_PART ||
                                   tc_memory_can_hold(context->memory, total));
}

static uint32_t last_group(const tc_group_table *table)
{
    return (uint32_t)tc_group_table_keys(table)->rows - 1;
}

static tc_status take_state(tc_large_group *group, size_t number, const tc_row_state *state,
                            tc_error *err)
{
    const tc_aggregate_call *call = &group->aggregation->calls[number];
    sorted_state *own = &group->states[number];
    if (!own->sorter) {
        tc_row_layout_init(&own->layout, call);
        TC_TRY(tc_builder_init(&own->block, group->context->memory, &own->layout.schema, err));
        /* A sorter divides its part of the budget among its lanes. All threads may be sorting for
         * all calls, so it is told of that many, and uses one. */
        const size_t lanes = group->context->threads * group->aggregation->call_count;
        TC_TRY(tc_sorter_create(group->context, &own->layout.schema, own->layout.ordering,
                                (unsigned)TC_MIN(lanes, 64), TC_NO_LIMIT, &own->sorter, err));
    }
    for (size_t i = 0; i < tc_row_state_pieces(state); i++) {
        const tc_row_block block = tc_row_state_piece(state, i);
        tc_builder_clear(&own->block);
        TC_TRY(tc_builder_reserve(&own->block, TC_MIN(block.length, TC_BATCH_ROWS), err));
        tc_row_block_read(call, block, &own->block);
        TC_TRY(tc_sorter_add(own->sorter, 0, &own->block.batch, err));
    }
    return TC_OK;
}

tc_status tc_large_group_take(tc_large_group **group, tc_context *context,
                              const tc_aggregation *aggregation, tc_group_table *table,
                              tc_error *err)
{
    const size_t bytes = sizeof **group + aggregation->call_count * sizeof(sorted_state);
    if (!*group && !(*group = tc_alloc_zeroed(context->memory, 1, bytes, err)))
        return TC_ERR_MEMORY;
    (*group)->context = context;
    (*group)->aggregation = aggregation;
    for (size_t i = 0; i < aggregation->call_count; i++) {
        tc_row_state *state = tc_group_table_rows(table, last_group(table), i);
        if (!state || state->count == 0)
            continue;
        TC_TRY(take_state(*group, i, state, err));
        tc_row_state_clear(state, tc_group_table_heap(table));
    }
    return TC_OK;
}

static tc_status read_sorted(void *self, uint64_t row, const tc_batch **rows, uint64_t *first,
                             tc_error *err)
{
    const sorted_state *own = self;
    TC_TRY(tc_context_check(own->context, err));
    return tc_spool_read(own->reader, row, rows, first, err);
}

tc_status tc_large_group_finish(tc_large_group *group, tc_group_table *table, tc_error *err)
{
    TC_TRY(tc_large_group_take(&group, group->context, group->aggregation, table, err));
    for (size_t i = 0; i < group->aggregation->call_count; i++) {
        sorted_state *own = &group->states[i];
        if (!own->sorter)
            continue;
        TC_TRY(tc_sorter_finish(own->sorter, &own->layout.schema, 1, &own->spool, err));
        tc_sorter_destroy(own->sorter);
        own->sorter = NULL;
        TC_TRY(tc_spool_reader_create(own->spool, NULL, 0, &own->reader, err));
        own->context = group->context;
        own->sorted = (tc_sorted_rows){tc_spool_rows(own->spool), read_sorted, own};
        tc_group_table_rows(table, last_group(table), i)->sorted = &own->sorted;
    }
    return TC_OK;
}

void tc_large_group_destroy(tc_large_group *group)
{
    for (size_t i = 0; group && i < group->aggregation->call_count; i++) {
        sorted_state *own = &group->states[i];
        tc_builder_release(&own->block);
        tc_sorter_destroy(own->sorter);
        tc_spool_reader_destroy(own->reader);
        tc_spool_destroy(own->spool);
    }
    tc_free(group);
}
