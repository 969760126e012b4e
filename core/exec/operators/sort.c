/* ORDER BY. Two hidden sort keys, the batch's position and a row counter for each lane, make the
 * sort stable.
 *
 * Where few rows are wanted, each lane keeps a heap of the best ranks (data/type.h) that it has
 * seen in the first key. A row with a worse rank than all of those is dropped before it is copied.
 */
#include "data/batch/builder.h"
#include "exec/operators/operators.h"
#include "exec/spill/sorter.h"

#define HIDDEN_COLUMNS 2
#define LARGEST_HEAP 4096

typedef struct {
    tc_vector *columns;
    int64_t *positions, *ordinals;
    int64_t seen;

    uint64_t *heap; /* the worst, which is the highest, comes first; NULL if all rows are kept */
    uint64_t *ranks;
    uint32_t *picks;
    tc_builder picked;
} sort_lane;

typedef struct {
    tc_arena arena;
    tc_schema schema;
    tc_ordering ordering;
    uint64_t wanted;
    sort_lane *lanes;
    tc_sorter *sorter;
} sorting;

static void replace_worst(uint64_t *heap, size_t count, uint64_t rank)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap[child + 1] > heap[child];
        if (heap[child] <= rank)
            break;
        heap[at] = heap[child];
    }
    heap[at] = rank;
}

/* Rows mostly come in rising order, so it goes from the better end. */
static size_t pick_best(const sorting *sort, sort_lane *lane, const tc_batch *rows)
{
    const tc_sort_key key = sort->ordering.keys[0];
    const tc_vector *column = &rows->columns[key.column];
    const size_t count = rows->rows;
    uint64_t *restrict ranks = lane->ranks, *restrict heap = lane->heap;
    tc_type_of(column->type)->rank(column->values, count, ranks);
    for (size_t row = 0; key.descending && row < count; row++)
        ranks[row] = ~ranks[row];
    for (size_t row = 0; column->nulls && row < count; row++)
        if (column->nulls[row])
            ranks[row] = key.nulls_first ? 0 : UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        const uint64_t rank = ranks[key.descending ? count - 1 - i : i];
        if (rank < heap[0])
            replace_worst(heap, sort->wanted, rank);
    }
    size_t picked = 0;
    for (uint32_t row = 0; row < count; row++)
        if (ranks[row] <= heap[0])
            lane->picks[picked++] = row;
    return picked;
}

static tc_status add_batch(void *self, unsigned number, uint64_t position, const tc_batch *rows,
                           bool *enough, tc_error *err)
{
    const sorting *sort = self;
    sort_lane *lane = &sort->lanes[number];
    *enough = false;
    const size_t count = lane->heap ? pick_best(sort, lane, rows) : rows->rows;
    if (count == 0)
        return TC_OK;
    if (count < rows->rows) {
        TC_TRY(tc_builder_select(&lane->picked, rows, lane->picks, count, err));
        rows = &lane->picked.batch;
    }
    for (size_t i = 0; i < rows->rows; i++) {
        lane->positions[i] = (int64_t)(position ^ UINT64_C(1) << 63);
        lane->ordinals[i] = lane->seen++;
    }
    memcpy(lane->columns, rows->columns, rows->width * sizeof *rows->columns);
    lane->columns[rows->width] = (tc_vector){TC_TYPE(INT64), lane->positions, NULL};
    lane->columns[rows->width + 1] = (tc_vector){TC_TYPE(INT64), lane->ordinals, NULL};
    const tc_batch numbered = {rows->rows, sort->schema.count, lane->columns};
    return tc_sorter_add(sort->sorter, number, &numbered, err);
}

static tc_status prepare_heap(sorting *sort, sort_lane *lane, const tc_schema *schema,
                              tc_error *err)
{
    lane->heap = tc_arena_take(&sort->arena, sort->wanted * sizeof(uint64_t), 8, err);
    lane->ranks = tc_arena_take(&sort->arena, TC_BATCH_ROWS * sizeof(uint64_t), 8, err);
    lane->picks = tc_arena_take(&sort->arena, TC_BATCH_ROWS * sizeof(uint32_t), 8, err);
    if (!lane->heap || !lane->ranks || !lane->picks)
        return TC_ERR_MEMORY;
    memset(lane->heap, 0xff, sort->wanted * sizeof(uint64_t));
    return tc_builder_init(&lane->picked, sort->arena.memory, schema, err);
}

static tc_status prepare(sorting *sort, const tc_plan *node, unsigned lanes, tc_error *err)
{
    const size_t width = node->schema.count, key_count = node->sort.ordering.count;
    tc_field *fields = tc_arena_alloc(&sort->arena, width + HIDDEN_COLUMNS, sizeof *fields, err);
    tc_sort_key *keys = tc_arena_alloc(&sort->arena, key_count + HIDDEN_COLUMNS, sizeof *keys, err);
    sort->lanes = tc_arena_alloc(&sort->arena, lanes, sizeof *sort->lanes, err);
    if (!fields || !keys || !sort->lanes)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < width + HIDDEN_COLUMNS; i++)
        fields[i] = i < width ? node->schema.fields[i] : (tc_field){"", TC_TYPE(INT64)};
    for (size_t i = 0; i < key_count + HIDDEN_COLUMNS; i++)
        keys[i] = i < key_count ? node->sort.ordering.keys[i]
                                : (tc_sort_key){.column = (uint32_t)(width + i - key_count)};
    sort->schema = (tc_schema){width + HIDDEN_COLUMNS, fields};
    sort->ordering = (tc_ordering){key_count + HIDDEN_COLUMNS, keys};

    for (sort_lane *lane = sort->lanes; lane < sort->lanes + lanes; lane++) {
        lane->columns = tc_arena_alloc(&sort->arena, sort->schema.count, sizeof(tc_vector), err);
        lane->positions = tc_arena_take(&sort->arena, TC_BATCH_ROWS * sizeof(int64_t), 8, err);
        lane->ordinals = tc_arena_take(&sort->arena, TC_BATCH_ROWS * sizeof(int64_t), 8, err);
        if (!lane->columns || !lane->positions || !lane->ordinals)
            return TC_ERR_MEMORY;
        if (key_count > 0 && sort->wanted > 0 && sort->wanted <= LARGEST_HEAP)
            TC_TRY(prepare_heap(sort, lane, &node->schema, err));
    }
    return TC_OK;
}

tc_status tc_sort_open(tc_context *context, const tc_plan *node, uint64_t wanted, tc_source *input,
                       tc_source **out, tc_error *err)
{
    sorting sort = {.arena.memory = context->memory, .wanted = wanted};
    tc_spool *sorted = NULL;
    tc_status status = prepare(&sort, node, context->threads, err);
    if (status == TC_OK)
        status = tc_sorter_create(context, &sort.schema, sort.ordering, context->threads, wanted,
                                  &sort.sorter, err);
    if (status == TC_OK)
        status = tc_source_drain(context, input, (tc_sink){add_batch, NULL, &sort}, err);
    tc_source_destroy(input);
    if (status == TC_OK)
        status = tc_sorter_finish(sort.sorter, &node->schema, context->threads, &sorted, err);
    tc_sorter_destroy(sort.sorter);
    for (unsigned i = 0; sort.lanes && i < context->threads; i++)
        tc_builder_release(&sort.lanes[i].picked);
    tc_arena_release(&sort.arena);
    TC_TRY(status);
    return tc_spool_open(sorted, 0, tc_spool_rows(sorted), true, out, err);
}
