/* A CREATE runs as a commit, under the WAL lock. It binds the statement's query to find its
 * source, its columns and what else it uses, and logs those with the SQL text as a
 * StreamDefinition. A continuous view also gets a table for its states. A view of a stored table
 * then starts from the table's rows (stream/rollups/backfill.h), and a follower of MOST_RECENT from
 * its result. */
#include "stream/create.h"

#include <strings.h>

#include "base/message.h"
#include "base/text/names.h"
#include "data/time/time_zone.h"
#include "data/types/value_codec.h"
#include "exec/memory_table.h"
#include "functions/aggregate/combine.h"
#include "plan/bind/common.h"
#include "plan/codec/aggregate_codec.h"
#include "store/catalog/state_table.h"
#include "stream/graph.h"
#include "stream/options.h"
#include "stream/rollups/rules.h"
#include "stream/transforms/output_function.h"
#include "stream/views/window.h"

static tc_status set_columns(tc_bind_context *binding, const tc_schema *columns,
                             Tercet__StreamDefinition *out)
{
    out->n_columns = columns->count;
    return tc_schema_to_message(columns, &binding->arena, &out->columns, binding->err);
}

static tc_status define_stream(tc_bind_context *binding, const tc_statement *statement,
                               Tercet__StreamDefinition *out)
{
    tc_binder binder = tc_bind_context_binder(binding);
    tc_schema columns;
    for (const tc_syntax *column = statement->columns.first; column; column = column->next)
        if (tc_names_match(column->text, TC_ARRIVAL_COLUMN))
            return tc_refuse_status(&binder, column,
                                    TC_ARRIVAL_COLUMN " is reserved: every stream has that column");
    TC_TRY(tc_bind_declared(&binder, statement->columns, &columns));
    return set_columns(binding, &columns, out);
}

static tc_status list_targets(tc_bind_context *binding, const tc_action *action,
                              Tercet__StreamDefinition *out)
{
    for (; action; action = action->next) {
        TC_TRY(list_targets(binding, action->then, out));
        TC_TRY(list_targets(binding, action->otherwise, out));
        if (action->insert) {
            tc_name_set targets = {out->targets, out->n_targets};
            TC_TRY(tc_bind_context_note(binding, &targets, action->insert->subject->text));
            out->targets = targets.names;
            out->n_targets = targets.count;
        }
    }
    return TC_OK;
}

static tc_status check_function_words(tc_bind_context *binding, const tc_statement *statement)
{
    tc_binder binder = tc_bind_context_binder(binding);
    const tc_syntax *language = NULL;
    if (statement->columns.count > 0)
        return tc_refuse_status_as(&binder, statement->columns.first,
                                   TC_SQLSTATE_INVALID_FUNCTION_DEFINITION,
                                   "an output function declares no parameters: it reads TG_ARGV");
    for (const tc_syntax *word = statement->clauses.first; word; word = word->next) {
        if (word->kind == TC_SYNTAX_STRING || strcasecmp(word->text, "volatile") == 0)
            continue;
        if (strcasecmp(word->text, "language") != 0 || !word->next)
            return tc_refuse_status_as(&binder, word, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                       "%s is not supported in an output function", word->text);
        language = word = word->next;
    }
    return language && strcasecmp(language->text, "plpgsql") == 0
               ? TC_OK
               : tc_refuse_status_as(&binder, language ? language : statement->subject,
                                     TC_SQLSTATE_INVALID_FUNCTION_DEFINITION,
                                     "a function that returns trigger needs LANGUAGE plpgsql");
}

/* The transforms that use an earlier function of the name must work with this one. */
static tc_status define_function(tc_bind_context *binding, const tc_statement *statement,
                                 Tercet__StreamDefinition *out)
{
    const tc_definition_set *definitions = binding->definitions;
    const tc_action *actions = NULL;
    TC_TRY(check_function_words(binding, statement));
    TC_TRY(tc_output_parse(binding, out, NULL, 0, &actions));
    TC_TRY(list_targets(binding, actions, out));
    for (size_t i = 0; i < definitions->count; i++) {
        const tc_live_definition *user = definitions->items[i];
        if (!user->stored->function || !tc_names_match(user->stored->function, out->name))
            continue;
        TC_TRY(tc_blame_definition(user->stored,
                                   tc_output_check(binding, user->stored, out, &user->columns),
                                   binding->err));
        TC_TRY(tc_graph_check_cycle(definitions, user->stored,
                                    (tc_targets){out->targets, out->n_targets}, binding->err));
    }
    return TC_OK;
}

