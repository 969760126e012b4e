#include "coordinator/cluster/results.h"

#include "exec/spill/merge.h"

tc_status tc_results_init(tc_results *results, tc_context *context, const tc_stage *stage,
                          tc_error *err)
{
    *results = (tc_results){.context = context, .stage = stage};
    return tc_row_decoder_init(&results->decoder, context->memory, NULL, stage->schema, err);
}

void tc_results_clear(tc_results *results)
{
    for (size_t i = 0; i < TC_COUNT(results->spools); i++) {
        tc_spool_destroy(results->spools[i]);
        results->spools[i] = NULL;
    }
}

void tc_results_release(tc_results *results)
{
    tc_results_clear(results);
    tc_row_decoder_release(&results->decoder);
}

static tc_status append(void *spool, uint64_t position, const tc_groups *item, tc_error *err)
{
    return tc_spool_append(spool, position, &item->rows, err);
}

tc_status tc_results_add(tc_results *results, uint32_t worker, const tc_exchange_message *message,
                         tc_error *err)
{
    const bool is_merged = results->stage->call || results->stage->skips_shuffle;
    tc_spool **spool = &results->spools[is_merged ? worker : 0];
    if (!*spool)
        TC_TRY(tc_spool_create(results->context, results->stage->schema, spool, err));
    return tc_row_decoder_read(&results->decoder, message, append, *spool, err);
}

tc_status tc_results_finish(tc_results *results, tc_spool **out, tc_error *err)
{
    const tc_schema *schema = results->stage->schema;
    tc_run runs[TC_MAX_WORKERS];
    size_t count = 0, last = 0;
    for (size_t i = 0; i < TC_COUNT(results->spools); i++) {
        if (!results->spools[i])
            continue;
        tc_spool_seal(results->spools[i]);
        runs[count++] = (tc_run){results->spools[i], 0, tc_spool_rows(results->spools[i])};
        last = i;
    }
    if (count == 0) {
        TC_TRY(tc_spool_create(results->context, schema, out, err));
        tc_spool_seal(*out);
        return TC_OK;
    }
    if (count == 1) {
        *out = results->spools[last];
        results->spools[last] = NULL;
        return TC_OK;
    }
    tc_source *merged;
    TC_TRY(tc_merge_open(results->context, schema, results->stage->ordering, runs, count, &merged,
                         err));
    const tc_status status = tc_spool_collect(results->context, merged, out, err);
    tc_source_destroy(merged);
    return status;
}
