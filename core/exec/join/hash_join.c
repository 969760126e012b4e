/* Hash join. The build side is read into memory first, and all threads share it. Each thread
 * then probes it with batches of the input, a bounded number of pairs at a time: it finds
 * candidate pairs, drops those that fail the rest of the condition, and for an outer join adds
 * the unmatched rows. The output keeps the input's order. A build side that is too large for
 * that goes to grace_join.c. */
#include "exec/join/hash_join.h"

#include "exec/join/probe.h"
#include "exec/operators/operators.h"
#include "exec/operators/streamed.h"
#include "plan/join.h"

typedef struct {
    tc_streamed_source base;
    const tc_join *join;
    tc_build_side *build_side;
    const tc_expr *check; /* what the candidates must pass; may be NULL */
    tc_program program;
    bool *checked; /* the columns that it reads */
    tc_arena arena;
} join_source;

typedef struct {
    tc_streamed_cursor base;
    const join_source *source;
    tc_join_prober *prober;
    tc_evaluator *evaluator;
    size_t limit; /* of the pairs in one step */
    tc_pairs candidates, results;
    tc_builder built;

    const tc_batch *pending; /* the input batch, whose first `done` rows are out */
    size_t done;
    bool has_matched; /* the row after those, in an earlier step */
} join_cursor;

static bool are_consecutive(const tc_pairs *pairs)
{
    uint32_t gaps = 0;
    for (uint32_t i = 0; i < pairs->count; i++)
        gaps |= pairs->inputs[i] ^ (pairs->inputs[0] + i);
    return gaps == 0;
}

/* Fills the `wanted` columns of the output, or all. Long strings stay borrowed, and so does the
 * input where each of its rows comes once. */
static tc_status gather(join_cursor *self, const tc_pairs *pairs, const bool *wanted, tc_error *err)
{
    const size_t width = self->pending->width;
    const bool keeps_input = are_consecutive(pairs);
    tc_builder_clear(&self->built);
    TC_TRY(tc_builder_reserve(&self->built, pairs->count, err));
    for (size_t i = 0; i < self->base.output.width; i++) {
        const tc_vector *from = i < width
                                    ? &self->pending->columns[i]
                                    : &self->source->build_side->rows.batch.columns[i - width];
        if (i < width && keeps_input) {
            self->base.output.columns[i] = tc_vector_from(from, pairs->inputs[0]);
            continue;
        }
        if (!wanted || wanted[i])
            tc_builder_put_borrowed(&self->built, i, 0, from,
                                    i < width ? pairs->inputs : pairs->matches, pairs->count);
        self->base.output.columns[i] = self->built.batch.columns[i];
    }
    self->base.output.rows = pairs->count;
    return TC_OK;
}

static tc_status check_candidates(join_cursor *self, tc_error *err)
{
    tc_pairs *pairs = &self->candidates;
    uint32_t *picks = self->results.inputs;
    TC_TRY(gather(self, pairs, self->source->checked, err));
    TC_TRY(tc_evaluator_select(self->evaluator, &self->base.output, picks, &pairs->count, err));
    for (size_t i = 0; i < pairs->count; i++) {
        pairs->inputs[i] = pairs->inputs[picks[i]];
        pairs->matches[i] = pairs->matches[picks[i]];
    }
    return TC_OK;
}

static void add_pair(tc_pairs *pairs, size_t input, size_t match)
{
    pairs->inputs[pairs->count] = (uint32_t)input;
    pairs->matches[pairs->count++] = (uint32_t)match;
}

/* For an outer join: lists the matches of the input rows from self->done on. A row before `done`
 * has no more candidates, so it is paired with NULLs if it had no match. */
static tc_status add_outer_rows(join_cursor *self, size_t done, tc_error *err)
{
    const tc_join *join = self->source->join;
    const tc_pairs *found = &self->candidates;
    self->results.count = 0;
    for (size_t row = self->done, at = 0;; row++, self->has_matched = false) {
        for (; at < found->count && found->inputs[at] == row; at++, self->has_matched = true) {
            if (!self->has_matched || join->kind == TC_JOIN_LEFT)
                add_pair(&self->results, row, found->matches[at]);
            else if (join->kind == TC_JOIN_SINGLE)
                return tc_fail_several_rows(join->sql_position, err);
        }
        if (row == done)
            return TC_OK;
        if (!self->has_matched)
            add_pair(&self->results, row, self->source->build_side->rows.batch.rows);
    }
}

static tc_status step(join_cursor *self, const tc_pairs **out, tc_error *err)
{
    const join_source *source = self->source;
    const tc_join_kind kind = source->join->kind;
    size_t done;
    TC_TRY(tc_join_prober_next(self->prober, self->limit, kind == TC_JOIN_FIRST && !source->check,
                               &self->candidates, &done, err));
    if (source->check && self->candidates.count > 0)
        TC_TRY(check_candidates(self, err));
    if (kind != TC_JOIN_INNER)
        TC_TRY(add_outer_rows(self, done, err));
    if (kind == TC_JOIN_FIRST && self->has_matched) {
        tc_join_prober_skip_row(self->prober);
        self->has_matched = false;
        done++;
    }
    *out = kind == TC_JOIN_INNER ? &self->candidates : &self->results;
    self->done = done;
    return TC_OK;
}

