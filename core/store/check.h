/* CHECK TABLE. */
#pragma once
#include "store/table/stored_table.h"

/* Reads every byte of every segment, and checks the zone maps, the NULL counts and the order
 * against the rows. Fails with the first damaged file; if there are several, it names each in a
 * notice. */
TC_MUST_CHECK tc_status tc_stored_table_check(const tc_stored_table *table, tc_context *context,
                                              tc_error *err);
