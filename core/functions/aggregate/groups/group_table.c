#include "functions/aggregate/groups/group_table.h"

#include "base/vectorized.h"
#include "functions/aggregate/groups/group_table_state.h"

#define STATE_ALIGNMENT 16
/* A run of equal keys is added in one update if runs average this many rows. */
#define ADDED_RUN_ROWS 24
/* Where the first rows have no such runs, the others are not looked at. */
#define TRIAL_ROWS 32

static bool have_same_state(const tc_aggregate_call *a, const tc_aggregate_call *b)
{
    bool is_same = a->kind == b->kind && a->is_distinct == b->is_distinct &&
                   a->filter == b->filter && a->argument_count == b->argument_count;
    for (size_t i = 0; is_same && i < a->argument_count; i++)
        is_same = a->arguments[i].column == b->arguments[i].column &&
                  a->arguments[i].descending == b->arguments[i].descending &&
                  tc_type_equal(a->types[i], b->types[i]);
    return is_same;
}

/* Returns the most bytes that the arguments of one call take in a row. */
static size_t place_states(tc_group_table *table)
{
    const tc_aggregate_call *calls = table->aggregation->calls;
    size_t widest = 0;
    for (size_t i = 0; i < table->aggregation->call_count; i++) {
        size_t owner = 0, width = 0;
        while (!have_same_state(&calls[owner], &calls[i]))
            owner++;
        const tc_state_kind *kind = calls[i].is_distinct ? &tc_set_state : calls[i].kind;
        table->places[i] = (tc_state_place){
            kind, owner < i ? table->places[owner].offset : table->stride, owner < i};
        if (owner == i)
            table->stride += (kind->size + STATE_ALIGNMENT - 1) / STATE_ALIGNMENT * STATE_ALIGNMENT;
        for (size_t a = 0; a < calls[i].argument_count; a++)
            width += tc_type_of(calls[i].types[a])->width + 1;
        widest = TC_MAX(widest, width);
    }
    return widest;
}

static tc_status prepare(tc_group_table *table, const tc_schema *output, tc_error *err)
{
    const tc_aggregation *aggregation = table->aggregation;
    tc_arena *arena = &table->arena;
    const size_t width = tc_aggregation_key_width(aggregation);
    const size_t zeros = aggregation->set_count ? TC_WIDEST_VALUE : 0;
    table->row_keys.width = width;
    memset(table->all_null, 1, sizeof table->all_null);
    if (!(table->row_keys.columns = tc_arena_alloc(arena, width, sizeof(tc_vector), err)) ||
        !(table->places =
              tc_arena_alloc(arena, aggregation->call_count, sizeof(tc_state_place), err)) ||
        !(table->zeros = tc_arena_alloc(arena, TC_UPDATE_ROWS, zeros, err)) ||
        !(table->picked = tc_arena_alloc(arena, TC_UPDATE_ROWS, place_states(table), err)) ||
        !(table->empty_state = tc_arena_alloc(arena, 1, table->stride, err)))
        return TC_ERR_MEMORY;
    const tc_schema keys = {width, output->fields};
    TC_TRY(tc_builder_init(&table->run_keys, arena->memory, &keys, err));
    return tc_key_table_create(arena->memory, &keys, &table->keys, err);
}

tc_status tc_group_table_create(tc_memory *memory, const tc_aggregation *aggregation,
                                const tc_schema *output, tc_group_table **out, tc_error *err)
{
    tc_group_table *table = *out = tc_alloc_zeroed(memory, 1, sizeof *table, err);
    if (!table)
        return TC_ERR_MEMORY;
    table->aggregation = aggregation;
    table->heap.arena.memory = table->arena.memory = memory;
    const tc_status status = prepare(table, output, err);
    if (status != TC_OK) {
        tc_group_table_destroy(table);
        *out = NULL;
    }
    return status;
}

void tc_group_table_destroy(tc_group_table *table)
{
    if (!table)
        return;
    tc_key_table_destroy(table->keys);
    tc_builder_release(&table->run_keys);
    tc_free(table->states);
    tc_arena_release(&table->heap.arena);
    tc_arena_release(&table->arena);
    tc_free(table);
}