/* MOST_RECENT is the source only of a query that names no stream, and a table only of a view that
 * has neither. */
static tc_status bind_first(tc_bind_context *binding, Tercet__StreamDefinition *out,
                            tc_stream_input *stream_input, tc_view_shape *shape,
                            const tc_plan **rows)
{
    const bool is_view = out->kind == TC_LIVE_VIEW;
    for (out->has_follows = true;; out->follows = true) {
        *stream_input = (tc_stream_input){0};
        if (is_view)
            TC_TRY(tc_view_bind(binding, out, stream_input, shape));
        *rows = is_view ? shape->partial->inputs[0] : tc_transform_bind(binding, out, stream_input);
        if (!*rows || stream_input->source)
            return *rows ? TC_OK : binding->err->status;
        if (is_view ? out->follows_table : out->follows)
            break;
        out->has_follows_table = out->follows_table = out->follows;
    }
    tc_error_set(binding->err, TC_ERR_QUERY, "a %s must read a stream%s",
                 tc_live_kind_name(out->kind), is_view ? " or a stored table" : "");
    tc_error_hint(binding->err, "FROM needs a stream, output_of('name'), or %s a stored table",
                  is_view ? "the name of" : "MOST_RECENT of");
    return TC_ERR_QUERY;
}

static tc_status note_stream_input(tc_bind_context *binding, const tc_stream_input *stream_input,
                                   const tc_plan *rows, Tercet__StreamDefinition *out)
{
    out->source = (char *)stream_input->source;
    out->reads = stream_input->reads.names;
    out->n_reads = stream_input->reads.count;
    out->calls = stream_input->calls.names;
    out->n_calls = stream_input->calls.count;
    return tc_check_operators(rows, stream_input, tc_live_kind_name(out->kind), binding->err);
}

static tc_status define_transform(tc_bind_context *binding, tc_stream_input *stream_input,
                                  Tercet__StreamDefinition *out)
{
    const tc_plan *rows;
    TC_TRY(bind_first(binding, out, stream_input, NULL, &rows));
    TC_TRY(note_stream_input(binding, stream_input, rows, out));
    TC_TRY(set_columns(binding, &rows->schema, out));
    TC_TRY(tc_output_check(binding, out, NULL, &rows->schema));
    return tc_graph_check_cycle(binding->definitions, out, tc_targets_of(binding->definitions, out),
                                binding->err);
}

static tc_status name_columns(tc_bind_context *binding, const tc_statement *statement,
                              tc_schema *columns)
{
    tc_binder binder = tc_bind_context_binder(binding);
    const tc_schema *copy = tc_bind_context_schema(binding, columns, false);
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
                return tc_refuse_status_as(
                    &binder, statement->subject, TC_SQLSTATE_DUPLICATE_COLUMN,
                    "the view has two columns named \"%s\": rename one with AS", fields[i].name);
    }
    return name ? tc_refuse_status_as(&binder, name, TC_SQLSTATE_SYNTAX_ERROR,
                                      "the view has more names than columns")
                : TC_OK;
}

static tc_status check_ttl_column(tc_bind_context *binding, const tc_schema *columns,
                                  const char *name)
{
    uint32_t column;
    if (tc_schema_find(columns, name, &column, binding->err) != TC_OK) {
        tc_error_wrap(binding->err, "ttl_column");
        return TC_ERR_QUERY;
    }
    return tc_type_of(columns->fields[column].type)->family == TC_FAMILY_TIME
               ? TC_OK
               : tc_fail_as(binding->err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                            "ttl_column \"%s\" must be a date or a timestamp", name);
}

/* combine() is kept as the call that it combines. Calls share a state if they name the same
 * columns, so it gets a filter that no other has; merging never reads that. */
