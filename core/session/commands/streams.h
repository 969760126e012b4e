/* The statements about streams, transforms, continuous views and output functions, and the commits
 * that may concern those. */
#pragma once
#include "session/attempt.h"
#include "session/transaction/commit.h"

/* Runs the statement if it creates, drops, pauses or follows such a thing, and sets *is_done. */
TC_MUST_CHECK tc_status tc_run_live_statement(tc_statement_attempt *run, bool *is_done,
                                              tc_error *err);
/* Also for a CREATE VIEW that has turned out to read a stream. */
TC_MUST_CHECK tc_status tc_run_create_live(tc_statement_attempt *run, tc_error *err);
/* As tc_store_end_write, for one that drops the table, plain view or SQL function that the
 * statement names. Fails if a transform or a continuous view depends on that; with CASCADE it drops
 * those too. */
TC_MUST_CHECK tc_status tc_statement_attempt_end_drop(tc_statement_attempt *run, tc_write_txn *txn,
                                                      tc_status status, tc_error *err);

/* The columns of the stream that the statement inserts into; NULL if it names no stream. */
TC_MUST_CHECK tc_status tc_statement_attempt_find_stream(tc_statement_attempt *run,
                                                         const tc_schema **out, tc_error *err);

/* follow.c: gives the query's result again for each arrival of rows, until it fails or is
 * cancelled.
 */
TC_MUST_CHECK tc_status tc_run_follow(tc_statement_attempt *run, tc_error *err);
