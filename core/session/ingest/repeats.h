/* Points of one message that have the same tags and time. */
#pragma once
#include "store/table/definition.h"

/* Makes the rows that share a value of the table's only key one row, in place. Of each column, the
 * last value that is not NULL counts. Every vector must have NULL flags. */
TC_MUST_CHECK tc_status tc_merge_repeats(tc_memory *memory, const tc_table_definition *table,
                                         tc_batch *rows, tc_error *err);
