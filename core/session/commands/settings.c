/* SET, RESET, SHOW and DISCARD. Each setting is either honoured or fixed. A fixed one accepts only
 * values that ask for nothing which Tercet does not give, and always shows what holds. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/os/clock.h"
#include "base/text/names.h"
#include "base/text/utf8.h"
#include "data/batch/schema_copy.h"
#include "data/numeric/number.h"
#include "data/time/interval.h"
#include "data/time/time_zone.h"
#include "session/commands/listing.h"
#include "session/session_state.h"
#include "session/settings.h"
#include "session/transaction/commit.h"

typedef enum {
    FIXED,
    SWITCH,
    INVERSE_SWITCH, /* its member says that it is off */
    ZONE,
    TIMEOUT,
    CHUNK_ROWS,
    LABEL,
    MESSAGE_LEVEL,
    READ_ONLY, /* of the open transaction */
    IS_OWNER,  /* fixed for the session, as is the next */
    USER_NAME,
} setting_kind;

typedef struct {
    const char *name, *description;
    setting_kind kind;
    size_t offset, size; /* in tc_preferences */
    /* Of a FIXED one: its value, then the others that it accepts. */
    const char *values[5];
} setting;

#define MEMBER(name) \
    .offset = offsetof(tc_preferences, name), .size = sizeof(((tc_preferences *)0)->name)

/* In the order of their names. */
static const setting settings[] = {
    {"application_name", "The client's name in pg_stat_activity and the log.", LABEL,
     MEMBER(application)},
    {"bytea_output", "How BYTEA is written as text.", .values = {"hex"}},
    {"check_function_bodies", "CREATE FUNCTION checks the body.", .values = {"on", "off"}},
    {"client_encoding", "The client's character set.",
     .values = {"UTF8", "UTF-8", "'UTF-8'", "UNICODE", "SQL_ASCII"}},
    {"client_min_messages", "From warning up, no notices are sent.", MESSAGE_LEVEL,
     MEMBER(message_level)},
    {"DateStyle", "How dates are written.", .values = {"ISO, YMD", "ISO", "ISO, MDY", "ISO, DMY"}},
    {"default_table_access_method", "How tables are stored.", .values = {"columnar"}},
    {"default_transaction_isolation", "The isolation level of new transactions.",
     .values = {"read committed", "read uncommitted"}},
    {"default_transaction_read_only", "New transactions cannot change anything.", SWITCH,
     MEMBER(is_read_only)},
    {"enable_binary_zone_map", "New segments get binary zone maps.", INVERSE_SWITCH,
     MEMBER(disables_binary_zone_maps)},
    {"enable_page_statistics", "Queries use the statistics of pages.", INVERSE_SWITCH,
     MEMBER(disables_page_statistics)},
    {"enable_pruning", "Scans skip what cannot match.", INVERSE_SWITCH, MEMBER(disables_pruning)},
    {"extra_float_digits", "Floats are written with the fewest digits that are exact.",
     .values = {"1", "2", "3"}},
    {"idle_in_transaction_session_timeout",
     "Ends a connection that is idle this long in a transaction.", TIMEOUT,
     MEMBER(idle_in_transaction_timeout_ns)},
    {"idle_session_timeout", "Ends a connection that is idle this long outside a transaction.",
     TIMEOUT, MEMBER(idle_timeout_ns)},
    {"in_hot_standby", "The server is no standby.", .values = {"off"}},
    {"integer_datetimes", "Times are sent as integers.", .values = {"on"}},
    {"IntervalStyle", "How intervals are written.", .values = {"postgres"}},
    {"is_superuser", "The user is the owner.", .kind = IS_OWNER},
    {"jit", "Queries are not compiled.", .values = {"off", "on"}},
    {"lock_timeout", "Fails a statement that waits this long for a table's lock.", TIMEOUT,
     MEMBER(lock_timeout_ns)},
    {"max_identifier_length", "As in PostgreSQL. Tercet keeps longer names whole.",
     .values = {"63"}},
    {"max_index_keys", "As in PostgreSQL. Tercet's keys may have more columns.", .values = {"32"}},
    {"password_encryption", "How passwords are stored.", .values = {"scram-sha-256"}},
    {"role", "A session keeps the user who logged in.", .values = {"none"}},
    {"row_security", "There are no policies for rows.", .values = {"on", "off"}},
    {"search_path", "The schemas in which names are looked up.",
     .values = {"public", "$user, public", "\"$user\", public"}},
    {"server_encoding", "The server's character set.", .values = {"UTF8"}},
    {"server_version", "The PostgreSQL that clients should expect.",
     .values = {"15.0 (Tercet " TERCET_VERSION ")"}},
    {"server_version_num", "The same as a number.", .values = {"150000"}},
    {"session_authorization", "The user who logged in.", .kind = USER_NAME},
    {"shuffle_chunk_rows", "The size of the chunks that fragments keep.", CHUNK_ROWS,
     MEMBER(shuffle_chunk_rows)},
    {"standard_conforming_strings", "A backslash in a string is itself.", .values = {"on"}},
    {"statement_timeout", "Cancels a statement that runs this long.", TIMEOUT, MEMBER(timeout_ns)},
    {"stream_insert_level", "Rows of a stream are durable when they are acknowledged.",
     .values = {"sync_commit", "sync_receive", "async"}},
    {"synchronous_commit", "A commit is durable when it is acknowledged.",
     .values = {"on", "off", "local"}},
    {"TimeZone", "The zone in which times are read and written.", ZONE,
     .offset = offsetof(tc_preferences, zone), .size = sizeof(void *)},
    {"transaction_isolation", "The isolation level of this transaction.",
     .values = {"read committed", "read uncommitted"}},
    {"transaction_read_only", "This transaction cannot change anything.", .kind = READ_ONLY},
    {"transaction_timeout", "A transaction has no limit on its time.", .values = {"0"}},
    {"xmloption", "There is no XML type.", .values = {"content", "document"}},
};

