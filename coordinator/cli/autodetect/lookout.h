/* An engine that lets a command see a table before it chooses its query. Even LIMIT 0 would read
 * the whole table, to make sure of its types. Not for EXPLAIN, or for the workers' own tables. */
#pragma once
#include "coordinator/cli/autodetect/row_sample.h"
#include "session/session.h"

typedef struct {
    tc_engine base;
    tc_engine *engine;     /* runs the queries; NULL for this process */
    tc_row_sample *sample; /* while looking */
    /* A query that was chosen by guessed types must be chosen again if they do not hold. So with
     * `guards_types` it fails instead of being retried, and `doubts_types` is set. While that is
     * set, a look settles the types first. */
    bool guards_types, doubts_types;
} tc_lookout;

tc_engine *tc_lookout_init(tc_lookout *lookout, tc_engine *engine);

/* Takes a row sample of the table that `sql` reads, without running it. The session has the lookout
 * for its engine. */
TC_MUST_CHECK tc_status tc_lookout_look(tc_lookout *lookout, tc_session *session, const char *sql,
                                        tc_row_sample *sample, tc_error *err);
