/* The two ways to run a join. tc_join_open (exec/operators/operators.h) chooses between them. Both
 * take their input and their build side, also on failure. Caller owns *out. */
#pragma once
#include "exec/join/build_side.h"

/* The build side has been loaded, and is indexed here. */
TC_MUST_CHECK tc_status tc_hash_join_open(tc_context *context, const tc_plan *node,
                                          tc_source *input, tc_build_side *build_side,
                                          tc_source **out, tc_error *err);

/* For a build side that does not fit in memory. Reads the whole input, and gives the same rows in
 * the same order and at the same positions. */
TC_MUST_CHECK tc_status tc_grace_join_open(tc_context *context, const tc_plan *node,
                                           tc_source *input, tc_build_rows build_rows,
                                           tc_source **out, tc_error *err);
