/* From the first byte to the first query: TLS, the password, and the client's settings. */
#include <stdio.h>
#include <strings.h>

#include "base/text/utf8.h"
#include "coordinator/server/pg/reply.h"
#include "data/time/time_zone.h"

#define EXTENSION_PREFIX "_pq_."

enum {
    AUTHENTICATION_OK = 0,
    AUTHENTICATION_SASL = 10,
    AUTHENTICATION_SASL_CONTINUE,
    AUTHENTICATION_SASL_FINAL,
};

/* A client may ask once for each kind of encryption. */
static tc_status read_greeting(tc_pg_connection *connection, tc_pg_greeting *out, tc_error *err)
{
    tc_pg_socket *socket = &connection->socket;
    SSL_CTX *tls = connection->login_settings->tls;
    for (unsigned asked = 0;; asked |= 1U << out->kind) {
        TC_TRY(tc_pg_read_greeting(socket, out, err));
        if (out->kind == TC_PG_GREETING_START || out->kind == TC_PG_GREETING_CANCEL)
            return TC_OK;
        if (asked & 1U << out->kind || socket->tls)
            return tc_pg_fail_protocol(err, "encryption was asked for twice");
        if (out->kind == TC_PG_GREETING_TLS && tls)
            TC_TRY(tc_pg_start_tls(socket, tls, err));
        else
            tc_buffer_add(&socket->out, "N");
    }
}

static bool take_option(tc_pg_bytes *options, const char **name, const char **value)
{
    *name = tc_pg_take_string(options);
    *value = tc_pg_take_string(options);
    return !options->failed;
}

static bool is_extension(const char *name)
{
    return strncmp(name, EXTENSION_PREFIX, strlen(EXTENSION_PREFIX)) == 0;
}

/* Tells a newer client that we speak 3.0, without extensions. */
static void negotiate(tc_buffer *out, const tc_pg_greeting *greeting)
{
    const char *name, *value;
    int64_t count = 0;
    for (tc_pg_bytes options = greeting->options; take_option(&options, &name, &value);)
        count += is_extension(name);
    if (count == 0 && greeting->minor_version == 0)
        return;
    const size_t begun = tc_pg_begin_message(out, 'v');
    tc_pg_put(out, 3 << 16, 4);
    tc_pg_put(out, count, 4);
    for (tc_pg_bytes options = greeting->options; take_option(&options, &name, &value);)
        if (is_extension(name))
            tc_pg_put_string(out, name);
    tc_pg_end_message(out, begun);
}

static size_t begin_authentication(tc_buffer *out, int step)
{
    const size_t begun = tc_pg_begin_message(out, 'R');
    tc_pg_put(out, step, 4);
    return begun;
}

static tc_status answer(tc_pg_socket *socket, tc_scram *scram, int step, tc_error *err)
{
    tc_pg_message message;
    TC_TRY(tc_pg_read(socket, -1, &message, err));
    if (message.type != TC_PG_PASSWORD)
        return tc_pg_fail_protocol(err, "a password was expected");
    const size_t before = socket->out.length, begun = begin_authentication(&socket->out, step);
    const tc_status status = (step == AUTHENTICATION_SASL_CONTINUE
                                  ? tc_scram_challenge
                                  : tc_scram_verify)(scram, message.data, &socket->out, err);
    tc_pg_end_message(&socket->out, begun);
    if (status != TC_OK)
        socket->out.length = before;
    return status;
}

static tc_status check_password(tc_pg_connection *connection, const tc_scram_verifier *verifier,
                                tc_error *err)
{
    tc_buffer *out = &connection->socket.out;
    const size_t begun = begin_authentication(out, AUTHENTICATION_SASL);
    if (verifier->binding_bytes)
        tc_pg_put_string(out, TC_SCRAM_BOUND_NAME);
    tc_pg_put_string(out, TC_SCRAM_NAME);
    tc_pg_put_string(out, "");
    tc_pg_end_message(out, begun);

    tc_scram scram = {verifier, {.memory = out->memory}, {.memory = out->memory}};
    tc_status status = answer(&connection->socket, &scram, AUTHENTICATION_SASL_CONTINUE, err);
    if (status == TC_OK)
        status = answer(&connection->socket, &scram, AUTHENTICATION_SASL_FINAL, err);
    tc_scram_release(&scram);
    return status;
}

static tc_status check_user(const tc_pg_connection *connection, tc_error *err)
{
    if (connection->peer_user == TC_USER_SAME)
        return TC_OK;
    tc_error_set_as(
        err, TC_ERR_DENIED, TC_SQLSTATE_INVALID_AUTHORIZATION,
        "the server has no password, so it answers only the user who started it, and %s",
        tc_socket_user_refusal(connection->peer_user));
    tc_error_hint(err, "to let others in, CREATE USER, or start it with --password-file FILE");
    return TC_ERR_DENIED;
}

/* Any name that is not a created user's is the owner's. */
static tc_status authenticate(tc_pg_connection *connection, tc_error *err)
{
    const tc_pg_login_settings *login_settings = connection->login_settings;
    tc_scram_verifier verifier = login_settings->verifier;
    tc_login *login = &connection->caller.login;
    tc_user user;
    if (login_settings->tls && !connection->socket.tls) {
        tc_error_set_as(err, TC_ERR_DENIED, TC_SQLSTATE_INVALID_AUTHORIZATION,
                        "the server requires TLS");
        tc_error_hint(err, "connect with sslmode=verify-full or sslmode=require");
        return TC_ERR_DENIED;
    }
    TC_TRY(tc_server_find_user(login_settings->server, login->name, &user, err));
    if (user.id == 0 && !login_settings->has_password)
        return check_user(connection, err);
    if (user.id != 0) {
        login->id = user.id;
        memcpy(login->name, user.name, sizeof login->name);
        TC_TRY(tc_scram_keys_of(&user, &verifier.keys, err));
    }
    return check_password(connection, &verifier, err);
}

