/* ORDER BY. Two hidden sort keys, the batch's position and a row counter for each lane, make the
 * sort stable. */
#include "exec/operators/operators.h"
#include "exec/spill/sorter.h"

#define HIDDEN_COLUMNS 2

typedef struct {
    tc_vector *columns;
    int64_t *positions, *ordinals;
    int64_t seen;
} sort_lane;

typedef struct {
    tc_arena arena;
    tc_schema schema;
    tc_ordering ordering;
    sort_lane *lanes;
    tc_sorter *sorter;
} sorting;

static tc_status add_batch(void *self, unsigned number, uint64_t position, const tc_batch *rows,
                           bool *enough, tc_error *err)
{
    const sorting *sort = self;
    sort_lane *lane = &sort->lanes[number];
    *enough = false;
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
    }
    return TC_OK;
}

tc_status tc_sort_open(tc_context *context, const tc_plan *node, uint64_t wanted, tc_source *input,
                       tc_source **out, tc_error *err)
{
    sorting sort = {.arena.memory = context->memory};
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
    tc_arena_release(&sort.arena);
    TC_TRY(status);
    return tc_spool_open(sorted, 0, tc_spool_rows(sorted), true, out, err);
}
