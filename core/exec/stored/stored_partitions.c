/* Hands a table function its partitions straight from a stored table's pages. */
#include "data/batch/column_order.h"
#include "exec/partition/key_finder.h"
#include "exec/partition/partitions.h"
#include "exec/stored/chunk_reader.h"

/* With room for fewer, the same pages would be read over and over. */
#define LEAST_CHUNKS 4

typedef struct {
    tc_partitions base;
    tc_sorted_runs runs;
    size_t *firsts; /* in the list, of each key's runs; then the end */
    tc_order_scratch scratch;
    const uint32_t *order; /* of the keys */
    size_t step;           /* partitions in a task */
    _Atomic size_t next;
} stored_partitions;

typedef struct {
    tc_partition_cursor base;
    stored_partitions *all;
    size_t next, end;
    tc_partition partition;
} stored_cursor;

static tc_status next_partition(tc_partition_cursor *base, const tc_partition **out, tc_error *err)
{
    stored_cursor *self = (stored_cursor *)base;
    stored_partitions *all = self->all;
    *out = NULL;
    if (self->next == self->end) {
        const size_t first = atomic_fetch_add(&all->next, all->step);
        if (first >= all->base.position_limit)
            return TC_OK;
        base->position = self->next = first;
        self->end = TC_MIN(first + all->step, all->base.position_limit);
    }
    tc_partition *partition = &self->partition;
    if (!partition->chunks)
        TC_TRY(tc_chunk_reader_create(&all->runs, &partition->chunks, err));
    const uint32_t key = all->order[self->next++];
    const tc_sorted_run *runs = all->runs.list.items + all->firsts[key];
    const size_t count = all->firsts[key + 1] - all->firsts[key];
    tc_chunk_reader_turn(partition->chunks, runs, count);
    partition->key_row = key;
    partition->rows = runs[count - 1].place + runs[count - 1].rows;
    *out = partition;
    return TC_OK;
}

static tc_status find_partition(tc_partition_cursor *base, const tc_batch *keys, size_t row,
                                const tc_partition **out, tc_error *err)
{
    stored_cursor *self = (stored_cursor *)base;
    *out = NULL;
    if (!tc_keys_seek(self->partition.keys, self->all->order, (tc_wanted_key){keys, row},
                      self->all->base.position_limit, &self->next))
        return TC_OK;
    self->end = self->next + 1;
    return next_partition(base, out, err);
}

static void destroy_cursor(tc_partition_cursor *base)
{
    tc_chunk_reader_destroy(((stored_cursor *)base)->partition.chunks);
    tc_free(base);
}

static tc_status open_cursor(tc_partitions *base, tc_partition_cursor **out, tc_error *err)
{
    stored_partitions *all = (stored_partitions *)base;
    stored_cursor *self = tc_alloc(all->runs.context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (stored_cursor){{next_partition, destroy_cursor, 0, find_partition},
                            all,
                            .partition = {.keys = tc_key_table_keys(all->runs.keys), .threads = 1}};
    *out = &self->base;
    return TC_OK;
}

static void destroy_partitions(tc_partitions *base)
{
    stored_partitions *all = (stored_partitions *)base;
    tc_order_scratch_release(&all->scratch);
    tc_sorted_runs_release(&all->runs);
    tc_free(all);
}

/* Every key has a run. */
static tc_status arrange(stored_partitions *all, tc_error *err)
{
    const tc_sorted_run_list *list = &all->runs.list;
    const tc_batch *keys = tc_key_table_keys(all->runs.keys);
    if (list->count == 0)
        return TC_OK;
    tc_arena *arena = &all->runs.arena;
    tc_ordering by_keys;
    TC_TRY(tc_ordering_by_columns(keys->width, arena, &by_keys, err));
    all->firsts = tc_arena_alloc(arena, keys->rows + 1, sizeof *all->firsts, err);
    if (!all->firsts)
        return TC_ERR_MEMORY;
    uint64_t rows = 1;
    for (size_t i = 0; i < list->count; i++) {
        all->firsts[list->items[i].key + 1] = i + 1;
        rows += list->items[i].rows;
    }
    all->base.position_limit = keys->rows;
    all->step = TC_PARTITION_TASK_ROWS * keys->rows / rows + 1;
    return tc_rows_order(by_keys, keys, &all->scratch, &all->order, err);
}

tc_status tc_stored_partitions_open(tc_context *context, const tc_plan *node, tc_partitions **out,
                                    tc_error *err)
{
    *out = NULL;
    if (tc_chunk_reader_allowance(context, &node->table_function.binding,
                                  node->table_function.call.input) < LEAST_CHUNKS)
        return TC_OK;
    stored_partitions *all = tc_alloc(context->memory, 1, sizeof *all, err);
    if (!all)
        return TC_ERR_MEMORY;
    *all = (stored_partitions){.base = {open_cursor, destroy_partitions, 0, NULL},
                               .runs = {.context = context, .node = node},
                               .scratch.memory = context->memory};
    bool found;
    tc_status status = tc_sorted_runs_find(&all->runs, &found, err);
    if (found)
        status = arrange(all, err);
    if (found && status == TC_OK)
        *out = &all->base;
    else
        destroy_partitions(&all->base);
    return status;
}
