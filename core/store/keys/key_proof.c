#include "store/keys/key_proof.h"

#include "data/batch/key_table.h"
#include "store/keys/key_range.h"

tc_status tc_hashes_are_distinct(tc_memory *memory, const uint64_t *hashes, size_t count, bool *out,
                                 tc_error *err)
{
    size_t size = 1;
    while (size < 3 * count)
        size *= 2;
    uint64_t *slots = tc_alloc_zeroed(memory, size, sizeof *slots, err);
    if (!slots)
        return TC_ERR_MEMORY;
    *out = true;
    for (size_t i = 0; *out && i < count; i++) {
        const uint64_t hash = hashes[i] | 1;
        size_t at = (hash >> 32) & (size - 1);
        while (slots[at] != 0 && slots[at] != hash)
            at = (at + 1) & (size - 1);
        *out = slots[at] == 0;
        slots[at] = hash;
    }
    tc_free(slots);
    return TC_OK;
}

typedef struct {
    tc_arena arena;
    tc_key_range range;
    tc_batch keys;
    uint64_t *hashes;
    size_t count, capacity;
} proof;

static void view_keys(proof *self, const tc_batch *rows)
{
    self->keys.rows = rows->rows;
    for (size_t i = 0; i < self->keys.width; i++)
        self->keys.columns[i] = rows->columns[self->range.key->columns[i]];
}

static tc_status take_rows(void *state, const tc_batch *rows, tc_error *err)
{
    proof *self = state;
    view_keys(self, rows);
    tc_key_range_add_keys(&self->range, &self->keys);
    TC_TRY(tc_grow(self->arena.memory, &self->hashes, &self->capacity, self->count + rows->rows,
                   sizeof *self->hashes, err));
    tc_keys_hash(&self->keys, 0, rows->rows, self->hashes + self->count);
    self->count += rows->rows;
    return TC_OK;
}

static tc_status prove(proof *self, tc_context *context, const tc_stored_table *table,
                       const tc_rows *rows, bool *is_proven, tc_error *err)
{
    const tc_unique_key *key = self->range.key;
    tc_segment_list near;
    bool has_bounds = false;
    for (size_t i = 0; i < key->count; i++) {
        const bool is_cheap = tc_type_holds_int64(rows->schema->fields[key->columns[i]].type);
        self->range.columns[i].is_unbounded = !is_cheap;
        has_bounds |= is_cheap;
    }
    if (!has_bounds)
        return TC_OK;
    self->keys =
        (tc_batch){0, key->count, tc_arena_alloc(&self->arena, key->count, sizeof(tc_vector), err)};
    if (!self->keys.columns)
        return TC_ERR_MEMORY;
    TC_TRY(tc_rows_visit(context, rows, take_rows, self, err));
    if (tc_key_range_is_empty(&self->range))
        return TC_OK;
    TC_TRY(tc_stored_table_select(table, &self->range.condition, &self->arena, &near, err));
    return near.count > 0
               ? TC_OK
               : tc_hashes_are_distinct(context->memory, self->hashes, self->count, is_proven, err);
}

tc_status tc_prove_keys_new(tc_context *context, const tc_stored_table *table,
                            const tc_unique_key *key, const tc_rows *rows, bool *is_proven,
                            tc_error *err)
{
    proof self = {.arena.memory = context->memory};
    *is_proven = false;
    tc_status status = tc_key_range_init(&self.range, &table->table.schema, key, &self.arena, err);
    if (status == TC_OK)
        status = prove(&self, context, table, rows, is_proven, err);
    tc_free(self.hashes);
    tc_arena_release(&self.arena);
    return status;
}
