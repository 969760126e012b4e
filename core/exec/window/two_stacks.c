/* Any aggregate over a moving frame, from states that can only grow and merge: the two-stacks
 * algorithm. A frame [start, end) is cut at `middle`. One state, the back, has [middle, end) and
 * takes the rows that enter. The front has a state for each suffix [row, middle), so a row leaves
 * by going on to the next suffix. The result merges one suffix with the back. When `start` passes
 * `middle`, the whole frame becomes the front. Each row is thus added a few times, for any width.
 *
 * The front is cut into blocks of about the square root of its length. It keeps the suffixes that
 * begin at a block's edge, and those within the one block that holds `start`. So even a frame of
 * billions of rows needs little memory, and nothing has to spill.
 *
 * A state that keeps its rows, such as that of array_agg or median, has no front: finishing it
 * reads the whole frame anyway, so it is made anew whenever `start` moves. */
#include <math.h>

#include "exec/window/evaluator.h"
#include "functions/aggregate/state.h"

#define LEAST_BLOCK_ROWS 128
#define NO_BLOCK UINT64_MAX

typedef struct {
    char *bytes;
    tc_pool heap;
} held_state;

/* The byte forms of some states, one after another. */
typedef struct {
    tc_buffer bytes;
    size_t *ends;
    size_t count, capacity;
} form_list;

/* For one piece of the frame. Blocks, and the suffixes within one, are counted back from `middle`.
 */
typedef struct {
    uint64_t start, middle, end;
    uint64_t block_rows, block; /* the one whose suffixes are there */
    form_list edges, suffixes;
    held_state back;
    tc_row_cursor entering, leaving;
} stacks;

typedef struct {
    tc_window_evaluator base;
    const tc_context *context;
    /* A function that takes an ORDER BY has the row's number as one more argument. */
    tc_aggregate_call call;
    size_t column_count; /* the arguments that are columns; a filter follows them in a cursor */
    const tc_state_kind *kind;
    bool keeps_rows;
    stacks pieces[TC_MOST_FRAME_PIECES];
    held_state work;
    form_list passing;
    tc_pool scratch;
    tc_value result; /* of the last frame */
} two_stacks;

static void clear_state(const two_stacks *self, held_state *state)
{
    memset(state->bytes, 0, self->kind->size);
    tc_pool_clear(&state->heap);
}

static void clear_forms(form_list *list)
{
    tc_buffer_clear(&list->bytes);
    list->count = 0;
}

static tc_status save(const two_stacks *self, const held_state *state, form_list *list,
                      tc_error *err)
{
    TC_TRY(tc_grow(self->context->memory, &list->ends, &list->capacity, list->count + 1,
                   sizeof *list->ends, err));
    self->kind->save(&self->call, state->bytes, &list->bytes);
    list->ends[list->count++] = list->bytes.length;
    return tc_buffer_check(&list->bytes, err);
}

/* Adds one of the list's forms to the work state. */
static tc_status merge(two_stacks *self, const form_list *list, size_t number, tc_error *err)
{
    const uint8_t *bytes = (const uint8_t *)(list->bytes.data ? list->bytes.data : "");
    tc_state_reader in = {bytes + (number ? list->ends[number - 1] : 0), bytes + list->ends[number],
                          false};
    TC_TRY(self->kind->merge(&self->call, self->work.bytes, &in, &self->work.heap, err));
    return in.failed ? tc_fail(err, TC_ERR_DATA, "malformed state in a window function") : TC_OK;
}

static bool takes_part(const two_stacks *self, const tc_row_cursor *cursor, uint64_t row)
{
    const size_t at = row - cursor->first, count = self->column_count;
    if (self->call.filter != TC_NO_FILTER && !((const uint8_t *)cursor->columns[count].values)[at])
        return false;
    return self->kind->takes_nulls || count == 0 ||
           !tc_vector_is_null(&cursor->columns[count - 1], at);
}

static tc_status add_run(const two_stacks *self, held_state *state, const tc_row_cursor *cursor,
                         uint64_t first, size_t count, tc_error *err)
{
    static const uint32_t groups[TC_UPDATE_ROWS];
    tc_vector arguments[TC_MAX_AGGREGATE_ARGUMENTS];
    uint64_t numbers[TC_UPDATE_ROWS];
    for (size_t i = 0; i < self->column_count; i++)
        arguments[i] = tc_vector_from(&cursor->columns[i], first - cursor->first);
    arguments[self->column_count] = (tc_vector){TC_TYPE(INT64), numbers, NULL};
    for (size_t i = 0; self->call.argument_count > self->column_count && i < count; i++)
        numbers[i] = first + i;
    const tc_update update = {&self->call, arguments, count, groups, state->bytes, 0, &state->heap};
    return self->kind->update(&update, err);
}

