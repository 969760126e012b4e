/* The inside of a session, and the statements that are about the session itself. */
#pragma once
#include "session/attempt.h"
#include "session/transaction/write_set.h"

/* All that SET changes. */
typedef struct {
    const tc_zone *zone;
    int64_t timeout_ns; /* 0 for the limit in the session's settings */
    int32_t shuffle_chunk_rows;
    char application[64];
    bool is_read_only;
    bool disables_binary_zone_maps, disables_page_statistics, disables_pruning;
} tc_preferences;

typedef struct tc_savepoint tc_savepoint;

typedef struct {
    tc_transaction_state state; /* NONE in an implicit one */
    bool is_read_only;
    tc_preferences before;
    tc_write_set writes;
    tc_savepoint *savepoints; /* the newest first */
} tc_transaction;

struct tc_session {
    tc_session_settings settings;
    tc_context context;
    tc_tables tables;
    tc_preferences preferences, defaults;
    tc_transaction transaction;
};

/* commands/settings.c */
TC_MUST_CHECK tc_status tc_run_set(tc_session *session, const tc_statement *statement,
                                   tc_error *err);
TC_MUST_CHECK tc_status tc_run_discard(tc_session *session, const tc_statement *statement,
                                       tc_error *err);
TC_MUST_CHECK tc_status tc_run_show(tc_session *session, const tc_statement *statement,
                                    const tc_session_request *request, tc_error *err);
/* The one column of a SHOW. */
TC_MUST_CHECK tc_status tc_show_column(const tc_statement *statement, tc_field *out, tc_error *err);

/* transaction/transaction.c */
/* Whether it is a COMMIT, a ROLLBACK or a ROLLBACK TO. */
bool tc_statement_controls_transaction(const tc_statement *statement);
/* Refuses a statement that a failed or read-only transaction may not run. */
TC_MUST_CHECK tc_status tc_transaction_admit(const tc_session *session,
                                             const tc_statement *statement, tc_error *err);
/* Does nothing inside a transaction of either kind. */
void tc_transaction_begin_implicit(tc_session *session);
/* Ends the transaction, also on failure. */
TC_MUST_CHECK tc_status tc_transaction_commit(tc_session *session, tc_error *err);
/* Ends the transaction, if there is one, without committing what is left of it. */
void tc_transaction_release(tc_session *session);
/* SAVEPOINT, RELEASE and ROLLBACK TO. */
TC_MUST_CHECK tc_status tc_run_savepoint(tc_session *session, const tc_statement *statement,
                                         tc_error *err);
/* BEGIN, and the two statements that set the modes of transactions. */
TC_MUST_CHECK tc_status tc_run_begin(tc_session *session, const tc_statement *statement,
                                     tc_error *err);
/* COMMIT and ROLLBACK. */
TC_MUST_CHECK tc_status tc_run_end(tc_session *session, const tc_statement *statement,
                                   tc_error *err);
