/* A connection's life: each message in turn, and the simple query protocol. */
#include <limits.h>

#include "base/os/clock.h"
#include "coordinator/server/pg/copy_feed.h"
#include "coordinator/server/pg/portal.h"
#include "coordinator/server/pg/reply.h"
#include "coordinator/server/pg/rows.h"
#include "session/commands/cursors.h"

/* The protocol's prepared statements and portals are the connection's, and those that SQL makes are
 * the session's. DEALLOCATE and DISCARD ALL end both kinds. */
static tc_status execute(tc_pg_connection *connection, const tc_script *script,
                         const tc_statement *statement, const tc_session_request *request,
                         tc_outcome *outcome, tc_error *err)
{
    const tc_syntax *subject = statement->subject;
    const bool deallocates = statement->kind == TC_STATEMENT_DEALLOCATE;
    tc_statement own = *statement;
    tc_pg_prepared *prepared;
    bool is_done;
    TC_TRY(tc_pg_portal_move(connection, statement, &is_done, outcome, err));
    if (is_done)
        return TC_OK;
    if (deallocates && subject)
        own.is_conditional =
            tc_pg_prepared_find(connection, subject->text, &prepared, err) == TC_OK;
    TC_TRY(tc_session_execute(connection->session, script, &own, request, outcome, err));
    if (deallocates)
        tc_pg_prepared_close(connection, subject ? subject->text : NULL);
    const bool discards =
        statement->kind == TC_STATEMENT_DISCARD && strcmp(subject->text, "ALL") == 0;
    if (discards)
        tc_pg_prepared_close(connection, NULL);
    if (discards || (statement->kind == TC_STATEMENT_CLOSE && !subject))
        tc_pg_portal_close_waiting(connection);
    return TC_OK;
}

/* Under the connection's lock. */
static void cancel_unwanted_query(tc_pg_connection *connection)
{
    if (connection->has_hung_up && connection->runs_last_query &&
        !tc_pg_awaits_more_work(&connection->socket))
        tc_client_cancel(connection->client);
}

void tc_pg_connection_hang_up(tc_pg_connection *connection)
{
    pthread_mutex_lock(&connection->lock);
    connection->has_hung_up = true;
    cancel_unwanted_query(connection);
    pthread_mutex_unlock(&connection->lock);
}

static void set_runs_last_query(tc_pg_connection *connection, bool value)
{
    pthread_mutex_lock(&connection->lock);
    connection->runs_last_query = value;
    cancel_unwanted_query(connection);
    pthread_mutex_unlock(&connection->lock);
}

static bool is_query(tc_statement_kind kind)
{
    return kind == TC_STATEMENT_QUERY || kind == TC_STATEMENT_EXPLAIN ||
           kind == TC_STATEMENT_EXPLAIN_ANALYZE || kind == TC_STATEMENT_DESCRIBE ||
           kind == TC_STATEMENT_COPY_OUT;
}

static bool is_last_query(const tc_pg_connection *connection, const tc_statement *statement)
{
    return is_query(statement->kind) && !statement->next &&
           !tc_session_has_uncommitted_batch(connection->session) &&
           !tc_pg_holds_more_work(&connection->socket);
}

tc_status tc_pg_execute(tc_pg_connection *connection, const tc_script *script,
                        const tc_statement *statement, tc_session_request request,
                        tc_outcome *outcome, tc_error *err)
{
    tc_pg_copy_feed copy;
    tc_pg_copy_feed_init(&copy, &connection->socket, connection->memory);
    request.feed = &copy.feed;
    tc_client_begin_statement(connection->client, script, statement);
    set_runs_last_query(connection, is_last_query(connection, statement));
    const tc_status status = execute(connection, script, statement, &request, outcome, err);
    set_runs_last_query(connection, false);
    if (status == TC_OK)
        tc_client_end_statement(connection->client, outcome);
    tc_pg_copy_feed_release(&copy);
    tc_pg_reply_notices(connection);
    return status;
}

/* If the connection must end, the error is its last word, which the caller sends. */
static tc_status report(tc_pg_connection *connection, const tc_error *err, const char *sql)
{
    tc_session_fail_transaction(connection->session);
    tc_client_fail(connection->client, sql, err);
    if (connection->socket.is_finished || tc_client_is_terminated(connection->client) ||
        err->sqlstate == TC_SQLSTATE_INVALID_AUTHORIZATION)
        return err->status;
    tc_pg_reply_error(connection, err, sql, false);
    return TC_OK;
}

