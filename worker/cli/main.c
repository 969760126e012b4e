/* tercet-worker: its flags, its signals and its log. */
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <time.h>

#include "base/os/clock.h"
#include "base/text/size.h"
#include "data/numeric/number.h"
#include "exec/join/shuffled_join.h"
#include "net/launch.h"
#include "worker/probe.h"
#include "worker/server.h"

#define MAX_THREADS 1024
#define MIN_MEMORY_LIMIT ((uint64_t)1 << 20)

static const char help[] =
    "Usage: tercet-worker --config FILE --name NAME [FLAGS]\n"
    "\n"
    "Runs one worker of a Tercet cluster until SIGTERM or Ctrl-C, and logs to standard error.\n"
    "\n"
    "  --config FILE        the cluster file\n"
    "  --name NAME          which of its workers this is\n"
    "  --threads N          for each query; by default one for each core\n"
    "  --memory-limit SIZE  for all queries together, such as 4GiB; by default half of the memory\n"
    "  --spill-dir DIR      for what does not fit; by default $TMPDIR, or else /var/tmp\n"
    "  --check              start nothing, but exit with 0 if that worker answers on this machine\n"
    "  --version\n"
    "  --help\n"
    "\n"
    "Example:\n"
    "  tercet-worker --config cluster.yaml --name w1 --memory-limit 2GiB\n";

typedef struct {
    const char *config, *name, *spill_dir;
    int64_t threads;
    uint64_t memory_limit;
    bool is_attached, wants_check;
    const char *reply; /* to print instead of serving */
} flags;

static tc_status take_flag(int letter, const char *written, flags *out, tc_error *err)
{
    struct stat folder;
    switch (letter) {
    case 'c':
        out->config = optarg;
        return TC_OK;
    case 'n':
        out->name = optarg;
        return TC_OK;
    case 's':
        out->spill_dir = optarg;
        if (stat(optarg, &folder) == 0 && S_ISDIR(folder.st_mode))
            return TC_OK;
        return tc_fail(err, TC_ERR_USAGE, "--spill-dir: '%s' is not a folder", optarg);
    case 'k':
        out->wants_check = true;
        return TC_OK;
    case 'a':
        out->is_attached = true;
        return TC_OK;
    case 'h':
    case 'v':
        out->reply = letter == 'h' ? help : "tercet-worker " TERCET_VERSION "\n";
        return TC_OK;
    case 't':
        if (tc_parse_int64(optarg, strlen(optarg), &out->threads) && out->threads >= 1 &&
            out->threads <= MAX_THREADS)
            return TC_OK;
        return tc_fail(err, TC_ERR_USAGE, "--threads takes a number from 1 to %d", MAX_THREADS);
    case 'm':
        if (tc_size_parse(optarg, &out->memory_limit) && out->memory_limit >= MIN_MEMORY_LIMIT)
            return TC_OK;
        return tc_fail(err, TC_ERR_USAGE, "--memory-limit takes a size from 1MiB, such as 4GiB");
    case ':':
        return tc_fail(err, TC_ERR_USAGE, "%s needs a value", written);
    default:
        return tc_fail(err, TC_ERR_USAGE, "unknown flag %s", written);
    }
}

