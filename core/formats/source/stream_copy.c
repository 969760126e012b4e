#include "formats/source/stream_copy.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define CANCEL_CHECK_MS 100

tc_status tc_staging_copy(tc_staging_step *stage, tc_error *err)
{
    for (;;) {
        TC_TRY(tc_context_check(stage->context, err));
        struct pollfd source = {.fd = stage->from->fd, .events = POLLIN};
        if (poll(&source, 1, CANCEL_CHECK_MS) <= 0)
            continue;
        char *room = tc_buffer_reserve(&stage->out, TC_STAGING_BYTES);
        TC_TRY(tc_buffer_check(&stage->out, err));
        const ssize_t length = read(source.fd, room, TC_STAGING_BYTES);
        if (length == 0)
            return TC_OK;
        if (length < 0 && errno != EINTR && errno != EAGAIN)
            return tc_fail_errno(err, "could not read %s", stage->name);
        tc_buffer_commit(&stage->out, (size_t)TC_MAX(length, 0));
        TC_TRY(tc_staging_flush(stage, false, err));
    }
}
