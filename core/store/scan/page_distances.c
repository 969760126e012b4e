#include "store/scan/page_distances.h"

#include <stdlib.h>

#include "store/scan/pruning.h"

typedef struct {
    double distance;
    const tc_segment_entry *entry;
} ranked_zone;

typedef struct {
    tc_segment_reader reader;
    uint32_t column;
    const tc_measure *measure;
    ranked_zone *nearest; /* pages, in order */
    size_t count, capacity;
} search;

static int by_distance(const void *left, const void *right)
{
    const ranked_zone *a = left, *b = right;
    return TC_THREE_WAY(a->distance, b->distance);
}

static double distance_of(const search *self, tc_zone_map map)
{
    tc_value least, greatest;
    return map.flags & TC_ZONE_HAS_BOX &&
                   tc_measure_bounds(self->measure, tc_zone_map_box(map), &least, &greatest)
               ? least.as.float64
               : (double)INFINITY;
}

static tc_status add_pages(search *self, const tc_segment_entry *entry, tc_error *err)
{
    tc_segment *segment;
    const tc_zone_maps *maps;
    TC_TRY(tc_grow(self->reader.context->memory, &self->nearest, &self->capacity,
                   self->count + tc_pages_for(entry->rows), sizeof *self->nearest, err));
    TC_TRY(tc_segment_open(&self->reader, entry, &segment, err));
    const tc_status status = tc_segment_zone_maps(&self->reader, segment, self->column, &maps, err);
    for (size_t page = 0; status == TC_OK && page < maps->count; page++)
        self->nearest[self->count++] =
            (ranked_zone){distance_of(self, tc_zone_maps_at(maps, page)), entry};
    tc_segment_close(segment);
    qsort(self->nearest, self->count, sizeof *self->nearest, by_distance);
    return status;
}

tc_status tc_pages_reach(const tc_stored_table *table, tc_context *context,
                         const tc_condition *condition, uint32_t column, const tc_measure *distance,
                         size_t pages, double *out, tc_error *err)
{
    tc_arena arena = {.memory = context->memory};
    tc_segment_list selected;
    tc_status status = tc_stored_table_select(table, condition, &arena, &selected, err);
    const size_t count = selected.count;
    ranked_zone *segments =
        status == TC_OK ? tc_arena_alloc(&arena, count, sizeof *segments, err) : NULL;
    if (!segments) {
        tc_arena_release(&arena);
        return err->status;
    }
    search self = {tc_segment_reader_of(context, table), column, .measure = distance};
    for (size_t i = 0; i < count; i++) {
        const tc_segment_entry *entry = selected.items[i];
        segments[i] = (ranked_zone){distance_of(&self, entry->columns[column].zone_map), entry};
    }
    qsort(segments, count, sizeof *segments, by_distance);

    *out = INFINITY;
    for (size_t i = 0; status == TC_OK && i < count && segments[i].distance < *out; i++) {
        status = add_pages(&self, segments[i].entry, err);
        self.count = TC_MIN(self.count, pages);
        *out = self.count > 0 && self.count == pages ? self.nearest[pages - 1].distance : *out;
    }
    tc_segment_reader_release(&self.reader);
    tc_free(self.nearest);
    tc_arena_release(&arena);
    return status;
}
