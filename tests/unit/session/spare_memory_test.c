/* The freed blocks that a server keeps. One that is used again still has its bytes, and a fresh one
 * is zero. */
#include "base/memory_gate.h"
#include "harness.h"

#define MIB ((size_t)1 << 20)

/* Marks the block before it frees it. */
static bool is_used_again(size_t bytes, bool zeroed)
{
    char *block =
        (zeroed ? tc_alloc_zeroed : tc_alloc)(test_context->memory, bytes, 1, &test_error);
    REQUIRE(block);
    const bool is = block[0] == 'x';
    block[0] = block[bytes - 1] = 'x';
    tc_free(block);
    return is;
}

TEST(spares_serve_blocks_of_like_size_until_they_are_old_or_in_the_way)
{
#ifndef TERCET_SANITIZED /* where all blocks come from malloc */
    test_set_memory_limit(256 * MIB);
    tc_memory *memory = test_context->memory;
    CU_ASSERT(!is_used_again(4 * MIB, false) && !is_used_again(4 * MIB, false));
    tc_memory_keep_spares(memory, true);
    CU_ASSERT(!is_used_again(4 * MIB, false) && is_used_again(3 * MIB, false));
    CU_ASSERT(!is_used_again(MIB, false) && !is_used_again(4 * MIB, true));
    tc_memory_keep_spares(memory, true);
    CU_ASSERT(is_used_again(MIB, false));
    tc_memory_keep_spares(memory, true);
    CU_ASSERT(is_used_again(MIB, false) && !is_used_again(4 * MIB, false));
    CU_ASSERT(!is_used_again(255 * MIB, false) && !is_used_again(4 * MIB, false));
    tc_memory_keep_spares(memory, false);
#endif
    CU_ASSERT(!is_used_again(4 * MIB, true));
}
