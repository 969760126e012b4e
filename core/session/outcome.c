/* PostgreSQL's command tags. */
#include "session/session_state.h"
#include "sql/parse.h"

static tc_outcome name_outcome(const tc_session *session, const tc_script *script,
                               const tc_statement *statement)
{
    tc_outcome outcome = {.command = ""};
    switch (statement->kind) {
    case TC_STATEMENT_QUERY:
        return (tc_outcome){"SELECT", .counts_rows = true};
    case TC_STATEMENT_INSERT:
        return (tc_outcome){"INSERT", .counts_rows = true};
    case TC_STATEMENT_COPY_FROM:
    case TC_STATEMENT_COPY_TO:
    case TC_STATEMENT_COPY_IN:
    case TC_STATEMENT_COPY_OUT:
        return (tc_outcome){"COPY", .counts_rows = true};
    case TC_STATEMENT_COMMIT:
        if (session->transaction.state != TC_TRANSACTION_FAILED)
            return (tc_outcome){.command = "COMMIT"};
        return (tc_outcome){.command = "ROLLBACK"};
    case TC_STATEMENT_ROLLBACK:
    case TC_STATEMENT_ROLLBACK_TO:
        return (tc_outcome){.command = "ROLLBACK"};
    case TC_STATEMENT_SAVEPOINT:
        return (tc_outcome){.command = "SAVEPOINT"};
    case TC_STATEMENT_RELEASE:
        return (tc_outcome){.command = "RELEASE"};
    case TC_STATEMENT_UPDATE:
        return (tc_outcome){"UPDATE", .counts_rows = true};
    case TC_STATEMENT_DELETE:
        return (tc_outcome){"DELETE", .counts_rows = true};
    case TC_STATEMENT_TRUNCATE:
        return (tc_outcome){.command = "TRUNCATE TABLE"};
    case TC_STATEMENT_DEALLOCATE: /* psycopg forgets its statements on seeing ALL */
        return statement->subject ? (tc_outcome){.command = "DEALLOCATE"}
                                  : (tc_outcome){.command = "DEALLOCATE ALL"};
    case TC_STATEMENT_DECLARE:
        return (tc_outcome){.command = "DECLARE CURSOR"};
    case TC_STATEMENT_FETCH:
        return (tc_outcome){"FETCH", .counts_rows = true};
    case TC_STATEMENT_MOVE:
        return (tc_outcome){"MOVE", .counts_rows = true};
    case TC_STATEMENT_CLOSE:
        return statement->subject ? (tc_outcome){.command = "CLOSE CURSOR"}
                                  : (tc_outcome){.command = "CLOSE CURSOR ALL"};
    case TC_STATEMENT_CREATE_USER:
        return (tc_outcome){.command = "CREATE ROLE"};
    case TC_STATEMENT_ALTER_USER:
        return (tc_outcome){.command = "ALTER ROLE"};
    case TC_STATEMENT_DROP_USER:
        return (tc_outcome){.command = "DROP ROLE"};
    case TC_STATEMENT_GRANT:
        return (tc_outcome){.command = "GRANT ROLE"};
    case TC_STATEMENT_REVOKE:
        return (tc_outcome){.command = "REVOKE ROLE"};
    default:
        if (statement->kind == TC_STATEMENT_CREATE_TABLE && statement->source)
            return (tc_outcome){"SELECT", .counts_rows = true};
        tc_sql_name_command(script->sql, statement, outcome.command, sizeof outcome.command);
        return outcome;
    }
}

static tc_row_flow flow_of(tc_statement_kind kind)
{
    switch (kind) {
    case TC_STATEMENT_INSERT:
    case TC_STATEMENT_COPY_FROM:
    case TC_STATEMENT_COPY_IN:
    case TC_STATEMENT_CREATE_TABLE:
        return TC_ROWS_COME;
    case TC_STATEMENT_QUERY:
    case TC_STATEMENT_COPY_OUT:
    case TC_STATEMENT_FETCH:
        return TC_ROWS_GO;
    default:
        return TC_ROWS_STAY;
    }
}

tc_outcome tc_outcome_of(const tc_session *session, const tc_script *script,
                         const tc_statement *statement)
{
    tc_outcome outcome = name_outcome(session, script, statement);
    outcome.flow = flow_of(statement->kind);
    return outcome;
}
