/* Filters and projections: the operators that evaluate expressions, a batch at a time. */
#include "exec/operators/operators.h"
#include "functions/expr/evaluator.h"

typedef struct {
    tc_source base;
    tc_context *context;
    const tc_plan *node;
    tc_source *input;
} transform;

typedef struct {
    tc_cursor base;
    const transform *source;
    tc_cursor *input;
    tc_arena arena;
    tc_program program; /* the cursor's, so that a long union's idle inputs stay small */
    tc_evaluator *evaluator;
    tc_schema built_schema; /* of a filter's rows, or of a projection's computed columns */
    tc_builder built;

    uint32_t *picks; /* of a filter */
    size_t pick_capacity;

    const tc_batch *pending; /* of a projection: the input batch, of which `done` rows are out */
    size_t done;
    tc_batch slice, output;
} transform_cursor;

static tc_status pull(transform_cursor *self, const tc_batch **rows, tc_error *err)
{
    const tc_status status = self->input->next(self->input, rows, err);
    self->base.position = self->input->position;
    return status;
}

static tc_status next_filtered(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    transform_cursor *self = (transform_cursor *)cursor;
    const tc_context *context = self->source->context;
    size_t count = 0;
    while (count == 0) {
        TC_TRY(tc_context_check(context, err));
        TC_TRY(pull(self, rows, err));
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

/* Many computed columns come in shorter batches, so that they stay small beside the budget. */
static tc_status next_projected(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    transform_cursor *self = (transform_cursor *)cursor;
    const transform *source = self->source;
    *rows = NULL;
    if (!self->pending || self->done == self->pending->rows) {
        self->done = 0;
        TC_TRY(pull(self, &self->pending, err));
    }
    if (!self->pending)
        return TC_OK;
    const size_t count = TC_MIN(self->pending->rows - self->done,
                                tc_schema_batch_rows(&self->built_schema, source->context));
    tc_batch_slice(self->pending, self->done, count, &self->slice);
    self->done += count;
    if (self->built_schema.count > 0)
        TC_TRY(tc_evaluator_run(self->evaluator, &self->slice, &self->built, err));

    for (size_t i = 0, computed = 0; i < self->output.width; i++) {
        const tc_expr *expr = source->node->project.expressions[i];
        self->output.columns[i] = expr->kind == TC_EXPR_COLUMN
                                      ? self->slice.columns[expr->column]
                                      : self->built.batch.columns[computed++];
    }
    self->output.rows = count;
    *rows = &self->output;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    transform_cursor *self = (transform_cursor *)cursor;
    tc_cursor_destroy(self->input);
    tc_evaluator_destroy(self->evaluator);
    tc_builder_release(&self->built);
    tc_arena_release(&self->arena);
    tc_free(self->picks);
    tc_free(self);
}

static tc_status compile_filter(transform_cursor *self, tc_error *err)
{
    self->built_schema = self->source->node->schema;
    return tc_program_compile_filter(self->source->node->filter.predicate, &self->arena,
                                     &self->program, err);
}

static tc_status compile_projection(transform_cursor *self, tc_error *err)
{
    const tc_plan *node = self->source->node;
    const size_t width = node->schema.count;
    const tc_expr **computed = tc_arena_alloc(&self->arena, width, sizeof *computed, err);
    tc_field *fields = computed ? tc_arena_alloc(&self->arena, width, sizeof *fields, err) : NULL;
    if (!fields)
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

static tc_status start_cursor(transform_cursor *self, tc_error *err)
{
    const transform *source = self->source;
    self->arena.memory = source->context->memory;
    TC_TRY(source->node->kind == TC_PLAN_FILTER ? compile_filter(self, err)
                                                : compile_projection(self, err));
    TC_TRY(tc_builder_init(&self->built, source->context->memory, &self->built_schema, err));
    if (self->program.step_count > 0)
        TC_TRY(tc_evaluator_create(source->context, &self->program, TC_BATCH_ROWS, &self->evaluator,
                                   err));
    tc_cursor *input;
    TC_TRY(source->input->open_cursor(source->input, &input, err));
    self->input = input;
    return TC_OK;
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    const transform *source = (transform *)base;
    const size_t input_width = source->input->schema->count, width = base->schema->count;
    transform_cursor *self = tc_alloc_zeroed(
        source->context->memory, 1, sizeof *self + (input_width + width) * sizeof(tc_vector), err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    const bool filters = source->node->kind == TC_PLAN_FILTER;
    tc_vector *vectors = (tc_vector *)(self + 1);
    self->base = (tc_cursor){filters ? next_filtered : next_projected, destroy_cursor, 0};
    self->source = source;
    self->slice = (tc_batch){0, input_width, vectors};
    self->output = (tc_batch){0, width, vectors + input_width};
    const tc_status status = start_cursor(self, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        destroy_cursor(&self->base);
    return status;
}

static void destroy_source(tc_source *base)
{
    transform *self = (transform *)base;
    tc_source_destroy(self->input);
    tc_free(self);
}

tc_status tc_transform_open(tc_context *context, const tc_plan *node, tc_source *input,
                            tc_source **out, tc_error *err)
{
    *out = NULL;
    transform *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self) {
        tc_source_destroy(input);
        return TC_ERR_MEMORY;
    }
    *self = (transform){
        {open_cursor, destroy_source, &node->schema, input->position_limit, input->is_provisional},
        context,
        node,
        input};
    *out = &self->base;
    return TC_OK;
}
