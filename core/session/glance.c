#include "session/glance.h"

#include <strings.h>

#include "base/names.h"
#include "data/calendar.h"
#include "session/store.h"
#include "stream/backlog.h"
#include "stream/definitions_table.h"
#include "stream/expiry.h"
#include "stream/rows_table.h"
#include "stream/view_rows.h"

/* While a table has a memtable, zone maps cannot answer its totals, which matters if it is large.
 * So a reader of a large table flushes the memtable, but only an old one, since each flush makes
 * segments. */
#define LARGE_TABLE_ROWS 1000000
#define LONGEST_WAIT_MICROS (60 * TC_MICROS_PER_SECOND)

typedef struct tc_sighting {
    struct tc_sighting *next;
    bool wants_segments;
    tc_scene scene;

    bool is_defined; /* in the WAL state; otherwise it may be a table */
    tc_live_kind kind;
    const tc_schema *columns; /* of a stream or a transform */
    tc_view_copy view;
    tc_spool *backlog; /* may be NULL */
    char name[];
} sighting;

void tc_glance_release(tc_glance *glance)
{
    while (glance->sightings) {
        sighting *ended = glance->sightings;
        glance->sightings = ended->next;
        tc_scene_release(&ended->scene);
        tc_free(ended);
    }
    *glance = (tc_glance){0};
}

static tc_status copy(tc_store *store, sighting *self, tc_error *err)
{
    tc_scene *scene = &self->scene;
    const tc_live_definition *named = tc_hub_find(store->hub, self->name);
    const tc_backlog *backlog = tc_hub_find_backlog(store->hub, self->name);
    tc_scene_release(scene);
    tc_scene_init(scene, store->hub, store->database, store->context, err);
    self->backlog = NULL;
    if (!(self->is_defined = named != NULL))
        return !backlog || (self->backlog = tc_scene_copy_backlog(scene, backlog, 0)) ? TC_OK
                                                                                      : err->status;
    self->kind = (tc_live_kind)named->stored->kind;
    if (self->kind == TC_LIVE_VIEW)
        return tc_view_copy_make(scene, named, &self->view);
    self->columns = tc_scene_schema(scene, &named->columns, self->kind == TC_LIVE_STREAM);
    return self->columns ? TC_OK : TC_ERR_MEMORY;
}

static bool must_move(const tc_store *store, const sighting *self)
{
    return self->wants_segments && tc_hub_is_writable(store->hub) &&
           tc_hub_find_backlog(store->hub, self->name);
}

static tc_status renew_inside(tc_store *store, tc_error *err)
{
    for (const sighting *at = store->glance.sightings; at; at = at->next)
        if (must_move(store, at))
            TC_TRY(tc_backlogs_move(store->hub, store->context, store->database, err));
    TC_TRY(tc_store_renew_snapshot(store, err));
    for (sighting *at = store->glance.sightings; at; at = at->next)
        TC_TRY(copy(store, at, err));
    store->glance.version = store->hub->version;
    return TC_OK;
}

tc_status tc_glance_renew(tc_store *store, tc_error *err)
{
    store->glance.is_outdated = false;
    TC_TRY(tc_hub_enter(store->hub, store->context, store->database, err));
    return tc_hub_leave(store->hub, renew_inside(store, err), err);
}

static tc_status start_again(tc_store *store, tc_error *err)
{
    store->glance.is_outdated = true;
    return tc_fail(err, TC_ERR_IO, "the database changed while the statement was being prepared");
}

static tc_status look_inside(tc_store *store, sighting *added, tc_error *err)
{
    const tc_hub *hub = store->hub;
    const tc_live_definition *named = tc_hub_find(hub, added->name);
    const tc_backlog *backlog = tc_hub_find_backlog(hub, added->name);
    const uint64_t version = named ? named->version : backlog ? backlog->version : 0;
    if (!added->next)
        store->glance.version = hub->version;
    if (backlog && store->context->now - backlog->started > LONGEST_WAIT_MICROS) {
        const tc_stored_table *table;
        TC_TRY(tc_store_find(store, added->name, &table, err));
        added->wants_segments |= table && tc_stored_table_rows(table) >= LARGE_TABLE_ROWS;
    }
    if (version > store->glance.version || must_move(store, added))
        return start_again(store, err);
    if (store->snapshot && hub->version > 0) {
        int64_t generation;
        TC_TRY(tc_database_generation(store->database, store->context, &generation, err));
        if (generation != tc_snapshot_generation(store->snapshot))
            return start_again(store, err);
    }
    return copy(store, added, err);
}

