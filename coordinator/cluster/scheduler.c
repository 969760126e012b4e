#include "coordinator/cluster/scheduler.h"

#include <stdio.h>

#include "coordinator/cluster/assignment.h"

/* Attempts that may break without a worker to blame. */
#define MAX_BREAKS 4

static void send_to(tc_scheduler *s, uint32_t worker, tc_channel channel,
                    const Tercet__Envelope *envelope)
{
    s->settings.port.send(s->settings.port.self, worker, channel, envelope);
}

static void dismiss_all(tc_scheduler *s)
{
    Tercet__Empty nothing = TERCET__EMPTY__INIT;
    Tercet__Envelope envelope = tc_envelope(*s->settings.attempt, TERCET__ENVELOPE__BODY_DISMISS);
    envelope.dismiss = &nothing;
    for (uint32_t i = 0; i < s->settings.worker_count; i++)
        if (tc_task_record_is_used(&s->parts[i]))
            send_to(s, i, TC_CHANNEL_CONTROL, &envelope);
}

/* Ends the stage. s->error says whether it succeeded. */
static void finish(tc_scheduler *s)
{
    s->is_finished = true;
    dismiss_all(s);
}

static void heartbeat(tc_scheduler *s, uint32_t worker)
{
    Tercet__Heartbeat body = TERCET__HEARTBEAT__INIT;
    body.seen = s->parts[worker].state;
    body.go = s->has_gone;
    if (s->routing.slots.len > 0 && body.seen < TERCET__TASK_STATE__RUNNING)
        body.routing = &s->routing;
    body.has_failed_rank = s->failed_rank != TC_NO_RANK;
    body.failed_rank = s->failed_rank;
    if (s->parts[worker].grant.number > 0)
        body.grant = &s->parts[worker].grant;
    Tercet__Envelope envelope = tc_envelope(*s->settings.attempt, TERCET__ENVELOPE__BODY_HEARTBEAT);
    envelope.heartbeat = &body;
    send_to(s, worker, TC_CHANNEL_CONTROL, &envelope);
}

static void send_heartbeats(tc_scheduler *s)
{
    for (uint32_t i = 0; i < s->settings.worker_count; i++)
        if (tc_task_record_is_used(&s->parts[i]))
            heartbeat(s, i);
}

static bool awaits_rows(const tc_scheduler *s, const tc_task_record *part)
{
    return s->has_gone && s->failed_rank == TC_NO_RANK && part->returns_rows &&
           !part->inbound.has_ended;
}

static void send_credit(tc_scheduler *s, uint32_t worker, bool wants_totals)
{
    Tercet__Credit credit = tc_stream_receiver_credit(
        &s->parts[worker].inbound, (uint32_t)s->settings.worker_count, wants_totals);
    Tercet__Envelope envelope = tc_envelope(*s->settings.attempt, TERCET__ENVELOPE__BODY_CREDIT);
    envelope.credit = &credit;
    send_to(s, worker, TC_CHANNEL_SHUFFLE, &envelope);
}

static void assign_part(tc_scheduler *s, uint32_t worker, int64_t now)
{
    Tercet__Split splits[TC_MAX_BRANCHES];
    tc_task_record *part = &s->parts[worker];
    /* Silence adds up across attempts, so that several frozen workers are found together. */
    const int64_t heard_at = tc_task_record_is_used(part) ? part->heard_at : now;
    *part = (tc_task_record){.member = TERCET__MEMBER__INIT, .heard_at = heard_at};
    part->member.name = (char *)s->settings.workers[worker].name;
    const size_t count = tc_assignment_splits(&s->settings, worker, splits);
    for (size_t i = 0; i < count; i++)
        s->queues[splits[i].branch] = (tc_split_queue){
            splits[i].has_workers ? splits[i].workers : splits[i].count, splits[i].count};
    part->member.is_fragment = count > 0;
    part->member.is_reducer = tc_assignment_reduces(&s->settings, worker);
    part->first_rank = part->member.is_fragment ? splits[0].rank : TC_NO_RANK;
    part->returns_rows = tc_member_returns_rows(&part->member, s->settings.work->kind);
}

