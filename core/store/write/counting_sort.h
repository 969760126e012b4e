/* A stable sort of row numbers by small integers. */
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Orders `rows` (NULL: all in turn) by keys[row], which lie below `key_count`. Afterwards ends[k]
 * is where key k's rows end in `out`. */
static inline void tc_counting_sort(const uint32_t *keys, size_t key_count, const uint32_t *rows,
                                    size_t count, uint32_t *ends, uint32_t *out)
{
    memset(ends, 0, key_count * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[keys[i]]++;
    for (uint32_t key = 0, start = 0; key < key_count; key++) {
        const uint32_t size = ends[key];
        ends[key] = start;
        start += size;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t row = rows ? rows[i] : i;
        out[ends[keys[row]]++] = row;
    }
}
