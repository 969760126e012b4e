/* Many allocations that are freed together. Single-threaded. Start with {.memory = budget}. */
#pragma once
#include "base/memory.h"

typedef struct {
    tc_memory *memory;
    struct tc_arena_block *blocks;
    char *next, *end;
    size_t bytes; /* held in all blocks */
} tc_arena;

/* These return NULL on failure, with TC_ERR_MEMORY in *err. */

/* Zeroed and aligned to 16 bytes. */
TC_MUST_CHECK void *tc_arena_alloc(tc_arena *arena, size_t count, size_t size, tc_error *err);
/* Uninitialised; `alignment` is a power of two up to 16. */
TC_MUST_CHECK void *tc_arena_take(tc_arena *arena, size_t bytes, size_t alignment, tc_error *err);
/* Adds a terminating NUL. */
TC_MUST_CHECK char *tc_arena_string(tc_arena *arena, const char *text, size_t length,
                                    tc_error *err);

/* Ends every allocation, but keeps the newest block for reuse. */
void tc_arena_clear(tc_arena *arena);
/* Frees everything. The arena stays usable. */
void tc_arena_release(tc_arena *arena);
