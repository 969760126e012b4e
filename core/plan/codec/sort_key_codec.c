#include "plan/codec/sort_key_codec.h"

tc_status tc_sort_keys_to_message(const tc_sort_key *keys, size_t count, tc_arena *arena,
                                  Tercet__PlanSortKey ***out, tc_error *err)
{
    Tercet__PlanSortKey *messages = tc_arena_alloc(arena, count, sizeof *messages, err);
    if (!messages || !(*out = tc_arena_alloc(arena, count, sizeof **out, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        tercet__plan_sort_key__init((*out)[i] = &messages[i]);
        messages[i].column = keys[i].column;
        messages[i].descending = keys[i].descending;
        messages[i].nulls_first = keys[i].nulls_first;
    }
    return TC_OK;
}

tc_status tc_sort_keys_from_message(Tercet__PlanSortKey *const *messages, size_t count,
                                    tc_arena *arena, const tc_sort_key **out, tc_error *err)
{
    tc_sort_key *keys = tc_arena_alloc(arena, count, sizeof *keys, err);
    if (!keys)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        const Tercet__PlanSortKey *key = messages[i];
        keys[i] = (tc_sort_key){key->column, key->descending != 0, key->nulls_first != 0};
    }
    *out = keys;
    return TC_OK;
}
