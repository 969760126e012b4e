/* A schema discovery stage: the worker describes the files of its shard of a table. */
#include "formats/file_table.h"
#include "formats/option_codec.h"
#include "worker/executor/executor.h"

static tc_status discover_shard(void *self, const Tercet__Split *split, const tc_execution *how,
                                tc_error *err)
{
    (void)split, (void)how;
    tc_task_executor *executor = self;
    const Tercet__Work *work = executor->start->work;
    const char *table = work->table ? work->table : "";
    const tc_shard_spec *shard = tc_worker_spec_shard(executor->env->spec, table);
    if (!shard) {
        tc_error_set(err, TC_ERR_CLUSTER, "its cluster file gives it no shard of %s", table);
        tc_error_hint(err, "restart the worker with the coordinator's cluster file");
        return TC_ERR_CLUSTER;
    }
    tc_file_spec spec = {.patterns = shard->patterns.items,
                         .pattern_count = shard->patterns.count,
                         .option_count = work->n_file_options};
    TC_TRY(tc_options_from_message(work->file_options, spec.option_count, &executor->arena,
                                   &spec.options, err));
    tc_buffer_clear(&executor->shard_schema);
    TC_TRY(tc_file_discover_schema(&executor->context, &spec, work->every_cell,
                                   &executor->shard_schema, err));
    TC_TRY(tc_buffer_check(&executor->shard_schema, err));
    if (executor->shard_schema.length > TC_MAX_ENVELOPE_BYTES / 2)
        return tc_fail(err, TC_ERR_LIMIT, "the shard of %s has too many files to describe", table);
    Tercet__Outcome *outcome = &executor->task->outcome;
    outcome->has_shard_schema = true;
    outcome->shard_schema = (ProtobufCBinaryData){executor->shard_schema.length,
                                                  (uint8_t *)executor->shard_schema.data};
    return TC_OK;
}

tc_status tc_discovery_run(tc_task_executor *executor, tc_error *err)
{
    TC_TRY(tc_task_executor_await_go(executor, err));
    return tc_task_executor_read_splits(executor, discover_shard, executor, err);
}
