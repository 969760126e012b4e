#include "session/copy/standard_input.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "session/catalog/file_spec.h"
#include "session/copy/copy_reader.h"

/* What a pipe holds. */
#define READ_BYTES ((size_t)64 << 10)

static tc_status read_chunk(void *room, int wait_ms, const char **bytes, size_t *length,
                            bool *has_ended, tc_error *err)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    *bytes = room;
    *length = 0;
    if (poll(&input, 1, wait_ms) <= 0)
        return TC_OK;
    const ssize_t got = read(STDIN_FILENO, room, READ_BYTES);
    if (got < 0)
        return errno == EINTR || errno == EAGAIN ? TC_OK
                                                 : tc_fail_errno(err, "cannot read standard input");
    *length = (size_t)got;
    *has_ended = got == 0;
    return TC_OK;
}

tc_status tc_copy_standard_input(tc_statement_attempt *run, const tc_file_spec *spec,
                                 tc_appender *appender, tc_error *err)
{
    const tc_session_settings *settings = run->tables->settings;
    tc_arena *arena = run->binder.arena;
    const tc_copy_input input = {
        .read = read_chunk, .self = tc_arena_take(arena, READ_BYTES, 1, err), .is_like_file = true};
    if (!input.self)
        return TC_ERR_MEMORY;
    tc_copy_data data = {"standard input", &input, {.kind = TC_COPY_CSV}, *spec};
    TC_TRY(tc_file_spec_add_defaults(&data.spec, settings->file_options,
                                     settings->file_option_count, arena, err));
    return tc_copy_read(run, &data, appender, err);
}
