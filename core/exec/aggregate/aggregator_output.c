/* Each thread claims the next range of keys under the lock. Outside the lock it merges their
 * states, from all lanes or from the spilled rows, in a small table, and writes that in key
 * order. */
#include <pthread.h>

#include "exec/aggregate/aggregator_state.h"
#include "exec/aggregate/large_group.h"
#include "exec/partition/key_finder.h"

typedef struct {
    tc_source base;
    tc_aggregator *aggregator;
    pthread_mutex_t lock; /* guards the rest, and what the lanes have given out */
    uint64_t next_position;
    uint64_t next_row; /* of the spilled ones */
    tc_key_finder finder;
} output_source;

typedef struct {
    size_t first, end; /* in a lane's order */
} lane_range;

typedef struct {
    tc_cursor base;
    output_source *source;
    tc_group_table *merged;
    tc_order_scratch scratch;
    tc_builder states, output;

    /* The claimed groups, of which `given` are out. */
    const tc_group_table *table;
    const uint32_t *order;
    size_t count, given;

    tc_spool_reader *reader;
    tc_large_group *large; /* the last of the claimed groups, if it is one; else NULL */
    tc_batch slice;
    lane_range ranges[];
} output_cursor;

static int compare_groups(const tc_aggregator *aggregator, const tc_aggregator_lane *a, size_t a_at,
                          const tc_aggregator_lane *b, size_t b_at)
{
    return tc_rows_compare(aggregator->key_order, tc_group_table_keys(a->table), a->order[a_at],
                           tc_group_table_keys(b->table), b->order[b_at]);
}

/* Claims the keys up to the least of those that lie a step ahead in some lane. */
static void claim_held(output_cursor *self)
{
    tc_aggregator *aggregator = self->source->aggregator;
    const tc_aggregator_lane *bounding = NULL;
    size_t bound = 0;
    for (unsigned i = 0; i < aggregator->lane_count; i++) {
        const tc_aggregator_lane *lane = &aggregator->lanes[i];
        const size_t ahead =
            lane->table ? lane->taken + tc_aggregator_step(aggregator, lane->table) - 1 : 0;
        if (ahead < lane->count &&
            (!bounding || compare_groups(aggregator, lane, ahead, bounding, bound) < 0)) {
            bounding = lane;
            bound = ahead;
        }
    }
    for (unsigned i = 0; i < aggregator->lane_count; i++) {
        tc_aggregator_lane *lane = &aggregator->lanes[i];
        size_t low = lane->taken, high = lane->count;
        while (bounding && low < high) {
            const size_t middle = low + (high - low) / 2;
            if (compare_groups(aggregator, lane, middle, bounding, bound) <= 0)
                low = middle + 1;
            else
                high = middle;
        }
        self->ranges[i] = (lane_range){lane->taken, high};
        lane->taken = high;
    }
}

static tc_status order_merged(output_cursor *self, tc_error *err)
{
    const tc_batch *keys = tc_group_table_keys(self->merged);
    self->table = self->merged;
    self->count = keys->rows;
    return tc_rows_order(self->source->aggregator->key_order, keys, &self->scratch, &self->order,
                         err);
}

static tc_status next_held(output_cursor *self, tc_error *err)
{
    output_source *source = self->source;
    const tc_aggregator *aggregator = source->aggregator;
    pthread_mutex_lock(&source->lock);
    self->base.position = source->next_position++;
    claim_held(self);
    pthread_mutex_unlock(&source->lock);

    size_t total = 0;
    for (unsigned i = 0; i < aggregator->lane_count; i++)
        total += self->ranges[i].end - self->ranges[i].first;
    for (unsigned i = 0; i < aggregator->lane_count; i++) {
        const lane_range range = self->ranges[i];
        if (range.first == range.end)
            continue;
        self->table = aggregator->lanes[i].table;
        self->order = aggregator->lanes[i].order + range.first;
        self->count = range.end - range.first;
        if (self->count == total)
            return TC_OK;
        TC_TRY(tc_group_table_merge_table(self->merged, self->table, self->order, self->count,
                                          &self->states, err));
    }
    return order_merged(self, err);
}

/* Claims the rest of a stored batch, and of the last group in it. */
static tc_status claim_spilled(output_cursor *self, tc_error *err)
{
    output_source *source = self->source;
    const uint64_t total = tc_spool_rows(source->aggregator->spilled), row = source->next_row;
    source->next_row = total;
    if (row == total)
        return TC_OK;
    const tc_batch *keys;
    uint64_t first;
    TC_TRY(tc_spool_read(source->finder.reader, row, &keys, &first, err));
    return tc_key_finder_find_end(&source->finder, source->aggregator->key_order,
                                  first + keys->rows - 1, total, &source->next_row, err);
}

/* Only the last group of a claim can reach beyond one stored batch, and so be large. */
static tc_status relieve_last_group(output_cursor *self, tc_error *err)
{
    const tc_aggregator *aggregator = self->source->aggregator;
    const uint32_t last = (uint32_t)tc_group_table_keys(self->merged)->rows - 1;
    if (!self->large && tc_group_fits(aggregator->context, tc_group_table_cost(self->merged, last)))
        return TC_OK;
    return tc_large_group_take(&self->large, aggregator->context, &aggregator->node->aggregate,
                               self->merged, err);
}

