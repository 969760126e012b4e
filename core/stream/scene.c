#include "stream/scene.h"

#include <strings.h>

#include "base/names.h"
#include "exec/execute.h"
#include "exec/most_recent.h"
#include "plan/pushdown.h"
#include "stream/graph.h"
#include "stream/rows_table.h"
#include "stream/view_rows.h"

typedef struct tc_kept {
    tc_spool *spool;
    tc_stored_table *table;
    struct tc_kept *next;
} kept;

void tc_scene_release(tc_scene *scene)
{
    for (const kept *at = scene->kept; at; at = at->next) {
        tc_spool_destroy(at->spool);
        tc_stored_table_destroy(at->table);
    }
    tc_snapshot_release(scene->snapshot);
    tc_arena_release(&scene->arena);
    scene->kept = NULL;
    scene->snapshot = NULL;
}

static kept *add_kept(tc_scene *scene)
{
    kept *added = tc_scene_array(scene, 1, kept);
    if (added) {
        added->next = scene->kept;
        scene->kept = added;
    }
    return added;
}

tc_status tc_scene_keep_table(tc_scene *scene, tc_stored_table *table)
{
    kept *added = add_kept(scene);
    if (!added) {
        tc_stored_table_destroy(table);
        return TC_ERR_MEMORY;
    }
    added->table = table;
    return TC_OK;
}

tc_spool *tc_scene_spool(tc_scene *scene, const tc_schema *schema)
{
    kept *added = schema ? add_kept(scene) : NULL;
    return added && tc_spool_create(&scene->context, schema, &added->spool, scene->err) == TC_OK
               ? added->spool
               : NULL;
}

tc_spool *tc_scene_run(tc_scene *scene, const tc_plan *plan)
{
    plan = plan ? tc_plan_push_down(tc_scene_maker(scene), plan) : NULL;
    kept *added = plan ? add_kept(scene) : NULL;
    return added && tc_execute(&scene->context, plan, NULL, &added->spool, scene->err) == TC_OK
               ? added->spool
               : NULL;
}

char *tc_scene_string(tc_scene *scene, const char *text)
{
    return tc_arena_string(&scene->arena, text, strlen(text), scene->err);
}

const tc_schema *tc_scene_schema(tc_scene *scene, const tc_schema *schema, bool adds_arrival)
{
    return tc_columns_copy(schema, adds_arrival, &scene->arena, scene->err);
}

tc_spool *tc_scene_copy_backlog(tc_scene *scene, const tc_backlog *backlog, size_t first)
{
    const tc_batch *all = &backlog->rows.batch;
    tc_batch rest = {.columns = tc_scene_array(scene, all->width, tc_vector)};
    tc_spool *copy =
        tc_scene_spool(scene, tc_scene_schema(scene, &backlog->definition.schema, false));
    if (!rest.columns || !copy)
        return NULL;
    tc_batch_slice(all, first, all->rows - first, &rest);
    if (tc_spool_append(copy, 0, &rest, scene->err) != TC_OK)
        return NULL;
    tc_spool_seal(copy);
    return copy;
}

const tc_plan *tc_plan_scan_with_backlog(tc_expr_maker maker, const tc_table *table,
                                         tc_spool *backlog)
{
    const tc_plan *stored = tc_plan_scan_all(maker, table);
    if (!stored || !backlog)
        return stored;
    const tc_plan **parts = tc_arena_alloc(maker.arena, 2, sizeof(tc_plan *), maker.err);
    if (!parts || !(parts[1] = tc_plan_scan_spool(maker, "the log", backlog)))
        return NULL;
    parts[0] = stored;
    return tc_plan_union(maker, parts, 2);
}

tc_status tc_scene_take_snapshot(tc_scene *scene)
{
    return scene->snapshot || !scene->database
               ? TC_OK
               : tc_snapshot_take(scene->database, &scene->context, &scene->snapshot, scene->err);
}

tc_status tc_scene_table(tc_scene *scene, const char *name, tc_stored_table **out)
{
    *out = NULL;
    TC_TRY(tc_scene_take_snapshot(scene));
    return scene->snapshot ? tc_snapshot_table(scene->snapshot, name, out, scene->err) : TC_OK;
}