static tc_status set_aggregation(tc_bind_context *binding, const tc_plan *partial,
                                 Tercet__StreamDefinition *out)
{
    tc_aggregation merging = tc_aggregation_next_step(&partial->aggregate, true);
    tc_aggregate_call *calls =
        tc_bind_context_array(binding, merging.call_count, tc_aggregate_call);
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
                                &binding->arena, &out->keys, binding->err));
    return tc_aggregation_to_message(&merging, &binding->arena, &out->aggregation, binding->err);
}

static tc_status define_view(tc_bind_context *binding, const tc_statement *statement,
                             tc_stream_input *stream_input, Tercet__StreamDefinition *out)
{
    const int64_t window = out->window;
    const tc_plan *rows;
    tc_view_shape shape;
    out->window = 0;
    TC_TRY(bind_first(binding, out, stream_input, &shape, &rows));
    out->has_is_grouped = true;
    out->is_grouped = shape.is_grouped;
    out->window = window;
    if (window) {
        out->step = shape.is_grouped || statement->source->operands.first->query->is_distinct
                        ? out->step
                        : 1;
        TC_TRY(bind_first(binding, out, stream_input, &shape, &rows));
    }
    TC_TRY(note_stream_input(binding, stream_input, rows, out));
    TC_TRY(name_columns(binding, statement, &shape.columns));
    if (out->ttl)
        TC_TRY(check_ttl_column(binding, &shape.columns, out->time_column));
    if ((out->has_row_count_call = out->follows_table))
        out->row_count_call = (int32_t)shape.partial->aggregate.call_count - 1;
    out->column_calls = shape.column_calls;
    out->n_column_calls = shape.columns.count;
    TC_TRY(set_columns(binding, &shape.columns, out));
    return set_aggregation(binding, shape.partial, out);
}

static tc_status define_reader(tc_bind_context *binding, const tc_statement *statement,
                               tc_stream_input *stream_input, Tercet__StreamDefinition *out)
{
    TC_TRY(tc_read_view_options(binding, statement, out));
    TC_TRY(tc_check_clauses(statement->source->operands.first, out->kind == TC_LIVE_VIEW,
                            tc_live_kind_name(out->kind), binding->err));
    TC_TRY(out->kind == TC_LIVE_VIEW ? define_view(binding, statement, stream_input, out)
                                     : define_transform(binding, stream_input, out));
    return tc_check_follower(binding, out);
}

const tc_plan *tc_bind_tail(tc_bind_context *binding, const tc_stream_input *stream_input)
{
    return tc_continuous_bind(binding, stream_input->tail, NULL);
}

static tc_status feed_tail(tc_propagation *propagation, const tc_stream_input *stream_input,
                           tc_live_definition *follower)
{
    tc_bind_context *binding = &propagation->binding;
    binding->context.threads = propagation->threads;
    tc_spool *tail = tc_bind_context_run(binding, tc_bind_tail(binding, stream_input));
    if (!tail)
        return binding->err->status;
    return tc_propagation_feed(propagation, follower,
                               tc_plan_scan_stream(tc_bind_context_maker(binding),
                                                   stream_input->source, stream_input->rows->schema,
                                                   tail));
}

static tc_status create_state_table(tc_propagation *propagation, Tercet__StreamDefinition *view)
{
    tc_bind_context *binding = &propagation->binding;
    tc_table_definition table;
    TC_TRY(tc_state_table_define(view, &binding->arena, &table, binding->err));
    view->has_state_table = true;
    return tc_write_txn_create_table(propagation->txn, &table, &view->state_table, binding->err);
}

static tc_status commit(tc_propagation *propagation, Tercet__StreamDefinition *stored,
                        const tc_stream_input *stream_input)
{
    tc_bind_context *binding = &propagation->binding;
    tc_live_definition *source =
        stored->source ? tc_find_definition(binding->definitions, stored->source) : NULL;
    /* The new reader must not hear of steps that left the window before its time. */
    if (source && source->stored->window)
        TC_TRY(tc_window_slide(propagation, source, true));
    if (stored->kind == TC_LIVE_VIEW)
        TC_TRY(create_state_table(propagation, stored));
    stored->has_created = true;
    stored->created = tc_snapshot_generation(binding->snapshot) + 1;
    tc_buffer message = {.memory = binding->context.memory};
    tc_message_pack(&stored->base, &message);
    tc_status status = tc_buffer_check(&message, binding->err);
    if (status == TC_OK)
        status = tc_live_definition_create(binding->context.memory, message.data, message.length,
                                           &propagation->created, binding->err);
    if (status == TC_OK)
        status = tc_write_txn_define(propagation->txn, TC_WAL_DEFINE, stored->name, message.data,
                                     message.length, binding->err);
    tc_buffer_release(&message);
    return status == TC_OK && stream_input->tail
               ? feed_tail(propagation, stream_input, propagation->created)
               : status;
}

