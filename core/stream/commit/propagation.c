/* Delta propagation. New rows are queued in a channel named after their stream or table. The
 * definitions are then visited in dependency order, so each runs at most once, over all its new
 * input. A transform runs its query, and passes the result to its output function and its own
 * channel. A view aggregates the rows into partial states, which are added to its table of states;
 * if something reads the view's output stream, the old and new rows are queued for that too.
 *
 * All this runs under the WAL lock, and reads the database as it was before the commit. The states
 * and the rows for stored tables are appended to memtables or, if there are many, loaded. */
#include "stream/commit/propagation.h"

#include "base/memory_gate.h"
#include "base/os/clock.h"
#include "base/text/names.h"
#include "exec/memory_table.h"
#include "store/catalog/state_table.h"
#include "stream/commit/keyed_rows.h"
#include "stream/commit/loaded_rows.h"
#include "stream/commit/memtable_rows.h"
#include "stream/commit/plan_cache.h"
#include "stream/graph.h"
#include "stream/rollups/recompute.h"
#include "stream/rollups/rules.h"
#include "stream/views/partial_states.h"
#include "stream/views/state_lookup.h"
#include "stream/views/view_rows.h"

/* Fewer rows are not worth starting threads for. */
#define MANY_ROWS 32768
/* More rows than this, or than fill this share of the budget, go straight into segments. */
#define MOST_APPENDED_ROWS 65536
#define APPEND_SHARE 32

/* The new rows of a stream, an output stream or a followed table. */
typedef struct tc_channel {
    const char *name;
    const tc_plan **parts;
    size_t count;
    struct tc_channel *next;
} channel;

/* States that a view's cache lacks until the commit is certain. */
typedef struct tc_added_states {
    tc_live_definition *view;
    tc_spool *states;
    struct tc_added_states *next;
} added_states;

static channel *find_channel(const tc_propagation *propagation, const char *name)
{
    channel *found = propagation->channels;
    while (found && !tc_names_match(found->name, name))
        found = found->next;
    return found;
}

tc_status tc_propagation_offer(tc_propagation *propagation, const char *name, const tc_plan *rows,
                               uint64_t count)
{
    tc_bind_context *binding = &propagation->binding;
    if (!rows)
        return binding->err->status;
    if (count == 0)
        return TC_OK;
    if (count >= MANY_ROWS)
        binding->context.threads = propagation->threads;
    channel *own = find_channel(propagation, name);
    if (!own) {
        if (!(own = tc_bind_context_array(binding, 1, channel)))
            return TC_ERR_MEMORY;
        *own = (channel){name, .next = propagation->channels};
        propagation->channels = own;
    }
    if ((own->count & (own->count - 1)) == 0) {
        const tc_plan **parts = tc_bind_context_array(binding, 2 * own->count + 1, const tc_plan *);
        if (!parts)
            return TC_ERR_MEMORY;
        for (size_t i = 0; i < own->count; i++)
            parts[i] = own->parts[i];
        own->parts = parts;
    }
    own->parts[own->count++] = rows;
    return TC_OK;
}

/* Adds the arrival time to the rows that lack one. */
static tc_status offer_stamped(tc_propagation *propagation, const tc_live_definition *stream,
                               tc_spool *rows)
{
    tc_bind_context *binding = &propagation->binding;
    const char *name = stream->stored->name;
    if (!tc_find_reader(binding->definitions, name))
        return TC_OK;
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    const tc_schema *given = tc_spool_schema(rows);
    const tc_schema *schema = tc_bind_context_schema(binding, &stream->columns, true);
    const tc_expr **columns = schema ? tc_plan_columns(maker, schema) : NULL;
    const tc_expr *now = tc_expr_constant(
        maker, &(tc_value){TC_TYPE(TIMESTAMPTZ), .as.int64 = binding->context.now});
    if (!columns || !now)
        return TC_ERR_MEMORY;
    const tc_expr **last = &columns[schema->count - 1];
    if (given->count < schema->count)
        *last = now;
    else if (stream->columns.count < schema->count &&
             !(*last = tc_expr_form(maker, TC_EXPR_COALESCE, (const tc_expr *[]){*last, now}, 2)))
        return binding->err->status;
    const tc_plan *scan = tc_plan_scan_stream(maker, name, *given, rows);
    return tc_propagation_offer(
        propagation, name, tc_plan_project(maker, scan, schema->fields, columns, schema->count),
        tc_spool_rows(rows));
}

