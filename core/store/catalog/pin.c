#include "store/catalog/pin.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "base/os/clock.h"

#define FIRST_PAUSE_NANOS 50000L
#define LONGEST_PAUSE_NANOS 2000000L

static struct flock lock_of(short type, int64_t first, int64_t end)
{
    return (struct flock){
        .l_type = type, .l_whence = SEEK_SET, .l_start = first, .l_len = end - first};
}

/* Skips an empty range, since to fcntl a length of 0 means "to the end of the file". */
static tc_status set_lock(const tc_file *pin, short type, int64_t first, int64_t end, tc_error *err)
{
    struct flock lock = lock_of(type, first, end);
    if (first < end && fcntl(pin->fd, F_OFD_SETLK, &lock) != 0)
        return tc_fail_errno(err, "cannot lock '%s'", pin->name);
    return TC_OK;
}

tc_status tc_pin_take(const char *path, int64_t first, int64_t end, tc_file *out, tc_error *err)
{
    *out = (tc_file){.name = path, .fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666)};
    if (out->fd < 0)
        return tc_fail_errno(err, "cannot open '%s'", path);
    const tc_status status = set_lock(out, F_RDLCK, first, end, err);
    if (status != TC_OK)
        tc_file_close(out);
    return status;
}

tc_status tc_pin_drop(const tc_file *pin, int64_t first, int64_t end, tc_error *err)
{
    return set_lock(pin, F_UNLCK, first, end, err);
}

bool tc_pin_is_held(const tc_file *probe, int64_t first, int64_t end)
{
    struct flock lock = lock_of(F_WRLCK, first, end);
    return first < end && (fcntl(probe->fd, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK);
}

/* The system names some lock that is in the way, and not always the lowest. */
int64_t tc_pin_lowest(const tc_file *probe, int64_t first, int64_t end)
{
    while (first < end) {
        struct flock lock = lock_of(F_WRLCK, first, end);
        if (fcntl(probe->fd, F_OFD_GETLK, &lock) != 0)
            return first;
        if (lock.l_type == F_UNLCK)
            break;
        end = TC_MAX(lock.l_start, first);
    }
    return end;
}

tc_status tc_lock_pause(const tc_context *context, long *nanos, tc_error *err)
{
    TC_TRY(tc_context_check(context, err));
    *nanos = *nanos ? TC_MIN(2 * *nanos, LONGEST_PAUSE_NANOS) : FIRST_PAUSE_NANOS;
    nanosleep(&(struct timespec){.tv_nsec = *nanos}, NULL);
    return TC_OK;
}

static tc_status await_lock(const tc_context *context, int64_t since, long *pause, tc_error *err)
{
    if (context->lock_timeout_ns && tc_clock_steady() - since >= context->lock_timeout_ns)
        return tc_fail_as(err, TC_ERR_CANCELLED, TC_SQLSTATE_LOCK_NOT_AVAILABLE,
                          "the statement waited for a lock longer than its lock_timeout");
    return tc_lock_pause(context, pause, err);
}

tc_status tc_lock_take(const char *path, const tc_context *context, int64_t byte, bool waits,
                       tc_file *out, tc_error *err)
{
    struct flock lock = lock_of(F_WRLCK, byte, byte + 1);
    *out = (tc_file){.name = path, .fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)};
    if (out->fd < 0)
        return tc_fail_errno(err, "cannot write '%s'", path);
    const int64_t since = tc_clock_steady();
    for (long pause = 0; fcntl(out->fd, F_OFD_SETLK, &lock) != 0;) {
        const tc_status status = errno != EAGAIN && errno != EACCES
                                     ? tc_fail_errno(err, "cannot lock '%s'", path)
                                 : waits ? await_lock(context, since, &pause, err)
                                         : TC_OK;
        if (status != TC_OK || !waits) {
            tc_file_close(out);
            return status;
        }
    }
    return TC_OK;
}
