/* The fragment's role in a shuffle: scan, group by key, and send each group to its reducer. */
#include "exec/chunks/chunk_run.h"
#include "exec/chunks/chunk_writer.h"
#include "net/exchange/routing.h"
#include "worker/executor/kept_chunks.h"
#include "worker/executor/send_buffer.h"
#include "worker/executor/shuffle.h"

typedef struct {
    tc_shuffle *shuffle;
    size_t members, lanes;
    tc_grouper **groupers;   /* by lane */
    tc_send_buffer *buffers; /* by lane, then member */
    uint32_t rank;
    tc_chunk_writer *writer;  /* NULL if no chunks are kept */
    atomic_bool has_promised; /* to answer another worker's fetches */
} fragment;

/* A batch's groups for one reducer. */
typedef struct {
    fragment *fragment;
    unsigned lane;
    uint32_t receiver;
    uint64_t position;
} delivery;

static bool reserve_statistics(void *self, size_t bytes)
{
    const delivery *to = self;
    tc_task_executor *executor = to->fragment->shuffle->executor;
    const bool is_remote = to->receiver != executor->start->member;
    tc_task_executor_lock(executor);
    while (is_remote && !tc_task_can_send(executor->task, to->receiver))
        tc_task_executor_wait(executor);
    const bool is_granted = tc_task_reserve_statistics(executor->task, to->receiver, bytes);
    tc_task_executor_unlock(executor);
    if (is_granted && is_remote)
        to->fragment->has_promised = true;
    return is_granted;
}

static tc_status deliver(void *self, const tc_groups *groups, tc_error *err)
{
    const delivery *to = self;
    const fragment *f = to->fragment;
    tc_task_executor *executor = f->shuffle->executor;
    if (to->receiver == executor->start->member)
        return tc_shuffle_receive(f->shuffle, to->lane, to->receiver, to->position, groups, err);
    if (groups->chunk_run) {
        tc_bytes run = tc_bytes_of(groups->chunk_run, groups->chunk_run_bytes);
        executor->context.counters.chunks_kept += tc_chunk_run_count(&run, 0);
    }
    return tc_send_buffer_add_groups(&f->buffers[to->lane * f->members + to->receiver],
                                     to->position, groups, err);
}

static tc_status send_batch(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                            bool *enough, tc_error *err)
{
    fragment *f = self;
    const tc_groups *parts;
    *enough = false;
    TC_TRY(tc_grouper_split(f->groupers[lane], rows, &parts, err));
    for (uint32_t i = 0; i < f->members; i++) {
        delivery to = {f, lane, i, tc_ranked_position(f->rank, position)};
        const tc_chunk_sink sink = {reserve_statistics, deliver, &to};
        if (parts[i].rows.rows > 0)
            TC_TRY(f->writer ? tc_chunk_writer_add(f->writer, lane, &parts[i], &sink, err)
                             : deliver(&to, &parts[i], err));
    }
    f->shuffle->rows_sent += rows->rows;
    return TC_OK;
}

static tc_status send_rest(void *self, unsigned lane, tc_error *err)
{
    const fragment *f = self;
    for (size_t i = 0; i < f->members; i++)
        TC_TRY(tc_send_buffer_flush(&f->buffers[lane * f->members + i], err));
    return TC_OK;
}

static tc_status send_split(void *self, const Tercet__Split *split, const tc_execution *how,
                            tc_error *err)
{
    fragment *f = self;
    tc_context *context = &f->shuffle->executor->context;
    const tc_plan *branch;
    TC_TRY(tc_task_executor_find_branch(f->shuffle->call->inputs[0], split, &branch, err));
    tc_plan call = *f->shuffle->call;
    call.inputs = &branch;

    tc_source *source;
    TC_TRY(tc_execute_open_call_input(context, &call, how, &source, err));
    f->rank = split->rank;
    const tc_status status =
        tc_source_drain(context, source, (tc_sink){send_batch, send_rest, f}, err);
    tc_source_destroy(source);
    return status;
}

static uint32_t route(const void *routing, uint64_t hash)
{
    return tc_routing_find(routing, hash);
}

static tc_status send_splits(fragment *f, tc_error *err)
{
    tc_task_executor *executor = f->shuffle->executor;
    const tc_router router = {(uint32_t)f->members, route, executor->task->routing};
    for (size_t i = 0; i < f->lanes * f->members; i++)
        f->buffers[i] =
            tc_send_buffer_make(executor, (uint32_t)(i % f->members), f->lanes * f->members);
    for (size_t i = 0; i < f->lanes; i++)
        TC_TRY(
            tc_grouper_create(&executor->context, f->shuffle->call, router, &f->groupers[i], err));
    if (executor->kept_chunks)
        TC_TRY(tc_chunk_writer_create(&executor->context, f->shuffle->call,
                                      tc_kept_chunks_fetcher(executor->kept_chunks).store,
                                      &f->writer, err));
    TC_TRY(tc_task_executor_read_splits(executor, send_split, f, err));
    return f->has_promised ? tc_kept_chunks_serve(executor->kept_chunks, err) : TC_OK;
}

tc_status tc_fragment_run(tc_shuffle *shuffle, tc_error *err)
{
    tc_task_executor *executor = shuffle->executor;
    if (executor->start->n_splits == 0)
        return TC_OK;
    fragment f = {shuffle, executor->start->n_members, .lanes = executor->context.threads};
    f.groupers = tc_arena_alloc(&executor->arena, f.lanes, sizeof *f.groupers, err);
    f.buffers = tc_arena_alloc(&executor->arena, f.lanes * f.members, sizeof *f.buffers, err);
    if (!f.groupers || !f.buffers)
        return TC_ERR_MEMORY;

    const tc_status status = send_splits(&f, err);
    if (status == TC_OK) {
        tc_task_executor_lock(executor);
        tc_task_end_shuffle(executor->task);
        tc_task_executor_unlock(executor);
    }
    tc_chunk_writer_destroy(f.writer);
    for (size_t i = 0; i < f.lanes; i++)
        tc_grouper_destroy(f.groupers[i]);
    for (size_t i = 0; i < f.lanes * f.members; i++)
        tc_send_buffer_release(&f.buffers[i]);
    return status;
}
