/* Runs SQL statements in turn, and keeps what they define. Single-threaded. */
#pragma once
#include "data/value.h"
#include "session/engine.h"
#include "session/host.h"

typedef struct tc_live tc_live; /* session/live.h */

/* The unit that a stored table's column had in the file that it was loaded from. */
typedef struct tc_column_unit {
    const char *table, *column, *unit;
    const struct tc_column_unit *next;
} tc_column_unit;

/* All of it is borrowed, and must outlive the session. */
typedef struct {
    tc_memory *memory;
    const tc_fs *fs;
    unsigned threads;             /* 0: one for each core */
    const tc_zone *zone;          /* until SET TIME ZONE */
    int64_t timeout_ns;           /* for each statement; 0 for none */
    const atomic_bool *cancelled; /* may be NULL */
    tc_listener listener;
    tc_engine *engine; /* NULL runs everything in this process */
    /* For every file that is read, unless the statement gives the same option. */
    const tc_option *file_options;
    size_t file_option_count;
    const tc_column_unit *units; /* a list, for DESCRIBE */
    /* The folder of the stored tables, made if new. Without one they last for the session. */
    const char *database;
    const char *segment_dir; /* where `database` keeps its segments; NULL leaves that as it is */
    tc_live *live;           /* NULL for a session that is alone in its process */
    struct tc_grant *grant;  /* governs `memory`; NULL if no other session competes for it */
    /* The ZeroMQ addresses at which transforms may publish. */
    const char *const *publish_addresses;
    size_t publish_address_count;
    /* A script's last statement is a query over MOST_RECENT, and goes on with each new row. */
    bool follows;
    /* For CREATE USER and ALTER USER; NULL refuses a password. */
    tc_status (*make_verifier)(const char *password, tc_verifier_text *out, tc_error *err);
    /* Outside a server these three are zero, and the session is the owner's. */
    const tc_session_host *host;
    tc_caller caller;
    int32_t pid;
} tc_session_settings;

typedef struct tc_session tc_session;

/* Caller owns *out. */
TC_MUST_CHECK tc_status tc_session_create(const tc_session_settings *settings, tc_session **out,
                                          tc_error *err);
/* Accepts NULL. */
void tc_session_destroy(tc_session *session);

/* Names files as a table. A name given again gains another pattern. */
TC_MUST_CHECK tc_status tc_session_add_files(tc_session *session, const char *name,
                                             const char *pattern, tc_error *err);

/* Makes a name stand for a table whose types are final, in place of any files or table that it
 * stood for. Takes over `table`, also on failure. A NULL table only forgets the name. */
TC_MUST_CHECK tc_status tc_session_set_table(tc_session *session, const char *name, tc_table *table,
                                             tc_error *err);

/* A statement's whole result, lent for the duration of the callback. */
typedef struct {
    tc_context *context;
    tc_spool *rows;
    const tc_plan *plan;               /* NULL unless the statement is a query */
    bool is_text;                      /* one column of lines to show as they are: EXPLAIN */
    const struct tc_copy_format *copy; /* NULL unless it is COPY TO STDOUT */
    bool continues;                    /* more rows of a followed query */
} tc_result;

typedef tc_status (*tc_result_handler)(void *self, const tc_result *result, tc_error *err);

/* Parses the whole script, then runs it up to the first failure. `handler` gets each result
 * only once it is complete. An error at a place in the SQL has that line, with a mark under the
 * spot, in err->place. */
TC_MUST_CHECK tc_status tc_session_run(tc_session *session, const char *sql, size_t length,
                                       tc_result_handler handler, void *self, tc_error *err);

/* Totals over all statements so far, the running one included. May be read from any thread. */
const tc_counters *tc_session_counters(const tc_session *session);

/* Offers the keywords and the names of functions, types and tables, for completion. */
void tc_session_list_names(const tc_session *session, void (*offer)(void *self, const char *name),
                           void *self);
