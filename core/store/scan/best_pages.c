/* A zone's best bound is the first value, in the sort's order, that it may hold. The search ranks
 * the segments by it, which needs only the catalog, and then the pages of the best segments. The
 * cutoff tightens as it goes, so the partitions beyond it are never listed. */
#include "store/scan/best_pages.h"

#include <stdlib.h>

#include "store/scan/pruning.h"

static int compare_values(tc_sort_key key, const tc_value *a, const tc_value *b)
{
    if (a->is_null || b->is_null)
        return key.nulls_first ? b->is_null - a->is_null : a->is_null - b->is_null;
    const tc_type_info *type = tc_type_of(a->type);
    return key.descending ? type->compare(&b->as, &a->as) : type->compare(&a->as, &b->as);
}

void tc_cutoff_init(tc_cutoff *cutoff, tc_sort_key key, const tc_condition *condition)
{
    *cutoff = (tc_cutoff){
        .key = key,
        .condition = {TC_CONDITION_AND, .count = 1, .parts = cutoff->both},
        .both = {condition ? *condition : (tc_condition){.kind = TC_CONDITION_OPAQUE}},
        .either = {{TC_CONDITION_IS_NULL, .column = key.column},
                   {TC_CONDITION_NOT, .count = 1, .parts = &cutoff->after}},
        .after = {key.descending ? TC_CONDITION_BELOW : TC_CONDITION_ABOVE, key.column, 1,
                  .values = &cutoff->value},
    };
}

bool tc_cutoff_is_after(const tc_cutoff *cutoff, const tc_value *value)
{
    return !cutoff->is_set || compare_values(cutoff->key, value, &cutoff->value) < 0;
}

void tc_cutoff_tighten(tc_cutoff *cutoff, const tc_value *value)
{
    if (!tc_cutoff_is_after(cutoff, value))
        return;
    cutoff->is_set = true;
    cutoff->value = *value;
    if (value->is_null && !cutoff->key.nulls_first)
        return; /* nothing sorts after it */
    cutoff->condition.count = 2;
    cutoff->both[1] = cutoff->key.nulls_first
                          ? (tc_condition){TC_CONDITION_OR, .count = value->is_null ? 1 : 2,
                                           .parts = cutoff->either}
                          : cutoff->either[1];
}

typedef struct {
    tc_value bound;
    const tc_segment_entry *entry;
} zone;

/* The best `wanted` of the zones that it was offered, among at most as many others. */
typedef struct {
    zone *items;
    size_t count, capacity;
} ranking;

typedef struct {
    tc_segment_reader reader;
    tc_cutoff *cutoff;
    tc_type type;
    size_t wanted;
    tc_shard_set shards;
    tc_arena *arena;
    ranking segments, pages;
} search;

static int by_bound(const void *left, const void *right, void *key)
{
    const zone *a = left, *b = right;
    return compare_values(*(const tc_sort_key *)key, &a->bound, &b->bound);
}

/* Sorts the zones, and drops those that are not wanted. */
static void keep_best(search *self, ranking *zones)
{
    if (zones->count > 1)
        qsort_r(zones->items, zones->count, sizeof(zone), by_bound, &self->cutoff->key);
    if (zones->count < self->wanted)
        return;
    zones->count = self->wanted;
    tc_cutoff_tighten(self->cutoff, &zones->items[self->wanted - 1].bound);
}

/* A zone without bounds is not ranked: no cutoff rules it out. */
static tc_status offer(search *self, ranking *zones, const tc_segment_entry *entry, tc_zone_map map,
                       tc_error *err)
{
    const tc_sort_key key = self->cutoff->key;
    tc_value bound = {.type = self->type, .is_null = true};
    if (map.flags & TC_ZONE_HAS_NOT_NULL && !(key.nulls_first && map.flags & TC_ZONE_HAS_NULL)) {
        if (!tc_zone_map_has_bounds(map))
            return TC_OK;
        const void *best = key.descending ? map.max : map.min;
        bound = tc_value_at(&(tc_vector){self->type, (void *)best, NULL}, 0);
        if (tc_type_is_variable(self->type))
            TC_TRY(tc_strings_keep(&bound.as.string, 1, self->arena, err));
    }
    TC_TRY(tc_grow(self->arena->memory, &zones->items, &zones->capacity, zones->count + 1,
                   sizeof(zone), err));
    zones->items[zones->count++] = (zone){bound, entry};
    if (zones->count == self->wanted || zones->count == 2 * self->wanted)
        keep_best(self, zones);
    return TC_OK;
}

static tc_status offer_segments(void *job, tc_segment_list segments, tc_error *err)
{
    search *self = job;
    for (size_t i = 0; i < segments.count; i++) {
        const tc_segment_entry *entry = segments.items[i];
        if (tc_shard_set_has(&self->shards, entry->place.shard) &&
            tc_segment_verdict(entry, &self->cutoff->condition) & TC_MAY_BE_TRUE)
            TC_TRY(offer(self, &self->segments, entry,
                         entry->columns[self->cutoff->key.column].zone_map, err));
    }
    return TC_OK;
}

static tc_status offer_pages(search *self, const tc_segment_entry *entry, tc_error *err)
{
    tc_segment *segment;
    const tc_zone_maps *maps;
    TC_TRY(tc_segment_open(&self->reader, entry, &segment, err));
    tc_status status =
        tc_segment_zone_maps(&self->reader, segment, self->cutoff->key.column, &maps, err);
    for (size_t page = 0; status == TC_OK && page < maps->count; page++) {
        uint8_t verdict;
        status = tc_page_verdicts(&self->reader, segment, &self->cutoff->condition, page, 1,
                                  &verdict, err);
        if (status == TC_OK && verdict & TC_MAY_BE_TRUE)
            status = offer(self, &self->pages, entry, tc_zone_maps_at(maps, page), err);
    }
    tc_segment_close(segment);
    return status;
}

tc_status tc_cutoff_keep_pages(tc_cutoff *cutoff, const tc_stored_table *table, tc_context *context,
                               size_t pages, tc_arena *arena, tc_error *err)
{
    search self = {.reader = tc_segment_reader_of(context, table),
                   .cutoff = cutoff,
                   .type = table->table.schema.fields[cutoff->key.column].type,
                   .wanted = pages,
                   .shards = tc_shards_to_read(&table->definition, &cutoff->condition),
                   .arena = arena};
    tc_status status = tc_stored_table_walk(table, &cutoff->condition, cutoff->key.descending,
                                            offer_segments, &self, err);
    keep_best(&self, &self.segments);
    for (size_t i = 0; status == TC_OK && i < self.segments.count &&
                       tc_cutoff_is_after(cutoff, &self.segments.items[i].bound);
         i++)
        status = offer_pages(&self, self.segments.items[i].entry, err);
    keep_best(&self, &self.pages);
    tc_segment_reader_release(&self.reader);
    tc_free(self.segments.items);
    tc_free(self.pages.items);
    return status;
}
