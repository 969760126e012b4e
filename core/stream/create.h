/* The statements that define streams, transforms, continuous views and output functions. */
#pragma once
#include "stream/rollups/backfill.h"

/* Does what can be done for a CREATE without the WAL lock. The backfill starts as TC_NO_BACKFILL.
 */
TC_MUST_CHECK tc_status tc_live_prepare(tc_streams *streams, const tc_context *context,
                                        const tc_statement *statement, tc_backfill *backfill,
                                        tc_error *err);

/* Checks and commits a CREATE STREAM, VIEW or FUNCTION, in the bind context's time zone. One that
 * follows a table gets its first rows in the same commit. */
TC_MUST_CHECK tc_status tc_live_create(tc_propagation *propagation, const tc_statement *statement,
                                       const tc_backfill *backfill);

/* Commits a view's new ttl, or empties the view. Those that read its output hear of neither. */
TC_MUST_CHECK tc_status tc_view_alter(tc_propagation *propagation, const tc_statement *statement);

/* The existing rows with which a query over MOST_RECENT starts. The input must have been bound. */
const tc_plan *tc_bind_tail(tc_bind_context *binding, const tc_stream_input *stream_input);
