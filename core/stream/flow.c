/* Delta propagation. New rows are queued in a channel named after their stream or table. The
 * definitions are then visited in dependency order, so each runs at most once, over all its new
 * input. A transform runs its query, and passes the result to its output function and its own
 * channel. A view aggregates the rows into partial states, which become a WAL entry; if
 * something reads the view's output stream, the old and new rows are queued for that too.
 *
 * No view is modified while this runs. Views merge the new states when the finished record is
 * applied, by the same code that replays the WAL. Rows for stored tables go into the record as
 * memtable rows or, if there are many, into segments that commit jointly with it. */
#include "stream/flow.h"

#include "base/clock.h"
#include "base/names.h"
#include "exec/aggregator.h"
#include "exec/execute.h"
#include "plan/pushdown.h"
#include "store/intake.h"
#include "stream/backlog.h"
#include "stream/graph.h"
#include "stream/output.h"
#include "stream/rows_table.h"
#include "stream/view_rows.h"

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

void tc_flow_begin(tc_flow *flow, tc_hub *hub, tc_database *database, const tc_context *context,
                   tc_error *err)
{
    *flow = (tc_flow){.threads = context->threads,
                      .record.memory = context->memory,
                      .last_write = &flow->writes,
                      .last_publication = &flow->publications};
    tc_scene_init(&flow->scene, hub, database, context, err);
    flow->scene.context.transaction_start = flow->scene.context.now = tc_clock_wall();
    flow->scene.context.threads = 1;
    tc_record_start(&flow->record);
}

void tc_flow_end(tc_flow *flow, tc_status status)
{
    tc_context *context = &flow->scene.context;
    context->cancelled = NULL;
    context->deadline = 0;
    context->zone = NULL;
    if (flow->has_place)
        tc_publisher_send(flow->scene.hub->publisher, flow->place, context,
                          status == TC_OK ? flow->publications : NULL);
    tc_text_release(&flow->record);
    tc_scene_release(&flow->scene);
}

static channel *find_channel(const tc_flow *flow, const char *name)
{
    channel *found = flow->channels;
    while (found && !tc_names_match(found->name, name))
        found = found->next;
    return found;
}

