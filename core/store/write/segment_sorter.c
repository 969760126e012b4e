/* An order such as (device, time) usually has few keys, and each key's rows arrive in time order.
 * Then only the keys are sorted, and a counting sort groups the rows by key. */
#include "store/write/segment_sorter.h"

#include "store/write/counting_sort.h"

#define ROWS_PER_KEY 8
#define KEYING_ROWS 4096

struct tc_segment_sorter {
    tc_memory *memory;
    tc_ordering order;
    tc_builder joined, sorted;
    tc_batch gathered; /* the joined rows, or those in a write buffer */
    tc_order_scratch scratch;
    tc_key_table *keys; /* of all but the order's last column; NULL if that cannot work */
    tc_ordering key_order;
    tc_batch key_view, row_view;
    uint32_t *ids, *picks, *ends;
    size_t capacity; /* of those three */
    tc_arena arena;
};

static tc_status prepare_keys(tc_segment_sorter *sorter, const tc_schema *schema, tc_error *err)
{
    const size_t count = sorter->order.count - 1;
    tc_field *fields = tc_arena_alloc(&sorter->arena, count, sizeof *fields, err);
    tc_sort_key *keys = tc_arena_alloc(&sorter->arena, count, sizeof *keys, err);
    tc_vector *views = tc_arena_alloc(&sorter->arena, count + schema->count, sizeof *views, err);
    if (!fields || !keys || !views)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = sorter->order.keys[i];
        fields[i] = schema->fields[keys[i].column];
        keys[i].column = i;
        /* A key table has one zero, but the order has two. */
        if (tc_type_of(fields[i].type)->family == TC_FAMILY_FLOAT)
            return TC_OK;
    }
    sorter->key_order = (tc_ordering){count, keys};
    sorter->key_view = (tc_batch){0, count, views};
    sorter->row_view = (tc_batch){0, schema->count, views + count};
    return tc_key_table_create(sorter->memory, &(tc_schema){count, fields}, &sorter->keys, err);
}

tc_status tc_segment_sorter_create(tc_memory *memory, const tc_table_definition *definition,
                                   tc_segment_sorter **out, tc_error *err)
{
    tc_segment_sorter *sorter = *out = tc_alloc(memory, 1, sizeof *sorter, err);
    if (!sorter)
        return TC_ERR_MEMORY;
    *sorter = (tc_segment_sorter){memory, definition->order, .scratch.memory = memory,
                                  .arena.memory = memory};
    sorter->gathered.columns =
        tc_arena_alloc(&sorter->arena, definition->schema.count, sizeof(tc_vector), err);
    tc_status status = sorter->gathered.columns
                           ? tc_builder_init(&sorter->joined, memory, &definition->schema, err)
                           : TC_ERR_MEMORY;
    if (status == TC_OK)
        status = tc_builder_init(&sorter->sorted, memory, &definition->schema, err);
    if (status == TC_OK && definition->order.count > 1)
        status = prepare_keys(sorter, &definition->schema, err);
    if (status != TC_OK) {
        tc_segment_sorter_destroy(sorter);
        *out = NULL;
    }
    return status;
}

void tc_segment_sorter_destroy(tc_segment_sorter *sorter)
{
    if (!sorter)
        return;
    tc_builder_release(&sorter->joined);
    tc_builder_release(&sorter->sorted);
    tc_order_scratch_release(&sorter->scratch);
    tc_key_table_destroy(sorter->keys);
    tc_free(sorter->ids);
    tc_arena_release(&sorter->arena);
    tc_free(sorter);
}

