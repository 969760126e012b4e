/* Names and strings as PostgreSQL quotes them. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"

/* Appends a name, in double quotes unless PostgreSQL would read it unchanged without them. */
void tc_print_identifier(const char *name, tc_buffer *out);
/* Appends a string as an element of an array's text. */
void tc_print_element(const char *text, tc_buffer *out);

/* The parts of a name such as public."My table", in `arena`. Those without quotes become lower
 * case. *count is 0 if the text is no name. */
TC_MUST_CHECK tc_status tc_split_name(const char *text, size_t length, tc_arena *arena,
                                      const char ***parts, size_t *count, tc_error *err);
