#include "worker/task_internal.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

void tc_task_log(const tc_task *task, const char *format, ...)
{
    const tc_listener *log = &task->port->log;
    if (!log->say)
        return;
    const Tercet__Work *work = task->start->work;
    char line[768];
    const int used = snprintf(
        line, sizeof line, "query %016" PRIx64 " stage %u (%s) attempt %u: ", task->attempt.query,
        work->stage, tc_stage_kind_name(work->kind), task->attempt.attempt);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + used, sizeof line - (size_t)used, format, arguments);
    va_end(arguments);
    log->say(log->self, line);
}

static void wake(tc_task *task)
{
    task->port->wake_executor(task->port->self, task);
}

static void stop(tc_task *task)
{
    task->must_stop = true;
    wake(task);
}

static bool is_finished(const tc_task *task)
{
    return task->state >= TERCET__TASK_STATE__DONE || task->is_dismissed;
}

bool tc_task_is_streaming(const tc_task *task)
{
    return task->state == TERCET__TASK_STATE__RUNNING && !task->must_stop &&
           task->failed_rank == TC_NO_RANK;
}

static bool has_open_request(const tc_task *task)
{
    return task->grant.number < task->request.number;
}

static void report(tc_task *task, Tercet__TaskState seen)
{
    Tercet__Report body = TERCET__REPORT__INIT;
    body.state = task->state;
    if (task->counters) {
        body.bytes_read = task->counters->bytes_read;
        body.bytes_to_read = task->counters->bytes_to_read;
    }
    if (task->state == TERCET__TASK_STATE__RUNNING && has_open_request(task))
        body.request = &task->request;
    if (seen < task->state) {
        body.weights = task->state == TERCET__TASK_STATE__READY ? &task->weights : NULL;
        body.outcome = task->state == TERCET__TASK_STATE__DONE ? &task->outcome : NULL;
        body.failure = task->state > TERCET__TASK_STATE__DONE ? &task->failure : NULL;
    }
    Tercet__Envelope envelope = tc_envelope(task->attempt, TERCET__ENVELOPE__BODY_REPORT);
    envelope.report = &body;
    task->port->answer(task->port->self, TC_CHANNEL_CONTROL, &task->coordinator, &envelope, NULL);
}

static void enter(tc_task *task, Tercet__TaskState state)
{
    task->state = state;
    report(task, TERCET__TASK_STATE__UNKNOWN);
}

/* task->failure is set. */
static void give_up(tc_task *task, Tercet__TaskState state)
{
    if (task->error.status == TC_RETRY_TYPES)
        tc_task_log(task, "stopped: the guessed types must be made final");
    else
        tc_task_log(task, "failed: %s", task->error.message);
    stop(task);
    enter(task, state);
}

void tc_task_break_stream(tc_task *task, uint32_t sender, bool is_silent)
{
    tc_error_set(&task->error, TC_ERR_CLUSTER,
                 is_silent ? "worker %s cannot reach worker %s" : "worker %s lost rows from %s",
                 task->start->members[task->start->member]->name,
                 task->start->members[sender]->name);
    task->failure = tc_failure_from_error(&task->error);
    task->failure.has_silent_member = is_silent;
    task->failure.silent_member = sender;
    give_up(task, TERCET__TASK_STATE__BROKEN);
}

static void send_credit(tc_task *task, tc_task_streams *streams, bool wants_totals)
{
    Tercet__Credit credit =
        tc_stream_receiver_credit(&streams->inbound, task->start->member, wants_totals);
    credit.has_statistics_grant = true;
    credit.statistics_grant = task->streams[task->start->member].statistics_grant;
    Tercet__Envelope envelope = tc_envelope(task->attempt, TERCET__ENVELOPE__BODY_CREDIT);
    envelope.credit = &credit;
    task->port->ask(task->port->self, streams->worker, &envelope);
}

static void send_data(tc_task *task, tc_task_streams *streams, tc_exchange_message *message)
{
    Tercet__Data data = message ? tc_stream_sender_send(&streams->outbound, message)
                                : tc_stream_sender_totals(&streams->outbound);
    data.has_started = true;
    data.started = task->started;
    Tercet__Envelope envelope = tc_envelope(task->attempt, TERCET__ENVELOPE__BODY_DATA);
    envelope.data = &data;
    task->port->answer(task->port->self, TC_CHANNEL_SHUFFLE, &streams->receiver, &envelope,
                       message);
}

static void end_stream(tc_task *task, tc_task_streams *streams)
{
    if (!streams->sends || !tc_task_is_streaming(task))
        return;
    streams->outbound.has_ended = true;
    if (streams->outbound.window > 0) /* else the first credit will tell where to */
        send_data(task, streams, NULL);
}

static bool are_reducers(const tc_task *task, ProtobufCBinaryData members)
{
    for (size_t i = 0; i < members.len; i++)
        if (members.data[i] >= task->start->n_members ||
            !task->start->members[members.data[i]]->is_reducer)
            return false;
    return true;
}

