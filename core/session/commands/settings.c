/* SET, RESET, SHOW and DISCARD. A setting lasts for the session. */
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/os/clock.h"
#include "base/text/names.h"
#include "base/text/utf8.h"
#include "data/numeric/number.h"
#include "data/time/interval.h"
#include "data/time/time_zone.h"
#include "session/commands/listing.h"
#include "session/session_state.h"

typedef enum {
    FIXED,
    SWITCH,
    INVERSE_SWITCH, /* its member says that it is off */
    ZONE,
    TIMEOUT,
    CHUNK_ROWS,
    LABEL,
} setting_kind;

typedef struct {
    const char *name;
    setting_kind kind;
    size_t offset, size; /* in tc_preferences */
    /* Of a FIXED one: its value, then others that ask for nothing that it does not give. */
    const char *values[5];
} setting;

#define MEMBER(name) \
    .offset = offsetof(tc_preferences, name), .size = sizeof(((tc_preferences *)0)->name)

static const setting settings[] = {
    {"enable_binary_zone_map", INVERSE_SWITCH, MEMBER(disables_binary_zone_maps)},
    {"enable_page_statistics", INVERSE_SWITCH, MEMBER(disables_page_statistics)},
    {"enable_pruning", INVERSE_SWITCH, MEMBER(disables_pruning)},
    {"shuffle_chunk_rows", CHUNK_ROWS, MEMBER(shuffle_chunk_rows)},
    {"default_transaction_read_only", SWITCH, MEMBER(is_read_only)},
    {"TimeZone", ZONE, .offset = offsetof(tc_preferences, zone), .size = sizeof(void *)},
    {"statement_timeout", TIMEOUT, MEMBER(timeout_ns)},
    {"application_name", LABEL, MEMBER(application)},

    /* What PostgreSQL's drivers set or ask. */
    {"client_encoding", .values = {"UTF8", "UTF-8", "'UTF-8'", "UNICODE", "SQL_ASCII"}},
    {"DateStyle", .values = {"ISO, YMD", "ISO", "ISO, MDY", "ISO, DMY"}},
    {"default_transaction_isolation", .values = {"read committed"}},
    {"extra_float_digits", .values = {"1", "2", "3"}},
    {"integer_datetimes", .values = {"on"}},
    {"IntervalStyle", .values = {"postgres"}},
    {"search_path", .values = {"public", "$user, public", "\"$user\", public"}},
    {"server_encoding", .values = {"UTF8"}},
    {"server_version", .values = {"15.0 (Tercet " TERCET_VERSION ")"}},
    {"server_version_num", .values = {"150000"}},
    {"standard_conforming_strings", .values = {"on"}},
    {"stream_insert_level", .values = {"sync_commit", "sync_receive", "async"}},
    {"synchronous_commit", .values = {"on", "off"}},
    {"transaction_isolation", .values = {"read committed"}},
};

static tc_status find(const char *name, const setting **out, tc_error *err)
{
    if (strcasecmp(name, "time zone") == 0)
        name = "TimeZone";
    if (strcasecmp(name, "transaction isolation level") == 0)
        name = "transaction_isolation";
    for (*out = settings; *out < settings + TC_COUNT(settings); ++*out)
        if (strcasecmp(name, (*out)->name) == 0)
            return TC_OK;
    tc_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < TC_COUNT(settings); i++)
        tc_suggestion_offer(&suggestion, settings[i].name);
    if (tc_names_match(name, "all"))
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "SHOW ALL is not supported yet");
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

static tc_status set_timeout(const char *value, int64_t *out, tc_error *err)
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
                          "statement_timeout is milliseconds or a duration such as '30s', not '%s'",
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

static tc_status check_fixed(const setting *which, const char *value, tc_error *err)
{
    for (size_t i = 0; i < TC_COUNT(which->values) && which->values[i]; i++)
        if (strcasecmp(value, which->values[i]) == 0)
            return TC_OK;
    return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                      "%s is always '%s'; '%s' is not supported", which->name, which->values[0],
                      value);
}

