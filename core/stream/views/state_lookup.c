/* A lookup scans the view's table with the wanted keys as its condition, which reads about a page
 * of each run for each key. For a stream of small commits that costs far more than a hash table.
 * So once lookups come to half as many states as the view has, they are all merged into one, if
 * they fit. This process's commits keep it up to date. Any other change of the view, by expiry or
 * by another process, discards it, and the counting starts again. */
#include "stream/views/state_lookup.h"

#include <stdlib.h>

#include "base/memory_gate.h"
#include "data/batch/key_table.h"
#include "exec/memory_table.h"

#define GROUPS_AT_ONCE 256
/* More keys than this leave few pages out. */
#define MOST_LISTED_KEYS 16384
/* A cache may take this share of the memory limit, while all that its budget holds is within the
 * second. */
#define CACHE_SHARE 16
#define BUDGET_SHARE 8
#define MOST_MISFITS 10

typedef struct {
    tc_bind_context *binding;
    tc_live_definition *view;
    size_t first_key; /* 1 after a step, else 0 */
    tc_key_table *wanted;
    uint32_t *ids; /* by row of a batch */
    tc_builder picked;
    tc_spool *found;
} lookup;

static tc_batch keys_of(const lookup *self, const tc_batch *states)
{
    return (tc_batch){states->rows, self->view->stored->n_keys - self->first_key,
                      states->columns + self->first_key};
}

static tc_status note_wanted(void *job, const tc_batch *states, tc_error *err)
{
    lookup *self = job;
    const tc_batch keys = keys_of(self, states);
    return tc_key_table_add(self->wanted, &keys, self->ids, err);
}

/* Lists the rows whose keys are wanted, and returns their number. */
static size_t pick_wanted(const lookup *self, const tc_batch *states, uint32_t *rows)
{
    const tc_batch keys = keys_of(self, states);
    size_t count = 0;
    if (keys.width > 0)
        tc_key_table_find(self->wanted, &keys, rows);
    for (uint32_t row = 0; row < keys.rows; row++)
        if (keys.width == 0 || rows[row] != TC_NO_KEY)
            rows[count++] = row;
    return count;
}

static tc_status keep_wanted(void *job, const tc_batch *states, tc_error *err)
{
    lookup *self = job;
    self->view->cache.rows_scanned += states->rows;
    TC_TRY(tc_builder_select(&self->picked, states, self->ids, pick_wanted(self, states, self->ids),
                             err));
    return tc_spool_append(self->found, 0, &self->picked.batch, err);
}

static int compare_values(const void *left, const void *right)
{
    const tc_value *a = left, *b = right;
    return tc_type_of(a->type)->compare(&a->as, &b->as);
}

/* Leaves the test opaque if one of the values is NULL. */
static tc_status list_values(tc_bind_context *binding, const tc_batch *keys, size_t key,
                             uint32_t column, tc_condition *test)
{
    tc_value *values = tc_bind_context_array(binding, keys->rows, tc_value);
    if (!values)
        return TC_ERR_MEMORY;
    for (size_t row = 0; row < keys->rows; row++)
        if ((values[row] = tc_value_at(&keys->columns[key], row)).is_null)
            return TC_OK;
    qsort(values, keys->rows, sizeof *values, compare_values);
    *test = (tc_condition){TC_CONDITION_IN, column, keys->rows, .values = values};
    return TC_OK;
}

static tc_status visit_stored(const lookup *self, const tc_condition *condition,
                              tc_rows_visitor visit, void *job)
{
    tc_bind_context *binding = self->binding;
    const tc_plan *scan = tc_bind_context_scan(binding, self->view->stored->state_table);
    if (!scan)
        return binding->err->status;
    const tc_table *table = scan->scan.table;
    const tc_scan_request request = {
        scan->scan.columns, scan->schema.count, &scan->schema, {0, 1}, .condition = condition};
    tc_source *source;
    TC_TRY(table->methods->scan(table, &binding->context, &request, &source, binding->err));
    const tc_status status = tc_source_visit(&binding->context, source, visit, job, binding->err);
    tc_source_destroy(source);
    return status;
}

static tc_status find_by_scan(lookup *self)
{
    const tc_batch *keys = tc_key_table_keys(self->wanted);
    const size_t count = keys->rows <= MOST_LISTED_KEYS ? keys->width : 0;
    tc_condition *tests = tc_bind_context_array(self->binding, count, tc_condition);
    if (!tests)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        TC_TRY(list_values(self->binding, keys, i, (uint32_t)(self->first_key + i), &tests[i]));
    return visit_stored(self, &(tc_condition){TC_CONDITION_AND, .count = count, .parts = tests},
                        keep_wanted, self);
}

static tc_status keep_groups(lookup *self, const uint32_t *groups, size_t count, tc_error *err)
{
    for (size_t first = 0; first < count; first += GROUPS_AT_ONCE) {
        tc_builder_clear(&self->picked);
        TC_TRY(tc_group_table_write(self->view->cache.groups, groups + first,
                                    TC_MIN(count - first, GROUPS_AT_ONCE), true, &self->picked,
                                    err));
        TC_TRY(tc_spool_append(self->found, 0, &self->picked.batch, err));
    }
    return TC_OK;
}