tc_status tc_scene_note(tc_scene *scene, tc_name_set *set, const char *name)
{
    if (tc_names_hold(set->names, set->count, name))
        return TC_OK;
    if (set->count >= TC_MAX_LIVE_DEFINITIONS)
        return tc_fail(scene->err, TC_ERR_LIMIT,
                       "a definition names more than %d tables, streams or functions",
                       TC_MAX_LIVE_DEFINITIONS);
    char **names = tc_scene_array(scene, set->count + 1, char *);
    if (!names || !(names[set->count] = tc_scene_string(scene, name)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < set->count; i++)
        names[i] = set->names[i];
    *set = (tc_name_set){names, set->count + 1};
    return TC_OK;
}

static const tc_declaration *find_declared(const void *self, tc_declaration_kind kind,
                                           const char *name)
{
    tc_scene *scene = (tc_scene *)self;
    tc_inlet *inlet = scene->inlet;
    const tc_declaration *found;
    for (size_t i = 0; scene->snapshot && (found = tc_snapshot_declaration(scene->snapshot, i));
         i++)
        if (found->kind == kind && tc_names_match(found->name, name))
            return !inlet || tc_scene_note(scene,
                                           kind == TC_DECLARED_VIEW ? &inlet->reads : &inlet->calls,
                                           name) == TC_OK
                       ? found
                       : NULL;
    return NULL;
}

/* Stored tables are found by bind_live. */
static tc_status find_no_table(void *self, const char *name, const tc_table **out, tc_error *err)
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
    const tc_scene *scene = self;
    for (size_t i = 0; scene->snapshot && tc_snapshot_name(scene->snapshot, i); i++)
        offer(to, tc_snapshot_name(scene->snapshot, i));
    tc_hub_list(scene->hub, offer, to);
}

tc_status tc_refuse_reading(const char *name, tc_live_kind kind, tc_error *err)
{
    tc_error_set(err, TC_ERR_QUERY, "\"%s\" is a %s, which keeps no rows to select", name,
                 tc_live_kind_name(kind));
    if (kind == TC_LIVE_STREAM)
        tc_error_hint(err, "CREATE VIEW ... AS SELECT ... FROM %s keeps what arrives", name);
    else
        tc_error_hint(err, "a continuous view can read output_of('%s')", name);
    return TC_ERR_QUERY;
}

static tc_status take_source(tc_scene *scene, const char *name, const tc_schema *schema,
                             const tc_plan **out)
{
    tc_inlet *inlet = scene->inlet;
    if (!schema)
        return scene->err->status;
    if (!inlet)
        return tc_fail(scene->err, TC_ERR_QUERY,
                       "an output function cannot read the stream of \"%s\"", name);
    if (inlet->source) {
        tc_error_set(scene->err, TC_ERR_QUERY,
                     "a continuous query reads one stream, once: it cannot join \"%s\" with \"%s\"",
                     inlet->source, name);
        tc_error_hint(scene->err, "keep one of them in a continuous view, and join with that");
        return TC_ERR_QUERY;
    }
    if (!inlet->rows)
        inlet->rows = tc_plan_scan_stream(tc_scene_maker(scene), name, *schema, NULL);
    *out = inlet->rows;
    return *out && (inlet->source = tc_scene_string(scene, name)) ? TC_OK : scene->err->status;
}

