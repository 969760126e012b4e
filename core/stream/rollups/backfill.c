/* The segments of a snapshot are aggregated without the WAL lock, while writers go on. The commit
 * that creates the view then adds the memtable and the segments that have come since, and later
 * commits find the view. So each row counts once.
 *
 * The table's rewrite lock keeps compaction, UPDATE and DELETE from replacing those segments. If
 * some have gone anyway, or a definition has changed, the commit aggregates the whole table. */
#include "stream/rollups/backfill.h"

#include "exec/memory_table.h"
#include "stream/rollups/table_diff.h"
#include "stream/views/partial_states.h"

static bool have_same_definitions(const tc_snapshot *a, const tc_snapshot *b)
{
    return tc_snapshot_version(a)->schema == tc_snapshot_version(b)->schema;
}

tc_status tc_backfill_begin(tc_backfill *backfill, const tc_bind_context *creating,
                            const tc_context *context, const Tercet__StreamDefinition *view)
{
    tc_bind_context *binding = &backfill->binding;
    tc_database *database = creating->streams->database;
    tc_error *err = creating->err;
    const uint64_t id =
        tc_version_find_table(tc_snapshot_version(creating->snapshot), view->source)->id;
    tc_stored_table *table;
    tc_view_shape shape;
    TC_TRY(tc_table_lock(database, context, id, TC_LOCK_REWRITE, true, &backfill->lock, err));
    TC_TRY(tc_snapshot_take(database, context, &backfill->snapshot, err));
    if (!have_same_definitions(backfill->snapshot, creating->snapshot))
        return TC_OK;
    TC_TRY(tc_bind_context_init(binding, creating->streams, backfill->snapshot, context, err));
    TC_TRY(tc_snapshot_table_by_id(backfill->snapshot, id, &table, err));
    backfill->files = *table;
    backfill->files.memtable = NULL;
    tc_stream_input input = {
        .rows = tc_plan_scan_all(tc_bind_context_maker(binding), &backfill->files.table)};
    if (!input.rows)
        return err->status;
    TC_TRY(tc_view_bind(binding, view, &input, &shape));
    backfill->states = tc_view_collect_states(binding, shape.partial);
    return backfill->states ? TC_OK : tc_blame_definition(view, err->status, err);
}

tc_status tc_backfill_finish(const tc_backfill *backfill, tc_propagation *propagation,
                             tc_live_definition *view)
{
    tc_bind_context *binding = &propagation->binding;
    tc_stored_table *table;
    TC_TRY(tc_bind_context_table(binding, view->stored->source, &table));
    binding->context.threads = propagation->threads;
    if (backfill->states && have_same_definitions(backfill->snapshot, binding->snapshot)) {
        tc_table_diff diff;
        TC_TRY(tc_table_diff_of(binding, &backfill->files, table, &diff));
        if (diff.gone_rows == 0) {
            TC_TRY(tc_propagation_write_states(propagation, view, backfill->states));
            return tc_propagation_feed(propagation, view, diff.come);
        }
    }
    return tc_propagation_feed(propagation, view, tc_bind_context_scan(binding, table->id));
}

void tc_backfill_release(tc_backfill *backfill)
{
    tc_bind_context_release(&backfill->binding);
    tc_snapshot_release(backfill->snapshot);
    tc_file_close(&backfill->lock);
}
