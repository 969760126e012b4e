#include "formats/source/stage.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "formats/csv/blanks.h"

#define CANCEL_CHECK_MS 100
/* More than the zstd decoder uses beside its window. */
#define ZSTD_WORK_BYTES ((uint64_t)1 << 20)

tc_status tc_staging_fill(tc_staging_step *stage, tc_error *err)
{
    TC_TRY(tc_context_check(stage->context, err));
    const size_t left = tc_staging_available(stage);
    if (left > 0)
        memmove(stage->in.data, stage->in.data + stage->used, left);
    stage->in.length = left;
    stage->used = 0;
    const size_t length = TC_MIN(TC_MAX(left, TC_STAGING_BYTES), stage->end - stage->at);
    char *room = tc_buffer_reserve(&stage->in, length);
    TC_TRY(tc_buffer_check(&stage->in, err));
    TC_TRY(tc_file_read(stage->from, stage->at, room, length, err));
    tc_buffer_commit(&stage->in, length);
    stage->at += length;
    return TC_OK;
}

tc_status tc_staging_flush(tc_staging_step *stage, bool all, tc_error *err)
{
    TC_TRY(tc_buffer_check(&stage->out, err));
    const size_t length = stage->out.length;
    if (length < (all ? 1 : TC_STAGING_BYTES))
        return TC_OK;
    TC_TRY(tc_context_check(stage->context, err));
    TC_TRY(tc_file_write(stage->to, (int64_t)stage->written, stage->out.data, length, err));
    stage->written += length;
    tc_buffer_clear(&stage->out);
    return TC_OK;
}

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

/* Makes sure of some input, unless it has ended, and of room for TC_STAGING_BYTES of output. */
static tc_status prepare(tc_staging_step *stage, char **room, tc_error *err)
{
    if (tc_staging_available(stage) == 0)
        TC_TRY(tc_staging_fill(stage, err));
    TC_TRY(tc_staging_flush(stage, false, err));
    *room = tc_buffer_reserve(&stage->out, TC_STAGING_BYTES);
    return tc_buffer_check(&stage->out, err);
}

static tc_status fail_damaged(const tc_staging_step *stage, const char *format, const char *cause,
                              tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "%s is a damaged %s file: %s", stage->name, format,
                   cause ? cause : "it ends too soon");
}

/* Tapes, and programs that write whole blocks, pad a gzip file with zeros. */
static tc_status skip_zeros(tc_staging_step *stage, tc_error *err)
{
    while (!tc_staging_is_done(stage)) {
        if (tc_staging_available(stage) == 0)
            TC_TRY(tc_staging_fill(stage, err));
        if (stage->in.data[stage->used] != 0)
            break;
        stage->used++;
    }
    return TC_OK;
}

static tc_status inflate_all(tc_staging_step *stage, z_stream *stream, tc_error *err)
{
    for (;;) {
        char *room;
        TC_TRY(prepare(stage, &room, err));
        stream->next_in = (Bytef *)stage->in.data + stage->used;
        stream->avail_in = (uInt)tc_staging_available(stage);
        stream->next_out = (Bytef *)room;
        stream->avail_out = TC_STAGING_BYTES;
        const int result = inflate(stream, Z_NO_FLUSH);
        stage->used = stage->in.length - stream->avail_in;
        tc_buffer_commit(&stage->out, TC_STAGING_BYTES - stream->avail_out);
        if (result == Z_STREAM_END)
            TC_TRY(skip_zeros(stage, err));
        if (result == Z_STREAM_END && tc_staging_is_done(stage))
            return TC_OK;
        if (result == Z_STREAM_END)
            inflateReset(stream); /* files joined with cat are one file */
        else if (result == Z_MEM_ERROR)
            return tc_fail(err, TC_ERR_MEMORY, "out of memory");
        else if (result != Z_OK)
            return fail_damaged(stage, "gzip", stream->msg, err);
    }
}

tc_status tc_staging_gunzip(tc_staging_step *stage, tc_error *err)
{
    const int gzip_only = 16;
    z_stream stream = {0};
    if (inflateInit2(&stream, MAX_WBITS + gzip_only) != Z_OK)
        return tc_fail(err, TC_ERR_MEMORY, "out of memory");
    const tc_status status = inflate_all(stage, &stream, err);
    inflateEnd(&stream);
    return status;
}

