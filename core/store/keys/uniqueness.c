/* Keys have no index: the table's order and its zone maps do that job. Rows that arrive in time
 * order lie above the greatest time of nearly every segment, so checking them reads next to
 * nothing.
 *
 * Rows for the memtable are few, and are checked under the WAL lock. Loads and new keys are first
 * checked on a snapshot, without any lock. Under the lock a load is compared only with the rows
 * that were committed since, and a new key is checked again only if the table has changed.
 *
 * That rests on ranks: a key that was committed after generation g is in the memtable, or in a
 * segment whose rank is above g, however it was flushed, compacted or rewritten. An UPDATE of a
 * key's column must therefore insert its rows anew, and never patch them in place. */
#include "store/keys/uniqueness.h"

#include "store/keys/duplicates.h"
#include "store/keys/key_proof.h"
#include "store/keys/key_set.h"

/* The check of one key. */
typedef struct {
    int64_t committed; /* segments of a higher rank are the transaction's own */
    const tc_keys_checked *checked;
    bool is_new;
} key_check;

static tc_segment_role role_of(const void *job, const tc_segment_entry *segment)
{
    const key_check *self = job;
    if (self->is_new || (!segment->data && segment->rank > self->committed))
        return TC_SEGMENT_SUSPECT;
    return !self->checked->is_set || segment->data || segment->rank > self->checked->generation
               ? TC_SEGMENT_TRUSTED
               : TC_SEGMENT_IGNORED;
}

static bool has_key(const tc_table_definition *old, const tc_table_definition *table,
                    const tc_unique_key *key)
{
    for (size_t k = 0; k < old->key_count; k++) {
        const tc_unique_key *known = &old->keys[k];
        bool is_same =
            known->count == key->count && known->nulls_not_distinct == key->nulls_not_distinct;
        for (size_t i = 0; is_same && i < key->count; i++)
            is_same = tc_definition_column(old, known->columns[i]).id ==
                      tc_definition_column(table, key->columns[i]).id;
        if (is_same)
            return true;
    }
    return false;
}

typedef struct {
    tc_context *context;
    tc_write_txn *txn;
    const tc_version *before;
    tc_snapshot *after;
    const tc_keys_checked *checked;
    tc_arena arena;
    tc_stored_table *loaded; /* owned; the transaction's loads into the table at hand */
} txn_check;

/* The loaded segments that are still live, and those that they may overlap. */
static tc_status select_near_loads(txn_check *self, const tc_stored_table *table,
                                   const tc_unique_key *key, tc_segment_list *out, tc_error *err)
{
    tc_key_range range;
    *out = (tc_segment_list){0};
    TC_TRY(tc_key_range_init(&range, &table->table.schema, key, &self->arena, err));
    for (size_t i = 0; i < self->loaded->listed.count; i++)
        tc_key_range_add_segment(&range, self->loaded->listed.items[i]);
    return tc_key_range_is_empty(&range)
               ? TC_OK
               : tc_stored_table_select(table, &range.condition, &self->arena, out, err);
}

static tc_status check_table(txn_check *self, const tc_table_version *version, tc_error *err)
{
    const tc_table_version *old = tc_version_table(self->before, version->id);
    tc_stored_table *table;
    if (self->checked->is_set && (!old || old->changed <= self->checked->generation))
        return TC_OK;
    TC_TRY(tc_snapshot_table_by_id(self->after, version->id, &table, err));
    TC_TRY(tc_write_txn_open_loaded(self->txn, version, &self->loaded, err));
    for (size_t i = 0; i < table->definition.key_count; i++) {
        const tc_unique_key *key = &table->definition.keys[i];
        const key_check check = {self->before->generation, self->checked,
                                 !old ||
                                     !has_key(&old->shared->definition, &table->definition, key)};
        tc_duplicate_search search = {.role_of = role_of,
                                      .self = &check,
                                      .suspects_agree = self->checked->is_set && !check.is_new};
        TC_TRY(check.is_new
                   ? tc_stored_table_select(table, NULL, &self->arena, &search.segments, err)
                   : select_near_loads(self, table, key, &search.segments, err));
        TC_TRY(tc_refuse_duplicates(self->context, table, key, search, err));
    }
    return TC_OK;
}

