/* Running a statement within its client's grant of memory. */
#pragma once
#include "session/request.h"

/* Runs a statement from taking its snapshot to releasing it. */
typedef tc_status (*tc_statement_runner)(tc_session *session, const tc_statement *statement,
                                         const tc_session_request *request, uint64_t *row_count,
                                         tc_error *err);

/* Calls `run`, for a query perhaps several times. The result of a query or of RETURNING goes to the
 * request's handler only after that, and without its plan, so that a slow client holds neither
 * snapshot nor grant. In a session without a grant, this just calls `run`. */
TC_MUST_CHECK tc_status tc_run_admitted(tc_session *session, const tc_statement *statement,
                                        const tc_session_request *request, tc_statement_runner run,
                                        uint64_t *row_count, tc_error *err);
