/* One client's connection, and what the files that serve it share. All of it belongs to the
 * connection's thread, unless a comment says otherwise. */
#pragma once
#include <pthread.h>

#include "base/os/socket_user.h"
#include "coordinator/server/pg/pg.h"
#include "coordinator/server/pg/protocol/scram.h"
#include "coordinator/server/pg/transport/socket.h"
#include "session/request.h"
#include "session/settings.h"

/* How clients get in. It does not change while they are served. */
typedef struct {
    tc_server *server;
    SSL_CTX *tls; /* NULL for none */
    bool has_password;
    tc_scram_verifier verifier; /* the keys are the owner's */
    /* For a cancel request, which comes on a connection of its own. */
    void (*cancel)(void *self, uint32_t process, uint32_t key);
    void *self;
} tc_pg_login_settings;

typedef struct tc_pg_prepared tc_pg_prepared;
typedef struct tc_pg_portal tc_pg_portal;

#define TC_PG_REPORTED_SETTINGS 3

typedef struct {
    const tc_pg_login_settings *login_settings;
    uint32_t key; /* what a cancel request must name, beside the client's pid */
    tc_caller caller;
    tc_socket_user peer_user; /* as of when it was accepted */
    tc_pg_socket socket;

    pthread_mutex_t lock; /* for other threads' use of `client`, and for the rest of these */
    tc_client *client;    /* NULL until it has logged in */
    tc_buffer notices;    /* messages that wait for a place between others */
    bool has_hung_up;     /* the client will send no more */
    bool runs_last_query; /* which changes nothing, and which no statement follows so far */

    tc_session *session;
    tc_memory *memory;
    tc_setting_text reported[TC_PG_REPORTED_SETTINGS];

    bool skips_to_sync; /* after an error in the extended protocol */

    tc_pg_prepared *prepared;
    tc_pg_portal *portals;
    size_t prepared_count, portal_count;
} tc_pg_connection;

/* connection.c */

/* Serves it to its end, and frees all that it made. */
void tc_pg_connection_run(tc_pg_connection *connection);

/* For the service's thread, when the client has closed its side. All that it sent still runs, as in
 * PostgreSQL, since a client need not wait for an answer. Only a query that nothing follows is
 * cancelled: it changes nothing, and nobody will read its result. */
void tc_pg_connection_hang_up(tc_pg_connection *connection);

/* Runs a statement, with the client's COPY data as its input. Sends all but its result, which goes
 * to the request's handler, and its completion. */
TC_MUST_CHECK tc_status tc_pg_execute(tc_pg_connection *connection, const tc_script *script,
                                      const tc_statement *statement, tc_session_request request,
                                      tc_outcome *outcome, tc_error *err);

/* login.c */

/* Leaves `client` NULL for a connection that only cancels. */
TC_MUST_CHECK tc_status tc_pg_log_in(tc_pg_connection *connection, tc_error *err);
