/* The users as the catalog shows them: pg_roles, its like, and the functions about rights. The
 * owner has no name of its own, so it appears under the session's, or to others as "tercet". */
#pragma once
#include "session/session.h"

int64_t tc_login_oid(const tc_login *login);

/* *out is NULL or 0 if there is no such user. The name lasts at least as long as `arena`. */
TC_MUST_CHECK tc_status tc_role_name(const tc_session *session, int64_t oid, tc_arena *arena,
                                     const char **out, tc_error *err);
TC_MUST_CHECK tc_status tc_role_oid(const tc_session *session, const char *name, int64_t *out,
                                    tc_error *err);
