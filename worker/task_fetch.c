/* Fetching the chunks that a fragment has kept (exec/chunks/chunk_run.h).
 *
 * A reducer has at most one Fetch open with each fragment, and numbers them. The fragment answers
 * with the bytes of the ranges that it names. Its store does not change once its stream has ended,
 * so a request may be answered twice, and the reducer repeats it at growing intervals until an
 * answer with its number arrives. Meanwhile credits and totals go back and forth as for an open
 * stream, so a fragment that falls silent is noticed, and one that is only slow is not dropped.
 *
 * Invariant: offsets mean something only to the task that sent them. A late Start can make a
 * restarted worker begin the same attempt anew, so a Fetch names the task by the time at which it
 * started, and any other task answers that it has nothing. */
#include <string.h>

#include "worker/task_internal.h"

#define FIRST_REPEAT_BEAT 2
#define LONGEST_REPEAT_BEATS 16
#define STATISTICS_SHARE 8 /* of a reducer's memory */

uint64_t tc_task_statistics_grant(const tc_task *task)
{
    size_t fragments = 0;
    for (size_t i = 0; i < task->start->n_members; i++)
        fragments += task->start->members[i]->is_fragment != 0;
    return tc_memory_limit(task->memory) / STATISTICS_SHARE / TC_MAX(fragments, 1);
}

bool tc_task_reserve_statistics(tc_task *task, uint32_t receiver, uint64_t bytes)
{
    tc_task_streams *streams = &task->streams[receiver];
    if (streams->statistics_used + bytes > streams->statistics_grant)
        return false;
    streams->statistics_used += bytes;
    return true;
}

/* The reducer's side. */

static void ask(tc_task *task, tc_task_streams *streams)
{
    Tercet__Envelope envelope = tc_envelope(task->attempt, TERCET__ENVELOPE__BODY_FETCH);
    envelope.fetch = &streams->fetch.request;
    task->port->ask(task->port->self, streams->worker, &envelope);
}

void tc_task_fetch(tc_task *task, uint32_t holder, tc_byte_ranges *ranges)
{
    tc_task_streams *streams = &task->streams[holder];
    Tercet__Fetch request = TERCET__FETCH__INIT;
    request.receiver = task->start->member;
    request.number = streams->fetch.request.number + 1;
    request.started = streams->sender_started;
    request.n_offsets = request.n_lengths = ranges->count;
    request.offsets = ranges->offsets;
    request.lengths = ranges->lengths;
    tc_exchange_message_destroy(streams->fetch.answer);
    streams->fetch = (tc_open_fetch){request, tc_byte_ranges_total(ranges), .is_open = true};
    if (tc_task_is_streaming(task))
        ask(task, streams);
}

bool tc_task_pursue_fetch(tc_task *task, uint32_t holder, int64_t now)
{
    tc_task_streams *streams = &task->streams[holder];
    if (!streams->fetch.is_open)
        return false;
    const uint32_t beats = ++streams->fetch.beats;
    if (beats == 1)
        streams->inbound.heard_at = now;
    if (beats >= FIRST_REPEAT_BEAT &&
        ((beats & (beats - 1)) == 0 || beats % LONGEST_REPEAT_BEATS == 0))
        ask(task, streams);
    return true;
}

void tc_task_on_chunks(tc_task *task, uint32_t worker, const Tercet__Chunks *chunks,
                       tc_exchange_message *message)
{
    const uint32_t holder = tc_task_find_sender(task, worker);
    tc_open_fetch *fetch = &task->streams[holder].fetch;
    if (!tc_task_awaits_chunks(task, holder) || chunks->number != fetch->request.number) {
        tc_exchange_message_destroy(message);
        return;
    }
    if (message && message->length == fetch->bytes) {
        fetch->is_open = false;
        fetch->answer = message;
        task->port->wake_executor(task->port->self, task);
        return;
    }
    tc_exchange_message_destroy(message);
    if (!chunks->failure) {
        tc_task_break_stream(task, holder, false);
        return;
    }
    tc_error error;
    error.status = tc_failure_to_error(chunks->failure, &error);
    tc_error_wrap(&error, "fetching rows from worker %s", task->start->members[holder]->name);
    tc_task_fail(task, &error, TC_NO_RANK);
}

bool tc_task_awaits_chunks(const tc_task *task, uint32_t holder)
{
    return task->streams[holder].fetch.is_open && tc_task_is_streaming(task);
}

tc_exchange_message *tc_task_take_chunks(tc_task *task, uint32_t holder)
{
    tc_open_fetch *fetch = &task->streams[holder].fetch;
    tc_exchange_message *answer = fetch->answer;
    fetch->answer = NULL;
    fetch->is_open = false;
    return answer;
}

/* The fragment's side. */

static void answer(tc_task *task, const tc_peer *to, uint32_t number, tc_exchange_message *message,
                   tc_error *error)
{
    Tercet__Chunks body = TERCET__CHUNKS__INIT;
    Tercet__Failure failure;
    body.number = number;
    if (error) {
        failure = tc_failure_from_error(error);
        body.failure = &failure;
    }
    Tercet__Envelope envelope = tc_envelope(task->attempt, TERCET__ENVELOPE__BODY_CHUNKS);
    envelope.chunks = &body;
    task->port->answer(task->port->self, TC_CHANNEL_SHUFFLE, to, &envelope, message);
}

void tc_task_on_fetch(tc_task *task, const Tercet__Fetch *fetch, const tc_peer *from)
{
    if (fetch->receiver >= task->start->n_members || task->must_stop)
        return;
    tc_task_streams *streams = &task->streams[fetch->receiver];
    if (streams->statistics_used == 0 || !streams->outbound.has_ended ||
        fetch->started != task->started || fetch->n_offsets != fetch->n_lengths ||
        fetch->n_offsets == 0 || fetch->n_offsets > TC_MAX_FETCH_RANGES) {
        answer(task, from, fetch->number, NULL, NULL);
        return;
    }
    tc_error error;
    if (!streams->asked &&
        !(streams->asked = tc_arena_alloc(&task->arena, 1, sizeof *streams->asked, &error))) {
        answer(task, from, fetch->number, NULL, &error);
        return;
    }
    tc_fetch_request *asked = streams->asked;
    if (fetch->number < asked->number)
        return;
    asked->from = *from;
    asked->number = fetch->number;
    asked->ranges.count = fetch->n_offsets;
    memcpy(asked->ranges.offsets, fetch->offsets, fetch->n_offsets * sizeof *fetch->offsets);
    memcpy(asked->ranges.lengths, fetch->lengths, fetch->n_lengths * sizeof *fetch->lengths);
    task->port->wake_executor(task->port->self, task);
}

/* Reducers are served in turn. */
bool tc_task_next_fetch(tc_task *task, tc_fetch_request *out)
{
    for (size_t i = 0; i < task->start->n_members; i++) {
        task->last_served = (uint32_t)((task->last_served + 1) % task->start->n_members);
        tc_fetch_request *asked = task->streams[task->last_served].asked;
        if (asked && asked->ranges.count > 0) {
            *out = *asked;
            asked->ranges.count = 0;
            return true;
        }
    }
    return false;
}

void tc_task_answer_fetch(tc_task *task, const tc_fetch_request *request,
                          tc_exchange_message *message, tc_error *error)
{
    answer(task, &request->from, request->number, message, message ? NULL : error);
}
