/* Makes the tables and columns that points need. */
#pragma once
#include "session/attempt.h"
#include "session/ingest/point_tables.h"

/* Commits them all at once. If a continuous view or a transform keeps a table from changing, this
 * commits nothing, and appends the table's id to `frozen`. */
TC_MUST_CHECK tc_status tc_grow_tables(tc_statement_attempt *run, const tc_point_tables *points,
                                       tc_buffer *frozen, tc_error *err);