static void send_start(tc_scheduler *s, uint32_t worker)
{
    Tercet__Member *members[TC_MAX_WORKERS];
    Tercet__Split splits[TC_MAX_BRANCHES], *split_list[TC_MAX_BRANCHES];
    Tercet__Start start = TERCET__START__INIT;
    size_t reducers = 0;
    for (size_t i = 0; i < s->settings.worker_count; i++) {
        members[i] = &s->parts[i].member;
        reducers += members[i]->is_reducer != 0;
    }
    start.n_splits = tc_assignment_splits(&s->settings, worker, splits);
    for (size_t i = 0; i < start.n_splits; i++)
        split_list[i] = &splits[i];
    start.splits = split_list;
    uint32_t shards[TC_MAX_SHARDS];
    start.shards = shards;
    start.n_shards = tc_assignment_shards(&s->settings, worker, shards);
    start.work = (Tercet__Work *)s->settings.work;
    start.members = members;
    start.n_members = s->settings.worker_count;
    start.member = worker;
    start.timeout_ms = s->settings.timeout_ms;
    start.wants_weights = s->settings.has_keys && reducers > 1;
    Tercet__Envelope envelope = tc_envelope(*s->settings.attempt, TERCET__ENVELOPE__BODY_START);
    envelope.start = &start;
    send_to(s, worker, TC_CHANNEL_CONTROL, &envelope);
}

static void begin_attempt(tc_scheduler *s, int64_t now)
{
    tc_arena_release(&s->arena);
    tc_skew_estimate_release(&s->skew);
    tercet__routing__init(&s->routing);
    s->has_gone = false;
    s->failed_rank = TC_NO_RANK;
    s->error.status = TC_OK;
    s->attempts++;
    s->settings.attempt->attempt++;
    s->beat_at = now + tc_beat_ns(s->settings.timeout_ms);
    for (uint32_t i = 0; i < s->settings.worker_count; i++)
        assign_part(s, i, now);
    for (uint32_t i = 0; i < s->settings.worker_count; i++)
        if (tc_task_record_is_used(&s->parts[i]))
            send_start(s, i);
}

static void rerun(tc_scheduler *s, const tc_worker_state *lost, int64_t now)
{
    dismiss_all(s);
    s->settings.port.rerun(s->settings.port.self, lost);
    begin_attempt(s, now);
}

static void on_break(tc_scheduler *s, uint32_t worker, const char *what, int64_t now)
{
    if (++s->breaks <= MAX_BREAKS) {
        rerun(s, NULL, now);
        return;
    }
    tc_error_set(&s->error, TC_ERR_CLUSTER, "gave up after %u attempts: worker %s %s", s->attempts,
                 s->settings.workers[worker].name, what);
    tc_error_hint(&s->error, "see the workers' logs, and check the network between them");
    finish(s);
}

void tc_scheduler_on_loss(tc_scheduler *scheduler, uint32_t worker, const char *loss, int64_t now)
{
    if (scheduler->is_finished || !tc_task_record_is_used(&scheduler->parts[worker]))
        return;
    tc_worker_state *worker_state = &scheduler->settings.workers[worker];
    worker_state->is_lost = true;
    snprintf(worker_state->loss, sizeof worker_state->loss, "%s", loss);
    if (tc_assignment_check(&scheduler->settings, &scheduler->error) == TC_OK)
        rerun(scheduler, worker_state, now);
    else
        finish(scheduler);
}

static tc_status choose_routing(tc_scheduler *s, tc_error *err)
{
    uint8_t reducers[TC_MAX_WORKERS];
    size_t count = 0;
    for (size_t i = 0; i < s->settings.worker_count; i++)
        if (s->parts[i].member.is_reducer)
            reducers[count++] = (uint8_t)i;
    if (count == 0)
        return TC_OK;
    return tc_skew_estimate_to_routing(&s->skew, reducers, count, &s->arena, &s->routing, err);
}

static void go(tc_scheduler *s, int64_t now)
{
    if (choose_routing(s, &s->error) != TC_OK) {
        finish(s);
        return;
    }
    s->has_gone = true;
    send_heartbeats(s);
    const uint64_t window = tc_stream_window(s->settings.memory, s->settings.worker_count);
    for (uint32_t i = 0; i < s->settings.worker_count; i++) {
        s->parts[i].inbound = (tc_stream_receiver){.window = window, .heard_at = now};
        if (s->parts[i].returns_rows)
            send_credit(s, i, false);
    }
}

/* Whether the attempt's next step needs more from the worker. */
static bool is_awaited(const tc_scheduler *s, const tc_task_record *part)
{
    if (!tc_task_record_is_used(part))
        return false;
    if (!s->has_gone)
        return part->state < TERCET__TASK_STATE__READY;
    if (s->failed_rank != TC_NO_RANK)
        return part->first_rank < s->failed_rank && part->state < TERCET__TASK_STATE__DONE;
    return part->state != TERCET__TASK_STATE__DONE || awaits_rows(s, part);
}

static void advance(tc_scheduler *s, int64_t now)
{
    for (size_t i = 0; i < s->settings.worker_count; i++)
        if (is_awaited(s, &s->parts[i]))
            return;
    if (s->has_gone)
        finish(s);
    else
        go(s, now);
}

