#include "coordinator/server/pg/portal.h"

#include "base/text/utf8.h"
#include "coordinator/server/pg/protocol/decode.h"
#include "coordinator/server/pg/protocol/types.h"
#include "coordinator/server/pg/reply.h"
#include "coordinator/server/pg/rows.h"
#include "data/batch/schema_copy.h"
#include "exec/spill/spool_move.h"
#include "session/commands/cursors.h"

struct tc_pg_portal {
    tc_arena arena;
    const char *name;
    tc_pg_connection *connection;
    tc_pg_prepared *prepared;
    tc_parameter *parameters;
    tc_pg_formats formats;
    bool owes_description;
    bool has_run, is_running;
    uint64_t most_rows; /* for the Execute in hand */
    tc_outcome outcome;

    tc_context context;
    tc_spool *kept; /* all rows, if they did not fit in the first Execute */
    uint64_t sent;
    tc_pg_portal *next;
};

static void destroy(tc_pg_portal *portal)
{
    tc_arena arena = portal->arena;
    tc_spool_destroy(portal->kept);
    tc_pg_prepared_release(portal->prepared);
    tc_arena_release(&arena);
}

static tc_pg_portal **find_link(tc_pg_connection *connection, const char *name)
{
    tc_pg_portal **link = &connection->portals;
    while (*link && name && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

static void close_at(tc_pg_connection *connection, tc_pg_portal **link)
{
    tc_pg_portal *closed = *link;
    *link = closed->next;
    connection->portal_count--;
    destroy(closed);
}

void tc_pg_portal_close(tc_pg_connection *connection, const char *name)
{
    for (tc_pg_portal **link; *(link = find_link(connection, name));)
        close_at(connection, link);
}

void tc_pg_portal_close_waiting(tc_pg_connection *connection)
{
    for (tc_pg_portal **link = &connection->portals; *link;) {
        if ((*link)->is_running)
            link = &(*link)->next;
        else
            close_at(connection, link);
    }
}

tc_status tc_pg_portal_find(tc_pg_connection *connection, const char *name, tc_pg_portal **out,
                            tc_error *err)
{
    *out = *find_link(connection, name);
    return *out ? TC_OK
                : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_CURSOR_NAME,
                             "there is no portal \"%s\"", name);
}

const tc_pg_prepared *tc_pg_portal_statement(const tc_pg_portal *portal)
{
    return portal->prepared;
}

static tc_status take_value(tc_pg_portal *portal, size_t index, tc_pg_bytes value, bool is_binary,
                            tc_buffer *scratch, tc_error *err)
{
    tc_pg_prepared *prepared = portal->prepared;
    if (is_binary) {
        if (prepared->oids[index] == TC_PG_UNSPECIFIED)
            TC_TRY(tc_pg_prepared_infer(portal->connection, prepared, err));
        tc_buffer_clear(scratch);
        TC_TRY(tc_pg_decode(prepared->oids[index], value, scratch, err));
        value = tc_pg_bytes_of(scratch->data ? scratch->data : "", scratch->length);
    }
    const size_t length = tc_pg_left(&value);
    if (memchr(value.at, 0, length) || !tc_utf8_is_valid(value.at, length))
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                          "the text of $%zu is not UTF-8, or holds a NUL", index + 1);
    return (portal->parameters[index].text = tc_arena_string(&portal->arena, value.at, length, err))
               ? TC_OK
               : TC_ERR_MEMORY;
}

static tc_status fill(tc_pg_portal *portal, const tc_pg_message *message, tc_error *err)
{
    tc_arena *arena = &portal->arena;
    const tc_pg_formats formats = message->result_formats;
    if (message->count != portal->prepared->parameter_count)
        return tc_pg_fail_protocol(err, "the statement has %zu parameters, but was given %zu",
                                   portal->prepared->parameter_count, message->count);
    portal->formats.count = formats.count;
    if (!(portal->name = tc_arena_string(arena, message->portal, strlen(message->portal), err)) ||
        !(portal->formats.codes = tc_arena_string(arena, formats.codes, 2 * formats.count, err)) ||
        !(portal->parameters =
              tc_arena_alloc(arena, message->count, sizeof *portal->parameters, err)))
        return TC_ERR_MEMORY;
    tc_buffer scratch = {.memory = arena->memory};
    tc_status status = TC_OK;
    tc_pg_bytes values = message->data, value;
    for (size_t i = 0; i < message->count && status == TC_OK; i++) {
        portal->parameters[i] = portal->prepared->declared[i];
        if (tc_pg_take_value(&values, &value))
            status = take_value(portal, i, value, tc_pg_is_binary(message->value_formats, i),
                                &scratch, err);
    }
    tc_buffer_release(&scratch);
    return status;
}

