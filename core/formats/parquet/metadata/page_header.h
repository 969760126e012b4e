/* The header that comes before each page. */
#pragma once
#include "formats/parquet/bytes.h"

typedef struct {
    int64_t type;
    uint32_t stored_bytes, uncompressed_bytes; /* of all that follows the header */
    bool has_checksum;
    uint32_t checksum;
    uint32_t values; /* NULLs and empty lists included */
    int64_t encoding;

    /* Version 1 compresses the levels with the values. */
    int64_t definition_encoding, repetition_encoding;
    /* Version 2 has them first, and never compressed. */
    uint32_t definition_bytes, repetition_bytes;
    bool is_compressed;
} tc_parquet_page_header;

/* Takes it from the bytes. False if they are malformed, or too few. */
bool tc_parquet_page_header_take(tc_byte_range *bytes, tc_parquet_page_header *out);
