/* The byte form is the number of values, then the sums of their months, days and nanoseconds, as
 * 16 bytes of two's complement each. */
#include "functions/aggregate/intervals.h"

#include "data/time/calendar.h"
#include "data/time/interval.h"

enum {
    MONTHS,
    DAYS,
    NANOS,
    PARTS
};

typedef struct {
    __int128_t sums[PARTS];
    int64_t count;
} intervals;

static tc_status update_intervals(const tc_update *update, tc_error *err)
{
    (void)err;
    const tc_interval *values = update->arguments->values;
    for (size_t row = 0; row < update->rows; row++) {
        intervals *state = tc_update_state(update, row);
        state->sums[MONTHS] += values[row].months;
        state->sums[DAYS] += values[row].days;
        state->sums[NANOS] += values[row].nanos;
        state->count++;
    }
    return TC_OK;
}

static void save_intervals(const tc_aggregate_call *call, const void *self, tc_buffer *out)
{
    (void)call;
    const intervals *state = self;
    tc_state_put_number(out, (uint64_t)state->count);
    tc_buffer_append(out, state->sums, sizeof state->sums);
}

/* No sum can exceed what its count allows, and so none can overflow. */
static tc_status merge_intervals(const tc_aggregate_call *call, void *self, tc_state_reader *in,
                                 tc_pool *heap, tc_error *err)
{
    (void)call, (void)heap, (void)err;
    intervals *state = self;
    const int64_t before = state->count;
    tc_state_take_count(in, &state->count);
    for (size_t part = 0; part < PARTS; part++) {
        const __int128_t most = (__int128_t)(state->count - before) << (part == NANOS ? 63 : 31);
        __int128_t sum = 0;
        const uint8_t *bytes = tc_state_take_bytes(in, sizeof sum);
        if (bytes)
            memcpy(&sum, bytes, sizeof sum);
        in->failed |= sum < -most || sum > most;
        state->sums[part] += in->failed ? 0 : sum;
    }
    return TC_OK;
}

const tc_state_kind tc_intervals_state = {TC_STATE_INTERVALS, sizeof(intervals), false,
                                          update_intervals,   save_intervals,    merge_intervals};

tc_status tc_intervals_finish(const void *self, bool averages, tc_value *out, tc_error *err)
{
    const intervals *state = self;
    out->is_null = state->count == 0;
    if (out->is_null)
        return TC_OK;
    const __int128_t count = averages ? state->count : 1, months = state->sums[MONTHS] / count;
    const __int128_t month_rest = state->sums[MONTHS] % count * TC_DAYS_PER_MONTH;
    const __int128_t day_rest = state->sums[DAYS] % count + month_rest % count;
    const __int128_t days = state->sums[DAYS] / count + month_rest / count + day_rest / count;
    __int128_t nanos = state->sums[NANOS] + day_rest % count * TC_NANOS_PER_DAY;
    if (averages)
        nanos = (nanos + (nanos < 0 ? -500 : 500) * count) / (1000 * count) * 1000;
    const tc_interval result = {(int32_t)months, (int32_t)days, (int64_t)nanos};
    out->as.interval = result;
    return result.months == months && result.days == days && result.nanos == nanos
               ? TC_OK
               : tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATETIME_FIELD_OVERFLOW,
                            "a sum is out of the range of INTERVAL");
}