static tc_status assign(tc_session *session, const setting *which, const char *value, tc_error *err)
{
    tc_preferences *preferences = &session->preferences;
    char *member = (char *)preferences + which->offset;
    if (!value) {
        memcpy(member, (const char *)&session->defaults + which->offset, which->size);
        return TC_OK;
    }
    switch (which->kind) {
    case SWITCH:
    case INVERSE_SWITCH:
        return set_switch(which, value, (bool *)member, err);
    case ZONE:
        return set_zone(value, &preferences->zone, err);
    case TIMEOUT:
        return set_timeout(value, &preferences->timeout_ns, err);
    case CHUNK_ROWS:
        return set_chunk_rows(value, &preferences->shuffle_chunk_rows, err);
    case LABEL:
        snprintf(member, which->size, "%.*s",
                 (int)tc_utf8_prefix(value, strlen(value), which->size - 1), value);
        return TC_OK;
    default:
        return check_fixed(which, value, err);
    }
}

tc_status tc_session_set(tc_session *session, const char *name, const char *value, tc_error *err)
{
    const setting *which;
    TC_TRY(find(name, &which, err));
    return assign(session, which, value, err);
}

void tc_session_keep_settings(tc_session *session)
{
    session->defaults = session->preferences;
}

tc_setting_text tc_session_show(const tc_session *session, const char *name)
{
    const tc_preferences *preferences = &session->preferences;
    tc_setting_text out = {""};
    const setting *which;
    tc_error unknown;
    if (find(name, &which, &unknown) != TC_OK)
        return out;
    const char *member = (const char *)preferences + which->offset;
    const char *text = which->kind == ZONE    ? tc_zone_name(preferences->zone)
                       : which->kind == LABEL ? member
                                              : which->values[0];
    if (which->kind == SWITCH || which->kind == INVERSE_SWITCH)
        text = *(const bool *)member != (which->kind == INVERSE_SWITCH) ? "on" : "off";
    if (which->kind == CHUNK_ROWS)
        text = preferences->shuffle_chunk_rows == TC_CHUNKS_OFF ? "off" : "auto";
    if (which->kind == CHUNK_ROWS && preferences->shuffle_chunk_rows > 0)
        snprintf(out.text, sizeof out.text, "%" PRId32, preferences->shuffle_chunk_rows);
    else if (which->kind == TIMEOUT)
        snprintf(out.text, sizeof out.text, "%" PRId64 "%s",
                 preferences->timeout_ns / TC_NANOS_PER_MS, preferences->timeout_ns ? "ms" : "");
    else
        strncat(out.text, text, sizeof out.text - 1);
    return out;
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

tc_status tc_run_set(tc_session *session, const tc_statement *statement, tc_error *err)
{
    const bool is_zone = statement->kind == TC_STATEMENT_SET_TIME_ZONE;
    const tc_syntax *value = is_zone ? statement->subject : statement->source;
    const char *name = is_zone ? "TimeZone" : statement->subject->text;
    const setting *which;
    if (!value && strcmp(name, "ALL") == 0) {
        session->preferences = session->defaults;
        return TC_OK;
    }
    TC_TRY(blame(statement->subject, find(name, &which, err), err));
    return blame(value, assign(session, which, value ? value->text : NULL, err), err);
}

tc_status tc_run_discard(tc_session *session, const tc_statement *statement, tc_error *err)
{
    if (strcmp(statement->subject->text, "ALL") != 0)
        return tc_fail_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                          "DISCARD other than DISCARD ALL is not supported");
    session->preferences = session->defaults;
    tc_tables_drop_all(&session->tables);
    return TC_OK;
}

tc_status tc_show_column(const tc_statement *statement, tc_field *out, tc_error *err)
{
    const setting *which;
    TC_TRY(blame(statement->subject, find(statement->subject->text, &which, err), err));
    *out = (tc_field){which->name, TC_TYPE(STRING)};
    return TC_OK;
}

tc_status tc_run_show(tc_session *session, const tc_statement *statement,
                      const tc_session_request *request, tc_error *err)
{
    tc_field column;
    TC_TRY(tc_show_column(statement, &column, err));
    tc_listing listing = {&session->context, .schema = &(tc_schema){1, &column}};
    tc_listing_add(&listing, tc_session_show(session, column.name).text, SIZE_MAX);
    return tc_listing_finish(&listing, request->handler, request->self, err);
}