static bool suits_memtable(const tc_propagation *propagation, const tc_schema *schema,
                           uint64_t rows)
{
    return rows <= MOST_APPENDED_ROWS &&
           rows * tc_schema_row_bytes(schema) <=
               tc_memory_ceiling(propagation->binding.streams->memory) / APPEND_SHARE;
}

static tc_status write_rows(tc_propagation *propagation, uint64_t id,
                            const tc_table_definition *table, tc_spool *rows)
{
    tc_bind_context *binding = &propagation->binding;
    const uint64_t count = tc_spool_rows(rows);
    if (suits_memtable(propagation, &table->schema, count))
        return tc_append_to_memtable(&binding->context, propagation->txn, id, rows, binding->err);
    tc_source *source;
    TC_TRY(tc_spool_open(rows, 0, count, false, &source, binding->err));
    /* The steps of a window may fall into any number of partitions. */
    const tc_load_options options = {.moves_rows = table->holds_states};
    const tc_status status =
        tc_write_txn_load(propagation->txn, id, table, source, &options, binding->err);
    tc_source_destroy(source);
    return status;
}

tc_status tc_propagation_write_states(tc_propagation *propagation, const tc_live_definition *view,
                                      tc_spool *states)
{
    tc_bind_context *binding = &propagation->binding;
    const uint64_t id = view->stored->state_table;
    const tc_table_version *table = tc_version_table(tc_snapshot_version(binding->snapshot), id);
    tc_table_definition created;
    if (!states)
        return binding->err->status;
    if (!table)
        TC_TRY(tc_state_table_define(view->stored, &binding->arena, &created, binding->err));
    return write_rows(propagation, id, table ? &table->shared->definition : &created, states);
}

static tc_status insert_into_table(tc_propagation *propagation, const tc_table_version *table,
                                   tc_spool *rows)
{
    tc_bind_context *binding = &propagation->binding;
    const tc_table_definition *definition = &table->shared->definition;
    if (definition->key_count > 0 &&
        suits_memtable(propagation, &definition->schema, tc_spool_rows(rows))) {
        TC_TRY(tc_keyed_rows_hold(propagation, table, rows));
    } else {
        /* Rows that are written under the lock were in no earlier check. */
        propagation->keys_checked.is_set &= definition->key_count == 0;
        TC_TRY(write_rows(propagation, table->id, definition, rows));
    }
    if (!tc_find_reader(binding->definitions, definition->name))
        return TC_OK;
    return tc_propagation_offer(propagation, definition->name,
                                tc_plan_scan_stream(tc_bind_context_maker(binding),
                                                    definition->name, definition->schema, rows),
                                tc_spool_rows(rows));
}

static bool fits_stream(const tc_schema *given, const tc_schema *own)
{
    const bool has_arrival =
        given->count == own->count + 1 && given->fields[own->count].type.id == TC_TYPE_TIMESTAMPTZ;
    return tc_schema_has_types(&(tc_schema){given->count - has_arrival, given->fields}, own);
}

/* Whether the table has the rows' columns, and after them only some that were added since. */
static bool fits_table(const tc_schema *given, const tc_table_definition *table)
{
    bool fits = given->count <= table->schema.count;
    for (size_t i = 0; fits && i < table->schema.count; i++)
        fits = i < given->count ? tc_type_equal(given->fields[i].type, table->schema.fields[i].type)
                                : tc_definition_column(table, i).was_added;
    return fits;
}

/* Rows that were made before an ADD COLUMN get the value that all older rows have. */
static tc_spool *widen(tc_bind_context *binding, const tc_table_definition *table, tc_spool *rows)
{
    const tc_schema *given = tc_spool_schema(rows), *wanted = &table->schema;
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    if (given->count == wanted->count)
        return rows;
    const tc_expr **columns = tc_plan_columns(maker, wanted);
    if (!columns)
        return NULL;
    for (size_t i = given->count; i < wanted->count; i++)
        if (!(columns[i] = tc_expr_constant(maker, &table->columns[i].missing)))
            return NULL;
    const tc_plan *scan = tc_plan_scan_stream(maker, table->name, *given, rows);
    return tc_bind_context_run(
        binding, tc_plan_project(maker, scan, wanted->fields, columns, wanted->count));
}

