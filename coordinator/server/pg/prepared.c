#include "coordinator/server/pg/prepared.h"

#include "coordinator/server/pg/protocol/types.h"
#include "coordinator/server/pg/rows.h"
#include "session/commands/prepared.h"

void tc_pg_prepared_release(tc_pg_prepared *prepared)
{
    if (--prepared->users > 0)
        return;
    tc_arena arena = prepared->arena;
    tc_script_release(&prepared->script);
    tc_arena_release(&arena);
}

static tc_pg_prepared **find_link(tc_pg_connection *connection, const char *name)
{
    tc_pg_prepared **link = &connection->prepared;
    while (*link && name && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

void tc_pg_prepared_close(tc_pg_connection *connection, const char *name)
{
    for (tc_pg_prepared **link; *(link = find_link(connection, name));) {
        tc_pg_prepared *closed = *link;
        *link = closed->next;
        connection->prepared_count--;
        tc_pg_prepared_release(closed);
    }
}

/* Binding is much of what a small statement costs. An unnamed one that is about to run is bound
 * only then, and its error still comes in the same round trip. */
static tc_status check_names(tc_pg_connection *connection, const tc_pg_prepared *prepared,
                             tc_error *err)
{
    const tc_script *script = &prepared->script;
    const tc_session_request request = {.parameters = prepared->declared,
                                        .parameter_count = prepared->parameter_count};
    if (!script->first || (!*prepared->name && tc_pg_holds_more_work(&connection->socket)))
        return TC_OK;
    return tc_session_check_names(connection->session, script, script->first, &request, err);
}

static tc_status fill(tc_pg_connection *connection, const tc_pg_message *message,
                      tc_pg_prepared *prepared, tc_error *err)
{
    tc_arena *arena = &prepared->arena;
    TC_TRY(tc_script_parse(connection->memory, message->text, strlen(message->text),
                           &prepared->script, err));
    const tc_statement *statement = prepared->script.first;
    if (statement && statement->next)
        return tc_fail(err, TC_ERR_SYNTAX, "only one statement at a time can be prepared");
    const size_t count = prepared->parameter_count =
        TC_MAX(message->count, statement ? statement->parameter_count : 0);
    if (!(prepared->name =
              tc_arena_string(arena, message->statement, strlen(message->statement), err)) ||
        !(prepared->oids = tc_arena_alloc(arena, count, sizeof *prepared->oids, err)) ||
        !(prepared->declared = tc_arena_alloc(arena, count, sizeof *prepared->declared, err)))
        return TC_ERR_MEMORY;
    tc_pg_bytes oids = message->data;
    for (size_t i = 0; i < message->count; i++) {
        const uint32_t oid = (uint32_t)tc_pg_take_unsigned(&oids, 4);
        prepared->oids[i] = oid == TC_PG_UNKNOWN ? TC_PG_UNSPECIFIED : oid;
        TC_TRY(tc_pg_parameter_type(oid, &prepared->declared[i].type, err));
    }
    return check_names(connection, prepared, err);
}

tc_status tc_pg_parse(tc_pg_connection *connection, const tc_pg_message *message, tc_error *err)
{
    if (!*message->statement)
        tc_pg_prepared_close(connection, "");
    else if (*find_link(connection, message->statement))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_DUPLICATE_PREPARED_STATEMENT,
                          "prepared statement \"%s\" already exists", message->statement);
    if (connection->prepared_count == TC_PG_MAX_PREPARED)
        return tc_fail(err, TC_ERR_LIMIT, "a connection can have at most %d prepared statements",
                       TC_PG_MAX_PREPARED);
    tc_arena arena = {.memory = connection->memory};
    tc_pg_prepared *prepared = tc_arena_alloc(&arena, 1, sizeof *prepared, err);
    if (!prepared)
        return TC_ERR_MEMORY;
    *prepared = (tc_pg_prepared){.arena = arena, .users = 1, .next = connection->prepared};
    const tc_status status = fill(connection, message, prepared, err);
    if (status != TC_OK) {
        tc_pg_prepared_release(prepared);
        return status;
    }
    connection->prepared = prepared;
    connection->prepared_count++;
    tc_pg_put_empty_message(&connection->socket.out, '1');
    return TC_OK;
}

tc_status tc_pg_prepared_find(tc_pg_connection *connection, const char *name, tc_pg_prepared **out,
                              tc_error *err)
{
    *out = *find_link(connection, name);
    return *out ? TC_OK
                : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_SQL_STATEMENT_NAME,
                             "there is no prepared statement \"%s\"", name);
}

