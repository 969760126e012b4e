#include "store/segment/list.h"

#include <stdlib.h>

#define ITEM_BYTES sizeof(tc_segment_entry *)

static int compare_locations(const void *left, const void *right)
{
    const tc_segment_entry *a = *(const tc_segment_entry *const *)left,
                           *b = *(const tc_segment_entry *const *)right;
    if (a->id.load != b->id.load)
        return TC_THREE_WAY(a->id.load, b->id.load);
    if (a->id.number != b->id.number)
        return TC_THREE_WAY(a->id.number, b->id.number);
    if (a->offset != b->offset)
        return TC_THREE_WAY(a->offset, b->offset);
    return TC_THREE_WAY((uintptr_t)a->data, (uintptr_t)b->data);
}

tc_status tc_segment_list_sort(tc_segment_list list, tc_arena *arena, tc_segment_list *out,
                               tc_error *err)
{
    const tc_segment_entry **items = tc_arena_alloc(arena, list.count, ITEM_BYTES, err);
    if (!items)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < list.count; i++)
        items[i] = list.items[i];
    qsort((void *)items, list.count, ITEM_BYTES, compare_locations);
    *out = (tc_segment_list){items, list.count};
    return TC_OK;
}

const tc_segment_entry *tc_segment_list_find(tc_segment_list sorted,
                                             const tc_segment_entry *segment)
{
    const tc_segment_entry *const *found =
        (const tc_segment_entry *const *)bsearch((const void *)&segment, (const void *)sorted.items,
                                                 sorted.count, ITEM_BYTES, compare_locations);
    return found ? *found : NULL;
}

tc_status tc_segment_list_subtract(tc_segment_list list, tc_segment_list sorted, tc_arena *arena,
                                   tc_segment_list *out, tc_error *err)
{
    const tc_segment_entry **kept = tc_arena_alloc(arena, list.count, ITEM_BYTES, err);
    if (!kept)
        return TC_ERR_MEMORY;
    *out = (tc_segment_list){kept, 0};
    for (size_t i = 0; i < list.count; i++)
        if (!tc_segment_list_find(sorted, list.items[i]))
            kept[out->count++] = list.items[i];
    return TC_OK;
}
