#include "store/check.h"

#include <pthread.h>

#include "base/parallel.h"
#include "store/stats/chunks.h"
#include "store/stats/key_runs.h"

typedef struct {
    const tc_stored_table *table;
    tc_context *context;
    tc_segment_list segments;
    _Atomic size_t next;
    pthread_mutex_t lock; /* guards the rest */
    size_t first_damaged;
    tc_error first_damage;
} checking;

typedef struct {
    tc_segment_reader reader;
    tc_segment *segment;
    tc_builder pages[2]; /* of all columns: this one and the one before, in turn */
    uint32_t *null_counts;
} inspection;

static bool covers(tc_zone_map map, const tc_vector *values, size_t row)
{
    const tc_type_info *type = tc_type_of(values->type);
    const void *value = tc_vector_at(values, row);
    if (tc_vector_is_null(values, row))
        return map.flags & TC_ZONE_HAS_NULL;
    if (map.flags & TC_ZONE_HAS_BOX)
        return tc_box_holds(tc_zone_map_box(map), tc_geometry_box(tc_vector_at(values, row)));
    if (!tc_zone_map_has_bounds(map))
        return map.flags & TC_ZONE_HAS_NOT_NULL;
    return type->compare(map.min, value) <= 0 && type->compare(value, map.max) <= 0;
}

static tc_status disagree(const inspection *look, const char *what, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA, "its rows contradict %s", what);
    return tc_segment_blame(&look->reader, TC_ERR_DATA, err);
}

static tc_status check_column(inspection *look, uint32_t column, size_t page, size_t count,
                              tc_error *err)
{
    tc_builder *rows = &look->pages[page % 2];
    const tc_vector *values = &rows->batch.columns[column];
    const tc_zone_map whole = tc_segment_entry_of(look->segment)->columns[column].zone_map;
    const tc_zone_maps *maps;
    TC_TRY(
        tc_segment_read_pages(&look->reader, look->segment, column, page, 1, rows, column, 0, err));
    TC_TRY(tc_segment_zone_maps(&look->reader, look->segment, column, &maps, err));
    const tc_zone_map own = tc_zone_maps_at(maps, page);
    for (size_t row = 0; row < count; row++) {
        look->null_counts[column] += tc_vector_is_null(values, row);
        if (!covers(own, values, row) || !covers(whole, values, row))
            return disagree(look, "a zone map", err);
    }
    return TC_OK;
}

/* Version 0.1.0 sorted JSONB by its text, and a segment does not say who wrote it. Readers need
 * only that equal keys lie together, so the order is checked up to the first such key. */
static tc_ordering checked_order(const inspection *look)
{
    const tc_field *fields = look->reader.table->table.schema.fields;
    const tc_ordering order = tc_segment_order(look->segment);
    size_t count = 0;
    for (; count < order.count; count++) {
        const tc_type type = fields[order.keys[count].column].type;
        if (type.id == TC_TYPE_JSONB || type.element == TC_TYPE_JSONB)
            break;
    }
    return (tc_ordering){count, order.keys};
}

static tc_status check_page(inspection *look, size_t page, tc_error *err)
{
    const tc_ordering order = checked_order(look);
    const size_t count =
        TC_MIN(TC_PAGE_ROWS, tc_segment_entry_of(look->segment)->rows - page * TC_PAGE_ROWS);
    tc_builder *rows = &look->pages[page % 2];
    const tc_batch *before = &look->pages[1 - page % 2].batch;
    TC_TRY(tc_context_check(look->reader.context, err));
    tc_builder_clear(rows);
    TC_TRY(tc_builder_reserve(rows, count, err));
    for (uint32_t column = 0; column < rows->batch.width; column++)
        TC_TRY(check_column(look, column, page, count, err));
    rows->batch.rows = count;
    if (!tc_rows_are_ordered(order, &rows->batch) ||
        (page > 0 && tc_rows_compare(order, before, before->rows - 1, &rows->batch, 0) > 0))
        return disagree(look, "its order", err);
    return TC_OK;
}

static tc_status check_segment(inspection *look, const tc_segment_entry *entry, tc_error *err)
{
    const tc_schema *schema = &look->reader.table->table.schema;
    tc_memory *memory = look->reader.context->memory;
    TC_TRY(tc_segment_open(&look->reader, entry, &look->segment, err));
    TC_TRY(tc_builder_init(&look->pages[0], memory, schema, err));
    TC_TRY(tc_builder_init(&look->pages[1], memory, schema, err));
    if (!(look->null_counts = tc_alloc_zeroed(memory, schema->count, sizeof(uint32_t), err)))
        return TC_ERR_MEMORY;
    for (size_t page = 0; page < tc_pages_for(entry->rows); page++)
        TC_TRY(check_page(look, page, err));

    for (uint32_t i = 0; i < schema->count; i++) {
        const Tercet__SegmentColumn *column = tc_segment_footer(look->segment)->columns[i];
        ProtobufCBinaryData bytes;
        if (look->null_counts[i] != entry->columns[i].null_count)
            return disagree(look, "a count of NULLs", err);
        for (size_t s = 0; s < column->n_sections; s++)
            TC_TRY(tc_segment_read_section(&look->reader, look->segment, i,
                                           column->sections[s]->kind, NULL, &bytes, err));
    }
    return tc_chunk_list_check(&look->reader, look->segment, err);
}

static void note_damage(checking *job, size_t index, const tc_error *damage)
{
    pthread_mutex_lock(&job->lock);
    if (job->first_damaged != SIZE_MAX)
        tc_context_notice(job->context, "%s",
                          index < job->first_damaged ? job->first_damage.message : damage->message);
    if (index < job->first_damaged) {
        job->first_damaged = index;
        job->first_damage = *damage;
    }
    pthread_mutex_unlock(&job->lock);
}

static tc_status check_lane(void *self, unsigned lane, tc_error *err)
{
    checking *job = self;
    (void)lane;
    for (size_t index; (index = job->next++) < job->segments.count;) {
        inspection look = {.reader = tc_segment_reader_of(job->context, job->table)};
        const tc_status status = check_segment(&look, job->segments.items[index], err);
        tc_segment_close(look.segment);
        tc_segment_reader_release(&look.reader);
        tc_builder_release(&look.pages[0]);
        tc_builder_release(&look.pages[1]);
        tc_free(look.null_counts);
        if (status == TC_ERR_DATA || status == TC_ERR_IO)
            note_damage(job, index, err);
        else
            TC_TRY(status);
    }
    return TC_OK;
}

tc_status tc_stored_table_check(const tc_stored_table *table, tc_context *context, tc_error *err)
{
    checking job = {table, context, .lock = PTHREAD_MUTEX_INITIALIZER, .first_damaged = SIZE_MAX};
    tc_arena arena = {.memory = context->memory};
    tc_status status = tc_stored_table_select(table, NULL, &arena, &job.segments, err);
    context->counters.pages_total += tc_stored_table_pages(table) * table->table.schema.count;
    if (status == TC_OK)
        status =
            tc_parallel(context->memory, (unsigned)TC_MIN(context->threads, job.segments.count),
                        check_lane, &job, err);
    tc_arena_release(&arena);
    if (status != TC_OK || job.first_damaged == SIZE_MAX)
        return status;
    *err = job.first_damage;
    return err->status;
}