/* Not tc_builder_append, which would copy the long strings once more. */
static tc_status join(tc_builder *out, const tc_write_buffer_run *run, size_t skipped, size_t count,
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

static bool lie_together(const tc_write_buffer_run *run, size_t rows)
{
    for (; rows > run->count; rows -= run->count, run++)
        if (run[1].rows != run->rows || run[1].first != run->first + run->count)
            return false;
    return true;
}

tc_status tc_segment_gather(tc_segment_sorter *sorter, const tc_write_buffer_run *runs,
                            size_t skipped, size_t count, const tc_batch **out, tc_error *err)
{
    tc_batch *rows = &sorter->gathered;
    *out = rows;
    if (!lie_together(runs, skipped + count)) {
        TC_TRY(join(&sorter->joined, runs, skipped, count, err));
        tc_batch_slice(&sorter->joined.batch, 0, count, rows);
        return TC_OK;
    }
    tc_batch_slice(runs->rows, runs->first + skipped, count, rows);
    for (tc_vector *column = rows->columns; column < rows->columns + rows->width; column++)
        if (column->nulls && !memchr(column->nulls, 1, count))
            column->nulls = NULL;
    return TC_OK;
}

static tc_status reserve(tc_segment_sorter *sorter, size_t rows, tc_error *err)
{
    if (rows <= sorter->capacity)
        return TC_OK;
    rows += rows / 8;
    tc_free(sorter->ids);
    sorter->capacity = 0;
    sorter->ids = tc_alloc(sorter->memory, 2 * rows + rows / ROWS_PER_KEY, sizeof(uint32_t), err);
    if (!sorter->ids)
        return TC_ERR_MEMORY;
    sorter->picks = sorter->ids + rows;
    sorter->ends = sorter->picks + rows;
    sorter->capacity = rows;
    return TC_OK;
}

/* Sets ids[row] to the rank of the row's key, unless there are too many: then *count is 0. */
static tc_status rank_keys(tc_segment_sorter *sorter, size_t *count, tc_error *err)
{
    const tc_batch *rows = &sorter->gathered;
    tc_batch *view = &sorter->key_view;
    *count = 0;
    TC_TRY(reserve(sorter, rows->rows, err));
    tc_key_table_clear(sorter->keys);
    for (size_t first = 0; first < rows->rows; first += KEYING_ROWS) {
        view->rows = TC_MIN(KEYING_ROWS, rows->rows - first);
        for (size_t i = 0; i < view->width; i++)
            view->columns[i] = tc_vector_from(&rows->columns[sorter->order.keys[i].column], first);
        TC_TRY(tc_key_table_add(sorter->keys, view, sorter->ids + first, err));
        if (tc_key_table_keys(sorter->keys)->rows > rows->rows / ROWS_PER_KEY)
            return TC_OK;
    }
    const tc_batch *keys = tc_key_table_keys(sorter->keys);
    const uint32_t *order;
    uint32_t *ranks = sorter->ends;
    TC_TRY(tc_rows_order(sorter->key_order, keys, &sorter->scratch, &order, err));
    for (uint32_t rank = 0; rank < keys->rows; rank++)
        ranks[order[rank]] = rank;
    for (size_t row = 0; row < rows->rows; row++)
        sorter->ids[row] = ranks[sorter->ids[row]];
    *count = keys->rows;
    return TC_OK;
}

static tc_status deal_out(tc_segment_sorter *sorter, size_t key_count, tc_error *err)
{
    const tc_batch *rows = &sorter->gathered;
    const tc_ordering last = {1, &sorter->order.keys[sorter->order.count - 1]};
    uint32_t *picks = sorter->picks, *spare = sorter->ids;
    tc_counting_sort(sorter->ids, key_count, NULL, rows->rows, sorter->ends, picks);
    TC_TRY(tc_builder_select(&sorter->sorted, rows, picks, rows->rows, err));

    bool is_ordered = true;
    for (size_t key = 0, first = 0; key < key_count; first = sorter->ends[key++]) {
        const size_t count = sorter->ends[key] - first;
        const uint32_t *order;
        tc_batch_slice(&sorter->sorted.batch, first, count, &sorter->row_view);
        if (tc_rows_are_ordered(last, &sorter->row_view))
            continue;
        is_ordered = false;
        TC_TRY(tc_rows_order(last, &sorter->row_view, &sorter->scratch, &order, err));
        tc_values_pick(picks + first, sizeof *picks, order, count, spare);
        memcpy(picks + first, spare, count * sizeof *picks);
    }
    return is_ordered ? TC_OK : tc_builder_select(&sorter->sorted, rows, picks, rows->rows, err);
}

tc_status tc_segment_sort(tc_segment_sorter *sorter, const tc_write_buffer_run *runs,
                          size_t skipped, size_t count, const tc_batch **out, tc_error *err)
{
    const tc_batch *rows = &sorter->gathered;
    size_t key_count = 0;
    TC_TRY(tc_segment_gather(sorter, runs, skipped, count, out, err));
    if (sorter->keys)
        TC_TRY(rank_keys(sorter, &key_count, err));
    if (key_count == 0 && tc_rows_are_ordered(sorter->order, rows))
        return TC_OK;
    *out = &sorter->sorted.batch;
    if (key_count > 0)
        return deal_out(sorter, key_count, err);
    const uint32_t *order;
    TC_TRY(tc_rows_order(sorter->order, rows, &sorter->scratch, &order, err));
    return tc_builder_select(&sorter->sorted, rows, order, count, err);
}
