/* The names that the shell can complete. */
#pragma once
#include "session/session.h"

#define TC_MOST_MATCHES 200

typedef struct {
    const tc_session *session;
    tc_buffer columns; /* the names that queries have touched, each followed by a NUL */
} tc_completer;

typedef struct {
    size_t typed;     /* the bytes before the cursor that a match replaces */
    char common[512]; /* what all matches begin with */
    size_t count;
    tc_buffer list; /* the first matches, each followed by a NUL */
} tc_matches;

/* Remembers the columns of a query and of the tables that it read. */
void tc_completer_learn(tc_completer *completer, const tc_plan *plan);

/* Completes the name that ends `text`, or inside a string the path. Release out->list. */
void tc_complete(const tc_completer *completer, const char *text, size_t length, tc_matches *out);

/* Whether SQL ends inside a string, a name or a comment, and if not, with a semicolon. */
typedef struct {
    const char *opening; /* of what is still open, or NULL */
    bool is_blank, is_complete;
} tc_sql_ending;

tc_sql_ending tc_sql_ending_of(const char *text, size_t length);
