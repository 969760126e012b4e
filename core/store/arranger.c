/* An order such as (device, time) usually has few keys, and each key's rows arrive in time order.
 * Then only the keys are sorted, and a counting sort groups the rows by key. */
#include "store/arranger.h"

#include "store/counting_sort.h"

#define ROWS_PER_KEY 8
#define KEYING_ROWS 4096

struct tc_arranger {
    tc_memory *memory;
    tc_ordering order;
    tc_builder joined, sorted;
    tc_order_scratch scratch;
    tc_key_table *keys; /* of all but the order's last column; NULL if that cannot work */
    tc_ordering key_order;
    tc_batch key_view, row_view;
    uint32_t *ids, *picks, *ends;
    size_t capacity; /* of those three */
    tc_arena arena;
};

static tc_status prepare_keys(tc_arranger *arranger, const tc_schema *schema, tc_error *err)
{
    const size_t count = arranger->order.count - 1;
    tc_field *fields = tc_arena_alloc(&arranger->arena, count, sizeof *fields, err);
    tc_sort_key *keys = tc_arena_alloc(&arranger->arena, count, sizeof *keys, err);
    tc_vector *views = tc_arena_alloc(&arranger->arena, count + schema->count, sizeof *views, err);
    if (!fields || !keys || !views)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = arranger->order.keys[i];
        fields[i] = schema->fields[keys[i].column];
        keys[i].column = i;
        /* A key table has one zero, but the order has two. */
        if (tc_type_of(fields[i].type)->family == TC_FAMILY_FLOAT)
            return TC_OK;
    }
    arranger->key_order = (tc_ordering){count, keys};
    arranger->key_view = (tc_batch){0, count, views};
    arranger->row_view = (tc_batch){0, schema->count, views + count};
    return tc_key_table_create(arranger->memory, &(tc_schema){count, fields}, &arranger->keys, err);
}

tc_status tc_arranger_create(tc_memory *memory, const tc_table_definition *definition,
                             tc_arranger **out, tc_error *err)
{
    tc_arranger *arranger = *out = tc_alloc(memory, 1, sizeof *arranger, err);
    if (!arranger)
        return TC_ERR_MEMORY;
    *arranger =
        (tc_arranger){memory, definition->order, .scratch.memory = memory, .arena.memory = memory};
    tc_status status = tc_builder_init(&arranger->joined, memory, &definition->schema, err);
    if (status == TC_OK)
        status = tc_builder_init(&arranger->sorted, memory, &definition->schema, err);
    if (status == TC_OK && definition->order.count > 1)
        status = prepare_keys(arranger, &definition->schema, err);
    if (status != TC_OK) {
        tc_arranger_destroy(arranger);
        *out = NULL;
    }
    return status;
}

void tc_arranger_destroy(tc_arranger *arranger)
{
    if (!arranger)
        return;
    tc_builder_release(&arranger->joined);
    tc_builder_release(&arranger->sorted);
    tc_order_scratch_release(&arranger->scratch);
    tc_key_table_destroy(arranger->keys);
    tc_free(arranger->ids);
    tc_arena_release(&arranger->arena);
    tc_free(arranger);
}

/* Not tc_builder_append, which would copy the long strings once more. */
static tc_status join(tc_builder *out, const tc_intake_run *run, size_t skipped, size_t count,
                      tc_error *err)
{
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, count, err));
    for (size_t row = 0, taken; row < count; row += taken, run++, skipped = 0) {
        taken = TC_MIN(run->count - skipped, count - row);
        for (size_t i = 0; i < out->batch.width; i++) {
            const tc_vector from = tc_vector_from(&run->rows->columns[i], run->first + skipped);
            memcpy(tc_vector_at(&out->batch.columns[i], row), from.values,
                   taken * tc_type_of(from.type)->width);
            if (from.nulls && memchr(from.nulls, 1, taken))
                memcpy(tc_builder_nulls(out, i) + row, from.nulls, taken);
        }
    }
    out->batch.rows = count;
    return TC_OK;
}

