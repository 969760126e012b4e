#include "session/access/users.h"

#include <strings.h>

#include "base/text/names.h"
#include "plan/bind/common.h"
#include "session/transaction/commit.h"

const tc_predefined_role tc_predefined_roles[TC_PREDEFINED_ROLE_COUNT] = {
    {"pg_read_all_data", TC_GRANTED_READ}, {"pg_write_all_data", TC_GRANTED_WRITE}};

/* What a statement asks for. */
typedef struct {
    tc_statement_attempt *run;
    bool sets_password, logs_in;
    tc_verifier_text verifier;
    uint32_t grants;
    uint32_t *dropped; /* an id or 0 for each name of a DROP */
} user_change;

static bool is_word(const tc_syntax *node, const char *word)
{
    return node && node->kind == TC_SYNTAX_NAME && strcasecmp(node->text, word) == 0;
}

static uint32_t grant_named(const tc_syntax *name)
{
    for (size_t i = 0; i < TC_PREDEFINED_ROLE_COUNT; i++)
        if (is_word(name, tc_predefined_roles[i].name))
            return tc_predefined_roles[i].grant;
    return 0;
}

/* The word is not quoted, since it may be a password that lacks its quotes. */
static tc_status refuse_option(user_change *change, const tc_syntax *word)
{
    static const char *const lacking[] = {"SUPERUSER", "CREATEDB",  "CREATEROLE", "REPLICATION",
                                          "BYPASSRLS", "NOINHERIT", "NOLOGIN",    "CONNECTION",
                                          "VALID",     "RENAME",    "SET",        "RESET"};
    tc_binder *binder = &change->run->binder;
    for (size_t i = 0; i < TC_COUNT(lacking); i++)
        if (is_word(word, lacking[i]))
            return tc_refuse_status_as(binder, word, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                       "%s is not supported for a user", lacking[i]);
    (void)tc_refuse_as(binder, word, TC_SQLSTATE_SYNTAX_ERROR,
                       "syntax error in the options of a user");
    tc_error_hint(binder->err, "write PASSWORD 'text', with any quote in it doubled");
    return TC_ERR_QUERY;
}

static tc_status read_password(user_change *change, const tc_syntax *word, tc_error *err)
{
    const tc_session_settings *settings = change->run->tables->settings;
    const tc_syntax *value = word->next;
    if (!value || (value->kind != TC_SYNTAX_STRING && value->kind != TC_SYNTAX_NULL) ||
        change->sets_password)
        return refuse_option(change, word);
    change->sets_password = true;
    if (value->kind == TC_SYNTAX_NULL)
        return TC_OK;
    if (!settings->make_verifier)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "passwords are set through a server, or by `tercet query`");
    return settings->make_verifier(value->text, &change->verifier, err);
}

/* These ask for what holds of every user anyway. */
static bool is_noise(const tc_syntax *word)
{
    static const char *const words[] = {"WITH",         "LOGIN",         "ENCRYPTED",
                                        "INHERIT",      "NOSUPERUSER",   "NOCREATEDB",
                                        "NOCREATEROLE", "NOREPLICATION", "NOBYPASSRLS"};
    for (size_t i = 0; i < TC_COUNT(words); i++)
        if (is_word(word, words[i]))
            return true;
    return false;
}

static tc_status read_options(user_change *change, tc_error *err)
{
    const tc_statement *statement = change->run->statement;
    for (const tc_syntax *word = statement->clauses.first; word; word = word->next) {
        change->logs_in |= is_word(word, "LOGIN");
        if (is_word(word, "PASSWORD")) {
            TC_TRY(read_password(change, word, err));
            word = word->next;
        } else if (statement->kind != TC_STATEMENT_ALTER_USER && is_word(word, "IN") &&
                   is_word(word->next, "ROLE") && grant_named(word->next->next)) {
            for (word = word->next; grant_named(word->next); word = word->next)
                change->grants |= grant_named(word->next);
        } else if (!is_noise(word)) {
            return refuse_option(change, word);
        }
    }
    if (statement->kind == TC_STATEMENT_CREATE_ROLE && !change->logs_in)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "CREATE ROLE without LOGIN is not supported");
    return TC_OK;
}

static tc_status read_roles(user_change *change)
{
    tc_binder *binder = &change->run->binder;
    for (const tc_syntax *role = change->run->statement->columns.first; role; role = role->next) {
        if (!grant_named(role))
            return tc_refuse_status_as(
                binder, role, TC_SQLSTATE_UNDEFINED_OBJECT,
                "only pg_read_all_data and pg_write_all_data can be granted, not \"%s\"",
                role->text);
        change->grants |= grant_named(role);
    }
    return TC_OK;
}

