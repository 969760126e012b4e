/* The operators that need no interface of their own. All take their inputs, also on failure. Caller
 * owns *out. */
#pragma once
#include "plan/plan.h"

/* For a filter or a projection. */
TC_MUST_CHECK tc_status tc_filter_project_open(tc_context *context, const tc_plan *node,
                                               tc_source *input, tc_source **out, tc_error *err);

/* Reads the whole build side, and the whole input too if it has to spill. */
TC_MUST_CHECK tc_status tc_join_open(tc_context *context, const tc_plan *node, tc_source *input,
                                     tc_source *build_side, tc_source **out, tc_error *err);
TC_MUST_CHECK tc_status tc_expand_open(tc_context *context, const tc_plan *node, tc_source *input,
                                       tc_source **out, tc_error *err);
/* Numbers them as if `first_position` were added to their positions. */
TC_MUST_CHECK tc_status tc_number_rows_open(tc_context *context, const tc_plan *node,
                                            uint64_t first_position, tc_source *input,
                                            tc_source **out, tc_error *err);

/* The position of the batch in which a row was given its number. */
static inline uint64_t tc_row_number_position(__int128_t number)
{
    return (uint64_t)(number >> 63);
}

/* Stable. Rows after the first `wanted` may be left out. Reads its whole input. */
TC_MUST_CHECK tc_status tc_sort_open(tc_context *context, const tc_plan *node, uint64_t wanted,
                                     tc_source *input, tc_source **out, tc_error *err);

/* The first reads as much of its input as it needs. */
TC_MUST_CHECK tc_status tc_limit_open(tc_context *context, const tc_plan *node, tc_source *input,
                                      tc_source **out, tc_error *err);

TC_MUST_CHECK tc_status tc_limit_by_open(tc_context *context, const tc_plan *node, tc_source *input,
                                         tc_source **out, tc_error *err);

/* Copies the array, which has a source for each of the node's inputs. */
TC_MUST_CHECK tc_status tc_union_open(tc_context *context, const tc_plan *node, tc_source **inputs,
                                      tc_source **out, tc_error *err);
