#include "worker/server.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text/size.h"
#include "worker/dispatcher.h"
#include "worker/executor/executor.h"

/* The most messages read from one link at a time, so that it cannot starve the other links or the
 * executors. */
#define MESSAGES_PER_TURN 64

typedef struct {
    const tc_worker_setup *setup;
    tc_fs fs;
    tc_executor_env env;
    tc_task_port port;
    tc_dispatcher dispatcher;
    tc_link *listeners[TC_CHANNEL_COUNT];
    tc_link *peers[TC_MAX_WORKERS]; /* connected when first needed */
    tc_key *shuffle_keys;
    int64_t started; /* on tc_clock_steady */
    int64_t complain_at;
} server;

TC_PRINTF(2) static void log_line(const server *s, const char *format, ...)
{
    if (!s->port.log.say)
        return;
    char line[768];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    s->port.log.say(s->port.log.self, line);
}

/* Logs at most once a second, so that an unknown peer cannot flood the log. */
static void complain(server *s, const char *message, int64_t now)
{
    if (now < s->complain_at)
        return;
    s->complain_at = now + 1000 * TC_NANOS_PER_MS;
    log_line(s, "%s", message);
}

static void answer(void *self, tc_channel channel, const tc_peer *to,
                   const Tercet__Envelope *envelope, tc_exchange_message *message)
{
    tc_link_send(((server *)self)->listeners[channel], to, envelope, message);
}

static tc_status find_worker(void *self, const char *name, uint32_t *out, tc_error *err)
{
    server *s = self;
    if (tc_cluster_file_find(&s->setup->cluster, name, out, err) != TC_OK) {
        tc_error_hint(err, "restart the worker with the coordinator's cluster file");
        return err->status = TC_ERR_CLUSTER;
    }
    const tc_worker_spec *peer = &s->setup->cluster.workers[*out];
    if (s->peers[*out])
        return TC_OK;
    return tc_link_connect(s->env.network, &peer->addresses[TC_CHANNEL_SHUFFLE], &peer->public_key,
                           false, &s->peers[*out], err);
}

static void ask(void *self, uint32_t worker, const Tercet__Envelope *envelope)
{
    tc_link_send(((server *)self)->peers[worker], NULL, envelope, NULL);
}

static tc_status start_executor(void *self, tc_task *task, tc_error *err)
{
    return tc_task_executor_start(&((server *)self)->env, task, err);
}

static void wake_executor(void *self, tc_task *task)
{
    (void)self;
    tc_task_executor_wake(task->executor);
}

static void destroy_executor(void *self, tc_task *task)
{
    (void)self;
    tc_task_executor_destroy(task->executor);
}

/* These two return whether more may be waiting. */

static bool read_requests(server *s, tc_channel channel, int64_t now)
{
    tc_incoming incoming;
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        if (!tc_link_receive(s->listeners[channel], &incoming))
            return false;
        if (incoming.envelope)
            tc_dispatcher_on_request(&s->dispatcher, channel, &incoming.from, incoming.envelope,
                                     now);
        else
            complain(s, "ignored a malformed message", now);
    }
    return true;
}

static bool read_answers(server *s, uint32_t worker, int64_t now)
{
    tc_incoming incoming;
    for (int i = 0; i < MESSAGES_PER_TURN; i++) {
        if (!s->peers[worker] || !tc_link_receive(s->peers[worker], &incoming))
            return false;
        if (incoming.envelope)
            tc_dispatcher_on_answer(&s->dispatcher, worker, incoming.envelope, incoming.message,
                                    now);
    }
    return true;
}

/* Returns how long the worker may sleep. */
static int64_t take_turn(server *s, bool is_stopping)
{
    const int64_t now = tc_network_now(s->env.network);
    s->dispatcher.uptime_ms = (uint64_t)((tc_clock_steady() - s->started) / TC_NANOS_PER_MS);
    tc_error refusal;
    bool has_more = tc_network_admit(s->env.network, &refusal);
    if (has_more)
        complain(s, refusal.message, now);
    for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++)
        has_more |= read_requests(s, channel, now);
    for (uint32_t i = 0; i < s->setup->cluster.worker_count; i++)
        has_more |= read_answers(s, i, now);
    if (is_stopping)
        tc_dispatcher_dismiss_all(&s->dispatcher, "the worker is stopping");
    const int64_t sleep_ns = tc_dispatcher_on_time(&s->dispatcher, now);
    return has_more ? 0 : sleep_ns;
}

