#include "base/os/clock.h"

#include <time.h>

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
