/* The plans that commits run for a transform or a continuous view. Needs the WAL lock. */
#pragma once
#include "stream/commit/slots.h"
#include "stream/transforms/output_function.h"

/* Its plans have slots, and are before pushdown. */
typedef struct tc_bound_query {
    /* From the rows of its source to those of a transform, or to the input of a view's partial
     * aggregation. */
    const tc_plan *rows;
    const tc_output_insert *inserts; /* of a transform, from its rows */
    tc_view_shape shape;             /* of a view */
    /* Of a view whose output stream is read, else NULL: from the added states, and the others of
     * their groups. */
    const tc_plan *changes;
} tc_bound_query;

/* `input` has the columns of its source. Sets the bind context's time zone to the definition's.
 * *out lasts as long as the bind context. */
TC_MUST_CHECK tc_status tc_plan_cache_get(tc_bind_context *binding, tc_live_definition *reader,
                                          const tc_schema *input, const tc_bound_query **out);