static tc_status next_batch(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    join_cursor *self = (join_cursor *)cursor;
    const tc_pairs *pairs;
    *rows = NULL;
    do {
        TC_TRY(tc_context_check(self->source->base.context, err));
        if (!self->pending || self->done == self->pending->rows) {
            TC_TRY(tc_streamed_pull(&self->base, &self->pending, err));
            if (!self->pending)
                return TC_OK;
            self->done = 0;
            TC_TRY(tc_join_prober_start(self->prober, self->pending, err));
        }
        TC_TRY(step(self, &pairs, err));
    } while (pairs->count == 0);
    TC_TRY(gather(self, pairs, NULL, err));
    *rows = &self->base.output;
    return TC_OK;
}

static void release_cursor(tc_streamed_cursor *cursor)
{
    join_cursor *self = (join_cursor *)cursor;
    tc_join_prober_destroy(self->prober);
    tc_evaluator_destroy(self->evaluator);
    tc_builder_release(&self->built);
    tc_free(self->candidates.inputs);
}

static tc_status start_cursor(tc_streamed_cursor *cursor, tc_error *err)
{
    join_cursor *self = (join_cursor *)cursor;
    const join_source *source = self->source = (const join_source *)cursor->source;
    tc_memory *memory = source->base.context->memory;
    /* An outer join may add a row for each that it looks at. */
    const size_t limit = self->limit =
        tc_schema_batch_rows(&source->base.node->schema, source->base.context) / 2;
    uint32_t *room = tc_alloc(memory, 6 * limit, sizeof *room, err);
    if (!room)
        return TC_ERR_MEMORY;
    self->candidates = (tc_pairs){room, room + limit, 0};
    self->results = (tc_pairs){room + 2 * limit, room + 4 * limit, 0};
    TC_TRY(tc_builder_init(&self->built, memory, &source->base.node->schema, err));
    TC_TRY(tc_join_prober_create(source->build_side, &self->prober, err));
    if (source->check)
        TC_TRY(tc_evaluator_create(source->base.context, &source->program, limit, &self->evaluator,
                                   err));
    return TC_OK;
}

static void release_source(tc_streamed_source *source)
{
    join_source *self = (join_source *)source;
    tc_build_side_destroy(self->build_side);
    tc_arena_release(&self->arena);
}

static tc_status prepare(join_source *self, tc_error *err)
{
    const tc_join *join = self->join;
    TC_TRY(tc_build_side_index(self->build_side, err));
    const tc_candidate_index *index = self->build_side->index;
    self->check = index && !index->is_exact ? join->condition : join->residual;
    if (!self->check)
        return TC_OK;
    if (!(self->checked =
              tc_arena_alloc(&self->arena, self->base.node->schema.count, sizeof(bool), err)))
        return TC_ERR_MEMORY;
    tc_expr_mark_columns(self->check, self->checked);
    return tc_program_compile_filter(self->check, &self->arena, &self->program, err);
}

tc_status tc_hash_join_open(tc_context *context, const tc_plan *node, tc_source *input,
                            tc_build_side *build_side, tc_source **out, tc_error *err)
{
    static const tc_streamed_operator methods = {sizeof(join_source), sizeof(join_cursor),
                                                 start_cursor,        next_batch,
                                                 release_cursor,      release_source};
    tc_status status = tc_streamed_open(&methods, context, node, input, out, err);
    if (status != TC_OK) {
        tc_build_side_destroy(build_side);
        return status;
    }
    join_source *self = (join_source *)*out;
    self->join = node->join;
    self->build_side = build_side;
    self->arena.memory = context->memory;
    if ((status = prepare(self, err)) != TC_OK) {
        tc_source_destroy(*out);
        *out = NULL;
    }
    return status;
}

/* A small build side stays in memory even when that is short, since spilling needs room too. */
static bool must_spill(const tc_context *context, const tc_join *join, tc_build_rows rows)
{
    const uint64_t bytes = tc_build_side_bytes(join, tc_spool_rows(rows.spool), rows.bytes);
    return tc_join_is_hashed(join) && (rows.bytes > TC_MAX_BUILD_SIDE_BYTES ||
                                       (bytes > tc_memory_limit(context->memory) / 32 &&
                                        !tc_memory_can_hold(context->memory, bytes)));
}

tc_status tc_join_open(tc_context *context, const tc_plan *node, tc_source *input,
                       tc_source *build_side, tc_source **out, tc_error *err)
{
    *out = NULL;
    tc_build_rows rows;
    tc_status status = tc_build_side_collect(context, node->join, build_side, &rows, err);
    tc_source_destroy(build_side);
    if (status == TC_OK && must_spill(context, node->join, rows))
        return tc_grace_join_open(context, node, input, rows, out, err);
    tc_build_side *loaded = NULL;
    if (status == TC_OK)
        status = tc_build_side_load(
            context, node->join, (tc_run){rows.spool, 0, tc_spool_rows(rows.spool)}, &loaded, err);
    tc_spool_destroy(rows.spool);
    if (status == TC_OK)
        return tc_hash_join_open(context, node, input, loaded, out, err);
    tc_source_destroy(input);
    return status;
}