void tc_group_table_clear(tc_group_table *table)
{
    tc_key_table_clear(table->keys);
    tc_pool_clear(&table->heap);
    table->count = 0;
}

TC_VECTORIZED(mark_changes,
              (const char *values, size_t width, size_t rows, uint8_t *restrict changes),
              (values, width, rows, changes))
{
    TC_BY_WIDTH(width, for (size_t row = 1; row < rows; row++) changes[row] |=
                       memcmp(values + row * WIDTH, values + (row - 1) * WIDTH, WIDTH) != 0);
}

/* Within a long run most blocks have no change, which one memcmp shows. */
static void mark_column(const char *values, size_t width, size_t rows, uint8_t *changes)
{
    const size_t block_rows = 64;
    for (size_t first = 0; first + 1 < rows; first += block_rows) {
        const size_t pairs = TC_MIN(block_rows, rows - first - 1);
        const char *block = values + first * width;
        if (memcmp(block, block + width, pairs * width) != 0)
            mark_changes(block, width, pairs + 1, changes + first);
    }
}

/* Lists the runs of rows whose keys have the same bytes, as is usual where a table is ordered by
 * its keys. Lists none if they are short. */
static void find_runs(tc_group_table *table, size_t rows)
{
    const tc_batch *keys = &table->row_keys;
    uint8_t changes[TC_UPDATE_ROWS + 1];
    memset(changes, 0, rows);
    for (const tc_vector *key = keys->columns; key < keys->columns + keys->width; key++) {
        mark_column(key->values, tc_type_of(key->type)->width, rows, changes);
        if (key->nulls)
            mark_column((const char *)key->nulls, 1, rows, changes);
    }
    changes[rows] = 1;
    size_t count = 0, row = 0;
    for (; row < rows && count <= rows / HASHED_RUN_ROWS; count++) {
        table->run_starts[count] = (uint32_t)row;
        row = (size_t)((const uint8_t *)memchr(changes + row + 1, 1, rows - row) - changes);
    }
    table->run_starts[count] = (uint32_t)rows;
    table->run_count = row == rows ? count : 0;
}

/* Looks up only the first row of each run. */
static tc_status add_run_keys(tc_group_table *table, tc_error *err)
{
    const uint32_t *starts = table->run_starts;
    TC_TRY(tc_builder_select(&table->run_keys, &table->row_keys, starts, table->run_count, err));
    TC_TRY(tc_key_table_add(table->keys, &table->run_keys.batch, table->run_groups, err));
    for (size_t run = 0; run < table->run_count; run++)
        tc_values_fill(&table->run_groups[run], sizeof *table->groups,
                       starts[run + 1] - starts[run], table->groups + starts[run]);
    return TC_OK;
}

/* Sets the groups of the keys in hand, adding the new ones. */
static tc_status find_groups(tc_group_table *table, size_t rows, tc_error *err)
{
    const size_t stride = table->stride;
    table->row_keys.rows = rows;
    find_runs(table, TC_MIN(rows, TRIAL_ROWS));
    if (table->run_count > 0 && rows > TRIAL_ROWS)
        find_runs(table, rows);
    const bool has_runs = table->run_count > 0;
    TC_TRY(has_runs ? add_run_keys(table, err)
                    : tc_key_table_add(table->keys, &table->row_keys, table->groups, err));
    const size_t count = tc_key_table_keys(table->keys)->rows;
    TC_TRY(tc_grow(table->arena.memory, &table->states, &table->capacity, count, stride, err));
    memset(table->states + table->count * stride, 0, (count - table->count) * stride);
    table->count = count;
    tc_group_table_prefetch(table, has_runs ? table->run_groups : table->groups,
                            has_runs ? table->run_count : rows);
    return TC_OK;
}

