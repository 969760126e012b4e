#include "session/commands/prepared.h"

#include "base/text/names.h"
#include "data/type_modifier.h"
#include "session/session_state.h"

/* It lives in its script's arena. */
struct tc_prepared_statement {
    tc_script script;
    const char *name;
    size_t parameter_count;
    const char **type_names; /* NULL for a parameter whose type was not declared */
    tc_prepared_statement *next;
};

static tc_prepared_statement **find_link(tc_session *session, const char *name)
{
    tc_prepared_statement **link = &session->prepared;
    while (*link && !tc_names_match((*link)->name, name))
        link = &(*link)->next;
    return link;
}

static tc_status refuse_unknown(const tc_syntax *name, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_SQL_STATEMENT_NAME,
                    "there is no prepared statement \"%s\"", name->text);
    err->sql_position = name->position;
    return TC_ERR_QUERY;
}

/* The error's place shows the prepared text, which is not the one that the client has just sent. */
static tc_status forget_position(tc_status status, tc_error *err)
{
    if (status != TC_OK) {
        err->sql_position = 0;
        err->place_quotes_sql = false;
    }
    return status;
}

static tc_status fill(tc_session *session, const tc_statement *statement, tc_script *script,
                      tc_prepared_statement *out, tc_error *err)
{
    tc_arena *arena = &script->arena;
    const char *name = statement->subject->text;
    const size_t count = TC_MAX(statement->columns.count, script->first->parameter_count);
    tc_parameter *parameters = tc_arena_alloc(arena, count, sizeof *parameters, err);
    out->parameter_count = count;
    if (!parameters || !(out->name = tc_arena_string(arena, name, strlen(name), err)) ||
        !(out->type_names = (const char **)tc_arena_alloc(arena, count, sizeof(char *), err)))
        return TC_ERR_MEMORY;
    size_t i = 0;
    for (const tc_syntax *type = statement->columns.first; type; type = type->next, i++) {
        tc_type_modifier modifier;
        if (tc_type_find_modified(type->text, &parameters[i].type, &modifier, err) != TC_OK) {
            err->sql_position = type->position;
            return err->status;
        }
        if (!(out->type_names[i] = tc_arena_string(arena, type->text, strlen(type->text), err)))
            return TC_ERR_MEMORY;
    }
    const tc_session_request request = {.parameters = parameters, .parameter_count = count};
    return forget_position(tc_session_check_names(session, script, script->first, &request, err),
                           err);
}

tc_status tc_run_prepare(tc_session *session, const tc_statement *statement, tc_error *err)
{
    if (*find_link(session, statement->subject->text))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_DUPLICATE_PREPARED_STATEMENT,
                          "prepared statement \"%s\" already exists", statement->subject->text);
    if (session->prepared_count == TC_MAX_PREPARED)
        return tc_fail(err, TC_ERR_LIMIT, "a session can have at most %d prepared statements",
                       TC_MAX_PREPARED);
    tc_script script;
    tc_prepared_statement *added = NULL;
    tc_status status = tc_script_parse(session->context.memory, statement->sql,
                                       strlen(statement->sql), &script, err);
    if (status == TC_OK)
        status = (added = tc_arena_alloc(&script.arena, 1, sizeof *added, err))
                     ? fill(session, statement, &script, added, err)
                     : TC_ERR_MEMORY;
    if (status != TC_OK) {
        tc_script_release(&script);
        return status;
    }
    added->script = script;
    added->next = session->prepared;
    session->prepared = added;
    session->prepared_count++;
    return TC_OK;
}

static void deallocate(tc_session *session, tc_prepared_statement **link)
{
    tc_script script = (*link)->script;
    *link = (*link)->next;
    session->prepared_count--;
    tc_script_release(&script);
}

void tc_deallocate_all(tc_session *session)
{
    while (session->prepared)
        deallocate(session, &session->prepared);
}

tc_status tc_run_deallocate(tc_session *session, const tc_statement *statement, tc_error *err)
{
    if (!statement->subject) {
        tc_deallocate_all(session);
        return TC_OK;
    }
    tc_prepared_statement **link = find_link(session, statement->subject->text);
    if (!*link)
        return statement->is_conditional ? TC_OK : refuse_unknown(statement->subject, err);
    deallocate(session, link);
    return TC_OK;
}

/* An EXECUTE whose arguments have become parameters. Start with the arena. */
typedef struct {
    tc_arena arena;
    const tc_prepared_statement *prepared;
    tc_parameter *parameters;
    tc_session_request request;
} invocation;

