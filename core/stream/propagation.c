/* Delta propagation. New rows are queued in a channel named after their stream or table. The
 * definitions are then visited in dependency order, so each runs at most once, over all its new
 * input. A transform runs its query, and passes the result to its output function and its own
 * channel. A view aggregates the rows into partial states, which become a WAL entry; if
 * something reads the view's output stream, the old and new rows are queued for that too.
 *
 * No view is modified while this runs. Views merge the new states when the finished record is
 * applied, by the same code that replays the WAL. Rows for stored tables go into the record as
 * memtable rows or, if there are many, into segments that commit jointly with it. */
#include "stream/propagation.h"

#include "base/os/clock.h"
#include "base/text/names.h"
#include "exec/aggregate/aggregator.h"
#include "exec/execute.h"
#include "exec/memory_table.h"
#include "plan/optimize/pushdown.h"
#include "store/write/write_buffer.h"
#include "stream/graph.h"
#include "stream/transforms/output_function.h"
#include "stream/views/view_rows.h"
#include "stream/wal/memtable.h"

/* Fewer rows are not worth starting threads for. */
#define MANY_ROWS 32768
/* More rows than this skip the memtables, and go straight into segments. */
#define MOST_LOGGED_ROWS 16384

/* The new rows of a stream, an output stream or a followed table. */
typedef struct tc_channel {
    const char *name;
    const tc_plan **parts;
    size_t count;
    struct tc_channel *next;
} channel;

typedef struct tc_table_write {
    const char *name;
    tc_spool *rows;
    struct tc_table_write *next;
} table_write;

void tc_propagation_begin(tc_propagation *propagation, tc_wal_state *wal_state,
                          tc_database *database, const tc_context *context, tc_error *err)
{
    *propagation = (tc_propagation){.threads = context->threads,
                                    .record.memory = context->memory,
                                    .last_write = &propagation->writes,
                                    .last_publication = &propagation->publications};
    tc_bind_context_init(&propagation->binding, wal_state, database, context, err);
    propagation->binding.context.transaction_start = propagation->binding.context.now =
        tc_clock_wall();
    propagation->binding.context.threads = 1;
    tc_wal_record_start(&propagation->record);
}

void tc_propagation_end(tc_propagation *propagation, tc_status status)
{
    tc_context *context = &propagation->binding.context;
    context->cancelled = NULL;
    context->deadline = 0;
    context->zone = NULL;
    if (propagation->has_place)
        tc_publisher_send(propagation->binding.wal_state->publisher, propagation->place, context,
                          status == TC_OK ? propagation->publications : NULL);
    tc_buffer_release(&propagation->record);
    tc_bind_context_release(&propagation->binding);
}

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
    if (!tc_wal_state_find_reader(binding->wal_state, name))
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

static tc_status find_table(tc_propagation *propagation, const char *name,
                            const tc_table_definition **out)
{
    const tc_memtable *memtable = tc_wal_state_find_memtable(propagation->binding.wal_state, name);
    tc_stored_table *table = NULL;
    if (!memtable)
        TC_TRY(tc_bind_context_table(&propagation->binding, name, &table));
    *out = memtable ? &memtable->definition : table ? &table->definition : NULL;
    return TC_OK;
}

tc_status tc_propagation_find_target(tc_propagation *propagation, const char *name,
                                     const tc_schema **out, bool *is_stream)
{
    const tc_live_definition *named = tc_wal_state_find(propagation->binding.wal_state, name);
    const tc_table_definition *table = NULL;
    *is_stream = named && named->stored->kind == TC_LIVE_STREAM;
    if (!named)
        TC_TRY(find_table(propagation, name, &table));
    *out = NULL;
    if (!*is_stream && !table)
        return TC_OK;
    *out = tc_bind_context_schema(&propagation->binding, table ? &table->schema : &named->columns,
                                  false);
    return *out ? TC_OK : TC_ERR_MEMORY;
}

static tc_status try_buffering(void *buffer, const tc_batch *rows, tc_error *err)
{
    TC_TRY(tc_write_buffer_add(buffer, 0, rows, err));
    return tc_write_buffer_drop(buffer, ((tc_write_buffer *)buffer)->run_count, err);
}

