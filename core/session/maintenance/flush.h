/* Flushes a table's memtable into segment files. */
#pragma once
#include "store/database.h"
#include "store/table/memtable.h"

/* The size at which a memtable is flushed. A write of this size goes straight into segments. */
typedef struct {
    uint64_t rows, bytes, segments;
} tc_flush_threshold;

/* It is lower without a server, because then each command reads the memtables from the WAL anew.
 */
tc_flush_threshold tc_flush_threshold_of(const tc_memory *memory, bool has_server);

/* The memtable's size in thresholds: a flush is due from 1 on. */
double tc_flush_pressure(const tc_memtable *memtable, tc_flush_threshold threshold);

/* Afterwards every row that was committed before the call is in segment files, or was dropped.
 * Without `waits` it does nothing if another is flushing the table. The context's deadline ends
 * only the wait for that other, so a short timeout cannot keep the rows from ever being flushed. */
TC_MUST_CHECK tc_status tc_flush_table(tc_database *database, tc_context *context, uint64_t table,
                                       bool waits, tc_error *err);
