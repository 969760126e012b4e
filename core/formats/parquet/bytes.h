/* What all parts of the Parquet reader use: a range of bytes, its integers, and the error for a
 * file that breaks the format. */
#pragma once
#include <string.h>

#include "base/error.h"
#include "formats/parquet/spec.h"

/* Borrowed. Taking from it moves `at`. */
typedef struct {
    const uint8_t *at, *end;
} tc_byte_range;

static inline size_t tc_range_length(tc_byte_range range)
{
    return (size_t)(range.end - range.at);
}

/* These are false if the range ends too soon. */

static inline bool tc_range_take(tc_byte_range *range, uint64_t length, tc_byte_range *out)
{
    if (length > tc_range_length(*range))
        return false;
    *out = (tc_byte_range){range->at, range->at + length};
    range->at = out->end;
    return true;
}

/* Bytes that follow their length, which has four bytes. */
static inline bool tc_range_take_counted(tc_byte_range *range, tc_byte_range *out)
{
    uint32_t length;
    if (!tc_range_take(range, sizeof length, out))
        return false;
    memcpy(&length, out->at, sizeof length);
    return tc_range_take(range, length, out);
}

static inline bool tc_range_take_varint(tc_byte_range *range, uint64_t *out)
{
    *out = 0;
    for (unsigned shift = 0; shift < 64 && range->at < range->end; shift += 7) {
        const uint8_t byte = *range->at++;
        *out |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline bool tc_range_take_zigzag(tc_byte_range *range, uint64_t *out)
{
    const bool is_whole = tc_range_take_varint(range, out);
    *out = *out >> 1 ^ -(*out & 1);
    return is_whole;
}

/* Whoever knows the file and the column sets the place. */
static inline tc_status tc_parquet_fail_damaged(const char *what, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED, "the Parquet file is damaged: %s",
                    what);
    tc_error_hint(err, "copy it or write it again");
    return TC_ERR_DATA;
}
