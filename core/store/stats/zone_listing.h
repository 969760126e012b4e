/* A stored table's zone maps as a table of their own: for each segment and column, a row for the
 * whole and then one for each page. */
#pragma once
#include "store/table/stored_table.h"

/* Caller owns *out, which `table` must outlive. */
TC_MUST_CHECK tc_status tc_zone_listing_open(tc_memory *memory, const tc_stored_table *table,
                                             tc_table **out, tc_error *err);
