#include "exec/table_functions/m4_panes.h"

#include "data/batch/key_table.h"
#include "exec/table_functions/m4_state.h"
#include "exec/table_functions/sampling.h"

/* What a key and a pane take in their tables, at most. */
#define TABLE_ENTRY_BYTES 128

/* The pane in which a partition's last row lay, while one batch is added. */
typedef struct {
    int64_t first;
    uint64_t length; /* 0 for none */
    uint32_t visit;
} recent_pane;

/* A set of 64 rows, and how many members there are before them. */
typedef struct {
    uint64_t bits;
    uint32_t before;
} row_marks;

struct tc_m4_panes {
    const tc_plan *node;
    const tc_sampling *sampling;
    tc_arena arena;
    tc_key_table *keys;
    tc_key_table *slots; /* numbers the pairs of a key's number and a pane */
    tc_builder held, spare;
    tc_m4_state *states; /* by slot, then by participant */
    size_t slot_count, state_capacity;
    recent_pane *recent; /* by key */
    size_t key_count, recent_capacity;
    row_marks *marks;
    size_t mark_capacity;

    /* The batch being added. A visit is a partition's stay in one pane. */
    const tc_batch *fresh;
    tc_batch fresh_keys;
    uint32_t *visit_of_row, *visit_keys, *visit_slots;
    int64_t *visit_panes, *time_room;
    tc_m4_state **visit_states;
    uint64_t *rank_room;
    size_t visit_count;
};

size_t tc_m4_panes_row_bytes(const tc_plan *node)
{
    return 2 * tc_schema_row_bytes(node->table_function.call.input) + TABLE_ENTRY_BYTES +
           tc_sampling_of(node)->participant_count * sizeof(tc_m4_state);
}

