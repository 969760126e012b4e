#include "coordinator/server/pg/catalog.h"

tc_status tc_pg_parse_sql(tc_pg_connection *connection, const char *sql, tc_script *out,
                          bool *is_answer, tc_error *err)
{
    *is_answer = false;
    return tc_script_parse(connection->memory, sql, strlen(sql), out, err);
}
