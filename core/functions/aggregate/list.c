/* States that keep their rows: that of array_agg, and the set behind DISTINCT. The byte form is
 * the values of one row after another, in no order. A set may hold a row more than once. */
#include "data/batch/builder.h"
#include "data/types/array.h"
#include "functions/aggregate/state.h"
#include "functions/scalar/compare.h"

/* A set drops its repeats when it has doubled, and grown by this much. */
#define LEAST_GROWTH 1024

typedef struct {
    char *bytes;
    size_t length, capacity;
    size_t distinct_length; /* when the repeats were last dropped */
} list;

/* A list's rows in the call's order. Start zeroed. */
typedef struct {
    tc_builder all, picked;
    tc_order_scratch scratch;
} sorted_list;

static void release_sorted(sorted_list *sorted)
{
    tc_builder_release(&sorted->all);
    tc_builder_release(&sorted->picked);
    tc_order_scratch_release(&sorted->scratch);
}

static tc_status read_rows(const tc_aggregate_call *call, const list *state, tc_builder *out,
                           tc_error *err)
{
    const uint8_t *bytes = (const uint8_t *)state->bytes;
    tc_state_reader in = {bytes, state->length ? bytes + state->length : bytes, false};
    while (in.at != in.end) {
        tc_value row[TC_MAX_AGGREGATE_ARGUMENTS];
        for (size_t i = 0; i < call->argument_count; i++)
            row[i] = tc_state_take_value(&in, call->types[i]);
        TC_TRY(tc_builder_append_values(out, row, err));
    }
    return TC_OK;
}

/* As DISTINCT sees them: by the first argument, and -0 as 0. */
static bool are_alike(const tc_vector *values, size_t a, size_t b)
{
    return tc_vector_is_null(values, a) == tc_vector_is_null(values, b) &&
           tc_compare_values(values->type, tc_vector_at(values, a), tc_vector_at(values, b)) == 0;
}

static tc_status sort_list(const tc_aggregate_call *call, const list *state, tc_memory *memory,
                           sorted_list *out, tc_error *err)
{
    const size_t width = call->argument_count;
    tc_field fields[TC_MAX_AGGREGATE_ARGUMENTS];
    tc_sort_key keys[TC_MAX_AGGREGATE_ARGUMENTS];
    for (size_t i = 0; i < width; i++) {
        const size_t column = (i + 1) % width;
        fields[i] = (tc_field){"", call->types[i]};
        keys[i] = call->arguments[column];
        keys[i].column = (uint32_t)column;
    }
    out->scratch.memory = memory;
    TC_TRY(tc_builder_init(&out->all, memory, &(tc_schema){width, fields}, err));
    TC_TRY(tc_builder_init(&out->picked, memory, &(tc_schema){width, fields}, err));
    TC_TRY(read_rows(call, state, &out->all, err));
    const tc_batch *rows = &out->all.batch;
    const uint32_t *order;
    TC_TRY(tc_rows_order((tc_ordering){width, keys}, rows, &out->scratch, &order, err));

    uint32_t *picks = (uint32_t *)order;
    size_t count = 0;
    for (size_t i = 0; i < rows->rows; i++)
        if (!call->is_distinct || i == 0 || !are_alike(rows->columns, picks[count - 1], order[i]))
            picks[count++] = order[i];
    return tc_builder_select(&out->picked, rows, picks, count, err);
}

static void put_row(const tc_aggregate_call *call, const tc_vector *columns, size_t row,
                    tc_buffer *out)
{
    for (size_t i = 0; i < call->argument_count; i++)
        tc_state_put_value(out, &columns[i], row);
}

static tc_status drop_repeats(const tc_aggregate_call *call, list *state, tc_memory *memory,
                              tc_error *err)
{
    sorted_list sorted = {0};
    tc_buffer bytes = {.memory = memory};
    tc_status status = sort_list(call, state, memory, &sorted, err);
    for (size_t row = 0; status == TC_OK && row < sorted.picked.batch.rows; row++)
        put_row(call, sorted.picked.batch.columns, row, &bytes);
    if (status == TC_OK)
        status = tc_buffer_check(&bytes, err);
    if (status == TC_OK && bytes.data) {
        memcpy(state->bytes, bytes.data, bytes.length);
        state->length = state->distinct_length = bytes.length;
    }
    tc_buffer_release(&bytes);
    release_sorted(&sorted);
    return status;
}

