#include "store/stats/zone_listing.h"

#include <inttypes.h>
#include <stdio.h>

#include "store/segment/reader.h"
#include "store/table/partitioning.h"

#define BATCH_ROWS 256

enum {
    SEGMENT,
    PARTITION,
    SHARD,
    COLUMN,
    PAGE,
    ROWS,
    ENCODING,
    MIN,
    MAX,
    FIRST_FLAG, /* in the order of their bits */
    WIDTH = FIRST_FLAG + 6,
};

static const tc_field fields[WIDTH] = {
    {"segment", {.id = TC_TYPE_STRING}},
    {"partition_start", {.id = TC_TYPE_STRING}},
    {"shard", {.id = TC_TYPE_INT64}},
    {"column_name", {.id = TC_TYPE_STRING}},
    {"page", {.id = TC_TYPE_INT64}},
    {"row_count", {.id = TC_TYPE_INT64}},
    {"encoding", {.id = TC_TYPE_STRING}},
    {"min", {.id = TC_TYPE_STRING}},
    {"max", {.id = TC_TYPE_STRING}},
    {"has_null", {.id = TC_TYPE_BOOLEAN}},
    {"has_not_null", {.id = TC_TYPE_BOOLEAN}},
    {"pass_all", {.id = TC_TYPE_BOOLEAN}},
    {"has_positive_inf", {.id = TC_TYPE_BOOLEAN}},
    {"has_negative_inf", {.id = TC_TYPE_BOOLEAN}},
    {"has_nan", {.id = TC_TYPE_BOOLEAN}},
};

typedef struct {
    tc_table table;
    const tc_stored_table *stored;
} listing;

/* Has one position, so its only cursor with rows is the first. */
typedef struct {
    tc_source source;
    tc_context *context;
    const tc_stored_table *stored;
    const uint32_t *columns;
    atomic_bool is_claimed;
    tc_arena arena;
    tc_segment_list segments;
} listing_scan;

typedef struct {
    tc_cursor cursor;
    const listing_scan *scan;
    tc_segment_reader reader;
    tc_segment *segment;
    size_t index; /* of the segment */
    uint32_t column;
    size_t zone; /* 0 for the whole, else a page plus 1 */
    tc_buffer texts[3];
    tc_builder rows;
} listing_cursor;

static tc_value text_value(const char *text, size_t length)
{
    return (tc_value){TC_TYPE(STRING), .as.string = tc_string_borrow(text, length)};
}

static tc_value count_value(size_t count, bool is_null)
{
    return (tc_value){TC_TYPE(INT64), is_null, .as.int64 = is_null ? 0 : (int64_t)count};
}

/* A bound that was cut or raised need not be UTF-8, so its bytes beyond ASCII are escaped. */
static tc_value spell(const listing_cursor *cursor, const tc_value *value, tc_buffer *room)
{
    tc_buffer_clear(room);
    if (value->is_null)
        return (tc_value){TC_TYPE(STRING), .is_null = true};
    if (value->type.id == TC_TYPE_STRING &&
        tc_string_length(&value->as.string) >= TC_ZONE_STRING_BYTES) {
        const unsigned char *bytes = (const unsigned char *)tc_string_bytes(&value->as.string);
        for (size_t i = 0; i < tc_string_length(&value->as.string); i++)
            tc_buffer_printf(room, bytes[i] > 0 && bytes[i] < 0x80 ? "%c" : "\\x%02x", bytes[i]);
    } else {
        tc_value_print(value, cursor->scan->context->zone, room);
    }
    return text_value(room->data, room->length);
}

static void describe_zone(listing_cursor *cursor, tc_zone_map map, tc_value *row)
{
    const tc_type type = cursor->scan->stored->table.schema.fields[cursor->column].type;
    const char *encoding = map.flags & TC_ZONE_IS_BINARY ? "binary" : "text";
    tc_value min = {type, .is_null = true}, max = min;
    if (tc_zone_map_has_bounds(map)) {
        min = tc_value_at(&(tc_vector){type, (void *)map.min, NULL}, 0);
        max = tc_value_at(&(tc_vector){type, (void *)map.max, NULL}, 0);
    }
    char corners[2][TC_POINT_BYTES];
    if (map.flags & TC_ZONE_HAS_BOX) {
        const tc_box box = tc_zone_map_box(map);
        min = (tc_value){type, .as.string = tc_geometry_of_point(box.low, corners[0])};
        max = (tc_value){type, .as.string = tc_geometry_of_point(box.high, corners[1])};
    }
    row[ENCODING] = text_value(encoding, strlen(encoding));
    row[MIN] = spell(cursor, &min, &cursor->texts[0]);
    row[MAX] = spell(cursor, &max, &cursor->texts[1]);
    for (unsigned i = FIRST_FLAG; i < WIDTH; i++)
        row[i] = (tc_value){TC_TYPE(BOOLEAN), .as.boolean = map.flags >> (i - FIRST_FLAG) & 1};
}

static void label_segment(const tc_segment_entry *entry, size_t index, char *out, size_t room)
{
    const tc_segment_name file = tc_segment_name_of(entry->id);
    if (entry->data)
        snprintf(out, room, "memtable-%zu", index);
    else if (entry->offset > 0)
        snprintf(out, room, "%s@%" PRIu64, file.text, entry->offset);
    else
        snprintf(out, room, "%s", file.text);
}

