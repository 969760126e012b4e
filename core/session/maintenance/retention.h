/* Drops a table's old partitions. */
#pragma once
#include "store/snapshot.h"

/* The number of the first partition that does not end at or before a value of the column that the
 * first level divides. */
int64_t tc_first_kept_partition(const tc_table_definition *definition, const tc_value *value);
/* Whether a drop of the partitions below that one would take any row. One that would not is never
 * committed, because it would end each --follow of the table. */
TC_MUST_CHECK tc_status tc_has_rows_below(const tc_stored_table *table, tc_memory *memory,
                                          int64_t first_kept, bool *out, tc_error *err);

/* Applies the table's ttl, if it has one, at a time in microseconds since the epoch. */
TC_MUST_CHECK tc_status tc_expire_table(tc_database *database, tc_context *context,
                                        const tc_table_version *table, int64_t now, tc_error *err);
