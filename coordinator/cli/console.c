#include "coordinator/cli/console.h"

#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/os/clock.h"
#include "base/text/size.h"

#define QUIET_NS 500000000 /* quicker work shows no bar */
#define FRAME_NS 100000000
#define BAR_CELLS 24

static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    pthread_t thread;
    const tc_counters *counters; /* NULL while no bar runs */
    uint64_t read_before, total_before;
    bool is_drawn;
} bar = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopped = PTHREAD_COND_INITIALIZER};

static void erase_bar(void)
{
    if (bar.is_drawn)
        fputs("\r\033[K", stderr);
    bar.is_drawn = false;
}

void tc_console_say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pthread_mutex_lock(&bar.lock);
    erase_bar();
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    pthread_mutex_unlock(&bar.lock);
    va_end(arguments);
}

void tc_console_report(const tc_error *err)
{
    tc_console_say("error: %s", err->message);
    for (const char *line = err->place; *line;) {
        const int length = (int)strcspn(line, "\n");
        tc_console_say("  %.*s", length, line);
        line += length + (line[length] != '\0');
    }
    if (err->hint[0])
        tc_console_say("hint: %s", err->hint);
}

static void describe_progress(int64_t elapsed_ns, char *line, size_t size)
{
    const uint64_t done = bar.counters->bytes_read - bar.read_before;
    const uint64_t total = bar.counters->bytes_to_read - bar.total_before;
    const double seconds = (double)elapsed_ns / 1e9;
    const bool is_reading = done < total;

    /* Work whose end is unknown shows a mark that sweeps to and fro. */
    const int sweep = abs((int)(elapsed_ns / FRAME_NS % (2 * BAR_CELLS - 2)) - (BAR_CELLS - 1));
    const double share = is_reading ? (double)done / (double)total : 0;
    char cells[BAR_CELLS + 1] = "";
    for (int i = 0; i < BAR_CELLS; i++)
        cells[i] = (is_reading ? i < share * BAR_CELLS : abs(i - sweep) < 2) ? '#' : '.';

    if (is_reading)
        snprintf(line, size, "[%s] %2d%% of %s, %.0f s", cells, (int)(share * 100),
                 tc_size_print(total).text, seconds);
    else
        snprintf(line, size, "[%s] working, %.0f s", cells, seconds);
}

static void draw_bar(int64_t elapsed_ns)
{
    const pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    char line[128];
    describe_progress(elapsed_ns, line, sizeof line);
    /* A line that wraps could not be erased. */
    fprintf(stderr, "\r%.*s\033[K", window.ws_col ? window.ws_col - 1 : 79, line);
    bar.is_drawn = true;
}

static void *animate(void *unused)
{
    (void)unused;
    /* Signals are for the threads that wait for input. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);

    const int64_t start = tc_clock_steady();
    pthread_mutex_lock(&bar.lock);
    while (bar.counters) {
        const int64_t now = tc_clock_steady();
        if (now - start >= QUIET_NS)
            draw_bar(now - start);
        const struct timespec until = tc_clock_deadline(FRAME_NS);
        pthread_cond_timedwait(&bar.stopped, &bar.lock, &until);
    }
    erase_bar();
    pthread_mutex_unlock(&bar.lock);
    return NULL;
}

void tc_console_start_progress(const tc_counters *counters)
{
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    pthread_mutex_lock(&bar.lock);
    if (!bar.counters) {
        bar.read_before = counters->bytes_read;
        bar.total_before = counters->bytes_to_read;
        if (pthread_create(&bar.thread, NULL, animate, NULL) == 0)
            bar.counters = counters;
    }
    pthread_mutex_unlock(&bar.lock);
}

void tc_console_stop_progress(void)
{
    pthread_mutex_lock(&bar.lock);
    const bool was_running = bar.counters;
    bar.counters = NULL;
    pthread_cond_signal(&bar.stopped);
    pthread_mutex_unlock(&bar.lock);
    if (was_running)
        pthread_join(bar.thread, NULL);
}