tc_status tc_pg_bind(tc_pg_connection *connection, const tc_pg_message *message, tc_error *err)
{
    tc_pg_prepared *prepared;
    if (!*message->portal)
        tc_pg_portal_close(connection, "");
    else if (*find_link(connection, message->portal))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_DUPLICATE_CURSOR,
                          "portal \"%s\" already exists", message->portal);
    if (connection->portal_count == TC_PG_MAX_PORTALS)
        return tc_fail(err, TC_ERR_LIMIT, "a connection can have at most %d portals",
                       TC_PG_MAX_PORTALS);
    TC_TRY(tc_pg_prepared_find(connection, message->statement, &prepared, err));
    tc_arena arena = {.memory = connection->memory};
    tc_pg_portal *portal = tc_arena_alloc(&arena, 1, sizeof *portal, err);
    if (!portal)
        return TC_ERR_MEMORY;
    *portal = (tc_pg_portal){.arena = arena,
                             .connection = connection,
                             .prepared = prepared,
                             .next = connection->portals};
    prepared->users++;
    const tc_status status = fill(portal, message, err);
    if (status != TC_OK) {
        destroy(portal);
        return status;
    }
    connection->portals = portal;
    connection->portal_count++;
    tc_pg_put_empty_message(&connection->socket.out, '2');
    return TC_OK;
}

static tc_status check_formats(const tc_pg_portal *portal, const tc_schema *columns, tc_error *err)
{
    if (columns && portal->formats.count > 1 && portal->formats.count != columns->count)
        return tc_pg_fail_protocol(err, "the result has %zu columns, but was given %zu formats",
                                   columns->count, portal->formats.count);
    return TC_OK;
}

static tc_status tell(tc_pg_portal *portal, const tc_schema *columns, tc_error *err)
{
    TC_TRY(check_formats(portal, columns, err));
    tc_pg_prepared_tell(portal->connection, portal->prepared, columns, portal->formats);
    portal->owes_description = false;
    return TC_OK;
}

static tc_session_request request_of(tc_pg_portal *portal, tc_result_handler handler)
{
    tc_pg_message next;
    const bool is_last = tc_pg_peek(&portal->connection->socket, &next) && next.type == TC_PG_SYNC;
    return (tc_session_request){.parameters = portal->parameters,
                                .parameter_count = portal->prepared->parameter_count,
                                .handler = handler,
                                .self = portal,
                                .is_batched = !is_last};
}

tc_status tc_pg_describe_portal(tc_pg_connection *connection, tc_pg_portal *portal, tc_error *err)
{
    const tc_script *script = &portal->prepared->script;
    const tc_statement *statement = script->first;
    if (portal->kept)
        return tell(portal, tc_spool_schema(portal->kept), err);
    if (!statement || (statement->kind == TC_STATEMENT_INSERT && statement->returning.count == 0))
        return tell(portal, NULL, err);
    /* A query that runs next is described by its result, which saves binding it twice, and is right
     * even where a file's types turn out otherwise than guessed. */
    tc_pg_message next;
    portal->owes_description = statement->kind == TC_STATEMENT_QUERY && !portal->has_run &&
                               tc_pg_peek(&connection->socket, &next) &&
                               next.type == TC_PG_EXECUTE && strcmp(next.portal, portal->name) == 0;
    if (portal->owes_description)
        return TC_OK;
    const tc_session_request request = request_of(portal, NULL);
    tc_arena arena = {.memory = connection->memory};
    tc_description description;
    tc_status status = tc_session_describe(connection->session, script, statement, &request, true,
                                           &arena, &description, err);
    if (status == TC_OK)
        status = tell(portal, description.columns, err);
    tc_arena_release(&arena);
    return status;
}

