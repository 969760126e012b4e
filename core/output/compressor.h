/* Compresses what is written to a file, as one gzip member or one zstd frame: some readers stop
 * after the first. One thread at a time. */
#pragma once
#include "base/context.h"

typedef enum {
    TC_COMPRESSION_NONE,
    TC_COMPRESSION_GZIP,
    TC_COMPRESSION_ZSTD,
} tc_compression;

typedef struct tc_compressor tc_compressor;

/* Caller owns *out. It is NULL for no compression, which all the functions below accept. */
TC_MUST_CHECK tc_status tc_compressor_create(tc_memory *memory, tc_compression compression,
                                             tc_compressor **out, tc_error *err);
void tc_compressor_destroy(tc_compressor *compressor);

/* Both write at the file's current offset. The file is whole only after the second. */
TC_MUST_CHECK tc_status tc_compressor_write(tc_compressor *compressor, const tc_file *file,
                                            const void *bytes, size_t length, tc_error *err);
TC_MUST_CHECK tc_status tc_compressor_finish(tc_compressor *compressor, const tc_file *file,
                                             tc_error *err);
