/* Checking a Start, and setting a task up from it. */
#include "worker/task.h"

static bool splits_are_valid(const Tercet__Start *start)
{
    if (start->members[start->member]->is_fragment != (start->n_splits > 0) ||
        start->n_splits > TC_MAX_BRANCHES)
        return false;
    for (size_t i = 0; i < start->n_splits; i++) {
        const Tercet__Split *split = start->splits[i];
        const uint32_t workers = split->has_workers ? split->workers : split->count;
        if (split->index >= workers || workers > TC_MIN(split->count, TC_MAX_WORKERS) ||
            split->count > TC_MAX_SPLITS ||
            split->rank > TC_RANK_LIMIT - (split->count - split->index))
            return false;
    }
    return true;
}

static bool is_valid(const Tercet__Start *start)
{
    if (start->n_members > TC_MAX_WORKERS || start->member >= start->n_members ||
        start->timeout_ms < TC_MIN_TIMEOUT_MS || start->timeout_ms > TC_MAX_TIMEOUT_MS)
        return false;
    const bool is_shuffle = start->work->kind == TERCET__STAGE_KIND__SHUFFLE;
    for (size_t i = 0; i < start->n_members; i++)
        if (start->members[i]->is_reducer && !is_shuffle)
            return false;
    return splits_are_valid(start);
}

static tc_status plan_streams(tc_task *task, int64_t now, tc_error *err)
{
    const Tercet__Start *start = task->start;
    const Tercet__Member *self = start->members[start->member];
    tc_task_streams *streams =
        tc_arena_alloc(&task->arena, start->n_members + 1, sizeof *streams, err);
    if (!streams)
        return TC_ERR_MEMORY;
    task->streams = streams;

    const uint64_t window = tc_stream_window(task->memory, start->n_members);
    size_t inbounds = 0;
    for (size_t i = 0; i <= start->n_members; i++) {
        streams[i].outbound = (tc_stream_sender){.own_window = window};
        streams[i].inbound = (tc_stream_receiver){.window = window, .heard_at = now};
        if (i == start->n_members) {
            streams[i].sends = tc_member_returns_rows(self, start->work->kind);
        } else if (i != start->member) {
            streams[i].sends = self->is_fragment && start->members[i]->is_reducer;
            streams[i].receives = self->is_reducer && start->members[i]->is_fragment;
        }
        if (streams[i].receives)
            TC_TRY(task->port->find_worker(task->port->self, start->members[i]->name,
                                           &streams[i].worker, err));
        inbounds += streams[i].receives;
    }
    streams[start->member].statistics_grant = tc_task_statistics_grant(task);
    /* ZeroMQ allocates arriving messages outside the budget, so the windows are charged up front.
     */
    TC_TRY(tc_memory_charge(task->memory, inbounds * window, err));
    task->charged = inbounds * window;
    return TC_OK;
}

static void free_task(tc_task *task)
{
    tc_memory *memory = task->memory;
    if (memory)
        tc_memory_refund(memory, task->charged);
    tc_arena_release(&task->arena);
    tc_free(task);
    tc_memory_destroy(memory);
}

static tc_status set_up(tc_task *task, tc_memory *memory, const Tercet__Start *start, int64_t now,
                        tc_error *err)
{
    TC_TRY(tc_memory_create(memory, 0, &task->memory, err));
    task->arena.memory = task->memory;
    TC_TRY(tc_wire_copy(&start->base, &task->arena, &task->start, err));
    TC_TRY(plan_streams(task, now, err));
    return task->port->start_executor(task->port->self, task, err);
}

tc_status tc_task_create(const tc_task_port *port, tc_memory *memory, tc_attempt_id attempt,
                         const Tercet__Start *start, const tc_peer *from, int64_t now,
                         tc_task **out, tc_error *err)
{
    *out = NULL;
    if (!is_valid(start))
        return tc_fail(err, TC_ERR_CLUSTER, "the coordinator sent a malformed task");
    tc_task *task = tc_alloc(memory, 1, sizeof *task, err);
    if (!task)
        return TC_ERR_MEMORY;
    *task = (tc_task){
        .port = port,
        .attempt = attempt,
        .state = TERCET__TASK_STATE__PREPARING,
        .failed_rank = TC_NO_RANK,
        .weights = TERCET__WEIGHTS__INIT,
        .outcome = TERCET__OUTCOME__INIT,
        .coordinator = *from,
        .inbox_end = &task->inbox,
        .request = TERCET__SPLIT_REQUEST__INIT,
        .started = (uint64_t)now,
        .heard_at = now,
        .beat_at = now + tc_beat_ns(start->timeout_ms),
    };
    const tc_status status = set_up(task, memory, start, now, err);
    if (status != TC_OK) {
        free_task(task);
        return status;
    }
    tc_task_log(task, "started");
    *out = task;
    return TC_OK;
}

void tc_task_destroy(tc_task *task)
{
    task->port->destroy_executor(task->port->self, task);
    for (tc_exchange_message *message; (message = tc_task_take(task));)
        tc_exchange_message_destroy(message);
    for (uint32_t i = 0; i < task->start->n_members; i++)
        tc_exchange_message_destroy(tc_task_take_chunks(task, i));
    free_task(task);
}
