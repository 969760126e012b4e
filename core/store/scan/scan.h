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

/* Rows [first, end) of a segment. */
typedef struct {
    const tc_segment_entry *entry;
    uint32_t first, end;
} tc_row_range;

/* Start with {0}, and free the items. */
typedef struct {
    tc_row_range *items;
    size_t count, capacity;
} tc_row_ranges;

/* Passes over an empty range, and joins one to the last if they touch. */
TC_MUST_CHECK tc_status tc_row_ranges_add(tc_memory *memory, tc_row_ranges *ranges,
                                          tc_row_range range, tc_error *err);
/* Whether so many ranges, and a scan of them, are small beside the budget. */
bool tc_row_ranges_are_few(const tc_context *context, size_t count);

/* The two halves of a scan, for a caller that needs only some of the rows. The first appends the
 * split's share of each segment that the condition leaves. The second scans any ranges, whatever
 * the request's split, and does not keep the list. If no two of those are of one segment, a row's
 * position (see below) has the index of its range. */
TC_MUST_CHECK tc_status tc_stored_list_ranges(const tc_stored_table *table, tc_context *context,
                                              const tc_scan_request *request, tc_row_ranges *out,
                                              tc_error *err);
TC_MUST_CHECK tc_status tc_stored_scan_ranges(const tc_stored_table *table, tc_context *context,
                                              const tc_scan_request *request, tc_row_ranges ranges,
                                              tc_source **out, tc_error *err);

/* A row's position: its segment's index in a list, and its number in that segment. */
static inline size_t tc_position_segment(int64_t position)
{
    return (size_t)(position / TC_MAX_SEGMENT_ROWS);
}

static inline uint32_t tc_position_row(int64_t position)
{
    return (uint32_t)(position % TC_MAX_SEGMENT_ROWS);
}

/* A scan of some of the table's segments, which is not split. The request may name one column past
 * the table's last: an INT64 with each row's position. */
TC_MUST_CHECK tc_status tc_stored_scan_positions(const tc_stored_table *table, tc_context *context,
                                                 const tc_scan_request *request,
                                                 tc_segment_list segments, tc_source **out,
                                                 tc_error *err);

/* Every column of some of the table's segments. */
TC_MUST_CHECK tc_status tc_stored_scan_segments(const tc_stored_table *table, tc_context *context,
                                                tc_segment_list segments, tc_source **out,
                                                tc_error *err);
