/* The operator interface: rows that several threads pull at once, each through its own cursor.
 *
 * The cursors of a source divide its rows; each row is handed out once. A batch has a position.
 * Positions are claimed in rising order, and all batches of one position come from one cursor,
 * so sorting batches stably by position restores the order of the rows. */
#pragma once
#include "data/batch.h"

typedef struct tc_source tc_source;
typedef struct tc_cursor tc_cursor;

/* First member of every concrete cursor. Single-threaded. */
struct tc_cursor {
    /* *rows is NULL at the end, else 1 to TC_BATCH_ROWS rows, lent until the following call.
     * After a failure only destroy is allowed. */
    tc_status (*next)(tc_cursor *cursor, const tc_batch **rows, tc_error *err);
    void (*destroy)(tc_cursor *cursor);
    uint64_t position; /* of the last batch, or of the work that failed */
};

/* First member of every concrete source. */
struct tc_source {
    /* Thread-safe. Caller owns *out, and destroys it before the source. */
    tc_status (*open_cursor)(tc_source *source, tc_cursor **out, tc_error *err);
    /* Also destroys the inputs. */
    void (*destroy)(tc_source *source);
    const tc_schema *schema;
    uint64_t position_limit; /* above every position; below 2^48 for a scan */
    /* The types are a guess that any later row may overturn: read to the end. */
    bool is_provisional;
};

/* Both accept NULL. */
void tc_source_destroy(tc_source *source);
void tc_cursor_destroy(tc_cursor *cursor);

/* Takes batches from tc_source_drain. A lane, below context->threads, is one thread's. */
typedef struct {
    /* Setting *enough ends the lane. */
    tc_status (*take)(void *self, unsigned lane, uint64_t position, const tc_batch *rows,
                      bool *enough, tc_error *err);
    /* Called on the thread of each lane that ran, after its last batch. May be NULL. */
    tc_status (*finish)(void *self, unsigned lane, tc_error *err);
    void *self;
} tc_sink;

/* Pulls every row on all the context's threads, checking for cancellation between batches.
 * Of several failures, reports the one at the lowest position. */
TC_MUST_CHECK tc_status tc_source_drain(tc_context *context, tc_source *source, tc_sink sink,
                                        tc_error *err);
/* The same on fewer threads. */
TC_MUST_CHECK tc_status tc_source_drain_on(tc_context *context, unsigned threads, tc_source *source,
                                           tc_sink sink, tc_error *err);
/* The same, and tells the position of a failure. The sink has had all rows before that failure. */
TC_MUST_CHECK tc_status tc_source_drain_until_failure(tc_context *context, tc_source *source,
                                                      tc_sink sink, uint64_t *failed_at,
                                                      tc_error *err);
