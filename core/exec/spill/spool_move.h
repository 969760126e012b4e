/* Keeping a spool's rows beyond the statement that made them, without a copy. */
#pragma once
#include "exec/spill/spool.h"

/* Moves all rows of a sealed spool to *out, which caller owns, and leaves it empty. The rows stay
 * charged to their old budget, and none may have been appended as a view. `schema` has the same
 * types. */
TC_MUST_CHECK tc_status tc_spool_move(tc_spool *spool, tc_context *context, const tc_schema *schema,
                                      tc_spool **out, tc_error *err);

/* Whether the values that tc_spool_read lent last are in fact valid as long as the spool. */
bool tc_spool_lends_in_place(const tc_spool_reader *reader);

/* Of the rows that are in memory. */
size_t tc_spool_held_bytes(const tc_spool *spool);
/* Moves those rows to the file. Nobody may be reading or filling. After a failure the spool still
 * has all its rows. */
TC_MUST_CHECK tc_status tc_spool_evict(tc_spool *spool, tc_error *err);
