/* Results that are only text, such as those of DESCRIBE and EXPLAIN. */
#pragma once
#include "session/session.h"

/* The caller sets the context and a schema of STRINGs. A failure to add is remembered, and reported
 * by tc_listing_finish. */
typedef struct {
    tc_context *context;
    const tc_schema *schema;
    bool is_text;
    bool keeps_empty; /* else an empty cell is NULL */
    tc_buffer cells;  /* each ends with a NUL */
} tc_listing;

/* Cells fill the rows from left to right. */
void tc_listing_add(tc_listing *listing, const char *text, size_t length);
/* A cell for each line. */
void tc_listing_add_lines(tc_listing *listing, const tc_buffer *text);
/* Hands the rows to `handler`, and releases the listing. */
TC_MUST_CHECK tc_status tc_listing_finish(tc_listing *listing, tc_result_handler handler,
                                          void *self, tc_error *err);
