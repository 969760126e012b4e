/* The system's clocks. State machines are handed the time instead, so that tests can move it. */
#pragma once
#include <stdint.h>

/* Nanoseconds from an arbitrary start; never steps back. */
int64_t tc_clock_steady(void);
/* Microseconds since the epoch. */
int64_t tc_clock_wall(void);
