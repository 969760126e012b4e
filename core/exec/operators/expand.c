/* Repeats each row beside every row that a function makes of it. */
#include "exec/operators/operators.h"
#include "functions/set_returning.h"

typedef struct {
    tc_source base;
    tc_context *context;
    const tc_plan *node;
    tc_source *input;
} expand_source;

typedef struct {
    tc_cursor base;
    const expand_source *source;
    tc_cursor *input;
    const tc_batch *pending;
    tc_srf_call job;
    size_t limit;
    uint32_t *picks; /* the input row of each result */
    tc_builder repeated, results;
    tc_batch output;
} expand_cursor;

static tc_status expand_rows(expand_cursor *self, tc_error *err)
{
    const tc_plan *node = self->source->node;
    tc_srf_call *job = &self->job;
    tc_batch *results = &self->results.batch;
    while (job->row < self->pending->rows && results->rows < self->limit) {
        size_t at = results->rows;
        const tc_status status = node->expand.function->expand(job, self->limit, err);
        if (status != TC_OK) {
            err->sql_position = node->expand.sql_position;
            return status;
        }
        job->progress.made += results->rows - at;
        if (job->progress.made == 0 && node->expand.is_outer) {
            for (size_t i = 0; i < results->width; i++)
                tc_builder_put_null(&self->results, i, at);
            results->rows++;
        }
        while (at < results->rows)
            self->picks[at++] = (uint32_t)job->row;
        if (job->progress.has_ended) {
            job->row++;
            memset(&job->progress, 0, sizeof job->progress);
        }
    }
    return TC_OK;
}

static tc_status next_batch(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    expand_cursor *self = (expand_cursor *)cursor;
    const size_t kept = self->source->node->expand.kept;
    *rows = NULL;
    for (tc_builder_clear(&self->results); self->results.batch.rows == 0;) {
        TC_TRY(tc_context_check(self->source->context, err));
        if (!self->pending || self->job.row == self->pending->rows) {
            const tc_status status = self->input->next(self->input, &self->pending, err);
            cursor->position = self->input->position;
            if (status != TC_OK || !self->pending)
                return status;
            self->job.arguments = self->pending->columns + kept;
            self->job.row = 0;
        }
        TC_TRY(expand_rows(self, err));
    }
    self->output.rows = self->results.batch.rows;
    TC_TRY(tc_builder_select(&self->repeated, self->pending, self->picks, self->output.rows, err));
    for (size_t i = 0; i < self->output.width; i++)
        self->output.columns[i] =
            i < kept ? self->repeated.batch.columns[i] : self->results.batch.columns[i - kept];
    *rows = &self->output;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *cursor)
{
    expand_cursor *self = (expand_cursor *)cursor;
    tc_cursor_destroy(self->input);
    tc_builder_release(&self->repeated);
    tc_builder_release(&self->results);
    tc_free(self->picks);
    tc_free(self);
}

static tc_status start_cursor(expand_cursor *self, tc_error *err)
{
    const expand_source *source = self->source;
    const tc_schema *schema = source->base.schema;
    const size_t kept = source->node->expand.kept;
    tc_memory *memory = source->context->memory;
    self->job =
        (tc_srf_call){source->context, .argument_count = source->input->schema->count - kept,
                      .out = &self->results};
    self->limit = tc_schema_batch_rows(schema, source->context);
    if (!(self->picks = tc_alloc(memory, self->limit, sizeof *self->picks, err)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->repeated, memory, &(tc_schema){kept, schema->fields}, err));
    TC_TRY(tc_builder_init(&self->results, memory,
                           &(tc_schema){schema->count - kept, schema->fields + kept}, err));
    TC_TRY(tc_builder_reserve(&self->results, self->limit, err));
    tc_cursor *input;
    TC_TRY(source->input->open_cursor(source->input, &input, err));
    self->input = input;
    return TC_OK;
}

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    const expand_source *source = (expand_source *)base;
    const size_t width = base->schema->count;
    expand_cursor *self =
        tc_alloc_zeroed(source->context->memory, 1, sizeof *self + width * sizeof(tc_vector), err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    self->base = (tc_cursor){next_batch, destroy_cursor, 0};
    self->source = source;
    self->output = (tc_batch){0, width, (tc_vector *)(self + 1)};
    const tc_status status = start_cursor(self, err);
    if (status == TC_OK)
        *out = &self->base;
    else
        destroy_cursor(&self->base);
    return status;
}

static void destroy_source(tc_source *base)
{
    tc_source_destroy(((expand_source *)base)->input);
    tc_free(base);
}

tc_status tc_expand_open(tc_context *context, const tc_plan *node, tc_source *input,
                         tc_source **out, tc_error *err)
{
    *out = NULL;
    expand_source *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self) {
        tc_source_destroy(input);
        return TC_ERR_MEMORY;
    }
    *self = (expand_source){
        {open_cursor, destroy_source, &node->schema, input->position_limit, input->is_provisional},
        context,
        node,
        input};
    *out = &self->base;
    return TC_OK;
}
