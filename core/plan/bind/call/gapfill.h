/* Binds gap filling. A call of time_bucket_gapfill stands as the plain time_bucket, and is noted in
 * its scope. Calls of locf and interpolate are collected as aggregates are. Once the groups are
 * made, the step that fills them goes on top (plan/gapfill.h). */
#pragma once
#include "plan/bind/aggregate.h"
#include "plan/bind/call/time_bucket.h"

/* Start with {0}. */
typedef struct tc_gapfill_seen {
    const tc_expr *key; /* NULL while there is no call */
    const tc_syntax *syntax;
    tc_bucket_call call;
    bool is_in_having;
} tc_gapfill_seen;

const tc_expr *tc_bind_gapfill_key(tc_binder *binder, const tc_scope *scope, const tc_syntax *call);
/* For locf and interpolate. */
const tc_expr *tc_bind_fill(tc_binder *binder, const tc_scope *scope, const tc_syntax *call);

typedef struct {
    const tc_aggregate_use *use;
    const tc_expr *value; /* its argument, over the groups */
} tc_filled_column;

/* The groups and the added ones, with their columns and then the filled ones; or `groups` if the
 * query fills no gaps. */
const tc_plan *tc_bind_gapfill(tc_binder *binder, const tc_syntax *query, const tc_scope *scope,
                               const tc_grouping *grouping, const tc_plan *groups,
                               const tc_filled_column *filled, size_t count);
