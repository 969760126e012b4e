/* A stable sort of row numbers by 64-bit ranks. */
#pragma once
#include <stddef.h>
#include <stdint.h>

typedef struct __attribute__((packed, aligned(4))) {
    uint64_t rank;
    uint32_t row;
} tc_ranked_row;

/* `spare` has room for `count` items too. */
void tc_rank_sort(tc_ranked_row *items, tc_ranked_row *spare, size_t count);
