#include "session/ingest/repeats.h"

#include "data/batch/key_table.h"
#include "store/keys/key_proof.h"

/* Keys are numbered as they first come, so a row moves only towards the front. */
static void merge_column(const tc_vector *column, const uint32_t *ids, size_t rows)
{
    const size_t width = tc_type_of(column->type)->width;
    for (size_t row = 0, known = 0; row < rows; row++) {
        const bool is_first = ids[row] == known;
        known += is_first;
        if (!is_first && column->nulls[row])
            continue;
        memmove(tc_vector_at(column, ids[row]), tc_vector_at(column, row), width);
        column->nulls[ids[row]] = column->nulls[row];
    }
}

static tc_status merge(const tc_table_definition *table, const tc_batch *keys, tc_arena *arena,
                       tc_batch *rows, tc_error *err)
{
    tc_schema columns;
    tc_key_table *numbers;
    uint32_t *ids = tc_arena_alloc(arena, rows->rows, sizeof *ids, err);
    if (!ids)
        return TC_ERR_MEMORY;
    TC_TRY(tc_schema_pick(&table->schema, table->keys->columns, keys->width, arena, &columns, err));
    TC_TRY(tc_key_table_create(arena->memory, &columns, &numbers, err));
    const tc_status status = tc_key_table_add(numbers, keys, ids, err);
    for (size_t i = 0; status == TC_OK && i < rows->width; i++)
        merge_column(&rows->columns[i], ids, rows->rows);
    rows->rows = tc_key_table_keys(numbers)->rows;
    tc_key_table_destroy(numbers);
    return status;
}

static tc_status merge_if_needed(const tc_table_definition *table, tc_arena *arena, tc_batch *rows,
                                 tc_error *err)
{
    const tc_unique_key *key = table->keys;
    const tc_batch keys = {rows->rows, key->count,
                           tc_arena_alloc(arena, key->count, sizeof(tc_vector), err)};
    uint64_t *hashes = tc_arena_alloc(arena, rows->rows, sizeof *hashes, err);
    bool are_distinct;
    if (!keys.columns || !hashes)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < key->count; i++)
        keys.columns[i] = rows->columns[key->columns[i]];
    tc_keys_hash(&keys, 0, keys.rows, hashes);
    TC_TRY(tc_hashes_are_distinct(arena->memory, hashes, keys.rows, &are_distinct, err));
    return are_distinct ? TC_OK : merge(table, &keys, arena, rows, err);
}

tc_status tc_merge_repeats(tc_memory *memory, const tc_table_definition *table, tc_batch *rows,
                           tc_error *err)
{
    tc_arena arena = {.memory = memory};
    const tc_status status = merge_if_needed(table, &arena, rows, err);
    tc_arena_release(&arena);
    return status;
}
