#include "base/arena.h"

#include <string.h>

#define FIRST_BLOCK ((size_t)4 << 10)
#define LARGEST_BLOCK ((size_t)8 << 20)
/* Left off a block's size, so that with all its headers it fills whole huge pages. */
#define BLOCK_OVERHEAD 256

struct tc_arena_block {
    struct tc_arena_block *older;
    size_t size;
    char bytes[];
};

/* Blocks double, up to a size whose unused end is small beside the budget. */
static size_t next_block_size(const tc_arena *arena)
{
    const size_t largest = TC_MIN(LARGEST_BLOCK, tc_memory_limit(arena->memory) / 64);
    size_t size = FIRST_BLOCK;
    while (size <= arena->bytes && size * 2 <= largest)
        size *= 2;
    return size - BLOCK_OVERHEAD;
}

static void *take_from_new_block(tc_arena *arena, size_t bytes, tc_error *err)
{
    const size_t usual = next_block_size(arena), size = TC_MAX(usual, bytes);
    struct tc_arena_block *block =
        tc_alloc(arena->memory, 1, sizeof *block + TC_MIN(size, SIZE_MAX / 2), err);
    if (!block)
        return NULL;
    block->size = size;
    arena->bytes += size;
    /* Go on filling whichever block has more room left. */
    if (arena->blocks && size - bytes < (size_t)(arena->end - arena->next)) {
        block->older = arena->blocks->older;
        arena->blocks->older = block;
    } else {
        block->older = arena->blocks;
        arena->blocks = block;
        arena->next = block->bytes + bytes;
        arena->end = block->bytes + size;
    }
    return block->bytes;
}

void *tc_arena_take(tc_arena *arena, size_t bytes, size_t alignment, tc_error *err)
{
    if (!arena->blocks)
        return take_from_new_block(arena, bytes, err);
    const size_t room = (size_t)(arena->end - arena->next);
    const size_t skip = -(uintptr_t)arena->next & (alignment - 1);
    if (skip > room || bytes > room - skip)
        return take_from_new_block(arena, bytes, err);
    char *taken = arena->next + skip;
    arena->next = taken + bytes;
    return taken;
}

void *tc_arena_alloc(tc_arena *arena, size_t count, size_t size, tc_error *err)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes))
        bytes = SIZE_MAX / 2;
    void *taken = tc_arena_take(arena, bytes, 16, err);
    return taken ? memset(taken, 0, bytes) : NULL;
}

char *tc_arena_string(tc_arena *arena, const char *text, size_t length, tc_error *err)
{
    char *copy = tc_arena_take(arena, length + 1, 1, err);
    if (!copy)
        return NULL;
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

static void free_blocks(struct tc_arena_block *block)
{
    while (block) {
        struct tc_arena_block *older = block->older;
        tc_free(block);
        block = older;
    }
}

void tc_arena_clear(tc_arena *arena)
{
    if (!arena->blocks)
        return;
    free_blocks(arena->blocks->older);
    arena->blocks->older = NULL;
    arena->next = arena->blocks->bytes;
    arena->bytes = arena->blocks->size;
}

void tc_arena_release(tc_arena *arena)
{
    free_blocks(arena->blocks);
    *arena = (tc_arena){.memory = arena->memory};
}
