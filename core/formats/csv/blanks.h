/* Cells that runs of blanks separate. Each run is collapsed to one space, which the reader then
 * takes as it takes any separator. Lines keep their numbers. */
#pragma once
#include "base/error.h"

/* Between blanks, a line that begins with one of these is a comment. */
#define TC_COMMENT_MARKS "#%!"

/* All zero at the start of the text. */
typedef struct {
    size_t line_bytes; /* written since the line began */
    bool is_quoted, is_in_run, follows_mark, follows_quote;
} tc_blanks_state;

/* Returns the bytes written to `out`, which has room for one more than `length`. */
size_t tc_blanks_collapse(tc_blanks_state *state, const char *text, size_t length, char *out);
