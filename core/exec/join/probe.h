/* The probe of a hash join: finds the build side's rows that may match each input row.
 * Single-threaded. */
#pragma once
#include "exec/join/build_side.h"

typedef struct tc_join_prober tc_join_prober;

/* Caller owns *out, and destroys it before the build side. */
TC_MUST_CHECK tc_status tc_join_prober_create(const tc_build_side *build_side, tc_join_prober **out,
                                              tc_error *err);
/* Accepts NULL. */
void tc_join_prober_destroy(tc_join_prober *prober);

/* Turns to the next batch of the join's input. */
TC_MUST_CHECK tc_status tc_join_prober_start(tc_join_prober *prober, const tc_batch *input,
                                             tc_error *err);

/* Rows of the input, each with a row of the build side. */
typedef struct {
    uint32_t *inputs, *matches;
    size_t count;
} tc_pairs;

/* Gives the next candidate pairs in rising order: at most `limit`, for at most `limit` input rows.
 * *done is the number of the batch's rows whose candidates have all been given. With `first_only`,
 * a row has at most one. */
TC_MUST_CHECK tc_status tc_join_prober_next(tc_join_prober *prober, size_t limit, bool first_only,
                                            tc_pairs *out, size_t *done, tc_error *err);
/* Drops the remaining candidates of the row whose first ones the last call gave. */
void tc_join_prober_skip_row(tc_join_prober *prober);
