#include "coordinator/server/pg/reply.h"

#include <inttypes.h>

#include "base/text/utf8.h"

static void put_field(tc_buffer *out, char code, const char *text)
{
    if (!*text)
        return;
    tc_buffer_append(out, &code, 1);
    tc_pg_put_string(out, text);
}

static size_t begin_report(tc_buffer *out, char type, const char *severity, const char *sqlstate,
                           const char *message)
{
    const size_t begun = tc_pg_begin_message(out, type);
    put_field(out, 'S', severity);
    put_field(out, 'V', severity);
    put_field(out, 'C', sqlstate);
    put_field(out, 'M', message);
    return begun;
}

static void end_report(tc_buffer *out, size_t begun)
{
    tc_pg_put_string(out, "");
    tc_pg_end_message(out, begun);
}

void tc_pg_keep_notice(void *connection, const char *message)
{
    tc_pg_connection *self = connection;
    pthread_mutex_lock(&self->lock);
    end_report(&self->notices, begin_report(&self->notices, 'N', "NOTICE", "00000", message));
    pthread_mutex_unlock(&self->lock);
}

void tc_pg_reply_notices(tc_pg_connection *connection)
{
    tc_buffer *notices = &connection->notices;
    pthread_mutex_lock(&connection->lock);
    if (notices->length > 0 && !notices->failed)
        tc_buffer_append(&connection->socket.out, notices->data, notices->length);
    tc_buffer_release(notices);
    pthread_mutex_unlock(&connection->lock);
}

void tc_pg_reply_error(tc_pg_connection *connection, const tc_error *err, const char *sql,
                       bool is_fatal)
{
    tc_buffer *out = &connection->socket.out;
    const char *sqlstate = tc_sqlstate_code(err->sqlstate);
    tc_pg_reply_notices(connection);
    const size_t begun =
        begin_report(out, 'E', is_fatal ? "FATAL" : "ERROR", sqlstate, err->message);
    put_field(out, 'H', err->hint);
    /* Clients mark the place in the SQL themselves, and count it in characters. */
    if (!err->place_quotes_sql)
        put_field(out, 'W', err->place);
    if (sql && err->sql_position > 0) {
        tc_buffer_printf(out, "P%zu",
                         tc_utf8_count(sql, strnlen(sql, (size_t)err->sql_position - 1)) + 1);
        tc_pg_put_string(out, "");
    }
    /* By this name of PostgreSQL's own routine, JDBC knows to prepare the statement again. */
    if (err->sqlstate == TC_SQLSTATE_OUTDATED_PLAN)
        put_field(out, 'R', "RevalidateCachedQuery");
    end_report(out, begun);
}

void tc_pg_reply_complete(tc_pg_connection *connection, const tc_outcome *outcome)
{
    tc_buffer *out = &connection->socket.out;
    const size_t begun = tc_pg_begin_message(out, 'C');
    tc_buffer_add(out, outcome->command);
    if (outcome->counts_rows)
        tc_buffer_printf(out, "%s %" PRIu64, strcmp(outcome->command, "INSERT") == 0 ? " 0" : "",
                         outcome->rows);
    tc_pg_put_string(out, "");
    tc_pg_end_message(out, begun);
}

static void report_setting(tc_buffer *out, const char *name, const char *value)
{
    const size_t begun = tc_pg_begin_message(out, 'S');
    tc_pg_put_string(out, name);
    tc_pg_put_string(out, value);
    tc_pg_end_message(out, begun);
}

void tc_pg_reply_fixed_settings(tc_pg_connection *connection)
{
    static const char *const names[] = {"client_encoding",       "DateStyle",
                                        "in_hot_standby",        "integer_datetimes",
                                        "IntervalStyle",         "is_superuser",
                                        "server_encoding",       "server_version",
                                        "session_authorization", "standard_conforming_strings"};
    for (size_t i = 0; i < TC_COUNT(names); i++)
        report_setting(&connection->socket.out, names[i],
                       tc_session_show(connection->session, names[i]).text);
}

/* Even a query can change these, by set_config. */
static void report_changed_settings(tc_pg_connection *connection)
{
    static const char *const names[TC_PG_REPORTED_SETTINGS] = {
        "application_name", "default_transaction_read_only", "TimeZone"};
    for (size_t i = 0; i < TC_COUNT(names); i++) {
        const tc_setting_text value = tc_session_show(connection->session, names[i]);
        if (strcmp(value.text, connection->reported[i].text) != 0)
            report_setting(&connection->socket.out, names[i], value.text);
        connection->reported[i] = value;
    }
}

void tc_pg_reply_ready(tc_pg_connection *connection)
{
    static const char states[] = {
        [TC_TRANSACTION_NONE] = 'I', [TC_TRANSACTION_OPEN] = 'T', [TC_TRANSACTION_FAILED] = 'E'};
    tc_buffer *out = &connection->socket.out;
    report_changed_settings(connection);
    const size_t begun = tc_pg_begin_message(out, 'Z');
    tc_buffer_append(out, &states[tc_session_transaction(connection->session)], 1);
    tc_pg_end_message(out, begun);
}
