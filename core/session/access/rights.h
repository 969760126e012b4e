/* Who may run which statement. Every statement of every client passes tc_rights_require before it
 * is bound, and a kind of statement that is not listed there is the owner's alone. Files are
 * guarded apart from that: a server gives the sessions of created users a file system without
 * roots. */
#pragma once
#include "session/request.h"

/* The least level that may run it. Up to TC_LEVEL_READER, it changes nothing stored. */
tc_access_level tc_statement_level(const tc_statement *statement);

/* Goes by the user's grants at this moment, and fails for a user who has been dropped. */
TC_MUST_CHECK tc_status tc_rights_require(const tc_session *session, tc_access_level needed,
                                          tc_error *err);

/* The error for a user whose level is too low. */
tc_status tc_rights_refuse(const char *user, tc_access_level needed, tc_error *err);