/* By severity. Tercet sends only notices. */
static const char *const message_levels[] = {"debug5", "debug4", "debug3",  "debug2", "debug1",
                                             "log",    "notice", "warning", "error"};
#define NOTICE_LEVEL 6

static tc_status find(const char *name, const setting **out, tc_error *err)
{
    static const char *const phrases[][2] = {
        {"time zone", "TimeZone"},
        {"transaction isolation level", "transaction_isolation"},
        {"session authorization", "session_authorization"}};
    for (size_t i = 0; i < TC_COUNT(phrases); i++)
        if (strcasecmp(name, phrases[i][0]) == 0)
            name = phrases[i][1];
    for (*out = settings; *out < settings + TC_COUNT(settings); ++*out)
        if (strcasecmp(name, (*out)->name) == 0)
            return TC_OK;
    tc_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < TC_COUNT(settings); i++)
        tc_suggestion_offer(&suggestion, settings[i].name);
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_UNDEFINED_OBJECT, "unknown setting \"%s\"",
                    name);
    tc_suggestion_hint(&suggestion, err);
    return TC_ERR_QUERY;
}

static tc_status set_switch(const setting *which, const char *value, bool *out, tc_error *err)
{
    const tc_type type = TC_TYPE(BOOLEAN);
    uint8_t is_on;
    if (!tc_type_of(type)->parse(type, value, strlen(value), NULL, &is_on))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "%s is on or off, not '%s'", which->name, value);
    *out = is_on != (which->kind == INVERSE_SWITCH);
    return TC_OK;
}

static tc_status set_zone(const char *value, const tc_zone **out, tc_error *err)
{
    const tc_zone *zone;
    if (!tc_zone_find(value, &zone))
        return tc_fail_zone(TC_ERR_QUERY, value, strlen(value), err);
    *out = zone;
    return TC_OK;
}

static tc_status set_timeout(const setting *which, const char *value, int64_t *out, tc_error *err)
{
    __int128_t nanos = -1;
    int64_t milliseconds;
    tc_interval interval;
    if (tc_parse_int64(value, strlen(value), &milliseconds))
        nanos = (__int128_t)milliseconds * TC_NANOS_PER_MS;
    else if (tc_interval_parse(value, strlen(value), &interval))
        nanos = tc_interval_nanos(&interval);
    if (nanos < 0 || nanos > INT64_MAX)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "%s is milliseconds or a duration such as '30s', not '%s'", which->name,
                          value);
    *out = (int64_t)nanos;
    return TC_OK;
}

