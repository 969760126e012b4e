#include "output/compressor.h"

#include <limits.h>
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

/* What zlib's manual gives for its default window and memory level, with room for the rest. */
#define DEFLATE_BYTES ((size_t)272 << 10)

struct tc_compressor {
    tc_memory *memory;
    size_t charged;  /* for the library's own allocations */
    ZSTD_CCtx *zstd; /* NULL for gzip */
    z_stream gzip;
    uint8_t buffer[64 * 1024];
};

static tc_status charge_up_to(tc_compressor *self, size_t bytes, tc_error *err)
{
    if (bytes <= self->charged)
        return TC_OK;
    TC_TRY(tc_memory_charge(self->memory, bytes - self->charged, err));
    self->charged = bytes;
    return TC_OK;
}

static tc_status start(tc_compressor *self, tc_compression compression, tc_error *err)
{
    const int gzip_header = 16, memory_level = 8;
    if (compression == TC_COMPRESSION_ZSTD) {
        self->zstd = ZSTD_createCCtx();
        if (self->zstd && !ZSTD_isError(ZSTD_CCtx_setParameter(self->zstd, ZSTD_c_checksumFlag, 1)))
            return TC_OK;
    } else if (deflateInit2(&self->gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + gzip_header,
                            memory_level, Z_DEFAULT_STRATEGY) == Z_OK) {
        return charge_up_to(self, DEFLATE_BYTES, err);
    }
    return tc_fail(err, TC_ERR_MEMORY, "out of memory");
}

tc_status tc_compressor_create(tc_memory *memory, tc_compression compression, tc_compressor **out,
                               tc_error *err)
{
    *out = NULL;
    if (compression == TC_COMPRESSION_NONE)
        return TC_OK;
    tc_compressor *self = tc_alloc_zeroed(memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->memory = memory;
    const tc_status status = start(self, compression, err);
    if (status == TC_OK)
        *out = self;
    else
        tc_compressor_destroy(self);
    return status;
}

void tc_compressor_destroy(tc_compressor *compressor)
{
    if (!compressor)
        return;
    ZSTD_freeCCtx(compressor->zstd);
    deflateEnd(&compressor->gzip);
    tc_memory_refund(compressor->memory, compressor->charged);
    tc_free(compressor);
}

static tc_status write_gzip(tc_compressor *self, const tc_file *file, const uint8_t *bytes,
                            size_t length, bool is_last, tc_error *err)
{
    z_stream *stream = &self->gzip;
    do {
        const uInt offered = (uInt)TC_MIN(length, UINT_MAX);
        stream->next_in = bytes;
        stream->avail_in = offered;
        stream->next_out = self->buffer;
        stream->avail_out = sizeof self->buffer;
        if (deflate(stream, is_last ? Z_FINISH : Z_NO_FLUSH) == Z_STREAM_ERROR)
            return tc_fail(err, TC_ERR_IO, "cannot compress '%s'", file->name);
        bytes = stream->next_in;
        length -= offered - stream->avail_in;
        TC_TRY(tc_file_write(file, -1, self->buffer, sizeof self->buffer - stream->avail_out, err));
    } while (length > 0 || stream->avail_out == 0);
    return TC_OK;
}

static tc_status write_zstd(tc_compressor *self, const tc_file *file, const void *bytes,
                            size_t length, bool is_last, tc_error *err)
{
    ZSTD_inBuffer in = {bytes, length, 0};
    size_t unwritten;
    do {
        ZSTD_outBuffer out = {self->buffer, sizeof self->buffer, 0};
        unwritten =
            ZSTD_compressStream2(self->zstd, &out, &in, is_last ? ZSTD_e_end : ZSTD_e_continue);
        if (ZSTD_isError(unwritten))
            return tc_fail(err, TC_ERR_IO, "cannot compress '%s': %s", file->name,
                           ZSTD_getErrorName(unwritten));
        TC_TRY(charge_up_to(self, ZSTD_sizeof_CCtx(self->zstd), err));
        TC_TRY(tc_file_write(file, -1, self->buffer, out.pos, err));
    } while (is_last ? unwritten > 0 : in.pos < in.size);
    return TC_OK;
}

tc_status tc_compressor_write(tc_compressor *compressor, const tc_file *file, const void *bytes,
                              size_t length, tc_error *err)
{
    if (!compressor)
        return tc_file_write(file, -1, bytes, length, err);
    return compressor->zstd ? write_zstd(compressor, file, bytes, length, false, err)
                            : write_gzip(compressor, file, bytes, length, false, err);
}

tc_status tc_compressor_finish(tc_compressor *compressor, const tc_file *file, tc_error *err)
{
    if (!compressor)
        return TC_OK;
    return compressor->zstd ? write_zstd(compressor, file, NULL, 0, true, err)
                            : write_gzip(compressor, file, NULL, 0, true, err);
}
