#include "objects/http/backoff.h"

#include "base/error.h"
#include "base/os/clock.h"

#define FIRST_PAUSE_NANOS (50 * TC_NANOS_PER_MS)
#define LONGEST_PAUSE_NANOS (5000 * TC_NANOS_PER_MS)
#define TRANSIENT_PAUSES 5U
/* Amazon answers SlowDown until it has spread a busy prefix over more servers. These add up to 31
 * seconds without jitter. */
#define THROTTLED_PAUSES 12U

int64_t tc_backoff_next(tc_backoff *backoff, tc_failure_kind kind, double jitter)
{
    const bool is_throttled = kind == TC_FAILURE_THROTTLED;
    unsigned *pauses = is_throttled ? &backoff->throttled : &backoff->transient;
    if (kind == TC_FAILURE_FINAL || *pauses == (is_throttled ? THROTTLED_PAUSES : TRANSIENT_PAUSES))
        return 0;
    const int64_t pause = TC_MIN(FIRST_PAUSE_NANOS << *pauses, LONGEST_PAUSE_NANOS);
    ++*pauses;
    return pause + (int64_t)((double)pause * jitter);
}