static tc_status add_row(listing_cursor *cursor, tc_zone_map map, tc_error *err)
{
    const tc_table_definition *definition = &cursor->scan->stored->definition;
    const tc_segment_entry *entry = cursor->scan->segments.items[cursor->index];
    char label[64];
    label_segment(entry, cursor->index, label, sizeof label);
    const char *name = definition->schema.fields[cursor->column].name;
    const size_t page = cursor->zone - 1;
    tc_value start = {.is_null = true}, row[WIDTH], picked[WIDTH];
    if (definition->level_count > 0)
        start = tc_partition_first_value(definition->levels, &definition->schema,
                                         entry->place.partitions[0]);
    row[SEGMENT] = text_value(label, strlen(label));
    row[PARTITION] = spell(cursor, &start, &cursor->texts[2]);
    row[SHARD] = count_value(entry->place.shard, definition->distribution_count == 0);
    row[COLUMN] = text_value(name, strlen(name));
    row[PAGE] = count_value(page, cursor->zone == 0);
    row[ROWS] = count_value(
        cursor->zone == 0 ? entry->rows : TC_MIN(TC_PAGE_ROWS, entry->rows - page * TC_PAGE_ROWS),
        false);
    describe_zone(cursor, map, row);
    for (size_t i = 0; i < TC_COUNT(cursor->texts); i++)
        TC_TRY(tc_buffer_check(&cursor->texts[i], err));
    for (size_t i = 0; i < cursor->rows.batch.width; i++)
        picked[i] = row[cursor->scan->columns[i]];
    return tc_builder_append_values(&cursor->rows, picked, err);
}

static tc_status step(listing_cursor *cursor, tc_error *err)
{
    const tc_stored_table *stored = cursor->scan->stored;
    const tc_segment_entry *entry = cursor->scan->segments.items[cursor->index];
    const tc_zone_maps *maps;
    if (!cursor->segment)
        TC_TRY(tc_segment_open(&cursor->reader, entry, &cursor->segment, err));
    TC_TRY(tc_segment_zone_maps(&cursor->reader, cursor->segment, cursor->column, &maps, err));
    TC_TRY(add_row(cursor,
                   cursor->zone == 0 ? entry->columns[cursor->column].zone_map
                                     : tc_zone_maps_at(maps, cursor->zone - 1),
                   err));
    if (++cursor->zone <= maps->count)
        return TC_OK;
    cursor->zone = 0;
    if (++cursor->column < stored->table.schema.count)
        return TC_OK;
    cursor->column = 0;
    cursor->index++;
    tc_segment_close(cursor->segment);
    cursor->segment = NULL;
    return TC_OK;
}

static tc_status next_batch(tc_cursor *base, const tc_batch **out, tc_error *err)
{
    listing_cursor *cursor = (listing_cursor *)base;
    tc_builder_clear(&cursor->rows);
    while (cursor->index < cursor->scan->segments.count && cursor->rows.batch.rows < BATCH_ROWS)
        TC_TRY(step(cursor, err));
    *out = cursor->rows.batch.rows > 0 ? &cursor->rows.batch : NULL;
    return TC_OK;
}

static void destroy_cursor(tc_cursor *base)
{
    listing_cursor *cursor = (listing_cursor *)base;
    for (size_t i = 0; i < TC_COUNT(cursor->texts); i++)
        tc_buffer_release(&cursor->texts[i]);
    tc_segment_close(cursor->segment);
    tc_segment_reader_release(&cursor->reader);
    tc_builder_release(&cursor->rows);
    tc_free(cursor);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    listing_scan *scan = (listing_scan *)source;
    const tc_buffer empty = {.memory = scan->context->memory};
    listing_cursor *cursor = tc_alloc(empty.memory, 1, sizeof *cursor, err);
    if (!cursor)
        return TC_ERR_MEMORY;
    *cursor = (listing_cursor){
        .cursor = {.next = next_batch, .destroy = destroy_cursor},
        .scan = scan,
        .reader = tc_segment_reader_of(scan->context, scan->stored),
        .index = atomic_exchange(&scan->is_claimed, true) ? scan->segments.count : 0,
        .texts = {empty, empty, empty},
    };
    const tc_status status = tc_builder_init(&cursor->rows, empty.memory, source->schema, err);
    if (status == TC_OK)
        *out = &cursor->cursor;
    else
        destroy_cursor(&cursor->cursor);
    return status;
}

static void destroy_scan(tc_source *source)
{
    tc_arena_release(&((listing_scan *)source)->arena);
    tc_free(source);
}

static tc_status scan(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    listing_scan *source = tc_alloc(context->memory, 1, sizeof *source, err);
    if (!source)
        return TC_ERR_MEMORY;
    *source = (listing_scan){
        .source = {open_cursor, destroy_scan, request->schema, .position_limit = 1},
        .context = context,
        .stored = ((const listing *)table)->stored,
        .columns = request->columns,
        .is_claimed = request->split.index > 0,
        .arena.memory = context->memory,
    };
    const tc_status status =
        tc_stored_table_select(source->stored, NULL, &source->arena, &source->segments, err);
    if (status == TC_OK)
        *out = &source->source;
    else
        destroy_scan(&source->source);
    return status;
}

static void destroy(tc_table *table)
{
    tc_free(table);
}

tc_status tc_zone_listing_open(tc_memory *memory, const tc_stored_table *table, tc_table **out,
                               tc_error *err)
{
    static const tc_table_methods methods = {.scan = scan, .destroy = destroy};
    listing *made = tc_alloc(memory, 1, sizeof *made, err);
    if (!made)
        return TC_ERR_MEMORY;
    *made = (listing){{.methods = &methods,
                       .name = "zone_maps",
                       .schema = {WIDTH, fields},
                       .reach = TC_REACH_PRIVATE,
                       .has_final_types = true},
                      table};
    *out = &made->table;
    return TC_OK;
}
