/* Edits to any number of tables, which take effect together or not at all. Segments are written at
 * once, but nothing sees them before the commit, and no other writer waits for them. */
#pragma once
#include "store/snapshot.h"

typedef struct tc_change tc_change;

/* New segments get zone maps in `encoding`. Caller owns *out. */
TC_MUST_CHECK tc_status tc_change_begin(tc_database *database, tc_context *context,
                                        tc_bounds_encoding encoding, tc_change **out,
                                        tc_error *err);
/* Without a commit, the files that it wrote are left to tc_database_collect. Accepts NULL. */
void tc_change_destroy(tc_change *change);

/* After a failure of any of these, only destroy is allowed. */

/* *id names the table for tc_change_load. */
TC_MUST_CHECK tc_status tc_change_create_table(tc_change *change,
                                               const tc_table_definition *definition, uint64_t *id,
                                               tc_error *err);
TC_MUST_CHECK tc_status tc_change_drop_table(tc_change *change, const tc_stored_table *table,
                                             tc_error *err);

TC_MUST_CHECK tc_status tc_change_declare(tc_change *change, const tc_declaration *declaration,
                                          tc_error *err);
/* For one of a snapshot's. */
TC_MUST_CHECK tc_status tc_change_undeclare(tc_change *change, const tc_declaration *declaration,
                                            tc_error *err);

/* Appends the rows of a source, which stays the caller's. If they replace segments, `replaces` is
 * the snapshot that had those, and they will stand before whatever was loaded since; else NULL. */
TC_MUST_CHECK tc_status tc_change_load(tc_change *change, uint64_t id,
                                       const tc_table_definition *definition, tc_source *rows,
                                       const tc_snapshot *replaces, tc_error *err);
TC_MUST_CHECK tc_status tc_change_drop_segment(tc_change *change, const tc_stored_table *table,
                                               const tc_segment_entry *segment, tc_error *err);

/* The rows loaded so far. */
uint64_t tc_change_rows(const tc_change *change);

enum {
    TC_CHANGE_LOADS = 1,
    TC_CHANGE_REMOVES = 2, /* segments, or the table */
};

/* What it does to the table of that name: a set of the above. */
unsigned tc_change_effects(const tc_change *change, const char *table);

/* Names the change's segments, and is never 0. */
uint64_t tc_change_id(const tc_change *change);
/* The rows that it has loaded into a table, as a table. Caller owns *out. */
TC_MUST_CHECK tc_status tc_change_open_loaded(const tc_change *change, uint64_t id,
                                              const tc_table_definition *definition,
                                              tc_stored_table **out, tc_error *err);

/* Durable once it returns. Fails with TC_ERR_QUERY if another change has meanwhile taken a new
 * table's name, or dropped a table or segment that this one edits. */
TC_MUST_CHECK tc_status tc_change_commit(tc_change *change, tc_error *err);
