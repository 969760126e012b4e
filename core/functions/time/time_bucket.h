/* Rounding times down to the starts of buckets. */
#pragma once
#include "data/time/calendar.h"
#include "functions/function.h"

/* For a kernel whose second operand and result are timestamps of one type. The step is positive,
 * and it and the origin count that type's ticks. */
TC_MUST_CHECK tc_status tc_floor_timestamps(const tc_call *call, int64_t step, int64_t origin,
                                            tc_error *err);

/* The buckets of a call of time_bucket. Times are in the ticks of `type`. */
typedef struct {
    tc_type type; /* a time type, or BIGINT */
    const tc_zone *zone;
    tc_interval width, offset; /* of a BIGINT, `nanos` counts its units */
    tc_moment origin;          /* on the zone's clock */
} tc_buckets;

/* From constant arguments that fit an overload of time_bucket. Of the second, the time, only the
 * type counts. */
TC_MUST_CHECK tc_status tc_buckets_describe(const tc_context *context, const tc_value *arguments,
                                            size_t count, tc_buckets *out, tc_error *err);
/* The start of the bucket that holds `time`. False if that is out of the type's range. */
bool tc_buckets_floor(const tc_buckets *buckets, int64_t time, int64_t *out);
/* The start of the bucket after the one that starts at `start`. False as above. */
bool tc_buckets_next(const tc_buckets *buckets, int64_t start, int64_t *out);
/* In ticks, with a month as 30 days. */
__int128_t tc_buckets_width(const tc_buckets *buckets);
