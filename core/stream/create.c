#include "stream/create.h"

#include <strings.h>

#include "base/message.h"
#include "base/names.h"
#include "data/value_codec.h"
#include "data/zone.h"
#include "functions/aggregate/combine.h"
#include "plan/aggregate_codec.h"
#include "stream/graph.h"
#include "stream/options.h"
#include "stream/output.h"
#include "stream/rows_table.h"

static tc_status set_columns(tc_scene *scene, const tc_schema *columns,
                             Tercet__StreamDefinition *out)
{
    out->n_columns = columns->count;
    return tc_schema_to_message(columns, &scene->arena, &out->columns, scene->err);
}

static tc_status define_stream(tc_scene *scene, const tc_statement *statement,
                               Tercet__StreamDefinition *out)
{
    tc_binder binder = tc_scene_binder(scene);
    tc_schema columns;
    for (const tc_syntax *column = statement->columns.first; column; column = column->next)
        if (tc_names_match(column->text, TC_ARRIVAL_COLUMN))
            return tc_refuse_status(&binder, column,
                                    TC_ARRIVAL_COLUMN " is reserved: every stream has that column");
    TC_TRY(tc_bind_declared(&binder, statement->columns, &columns));
    return set_columns(scene, &columns, out);
}

static tc_status list_targets(tc_scene *scene, const tc_action *action,
                              Tercet__StreamDefinition *out)
{
    for (; action; action = action->next) {
        TC_TRY(list_targets(scene, action->then, out));
        TC_TRY(list_targets(scene, action->otherwise, out));
        if (action->insert) {
            tc_name_set targets = {out->targets, out->n_targets};
            TC_TRY(tc_scene_note(scene, &targets, action->insert->subject->text));
            out->targets = targets.names;
            out->n_targets = targets.count;
        }
    }
    return TC_OK;
}

static tc_status check_function_words(tc_scene *scene, const tc_statement *statement)
{
    tc_binder binder = tc_scene_binder(scene);
    const tc_syntax *language = NULL;
    if (statement->columns.count > 0)
        return tc_refuse_status(&binder, statement->columns.first,
                                "an output function declares no parameters: it reads TG_ARGV");
    for (const tc_syntax *word = statement->clauses.first; word; word = word->next) {
        if (word->kind == TC_SYNTAX_STRING || strcasecmp(word->text, "volatile") == 0)
            continue;
        if (strcasecmp(word->text, "language") != 0 || !word->next)
            return tc_refuse_status(&binder, word, "%s is not supported in an output function",
                                    word->text);
        language = word = word->next;
    }
    return language && strcasecmp(language->text, "plpgsql") == 0
               ? TC_OK
               : tc_refuse_status(&binder, language ? language : statement->subject,
                                  "a function that returns trigger needs LANGUAGE plpgsql");
}

/* The transforms that use an earlier function of the name must work with this one. */
static tc_status define_function(tc_flow *flow, const tc_statement *statement,
                                 Tercet__StreamDefinition *out)
{
    tc_scene *scene = &flow->scene;
    tc_hub *hub = scene->hub;
    const tc_action *actions = NULL;
    TC_TRY(check_function_words(scene, statement));
    TC_TRY(tc_output_parse(scene, out, NULL, 0, &actions));
    TC_TRY(list_targets(scene, actions, out));
    for (size_t i = 0; i < hub->count; i++) {
        const tc_live_definition *user = hub->definitions[i];
        if (!user->stored->function || !tc_names_match(user->stored->function, out->name))
            continue;
        TC_TRY(tc_blame_definition(user->stored,
                                   tc_output_send(flow, user->stored, out, &user->columns, NULL),
                                   scene->err));
        TC_TRY(tc_hub_check_cycle(hub, user->stored, (tc_targets){out->targets, out->n_targets},
                                  scene->err));
    }
    return TC_OK;
}

