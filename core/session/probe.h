/* Lets a program see a table's columns and some of its rows before it writes a query. No SQL does
 * that cheaply: even LIMIT 0 reads all of a file, to make sure of its types. */
#pragma once
#include "session/session.h"

typedef enum {
    TC_PROBE_GUESSED, /* guessed from a sample; a statement that needs wider types is retried */
    /* Likewise guessed, but the caller's SQL depends on them. A statement that needs wider types
     * makes them final and then fails; see tc_session_types_changed. Needs `keeps_open`. */
    TC_PROBE_PINNED,
    TC_PROBE_FINAL, /* inferred from every cell */
} tc_probe_types;

typedef struct {
    const char *name; /* as given to tc_session_add_files */
    tc_probe_types types;
    bool keeps_open; /* later statements use the files as they were examined now */
    /* Borrows the table, and may scan it with `is_probe`. */
    tc_status (*visit)(void *self, tc_context *context, const tc_table *table, tc_error *err);
    void *self;
} tc_table_probe;

TC_MUST_CHECK tc_status tc_session_probe(tc_session *session, const tc_table_probe *probe,
                                         tc_error *err);

/* Whether a statement since the last probe failed because pinned types had to be inferred anew.
 * Then probe again, and write the SQL for the types that the table has now. */
bool tc_session_types_changed(const tc_session *session);

/* Makes `alias` stand for the files of `name`, with the further column `filename`. */
TC_MUST_CHECK tc_status tc_session_alias_with_filename(tc_session *session, const char *name,
                                                       const char *alias, tc_error *err);
