#include "data/batch/column_order.h"

tc_status tc_ordering_by_columns(size_t count, tc_arena *arena, tc_ordering *out, tc_error *err)
{
    tc_sort_key *keys = tc_arena_alloc(arena, count, sizeof *keys, err);
    if (!keys)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        keys[i].column = i;
    *out = (tc_ordering){count, keys};
    return TC_OK;
}
