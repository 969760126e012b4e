#include "functions/aggregate/ordered/rows.h"

/* A block doubles up to this size. Only one with a single row is longer. */
#define BLOCK_BYTES ((size_t)8 << 10)
#define LENGTH_BYTES sizeof(uint32_t)

/* Of the list of full blocks. */
static size_t list_bytes(size_t count)
{
    return tc_pool_fit(count * sizeof(tc_row_block));
}

static tc_status retire_last(tc_row_state *state, tc_pool *heap, tc_error *err)
{
    const size_t count = state->full_count;
    if (count == 0 || list_bytes(count + 1) > list_bytes(count)) {
        tc_row_block *list = tc_pool_take(heap, list_bytes(count + 1), err);
        if (!list)
            return TC_ERR_MEMORY;
        if (count > 0)
            memcpy(list, state->full, count * sizeof *list);
        tc_pool_give(heap, state->full, list_bytes(count));
        state->full = list;
    }
    state->full[state->full_count++] = state->last;
    state->last = (tc_row_block){0};
    return TC_OK;
}

static tc_status grow(tc_row_state *state, size_t bytes, tc_pool *heap, tc_error *err)
{
    tc_row_block *last = &state->last;
    if (last->length > 0 && last->length + bytes > BLOCK_BYTES)
        TC_TRY(retire_last(state, heap, err));
    const size_t capacity =
        tc_pool_fit(TC_MAX(last->length + bytes, state->full_count > 0 ? BLOCK_BYTES : 0));
    char *room = tc_pool_take(heap, capacity, err);
    if (!room)
        return TC_ERR_MEMORY;
    if (last->length > 0)
        memcpy(room, last->bytes, last->length);
    tc_pool_give(heap, last->bytes, last->capacity);
    last->bytes = room;
    last->capacity = (uint32_t)capacity;
    return TC_OK;
}

/* Room for `rows` rows of `bytes` in all, or NULL on failure. */
static inline char *take_room(tc_row_state *state, size_t rows, size_t bytes, tc_pool *heap,
                              tc_error *err)
{
    tc_row_block *last = &state->last;
    if (last->length + bytes > last->capacity && grow(state, bytes, heap, err) != TC_OK)
        return NULL;
    state->count += rows;
    last->length += (uint32_t)bytes;
    return last->bytes + last->length - bytes;
}

/* Rows often come in runs of one group, which are copied at once. */
static tc_status add_words(tc_update update, tc_error *err)
{
    const uint64_t *values = update.arguments->values;
    for (size_t row = 0, end; row < update.rows; row = end) {
        tc_row_state *state = tc_update_state(&update, row);
        const size_t fitting = (BLOCK_BYTES - state->last.length) / sizeof *values;
        const size_t limit = TC_MIN(update.rows, row + fitting);
        for (end = row + 1; end < limit && update.groups[end] == update.groups[row];)
            end++;
        char *room = take_room(state, end - row, (end - row) * sizeof *values, update.heap, err);
        if (!room)
            return TC_ERR_MEMORY;
        if (end - row == 1)
            memcpy(room, &values[row], sizeof *values);
        else
            memcpy(room, &values[row], (end - row) * sizeof *values);
    }
    return TC_OK;
}

static tc_status add_row(const tc_update *update, size_t row, tc_error *err)
{
    const tc_vector *end = update->arguments + update->call->argument_count;
    size_t bytes = 0;
    for (const tc_vector *column = update->arguments; column < end; column++) {
        if (tc_vector_is_null(column, row))
            return TC_OK;
        bytes += tc_type_is_variable(column->type)
                     ? LENGTH_BYTES + tc_string_length(tc_vector_at(column, row))
                     : tc_type_of(column->type)->width;
    }
    char *room = take_room(tc_update_state(update, row), 1, bytes, update->heap, err);
    if (!room)
        return TC_ERR_MEMORY;
    for (const tc_vector *column = update->arguments; column < end; column++) {
        const void *cell = tc_vector_at(column, row);
        if (tc_type_is_variable(column->type)) {
            room = mempcpy(room, &(uint32_t){tc_string_length(cell)}, LENGTH_BYTES);
            room = mempcpy(room, tc_string_bytes(cell), tc_string_length(cell));
        } else {
            TC_BY_WIDTH(tc_type_of(column->type)->width, room = mempcpy(room, cell, WIDTH));
        }
    }
    return TC_OK;
}