/* MOST_RECENT is the source only of a query that names no stream. */
static tc_status bind_first(tc_scene *scene, Tercet__StreamDefinition *out, tc_inlet *inlet,
                            tc_view_shape *shape, const tc_plan **rows)
{
    for (out->has_follows = true;; out->follows = true) {
        *inlet = (tc_inlet){0};
        if (out->kind == TC_LIVE_VIEW)
            TC_TRY(tc_view_bind(scene, out, inlet, shape));
        *rows = out->kind == TC_LIVE_VIEW ? shape->partial->inputs[0]
                                          : tc_transform_bind(scene, out, inlet);
        if (!*rows || inlet->source)
            return *rows ? TC_OK : scene->err->status;
        if (out->follows)
            break;
    }
    tc_error_set(scene->err, TC_ERR_QUERY, "a %s must read a stream", tc_live_kind_name(out->kind));
    tc_error_hint(scene->err,
                  "FROM needs a stream, output_of('name'), or MOST_RECENT of a stored table");
    return TC_ERR_QUERY;
}

static tc_status note_inlet(tc_scene *scene, const tc_inlet *inlet, const tc_plan *rows,
                            Tercet__StreamDefinition *out)
{
    out->source = (char *)inlet->source;
    out->reads = inlet->reads.names;
    out->n_reads = inlet->reads.count;
    out->calls = inlet->calls.names;
    out->n_calls = inlet->calls.count;
    return tc_check_steps(rows, inlet, tc_live_kind_name(out->kind), scene->err);
}

static tc_status define_transform(tc_flow *flow, tc_inlet *inlet, Tercet__StreamDefinition *out)
{
    tc_scene *scene = &flow->scene;
    const tc_plan *rows;
    TC_TRY(bind_first(scene, out, inlet, NULL, &rows));
    TC_TRY(note_inlet(scene, inlet, rows, out));
    TC_TRY(set_columns(scene, &rows->schema, out));
    TC_TRY(tc_output_send(flow, out, NULL, &rows->schema, NULL));
    return tc_hub_check_cycle(scene->hub, out, tc_targets_of(scene->hub, out), scene->err);
}

static tc_status name_columns(tc_scene *scene, const tc_statement *statement, tc_schema *columns)
{
    tc_binder binder = tc_scene_binder(scene);
    const tc_schema *copy = tc_scene_schema(scene, columns, false);
    if (!copy)
        return TC_ERR_MEMORY;
    tc_field *fields = (tc_field *)copy->fields;
    const tc_syntax *name = statement->source->operands.first->next;
    *columns = *copy;
    for (size_t i = 0; i < columns->count; i++) {
        fields[i].name = name ? name->text : fields[i].name;
        name = name ? name->next : NULL;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(fields[earlier].name, fields[i].name) == 0)
                return tc_refuse_status(&binder, statement->subject,
                                        "the view has two columns named \"%s\": rename one with AS",
                                        fields[i].name);
    }
    return name ? tc_refuse_status(&binder, name, "the view has more names than columns") : TC_OK;
}

static tc_status check_ttl_column(tc_scene *scene, const tc_schema *columns, const char *name)
{
    uint32_t column;
    if (tc_schema_find(columns, name, &column, scene->err) != TC_OK) {
        tc_error_wrap(scene->err, "ttl_column");
        return TC_ERR_QUERY;
    }
    return tc_type_of(columns->fields[column].type)->family == TC_FAMILY_TIME
               ? TC_OK
               : tc_fail(scene->err, TC_ERR_QUERY,
                         "ttl_column \"%s\" must be a date or a timestamp", name);
}

/* combine() is kept as the call that it combines. Calls share a state if they name the same
 * columns, so it gets a filter that no other has; merging never reads that. */
