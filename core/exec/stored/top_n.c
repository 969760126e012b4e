#include "exec/stored/top_n.h"

#include "exec/execute.h"
#include "exec/stored/late_columns.h"
#include "exec/stored/look_ahead.h"
#include "plan/physical/top_n_input.h"
#include "store/codec/page.h"
#include "store/scan/best_pages.h"

/* A look takes in this many pages beyond those that the rows would fill. The next takes GROWTH
 * times as many, while that is at most one in GROWTH of the table's. */
#define SPARE_PAGES 2
#define GROWTH 4

/* Looks at more and more pages, until those that the cutoff leaves are among them. */
static tc_status find_cutoff(tc_context *context, const tc_plan *sort, const tc_stored_table *table,
                             tc_cutoff *cutoff, tc_arena *arena, tc_error *err)
{
    tc_cutoff best = {0};
    tc_value looked_to = {0};
    const tc_plan *input = tc_look_ahead_input(sort->inputs[0], &best.condition, arena, err);
    if (!input)
        return TC_ERR_MEMORY;
    const uint64_t most = tc_stored_table_pages(table) / GROWTH;
    const uint64_t fewest = SPARE_PAGES + sort->sort.wanted / TC_PAGE_ROWS;
    for (uint64_t pages = fewest; pages <= most; pages *= GROWTH) {
        tc_cutoff_init(&best, cutoff->key, &cutoff->condition);
        TC_TRY(tc_cutoff_keep_pages(&best, table, context, pages, arena, err));
        if (!best.is_set)
            break;
        if (pages > fewest && !tc_cutoff_is_after(&best, &looked_to))
            continue; /* the further pages tie with those of the last look */
        looked_to = best.value;

        tc_value last;
        bool is_found;
        TC_TRY(tc_look_ahead(context, sort, input, pages * TC_PAGE_ROWS, arena, &last, &is_found,
                             err));
        if (is_found)
            tc_cutoff_tighten(cutoff, &last);
        if (!tc_cutoff_is_after(cutoff, &best.value))
            break;
    }
    return TC_OK;
}

tc_status tc_top_n_open(tc_context *context, const tc_plan *sort, tc_split split, tc_arena *arena,
                        tc_source **out, tc_error *err)
{
    *out = NULL;
    tc_top_n_input input;
    if (!tc_top_n_input_find(sort, &input))
        return TC_OK;
    tc_cutoff *cutoff = tc_arena_alloc(arena, 1, sizeof *cutoff, err);
    if (!cutoff)
        return TC_ERR_MEMORY;
    const tc_plan *narrow;
    TC_TRY(tc_late_columns_plan(context, sort, arena, &narrow, err));
    tc_cutoff_init(cutoff, input.key, input.scan->scan.condition);
    TC_TRY(find_cutoff(context, narrow ? narrow : sort, tc_stored_table_of(input.scan->scan.table),
                       cutoff, arena, err));
    if (narrow)
        return tc_late_columns_open(context, sort, narrow, &cutoff->condition, split, out, err);
    if (!cutoff->is_set)
        return TC_OK;
    const tc_plan *below = tc_look_ahead_input(sort->inputs[0], &cutoff->condition, arena, err);
    return below ? tc_execute_open(context, below, &(tc_execution){.split = split}, out, err)
                 : TC_ERR_MEMORY;
}