/* Checks NOT NULL and the partitions now, because a later flush must not refuse the rows. */
static tc_status check_rows(tc_bind_context *binding, const tc_table_definition *table,
                            tc_spool *rows)
{
    tc_write_buffer buffer;
    if (table->not_null_count + table->level_count == 0)
        return TC_OK;
    tc_status status =
        tc_write_buffer_init(&buffer, binding->context.memory, table, 0, binding->err);
    if (status == TC_OK)
        status = tc_spool_visit(&binding->context, rows, try_buffering, &buffer, binding->err);
    tc_write_buffer_release(&buffer);
    return status;
}

static tc_status insert_into_table(tc_propagation *propagation, const tc_table_definition *table,
                                   tc_spool *rows)
{
    tc_bind_context *binding = &propagation->binding;
    TC_TRY(check_rows(binding, table, rows));
    table_write *added = tc_bind_context_array(binding, 1, table_write);
    const tc_schema *schema = added ? tc_bind_context_schema(binding, &table->schema, false) : NULL;
    if (!schema || !(added->name = tc_bind_context_string(binding, table->name)))
        return TC_ERR_MEMORY;
    added->rows = rows;
    *propagation->last_write = added;
    propagation->last_write = &added->next;
    if (!tc_wal_state_find_reader(binding->wal_state, added->name))
        return TC_OK;
    return tc_propagation_offer(
        propagation, added->name,
        tc_plan_scan_stream(tc_bind_context_maker(binding), added->name, *schema, rows),
        tc_spool_rows(rows));
}

static bool fits_stream(const tc_schema *given, const tc_schema *own)
{
    const bool has_arrival =
        given->count == own->count + 1 && given->fields[own->count].type.id == TC_TYPE_TIMESTAMPTZ;
    return tc_schema_has_types(&(tc_schema){given->count - has_arrival, given->fields}, own);
}

tc_status tc_propagation_insert(tc_propagation *propagation, const char *name, tc_spool *rows)
{
    const tc_live_definition *stream = tc_wal_state_find(propagation->binding.wal_state, name);
    const tc_schema *given = tc_spool_schema(rows);
    const tc_table_definition *table = NULL;
    if (!stream)
        TC_TRY(find_table(propagation, name, &table));
    if (stream && stream->stored->kind == TC_LIVE_STREAM && fits_stream(given, &stream->columns))
        return offer_stamped(propagation, stream, rows);
    if (table && tc_schema_has_types(given, &table->schema))
        return tc_spool_rows(rows) > 0 ? insert_into_table(propagation, table, rows) : TC_OK;
    return tc_fail_dropped(name, propagation->binding.err);
}

static tc_status run_transform(tc_propagation *propagation, const tc_live_definition *transform,
                               tc_stream_input *stream_input)
{
    tc_bind_context *binding = &propagation->binding;
    const tc_plan *plan = tc_transform_bind(binding, transform->stored, stream_input);
    if (plan && !tc_schema_has_types(&plan->schema, &transform->columns))
        return tc_fail_changed_types(binding->err);
    tc_spool *rows = tc_bind_context_run(binding, plan);
    if (!rows)
        return binding->err->status;
    if (tc_spool_rows(rows) == 0)
        return TC_OK;
    TC_TRY(offer_stamped(propagation, transform, rows));
    return tc_output_send(propagation, transform->stored, NULL, &transform->columns, rows);
}

typedef struct {
    tc_aggregator *aggregator;
    atomic_bool has_rows;
} grouping;

static tc_status add_rows(void *job, unsigned lane, uint64_t position, const tc_batch *rows,
                          bool *enough, tc_error *err)
{
    grouping *self = job;
    (void)position;
    *enough = false;
    self->has_rows = true;
    return tc_aggregator_add(self->aggregator, lane, rows, err);
}

