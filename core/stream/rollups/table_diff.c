#include "stream/rollups/table_diff.h"

#include <stdlib.h>

#include "exec/memory_table.h"

static int compare_extents(const void *left, const void *right)
{
    const tc_segment_entry *a = *(const tc_segment_entry *const *)left,
                           *b = *(const tc_segment_entry *const *)right;
    const uint64_t own[] = {a->id.load, a->id.number, a->offset, (uintptr_t)a->data};
    const uint64_t other[] = {b->id.load, b->id.number, b->offset, (uintptr_t)b->data};
    return memcmp(own, other, sizeof own);
}

/* The segments of `own` that `other` lacks, in the order of a scan. */
static tc_status subtract(tc_bind_context *binding, tc_segment_list own, tc_segment_list other,
                          tc_segment_list *out)
{
    const size_t size = sizeof(tc_segment_entry *);
    const tc_segment_entry **sorted =
        tc_arena_alloc(&binding->arena, other.count, size, binding->err);
    const tc_segment_entry **kept = tc_arena_alloc(&binding->arena, own.count, size, binding->err);
    if (!sorted || !kept)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < other.count; i++)
        sorted[i] = other.items[i];
    qsort((void *)sorted, other.count, size, compare_extents);
    *out = (tc_segment_list){kept, 0};
    for (size_t i = 0; i < own.count; i++)
        if (!bsearch((const void *)&own.items[i], (const void *)sorted, other.count, size,
                     compare_extents))
            kept[out->count++] = own.items[i];
    return TC_OK;
}

static const tc_plan *scan(tc_bind_context *binding, const tc_stored_table *table,
                           tc_segment_list segments)
{
    tc_stored_table *part = tc_bind_context_array(binding, 1, tc_stored_table);
    if (!part)
        return NULL;
    *part = tc_stored_table_narrow(table, segments);
    return tc_plan_scan_all(tc_bind_context_maker(binding), &part->table);
}

tc_status tc_table_diff_of(tc_bind_context *binding, const tc_stored_table *before,
                           const tc_stored_table *after, tc_table_diff *out)
{
    tc_segment_list earlier, later, gone, come;
    TC_TRY(tc_stored_table_select(before, NULL, &binding->arena, &earlier, binding->err));
    TC_TRY(tc_stored_table_select(after, NULL, &binding->arena, &later, binding->err));
    TC_TRY(subtract(binding, earlier, later, &gone));
    TC_TRY(subtract(binding, later, earlier, &come));
    *out = (tc_table_diff){scan(binding, before, gone), scan(binding, after, come), 0};
    for (size_t i = 0; i < gone.count; i++)
        out->gone_rows += gone.items[i]->rows;
    return out->gone && out->come ? TC_OK : binding->err->status;
}
