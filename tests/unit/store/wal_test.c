/* The WAL under kills, full disks, failed allocations and damage. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec/memory_table.h"
#include "harness.h"
#include "scratch_file.h"
#include "session/session.h"
#include "stream/wal/wal_state.h"

#define SETUP                                                                                      \
    "CREATE STREAM s (x INT); CREATE TABLE t (x INT);"                                             \
    "CREATE FUNCTION f() RETURNS trigger AS $$ BEGIN IF NEW.x > 0 THEN "                           \
    "INSERT INTO t VALUES (NEW.x); END IF; END $$ LANGUAGE plpgsql;"                               \
    "CREATE VIEW keep WITH (outputfunc=f) AS SELECT x FROM s;"                                     \
    "CREATE VIEW v WITH (sw='1 day') AS SELECT sum(x) FROM s;"                                     \
    "CREATE VIEW w AS SELECT combine((delta).sum), max(new) FROM output_of('v');"                  \
    "CREATE CONTINUOUS VIEW followed AS SELECT sum(x) FROM MOST_RECENT(DATA => t, TIMECOL => 'x'," \
    " ROWS => 1); INSERT INTO s VALUES (1)"
#define STATE \
    "SELECT * FROM v, w, followed; SELECT sum(x) FROM t; SELECT name FROM pipelinedb.views"

static const char *const writes[] = {
    "INSERT INTO s VALUES (2), (4)",
    "INSERT INTO t SELECT 8", /* moves the logged row, then commits a load with a record */
};

/* Steps count down to the fault. The write that it strikes is torn. */
static struct {
    bool kills;
    long steps;
} fault = {.steps = LONG_MAX};

