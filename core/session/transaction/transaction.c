/* BEGIN, COMMIT, ROLLBACK and savepoints. Each statement reads a snapshot of its own, which is READ
 * COMMITTED. What a transaction has written is in its write set, and a savepoint is a mark in that.
 */
#include <strings.h>

#include "base/text/names.h"
#include "session/access/rights.h"
#include "session/admission/admitted.h"
#include "session/session_state.h"
#include "session/transaction/commit.h"

struct tc_savepoint {
    tc_savepoint *older;
    size_t mark;
    uint64_t first_cursor;
    tc_preferences preferences, lasting;
    bool is_read_only;
    char name[];
};

tc_transaction_state tc_session_transaction(const tc_session *session)
{
    return session->transaction.state;
}

static void forget_savepoints_after(tc_transaction *transaction, const tc_savepoint *kept)
{
    while (transaction->savepoints != kept) {
        tc_savepoint *newest = transaction->savepoints;
        transaction->savepoints = newest->older;
        tc_free(newest);
    }
}

void tc_transaction_release(tc_session *session)
{
    tc_transaction *transaction = &session->transaction;
    session->tables.store.write_set = NULL;
    forget_savepoints_after(transaction, NULL);
    tc_write_set_release(&transaction->writes);
    transaction->state = TC_TRANSACTION_NONE;
    session->preferences = session->lasting;
    tc_cursors_end_transaction(session);
}

static void roll_back(tc_session *session)
{
    session->lasting = session->transaction.before;
    tc_cursors_close_from(session, session->transaction.first_cursor);
    tc_transaction_release(session);
}

static tc_status commit_writes(tc_session *session, const tc_statement *statement,
                               const tc_session_request *request, uint64_t *row_count,
                               tc_error *err)
{
    (void)statement, (void)request;
    *row_count = 0;
    tc_status status = session->transaction.writes.count > 0
                           ? tc_rights_require(session, TC_LEVEL_WRITER, err)
                           : TC_OK;
    if (status == TC_OK)
        status = tc_write_set_commit(&session->tables.store, err);
    (status == TC_OK ? tc_transaction_release : roll_back)(session);
    tc_tables_end_statement(&session->tables);
    return status;
}

tc_status tc_transaction_commit(tc_session *session, tc_error *err)
{
    const tc_statement commit = {.kind = TC_STATEMENT_COMMIT};
    const tc_session_request request = {0};
    uint64_t rows;
    return tc_write_set_is_large(&session->transaction.writes)
               ? tc_run_admitted(session, &commit, &request, commit_writes, &rows, err)
               : commit_writes(session, &commit, &request, &rows, err);
}

static bool is_inside(const tc_session *session)
{
    return session->tables.store.write_set != NULL;
}

void tc_transaction_begin_implicit(tc_session *session)
{
    if (is_inside(session))
        return;
    session->transaction = (tc_transaction){.before = session->lasting,
                                            .first_cursor = session->declared_cursors,
                                            .writes.is_implicit = true};
    session->tables.store.write_set = &session->transaction.writes;
}

/* What came after the last savepoint can never commit, so its memory and files go now. */
void tc_session_fail_transaction(tc_session *session)
{
    tc_transaction *transaction = &session->transaction;
    if (transaction->writes.is_implicit) {
        roll_back(session);
    } else if (transaction->state == TC_TRANSACTION_OPEN) {
        transaction->state = TC_TRANSACTION_FAILED;
        if (transaction->savepoints)
            tc_write_set_rewind(&transaction->writes, transaction->savepoints->mark);
        else
            tc_write_set_release(&transaction->writes);
    }
}

bool tc_statement_controls_transaction(const tc_statement *statement)
{
    const tc_statement_kind kind = statement->kind;
    return kind == TC_STATEMENT_COMMIT || kind == TC_STATEMENT_ROLLBACK ||
           kind == TC_STATEMENT_ROLLBACK_TO;
}

