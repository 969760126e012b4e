/* Moves the rows that wait in the log into the segments of their tables, exactly once. */
#pragma once
#include "stream/hub.h"

/* Whether they should move before any more are logged. */
bool tc_backlogs_are_due(const tc_hub *hub);

/* Inside the hub. A snapshot from before lacks the rows, which the hub then lacks too. */
TC_MUST_CHECK tc_status tc_backlogs_move(tc_hub *hub, tc_context *context, tc_database *database,
                                         tc_error *err);
