#include "coordinator/cluster/local_workers.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/message.h"
#include "base/os/clock.h"
#include "base/text/ascii.h"

#define PROGRAM "tercet-worker"
#define INHERITED_FDS (1 + TC_CHANNEL_COUNT)
#define EXIT_GRACE_NS (2000 * TC_NANOS_PER_MS)
#define MIN_DEFAULT_MEMORY ((size_t)16 << 20)

tc_status tc_worker_program_find(char *path, tc_error *err)
{
    const ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof PROGRAM);
    char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : NULL;
    if (!slash)
        return tc_fail_errno(err, "cannot find " PROGRAM);
    memcpy(slash + 1, PROGRAM, sizeof PROGRAM);
    return TC_OK;
}

static tc_status make_secret(tc_access *access, tc_error *err)
{
    uint8_t bytes[TC_KEY_BYTES];
    TC_TRY(tc_random_fill(bytes, sizeof bytes, err));
    *access = (tc_access){.kind = TC_ACCESS_SECRET};
    tc_hex_write(bytes, sizeof bytes, access->secret);
    return TC_OK;
}

static tc_status add_worker(tc_local_workers *local, tc_arena *arena, tc_worker_spec *spec,
                            Tercet__Launch *launch, tc_error *err)
{
    const size_t index = local->count++;
    tc_local_worker *worker = &local->workers[index];
    *worker = (tc_local_worker){.lifeline = -1, .listeners = {-1, -1}};
    for (tc_channel channel = 0; channel < TC_CHANNEL_COUNT; channel++) {
        spec->addresses[channel] = (tc_address){.host = "127.0.0.1"};
        TC_TRY(
            tc_address_listen(&spec->addresses[channel], true, &worker->listeners[channel], err));
    }
    char name[24];
    snprintf(name, sizeof name, "w%zu", index + 1);
    const tc_address_text address = tc_address_print(&spec->addresses[TC_CHANNEL_SHUFFLE]);
    spec->name = launch->names[index] = tc_arena_string(arena, name, strlen(name), err);
    launch->shuffle_addresses[index] =
        tc_arena_string(arena, address.text, strlen(address.text), err);
    spec->is_fragment = spec->is_reducer = true;
    return spec->name && launch->shuffle_addresses[index] ? TC_OK : TC_ERR_MEMORY;
}

/* Returns an errno. Copies lie above the places that they go to, so none is overwritten early. */
static int arrange_fds(posix_spawn_file_actions_t *actions, const int *fds, int *copies)
{
    const int first_free = TC_LAUNCH_LIFELINE_FD + INHERITED_FDS;
    int failure = 0;
    for (int i = 0; i < INHERITED_FDS && !failure; i++) {
        copies[i] = fcntl(fds[i], F_DUPFD_CLOEXEC, first_free);
        failure = copies[i] < 0 ? errno
                                : posix_spawn_file_actions_adddup2(actions, copies[i],
                                                                   TC_LAUNCH_LIFELINE_FD + i);
    }
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO && !failure; fd++)
        failure = posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    return failure ? failure : posix_spawn_file_actions_addclosefrom_np(actions, first_free);
}

static tc_status spawn(tc_local_worker *worker, int lifeline, char *program, char *name,
                       tc_error *err)
{
    static char attached_flag[] = TC_LAUNCH_FLAG, name_flag[] = "--name";
    char *const arguments[] = {program, attached_flag, name_flag, name, NULL};
    const int fds[INHERITED_FDS] = {lifeline, worker->listeners[0], worker->listeners[1]};
    int copies[INHERITED_FDS] = {-1, -1, -1};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    errno = arrange_fds(&actions, fds, copies);
    if (!errno)
        errno = posix_spawn(&worker->pid, program, &actions, NULL, arguments, environ);
    const tc_status status = errno ? tc_fail_errno(err, "cannot start %s", program) : TC_OK;
    posix_spawn_file_actions_destroy(&actions);
    for (int i = 0; i < INHERITED_FDS && copies[i] >= 0; i++)
        close(copies[i]);
    return status;
}

