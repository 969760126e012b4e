/* The Grace hash join, for a build side that does not fit in memory. The rows of both sides are
 * numbered and then sorted into partitions by the hash of their keys. Each partition is joined by
 * the ordinary hash join. One whose build side is still too large, as when a key is very frequent,
 * is joined with one block of it at a time. The results are sorted by the two row numbers, which
 * restores the order of a join in memory.
 *
 * An outer join gives an input row at least once for each block. The reader of the result drops the
 * extra ones: a row padded with NULLs sorts last, and is kept only if the input row has no match
 * before it. */
#include <stdatomic.h>

#include "exec/join/hash_join.h"
#include "exec/operators/operators.h"
#include "exec/spill/sorter.h"
#include "plan/rewrite/reshape.h"

#define LARGEST_BLOCK_BYTES ((size_t)256 << 20)
#define MOST_PARTITIONS 16383
#define HASHED_AT_ONCE 1024

/* One side's rows, each with its number, partition after partition. */
typedef struct {
    const tc_plan *numbered; /* gives their schema */
    tc_spool *rows;
    _Atomic uint64_t *counts; /* by partition */
} partitioned_side;

typedef struct {
    tc_source base;
    tc_context *context;
    const tc_plan *node;
    tc_arena arena;
    size_t block_bytes, partition_count;
    partitioned_side sides[2];
    const tc_plan *numbered_join; /* the join of the numbered sides */
    tc_spool *result;             /* of that join */
    atomic_flag is_taken;         /* by the one cursor that reads it */
} grace_join;

typedef struct {
    const grace_join *join;
    partitioned_side *side;
    tc_sorter *sorter;
    tc_vector *columns; /* for each lane, those that the sorter takes */
} partitioning;

/* The batch has the numbered columns, then the keys. The sorter gets the partition for those. */
static tc_status partition_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                                 bool *enough, tc_error *err)
{
    (void)position;
    const partitioning *job = self;
    const size_t width = job->side->numbered->schema.count;
    const tc_batch values = {rows->rows, width, rows->columns};
    const tc_batch keys = {rows->rows, rows->width - width, rows->columns + width};
    tc_batch part = {.columns = job->columns + lane * (width + 1)};
    uint64_t hashes[HASHED_AT_ONCE];
    int32_t partitions[HASHED_AT_ONCE];
    *enough = false;
    for (size_t first = 0; first < rows->rows; first += part.rows) {
        tc_batch_slice(&values, first, TC_MIN(rows->rows - first, HASHED_AT_ONCE), &part);
        tc_keys_hash(&keys, first, part.rows, hashes);
        for (size_t i = 0; i < part.rows; i++) {
            partitions[i] = (int32_t)(hashes[i] % job->join->partition_count);
            atomic_fetch_add_explicit(&job->side->counts[partitions[i]], 1, memory_order_relaxed);
        }
        part.columns[part.width++] = (tc_vector){TC_TYPE(INT32), partitions, NULL};
        TC_TRY(tc_sorter_add(job->sorter, lane, &part, err));
    }
    return TC_OK;
}

/* Takes `rows`. */
static tc_status partition_side(grace_join *self, size_t number, tc_source *rows, tc_error *err)
{
    tc_context *context = self->context;
    const tc_join *join = self->node->join;
    const tc_expr_maker maker = {context, &self->arena, err, join->sql_position};
    partitioned_side *side = &self->sides[number];
    const size_t width = side->numbered->schema.count;
    const tc_expr *partition = tc_expr_constant(maker, &(tc_value){.type = TC_TYPE(INT32)});
    const tc_plan *sorted = tc_plan_append(maker, side->numbered, "partition", &partition, 1);
    const tc_plan *keyed = tc_plan_append(maker, side->numbered, "key",
                                          number ? join->keys : join->probes, join->key_count);
    partitioning job = {self, side, NULL,
                        tc_new_array(maker, context->threads * (width + 1), tc_vector)};
    side->counts = tc_new_array(maker, self->partition_count, _Atomic uint64_t);
    if (!sorted || !keyed || !job.columns || !side->counts) {
        tc_source_destroy(rows);
        return err->status;
    }
    TC_TRY(tc_number_rows_open(context, side->numbered, 0, rows, &rows, err));
    TC_TRY(tc_filter_project_open(context, keyed, rows, &rows, err));
    const tc_sort_key keys[] = {{.column = (uint32_t)width}, {.column = (uint32_t)width - 1}};
    tc_status status = tc_sorter_create(context, &sorted->schema, (tc_ordering){2, keys},
                                        context->threads, TC_NO_LIMIT, &job.sorter, err);
    if (status == TC_OK)
        status = tc_source_drain(context, rows, (tc_sink){partition_batch, NULL, &job}, err);
    tc_source_destroy(rows);
    if (status == TC_OK)
        status = tc_sorter_finish(job.sorter, &side->numbered->schema, context->threads,
                                  &side->rows, err);
    tc_sorter_destroy(job.sorter);
    return status;
}

