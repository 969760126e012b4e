/* The tercet program. */
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/isa.h"
#include "coordinator/cli/command_line.h"
#include "coordinator/cli/console.h"
#include "coordinator/cli/help.h"
#include "coordinator/cli/signals.h"
#include "coordinator/cli/stats.h"

/* Otherwise the next file to be opened would take a closed stream's place. Each is opened the
 * wrong way round, so that using it still fails. */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static tc_status check_environment(tc_error *err)
{
    const char *name = getenv("TERCET_ISA");
    tc_isa isa;
    if (name && *name && !tc_isa_from_name(name, &isa))
        return tc_fail(err, TC_ERR_USAGE, "TERCET_ISA must be scalar, avx2 or avx512, not '%s'",
                       name);
    return TC_OK;
}

static tc_status obey(const tc_command_line *line, tc_error *err)
{
    if (line->options.wants_help) {
        tc_help_print(line->command, stdout);
    } else if (line->wants_version) {
        puts("tercet " TERCET_VERSION);
    } else {
        TC_TRY(check_environment(err));
        TC_TRY(line->command->run(&line->options, err));
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        return tc_fail_errno(err, "cannot write standard output");
    return TC_OK;
}

static int exit_status(tc_status status)
{
    switch (status) {
    case TC_OK:
        return 0;
    case TC_ERR_USAGE:
        return 2;
    case TC_ERR_MISMATCH:
        return 3;
    default:
        return 1;
    }
}

/* A short query would otherwise spend a fifth of its time getting back from the kernel the pages
 * that the last one freed. */
static void keep_freed_pages(void)
{
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

/* Each client and each worker takes several descriptors, and the usual soft limit is only 1024. */
static void raise_descriptor_limit(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    keep_freed_pages();
    raise_descriptor_limit();
    tc_error err = {0};
    tc_arena arena = {0};
    tc_command_line line = {0};
    tc_status status = tc_memory_create(NULL, SIZE_MAX / 2, &arena.memory, &err);
    if (status == TC_OK) {
        status = tc_command_line_parse((size_t)TC_MAX(argc - 1, 0), (const char *const *)argv + 1,
                                       &arena, &line, &err);
        if (status == TC_ERR_USAGE && line.command && !err.hint[0])
            tc_error_hint(&err, "see `tercet %s --help`", line.command->name);
    }
    if (status == TC_OK)
        status = obey(&line, &err);

    if (status != TC_OK && !tc_signals_pipe_closed())
        tc_console_report(&err);
    tc_stats_print();
    tc_arena_release(&arena);
    tc_memory_destroy(arena.memory);
    if (status != TC_OK)
        tc_signals_pass_on();
    return exit_status(status);
}
