#include "stream/bind_context.h"

#include <assert.h>
#include <strings.h>

#include "base/text/names.h"
#include "exec/execute.h"
#include "exec/memory_table.h"
#include "exec/table_functions/most_recent.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "plan/optimize/pushdown.h"
#include "stream/commit/slots.h"
#include "stream/graph.h"
#include "stream/views/view_rows.h"

typedef struct tc_kept {
    tc_spool *spool;
    tc_stored_table *table;
    struct tc_kept *next;
} kept;

void tc_bind_context_release(tc_bind_context *binding)
{
    for (const kept *at = binding->kept; at; at = at->next) {
        tc_spool_destroy(at->spool);
        tc_stored_table_destroy(at->table);
    }
    tc_definition_set_release(binding->definitions);
    tc_arena_release(&binding->arena);
    binding->kept = NULL;
    binding->definitions = NULL;
}

static kept *add_kept(tc_bind_context *binding)
{
    kept *added = tc_bind_context_array(binding, 1, kept);
    if (added) {
        added->next = binding->kept;
        binding->kept = added;
    }
    return added;
}

tc_status tc_bind_context_keep_table(tc_bind_context *binding, tc_stored_table *table)
{
    kept *added = add_kept(binding);
    if (!added) {
        tc_stored_table_destroy(table);
        return TC_ERR_MEMORY;
    }
    added->table = table;
    return TC_OK;
}

tc_spool *tc_bind_context_spool(tc_bind_context *binding, const tc_schema *schema)
{
    kept *added = schema ? add_kept(binding) : NULL;
    return added && tc_spool_create(&binding->context, schema, &added->spool, binding->err) == TC_OK
               ? added->spool
               : NULL;
}

tc_spool *tc_bind_context_run(tc_bind_context *binding, const tc_plan *plan)
{
    plan = plan ? tc_plan_push_down(tc_bind_context_maker(binding), plan) : NULL;
    kept *added = plan ? add_kept(binding) : NULL;
    return added && tc_execute(&binding->context, plan, NULL, &added->spool, binding->err) == TC_OK
               ? added->spool
               : NULL;
}

char *tc_bind_context_string(tc_bind_context *binding, const char *text)
{
    return tc_arena_string(&binding->arena, text, strlen(text), binding->err);
}

const tc_schema *tc_bind_context_schema(tc_bind_context *binding, const tc_schema *schema,
                                        bool adds_arrival)
{
    return tc_columns_copy(schema, adds_arrival, &binding->arena, binding->err);
}

tc_status tc_bind_context_table(tc_bind_context *binding, const char *name, tc_stored_table **out)
{
    return tc_snapshot_table(binding->snapshot, name, out, binding->err);
}

tc_status tc_bind_context_target(tc_bind_context *binding, const char *name, const tc_schema **out,
                                 bool *is_stream)
{
    const tc_live_definition *named = tc_find_definition(binding->definitions, name);
    const tc_table_version *table =
        tc_version_find_table(tc_snapshot_version(binding->snapshot), name);
    *is_stream = named && named->stored->kind == TC_LIVE_STREAM;
    *out = *is_stream ? &named->columns : table ? &table->shared->definition.schema : NULL;
    if (*out && binding->binds_for_reuse && !(*out = tc_bind_context_schema(binding, *out, false)))
        return TC_ERR_MEMORY;
    return TC_OK;
}

const tc_plan *tc_bind_context_scan(tc_bind_context *binding, uint64_t id)
{
    tc_stored_table *table;
    if (tc_snapshot_table_by_id(binding->snapshot, id, &table, binding->err) != TC_OK)
        return NULL;
    assert(table);
    if (binding->binds_for_reuse)
        return tc_table_slot(tc_bind_context_maker(binding), table);
    /* Workers cannot merge the states of a view. */
    if (table->definition.holds_states)
        table->table.reach = TC_REACH_PRIVATE;
    return tc_plan_scan_all(tc_bind_context_maker(binding), &table->table);
}