/* HTTP's Basic credentials end the name at a colon. */
static tc_status check_name(tc_statement_attempt *run, const tc_syntax *name)
{
    tc_binder *binder = &run->binder;
    const char *text = name->text;
    bool is_plain = strlen(text) < TC_USER_NAME_BYTES;
    for (const char *at = text; *at; at++)
        is_plain &= (unsigned char)*at >= ' ' && *at != ':';
    if (!is_plain)
        return tc_refuse_status_as(
            binder, name, TC_SQLSTATE_INVALID_NAME,
            "a user's name has at most %d bytes, and no colon or control character",
            TC_USER_NAME_BYTES - 1);
    if (strncasecmp(text, "pg_", strlen("pg_")) == 0 || tc_names_match(text, "public") ||
        tc_names_match(text, TC_OWNER_NAME))
        return tc_refuse_status_as(binder, name, TC_SQLSTATE_RESERVED_NAME,
                                   "the name \"%s\" is reserved", text);
    if (tc_names_match(text, run->tables->settings->caller.login.name))
        return tc_refuse_status_as(binder, name, TC_SQLSTATE_DUPLICATE_OBJECT,
                                   "\"%s\" is the name under which the owner is logged in", text);
    return TC_OK;
}

static tc_status create(void *self, tc_user_list *users, tc_error *err)
{
    user_change *change = self;
    const tc_syntax *name = change->run->statement->subject;
    if (tc_users_find(users, name->text))
        return change->run->statement->is_conditional
                   ? TC_OK
                   : tc_refuse_status_as(&change->run->binder, name, TC_SQLSTATE_DUPLICATE_OBJECT,
                                         "user \"%s\" already exists", name->text);
    TC_TRY(check_name(change->run, name));
    if (users->count == TC_MAX_USERS)
        return tc_fail(err, TC_ERR_LIMIT, "a database can have at most %d users", TC_MAX_USERS);
    TC_TRY(tc_grow(users->memory, &users->items, &users->capacity, users->count + 1,
                   sizeof(tc_user), err));
    tc_user *added = &users->items[users->count++];
    *added = (tc_user){++users->last_id, change->grants, .verifier = change->verifier};
    memcpy(added->name, name->text, strlen(name->text) + 1);
    return TC_OK;
}

static tc_status refuse_unknown(user_change *change, const tc_syntax *name, tc_error *err)
{
    (void)tc_refuse_as(&change->run->binder, name, TC_SQLSTATE_UNDEFINED_OBJECT,
                       "there is no user \"%s\"", name->text);
    if (tc_names_match(name->text, change->run->tables->settings->caller.login.name))
        tc_error_hint(err, "the owner has every right, and the password of --password-file");
    return TC_ERR_QUERY;
}

/* Any of the other statements. */
static tc_status edit(void *self, tc_user_list *users, tc_error *err)
{
    user_change *change = self;
    const tc_statement *statement = change->run->statement;
    size_t index = 0;
    for (const tc_syntax *name = statement->subject; name; name = name->next, index++) {
        tc_user *user = tc_users_find(users, name->text);
        if (!user && statement->is_conditional)
            continue;
        if (!user)
            return refuse_unknown(change, name, err);
        if (change->sets_password)
            user->verifier = change->verifier;
        user->grants = statement->kind == TC_STATEMENT_REVOKE ? user->grants & ~change->grants
                                                              : user->grants | change->grants;
        if (change->dropped) {
            change->dropped[index] = user->id;
            users->count--;
            memmove(user, user + 1, (size_t)(users->items + users->count - user) * sizeof *user);
        }
    }
    return TC_OK;
}

static tc_status drop(user_change *change, tc_error *err)
{
    tc_statement_attempt *run = change->run;
    const tc_session_host *host = run->tables->settings->host;
    size_t count = 0;
    for (const tc_syntax *name = run->statement->subject; name; name = name->next)
        count++;
    if (!(change->dropped = tc_bind_array(&run->binder, count, uint32_t)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_users_change(run->tables->store.database, run->context, edit, change, err));
    for (size_t i = 0; host && i < count; i++)
        if (change->dropped[i] != 0)
            host->expel(host->self, change->dropped[i]);
    return TC_OK;
}

tc_status tc_run_user_statement(tc_statement_attempt *run, tc_error *err)
{
    const tc_statement_kind kind = run->statement->kind;
    const bool creates = kind == TC_STATEMENT_CREATE_USER || kind == TC_STATEMENT_CREATE_ROLE;
    user_change change = {.run = run};
    TC_TRY(read_options(&change, err));
    TC_TRY(read_roles(&change));
    TC_TRY(tc_store_forbid_transaction(&run->tables->store, err));
    if (kind == TC_STATEMENT_DROP_USER)
        return drop(&change, err);
    return tc_users_change(run->tables->store.database, run->context, creates ? create : edit,
                           &change, err);
}
