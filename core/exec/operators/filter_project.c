/* Filters and projections: the operators that evaluate expressions, a batch at a time. */
#include "exec/batch_rows.h"
#include "exec/operators/operators.h"
#include "exec/operators/streamed.h"
#include "functions/expr/evaluator.h"

typedef struct {
    tc_streamed_cursor base;
    tc_arena arena;
    tc_program program; /* the cursor's, so that a long union's idle inputs stay small */
    tc_evaluator *evaluator;
    tc_schema built_schema; /* of a filter's rows, or of a projection's computed columns */
    tc_builder built;

    uint32_t *picks; /* of a filter */
    size_t pick_capacity;

    const tc_batch *pending; /* of a projection: the input batch, of which `done` rows are out */
    size_t done;
    tc_batch slice;
} expression_cursor;

static tc_status next_filtered(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    expression_cursor *self = (expression_cursor *)cursor;
    const tc_context *context = self->base.source->context;
    size_t count = 0;
    while (count == 0) {
        TC_TRY(tc_context_check(context, err));
        TC_TRY(tc_streamed_pull(&self->base, rows, err));
        if (!*rows)
            return TC_OK;
        TC_TRY(tc_grow(context->memory, (void *)&self->picks, &self->pick_capacity, (*rows)->rows,
                       sizeof *self->picks, err));
        TC_TRY(tc_evaluator_select(self->evaluator, *rows, self->picks, &count, err));
    }
    if (count < (*rows)->rows) {
        TC_TRY(tc_builder_select(&self->built, *rows, self->picks, count, err));
        *rows = &self->built.batch;
    }
    return TC_OK;
}

/* Many or long computed values come in shorter batches, so that they stay small beside the budget.
 * Each input batch is cut by its own rows alone, whichever thread takes it. */
static tc_status next_projected(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    expression_cursor *self = (expression_cursor *)cursor;
    const tc_streamed_source *source = self->base.source;
    *rows = NULL;
    if (!self->pending || self->done == self->pending->rows) {
        self->done = 0;
        TC_TRY(tc_streamed_pull(&self->base, &self->pending, err));
    }
    if (!self->pending)
        return TC_OK;
    const tc_builder *sample = self->done > 0 ? &self->built : NULL;
    const size_t most = tc_batch_rows_like(&self->built_schema, sample, source->context);
    const size_t count = TC_MIN(self->pending->rows - self->done, most);
    tc_batch_slice(self->pending, self->done, count, &self->slice);
    self->done += count;
    if (self->built_schema.count > 0)
        TC_TRY(tc_evaluator_run(self->evaluator, &self->slice, &self->built, err));

    for (size_t i = 0, computed = 0; i < self->base.output.width; i++) {
        const tc_expr *expr = source->node->project.expressions[i];
        self->base.output.columns[i] = expr->kind == TC_EXPR_COLUMN
                                           ? self->slice.columns[expr->column]
                                           : self->built.batch.columns[computed++];
    }
    self->base.output.rows = count;
    *rows = &self->base.output;
    return TC_OK;
}

static void release_cursor(tc_streamed_cursor *cursor)
{
    expression_cursor *self = (expression_cursor *)cursor;
    tc_evaluator_destroy(self->evaluator);
    tc_builder_release(&self->built);
    tc_arena_release(&self->arena);
    tc_free(self->picks);
}

static tc_status compile_filter(expression_cursor *self, tc_error *err)
{
    self->built_schema = self->base.source->node->schema;
    return tc_program_compile_filter(self->base.source->node->filter.predicate, &self->arena,
                                     &self->program, err);
}

static tc_status compile_projection(expression_cursor *self, tc_error *err)
{
    const tc_plan *node = self->base.source->node;
    const size_t width = node->schema.count;
    const tc_expr **computed = tc_arena_alloc(&self->arena, width, sizeof *computed, err);
    tc_field *fields = computed ? tc_arena_alloc(&self->arena, width, sizeof *fields, err) : NULL;
    self->slice.width = self->base.source->input->schema->count;
    if (!fields || !(self->slice.columns =
                         tc_arena_alloc(&self->arena, self->slice.width, sizeof(tc_vector), err)))
        return TC_ERR_MEMORY;
    size_t count = 0;
    for (size_t i = 0; i < width; i++) {
        if (node->project.expressions[i]->kind != TC_EXPR_COLUMN) {
            fields[count] = node->schema.fields[i];
            computed[count++] = node->project.expressions[i];
        }
    }
    self->built_schema = (tc_schema){count, fields};
    return tc_program_compile(computed, count, &self->arena, &self->program, err);
}

static tc_status start_cursor(tc_streamed_cursor *cursor, tc_error *err)
{
    expression_cursor *self = (expression_cursor *)cursor;
    const tc_streamed_source *source = self->base.source;
    self->arena.memory = source->context->memory;
    TC_TRY(source->node->kind == TC_PLAN_FILTER ? compile_filter(self, err)
                                                : compile_projection(self, err));
    TC_TRY(tc_builder_init(&self->built, source->context->memory, &self->built_schema, err));
    if (self->program.step_count > 0)
        TC_TRY(tc_evaluator_create(source->context, &self->program, TC_BATCH_ROWS, &self->evaluator,
                                   err));
    return TC_OK;
}

tc_status tc_filter_project_open(tc_context *context, const tc_plan *node, tc_source *input,
                                 tc_source **out, tc_error *err)
{
    static const tc_streamed_operator filter = {sizeof(tc_streamed_source),
                                                sizeof(expression_cursor),
                                                start_cursor,
                                                next_filtered,
                                                release_cursor,
                                                NULL};
    static const tc_streamed_operator projection = {sizeof(tc_streamed_source),
                                                    sizeof(expression_cursor),
                                                    start_cursor,
                                                    next_projected,
                                                    release_cursor,
                                                    NULL};
    return tc_streamed_open(node->kind == TC_PLAN_FILTER ? &filter : &projection, context, node,
                            input, out, err);
}
