/* The system tables and functions that describe the session: its user, database and settings. */
#include "session/catalog/session_function.h"
#include "session/catalog/system_table.h"
#include "session/session_state.h"
#include "session/settings.h"

#define UTF8 6 /* PostgreSQL's number for it */

static const char *user_of(const tc_session *session)
{
    return tc_login_name(&session->settings.caller.login);
}

static const char *database_of(const tc_session *session)
{
    const char *name = session->settings.caller.database;
    return *name ? name : user_of(session);
}

static tc_status fill_databases(tc_system_rows *rows)
{
    tc_system_text(rows, "datname", database_of(rows->session));
    tc_system_number(rows, "encoding", UTF8);
    tc_system_end_row(rows);
    return TC_OK;
}

static tc_status fill_settings(tc_system_rows *rows)
{
    tc_setting_row setting;
    for (size_t i = 0; tc_session_setting_at(rows->session, i, &setting); i++) {
        tc_system_text(rows, "name", setting.name);
        tc_system_text(rows, "setting", setting.value.text);
        tc_system_text(rows, "unit", setting.unit);
        tc_system_text(rows, "short_desc", setting.description);
        tc_system_text(rows, "context", setting.is_fixed ? "internal" : "user");
        tc_system_text(rows, "reset_val", setting.reset_value.text);
        tc_system_end_row(rows);
    }
    return TC_OK;
}

const tc_system_table tc_session_tables[] = {
    {TC_OID_PG_CATALOG, "pg_database", 1262,
     "oid oid=5, datname name, datdba oid=10, encoding int4, datlocprovider char=c, "
     "datistemplate bool, datallowconn bool=t, datconnlimit int4=-1, dattablespace oid=1663, "
     "datcollate text=C, datctype text=C.UTF-8, daticulocale text, datcollversion text, "
     "datacl text[]",
     .fill = fill_databases},
    {TC_OID_PG_CATALOG, "pg_settings", 0,
     "name text, setting text, unit text, short_desc text, context text, reset_val text",
     .fill = fill_settings},
    {0},
};

enum {
    USER,
    DATABASE,
    SCHEMA,
    SCHEMAS,
    VERSION,
    PROCESS,
    ENCODING,
};

static tc_status describe(tc_session_call *call, tc_error *err)
{
    (void)err;
    const tc_session *session = call->session;
    switch (call->variant) {
    case USER:
        return tc_session_call_return(call, user_of(session));
    case DATABASE:
        return tc_session_call_return(call, database_of(session));
    case SCHEMA:
        return tc_session_call_return(call, "public");
    case SCHEMAS:
        return tc_session_call_return(call, call->arguments->as.boolean ? "{pg_catalog,public}"
                                                                        : "{public}");
    case VERSION:
        tc_buffer_printf(call->result, "PostgreSQL %s",
                         tc_session_show(session, "server_version").text);
        return TC_OK;
    case PROCESS:
        tc_buffer_printf(call->result, "%d", session->settings.pid);
        return TC_OK;
    default:
        return tc_session_call_return(call, call->arguments->as.int32 == UTF8 ? "UTF8" : "");
    }
}

static tc_status current_setting(tc_session_call *call, tc_error *err)
{
    const tc_syntax name = {TC_SYNTAX_NAME, .text = tc_session_call_text(call, 0, err)};
    const tc_schema *columns;
    if (!name.text)
        return TC_ERR_MEMORY;
    const tc_status status =
        tc_describe_show(&(tc_statement){.subject = &name}, call->scratch, &columns, err);
    if (status == TC_OK)
        return tc_session_call_return(call, tc_session_show(call->session, name.text).text);
    return call->count > 1 && call->arguments[1].as.boolean ? tc_session_call_return(call, NULL)
                                                            : status;
}

static tc_status set_config(tc_session_call *call, tc_error *err)
{
    const char *name = tc_session_call_text(call, 0, err);
    const char *value = tc_session_call_text(call, 1, err);
    if (!name || !value)
        return TC_ERR_MEMORY;
    TC_TRY((call->arguments[2].as.boolean ? tc_session_set_local : tc_session_set)(
        call->session, name, call->arguments[1].is_null ? NULL : value, err));
    return tc_session_call_return(call, tc_session_show(call->session, name).text);
}

const tc_session_function tc_session_functions[] = {
    {"current_user", "name", "", describe, TC_NEEDS_NO_PARENTHESES, USER},
    {"current_role", "name", "", describe, TC_NEEDS_NO_PARENTHESES, USER},
    {"session_user", "name", "", describe, TC_NEEDS_NO_PARENTHESES, USER},
    {"user", "name", "", describe, TC_NEEDS_NO_PARENTHESES, USER},
    {"current_catalog", "name", "", describe, TC_NEEDS_NO_PARENTHESES, DATABASE},
    {"current_database", "name", "", describe, 0, DATABASE},
    {"current_schema", "name", "", describe, TC_NEEDS_NO_PARENTHESES, SCHEMA},
    {"current_schemas", "name[]", "bool", describe, 0, SCHEMAS},
    {"version", "text", "", describe, 0, VERSION},
    {"pg_backend_pid", "int4", "", describe, 0, PROCESS},
    {"pg_encoding_to_char", "name", "int4", describe, 0, ENCODING},
    {"current_setting", "text", "text, bool?", .compute = current_setting},
    {"set_config", "text", "text, text, bool", set_config, .flags = TC_HAS_EFFECT | TC_TAKES_NULLS},
    {0},
};
