/* A session's settings, as a server and the system tables see them. */
#pragma once
#include "session/session.h"

/* As SET; a NULL value is the default. TC_ERR_QUERY for an unknown name or a value it cannot take.
 */
TC_MUST_CHECK tc_status tc_session_set(tc_session *session, const char *name, const char *value,
                                       tc_error *err);
/* As SET LOCAL: it lasts to the end of the transaction, or without one of the statement. */
TC_MUST_CHECK tc_status tc_session_set_local(tc_session *session, const char *name,
                                             const char *value, tc_error *err);

/* Makes the settings as they are now the defaults, which RESET returns to. */
void tc_session_keep_settings(tc_session *session);

typedef struct {
    char text[72];
} tc_setting_text;

/* As SHOW; empty for an unknown name. */
tc_setting_text tc_session_show(const tc_session *session, const char *name);

typedef struct {
    const char *name, *description;
    bool is_fixed;
    tc_setting_text value, reset_value;
    const char *unit; /* of those two; NULL for none */
} tc_setting_row;

/* The settings in the order of their names; false after the last. */
bool tc_session_setting_at(const tc_session *session, size_t index, tc_setting_row *out);

/* How long the client may now stay silent, by its own settings; 0 for ever. */
int64_t tc_session_idle_timeout_ns(const tc_session *session);
