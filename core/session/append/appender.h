/* The appender: the one way in for the rows of INSERT, COPY and CREATE TABLE AS.
 *
 * It finds the statement's table or stream and resolves its column list. It takes typed rows for
 * those columns, casts them, gives the other columns their defaults, and chooses their route into
 * the store. Nothing is visible before it is closed, except for a COPY into a stream. */
#pragma once
#include "session/append/upsert.h"

typedef struct {
    bool commits_piecewise;     /* if the target is a stream */
    bool only_binds;            /* no rows will come */
    tc_on_conflict on_conflict; /* of a COPY; an INSERT has its own clause */
} tc_append_options;

typedef enum {
    TC_APPEND_WAL,       /* one commit to the WAL, or to the open transaction's write set */
    TC_APPEND_TABLE,     /* the same if the rows prove few, else straight into segments */
    TC_APPEND_PIECEWISE, /* as many commits to the WAL as it takes */
} tc_append_route;

/* It must not move while it is open. Single-threaded. */
typedef struct {
    /* Callers may read these two. */
    tc_schema columns; /* that the rows must have: those listed, or all. In the binder's arena */
    tc_append_route route;

    tc_statement_attempt *run;
    tc_table_definition target;                   /* of a stream, only the name and the schema */
    uint64_t table_id;                            /* 0 until a new table is made */
    uint64_t most_logged_rows, most_logged_bytes; /* on the table route; both may be 0 */
    bool returns;                                 /* the rows, so all of them wait in the buffer */
    tc_upsert upsert;    /* with one they wait there too; it owns a reference to the definition */
    uint32_t *positions; /* of `columns` in the target; NULL for all in turn */

    tc_value *row; /* with all the target's columns */
    tc_builder batch;
    size_t row_bytes, batch_bytes;
    tc_spool *buffer; /* whole batches that are not yet written; may be NULL */
    size_t buffer_bytes;
    uint64_t next_position; /* in the buffer */
    tc_write_txn *txn;      /* NULL before the first load */
} tc_appender;

/* For the table or stream that the statement names. After a failure there is nothing to close. */
TC_MUST_CHECK tc_status tc_appender_open(tc_statement_attempt *run, tc_append_options options,
                                         tc_appender *out, tc_error *err);
/* For a table that is created together with its rows. */
void tc_appender_open_new(tc_statement_attempt *run, const tc_table_definition *definition,
                          tc_appender *out);

/* Refuses the SQL at `at` unless `count` values fit the columns. */
TC_MUST_CHECK tc_status tc_appender_check_width(tc_appender *self, const tc_syntax *at,
                                                size_t count, tc_error *err);

/* After a failure of any of these three, only close is allowed. */

/* Copies one row, whose values have exactly the types of `columns`. */
TC_MUST_CHECK tc_status tc_appender_add_row(tc_appender *self, const tc_value *values,
                                            tc_error *err);
/* Runs a plan, before pushdown, whose columns can be cast to `columns`. Keeps nothing of it. */
TC_MUST_CHECK tc_status tc_appender_add_plan(tc_appender *self, const tc_plan *rows, tc_error *err);
/* On the piecewise route, commits the rows so far. Otherwise it does nothing. */
TC_MUST_CHECK tc_status tc_appender_flush(tc_appender *self, tc_error *err);

/* Commits if `status` is TC_OK, and releases it in any case. The attempt's count of rows is then
 * what was committed; after a failure on the piecewise route, the error says so too. */
TC_MUST_CHECK tc_status tc_appender_close(tc_appender *self, tc_status status, tc_error *err);

/* Commits whole rows to a table of the statement's snapshot, whatever else the statement says.
 * Takes the sealed spool, also on failure. */
TC_MUST_CHECK tc_status tc_append_spool(tc_statement_attempt *run, uint64_t table, tc_spool *rows,
                                        tc_error *err);
