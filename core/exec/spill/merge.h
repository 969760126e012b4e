/* Merges ordered runs into one order, on several threads. */
#pragma once
#include "data/batch/order.h"
#include "exec/spill/spool.h"

/* Rows [first, first + count) of a sealed spool. */
typedef struct {
    const tc_spool *spool;
    uint64_t first, count;
} tc_run;

/* Equal rows of one run keep their order. Copies `runs`; the spools, the schema and the
 * ordering must outlive *out. Holds a batch of each run in memory. */
TC_MUST_CHECK tc_status tc_merge_open(tc_context *context, const tc_schema *schema,
                                      tc_ordering ordering, const tc_run *runs, size_t count,
                                      tc_source **out, tc_error *err);