static tc_status set_chunk_rows(const char *value, int32_t *out, tc_error *err)
{
    int64_t rows;
    if (strcasecmp(value, "auto") == 0)
        rows = TC_CHUNKS_AUTO;
    else if (strcasecmp(value, "off") == 0)
        rows = TC_CHUNKS_OFF;
    else if (!tc_parse_int64(value, strlen(value), &rows) || rows < 1 ||
             rows > TC_MOST_SHUFFLE_CHUNK_ROWS)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                          "shuffle_chunk_rows is auto, off or a number from 1 to %d, not '%s'",
                          TC_MOST_SHUFFLE_CHUNK_ROWS, value);
    *out = (int32_t)rows;
    return TC_OK;
}

static tc_status set_message_level(const char *value, int *out, tc_error *err)
{
    for (size_t i = 0; i < TC_COUNT(message_levels); i++) {
        if (strcasecmp(value, message_levels[i]) == 0) {
            *out = (int)i - NOTICE_LEVEL;
            return TC_OK;
        }
    }
    return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                      "client_min_messages is a level such as notice or warning, not '%s'", value);
}

static tc_status set_read_only(tc_session *session, const setting *which, const char *value,
                               tc_error *err)
{
    tc_transaction *transaction = &session->transaction;
    if (transaction->state == TC_TRANSACTION_NONE) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_NO_ACTIVE_SQL_TRANSACTION,
                        "transaction_read_only can be set only between BEGIN and COMMIT");
        tc_error_hint(err, "set default_transaction_read_only");
        return TC_ERR_QUERY;
    }
    return set_switch(which, value, &transaction->is_read_only, err);
}

static tc_setting_text text_of(const char *text)
{
    tc_setting_text out = {""};
    strncat(out.text, text, sizeof out.text - 1);
    return out;
}

static tc_setting_text switch_text(bool is_on)
{
    return text_of(is_on ? "on" : "off");
}

/* In the largest unit that is exact, as PostgreSQL shows it. */
static tc_setting_text timeout_text(int64_t nanos)
{
    static const struct {
        const char *name;
        int64_t milliseconds;
    } units[] = {{"d", 86400000}, {"h", 3600000}, {"min", 60000}, {"s", 1000}, {"ms", 1}};
    const int64_t milliseconds = nanos / TC_NANOS_PER_MS;
    tc_setting_text out = {"0"};
    size_t unit = 0;
    while (milliseconds % units[unit].milliseconds != 0)
        unit++;
    if (milliseconds > 0)
        snprintf(out.text, sizeof out.text, "%" PRId64 "%s",
                 milliseconds / units[unit].milliseconds, units[unit].name);
    return out;
}

static tc_setting_text chunk_rows_text(int32_t rows)
{
    tc_setting_text out = text_of(rows == TC_CHUNKS_OFF ? "off" : "auto");
    if (rows > 0)
        snprintf(out.text, sizeof out.text, "%" PRId32, rows);
    return out;
}

static tc_setting_text show(const tc_session *session, const tc_preferences *preferences,
                            const setting *which)
{
    const void *member = (const char *)preferences + which->offset;
    const tc_transaction *transaction = &session->transaction;
    switch (which->kind) {
    case SWITCH:
    case INVERSE_SWITCH:
        return switch_text(*(const bool *)member != (which->kind == INVERSE_SWITCH));
    case ZONE:
        return text_of(tc_zone_name(preferences->zone));
    case TIMEOUT:
        return timeout_text(*(const int64_t *)member);
    case CHUNK_ROWS:
        return chunk_rows_text(preferences->shuffle_chunk_rows);
    case LABEL:
        return text_of(member);
    case MESSAGE_LEVEL:
        return text_of(message_levels[NOTICE_LEVEL + preferences->message_level]);
    case READ_ONLY:
        return switch_text(transaction->state == TC_TRANSACTION_NONE ? preferences->is_read_only
                                                                     : transaction->is_read_only);
    case IS_OWNER:
        return switch_text(session->settings.caller.login.id == 0);
    case USER_NAME:
        return text_of(tc_login_name(&session->settings.caller.login));
    default:
        return text_of(which->values[0]);
    }
}

