#include "session/catalog/store.h"

#include "store/stats/zone_listing.h"
#include "stream/wal/wal_state.h"

void tc_store_release(tc_store *store)
{
    tc_free(store->listings);
    tc_arena_release(&store->last_insert.arena);
    if (store->owns_wal_state)
        tc_wal_state_close(store->wal_state);
    tc_database_close(store->database);
}

tc_status tc_store_begin_statement(tc_store *store, tc_error *err)
{
    return store->database && !store->snapshot
               ? tc_snapshot_take(store->database, store->context, &store->snapshot, err)
               : TC_OK;
}

/* Tidies up even after an interrupt. The statement's outcome stands, whatever that meets. */
static void collect_garbage(const tc_store *store)
{
    tc_context context = tc_context_apart(store->context);
    tc_error error;
    context.cancelled = NULL;
    context.deadline = 0;
    if (tc_database_collect_garbage(store->database, &context, &error) != TC_OK)
        tc_context_notice(store->context, "unused files are left for later: %s", error.message);
}

static void release_snapshot(tc_store *store)
{
    while (store->listing_count > 0) {
        tc_table *listing = store->listings[--store->listing_count];
        listing->methods->destroy(listing);
    }
    tc_snapshot_release(store->snapshot);
    store->snapshot = NULL;
}

tc_status tc_store_renew_snapshot(tc_store *store, tc_error *err)
{
    release_snapshot(store);
    return tc_store_begin_statement(store, err);
}

void tc_store_end_statement(tc_store *store)
{
    tc_read_snapshot_release(&store->read_snapshot);
    release_snapshot(store);
    if (store->has_changed)
        collect_garbage(store);
    store->has_changed = false;
}

tc_status tc_store_find(tc_store *store, const char *name, const tc_stored_table **out,
                        tc_error *err)
{
    tc_stored_table *table = NULL;
    if (store->snapshot)
        TC_TRY(tc_snapshot_table(store->snapshot, name, &table, err));
    if (table) {
        table->prunes = !store->disables_pruning;
        table->uses_statistics = !store->disables_page_statistics;
        table->table.reach = store->is_private ? TC_REACH_PRIVATE : TC_REACH_SHARED;
    }
    *out = table;
    return TC_OK;
}

tc_status tc_store_list_zone_maps(tc_store *store, const tc_stored_table *table,
                                  const tc_table **out, tc_error *err)
{
    tc_memory *memory = store->context->memory;
    TC_TRY(tc_grow(memory, &store->listings, &store->listing_capacity, store->listing_count + 1,
                   sizeof *store->listings, err));
    TC_TRY(tc_zone_listing_open(memory, table, &store->listings[store->listing_count], err));
    *out = store->listings[store->listing_count++];
    return TC_OK;
}

static tc_status list_stored(const tc_store *store, void (*offer)(void *to, const char *name),
                             void *to, tc_error *err)
{
    tc_snapshot *snapshot = store->snapshot;
    if (!snapshot && !store->database)
        return TC_OK;
    if (!snapshot)
        TC_TRY(tc_snapshot_take(store->database, store->context, &snapshot, err));
    for (size_t i = 0; tc_snapshot_name(snapshot, i); i++)
        offer(to, tc_snapshot_name(snapshot, i));
    const tc_declaration *declared;
    for (size_t i = 0; (declared = tc_snapshot_declaration(snapshot, i)); i++)
        if (declared->kind == TC_DECLARED_VIEW)
            offer(to, declared->name);
    if (snapshot != store->snapshot)
        tc_snapshot_release(snapshot);
    return TC_OK;
}

tc_status tc_store_list(const tc_store *store, void (*offer)(void *to, const char *name), void *to,
                        tc_error *err)
{
    TC_TRY(list_stored(store, offer, to, err));
    TC_TRY(tc_wal_state_lock(store->wal_state, store->context, store->database, err));
    tc_wal_state_list(store->wal_state, offer, to);
    tc_wal_state_unlock_no_sync(store->wal_state);
    return TC_OK;
}

tc_status tc_store_begin_write(tc_store *store, tc_write_txn **out, tc_error *err)
{
    if (!store->database)
        TC_TRY(tc_database_open(store->context, NULL, &store->database, err));
    store->has_changed = true;
    return tc_write_txn_begin(store->database, store->context,
                              store->disables_binary_zone_maps ? TC_BOUNDS_TEXT : TC_BOUNDS_BINARY,
                              out, err);
}

tc_status tc_store_end_write(tc_write_txn *txn, tc_status status, tc_error *err)
{
    if (status == TC_OK)
        status = tc_write_txn_commit(txn, err);
    tc_write_txn_destroy(txn);
    return status;
}