static tc_status keep_routing(tc_task *task, const Tercet__Routing *routing, tc_error *err)
{
    if (task->start->work->kind != TERCET__STAGE_KIND__SHUFFLE)
        return TC_OK;
    if (!routing || routing->slots.len == 0 ||
        routing->heavy_reducers.len != routing->n_heavy_keys ||
        !are_reducers(task, routing->slots) || !are_reducers(task, routing->heavy_reducers))
        return tc_fail(err, TC_ERR_CLUSTER, "the coordinator sent a malformed routing");
    return tc_wire_copy(&routing->base, &task->arena, &task->routing, err);
}

static void go(tc_task *task, const Tercet__Routing *routing, int64_t now)
{
    tc_error error;
    if (keep_routing(task, routing, &error) != TC_OK) {
        tc_task_fail(task, &error, TC_NO_RANK);
        return;
    }
    task->state = TERCET__TASK_STATE__RUNNING;
    for (size_t i = 0; i < task->start->n_members; i++)
        if (task->streams[i].receives) {
            task->streams[i].inbound.heard_at = now;
            send_credit(task, &task->streams[i], false);
        }
    wake(task);
}

static void keep_grant(tc_task *task, const Tercet__SplitGrant *grant)
{
    if (grant->number <= task->grant.number || task->must_stop || is_finished(task))
        return;
    /* A late copy of the Start can make a restarted worker begin anew, without its earlier splits.
     */
    if (grant->number != task->request.number ||
        (grant->has_index && (grant->index <= task->index || grant->index >= task->split->count))) {
        tc_error_set(&task->error, TC_ERR_CLUSTER, "worker %s got a split that it did not ask for",
                     task->start->members[task->start->member]->name);
        task->failure = tc_failure_from_error(&task->error);
        give_up(task, TERCET__TASK_STATE__BROKEN);
        return;
    }
    task->grant.number = grant->number;
    task->grant.has_index = grant->has_index;
    task->grant.index = grant->index;
    wake(task);
}

void tc_task_on_heartbeat(tc_task *task, const Tercet__Heartbeat *heartbeat, const tc_peer *from,
                          int64_t now)
{
    task->coordinator = *from;
    task->heard_at = now;
    if (heartbeat->go && task->state == TERCET__TASK_STATE__READY)
        go(task, heartbeat->routing, now);
    if (heartbeat->has_failed_rank && heartbeat->failed_rank < task->failed_rank) {
        task->failed_rank = heartbeat->failed_rank;
        if (task->split && task->split->rank > task->failed_rank)
            task->must_stop = true;
        wake(task);
    }
    if (heartbeat->grant)
        keep_grant(task, heartbeat->grant);
    report(task, heartbeat->seen);
}

void tc_task_on_credit(tc_task *task, const Tercet__Credit *credit, const tc_peer *from)
{
    if (credit->receiver > tc_task_coordinator(task) || !task->streams[credit->receiver].sends)
        return;
    tc_task_streams *streams = &task->streams[credit->receiver];
    const bool is_first = streams->outbound.window == 0;
    const bool was_held = !tc_stream_sender_has_credit(&streams->outbound);
    streams->receiver = *from;
    streams->statistics_grant = credit->statistics_grant;
    tc_stream_sender_grant(&streams->outbound, credit);
    if (credit->wants_totals || (is_first && streams->outbound.has_ended))
        send_data(task, streams, NULL);
    if (was_held)
        wake(task);
}

uint32_t tc_task_find_sender(const tc_task *task, uint32_t worker)
{
    uint32_t sender = 0;
    while (sender < task->start->n_members &&
           !(task->streams[sender].receives && task->streams[sender].worker == worker))
        sender++;
    return sender;
}

/* Whether the stream has come from one task so far. */
static bool is_same_sender(tc_task_streams *streams, const Tercet__Data *data)
{
    if (!streams->knows_sender)
        streams->sender_started = data->started;
    streams->knows_sender = true;
    return streams->sender_started == data->started;
}

void tc_task_on_data(tc_task *task, uint32_t worker, const Tercet__Data *data,
                     tc_exchange_message *message, int64_t now)
{
    const uint32_t sender = tc_task_find_sender(task, worker);
    if (sender == task->start->n_members || !tc_task_is_streaming(task)) {
        tc_exchange_message_destroy(message);
        return;
    }
    tc_stream_receiver *inbound = &task->streams[sender].inbound;
    const tc_arrival arrival = is_same_sender(&task->streams[sender], data)
                                   ? tc_stream_receiver_receive(inbound, data, message, now)
                                   : TC_ARRIVAL_BROKEN;
    if (arrival == TC_ARRIVAL_MESSAGE) {
        message->sender = sender;
        message->next = NULL;
        *task->inbox_end = message;
        task->inbox_end = &message->next;
    } else {
        tc_exchange_message_destroy(message);
    }
    if (arrival == TC_ARRIVAL_BROKEN)
        tc_task_break_stream(task, sender, false);
    else if (arrival == TC_ARRIVAL_MESSAGE || inbound->has_ended)
        wake(task);
}