/* Such an error is the data's: any process would meet it, at the same row. */
static bool is_repeatable(tc_status status)
{
    return status == TC_ERR_DATA || status == TC_RETRY_TYPES || status == TC_ERR_QUERY ||
           status == TC_ERR_LIMIT;
}

/* Of the errors in the data, one process would report the earliest. So the splits before a failed
 * one are read to their end. */
static void on_failure(tc_scheduler *s, uint32_t worker, const Tercet__Failure *failure)
{
    tc_error error;
    const bool is_of_data = is_repeatable(tc_failure_to_error(failure, &error));
    if (is_of_data && s->has_gone && failure->has_rank && failure->rank != TC_NO_RANK) {
        if (failure->rank < s->failed_rank) {
            s->error = error;
            s->failed_rank = failure->rank;
            send_heartbeats(s);
        }
        return;
    }
    s->error = error;
    if (!is_of_data || !s->has_gone)
        tc_error_wrap(&s->error, "worker %s", s->settings.workers[worker].name);
    finish(s);
}

static void on_broken_task(tc_scheduler *s, uint32_t worker, const Tercet__Failure *failure,
                           int64_t now)
{
    const uint32_t silent = failure->silent_member;
    if (!failure->has_silent_member || silent >= s->settings.worker_count ||
        !tc_task_record_is_used(&s->parts[silent])) {
        on_break(s, worker, "lost rows from another worker", now);
        return;
    }
    char loss[128];
    snprintf(loss, sizeof loss, "does not answer worker %s", s->settings.workers[worker].name);
    tc_scheduler_on_loss(s, silent, loss, now);
}

static bool is_complete(const tc_scheduler *s, const Tercet__Report *report)
{
    switch (report->state) {
    case TERCET__TASK_STATE__PREPARING:
        return true;
    case TERCET__TASK_STATE__READY:
        return report->weights;
    case TERCET__TASK_STATE__RUNNING:
        return s->has_gone;
    case TERCET__TASK_STATE__DONE:
        return s->has_gone && report->outcome;
    case TERCET__TASK_STATE__FAILED:
    case TERCET__TASK_STATE__BROKEN:
        return report->failure;
    default:
        return false;
    }
}

/* False if no worker would ask that. */
static bool grant_split(tc_scheduler *s, uint32_t worker, const Tercet__SplitRequest *request)
{
    tc_task_record *part = &s->parts[worker];
    if (request->number <= part->grant.number)
        return true;
    if (!s->has_gone || !part->member.is_fragment || request->number != part->grant.number + 1 ||
        request->branch >= s->settings.branch_count)
        return false;
    tc_split_queue *queue = &s->queues[request->branch];
    tercet__split_grant__init(&part->grant);
    part->grant.number = request->number;
    part->grant.has_index = queue->next < queue->count;
    if (part->grant.has_index)
        part->grant.index = queue->next++;
    heartbeat(s, worker);
    return true;
}

static void on_report(tc_scheduler *s, uint32_t worker, const Tercet__Report *report, int64_t now)
{
    tc_task_record *part = &s->parts[worker];
    if (report->state == TERCET__TASK_STATE__UNKNOWN) {
        on_break(s, worker, "did not get the query, or dropped it", now);
        return;
    }
    part->bytes_read = TC_MAX(part->bytes_read, report->bytes_read);
    part->bytes_to_read = TC_MAX(part->bytes_to_read, report->bytes_to_read);
    if (report->request && !grant_split(s, worker, report->request)) {
        on_break(s, worker, "sent a malformed request for a split", now);
        return;
    }
    if (report->state <= part->state)
        return;
    if (!is_complete(s, report)) {
        on_break(s, worker, "sent a malformed report", now);
        return;
    }
    part->state = report->state;
    tc_status status = TC_OK;
    if (part->state == TERCET__TASK_STATE__READY)
        status = tc_skew_estimate_add_weights(&s->skew, report->weights, &s->error);
    else if (part->state == TERCET__TASK_STATE__DONE)
        status = tc_wire_copy(&report->outcome->base, &s->arena, &part->outcome, &s->error);
    else if (part->state == TERCET__TASK_STATE__FAILED)
        on_failure(s, worker, report->failure);
    else if (part->state == TERCET__TASK_STATE__BROKEN)
        on_broken_task(s, worker, report->failure, now);
    if (status != TC_OK)
        finish(s);
}