tc_status tc_flow_offer(tc_flow *flow, const char *name, const tc_plan *rows, uint64_t count)
{
    tc_scene *scene = &flow->scene;
    if (!rows)
        return scene->err->status;
    if (count == 0)
        return TC_OK;
    if (count >= MANY_ROWS)
        scene->context.threads = flow->threads;
    channel *own = find_channel(flow, name);
    if (!own) {
        if (!(own = tc_scene_array(scene, 1, channel)))
            return TC_ERR_MEMORY;
        *own = (channel){name, .next = flow->channels};
        flow->channels = own;
    }
    if ((own->count & (own->count - 1)) == 0) {
        const tc_plan **parts = tc_scene_array(scene, 2 * own->count + 1, const tc_plan *);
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
static tc_status offer_stamped(tc_flow *flow, const tc_live_definition *stream, tc_spool *rows)
{
    tc_scene *scene = &flow->scene;
    const char *name = stream->stored->name;
    if (!tc_hub_find_reader(scene->hub, name))
        return TC_OK;
    const tc_expr_maker maker = tc_scene_maker(scene);
    const tc_schema *given = tc_spool_schema(rows);
    const tc_schema *schema = tc_scene_schema(scene, &stream->columns, true);
    const tc_expr **columns = schema ? tc_plan_columns(maker, schema) : NULL;
    const tc_expr *now =
        tc_expr_constant(maker, &(tc_value){TC_TYPE(TIMESTAMPTZ), .as.int64 = scene->context.now});
    if (!columns || !now)
        return TC_ERR_MEMORY;
    const tc_expr **last = &columns[schema->count - 1];
    if (given->count < schema->count)
        *last = now;
    else if (stream->columns.count < schema->count &&
             !(*last = tc_expr_form(maker, TC_EXPR_COALESCE, (const tc_expr *[]){*last, now}, 2)))
        return scene->err->status;
    const tc_plan *scan = tc_plan_scan_stream(maker, name, *given, rows);
    return tc_flow_offer(flow, name,
                         tc_plan_project(maker, scan, schema->fields, columns, schema->count),
                         tc_spool_rows(rows));
}

static tc_status find_table(tc_flow *flow, const char *name, const tc_table_definition **out)
{
    const tc_backlog *backlog = tc_hub_find_backlog(flow->scene.hub, name);
    tc_stored_table *table = NULL;
    if (!backlog)
        TC_TRY(tc_scene_table(&flow->scene, name, &table));
    *out = backlog ? &backlog->definition : table ? &table->definition : NULL;
    return TC_OK;
}

tc_status tc_flow_find_target(tc_flow *flow, const char *name, const tc_schema **out,
                              bool *is_stream)
{
    const tc_live_definition *named = tc_hub_find(flow->scene.hub, name);
    const tc_table_definition *table = NULL;
    *is_stream = named && named->stored->kind == TC_LIVE_STREAM;
    if (!named)
        TC_TRY(find_table(flow, name, &table));
    *out = NULL;
    if (!*is_stream && !table)
        return TC_OK;
    *out = tc_scene_schema(&flow->scene, table ? &table->schema : &named->columns, false);
    return *out ? TC_OK : TC_ERR_MEMORY;
}

static tc_status try_intake(void *intake, const tc_batch *rows, tc_error *err)
{
    TC_TRY(tc_intake_add(intake, 0, rows, err));
    return tc_intake_drop(intake, ((tc_intake *)intake)->run_count, err);
}

/* Checks NOT NULL and the partitions now, because a later flush must not refuse the rows. */
static tc_status check_rows(tc_scene *scene, const tc_table_definition *table, tc_spool *rows)
{
    tc_intake intake;
    if (table->not_null_count + table->level_count == 0)
        return TC_OK;
    tc_status status = tc_intake_init(&intake, scene->context.memory, table, 0, scene->err);
    if (status == TC_OK)
        status = tc_spool_visit(&scene->context, rows, try_intake, &intake, scene->err);
    tc_intake_release(&intake);
    return status;
}

static tc_status insert_into_table(tc_flow *flow, const tc_table_definition *table, tc_spool *rows)
{
    tc_scene *scene = &flow->scene;
    TC_TRY(check_rows(scene, table, rows));
    table_write *added = tc_scene_array(scene, 1, table_write);
    const tc_schema *schema = added ? tc_scene_schema(scene, &table->schema, false) : NULL;
    if (!schema || !(added->name = tc_scene_string(scene, table->name)))
        return TC_ERR_MEMORY;
    added->rows = rows;
    *flow->last_write = added;
    flow->last_write = &added->next;
    if (!tc_hub_find_reader(scene->hub, added->name))
        return TC_OK;
    return tc_flow_offer(flow, added->name,
                         tc_plan_scan_stream(tc_scene_maker(scene), added->name, *schema, rows),
                         tc_spool_rows(rows));
}

static bool fits_stream(const tc_schema *given, const tc_schema *own)
{
    const bool has_arrival =
        given->count == own->count + 1 && given->fields[own->count].type.id == TC_TYPE_TIMESTAMPTZ;
    return tc_schema_has_types(&(tc_schema){given->count - has_arrival, given->fields}, own);
}

tc_status tc_flow_insert(tc_flow *flow, const char *name, tc_spool *rows)
{
    const tc_live_definition *stream = tc_hub_find(flow->scene.hub, name);
    const tc_schema *given = tc_spool_schema(rows);
    const tc_table_definition *table = NULL;
    if (!stream)
        TC_TRY(find_table(flow, name, &table));
    if (stream && stream->stored->kind == TC_LIVE_STREAM && fits_stream(given, &stream->columns))
        return offer_stamped(flow, stream, rows);
    if (table && tc_schema_has_types(given, &table->schema))
        return tc_spool_rows(rows) > 0 ? insert_into_table(flow, table, rows) : TC_OK;
    return tc_fail_dropped(name, flow->scene.err);
}

static tc_status run_transform(tc_flow *flow, const tc_live_definition *transform, tc_inlet *inlet)
{
    tc_scene *scene = &flow->scene;
    const tc_plan *plan = tc_transform_bind(scene, transform->stored, inlet);
    if (plan && !tc_schema_has_types(&plan->schema, &transform->columns))
        return tc_fail_changed_types(scene->err);
    tc_spool *rows = tc_scene_run(scene, plan);
    if (!rows)
        return scene->err->status;
    if (tc_spool_rows(rows) == 0)
        return TC_OK;
    TC_TRY(offer_stamped(flow, transform, rows));
    return tc_output_send(flow, transform->stored, NULL, &transform->columns, rows);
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
static tc_status open_states(tc_scene *scene, const tc_plan *partial, tc_source **out)
{
    tc_context *context = &scene->context;
    tc_error *err = scene->err;
    const tc_plan *input = tc_plan_push_down(tc_scene_maker(scene), partial->inputs[0]);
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
    tc_text *record;
    const char *name;
    tc_spool *copy; /* may be NULL */
} merging;

static tc_status add_states(void *job, const tc_batch *states, tc_error *err)
{
    const merging *self = job;
    TC_TRY(tc_step_add_rows(self->record, TC_STEP_STATES, self->name, states, err));
    return self->copy ? tc_spool_append(self->copy, 0, states, err) : TC_OK;
}

static tc_status run_view(tc_flow *flow, const tc_live_definition *view, tc_inlet *inlet)
{
    tc_scene *scene = &flow->scene;
    merging job = {&flow->record, view->stored->name, NULL};
    tc_view_shape shape;
    tc_source *states;
    TC_TRY(tc_view_bind_again(scene, view, inlet, &shape));
    if (tc_hub_find_reader(scene->hub, job.name) &&
        !(job.copy = tc_scene_spool(scene, &shape.partial->schema)))
        return TC_ERR_MEMORY;
    TC_TRY(open_states(scene, shape.partial, &states));
    if (!states)
        return TC_OK;
    const tc_status status = tc_source_visit(&scene->context, states, add_states, &job, scene->err);
    tc_source_destroy(states);
    if (status != TC_OK || !job.copy)
        return status;
    tc_spool_seal(job.copy);
    return tc_flow_offer(flow, job.name, tc_view_changes(scene, view, &shape, job.copy, false),
                         tc_spool_rows(job.copy));
}

tc_status tc_flow_feed(tc_flow *flow, const tc_live_definition *reader, const tc_plan *rows)
{
    tc_inlet inlet = {.rows = rows};
    tc_error *err = flow->scene.err;
    if (!rows)
        return err->status;
    return tc_blame_definition(
        reader->stored,
        reader->groups ? run_view(flow, reader, &inlet) : run_transform(flow, reader, &inlet), err);
}

static tc_status run_readers(tc_flow *flow)
{
    tc_hub *hub = flow->scene.hub;
    tc_hub_order(hub);
    for (size_t i = 0; flow->channels && i < hub->count; i++) {
        const tc_live_definition *reader = hub->definitions[i];
        const char *source = reader->stored->source;
        const channel *input = source && reader->is_active ? find_channel(flow, source) : NULL;
        if (input)
            TC_TRY(tc_flow_feed(flow, reader,
                                input->count == 1 ? input->parts[0]
                                                  : tc_plan_union(tc_scene_maker(&flow->scene),
                                                                  input->parts, input->count)));
    }
    return TC_OK;
}

static tc_status offer_loaded(tc_flow *flow, const tc_change *change, const char *name)
{
    tc_scene *scene = &flow->scene;
    tc_stored_table *table, *loaded;
    TC_TRY(tc_scene_table(scene, name, &table));
    if (!table)
        return TC_OK;
    TC_TRY(tc_change_open_loaded(change, table->id, &table->definition, &loaded, scene->err));
    TC_TRY(tc_scene_keep_table(scene, loaded));
    loaded->table.bytes = TC_ENDLESS_BYTES;
    return tc_flow_offer(flow, name, tc_plan_scan_all(tc_scene_maker(scene), &loaded->table),
                         tc_stored_table_rows(loaded));
}

static tc_status tell_followers(tc_flow *flow, const tc_change *change)
{
    const tc_hub *hub = flow->scene.hub;
    for (size_t i = 0; i < hub->count; i++) {
        const Tercet__StreamDefinition *reader = hub->definitions[i]->stored;
        const unsigned effects = reader->follows ? tc_change_effects(change, reader->source) : 0;
        if (effects & TC_CHANGE_REMOVES) {
            tc_error_set(flow->scene.err, TC_ERR_QUERY,
                         "cannot remove rows from \"%s\": the %s \"%s\" follows it", reader->source,
                         tc_live_kind_name(reader->kind), reader->name);
            tc_error_hint(flow->scene.err, "drop that first");
            return TC_ERR_QUERY;
        }
        /* Once for the table, however many follow it. */
        if (effects && tc_hub_find_reader(hub, reader->source) == hub->definitions[i])
            TC_TRY(offer_loaded(flow, change, reader->source));
    }
    return TC_OK;
}

typedef struct {
    tc_text *record;
    const char *name;
} logging;

static tc_status add_to_backlog(void *job, const tc_batch *rows, tc_error *err)
{
    const logging *self = job;
    return tc_step_add_rows(self->record, TC_STEP_ROWS, self->name, rows, err);
}

static tc_status log_writes(tc_flow *flow)
{
    tc_scene *scene = &flow->scene;
    for (const table_write *at = flow->writes; at; at = at->next) {
        tc_stored_table *table = NULL;
        if (!tc_hub_find_backlog(scene->hub, at->name))
            TC_TRY(tc_scene_table(scene, at->name, &table));
        if (table)
            TC_TRY(tc_step_add_table(&flow->record, table, scene->context.now, scene->err));
        TC_TRY(tc_spool_visit(&scene->context, at->rows, add_to_backlog,
                              &(logging){&flow->record, at->name}, scene->err));
    }
    return TC_OK;
}

static tc_status load_writes(tc_flow *flow, tc_change *change)
{
    tc_scene *scene = &flow->scene;
    for (const table_write *at = flow->writes; at; at = at->next) {
        tc_stored_table *table;
        tc_source *rows;
        TC_TRY(tc_scene_table(scene, at->name, &table));
        if (!table)
            return tc_fail(scene->err, TC_ERR_DATA, "the catalog lacks \"%s\", which the log has",
                           at->name);
        TC_TRY(tc_spool_open(at->rows, 0, tc_spool_rows(at->rows), false, &rows, scene->err));
        const tc_status status =
            tc_change_load(change, table->id, &table->definition, rows, NULL, scene->err);
        tc_source_destroy(rows);
        TC_TRY(status);
    }
    return TC_OK;
}

/* Flushes the memtables first, so that a table keeps its rows in the order of loading. */
static tc_status commit_loading(tc_flow *flow, tc_change *given)
{
    tc_scene *scene = &flow->scene;
    tc_change *own = NULL;
    TC_TRY(tc_backlogs_move(scene->hub, &scene->context, scene->database, scene->err));
    if (!given)
        TC_TRY(
            tc_change_begin(scene->database, &scene->context, TC_BOUNDS_BINARY, &own, scene->err));
    tc_change *change = given ? given : own;
    tc_status status = load_writes(flow, change);
    if (status == TC_OK)
        status = tc_hub_commit_with(scene->hub, &flow->record, change, scene->err);
    tc_change_destroy(own);
    return status;
}

tc_status tc_flow_commit(tc_flow *flow, tc_change *change)
{
    tc_scene *scene = &flow->scene;
    if (change)
        TC_TRY(tell_followers(flow, change));
    TC_TRY(run_readers(flow));
    uint64_t written = 0;
    for (const table_write *at = flow->writes; at; at = at->next)
        written += tc_spool_rows(at->rows);
    if (written > MOST_LOGGED_ROWS) {
        TC_TRY(commit_loading(flow, change));
    } else {
        TC_TRY(log_writes(flow));
        TC_TRY(tc_context_check(&scene->context, scene->err));
        TC_TRY(change ? tc_hub_commit_with(scene->hub, &flow->record, change, scene->err)
                      : tc_hub_commit(scene->hub, &flow->record, scene->err));
    }
    if ((flow->has_place = flow->publications != NULL))
        flow->place = tc_publisher_queue(scene->hub->publisher);
    return TC_OK;
}
