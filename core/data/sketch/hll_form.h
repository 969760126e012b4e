/* The bytes of an HLL value or partial sketch, as data/sketch/hll.h describes them. */
#pragma once
#include "data/sketch/hll.h"

#define TC_HLL_VERSION 1
#define TC_HLL_HEADER_BYTES 3
#define TC_HLL_ENTRY_BYTES sizeof(uint32_t)

typedef struct {
    unsigned precision;
    bool has_registers;
    const uint8_t *bytes; /* after the header */
    size_t count;         /* of entries or registers */
} tc_hll_form;

static inline uint32_t tc_hll_longest_list(unsigned precision)
{
    return (UINT32_C(1) << precision) / 8;
}

static inline uint32_t tc_hll_entry_at(const uint8_t *entries, size_t index)
{
    uint32_t entry;
    memcpy(&entry, entries + index * sizeof entry, sizeof entry);
    return entry;
}

/* Checks all but the order of a list. */
TC_MUST_CHECK tc_status tc_hll_open(const void *bytes, size_t length, tc_hll_form *out,
                                    tc_error *err);
