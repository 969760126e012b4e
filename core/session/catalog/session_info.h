/* The users, as the catalog knows them. */
#pragma once
#include "session/session.h"

/* *out is NULL or 0 if there is no such user. The name lasts at least as long as `arena`. */
TC_MUST_CHECK tc_status tc_role_name(const tc_session *session, int64_t oid, tc_arena *arena,
                                     const char **out, tc_error *err);
TC_MUST_CHECK tc_status tc_role_oid(const tc_session *session, const char *name, int64_t *out,
                                    tc_error *err);
