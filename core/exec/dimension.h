/* The side of a join that is held in memory, ready to be searched. */
#pragma once
#include "data/key_table.h"
#include "exec/spool.h"
#include "functions/candidates.h"
#include "functions/evaluator.h"
#include "plan/plan.h"

#define TC_MAX_DIMENSION_BYTES ((size_t)1 << 30)

/* Drains `rows`, which stays the caller's, into a sealed spool that the caller owns. Refuses more
 * than the limit, or than a quarter of the budget. */
TC_MUST_CHECK tc_status tc_dimension_collect(tc_context *context, const tc_join *join,
                                             tc_source *rows, tc_spool **out, tc_error *err);

/* Immutable, so threads share one. */
typedef struct {
    const tc_context *context;
    const tc_join *join;
    tc_arena arena;
    tc_builder rows; /* unless the join is an inner one, a row of NULLs lies beyond the last */
    tc_schema key_schema;
    tc_program probes;

    /* By hash: key k has the rows members[starts[k]] up to members[starts[k + 1]]. Without keys,
     * all rows have the same. */
    tc_key_table *numbers;
    uint32_t *starts, *members;
    /* Or by the predicate's index. */
    tc_builder indexed;
    tc_candidate_index *index;
} tc_dimension;

/* `rows` stays the caller's. Caller owns *out. */
TC_MUST_CHECK tc_status tc_dimension_create(tc_context *context, const tc_join *join,
                                            tc_source *rows, tc_dimension **out, tc_error *err);
/* Accepts NULL. */
void tc_dimension_destroy(tc_dimension *dimension);
