/* Turns a plan into operators. Standalone, fragments and reducers all run these same ones. */
#pragma once
#include "exec/spool.h"
#include "plan/plan.h"

typedef struct {
    tc_share share; /* of every scan; a count of 0 means all */
    bool is_probe;  /* of every scan */
    /* Offered each node from the top down. Leaving *out NULL runs the node here; otherwise that
     * source, now owned by the plan's, stands for the node and all below it. May be NULL. */
    tc_status (*substitute)(void *self, const tc_plan *node, tc_source **out, tc_error *err);
    void *self;
} tc_execution;

/* Operators that need their whole input, such as a sort, read it here. `how` may be NULL.
 * Caller owns *out, which the plan must outlive. */
TC_MUST_CHECK tc_status tc_execute_open(tc_context *context, const tc_plan *plan,
                                        const tc_execution *how, tc_source **out, tc_error *err);

/* The input of a node, less the rows that a set function can do without: what a fragment
 * groups and shuffles. */
TC_MUST_CHECK tc_status tc_execute_open_set_input(tc_context *context, const tc_plan *node,
                                                  const tc_execution *how, tc_source **out,
                                                  tc_error *err);

/* Runs the plan to its end. Caller owns *out, a sealed spool. */
TC_MUST_CHECK tc_status tc_execute(tc_context *context, const tc_plan *plan,
                                   const tc_execution *how, tc_spool **out, tc_error *err);
