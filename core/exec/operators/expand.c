/* Repeats each row beside every row that a function makes of it. */
#include "exec/operators/operators.h"
#include "exec/operators/streamed.h"
#include "functions/set_returning.h"

typedef struct {
    tc_streamed_cursor base;
    const tc_batch *pending;
    tc_srf_call job;
    size_t limit;
    uint32_t *picks; /* the input row of each result */
    tc_builder repeated, results;
} expand_cursor;

static tc_status expand_rows(expand_cursor *self, tc_error *err)
{
    const tc_plan *node = self->base.source->node;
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
    const size_t kept = self->base.source->node->expand.kept;
    *rows = NULL;
    for (tc_builder_clear(&self->results); self->results.batch.rows == 0;) {
        TC_TRY(tc_context_check(self->base.source->context, err));
        if (!self->pending || self->job.row == self->pending->rows) {
            TC_TRY(tc_streamed_pull(&self->base, &self->pending, err));
            if (!self->pending)
                return TC_OK;
            self->job.arguments = self->pending->columns + kept;
            self->job.row = 0;
        }
        TC_TRY(expand_rows(self, err));
    }
    self->base.output.rows = self->results.batch.rows;
    TC_TRY(tc_builder_select(&self->repeated, self->pending, self->picks, self->base.output.rows,
                             err));
    for (size_t i = 0; i < self->base.output.width; i++)
        self->base.output.columns[i] =
            i < kept ? self->repeated.batch.columns[i] : self->results.batch.columns[i - kept];
    *rows = &self->base.output;
    return TC_OK;
}

static void release_cursor(tc_streamed_cursor *cursor)
{
    expand_cursor *self = (expand_cursor *)cursor;
    tc_builder_release(&self->repeated);
    tc_builder_release(&self->results);
    tc_free(self->picks);
}

static tc_status start_cursor(tc_streamed_cursor *cursor, tc_error *err)
{
    expand_cursor *self = (expand_cursor *)cursor;
    const tc_streamed_source *source = cursor->source;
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
    return tc_builder_reserve(&self->results, self->limit, err);
}

tc_status tc_expand_open(tc_context *context, const tc_plan *node, tc_source *input,
                         tc_source **out, tc_error *err)
{
    static const tc_streamed_operator methods = {sizeof(tc_streamed_source),
                                                 sizeof(expand_cursor),
                                                 start_cursor,
                                                 next_batch,
                                                 release_cursor,
                                                 NULL};
    return tc_streamed_open(&methods, context, node, input, out, err);
}
