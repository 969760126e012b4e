/* A flush takes a snapshot, writes the rows of its memtable as segments without holding up any
 * writer, and commits one record that adds the segments and takes those rows out of the memtable.
 * So each row is in one of the two at every moment, whenever the process dies. The commit fails if
 * some of the rows have gone meanwhile, and the flush then starts again. */
#include "session/maintenance/flush.h"

#include "base/memory_gate.h"
#include "store/write_transaction.h"
#include "stream/views/view_merge.h"

/* The share of the memory limit that one memtable may reach before its flush. */
#define MEMTABLE_SHARE 32

tc_flush_threshold tc_flush_threshold_of(const tc_memory *memory, bool has_server)
{
    tc_flush_threshold threshold = has_server ? (tc_flush_threshold){65536, 8 << 20, 4096}
                                              : (tc_flush_threshold){16384, 2 << 20, 1024};
    threshold.bytes = TC_MIN(threshold.bytes, tc_memory_ceiling(memory) / MEMTABLE_SHARE + 1);
    return threshold;
}

double tc_flush_pressure(const tc_memtable *memtable, tc_flush_threshold threshold)
{
    const tc_memtable_size size = tc_memtable_size_of(memtable);
    const double rows = (double)size.rows / (double)threshold.rows;
    const double bytes =
        (double)TC_MAX(size.bytes, size.encoded_bytes / 2) / (double)threshold.bytes;
    const double segments = (double)size.segments / (double)threshold.segments;
    return TC_MAX(TC_MAX(rows, bytes), segments);
}

static tc_status write_rows(tc_write_txn *txn, tc_context *context, const tc_version *version,
                            const tc_table_version *table, tc_error *err)
{
    const tc_memtable_size size = tc_memtable_size_of(table->memtable);
    const tc_table_definition *definition = &table->shared->definition;
    const tc_load_options options = {
        .rank = size.newest_generation, .known_rows = size.rows, .moves_rows = true};
    tc_source *rows;
    TC_TRY(tc_memtable_open(table->memtable, context->memory, &definition->schema, INT64_MIN, &rows,
                            err));
    if (definition->holds_states)
        TC_TRY(tc_view_merge_open(version, table->id, context, rows, &rows, err));
    const tc_status status = tc_write_txn_load(txn, table->id, definition, rows, &options, err);
    tc_source_destroy(rows);
    TC_TRY(status);
    tc_write_txn_keeps_rows(txn);
    return tc_write_txn_mark_flushed(txn, table->id, size.newest_generation, size.rows, err);
}

static tc_status try_flush(tc_database *database, tc_context *context, uint64_t id,
                           bool *has_conflict, tc_error *err)
{
    tc_snapshot *snapshot;
    tc_write_txn *txn = NULL;
    *has_conflict = false;
    TC_TRY(tc_snapshot_take(database, context, &snapshot, err));
    const tc_table_version *table = tc_version_table(tc_snapshot_version(snapshot), id);
    tc_status status = TC_OK;
    if (table && table->memtable)
        status = tc_write_txn_begin(database, context, TC_BOUNDS_BINARY, &txn, err);
    if (txn)
        status = write_rows(txn, context, tc_snapshot_version(snapshot), table, err);
    if (txn && status == TC_OK) {
        status = tc_write_txn_commit(txn, NULL, err);
        *has_conflict = status != TC_OK && tc_write_txn_conflict(txn) != TC_CONFLICT_NONE;
    }
    tc_write_txn_destroy(txn);
    tc_snapshot_release(snapshot);
    return status;
}

tc_status tc_flush_table(tc_database *database, tc_context *context, uint64_t table, bool waits,
                         tc_error *err)
{
    tc_file lock;
    TC_TRY(tc_table_lock(database, context, table, TC_LOCK_FLUSH, waits, &lock, err));
    tc_context unhurried = tc_context_apart(context);
    unhurried.deadline = 0;
    tc_status status = TC_OK;
    for (bool tries = waits || lock.fd >= 0; tries;)
        status = try_flush(database, &unhurried, table, &tries, err);
    tc_file_close(&lock);
    return status;
}
