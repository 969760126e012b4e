/* One statement's rows on their way through the transforms and views. All that they change becomes
 * one record of the log, so it takes effect whole or not at all. */
#pragma once
#include "stream/query.h"

/* It must not move. All but tc_flow_end are for one who is inside the hub. */
typedef struct {
    tc_scene scene;
    unsigned threads; /* for when the rows prove many */
    tc_text record;
    struct tc_channel *channels;
    struct tc_table_write *writes, **last_write;
    tc_publication *publications, **last_publication;
    bool has_place;
    uint64_t place; /* in the publisher's queue */
} tc_flow;

/* Its rows arrive at the present time. */
void tc_flow_begin(tc_flow *flow, tc_hub *hub, tc_database *database, const tc_context *context,
                   tc_error *err);
/* Given the status of the commit, once that is durable: publishes rows, and frees everything. */
void tc_flow_end(tc_flow *flow, tc_status status);

/* The columns of the stream or table of that name; *out is NULL if there is none. */
TC_MUST_CHECK tc_status tc_flow_find_target(tc_flow *flow, const char *name, const tc_schema **out,
                                            bool *is_stream);
/* Into a stream or a table, whose types the rows have. For a stream, their arrival times may
 * follow. The spool is sealed, and outlives the flow. */
TC_MUST_CHECK tc_status tc_flow_insert(tc_flow *flow, const char *name, tc_spool *rows);
/* Shows the rows to those who read the name. The plan is run once for each. Accepts NULL. */
TC_MUST_CHECK tc_status tc_flow_offer(tc_flow *flow, const char *name, const tc_plan *rows,
                                      uint64_t count);

/* Runs one transform or view over rows of its source. */
TC_MUST_CHECK tc_status tc_flow_feed(tc_flow *flow, const tc_live_definition *reader,
                                     const tc_plan *rows);

/* Runs all that the rows reach, and commits. The change may be NULL; else it commits too, and the
 * followers of its tables get its rows. */
TC_MUST_CHECK tc_status tc_flow_commit(tc_flow *flow, tc_change *change);
