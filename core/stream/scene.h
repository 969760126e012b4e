/* The bind context of continuous queries. It resolves names to stored tables with their
 * memtables, to views and to streams, but to nothing that belongs to one session. Binding needs
 * the WAL lock. The plans last until the context is released, and may run after unlocking. */
#pragma once
#include "exec/spool.h"
#include "plan/binder.h"
#include "stream/hub.h"

typedef struct {
    char **names;
    size_t count;
} tc_name_set;

/* The input through which a continuous query gets its new rows. The caller sets the first two
 * members, and binding fills in the rest. */
typedef struct {
    bool follows;        /* its first MOST_RECENT is the source, and not a table to join */
    const tc_plan *rows; /* if NULL, becomes a scan that has their columns but cannot be run */

    const char *source;    /* NULL if the query has none */
    const tc_syntax *tail; /* the call of MOST_RECENT */
    tc_name_set reads, calls;
} tc_inlet;

/* Its address must stay fixed. As in the binder, functions that return a pointer return NULL on
 * failure, and all describe a failure in *err. */
typedef struct {
    tc_hub *hub;
    tc_database *database; /* may be NULL */
    tc_context context;
    tc_error *err;
    tc_arena arena;
    tc_catalog catalog;
    tc_snapshot *snapshot; /* from when it is first needed */
    struct tc_kept *kept;
    tc_inlet *inlet; /* of the query that is being bound; NULL refuses streams */
    unsigned depth;
} tc_scene;

void tc_scene_init(tc_scene *scene, tc_hub *hub, tc_database *database, const tc_context *context,
                   tc_error *err);
/* Accepts a zeroed one. */
void tc_scene_release(tc_scene *scene);

static inline tc_expr_maker tc_scene_maker(tc_scene *scene)
{
    return (tc_expr_maker){&scene->context, &scene->arena, scene->err, 0};
}

#define tc_scene_array(scene, count, type) \
    ((type *)tc_arena_alloc(&(scene)->arena, count, sizeof(type), (scene)->err))

/* The binder finds SQL functions only after tc_bind_context_take_snapshot. */
tc_binder tc_scene_binder(tc_scene *scene);
TC_MUST_CHECK tc_status tc_scene_take_snapshot(tc_scene *scene);
/* *out is NULL if there is no such table. It has only the segments, not the memtable. */
TC_MUST_CHECK tc_status tc_scene_table(tc_scene *scene, const char *name, tc_stored_table **out);

/* Copies that stay valid after unlocking. The second works as tc_columns_copy does. */
char *tc_scene_string(tc_scene *scene, const char *text);
const tc_schema *tc_scene_schema(tc_scene *scene, const tc_schema *schema, bool adds_arrival);

/* Adds a copy of the name, unless the set has it. */
TC_MUST_CHECK tc_status tc_scene_note(tc_scene *scene, tc_name_set *set, const char *name);

/* An empty spool that the bind context owns. */
tc_spool *tc_scene_spool(tc_scene *scene, const tc_schema *schema);
/* Optimizes and runs a plan, into a sealed spool. Accepts NULL. */
tc_spool *tc_scene_run(tc_scene *scene, const tc_plan *plan);
/* A sealed spool with a memtable's rows from `first` on. */
tc_spool *tc_scene_copy_backlog(tc_scene *scene, const tc_backlog *backlog, size_t first);
/* Takes ownership of the table, also on failure. */
TC_MUST_CHECK tc_status tc_scene_keep_table(tc_scene *scene, tc_stored_table *table);

/* The table's rows, then those of the spool, which may be NULL. */
const tc_plan *tc_plan_scan_with_backlog(tc_expr_maker maker, const tc_table *table,
                                         tc_spool *backlog);
/* For a stream or a transform that a query tries to read. Gives TC_ERR_QUERY. */
tc_status tc_refuse_reading(const char *name, tc_live_kind kind, tc_error *err);
