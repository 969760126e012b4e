/* The inside of a session, and the statements that are about the session itself. */
#pragma once
#include "session/write_set.h"

/* All that SET changes. */
typedef struct {
    const tc_zone *zone;
    int64_t timeout_ns; /* 0 for the limit in the session's settings */
    int32_t shuffle_chunk_rows;
    char application[64];
    bool is_read_only;
    bool disables_binary_zone_maps, disables_page_statistics, disables_pruning;
} tc_preferences;

typedef struct {
    tc_transaction_state state;
    bool is_batch; /* implicit: it has rows although its state is NONE */
    bool is_read_only;
    tc_preferences before;
    tc_write_set rows;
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

/* transaction.c */
/* Refuses a statement that the transaction could not roll back, or that a failed or read-only one
 * may not run. */
TC_MUST_CHECK tc_status tc_transaction_admit(const tc_session *session,
                                             const tc_statement *statement, tc_error *err);
/* Call before each statement. A batched INSERT of plain values begins or joins a batch; any other
 * statement commits the batch first. */
TC_MUST_CHECK tc_status tc_transaction_place(tc_session *session, const tc_statement *statement,
                                             bool is_batched, tc_error *err);
/* Commits the write set of a transaction or a batch. It is empty afterwards, also on failure. */
TC_MUST_CHECK tc_status tc_transaction_commit_rows(tc_session *session, tc_error *err);
/* BEGIN, and the two statements that set the modes of transactions. */
TC_MUST_CHECK tc_status tc_run_begin(tc_session *session, const tc_statement *statement,
                                     tc_error *err);
/* COMMIT and ROLLBACK. */
TC_MUST_CHECK tc_status tc_run_end(tc_session *session, const tc_statement *statement,
                                   tc_error *err);
