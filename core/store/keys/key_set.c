#include "store/keys/key_set.h"

#include "store/scan/pruning.h"

/* Of more values than this, only the bounds are compared with zone maps. */
#define MOST_LISTED_VALUES 4096

static tc_status prepare(tc_key_set *set, tc_context *context, tc_error *err)
{
    const tc_schema *all = &set->table->table.schema;
    tc_schema columns;
    TC_TRY(tc_schema_pick(all, set->key->columns, set->key->count, &set->arena, &columns, err));
    if (!(set->views = tc_arena_alloc(&set->arena, columns.count, sizeof *set->views, err)))
        return TC_ERR_MEMORY;
    TC_TRY(tc_key_range_init(&set->range, all, set->key, &set->arena, err));
    TC_TRY(tc_key_reader_init(&set->reader, context, set->table, set->key, &columns, err));
    return tc_key_table_create(context->memory, &columns, &set->values, err);
}

tc_status tc_key_set_create(tc_context *context, const tc_stored_table *table,
                            const tc_unique_key *key, tc_key_set **out, tc_error *err)
{
    tc_key_set *set = *out = tc_alloc(context->memory, 1, sizeof *set, err);
    if (!set)
        return TC_ERR_MEMORY;
    *set = (tc_key_set){table, key, .reader.reader = tc_segment_reader_of(context, table),
                        .arena.memory = context->memory};
    const tc_status status = prepare(set, context, err);
    if (status != TC_OK) {
        tc_key_set_destroy(set);
        *out = NULL;
    }
    return status;
}

void tc_key_set_destroy(tc_key_set *set)
{
    if (!set)
        return;
    tc_key_table_destroy(set->values);
    tc_key_reader_release(&set->reader);
    tc_arena_release(&set->arena);
    tc_free(set);
}

size_t tc_key_set_count(const tc_key_set *set)
{
    return tc_key_table_keys(set->values)->rows;
}

tc_batch tc_key_set_view(tc_key_set *set, const tc_batch *rows, size_t first, size_t count)
{
    for (size_t i = 0; i < set->key->count; i++)
        set->views[i] = tc_vector_from(&rows->columns[set->key->columns[i]], first);
    return (tc_batch){count, set->key->count, set->views};
}

static void forget_nulls(const tc_key_set *set, const tc_batch *keys, uint32_t *ids)
{
    for (size_t i = 0; !set->key->nulls_not_distinct && i < keys->width; i++)
        for (size_t row = 0; keys->columns[i].nulls && row < keys->rows; row++)
            if (keys->columns[i].nulls[row])
                ids[row] = TC_NO_KEY;
}

tc_status tc_key_set_add(tc_key_set *set, const tc_batch *keys, uint32_t *ids, tc_error *err)
{
    TC_TRY(tc_key_table_add(set->values, keys, ids, err));
    forget_nulls(set, keys, ids);
    return TC_OK;
}

typedef struct {
    tc_key_set *set;
    tc_match_visitor visit;
    void *self;
} probe;

static tc_status look_up(void *job, tc_key_reader *reader, tc_error *err)
{
    const probe *self = job;
    const tc_batch *keys = &reader->keys.batch;
    uint32_t ids[TC_PAGE_ROWS];
    tc_key_table_find(self->set->values, keys, ids);
    forget_nulls(self->set, keys, ids);
    for (size_t i = 0; i < keys->rows; i++)
        if (ids[i] != TC_NO_KEY)
            return self->visit(self->self, reader, ids, err);
    return TC_OK;
}

static tc_status run_probe(probe *job, const tc_segment_list *among, tc_arena *arena, tc_error *err)
{
    tc_key_set *set = job->set;
    const tc_batch *values = tc_key_table_keys(set->values);
    const tc_condition *condition = &set->range.condition;
    tc_segment_list segments = among ? *among : (tc_segment_list){0};
    tc_key_range_clear(&set->range);
    tc_key_range_add_keys(&set->range, values);
    if (tc_key_range_is_empty(&set->range))
        return TC_OK;
    if (!among)
        TC_TRY(tc_stored_table_select(set->table, condition, arena, &segments, err));
    if (segments.count == 0)
        return TC_OK;
    if (values->rows <= MOST_LISTED_VALUES)
        TC_TRY(tc_key_range_list_keys(&set->range, values, arena, err));
    const tc_shard_set shards = tc_shards_to_read(&set->table->definition, condition);
    for (size_t i = 0; i < segments.count; i++) {
        const tc_segment_entry *entry = segments.items[i];
        if (tc_shard_set_has(&shards, entry->place.shard) &&
            tc_segment_verdict(entry, condition) & TC_MAY_BE_TRUE)
            TC_TRY(tc_key_reader_visit(&set->reader, entry, &set->range, look_up, job, err));
    }
    return TC_OK;
}

tc_status tc_key_set_probe(tc_key_set *set, const tc_segment_list *among, tc_match_visitor visit,
                           void *self, tc_error *err)
{
    tc_arena arena = {.memory = set->arena.memory};
    const tc_status status = run_probe(&(probe){set, visit, self}, among, &arena, err);
    tc_arena_release(&arena);
    return status;
}

tc_status tc_key_set_refuse(const tc_key_set *set, uint32_t id, tc_error *err)
{
    const tc_batch *values = tc_key_table_keys(set->values);
    tc_buffer text = {.memory = set->arena.memory};
    for (size_t i = 0; i < values->width; i++)
        tc_buffer_printf(&text, "%s%s", i > 0 ? ", " : "(",
                         set->table->table.schema.fields[set->key->columns[i]].name);
    for (size_t i = 0; i < values->width; i++) {
        const tc_value value = tc_value_at(&values->columns[i], id);
        tc_buffer_add(&text, i > 0 ? ", " : ") = (");
        tc_value_print(&value, set->reader.reader.context->zone, &text);
    }
    tc_status status = tc_buffer_check(&text, err);
    if (status == TC_OK) {
        status = tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_UNIQUE_VIOLATION,
                            "duplicate key value violates unique constraint \"%s\": \"%s\" would "
                            "have two rows with %.*s)",
                            set->key->name, set->table->table.name, (int)text.length, text.data);
        tc_error_hint(err, "to skip or replace such rows, INSERT takes ON CONFLICT, and COPY the "
                           "option on_conflict");
    }
    tc_buffer_release(&text);
    return status;
}
