#include "session/access/rights.h"

#include "session/session_state.h"

tc_access_level tc_statement_level(const tc_statement *statement)
{
    switch (statement->kind) {
    case TC_STATEMENT_SET:
    case TC_STATEMENT_SET_TIME_ZONE:
    case TC_STATEMENT_SHOW:
    case TC_STATEMENT_DISCARD:
    case TC_STATEMENT_UNLISTEN:
    case TC_STATEMENT_BEGIN:
    case TC_STATEMENT_COMMIT: /* what it would store is checked when it does */
    case TC_STATEMENT_ROLLBACK:
    case TC_STATEMENT_SET_TRANSACTION:
    case TC_STATEMENT_SET_TRANSACTIONS:
    case TC_STATEMENT_SAVEPOINT:
    case TC_STATEMENT_RELEASE:
    case TC_STATEMENT_ROLLBACK_TO:
    case TC_STATEMENT_PREPARE:
    case TC_STATEMENT_EXECUTE: /* the prepared statement is checked each time that it runs */
    case TC_STATEMENT_DEALLOCATE:
    case TC_STATEMENT_CLOSE:
        return TC_LEVEL_NONE;
    case TC_STATEMENT_QUERY:
    case TC_STATEMENT_EXPLAIN:
    case TC_STATEMENT_EXPLAIN_ANALYZE:
    case TC_STATEMENT_DESCRIBE:
    case TC_STATEMENT_SHOW_TABLES:
    case TC_STATEMENT_SHOW_CREATE_TABLE:
    case TC_STATEMENT_CHECK_TABLE:
    case TC_STATEMENT_COPY_OUT:
    case TC_STATEMENT_DECLARE:
    case TC_STATEMENT_FETCH:
    case TC_STATEMENT_MOVE:
        return TC_LEVEL_READER;
    case TC_STATEMENT_INSERT:
    case TC_STATEMENT_UPDATE:
    case TC_STATEMENT_DELETE:
    case TC_STATEMENT_COPY_IN:
        return TC_LEVEL_WRITER;
    default:
        return TC_LEVEL_OWNER;
    }
}

tc_status tc_rights_refuse(const char *user, tc_access_level needed, tc_error *err)
{
    if (needed == TC_LEVEL_OWNER)
        return tc_fail(err, TC_ERR_DENIED,
                       "permission denied for user \"%s\": only the owner may do this", user);
    const bool writes = needed == TC_LEVEL_WRITER;
    tc_error_set(err, TC_ERR_DENIED, "permission denied: user \"%s\" may not %s", user,
                 writes ? "write" : "read");
    tc_error_hint(err, "the owner can GRANT pg_%s_all_data", writes ? "write" : "read");
    return TC_ERR_DENIED;
}

tc_status tc_rights_require(const tc_session *session, tc_access_level needed, tc_error *err)
{
    const tc_login *login = &session->settings.caller.login;
    if (login->id == 0)
        return TC_OK;
    tc_user_list users = {.memory = session->context.memory};
    tc_status status = tc_users_load(session->tables.store.database, &users, err);
    const tc_user *user = status == TC_OK ? tc_users_find(&users, login->name) : NULL;
    if (status == TC_OK && (!user || user->id != login->id))
        status = tc_fail_as(err, TC_ERR_DENIED, TC_SQLSTATE_INVALID_AUTHORIZATION,
                            "user \"%s\" has been dropped", login->name);
    else if (status == TC_OK && tc_user_level(user) < needed)
        status = tc_rights_refuse(login->name, needed, err);
    tc_users_release(&users);
    return status;
}
