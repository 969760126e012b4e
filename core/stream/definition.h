/* A stream, transform, continuous view or output function, and a view's states. */
#pragma once
#include "functions/aggregate/group_table.h"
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

typedef struct {
    tc_arena arena;
    Tercet__StreamDefinition *stored;
    tc_schema columns;
    bool is_active;
    uint64_t version; /* the WAL state's, when this was last modified */
    bool is_marked;   /* for walks over the graph */
    unsigned depth;   /* the longest chain of definitions that feeds it */

    /* Of a view. */
    const tc_plan *merging; /* an aggregate node, whose schema is the keys and the states */
    tc_group_table *groups;
    int64_t next_expiry; /* on the steady clock */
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

/* Passes groups to `take` in small batches of keys and states, laid out as in `schema`. They are
 * those listed in `groups` or, if that is NULL, the first `count`. */
TC_MUST_CHECK tc_status tc_groups_visit(const tc_group_table *table, const tc_schema *schema,
                                        const uint32_t *groups, size_t count, tc_memory *memory,
                                        tc_status (*take)(void *self, const tc_batch *states,
                                                          tc_error *err),
                                        void *self, tc_error *err);

/* Drops the view's groups that have these keys. */
TC_MUST_CHECK tc_status tc_view_remove(tc_live_definition *view, const tc_batch *keys,
                                       tc_error *err);