tc_status tc_transaction_admit(const tc_session *session, const tc_statement *statement,
                               tc_error *err)
{
    const tc_transaction *transaction = &session->transaction;
    const bool is_open = transaction->state != TC_TRANSACTION_NONE;
    if (tc_statement_controls_transaction(statement))
        return TC_OK;
    if (transaction->state == TC_TRANSACTION_FAILED) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_IN_FAILED_SQL_TRANSACTION,
                        "the transaction has failed, and runs nothing more");
        tc_error_hint(err, transaction->savepoints
                               ? "end it with ROLLBACK, or go back to a savepoint"
                               : "end it with ROLLBACK");
        return TC_ERR_QUERY;
    }
    if (tc_statement_level(statement) > TC_LEVEL_READER &&
        (is_open ? transaction->is_read_only : session->preferences.is_read_only))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_READ_ONLY_SQL_TRANSACTION,
                          "a read-only transaction cannot change anything");
    return TC_OK;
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

/* An implicit transaction becomes the start of the explicit one. */
static void open_block(tc_session *session, bool is_read_only)
{
    tc_transaction_begin_implicit(session);
    session->transaction.writes.is_implicit = false;
    session->transaction.state = TC_TRANSACTION_OPEN;
    session->transaction.is_read_only = is_read_only;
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
        session->preferences.is_read_only = session->lasting.is_read_only = is_read_only;
    else if (is_open != (statement->kind == TC_STATEMENT_SET_TRANSACTION))
        tc_context_notice(&session->context, "there is %s transaction in progress",
                          is_open ? "already a" : "no");
    else
        open_block(session, is_read_only);
    return TC_OK;
}

tc_status tc_run_end(tc_session *session, const tc_statement *statement, tc_error *err)
{
    const tc_transaction_state state = session->transaction.state;
    if (*after_noise(statement))
        return refuse_words(statement, after_noise(statement), err);
    if (state == TC_TRANSACTION_NONE)
        tc_context_notice(&session->context, "there is no transaction in progress");
    if (!is_inside(session))
        return TC_OK;
    if (statement->kind == TC_STATEMENT_COMMIT && state != TC_TRANSACTION_FAILED)
        return tc_transaction_commit(session, err);
    roll_back(session);
    return TC_OK;
}

static tc_status add_savepoint(tc_session *session, const char *name, tc_error *err)
{
    tc_transaction *transaction = &session->transaction;
    const size_t size = strlen(name) + 1;
    tc_savepoint *added = tc_alloc(session->context.memory, 1, sizeof *added + size, err);
    if (!added)
        return TC_ERR_MEMORY;
    *added = (tc_savepoint){transaction->savepoints,   tc_write_set_mark(&transaction->writes),
                            session->declared_cursors, session->preferences,
                            session->lasting,          transaction->is_read_only};
    memcpy(added->name, name, size);
    transaction->savepoints = added;
    return TC_OK;
}

tc_status tc_run_savepoint(tc_session *session, const tc_statement *statement, tc_error *err)
{
    tc_transaction *transaction = &session->transaction;
    const char *name = statement->subject->text;
    if (transaction->state == TC_TRANSACTION_NONE)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_NO_ACTIVE_SQL_TRANSACTION,
                          "savepoints exist only between BEGIN and COMMIT");
    if (statement->kind == TC_STATEMENT_SAVEPOINT)
        return add_savepoint(session, name, err);
    const tc_savepoint *named = transaction->savepoints;
    while (named && !tc_names_match(named->name, name))
        named = named->older;
    if (!named)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_SAVEPOINT,
                          "there is no savepoint \"%s\"", name);
    if (statement->kind == TC_STATEMENT_RELEASE) {
        forget_savepoints_after(transaction, named->older);
        return TC_OK;
    }
    forget_savepoints_after(transaction, named);
    tc_write_set_rewind(&transaction->writes, named->mark);
    tc_cursors_close_from(session, named->first_cursor);
    session->preferences = named->preferences;
    session->lasting = named->lasting;
    transaction->is_read_only = named->is_read_only;
    transaction->state = TC_TRANSACTION_OPEN;
    return TC_OK;
}