static tc_status update_rows(const tc_update *update, tc_error *err)
{
    if (update->call->argument_count == 1 &&
        tc_type_of(update->arguments->type)->width == sizeof(uint64_t))
        return add_words(*update, err);
    for (size_t row = 0; row < update->rows; row++)
        TC_TRY(add_row(update, row, err));
    return TC_OK;
}

tc_row_block tc_row_state_piece(const tc_row_state *state, size_t piece)
{
    return piece < state->full_count    ? state->full[piece]
           : piece == state->full_count ? state->last
                                        : (tc_row_block){0};
}

static void save_rows(const tc_aggregate_call *call, const void *state, tc_buffer *out)
{
    (void)call;
    for (size_t i = 0; i < tc_row_state_pieces(state); i++) {
        const tc_row_block block = tc_row_state_piece(state, i);
        if (block.length > 0)
            tc_buffer_append(out, block.bytes, block.length);
    }
}

/* Passes over the rows that fit `room` bytes, but at least one, and counts them. */
static size_t skip_rows(const tc_aggregate_call *call, tc_state_reader *in, size_t room)
{
    const tc_type_info *first = tc_type_of(call->types[0]);
    if (first->is_variable) {
        uint32_t length = 0;
        const uint8_t *head = tc_state_take_bytes(in, LENGTH_BYTES);
        if (head)
            memcpy(&length, head, LENGTH_BYTES);
        tc_state_take_bytes(in, length);
        return 1;
    }
    const size_t width =
        first->width + (call->argument_count > 1 ? tc_type_of(call->types[1])->width : 0);
    const size_t rows = TC_MAX(TC_MIN(room, (size_t)(in->end - in->at)) / width, 1);
    tc_state_take_bytes(in, rows * width);
    return rows;
}

static tc_status merge_rows(const tc_aggregate_call *call, void *self, tc_state_reader *in,
                            tc_pool *heap, tc_error *err)
{
    tc_row_state *state = self;
    while (in->at < in->end) {
        const uint8_t *start = in->at;
        const size_t rows =
            skip_rows(call, in, BLOCK_BYTES - TC_MIN(state->last.length, BLOCK_BYTES));
        if (in->failed)
            break;
        char *room = take_room(state, rows, (size_t)(in->at - start), heap, err);
        if (!room)
            return TC_ERR_MEMORY;
        memcpy(room, start, (size_t)(in->at - start));
    }
    return TC_OK;
}

const tc_state_kind tc_selected_rows_state = {
    TC_STATE_ROWS, sizeof(tc_row_state), false, update_rows, save_rows, merge_rows};
const tc_state_kind tc_sorted_rows_state = {
    TC_STATE_ROWS, sizeof(tc_row_state), false, update_rows, save_rows, merge_rows};

size_t tc_row_state_cost(const tc_aggregate_call *call, const tc_row_state *state)
{
    size_t bytes = state->last.length, each = sizeof(uint64_t);
    for (size_t i = 0; i < state->full_count; i++)
        bytes += state->full[i].length;
    if (call->kind == &tc_sorted_rows_state) {
        each = TC_ORDER_BYTES_PER_ROW;
        for (size_t i = 0; i < call->argument_count; i++)
            each += 2 * (tc_type_of(call->types[i])->width + 1);
    }
    return bytes + state->count * each;
}

