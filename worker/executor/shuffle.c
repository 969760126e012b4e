/* A shuffle stage: the reducer's role, around the fragment's. */
#include "worker/executor/shuffle.h"

#include <errno.h>

#include "base/os/clock.h"
#include "exec/chunks/chunk_writer.h"
#include "worker/executor/kept_chunks.h"
#include "worker/executor/send_buffer.h"

#define MAX_RECEIVERS 8

/* A thread that moves other fragments' messages into the gather. */
typedef struct {
    tc_shuffle *shuffle;
    tc_row_decoder decoder;
    pthread_t thread;
    unsigned lane;
    uint32_t sender; /* of the message at hand */
    bool is_running;
} receiver;

tc_status tc_shuffle_receive(tc_shuffle *shuffle, unsigned lane, uint32_t sender, uint64_t position,
                             const tc_groups *groups, tc_error *err)
{
    shuffle->rows_received += groups->rows.rows;
    if (!groups->chunk_run)
        return tc_gather_add(shuffle->gather, lane, position, groups, err);
    if (!shuffle->directory)
        return tc_fail(err, TC_ERR_CLUSTER, "a worker sent statistics in place of rows");
    return tc_chunk_directory_add(shuffle->directory, groups, (uint8_t)sender,
                                  sender == shuffle->executor->start->member, err);
}

static tc_status gather_groups(void *self, uint64_t position, const tc_groups *groups,
                               tc_error *err)
{
    receiver *r = self;
    /* The function relies on what the sender's grouper has checked. */
    if (r->shuffle->call->kind == TC_PLAN_TABLE_CALL &&
        !r->shuffle->call->table_function.call.window && groups->packed &&
        tc_packed_rows_have_nulls(groups->packed, 0))
        return tc_fail(err, TC_ERR_CLUSTER, "a worker sent rows without a time");
    return tc_shuffle_receive(r->shuffle, r->lane, r->sender, position, groups, err);
}

static void *receive(void *self)
{
    receiver *r = self;
    tc_task_executor *executor = r->shuffle->executor;
    tc_task *task = executor->task;
    tc_task_executor_lock(executor);
    while (!task->must_stop && task->failed_rank == TC_NO_RANK && !tc_task_has_all_input(task)) {
        tc_exchange_message *message = tc_task_take(task);
        if (!message) {
            tc_task_executor_wait(executor);
            continue;
        }
        tc_task_executor_unlock(executor);
        tc_error error;
        r->sender = message->sender;
        const tc_status status =
            tc_row_decoder_read(&r->decoder, message, gather_groups, r, &error);
        tc_task_executor_lock(executor);
        tc_task_consume(task, message);
        if (status != TC_OK)
            tc_task_fail(task, &error, TC_NO_RANK);
    }
    tc_task_executor_unlock(executor);
    return NULL;
}

static tc_status start_receiver(receiver *r, tc_error *err)
{
    tc_task_executor *executor = r->shuffle->executor;
    tc_schema keys, rows;
    TC_TRY(tc_groups_schemas(r->shuffle->call, &executor->arena, &keys, &rows, err));
    TC_TRY(tc_row_decoder_init(&r->decoder, executor->context.memory, &keys, &rows, err));
    errno = pthread_create(&r->thread, NULL, receive, r);
    r->is_running = errno == 0;
    return r->is_running ? TC_OK : tc_fail_errno(err, "cannot start a thread");
}

/* Returns when this fragment has ended, and a reducer has what all the others sent. */
static tc_status exchange(tc_shuffle *shuffle, unsigned receiver_count, tc_error *err)
{
    tc_task_executor *executor = shuffle->executor;
    receiver receivers[MAX_RECEIVERS] = {0};
    tc_status status = TC_OK;
    for (unsigned i = 0; i < receiver_count && status == TC_OK; i++) {
        receivers[i] = (receiver){.shuffle = shuffle, .lane = executor->context.threads + i};
        status = start_receiver(&receivers[i], err);
    }
    if (status == TC_OK)
        status = tc_fragment_run(shuffle, err);
    if (status != TC_OK)
        tc_task_executor_fail(executor, err, TC_NO_RANK);
    for (unsigned i = 0; i < receiver_count; i++) {
        if (receivers[i].is_running)
            pthread_join(receivers[i].thread, NULL);
        tc_row_decoder_release(&receivers[i].decoder);
    }
    executor->task->outcome.rows_sent = shuffle->rows_sent;
    executor->task->outcome.rows_received = shuffle->rows_received;
    return status;
}

