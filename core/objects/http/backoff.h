/* When a failed request is tried again: exponential backoff with jitter. */
#pragma once
#include <stdint.h>

typedef enum {
    TC_FAILURE_FINAL,
    TC_FAILURE_TRANSIENT, /* of the network or the store; given up on within seconds */
    TC_FAILURE_THROTTLED, /* the store asks for fewer requests; waited out for half a minute */
} tc_failure_kind;

/* A request's failures so far. Start with zeros. */
typedef struct {
    unsigned transient, throttled;
} tc_backoff;

/* Counts a failure, and gives the nanoseconds to wait, or 0 to give up. `jitter`, from 0 to 1,
 * lengthens the pause up to double, so that threads do not return together. */
int64_t tc_backoff_next(tc_backoff *backoff, tc_failure_kind kind, double jitter);
