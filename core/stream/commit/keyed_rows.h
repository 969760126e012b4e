/* A commit's rows for the memtables of tables with unique keys. They wait until all have come, from
 * every member of a group and from every transform, and are then checked together. */
#pragma once
#include "stream/commit/propagation.h"

/* The spool is sealed, and outlives the propagation. */
TC_MUST_CHECK tc_status tc_keyed_rows_hold(tc_propagation *propagation,
                                           const tc_table_version *table, tc_spool *rows);
/* Checks all the commit's keys, those of its loads too, and appends the rows that were held. */
TC_MUST_CHECK tc_status tc_keyed_rows_finish(tc_propagation *propagation);
