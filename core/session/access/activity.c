/* What sessions are doing, as system tables, and the functions that stop one. */
#include "session/access/roles.h"
#include "session/catalog/session_function.h"
#include "session/catalog/system_table.h"
#include "session/session_state.h"

static void set_time(tc_system_rows *rows, const char *column, int64_t micros)
{
    if (micros != 0)
        tc_system_value(rows, column, (tc_value){TC_TYPE(TIMESTAMPTZ), .as.int64 = micros});
}

static void add_backend(tc_system_rows *rows, const tc_backend *backend)
{
    const tc_caller *caller = &backend->caller;
    const uint32_t viewer = rows->session->settings.caller.login.id;
    const char *user = tc_login_name(&caller->login);
    tc_system_text(rows, "datname", caller->database[0] ? caller->database : user);
    tc_system_number(rows, "pid", backend->pid);
    tc_system_number(rows, "usesysid", tc_login_oid(&caller->login));
    tc_system_text(rows, "usename", user);
    tc_system_text(rows, "application_name", backend->application);
    tc_system_text(rows, "port", tc_server_port_name(caller->port));
    if (viewer == 0 || viewer == caller->login.id) {
        tc_system_text(rows, "client_addr", caller->address);
        tc_system_number(rows, "client_port", caller->address_port);
        set_time(rows, "backend_start", backend->backend_start);
        set_time(rows, "xact_start", backend->transaction_start);
        set_time(rows, "query_start", backend->query_start);
        set_time(rows, "state_change", backend->state_change);
        tc_system_text(rows, "state", tc_backend_state_name(backend->state));
        tc_system_text(rows, "query", backend->query);
    } else {
        tc_system_text(rows, "query", "<insufficient privilege>");
    }
    tc_system_end_row(rows);
}

static tc_status fill_activity(tc_system_rows *rows)
{
    const tc_session_host *host = rows->session->settings.host;
    tc_backend *backends = NULL;
    size_t count = 0;
    if (host)
        TC_TRY(host->list(host->self, rows->binder->arena, &backends, &count, rows->binder->err));
    for (size_t i = 0; i < count; i++)
        add_backend(rows, &backends[i]);
    return TC_OK;
}

static tc_status fill_cursors(tc_system_rows *rows)
{
    for (const tc_sql_cursor *cursor = rows->session->cursors; cursor; cursor = cursor->next) {
        tc_system_text(rows, "name", cursor->name);
        tc_system_text(rows, "statement", cursor->sql);
        tc_system_number(rows, "is_holdable", cursor->is_holdable);
        tc_system_number(rows, "is_scrollable", cursor->is_scrollable);
        set_time(rows, "creation_time", cursor->created);
        tc_system_end_row(rows);
    }
    return TC_OK;
}

const tc_system_table tc_activity_tables[] = {
    {TC_OID_PG_CATALOG, "pg_stat_activity", 0,
     "datid oid=5, datname name, pid int4, leader_pid int4=, usesysid oid, usename name, "
     "application_name text, client_addr text, client_hostname text, client_port int4=, "
     "backend_start timestamptz, xact_start timestamptz, query_start timestamptz, "
     "state_change timestamptz, wait_event_type text, wait_event text, state text, "
     "backend_xid int8=, backend_xmin int8=, query_id int8=, query text, "
     "backend_type text=client backend, port text",
     .fill = fill_activity},
    {TC_OID_PG_CATALOG, "pg_cursors", 0,
     "name text, statement text, is_holdable bool, is_binary bool, is_scrollable bool, "
     "creation_time timestamptz",
     .fill = fill_cursors},
    {0},
};

enum {
    CANCEL,
    TERMINATE,
};

static tc_status signal_backend(tc_session_call *call, tc_error *err)
{
    const tc_session_settings *settings = &call->session->settings;
    const tc_session_host *host = settings->host;
    bool is_found = false;
    if (host)
        TC_TRY(host->signal(host->self, &settings->caller.login, call->arguments->as.int32,
                            call->variant == TERMINATE, &is_found, err));
    return tc_session_call_return(call, is_found ? "t" : "f");
}

/* Pools call it to reset a connection. No advisory lock can be taken, so none is left to release.
 */
static tc_status unlock_all(tc_session_call *call, tc_error *err)
{
    (void)err;
    return tc_session_call_return(call, "");
}

const tc_session_function tc_activity_functions[] = {
    {"pg_cancel_backend", "bool", "int4", signal_backend, TC_HAS_EFFECT, CANCEL},
    {"pg_terminate_backend", "bool", "int4", signal_backend, TC_HAS_EFFECT, TERMINATE},
    {"pg_advisory_unlock_all", "text", "", .compute = unlock_all},
    {0},
};
