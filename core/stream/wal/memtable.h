/* Flushes memtables into the segments of their tables. The segments and the WAL entry that ends
 * the memtables commit jointly, so each row is flushed exactly once. */
#pragma once
#include "stream/wal/wal_state.h"

/* Whether the memtables are large enough to flush before more rows are added. */
bool tc_memtables_need_flush(const tc_wal_state *state);

/* Needs the WAL lock. Take a new catalog snapshot afterwards: the flushed rows are neither in an
 * older one nor in the memtables. */
TC_MUST_CHECK tc_status tc_memtables_flush(tc_wal_state *state, tc_context *context,
                                           tc_database *database, tc_error *err);
