/* PREPARE, EXECUTE and DEALLOCATE. A prepared statement is kept parsed, and is bound each time that
 * it runs. It lasts for the session, whatever becomes of the transaction that made it. */
#pragma once
#include "session/request.h"

#define TC_MAX_PREPARED 10000

typedef struct tc_prepared_statement tc_prepared_statement;

/* For a statement that is being prepared. Fails only if it names a table or a column that is not
 * there, since all else may depend on its parameters' values. */
TC_MUST_CHECK tc_status tc_session_check_names(tc_session *session, const tc_script *script,
                                               const tc_statement *statement,
                                               const tc_session_request *request, tc_error *err);

TC_MUST_CHECK tc_status tc_run_prepare(tc_session *session, const tc_statement *statement,
                                       tc_error *err);
TC_MUST_CHECK tc_status tc_run_deallocate(tc_session *session, const tc_statement *statement,
                                          tc_error *err);
void tc_deallocate_all(tc_session *session);

/* These two are as tc_session_execute and tc_session_describe, for an EXECUTE. */
TC_MUST_CHECK tc_status tc_run_execute(tc_session *session, const tc_script *script,
                                       const tc_statement *statement,
                                       const tc_session_request *request, tc_outcome *outcome,
                                       tc_error *err);
TC_MUST_CHECK tc_status tc_describe_execute(tc_session *session, const tc_script *script,
                                            const tc_statement *statement,
                                            const tc_session_request *request, bool knows_values,
                                            tc_arena *arena, const tc_schema **out, tc_error *err);
