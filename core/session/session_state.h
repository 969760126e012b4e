/* The inside of a session, and the statements that are about the session itself. */
#pragma once
#include "session/attempt.h"
#include "session/commands/cursors.h"
#include "session/commands/prepared.h"
#include "session/transaction/write_set.h"

/* All that SET changes. */
typedef struct {
    const tc_zone *zone;
    int64_t timeout_ns; /* 0 for the limit in the session's settings */
    int64_t lock_timeout_ns, idle_in_transaction_timeout_ns, idle_timeout_ns; /* 0 for none */
    int32_t shuffle_chunk_rows;
    int message_level; /* of client_min_messages: 0 for notice, and more for the more severe */
    char application[64];
    bool is_read_only;
    bool disables_binary_zone_maps, disables_page_statistics, disables_pruning;
} tc_preferences;

typedef struct tc_savepoint tc_savepoint;

typedef struct {
    tc_transaction_state state; /* NONE in an implicit one */
    bool is_read_only;
    tc_preferences before;
    uint64_t first_cursor; /* the number that its first cursor has or would have */
    tc_write_set writes;
    tc_savepoint *savepoints; /* the newest first */
} tc_transaction;

struct tc_session {
    tc_session_settings settings;
    tc_context context;
    tc_tables tables;
    tc_preferences preferences, defaults;
    tc_preferences lasting; /* what a commit leaves: the preferences but for SET LOCAL */
    tc_transaction transaction;
    tc_prepared_statement *prepared;
    tc_sql_cursor *cursors; /* the newest first */
    size_t prepared_count, cursor_count;
    uint64_t declared_cursors;
};

/* A query that runs as a part of `outer`. Something follows it, so --follow does not take it. */
static inline tc_statement tc_inner_query(const tc_statement *outer, const tc_syntax *query)
{
    return (tc_statement){TC_STATEMENT_QUERY, query, .position = outer->position,
                          .parameter_count = outer->parameter_count, .next = (tc_statement *)outer};
}

/* outcome.c */
/* All but the count of rows. Call it before the statement runs: a COMMIT of a failed transaction is
 * reported as a ROLLBACK. */
tc_outcome tc_outcome_of(const tc_session *session, const tc_script *script,
                         const tc_statement *statement);

/* commands/settings.c */
TC_MUST_CHECK tc_status tc_run_set(tc_session *session, const tc_statement *statement,
                                   tc_error *err);
TC_MUST_CHECK tc_status tc_run_discard(tc_session *session, const tc_statement *statement,
                                       tc_error *err);
TC_MUST_CHECK tc_status tc_run_show(tc_session *session, const tc_statement *statement,
                                    const tc_session_request *request, tc_error *err);
TC_MUST_CHECK tc_status tc_describe_show(const tc_statement *statement, tc_arena *arena,
                                         const tc_schema **out, tc_error *err);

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