static void serve(server *s, const tc_worker_settings *settings)
{
    for (bool is_stopping = false;;) {
        pthread_mutex_lock(&s->env.lock);
        const int64_t sleep_ns = take_turn(s, is_stopping);
        const bool is_idle = s->dispatcher.task_count == 0;
        pthread_mutex_unlock(&s->env.lock);
        if (is_stopping && is_idle)
            return;
        const size_t watched = is_stopping ? 0 : settings->stop_fd_count;
        is_stopping |= tc_network_wait(s->env.network, settings->stop_fds, watched, sleep_ns) >= 0;
    }
}

/* Only coordinators give orders; rows go to them and to the other workers. */
static tc_status open_listeners(server *s, tc_error *err)
{
    const tc_cluster_file *cluster = &s->setup->cluster;
    const size_t coordinators = cluster->coordinator_key_count;
    const size_t everyone = coordinators + cluster->worker_count;
    s->shuffle_keys = tc_alloc(s->env.memory, everyone, sizeof *s->shuffle_keys, err);
    if (!s->shuffle_keys)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < everyone; i++)
        s->shuffle_keys[i] = i < coordinators ? cluster->coordinator_keys[i]
                                              : cluster->workers[i - coordinators].public_key;
    const tc_allow_list allowed[TC_CHANNEL_COUNT] = {
        [TC_CHANNEL_CONTROL] = {cluster->coordinator_keys, coordinators},
        [TC_CHANNEL_SHUFFLE] = {s->shuffle_keys, everyone},
    };
    for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++)
        TC_TRY(tc_link_listen(s->env.network, channel, s->setup->listeners[channel],
                              allowed[channel], &s->listeners[channel], err));
    return TC_OK;
}

static tc_status open_server(server *s, tc_error *err)
{
    const tc_worker_setup *setup = s->setup;
    s->env.threads = tc_threads_for(s->env.memory, setup->threads);
    s->dispatcher = (tc_dispatcher){.port = &s->port,
                                    .memory = s->env.memory,
                                    .name = setup->spec->name,
                                    .threads = s->env.threads};
    TC_TRY(tc_network_create(&setup->access, &s->env.network, err));
    TC_TRY(open_listeners(s, err));
    log_line(s, "listening on %s and %s, %s keys; threads %u, memory limit %s",
             tc_address_print(&setup->spec->addresses[TC_CHANNEL_CONTROL]).text,
             tc_address_print(&setup->spec->addresses[TC_CHANNEL_SHUFFLE]).text,
             setup->cluster.has_keys ? "with" : "without", s->env.threads,
             tc_size_print(tc_memory_limit(s->env.memory)).text);
    return TC_OK;
}

tc_status tc_worker_serve(const tc_worker_setup *setup, const tc_worker_settings *settings,
                          tc_error *err)
{
    server s = {
        .setup = setup,
        .started = tc_clock_steady(),
        .fs = {.spill_dir = setup->spill_dir,
               .confined = setup->is_confined,
               .roots = setup->roots.items,
               .root_count = setup->roots.count},
        .env = {.lock = PTHREAD_MUTEX_INITIALIZER,
                .memory = settings->memory,
                .spec = setup->spec,
                .fs = &s.fs,
                .functions = settings->functions},
        .port = {answer, find_worker, ask, start_executor, wake_executor, destroy_executor,
                 settings->log, &s},
    };
    const tc_status status = open_server(&s, err);
    if (status == TC_OK) {
        serve(&s, settings);
        log_line(&s, "stopped");
    }
    tc_network_destroy(s.env.network);
    tc_free(s.shuffle_keys);
    return status;
}
