/* One database as all the sessions of a server share it, and the threads that maintain it.
 * Thread-safe. */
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

/* The rest is for the sessions. */

struct tc_database;
struct tc_streams;
struct tc_maintenance;

struct tc_streams *tc_live_streams(const tc_live *live);
struct tc_maintenance *tc_live_maintenance(const tc_live *live);

/* Opens the database that the settings name, or a temporary one. Caller owns both, also after a
 * failure. */
TC_MUST_CHECK tc_status tc_open_database(const tc_context *context,
                                         const tc_session_settings *settings,
                                         struct tc_database **database, struct tc_streams **streams,
                                         tc_error *err);
