#include "exec/partition/grouper.h"

#include "data/batch/key_table.h"
#include "exec/table_functions/table_function.h"

/* After a batch whose keys hardly repeat, so many go by with a group for each row. */
#define LOOSE_BATCHES 15
#define FEWEST_ROWS_TO_JUDGE 512

struct tc_grouper {
    const tc_plan *node;
    tc_router router;
    tc_arena arena;
    tc_key_table *table;   /* the keys of one batch */
    tc_batch keys, rows;   /* views of the input */
    tc_builder keys_moved; /* by destination */
    tc_builder rows_moved; /* by destination, then key */
    tc_batch routed_keys;  /* a view of those that choose the destination, unless all do */
    tc_groups *parts;
    bool has_float_key; /* which only the table makes canonical */
    unsigned loose_batches_left;

    /* Each has room for a batch. */
    uint32_t *ids, *row_picks;          /* by row */
    uint64_t *row_hashes;               /* by row */
    uint32_t *next_rows, *destinations; /* by key number */
    uint32_t *key_picks, *sizes;        /* by group */
    uint64_t *hashes;                   /* by group */
    size_t capacity;
};

tc_status tc_groups_schemas(const tc_plan *node, tc_arena *arena, tc_schema *keys, tc_schema *rows,
                            tc_error *err)
{
    if (node->kind == TC_PLAN_AGGREGATE) {
        const tc_schema *input = &node->inputs[0]->schema;
        *keys = (tc_schema){node->aggregate.key_count, input->fields};
        *rows = (tc_schema){input->count - keys->count, input->fields + keys->count};
        return TC_OK;
    }
    const tc_table_call *call = &node->table_function.call;
    const tc_table_call_binding *binding = &node->table_function.binding;
    TC_TRY(tc_schema_pick(call->input, call->keys, call->key_count, arena, keys, err));
    return tc_schema_pick(call->input, binding->payload, binding->payload_count, arena, rows, err);
}

static bool make_view(tc_arena *arena, const tc_schema *schema, tc_batch *out, tc_error *err)
{
    *out =
        (tc_batch){0, schema->count, tc_arena_alloc(arena, schema->count, sizeof(tc_vector), err)};
    return out->columns != NULL;
}

static tc_status prepare(tc_grouper *grouper, tc_error *err)
{
    tc_arena *arena = &grouper->arena;
    tc_schema keys, rows;
    TC_TRY(tc_groups_schemas(grouper->node, arena, &keys, &rows, err));
    for (size_t i = 0; i < keys.count; i++)
        grouper->has_float_key |= tc_type_of(keys.fields[i].type)->family == TC_FAMILY_FLOAT;
    TC_TRY(tc_key_table_create(arena->memory, &keys, &grouper->table, err));
    TC_TRY(tc_builder_init(&grouper->keys_moved, arena->memory, &keys, err));
    TC_TRY(tc_builder_init(&grouper->rows_moved, arena->memory, &rows, err));
    grouper->parts = tc_arena_alloc(arena, grouper->router.count, sizeof *grouper->parts, err);
    if (!grouper->parts || !make_view(arena, &keys, &grouper->keys, err) ||
        !make_view(arena, &keys, &grouper->routed_keys, err) ||
        !make_view(arena, &rows, &grouper->rows, err))
        return TC_ERR_MEMORY;
    for (tc_groups *part = grouper->parts; part < grouper->parts + grouper->router.count; part++)
        if (!make_view(arena, &keys, &part->keys, err) ||
            !make_view(arena, &rows, &part->rows, err))
            return TC_ERR_MEMORY;
    return TC_OK;
}

tc_status tc_grouper_create(tc_context *context, const tc_plan *node, tc_router router,
                            tc_grouper **out, tc_error *err)
{
    tc_grouper *grouper = *out = tc_alloc(context->memory, 1, sizeof *grouper, err);
    if (!grouper)
        return TC_ERR_MEMORY;
    *grouper = (tc_grouper){.node = node, .router = router, .arena.memory = context->memory};
    const tc_status status = prepare(grouper, err);
    if (status != TC_OK) {
        tc_grouper_destroy(grouper);
        *out = NULL;
    }
    return status;
}

