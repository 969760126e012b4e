#include "store/catalog/pin.h"

#include <fcntl.h>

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
