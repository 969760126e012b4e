#include "worker/dispatcher.h"

#include <string.h>

/* A request that is being answered. */
typedef struct {
    tc_dispatcher *dispatcher;
    tc_channel channel;
    const tc_peer *from;
    tc_attempt_id attempt;
    int64_t now;
} request;

static tc_task *find_task(const tc_dispatcher *dispatcher, const Tercet__Envelope *envelope)
{
    for (size_t i = 0; i < dispatcher->task_count; i++) {
        tc_task *task = dispatcher->tasks[i];
        if (!task->is_dismissed && tc_envelope_is_for(envelope, task->attempt))
            return task;
    }
    return NULL;
}

static void answer(const request *asked, const Tercet__Envelope *envelope)
{
    const tc_task_port *port = asked->dispatcher->port;
    port->answer(port->self, asked->channel, asked->from, envelope, NULL);
}

static void log_refusal(const tc_dispatcher *dispatcher, tc_error *error)
{
    const tc_listener *log = &dispatcher->port->log;
    tc_error_wrap(error, "refused a request");
    if (log->say)
        log->say(log->self, error->message);
}

static void answer_report(const request *asked, Tercet__TaskState state, Tercet__Failure *failure)
{
    Tercet__Report report = TERCET__REPORT__INIT;
    report.state = state;
    report.failure = failure;
    Tercet__Envelope envelope = tc_envelope(asked->attempt, TERCET__ENVELOPE__BODY_REPORT);
    envelope.report = &report;
    answer(asked, &envelope);
}

static tc_status add_task(const request *asked, const Tercet__Start *start, tc_error *err)
{
    tc_dispatcher *dispatcher = asked->dispatcher;
    if (start->member < start->n_members &&
        strcmp(start->members[start->member]->name, dispatcher->name) != 0) {
        tc_error_set(err, TC_ERR_CLUSTER, "its address is answered by %s", dispatcher->name);
        tc_error_hint(err, "give the coordinator and the workers the same cluster file");
        return TC_ERR_CLUSTER;
    }
    if (dispatcher->task_count == TC_MAX_TASKS)
        return tc_fail(err, TC_ERR_LIMIT, "%d queries are running already", TC_MAX_TASKS);
    TC_TRY(tc_task_create(dispatcher->port, dispatcher->memory, asked->attempt, start, asked->from,
                          asked->now, &dispatcher->tasks[dispatcher->task_count], err));
    dispatcher->task_count++;
    return TC_OK;
}

static void start_task(const request *asked, const Tercet__Start *start)
{
    tc_error error;
    if (add_task(asked, start, &error) == TC_OK)
        return;
    Tercet__Failure failure = tc_failure_from_error(&error);
    answer_report(asked, TERCET__TASK_STATE__FAILED, &failure);
    log_refusal(asked->dispatcher, &error);
}

/* Asks every peer that has not answered yet, and returns the first; NULL if all have. */
static char *call_peers(const tc_dispatcher *dispatcher, const Tercet__AskStatus *question)
{
    const tc_task_port *port = dispatcher->port;
    const Tercet__Envelope call = tc_status_question((tc_attempt_id){0});
    char *silent = NULL;
    for (size_t i = TC_MIN(question->n_peers, TC_MAX_WORKERS); i-- > 0;) {
        uint32_t peer;
        tc_error ignored;
        if (port->find_worker(port->self, question->peers[i], &peer, &ignored) == TC_OK) {
            if (dispatcher->heard_at_ms[peer] > question->since_uptime_ms)
                continue;
            port->ask(port->self, peer, &call);
        }
        silent = question->peers[i];
    }
    return silent;
}