/* *out is NULL if no row gets as far as the aggregation, whose totals would otherwise appear. */
static tc_status open_states(tc_bind_context *binding, const tc_plan *partial, tc_source **out)
{
    tc_context *context = &binding->context;
    tc_error *err = binding->err;
    const tc_plan *input = tc_plan_push_down(tc_bind_context_maker(binding), partial->inputs[0]);
    tc_source *rows;
    grouping job = {0};
    *out = NULL;
    if (!input)
        return err->status;
    TC_TRY(tc_execute_open(context, input, NULL, &rows, err));
    tc_status status =
        tc_aggregator_create(context, partial, context->threads, &job.aggregator, err);
    if (status == TC_OK)
        status = tc_source_drain(context, rows, (tc_sink){add_rows, NULL, &job}, err);
    tc_source_destroy(rows);
    if (status == TC_OK && job.has_rows)
        return tc_aggregator_finish(job.aggregator, out, err);
    tc_aggregator_destroy(job.aggregator);
    return status;
}

typedef struct {
    tc_buffer *record;
    const char *name;
    tc_spool *copy; /* may be NULL */
} merging;

static tc_status add_states(void *job, const tc_batch *states, tc_error *err)
{
    const merging *self = job;
    TC_TRY(tc_wal_entry_add_rows(self->record, TC_WAL_STATES, self->name, states, err));
    return self->copy ? tc_spool_append(self->copy, 0, states, err) : TC_OK;
}

static tc_status run_view(tc_propagation *propagation, const tc_live_definition *view,
                          tc_stream_input *stream_input)
{
    tc_bind_context *binding = &propagation->binding;
    merging job = {&propagation->record, view->stored->name, NULL};
    tc_view_shape shape;
    tc_source *states;
    TC_TRY(tc_view_bind_again(binding, view, stream_input, &shape));
    if (tc_wal_state_find_reader(binding->wal_state, job.name) &&
        !(job.copy = tc_bind_context_spool(binding, &shape.partial->schema)))
        return TC_ERR_MEMORY;
    TC_TRY(open_states(binding, shape.partial, &states));
    if (!states)
        return TC_OK;
    const tc_status status =
        tc_source_visit(&binding->context, states, add_states, &job, binding->err);
    tc_source_destroy(states);
    if (status != TC_OK || !job.copy)
        return status;
    tc_spool_seal(job.copy);
    return tc_propagation_offer(propagation, job.name,
                                tc_view_changes(binding, view, &shape, job.copy, false),
                                tc_spool_rows(job.copy));
}

tc_status tc_propagation_feed(tc_propagation *propagation, const tc_live_definition *reader,
                              const tc_plan *rows)
{
    tc_stream_input stream_input = {.rows = rows};
    tc_error *err = propagation->binding.err;
    if (!rows)
        return err->status;
    return tc_blame_definition(reader->stored,
                               reader->groups ? run_view(propagation, reader, &stream_input)
                                              : run_transform(propagation, reader, &stream_input),
                               err);
}