const tc_expr *tc_bind_context_time_ago(tc_bind_context *binding, int64_t micros, tc_type type)
{
    const tc_expr_maker maker = tc_bind_context_maker(binding);
    if (!binding->binds_for_reuse)
        return tc_expr_constant(maker,
                                &(tc_value){type, .as.int64 = binding->context.now - micros});
    const tc_expr *now = tc_expr_call(maker, "now", NULL, 0);
    if (type.id == TC_TYPE_INT64)
        return tc_expr_binary(maker, "-", tc_expr_call(maker, "epoch_us", &now, 1),
                              tc_expr_constant(maker, &(tc_value){type, .as.int64 = micros}));
    if (micros <= INT64_MAX / 1000)
        return tc_expr_binary(
            maker, "-", now,
            tc_expr_constant(maker,
                             &(tc_value){TC_TYPE(INTERVAL), .as.interval.nanos = micros * 1000}));
    tc_error_set(binding->err, TC_ERR_QUERY, "the period is too long for an interval");
    return NULL;
}

tc_status tc_bind_context_note(tc_bind_context *binding, tc_name_set *set, const char *name)
{
    if (tc_names_hold(set->names, set->count, name))
        return TC_OK;
    if (set->count >= TC_MAX_LIVE_DEFINITIONS)
        return tc_fail(binding->err, TC_ERR_LIMIT,
                       "a definition names more than %d tables, streams or functions",
                       TC_MAX_LIVE_DEFINITIONS);
    char **names = tc_bind_context_array(binding, set->count + 1, char *);
    if (!names || !(names[set->count] = tc_bind_context_string(binding, name)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < set->count; i++)
        names[i] = set->names[i];
    *set = (tc_name_set){names, set->count + 1};
    return TC_OK;
}

static const tc_declaration *find_declared(const void *self, tc_declaration_kind kind,
                                           const char *name)
{
    tc_bind_context *binding = (tc_bind_context *)self;
    tc_stream_input *stream_input = binding->stream_input;
    const tc_declaration *found =
        tc_version_find_declaration(tc_snapshot_version(binding->snapshot), kind, name);
    if (!found || !stream_input)
        return found;
    tc_name_set *used = kind == TC_DECLARED_VIEW ? &stream_input->reads : &stream_input->calls;
    return tc_bind_context_note(binding, used, name) == TC_OK ? found : NULL;
}

static const tc_table_definition *find_definition(const void *self, uint64_t id)
{
    return tc_snapshot_definition(((const tc_bind_context *)self)->snapshot, id);
}

static tc_status list_no_zone_maps(void *self, const char *name, const tc_table **out,
                                   tc_error *err)
{
    (void)self, (void)name, (void)err;
    *out = NULL;
    return TC_OK;
}

static tc_status refuse_files(void *self, const tc_file_spec *spec, const tc_table **out,
                              tc_error *err)
{
    (void)self, (void)spec, (void)out;
    tc_error_set(err, TC_ERR_QUERY, "a transform or a continuous view cannot read files");
    tc_error_hint(err, "CREATE TABLE ... AS SELECT stores a copy, which it can join");
    return TC_ERR_QUERY;
}

static void list_tables(const void *self, void (*offer)(void *to, const char *name), void *to)
{
    const tc_bind_context *binding = self;
    for (size_t i = 0; tc_snapshot_name(binding->snapshot, i); i++)
        offer(to, tc_snapshot_name(binding->snapshot, i));
    for (size_t i = 0; i < binding->definitions->count; i++)
        if (binding->definitions->items[i]->stored->kind != TC_LIVE_FUNCTION)
            offer(to, binding->definitions->items[i]->stored->name);
}

tc_status tc_refuse_reading(const char *name, tc_live_kind kind, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_WRONG_OBJECT_TYPE,
                    "\"%s\" is a %s, which keeps no rows to select", name, tc_live_kind_name(kind));
    if (kind == TC_LIVE_STREAM)
        tc_error_hint(err, "CREATE VIEW ... AS SELECT ... FROM %s keeps what arrives", name);
    else
        tc_error_hint(err, "a continuous view can read output_of('%s')", name);
    return TC_ERR_QUERY;
}

