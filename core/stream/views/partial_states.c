#include "stream/views/partial_states.h"

#include "exec/aggregate/aggregator.h"
#include "exec/execute.h"
#include "exec/memory_table.h"
#include "plan/optimize/pushdown.h"

typedef struct {
    tc_aggregator *aggregator;
    atomic_bool has_rows;
} grouping;

static tc_status add_rows(void *job, unsigned lane, uint64_t position, const tc_batch *rows,
                          bool *enough, tc_error *err)
{
    grouping *self = job;
    (void)position;
    *enough = false;
    self->has_rows = true;
    return tc_aggregator_add(self->aggregator, lane, rows, err);
}

/* Without rows the aggregation is not finished, because its totals would appear. */
tc_status tc_view_open_states(tc_bind_context *binding, const tc_plan *partial,
                              const tc_plan *input, tc_source **out)
{
    tc_context *context = &binding->context;
    tc_error *err = binding->err;
    tc_source *rows;
    grouping job = {0};
    *out = NULL;
    if (!input || !(input = tc_plan_push_down(tc_bind_context_maker(binding), input)))
        return err->status;
    TC_TRY(tc_execute_open(context, input, NULL, &rows, err));
    tc_status status =
        tc_aggregator_create(context, partial, context->threads, &job.aggregator, err);
    if (status == TC_OK)
        status = tc_source_drain(context, rows, (tc_sink){add_rows, NULL, &job}, err);
    tc_source_destroy(rows);
    if (status == TC_OK && job.has_rows)
        return tc_aggregator_finish(job.aggregator, out, err);
    tc_aggregator_destroy(job.aggregator);
    return status;
}

static tc_status keep_states(void *spool, const tc_batch *states, tc_error *err)
{
    return tc_spool_append(spool, 0, states, err);
}

tc_spool *tc_view_collect_states(tc_bind_context *binding, const tc_plan *partial)
{
    tc_spool *states = tc_bind_context_spool(binding, &partial->schema);
    tc_source *source;
    if (!states || tc_view_open_states(binding, partial, partial->inputs[0], &source) != TC_OK)
        return NULL;
    const tc_status status =
        source ? tc_source_visit(&binding->context, source, keep_states, states, binding->err)
               : TC_OK;
    tc_source_destroy(source);
    tc_spool_seal(states);
    return status == TC_OK ? states : NULL;
}