/* Shortens the run to what may be in memory at once, but keeps its first stored batch. */
static tc_status cut_block(const grace_join *self, tc_run *run, tc_error *err)
{
    tc_spool_reader *reader;
    TC_TRY(tc_spool_reader_create(run->spool, NULL, 0, &reader, err));
    const uint64_t end = run->first + run->count;
    uint64_t row = run->first, bytes = 0;
    tc_status status = TC_OK;
    while (row < end) {
        const tc_batch *rows;
        uint64_t first;
        if ((status = tc_spool_read(reader, row, &rows, &first, err)) != TC_OK)
            break;
        const uint64_t next = TC_MIN(first + rows->rows, end);
        bytes += tc_batch_bytes(rows);
        if (row > run->first &&
            tc_build_side_bytes(self->node->join, next - run->first, bytes) > self->block_bytes)
            break;
        row = next;
    }
    tc_spool_reader_destroy(reader);
    run->count = row - run->first;
    return status;
}

static tc_status sort_batch(void *sorter, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)position;
    *enough = false;
    return tc_sorter_add(sorter, lane, rows, err);
}

static tc_status join_block(const grace_join *self, tc_run input, tc_run block, tc_sorter *sorter,
                            tc_error *err)
{
    tc_source *rows;
    tc_build_side *build_side;
    TC_TRY(tc_build_side_load(self->context, self->numbered_join->join, block, &build_side, err));
    tc_status status =
        tc_spool_open(self->sides[0].rows, input.first, input.count, false, &rows, err);
    if (status != TC_OK) {
        tc_build_side_destroy(build_side);
        return status;
    }
    TC_TRY(tc_hash_join_open(self->context, self->numbered_join, rows, build_side, &rows, err));
    status = tc_source_drain(self->context, rows, (tc_sink){sort_batch, NULL, sorter}, err);
    tc_source_destroy(rows);
    return status;
}

static tc_status join_partitions(const grace_join *self, tc_sorter *sorter, tc_error *err)
{
    tc_run input = {self->sides[0].rows, 0, 0};
    uint64_t end = 0;
    for (size_t i = 0; i < self->partition_count; i++, input.first += input.count) {
        uint64_t row = end;
        end += self->sides[1].counts[i];
        if ((input.count = self->sides[0].counts[i]) == 0)
            continue;
        do {
            tc_run block = {self->sides[1].rows, row, end - row};
            TC_TRY(cut_block(self, &block, err));
            TC_TRY(join_block(self, input, block, sorter, err));
            row += block.count;
        } while (row < end);
    }
    return TC_OK;
}

static void release_sides(grace_join *self)
{
    for (size_t i = 0; i < 2; i++) {
        tc_spool_destroy(self->sides[i].rows);
        self->sides[i].rows = NULL;
    }
}

static tc_status compute_result(grace_join *self, tc_error *err)
{
    tc_context *context = self->context;
    const tc_schema *schema = &self->numbered_join->schema;
    const tc_sort_key keys[] = {{.column = (uint32_t)self->sides[0].numbered->schema.count - 1},
                                {.column = (uint32_t)schema->count - 1}};
    tc_sorter *sorter;
    TC_TRY(tc_sorter_create(context, schema, (tc_ordering){2, keys}, context->threads, TC_NO_LIMIT,
                            &sorter, err));
    tc_status status = join_partitions(self, sorter, err);
    release_sides(self);
    if (status == TC_OK)
        status = tc_sorter_finish(sorter, schema, context->threads, &self->result, err);
    tc_sorter_destroy(sorter);
    return status;
}

typedef struct {
    tc_cursor base;
    grace_join *source;
    tc_spool_reader *reader; /* NULL unless this cursor has taken the result */
    uint64_t row;
    __int128_t last_number; /* of the input row before */
    uint32_t *picks;
    tc_builder picked;
    tc_batch output;
} result_cursor;

/* Picks the rows that count, up to the end of the stored batch or of the position. */
static tc_status pick_rows(result_cursor *self, tc_error *err)
{
    const tc_join *join = self->source->node->join;
    const tc_batch *rows;
    uint64_t first;
    TC_TRY(tc_spool_read(self->reader, self->row, &rows, &first, err));
    const __int128_t *numbers = rows->columns[self->source->node->inputs[0]->schema.count].values;
    size_t at = self->row - first, count = 0;
    self->base.position = tc_row_number_position(numbers[at]);
    for (; at < rows->rows && tc_row_number_position(numbers[at]) == self->base.position; at++) {
        const bool is_first = numbers[at] != self->last_number;
        const bool is_match = !tc_vector_is_null(&rows->columns[rows->width - 1], at);
        if (!is_first && is_match && join->kind == TC_JOIN_SINGLE)
            return tc_fail_several_rows(join->sql_position, err);
        if (is_first || (is_match && join->kind != TC_JOIN_FIRST))
            self->picks[count++] = (uint32_t)at;
        self->last_number = numbers[at];
    }
    self->row = first + at;
    return tc_builder_select(&self->picked, rows, self->picks, count, err);
}