static void on_data(tc_scheduler *s, uint32_t worker, const Tercet__Data *data,
                    tc_exchange_message *message, int64_t now)
{
    tc_task_record *part = &s->parts[worker];
    if (!awaits_rows(s, part))
        return;
    const tc_arrival arrival = tc_stream_receiver_receive(&part->inbound, data, message, now);
    if (arrival == TC_ARRIVAL_BROKEN)
        on_break(s, worker, "sent rows that did not arrive", now);
    if (arrival != TC_ARRIVAL_MESSAGE)
        return;
    if (s->settings.port.keep_rows(s->settings.port.self, worker, message, &s->error) != TC_OK)
        finish(s);
    else if (tc_stream_receiver_consume(&part->inbound, message))
        send_credit(s, worker, false);
}

void tc_scheduler_on_message(tc_scheduler *scheduler, uint32_t worker,
                             const Tercet__Envelope *envelope, tc_exchange_message *message,
                             int64_t now)
{
    tc_task_record *part = &scheduler->parts[worker];
    if (scheduler->is_finished || !tc_task_record_is_used(part))
        return;
    if (envelope->protocol != TC_PROTOCOL) {
        char sender[96];
        snprintf(sender, sizeof sender, "worker %s", part->member.name);
        if (tc_envelope_check_version(envelope, sender, &scheduler->error) != TC_OK)
            finish(scheduler);
        return;
    }
    if (!tc_envelope_is_for(envelope, *scheduler->settings.attempt))
        return;
    if (envelope->body_case == TERCET__ENVELOPE__BODY_REPORT) {
        part->heard_at = now;
        on_report(scheduler, worker, envelope->report, now);
    } else if (envelope->body_case == TERCET__ENVELOPE__BODY_DATA) {
        on_data(scheduler, worker, envelope->data, message, now);
    }
    if (!scheduler->is_finished)
        advance(scheduler, now);
}

/* What the worker has failed to do in time, or NULL. */
static const char *silence_of(const tc_scheduler *s, const tc_task_record *part, int64_t now)
{
    const uint32_t timeout_ms = s->settings.timeout_ms;
    if (tc_task_record_is_used(part) && now - part->heard_at > timeout_ms * TC_NANOS_PER_MS)
        return "does not answer";
    if (awaits_rows(s, part) && tc_stream_receiver_is_silent(&part->inbound, now, timeout_ms))
        return "does not answer at its shuffle address";
    return NULL;
}

void tc_scheduler_on_time(tc_scheduler *scheduler, int64_t now)
{
    if (scheduler->is_finished || now < scheduler->beat_at)
        return;
    scheduler->beat_at = now + tc_beat_ns(scheduler->settings.timeout_ms);
    for (uint32_t i = 0; i < scheduler->settings.worker_count; i++) {
        const char *silence = silence_of(scheduler, &scheduler->parts[i], now);
        if (silence) {
            tc_scheduler_on_loss(scheduler, i, silence, now);
            return;
        }
    }
    send_heartbeats(scheduler);
    for (uint32_t i = 0; i < scheduler->settings.worker_count; i++)
        if (awaits_rows(scheduler, &scheduler->parts[i]))
            send_credit(scheduler, i, true);
}

/* Workers know only the splits that they have opened, so their sum is scaled up by the others. */
void tc_scheduler_progress(const tc_scheduler *scheduler, uint64_t *read, uint64_t *to_read)
{
    *read = *to_read = 0;
    for (size_t i = 0; i < scheduler->settings.worker_count; i++) {
        *read += scheduler->parts[i].bytes_read;
        *to_read += scheduler->parts[i].bytes_to_read;
    }
    double given = 0, waiting = 0;
    for (size_t i = 0; i < scheduler->settings.branch_count; i++) {
        const tc_split_queue queue = scheduler->queues[i];
        const double each = (double)scheduler->settings.branches[i].bytes / TC_MAX(queue.count, 1);
        given += each * queue.next;
        waiting += each * (queue.count - queue.next);
    }
    if (given > 0)
        *to_read += (uint64_t)TC_MIN((double)*to_read * waiting / given, 0x1p62);
}

void tc_scheduler_start(tc_scheduler *scheduler, const tc_scheduler_settings *settings, int64_t now)
{
    *scheduler = (tc_scheduler){.settings = *settings,
                                .arena = {.memory = settings->memory},
                                .skew = {.memory = settings->memory}};
    /* Workers that were lost in earlier stages get another chance if nothing else will do. */
    if (tc_assignment_check(settings, &scheduler->error) != TC_OK)
        for (size_t i = 0; i < settings->worker_count; i++)
            settings->workers[i].is_lost = false;
    if (tc_assignment_check(settings, &scheduler->error) == TC_OK)
        begin_attempt(scheduler, now);
    else
        finish(scheduler);
}

void tc_scheduler_release(tc_scheduler *scheduler)
{
    if (!scheduler->is_finished)
        finish(scheduler);
    tc_arena_release(&scheduler->arena);
    tc_skew_estimate_release(&scheduler->skew);
}
