/* A server's client: a session with its own share of the budget, which others can see and stop. One
 * thread uses it at a time. */
#pragma once
#include "coordinator/server/server.h"
#include "session/request.h"

typedef struct tc_client tc_client;

/* For a caller who has logged in. TC_ERR_LIMIT if there are too many. Notices go to `listener`.
 * Caller owns *out. */
TC_MUST_CHECK tc_status tc_client_open(tc_server *server, const tc_caller *caller,
                                       tc_listener listener, tc_client **out, tc_error *err);
/* Rolls back what it left open. Accepts NULL. */
void tc_client_close(tc_client *client);

tc_session *tc_client_session(const tc_client *client);
/* Free what comes from it before closing the client. */
tc_memory *tc_client_memory(const tc_client *client);
int32_t tc_client_pid(const tc_client *client);

/* From any thread: its statements fail with TC_ERR_CANCELLED until tc_client_resume. */
void tc_client_cancel(tc_client *client);
/* Has no effect once it is terminated. */
void tc_client_resume(tc_client *client);

/* By pg_terminate_backend, by DROP USER, or because the server stops. */
bool tc_client_is_terminated(const tc_client *client);
/* Readable from then on. The client owns it. */
int tc_client_end_fd(const tc_client *client);

/* The rest shows statements in pg_stat_activity, the log and the metrics. Each that begins must
 * either end or fail. */

void tc_client_begin_statement(tc_client *client, const tc_script *script,
                               const tc_statement *statement);
/* For work that has no SQL. */
void tc_client_begin_work(tc_client *client, const char *description);
void tc_client_end_statement(tc_client *client, const tc_outcome *outcome);
/* Also for a failure between statements. It is then about `sql`, or with NULL about the last one.
 */
void tc_client_fail(tc_client *client, const char *sql, const tc_error *failure);
/* Once the client's first settings are made. */
void tc_client_become_idle(tc_client *client);

typedef struct {
    /* Runs nothing of a script in which any statement could write. No SET can undo that. */
    bool is_read_only;
    /* Called after each statement that succeeded. May be NULL. */
    void (*report)(void *self, const tc_script *script, const tc_statement *statement,
                   const tc_outcome *outcome);
    void *self;
} tc_script_options;

/* As tc_session_run_request, with all the above. *outcome is that of the last statement. */
TC_MUST_CHECK tc_status tc_client_run(tc_client *client, const char *sql, size_t length,
                                      const tc_session_request *request, tc_script_options options,
                                      tc_outcome *outcome, tc_error *err);
