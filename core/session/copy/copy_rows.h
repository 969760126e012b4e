/* Rewrites rows in PostgreSQL's text and CSV formats as the CSV that the file reader takes, with
 * the same delimiter. No I/O. */
#pragma once
#include "session/copy/copy_format.h"

typedef struct {
    size_t used;       /* of the input: whole rows */
    const char *bytes; /* what stands for them: the input itself, or the scratch text */
    size_t length;
    bool has_ended; /* at a line of \. */
} tc_rewritten_rows;

/* In both, *newline is how the rows end: '\r', or '\n' for LF and CRLF. It is 0 until the first row
 * has shown it. */

/* With `is_last`, the final row needs no line break. */
TC_MUST_CHECK tc_status tc_copy_rows_rewrite(const tc_copy_format *format, const char *bytes,
                                             size_t length, bool is_last, char *newline,
                                             tc_buffer *scratch, tc_rewritten_rows *out,
                                             tc_error *err);
/* Of the first row with its line break; 0 if it is not whole. */
size_t tc_copy_row_length(const tc_copy_format *format, const char *bytes, size_t length,
                          char *newline);
/* For HEADER match: fails unless the row has the names of the columns, in their order. */
TC_MUST_CHECK tc_status tc_copy_header_check(const tc_copy_format *format, const char *bytes,
                                             size_t length, const tc_schema *columns,
                                             tc_buffer *scratch, tc_error *err);
