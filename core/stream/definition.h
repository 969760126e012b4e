/* A stream, transform, continuous view or output function. */
#pragma once
#include "functions/aggregate/groups/group_table.h"
#include "plan/plan.h"
#include "proto/stream.pb-c.h"

#define TC_ARRIVAL_COLUMN "arrival_timestamp"

/* The numbers are stored: append only. */
typedef enum {
    TC_LIVE_STREAM,
    TC_LIVE_TRANSFORM,
    TC_LIVE_VIEW,
    TC_LIVE_FUNCTION, /* has a namespace of its own */
} tc_live_kind;

const char *tc_live_kind_name(uint32_t kind);

/* See stream/views/state_lookup.c. */
typedef struct {
    tc_group_table *groups; /* all the view's states, merged; may be NULL */
    int64_t generation;     /* as of which they are */
    uint64_t rows_scanned;  /* by lookups, since there were groups */
    unsigned misfits;       /* how often in a row they did not fit */
} tc_state_cache;

typedef struct {
    tc_arena arena;
    Tercet__StreamDefinition *stored;
    tc_schema columns;
    bool is_active;
    unsigned depth;         /* the longest chain of definitions that feeds it */
    const tc_plan *merging; /* of a view: an aggregate node, with the keys and the states */

    /* Only the holder of the WAL lock uses these. */
    bool is_marked; /* for walks over the graph */
    bool binds_each_time;
    const struct tc_bound_query *bound; /* stream/commit/plan_cache.h; may be NULL */
    tc_arena bound_arena;
    tc_state_cache cache;

    _Atomic int64_t next_expiry; /* on the steady clock */
} tc_live_definition;

/* From a StreamDefinition message, which is not trusted. Caller owns *out. */
TC_MUST_CHECK tc_status tc_live_definition_create(tc_memory *memory, const void *bytes,
                                                  size_t length, tc_live_definition **out,
                                                  tc_error *err);
/* Accepts NULL. */
void tc_live_definition_destroy(tc_live_definition *definition);

/* A deep copy, or NULL. With `adds_arrival` the arrival time is one more column, unless another has
 * that name. */
const tc_schema *tc_columns_copy(const tc_schema *schema, bool adds_arrival, tc_arena *arena,
                                 tc_error *err);

/* The error for rows whose stream or table was dropped or replaced after they were prepared. */
tc_status tc_fail_dropped(const char *name, tc_error *err);

bool tc_names_hold(char *const *names, size_t count, const char *name);
