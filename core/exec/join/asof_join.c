/* The as-of join. Each side is divided into partitions by its keys, in time order, as for a window:
 * by a gather, which may spill, or straight from a table that is stored in that order. The sides
 * need not take the same way. Threads then take the left partitions as they would for a table
 * function, look up the right partition with the same key, and merge the two
 * (exec/join/asof_merge.c). */
#include "exec/join/asof_join.h"

#include "exec/join/asof_merge.h"
#include "exec/partition/partitions.h"
#include "plan/physical/asof_input.h"

/* The left side's partitions, along with all that their runners need. */
typedef struct {
    tc_partitions base;
    const tc_plan *node;
    tc_plan call; /* of the function that merges them; its settings are this struct */
    tc_arena arena;
    tc_partitions *sides[2];
    tc_asof_columns columns[2];
    tc_program filters[2];
} join_sides;

typedef struct {
    tc_partition_runner base;
    tc_partition_cursor *right;
    tc_asof_merge *merge;
} join_runner;

static tc_status start(tc_partition_runner *base, const tc_partition *left, tc_error *err)
{
    const join_runner *self = (join_runner *)base;
    const tc_partition *right;
    TC_TRY(self->right->find(self->right, left->keys, left->key_row, &right, err));
    tc_asof_merge_start(self->merge, (tc_asof_rows){left, 0, left->rows},
                        (tc_asof_rows){right, 0, right ? right->rows : 0});
    return TC_OK;
}

static tc_status fill(tc_partition_runner *base, tc_builder *out, size_t max_rows, bool *done,
                      tc_error *err)
{
    return tc_asof_merge_fill(((join_runner *)base)->merge, out, max_rows, done, err);
}

static void destroy_runner(tc_partition_runner *base)
{
    join_runner *self = (join_runner *)base;
    tc_asof_merge_destroy(self->merge);
    if (self->right)
        self->right->destroy(self->right);
    tc_free(self);
}

static tc_status create_runner(tc_context *context, const tc_plan *call, tc_partition_runner **out,
                               tc_error *err)
{
    const join_sides *all = call->table_function.binding.settings;
    join_runner *self = tc_alloc(context->memory, 1, sizeof *self, err);
    *out = self ? &self->base : NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (join_runner){.base = {start, fill, destroy_runner}};
    TC_TRY(all->sides[1]->open_cursor(all->sides[1], &self->right, err));
    return tc_asof_merge_create(context, all->node->asof, &call->schema, all->columns, &self->merge,
                                err);
}

static tc_status open_cursor(tc_partitions *base, tc_partition_cursor **out, tc_error *err)
{
    tc_partitions *left = ((join_sides *)base)->sides[0];
    return left->open_cursor(left, out, err);
}

static void destroy_sides(tc_partitions *base)
{
    join_sides *all = (join_sides *)base;
    for (size_t i = 0; i < TC_COUNT(all->sides); i++)
        if (all->sides[i])
            all->sides[i]->destroy(all->sides[i]);
    tc_arena_release(&all->arena);
    tc_free(all);
}

static tc_status open_side(tc_context *context, join_sides *all, size_t side,
                           const tc_execution *how, tc_error *err)
{
    const tc_plan *window = all->node->inputs[side];
    const uint32_t count = (uint32_t)window->table_function.binding.payload_count;
    tc_asof_columns *columns = &all->columns[side];
    *columns = (tc_asof_columns){.count = count, .width = count};
    tc_asof_input stored = {0};
    if (window->path == TC_PATH_PAGE_STATISTICS)
        TC_TRY(tc_asof_input_find((tc_expr_maker){context, &all->arena, err, 0}, window, &stored));
    if (stored.filter)
        TC_TRY(tc_stored_partitions_open(context, stored.window, &all->sides[side], err));
    if (!stored.filter || !all->sides[side])
        return tc_execute_open_partitions(context, window, how, &all->sides[side], err);
    columns->width = (uint32_t)stored.window->table_function.binding.payload_count;
    columns->filter = &all->filters[side];
    return tc_program_compile_filter(stored.filter, &all->arena, &all->filters[side], err);
}

tc_status tc_asof_join_open(tc_context *context, const tc_plan *node, const tc_execution *how,
                            tc_source **out, tc_error *err)
{
    static const tc_table_function merging = {.create_runner = create_runner};
    join_sides *all = tc_alloc(context->memory, 1, sizeof *all, err);
    if (!all)
        return TC_ERR_MEMORY;
    *all = (join_sides){
        .base = {open_cursor, destroy_sides, 0, NULL},
        .node = node,
        .call = {TC_PLAN_TABLE_CALL, node->schema,
                 .table_function = {.call.function = &merging.signature, .binding.settings = all}},
        .arena.memory = context->memory};
    tc_status status = open_side(context, all, 0, how, err);
    if (status == TC_OK)
        status = open_side(context, all, 1, how, err);
    if (status != TC_OK) {
        destroy_sides(&all->base);
        return status;
    }
    all->base.position_limit = all->sides[0]->position_limit;
    return tc_reduce_open(context, &all->call, &all->base, out, err);
}
