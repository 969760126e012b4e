#include "formats/parquet/decode/decompressor.h"

#include <brotli/decode.h>
#include <inttypes.h>
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>
#define ZLIB_CONST
#include <zlib.h>

#include "base/os/library.h"
#include "base/os/snappy.h"

/* The first try has room for so many times the stored bytes, or for a page of the usual size. */
#define FIRST_EXPANSION 8
#define USUAL_PAGE_BYTES ((size_t)9 << 17)
#define GROWTH 4
#define GZIP_OR_ZLIB_WINDOW (MAX_WBITS + 32)
#define HADOOP_HEADER_BYTES 8

/* One try. A codec sets `made`, or `lacks_room`, or neither for malformed data. */
typedef struct {
    tc_parquet_decompressor *decompressor;
    tc_byte_range stored;
    uint8_t *out;
    size_t room, claimed;
    size_t made;
    bool lacks_room;
    tc_status status; /* of allocations and libraries */
    tc_error *err;
} attempt;

static void *allocate(void *self, size_t bytes)
{
    attempt *job = self;
    void *block = tc_alloc(job->decompressor->memory, bytes, 1, job->err);
    job->status = block ? job->status : TC_ERR_MEMORY;
    return block;
}

static void *allocate_items(void *self, unsigned count, unsigned size)
{
    return allocate(self, (size_t)count * size);
}

static void release(void *self, void *block)
{
    (void)self;
    tc_free(block);
}

static void unsnappy(attempt *job)
{
    const size_t length = tc_range_length(job->stored);
    size_t made = 0;
    tc_status status = tc_snappy_length(job->stored.at, length, &made, job->err);
    job->lacks_room = status == TC_OK && made == job->claimed && made > job->room;
    if (status == TC_OK && made <= job->room)
        status = tc_snappy_decompress(job->stored.at, length, job->out, made, job->err);
    job->made = status == TC_OK && made <= job->room ? made : 0;
    job->status = status == TC_ERR_DATA ? TC_OK : status;
}

/* A page may hold several members. */
static void gunzip(attempt *job)
{
    z_stream stream = {.next_in = job->stored.at,
                       .avail_in = (unsigned)tc_range_length(job->stored),
                       .next_out = job->out,
                       .avail_out = (unsigned)job->room,
                       .zalloc = allocate_items,
                       .zfree = release,
                       .opaque = job};
    if (inflateInit2(&stream, GZIP_OR_ZLIB_WINDOW) != Z_OK)
        return;
    int result = inflate(&stream, Z_FINISH);
    while (result == Z_STREAM_END && stream.avail_in > 0 && inflateReset(&stream) == Z_OK)
        result = inflate(&stream, Z_FINISH);
    job->made = result == Z_STREAM_END ? job->room - stream.avail_out : 0;
    job->lacks_room = result == Z_BUF_ERROR && stream.avail_out == 0;
    inflateEnd(&stream);
}

static void unzstd(attempt *job)
{
    tc_parquet_decompressor *self = job->decompressor;
    if (!self->zstd && !(self->zstd = ZSTD_createDCtx())) {
        job->status = tc_fail(job->err, TC_ERR_MEMORY, "out of memory");
        return;
    }
    if (self->charged == 0) {
        job->status = tc_memory_charge(self->memory, ZSTD_sizeof_DCtx(self->zstd), job->err);
        if (job->status != TC_OK)
            return;
        self->charged = ZSTD_sizeof_DCtx(self->zstd);
    }
    const size_t made = ZSTD_decompressDCtx(self->zstd, job->out, job->room, job->stored.at,
                                            tc_range_length(job->stored));
    job->made = ZSTD_isError(made) ? 0 : made;
    job->lacks_room = ZSTD_getErrorCode(made) == ZSTD_error_dstSize_tooSmall;
}

static void unbrotli(attempt *job)
{
    static __typeof__(BrotliDecoderCreateInstance) *create;
    static __typeof__(BrotliDecoderDecompressStream) *decompress;
    static __typeof__(BrotliDecoderDestroyInstance) *destroy;
    static const tc_library_function functions[] = {
        {"BrotliDecoderCreateInstance", &create},
        {"BrotliDecoderDecompressStream", &decompress},
        {"BrotliDecoderDestroyInstance", &destroy},
    };
    static tc_library library = {"libbrotlidec.so.1", "Brotli compression",
                                 "the package libbrotli1", functions,
                                 .function_count = TC_COUNT(functions)};
    job->status = tc_library_load(&library, job->err);
    BrotliDecoderState *state = job->status == TC_OK ? create(allocate, release, job) : NULL;
    if (!state)
        return;
    size_t in_left = tc_range_length(job->stored), out_left = job->room;
    const uint8_t *in = job->stored.at;
    uint8_t *out = job->out;
    const BrotliDecoderResult result = decompress(state, &in_left, &in, &out_left, &out, NULL);
    job->made = result == BROTLI_DECODER_RESULT_SUCCESS ? job->room - out_left : 0;
    job->lacks_room = result == BROTLI_DECODER_RESULT_NEEDS_MORE_OUTPUT;
    destroy(state);
}