static tc_status describe(tc_pg_connection *connection, tc_pg_prepared *prepared, tc_arena *arena,
                          const tc_schema **columns, tc_error *err)
{
    const tc_session_request request = {.parameters = prepared->declared,
                                        .parameter_count = prepared->parameter_count};
    tc_description description = {0};
    if (prepared->script.first)
        TC_TRY(tc_session_describe(connection->session, &prepared->script, prepared->script.first,
                                   &request, false, arena, &description, err));
    for (size_t i = 0; i < prepared->parameter_count; i++)
        if (prepared->oids[i] == TC_PG_UNSPECIFIED)
            prepared->oids[i] = description.parameter_types
                                    ? tc_pg_oid_for(description.parameter_types[i])
                                    : TC_PG_TEXT;
    *columns = description.columns;
    return TC_OK;
}

tc_status tc_pg_prepared_infer(tc_pg_connection *connection, tc_pg_prepared *prepared,
                               tc_error *err)
{
    tc_arena arena = {.memory = connection->memory};
    const tc_schema *columns;
    const tc_status status = describe(connection, prepared, &arena, &columns, err);
    tc_arena_release(&arena);
    return status;
}

tc_status tc_pg_describe_prepared(tc_pg_connection *connection, tc_pg_prepared *prepared,
                                  tc_error *err)
{
    tc_buffer *out = &connection->socket.out;
    tc_arena arena = {.memory = connection->memory};
    const tc_schema *columns;
    const tc_status status = describe(connection, prepared, &arena, &columns, err);
    if (status == TC_OK) {
        const size_t begun = tc_pg_begin_message(out, 't');
        tc_pg_put(out, (int64_t)prepared->parameter_count, 2);
        for (size_t i = 0; i < prepared->parameter_count; i++)
            tc_pg_put(out, prepared->oids[i], 4);
        tc_pg_end_message(out, begun);
        tc_pg_prepared_tell(connection, prepared, columns, (tc_pg_formats){0});
    }
    tc_arena_release(&arena);
    return status;
}

static uint64_t shape_of(const tc_schema *columns)
{
    uint64_t shape = columns->count;
    for (size_t i = 0; i < columns->count; i++)
        shape = (shape ^ shape >> 32 ^ tc_pg_oid_for(columns->fields[i].type)) *
                UINT64_C(0x9e3779b97f4a7c15);
    return shape | 1;
}

void tc_pg_prepared_tell(tc_pg_connection *connection, tc_pg_prepared *prepared,
                         const tc_schema *columns, tc_pg_formats formats)
{
    prepared->shape = columns ? shape_of(columns) : 0;
    if (columns)
        tc_pg_describe_rows(&connection->socket.out, columns, formats);
    else
        tc_pg_put_empty_message(&connection->socket.out, 'n');
}

tc_status tc_pg_prepared_check(const tc_pg_prepared *prepared, const tc_schema *columns,
                               tc_error *err)
{
    if (!prepared->shape || prepared->shape == shape_of(columns))
        return TC_OK;
    /* These are PostgreSQL's words, which some drivers look for. */
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_OUTDATED_PLAN,
                    "cached plan must not change result type");
    tc_error_hint(err, "prepare the statement again, or CAST the columns whose types may differ");
    return TC_ERR_QUERY;
}
