/* Runs a query over the tail of a stored table, and then over each of its new rows. Writers never
 * wait for a follower, however slowly its rows are taken. */
#pragma once
#include "store/wal/change_feed.h"
#include "stream/bind_context.h"

/* The caller sets the members above the feed, and zeroes the rest. */
typedef struct {
    tc_streams *streams;
    tc_context *context;
    const tc_syntax *query;
    tc_status (*show)(void *self, tc_spool *rows, bool is_first, tc_error *err);
    void *self;

    tc_change_feed *feed; /* NULL before the first poll */
    uint64_t table;
    const tc_shared_definition *shared; /* the table's */
    int64_t generation;                 /* up to which it has shown the rows */
} tc_follower;

/* The first call shows the result for the tail, and later calls for any new rows. After a failure,
 * only release is allowed. */
TC_MUST_CHECK tc_status tc_follower_poll(tc_follower *follower, tc_error *err);
void tc_follower_release(tc_follower *follower);
