#include "coordinator/cli/signals.h"

#include <signal.h>
#include <stddef.h>
#include <unistd.h>

#include "base/error.h"
#include "base/os/clock.h"

/* timeout(1) signals the process and then its group, which is still one request. */
#define SAME_REQUEST_NS 200000000
/* A wait for input that began just after the signal is interrupted by an alarm instead. */
#define NUDGE_SECONDS 1

static atomic_bool cancelled, pipe_closed;
static atomic_int received;
static _Atomic int64_t received_at;

static void die_by(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}

static void on_signal(int number)
{
    if (number == SIGPIPE) {
        pipe_closed = true;
    } else if (number == SIGALRM) {
        alarm(cancelled ? NUDGE_SECONDS : 0);
    } else if (!cancelled) {
        received_at = tc_clock_steady();
        received = number;
        cancelled = true;
        alarm(NUDGE_SECONDS);
    } else if (tc_clock_steady() - received_at > SAME_REQUEST_NS) {
        die_by(number);
    }
}

const atomic_bool *tc_signals_watch(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGPIPE, SIGALRM};
    /* Without SA_RESTART, so that a wait for input ends too. */
    const struct sigaction action = {.sa_handler = on_signal};
    for (size_t i = 0; i < TC_COUNT(numbers); i++)
        sigaction(numbers[i], &action, NULL);
    /* A file size limit is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    return &cancelled;
}

bool tc_signals_received(void)
{
    return cancelled;
}

bool tc_signals_resume(void)
{
    if (pipe_closed || received == SIGTERM)
        return false;
    received = 0;
    cancelled = false;
    alarm(0);
    return true;
}

bool tc_signals_pipe_closed(void)
{
    return pipe_closed;
}

void tc_signals_pass_on(void)
{
    if (received || pipe_closed)
        die_by(received ? received : SIGPIPE);
}
