/* What each client is doing. A client keeps its own entry up to date, and copies only the start of
 * a statement's text. Passwords are taken out when an entry is shown, which is far more rare. */
#include "base/os/clock.h"
#include "base/text/utf8.h"
#include "coordinator/server/server_state.h"
#include "session/access/rights.h"
#include "session/settings.h"
#include "sql/parse.h"

#define CUT_MARK " ..."

static void begin(tc_client *client, const char *text, size_t length)
{
    tc_backend *backend = &client->backend;
    const int64_t now = tc_clock_wall();
    length = tc_utf8_prefix(text, length, sizeof backend->query - sizeof CUT_MARK);
    client->statement_start = tc_clock_steady();
    pthread_mutex_lock(&client->lock);
    memcpy(backend->query, text, length);
    backend->query[length] = '\0';
    if (backend->state == TC_BACKEND_IDLE)
        backend->transaction_start = now;
    backend->state = TC_BACKEND_ACTIVE;
    backend->query_start = backend->state_change = now;
    pthread_mutex_unlock(&client->lock);
}

void tc_client_begin_statement(tc_client *client, const tc_script *script,
                               const tc_statement *statement)
{
    size_t length;
    const char *text = tc_sql_statement_text(script->sql, statement, &length);
    begin(client, text, length);
}

void tc_client_begin_work(tc_client *client, const char *description)
{
    begin(client, description, strlen(description));
}

void tc_client_become_idle(tc_client *client)
{
    static const tc_backend_state states[] = {[TC_TRANSACTION_NONE] = TC_BACKEND_IDLE,
                                              [TC_TRANSACTION_OPEN] = TC_BACKEND_IN_TRANSACTION,
                                              [TC_TRANSACTION_FAILED] =
                                                  TC_BACKEND_IN_FAILED_TRANSACTION};
    tc_backend *backend = &client->backend;
    const tc_setting_text application = tc_session_show(client->session, "application_name");
    pthread_mutex_lock(&client->lock);
    memcpy(backend->application, application.text, sizeof backend->application - 1);
    backend->state = states[tc_session_transaction(client->session)];
    backend->state_change = tc_clock_wall();
    if (backend->state == TC_BACKEND_IDLE)
        backend->transaction_start = 0;
    pthread_mutex_unlock(&client->lock);
}

/* One of `outcome` and `failure` is NULL. */
static void finish(tc_client *client, const tc_outcome *outcome, const tc_error *failure)
{
    const int64_t slow_ns = client->server->settings.slow_ns;
    const int64_t elapsed_ns = client->backend.state == TC_BACKEND_ACTIVE
                                   ? tc_clock_steady() - client->statement_start
                                   : 0;
    const bool is_slow = slow_ns && elapsed_ns >= slow_ns;
    tc_client_become_idle(client);
    tc_metrics_count_statement(client, outcome, elapsed_ns, is_slow);
    if (is_slow || (slow_ns && failure))
        tc_log_statement(client, elapsed_ns, failure);
}

void tc_client_end_statement(tc_client *client, const tc_outcome *outcome)
{
    finish(client, outcome, NULL);
}

void tc_client_fail(tc_client *client, const char *sql, const tc_error *failure)
{
    if (sql && client->backend.state != TC_BACKEND_ACTIVE)
        begin(client, sql, strlen(sql));
    finish(client, NULL, failure);
}

static tc_status refuse_writes(const tc_script *script, tc_error *err)
{
    for (const tc_statement *at = script->first; at; at = at->next)
        if (tc_statement_level(at) > TC_LEVEL_READER || at->kind == TC_STATEMENT_EXECUTE)
            return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_READ_ONLY_SQL_TRANSACTION,
                              "a read-only request cannot change anything, or use EXECUTE");
    return TC_OK;
}

tc_status tc_client_run(tc_client *client, const char *sql, size_t length,
                        const tc_session_request *request, tc_script_options options,
                        tc_outcome *outcome, tc_error *err)
{
    tc_script script;
    tc_status status = tc_script_parse(client->memory, sql, length, &script, err);
    if (status == TC_OK && options.is_read_only)
        status = refuse_writes(&script, err);
    if (status != TC_OK)
        begin(client, sql, length);
    for (const tc_statement *at = script.first; status == TC_OK && at; at = at->next) {
        tc_client_begin_statement(client, &script, at);
        status = tc_session_execute(client->session, &script, at, request, outcome, err);
        if (status == TC_OK)
            tc_client_end_statement(client, outcome);
        if (status == TC_OK && options.report)
            options.report(options.self, &script, at, outcome);
    }
    if (status != TC_OK)
        tc_client_fail(client, NULL, err);
    tc_script_release(&script);
    return status;
}

void tc_backend_hide_secrets(tc_backend *backend)
{
    char *query = backend->query;
    const char *start, *end;
    query[tc_utf8_valid_length(query, strlen(query))] = '\0';
    if (tc_sql_find_secret(query, &start, &end))
        memcpy(query + (start - query), CUT_MARK, sizeof CUT_MARK);
}

static tc_status list(void *self, tc_arena *arena, tc_backend **out, size_t *count, tc_error *err)
{
    tc_server *server = self;
    *count = 0;
    /* Nothing is allocated under the lock, so a client that comes meanwhile may be left out. */
    size_t room = tc_server_client_count(server);
    if (!(*out = tc_arena_alloc(arena, room, sizeof **out, err)))
        return TC_ERR_MEMORY;
    pthread_mutex_lock(&server->lock);
    *count = room = TC_MIN(room, server->client_count);
    size_t index = server->client_count;
    for (tc_client *client = server->clients; client; client = client->next) {
        if (--index >= room)
            continue;
        pthread_mutex_lock(&client->lock);
        (*out)[index] = client->backend;
        pthread_mutex_unlock(&client->lock);
    }
    pthread_mutex_unlock(&server->lock);
    for (size_t i = 0; i < room; i++)
        tc_backend_hide_secrets(&(*out)[i]);
    return TC_OK;
}

static tc_status signal_client(void *self, const tc_login *sender, int32_t pid, bool terminates,
                               bool *is_found, tc_error *err)
{
    tc_server *server = self;
    tc_status status = TC_OK;
    pthread_mutex_lock(&server->lock);
    tc_client *client = server->clients;
    while (client && client->backend.pid != pid)
        client = client->next;
    *is_found = client != NULL;
    if (client && sender->id != 0 && sender->id != client->backend.caller.login.id)
        status = tc_fail(err, TC_ERR_DENIED,
                         "permission denied: only the owner may stop another user's session");
    else if (client)
        (terminates ? tc_client_terminate : tc_client_cancel)(client);
    pthread_mutex_unlock(&server->lock);
    return status;
}

static void expel(void *self, uint32_t user)
{
    tc_server *server = self;
    pthread_mutex_lock(&server->lock);
    for (tc_client *client = server->clients; client; client = client->next)
        if (client->backend.caller.login.id == user)
            tc_client_terminate(client);
    pthread_mutex_unlock(&server->lock);
}

tc_session_host tc_server_as_host(tc_server *server)
{
    return (tc_session_host){list, signal_client, expel, server};
}
