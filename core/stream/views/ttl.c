/* Whether a group has expired may depend on its aggregates, and so on all its states. A purge
 * therefore merges the whole view as of one snapshot, memtable included, and replaces it by the
 * groups that remain. It holds the table's locks, so that no flush or compaction mixes those states
 * with later ones.
 *
 * Writers go on meanwhile. If one adds to a group that the purge found expired, readers may already
 * have seen the group alive again, with its old states. So the commit keeps those. */
#include "stream/views/ttl.h"

#include "data/batch/key_table.h"
#include "exec/execute.h"
#include "exec/memory_table.h"
#include "plan/optimize/pushdown.h"
#include "store/scan/scan.h"
#include "stream/commit/propagation.h"
#include "stream/views/view_rows.h"

/* Groups that nothing can bring back only take room. In a view with more states than this, they
 * wait until they are this share of it. */
#define SMALL_VIEW_ROWS 65536
#define EXPIRED_SHARE 8

/* The keys and states of the groups that have expired, or of the others. Accepts NULL. */
static const tc_plan *pick_groups(tc_expr_maker maker, const tc_plan *judged, bool are_expired)
{
    const tc_expr **columns = judged ? tc_plan_columns(maker, &judged->schema) : NULL;
    if (!columns)
        return NULL;
    const size_t width = judged->schema.count - 1;
    const tc_expr *test = columns[width];
    if (!are_expired) {
        test = tc_expr_call(maker, "IS TRUE", &test, 1);
        test = tc_expr_call(maker, "NOT", &test, 1);
    }
    return tc_plan_project(maker, tc_plan_filter(maker, judged, test), judged->schema.fields,
                           columns, width);
}

tc_status tc_ttl_is_due(tc_bind_context *binding, const tc_live_definition *view, bool *out)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    tc_stored_table *table;
    bool is_by_keys = false;
    TC_TRY(tc_snapshot_table_by_id(binding->snapshot, view->stored->state_table, &table,
                                   binding->err));
    const uint64_t rows = tc_stored_table_rows(table);
    const tc_plan *expired =
        pick_groups(maker, tc_view_judge_groups(binding, view, &is_by_keys), true);
    if (!expired)
        return binding->err->status;
    TC_TRY(tc_definition_enter(binding, view->stored));
    const bool may_wait = is_by_keys && rows > SMALL_VIEW_ROWS &&
                          !tc_is_source(binding->definitions, view->stored->name);
    const tc_plan *enough =
        tc_plan_limit(maker, tc_plan_project(maker, expired, NULL, (const tc_expr *[]){NULL}, 0),
                      may_wait ? rows / EXPIRED_SHARE : 0, 1);
    const tc_spool *found = tc_bind_context_run(binding, enough);
    *out = found && tc_spool_rows(found) > 0;
    return found ? TC_OK : binding->err->status;
}

typedef struct {
    tc_bind_context binding;
    const tc_live_definition *view;
    tc_write_txn *txn;
    tc_spool *expired; /* NULL if no later row can bring a group back */

    tc_key_table *touched; /* the keys that got states after the snapshot */
    uint32_t *ids;         /* by row of a batch */
    tc_builder picked;
    tc_spool *revived;
} purge;

static tc_status note_touched(void *job, const tc_batch *states, tc_error *err)
{
    purge *self = job;
    return tc_key_table_add(self->touched,
                            &(tc_batch){states->rows, self->view->stored->n_keys, states->columns},
                            self->ids, err);
}

static tc_status visit_touched(purge *self, tc_source *states)
{
    const tc_status status =
        tc_source_visit(&self->binding.context, states, note_touched, self, self->binding.err);
    tc_source_destroy(states);
    return status;
}

static tc_status select_files(tc_bind_context *binding, const tc_stored_table *table,
                              tc_segment_list *out)
{
    tc_stored_table files = *table;
    files.memtable = NULL;
    return tc_stored_table_select(&files, NULL, &binding->arena, out, binding->err);
}

static tc_status find_touched(purge *self, const tc_stored_table *latest)
{
    tc_bind_context *binding = &self->binding;
    const int64_t generation = tc_snapshot_generation(binding->snapshot);
    tc_segment_list segments;
    tc_source *states;
    TC_TRY(tc_memtable_open(latest->memtable, binding->context.memory, &latest->table.schema,
                            generation, &states, binding->err));
    TC_TRY(visit_touched(self, states));
    TC_TRY(select_files(binding, latest, &segments));
    for (size_t i = 0; i < segments.count; i++) {
        if (segments.items[i]->rank <= generation)
            continue;
        TC_TRY(tc_stored_scan_segments(latest, &binding->context,
                                       (tc_segment_list){&segments.items[i], 1}, &states,
                                       binding->err));
        TC_TRY(visit_touched(self, states));
    }
    return TC_OK;
}

static tc_status keep_revived(void *job, const tc_batch *states, tc_error *err)
{
    purge *self = job;
    const tc_batch keys = {states->rows, self->view->stored->n_keys, states->columns};
    size_t count = 0;
    if (keys.width > 0)
        tc_key_table_find(self->touched, &keys, self->ids);
    for (uint32_t row = 0; row < keys.rows; row++)
        if (keys.width == 0 || self->ids[row] != TC_NO_KEY)
            self->ids[count++] = row;
    TC_TRY(tc_builder_select(&self->picked, states, self->ids, count, err));
    return tc_spool_append(self->revived, 0, &self->picked.batch, err);
}

