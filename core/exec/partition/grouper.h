/* The first half of partitioning: brings together the rows of one batch that share a key.
 * In a cluster the shuffle stands between this and the gather. Single-threaded. */
#pragma once
#include "exec/partition/packed_rows.h"
#include "plan/plan.h"

typedef struct {
    tc_batch keys;          /* a row for each group; where keys are rare, groups may share one */
    const uint64_t *hashes; /* of the keys, the same in every process */
    const uint32_t *sizes;  /* the rows in each group, at least 1 */
    tc_batch rows;          /* the payload columns, group after group */
    /* Groups that come from another worker have their rows here, and in `rows` only the count. */
    const tc_packed_rows *packed;
    /* Or there is one group, whose rows a fragment keeps: see exec/chunks/chunk_run.h. */
    const void *chunk_run;
    size_t chunk_run_bytes;
} tc_groups;

/* Sends each key to one of `count` destinations. */
typedef struct {
    uint32_t count;
    uint32_t (*route)(const void *self, uint64_t hash); /* may be NULL if count is 1 */
    const void *self;
} tc_router;

/* The functions below take a table function call, or an aggregation whose input is states. The
 * states are then the payload. */

/* This and the next also take an as-of join. */
static inline size_t tc_groups_key_count(const tc_plan *node)
{
    if (node->kind == TC_PLAN_ASOF_JOIN)
        return node->asof.key_count;
    return node->kind == TC_PLAN_TABLE_CALL ? node->table_function.call.key_count
                                            : tc_aggregation_key_width(&node->aggregate);
}

/* Where a key stands in the node's output. */
static inline uint32_t tc_groups_key_output(const tc_plan *node, size_t key)
{
    return node->kind == TC_PLAN_TABLE_CALL ? node->table_function.binding.key_outputs[key]
                                            : (uint32_t)key;
}

/* The types of the node's groups, allocated in `arena`. */
TC_MUST_CHECK tc_status tc_groups_schemas(const tc_plan *node, tc_arena *arena, tc_schema *keys,
                                          tc_schema *rows, tc_error *err);

typedef struct tc_grouper tc_grouper;

/* For the node's input. Caller owns *out. */
TC_MUST_CHECK tc_status tc_grouper_create(tc_context *context, const tc_plan *node,
                                          tc_router router, tc_grouper **out, tc_error *err);
/* Accepts NULL. */
void tc_grouper_destroy(tc_grouper *grouper);

/* (*parts)[d] holds destination d's groups, maybe none. They are valid while `rows` is, and
 * until the following call. Refuses NULL times. */
TC_MUST_CHECK tc_status tc_grouper_split(tc_grouper *grouper, const tc_batch *rows,
                                         const tc_groups **parts, tc_error *err);
