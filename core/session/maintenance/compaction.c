/* A merge reads its segments side by side, and loads their rows again. If they are too many for
 * that, it sorts the rows with the sort that spills. A view's states are merged by key instead. The
 * segment writer makes the pages' statistics anew. One record then swaps the old segments for the
 * new. If an old one has gone meanwhile, the commit fails and the job is dropped. */
#include "session/maintenance/compaction.h"

#include "exec/operators/operators.h"
#include "session/maintenance/flush.h"
#include "store/compaction/segment_merge.h"
#include "store/scan/scan.h"
#include "store/write_transaction.h"
#include "stream/views/view_merge.h"

/* Bounds what a change of one row has to rewrite. */
#define MERGED_SEGMENT_ROWS ((size_t)1 << 19)

/* A job on one snapshot. Start with the first three. */
typedef struct {
    tc_database *database;
    tc_context *context;
    uint64_t id;
    tc_snapshot *snapshot;
    tc_stored_table *table; /* NULL if it was dropped */
    tc_arena arena;
    tc_compaction_job job;
    bool has_conflict;
} compaction;

static tc_status begin(compaction *self, tc_error *err)
{
    self->arena.memory = self->context->memory;
    TC_TRY(tc_snapshot_take(self->database, self->context, &self->snapshot, err));
    return tc_snapshot_table_by_id(self->snapshot, self->id, &self->table, err);
}

static void end(compaction *self)
{
    tc_arena_release(&self->arena);
    tc_snapshot_release(self->snapshot);
}

/* Sets *is_sorted if the rows need no sorting by the load. Caller owns *out, which `sort` must
 * outlive. */
static tc_status open_rows(const compaction *self, const tc_plan *sort, tc_segment_list segments,
                           tc_source **out, bool *is_sorted, tc_error *err)
{
    const tc_stored_table *table = self->table;
    *is_sorted =
        !table->definition.holds_states && segments.count > 1 && sort->sort.ordering.count > 0;
    if (*is_sorted && tc_segments_can_merge(table, self->context->memory, segments))
        return tc_segment_merge_open(table, self->context, segments, out, err);
    TC_TRY(tc_stored_scan_segments(table, self->context, segments, out, err));
    if (table->definition.holds_states)
        return tc_view_merge_open(tc_snapshot_version(self->snapshot), table->id, self->context,
                                  *out, out, err);
    return *is_sorted ? tc_sort_open(self->context, sort, TC_NO_LIMIT, *out, out, err) : TC_OK;
}

static tc_status merge_place(const compaction *self, tc_write_txn *txn, tc_segment_list segments,
                             tc_error *err)
{
    const tc_stored_table *table = self->table;
    const tc_plan sort = {TC_PLAN_SORT, table->table.schema,
                          .sort.ordering = table->definition.order};
    const tc_segment_entry *newest = segments.items[segments.count - 1];
    tc_load_options options = {.rank = newest->rank,
                               .is_sorted = true,
                               .written = newest->written,
                               .segment_rows = MERGED_SEGMENT_ROWS,
                               .moves_rows = true};
    tc_source *rows;
    for (size_t i = 0; i < segments.count; i++) {
        TC_TRY(tc_write_txn_drop_segment(txn, table->id, segments.items[i], err));
        options.known_rows += segments.items[i]->rows;
    }
    TC_TRY(open_rows(self, &sort, segments, &rows, &options.skips_sort, err));
    const tc_status status =
        tc_write_txn_load(txn, table->id, &table->definition, rows, &options, err);
    tc_source_destroy(rows);
    return status;
}

static tc_status run_job(compaction *self, tc_error *err)
{
    tc_write_txn *txn;
    if (!self->table || self->job.count == 0)
        return TC_OK;
    TC_TRY(tc_write_txn_begin(self->database, self->context, self->job.encoding, &txn, err));
    tc_write_txn_keeps_rows(txn);
    tc_status status = TC_OK;
    for (size_t i = 0; status == TC_OK && i < self->job.count; i++)
        status = merge_place(self, txn, self->job.merges[i].segments, err);
    if (status == TC_OK) {
        status = tc_write_txn_commit(txn, NULL, err);
        self->has_conflict = status != TC_OK && tc_write_txn_conflict(txn) != TC_CONFLICT_NONE;
    }
    tc_write_txn_destroy(txn);
    return self->has_conflict ? TC_OK : status;
}

tc_status tc_compact_table(tc_database *database, tc_context *context, uint64_t table, int64_t now,
                           tc_compaction_limits limits, bool *has_run, tc_error *err)
{
    compaction self = {database, context, .id = table};
    tc_file lock;
    *has_run = false;
    TC_TRY(tc_table_lock(database, context, table, TC_LOCK_REWRITE, false, &lock, err));
    if (lock.fd < 0)
        return TC_OK;
    tc_status status = begin(&self, err);
    if (status == TC_OK && self.table)
        status = tc_compaction_pick(self.table, now, limits, &self.arena, &self.job, err);
    if (status == TC_OK)
        status = run_job(&self, err);
    *has_run = status == TC_OK && self.job.count > 0;
    end(&self);
    tc_file_close(&lock);
    return status;
}

/* The places are taken in order, so it ends although writers keep adding runs. */
static tc_status merge_all(tc_database *database, tc_context *context, uint64_t table,
                           tc_bounds_encoding encoding, tc_error *err)
{
    tc_place last;
    for (const tc_place *after = NULL;;) {
        compaction self = {database, context, .id = table};
        tc_status status = begin(&self, err);
        if (status == TC_OK && self.table)
            status =
                tc_compaction_pick_whole(self.table, after, encoding, &self.arena, &self.job, err);
        if (status == TC_OK)
            status = run_job(&self, err);
        if (status == TC_OK && self.job.count > 0 && !self.has_conflict) {
            last = self.job.merges[self.job.count - 1].segments.items[0]->place;
            after = &last;
        }
        end(&self);
        if (status != TC_OK || self.job.count == 0)
            return status;
        /* What this leaves is collected, and any failure reported, when the statement ends. */
        tc_error ignored;
        (void)!tc_database_collect_garbage(database, context, &ignored);
    }
}

tc_status tc_optimize_table(tc_database *database, tc_context *context, uint64_t table,
                            tc_bounds_encoding encoding, tc_error *err)
{
    tc_file lock;
    TC_TRY(tc_table_lock(database, context, table, TC_LOCK_REWRITE, true, &lock, err));
    tc_status status = tc_flush_table(database, context, table, true, err);
    if (status == TC_OK)
        status = merge_all(database, context, table, encoding, err);
    tc_file_close(&lock);
    return status;
}
