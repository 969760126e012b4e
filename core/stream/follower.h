/* Runs a query over the tail of a stored table, and then over each of its new rows. Writers know
 * nothing of a follower and never wait for it, however slowly its rows are taken. */
#pragma once
#include "stream/bind_context.h"

/* The caller sets the members above the file, and starts that closed. */
typedef struct {
    tc_wal_state *wal_state;
    tc_database *database;
    tc_context *context;
    const tc_syntax *query;
    tc_status (*show)(void *self, tc_spool *rows, bool is_first, tc_error *err);
    void *self;
    tc_file pin; /* keeps the segments that it has yet to read */

    /* How far it has come. */
    char *table; /* NULL before the first poll */
    uint64_t id, stored_rows;
    int64_t generation, memtable_started;
    tc_builder logged; /* the rows that it has seen of that memtable */
} tc_follower;

/* The first call shows the result for the tail, and later calls for any new rows. After a failure,
 * only release is allowed. */
TC_MUST_CHECK tc_status tc_follower_poll(tc_follower *follower, tc_error *err);
void tc_follower_release(tc_follower *follower);
