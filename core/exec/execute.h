/* Turns a plan into operators. Standalone, fragments and reducers all run these same ones. Each
 * node says which access path it takes. */
#pragma once
#include "exec/spill/spool.h"
#include "plan/plan.h"

typedef struct {
    tc_split split; /* of every scan; a count of 0 means all */
    bool is_probe;  /* of every scan */
    /* Called for each node from the top down. If it leaves *out NULL, the node runs here. Otherwise
     * that source replaces the node and all below it, and the plan's source owns it. May be NULL.
     */
    tc_status (*substitute)(void *self, const tc_plan *node, tc_source **out, tc_error *err);
    void *self;
    /* Where the split's rows begin among all of the stage's, so that their numbers rise across
     * workers. */
    uint64_t first_position;
} tc_execution;

/* Operators that need their whole input, such as a sort, read it here. `how` may be NULL.
 * Caller owns *out, which the plan must outlive. */
TC_MUST_CHECK tc_status tc_execute_open(tc_context *context, const tc_plan *plan,
                                        const tc_execution *how, tc_source **out, tc_error *err);

/* Opens a node's input, without the rows that its table function can discard early. This is what a
 * fragment groups and shuffles. */
TC_MUST_CHECK tc_status tc_execute_open_call_input(tc_context *context, const tc_plan *node,
                                                   const tc_execution *how, tc_source **out,
                                                   tc_error *err);

/* The partitions of a table function call's input (exec/partition/partitions.h). Caller owns *out.
 */
struct tc_partitions;
TC_MUST_CHECK tc_status tc_execute_open_partitions(tc_context *context, const tc_plan *node,
                                                   const tc_execution *how,
                                                   struct tc_partitions **out, tc_error *err);

/* Runs the plan to its end. Caller owns *out, a sealed spool. */
TC_MUST_CHECK tc_status tc_execute(tc_context *context, const tc_plan *plan,
                                   const tc_execution *how, tc_spool **out, tc_error *err);