static tc_status add_rows(const two_stacks *self, held_state *state, tc_row_cursor *cursor,
                          uint64_t row, uint64_t end, tc_error *err)
{
    while (row < end) {
        TC_TRY(tc_row_cursor_seek(cursor, row, err));
        const uint64_t first = row, last = TC_MIN(TC_MIN(end, cursor->end), row + TC_UPDATE_ROWS);
        while (row < last && takes_part(self, cursor, row))
            row++;
        if (row > first)
            TC_TRY(add_run(self, state, cursor, first, row - first, err));
        else
            row++;
    }
    return TC_OK;
}

static void empty_at(const two_stacks *self, stacks *piece, uint64_t row)
{
    piece->start = piece->middle = piece->end = row;
    clear_state(self, &piece->back);
}

/* Makes [start, end) the front. */
static tc_status flip(two_stacks *self, stacks *piece, uint64_t start, uint64_t end, tc_error *err)
{
    empty_at(self, piece, end);
    const uint64_t rows = piece->block_rows =
        TC_MAX((uint64_t)sqrt((double)(end - start)), LEAST_BLOCK_ROWS);
    piece->block = NO_BLOCK;
    clear_forms(&piece->edges);
    clear_state(self, &self->work);
    TC_TRY(save(self, &self->work, &piece->edges, err));
    for (uint64_t edge = end; edge - start > rows; edge -= rows) {
        TC_TRY(add_rows(self, &self->work, &piece->leaving, edge - rows, edge, err));
        TC_TRY(save(self, &self->work, &piece->edges, err));
    }
    return TC_OK;
}

static tc_status find_suffixes(two_stacks *self, stacks *piece, tc_error *err)
{
    const uint64_t block = (piece->middle - 1 - piece->start) / piece->block_rows;
    if (block == piece->block)
        return TC_OK;
    piece->block = block;
    clear_forms(&piece->suffixes);
    clear_state(self, &self->work);
    TC_TRY(merge(self, &piece->edges, block, err));
    for (uint64_t end = piece->middle - block * piece->block_rows; end > piece->start; end--) {
        TC_TRY(add_rows(self, &self->work, &piece->leaving, end - 1, end, err));
        TC_TRY(save(self, &self->work, &piece->suffixes, err));
    }
    return TC_OK;
}

static tc_status slide(two_stacks *self, stacks *piece, uint64_t start, uint64_t end, tc_error *err)
{
    if (start > piece->middle && (self->keeps_rows || start >= piece->end))
        empty_at(self, piece, start);
    else if (start > piece->middle)
        TC_TRY(flip(self, piece, start, end, err));
    TC_TRY(add_rows(self, &piece->back, &piece->entering, piece->end, end, err));
    piece->start = start;
    piece->end = end;
    return start < piece->middle ? find_suffixes(self, piece, err) : TC_OK;
}

static tc_status merge_piece(two_stacks *self, const stacks *piece, tc_error *err)
{
    if (piece->start < piece->middle)
        TC_TRY(merge(self, &piece->suffixes, (piece->middle - 1 - piece->start) % piece->block_rows,
                     err));
    if (piece->middle == piece->end)
        return TC_OK;
    clear_forms(&self->passing);
    TC_TRY(save(self, &piece->back, &self->passing, err));
    return merge(self, &self->passing, 0, err);
}

static tc_status finish(two_stacks *self, size_t piece_count, tc_error *err)
{
    const held_state *whole = &self->pieces->back;
    if (piece_count > 1 || self->pieces->start < self->pieces->middle) {
        whole = &self->work;
        clear_state(self, &self->work);
        for (size_t i = 0; i < piece_count; i++)
            TC_TRY(merge_piece(self, &self->pieces[i], err));
    }
    if (self->keeps_rows)
        TC_TRY(tc_context_check(self->context, err));
    tc_pool_clear(&self->scratch);
    self->result = (tc_value){self->call.result, .is_null = true};
    return (self->call.is_distinct ? tc_set_state_finish : self->call.function->finish)(
        &self->call, whole->bytes, &self->scratch, &self->result, err);
}

