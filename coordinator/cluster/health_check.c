#include "coordinator/cluster/health_check.h"

#include <stdio.h>
#include <string.h>

/* The attempt number of the question about peers. Lower ones name a channel. */
#define PEERS_ATTEMPT TC_CHANNEL_COUNT

typedef struct {
    tc_worker_pool *pool;
    tc_arena *arena;
    tc_worker_health *healths;
    bool has_answered[TC_MAX_WORKERS][TC_CHANNEL_COUNT];
    bool reaches_peers[TC_MAX_WORKERS];
} health_check;

/* The attempt's number tells the answers on the two channels apart. */
static void ask(health_check *check, uint32_t worker)
{
    for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++) {
        const Tercet__Envelope question = tc_status_question((tc_attempt_id){.attempt = channel});
        tc_worker_pool_send(check->pool, worker, channel, &question);
    }
}

static bool is_known(const tc_worker_health *health)
{
    return health->status || health->trouble.status != TC_OK;
}

static tc_status hear(health_check *check, uint32_t worker, const Tercet__Envelope *envelope,
                      tc_error *trouble)
{
    const char *name = check->pool->workers[worker].name;
    char sender[96];
    snprintf(sender, sizeof sender, "worker %s", name);
    TC_TRY(tc_envelope_check_version(envelope, sender, trouble));
    if (envelope->body_case != TERCET__ENVELOPE__BODY_STATUS ||
        envelope->attempt >= TC_CHANNEL_COUNT)
        return TC_OK;
    if (strcmp(envelope->status->name, name) != 0)
        return tc_fail(trouble, TC_ERR_CLUSTER, "%s: its address is answered by %s", sender,
                       envelope->status->name);
    bool *has_answered = check->has_answered[worker];
    has_answered[envelope->attempt] = true;
    if (!has_answered[TC_CHANNEL_CONTROL] || !has_answered[TC_CHANNEL_SHUFFLE])
        return TC_OK;
    Tercet__Envelope *kept;
    TC_TRY(tc_wire_copy(&envelope->base, check->arena, &kept, trouble));
    check->healths[worker].status = kept->status;
    check->healths[worker].release = kept->release ? kept->release : "";
    return TC_OK;
}

static void take_answer(void *self, uint32_t worker, const Tercet__Envelope *envelope,
                        tc_exchange_message *message)
{
    (void)message;
    health_check *check = self;
    tc_error trouble;
    if (!is_known(&check->healths[worker]) && hear(check, worker, envelope, &trouble) != TC_OK)
        check->healths[worker].trouble = trouble;
}

/* Returns whether the worker may still answer. */
static bool awaits(health_check *check, uint32_t worker, bool is_late)
{
    tc_worker_health *health = &check->healths[worker];
    if (is_known(health))
        return false;
    tc_error trouble;
    if (tc_worker_pool_check(check->pool, worker, &trouble) == TC_OK) {
        if (!is_late)
            return true;
        tc_error_set(&trouble, TC_ERR_CLUSTER, "does not answer%s",
                     check->has_answered[worker][TC_CHANNEL_CONTROL] ? " at its shuffle address"
                                                                     : "");
    }
    tc_error_set(&health->trouble, trouble.status, "worker %s %s",
                 check->pool->workers[worker].name, trouble.message);
    tc_error_hint(&health->trouble, "%s", trouble.hint);
    return false;
}

static void take_peers_answer(void *self, uint32_t worker, const Tercet__Envelope *envelope,
                              tc_exchange_message *message)
{
    (void)message;
    health_check *check = self;
    if (envelope->body_case != TERCET__ENVELOPE__BODY_STATUS ||
        envelope->attempt != PEERS_ATTEMPT || check->reaches_peers[worker])
        return;
    tc_error *trouble = &check->healths[worker].trouble;
    const char *silent = envelope->status->silent_peer;
    check->reaches_peers[worker] = !silent;
    if (!silent) {
        *trouble = (tc_error){0};
        return;
    }
    tc_error_set(trouble, TC_ERR_CLUSTER, "worker %s cannot reach worker %s",
                 check->pool->workers[worker].name, silent);
    tc_error_hint(trouble, "restart both with the same keys and addresses in their cluster files, "
                           "and let them reach each other's shuffle port");
}

/* Returns false if there is nothing to ask it. */
static bool ask_about_peers(health_check *check, uint32_t worker)
{
    const tc_worker_pool *pool = check->pool;
    tc_worker_health *health = &check->healths[worker];
    if (!health->status || !pool->workers[worker].is_reducer || check->reaches_peers[worker])
        return false;
    if (health->trouble.status == TC_OK)
        tc_error_set(&health->trouble, TC_ERR_CLUSTER, "worker %s has stopped answering",
                     pool->workers[worker].name);
    char *names[TC_MAX_WORKERS];
    Tercet__AskStatus body = TERCET__ASK_STATUS__INIT;
    body.peers = names;
    body.has_since_uptime_ms = true;
    body.since_uptime_ms = health->status->uptime_ms;
    for (uint32_t i = 0; i < pool->file->worker_count; i++)
        if (i != worker && pool->workers[i].is_fragment && check->healths[i].status)
            names[body.n_peers++] = (char *)pool->workers[i].name;
    Tercet__Envelope question = tc_status_question((tc_attempt_id){.attempt = PEERS_ATTEMPT});
    question.ask_status = &body;
    tc_worker_pool_send(check->pool, worker, TC_CHANNEL_CONTROL, &question);
    return true;
}

static tc_status check_peers(const tc_context *context, health_check *check, tc_error *err)
{
    tc_worker_pool *pool = check->pool;
    const int64_t late = tc_network_now(pool->network) + pool->file->timeout_ms * TC_NANOS_PER_MS;
    for (int64_t now, ask_at = 0; (now = tc_network_now(pool->network)) <= late;) {
        TC_TRY(tc_context_check(context, err));
        if (now >= ask_at) {
            bool is_waiting = false;
            for (uint32_t i = 0; i < pool->file->worker_count; i++)
                is_waiting |= ask_about_peers(check, i);
            if (!is_waiting)
                break;
            ask_at = now + TC_WORKER_POOL_POLL_NS;
        }
        if (!tc_worker_pool_read(pool, take_peers_answer, check))
            tc_network_wait(pool->network, NULL, 0, ask_at - now);
    }
    return TC_OK;
}

tc_status tc_health_check(const tc_context *context, tc_worker_pool *pool, tc_arena *arena,
                          tc_worker_health *out, tc_error *err)
{
    health_check check = {.pool = pool, .arena = arena, .healths = out};
    const int64_t late = tc_network_now(pool->network) + pool->file->timeout_ms * TC_NANOS_PER_MS;
    for (uint32_t i = 0; i < pool->file->worker_count; i++) {
        out[i] = (tc_worker_health){0};
        ask(&check, i);
    }
    for (;;) {
        TC_TRY(tc_context_check(context, err));
        const bool has_more = tc_worker_pool_read(pool, take_answer, &check);
        const bool is_late = tc_network_now(pool->network) > late;
        bool is_waiting = false;
        for (uint32_t i = 0; i < pool->file->worker_count; i++)
            is_waiting |= awaits(&check, i, is_late);
        if (!is_waiting)
            return check_peers(context, &check, err);
        if (!has_more)
            tc_network_wait(pool->network, NULL, 0, TC_WORKER_POOL_POLL_NS);
    }
}
