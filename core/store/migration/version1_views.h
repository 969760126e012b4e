/* The streams and views in a log of format version 1, as entries of version 2. */
#pragma once
#include "store/wal/record.h"

typedef struct tc_version1_views tc_version1_views;

/* Caller owns *out. */
TC_MUST_CHECK tc_status tc_version1_views_create(tc_memory *memory, tc_version1_views **out,
                                                 tc_error *err);
/* Accepts NULL. */
void tc_version1_views_destroy(tc_version1_views *views);

/* Takes the log's entries of the kinds 1 to 7, in order. */
TC_MUST_CHECK tc_status tc_version1_views_add(tc_version1_views *views, tc_wal_entry entry,
                                              tc_error *err);
/* Gives the entries that make what is left at the end: PUT_TABLE and APPEND for the states of each
 * view, DEFINE and DEACTIVATE. The same log always gives the same ids of tables. */
TC_MUST_CHECK tc_status tc_version1_views_finish(tc_version1_views *views,
                                                 tc_status (*take)(void *self, tc_wal_entry entry,
                                                                   tc_error *err),
                                                 void *self, tc_error *err);