/* Puts the changed definition in the place of the old one. */
static tc_status redefine(tc_propagation *propagation, const tc_live_definition *old,
                          const Tercet__StreamDefinition *changed)
{
    tc_write_txn *txn = propagation->txn;
    tc_error *err = propagation->binding.err;
    tc_buffer message = {.memory = propagation->binding.context.memory};
    tc_message_pack(&changed->base, &message);
    tc_status status = tc_buffer_check(&message, err);
    if (status == TC_OK)
        status = tc_write_txn_define(txn, TC_WAL_DEFINE, changed->name, message.data,
                                     message.length, err);
    tc_buffer_release(&message);
    return status == TC_OK && !old->is_active
               ? tc_write_txn_define(txn, TC_WAL_DEACTIVATE, changed->name, NULL, 0, err)
               : status;
}

tc_status tc_view_alter(tc_propagation *propagation, const tc_statement *statement)
{
    tc_bind_context *binding = &propagation->binding;
    tc_binder binder = tc_bind_context_binder(binding);
    const tc_syntax *name = statement->subject;
    const tc_live_definition *view = tc_find_definition(binding->definitions, name->text);
    if (!view || view->stored->kind != TC_LIVE_VIEW)
        return tc_refuse_status_as(&binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                   "there is no continuous view \"%s\"", name->text);
    Tercet__StreamDefinition changed = *view->stored;
    if (statement->kind == TC_STATEMENT_TRUNCATE_VIEW) {
        TC_TRY(tc_check_may_miss_rows(view->stored, "empty", binding->err));
        /* With a new table, a flush or a purge that is under way cannot bring old states back. */
        TC_TRY(tc_drop_definition(view, propagation->txn, binding->err));
        TC_TRY(create_state_table(propagation, &changed));
    } else {
        TC_TRY(tc_read_ttl(binding, statement->source, statement->source->next, &changed));
        TC_TRY(check_ttl_column(binding, &view->columns, changed.time_column));
        TC_TRY(tc_write_txn_define(propagation->txn, TC_WAL_DROP, changed.name, NULL, 0,
                                   binding->err));
    }
    return redefine(propagation, view, &changed);
}

static tc_status check_name(tc_bind_context *binding, const tc_statement *statement, bool *is_free)
{
    tc_binder binder = tc_bind_context_binder(binding);
    const char *name = statement->subject->text;
    const bool is_function = statement->kind == TC_STATEMENT_CREATE_FUNCTION;
    const tc_live_definition *old =
        (is_function ? tc_find_output_function : tc_find_definition)(binding->definitions, name);
    tc_stored_table *table = NULL;
    if (!is_function)
        TC_TRY(tc_bind_context_table(binding, name, &table));
    const char *kind = old && !(is_function && statement->replaces)
                           ? tc_live_kind_name(old->stored->kind)
                       : table ? "table"
                       : !binding->catalog.find_declared(
                             binding, is_function ? TC_DECLARED_FUNCTION : TC_DECLARED_VIEW, name)
                           ? NULL
                       : is_function ? "function"
                                     : "view";
    *is_free = !kind;
    if (*is_free || statement->is_conditional)
        return TC_OK;
    (void)tc_refuse_as(&binder, statement->subject,
                       is_function ? TC_SQLSTATE_DUPLICATE_FUNCTION : TC_SQLSTATE_DUPLICATE_TABLE,
                       "%s \"%s\" already exists", kind, name);
    if (statement->replaces)
        tc_error_hint(binding->err, "this one cannot be replaced: drop it first");
    return TC_ERR_QUERY;
}

/* Errors come from a tree of the statement's own text, so their positions are moved into the
 * script's. */