tc_status tc_propagation_insert(tc_propagation *propagation, const char *name, tc_spool *rows)
{
    const tc_live_definition *stream = tc_find_definition(propagation->binding.definitions, name);
    const tc_schema *given = tc_spool_schema(rows);
    const tc_table_version *table =
        tc_version_find_table(tc_snapshot_version(propagation->binding.snapshot), name);
    if (stream && stream->stored->kind == TC_LIVE_STREAM && fits_stream(given, &stream->columns))
        return offer_stamped(propagation, stream, rows);
    if (!table || !fits_table(given, &table->shared->definition))
        return tc_fail_dropped(name, propagation->binding.err);
    if (tc_spool_rows(rows) == 0)
        return TC_OK;
    rows = widen(&propagation->binding, &table->shared->definition, rows);
    return rows ? insert_into_table(propagation, table, rows) : propagation->binding.err->status;
}

static tc_status publish(tc_propagation *propagation, const Tercet__StreamDefinition *transform,
                         tc_spool *rows)
{
    tc_bind_context *binding = &propagation->binding;
    if (!tc_publisher_allows(binding->streams->publisher, transform->address)) {
        tc_context_notice(&binding->context,
                          "the rows of \"%s\" are not published: that needs --publish %s",
                          transform->name, transform->address);
        return TC_OK;
    }
    tc_publication *added = tc_bind_context_array(binding, 1, tc_publication);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (tc_publication){transform->address, transform->name, rows, NULL};
    *propagation->last_publication = added;
    propagation->last_publication = &added->next;
    return TC_OK;
}

/* An output function is bound to its tables as they were before the commit. */
static tc_status check_target_unchanged(tc_propagation *propagation, const char *name)
{
    const tc_snapshot *before = propagation->binding.snapshot;
    const tc_table_version *old = tc_version_find_table(tc_snapshot_version(before), name);
    tc_error *err = propagation->binding.err;
    tc_snapshot *after;
    if (!old || !propagation->may_redefine || !tc_write_txn_touches(propagation->txn, old->id))
        return TC_OK;
    TC_TRY(tc_write_txn_overlay(propagation->txn, before, &after, err));
    const tc_table_version *new = tc_version_table(tc_snapshot_version(after), old->id);
    const bool is_same = new &&tc_shared_definitions_equal(old->shared, new->shared);
    tc_snapshot_release(after);
    if (is_same)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "one transaction cannot both change the definition of \"%s\" and fill it "
                    "through an output function",
                    name);
    tc_error_hint(err, "commit between the two");
    return TC_ERR_QUERY;
}

static tc_status run_inserts(tc_propagation *propagation, const tc_output_insert *insert,
                             tc_spool *rows)
{
    tc_bind_context *binding = &propagation->binding;
    for (; insert; insert = insert->next) {
        TC_TRY(check_target_unchanged(propagation, insert->target));
        tc_spool *inserted =
            insert->rows ? tc_bind_context_run(
                               binding, tc_fill_with_spools(binding, insert->rows, rows, NULL))
                         : rows;
        TC_TRY(inserted ? tc_propagation_insert(propagation, insert->target, inserted)
                        : binding->err->status);
    }
    return TC_OK;
}

static tc_status run_transform(tc_propagation *propagation, const tc_live_definition *transform,
                               const tc_bound_query *bound, const tc_plan *input)
{
    tc_bind_context *binding = &propagation->binding;
    const Tercet__StreamDefinition *stored = transform->stored;
    tc_spool *rows = tc_bind_context_run(binding, tc_fill(binding, bound->rows, input, NULL));
    if (!rows)
        return binding->err->status;
    if (tc_spool_rows(rows) == 0)
        return TC_OK;
    TC_TRY(offer_stamped(propagation, transform, rows));
    if (stored->address)
        return publish(propagation, stored, rows);
    const tc_live_definition *function =
        stored->function ? tc_find_output_function(binding->definitions, stored->function) : NULL;
    const tc_status status = run_inserts(propagation, bound->inserts, rows);
    return function ? tc_blame_definition(function->stored, status, binding->err) : status;
}