static tc_status become_ready(tc_pg_connection *connection, tc_error *err)
{
    if (tc_session_end_batch(connection->session, err) != TC_OK)
        TC_TRY(report(connection, err, NULL));
    connection->skips_to_sync = false;
    if (tc_session_transaction(connection->session) != TC_TRANSACTION_OPEN)
        tc_pg_portal_close(connection, NULL);
    tc_pg_reply_ready(connection);
    return tc_pg_flush(&connection->socket, err);
}

static tc_status send_result(void *self, const tc_result *result, tc_error *err)
{
    tc_pg_socket *socket = self;
    const tc_pg_formats text = {0};
    if (result->copy)
        return tc_pg_send_copy(socket, result, err);
    tc_pg_describe_rows(&socket->out, tc_spool_schema(result->rows), text);
    return tc_pg_send_rows(socket, result, text, 0, tc_spool_rows(result->rows), err);
}

/* Several statements are one transaction, which commits before the last is reported done. */
static tc_status run_script(tc_pg_connection *connection, const tc_script *script, tc_error *err)
{
    const tc_session_request request = {.handler = send_result,
                                        .self = &connection->socket,
                                        .is_batched = script->first && script->first->next};
    if (!script->first)
        tc_pg_put_empty_message(&connection->socket.out, 'I');
    for (const tc_statement *statement = script->first; statement; statement = statement->next) {
        tc_outcome outcome;
        TC_TRY(tc_pg_execute(connection, script, statement, request, &outcome, err));
        if (!statement->next)
            TC_TRY(tc_session_end_batch(connection->session, err));
        tc_pg_reply_complete(connection, &outcome);
        TC_TRY(tc_pg_flush_if_full(&connection->socket, err));
    }
    return TC_OK;
}

static tc_status run_query(tc_pg_connection *connection, const char *sql, tc_error *err)
{
    tc_script script;
    tc_pg_portal_close(connection, "");
    tc_pg_prepared_close(connection, "");
    tc_status status = tc_script_parse(connection->memory, sql, strlen(sql), &script, err);
    if (status == TC_OK) {
        sql = script.sql; /* a COPY reads on, which ends the message */
        status = run_script(connection, &script, err);
    }
    if (status != TC_OK)
        status = report(connection, err, sql);
    tc_script_release(&script);
    return status == TC_OK ? become_ready(connection, err) : status;
}

/* Sets *sql to the text that an error's position is in. */
static tc_status take_extended(tc_pg_connection *connection, const tc_pg_message *message,
                               const char **sql, tc_error *err)
{
    tc_pg_prepared *prepared;
    tc_pg_portal *portal;
    *sql = message->text;
    if (message->type == TC_PG_PARSE)
        return tc_pg_parse(connection, message, err);
    if (message->type == TC_PG_BIND)
        return tc_pg_bind(connection, message, err);
    if (message->type == TC_PG_CLOSE) {
        if (message->portal)
            tc_pg_portal_close(connection, message->portal);
        else
            tc_pg_prepared_close(connection, message->statement);
        tc_pg_put_empty_message(&connection->socket.out, '3');
        return TC_OK;
    }
    if (!message->portal) {
        TC_TRY(tc_pg_prepared_find(connection, message->statement, &prepared, err));
        *sql = prepared->script.sql;
        return tc_pg_describe_prepared(connection, prepared, err);
    }
    if (tc_pg_portal_find(connection, message->portal, &portal, err) != TC_OK) {
        /* psycopg asks so for the columns of a cursor that it has declared. */
        const tc_schema *columns = tc_session_cursor_columns(connection->session, message->portal);
        if (!columns || message->type != TC_PG_DESCRIBE)
            return err->status;
        tc_pg_describe_rows(&connection->socket.out, columns, (tc_pg_formats){0});
        return TC_OK;
    }
    *sql = tc_pg_portal_statement(portal)->script.sql;
    return message->type == TC_PG_DESCRIBE
               ? tc_pg_describe_portal(connection, portal, err)
               : tc_pg_run_portal(connection, portal, message->most_rows, err);
}