static tc_status reserve(tc_arranger *arranger, size_t rows, tc_error *err)
{
    if (rows <= arranger->capacity)
        return TC_OK;
    rows += rows / 8;
    tc_free(arranger->ids);
    arranger->capacity = 0;
    arranger->ids =
        tc_alloc(arranger->memory, 2 * rows + rows / ROWS_PER_KEY, sizeof(uint32_t), err);
    if (!arranger->ids)
        return TC_ERR_MEMORY;
    arranger->picks = arranger->ids + rows;
    arranger->ends = arranger->picks + rows;
    arranger->capacity = rows;
    return TC_OK;
}

/* Sets ids[row] to the rank of the row's key, unless there are too many: then *count is 0. */
static tc_status rank_keys(tc_arranger *arranger, size_t *count, tc_error *err)
{
    const tc_batch *rows = &arranger->joined.batch;
    tc_batch *view = &arranger->key_view;
    *count = 0;
    TC_TRY(reserve(arranger, rows->rows, err));
    tc_key_table_clear(arranger->keys);
    for (size_t first = 0; first < rows->rows; first += KEYING_ROWS) {
        view->rows = TC_MIN(KEYING_ROWS, rows->rows - first);
        for (size_t i = 0; i < view->width; i++)
            view->columns[i] =
                tc_vector_from(&rows->columns[arranger->order.keys[i].column], first);
        TC_TRY(tc_key_table_add(arranger->keys, view, arranger->ids + first, err));
        if (tc_key_table_keys(arranger->keys)->rows > rows->rows / ROWS_PER_KEY)
            return TC_OK;
    }
    const tc_batch *keys = tc_key_table_keys(arranger->keys);
    const uint32_t *order;
    uint32_t *ranks = arranger->ends;
    TC_TRY(tc_rows_order(arranger->key_order, keys, &arranger->scratch, &order, err));
    for (uint32_t rank = 0; rank < keys->rows; rank++)
        ranks[order[rank]] = rank;
    for (size_t row = 0; row < rows->rows; row++)
        arranger->ids[row] = ranks[arranger->ids[row]];
    *count = keys->rows;
    return TC_OK;
}

static tc_status deal_out(tc_arranger *arranger, size_t key_count, tc_error *err)
{
    const tc_batch *rows = &arranger->joined.batch;
    const tc_ordering last = {1, &arranger->order.keys[arranger->order.count - 1]};
    uint32_t *picks = arranger->picks, *spare = arranger->ids;
    tc_counting_sort(arranger->ids, key_count, NULL, rows->rows, arranger->ends, picks);
    TC_TRY(tc_builder_select(&arranger->sorted, rows, picks, rows->rows, err));

    bool is_ordered = true;
    for (size_t key = 0, first = 0; key < key_count; first = arranger->ends[key++]) {
        const size_t count = arranger->ends[key] - first;
        const uint32_t *order;
        tc_batch_slice(&arranger->sorted.batch, first, count, &arranger->row_view);
        if (tc_rows_are_ordered(last, &arranger->row_view))
            continue;
        is_ordered = false;
        TC_TRY(tc_rows_order(last, &arranger->row_view, &arranger->scratch, &order, err));
        tc_values_pick(picks + first, sizeof *picks, order, count, spare);
        memcpy(picks + first, spare, count * sizeof *picks);
    }
    return is_ordered ? TC_OK : tc_builder_select(&arranger->sorted, rows, picks, rows->rows, err);
}

tc_status tc_arrange(tc_arranger *arranger, const tc_intake_run *runs, size_t skipped, size_t count,
                     const tc_batch **out, tc_error *err)
{
    const tc_batch *rows = *out = &arranger->joined.batch;
    size_t key_count = 0;
    TC_TRY(join(&arranger->joined, runs, skipped, count, err));
    if (arranger->keys)
        TC_TRY(rank_keys(arranger, &key_count, err));
    if (key_count == 0 && tc_rows_are_ordered(arranger->order, rows))
        return TC_OK;
    *out = &arranger->sorted.batch;
    if (key_count > 0)
        return deal_out(arranger, key_count, err);
    const uint32_t *order;
    TC_TRY(tc_rows_order(arranger->order, rows, &arranger->scratch, &order, err));
    return tc_builder_select(&arranger->sorted, rows, order, count, err);
}
