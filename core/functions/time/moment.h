/* For kernels that take and give dates and timestamps of any type. */
#pragma once
#include "data/time/calendar.h"
#include "data/time/time_zone.h"
#include "functions/rowwise.h"

/* As a context's transaction_start, for binding a plan that will run at other times. now() and its
 * like then have no value, so they are not folded into constants. */
#define TC_TIME_UNKNOWN INT64_MIN

/* A TIMESTAMPTZ comes on the session's wall clock, with its offset. */
static inline tc_moment tc_moment_argument(const tc_call *call, size_t index, size_t row)
{
    const tc_type_id type = call->operands[index].vector.type.id;
    if (type == TC_TYPE_DATE)
        return (tc_moment){.seconds = TC_ARGUMENT(call, index, int32_t, row) * TC_SECONDS_PER_DAY};
    const int64_t ticks = TC_ARGUMENT(call, index, int64_t, row);
    if (type == TC_TYPE_TIMESTAMP_NS)
        return (tc_moment){.seconds = tc_floor_div(ticks, TC_NANOS_PER_SECOND),
                           .nanos = (int32_t)tc_floor_mod(ticks, TC_NANOS_PER_SECOND),
                           .has_clock = true};
    tc_moment moment = {.seconds = tc_floor_div(ticks, TC_MICROS_PER_SECOND),
                        .nanos = (int32_t)tc_floor_mod(ticks, TC_MICROS_PER_SECOND) * 1000,
                        .has_clock = true};
    if (type == TC_TYPE_TIMESTAMPTZ) {
        moment.has_offset = true;
        moment.offset = tc_zone_offset_at(call->context->zone, moment.seconds);
        moment.seconds += moment.offset;
    }
    return moment;
}

/* Since the epoch; a time without an offset counts as UTC. */
static inline __int128_t tc_moment_nanos(tc_moment moment)
{
    return (__int128_t)(moment.seconds - moment.offset) * TC_NANOS_PER_SECOND + moment.nanos;
}

static inline tc_status tc_moment_result(const tc_call *call, size_t row, tc_moment moment,
                                         tc_error *err)
{
    const tc_vector out = {call->expr->type, call->out, NULL};
    return tc_moment_store(&moment, out.type, call->context->zone, tc_vector_at(&out, row))
               ? TC_OK
               : tc_fail_range(out.type, err);
}

/* The zone that a text argument names. */
TC_MUST_CHECK tc_status tc_zone_argument(const tc_call *call, size_t index, size_t row,
                                         const tc_zone **out, tc_error *err);

/* Adds sign * step. Months and days move the wall clock; the rest is time that passes. False if the
 * result is beyond every time type. */
bool tc_moment_advance(tc_moment *moment, tc_interval step, int64_t sign, const tc_zone *zone);
