/* A rollup is a continuous view of a stored table. New rows reach it as those of a stream do. But
 * states cannot be subtracted, so when rows go, their groups are computed again from the table, and
 * the new states replace the stored ones in the same commit.
 *
 * The groups are found by comparing the table before and after the transaction, so it does not
 * matter which statements made the change. The segments that go and those that come are aggregated
 * apart. A group with the same states in both has only been moved, and one that only comes is
 * added like any new rows. The others have changed.
 *
 * Retention tells the rollup nothing, so a group may count rows that the table no longer has, and
 * computing it again would lose them. Each rollup has a hidden count(*) by which that is found.
 *
 * All this runs under the WAL lock, so no other commit comes between what is read and written. */
#include "stream/rollups/recompute.h"

#include "base/text/names.h"
#include "data/batch/key_table.h"
#include "exec/memory_table.h"
#include "functions/aggregate/combine.h"
#include "plan/aggregate.h"
#include "plan/optimize/scan_condition.h"
#include "store/scan/scan.h"
#include "store/segment/format.h"
#include "stream/rollups/key_filter.h"
#include "stream/rollups/table_diff.h"
#include "stream/views/partial_states.h"

/* Of the states that stay in a memtable. More are flushed, so that they are not logged again. */
#define MOST_LOGGED_STATES 1024

typedef struct {
    uint64_t difference; /* of the checksums of its states that go and come; 0 if it is unchanged */
    int64_t lost_rows;
} group;

typedef struct {
    tc_propagation *propagation;
    tc_bind_context *binding;
    const tc_live_definition *view;
    tc_key_table *keys; /* of the groups that have rows in the segments that go */
    group *groups;      /* by the number of the key */
    size_t count, capacity;
    tc_spool *added;         /* the states of groups that only come */
    tc_spool *fresh, *stale; /* the new and the stored states of the groups that have changed */
    tc_spool *others;        /* the other states of the segment that is being read */
    int64_t sign;            /* of the counts that are being summed */
    tc_builder picked, changed_keys;
    uint32_t ids[TC_BATCH_ROWS], picks[TC_BATCH_ROWS];
} recomputation;

static tc_batch keys_of(const recomputation *self, const tc_batch *states)
{
    return (tc_batch){states->rows, self->view->stored->n_keys, states->columns};
}

static void find_groups(recomputation *self, const tc_batch *states)
{
    const tc_batch keys = keys_of(self, states);
    if (keys.width > 0)
        tc_key_table_find(self->keys, &keys, self->ids);
    for (size_t row = 0; keys.width == 0 && row < keys.rows; row++)
        self->ids[row] = self->count > 0 ? 0 : TC_NO_KEY;
}

static uint64_t checksum_of(const recomputation *self, const tc_batch *states, size_t row)
{
    uint64_t sums[2] = {0};
    for (size_t i = self->view->stored->n_keys; i < states->width; i++) {
        const tc_string *state = tc_vector_at(&states->columns[i], row);
        sums[1] = tc_vector_is_null(&states->columns[i], row)
                      ? 0
                      : tc_checksum(tc_string_bytes(state), tc_string_length(state));
        sums[0] = tc_checksum(sums, sizeof sums);
    }
    return sums[0];
}

static tc_status keep_picks(recomputation *self, const tc_batch *states, size_t count,
                            tc_spool *out, tc_error *err)
{
    TC_TRY(tc_builder_select(&self->picked, states, self->picks, count, err));
    return tc_spool_append(out, 0, &self->picked.batch, err);
}

static tc_status note_gone(void *job, const tc_batch *states, tc_error *err)
{
    recomputation *self = job;
    const tc_batch keys = keys_of(self, states);
    TC_TRY(tc_key_table_add(self->keys, &keys, self->ids, err));
    TC_TRY(tc_grow(self->binding->context.memory, &self->groups, &self->capacity,
                   self->count + keys.rows, sizeof(group), err));
    for (size_t row = 0; row < keys.rows; row++) {
        if (self->ids[row] == self->count)
            self->groups[self->count++] = (group){0};
        self->groups[self->ids[row]].difference += checksum_of(self, states, row);
    }
    return TC_OK;
}

static tc_status note_come(void *job, const tc_batch *states, tc_error *err)
{
    recomputation *self = job;
    size_t count = 0;
    find_groups(self, states);
    for (uint32_t row = 0; row < states->rows; row++) {
        if (self->ids[row] == TC_NO_KEY)
            self->picks[count++] = row;
        else
            self->groups[self->ids[row]].difference -= checksum_of(self, states, row);
    }
    return keep_picks(self, states, count, self->added, err);
}

