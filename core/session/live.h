/* The WAL state of one database, shared by all the sessions of a server, and the maintenance
 * thread that expires old rows of views. Thread-safe. */
#pragma once
#include "session/session.h"

/* Uses the settings' memory, fs, threads, zone, listener, database (which must be given) and
 * publish addresses; what they point at must outlive *out. Caller owns *out, and passes it as
 * `live` in the settings of sessions on the same database. Their budgets may be children of this
 * one. */
TC_MUST_CHECK tc_status tc_live_open(const tc_session_settings *settings, tc_live **out,
                                     tc_error *err);
/* After its sessions. Accepts NULL. */
void tc_live_close(tc_live *live);

/* For the sessions. */
struct tc_wal_state *tc_live_wal_state(const tc_live *live);
