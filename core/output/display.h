/* Users' text as people see it. */
#pragma once
#include "base/buffer.h"

/* Appends the text with control characters, changes of direction and broken UTF-8 spelled as
 * escapes such as \n and \x1b, so that it stays on its line and cannot drive a terminal.
 * Returns its width in terminal cells. With `out` NULL, only measures. */
size_t tc_display(const char *text, size_t length, tc_buffer *out);

/* The same, but what is wider than `limit` is cut and ends with an ellipsis. */
void tc_display_within(const char *text, size_t length, size_t limit, tc_buffer *out);