static tc_status take_source(tc_bind_context *binding, const char *name, const tc_schema *schema,
                             const tc_plan **out)
{
    tc_stream_input *stream_input = binding->stream_input;
    if (!schema)
        return binding->err->status;
    if (!stream_input)
        return tc_fail(binding->err, TC_ERR_QUERY,
                       "an output function cannot read the stream of \"%s\"", name);
    if (stream_input->source) {
        tc_error_set(binding->err, TC_ERR_QUERY,
                     "a continuous query reads one stream, once: it cannot join \"%s\" with \"%s\"",
                     stream_input->source, name);
        tc_error_hint(binding->err, "keep one of them in a continuous view, and join with that");
        return TC_ERR_QUERY;
    }
    if (!stream_input->rows)
        stream_input->rows =
            tc_plan_scan_stream(tc_bind_context_maker(binding), name, *schema, NULL);
    *out = stream_input->rows;
    return *out && (stream_input->source = tc_bind_context_string(binding, name))
               ? TC_OK
               : binding->err->status;
}

static tc_status bind_output(tc_bind_context *binding, tc_binder *binder, const tc_syntax *call,
                             const tc_plan **out)
{
    const tc_syntax *name = call->operands.first;
    if (call->operands.count != 1 ||
        (name->kind != TC_SYNTAX_STRING && name->kind != TC_SYNTAX_NAME))
        return tc_refuse_status(binder, call, "output_of takes one name, in single quotes");
    const tc_live_definition *writer = tc_find_definition(binding->definitions, name->text);
    if (!writer || writer->stored->kind == TC_LIVE_STREAM)
        return tc_refuse_status_as(binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                   "there is no transform or continuous view \"%s\"", name->text);
    if (writer->stored->kind == TC_LIVE_TRANSFORM)
        return take_source(binding, name->text,
                           tc_bind_context_schema(binding, &writer->columns, true), out);
    TC_TRY(take_source(binding, name->text, tc_view_output_schema(binding, writer), out));
    return tc_view_hide_output(binder, writer, &(*out)->schema);
}

/* The name that is a call's DATA; NULL if that is anything else. */
static const tc_syntax *find_data(const tc_syntax *call)
{
    const tc_syntax *data = call->operands.first;
    while (data && data->kind == TC_SYNTAX_ARGUMENT && data->text &&
           strcasecmp(data->text, "data") != 0)
        data = data->next;
    while (data && (data->kind == TC_SYNTAX_ARGUMENT || data->kind == TC_SYNTAX_TABLE))
        data = data->operands.first;
    return data && data->kind == TC_SYNTAX_NAME ? data : NULL;
}

static tc_status bind_tail(tc_bind_context *binding, tc_binder *binder, const tc_syntax *call,
                           const tc_plan **out)
{
    const tc_syntax *data = find_data(call);
    const tc_plan *given = binding->stream_input->rows;
    tc_stored_table *table = NULL;
    if (data && !given)
        TC_TRY(tc_bind_context_table(binding, data->text, &table));
    if (!table && !(data && given)) {
        (void)tc_refuse(binder, call,
                        "to be followed, the DATA of MOST_RECENT must be a stored table");
        tc_error_hint(binding->err, "name the table itself, and filter outside the call");
        return TC_ERR_QUERY;
    }
    binding->stream_input->tail = call;
    return take_source(binding, data->text, given ? &given->schema : &table->table.schema, out);
}

static tc_status bind_followed(tc_bind_context *binding, const tc_stored_table *table,
                               const tc_plan **out)
{
    const tc_schema *columns = &table->table.schema;
    return take_source(
        binding, table->table.name,
        binding->binds_for_reuse ? tc_bind_context_schema(binding, columns, false) : columns, out);
}

