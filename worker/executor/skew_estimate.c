/* Estimates a fragment's input by key, from a probe of an even share of each branch. Together the
 * fragments' shares cover the branch, whoever comes to read it. */
#include "net/exchange/routing.h"
#include "worker/executor/shuffle.h"

typedef struct {
    tc_context context; /* one thread, and nothing counted or said */
    const tc_plan *call;
    tc_grouper *grouper;
    tc_skew_estimate skew;
    const Tercet__Split *split;
    double row_weight; /* in that share */
} prober;

static tc_status count_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                             bool *enough, tc_error *err)
{
    (void)lane, (void)position;
    prober *p = self;
    const tc_groups *groups;
    *enough = false;
    TC_TRY(tc_grouper_split(p->grouper, rows, &groups, err));
    for (size_t i = 0; i < groups->keys.rows; i++)
        TC_TRY(tc_skew_estimate_add(&p->skew, groups->hashes[i], groups->sizes[i] * p->row_weight,
                                    err));
    return TC_OK;
}

/* Probes the scan, and counts its rows before any filter: together they stand for the share. */
static tc_status probe_scan(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    prober *p = self;
    if (node->kind != TC_PLAN_SCAN)
        return TC_OK;
    const uint32_t shares = p->split->has_workers ? p->split->workers : p->split->count;
    const tc_execution how = {.split = {p->split->index, shares}, .is_probe = true};
    tc_spool *rows;
    TC_TRY(tc_execute(&p->context, node, &how, &rows, err));
    p->row_weight = (double)TC_MAX(p->split->bytes, 1) / (double)TC_MAX(tc_spool_rows(rows), 1);
    return tc_spool_open(rows, 0, tc_spool_rows(rows), true, out, err);
}

static tc_status probe_split(prober *p, const Tercet__Split *split, tc_error *err)
{
    const tc_plan *branch;
    TC_TRY(tc_task_executor_find_branch(p->call->inputs[0], split, &branch, err));
    const tc_execution how = {.is_probe = true, .substitute = probe_scan, .self = p};
    p->split = split;
    tc_source *source;
    TC_TRY(tc_execute_open(&p->context, branch, &how, &source, err));
    const tc_status status =
        tc_source_drain(&p->context, source, (tc_sink){count_batch, NULL, p}, err);
    tc_source_destroy(source);
    return status;
}

tc_status tc_fragment_estimate_skew(tc_shuffle *shuffle, tc_error *err)
{
    tc_task_executor *executor = shuffle->executor;
    prober p = {.context = tc_context_apart(&executor->context),
                .call = shuffle->call,
                .skew = {.memory = executor->context.memory}};
    p.context.threads = 1;
    tc_status status =
        tc_grouper_create(&p.context, p.call, (tc_router){.count = 1}, &p.grouper, err);
    for (size_t i = 0; i < executor->start->n_splits && status == TC_OK; i++)
        /* The scan proper will meet any other failure, and report it in its order. */
        if (probe_split(&p, executor->start->splits[i], err) == TC_ERR_MEMORY)
            status = TC_ERR_MEMORY;
    if (status == TC_OK)
        status =
            tc_skew_estimate_to_weights(&p.skew, &executor->arena, &executor->task->weights, err);
    tc_grouper_destroy(p.grouper);
    tc_skew_estimate_release(&p.skew);
    return status;
}