static tc_status start_worker(tc_local_worker *worker, char *program, const Tercet__Launch *launch,
                              tc_memory *memory, tc_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return tc_fail_errno(err, "cannot start " PROGRAM);
    worker->lifeline = ends[0];
    tc_buffer message = {.memory = memory};
    tc_message_pack(&launch->base, &message);
    tc_status status = tc_buffer_check(&message, err);
    if (status == TC_OK && message.length > TC_MAX_LAUNCH_BYTES)
        status = tc_fail(err, TC_ERR_USAGE, "the path of the spill folder is too long");
    if (status == TC_OK && send(ends[0], message.data, message.length, MSG_NOSIGNAL) < 0)
        status = tc_fail_errno(err, "cannot start " PROGRAM);
    if (status == TC_OK)
        status = spawn(worker, ends[1], program, launch->names[launch->member], err);
    tc_buffer_release(&message);
    close(ends[1]);
    return status;
}

tc_allowance tc_local_workers_allowance(const tc_cluster_settings *settings)
{
    const unsigned count = settings->local_workers;
    const unsigned cores = tc_threads_for(settings->memory, 0);
    const size_t memory = TC_MAX(tc_memory_limit(settings->memory) / count, MIN_DEFAULT_MEMORY);
    return (tc_allowance){settings->threads ? settings->threads : (cores + count - 1) / count,
                          settings->memory_limit ? settings->memory_limit : memory};
}

tc_status tc_local_workers_start(tc_local_workers *local, const tc_cluster_settings *settings,
                                 tc_arena *arena, tc_cluster_file *file, tc_access *access,
                                 tc_error *err)
{
    const size_t count = settings->local_workers;
    if (count < 1 || count > TC_MAX_LOCAL_WORKERS)
        return tc_fail(err, TC_ERR_USAGE, "--workers takes a number from 1 to %d",
                       TC_MAX_LOCAL_WORKERS);
    char program[PATH_MAX];
    TC_TRY(tc_worker_program_find(program, err));
    TC_TRY(make_secret(access, err));
    tc_worker_spec *specs = tc_arena_alloc(arena, count, sizeof *specs, err);
    if (!specs)
        return TC_ERR_MEMORY;
    *file = (tc_cluster_file){
        .workers = specs, .worker_count = count, .timeout_ms = TC_DEFAULT_TIMEOUT_MS};

    char *names[TC_MAX_LOCAL_WORKERS], *addresses[TC_MAX_LOCAL_WORKERS];
    Tercet__Launch launch = TERCET__LAUNCH__INIT;
    launch.secret = access->secret;
    launch.names = names;
    launch.shuffle_addresses = addresses;
    launch.n_names = launch.n_shuffle_addresses = count;
    const tc_allowance allowance = tc_local_workers_allowance(settings);
    launch.threads = allowance.threads;
    launch.memory_limit = allowance.memory_limit;
    launch.spill_dir = (char *)settings->spill_dir;
    for (size_t i = 0; i < count; i++)
        TC_TRY(add_worker(local, arena, &specs[i], &launch, err));
    for (; launch.member < count; launch.member++)
        TC_TRY(start_worker(&local->workers[launch.member], program, &launch, arena->memory, err));
    return TC_OK;
}

void tc_local_workers_dismiss(tc_local_workers *local, size_t worker, bool is_stuck)
{
    const tc_local_worker *process = &local->workers[worker];
    if (process->pid && is_stuck)
        kill(process->pid, SIGKILL);
    else if (process->pid)
        shutdown(process->lifeline, SHUT_WR);
}

static void reap(const tc_local_worker *worker, int64_t deadline)
{
    struct pollfd end = {.fd = worker->lifeline, .events = POLLIN};
    poll(&end, 1, (int)(TC_MAX(deadline - tc_clock_steady(), 0) / TC_NANOS_PER_MS));
    kill(worker->pid, SIGKILL);
    while (waitpid(worker->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
}

void tc_local_workers_stop(tc_local_workers *local)
{
    const int64_t deadline = tc_clock_steady() + EXIT_GRACE_NS;
    for (size_t i = 0; i < local->count; i++) {
        const tc_local_worker *worker = &local->workers[i];
        if (worker->pid)
            reap(worker, deadline);
        const int fds[INHERITED_FDS] = {worker->lifeline, worker->listeners[0],
                                        worker->listeners[1]};
        for (int j = 0; j < INHERITED_FDS; j++)
            if (fds[j] >= 0)
                close(fds[j]);
    }
    local->count = 0;
}