static bool has_changed(const recomputation *self, uint32_t id)
{
    return id != TC_NO_KEY && self->groups[id].difference != 0;
}

/* Follows find_groups. Keeps the states of the groups that have changed, or of the others. */
static tc_status keep_states(recomputation *self, const tc_batch *states, bool are_changed,
                             tc_spool *out, tc_error *err)
{
    size_t count = 0;
    for (uint32_t row = 0; row < states->rows; row++)
        if (has_changed(self, self->ids[row]) == are_changed)
            self->picks[count++] = row;
    return keep_picks(self, states, count, out, err);
}

static tc_status keep_fresh(void *job, const tc_batch *states, tc_error *err)
{
    recomputation *self = job;
    find_groups(self, states);
    return keep_states(self, states, true, self->fresh, err);
}

static tc_status divide_stored(void *job, const tc_batch *states, tc_error *err)
{
    recomputation *self = job;
    find_groups(self, states);
    TC_TRY(keep_states(self, states, true, self->stale, err));
    return keep_states(self, states, false, self->others, err);
}

static tc_status list_changed(recomputation *self)
{
    for (uint32_t id = 0; id < self->count; id++)
        if (has_changed(self, id))
            TC_TRY(tc_builder_append(&self->changed_keys, tc_key_table_keys(self->keys), id, 1,
                                     self->binding->err));
    return TC_OK;
}

/* Takes the source, which may be NULL. */
static tc_status visit(recomputation *self, tc_source *states, tc_rows_visitor visitor)
{
    const tc_status status =
        states ? tc_source_visit(&self->binding->context, states, visitor, self, self->binding->err)
               : TC_OK;
    tc_source_destroy(states);
    return status;
}

static tc_status compute_fresh(recomputation *self, const tc_stored_table *table,
                               const tc_expr *filter)
{
    tc_bind_context *binding = self->binding;
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    tc_stream_input input = {.rows = tc_plan_scan_all(maker, &table->table)};
    tc_view_shape shape;
    tc_source *states;
    if (!input.rows)
        return binding->err->status;
    TC_TRY(tc_view_bind_again(binding, self->view, &input, &shape));
    const tc_plan *rows = shape.partial->inputs[0];
    /* The NULL key of a grouping set stands for all values. */
    if (shape.partial->aggregate.set_count == 0)
        rows = tc_plan_filter(maker, rows, filter);
    TC_TRY(tc_view_open_states(binding, shape.partial, rows, &states));
    return visit(self, states, keep_fresh);
}

/* Reads the source, which it takes, into `stale` and a new `others`. */
static tc_status divide(recomputation *self, tc_source *states, bool *has_stale)
{
    const uint64_t before = tc_spool_rows(self->stale);
    tc_spool_destroy(self->others);
    self->others = NULL;
    const tc_status status = tc_spool_create(&self->binding->context, &self->view->merging->schema,
                                             &self->others, self->binding->err);
    if (status != TC_OK) {
        tc_source_destroy(states);
        return status;
    }
    TC_TRY(visit(self, states, divide_stored));
    tc_spool_seal(self->others);
    tc_spool_seal(self->stale);
    *has_stale = tc_spool_rows(self->stale) > before;
    return TC_OK;
}

static tc_status load_others(recomputation *self, const tc_stored_table *table,
                             tc_load_options options)
{
    tc_error *err = self->binding->err;
    tc_source *states;
    options.moves_rows = true;
    TC_TRY(tc_spool_open(self->others, 0, tc_spool_rows(self->others), false, &states, err));
    const tc_status status = tc_write_txn_load(self->propagation->txn, table->id,
                                               &table->definition, states, &options, err);
    tc_source_destroy(states);
    return status;
}

static tc_status purge_segment(recomputation *self, const tc_stored_table *table,
                               const tc_segment_entry *segment)
{
    tc_bind_context *binding = self->binding;
    tc_source *states;
    bool has_stale;
    TC_TRY(tc_stored_scan_segments(table, &binding->context, (tc_segment_list){&segment, 1},
                                   &states, binding->err));
    TC_TRY(divide(self, states, &has_stale));
    if (!has_stale)
        return TC_OK;
    TC_TRY(tc_write_txn_drop_segment(self->propagation->txn, table->id, segment, binding->err));
    return load_others(self, table,
                       (tc_load_options){.rank = segment->rank,
                                         .run = segment->run,
                                         .written = segment->written,
                                         .sequence = segment->sequence});
}