void tc_grouper_destroy(tc_grouper *grouper)
{
    if (!grouper)
        return;
    tc_free(grouper->hashes);
    tc_builder_release(&grouper->rows_moved);
    tc_builder_release(&grouper->keys_moved);
    tc_key_table_destroy(grouper->table);
    tc_arena_release(&grouper->arena);
    tc_free(grouper);
}

static tc_status reserve(tc_grouper *grouper, size_t rows, tc_error *err)
{
    if (rows <= grouper->capacity)
        return TC_OK;
    uint32_t **arrays[] = {&grouper->ids,          &grouper->row_picks, &grouper->next_rows,
                           &grouper->destinations, &grouper->key_picks, &grouper->sizes};
    const size_t capacity = TC_MAX(rows, TC_MIN(2 * grouper->capacity, TC_BATCH_ROWS));
    uint64_t *storage = tc_alloc(grouper->arena.memory, capacity,
                                 2 * sizeof(uint64_t) + TC_COUNT(arrays) * sizeof(uint32_t), err);
    if (!storage)
        return TC_ERR_MEMORY;
    tc_free(grouper->hashes);
    grouper->hashes = storage;
    grouper->row_hashes = storage + capacity;
    grouper->capacity = capacity;
    for (size_t i = 0; i < TC_COUNT(arrays); i++)
        *arrays[i] = (uint32_t *)(storage + 2 * capacity) + i * capacity;
    return TC_OK;
}

static void view_columns(const tc_batch *input, const uint32_t *columns, tc_batch *view)
{
    for (size_t i = 0; i < view->width; i++)
        view->columns[i] = input->columns[columns[i]];
    view->rows = input->rows;
}

static tc_status view_input(tc_grouper *grouper, const tc_batch *input, tc_error *err)
{
    const tc_plan *node = grouper->node;
    if (node->kind == TC_PLAN_AGGREGATE) {
        grouper->keys.columns = input->columns;
        grouper->rows.columns = input->columns + grouper->keys.width;
        grouper->keys.rows = grouper->rows.rows = input->rows;
        return TC_OK;
    }
    view_columns(input, node->table_function.call.keys, &grouper->keys);
    view_columns(input, node->table_function.binding.payload, &grouper->rows);
    if (node->table_function.call.window)
        return TC_OK;
    TC_TRY(tc_table_call_check_times(node, &grouper->rows.columns[0], input->rows, err));
    grouper->rows.columns[0].nulls = NULL;
    return TC_OK;
}

/* Lays the groups out by destination. Leaves each part with its numbers of groups and rows, and
 * next_rows with each key's first row. */
static void lay_out_groups(tc_grouper *grouper, const uint64_t *hashes, size_t key_count,
                           size_t rows)
{
    const tc_router router = grouper->router;
    uint32_t *counts = memset(grouper->next_rows, 0, key_count * sizeof *counts);
    counts[0] = key_count == 1 ? (uint32_t)rows : 0;
    for (size_t i = 0; key_count > 1 && i < rows; i++)
        counts[grouper->ids[i]]++;

    tc_groups *parts = grouper->parts;
    for (size_t d = 0; d < router.count; d++)
        parts[d].keys.rows = parts[d].rows.rows = 0;
    for (size_t id = 0; id < key_count; id++) {
        const uint32_t d = router.count > 1 ? router.route(router.self, hashes[id]) : 0;
        grouper->destinations[id] = d;
        parts[d].keys.rows++;
        parts[d].rows.rows += counts[id];
    }
    for (size_t d = 0, group = 0; d < router.count; group += parts[d++].keys.rows)
        parts[d].sizes = grouper->sizes + group;
    for (size_t id = 0; id < key_count; id++)
        grouper->key_picks[parts[grouper->destinations[id]].sizes++ - grouper->sizes] =
            (uint32_t)id;

    for (uint32_t group = 0, row = 0; group < key_count; row += grouper->sizes[group++]) {
        const uint32_t id = grouper->key_picks[group];
        grouper->sizes[group] = counts[id];
        grouper->hashes[group] = hashes[id];
        grouper->next_rows[id] = row;
    }
}

