/* Finds the stored states of some of a view's groups, for its output stream. Needs the WAL lock. */
#pragma once
#include "stream/bind_context.h"

/* A sealed spool with the states of the groups that occur in `states`, whatever their step. NULL on
 * failure. */
tc_spool *tc_view_look_up(tc_bind_context *binding, tc_live_definition *view, tc_spool *states);

/* Call once a commit that looked up these states has added them, and nothing else, to the view. */
void tc_view_note_committed(tc_bind_context *binding, tc_live_definition *view, tc_spool *states);