static tc_status define_from_text(tc_propagation *propagation, const tc_statement *statement,
                                  Tercet__StreamDefinition *stored)
{
    tc_error *err = propagation->binding.err;
    const bool is_function = statement->kind == TC_STATEMENT_CREATE_FUNCTION;
    tc_stream_input stream_input = {0};
    stored->kind = is_function ? TC_LIVE_FUNCTION : TC_LIVE_VIEW;
    stored->sql = (char *)statement->sql;
    const tc_statement *own = tc_definition_parse(&propagation->binding, stored);
    if (!own)
        return err->status;
    tc_status status = is_function
                           ? define_function(&propagation->binding, own, stored)
                           : define_reader(&propagation->binding, own, &stream_input, stored);
    if (status == TC_OK)
        status = commit(propagation, stored, &stream_input);
    if (status != TC_OK && err->sql_position)
        err->sql_position += statement->subject->position - own->subject->position;
    return status;
}

static Tercet__StreamDefinition begin_definition(const tc_bind_context *binding,
                                                 const tc_statement *statement)
{
    Tercet__StreamDefinition stored = TERCET__STREAM_DEFINITION__INIT;
    stored.name = (char *)statement->subject->text;
    stored.zone = (char *)tc_zone_name(binding->context.zone);
    stored.has_is_after_first_release = stored.is_after_first_release = true;
    stored.sql = (char *)"";
    return stored;
}

/* An error of the definition is left for the commit to report. */
static tc_status backfill_if_rollup(tc_bind_context *binding, const tc_context *context,
                                    const tc_statement *statement, tc_backfill *backfill)
{
    Tercet__StreamDefinition stored = begin_definition(binding, statement);
    tc_stream_input stream_input = {0};
    bool is_free;
    TC_TRY(check_name(binding, statement, &is_free));
    stored.kind = TC_LIVE_VIEW;
    stored.sql = (char *)statement->sql;
    const tc_statement *own = is_free ? tc_definition_parse(binding, &stored) : NULL;
    const bool is_rollup = own && tc_read_view_options(binding, own, &stored) == TC_OK &&
                           stored.kind == TC_LIVE_VIEW &&
                           define_reader(binding, own, &stream_input, &stored) == TC_OK &&
                           stored.follows_table;
    return is_rollup ? tc_backfill_begin(backfill, binding, context, &stored) : TC_OK;
}

tc_status tc_live_prepare(tc_streams *streams, const tc_context *context,
                          const tc_statement *statement, tc_backfill *backfill, tc_error *err)
{
    tc_snapshot *snapshot;
    tc_bind_context binding;
    if (statement->kind != TC_STATEMENT_CREATE_VIEW)
        return TC_OK;
    TC_TRY(tc_snapshot_take(streams->database, context, &snapshot, err));
    tc_status status = tc_bind_context_init(&binding, streams, snapshot, context, err);
    if (status == TC_OK)
        status = backfill_if_rollup(&binding, context, statement, backfill);
    tc_bind_context_release(&binding);
    tc_snapshot_release(snapshot);
    return status;
}

tc_status tc_live_create(tc_propagation *propagation, const tc_statement *statement,
                         const tc_backfill *backfill)
{
    tc_bind_context *binding = &propagation->binding;
    const tc_definition_set *definitions = binding->definitions;
    Tercet__StreamDefinition stored = begin_definition(binding, statement);
    bool is_free;
    TC_TRY(check_name(binding, statement, &is_free));
    if (!is_free)
        return TC_OK;
    if (definitions->count >= TC_MAX_LIVE_DEFINITIONS &&
        !tc_find_output_function(definitions, statement->subject->text))
        return tc_fail(binding->err, TC_ERR_LIMIT,
                       "a database holds at most %d streams, transforms, continuous views and "
                       "output functions",
                       TC_MAX_LIVE_DEFINITIONS);
    for (size_t i = 0; i < definitions->count; i++)
        stored.id = TC_MAX(stored.id, definitions->items[i]->stored->id);
    stored.id++;
    if (statement->kind != TC_STATEMENT_CREATE_STREAM) {
        TC_TRY(define_from_text(propagation, statement, &stored));
        return stored.follows_table
                   ? tc_backfill_finish(backfill, propagation, propagation->created)
                   : TC_OK;
    }
    TC_TRY(define_stream(binding, statement, &stored));
    return commit(propagation, &stored, &(tc_stream_input){0});
}
