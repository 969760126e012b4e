/* The rows of a stored table, segment after segment, less the pages that a condition rules out. */
#pragma once
#include "store/table/stored_table.h"

/* A table's `scan`. The splits divide the pages of the segments that are left. */
TC_MUST_CHECK tc_status tc_stored_scan(const tc_stored_table *table, tc_context *context,
                                       const tc_scan_request *request, tc_source **out,
                                       tc_error *err);

/* Counts rows, or those that have a value in one column of the table. */
typedef struct {
    bool has_column;
    uint32_t column;
    _Atomic uint64_t rows;
} tc_row_counter;

/* A scan of the whole table for counting. A page whose zone maps show that every row counts is
 * added to the counter, and is neither read nor returned. The counter must outlive the scan. */
TC_MUST_CHECK tc_status tc_stored_scan_counting(const tc_stored_table *table, tc_context *context,
                                                const tc_scan_request *request,
                                                tc_row_counter *counter, tc_source **out,
                                                tc_error *err);

/* Every column of some of the table's segments. */
TC_MUST_CHECK tc_status tc_stored_scan_segments(const tc_stored_table *table, tc_context *context,
                                                tc_segment_list segments, tc_source **out,
                                                tc_error *err);
