#include "base/os/clock.h"

static int64_t read_nanos(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t tc_clock_steady(void)
{
    return read_nanos(CLOCK_MONOTONIC);
}

int64_t tc_clock_wall(void)
{
    return read_nanos(CLOCK_REALTIME) / 1000;
}

struct timespec tc_clock_deadline(int64_t nanos)
{
    const int64_t at = read_nanos(CLOCK_REALTIME) + nanos;
    return (struct timespec){at / 1000000000, at % 1000000000};
}