static tc_status append(const tc_aggregate_call *call, list *state, const void *bytes,
                        size_t length, tc_pool *heap, tc_error *err)
{
    if (length == 0)
        return TC_OK;
    if (state->length + length > TC_MAX_VALUE_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "%s holds more than 1 GiB for one group",
                       call->function->name);
    if (state->length + length > state->capacity) {
        const size_t capacity = tc_pool_fit(state->length + length);
        char *room = tc_pool_take(heap, capacity, err);
        if (!room)
            return TC_ERR_MEMORY;
        if (state->length > 0)
            memcpy(room, state->bytes, state->length);
        tc_pool_give(heap, state->bytes, state->capacity);
        state->bytes = room;
        state->capacity = capacity;
    }
    memcpy(state->bytes + state->length, bytes, length);
    state->length += length;
    return call->is_distinct && state->length > 2 * state->distinct_length + LEAST_GROWTH
               ? drop_repeats(call, state, heap->arena.memory, err)
               : TC_OK;
}

static tc_status update_list(const tc_update *update, tc_error *err)
{
    tc_buffer bytes = {.memory = update->heap->arena.memory};
    tc_status status = TC_OK;
    for (size_t row = 0; row < update->rows && status == TC_OK; row++) {
        tc_buffer_clear(&bytes);
        put_row(update->call, update->arguments, row, &bytes);
        status = tc_buffer_check(&bytes, err);
        if (status == TC_OK)
            status = append(update->call, tc_update_state(update, row), bytes.data, bytes.length,
                            update->heap, err);
    }
    tc_buffer_release(&bytes);
    return status;
}

static void save_list(const tc_aggregate_call *call, const void *self, tc_buffer *out)
{
    (void)call;
    const list *state = self;
    if (state->length > 0)
        tc_buffer_append(out, state->bytes, state->length);
}

static tc_status merge_list(const tc_aggregate_call *call, void *state, tc_state_reader *in,
                            tc_pool *heap, tc_error *err)
{
    const uint8_t *start = in->at;
    while (in->at < in->end && !in->failed)
        for (size_t i = 0; i < call->argument_count; i++)
            tc_state_take_value(in, call->types[i]);
    return in->failed ? TC_OK : append(call, state, start, (size_t)(in->end - start), heap, err);
}

static const tc_state_kind list_state = {TC_STATE_LIST, sizeof(list), true,
                                         update_list,   save_list,    merge_list};
const tc_state_kind tc_set_state = {TC_STATE_SET, sizeof(list), true,
                                    update_list,  save_list,    merge_list};

/* Gives a new state of the function's own kind each value but NULL. */
static tc_status finish_over(const tc_aggregate_call *call, const tc_batch *rows, tc_pool *scratch,
                             tc_value *out, tc_error *err)
{
    static const uint32_t groups[TC_UPDATE_ROWS];
    char *state = tc_arena_alloc(&scratch->arena, 1, call->kind->size, err);
    if (!state)
        return TC_ERR_MEMORY;
    const size_t count =
        rows->rows - (rows->rows > 0 && tc_vector_is_null(rows->columns, rows->rows - 1));
    for (size_t first = 0; first < count; first += TC_UPDATE_ROWS) {
        const tc_vector values = tc_vector_from(rows->columns, first);
        const tc_update update = {
            call, &values, TC_MIN(count - first, TC_UPDATE_ROWS), groups, state, 0, scratch};
        TC_TRY(call->kind->update(&update, err));
    }
    return call->function->finish(call, state, scratch, out, err);
}

tc_status tc_set_state_finish(const tc_aggregate_call *call, const void *state, tc_pool *scratch,
                              tc_value *out, tc_error *err)
{
    sorted_list sorted = {0};
    tc_status status = sort_list(call, state, scratch->arena.memory, &sorted, err);
    const tc_batch *rows = &sorted.picked.batch;
    if (status == TC_OK && call->kind != &list_state) {
        status = finish_over(call, rows, scratch, out, err);
    } else if (status == TC_OK && rows->rows > 0) {
        out->is_null = false;
        status = tc_array_make(rows->columns, rows->rows, &scratch->arena, &out->as.string, err);
    }
    release_sorted(&sorted);
    return status;
}

static bool resolve_array(tc_aggregate_call *call)
{
    if (call->argument_count == 0 || call->types[0].id == TC_TYPE_ARRAY)
        return false;
    if (call->types[0].id == TC_TYPE_NULL)
        call->types[0] = TC_TYPE(STRING);
    call->kind = &list_state;
    call->result = tc_array_type(call->types[0]);
    return true;
}

const tc_aggregate tc_list_aggregates[] = {
    {"array_agg", "one value that is not an array", resolve_array, tc_set_state_finish,
     .has_order = true},
    {0},
};
