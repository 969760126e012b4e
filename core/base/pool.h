/* An arena whose blocks can be given back, for many small arrays that grow. Single-threaded.
 * Start with {.arena.memory = budget}. */
#pragma once
#include <string.h>

#include "base/arena.h"

typedef struct {
    tc_arena arena;
    void *spare[32]; /* lists of blocks, by the logarithm of their size */
} tc_pool;

/* The size of the block for that many bytes: a power of two, up to 2 GiB. */
static inline size_t tc_pool_fit(size_t bytes)
{
    return (size_t)2 << (63 - __builtin_clzll((TC_MAX(bytes, 16) - 1)));
}

/* `size` is one that tc_pool_fit gives. Uninitialised, and aligned to 16 bytes. */
TC_MUST_CHECK static inline void *tc_pool_take(tc_pool *pool, size_t size, tc_error *err)
{
    void **spare = &pool->spare[__builtin_ctzll(size)], *block = *spare;
    if (!block)
        return tc_arena_take(&pool->arena, size, 16, err);
    memcpy((void *)spare, block, sizeof *spare);
    return block;
}

/* Accepts NULL. */
static inline void tc_pool_give(tc_pool *pool, void *block, size_t size)
{
    if (!block)
        return;
    void **spare = &pool->spare[__builtin_ctzll(size)];
    memcpy(block, (const void *)spare, sizeof *spare);
    *spare = block;
}

static inline void tc_pool_clear(tc_pool *pool)
{
    tc_arena_clear(&pool->arena);
    *pool = (tc_pool){.arena = pool->arena};
}
