#include "session/access/roles.h"

#include <strings.h>

#include "base/text/names.h"
#include "session/access/users.h"
#include "session/catalog/session_function.h"
#include "session/catalog/system_table.h"
#include "session/session_state.h"

/* Of pg_read_all_data, as in PostgreSQL. pg_write_all_data has the next. */
#define FIRST_PREDEFINED_OID 6181

typedef struct {
    int64_t oid; /* 0 if there is no such role */
    char name[TC_USER_NAME_BYTES];
    tc_access_level level;
    uint32_t grants;
    bool is_predefined;
} role;

static int64_t oid_of(uint32_t id)
{
    return id == 0 ? TC_OID_OWNER : (int64_t)TC_OID_FIRST_CREATED - 1 + id;
}

int64_t tc_login_oid(const tc_login *login)
{
    return oid_of(login->id);
}

/* The owner, the predefined roles, and then the created users; false after the last. */
static bool role_at(const tc_session *session, const tc_user_list *users, size_t index, role *out)
{
    const tc_login *login = &session->settings.caller.login;
    const char *name = login->id == 0 ? tc_login_name(login) : TC_OWNER_NAME;
    if (index == 0) {
        *out = (role){TC_OID_OWNER, .level = TC_LEVEL_OWNER};
    } else if (--index < TC_PREDEFINED_ROLE_COUNT) {
        const tc_user member = {.grants = tc_predefined_roles[index].grant};
        *out = (role){FIRST_PREDEFINED_OID + (int64_t)index, .level = tc_user_level(&member),
                      .grants = member.grants, .is_predefined = true};
        name = tc_predefined_roles[index].name;
    } else if (index - TC_PREDEFINED_ROLE_COUNT < users->count) {
        const tc_user *user = &users->items[index - TC_PREDEFINED_ROLE_COUNT];
        *out = (role){oid_of(user->id), .level = tc_user_level(user), .grants = user->grants};
        name = user->name;
    } else {
        *out = (role){0};
        return false;
    }
    memcpy(out->name, name, strlen(name) + 1);
    return true;
}

static tc_status load(const tc_session *session, tc_user_list *out, tc_error *err)
{
    *out = (tc_user_list){.memory = session->context.memory};
    return tc_users_load(session->tables.store.database, out, err);
}

/* By its name, or with NULL by its oid. */
static tc_status find(const tc_session *session, const char *name, int64_t oid, role *out,
                      tc_error *err)
{
    tc_user_list users = {0};
    const tc_status status = oid == TC_OID_OWNER ? TC_OK : load(session, &users, err);
    for (size_t i = 0; status == TC_OK && role_at(session, &users, i, out); i++)
        if (name ? tc_names_match(out->name, name) : out->oid == oid)
            break;
    tc_users_release(&users);
    return status;
}

tc_status tc_role_name(const tc_session *session, int64_t oid, tc_arena *arena, const char **out,
                       tc_error *err)
{
    role found;
    *out = NULL;
    TC_TRY(find(session, NULL, oid, &found, err));
    return !found.oid || (*out = tc_arena_string(arena, found.name, strlen(found.name), err))
               ? TC_OK
               : TC_ERR_MEMORY;
}

tc_status tc_role_oid(const tc_session *session, const char *name, int64_t *out, tc_error *err)
{
    role found;
    TC_TRY(find(session, name, 0, &found, err));
    *out = found.oid;
    return TC_OK;
}

static tc_status fill(tc_system_rows *rows, void (*add)(tc_system_rows *rows, const role *each))
{
    tc_user_list users;
    role each;
    const tc_status status = load(rows->session, &users, rows->binder->err);
    for (size_t i = 0; status == TC_OK && role_at(rows->session, &users, i, &each); i++)
        add(rows, &each);
    tc_users_release(&users);
    return status;
}

static void add_role(tc_system_rows *rows, const role *each)
{
    tc_system_text(rows, "rolname", each->name);
    tc_system_number(rows, "rolsuper", each->level == TC_LEVEL_OWNER);
    tc_system_number(rows, "rolcreaterole", each->level == TC_LEVEL_OWNER);
    tc_system_number(rows, "rolcanlogin", !each->is_predefined);
    tc_system_number(rows, "oid", each->oid);
    tc_system_end_row(rows);
}

static void add_memberships(tc_system_rows *rows, const role *each)
{
    for (size_t i = 0; !each->is_predefined && i < TC_PREDEFINED_ROLE_COUNT; i++) {
        if (!(each->grants & tc_predefined_roles[i].grant))
            continue;
        tc_system_number(rows, "roleid", FIRST_PREDEFINED_OID + (int64_t)i);
        tc_system_number(rows, "member", each->oid);
        tc_system_end_row(rows);
    }
}

static tc_status fill_roles(tc_system_rows *rows)
{
    return fill(rows, add_role);
}

static tc_status fill_memberships(tc_system_rows *rows)
{
    return fill(rows, add_memberships);
}

