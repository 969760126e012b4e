/* The frame of a segment file: see docs/internals/format.md. */
#pragma once
#include <xxhash.h>

#include "base/error.h"

#define TC_SEGMENT_VERSION 1
#define TC_SEGMENT_VERSION 1
#define TC_SEGMENT_MAGIC "TercetSg"

/* The last bytes of the file. The footer lies just before them. */
typedef struct {
    uint64_t footer_checksum;
    uint32_t footer_length;
    uint32_t version;
    char magic[8];
} tc_segment_trailer;

_Static_assert(sizeof(tc_segment_trailer) == 24, "stored as it is laid out");

/* The numbers are stored: append only. A kind's content never changes. */
typedef enum {
    TC_SECTION_PAGE_INDEX = 1,
    TC_SECTION_ZONE_MAPS = 2,
    TC_SECTION_KEY_RUNS = 3,
    TC_SECTION_CHUNKS = 4,
    TC_SECTION_CHUNK_STATS = 5,
} tc_section_kind;

static inline uint64_t tc_checksum(const void *bytes, size_t length)
{
    return XXH3_64bits(bytes, length);
}

/* Follows each page. Its seed ties the page to its file and offset, so that a block which the
 * disk put in the wrong place is noticed. */
static inline uint64_t tc_page_checksum(const void *bytes, size_t length, uint64_t salt,
                                        uint64_t offset)
{
    return XXH3_64bits_withSeed(bytes, length, salt + offset);
}
