/* A buffer of rows that spills: batches stay in memory while the budget allows, and the rest go
 * to a temporary file. It is filled from any threads, sealed, then read from any threads. Once
 * nobody is reading, it may be filled and sealed again. */
#pragma once
#include "data/batch/builder.h"
#include "data/rows.h"
#include "data/source.h"

typedef struct tc_spool tc_spool;

/* Caller owns *out. The schema must outlive it. */
TC_MUST_CHECK tc_status tc_spool_create(tc_context *context, const tc_schema *schema,
                                        tc_spool **out, tc_error *err);
/* Accepts NULL. */
void tc_spool_destroy(tc_spool *spool);

/* Stores what is appended from now on in batches of about this size, which is what a reader
 * holds at once. */
void tc_spool_set_batch_bytes(tc_spool *spool, size_t bytes);

/* Copies any number of rows. */
TC_MUST_CHECK tc_status tc_spool_append(tc_spool *spool, uint64_t position, const tc_batch *rows,
                                        tc_error *err);
/* For at most TC_BATCH_ROWS rows whose values outlive the spool: keeps only the view. */
TC_MUST_CHECK tc_status tc_spool_append_view(tc_spool *spool, uint64_t position,
                                             const tc_batch *rows, tc_error *err);
/* Orders the rows by position, and within one position as they were appended. */
void tc_spool_seal(tc_spool *spool);

/* A new, sealed spool with a copy of the rows. Caller owns *out, which is NULL on failure. */
TC_MUST_CHECK tc_status tc_spool_of_batch(tc_context *context, const tc_schema *schema,
                                          const tc_batch *rows, tc_spool **out, tc_error *err);
/* Drains `source` into a new, sealed spool. The source stays the caller's. */
TC_MUST_CHECK tc_status tc_spool_collect(tc_context *context, tc_source *source, tc_spool **out,
                                         tc_error *err);

const tc_schema *tc_spool_schema(const tc_spool *spool);
uint64_t tc_spool_rows(const tc_spool *spool);
/* Of the rows whose position is at most `last`. */
uint64_t tc_spool_rows_through(const tc_spool *spool, uint64_t last);

/* Appends all rows to *out. */
TC_MUST_CHECK tc_status tc_spool_copy(const tc_spool *spool, tc_builder *out, tc_error *err);
/* All rows as one batch, allocated in `arena`. */
TC_MUST_CHECK tc_status tc_spool_to_batch(const tc_spool *spool, tc_arena *arena, tc_batch *out,
                                          tc_error *err);

/* Rows [first, first + count) as a source whose positions count its batches from 0, one batch
 * each. With `owns`, the source destroys the spool, also on failure. */
TC_MUST_CHECK tc_status tc_spool_open(tc_spool *spool, uint64_t first, uint64_t count, bool owns,
                                      tc_source **out, tc_error *err);

/* Ends the filling of a spool, whose outcome is `status`. On success it seals the spool and opens
 * all its rows as a source that owns it. On failure it destroys the spool, which may be NULL. */
TC_MUST_CHECK tc_status tc_spool_finish(tc_spool *spool, tc_status status, tc_source **out,
                                        tc_error *err);

/* Shows `visit` every batch in order, on this thread. */
TC_MUST_CHECK tc_status tc_spool_visit(tc_context *context, tc_spool *spool, tc_rows_visitor visit,
                                       void *self, tc_error *err);

/* All its rows, for a writer. Borrows the spool. */
tc_rows tc_spool_as_rows(tc_spool *spool);

/* Reads by row number, quickest when moving forward. Single-threaded. */
typedef struct tc_spool_reader tc_spool_reader;

/* Reads the given columns, or all if `columns` is NULL. Caller owns *out. */
TC_MUST_CHECK tc_status tc_spool_reader_create(const tc_spool *spool, const uint32_t *columns,
                                               size_t count, tc_spool_reader **out, tc_error *err);
/* Accepts NULL. */
void tc_spool_reader_destroy(tc_spool_reader *reader);
/* The stored batch that holds `row`, lent until the following call; *first is the number of its
 * first row. */
TC_MUST_CHECK tc_status tc_spool_read(tc_spool_reader *reader, uint64_t row, const tc_batch **rows,
                                      uint64_t *first, tc_error *err);