static tc_status purge_memtable(recomputation *self, const tc_stored_table *table)
{
    tc_bind_context *binding = self->binding;
    const tc_memtable_size size = tc_memtable_size_of(table->memtable);
    tc_source *states;
    bool has_stale;
    TC_TRY(tc_memtable_open(table->memtable, binding->context.memory, &table->table.schema,
                            INT64_MIN, &states, binding->err));
    TC_TRY(divide(self, states, &has_stale));
    if (!has_stale)
        return TC_OK;
    TC_TRY(tc_write_txn_mark_flushed(self->propagation->txn, table->id, size.newest_generation,
                                     size.rows, binding->err));
    return tc_spool_rows(self->others) > MOST_LOGGED_STATES
               ? load_others(self, table, (tc_load_options){0})
               : tc_propagation_write_states(self->propagation, self->view, self->others);
}

/* A flush or a compaction that has read these states will meet a conflict, and start again. */
static tc_status remove_stale(recomputation *self, const tc_expr *filter)
{
    tc_bind_context *binding = self->binding;
    const tc_plan *scan = tc_bind_context_scan(binding, self->view->stored->state_table);
    const tc_condition *condition =
        scan ? tc_scan_condition(tc_bind_context_maker(binding), scan, filter) : NULL;
    if (!condition)
        return binding->err->status;
    const tc_stored_table *table = tc_stored_table_of(scan->scan.table);
    tc_stored_table files = *table;
    tc_segment_list segments;
    files.memtable = NULL;
    TC_TRY(tc_stored_table_select(&files, condition, &binding->arena, &segments, binding->err));
    for (size_t i = 0; i < segments.count; i++)
        TC_TRY(purge_segment(self, table, segments.items[i]));
    return purge_memtable(self, table);
}

static tc_status add_counts(void *job, const tc_batch *counts, tc_error *err)
{
    recomputation *self = job;
    const int64_t *rows = counts->columns[counts->width - 1].values;
    (void)err;
    find_groups(self, counts);
    for (size_t row = 0; row < counts->rows; row++)
        if (has_changed(self, self->ids[row]))
            self->groups[self->ids[row]].lost_rows += self->sign * rows[row];
    return TC_OK;
}

static tc_status count_rows(recomputation *self, tc_spool *states, int64_t sign)
{
    tc_bind_context *binding = self->binding;
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const Tercet__StreamDefinition *stored = self->view->stored;
    tc_sort_key *argument = tc_bind_context_array(binding, 1, tc_sort_key);
    const tc_aggregate_call call = {
        tc_combiner_make(&self->view->merging->aggregate.calls[stored->row_count_call], false,
                         maker.arena, maker.err),
        argument, .argument_count = 1, .filter = TC_NO_FILTER};
    if (!argument || !call.function)
        return TC_ERR_MEMORY;
    argument->column = (uint32_t)stored->n_keys + (uint32_t)stored->row_count_call;
    const tc_plan *scan =
        tc_plan_scan_stream(maker, stored->name, self->view->merging->schema, states);
    tc_spool *counts = tc_bind_context_run(
        binding,
        tc_plan_aggregate(maker, scan,
                          (tc_aggregation){stored->n_keys, .calls = &call, .call_count = 1}));
    self->sign = sign;
    return counts ? tc_spool_visit(&binding->context, counts, add_counts, self, binding->err)
                  : binding->err->status;
}

/* Before the change, the table had a group's fresh rows and those that go, less those that come. */
static tc_status find_loss(recomputation *self, tc_spool *gone, tc_spool *come, bool *out)
{
    TC_TRY(count_rows(self, self->stale, 1));
    TC_TRY(count_rows(self, self->fresh, -1));
    TC_TRY(count_rows(self, gone, -1));
    TC_TRY(count_rows(self, come, 1));
    for (size_t i = 0; i < self->count; i++)
        *out |= self->groups[i].lost_rows > 0;
    return TC_OK;
}

/* One transaction's change of a table. */
typedef struct {
    const tc_stored_table *after;
    tc_table_diff diff;
    int64_t expired_at;
} table_change;

static tc_status aggregate(recomputation *self, const tc_plan *rows, tc_rows_visitor visitor,
                           tc_spool **out)
{
    tc_bind_context *binding = self->binding;
    tc_view_shape shape;
    TC_TRY(tc_view_bind_again(binding, self->view, &(tc_stream_input){.rows = rows}, &shape));
    if (!(*out = tc_view_collect_states(binding, shape.partial)))
        return binding->err->status;
    return tc_spool_visit(&binding->context, *out, visitor, self, binding->err);
}