typedef struct {
    tc_propagation *propagation;
    const tc_live_definition *view;
    bool keeps_all; /* in the spool, for the output stream */
    uint64_t rows;
    tc_spool *spool;
} state_sink;

/* States that nothing else needs skip the spool, while they are few. */
static tc_status add_states(void *job, const tc_batch *states, tc_error *err)
{
    state_sink *self = job;
    const tc_schema *schema = &self->view->merging->schema;
    self->rows += states->rows;
    if (!self->keeps_all && suits_memtable(self->propagation, schema, self->rows))
        return tc_write_txn_append(self->propagation->txn, self->view->stored->state_table, states,
                                   err);
    if (!self->spool && !(self->spool = tc_bind_context_spool(&self->propagation->binding, schema)))
        return TC_ERR_MEMORY;
    return tc_spool_append(self->spool, 0, states, err);
}

static tc_status offer_changes(tc_propagation *propagation, tc_live_definition *view,
                               const tc_bound_query *bound, tc_spool *states)
{
    tc_bind_context *binding = &propagation->binding;
    tc_spool *others = NULL;
    if (tc_view_changes_need_others(&bound->shape)) {
        added_states *added = tc_bind_context_array(binding, 1, added_states);
        if (!added || !(others = tc_view_look_up(binding, view, states)))
            return binding->err->status;
        *added = (added_states){view, states, propagation->added_states};
        propagation->added_states = added;
    }
    return tc_propagation_offer(propagation, view->stored->name,
                                tc_fill_with_spools(binding, bound->changes, states, others),
                                tc_spool_rows(states));
}

static tc_status run_view(tc_propagation *propagation, tc_live_definition *view,
                          const tc_bound_query *bound, const tc_plan *input)
{
    tc_bind_context *binding = &propagation->binding;
    tc_source *source;
    TC_TRY(tc_view_open_states(binding, bound->shape.partial,
                               tc_fill(binding, bound->rows, input, NULL), &source));
    if (!source)
        return TC_OK;
    state_sink sink = {propagation, view, .keeps_all = bound->changes != NULL};
    const tc_status status =
        tc_source_visit(&binding->context, source, add_states, &sink, binding->err);
    tc_source_destroy(source);
    if (status != TC_OK || !sink.spool)
        return status;
    tc_spool_seal(sink.spool);
    TC_TRY(tc_propagation_write_states(propagation, view, sink.spool));
    return bound->changes ? offer_changes(propagation, view, bound, sink.spool) : TC_OK;
}

tc_status tc_propagation_feed(tc_propagation *propagation, tc_live_definition *reader,
                              const tc_plan *rows)
{
    tc_error *err = propagation->binding.err;
    const tc_bound_query *bound;
    if (!rows)
        return err->status;
    tc_status status = tc_plan_cache_get(&propagation->binding, reader, &rows->schema, &bound);
    if (status == TC_OK)
        status = reader->merging ? run_view(propagation, reader, bound, rows)
                                 : run_transform(propagation, reader, bound, rows);
    return tc_blame_definition(reader->stored, status, err);
}

static tc_status run_readers(tc_propagation *propagation)
{
    const tc_definition_set *definitions = propagation->binding.definitions;
    for (size_t i = 0; propagation->channels && i < definitions->count; i++) {
        tc_live_definition *reader = definitions->items[i];
        const char *source = reader->stored->source;
        const channel *input =
            source && reader->is_active ? find_channel(propagation, source) : NULL;
        if (input)
            TC_TRY(tc_propagation_feed(
                propagation, reader,
                input->count == 1 ? input->parts[0]
                                  : tc_plan_union(tc_bind_context_maker(&propagation->binding),
                                                  input->parts, input->count)));
    }
    return TC_OK;
}

