/* The questions that psql and drivers ask of PostgreSQL's catalog. We have none, so each is known
 * by its wording, and answered by a query of our own. */
#pragma once
#include "coordinator/server/pg/connection.h"

/* As tc_script_parse. *is_answer if the script is ours, in place of such a question. */
TC_MUST_CHECK tc_status tc_pg_parse_sql(tc_pg_connection *connection, const char *sql,
                                        tc_script *out, bool *is_answer, tc_error *err);
