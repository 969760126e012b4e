/* Keeps rollups equal to their queries when rows of their table are changed or removed. */
#pragma once
#include "stream/commit/propagation.h"

/* For a transaction that removes rows of a table which only rollups follow. Adds to it what all its
 * operations on that table mean for them, its loads included. Fails, naming the rollup, if a group
 * that changes has lost rows to retention. */
TC_MUST_CHECK tc_status tc_rollups_recompute(tc_propagation *propagation,
                                             const tc_table_version *table);