static tc_status next_spilled(output_cursor *self, tc_error *err)
{
    output_source *source = self->source;
    pthread_mutex_lock(&source->lock);
    self->base.position = source->next_position++;
    uint64_t row = source->next_row;
    const tc_status status = claim_spilled(self, err);
    const uint64_t end = source->next_row;
    pthread_mutex_unlock(&source->lock);
    TC_TRY(status);

    for (; row < end; row += self->slice.rows) {
        const tc_batch *rows;
        uint64_t first;
        TC_TRY(tc_context_check(source->aggregator->context, err));
        TC_TRY(tc_spool_read(self->reader, row, &rows, &first, err));
        tc_batch_slice(rows, row - first, TC_MIN(end, first + rows->rows) - row, &self->slice);
        TC_TRY(tc_group_table_merge(self->merged, &self->slice, err));
        if (source->aggregator->keeps_rows)
            TC_TRY(relieve_last_group(self, err));
    }
    if (self->large)
        TC_TRY(tc_large_group_finish(self->large, self->merged, err));
    return order_merged(self, err);
}

static tc_status next_batch(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    output_cursor *self = (output_cursor *)base;
    const tc_aggregator *aggregator = self->source->aggregator;
    *rows = NULL;
    if (self->given == self->count) {
        self->given = 0;
        tc_group_table_clear(self->merged);
        tc_large_group_destroy(self->large);
        self->large = NULL;
        TC_TRY(aggregator->spilled ? next_spilled(self, err) : next_held(self, err));
    }
    const size_t count = TC_MIN(self->count - self->given,
                                tc_schema_batch_rows(&aggregator->states, aggregator->context));
    if (count == 0)
        return TC_OK;
    tc_builder_clear(&self->output);
    TC_TRY(tc_group_table_write(self->table, self->order + self->given, count,
                                aggregator->node->aggregate.gives_states, &self->output, err));
    self->given += count;
    *rows = &self->output.batch;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *base)
{
    output_cursor *self = (output_cursor *)base;
    tc_group_table_destroy(self->merged);
    tc_large_group_destroy(self->large);
    tc_order_scratch_release(&self->scratch);
    tc_builder_release(&self->states);
    tc_builder_release(&self->output);
    tc_spool_reader_destroy(self->reader);
    tc_free(self->slice.columns);
    tc_free(self);
}

static tc_status prepare_cursor(output_cursor *self, tc_error *err)
{
    const tc_aggregator *aggregator = self->source->aggregator;
    const tc_schema *states = &aggregator->states;
    tc_memory *memory = self->scratch.memory = aggregator->context->memory;
    TC_TRY(tc_group_table_create(memory, &aggregator->node->aggregate, states, &self->merged, err));
    TC_TRY(tc_builder_init(&self->output, memory, &aggregator->node->schema, err));
    if (!aggregator->spilled)
        return tc_builder_init(&self->states, memory, states, err);
    if (!(self->slice.columns = tc_alloc(memory, states->count, sizeof(tc_vector), err)))
        return TC_ERR_MEMORY;
    return tc_spool_reader_create(aggregator->spilled, NULL, 0, &self->reader, err);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    output_source *source = (output_source *)base;
    const tc_aggregator *aggregator = source->aggregator;
    output_cursor *self =
        tc_alloc_zeroed(aggregator->context->memory, 1,
                        sizeof *self + aggregator->lane_count * sizeof(lane_range), err);
    if (!self)
        return TC_ERR_MEMORY;
    self->base = (tc_cursor){next_batch, destroy_cursor, 0};
    self->source = source;
    const tc_status status = prepare_cursor(self, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        destroy_cursor(&self->base);
    return status;
}

static void destroy_source(tc_source *base)
{
    output_source *source = (output_source *)base;
    tc_key_finder_release(&source->finder);
    tc_aggregator_destroy(source->aggregator);
    tc_free(source);
}

static tc_status prepare_source(output_source *source, tc_error *err)
{
    tc_aggregator *aggregator = source->aggregator;
    for (unsigned i = 0; i < aggregator->lane_count; i++)
        source->base.position_limit += aggregator->lanes[i].count;
    if (!aggregator->spilled)
        return TC_OK;
    source->base.position_limit = tc_spool_rows(aggregator->spilled);
    const tc_schema keys = {aggregator->key_order.count, aggregator->states.fields};
    uint32_t *columns = tc_arena_alloc(&aggregator->arena, keys.count, sizeof *columns, err);
    if (!columns)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < keys.count; i++)
        columns[i] = i;
    return tc_key_finder_init(&source->finder, aggregator->context->memory, aggregator->spilled,
                              &keys, columns, err);
}

tc_status tc_aggregator_open_output(tc_aggregator *aggregator, tc_source **out, tc_error *err)
{
    output_source *source = tc_alloc(aggregator->context->memory, 1, sizeof *source, err);
    if (!source) {
        tc_aggregator_destroy(aggregator);
        return TC_ERR_MEMORY;
    }
    *source = (output_source){{open_cursor, destroy_source, &aggregator->node->schema, 0, false},
                              aggregator,
                              .lock = PTHREAD_MUTEX_INITIALIZER};
    const tc_status status = prepare_source(source, err);
    if (status == TC_OK)
        *out = &source->base;
    else
        destroy_source(&source->base);
    return status;
}