/* Takes the rows, since the result ends with its statement. */
static tc_status keep_rows(tc_pg_portal *portal, const tc_result *result, tc_error *err)
{
    const tc_schema *columns = tc_schema_copy(tc_spool_schema(result->rows), &portal->arena, err);
    if (!columns)
        return TC_ERR_MEMORY;
    portal->context = tc_context_apart(result->context);
    portal->context.deadline = 0;
    TC_TRY(tc_spool_move(result->rows, &portal->context, columns, &portal->kept, err));
    return tc_memory_can_hold(portal->context.memory, 0) ? TC_OK
                                                         : tc_spool_evict(portal->kept, err);
}

static tc_status take_result(void *self, const tc_result *result, tc_error *err)
{
    tc_pg_portal *portal = self;
    tc_pg_socket *socket = &portal->connection->socket;
    const tc_schema *columns = tc_spool_schema(result->rows);
    const uint64_t count = tc_spool_rows(result->rows);
    if (result->copy)
        return tc_pg_send_copy(socket, result, err);
    if (portal->owes_description)
        TC_TRY(tell(portal, columns, err));
    TC_TRY(tc_pg_prepared_check(portal->prepared, columns, err));
    TC_TRY(check_formats(portal, columns, err));
    return count > portal->most_rows
               ? keep_rows(portal, result, err)
               : tc_pg_send_rows(socket, result, portal->formats, 0, count, err);
}

static tc_status run_statement(tc_pg_portal *portal, tc_error *err)
{
    const tc_script *script = &portal->prepared->script;
    portal->is_running = true;
    tc_status status = tc_pg_execute(portal->connection, script, script->first,
                                     request_of(portal, take_result), &portal->outcome, err);
    portal->is_running = false;
    if (status == TC_OK && portal->owes_description)
        status = tell(portal, NULL, err);
    portal->has_run = status == TC_OK;
    /* Whatever it kept is not the whole result. */
    if (status != TC_OK) {
        tc_spool_destroy(portal->kept);
        portal->kept = NULL;
    }
    return status;
}

tc_status tc_pg_portal_move(tc_pg_connection *connection, const tc_statement *statement,
                            bool *is_done, tc_outcome *outcome, tc_error *err)
{
    tc_pg_portal *portal = statement->kind == TC_STATEMENT_MOVE
                               ? *find_link(connection, statement->subject->text)
                               : NULL;
    const tc_statement *query = portal ? portal->prepared->script.first : NULL;
    tc_cursor_motion motion;
    *is_done = query && query->kind == TC_STATEMENT_QUERY;
    if (!*is_done)
        return TC_OK;
    *outcome = (tc_outcome){"MOVE", .counts_rows = true};
    portal->most_rows = 0;
    if (!portal->has_run)
        TC_TRY(run_statement(portal, err));
    if (!portal->kept)
        return TC_OK;
    const uint64_t count = tc_spool_rows(portal->kept);
    TC_TRY(tc_cursor_motion_of(statement, count, (int64_t)portal->sent, false, &motion, err));
    portal->sent = TC_MIN((uint64_t)motion.position, count);
    outcome->rows = (uint64_t)motion.count;
    return TC_OK;
}

tc_status tc_pg_run_portal(tc_pg_connection *connection, tc_pg_portal *portal, uint64_t most_rows,
                           tc_error *err)
{
    tc_buffer *out = &connection->socket.out;
    if (!portal->prepared->script.first) {
        tc_pg_put_empty_message(out, 'I');
        return TC_OK;
    }
    portal->most_rows = most_rows ? most_rows : UINT64_MAX;
    portal->outcome.rows = 0;
    if (!portal->has_run)
        TC_TRY(run_statement(portal, err));
    if (portal->kept) {
        const tc_result rest = {.context = &portal->context, .rows = portal->kept};
        const uint64_t left = tc_spool_rows(portal->kept) - portal->sent;
        portal->outcome.rows = TC_MIN(left, portal->most_rows);
        TC_TRY(tc_pg_send_rows(&connection->socket, &rest, portal->formats, portal->sent,
                               portal->outcome.rows, err));
        portal->sent += portal->outcome.rows;
        if (portal->outcome.rows < left) {
            tc_pg_put_empty_message(out, 's');
            return TC_OK;
        }
    }
    tc_pg_reply_complete(connection, &portal->outcome);
    return TC_OK;
}
