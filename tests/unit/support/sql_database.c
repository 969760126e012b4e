#include "sql_database.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "exec/memory_table.h"
#include "harness.h"
#include "scratch_file.h"

static char folder[PATH_MAX / 2];
static size_t source_length;

void test_start_afresh(const char *sql)
{
    static unsigned count;
    snprintf(folder, sizeof folder, "%s%u", scratch_path("db"), count++);
    if (sql)
        test_ask(sql);
}

const char *test_database_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

static int copy_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    const char *target = test_database_path(path + source_length);
    (void)place;
    if (kind == FTW_D)
        return mkdir(target, 0700);
    const int from = open(path, O_RDONLY), to = open(target, O_WRONLY | O_CREAT, 0600);
    const bool is_whole = sendfile(to, from, NULL, (size_t)facts->st_size) == facts->st_size;
    return close(from) | close(to) | !is_whole;
}

void test_start_from(const char *source)
{
    test_start_afresh(NULL);
    source_length = strlen(source);
    REQUIRE(nftw(source, copy_entry, 4, FTW_PHYS) == 0);
}

static tc_status print_batch(void *self, const tc_batch *rows, tc_error *err)
{
    test_answer *out = self;
    tc_buffer text = {.memory = test_context->memory};
    for (size_t i = 0; i < rows->rows * rows->width; i++) {
        const tc_value value = tc_value_at(&rows->columns[i % rows->width], i / rows->width);
        tc_value_print(&value, NULL, &text);
        tc_buffer_add(&text, " ");
    }
    const tc_status status = tc_buffer_check(&text, err);
    if (status == TC_OK && text.data)
        strncat(out->text, text.data, sizeof out->text - strlen(out->text) - 1);
    tc_buffer_release(&text);
    return status;
}

static tc_status print_rows(void *self, const tc_result *result, tc_error *err)
{
    return tc_spool_visit(result->context, result->rows, print_batch, self, err);
}

tc_status test_open_session(tc_session **out)
{
    const tc_session_settings settings = {test_context->memory, test_context->fs, .threads = 1,
                                          .database = folder};
    return tc_session_create(&settings, out, &test_error);
}

tc_status test_run(tc_session *session, const char *sql, test_answer *out)
{
    out->text[0] = '\0';
    return tc_session_run(session, sql, strlen(sql), print_rows, out, &test_error);
}

tc_status test_try(const char *sql, test_answer *out)
{
    tc_session *session;
    TC_TRY(test_open_session(&session));
    const tc_status status = test_run(session, sql, out);
    tc_session_destroy(session);
    return status;
}

test_answer test_ask(const char *sql)
{
    test_answer out;
    REQUIRE_OK(test_try(sql, &out));
    return out;
}

bool test_answers_equal(test_answer a, test_answer b)
{
    return strcmp(a.text, b.text) == 0;
}

glob_t test_list_files(const char *pattern)
{
    glob_t found = {0};
    glob(test_database_path(pattern), 0, NULL, &found);
    return found;
}

size_t test_count_files(const char *pattern)
{
    glob_t found = test_list_files(pattern);
    const size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

off_t test_file_size(const char *path)
{
    struct stat facts;
    REQUIRE(stat(path, &facts) == 0);
    return facts.st_size;
}

void test_flip(const char *path, off_t offset)
{
    unsigned char byte = 0;
    const int fd = open(path, O_RDWR);
    REQUIRE(fd >= 0 && pread(fd, &byte, 1, offset) == 1);
    byte ^= (unsigned char)(1 << offset % 8);
    REQUIRE(pwrite(fd, &byte, 1, offset) == 1 && close(fd) == 0);
}
