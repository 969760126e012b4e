/* Portals: prepared statements with values, and the rows that the client has yet to fetch. */
#pragma once
#include "coordinator/server/pg/prepared.h"

#define TC_PG_MAX_PORTALS 256

/* Each answers its message. */
TC_MUST_CHECK tc_status tc_pg_bind(tc_pg_connection *connection, const tc_pg_message *message,
                                   tc_error *err);
TC_MUST_CHECK tc_status tc_pg_describe_portal(tc_pg_connection *connection, tc_pg_portal *portal,
                                              tc_error *err);
/* `most_rows` is 0 for all. */
TC_MUST_CHECK tc_status tc_pg_run_portal(tc_pg_connection *connection, tc_pg_portal *portal,
                                         uint64_t most_rows, tc_error *err);

/* A MOVE that names a portal of a query, which is how asyncpg skips rows. *is_done is false for any
 * other statement. */
TC_MUST_CHECK tc_status tc_pg_portal_move(tc_pg_connection *connection,
                                          const tc_statement *statement, bool *is_done,
                                          tc_outcome *outcome, tc_error *err);

TC_MUST_CHECK tc_status tc_pg_portal_find(tc_pg_connection *connection, const char *name,
                                          tc_pg_portal **out, tc_error *err);
const tc_pg_prepared *tc_pg_portal_statement(const tc_pg_portal *portal);
/* NULL closes all. A name that is not there is no error. */
void tc_pg_portal_close(tc_pg_connection *connection, const char *name);
/* Closes all but the one that is running. */
void tc_pg_portal_close_waiting(tc_pg_connection *connection);