/* Appends a block to what was made. LZ4 does not tell a lack of room from malformed data, so while
 * the room is short of the claim, it is only asked to fill it. */
static bool add_lz4_block(attempt *job, tc_byte_range block)
{
    const char *in = (const char *)block.at;
    char *out = (char *)job->out + job->made;
    const int length = (int)tc_range_length(block), room = (int)(job->room - job->made);
    const int made = job->room < job->claimed
                         ? LZ4_decompress_safe_partial(in, out, length, room, room)
                         : LZ4_decompress_safe(in, out, length, room);
    job->lacks_room = job->room < job->claimed && made == room;
    job->made = made < 0 ? 0 : job->made + (size_t)made;
    return made >= 0 && !job->lacks_room;
}

static void unlz4_raw(attempt *job)
{
    add_lz4_block(job, job->stored);
}

/* Hadoop puts two big-endian lengths before each block. Other writers meant a bare block. */
static void unlz4(attempt *job)
{
    tc_byte_range rest = job->stored, header, block;
    while (tc_range_take(&rest, HADOOP_HEADER_BYTES, &header)) {
        uint32_t length;
        memcpy(&length, header.end - sizeof length, sizeof length);
        if (!tc_range_take(&rest, __builtin_bswap32(length), &block) || !add_lz4_block(job, block))
            break;
    }
    if (job->made != job->claimed && !job->lacks_room) {
        job->made = 0;
        unlz4_raw(job);
    }
}

void tc_parquet_decompressor_release(tc_parquet_decompressor *decompressor)
{
    ZSTD_freeDCtx(decompressor->zstd);
    tc_memory_refund(decompressor->memory, decompressor->charged);
}

static tc_status make_room(tc_memory *memory, size_t bytes, tc_parquet_room *room, tc_error *err)
{
    if (room->bytes && bytes <= room->capacity)
        return TC_OK;
    tc_free(room->bytes);
    /* The next page is often a little larger. */
    room->capacity = bytes + bytes / 64;
    room->bytes = tc_alloc(memory, room->capacity, 1, err);
    return room->bytes ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_parquet_decompress(tc_parquet_decompressor *decompressor, int64_t codec,
                                tc_byte_range stored, size_t claimed, tc_parquet_room *room,
                                tc_error *err)
{
    static void (*const codecs[])(attempt *) = {
        [TC_PARQUET_SNAPPY] = unsnappy, [TC_PARQUET_GZIP] = gunzip,
        [TC_PARQUET_BROTLI] = unbrotli, [TC_PARQUET_LZ4] = unlz4,
        [TC_PARQUET_ZSTD] = unzstd,     [TC_PARQUET_LZ4_RAW] = unlz4_raw,
    };
    if ((uint64_t)codec >= TC_COUNT(codecs) || !codecs[codec]) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "compression with %s is not supported",
                        codec == TC_PARQUET_LZO ? "LZO" : "this codec");
        tc_error_hint(err, "write the file with Snappy, zstd, gzip, LZ4 or Brotli");
        return TC_ERR_DATA;
    }
    size_t wanted = TC_MAX(tc_range_length(stored) * FIRST_EXPANSION, USUAL_PAGE_BYTES);
    for (;; wanted = room->capacity * GROWTH) {
        TC_TRY(make_room(decompressor->memory, TC_MIN(wanted, claimed), room, err));
        attempt job = {decompressor, stored,    room->bytes, TC_MIN(room->capacity, claimed),
                       claimed,      .err = err};
        /* Nothing at all may be stored for nothing. */
        if (claimed > 0)
            codecs[codec](&job);
        TC_TRY(job.status);
        if (job.made == claimed)
            return TC_OK;
        if (!job.lacks_room || job.room == claimed)
            return tc_parquet_fail_damaged("a page does not decompress to its stated size", err);
    }
}