/* Narrows the update to the rows that the filter and the NULL flags, either may be NULL, let in. */
static void pick_rows(tc_group_table *table, const uint8_t *filter, const uint8_t *nulls,
                      tc_vector *arguments, tc_update *update)
{
    size_t count = 0;
    for (uint32_t row = 0; row < update->rows; row++) {
        table->picks[count] = row;
        count += (!filter || filter[row]) && !(nulls && nulls[row]);
    }
    if (count == update->rows)
        return;
    tc_values_pick(table->groups, sizeof(uint32_t), table->picks, count, table->picked_groups);
    update->groups = table->picked_groups;
    update->rows = count;
    char *room = table->picked;
    for (tc_vector *vector = arguments; vector < arguments + update->call->argument_count;
         vector++) {
        const size_t width = tc_type_of(vector->type)->width;
        tc_values_pick(vector->values, width, table->picks, count, room);
        vector->values = room;
        room += TC_UPDATE_ROWS * width;
        if (vector->nulls) {
            tc_values_pick(vector->nulls, 1, table->picks, count, room);
            vector->nulls = (uint8_t *)room;
        }
        room += TC_UPDATE_ROWS;
    }
}

/* Gives each run an update of its own, with one state. */
static tc_status update_runs(const tc_group_table *table, const tc_state_kind *kind,
                             tc_vector *arguments, const tc_update *all, tc_error *err)
{
    tc_update update = *all;
    update.stride = 0;
    for (size_t run = 0; run < table->run_count; run++) {
        update.rows = table->run_starts[run + 1] - table->run_starts[run];
        update.groups = all->groups + table->run_starts[run];
        update.states = all->states + table->run_groups[run] * all->stride;
        TC_TRY(kind->update(&update, err));
        for (size_t i = 0; i < all->call->argument_count; i++)
            arguments[i] = tc_vector_from(&arguments[i], update.rows);
    }
    return TC_OK;
}

static tc_status update_call(tc_group_table *table, size_t number, const tc_batch *rows,
                             size_t first, tc_error *err)
{
    const tc_aggregate_call *call = &table->aggregation->calls[number];
    const tc_state_place *own = &table->places[number];
    tc_vector arguments[TC_MAX_AGGREGATE_ARGUMENTS];
    const uint8_t *nulls = NULL, *filter = NULL;
    for (size_t i = 0; i < call->argument_count; i++) {
        arguments[i] = tc_vector_from(&rows->columns[call->arguments[i].column], first);
        nulls = own->kind->takes_nulls ? NULL : arguments[i].nulls;
    }
    if (call->filter != TC_NO_FILTER)
        filter = tc_vector_at(&rows->columns[call->filter], first);
    tc_update update = {call,
                        arguments,
                        table->row_keys.rows,
                        table->groups,
                        table->states + own->offset,
                        table->stride,
                        &table->heap};
    if (filter || (nulls && memchr(nulls, 1, update.rows)))
        pick_rows(table, filter, nulls, arguments, &update);
    const bool has_long_runs = update.groups == table->groups && table->run_count > 0 &&
                               table->run_count * ADDED_RUN_ROWS <= update.rows;
    return has_long_runs ? update_runs(table, own->kind, arguments, &update, err)
                         : own->kind->update(&update, err);
}

/* Puts in hand the keys of `count` rows as a set sees them. Only a total may be without `rows`. */
static void view_keys(tc_group_table *table, size_t set, const tc_batch *rows, size_t first,
                      size_t count)
{
    const tc_aggregation *aggregation = table->aggregation;
    const tc_vector *known = tc_key_table_keys(table->keys)->columns;
    tc_vector *keys = table->row_keys.columns;
    for (size_t i = 0; i < aggregation->key_count; i++)
        keys[i] = rows && (aggregation->set_count == 0 || aggregation->sets[set].keys >> i & 1)
                      ? tc_vector_from(&rows->columns[i], first)
                      : (tc_vector){known[i].type, table->zeros, table->all_null};
    if (aggregation->set_count == 0)
        return;
    tc_values_fill(&(int32_t){(int32_t)set}, sizeof(int32_t), count, table->set_numbers);
    keys[aggregation->key_count] = (tc_vector){TC_TYPE(INT32), table->set_numbers, NULL};
}