/* Sets each row's id to a row of *keys and *hashes. */
static tc_status number_keys(tc_grouper *grouper, const tc_batch **keys, const uint64_t **hashes,
                             tc_error *err)
{
    const size_t rows = grouper->keys.rows;
    if (grouper->loose_batches_left > 0) {
        grouper->loose_batches_left--;
        for (uint32_t i = 0; i < rows; i++)
            grouper->ids[i] = i;
        tc_keys_hash(&grouper->keys, 0, rows, grouper->row_hashes);
        *keys = &grouper->keys;
        *hashes = grouper->row_hashes;
        return TC_OK;
    }
    tc_key_table_clear(grouper->table);
    TC_TRY(tc_key_table_add(grouper->table, &grouper->keys, grouper->ids, err));
    *keys = tc_key_table_keys(grouper->table);
    *hashes = tc_key_table_hashes(grouper->table);
    if (rows >= FEWEST_ROWS_TO_JUDGE && (*keys)->rows > rows / 8 * 7 && !grouper->has_float_key)
        grouper->loose_batches_left = LOOSE_BATCHES;
    return TC_OK;
}

static const uint64_t *hash_routed_keys(tc_grouper *grouper, const tc_batch *keys)
{
    tc_batch *routed = &grouper->routed_keys;
    *routed = (tc_batch){keys->rows, 0, routed->columns};
    for (size_t i = 0; i < keys->width; i++)
        if (i >= 64 || !(grouper->node->unrouted_keys >> i & 1))
            routed->columns[routed->width++] = keys->columns[i];
    tc_keys_hash(routed, 0, routed->rows, grouper->row_hashes);
    return grouper->row_hashes;
}

tc_status tc_grouper_split(tc_grouper *grouper, const tc_batch *input, const tc_groups **parts,
                           tc_error *err)
{
    const tc_batch *keys, *rows = &grouper->rows;
    const uint64_t *hashes;
    TC_TRY(view_input(grouper, input, err));
    TC_TRY(reserve(grouper, TC_MAX(input->rows, 1), err));
    TC_TRY(number_keys(grouper, &keys, &hashes, err));
    if (grouper->node->unrouted_keys)
        hashes = hash_routed_keys(grouper, keys);
    lay_out_groups(grouper, hashes, keys->rows, rows->rows);
    const bool is_in_place =
        keys->rows <= 1 || (keys->rows == rows->rows && grouper->router.count == 1);
    if (!is_in_place) {
        for (uint32_t i = 0; i < rows->rows; i++)
            grouper->row_picks[grouper->next_rows[grouper->ids[i]]++] = i;
        TC_TRY(tc_builder_select(&grouper->rows_moved, rows, grouper->row_picks, rows->rows, err));
        TC_TRY(tc_builder_select(&grouper->keys_moved, keys, grouper->key_picks, keys->rows, err));
        rows = &grouper->rows_moved.batch;
        keys = &grouper->keys_moved.batch;
    }
    for (size_t d = 0, group = 0, row = 0; d < grouper->router.count; d++) {
        tc_groups *part = &grouper->parts[d];
        tc_batch_slice(keys, group, part->keys.rows, &part->keys);
        tc_batch_slice(rows, row, part->rows.rows, &part->rows);
        part->hashes = grouper->hashes + group;
        part->sizes = grouper->sizes + group;
        group += part->keys.rows;
        row += part->rows.rows;
    }
    *parts = grouper->parts;
    return TC_OK;
}

tc_status tc_table_call_check_times(const tc_plan *node, const tc_vector *times, size_t rows,
                                    tc_error *err)
{
    if (!times->nulls || !memchr(times->nulls, 1, rows))
        return TC_OK;
    const char *name =
        node->table_function.call.input->fields[node->table_function.binding.payload[0]].name;
    if (tc_table_function_of(node) == &tc_gapfill_function) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                        "time_bucket_gapfill met a NULL time, but every row needs a time");
        tc_error_hint(err, "leave those rows out with WHERE ... IS NOT NULL");
        return TC_ERR_DATA;
    }
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_NULL_VALUE_NOT_ALLOWED,
                    "%s: TIMECOL \"%s\" holds a NULL, but every row needs a time",
                    node->table_function.call.function->name, name);
    tc_error_hint(err, "leave those rows out of DATA with WHERE \"%s\" IS NOT NULL", name);
    return TC_ERR_DATA;
}
