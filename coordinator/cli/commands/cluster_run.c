/* tercet cluster run */
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "coordinator/cli/command.h"
#include "coordinator/cli/console.h"
#include "coordinator/cluster/local_workers.h"

typedef struct {
    tc_cluster_file file;
    pid_t pids[TC_MAX_WORKERS]; /* 0 unless it runs */
    size_t running;
    bool is_stopping;
} troop;

_Noreturn static void become_worker(pid_t parent, const char *const *arguments)
{
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && getppid() == parent)
        execv(arguments[0], (char *const *)arguments);
    tc_error error;
    tc_error_set_errno(&error, "cannot start %s", arguments[0]);
    tc_console_report(&error);
    _exit(1);
}

static tc_status start_all(troop *t, const tc_cluster_settings *settings, tc_error *err)
{
    char program[PATH_MAX], threads[24], memory[24];
    TC_TRY(tc_worker_program_find(program, err));
    const tc_allowance allowance = tc_local_workers_allowance(settings);
    snprintf(threads, sizeof threads, "%u", allowance.threads);
    snprintf(memory, sizeof memory, "%zu", allowance.memory_limit);
    const pid_t self = getpid();
    for (size_t i = 0; i < t->file.worker_count; i++) {
        const char *const arguments[] = {program,
                                         "--config",
                                         settings->cluster_file,
                                         "--name",
                                         t->file.workers[i].name,
                                         "--threads",
                                         threads,
                                         "--memory-limit",
                                         memory,
                                         settings->spill_dir ? "--spill-dir" : NULL,
                                         settings->spill_dir,
                                         NULL};
        const pid_t pid = fork();
        if (pid < 0)
            return tc_fail_errno(err, "cannot start %s", program);
        if (pid == 0)
            become_worker(self, arguments);
        t->pids[i] = pid;
        t->running++;
    }
    return TC_OK;
}

/* Asks the first time, and kills the second. A frozen worker is thawed beforehand: once it is
 * exiting, SIGCONT could cancel the stop that a leak checker waits for, and hang it. */
static void stop_all(troop *t)
{
    for (size_t i = 0; i < t->file.worker_count; i++)
        if (t->pids[i]) {
            kill(t->pids[i], SIGCONT);
            kill(t->pids[i], t->is_stopping ? SIGKILL : SIGTERM);
        }
    t->is_stopping = true;
}

/* A worker that is killed leaves the others running, so that failures can be tried out. One that
 * fails by itself, as when its port is taken, ends them all. */
static void reap(troop *t, tc_error *verdict)
{
    for (size_t i = 0; i < t->file.worker_count; i++) {
        int ending;
        if (!t->pids[i] || waitpid(t->pids[i], &ending, WNOHANG) <= 0)
            continue;
        t->pids[i] = 0;
        t->running--;
        const char *name = t->file.workers[i].name;
        if (t->is_stopping || ending == 0)
            continue;
        if (WIFSIGNALED(ending) && t->running > 0) {
            tc_console_say("worker %s was ended by signal %d", name, WTERMSIG(ending));
            continue;
        }
        tc_error_set(verdict, TC_ERR_CLUSTER, "worker %s %s", name,
                     WIFSIGNALED(ending) ? "was killed, and none is left" : "failed");
        stop_all(t);
    }
}

static tc_status supervise(troop *t, const tc_cluster_settings *settings, tc_error *err)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGTERM);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &awaited, NULL);

    err->status = TC_OK;
    if (start_all(t, settings, err) != TC_OK)
        stop_all(t);
    while (t->running > 0) {
        const int number = sigwaitinfo(&awaited, NULL);
        if (number == SIGINT || number == SIGTERM)
            stop_all(t);
        reap(t, err);
    }
    return err->status;
}

static tc_status run(const tc_options *options, tc_error *err)
{
    if ((options->operands.count > 0) == (options->cluster_file != NULL))
        return tc_fail(err, TC_ERR_USAGE, "name one cluster file");
    tc_cluster_settings settings = {
        .cluster_file = options->cluster_file ? options->cluster_file : options->operands.items[0],
        .threads = options->threads,
        .memory_limit = options->memory_limit,
        .spill_dir = options->spill_dir};
    TC_TRY(tc_memory_create(NULL, 0, &settings.memory, err));
    tc_arena arena = {.memory = settings.memory};
    troop t = {0};
    tc_status status = tc_cluster_file_load(settings.cluster_file, &arena, &t.file, err);
    settings.local_workers = (unsigned)t.file.worker_count;
    if (status == TC_OK)
        status = supervise(&t, &settings, err);
    tc_arena_release(&arena);
    tc_memory_destroy(settings.memory);
    return status;
}

const tc_command tc_cluster_run_command = {
    .name = "cluster run",
    .operands = "[FLAGS] FILE",
    .summary = "Run the workers of a cluster file on this machine",
    .description = "Starts every worker that the file names, shows their logs, and stops them on "
                   "Ctrl-C or SIGTERM. Unless the flags say otherwise, they share the machine's "
                   "cores and half of its memory.",
    .examples = {{"Try a cluster file out", "tercet cluster run cluster.yaml"}},
    .flag_groups = TC_FLAGS_CLUSTER_FILE | TC_FLAGS_RESOURCES,
    .most_operands = 1,
    .run = run,
};
