/* The short messages that the server sends. They gather in the socket's buffer. */
#pragma once
#include "coordinator/server/pg/connection.h"

/* `sql` is the text that err->sql_position is in, or NULL. */
void tc_pg_reply_error(tc_pg_connection *connection, const tc_error *err, const char *sql,
                       bool is_fatal);
void tc_pg_reply_complete(tc_pg_connection *connection, const tc_outcome *outcome);
/* Once, after the login. */
void tc_pg_reply_fixed_settings(tc_pg_connection *connection);
/* Also tells the client of settings that have changed. */
void tc_pg_reply_ready(tc_pg_connection *connection);

/* A tc_listener's method, for any thread. The notice waits for tc_pg_reply_notices. */
void tc_pg_keep_notice(void *connection, const char *message);
void tc_pg_reply_notices(tc_pg_connection *connection);