static tc_status apply_setting(tc_session *session, const char *name, const char *value,
                               tc_error *err)
{
    char zone[16];
    /* JDBC and PGTZ write an offset after GMT or UTC as POSIX does, with west positive. */
    if (strcasecmp(name, "TimeZone") == 0 && strlen(value) < sizeof zone &&
        tc_zone_prefix_length(value, strlen(value)) > 0) {
        snprintf(zone, sizeof zone, "%c%s", value[3] == '+' ? '-' : '+', value + 4);
        value = zone;
    }
    return tc_session_set(session, name, value, err);
}

/* Cuts off the next word, in which a backslash protects a space. NULL at the end. */
static char *take_word(char **text)
{
    char *from = *text + strspn(*text, " "), *word = from, *to = from;
    for (; *from && *from != ' '; *to++ = *from++)
        from += from[0] == '\\' && from[1];
    *text = from + (*from != '\0');
    *to = '\0';
    return *word ? word : NULL;
}

/* Such as "-c statement_timeout=5s --TimeZone=UTC". */
static tc_status apply_switches(tc_session *session, char *text, tc_error *err)
{
    for (char *word; (word = take_word(&text));) {
        if (strcmp(word, "-c") == 0)
            continue;
        char *name = word + (strncmp(word, "--", 2) == 0 || strncmp(word, "-c", 2) == 0 ? 2 : 0);
        char *sign = strchr(name, '=');
        if (!sign)
            return tc_fail(err, TC_ERR_SYNTAX, "options are written -c NAME=VALUE, not '%s'", word);
        *sign = '\0';
        TC_TRY(apply_setting(session, name, sign + 1, err));
    }
    return TC_OK;
}

static void keep_name(char *out, size_t size, const char *name)
{
    const size_t length = tc_utf8_valid_length(name, strlen(name));
    snprintf(out, size, "%.*s", (int)tc_utf8_prefix(name, length, size - 1), name);
}

static void take_names(tc_pg_bytes options, tc_caller *caller)
{
    for (const char *name, *value; take_option(&options, &name, &value);) {
        if (strcmp(name, "user") == 0)
            keep_name(caller->login.name, sizeof caller->login.name, value);
        else if (strcmp(name, "database") == 0)
            keep_name(caller->database, sizeof caller->database, value);
    }
}

static tc_status apply_options(tc_pg_connection *connection, char *bytes, size_t length,
                               tc_error *err)
{
    const char *name, *value;
    for (tc_pg_bytes options = tc_pg_bytes_of(bytes, length);
         take_option(&options, &name, &value);) {
        if (strcmp(name, "options") == 0)
            TC_TRY(apply_switches(connection->session, bytes + (value - bytes), err));
        else if (!is_extension(name) && strcmp(name, "user") != 0 && strcmp(name, "database") != 0)
            TC_TRY(apply_setting(connection->session, name, value, err));
    }
    tc_session_keep_settings(connection->session);
    tc_client_become_idle(connection->client);
    return TC_OK;
}

static tc_status open_client(tc_pg_connection *connection, tc_error *err)
{
    tc_client *client;
    TC_TRY(tc_client_open(connection->login_settings->server, &connection->caller,
                          (tc_listener){tc_pg_keep_notice, connection}, &client, err));
    pthread_mutex_lock(&connection->lock);
    connection->client = client;
    pthread_mutex_unlock(&connection->lock);
    connection->session = tc_client_session(client);
    connection->memory = tc_client_memory(client);
    connection->socket.in.memory = connection->memory;
    connection->socket.stop_fd = tc_client_end_fd(client);
    connection->socket.deadline = 0;
    connection->socket.most_bytes = TC_PG_MAX_MESSAGE_BYTES;
    return TC_OK;
}

static tc_status start_session(tc_pg_connection *connection, const tc_pg_greeting *greeting,
                               tc_error *err)
{
    tc_buffer *out = &connection->socket.out;
    char options[TC_PG_MAX_GREETING_BYTES];
    const size_t length = tc_pg_left(&greeting->options);
    memcpy(options, greeting->options.at, length);
    take_names(greeting->options, &connection->caller);
    negotiate(out, greeting);
    TC_TRY(authenticate(connection, err));
    tc_pg_end_message(out, begin_authentication(out, AUTHENTICATION_OK));
    TC_TRY(open_client(connection, err));
    TC_TRY(apply_options(connection, options, length, err));
    tc_pg_reply_fixed_settings(connection);

    const size_t begun = tc_pg_begin_message(out, 'K');
    tc_pg_put(out, tc_client_pid(connection->client), 4);
    tc_pg_put(out, connection->key, 4);
    tc_pg_end_message(out, begun);
    tc_pg_reply_ready(connection);
    return TC_OK;
}

tc_status tc_pg_log_in(tc_pg_connection *connection, tc_error *err)
{
    const tc_pg_login_settings *login_settings = connection->login_settings;
    tc_pg_greeting greeting;
    TC_TRY(read_greeting(connection, &greeting, err));
    if (greeting.kind == TC_PG_GREETING_CANCEL) {
        login_settings->cancel(login_settings->self, greeting.process, greeting.key);
        return TC_OK;
    }
    const tc_status status = start_session(connection, &greeting, err);
    /* psql hangs up to ask its user for the password, which is no refusal. */
    if (status != TC_OK && err->sqlstate != TC_SQLSTATE_CONNECTION_FAILURE)
        tc_server_refuse_login(login_settings->server, &connection->caller, err);
    return status;
}