const tc_system_table tc_role_tables[] = {
    {TC_OID_PG_CATALOG, "pg_roles", 0,
     "rolname name, rolsuper bool, rolinherit bool=t, rolcreaterole bool, rolcreatedb bool, "
     "rolcanlogin bool, rolreplication bool, rolconnlimit int4=-1, rolpassword text=********, "
     "rolvaliduntil timestamptz, rolbypassrls bool, rolconfig text[], oid oid",
     .fill = fill_roles},
    {TC_OID_PG_CATALOG, "pg_auth_members", 1261,
     "roleid oid, member oid, grantor oid=10, admin_option bool", .fill = fill_memberships},
    {TC_OID_PG_CATALOG, "pg_user", 0,
     .query = "SELECT rolname AS usename, oid AS usesysid, rolcreatedb AS usecreatedb, rolsuper AS "
              "usesuper, rolreplication AS userepl, rolbypassrls AS usebypassrls, rolpassword AS "
              "passwd, rolvaliduntil AS valuntil, rolconfig AS useconfig FROM pg_catalog.pg_roles "
              "WHERE rolcanlogin"},
    {0},
};

/* The argument is a name or an oid. */
static tc_status find_given(const tc_session_call *call, size_t index, role *out, tc_error *err)
{
    const tc_value *given = &call->arguments[index];
    const bool is_oid = tc_type_of(given->type)->family == TC_FAMILY_INTEGER;
    if (!is_oid && given->type.id != TC_TYPE_STRING)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                          "a role is given by its name or its oid");
    const char *name = is_oid ? NULL : tc_session_call_text(call, index, err);
    if (!is_oid && !name)
        return TC_ERR_MEMORY;
    TC_TRY(find(call->session, name, is_oid ? tc_value_integer(given) : 0, out, err));
    /* psql asks about predefined roles that we lack, which then have no members. */
    return out->oid || is_oid || strncmp(name, "pg_", strlen("pg_")) == 0
               ? TC_OK
               : tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_OBJECT,
                            "there is no user \"%s\"", name);
}

/* The first of three arguments, or else the session's user. */
static tc_status find_subject(const tc_session_call *call, role *out, tc_error *err)
{
    const tc_session *session = call->session;
    return call->count == 3
               ? find_given(call, 0, out, err)
               : find(session, NULL, tc_login_oid(&session->settings.caller.login), out, err);
}

static tc_access_level level_of_privilege(const char *word, size_t length)
{
    static const struct {
        const char *name;
        tc_access_level level;
    } privileges[] = {{"CONNECT", TC_LEVEL_NONE},  {"SELECT", TC_LEVEL_READER},
                      {"USAGE", TC_LEVEL_READER},  {"EXECUTE", TC_LEVEL_READER},
                      {"INSERT", TC_LEVEL_WRITER}, {"UPDATE", TC_LEVEL_WRITER},
                      {"DELETE", TC_LEVEL_WRITER}};
    while (length > 0 && word[length - 1] == ' ')
        length--;
    for (size_t i = 0; i < TC_COUNT(privileges); i++)
        if (strlen(privileges[i].name) == length &&
            strncasecmp(word, privileges[i].name, length) == 0)
            return privileges[i].level;
    return TC_LEVEL_OWNER;
}

/* Rights are the same for every object. Of a list of privileges, any one is enough. */
static tc_status has_privilege(tc_session_call *call, tc_error *err)
{
    role subject;
    if (call->arguments[call->count - 1].type.id != TC_TYPE_STRING)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                          "a privilege is text, such as 'SELECT'");
    const char *list = tc_session_call_text(call, call->count - 1, err);
    TC_TRY(list ? find_subject(call, &subject, err) : TC_ERR_MEMORY);
    bool has = false;
    while (*(list += strspn(list, ", "))) {
        const size_t length = strcspn(list, ",");
        has |= subject.level >= level_of_privilege(list, length);
        list += length;
    }
    return tc_session_call_return(call, has ? "t" : "f");
}

static tc_status has_role(tc_session_call *call, tc_error *err)
{
    role subject, wanted;
    TC_TRY(find_subject(call, &subject, err));
    TC_TRY(find_given(call, call->count - 2, &wanted, err));
    const bool has = subject.level == TC_LEVEL_OWNER || (wanted.oid && subject.oid == wanted.oid) ||
                     (wanted.is_predefined && subject.grants & wanted.grants);
    return tc_session_call_return(call, has ? "t" : "f");
}

/* Each takes maybe a user, then an object, and last the privileges. */
const tc_session_function tc_role_functions[] = {
    {"has_database_privilege", "bool", "any, any, text?", .compute = has_privilege},
    {"has_schema_privilege", "bool", "any, any, text?", .compute = has_privilege},
    {"has_table_privilege", "bool", "any, any, text?", .compute = has_privilege},
    {"has_function_privilege", "bool", "any, any, text?", .compute = has_privilege},
    {"pg_has_role", "bool", "any, any, text?", .compute = has_role},
    {0},
};