static tc_status compute(tc_window_evaluator *base, const tc_window_step *step, bool is_fresh,
                         tc_window_output out, tc_error *err)
{
    two_stacks *self = (two_stacks *)base;
    for (size_t p = 0; is_fresh && p < step->piece_count; p++)
        empty_at(self, &self->pieces[p], step->starts[p][0]);
    for (size_t i = 0; i < step->count; i++) {
        bool has_moved = is_fresh && i == 0;
        for (size_t p = 0; p < step->piece_count; p++) {
            stacks *piece = &self->pieces[p];
            if (piece->start == step->starts[p][i] && piece->end == step->ends[p][i])
                continue;
            has_moved = true;
            TC_TRY(slide(self, piece, step->starts[p][i], step->ends[p][i], err));
        }
        const size_t at = out.builder->batch.rows + i;
        if (has_moved)
            TC_TRY(finish(self, step->piece_count, err));
        if (has_moved || i == 0) {
            const tc_vector result = tc_value_vector(&self->result);
            TC_TRY(tc_builder_put(out.builder, out.column, at, &result, NULL, 1, err));
        } else {
            const tc_vector same = tc_vector_from(&out.builder->batch.columns[out.column], at - 1);
            tc_builder_put_borrowed(out.builder, out.column, at, &same, NULL, 1);
        }
    }
    return TC_OK;
}

static void release_forms(form_list *list)
{
    tc_buffer_release(&list->bytes);
    tc_free(list->ends);
}

static void release(tc_window_evaluator *base)
{
    two_stacks *self = (two_stacks *)base;
    for (stacks *piece = self->pieces; piece < self->pieces + TC_MOST_FRAME_PIECES; piece++) {
        release_forms(&piece->edges);
        release_forms(&piece->suffixes);
        tc_arena_release(&piece->back.heap.arena);
    }
    release_forms(&self->passing);
    tc_arena_release(&self->work.heap.arena);
    tc_arena_release(&self->scratch.arena);
}

static tc_status add_row_number(tc_aggregate_call *call, tc_arena *arena, tc_error *err)
{
    const size_t count = call->argument_count++;
    tc_sort_key *arguments = tc_arena_alloc(arena, count + 1, sizeof *arguments, err);
    tc_type *types = tc_arena_alloc(arena, count + 1, sizeof *types, err);
    if (!arguments || !types)
        return TC_ERR_MEMORY;
    call->arguments = arguments;
    call->types = memcpy(types, call->types, count * sizeof *types);
    types[count] = TC_TYPE(INT64);
    return TC_OK;
}

static tc_status init_state(const two_stacks *self, held_state *state, tc_arena *arena,
                            tc_error *err)
{
    state->heap.arena.memory = arena->memory;
    return (state->bytes = tc_arena_alloc(arena, 1, self->kind->size, err)) ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_two_stacks_create(tc_window_rows *rows, const tc_window_call *call,
                               tc_window_evaluator **out, tc_error *err)
{
    const tc_aggregate_call *aggregate = &call->aggregate;
    tc_memory *memory = rows->context->memory;
    two_stacks *self = tc_arena_alloc(&rows->arena, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->base = (tc_window_evaluator){.compute = compute, .release = release};
    *out = &self->base;
    self->context = rows->context;
    self->call = *aggregate;
    self->kind = aggregate->is_distinct ? &tc_set_state : aggregate->kind;
    self->keeps_rows = self->kind->tag == TC_STATE_LIST || self->kind->tag == TC_STATE_SET ||
                       self->kind->tag == TC_STATE_ROWS;
    self->passing.bytes.memory = self->scratch.arena.memory = memory;

    uint32_t columns[TC_MAX_AGGREGATE_ARGUMENTS];
    size_t count = 0;
    for (; count < aggregate->argument_count; count++)
        columns[count] = aggregate->arguments[count].column;
    self->column_count = count;
    if (aggregate->filter != TC_NO_FILTER)
        columns[count++] = aggregate->filter;
    if (aggregate->function->has_order && !aggregate->is_distinct)
        TC_TRY(add_row_number(&self->call, &rows->arena, err));

    const size_t pieces = call->frame.exclusion == TC_EXCLUDE_NO_OTHERS ? 1 : TC_MOST_FRAME_PIECES;
    for (stacks *piece = self->pieces; piece < self->pieces + pieces; piece++) {
        piece->edges.bytes.memory = piece->suffixes.bytes.memory = memory;
        TC_TRY(init_state(self, &piece->back, &rows->arena, err));
        TC_TRY(tc_row_cursor_init(&piece->entering, rows, columns, count, err));
        TC_TRY(tc_row_cursor_init(&piece->leaving, rows, columns, count, err));
    }
    return init_state(self, &self->work, &rows->arena, err);
}
