/* Commits rows, together with all that they do to transforms and views. */
#pragma once
#include "exec/spool.h"
#include "stream/hub.h"

/* Up to so many rows for a table go through the log, and make no segment of their own. */
#define TC_MOST_LOGGED_ROWS 1024

/* Rows for a stream or a table, with the names and types of its columns, in a sealed spool. */
typedef struct {
    const char *name;
    tc_spool *rows;
} tc_insertion;

/* Enters the hub, and commits the insertions and the change, which may be NULL. Durable once it
 * returns. Small insertions that several threads bring at once go through the transforms and views
 * together, and share a record and a sync; one that fails still fails alone. */
TC_MUST_CHECK tc_status tc_commit(tc_hub *hub, tc_context *context, tc_database *database,
                                  const tc_insertion *insertions, size_t count, tc_change *change,
                                  tc_error *err);