static tc_status add_to_set(tc_group_table *table, size_t set, const tc_batch *rows, size_t first,
                            tc_error *err)
{
    const tc_aggregation *aggregation = table->aggregation;
    const size_t count = TC_MIN(rows->rows - first, TC_UPDATE_ROWS);
    view_keys(table, set, rows, first, count);
    TC_TRY(find_groups(table, count, err));
    if (aggregation->set_count > 0 && aggregation->sets[set].skips_calls)
        return TC_OK;
    for (size_t i = 0; i < aggregation->call_count; i++)
        if (!table->places[i].is_borrowed)
            TC_TRY(update_call(table, i, rows, first, err));
    return TC_OK;
}

tc_status tc_group_table_add(tc_group_table *table, const tc_batch *rows, tc_error *err)
{
    for (size_t first = 0; first < rows->rows; first += TC_UPDATE_ROWS)
        for (size_t set = 0; set < TC_MAX(table->aggregation->set_count, 1); set++)
            TC_TRY(add_to_set(table, set, rows, first, err));
    return TC_OK;
}

tc_status tc_group_table_add_totals(tc_group_table *table, tc_error *err)
{
    const tc_aggregation *aggregation = table->aggregation;
    for (size_t set = 0; set < TC_MAX(aggregation->set_count, 1); set++) {
        if (aggregation->set_count ? aggregation->sets[set].keys != 0 : aggregation->key_count > 0)
            continue;
        view_keys(table, set, NULL, 0, 1);
        TC_TRY(find_groups(table, 1, err));
    }
    return TC_OK;
}

static tc_status merge_call(tc_group_table *table, size_t number, const tc_string *forms,
                            tc_error *err)
{
    const tc_aggregate_call *call = &table->aggregation->calls[number];
    const tc_state_place *own = &table->places[number];
    for (size_t row = 0; row < table->row_keys.rows; row++) {
        const uint8_t *bytes = (const uint8_t *)tc_string_bytes(&forms[row]);
        tc_state_reader in = {bytes, bytes + tc_string_length(&forms[row]), false};
        char *state = table->states + table->groups[row] * table->stride + own->offset;
        in.failed = tc_state_take_number(&in) != own->kind->tag;
        if (!in.failed)
            TC_TRY(own->kind->merge(call, state, &in, &table->heap, err));
        if (in.failed || in.at != in.end)
            return tc_fail(err, TC_ERR_DATA, "malformed state of %s", call->function->name);
    }
    return TC_OK;
}

tc_status tc_group_table_merge(tc_group_table *table, const tc_batch *rows, tc_error *err)
{
    const size_t width = table->row_keys.width;
    for (size_t first = 0; first < rows->rows; first += TC_UPDATE_ROWS) {
        for (size_t i = 0; i < width; i++)
            table->row_keys.columns[i] = tc_vector_from(&rows->columns[i], first);
        TC_TRY(find_groups(table, TC_MIN(rows->rows - first, TC_UPDATE_ROWS), err));
        for (size_t i = 0; i < table->aggregation->call_count; i++)
            if (!table->places[i].is_borrowed)
                TC_TRY(merge_call(table, i, tc_vector_at(&rows->columns[width + i], first), err));
    }
    return TC_OK;
}

/* For states without pointers. Copies the states of new groups, and merges the others. */
static tc_status merge_plain_states(tc_group_table *table, const tc_group_table *other,
                                    const uint32_t *groups, size_t count, tc_builder *states,
                                    tc_error *err)
{
    const size_t known = table->count, stride = table->stride;
    const tc_batch *keys = tc_group_table_keys(other);
    tc_builder_clear(states);
    TC_TRY(tc_builder_reserve(states, count, err));
    for (size_t i = 0; i < keys->width; i++) {
        tc_builder_put_borrowed(states, i, 0, &keys->columns[i], groups, count);
        table->row_keys.columns[i] = states->batch.columns[i];
    }
    tc_group_table_prefetch(other, groups, count);
    TC_TRY(find_groups(table, count, err));
    size_t shared = 0;
    for (size_t row = 0; row < count; row++) {
        if (table->groups[row] < known)
            table->picks[shared++] = groups[row];
        else
            memcpy(table->states + table->groups[row] * stride,
                   other->states + groups[row] * stride, stride);
    }
    if (shared == 0)
        return TC_OK;
    tc_builder_clear(states);
    TC_TRY(tc_group_table_write(other, table->picks, shared, true, states, err));
    return tc_group_table_merge(table, &states->batch, err);
}