static void answer_status(const request *asked, const Tercet__AskStatus *question)
{
    const tc_dispatcher *dispatcher = asked->dispatcher;
    Tercet__Status status = TERCET__STATUS__INIT;
    status.name = (char *)dispatcher->name;
    status.uptime_ms = dispatcher->uptime_ms;
    status.threads = dispatcher->threads;
    status.memory_used = tc_memory_used(dispatcher->memory);
    status.memory_limit = tc_memory_limit(dispatcher->memory);
    status.tasks_running = (uint32_t)dispatcher->task_count;
    if (asked->channel == TC_CHANNEL_CONTROL)
        status.silent_peer = call_peers(dispatcher, question);
    Tercet__Envelope envelope = tc_envelope(asked->attempt, TERCET__ENVELOPE__BODY_STATUS);
    envelope.status = &status;
    answer(asked, &envelope);
}

static void on_control(const request *asked, const Tercet__Envelope *envelope, tc_task *task)
{
    switch (envelope->body_case) {
    case TERCET__ENVELOPE__BODY_START:
        if (!task)
            start_task(asked, envelope->start);
        break;
    case TERCET__ENVELOPE__BODY_HEARTBEAT:
        if (task)
            tc_task_on_heartbeat(task, envelope->heartbeat, asked->from, asked->now);
        else
            answer_report(asked, TERCET__TASK_STATE__UNKNOWN, NULL);
        break;
    case TERCET__ENVELOPE__BODY_DISMISS:
        if (task)
            tc_task_dismiss(task, "cancelled");
        break;
    default:
        break;
    }
}

void tc_dispatcher_on_request(tc_dispatcher *dispatcher, tc_channel channel, const tc_peer *from,
                              const Tercet__Envelope *envelope, int64_t now)
{
    const request asked = {dispatcher, channel, from, {envelope->query, envelope->attempt}, now};
    tc_error error;
    if (tc_envelope_check_version(envelope, "the sender", &error) != TC_OK) {
        const Tercet__Envelope version =
            tc_envelope(asked.attempt, TERCET__ENVELOPE__BODY__NOT_SET);
        answer(&asked, &version);
        log_refusal(dispatcher, &error);
        return;
    }
    tc_task *task = find_task(dispatcher, envelope);
    if (envelope->body_case == TERCET__ENVELOPE__BODY_ASK_STATUS)
        answer_status(&asked, envelope->ask_status);
    else if (channel == TC_CHANNEL_CONTROL)
        on_control(&asked, envelope, task);
    else if (task && envelope->body_case == TERCET__ENVELOPE__BODY_CREDIT)
        tc_task_on_credit(task, envelope->credit, from);
    else if (task && envelope->body_case == TERCET__ENVELOPE__BODY_FETCH)
        tc_task_on_fetch(task, envelope->fetch, from);
}

void tc_dispatcher_on_answer(tc_dispatcher *dispatcher, uint32_t worker,
                             const Tercet__Envelope *envelope, tc_exchange_message *message,
                             int64_t now)
{
    tc_task *task = find_task(dispatcher, envelope);
    if (envelope->body_case == TERCET__ENVELOPE__BODY_STATUS)
        dispatcher->heard_at_ms[worker] = dispatcher->uptime_ms;
    if (task && envelope->body_case == TERCET__ENVELOPE__BODY_DATA)
        tc_task_on_data(task, worker, envelope->data, message, now);
    else if (task && envelope->body_case == TERCET__ENVELOPE__BODY_CHUNKS)
        tc_task_on_chunks(task, worker, envelope->chunks, message);
    else
        tc_exchange_message_destroy(message);
}

int64_t tc_dispatcher_on_time(tc_dispatcher *dispatcher, int64_t now)
{
    int64_t next = INT64_MAX;
    for (size_t i = 0; i < dispatcher->task_count;) {
        tc_task *task = dispatcher->tasks[i];
        tc_task_on_time(task, now);
        if (task->is_dismissed && task->executor_has_ended) {
            tc_task_destroy(task);
            dispatcher->tasks[i] = dispatcher->tasks[--dispatcher->task_count];
        } else {
            next = TC_MIN(next, task->beat_at);
            i++;
        }
    }
    return dispatcher->task_count ? next - now : -1;
}

void tc_dispatcher_dismiss_all(tc_dispatcher *dispatcher, const char *reason)
{
    for (size_t i = 0; i < dispatcher->task_count; i++)
        tc_task_dismiss(dispatcher->tasks[i], reason);
}
