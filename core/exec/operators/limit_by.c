/* A LIMIT and OFFSET for each run of rows with equal keys. */
#include "exec/operators/operators.h"
#include "exec/spill/spool.h"

typedef struct {
    const tc_plan *node;
    tc_spool *spool;
    tc_builder last; /* the last row of the batch before */
    uint64_t seen;   /* the rows of that row's run */
    tc_builder picked;
    uint32_t *picks;
} run_limiting;

static bool have_same_keys(size_t key_count, const tc_batch *a, size_t a_row, const tc_batch *b,
                           size_t b_row)
{
    for (size_t i = a->width - key_count; i < a->width; i++)
        if (tc_vector_compare(&a->columns[i], a_row, &b->columns[i], b_row) != 0)
            return false;
    return true;
}

static tc_status keep_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    (void)lane;
    run_limiting *job = self;
    const size_t key_count = job->node->limit_by.key_count;
    const uint64_t offset = job->node->limit_by.offset;
    size_t count = 0;
    *enough = false;
    for (uint32_t row = 0; row < rows->rows; row++, job->seen++) {
        if (job->seen > 0 && !(row > 0 ? have_same_keys(key_count, rows, row, rows, row - 1)
                                       : have_same_keys(key_count, rows, 0, &job->last.batch, 0)))
            job->seen = 0;
        if (job->seen >= offset && job->seen - offset < job->node->limit_by.count)
            job->picks[count++] = row;
    }
    tc_builder_clear(&job->last);
    TC_TRY(tc_builder_append(&job->last, rows, rows->rows - 1, 1, err));
    if (count == 0)
        return TC_OK;
    TC_TRY(tc_builder_select(&job->picked, rows, job->picks, count, err));
    return tc_spool_append(job->spool, position, &job->picked.batch, err);
}

static tc_status keep_rows(tc_context *context, tc_source *input, run_limiting *job, tc_error *err)
{
    const tc_schema *schema = &job->node->schema;
    if (!(job->picks = tc_alloc(context->memory, TC_BATCH_ROWS, sizeof *job->picks, err)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&job->last, context->memory, schema, err));
    TC_TRY(tc_builder_init(&job->picked, context->memory, schema, err));
    TC_TRY(tc_spool_create(context, schema, &job->spool, err));
    return tc_source_drain_on(context, 1, input, (tc_sink){keep_batch, NULL, job}, err);
}

tc_status tc_limit_by_open(tc_context *context, const tc_plan *node, tc_source *input,
                           tc_source **out, tc_error *err)
{
    run_limiting job = {.node = node};
    const tc_status status = keep_rows(context, input, &job, err);
    tc_source_destroy(input);
    tc_builder_release(&job.last);
    tc_builder_release(&job.picked);
    tc_free(job.picks);
    return tc_spool_finish(job.spool, status, out, err);
}
