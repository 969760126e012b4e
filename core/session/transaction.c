/* BEGIN, COMMIT and ROLLBACK. Each statement reads a snapshot of its own, which is READ COMMITTED.
 */
#include <strings.h>

#include "session/session_state.h"
#include "session/statement.h"

tc_transaction_state tc_session_transaction(const tc_session *session)
{
    return session->transaction.state;
}

static void drop_rows(tc_session *session)
{
    session->tables.store.write_set = NULL;
    session->transaction.is_batch = false;
    tc_write_set_release(&session->transaction.rows);
}

tc_status tc_transaction_commit_rows(tc_session *session, tc_error *err)
{
    tc_store *store = &session->tables.store;
    const bool prefers_wal = session->settings.database && !store->disables_binary_zone_maps;
    store->write_set = NULL;
    const tc_status status =
        tc_write_set_commit(&session->transaction.rows, store, prefers_wal, err);
    tc_tables_end_statement(&session->tables);
    drop_rows(session);
    return status;
}

/* Only statements that read nothing join a batch, because continuous views would not show its
 * uncommitted rows. */
tc_status tc_transaction_place(tc_session *session, const tc_statement *statement, bool is_batched,
                               tc_error *err)
{
    tc_transaction *transaction = &session->transaction;
    if (transaction->state != TC_TRANSACTION_NONE || !(is_batched || transaction->is_batch))
        return TC_OK;
    if (tc_statement_needs_snapshot(statement))
        return transaction->is_batch ? tc_transaction_commit_rows(session, err) : TC_OK;
    transaction->is_batch = true;
    session->tables.store.write_set = &transaction->rows;
    return TC_OK;
}

void tc_session_fail_transaction(tc_session *session)
{
    drop_rows(session);
    if (session->transaction.state == TC_TRANSACTION_OPEN)
        session->transaction.state = TC_TRANSACTION_FAILED;
}

static bool only_reads(tc_statement_kind kind)
{
    switch (kind) {
    case TC_STATEMENT_QUERY:
    case TC_STATEMENT_EXPLAIN:
    case TC_STATEMENT_EXPLAIN_ANALYZE:
    case TC_STATEMENT_DESCRIBE:
    case TC_STATEMENT_SHOW_TABLES:
    case TC_STATEMENT_CHECK_TABLE:
    case TC_STATEMENT_COPY_OUT:
    case TC_STATEMENT_SET:
    case TC_STATEMENT_SET_TIME_ZONE:
    case TC_STATEMENT_SHOW:
    case TC_STATEMENT_BEGIN:
    case TC_STATEMENT_SET_TRANSACTION:
    case TC_STATEMENT_SET_TRANSACTIONS:
    case TC_STATEMENT_DEALLOCATE:
        return true;
    default:
        return false;
    }
}

tc_status tc_transaction_admit(const tc_session *session, const tc_statement *statement,
                               tc_error *err)
{
    const tc_transaction *transaction = &session->transaction;
    const tc_statement_kind kind = statement->kind;
    const bool is_open = transaction->state != TC_TRANSACTION_NONE;
    if (kind == TC_STATEMENT_COMMIT || kind == TC_STATEMENT_ROLLBACK)
        return TC_OK;
    if (transaction->state == TC_TRANSACTION_FAILED) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_IN_FAILED_SQL_TRANSACTION,
                        "the transaction has failed, and runs nothing more");
        tc_error_hint(err, "end it with ROLLBACK");
        return TC_ERR_QUERY;
    }
    if (only_reads(kind) || (kind == TC_STATEMENT_DISCARD && !is_open))
        return TC_OK;
    if (is_open ? transaction->is_read_only : session->preferences.is_read_only)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_READ_ONLY_SQL_TRANSACTION,
                          "a read-only transaction cannot change anything");
    if (!is_open || kind == TC_STATEMENT_INSERT || kind == TC_STATEMENT_COPY_FROM ||
        kind == TC_STATEMENT_COPY_IN)
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_ACTIVE_SQL_TRANSACTION,
                    "this statement cannot be rolled back, so it cannot run inside a transaction");
    tc_error_hint(err, "run it without BEGIN; in a driver, turn autocommit on");
    return TC_ERR_QUERY;
}

static bool take_words(const char **text, const char *words)
{
    const size_t length = strlen(words);
    if (strncasecmp(*text, words, length) != 0 || ((*text)[length] && (*text)[length] != ' '))
        return false;
    *text += length + ((*text)[length] == ' ');
    return true;
}

static tc_status refuse_words(const tc_statement *statement, const char *rest, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED, "%s is not supported",
                    rest);
    tc_error_hint(err, "a transaction is READ COMMITTED, and may be READ ONLY");
    err->sql_position = statement->subject->position;
    return TC_ERR_QUERY;
}

static const char *after_noise(const tc_statement *statement)
{
    const char *text = statement->subject->text;
    (void)(take_words(&text, "WORK") || take_words(&text, "TRANSACTION"));
    return text;
}

static tc_status read_modes(const tc_statement *statement, bool *is_read_only, tc_error *err)
{
    for (const char *text = after_noise(statement); *text;) {
        if (take_words(&text, "READ ONLY"))
            *is_read_only = true;
        else if (take_words(&text, "READ WRITE"))
            *is_read_only = false;
        else if (!take_words(&text, "ISOLATION LEVEL READ COMMITTED") &&
                 !take_words(&text, "ISOLATION LEVEL READ UNCOMMITTED") &&
                 !take_words(&text, "NOT DEFERRABLE") && !take_words(&text, "DEFERRABLE"))
            return refuse_words(statement, text, err);
    }
    return TC_OK;
}

tc_status tc_run_begin(tc_session *session, const tc_statement *statement, tc_error *err)
{
    tc_transaction *transaction = &session->transaction;
    const bool is_open = transaction->state == TC_TRANSACTION_OPEN;
    const bool is_lasting = statement->kind == TC_STATEMENT_SET_TRANSACTIONS;
    bool is_read_only =
        is_open && !is_lasting ? transaction->is_read_only : session->preferences.is_read_only;
    TC_TRY(read_modes(statement, &is_read_only, err));
    if (is_lasting)
        session->preferences.is_read_only = is_read_only;
    else if (is_open != (statement->kind == TC_STATEMENT_SET_TRANSACTION))
        tc_context_notice(&session->context, "there is %s transaction in progress",
                          is_open ? "already a" : "no");
    else if (is_open)
        transaction->is_read_only = is_read_only;
    else
        *transaction = (tc_transaction){.state = TC_TRANSACTION_OPEN,
                                        .is_read_only = is_read_only,
                                        .before = session->preferences};
    session->tables.store.write_set =
        transaction->state == TC_TRANSACTION_OPEN ? &transaction->rows : NULL;
    return TC_OK;
}

/* A commit that fails ends the transaction too. */
tc_status tc_run_end(tc_session *session, const tc_statement *statement, tc_error *err)
{
    tc_transaction *transaction = &session->transaction;
    if (*after_noise(statement))
        return refuse_words(statement, after_noise(statement), err);
    if (transaction->state == TC_TRANSACTION_NONE) {
        tc_context_notice(&session->context, "there is no transaction in progress");
        return TC_OK;
    }
    const bool commits =
        statement->kind == TC_STATEMENT_COMMIT && transaction->state == TC_TRANSACTION_OPEN;
    const tc_status status = commits ? tc_transaction_commit_rows(session, err) : TC_OK;
    drop_rows(session);
    if (!commits || status != TC_OK)
        session->preferences = transaction->before;
    transaction->state = TC_TRANSACTION_NONE;
    return status;
}
