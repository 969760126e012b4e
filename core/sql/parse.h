/* SQL text to syntax trees. Reentrant. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "sql/syntax.h"

#define TC_MAX_SQL_BYTES ((size_t)4 << 20)
#define TC_MAX_SQL_PARAMETERS 65535

/* *out is the first statement, or NULL if the text has none. Allocates in `arena`. */
TC_MUST_CHECK tc_status tc_sql_parse(const char *sql, size_t length, tc_arena *arena,
                                     const tc_statement **out, tc_error *err);

/* For a text that stands behind one place in the user's, such as a view's: all of its nodes and its
 * errors get that position. */
TC_MUST_CHECK tc_status tc_sql_parse_at(const char *sql, int32_t position, tc_arena *arena,
                                        const tc_statement **out, tc_error *err);

/* The first part of the text that may hold a password; false if there is none. */
bool tc_sql_find_secret(const char *sql, const char **start, const char **end);
/* Whether any byte from `first` to `last` is in such a part, or borders on one. */
bool tc_sql_shows_secret(const char *sql, size_t first, size_t last);

/* Unless err->place is taken, fills it with the line of err->sql_position and a mark under the
 * spot, or near a password with just the line's number. The text ends with NUL. */
void tc_sql_locate_error(const char *sql, size_t length, tc_error *err);
/* For SQL that the user never saw. A place in a file stays. */
void tc_sql_hide_from_error(tc_error *err);

/* The part of the parsed text from a statement up to the next. It ends with NUL only at the end. */
const char *tc_sql_statement_text(const char *sql, const tc_statement *statement, size_t *length);
/* The same without the semicolons and comments after it, at the cost of reading it again. */
const char *tc_sql_bare_statement(const char *sql, const tc_statement *statement, size_t *length);

/* The words that name a statement, in capitals, such as "CREATE TABLE". */
void tc_sql_name_command(const char *sql, const tc_statement *statement, char *out, size_t size);

void tc_sql_list_keywords(void (*offer)(void *self, const char *name), void *self);
/* Appends a name, in double quotes if it needs them. */
void tc_sql_print_name(const char *name, tc_buffer *out);