static tc_status run_readers(tc_propagation *propagation)
{
    tc_wal_state *wal_state = propagation->binding.wal_state;
    tc_wal_state_sort_definitions(wal_state);
    for (size_t i = 0; propagation->channels && i < wal_state->count; i++) {
        const tc_live_definition *reader = wal_state->definitions[i];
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

static tc_status offer_loaded(tc_propagation *propagation, const tc_write_txn *txn,
                              const char *name)
{
    tc_bind_context *binding = &propagation->binding;
    tc_stored_table *table, *loaded;
    TC_TRY(tc_bind_context_table(binding, name, &table));
    if (!table)
        return TC_OK;
    TC_TRY(tc_write_txn_open_loaded(txn, table->id, &table->definition, &loaded, binding->err));
    TC_TRY(tc_bind_context_keep_table(binding, loaded));
    loaded->table.bytes = TC_ENDLESS_BYTES;
    return tc_propagation_offer(propagation, name,
                                tc_plan_scan_all(tc_bind_context_maker(binding), &loaded->table),
                                tc_stored_table_rows(loaded));
}

static tc_status tell_followers(tc_propagation *propagation, const tc_write_txn *txn)
{
    const tc_wal_state *wal_state = propagation->binding.wal_state;
    for (size_t i = 0; i < wal_state->count; i++) {
        const Tercet__StreamDefinition *reader = wal_state->definitions[i]->stored;
        const unsigned effects = reader->follows ? tc_write_txn_effects(txn, reader->source) : 0;
        if (effects & TC_TXN_REMOVES) {
            tc_error_set_as(propagation->binding.err, TC_ERR_QUERY,
                            TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                            "cannot remove rows from \"%s\": the %s \"%s\" follows it",
                            reader->source, tc_live_kind_name(reader->kind), reader->name);
            tc_error_hint(propagation->binding.err, "drop that first");
            return TC_ERR_QUERY;
        }
        /* Once for the table, however many follow it. */
        if (effects &&
            tc_wal_state_find_reader(wal_state, reader->source) == wal_state->definitions[i])
            TC_TRY(offer_loaded(propagation, txn, reader->source));
    }
    return TC_OK;
}

typedef struct {
    tc_buffer *record;
    const char *name;
} logging;

static tc_status add_to_memtable(void *job, const tc_batch *rows, tc_error *err)
{
    const logging *self = job;
    return tc_wal_entry_add_rows(self->record, TC_WAL_ROWS, self->name, rows, err);
}

static tc_status log_writes(tc_propagation *propagation)
{
    tc_bind_context *binding = &propagation->binding;
    for (const table_write *at = propagation->writes; at; at = at->next) {
        tc_stored_table *table = NULL;
        if (!tc_wal_state_find_memtable(binding->wal_state, at->name))
            TC_TRY(tc_bind_context_table(binding, at->name, &table));
        if (table)
            TC_TRY(tc_wal_entry_add_table(&propagation->record, table, binding->context.now,
                                          binding->err));
        TC_TRY(tc_spool_visit(&binding->context, at->rows, add_to_memtable,
                              &(logging){&propagation->record, at->name}, binding->err));
    }
    return TC_OK;
}

static tc_status load_writes(tc_propagation *propagation, tc_write_txn *txn)
{
    tc_bind_context *binding = &propagation->binding;
    for (const table_write *at = propagation->writes; at; at = at->next) {
        tc_stored_table *table;
        tc_source *rows;
        TC_TRY(tc_bind_context_table(binding, at->name, &table));
        if (!table)
            return tc_fail_as(binding->err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                              "the catalog lacks \"%s\", which the log has", at->name);
        TC_TRY(tc_spool_open(at->rows, 0, tc_spool_rows(at->rows), false, &rows, binding->err));
        const tc_status status =
            tc_write_txn_load(txn, table->id, &table->definition, rows, NULL, binding->err);
        tc_source_destroy(rows);
        TC_TRY(status);
    }
    return TC_OK;
}

/* Flushes the memtables first, so that a table keeps its rows in the order of loading. */
static tc_status commit_loading(tc_propagation *propagation, tc_write_txn *given)
{
    tc_bind_context *binding = &propagation->binding;
    tc_write_txn *own = NULL;
    TC_TRY(
        tc_memtables_flush(binding->wal_state, &binding->context, binding->database, binding->err));
    if (!given)
        TC_TRY(tc_write_txn_begin(binding->database, &binding->context, TC_BOUNDS_BINARY, &own,
                                  binding->err));
    tc_write_txn *txn = given ? given : own;
    tc_status status = load_writes(propagation, txn);
    if (status == TC_OK)
        status = tc_wal_state_commit_jointly(binding->wal_state, &propagation->record, txn,
                                             binding->err);
    tc_write_txn_destroy(own);
    return status;
}

tc_status tc_propagation_commit(tc_propagation *propagation, tc_write_txn *txn)
{
    tc_bind_context *binding = &propagation->binding;
    if (txn)
        TC_TRY(tell_followers(propagation, txn));
    TC_TRY(run_readers(propagation));
    uint64_t written = 0;
    for (const table_write *at = propagation->writes; at; at = at->next)
        written += tc_spool_rows(at->rows);
    if (written > MOST_LOGGED_ROWS) {
        TC_TRY(commit_loading(propagation, txn));
    } else {
        TC_TRY(log_writes(propagation));
        TC_TRY(tc_context_check(&binding->context, binding->err));
        TC_TRY(txn ? tc_wal_state_commit_jointly(binding->wal_state, &propagation->record, txn,
                                                 binding->err)
                   : tc_wal_state_commit(binding->wal_state, &propagation->record, binding->err));
    }
    if ((propagation->has_place = propagation->publications != NULL))
        propagation->place = tc_publisher_queue(binding->wal_state->publisher);
    return TC_OK;
}