static tc_status revive(void *job, tc_propagation *propagation)
{
    purge *self = job;
    tc_bind_context *binding = &self->binding;
    tc_snapshot *latest = propagation->binding.snapshot;
    const uint64_t id = self->view->stored->state_table;
    const tc_table_version *version = tc_version_table(tc_snapshot_version(latest), id);
    if (!self->expired || !version || version->changed <= tc_snapshot_generation(binding->snapshot))
        return TC_OK;
    const tc_schema *schema = &self->view->merging->schema;
    tc_stored_table *table;
    TC_TRY(tc_snapshot_table_by_id(latest, id, &table, binding->err));
    if (!(self->ids = tc_bind_context_array(binding, TC_BATCH_ROWS, uint32_t)) ||
        !(self->revived = tc_bind_context_spool(binding, schema)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->picked, binding->context.memory, schema, binding->err));
    TC_TRY(tc_key_table_create(binding->context.memory,
                               &(tc_schema){self->view->stored->n_keys, schema->fields},
                               &self->touched, binding->err));
    TC_TRY(find_touched(self, table));
    if (tc_key_table_keys(self->touched)->rows == 0)
        return TC_OK;
    TC_TRY(tc_spool_visit(&binding->context, self->expired, keep_revived, self, binding->err));
    tc_spool_seal(self->revived);
    return tc_propagation_write_states(propagation, self->view, self->revived);
}

static tc_status replace_states(purge *self, const tc_plan *kept)
{
    tc_bind_context *binding = &self->binding;
    tc_error *err = binding->err;
    const uint64_t id = self->view->stored->state_table;
    const int64_t generation = tc_snapshot_generation(binding->snapshot);
    tc_stored_table *table;
    tc_segment_list segments;
    tc_source *states;
    if (!kept || !(kept = tc_plan_push_down(tc_bind_context_maker(binding), kept)))
        return err->status;
    TC_TRY(tc_snapshot_table_by_id(binding->snapshot, id, &table, err));
    TC_TRY(select_files(binding, table, &segments));
    for (size_t i = 0; i < segments.count; i++)
        TC_TRY(tc_write_txn_drop_segment(self->txn, id, segments.items[i], err));
    TC_TRY(tc_write_txn_mark_flushed(self->txn, id, generation,
                                     tc_memtable_rows_through(table->memtable, generation), err));
    TC_TRY(tc_execute_open(&binding->context, kept, NULL, &states, err));
    const tc_status status = tc_write_txn_load(self->txn, id, &table->definition, states,
                                               &(tc_load_options){.rank = generation}, err);
    tc_source_destroy(states);
    return status;
}

static tc_status run_purge(purge *self, tc_context *context)
{
    tc_bind_context *binding = &self->binding;
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    bool is_by_keys = false;
    const tc_plan *judged = tc_view_judge_groups(binding, self->view, &is_by_keys);
    if (!judged)
        return binding->err->status;
    TC_TRY(tc_definition_enter(binding, self->view->stored));
    if (!is_by_keys) {
        tc_spool *groups = tc_bind_context_run(binding, judged);
        judged = groups ? tc_plan_scan_spool(maker, self->view->stored->name, groups) : NULL;
        if (!(self->expired = tc_bind_context_run(binding, pick_groups(maker, judged, true))))
            return binding->err->status;
    }
    TC_TRY(tc_write_txn_begin(binding->streams->database, context, TC_BOUNDS_BINARY, &self->txn,
                              binding->err));
    TC_TRY(replace_states(self, pick_groups(maker, judged, false)));
    return tc_propagate(binding->streams, context, &(tc_commit_job){revive, self, .txn = self->txn},
                        binding->err);
}

static tc_status purge_locked(tc_streams *streams, tc_context *context,
                              const Tercet__StreamDefinition *stored, tc_error *err)
{
    tc_snapshot *snapshot;
    purge self = {0};
    TC_TRY(tc_snapshot_take(streams->database, context, &snapshot, err));
    tc_status status = tc_bind_context_init(&self.binding, streams, snapshot, context, err);
    if (status == TC_OK)
        self.view = tc_find_definition(self.binding.definitions, stored->name);
    if (self.view && self.view->stored->state_table == stored->state_table)
        status = run_purge(&self, context);
    /* A conflict means that the view was dropped. */
    if (status != TC_OK && self.txn && tc_write_txn_conflict(self.txn) != TC_CONFLICT_NONE)
        status = TC_OK;
    tc_write_txn_destroy(self.txn);
    tc_builder_release(&self.picked);
    tc_key_table_destroy(self.touched);
    tc_bind_context_release(&self.binding);
    tc_snapshot_release(snapshot);
    return status;
}

tc_status tc_ttl_purge(tc_streams *streams, tc_context *context,
                       const Tercet__StreamDefinition *view, tc_error *err)
{
    tc_file rewriting = TC_FILE_CLOSED, flushing = TC_FILE_CLOSED;
    tc_status status = tc_table_lock(streams->database, context, view->state_table, TC_LOCK_REWRITE,
                                     true, &rewriting, err);
    if (status == TC_OK)
        status = tc_table_lock(streams->database, context, view->state_table, TC_LOCK_FLUSH, true,
                               &flushing, err);
    if (status == TC_OK)
        status = purge_locked(streams, context, view, err);
    tc_file_close(&flushing);
    tc_file_close(&rewriting);
    return status;
}