tc_status tc_group_table_merge_table(tc_group_table *table, const tc_group_table *other,
                                     const uint32_t *groups, size_t count, tc_builder *states,
                                     tc_error *err)
{
    const bool are_plain =
        other->heap.arena.bytes == 0 && !tc_aggregation_keeps_rows(table->aggregation);
    for (size_t first = 0; first < count; first += TC_UPDATE_ROWS) {
        const size_t rows = TC_MIN(count - first, TC_UPDATE_ROWS);
        if (are_plain) {
            TC_TRY(merge_plain_states(table, other, groups + first, rows, states, err));
            continue;
        }
        tc_builder_clear(states);
        TC_TRY(tc_group_table_write_without_rows(other, groups + first, rows, states, err));
        TC_TRY(tc_group_table_merge(table, &states->batch, err));
        for (size_t call = 0; call < table->aggregation->call_count; call++) {
            tc_row_state *state;
            for (size_t row = 0;
                 row < rows && (state = tc_group_table_rows(table, table->groups[row], call));
                 row++)
                TC_TRY(tc_row_state_borrow(state,
                                           tc_group_table_rows(other, groups[first + row], call),
                                           &table->heap, err));
        }
    }
    return TC_OK;
}

bool tc_aggregation_keeps_rows(const tc_aggregation *aggregation)
{
    for (size_t i = 0; i < aggregation->call_count; i++)
        if (tc_aggregate_keeps_rows(&aggregation->calls[i]))
            return true;
    return false;
}

tc_row_state *tc_group_table_rows(const tc_group_table *table, uint32_t group, size_t call)
{
    const tc_state_place *own = &table->places[call];
    return own->kind->tag == TC_STATE_ROWS && !own->is_borrowed
               ? (tc_row_state *)(table->states + group * table->stride + own->offset)
               : NULL;
}

size_t tc_group_table_pieces(const tc_group_table *table, uint32_t group)
{
    size_t pieces = 1;
    for (size_t i = 0; i < table->aggregation->call_count; i++) {
        const tc_row_state *state = tc_group_table_rows(table, group, i);
        pieces = TC_MAX(pieces, state ? tc_row_state_pieces(state) : 0);
    }
    return pieces;
}

size_t tc_group_table_cost(const tc_group_table *table, uint32_t group)
{
    size_t cost = 0;
    for (size_t i = 0; i < table->aggregation->call_count; i++) {
        const tc_row_state *state = tc_group_table_rows(table, group, i);
        cost += state ? tc_row_state_cost(&table->aggregation->calls[i], state) : 0;
    }
    return cost;
}

tc_pool *tc_group_table_heap(tc_group_table *table)
{
    return &table->heap;
}

void tc_group_table_find(const tc_group_table *table, const tc_batch *rows, uint32_t *groups)
{
    const tc_batch keys = {rows->rows, table->row_keys.width, rows->columns};
    if (keys.width > 0)
        tc_key_table_find(table->keys, &keys, groups);
    else
        tc_values_fill(&(uint32_t){table->count ? 0 : TC_NO_KEY}, sizeof *groups, keys.rows,
                       groups);
}

const tc_batch *tc_group_table_keys(const tc_group_table *table)
{
    return tc_key_table_keys(table->keys);
}

size_t tc_group_table_bytes(const tc_group_table *table)
{
    return tc_key_table_bytes(table->keys) + table->count * table->stride + table->heap.arena.bytes;
}
