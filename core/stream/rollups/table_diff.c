#include "stream/rollups/table_diff.h"

#include "exec/memory_table.h"
#include "store/segment/list.h"

/* The segments of `own` that `other` lacks, in the order of a scan. */
static tc_status subtract(tc_bind_context *binding, tc_segment_list own, tc_segment_list other,
                          tc_segment_list *out)
{
    tc_segment_list sorted;
    TC_TRY(tc_segment_list_sort(other, &binding->arena, &sorted, binding->err));
    return tc_segment_list_subtract(own, sorted, &binding->arena, out, binding->err);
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
