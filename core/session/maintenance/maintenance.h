/* The maintenance of a database: flushes, compaction, expiry, garbage collection and checkpoints. A
 * server does it on threads of its own. Without one, each writer does a bounded share after its
 * commit. */
#pragma once
#include "stream/streams.h"

/* A server's maintenance threads. Thread-safe. */
typedef struct tc_maintenance tc_maintenance;

/* Uses the context's memory, fs, threads and listener, which hears of failures. Caller owns *out.
 */
TC_MUST_CHECK tc_status tc_maintenance_start(tc_streams *streams, const tc_context *context,
                                             tc_maintenance **out, tc_error *err);
/* Gives up the running jobs, and leaves the memtables no larger than a command would. Accepts NULL.
 */
void tc_maintenance_stop(tc_maintenance *maintenance);

/* What the threads have done, and what waits for them as of their last look. */
typedef struct {
    _Atomic uint64_t flushes, compactions, compaction_ns, failures;
    _Atomic uint64_t delay_ns; /* that writers have slept */
    _Atomic uint64_t memtable_rows, memtable_bytes;
    _Atomic uint64_t backlog_runs; /* of the table whose compaction is furthest behind; 0 if few */
} tc_maintenance_totals;

const tc_maintenance_totals *tc_maintenance_totals_of(const tc_maintenance *maintenance);

/* Back-pressure, before a write to one of the version's tables, or with NULL to a stream, which may
 * feed any of them. It sleeps a little if maintenance is behind, and flushes if that is far behind.
 * `maintenance` is NULL without a server. */
TC_MUST_CHECK tc_status tc_maintenance_throttle(tc_maintenance *maintenance, tc_database *database,
                                                tc_context *context, const tc_version *version,
                                                const tc_table_version *table, tc_error *err);

/* What a writer has loaded straight into segments; zero for nothing. */
typedef struct {
    uint64_t table, rows;
} tc_loaded_rows;

/* A writer's share, as of `now`, once it has committed and released its snapshot. The context's
 * deadline does not apply, and a failure is only a notice. */
void tc_maintenance_step(tc_database *database, const tc_context *context, tc_loaded_rows loaded,
                         int64_t now);
