/* The bind context of continuous queries. It resolves names to the stored tables, views and streams
 * of one snapshot, but to nothing that belongs to one session. The plans last until the context is
 * released. */
#pragma once
#include "exec/spill/spool.h"
#include "plan/bind/common.h"
#include "stream/streams.h"

typedef struct {
    char **names;
    size_t count;
} tc_name_set;

/* The input through which a continuous query gets its new rows. The caller sets the first three
 * members, and binding fills in the rest. */
typedef struct {
    bool follows;        /* its first MOST_RECENT is the source, and not a table to join */
    bool follows_table;  /* its first stored table is */
    const tc_plan *rows; /* if NULL, becomes a scan that has their columns but cannot be run */

    const char *source;    /* NULL if the query has none */
    const tc_syntax *tail; /* the call of MOST_RECENT */
    tc_name_set reads, calls;
} tc_stream_input;

/* Its address must stay fixed. As in the binder, functions that return a pointer return NULL on
 * failure, and all describe a failure in *err. */
typedef struct {
    tc_streams *streams;
    tc_snapshot *snapshot;
    tc_definition_set *definitions;
    tc_context context;
    tc_error *err;
    tc_arena arena;
    tc_catalog catalog;
    struct tc_kept *kept;
    tc_stream_input *stream_input; /* of the query that is being bound; NULL refuses streams */
    unsigned depth;
    bool binds_for_reuse;          /* stream/commit/plan_cache.c */
    struct tc_column_watch *watch; /* for its binders; usually NULL */
} tc_bind_context;

/* The snapshot must outlive it. Release it also after a failure. */
TC_MUST_CHECK tc_status tc_bind_context_init(tc_bind_context *binding, tc_streams *streams,
                                             tc_snapshot *snapshot, const tc_context *context,
                                             tc_error *err);
/* Accepts a zeroed one. */
void tc_bind_context_release(tc_bind_context *binding);

static inline tc_expr_maker tc_bind_context_maker(tc_bind_context *binding)
{
    return (tc_expr_maker){&binding->context, &binding->arena, binding->err, 0};
}

#define tc_bind_context_array(binding, count, type) \
    ((type *)tc_arena_alloc(&(binding)->arena, count, sizeof(type), (binding)->err))

tc_binder tc_bind_context_binder(tc_bind_context *binding);
/* *out is NULL if there is no such table. */
TC_MUST_CHECK tc_status tc_bind_context_table(tc_bind_context *binding, const char *name,
                                              tc_stored_table **out);
/* The columns of the stream or table of that name; *out is NULL if there is none. */
TC_MUST_CHECK tc_status tc_bind_context_target(tc_bind_context *binding, const char *name,
                                               const tc_schema **out, bool *is_stream);
/* A scan of the table with that id, or while binding for reuse a slot for one. */
const tc_plan *tc_bind_context_scan(tc_bind_context *binding, uint64_t id);
/* The present time less some microseconds, as a TIMESTAMPTZ or as a BIGINT of microseconds. */
const tc_expr *tc_bind_context_time_ago(tc_bind_context *binding, int64_t micros, tc_type type);

/* Copies in the context's arena. The second works as tc_columns_copy does. */
char *tc_bind_context_string(tc_bind_context *binding, const char *text);
const tc_schema *tc_bind_context_schema(tc_bind_context *binding, const tc_schema *schema,
                                        bool adds_arrival);

/* Adds a copy of the name, unless the set has it. */
TC_MUST_CHECK tc_status tc_bind_context_note(tc_bind_context *binding, tc_name_set *set,
                                             const char *name);

/* An empty spool that the bind context owns. */
tc_spool *tc_bind_context_spool(tc_bind_context *binding, const tc_schema *schema);
/* Optimizes and runs a plan, into a sealed spool. Accepts NULL. */
tc_spool *tc_bind_context_run(tc_bind_context *binding, const tc_plan *plan);
/* Takes ownership of the table, also on failure. */
TC_MUST_CHECK tc_status tc_bind_context_keep_table(tc_bind_context *binding,
                                                   tc_stored_table *table);

/* For a stream or a transform that a query tries to read. Gives TC_ERR_QUERY. */
tc_status tc_refuse_reading(const char *name, tc_live_kind kind, tc_error *err);
