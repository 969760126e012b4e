/* Parquet's compression codecs. Single-threaded. */
#pragma once
#include "base/memory.h"
#include "formats/parquet/bytes.h"

/* Start with {.memory = budget}. */
typedef struct {
    tc_memory *memory;
    struct ZSTD_DCtx_s *zstd;
    size_t charged;
} tc_parquet_decompressor;

void tc_parquet_decompressor_release(tc_parquet_decompressor *decompressor);

/* Room that is kept from page to page. Start with {0}, and free `bytes` with tc_free. */
typedef struct {
    uint8_t *bytes;
    size_t capacity;
} tc_parquet_room;

/* Fails unless the data has exactly the claimed length. The room grows only to a few times what has
 * come out or gone in, so a false claim costs nothing. */
TC_MUST_CHECK tc_status tc_parquet_decompress(tc_parquet_decompressor *decompressor, int64_t codec,
                                              tc_byte_range stored, size_t claimed,
                                              tc_parquet_room *room, tc_error *err);