void tc_row_layout_init(tc_row_layout *layout, const tc_aggregate_call *call)
{
    for (uint32_t i = 0; i < call->argument_count; i++) {
        layout->fields[i] = (tc_field){"", call->types[i]};
        layout->keys[i] = (tc_sort_key){i, call->arguments[i].descending, false};
    }
    layout->schema = (tc_schema){call->argument_count, layout->fields};
    layout->ordering = (tc_ordering){call->argument_count, layout->keys};
}

void tc_row_block_read(const tc_aggregate_call *call, tc_row_block block, tc_builder *out)
{
    for (size_t at = 0; at < block.length; out->batch.rows++) {
        for (size_t i = 0; i < call->argument_count; i++) {
            const tc_type_info *type = tc_type_of(call->types[i]);
            void *cell = tc_vector_at(&out->batch.columns[i], out->batch.rows);
            uint32_t length = (uint32_t)type->width;
            if (type->is_variable) {
                memcpy(&length, block.bytes + at, LENGTH_BYTES);
                at += LENGTH_BYTES;
                *(tc_string *)cell = tc_string_borrow(block.bytes + at, length);
            } else {
                TC_BY_WIDTH(length, memcpy(cell, block.bytes + at, WIDTH));
            }
            at += length;
        }
    }
}

tc_status tc_row_state_borrow(tc_row_state *state, const tc_row_state *other, tc_pool *heap,
                              tc_error *err)
{
    for (size_t i = 0; i < tc_row_state_pieces(other); i++) {
        state->last = tc_row_state_piece(other, i);
        TC_TRY(retire_last(state, heap, err));
    }
    state->count += other->count;
    return TC_OK;
}

void tc_row_state_clear(tc_row_state *state, tc_pool *heap)
{
    for (size_t i = 0; i < tc_row_state_pieces(state); i++) {
        const tc_row_block block = tc_row_state_piece(state, i);
        tc_pool_give(heap, block.bytes, block.capacity);
    }
    tc_pool_give(heap, state->full, list_bytes(state->full_count));
    *state = (tc_row_state){0};
}

static tc_status read_whole(void *batch, uint64_t row, const tc_batch **rows, uint64_t *first,
                            tc_error *err)
{
    (void)row, (void)err;
    *rows = batch;
    *first = 0;
    return TC_OK;
}

static tc_status sort_rows(const tc_aggregate_call *call, const tc_row_state *state,
                           tc_order_scratch *scratch, tc_builder *all, tc_builder *sorted,
                           tc_error *err)
{
    tc_row_layout layout;
    tc_row_layout_init(&layout, call);
    TC_TRY(tc_builder_init(all, scratch->memory, &layout.schema, err));
    TC_TRY(tc_builder_init(sorted, scratch->memory, &layout.schema, err));
    TC_TRY(tc_builder_reserve(all, state->count, err));
    for (size_t i = 0; i < tc_row_state_pieces(state); i++)
        tc_row_block_read(call, tc_row_state_piece(state, i), all);
    const uint32_t *order;
    TC_TRY(tc_rows_order(layout.ordering, &all->batch, scratch, &order, err));
    return tc_builder_select(sorted, &all->batch, order, all->batch.rows, err);
}

tc_status tc_row_state_finish(const tc_aggregate_call *call, const tc_row_state *state,
                              tc_sorted_finisher finisher, tc_pool *scratch, tc_value *out,
                              tc_error *err)
{
    if (state->sorted)
        return finisher(call, state->sorted, scratch, out, err);
    if (state->count == 0)
        return TC_OK;
    tc_order_scratch order = {.memory = scratch->arena.memory};
    tc_builder all = {0}, sorted = {0};
    tc_status status = sort_rows(call, state, &order, &all, &sorted, err);
    if (status == TC_OK)
        status = finisher(call, &(tc_sorted_rows){state->count, read_whole, &sorted.batch}, scratch,
                          out, err);
    tc_order_scratch_release(&order);
    tc_builder_release(&all);
    tc_builder_release(&sorted);
    return status;
}
