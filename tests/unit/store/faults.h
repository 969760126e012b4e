/* Kills and full disks for the one test program that includes this. Its functions stand in for the
 * C library's, for SQLite too. */
#pragma once
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"
#include "sql_database.h"

/* Steps count down to the fault, which lasts from then on. */
static struct {
    bool is_armed, kills;
    long steps;
} fault;

static bool is_faulty(void)
{
    if (!fault.is_armed || fault.steps-- > 0)
        return false;
    if (fault.kills)
        raise(SIGKILL);
    errno = ENOSPC;
    return true;
}

#define EXPORTED(name) __asm__(name) __attribute__((visibility("default")))
ssize_t faulty_write(int fd, const void *bytes, size_t length, off_t offset) EXPORTED("pwrite64");
int faulty_sync(int fd) EXPORTED("fsync");
int faulty_data_sync(int fd) EXPORTED("fdatasync");
int faulty_unlink(const char *path) EXPORTED("unlink");

/* The write that the fault strikes is torn. */
ssize_t faulty_write(int fd, const void *bytes, size_t length, off_t offset)
{
    if (fault.is_armed && fault.steps == 0)
        syscall(SYS_pwrite64, fd, bytes, length / 2, offset);
    return is_faulty() ? -1 : syscall(SYS_pwrite64, fd, bytes, length, offset);
}

/* What a killed process wrote survives it, so nothing needs to reach the disk. */
int faulty_sync(int fd)
{
    (void)fd;
    return is_faulty() ? -1 : 0;
}

int faulty_data_sync(int fd)
{
    return faulty_sync(fd);
}

int faulty_unlink(const char *path)
{
    return fault.kills && is_faulty() ? -1 : unlinkat(AT_FDCWD, path, 0);
}

typedef enum {
    COMPLETED, /* it had fewer steps */
    SUCCEEDED,
    FAILED,
    IN_DOUBT, /* it died, or said that it may have taken effect */
} fault_outcome;

typedef tc_status (*fault_victim)(const char *sql);

static inline tc_status run_sql(const char *sql)
{
    test_answer ignored;
    return test_try(sql, &ignored);
}

static inline fault_outcome kill_at(long step, fault_victim run, const char *sql)
{
    int status;
    const pid_t child = fork();
    if (child == 0) {
        fault.is_armed = fault.kills = true;
        fault.steps = step;
        _exit((int)run(sql));
    }
    REQUIRE(child > 0 && waitpid(child, &status, 0) == child);
    REQUIRE(WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == TC_OK);
    return WIFSIGNALED(status) ? IN_DOUBT : COMPLETED;
}

static inline fault_outcome fill_disk_at(long step, fault_victim run, const char *sql)
{
    fault.is_armed = true;
    fault.steps = step;
    const tc_status status = run(sql);
    fault.is_armed = false;
    REQUIRE(status == TC_OK || (status == TC_ERR_IO && strstr(test_error.message, "/db")));
    if (status != TC_OK)
        return strstr(test_error.hint, "may or may not") ? IN_DOUBT : FAILED;
    return fault.steps < 0 ? SUCCEEDED : COMPLETED;
}

/* Whether the state after a fault is one that its outcome allows. */
static inline bool is_allowed(fault_outcome outcome, test_answer now, test_answer before,
                              test_answer after)
{
    return (outcome != FAILED && test_answers_equal(now, after)) ||
           (outcome >= FAILED && test_answers_equal(now, before));
}
