/* The system's clocks. State machines are handed the time instead, so that tests can move it. */
#pragma once
#include <stdint.h>
#include <time.h>

#define TC_NANOS_PER_MS INT64_C(1000000)

/* Nanoseconds from an arbitrary start; never steps back. */
int64_t tc_clock_steady(void);
/* Microseconds since the epoch. */
int64_t tc_clock_wall(void);
/* That many nanoseconds from now, for pthread_cond_timedwait and sem_timedwait. */
struct timespec tc_clock_deadline(int64_t nanos);