static tc_status prepare(recomputation *self)
{
    tc_bind_context *binding = self->binding;
    tc_memory *memory = binding->context.memory;
    const tc_schema *schema = &self->view->merging->schema;
    const tc_schema keys = {self->view->stored->n_keys, schema->fields};
    if (!(self->added = tc_bind_context_spool(binding, schema)) ||
        !(self->fresh = tc_bind_context_spool(binding, schema)) ||
        !(self->stale = tc_bind_context_spool(binding, schema)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->picked, memory, schema, binding->err));
    TC_TRY(tc_builder_init(&self->changed_keys, memory, &keys, binding->err));
    return tc_key_table_create(memory, &keys, &self->keys, binding->err);
}

static tc_status recompute(recomputation *self, const table_change *change, bool *has_loss)
{
    const Tercet__StreamDefinition *stored = self->view->stored;
    const bool may_have_loss = change->expired_at > stored->created;
    tc_spool *gone, *come;
    if (!may_have_loss && tc_stored_table_rows(change->after) == 0)
        return tc_write_txn_drop_range(self->propagation->txn, stored->state_table, NULL, false,
                                       self->binding->err);
    TC_TRY(prepare(self));
    TC_TRY(aggregate(self, change->diff.gone, note_gone, &gone));
    TC_TRY(aggregate(self, change->diff.come, note_come, &come));
    TC_TRY(list_changed(self));
    if (self->changed_keys.batch.rows > 0) {
        const tc_expr *filter = tc_key_filter(self->binding, &self->changed_keys.batch);
        TC_TRY(filter ? compute_fresh(self, change->after, filter) : self->binding->err->status);
        TC_TRY(remove_stale(self, filter));
    }
    tc_spool_seal(self->fresh);
    tc_spool_seal(self->stale);
    tc_spool_seal(self->added);
    if (may_have_loss)
        TC_TRY(find_loss(self, gone, come, has_loss));
    TC_TRY(tc_propagation_write_states(self->propagation, self->view, self->fresh));
    return tc_propagation_write_states(self->propagation, self->view, self->added);
}

static tc_status recompute_view(tc_propagation *propagation, const tc_live_definition *view,
                                const table_change *change)
{
    tc_bind_context *binding = &propagation->binding;
    recomputation *self = tc_alloc_zeroed(binding->context.memory, 1, sizeof *self, binding->err);
    bool has_loss = false;
    if (!self)
        return TC_ERR_MEMORY;
    self->propagation = propagation;
    self->binding = binding;
    self->view = view;
    const tc_status status = recompute(self, change, &has_loss);
    tc_key_table_destroy(self->keys);
    tc_free(self->groups);
    tc_spool_destroy(self->others);
    tc_builder_release(&self->picked);
    tc_builder_release(&self->changed_keys);
    tc_free(self);
    if (status != TC_OK || !has_loss)
        return tc_blame_definition(view->stored, status, binding->err);
    tc_error_set_as(binding->err, TC_ERR_QUERY, TC_SQLSTATE_OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "cannot change these rows of \"%s\": the continuous view \"%s\" groups them "
                    "with rows that retention has dropped",
                    view->stored->source, view->stored->name);
    tc_error_hint(binding->err, "change only rows whose groups are whole, or drop the view first");
    return TC_ERR_QUERY;
}

static tc_status recompute_all(tc_propagation *propagation, const tc_table_version *table,
                               tc_snapshot *overlay)
{
    tc_bind_context *binding = &propagation->binding;
    tc_stored_table *before, *after;
    TC_TRY(tc_snapshot_table_by_id(binding->snapshot, table->id, &before, binding->err));
    TC_TRY(tc_snapshot_table_by_id(overlay, table->id, &after, binding->err));
    table_change change = {after, .expired_at = table->expired_at};
    TC_TRY(tc_table_diff_of(binding, before, after, &change.diff));
    binding->context.threads = propagation->threads;
    for (size_t i = 0; i < binding->definitions->count; i++) {
        const tc_live_definition *view = binding->definitions->items[i];
        if (view->stored->follows_table && tc_names_match(view->stored->source, before->table.name))
            TC_TRY(recompute_view(propagation, view, &change));
    }
    return TC_OK;
}

tc_status tc_rollups_recompute(tc_propagation *propagation, const tc_table_version *table)
{
    tc_snapshot *overlay;
    TC_TRY(tc_write_txn_overlay(propagation->txn, propagation->binding.snapshot, &overlay,
                                propagation->binding.err));
    const tc_status status = recompute_all(propagation, table, overlay);
    tc_snapshot_release(overlay);
    return status;
}
