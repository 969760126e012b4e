/* The SQLite file that lists a database's tables and segments: see docs/format.md.
 * Single-threaded. */
#pragma once
#include <sqlite3.h>

#include "base/context.h"

typedef struct {
    sqlite3 *sqlite;
    const char *path;          /* borrowed; NULL in memory */
    const tc_context *context; /* of the running call, which may be cancelled while it waits */
    int64_t waits_since;
} tc_catalog_file;

/* Makes the file if it is new. The catalog must not move afterwards. Close is
 * safe after a failure. */
TC_MUST_CHECK tc_status tc_catalog_open(tc_catalog_file *catalog, const tc_context *context,
                                        const char *path, tc_error *err);
void tc_catalog_close(tc_catalog_file *catalog);

typedef struct {
    int64_t integer;
    const char *text;
    const void *blob;
    size_t length; /* of the blob */
} tc_catalog_parameter;

typedef struct {
    const char *sql;
    tc_catalog_parameter parameters[6];
    tc_status (*take_row)(void *self, sqlite3_stmt *row, tc_error *err); /* may be NULL */
    void *self;
} tc_catalog_statement;

TC_MUST_CHECK tc_status tc_catalog_run(tc_catalog_file *catalog, const tc_context *context,
                                       tc_catalog_statement statement, tc_error *err);
/* Leaves *out as it is, unless there is a row: then it is the first column. */
TC_MUST_CHECK tc_status tc_catalog_number(tc_catalog_file *catalog, const tc_context *context,
                                          tc_catalog_statement statement, int64_t *out,
                                          tc_error *err);

/* Runs `work` in a transaction, which commits if it succeeds. */
TC_MUST_CHECK tc_status tc_catalog_transact(tc_catalog_file *catalog, const tc_context *context,
                                            bool writes, tc_status (*work)(void *, tc_error *),
                                            void *self, tc_error *err);

/* The number of commits so far. */
TC_MUST_CHECK tc_status tc_catalog_generation(tc_catalog_file *catalog, const tc_context *context,
                                              int64_t *out, tc_error *err);

/* Adds the file's name to a TC_ERR_DATA. Returns `status`. */
tc_status tc_catalog_blame(const tc_catalog_file *catalog, tc_status status, tc_error *err);