/* A failure ends the connection. */
static tc_status take_message(tc_pg_connection *connection, const tc_pg_message *message,
                              tc_error *err)
{
    const char *sql;
    switch (message->type) {
    case TC_PG_QUERY:
        return run_query(connection, message->text, err);
    case TC_PG_SYNC:
        return become_ready(connection, err);
    case TC_PG_FLUSH:
        return tc_pg_flush(&connection->socket, err);
    case TC_PG_COPY_DATA: /* the rest of a COPY that has failed */
    case TC_PG_COPY_DONE:
    case TC_PG_COPY_FAIL:
        return TC_OK;
    case TC_PG_FUNCTION_CALL:
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "calling a function by its id is not supported");
        TC_TRY(report(connection, err, NULL));
        return become_ready(connection, err);
    case TC_PG_PASSWORD:
        return tc_pg_fail_protocol(err, "no password was asked for");
    default:
        connection->skips_to_sync = take_extended(connection, message, &sql, err) != TC_OK;
        return connection->skips_to_sync ? report(connection, err, sql)
                                         : tc_pg_flush_if_full(&connection->socket, err);
    }
}

static tc_status await_message(tc_pg_connection *connection, bool is_idle, tc_pg_message *out,
                               tc_error *err)
{
    const int64_t nanos = is_idle ? tc_session_idle_timeout_ns(connection->session) : 0;
    const int wait_ms = nanos ? (int)TC_MIN((nanos - 1) / TC_NANOS_PER_MS + 1, INT_MAX) : -1;
    TC_TRY(tc_pg_read(&connection->socket, wait_ms, out, err));
    if (out->type)
        return TC_OK;
    if (tc_session_transaction(connection->session) == TC_TRANSACTION_NONE)
        return tc_fail_as(err, TC_ERR_CANCELLED, TC_SQLSTATE_IDLE_SESSION_TIMEOUT,
                          "the connection was idle longer than its idle_session_timeout");
    return tc_fail_as(
        err, TC_ERR_CANCELLED, TC_SQLSTATE_IDLE_IN_TRANSACTION_TIMEOUT,
        "the transaction was idle longer than its idle_in_transaction_session_timeout");
}

static tc_status converse(tc_pg_connection *connection, tc_error *err)
{
    for (bool was_idle = true;;) {
        tc_pg_message message;
        TC_TRY(await_message(connection, was_idle, &message, err));
        /* A cancel request that came between statements is for none. */
        if (was_idle)
            tc_client_resume(connection->client);
        if (message.type == TC_PG_TERMINATE)
            return TC_OK;
        was_idle = !strchr("BCDEHP", (int)message.type);
        if (!connection->skips_to_sync || message.type == TC_PG_SYNC)
            TC_TRY(take_message(connection, &message, err));
    }
}

void tc_pg_connection_run(tc_pg_connection *connection)
{
    const int stop_fd = connection->socket.stop_fd;
    tc_error err;
    tc_status status = tc_pg_log_in(connection, &err);
    if (status == TC_OK && connection->client)
        status = converse(connection, &err);

    /* Before the last word, so that a client which hears it finds its place free. */
    tc_pg_portal_close(connection, NULL);
    tc_pg_prepared_close(connection, NULL);
    tc_buffer_release(&connection->socket.in);
    pthread_mutex_lock(&connection->lock);
    tc_client *client = connection->client;
    connection->client = NULL;
    pthread_mutex_unlock(&connection->lock);
    const bool is_terminated = client && tc_client_is_terminated(client);
    connection->socket.stop_fd = stop_fd; /* the client's goes with it */
    tc_client_close(client);

    if (status != TC_OK) {
        if (status == TC_ERR_CANCELLED && tc_server_is_stopping(connection->login_settings->server))
            tc_error_set_as(&err, status, TC_SQLSTATE_ADMIN_SHUTDOWN,
                            "the server is shutting down");
        else if (is_terminated)
            tc_error_set_as(&err, status, TC_SQLSTATE_ADMIN_SHUTDOWN,
                            "the session was ended by pg_terminate_backend or DROP USER");
        tc_pg_reply_error(connection, &err, NULL, true);
        tc_pg_say_last(&connection->socket);
    }
    tc_buffer_release(&connection->notices);
    tc_pg_socket_release(&connection->socket);
}
