#include "coordinator/cli/commands/serving.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <time.h>

#include "coordinator/cli/console.h"

static void say(void *self, const char *message)
{
    (void)self;
    tc_console_say("%s", message);
}

tc_server_settings tc_serving_settings(const tc_options *options)
{
    return (tc_server_settings){.database = options->database,
                                .segment_dir = options->segment_dir,
                                .spill_dir = options->spill_dir,
                                .cluster_file = options->cluster_file,
                                .memory_limit = options->memory_limit,
                                .threads = options->threads,
                                .timeout_ns = options->timeout_ns,
                                .zone = options->zone,
                                .max_clients = options->max_connections,
                                .roots = options->roots.items,
                                .root_count = options->roots.count,
                                .publish_addresses = options->publish_addresses.items,
                                .publish_address_count = options->publish_addresses.count,
                                .log = {say, NULL}};
}

static sigset_t stop_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

void tc_serving_prepare(void)
{
    const sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* Lets the signals end the process if opening takes more than a second. */
static void *watch_opening(void *opened)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec++;
    if (sem_timedwait(opened, &until) == 0)
        return NULL;
    const sigset_t signals = stop_signals();
    signal(SIGINT, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    while (sem_wait(opened) != 0 && errno == EINTR)
        continue;
    return NULL;
}

tc_status tc_serving_open(const tc_server_settings *settings, tc_server **out, tc_error *err)
{
    sem_t opened;
    pthread_t watcher;
    sem_init(&opened, 0, 0);
    const bool is_watched = pthread_create(&watcher, NULL, watch_opening, &opened) == 0;
    const tc_status status = tc_server_open(settings, out, err);
    sem_post(&opened);
    if (is_watched)
        pthread_join(watcher, NULL);
    sem_destroy(&opened);
    return status;
}

void tc_serving_wait(void)
{
    const sigset_t signals = stop_signals();
    int received;
    sigwait(&signals, &received);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}
