/* A window's partitions straight from a stored table. Columns that its input computes are added to
 * each chunk as that is read (plan/physical/window_input.h). */
#pragma once
#include "exec/partition/partitions.h"

/* As tc_stored_partitions_open. */
TC_MUST_CHECK tc_status tc_stored_window_partitions_open(tc_context *context, const tc_plan *node,
                                                         tc_partitions **out, tc_error *err);