static tc_status check_fixed(const tc_session *session, const setting *which, const char *value,
                             tc_error *err)
{
    const tc_setting_text held = show(session, &session->preferences, which);
    bool is_on;
    const tc_setting_text as_switch =
        set_switch(which, value, &is_on, err) == TC_OK ? switch_text(is_on) : text_of(value);
    for (size_t i = 0; i < TC_COUNT(which->values); i++) {
        const char *accepted = i == 0 ? held.text : which->values[i];
        if (accepted && (strcasecmp(value, accepted) == 0 || strcmp(as_switch.text, accepted) == 0))
            return TC_OK;
    }
    return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                      "%s is always '%s'; '%s' is not supported", which->name, held.text, value);
}

static tc_status parse_value(tc_session *session, const setting *which, const char *value,
                             void *member, tc_error *err)
{
    switch (which->kind) {
    case SWITCH:
    case INVERSE_SWITCH:
        return set_switch(which, value, member, err);
    case ZONE:
        return set_zone(value, &session->preferences.zone, err);
    case TIMEOUT:
        return set_timeout(which, value, member, err);
    case CHUNK_ROWS:
        return set_chunk_rows(value, member, err);
    case LABEL:
        snprintf(
            member, which->size, "%.*s",
            (int)tc_utf8_prefix(value, tc_utf8_valid_length(value, strlen(value)), which->size - 1),
            value);
        return TC_OK;
    case MESSAGE_LEVEL:
        return set_message_level(value, member, err);
    case READ_ONLY:
        return set_read_only(session, which, value, err);
    default:
        return check_fixed(session, which, value, err);
    }
}

static tc_status assign(tc_session *session, const setting *which, const char *value, bool is_local,
                        tc_error *err)
{
    char *member = (char *)&session->preferences + which->offset;
    if (value)
        TC_TRY(parse_value(session, which, value, member, err));
    else
        memcpy(member, (const char *)&session->defaults + which->offset, which->size);
    if (!is_local)
        memcpy((char *)&session->lasting + which->offset, member, which->size);
    return TC_OK;
}

tc_status tc_session_set(tc_session *session, const char *name, const char *value, tc_error *err)
{
    const setting *which;
    TC_TRY(find(name, &which, err));
    return assign(session, which, value, false, err);
}

tc_status tc_session_set_local(tc_session *session, const char *name, const char *value,
                               tc_error *err)
{
    const setting *which;
    TC_TRY(find(name, &which, err));
    return assign(session, which, value, true, err);
}

void tc_session_keep_settings(tc_session *session)
{
    session->defaults = session->preferences;
}

tc_setting_text tc_session_show(const tc_session *session, const char *name)
{
    const setting *which;
    tc_error unknown;
    return find(name, &which, &unknown) == TC_OK ? show(session, &session->preferences, which)
                                                 : text_of("");
}

static tc_setting_text without_unit(const tc_session *session, const tc_preferences *preferences,
                                    const setting *which)
{
    if (which->kind != TIMEOUT)
        return show(session, preferences, which);
    const void *member = (const char *)preferences + which->offset;
    tc_setting_text out;
    snprintf(out.text, sizeof out.text, "%" PRId64, *(const int64_t *)member / TC_NANOS_PER_MS);
    return out;
}

bool tc_session_setting_at(const tc_session *session, size_t index, tc_setting_row *out)
{
    if (index >= TC_COUNT(settings))
        return false;
    const setting *which = &settings[index];
    *out = (tc_setting_row){which->name,
                            which->description,
                            which->size == 0 && which->kind != READ_ONLY,
                            without_unit(session, &session->preferences, which),
                            without_unit(session, &session->defaults, which),
                            which->kind == TIMEOUT ? "ms" : NULL};
    return true;
}

