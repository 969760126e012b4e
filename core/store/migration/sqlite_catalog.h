/* catalog.sqlite, which listed the tables and segments in format version 1: see
 * docs/internals/format.md. Single-threaded. */
#pragma once
#include <sqlite3.h>

#include "base/context.h"

typedef enum {
    TC_CATALOG_EMPTY,   /* or missing */
    TC_CATALOG_IN_USE,  /* by programs of version 1 */
    TC_CATALOG_FENCED,  /* its tables are renamed, so that those programs cannot use them */
    TC_CATALOG_RETIRED, /* it only makes them refuse the folder */
} tc_catalog_stage;

typedef struct {
    sqlite3 *sqlite; /* NULL if there is no file */
    const char *path;
    const tc_context *context; /* which may be cancelled while it waits for a lock */
    int64_t waits_since;
    tc_catalog_stage stage;
} tc_catalog_file;

/* The catalog must not move afterwards. Close is safe after a failure. */
TC_MUST_CHECK tc_status tc_catalog_open(tc_catalog_file *catalog, const tc_context *context,
                                        const char *path, bool creates, tc_error *err);
void tc_catalog_close(tc_catalog_file *catalog);

typedef struct {
    const char *columns, *table; /* the table by its name before the fence */
    const char *rest;            /* may use the parameter, which is text if that is given */
    int64_t integer;
    const char *text;
    tc_status (*take_row)(void *self, sqlite3_stmt *row, tc_error *err);
    void *self;
} tc_catalog_query;

TC_MUST_CHECK tc_status tc_catalog_select(tc_catalog_file *catalog, tc_catalog_query query,
                                          tc_error *err);
/* Leaves *out as it is, unless there is a row: then it is the first column. */
TC_MUST_CHECK tc_status tc_catalog_number(tc_catalog_file *catalog, tc_catalog_query query,
                                          int64_t *out, tc_error *err);
/* Runs `work` on one state of the catalog. */
TC_MUST_CHECK tc_status tc_catalog_read(tc_catalog_file *catalog,
                                        tc_status (*work)(void *, tc_error *), void *self,
                                        tc_error *err);

/* Takes it to a stage in one durable step: from IN_USE to FENCED or back, or from EMPTY or FENCED
 * to RETIRED. */
TC_MUST_CHECK tc_status tc_catalog_move(tc_catalog_file *catalog, tc_catalog_stage stage,
                                        tc_error *err);

/* Adds the file's name to a TC_ERR_DATA. Returns `status`. */
tc_status tc_catalog_blame(const tc_catalog_file *catalog, tc_status status, tc_error *err);