static tc_status set_aggregation(tc_scene *scene, const tc_plan *partial,
                                 Tercet__StreamDefinition *out)
{
    tc_aggregation merging = tc_aggregation_next_step(&partial->aggregate, true);
    tc_aggregate_call *calls = tc_scene_array(scene, merging.call_count, tc_aggregate_call);
    if (!calls)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < merging.call_count; i++) {
        const tc_aggregate_call *inner = tc_combined_call(&merging.calls[i]);
        calls[i] = *inner;
        if (inner != &merging.calls[i])
            calls[i].filter = (uint32_t)(TC_MAX_COLUMNS + i);
    }
    merging.calls = calls;
    out->n_keys = merging.key_count;
    TC_TRY(tc_schema_to_message(&(tc_schema){merging.key_count, partial->schema.fields},
                                &scene->arena, &out->keys, scene->err));
    return tc_aggregation_to_message(&merging, &scene->arena, &out->aggregation, scene->err);
}

static tc_status define_view(tc_scene *scene, const tc_statement *statement, tc_inlet *inlet,
                             Tercet__StreamDefinition *out)
{
    const int64_t window = out->window;
    const tc_plan *rows;
    tc_view_shape shape;
    out->window = 0;
    TC_TRY(bind_first(scene, out, inlet, &shape, &rows));
    out->has_is_grouped = true;
    out->is_grouped = shape.is_grouped;
    out->window = window;
    if (window) {
        out->step = shape.is_grouped || statement->source->operands.first->query->is_distinct
                        ? out->step
                        : 1;
        TC_TRY(bind_first(scene, out, inlet, &shape, &rows));
    }
    TC_TRY(note_inlet(scene, inlet, rows, out));
    TC_TRY(name_columns(scene, statement, &shape.columns));
    if (out->ttl)
        TC_TRY(check_ttl_column(scene, &shape.columns, out->time_column));
    out->column_calls = shape.column_calls;
    out->n_column_calls = shape.columns.count;
    TC_TRY(set_columns(scene, &shape.columns, out));
    return set_aggregation(scene, shape.partial, out);
}

static tc_status define_reader(tc_flow *flow, const tc_statement *statement, tc_inlet *inlet,
                               Tercet__StreamDefinition *out)
{
    tc_scene *scene = &flow->scene;
    TC_TRY(tc_read_view_options(scene, statement, out));
    TC_TRY(tc_check_clauses(statement->source->operands.first, out->kind == TC_LIVE_VIEW,
                            tc_live_kind_name(out->kind), scene->err));
    return out->kind == TC_LIVE_VIEW ? define_view(scene, statement, inlet, out)
                                     : define_transform(flow, inlet, out);
}

const tc_plan *tc_bind_tail(tc_scene *scene, const tc_inlet *inlet)
{
    return tc_continuous_bind(scene, inlet->tail, NULL);
}

static tc_status feed_tail(tc_flow *flow, const tc_inlet *inlet, const tc_live_definition *follower)
{
    tc_scene *scene = &flow->scene;
    scene->context.threads = flow->threads;
    tc_spool *tail = tc_scene_run(scene, tc_bind_tail(scene, inlet));
    if (!tail)
        return scene->err->status;
    return tc_flow_feed(
        flow, follower,
        tc_plan_scan_stream(tc_scene_maker(scene), inlet->source, inlet->rows->schema, tail));
}

static tc_status commit(tc_flow *flow, const Tercet__StreamDefinition *stored,
                        const tc_inlet *inlet)
{
    tc_scene *scene = &flow->scene;
    tc_live_definition *added;
    const size_t begun = tc_step_begin(&flow->record, TC_STEP_DEFINE, stored->name);
    tc_message_pack(&stored->base, &flow->record);
    tc_step_end(&flow->record, begun);
    TC_TRY(tc_text_check(&flow->record, scene->err));
    TC_TRY(tc_live_definition_create(scene->context.memory, flow->record.data + begun,
                                     flow->record.length - begun, &added, scene->err));
    tc_status status = inlet->tail ? feed_tail(flow, inlet, added) : TC_OK;
    if (status == TC_OK)
        status = tc_flow_commit(flow, NULL);
    tc_live_definition_destroy(added);
    return status;
}