static tc_status take_argument(invocation *call, size_t index, const tc_value *value,
                               const tc_zone *zone, tc_error *err)
{
    tc_parameter *parameter = &call->parameters[index];
    /* Text takes the type that its place needs, unless PREPARE says otherwise. */
    if (value->type.id != TC_TYPE_STRING || call->prepared->type_names[index])
        parameter->type = value->type;
    if (value->is_null)
        return TC_OK;
    tc_buffer text = {.memory = call->arena.memory};
    tc_buffer_add(&text, "");
    tc_value_print(value, zone, &text);
    if (tc_buffer_check(&text, err) == TC_OK)
        parameter->text = tc_arena_string(&call->arena, text.data, text.length, err);
    tc_buffer_release(&text);
    return parameter->text ? TC_OK : err->status;
}

static tc_status take_arguments(void *self, const tc_result *result, tc_error *err)
{
    tc_builder row;
    tc_status status =
        tc_builder_init(&row, result->context->memory, tc_spool_schema(result->rows), err);
    if (status == TC_OK)
        status = tc_spool_copy(result->rows, &row, err);
    for (size_t i = 0; status == TC_OK && i < row.batch.width; i++) {
        const tc_value value = tc_value_at(&row.batch.columns[i], 0);
        status = take_argument(self, i, &value, result->context->zone, err);
    }
    tc_builder_release(&row);
    return status;
}

/* Runs VALUES (argument::type, ...). */
static tc_status evaluate_arguments(tc_session *session, const tc_script *script,
                                    const tc_statement *statement, invocation *call, tc_error *err)
{
    const size_t count = statement->clauses.count;
    tc_syntax *cells = tc_arena_alloc(&call->arena, 2 * count, sizeof *cells, err);
    if (!cells)
        return TC_ERR_MEMORY;
    const tc_syntax *argument = statement->clauses.first;
    for (size_t i = 0; i < count; i++, argument = argument->next) {
        const char *type = call->prepared->type_names[i];
        tc_syntax *copy = &cells[count + i];
        *copy = *argument;
        copy->next = NULL;
        cells[i] = type ? (tc_syntax){TC_SYNTAX_CAST, argument->position, type,
                                      .operands = {copy, copy, 1}}
                        : *copy;
        cells[i].next = i + 1 < count ? &cells[i + 1] : NULL;
    }
    tc_syntax row = {TC_SYNTAX_ROW, statement->position,
                     .operands = {cells, &cells[count - 1], count}};
    tc_query_syntax values = {TC_QUERY_VALUES, .items = {&row, &row, 1}};
    const tc_syntax query = {TC_SYNTAX_QUERY, statement->position, .query = &values};
    tc_session_request request = call->request;
    request.handler = take_arguments;
    request.self = call;
    tc_outcome outcome;
    const tc_statement inner = tc_inner_query(statement, &query);
    return tc_session_execute(session, script, &inner, &request, &outcome, err);
}

static tc_status invoke(tc_session *session, const tc_script *script, const tc_statement *statement,
                        const tc_session_request *request, invocation *call, tc_error *err)
{
    const tc_syntax *name = statement->subject;
    const size_t count = statement->clauses.count;
    if (!(call->prepared = *find_link(session, name->text)))
        return refuse_unknown(name, err);
    if (count != call->prepared->parameter_count)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_SYNTAX_ERROR,
                          "prepared statement \"%s\" has %zu parameters, but was given %zu",
                          name->text, call->prepared->parameter_count, count);
    if (!(call->parameters = tc_arena_alloc(&call->arena, count, sizeof(tc_parameter), err)))
        return TC_ERR_MEMORY;
    call->request = *request;
    if (count > 0)
        TC_TRY(evaluate_arguments(session, script, statement, call, err));
    call->request.parameters = call->parameters;
    call->request.parameter_count = count;
    return TC_OK;
}

tc_status tc_run_execute(tc_session *session, const tc_script *script,
                         const tc_statement *statement, const tc_session_request *request,
                         tc_outcome *outcome, tc_error *err)
{
    invocation call = {.arena.memory = session->context.memory};
    tc_status status = invoke(session, script, statement, request, &call, err);
    if (status == TC_OK) {
        tc_statement inner = *call.prepared->script.first;
        inner.next = statement->next;
        status = forget_position(tc_session_execute(session, &call.prepared->script, &inner,
                                                    &call.request, outcome, err),
                                 err);
    }
    tc_arena_release(&call.arena);
    return status;
}

tc_status tc_describe_execute(tc_session *session, const tc_script *script,
                              const tc_statement *statement, const tc_session_request *request,
                              bool knows_values, tc_arena *arena, const tc_schema **out,
                              tc_error *err)
{
    invocation call = {.arena.memory = session->context.memory};
    tc_description description = {0};
    tc_status status = invoke(session, script, statement, request, &call, err);
    if (status == TC_OK) {
        const tc_script *inner = &call.prepared->script;
        status =
            forget_position(tc_session_describe(session, inner, inner->first, &call.request,
                                                knows_values || statement->parameter_count == 0,
                                                arena, &description, err),
                            err);
    }
    *out = description.columns;
    tc_arena_release(&call.arena);
    return status;
}