static tc_status bind_view(tc_bind_context *binding, tc_binder *binder,
                           const tc_live_definition *view, const tc_plan **out)
{
    if (binding->depth >= TC_MAX_LIVE_DEPTH)
        return tc_fail(binding->err, TC_ERR_LIMIT, "continuous views join others more than %d deep",
                       TC_MAX_LIVE_DEPTH);
    binding->depth++;
    *out = tc_view_rows(binding, binder, view);
    binding->depth--;
    return *out ? TC_OK : binding->err->status;
}

/* A continuous query outlives its session, so it sees only the database's objects. */
static tc_status bind_name(tc_bind_context *binding, tc_binder *binder, const tc_syntax *relation,
                           const tc_plan **out)
{
    const char *name = relation->text;
    const tc_declaration *plain = find_declared(binding, TC_DECLARED_VIEW, name);
    if (plain)
        return (*out = tc_bind_view(binder, plain, relation)) ? TC_OK : binder->err->status;
    const tc_live_definition *named = tc_find_definition(binding->definitions, name);
    if (named && named->stored->kind == TC_LIVE_STREAM)
        return take_source(binding, name, tc_bind_context_schema(binding, &named->columns, true),
                           out);
    if (named && named->stored->kind == TC_LIVE_TRANSFORM)
        return tc_refuse_reading(name, TC_LIVE_TRANSFORM, binding->err);
    tc_stored_table *table = NULL;
    TC_TRY(named ? bind_view(binding, binder, named, out)
                 : tc_bind_context_table(binding, name, &table));
    if (table && binding->stream_input && binding->stream_input->follows_table &&
        !binding->stream_input->source)
        return bind_followed(binding, table, out);
    if (table && !(*out = tc_bind_context_scan(binding, table->id)))
        return binding->err->status;
    return *out && binding->stream_input
               ? tc_bind_context_note(binding, &binding->stream_input->reads, name)
               : TC_OK;
}

static tc_status bind_relation(void *self, tc_binder *binder, const tc_syntax *relation,
                               const tc_plan **out)
{
    tc_bind_context *binding = self;
    const tc_stream_input *stream_input = binding->stream_input;
    if (relation->kind == TC_SYNTAX_NAME)
        return relation->qualifier ? TC_OK : bind_name(binding, binder, relation, out);
    if (strcasecmp(relation->text, "output_of") == 0)
        return bind_output(binding, binder, relation, out);
    return stream_input && stream_input->follows && !stream_input->source &&
                   strcasecmp(relation->text, tc_most_recent_function.signature.name) == 0
               ? bind_tail(binding, binder, relation, out)
               : TC_OK;
}

static tc_status run_subquery(void *self, const tc_plan *plan, tc_batch *out, tc_error *err)
{
    tc_bind_context *binding = self;
    if (binding->binds_for_reuse)
        return tc_fail(err, TC_ERR_QUERY, "the value of a subquery cannot be reused");
    const tc_spool *spool = tc_bind_context_run(binding, plan);
    return spool ? tc_spool_to_batch(spool, &binding->arena, out, err) : err->status;
}

tc_binder tc_bind_context_binder(tc_bind_context *binding)
{
    return (tc_binder){&binding->context,      &binding->catalog,   &binding->arena,
                       .err = binding->err,    .run = run_subquery, .self = binding,
                       .watch = binding->watch};
}

tc_status tc_bind_context_init(tc_bind_context *binding, tc_streams *streams, tc_snapshot *snapshot,
                               const tc_context *context, tc_error *err)
{
    *binding = (tc_bind_context){
        streams,
        snapshot,
        .context = tc_context_apart(context),
        .err = err,
        .arena.memory = context->memory,
        .catalog = {bind_relation, refuse_files, list_tables, binding, tc_table_functions,
                    .list_zone_maps = list_no_zone_maps, .find_declared = find_declared,
                    .find_definition = find_definition}};
    binding->context.listener = context->listener;
    return tc_streams_definitions(streams, snapshot, &binding->definitions, err);
}
