/* For nearest-neighbour searches: how far a table's pages are from a point, by their bounding
 * boxes. */
#pragma once
#include "data/geometry/measure.h"
#include "store/table/stored_table.h"

/* The least distance within which the boxes of `pages` pages come; infinite if fewer have one.
 * Segments where the condition, which may be NULL, cannot be true do not count. */
TC_MUST_CHECK tc_status tc_pages_reach(const tc_stored_table *table, tc_context *context,
                                       const tc_condition *condition, uint32_t column,
                                       const tc_measure *distance, size_t pages, double *out,
                                       tc_error *err);