int64_t tc_session_idle_timeout_ns(const tc_session *session)
{
    return session->transaction.state == TC_TRANSACTION_NONE
               ? session->preferences.idle_timeout_ns
               : session->preferences.idle_in_transaction_timeout_ns;
}

const tc_zone *tc_session_zone(const tc_session *session)
{
    return session->preferences.zone;
}

static tc_status blame(const tc_syntax *node, tc_status status, tc_error *err)
{
    if (status != TC_OK && node)
        err->sql_position = node->position;
    return status;
}

static bool names_all(const tc_statement *statement)
{
    return strcmp(statement->subject->text, "ALL") == 0;
}

tc_status tc_run_set(tc_session *session, const tc_statement *statement, tc_error *err)
{
    const bool is_zone = statement->kind == TC_STATEMENT_SET_TIME_ZONE;
    const tc_syntax *value = is_zone ? statement->subject : statement->source;
    const char *name = is_zone ? "TimeZone" : statement->subject->text;
    const setting *which;
    if (!value && !is_zone && !statement->is_local && names_all(statement)) {
        session->preferences = session->lasting = session->defaults;
        return TC_OK;
    }
    TC_TRY(blame(statement->subject, find(name, &which, err), err));
    if (statement->is_local && !session->tables.store.write_set)
        tc_context_notice(&session->context, "SET LOCAL has no effect outside a transaction");
    return blame(value,
                 assign(session, which, value ? value->text : NULL, statement->is_local, err), err);
}

tc_status tc_run_discard(tc_session *session, const tc_statement *statement, tc_error *err)
{
    /* A session keeps none of these. */
    static const char *const absent[] = {"PLANS", "SEQUENCES", "TEMP", "TEMPORARY"};
    for (size_t i = 0; i < TC_COUNT(absent); i++)
        if (strcasecmp(statement->subject->text, absent[i]) == 0)
            return TC_OK;
    if (!names_all(statement))
        return blame(statement->subject,
                     tc_fail(err, TC_ERR_SYNTAX, "DISCARD takes ALL, PLANS, SEQUENCES or TEMP"),
                     err);
    if (session->transaction.state != TC_TRANSACTION_NONE)
        return tc_refuse_in_transaction(err);
    session->preferences = session->lasting = session->defaults;
    tc_cursors_close_from(session, 0);
    tc_deallocate_all(session);
    tc_tables_drop_all(&session->tables);
    return TC_OK;
}

static const tc_field all_fields[] = {{"name", {.id = TC_TYPE_STRING}},
                                      {"setting", {.id = TC_TYPE_STRING}},
                                      {"description", {.id = TC_TYPE_STRING}}};
static const tc_schema all_schema = {TC_COUNT(all_fields), all_fields};

tc_status tc_describe_show(const tc_statement *statement, tc_arena *arena, const tc_schema **out,
                           tc_error *err)
{
    const setting *which;
    *out = &all_schema;
    if (names_all(statement))
        return TC_OK;
    TC_TRY(blame(statement->subject, find(statement->subject->text, &which, err), err));
    const tc_field column = {which->name, TC_TYPE(STRING)};
    return (*out = tc_schema_copy(&(tc_schema){1, &column}, arena, err)) ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_run_show(tc_session *session, const tc_statement *statement,
                      const tc_session_request *request, tc_error *err)
{
    tc_listing listing = {&session->context, &all_schema, .keeps_empty = true};
    if (names_all(statement)) {
        for (const setting *which = settings; which < settings + TC_COUNT(settings); which++) {
            tc_listing_add(&listing, which->name, SIZE_MAX);
            tc_listing_add(&listing, show(session, &session->preferences, which).text, SIZE_MAX);
            tc_listing_add(&listing, which->description, SIZE_MAX);
        }
        return tc_listing_finish(&listing, request->handler, request->self, err);
    }
    const setting *which;
    TC_TRY(blame(statement->subject, find(statement->subject->text, &which, err), err));
    const tc_schema one = {1, &(tc_field){which->name, TC_TYPE(STRING)}};
    listing.schema = &one;
    tc_listing_add(&listing, show(session, &session->preferences, which).text, SIZE_MAX);
    return tc_listing_finish(&listing, request->handler, request->self, err);
}