static tc_status decompress_all(tc_staging_step *stage, ZSTD_DStream *stream, size_t *charged,
                                tc_error *err)
{
    for (uint64_t produced = 0;;) {
        char *room;
        TC_TRY(prepare(stage, &room, err));
        ZSTD_inBuffer in = {stage->in.data, stage->in.length, stage->used};
        ZSTD_outBuffer out = {room, TC_STAGING_BYTES, 0};
        const size_t result = ZSTD_decompressStream(stream, &out, &in);
        if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation)
            return tc_fail(err, TC_ERR_MEMORY, "out of memory");
        if (ZSTD_isError(result))
            return fail_damaged(stage, "zstd", ZSTD_getErrorName(result), err);
        /* The window of up to 2 GiB is allocated by now, but takes memory only as it fills. */
        produced += out.pos;
        const size_t size = TC_MIN(ZSTD_sizeof_DStream(stream), produced + ZSTD_WORK_BYTES);
        if (size > *charged) {
            TC_TRY(tc_memory_charge(stage->context->memory, size - *charged, err));
            *charged = size;
        }
        stage->used = in.pos;
        tc_buffer_commit(&stage->out, out.pos);
        if (tc_staging_is_done(stage) && (result == 0 || out.pos < out.size))
            return result == 0 ? TC_OK : fail_damaged(stage, "zstd", NULL, err);
    }
}

tc_status tc_staging_unzstd(tc_staging_step *stage, tc_error *err)
{
    ZSTD_DStream *stream = ZSTD_createDStream();
    if (!stream)
        return tc_fail(err, TC_ERR_MEMORY, "out of memory");
    /* By default the library refuses the larger windows of zstd --long. */
    ZSTD_DCtx_setParameter(stream, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    size_t charged = 0;
    const tc_status status = decompress_all(stage, stream, &charged, err);
    tc_memory_refund(stage->context->memory, charged);
    ZSTD_freeDStream(stream);
    return status;
}

tc_status tc_staging_collapse_blanks(tc_staging_step *stage, tc_error *err)
{
    tc_blanks_state state = {0};
    while (!tc_staging_is_done(stage)) {
        char *room;
        TC_TRY(prepare(stage, &room, err));
        const size_t length = TC_MIN(tc_staging_available(stage), TC_STAGING_BYTES - 1);
        tc_buffer_commit(&stage->out,
                         tc_blanks_collapse(&state, stage->in.data + stage->used, length, room));
        stage->used += length;
    }
    return TC_OK;
}

static tc_status recode_all(tc_staging_step *stage, iconv_t converter, const char *encoding,
                            tc_error *err)
{
    uint64_t line = 1;
    for (bool is_last = false; !is_last;) {
        char *room;
        is_last = tc_staging_is_done(stage); /* a converter may hold a character back */
        TC_TRY(prepare(stage, &room, err));
        char *in = stage->in.data + stage->used, *out = room;
        size_t in_left = tc_staging_available(stage), out_left = TC_STAGING_BYTES;
        const size_t result = iconv(converter, is_last ? NULL : &in, &in_left, &out, &out_left);
        const int cause = result == (size_t)-1 ? errno : 0;
        stage->used = stage->in.length - in_left;
        tc_buffer_commit(&stage->out, (size_t)(out - room));
        for (; room < out; room++)
            line += *room == '\n';
        if (cause == EINVAL && stage->at < stage->end) {
            TC_TRY(tc_staging_fill(stage, err));
        } else if (cause != 0 && cause != E2BIG) {
            tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                            "the text is not in the encoding %s", encoding);
            tc_error_place(err, "%s, line %" PRIu64, stage->name, line);
            return TC_ERR_DATA;
        }
    }
    return TC_OK;
}

tc_status tc_staging_recode(tc_staging_step *stage, const char *encoding, tc_error *err)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_PARAMETER_VALUE,
                        "unknown encoding \"%s\"", encoding);
        tc_error_hint(err, "iconv --list shows the names");
        return TC_ERR_QUERY;
    }
    const tc_status status = recode_all(stage, converter, encoding, err);
    iconv_close(converter);
    return status;
}