static tc_status take_result(result_cursor *self, tc_error *err)
{
    const grace_join *source = self->source;
    tc_memory *memory = source->context->memory;
    if (!(self->picks = tc_alloc(memory, TC_BATCH_ROWS, sizeof *self->picks, err)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->picked, memory, &source->numbered_join->schema, err));
    return tc_spool_reader_create(source->result, NULL, 0, &self->reader, err);
}

static tc_status next_batch(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    result_cursor *self = (result_cursor *)cursor;
    grace_join *source = self->source;
    *rows = NULL;
    if (!atomic_flag_test_and_set(&source->is_taken))
        TC_TRY(take_result(self, err));
    do {
        if (!self->reader || self->row == tc_spool_rows(source->result))
            return TC_OK;
        TC_TRY(pick_rows(self, err));
    } while (self->picked.batch.rows == 0);
    const size_t input_width = source->node->inputs[0]->schema.count;
    for (size_t i = 0; i < self->output.width; i++)
        self->output.columns[i] = self->picked.batch.columns[i + (i >= input_width)];
    self->output.rows = self->picked.batch.rows;
    *rows = &self->output;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    result_cursor *self = (result_cursor *)cursor;
    tc_spool_reader_destroy(self->reader);
    tc_builder_release(&self->picked);
    tc_free(self->picks);
    tc_free(self);
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    grace_join *source = (grace_join *)base;
    const size_t width = base->schema->count;
    result_cursor *self =
        tc_alloc(source->context->memory, 1, sizeof *self + width * sizeof(tc_vector), err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (result_cursor){{next_batch, destroy_cursor, 0},
                            source,
                            .last_number = -1,
                            .output = {0, width, (tc_vector *)(self + 1)}};
    *out = &self->base;
    return TC_OK;
}

static void destroy_source(tc_source *base)
{
    grace_join *self = (grace_join *)base;
    release_sides(self);
    tc_spool_destroy(self->result);
    tc_arena_release(&self->arena);
    tc_free(self);
}

static tc_status prepare(grace_join *self, tc_build_rows build_rows, tc_error *err)
{
    const tc_plan *node = self->node;
    const tc_expr_maker maker = {self->context, &self->arena, err, node->join->sql_position};
    self->block_bytes = TC_MIN(tc_memory_limit(self->context->memory) / 8, LARGEST_BLOCK_BYTES);
    /* Half a block each, so that most partitions are one block. The number is odd, so that it does
     * not pick out the bits of the hash that a hash table will use. */
    const uint64_t bytes =
        tc_build_side_bytes(node->join, tc_spool_rows(build_rows.spool), build_rows.bytes);
    self->partition_count = TC_MIN(bytes / (self->block_bytes / 2), MOST_PARTITIONS) | 1;
    for (size_t i = 0; i < 2; i++)
        if (!(self->sides[i].numbered = tc_plan_number_rows(
                  maker, tc_plan_rows(maker, node->inputs[i]->schema, NULL, 0))))
            return err->status;
    const tc_expr **columns =
        tc_columns_with_gap(maker, &node->schema, node->inputs[0]->schema.count, 1);
    if (!columns)
        return TC_ERR_MEMORY;
    self->numbered_join =
        tc_plan_join(maker, node->join->kind, self->sides[0].numbered, self->sides[1].numbered,
                     tc_expr_substitute(maker, node->join->condition, columns));
    return self->numbered_join ? TC_OK : err->status;
}

tc_status tc_grace_join_open(tc_context *context, const tc_plan *node, tc_source *input,
                             tc_build_rows build_rows, tc_source **out, tc_error *err)
{
    *out = NULL;
    grace_join *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self) {
        tc_spool_destroy(build_rows.spool);
        tc_source_destroy(input);
        return TC_ERR_MEMORY;
    }
    *self = (grace_join){{open_cursor, destroy_source, &node->schema, input->position_limit, false},
                         context,
                         node,
                         .arena.memory = context->memory,
                         .is_taken = ATOMIC_FLAG_INIT};
    tc_source *rows;
    tc_status status = prepare(self, build_rows, err);
    if (status != TC_OK)
        tc_spool_destroy(build_rows.spool);
    else if ((status = tc_spool_open(build_rows.spool, 0, tc_spool_rows(build_rows.spool), true,
                                     &rows, err)) == TC_OK)
        status = partition_side(self, 1, rows, err);
    if (status != TC_OK)
        tc_source_destroy(input);
    else if ((status = partition_side(self, 0, input, err)) == TC_OK)
        status = compute_result(self, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        destroy_source(&self->base);
    return status;
}
