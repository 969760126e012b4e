/* CHECK TABLE. */
#pragma once
#include "store/stored_table.h"

/* Reads every byte of every segment, and holds the zone maps, the NULL counts and the order against
 * the rows. Names each damaged file in a notice, if there are several, and fails with the first. */
TC_MUST_CHECK tc_status tc_stored_table_check(const tc_stored_table *table, tc_context *context,
                                              tc_error *err);