static bool loads_keys(const tc_write_txn *txn, const tc_version *version)
{
    for (size_t i = 0; i < version->table_count; i++)
        if (version->tables[i]->shared->definition.key_count > 0 &&
            tc_write_txn_effects(txn, version->tables[i]->id) & TC_TXN_LOADS)
            return true;
    return false;
}

tc_status tc_check_keys(tc_context *context, const tc_snapshot *before, tc_write_txn *txn,
                        tc_keys_checked *checked, tc_error *err)
{
    txn_check self = {context, txn, tc_snapshot_version(before), .checked = checked,
                      .arena.memory = context->memory};
    checked->is_set &= checked->schema == self.before->schema;
    if (tc_write_txn_defines_keys(txn) || loads_keys(txn, self.before))
        TC_TRY(tc_write_txn_overlay(txn, before, &self.after, err));
    const tc_version *after = self.after ? tc_snapshot_version(self.after) : NULL;
    tc_status status = TC_OK;
    for (size_t i = 0; after && status == TC_OK && i < after->table_count; i++) {
        const tc_table_version *table = after->tables[i];
        if (table->shared->definition.key_count > 0 && tc_write_txn_touches(txn, table->id))
            status = check_table(&self, table, err);
        tc_stored_table_destroy(self.loaded);
        self.loaded = NULL;
    }
    tc_snapshot_release(self.after);
    tc_arena_release(&self.arena);
    *checked = (tc_keys_checked){status == TC_OK, self.before->generation, self.before->schema};
    return status;
}

/* Values are numbered as they come, so one whose number is not above all earlier ones is a
 * repeat. */
static tc_status add_distinct(void *state, const tc_batch *rows, tc_error *err)
{
    tc_key_set *set = state;
    uint32_t ids[TC_PAGE_ROWS];
    for (size_t first = 0; first < rows->rows; first += TC_PAGE_ROWS) {
        const tc_batch keys =
            tc_key_set_view(set, rows, first, TC_MIN(TC_PAGE_ROWS, rows->rows - first));
        size_t known = tc_key_set_count(set);
        TC_TRY(tc_key_set_add(set, &keys, ids, err));
        for (size_t i = 0; i < keys.rows; i++) {
            if (ids[i] < known)
                return tc_key_set_refuse(set, ids[i], err);
            if (ids[i] != TC_NO_KEY)
                known = ids[i] + 1;
        }
    }
    return TC_OK;
}

static tc_status refuse_match(void *set, tc_key_reader *reader, const uint32_t *ids, tc_error *err)
{
    (void)reader;
    while (*ids == TC_NO_KEY)
        ids++;
    return tc_key_set_refuse(set, *ids, err);
}

tc_status tc_check_keys_of_rows(tc_context *context, tc_snapshot *snapshot, uint64_t id,
                                const tc_rows *rows, tc_error *err)
{
    tc_stored_table *table;
    TC_TRY(tc_snapshot_table_by_id(snapshot, id, &table, err));
    /* Otherwise the table cannot take the rows at all. */
    bool fits = table && rows->schema->count == table->table.schema.count;
    for (size_t i = 0; fits && i < rows->schema->count; i++)
        fits = tc_type_equal(rows->schema->fields[i].type, table->table.schema.fields[i].type);
    for (size_t i = 0; fits && i < table->definition.key_count; i++) {
        const tc_unique_key *key = &table->definition.keys[i];
        tc_key_set *set;
        bool is_proven;
        TC_TRY(tc_prove_keys_new(context, table, key, rows, &is_proven, err));
        if (is_proven)
            continue;
        TC_TRY(tc_key_set_create(context, table, key, &set, err));
        tc_status status = tc_rows_visit(context, rows, add_distinct, set, err);
        if (status == TC_OK)
            status = tc_key_set_probe(set, NULL, refuse_match, set, err);
        tc_key_set_destroy(set);
        TC_TRY(status);
    }
    return TC_OK;
}