static tc_status look(tc_store *store, const char *name, bool wants_segments, sighting **out,
                      tc_error *err)
{
    sighting *found = store->glance.sightings;
    while (found && !tc_names_match(found->name, name))
        found = found->next;
    if ((*out = found)) {
        const bool is_new_wish = wants_segments && !found->wants_segments;
        found->wants_segments |= wants_segments;
        return is_new_wish && found->backlog ? start_again(store, err) : TC_OK;
    }
    const size_t size = strlen(name) + 1;
    if (!(*out = found = tc_alloc_zeroed(store->context->memory, 1, sizeof *found + size, err)))
        return TC_ERR_MEMORY;
    memcpy(found->name, name, size);
    found->wants_segments = wants_segments;
    found->next = store->glance.sightings;
    store->glance.sightings = found;
    TC_TRY(tc_hub_enter_and_expire(store->hub, store->context, store->database, err));
    return tc_hub_leave(store->hub, look_inside(store, found, err), err);
}

tc_status tc_glance_at_segments(tc_store *store, const char *table, tc_error *err)
{
    sighting *found;
    TC_TRY(look(store, table, true, &found, err));
    return found->is_defined ? tc_fail(err, TC_ERR_QUERY, "\"%s\" is a %s, not a stored table",
                                       table, tc_live_kind_name(found->kind))
                             : TC_OK;
}

static tc_status list_definitions(tc_store *store, tc_binder *binder, const tc_syntax *name,
                                  const tc_plan **out)
{
    TC_TRY(tc_hub_enter(store->hub, store->context, store->database, binder->err));
    *out = tc_bind_definitions_table(binder, store->hub, name);
    return tc_hub_leave(store->hub, *out ? TC_OK : binder->err->status, binder->err);
}

static tc_status refuse_output(tc_store *store, tc_error *err)
{
    store->glance.met_stream = true;
    tc_error_set(err, TC_ERR_QUERY, "output_of is a stream, which keeps no rows to select");
    tc_error_hint(err, "CREATE VIEW ... AS SELECT ... FROM output_of(...) keeps what arrives");
    return TC_ERR_QUERY;
}

tc_status tc_glance_bind(tc_store *store, bool wants_segments, tc_binder *binder,
                         const tc_syntax *relation, const tc_plan **out)
{
    const tc_expr_maker maker = tc_maker_at(binder, relation);
    const bool only_describes = store->glance.only_describes;
    tc_error *err = binder->err;
    sighting *found;
    if (relation->kind == TC_SYNTAX_CALL)
        return strcasecmp(relation->text, "output_of") == 0 ? refuse_output(store, err) : TC_OK;
    if (relation->qualifier && strcasecmp(relation->qualifier, "pipelinedb") == 0)
        return list_definitions(store, binder, relation, out);
    if (relation->qualifier)
        return TC_OK;
    TC_TRY(look(store, relation->text, wants_segments && !only_describes, &found, err));
    if (found->is_defined && found->kind == TC_LIVE_VIEW) {
        *out = tc_view_copy_bind(binder, &found->view);
    } else if (found->is_defined && only_describes) {
        *out = tc_plan_scan_stream(maker, found->name, *found->columns, NULL);
    } else if (found->is_defined) {
        store->glance.met_stream = found->kind == TC_LIVE_STREAM;
        return tc_refuse_reading(found->name, found->kind, err);
    } else {
        const tc_stored_table *table = NULL;
        if (found->backlog && !only_describes)
            TC_TRY(tc_store_find(store, found->name, &table, err));
        if (!table)
            return TC_OK;
        *out = tc_plan_scan_with_backlog(maker, &table->table, found->backlog);
    }
    return *out ? TC_OK : err->status;
}
