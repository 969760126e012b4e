/* Rows that are at hand, as tables for plans and as sources. The constructors work as those of
 * plan/nodes.h do, and the rows must outlive the plan. */
#pragma once
#include "exec/spool.h"
#include "output/rows.h"
#include "plan/nodes.h"

/* A table of this size is never the side that a join holds in memory. */
#define TC_ENDLESS_BYTES (UINT64_C(1) << 52)

/* Of every column. */
const tc_plan *tc_plan_scan_all(tc_expr_maker maker, const tc_table *table);
/* The spool must be sealed by the time that the plan runs. */
const tc_plan *tc_plan_scan_spool(tc_expr_maker maker, const char *name, tc_spool *spool);
/* The same, but endless, and under these names. Without a spool it cannot be run. */
const tc_plan *tc_plan_scan_stream(tc_expr_maker maker, const char *name, tc_schema schema,
                                   tc_spool *spool);
/* Of any size. */
const tc_plan *tc_plan_scan_batch(tc_expr_maker maker, const char *name, tc_schema schema,
                                  const tc_batch *batch);

/* Some of a batch's rows as a source. Caller owns *out. */
TC_MUST_CHECK tc_status tc_batch_open(tc_context *context, const tc_schema *schema,
                                      const tc_batch *batch, size_t first, size_t count,
                                      tc_source **out, tc_error *err);

/* Both show `visit` every batch in order, on this thread. */
TC_MUST_CHECK tc_status tc_source_visit(tc_context *context, tc_source *source,
                                        tc_rows_visitor visit, void *self, tc_error *err);
TC_MUST_CHECK tc_status tc_spool_visit(tc_context *context, tc_spool *spool, tc_rows_visitor visit,
                                       void *self, tc_error *err);