static tc_status substitute_gather(void *self, const tc_plan *node, tc_source **out, tc_error *err)
{
    tc_shuffle *shuffle = self;
    if (node != shuffle->call)
        return TC_OK;
    tc_gather *gather = shuffle->gather;
    shuffle->gather = NULL;
    if (!shuffle->directory)
        return tc_gather_finish(gather, out, err);
    tc_partitions *partitions;
    TC_TRY(tc_gather_open_partitions(gather, &partitions, err));
    TC_TRY(tc_chunk_directory_complete(shuffle->directory, &partitions, err));
    return tc_reduce_open(&shuffle->executor->context, node, partitions, out, err);
}

static tc_status reduce(tc_shuffle *shuffle, tc_error *err)
{
    tc_task_executor *executor = shuffle->executor;
    tc_task_executor_lock(executor);
    const bool is_wanted = !executor->task->must_stop && executor->task->failed_rank == TC_NO_RANK;
    tc_task_executor_unlock(executor);
    if (!is_wanted)
        return TC_OK;

    tc_task_log(executor->task, "reducing");
    const int64_t began = tc_clock_steady();
    const tc_execution how = {.substitute = substitute_gather, .self = shuffle};
    tc_source *source;
    TC_TRY(tc_execute_open(&executor->context, executor->plan, &how, &source, err));
    const tc_status status = tc_send_buffer_return_rows(executor, source, 0, err);
    tc_source_destroy(source);
    executor->task->outcome.reduce_ns = tc_clock_steady() - began;
    return status;
}

static tc_status run_as_reducer(tc_shuffle *shuffle, tc_error *err)
{
    tc_context *context = &shuffle->executor->context;
    /* Gathering a row costs a small part of what scanning it does. */
    const unsigned receivers = TC_MIN((context->threads + 3) / 4, MAX_RECEIVERS);
    TC_TRY(tc_gather_create(context, shuffle->call, context->threads + receivers, &shuffle->gather,
                            err));
    tc_kept_chunks *kept = shuffle->executor->kept_chunks;
    tc_status status =
        kept ? tc_chunk_directory_create(context, shuffle->call, tc_kept_chunks_fetcher(kept),
                                         &shuffle->directory, err)
             : TC_OK;
    if (status == TC_OK)
        status = exchange(shuffle, receivers, err);
    if (status == TC_OK)
        status = reduce(shuffle, err);
    tc_gather_destroy(shuffle->gather);
    tc_chunk_directory_destroy(shuffle->directory);
    return status;
}

/* The lowest of the steps that reducers run. Those above it need no shuffle of their own. */
static const tc_plan *find_shuffled(const tc_plan *node)
{
    const tc_plan *lowest = NULL;
    for (;; node = node->inputs[0]) {
        if (node->kind == TC_PLAN_TABLE_CALL ||
            (node->kind == TC_PLAN_AGGREGATE && node->aggregate.takes_states))
            lowest = node;
        else if (node->kind != TC_PLAN_FILTER && node->kind != TC_PLAN_PROJECT &&
                 node->kind != TC_PLAN_AGGREGATE)
            return lowest;
    }
}

tc_status tc_shuffle_run(tc_task_executor *executor, tc_error *err)
{
    TC_TRY(tc_task_executor_decode_plan(executor, err));
    tc_shuffle shuffle = {.executor = executor, .call = find_shuffled(executor->plan)};
    if (!shuffle.call)
        return tc_fail(err, TC_ERR_CLUSTER, "the plan of a shuffle has nothing to reduce");
    if (tc_chunks_may_be_kept(&executor->context, shuffle.call))
        TC_TRY(tc_kept_chunks_create(executor, err));
    if (executor->start->wants_weights)
        TC_TRY(tc_fragment_estimate_skew(&shuffle, err));
    TC_TRY(tc_task_executor_await_go(executor, err));
    if (executor->start->members[executor->start->member]->is_reducer)
        return run_as_reducer(&shuffle, err);
    return exchange(&shuffle, 0, err);
}