static tc_status read_flags(int argc, char **argv, flags *out, tc_error *err)
{
    static const struct option options[] = {
        {"config", required_argument, NULL, 'c'},
        {"name", required_argument, NULL, 'n'},
        {"threads", required_argument, NULL, 't'},
        {"memory-limit", required_argument, NULL, 'm'},
        {"spill-dir", required_argument, NULL, 's'},
        {&TC_LAUNCH_FLAG[2], no_argument, NULL, 'a'},
        {"check", no_argument, NULL, 'k'},
        {"version", no_argument, NULL, 'v'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    for (int letter; (letter = getopt_long(argc, argv, ":h", options, NULL)) != -1;)
        TC_TRY(take_flag(letter, argv[optind - 1], out, err));
    if (optind < argc)
        return tc_fail(err, TC_ERR_USAGE, "unexpected argument %s", argv[optind]);
    if (!out->reply && (!out->is_attached || out->wants_check) && !(out->config && out->name))
        return tc_fail(err, TC_ERR_USAGE, "both --config and --name are needed");
    return TC_OK;
}

static void log_line(void *name, const char *message)
{
    const int64_t micros = tc_clock_wall();
    const time_t seconds = micros / 1000000;
    struct tm parts;
    char stamp[32];
    strftime(stamp, sizeof stamp, "%FT%T", gmtime_r(&seconds, &parts));
    fprintf(stderr, "%s.%03dZ %s %s\n", stamp, (int)(micros / 1000 % 1000), (const char *)name,
            message);
}

/* Ctrl-C reaches an attached worker too, but what follows is for its command to decide. */
static tc_status catch_signals(bool is_attached, int *fd, tc_error *err)
{
    sigset_t stopping;
    sigemptyset(&stopping);
    sigaddset(&stopping, SIGTERM);
    if (is_attached)
        signal(SIGINT, SIG_IGN);
    else
        sigaddset(&stopping, SIGINT);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    sigprocmask(SIG_BLOCK, &stopping, NULL);
    *fd = signalfd(-1, &stopping, SFD_CLOEXEC);
    return *fd < 0 ? tc_fail_errno(err, "cannot watch for signals") : TC_OK;
}

/* Messages, ours and ZeroMQ's, are freed about as fast as they are made. Left to itself, malloc
 * would return their pages to the kernel each time. */
static void keep_freed_messages(void)
{
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 8 << 20);
}

static tc_status serve(const flags *given, tc_arena *arena, tc_error *err)
{
    int stop_fds[] = {-1, TC_LAUNCH_LIFELINE_FD};
    TC_TRY(catch_signals(given->is_attached, &stop_fds[0], err));
    tc_worker_settings settings = {.functions = tc_worker_table_functions,
                                   .stop_fds = stop_fds,
                                   .stop_fd_count = given->is_attached ? 2 : 1};
    keep_freed_messages();
    tc_worker_setup setup;
    if (given->is_attached) {
        TC_TRY(tc_worker_setup_from_launch(arena, &setup, err));
    } else {
        TC_TRY(tc_worker_setup_from_file(given->config, given->name, arena, &setup, err));
        setup.threads = (unsigned)given->threads;
        setup.memory_limit = given->memory_limit;
        setup.spill_dir = given->spill_dir;
        settings.log = (tc_listener){log_line, (void *)given->name};
    }
    TC_TRY(tc_memory_create(NULL, setup.memory_limit, &settings.memory, err));
    const tc_status status = tc_worker_serve(&setup, &settings, err);
    tc_memory_destroy(settings.memory);
    return status;
}

static tc_status run(int argc, char **argv, tc_error *err)
{
    flags given = {0};
    if (read_flags(argc, argv, &given, err) != TC_OK) {
        tc_error_hint(err, "see tercet-worker --help");
        return TC_ERR_USAGE;
    }
    if (given.reply) {
        fputs(given.reply, stdout);
        return TC_OK;
    }
    tc_arena arena = {0};
    TC_TRY(tc_memory_create(NULL, 0, &arena.memory, err));
    const tc_status status = given.wants_check
                                 ? tc_worker_probe(given.config, given.name, &arena, err)
                                 : serve(&given, &arena, err);
    tc_arena_release(&arena);
    tc_memory_destroy(arena.memory);
    return status;
}

int main(int argc, char **argv)
{
    tc_error error;
    const tc_status status = run(argc, argv, &error);
    if (status == TC_OK)
        return 0;
    fprintf(stderr, "error: %s\n", error.message);
    if (error.place[0])
        fprintf(stderr, "  %s\n", error.place);
    if (error.hint[0])
        fprintf(stderr, "hint: %s\n", error.hint);
    return status == TC_ERR_USAGE ? 2 : 1;
}