static tc_status bind_output(tc_scene *scene, tc_binder *binder, const tc_syntax *call,
                             const tc_plan **out)
{
    const tc_syntax *name = call->operands.first;
    if (call->operands.count != 1 ||
        (name->kind != TC_SYNTAX_STRING && name->kind != TC_SYNTAX_NAME))
        return tc_refuse_status(binder, call, "output_of takes one name, in single quotes");
    const tc_live_definition *writer = tc_hub_find(scene->hub, name->text);
    if (!writer || writer->stored->kind == TC_LIVE_STREAM)
        return tc_refuse_status(binder, name, "there is no transform or continuous view \"%s\"",
                                name->text);
    if (writer->stored->kind == TC_LIVE_TRANSFORM)
        return take_source(scene, name->text, tc_scene_schema(scene, &writer->columns, true), out);
    TC_TRY(take_source(scene, name->text, tc_view_output_schema(scene, writer), out));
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

static tc_status bind_tail(tc_scene *scene, tc_binder *binder, const tc_syntax *call,
                           const tc_plan **out)
{
    const tc_syntax *data = find_data(call);
    const tc_plan *given = scene->inlet->rows;
    tc_stored_table *table = NULL;
    if (data && !given)
        TC_TRY(tc_scene_table(scene, data->text, &table));
    if (!table && !(data && given)) {
        (void)tc_refuse(binder, call,
                        "to be followed, the DATA of MOST_RECENT must be a stored table");
        tc_error_hint(scene->err, "name the table itself, and filter outside the call");
        return TC_ERR_QUERY;
    }
    scene->inlet->tail = call;
    return take_source(scene, data->text, given ? &given->schema : &table->table.schema, out);
}

static tc_status bind_view(tc_scene *scene, tc_binder *binder, const tc_live_definition *view,
                           const tc_plan **out)
{
    tc_view_copy copy;
    if (scene->depth >= TC_MAX_LIVE_DEPTH)
        return tc_fail(scene->err, TC_ERR_LIMIT, "continuous views join others more than %d deep",
                       TC_MAX_LIVE_DEPTH);
    scene->depth++;
    const tc_status status = tc_view_copy_make(scene, view, &copy);
    scene->depth--;
    TC_TRY(status);
    return (*out = tc_view_copy_bind(binder, &copy)) ? TC_OK : scene->err->status;
}

static tc_status bind_name(tc_scene *scene, tc_binder *binder, const char *name,
                           const tc_plan **out)
{
    const tc_live_definition *named = tc_hub_find(scene->hub, name);
    if (named && named->stored->kind == TC_LIVE_STREAM)
        return take_source(scene, name, tc_scene_schema(scene, &named->columns, true), out);
    if (named && named->stored->kind == TC_LIVE_TRANSFORM)
        return tc_refuse_reading(name, TC_LIVE_TRANSFORM, scene->err);
    tc_stored_table *table = NULL;
    TC_TRY(named ? bind_view(scene, binder, named, out) : tc_scene_table(scene, name, &table));
    if (table) {
        const tc_backlog *backlog = tc_hub_find_backlog(scene->hub, name);
        tc_spool *logged = backlog ? tc_scene_copy_backlog(scene, backlog, 0) : NULL;
        if ((backlog && !logged) ||
            !(*out = tc_plan_scan_with_backlog(tc_scene_maker(scene), &table->table, logged)))
            return scene->err->status;
    }
    return *out && scene->inlet ? tc_scene_note(scene, &scene->inlet->reads, name) : TC_OK;
}

static tc_status bind_live(void *self, tc_binder *binder, const tc_syntax *relation,
                           const tc_plan **out)
{
    tc_scene *scene = self;
    const tc_inlet *inlet = scene->inlet;
    if (relation->kind == TC_SYNTAX_NAME)
        return relation->qualifier ? TC_OK : bind_name(scene, binder, relation->text, out);
    if (strcasecmp(relation->text, "output_of") == 0)
        return bind_output(scene, binder, relation, out);
    return inlet && inlet->follows && !inlet->source &&
                   strcasecmp(relation->text, tc_most_recent_function.signature.name) == 0
               ? bind_tail(scene, binder, relation, out)
               : TC_OK;
}

static tc_status run_subquery(void *self, const tc_plan *plan, tc_batch *out, tc_error *err)
{
    tc_scene *scene = self;
    tc_builder rows;
    const tc_spool *spool = tc_scene_run(scene, plan);
    if (!spool)
        return err->status;
    tc_status status = tc_builder_init(&rows, scene->context.memory, &plan->schema, err);
    if (status == TC_OK)
        status = tc_spool_copy(spool, &rows, err);
    if (status == TC_OK)
        status = tc_batch_copy(&rows.batch, &scene->arena, out, err);
    tc_builder_release(&rows);
    return status;
}

tc_binder tc_scene_binder(tc_scene *scene)
{
    return (tc_binder){&scene->context,   &scene->catalog,     &scene->arena,
                       .err = scene->err, .run = run_subquery, .self = scene};
}

void tc_scene_init(tc_scene *scene, tc_hub *hub, tc_database *database, const tc_context *context,
                   tc_error *err)
{
    *scene = (tc_scene){hub,
                        database,
                        tc_context_apart(context),
                        err,
                        .arena.memory = context->memory,
                        .catalog = {find_no_table, refuse_files, list_tables, scene,
                                    tc_set_functions, .list_zone_maps = find_no_table,
                                    .find_declared = find_declared, .bind_live = bind_live}};
    scene->context.listener = context->listener;
}
