/* A database in a scratch folder, driven by SQL. All report into test_error. */
#pragma once
#include <glob.h>

#include "session/session.h"

/* The values of all results, each followed by a space. */
typedef struct {
    char text[8192];
} test_answer;

/* Moves on to a new folder, and runs the SQL there unless it is NULL. */
void test_start_afresh(const char *sql);
/* The same with a copy of a folder of the repository. */
void test_start_from(const char *source);
/* The path of a name in the database's folder. It lasts until the next call. */
const char *test_database_path(const char *name);

/* Uses test_context's memory and file system, and one thread. Caller owns *out. */
tc_status test_open_session(tc_session **out);
tc_status test_run(tc_session *session, const char *sql, test_answer *out);
/* Both in a session of their own. The second must succeed. */
tc_status test_try(const char *sql, test_answer *out);
test_answer test_ask(const char *sql);

bool test_answers_equal(test_answer a, test_answer b);

/* The pattern is relative to the database's folder. The caller frees the list. */
glob_t test_list_files(const char *pattern);
size_t test_count_files(const char *pattern);
off_t test_file_size(const char *path);
/* Flips one bit of a byte. Doing so again mends it. */
void test_flip(const char *path, off_t offset);
