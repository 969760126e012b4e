/* Computes an aggregate's keys at both ends of a range of time in one series, without reading a
 * row. Single-threaded. */
#pragma once
#include "functions/expr/evaluator.h"
#include "plan/physical/series_input.h"

typedef struct {
    const tc_series_input *input;
    tc_arena arena;
    tc_program program;
    tc_evaluator *evaluator;
    tc_builder ends; /* two rows of the scan, with only the series' key and the time */
    tc_builder keys; /* theirs */
} tc_time_range_keys;

/* For `count` of the input's columns from `first`. Release it also after a failure, or if zeroed.
 */
TC_MUST_CHECK tc_status tc_time_range_keys_init(tc_time_range_keys *self, const tc_context *context,
                                                const tc_series_input *input, uint32_t first,
                                                size_t count, tc_error *err);
void tc_time_range_keys_release(tc_time_range_keys *self);

/* Turns to the walk's series. */
TC_MUST_CHECK tc_status tc_time_range_keys_turn(tc_time_range_keys *self,
                                                const tc_series_walk *walk, tc_error *err);
TC_MUST_CHECK tc_status tc_time_range_keys_compute(tc_time_range_keys *self, int64_t first_time,
                                                   int64_t last_time, tc_error *err);
/* Whether both ends have the same keys. */
bool tc_time_range_keys_agree(const tc_time_range_keys *self);
