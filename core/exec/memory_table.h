/* Spools and batches as tables for plans. The constructors work as those of
 * plan/nodes.h do, and the rows must outlive the plan. */
#pragma once
#include "data/rows.h"
#include "exec/spill/spool.h"
#include "plan/nodes.h"

/* A size estimate that keeps a table from being chosen as a join's build side. */
#define TC_ENDLESS_BYTES (UINT64_C(1) << 52)

/* The spool must be sealed by the time that the plan runs. */
const tc_plan *tc_plan_scan_spool(tc_expr_maker maker, const char *name, tc_spool *spool);
/* The same, with the size TC_ENDLESS_BYTES and the names in `schema`. Without a spool it can be
 * bound but not run. */
const tc_plan *tc_plan_scan_stream(tc_expr_maker maker, const char *name, tc_schema schema,
                                   tc_spool *spool);
/* The batch may have any number of rows. */
const tc_plan *tc_plan_scan_batch(tc_expr_maker maker, const char *name, tc_schema schema,
                                  const tc_batch *batch);
