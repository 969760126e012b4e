/* DECLARE, FETCH, MOVE and CLOSE. A cursor's query runs to its end at once, and its rows wait in a
 * spool. So a cursor holds no snapshot, sees no later change, and can go in both directions. */
#pragma once
#include "session/request.h"

#define TC_MAX_CURSORS 256

typedef struct tc_sql_cursor tc_sql_cursor;

/* It lives in its own arena. */
struct tc_sql_cursor {
    tc_arena arena;
    const char *name;
    const char *sql; /* of its DECLARE */
    bool is_holdable, is_scrollable;
    int64_t created;
    uint64_t number; /* of the cursors that the session had declared before it */

    tc_context context;
    tc_spool *rows;
    tc_spool_reader *reader;
    int64_t position; /* 0 before the first row, and 1 more than their count after the last */
    tc_sql_cursor *next;
};

/* The rows that a FETCH or a MOVE passes, and where it leaves the cursor. */
typedef struct {
    int64_t first_row, count; /* counted from 0 */
    int64_t step;             /* 1 or -1 */
    int64_t position;
} tc_cursor_motion;

TC_MUST_CHECK tc_status tc_cursor_motion_of(const tc_statement *statement, uint64_t row_count,
                                            int64_t position, bool is_scrollable,
                                            tc_cursor_motion *out, tc_error *err);

TC_MUST_CHECK tc_status tc_run_declare_cursor(tc_session *session, const tc_script *script,
                                              const tc_statement *statement,
                                              const tc_session_request *request, tc_error *err);
/* FETCH and MOVE, as a tc_statement_runner. */
TC_MUST_CHECK tc_status tc_run_fetch(tc_session *session, const tc_statement *statement,
                                     const tc_session_request *request, uint64_t *row_count,
                                     tc_error *err);
TC_MUST_CHECK tc_status tc_describe_fetch(tc_session *session, const tc_statement *statement,
                                          tc_arena *arena, const tc_schema **out, tc_error *err);
TC_MUST_CHECK tc_status tc_run_close(tc_session *session, const tc_statement *statement,
                                     tc_error *err);

/* NULL if there is no cursor of that name. They last until it is closed. */
const tc_schema *tc_session_cursor_columns(tc_session *session, const char *name);

/* Closes those from that number on; 0 is all. */
void tc_cursors_close_from(tc_session *session, uint64_t number);
/* Closes those that do not outlast a commit. */
void tc_cursors_end_transaction(tc_session *session);
