/* LIMIT and OFFSET. Once one lane alone has seen enough rows, no later position can matter. */
#include "exec/operators/operators.h"
#include "exec/spill/spool.h"

typedef struct {
    uint64_t reach;
    bool must_read_all;
    tc_spool *spool;
    uint64_t *kept; /* by lane */
    _Atomic uint64_t last_position;
} limiting;

static tc_status keep_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    limiting *limit = self;
    tc_batch kept = *rows;
    kept.rows = position > limit->last_position
                    ? 0
                    : (size_t)TC_MIN(rows->rows, limit->reach - limit->kept[lane]);
    limit->kept[lane] += kept.rows;
    const bool is_full = limit->kept[lane] == limit->reach;
    if (is_full && position < limit->last_position)
        limit->last_position = position; /* a race can only leave it later than need be */
    *enough = !limit->must_read_all && (is_full || position > limit->last_position);
    return tc_spool_append(limit->spool, position, &kept, err);
}

/* A bad value that one thread would not have reached is no failure on several either. */
static tc_status keep_rows(tc_context *context, tc_source *input, limiting *limit, tc_error *err)
{
    uint64_t failed_at;
    const tc_status status = tc_source_drain_until_failure(
        context, input, (tc_sink){keep_batch, NULL, limit}, &failed_at, err);
    const bool is_past_limit = (status == TC_ERR_DATA || status == TC_ERR_QUERY) &&
                               !limit->must_read_all &&
                               tc_spool_rows_through(limit->spool, failed_at) >= limit->reach;
    return is_past_limit ? TC_OK : status;
}

tc_status tc_limit_open(tc_context *context, const tc_plan *node, tc_source *input, tc_source **out,
                        tc_error *err)
{
    limiting limit = {tc_limit_reach(node), input->is_provisional, NULL, NULL, UINT64_MAX};
    limit.kept = tc_alloc_zeroed(context->memory, context->threads, sizeof *limit.kept, err);
    tc_status status =
        limit.kept ? tc_spool_create(context, &node->schema, &limit.spool, err) : TC_ERR_MEMORY;
    if (status == TC_OK)
        status = keep_rows(context, input, &limit, err);
    tc_source_destroy(input);
    tc_free(limit.kept);
    if (status != TC_OK) {
        tc_spool_destroy(limit.spool);
        return status;
    }
    tc_spool_seal(limit.spool);
    const uint64_t end = TC_MIN(tc_spool_rows(limit.spool), limit.reach);
    const uint64_t first = TC_MIN(node->limit.offset, end);
    return tc_spool_open(limit.spool, first, end - first, true, out, err);
}
