#include "session/catalog/store.h"

#include "base/os/clock.h"
#include "session/maintenance/flush.h"
#include "session/transaction/write_set.h"
#include "store/stats/zone_listing.h"

/* A plan carries the memtable to the workers, and may have 16 MiB. While a flush is so far behind
 * that it might not fit, this process reads the table itself. */
#define MOST_SENT_BYTES ((uint64_t)12 << 20)

void tc_store_release(tc_store *store)
{
    tc_free(store->listings);
    tc_free((void *)store->earlier);
    if (!store->owns_database)
        return;
    tc_streams_close(store->streams);
    tc_database_close(store->database);
}

tc_status tc_store_begin_statement(tc_store *store, tc_error *err)
{
    if (store->snapshot)
        return TC_OK;
    return store->write_set
               ? tc_write_set_snapshot(store, !store->only_inserts, &store->snapshot, err)
               : tc_snapshot_take(store->database, store->context, &store->snapshot, err);
}

tc_status tc_store_advance(tc_store *store, tc_error *err)
{
    tc_snapshot *next;
    TC_TRY(tc_grow(store->context->memory, (void *)&store->earlier, &store->earlier_capacity,
                   store->earlier_count + 1, sizeof(tc_snapshot *), err));
    TC_TRY(tc_write_set_overlay(store, &next, err));
    store->earlier[store->earlier_count++] = store->snapshot;
    store->snapshot = next;
    return TC_OK;
}

/* The statement's outcome stands, whatever this meets. */
static void collect_garbage(const tc_store *store)
{
    tc_context context = tc_context_apart(store->context);
    tc_error error;
    context.deadline = 0;
    if (tc_database_collect_garbage(store->database, &context, &error) != TC_OK)
        tc_context_notice(store->context, "unused files are left for later: %s", error.message);
}

void tc_store_release_snapshot(tc_store *store)
{
    tc_read_snapshot_release(&store->read_snapshot);
    while (store->listing_count > 0) {
        tc_table *listing = store->listings[--store->listing_count];
        listing->methods->destroy(listing);
    }
    tc_snapshot_release(store->snapshot);
    store->snapshot = NULL;
    while (store->earlier_count > 0)
        tc_snapshot_release(store->earlier[--store->earlier_count]);
    if (store->write_set)
        tc_write_set_rest(store->write_set);
}

/* A statement that ran out of time may have waited for a lock, which maintenance would need too. */
void tc_store_end_statement(tc_store *store)
{
    tc_error ended;
    tc_store_release_snapshot(store);
    if (store->write_set)
        return;
    if (store->has_changed && tc_context_check(store->context, &ended) == TC_OK) {
        if (store->frees_space)
            collect_garbage(store);
        if (!store->maintenance)
            tc_maintenance_step(store->database, store->context, store->loaded, tc_clock_wall());
    }
    store->has_changed = store->frees_space = false;
    store->loaded = (tc_loaded_rows){0};
}

tc_status tc_store_throttle(tc_store *store, const tc_table_version *table, tc_error *err)
{
    return tc_maintenance_throttle(store->maintenance, store->database, store->context,
                                   tc_snapshot_version(store->snapshot), table, err);
}

tc_status tc_store_continue_writing(tc_store *store, tc_error *err)
{
    if (store->write_set)
        return TC_OK;
    tc_store_end_statement(store);
    TC_TRY(tc_store_begin_statement(store, err));
    return tc_store_throttle(store, NULL, err);
}

/* A table without ORDER BY keeps the order of loading, so its earlier rows are flushed first. */
tc_status tc_store_prepare_loads(tc_store *store, const tc_write_txn *txn, tc_error *err)
{
    const tc_version *version = store->snapshot ? tc_snapshot_version(store->snapshot) : NULL;
    for (size_t i = 0; version && i < version->table_count; i++) {
        const tc_table_version *table = version->tables[i];
        if (!(tc_write_txn_effects(txn, table->id) & TC_TXN_LOADS))
            continue;
        store->loaded = (tc_loaded_rows){table->id, tc_write_txn_rows(txn)};
        if (table->memtable && table->shared->definition.order.count == 0)
            TC_TRY(tc_flush_table(store->database, store->context, table->id, true, err));
    }
    return TC_OK;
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
        const bool fits_plan =
            tc_memtable_size_of(table->memtable).encoded_bytes <= MOST_SENT_BYTES;
        table->table.reach = store->is_private || !fits_plan ? TC_REACH_PRIVATE : TC_REACH_SHARED;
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

tc_bounds_encoding tc_store_encoding(const tc_store *store)
{
    return store->disables_binary_zone_maps ? TC_BOUNDS_TEXT : TC_BOUNDS_BINARY;
}
