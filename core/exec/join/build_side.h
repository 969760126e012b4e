/* The build side of a hash join: its rows in memory, indexed by key. */
#pragma once
#include "data/batch/key_table.h"
#include "exec/spill/merge.h"
#include "functions/candidates.h"
#include "functions/expr/evaluator.h"
#include "plan/plan.h"

#define TC_MAX_BUILD_SIDE_BYTES ((size_t)1 << 30)

/* The rows of a build side, in memory or not. */
typedef struct {
    tc_spool *spool; /* sealed */
    uint64_t bytes;
} tc_build_rows;

/* Drains `rows`, which stays the caller's, and the caller owns out->spool. Only a join by an
 * equality can spill, so for any other it refuses more than the limit, or than a quarter of the
 * budget. */
TC_MUST_CHECK tc_status tc_build_side_collect(tc_context *context, const tc_join *join,
                                              tc_source *rows, tc_build_rows *out, tc_error *err);
/* About the most memory that it takes to load and index rows of that size. */
uint64_t tc_build_side_bytes(const tc_join *join, uint64_t rows, uint64_t bytes);

/* Immutable once it is indexed, so threads share one. */
typedef struct {
    const tc_context *context;
    const tc_join *join;
    tc_arena arena;
    tc_builder rows; /* unless the join is an inner one, a row of NULLs lies beyond the last */
    tc_schema key_schema;
    tc_program probes;

    tc_builder keys; /* by row; kept only for an index */

    /* Each distinct key has a number. It comes from this hash table or, for integers in a narrow
     * range, is the key minus `lowest`. Without keys all rows have the number 0. */
    tc_key_table *numbers;
    int64_t lowest;
    size_t number_count; /* also the number of any key that no row has */
    /* Number n has the rows from members[starts[n]] up to members[starts[n + 1]]. If none has two,
     * `starts` is NULL and its row is members[n], or TC_NO_KEY. */
    uint32_t *starts, *members;
    /* Replaces the numbers if the join's predicate supplies an index, as spatial ones do. */
    tc_candidate_index *index;
} tc_build_side;

/* Copies the rows. Caller owns *out. */
TC_MUST_CHECK tc_status tc_build_side_load(tc_context *context, const tc_join *join, tc_run rows,
                                           tc_build_side **out, tc_error *err);
TC_MUST_CHECK tc_status tc_build_side_index(tc_build_side *build_side, tc_error *err);
/* Accepts NULL. */
void tc_build_side_destroy(tc_build_side *build_side);

/* The number of each row's key. */
void tc_build_side_number_keys(const tc_build_side *build_side, const tc_batch *keys,
                               uint32_t *numbers);