void tc_task_on_time(tc_task *task, int64_t now)
{
    const uint32_t timeout_ms = task->start->timeout_ms;
    if (now < task->beat_at)
        return;
    task->beat_at = now + tc_beat_ns(timeout_ms);
    if (now - task->heard_at > timeout_ms * TC_NANOS_PER_MS)
        tc_task_dismiss(task, "its coordinator has gone");
    for (uint32_t i = 0; i < task->start->n_members && tc_task_is_streaming(task); i++) {
        tc_task_streams *streams = &task->streams[i];
        if (!streams->receives ||
            (streams->inbound.has_ended && !tc_task_pursue_fetch(task, i, now)))
            continue;
        if (now - streams->inbound.heard_at > timeout_ms * TC_NANOS_PER_MS)
            tc_task_break_stream(task, i, true);
        else
            send_credit(task, streams, true);
    }
}

void tc_task_dismiss(tc_task *task, const char *reason)
{
    if (!is_finished(task))
        tc_task_log(task, "dropped: %s", reason);
    task->is_dismissed = true;
    stop(task);
}

void tc_task_ready(tc_task *task)
{
    if (!is_finished(task))
        enter(task, TERCET__TASK_STATE__READY);
}

/* The next split is asked for at once, so that it is there when this one ends. */
static bool begin_split(tc_task *task, uint32_t index)
{
    const Tercet__Split *first = task->split;
    if (task->must_stop || first->rank + (index - first->index) >= task->failed_rank)
        return false;
    task->index = index;
    if (first->has_workers) {
        task->request.number++;
        task->request.branch = first->branch;
        report(task, task->state);
    }
    return true;
}

bool tc_task_begin_branch(tc_task *task, const Tercet__Split *split)
{
    task->split = split;
    return begin_split(task, split->index);
}

bool tc_task_awaits_split(const tc_task *task)
{
    return !task->must_stop && has_open_request(task);
}

bool tc_task_next_split(tc_task *task, uint32_t *index)
{
    *index = task->grant.index;
    return task->grant.has_index && begin_split(task, *index);
}

bool tc_task_can_send(const tc_task *task, uint32_t receiver)
{
    return !tc_task_is_streaming(task) ||
           tc_stream_sender_has_credit(&task->streams[receiver].outbound);
}

void tc_task_send(tc_task *task, uint32_t receiver, tc_exchange_message *message)
{
    if (!tc_task_is_streaming(task)) {
        tc_exchange_message_destroy(message);
        return;
    }
    if (receiver == tc_task_coordinator(task)) {
        task->outcome.rows_returned += message->rows;
        task->outcome.bytes_returned += message->length;
    } else {
        task->outcome.bytes_shuffled += message->length;
    }
    send_data(task, &task->streams[receiver], message);
}

void tc_task_end_shuffle(tc_task *task)
{
    for (size_t i = 0; i < task->start->n_members; i++)
        end_stream(task, &task->streams[i]);
}

tc_exchange_message *tc_task_take(tc_task *task)
{
    tc_exchange_message *message = task->inbox;
    if (message)
        task->inbox = message->next;
    if (!task->inbox)
        task->inbox_end = &task->inbox;
    return message;
}

void tc_task_consume(tc_task *task, tc_exchange_message *message)
{
    tc_task_streams *streams = &task->streams[message->sender];
    if (tc_stream_receiver_consume(&streams->inbound, message) && tc_task_is_streaming(task))
        send_credit(task, streams, false);
    tc_exchange_message_destroy(message);
}

bool tc_task_has_all_input(const tc_task *task)
{
    for (size_t i = 0; i < task->start->n_members; i++)
        if (task->streams[i].receives && !task->streams[i].inbound.has_ended)
            return false;
    return !task->inbox;
}

void tc_task_fail(tc_task *task, const tc_error *error, uint32_t rank)
{
    if (task->must_stop || is_finished(task))
        return;
    task->error = *error;
    task->failure = tc_failure_from_error(&task->error);
    task->failure.has_rank = rank != TC_NO_RANK;
    task->failure.rank = rank;
    give_up(task, TERCET__TASK_STATE__FAILED);
}

void tc_task_complete(tc_task *task)
{
    if (is_finished(task))
        return;
    end_stream(task, &task->streams[tc_task_coordinator(task)]);
    if (task->failed_rank == TC_NO_RANK)
        tc_task_log(task, "done: %" PRIu64 " rows sent, %" PRIu64 " received, %" PRIu64 " returned",
                    task->outcome.rows_sent, task->outcome.rows_received,
                    task->outcome.rows_returned);
    else
        tc_task_log(task, "dropped: another worker failed");
    enter(task, TERCET__TASK_STATE__DONE);
}

void tc_task_end(tc_task *task)
{
    task->executor_has_ended = true;
    tc_task_complete(task);
}
