/* A collect stage: the fragment streams the rows of its splits to the coordinator. */
#include "store/scan/pruning.h"
#include "worker/executor/send_buffer.h"

/* The executor then sees tables that have nothing else. Only an as-of join has several. */
static tc_status keep_own_shards(tc_task_executor *executor, tc_error *err)
{
    const Tercet__Start *start = executor->start;
    if (start->n_shards == 0)
        return TC_OK;
    tc_shard_set own = {{0}};
    size_t count = 0;
    for (; count < start->n_shards && start->shards[count] < TC_MAX_SHARDS; count++)
        tc_shard_set_add(&own, start->shards[count]);
    bool fits = count == start->n_shards && executor->table_count > 0;
    for (size_t i = 0; i < executor->table_count; i++)
        fits &= tc_stored_table_of(executor->tables[i]) != NULL;
    if (!fits)
        return tc_fail(err, TC_ERR_CLUSTER, "the task's shards do not fit its plan");
    for (size_t i = 0; i < executor->table_count; i++)
        tc_keep_shards((tc_stored_table *)executor->tables[i], &own);
    return TC_OK;
}

static tc_status return_split(void *self, const Tercet__Split *split, const tc_execution *how,
                              tc_error *err)
{
    tc_task_executor *executor = self;
    const tc_plan *branch;
    tc_source *source;
    TC_TRY(tc_task_executor_find_branch(executor->plan, split, &branch, err));
    TC_TRY(tc_execute_open(&executor->context, branch, how, &source, err));
    const tc_status status = tc_send_buffer_return_rows(executor, source, split->rank, err);
    tc_source_destroy(source);
    return status;
}

tc_status tc_collect_run(tc_task_executor *executor, tc_error *err)
{
    TC_TRY(tc_task_executor_decode_plan(executor, err));
    TC_TRY(keep_own_shards(executor, err));
    TC_TRY(tc_task_executor_await_go(executor, err));
    TC_TRY(tc_task_executor_read_splits(executor, return_split, executor, err));
    executor->task->outcome.rows_sent = executor->task->outcome.rows_returned;
    return TC_OK;
}