static bool is_faulty(void)
{
    if (fault.steps-- != 0)
        return false;
    if (fault.kills)
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

static ssize_t write_or_fail(const tc_fs *fs, int fd, const void *bytes, size_t length,
                             int64_t offset)
{
    (void)fs;
    if (offset < 0)
        offset = lseek(fd, 0, SEEK_END);
    const ssize_t written = pwrite(fd, bytes, fault.steps == 0 ? length / 2 : length, offset);
    return is_faulty() ? -1 : written;
}

/* What a killed process wrote survives it, so nothing needs to reach the disk. */
static int sync_or_die(const tc_fs *fs, int fd)
{
    (void)fs, (void)fd;
    return fault.kills && is_faulty() ? -1 : 0;
}

/* Nor need SQLite's. */
int skip_sync(int fd) __asm__("fdatasync") __attribute__((visibility("default")));
int skip_sync(int fd)
{
    (void)fd;
    return 0;
}

static const tc_fs fs = {write_or_fail, sync_or_die, .confined = false};
static char folder[PATH_MAX / 2], log_path[PATH_MAX];

typedef struct {
    char text[256];
} answer;

static tc_status print_batch(void *self, const tc_batch *rows, tc_error *err)
{
    answer *out = self;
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

static tc_status open_session(tc_session **out)
{
    const tc_session_settings settings = {test_context->memory, &fs, .threads = 1,
                                          .database = folder};
    return tc_session_create(&settings, out, &test_error);
}

static tc_status run(tc_session *session, const char *sql, answer *out)
{
    out->text[0] = '\0';
    return tc_session_run(session, sql, strlen(sql), print_rows, out, &test_error);
}

static tc_status try_sql(const char *sql, answer *out)
{
    tc_session *session;
    TC_TRY(open_session(&session));
    const tc_status status = run(session, sql, out);
    tc_session_destroy(session);
    return status;
}

static answer ask(const char *sql)
{
    answer out;
    REQUIRE_OK(try_sql(sql, &out));
    return out;
}

static bool are_equal(answer a, answer b)
{
    return strcmp(a.text, b.text) == 0;
}

static void start_afresh(void)
{
    static unsigned count;
    snprintf(folder, sizeof folder, "%s%u", scratch_path("db"), count++);
    snprintf(log_path, sizeof log_path, "%s/streams.log", folder);
    ask(SETUP);
}

static bool dies_at(long step, const char *sql)
{
    int status;
    const pid_t child = fork();
    if (child == 0) {
        answer ignored;
        fault.kills = true;
        fault.steps = step;
        _exit((int)try_sql(sql, &ignored));
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == TC_OK);
    return WIFSIGNALED(status);
}

TEST(a_writer_killed_at_any_step_counts_everywhere_or_nowhere)
{
    for (size_t i = 0; i < 2; i++) {
        start_afresh();
        const answer before = ask(STATE);
        ask(writes[i]);
        const answer after = ask(STATE);
        long step = 0;
        for (bool died = true; died; step++) {
            start_afresh();
            died = dies_at(step, writes[i]);
            const answer now = ask(STATE);
            REQUIRE(are_equal(now, after) || (died && are_equal(now, before)));
            ask("OPTIMIZE TABLE t");
            REQUIRE(are_equal(ask(STATE), now));
        }
        CU_ASSERT(step > 2);
    }
}

/* The session that met the fault must see what a new one sees. */
static void fail_each_step(const char *sql, bool fails_memory)
{
    tc_session *session;
    answer now;
    start_afresh();
    ask(sql);
    const answer after = ask(STATE);
    start_afresh();
    const answer before = ask(STATE);
    REQUIRE_OK(open_session(&session));
    tc_status status = TC_ERR_IO;
    for (long step = 0; status != TC_OK; step++) {
        if (fails_memory)
            tc_memory_fail_after(test_context->memory, step);
        else
            fault.steps = step;
        status = run(session, sql, &now);
        fault.steps = LONG_MAX;
        tc_memory_fail_after(test_context->memory, -1);
        REQUIRE(status == TC_OK || status == (fails_memory ? TC_ERR_MEMORY : TC_ERR_IO));
        REQUIRE_OK(run(session, STATE, &now));
        REQUIRE(are_equal(now, status == TC_OK ? after : before));
    }
    tc_session_destroy(session);
    REQUIRE(are_equal(ask(STATE), after));
}

TEST(a_write_that_fails_changes_nothing)
{
    fail_each_step(writes[0], false);
    fail_each_step(writes[1], false);
}

TEST(any_allocation_of_a_statement_may_fail)
{
    fail_each_step(writes[0], true);
    fail_each_step(writes[1], true);
    fail_each_step("CREATE VIEW z WITH (sw='1 hour') AS SELECT x, avg(x) FROM s JOIN t USING (x) "
                   "GROUP BY ROLLUP (x)",
                   true);
    fail_each_step(STATE, true);
}

static void flip(off_t offset)
{
    unsigned char byte = 0;
    const int fd = open(log_path, O_RDWR);
    REQUIRE(fd >= 0 && pread(fd, &byte, 1, offset) == 1);
    byte ^= (unsigned char)(1 << offset % 8);
    REQUIRE(pwrite(fd, &byte, 1, offset) == 1 && close(fd) == 0);
}

static tc_wal_state *enter(void)
{
    tc_context context = tc_context_apart(test_context);
    tc_wal_state *wal_state;
    context.fs = &fs;
    REQUIRE_OK(tc_wal_state_open(&context, folder, NULL, 0, &wal_state, &test_error));
    REQUIRE_OK(tc_wal_state_lock(wal_state, &context, NULL, &test_error));
    return wal_state;
}

static void leave(tc_wal_state *wal_state)
{
    tc_wal_state_unlock_no_sync(wal_state);
    tc_wal_state_close(wal_state);
}

/* Only the last record can pass for one that was never finished. */
TEST(damage_before_the_last_record_is_an_error)
{
    start_afresh();
    tc_wal_state *wal_state = enter();
    const off_t end = (off_t)wal_state->wal.end;
    leave(wal_state);
    ask("SELECT * FROM v; INSERT INTO s VALUES (2)");
    for (off_t offset = 0; offset < end; offset += 7) {
        answer got;
        flip(offset);
        REQUIRE(try_sql(STATE, &got) == TC_ERR_DATA && strstr(test_error.message, "streams.log"));
        flip(offset);
    }
}

TEST(a_checkpoint_keeps_everything_and_others_notice_it)
{
    tc_session *other;
    answer seen;
    start_afresh();
    REQUIRE_OK(open_session(&other));
    REQUIRE_OK(run(other, "INSERT INTO s VALUES (2); DEACTIVATE followed", &seen));
    tc_wal_state *wal_state = enter();
    REQUIRE_OK(
        tc_wal_checkpoint(&wal_state->wal, tc_wal_state_write_checkpoint, wal_state, &test_error));
    leave(wal_state);
    ask("INSERT INTO s VALUES (4)");
    REQUIRE_OK(run(other, "INSERT INTO s VALUES (8);" STATE, &seen));
    tc_session_destroy(other);
    CU_ASSERT_STRING_EQUAL(seen.text, "15 15 (7) 3 15 v w followed ");
    CU_ASSERT(are_equal(ask(STATE), seen));
}
