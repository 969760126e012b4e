#include "coordinator/cli/autodetect/lookout.h"

#include "coordinator/cli/console.h"
#include "exec/execute.h"

static tc_status look(const tc_lookout *self, tc_context *context, const tc_plan *plan,
                      tc_spool **out, tc_error *err)
{
    const tc_plan *scan = plan;
    while (scan->kind != TC_PLAN_SCAN)
        scan = scan->inputs[0];
    if (self->doubts_types && !scan->scan.table->has_final_types)
        return tc_fail(err, TC_RETRY_TYPES, "the guessed types are in doubt");
    tc_row_sample_release(self->sample); /* of an earlier try, whose types did not hold */
    TC_TRY(tc_row_sample_take(self->sample, context, scan->scan.table, err));
    TC_TRY(tc_spool_create(context, &plan->schema, out, err));
    tc_spool_seal(*out);
    return TC_OK;
}

static tc_status run(tc_engine *base, tc_context *context, const tc_plan *plan, tc_spool **out,
                     tc_error *err)
{
    tc_lookout *self = (tc_lookout *)base;
    if (self->sample)
        return look(self, context, plan, out, err);
    tc_counters *counters = &context->counters;
    const uint64_t scanned = counters->rows_scanned, skipped = counters->rows_skipped;
    const tc_status status = self->engine ? self->engine->run(self->engine, context, plan, out, err)
                                          : tc_execute(context, plan, NULL, out, err);
    if (!self->guards_types ||
        !(status == TC_RETRY_TYPES || (status == TC_ERR_DATA && err->sql_position)))
        return status;
    counters->rows_scanned = scanned;
    counters->rows_skipped = skipped;
    self->doubts_types = true;
    return tc_fail(err, TC_ERR_QUERY, "the guessed types do not fit all the cells");
}

tc_engine *tc_lookout_init(tc_lookout *lookout, tc_engine *engine)
{
    *lookout = (tc_lookout){.base.run = run, .engine = engine};
    return &lookout->base;
}

static tc_status ignore(void *self, const tc_result *result, tc_error *err)
{
    (void)self, (void)result, (void)err;
    return TC_OK;
}

tc_status tc_lookout_look(tc_lookout *lookout, tc_session *session, const char *sql,
                          tc_row_sample *sample, tc_error *err)
{
    lookout->sample = sample;
    tc_console_start_progress(tc_session_counters(session));
    const tc_status status = tc_session_run(session, sql, strlen(sql), ignore, NULL, err);
    tc_console_stop_progress();
    lookout->sample = NULL;
    return status;
}
