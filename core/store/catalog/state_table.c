#include "store/catalog/state_table.h"

#include "data/batch/column_order.h"
#include "data/time/calendar.h"
#include "data/types/value_codec.h"
#include "functions/aggregate/aggregation.h"

/* Steps that are much shorter than the window share a partition, so that it has about this many to
 * twice as many. */
#define PARTITIONS_PER_WINDOW 32

tc_status tc_state_table_define(const Tercet__StreamDefinition *view, tc_arena *arena,
                                tc_table_definition *out, tc_error *err)
{
    tc_schema keys;
    TC_TRY(tc_schema_from_message(view->keys, view->n_keys, arena, &keys, err));
    if (!view->aggregation || (view->window && (view->step <= 0 || keys.count == 0 ||
                                                keys.fields->type.id != TC_TYPE_INT64)))
        return tc_fail(err, TC_ERR_DATA, "malformed definition");
    const size_t width = keys.count + view->aggregation->n_calls;
    tc_field *fields = tc_arena_alloc(arena, width, sizeof *fields, err);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < width; i++)
        fields[i] = i < keys.count ? keys.fields[i] : (tc_field){"state", TC_STATE_TYPE};
    tc_ordering order;
    TC_TRY(tc_ordering_by_columns(keys.count, arena, &order, err));
    *out = (tc_table_definition){view->name,
                                 {width, fields},
                                 .order = order,
                                 .shard_count = 1,
                                 .level_count = view->window != 0,
                                 .holds_states = true};
    if (view->window) {
        const int64_t least = TC_MAX(view->window / PARTITIONS_PER_WINDOW, TC_MICROS_PER_SECOND);
        out->levels->step = view->step * TC_MAX(least / view->step, 1);
    }
    return TC_OK;
}
