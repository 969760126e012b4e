/* Merges segments of one table, each in the table's order, as they are read. Equal rows stand in
 * the order of their segments. */
#pragma once
#include "store/table/stored_table.h"

/* False if they must be sorted instead: a page of each would not fit in memory, or one may be in
 * another order. */
bool tc_segments_can_merge(const tc_stored_table *table, const tc_memory *memory,
                           tc_segment_list segments);

/* It has one position, and takes only one cursor. Caller owns *out, which the table and the list
 * must outlive. */
TC_MUST_CHECK tc_status tc_segment_merge_open(const tc_stored_table *table, tc_context *context,
                                              tc_segment_list segments, tc_source **out,
                                              tc_error *err);