/* Whether the name is taken, in the WAL state or in the catalog. */
static tc_status check_name(tc_scene *scene, const tc_statement *statement, bool *is_free)
{
    tc_binder binder = tc_scene_binder(scene);
    const char *name = statement->subject->text;
    const bool is_function = statement->kind == TC_STATEMENT_CREATE_FUNCTION;
    const tc_live_definition *old =
        (is_function ? tc_hub_find_function : tc_hub_find)(scene->hub, name);
    tc_stored_table *table = NULL;
    TC_TRY(is_function ? tc_scene_take_snapshot(scene) : tc_scene_table(scene, name, &table));
    const char *kind =
        old && !(is_function && statement->replaces) ? tc_live_kind_name(old->stored->kind)
        : table                                      ? "table"
        : !scene->catalog.find_declared(scene,
                                        is_function ? TC_DECLARED_FUNCTION : TC_DECLARED_VIEW, name)
            ? NULL
        : is_function ? "function"
                      : "view";
    *is_free = !kind;
    if (*is_free || statement->is_conditional)
        return TC_OK;
    (void)tc_refuse(&binder, statement->subject, "%s \"%s\" already exists", kind, name);
    if (statement->replaces)
        tc_error_hint(scene->err, "this one cannot be replaced: drop it first");
    return TC_ERR_QUERY;
}

/* Errors come from a tree of the statement's own text, so their positions are moved into the
 * script's. */
static tc_status define_from_text(tc_flow *flow, const tc_statement *statement,
                                  Tercet__StreamDefinition *stored)
{
    tc_error *err = flow->scene.err;
    const bool is_function = statement->kind == TC_STATEMENT_CREATE_FUNCTION;
    tc_inlet inlet = {0};
    stored->kind = is_function ? TC_LIVE_FUNCTION : TC_LIVE_VIEW;
    stored->sql = (char *)statement->sql;
    const tc_statement *own = tc_definition_parse(&flow->scene, stored);
    if (!own)
        return err->status;
    tc_status status =
        is_function ? define_function(flow, own, stored) : define_reader(flow, own, &inlet, stored);
    if (status == TC_OK)
        status = commit(flow, stored, &inlet);
    if (status != TC_OK && err->sql_position)
        err->sql_position += statement->subject->position - own->subject->position;
    return status;
}

tc_status tc_live_create(tc_flow *flow, const tc_statement *statement)
{
    tc_scene *scene = &flow->scene;
    const tc_hub *hub = scene->hub;
    Tercet__StreamDefinition stored = TERCET__STREAM_DEFINITION__INIT;
    bool is_free;
    TC_TRY(check_name(scene, statement, &is_free));
    if (!is_free)
        return TC_OK;
    if (hub->count >= TC_MAX_LIVE_DEFINITIONS &&
        !tc_hub_find_function(hub, statement->subject->text))
        return tc_fail(scene->err, TC_ERR_LIMIT,
                       "a database holds at most %d streams, transforms, continuous views and "
                       "output functions",
                       TC_MAX_LIVE_DEFINITIONS);
    for (size_t i = 0; i < hub->count; i++)
        stored.id = TC_MAX(stored.id, hub->definitions[i]->stored->id);
    stored.id++;
    stored.name = (char *)statement->subject->text;
    stored.zone = (char *)tc_zone_name(scene->context.zone);
    stored.has_is_after_first_release = stored.is_after_first_release = true;
    stored.sql = (char *)"";
    if (statement->kind != TC_STATEMENT_CREATE_STREAM)
        return define_from_text(flow, statement, &stored);
    TC_TRY(define_stream(scene, statement, &stored));
    return commit(flow, &stored, &(tc_inlet){0});
}