static tc_status create_parts(tc_m4_panes *self, size_t step, tc_error *err)
{
    static const tc_field slot_fields[] = {{"key", {.id = TC_TYPE_INT32}},
                                           {"pane", {.id = TC_TYPE_INT64}}};
    static const tc_schema slot_schema = {TC_COUNT(slot_fields), slot_fields};
    const tc_table_call *call = &self->node->table_function.call;
    tc_arena *arena = &self->arena;
    tc_schema *keys = tc_arena_alloc(arena, 1, sizeof *keys, err);
    if (!keys)
        return TC_ERR_MEMORY;
    TC_TRY(tc_schema_pick(call->input, call->keys, call->key_count, arena, keys, err));
    TC_TRY(tc_key_table_create(arena->memory, keys, &self->keys, err));
    TC_TRY(tc_key_table_create(arena->memory, &slot_schema, &self->slots, err));
    TC_TRY(tc_builder_init(&self->held, arena->memory, call->input, err));
    TC_TRY(tc_builder_init(&self->spare, arena->memory, call->input, err));
    self->fresh_keys.width = call->key_count;
    const bool has_room =
        (self->fresh_keys.columns = tc_arena_alloc(arena, keys->count, sizeof(tc_vector), err)) &&
        (self->visit_of_row = tc_arena_alloc(arena, step, sizeof(uint32_t), err)) &&
        (self->visit_keys = tc_arena_alloc(arena, step, sizeof(uint32_t), err)) &&
        (self->visit_slots = tc_arena_alloc(arena, step, sizeof(uint32_t), err)) &&
        (self->visit_panes = tc_arena_alloc(arena, step, sizeof(int64_t), err)) &&
        (self->time_room = tc_arena_alloc(arena, step, sizeof(int64_t), err)) &&
        (self->visit_states = tc_arena_alloc(arena, step, sizeof(tc_m4_state *), err)) &&
        (self->rank_room = tc_arena_alloc(arena, step, sizeof(uint64_t), err));
    return has_room ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_m4_panes_create(tc_memory *memory, const tc_plan *node, size_t step, tc_m4_panes **out,
                             tc_error *err)
{
    *out = NULL;
    tc_m4_panes *self = tc_alloc_zeroed(memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->node = node;
    self->sampling = tc_sampling_of(node);
    self->arena.memory = memory;
    const tc_status status = create_parts(self, step, err);
    if (status == TC_OK)
        *out = self;
    else
        tc_m4_panes_destroy(self);
    return status;
}

void tc_m4_panes_destroy(tc_m4_panes *panes)
{
    if (!panes)
        return;
    tc_key_table_destroy(panes->keys);
    tc_key_table_destroy(panes->slots);
    tc_builder_release(&panes->held);
    tc_builder_release(&panes->spare);
    tc_free(panes->states);
    tc_free(panes->recent);
    tc_free(panes->marks);
    tc_arena_release(&panes->arena);
    tc_free(panes);
}

void tc_m4_panes_clear(tc_m4_panes *panes)
{
    tc_key_table_clear(panes->keys);
    tc_key_table_clear(panes->slots);
    tc_builder_clear(&panes->held);
    panes->slot_count = panes->key_count = 0;
}

const tc_batch *tc_m4_panes_rows(const tc_m4_panes *panes)
{
    return &panes->held.batch;
}

size_t tc_m4_panes_bytes(const tc_m4_panes *panes)
{
    /* The tables by their contents, since clearing keeps their room. */
    return tc_builder_bytes(&panes->held) + tc_batch_bytes(tc_key_table_keys(panes->keys)) +
           (panes->key_count + panes->slot_count) * TABLE_ENTRY_BYTES / 2 +
           panes->slot_count * panes->sampling->participant_count * sizeof(tc_m4_state);
}

/* Leaves each row's key in visit_of_row. */
static tc_status find_keys(tc_m4_panes *self, tc_error *err)
{
    const tc_table_call *call = &self->node->table_function.call;
    self->fresh_keys.rows = self->fresh->rows;
    for (size_t i = 0; i < call->key_count; i++)
        self->fresh_keys.columns[i] = self->fresh->columns[call->keys[i]];
    TC_TRY(tc_key_table_add(self->keys, &self->fresh_keys, self->visit_of_row, err));
    const size_t count = tc_key_table_keys(self->keys)->rows;
    TC_TRY(tc_grow(self->arena.memory, &self->recent, &self->recent_capacity, count,
                   sizeof *self->recent, err));
    for (; self->key_count < count; self->key_count++)
        self->recent[self->key_count].length = 0;
    return TC_OK;
}

static void find_visits(tc_m4_panes *self, const int64_t *times)
{
    recent_pane *recent = self->recent;
    uint32_t *visit_of_row = self->visit_of_row, count = 0;
    tc_pane pane = {0, -1};
    for (size_t row = 0, rows = self->fresh->rows; row < rows; row++) {
        const uint32_t key = visit_of_row[row];
        const int64_t time = times[row];
        if (__builtin_expect((uint64_t)time - (uint64_t)recent[key].first >= recent[key].length,
                             0)) {
            if (time < pane.first || time > pane.last)
                pane = tc_windows_pane(&self->sampling->windows, time);
            recent[key] = (recent_pane){pane.first, (uint64_t)(pane.last - pane.first) + 1, count};
            self->visit_keys[count] = key;
            self->visit_panes[count++] = pane.first;
        }
        visit_of_row[row] = recent[key].visit;
    }
    for (size_t i = 0; i < count; i++)
        recent[self->visit_keys[i]].length = 0;
    self->visit_count = count;
}

static tc_status find_slots(tc_m4_panes *self, tc_error *err)
{
    tc_vector pairs[] = {{TC_TYPE(INT32), self->visit_keys, NULL},
                         {TC_TYPE(INT64), self->visit_panes, NULL}};
    const tc_batch visits = {self->visit_count, TC_COUNT(pairs), pairs};
    TC_TRY(tc_key_table_add(self->slots, &visits, self->visit_slots, err));

    const tc_batch *slots = tc_key_table_keys(self->slots);
    const int64_t *panes = slots->columns[1].values;
    const size_t width = self->sampling->participant_count;
    TC_TRY(tc_grow(self->arena.memory, &self->states, &self->state_capacity, slots->rows * width,
                   sizeof *self->states, err));
    for (; self->slot_count < slots->rows; self->slot_count++) {
        TC_TRY(tc_sampling_check_edges(self->node, panes[self->slot_count], err));
        for (size_t i = 0; i < width; i++)
            self->states[self->slot_count * width + i] = tc_m4_empty_state;
    }
    for (size_t i = 0; i < self->visit_count; i++)
        self->visit_states[i] = self->states + self->visit_slots[i] * width;
    return TC_OK;
}

/* Some rows that are to be held, and the slots whose states may refer to them. */
typedef struct {
    const tc_batch *from;
    uint32_t flag;         /* TC_FRESH_ROW or 0, as in their names */
    const uint32_t *slots; /* NULL for all */
    size_t slot_count;
} transfer;

/* Marks the rows that the states refer to or, with `rename`, renumbers them from `base`. */
static void trace_picked(tc_m4_panes *self, const transfer *move, bool rename, uint32_t base)
{
    const size_t width = self->sampling->participant_count;
    for (size_t i = 0; i < move->slot_count; i++) {
        tc_m4_state *slot = self->states + (move->slots ? move->slots[i] : i) * width;
        for (size_t j = 0; j < width * TC_M4_STATE_ROWS; j++) {
            uint32_t *name = &slot[j / TC_M4_STATE_ROWS].rows[j % TC_M4_STATE_ROWS];
            if (*name == TC_M4_NO_ROW || (*name & TC_FRESH_ROW) != move->flag)
                continue;
            row_marks *marks = &self->marks[(*name & ~TC_FRESH_ROW) / 64];
            const uint64_t bit = UINT64_C(1) << *name % 64;
            if (rename)
                *name =
                    base + marks->before + (uint32_t)__builtin_popcountll(marks->bits & (bit - 1));
            else
                marks->bits |= bit;
        }
    }
}

static tc_status append_picked(tc_m4_panes *self, const transfer *move, tc_builder *to,
                               tc_error *err)
{
    const size_t words = move->from->rows / 64 + 1;
    TC_TRY(tc_grow(self->arena.memory, &self->marks, &self->mark_capacity, words,
                   sizeof *self->marks, err));
    memset(self->marks, 0, words * sizeof *self->marks);
    trace_picked(self, move, false, 0);

    const uint32_t base = (uint32_t)to->batch.rows;
    uint32_t picks[1024], count = 0, total = 0;
    for (uint32_t word = 0; word < words; word++) {
        self->marks[word].before = total + count;
        for (uint64_t bits = self->marks[word].bits; bits; bits &= bits - 1)
            picks[count++] = word * 64 + (uint32_t)__builtin_ctzll(bits);
        if (count + 64 > TC_COUNT(picks) || word + 1 == words) {
            TC_TRY(tc_builder_append_picked(to, move->from, picks, count, err));
            total += count;
            count = 0;
        }
    }
    trace_picked(self, move, true, base);
    return TC_OK;
}

tc_status tc_m4_panes_add(tc_m4_panes *panes, const tc_batch *rows, tc_error *err)
{
    const tc_vector *time_column = &rows->columns[panes->sampling->time_column];
    TC_TRY(tc_table_call_check_times(panes->node, time_column, rows->rows, err));
    const int64_t *times = tc_integers_of(time_column, rows->rows, panes->time_room);
    panes->fresh = rows;
    TC_TRY(find_keys(panes, err));
    find_visits(panes, times);
    TC_TRY(find_slots(panes, err));
    const tc_m4_input incoming = {.binding = &panes->node->table_function.binding,
                                  .rows = rows,
                                  .times = times,
                                  .visit_of_row = panes->visit_of_row,
                                  .visit_states = panes->visit_states,
                                  .held = &panes->held.batch,
                                  .rank_room = panes->rank_room};
    for (size_t i = 0; i < panes->sampling->participant_count; i++)
        tc_m4_state_update(&incoming, i);
    const transfer move = {rows, TC_FRESH_ROW, panes->visit_slots, panes->visit_count};
    return append_picked(panes, &move, &panes->held, err);
}

tc_status tc_m4_panes_compact(tc_m4_panes *panes, tc_error *err)
{
    const transfer move = {&panes->held.batch, 0, NULL, panes->slot_count};
    TC_TRY(append_picked(panes, &move, &panes->spare, err));
    const tc_builder old = panes->held;
    panes->held = panes->spare;
    panes->spare = old;
    tc_builder_clear(&panes->spare);
    return TC_OK;
}
