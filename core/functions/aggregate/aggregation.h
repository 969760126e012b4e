/* What a GROUP BY computes. It runs whole, or in steps that pass states:
 *
 *     whole     rows    -> results
 *     partial   rows    -> states
 *     merge     states  -> states
 *     final     states  -> results
 *
 * Every step gives one row for each group: its keys, then a column for each call. Only where a
 * call keeps its rows may a group's states come in several (functions/aggregate/ordered/rows.h). */
#pragma once
#include "functions/aggregate/aggregate.h"

#define TC_MAX_GROUPING_SETS 4096
/* With grouping sets. */
#define TC_MAX_GROUPING_KEYS 64

/* A column of states has their byte forms (functions/aggregate/state.h). They are not text, and
 * are never shown. */
#define TC_STATE_TYPE TC_TYPE(STRING)

typedef struct {
    uint64_t keys;    /* bit i is set if it has key i; the others are NULL in its groups */
    bool skips_calls; /* only its groups are wanted: their states stay empty */
} tc_grouping_set;

typedef struct {
    size_t key_count; /* the keys are the input's first columns */
    /* With sets, the number of a group's set follows the keys in the output, as an INTEGER. In
     * later steps it is a key like any other. */
    const tc_grouping_set *sets;
    size_t set_count;
    const tc_aggregate_call *calls;
    size_t call_count;
    bool takes_states, gives_states;
} tc_aggregation;

/* The output's keys. */
static inline size_t tc_aggregation_key_width(const tc_aggregation *aggregation)
{
    return aggregation->key_count + (aggregation->set_count > 0);
}

/* The step that takes this one's states. */
static inline tc_aggregation tc_aggregation_next_step(const tc_aggregation *aggregation,
                                                      bool gives_states)
{
    return (tc_aggregation){.key_count = tc_aggregation_key_width(aggregation),
                            .calls = aggregation->calls,
                            .call_count = aggregation->call_count,
                            .takes_states = true,
                            .gives_states = gives_states};
}