/* Of what the transaction did before it took the lock. */
static tc_status tell_followers(tc_propagation *propagation)
{
    const tc_definition_set *definitions = propagation->binding.definitions;
    const tc_version *version = tc_snapshot_version(propagation->binding.snapshot);
    for (size_t i = 0; i < definitions->count; i++) {
        const Tercet__StreamDefinition *reader = definitions->items[i]->stored;
        const tc_table_version *table =
            reader->follows ? tc_version_find_table(version, reader->source) : NULL;
        const unsigned effects = table ? tc_write_txn_effects(propagation->txn, table->id) : 0;
        if (!(effects & TC_TXN_DROPS)) /* else its followers go too */
            TC_TRY(tc_check_removal(definitions, reader, effects, propagation->binding.err));
    }
    for (size_t i = 0; definitions->count > 0 && i < version->table_count; i++) {
        const tc_table_version *table = version->tables[i];
        const tc_table_definition *definition = &table->shared->definition;
        if (definition->holds_states || !tc_find_reader(definitions, definition->name))
            continue;
        const unsigned effects = tc_write_txn_effects(propagation->txn, table->id);
        if (effects & TC_TXN_DROPS)
            continue;
        if (effects & TC_TXN_REMOVES)
            TC_TRY(tc_rollups_recompute(propagation, table));
        else if (effects & TC_TXN_LOADS)
            TC_TRY(tc_offer_loaded_rows(propagation, table));
    }
    return TC_OK;
}

typedef struct {
    tc_streams *streams;
    const tc_context *context;
    tc_commit_job *job;
    tc_keys_checked keys_checked; /* before the lock was taken */
    tc_propagation propagation;
    bool has_place;
    uint64_t place; /* in the publisher's queue */
} commit;

static tc_status run_locked(void *hook, tc_snapshot *latest, tc_write_txn *txn, tc_error *err)
{
    commit *self = hook;
    tc_propagation *propagation = &self->propagation;
    tc_context *context = &propagation->binding.context;
    *propagation = (tc_propagation){.txn = txn,
                                    .may_redefine = self->job->txn != NULL,
                                    .threads = self->context->threads,
                                    .keys_checked = self->keys_checked,
                                    .last_publication = &propagation->publications};
    TC_TRY(tc_bind_context_init(&propagation->binding, self->streams, latest, self->context, err));
    context->transaction_start = context->now = tc_clock_wall();
    context->threads = 1;
    if (self->job->txn)
        TC_TRY(tell_followers(propagation));
    TC_TRY(self->job->run(self->job->self, propagation));
    TC_TRY(run_readers(propagation));
    TC_TRY(tc_keyed_rows_finish(propagation));
    TC_TRY(tc_context_check(context, err));
    if ((self->has_place = propagation->publications != NULL))
        self->place = tc_publisher_queue(self->streams->publisher);
    return TC_OK;
}

static void finish_locked(void *hook, bool is_appended)
{
    commit *self = hook;
    tc_bind_context *binding = &self->propagation.binding;
    self->job->is_appended = is_appended;
    binding->context.cancelled = NULL;
    binding->context.deadline = 0;
    binding->context.zone = NULL;
    for (const added_states *at = self->propagation.added_states; is_appended && at; at = at->next)
        tc_view_note_committed(binding, at->view, at->states);
}

static tc_status check_keys_ahead(commit *self, tc_context *context, tc_error *err)
{
    tc_snapshot *snapshot;
    TC_TRY(tc_snapshot_take(self->streams->database, context, &snapshot, err));
    const tc_status status =
        tc_check_keys(context, snapshot, self->job->txn, &self->keys_checked, err);
    tc_snapshot_release(snapshot);
    return status;
}

tc_status tc_propagate(tc_streams *streams, tc_context *context, tc_commit_job *job, tc_error *err)
{
    commit self = {streams, context, .job = job};
    tc_propagation *propagation = &self.propagation;
    tc_write_txn *own = NULL;
    if (job->txn)
        TC_TRY(check_keys_ahead(&self, context, err));
    else
        TC_TRY(tc_write_txn_begin(streams->database, context, TC_BOUNDS_BINARY, &own, err));
    const tc_status status = tc_write_txn_commit(
        own ? own : job->txn, &(tc_commit_hook){run_locked, &self, finish_locked}, err);
    if (self.has_place)
        tc_publisher_send(streams->publisher, self.place, &propagation->binding.context,
                          status == TC_OK ? propagation->publications : NULL);
    tc_bind_context_release(&propagation->binding);
    tc_live_definition_destroy(propagation->created);
    tc_write_txn_destroy(own);
    return status;
}