/* For states that have each key once, and no step. */
static tc_status keep_cached(void *job, const tc_batch *states, tc_error *err)
{
    lookup *self = job;
    size_t count = 0;
    tc_group_table_find(self->view->cache.groups, states, self->ids);
    for (size_t row = 0; row < states->rows; row++)
        if (self->ids[row] != TC_NO_KEY)
            self->ids[count++] = self->ids[row];
    return keep_groups(self, self->ids, count, err);
}

static tc_status find_in_all_steps(lookup *self)
{
    const tc_batch *keys = tc_group_table_keys(self->view->cache.groups);
    uint32_t *groups = tc_bind_context_array(self->binding, keys->rows, uint32_t);
    return groups ? keep_groups(self, groups, pick_wanted(self, keys, groups), self->binding->err)
                  : TC_ERR_MEMORY;
}

static void discard(tc_state_cache *cache)
{
    tc_group_table_destroy(cache->groups);
    cache->groups = NULL;
    cache->rows_scanned = 0;
}

static tc_status add_to_cache(void *job, const tc_batch *states, tc_error *err)
{
    const tc_live_definition *view = job;
    tc_memory *memory = view->arena.memory;
    TC_TRY(tc_group_table_merge(view->cache.groups, states, err));
    return tc_group_table_bytes(view->cache.groups) <= tc_memory_ceiling(memory) / CACHE_SHARE &&
                   tc_memory_used(memory) <= tc_memory_ceiling(memory) / BUDGET_SHARE
               ? TC_OK
               : tc_fail(err, TC_ERR_MEMORY, "the view is too large to cache");
}

static tc_status renew_cache(const lookup *self, uint64_t wanted)
{
    tc_bind_context *binding = self->binding;
    tc_live_definition *view = self->view;
    tc_state_cache *cache = &view->cache;
    const uint64_t id = view->stored->state_table;
    const tc_version *version = tc_snapshot_version(binding->snapshot);
    if (cache->groups && tc_version_table(version, id)->changed > cache->generation)
        discard(cache);
    if (cache->groups)
        return TC_OK;
    tc_stored_table *table;
    TC_TRY(tc_snapshot_table_by_id(binding->snapshot, id, &table, binding->err));
    const uint64_t rows = tc_stored_table_rows(table);
    if ((cache->rows_scanned + wanted) >> cache->misfits < rows / 2)
        return TC_OK;
    tc_status status = tc_group_table_create(view->arena.memory, &view->merging->aggregate,
                                             &view->merging->schema, &cache->groups, binding->err);
    if (status == TC_OK)
        status = visit_stored(self, NULL, add_to_cache, view);
    cache->generation = version->generation;
    cache->misfits = status == TC_ERR_MEMORY ? TC_MIN(cache->misfits + 1, MOST_MISFITS) : 0;
    if (status != TC_OK)
        discard(cache);
    return status == TC_ERR_MEMORY ? TC_OK : status;
}

static tc_status find(lookup *self, tc_spool *states)
{
    tc_context *context = &self->binding->context;
    tc_error *err = self->binding->err;
    const tc_schema *schema = &self->view->merging->schema;
    const tc_schema keys = {self->view->stored->n_keys - self->first_key,
                            schema->fields + self->first_key};
    const size_t batch_rows = self->view->cache.groups ? tc_spool_rows(states) : TC_BATCH_ROWS;
    self->ids = tc_bind_context_array(self->binding, TC_MIN(batch_rows, TC_BATCH_ROWS), uint32_t);
    if (!self->ids || !(self->found = tc_bind_context_spool(self->binding, schema)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_builder_init(&self->picked, context->memory, schema, err));
    if (self->view->cache.groups && self->first_key == 0)
        return tc_spool_visit(context, states, keep_cached, self, err);
    TC_TRY(tc_key_table_create(context->memory, &keys, &self->wanted, err));
    TC_TRY(tc_spool_visit(context, states, note_wanted, self, err));
    return self->view->cache.groups ? find_in_all_steps(self) : find_by_scan(self);
}

tc_spool *tc_view_look_up(tc_bind_context *binding, tc_live_definition *view, tc_spool *states)
{
    lookup self = {binding, view, .first_key = view->stored->window != 0};
    tc_status status = renew_cache(&self, tc_spool_rows(states));
    if (status == TC_OK)
        status = find(&self, states);
    tc_key_table_destroy(self.wanted);
    tc_builder_release(&self.picked);
    if (status != TC_OK)
        return NULL;
    tc_spool_seal(self.found);
    return self.found;
}

void tc_view_note_committed(tc_bind_context *binding, tc_live_definition *view, tc_spool *states)
{
    tc_error ignored;
    view->cache.generation = tc_snapshot_generation(binding->snapshot) + 1;
    if (view->cache.groups &&
        tc_spool_visit(&binding->context, states, add_to_cache, view, &ignored) != TC_OK)
        discard(&view->cache);
}
