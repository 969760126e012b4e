#include "store/segment/reader.h"

#include <assert.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "base/message.h"
#include "store/codec/bytes.h"

/* Usually holds the footer and the trailer, so that one read opens a segment. */
#define TAIL_BYTES 2048
#define LARGEST_READ ((size_t)256 << 10)

typedef struct {
    const uint64_t *_Atomic offsets; /* of each page, and of the end */
    const tc_zone_maps *_Atomic zone_maps;
} column_cache;

struct tc_segment {
    const tc_segment_entry *entry;
    const Tercet__SegmentFooter *footer;
    tc_ordering order;
    pthread_mutex_t lock; /* guards the arena, and the filling of the caches */
    tc_arena arena;
    column_cache columns[];
};

tc_segment_reader tc_segment_reader_of(tc_context *context, const tc_stored_table *table)
{
    return (tc_segment_reader){context, table, .file = TC_FILE_CLOSED,
                               .buffer.memory = context->memory};
}

void tc_segment_reader_release(tc_segment_reader *reader)
{
    tc_file_close(&reader->file);
    tc_buffer_release(&reader->buffer);
    reader->entry = NULL;
}

tc_status tc_segment_blame(const tc_segment_reader *reader, tc_status status, tc_error *err)
{
    if (status == TC_ERR_DATA) {
        tc_error_wrap(err, "'%s' is damaged", reader->path);
        err->sqlstate = TC_SQLSTATE_DATA_CORRUPTED;
        tc_error_hint(err, "restore the file from a backup; CHECK TABLE reads all of a table");
    }
    return status;
}

#define DAMAGED(reader, err, ...) \
    (tc_segment_blame(reader, tc_fail(err, TC_ERR_DATA, __VA_ARGS__), err), TC_ERR_DATA)

static bool lies_within(uint64_t offset, uint64_t length, uint64_t size)
{
    return offset <= size && length <= size - offset;
}

static bool share_a_file(const tc_segment_entry *a, const tc_segment_entry *b)
{
    return a->id.load == b->id.load && a->id.number == b->id.number;
}

static tc_status open_file(tc_segment_reader *reader, const tc_segment_entry *entry, tc_error *err)
{
    tc_file_close(&reader->file);
    if (entry->data) {
        snprintf(reader->path, sizeof reader->path, "the memtable");
        return TC_OK;
    }
    snprintf(reader->path, sizeof reader->path, "%s/%s", reader->table->folder,
             tc_segment_name_of(entry->id).text);
    return tc_file_open(&reader->table->fs, reader->path, &reader->file, err);
}

static tc_status turn_to(tc_segment_reader *reader, const tc_segment_entry *entry, tc_error *err)
{
    const tc_segment_entry *earlier = reader->entry;
    if (earlier == entry)
        return TC_OK;
    reader->entry = NULL;
    if (!earlier || !share_a_file(earlier, entry))
        TC_TRY(open_file(reader, entry, err));
    const uint64_t size = entry->data ? entry->bytes : reader->file.stamp.size;
    if (entry->is_packed ? !lies_within(entry->offset, entry->bytes, size) : size != entry->bytes)
        return DAMAGED(reader, err, "it has %" PRIu64 " bytes instead of %s%" PRIu64, size,
                       entry->is_packed ? "at least " : "", entry->offset + entry->bytes);
    reader->entry = entry;
    return TC_OK;
}

/* The offset counts from the segment's start. The bytes lie within the segment. */
static tc_status read_bytes(const tc_segment_reader *reader, uint64_t offset, char *bytes,
                            size_t length, tc_error *err)
{
    const tc_segment_entry *entry = reader->entry;
    if (!entry->data)
        return tc_file_read(&reader->file, entry->offset + offset, bytes, length, err);
    memcpy(bytes, entry->data + offset, length);
    return TC_OK;
}

/* *out is lent until the following call. */
static tc_status fetch(tc_segment_reader *reader, uint64_t offset, size_t length, const char **out,
                       tc_error *err)
{
    tc_buffer_clear(&reader->buffer);
    char *room = tc_buffer_reserve(&reader->buffer, length);
    *out = room;
    if (!room) {
        TC_TRY(tc_buffer_check(&reader->buffer, err));
        return TC_ERR_MEMORY;
    }
    return read_bytes(reader, offset, room, length, err);
}

static tc_status fetch_to_keep(tc_segment_reader *reader, uint64_t offset, size_t length,
                               tc_arena *arena, const char **out, tc_error *err)
{
    char *room = tc_arena_take(arena, length, 1, err);
    *out = room;
    return room ? read_bytes(reader, offset, room, length, err) : TC_ERR_MEMORY;
}

static tc_status check_trailer(const tc_segment_reader *reader, const tc_segment_trailer *trailer,
                               tc_error *err)
{
    if (memcmp(trailer->magic, TC_SEGMENT_MAGIC, sizeof trailer->magic) != 0)
        return DAMAGED(reader, err, "it does not end as a segment does");
    if (trailer->version != TC_SEGMENT_VERSION) {
        tc_error_set(err, TC_ERR_DATA, "'%s' has format version %u, but this Tercet reads only %d",
                     reader->path, trailer->version, TC_SEGMENT_VERSION);
        tc_error_hint(err, "use a later version; if none wrote the file, it is damaged");
        return TC_ERR_DATA;
    }
    if (trailer->footer_checksum != reader->entry->footer_checksum ||
        trailer->footer_length > reader->entry->bytes - sizeof *trailer)
        return DAMAGED(reader, err, "it is not the segment that the catalog lists");
    return TC_OK;
}

static tc_status read_footer(tc_segment_reader *reader, tc_segment *segment, tc_error *err)
{
    const uint64_t size = segment->entry->bytes;
    const size_t tail = (size_t)TC_MIN(size, TAIL_BYTES);
    tc_segment_trailer trailer;
    const char *bytes;
    if (tail < sizeof trailer)
        return DAMAGED(reader, err, "it is too short");
    TC_TRY(fetch(reader, size - tail, tail, &bytes, err));
    memcpy(&trailer, bytes + tail - sizeof trailer, sizeof trailer);
    TC_TRY(check_trailer(reader, &trailer, err));

    const size_t length = trailer.footer_length, from_end = length + sizeof trailer;
    if (from_end <= tail)
        bytes += tail - from_end;
    else
        TC_TRY(fetch(reader, size - from_end, length, &bytes, err));
    if (tc_checksum(bytes, length) != trailer.footer_checksum)
        return DAMAGED(reader, err, "its footer fails its checksum");
    return tc_segment_blame(reader,
                            tc_message_unpack(&tercet__segment_footer__descriptor, bytes, length,
                                              &segment->arena, &segment->footer, err),
                            err);
}

static tc_status fail_to_fit(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "its footer does not fit the table");
}

/* Makes the footer speak of the table's present columns. One that was added later gets no pages
 * and no sections. No column of the order can have been dropped. */
static tc_status match_footer(tc_segment *segment, const tc_schema *schema, tc_error *err)
{
    Tercet__SegmentFooter *footer = (Tercet__SegmentFooter *)segment->footer;
    const uint32_t *stored_at = segment->entry->stored_at;
    if (footer->n_columns != segment->entry->stored_count)
        return fail_to_fit(err);
    Tercet__SegmentColumn **columns =
        tc_arena_alloc(&segment->arena, schema->count, sizeof *columns, err);
    if (!columns)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++) {
        if (stored_at[i] != TC_NO_TABLE_COLUMN) {
            columns[i] = footer->columns[stored_at[i]];
            continue;
        }
        if (!(columns[i] = tc_arena_alloc(&segment->arena, 1, sizeof **columns, err)))
            return TC_ERR_MEMORY;
        tercet__segment_column__init(columns[i]);
        columns[i]->type = tc_type_pack(schema->fields[i].type);
    }
    for (size_t key = 0; key < footer->n_order; key++) {
        uint32_t column = 0;
        while (column < schema->count && stored_at[column] != footer->order[key]->column)
            column++;
        footer->order[key]->column = column;
    }
    footer->columns = columns;
    footer->n_columns = schema->count;
    return TC_OK;
}

static tc_status check_footer(tc_segment *segment, const tc_schema *schema, tc_error *err)
{
    const Tercet__SegmentFooter *footer = segment->footer;
    const uint64_t size = segment->entry->bytes;
    bool fits = footer->rows == segment->entry->rows && footer->n_columns == schema->count;
    for (size_t i = 0; fits && i < footer->n_columns; i++) {
        const Tercet__SegmentColumn *column = footer->columns[i];
        tc_type type;
        fits = tc_type_unpack(column->type, &type, err) == TC_OK &&
               tc_type_equal(type, schema->fields[i].type) &&
               lies_within(column->offset, column->length, size);
        for (size_t s = 0; s < column->n_sections; s++)
            fits &= lies_within(column->sections[s]->offset, column->sections[s]->length, size);
    }
    if (!fits)
        return fail_to_fit(err);
    return tc_ordering_from_message(footer->order, footer->n_order, schema, &segment->arena,
                                    &segment->order, err);
}

tc_status tc_segment_open(tc_segment_reader *reader, const tc_segment_entry *entry,
                          tc_segment **out, tc_error *err)
{
    const tc_schema *schema = &reader->table->table.schema;
    tc_memory *memory = reader->context->memory;
    *out = NULL;
    TC_TRY(turn_to(reader, entry, err));
    tc_segment *segment =
        tc_alloc_zeroed(memory, 1, sizeof *segment + schema->count * sizeof(column_cache), err);
    if (!segment)
        return TC_ERR_MEMORY;
    *segment =
        (tc_segment){.entry = entry, .lock = PTHREAD_MUTEX_INITIALIZER, .arena.memory = memory};
    tc_status status = read_footer(reader, segment, err);
    if (status == TC_OK && entry->stored_at)
        status = tc_segment_blame(reader, match_footer(segment, schema, err), err);
    if (status == TC_OK)
        status = tc_segment_blame(reader, check_footer(segment, schema, err), err);
    if (status == TC_OK)
        *out = segment;
    else
        tc_segment_close(segment);
    return status;
}

void tc_segment_close(tc_segment *segment)
{
    if (segment)
        tc_arena_release(&segment->arena);
    tc_free(segment);
}

const tc_segment_entry *tc_segment_entry_of(const tc_segment *segment)
{
    return segment->entry;
}

const Tercet__SegmentFooter *tc_segment_footer(const tc_segment *segment)
{
    return segment->footer;
}

tc_ordering tc_segment_order(const tc_segment *segment)
{
    return segment->order;
}

static const char *name_of(const tc_segment_reader *reader, uint32_t column)
{
    return reader->table->table.schema.fields[column].name;
}

tc_status tc_segment_read_section(tc_segment_reader *reader, const tc_segment *segment,
                                  uint32_t column, uint32_t kind, tc_arena *arena,
                                  ProtobufCBinaryData *out, tc_error *err)
{
    const Tercet__SegmentColumn *stored = segment->footer->columns[column];
    const Tercet__Section *section = NULL;
    *out = (ProtobufCBinaryData){0, NULL};
    TC_TRY(turn_to(reader, segment->entry, err));
    for (size_t i = 0; i < stored->n_sections; i++)
        section = stored->sections[i]->kind == kind ? stored->sections[i] : section;
    if (!section)
        return TC_OK;

    const char *bytes = arena ? tc_arena_take(arena, section->length, 16, err) : "";
    if (!bytes)
        return TC_ERR_MEMORY;
    TC_TRY(arena ? read_bytes(reader, section->offset, (char *)bytes, section->length, err)
                 : fetch(reader, section->offset, section->length, &bytes, err));
    if (tc_checksum(bytes, section->length) != section->checksum)
        return DAMAGED(reader, err, "section %u of column \"%s\" fails its checksum", kind,
                       name_of(reader, column));
    *out = (ProtobufCBinaryData){section->length, (uint8_t *)bytes};
    return TC_OK;
}

static tc_status load_offsets(tc_segment_reader *reader, tc_segment *segment, uint32_t column,
                              tc_error *err)
{
    const Tercet__SegmentColumn *stored = segment->footer->columns[column];
    const size_t pages = tc_pages_for(segment->entry->rows);
    ProtobufCBinaryData index;
    TC_TRY(
        tc_segment_read_section(reader, segment, column, TC_SECTION_PAGE_INDEX, NULL, &index, err));
    uint64_t *offsets = tc_arena_take(&segment->arena, (pages + 1) * sizeof *offsets, 8, err);
    if (!offsets)
        return TC_ERR_MEMORY;
    const uint32_t *lengths = (const uint32_t *)index.data;
    bool fits = lengths && index.len == pages * sizeof *lengths;
    offsets[0] = stored->offset;
    for (size_t page = 0; fits && page < pages; page++) {
        fits = lengths[page] > sizeof(uint64_t);
        offsets[page + 1] = offsets[page] + lengths[page];
    }
    if (!fits || offsets[pages] != stored->offset + stored->length)
        return DAMAGED(reader, err, "the page index of column \"%s\" is malformed",
                       name_of(reader, column));
    segment->columns[column].offsets = offsets;
    return TC_OK;
}

/* For a column that the segment lacks: each page has the zone map of the whole. */
static tc_status repeat_zone_map(tc_segment *segment, uint32_t column, tc_type type, tc_error *err)
{
    const tc_zone_map whole = segment->entry->columns[column].zone_map;
    const size_t pages = tc_pages_for(segment->entry->rows), width = tc_type_of(type)->width;
    tc_arena *arena = &segment->arena;
    tc_zone_maps *maps = tc_arena_alloc(arena, 1, sizeof *maps, err);
    if (!maps)
        return TC_ERR_MEMORY;
    *maps = (tc_zone_maps){pages,
                           tc_arena_alloc(arena, pages, 1, err),
                           {type, tc_arena_alloc(arena, pages, width, err), NULL},
                           {type, tc_arena_alloc(arena, pages, width, err), NULL}};
    if (!maps->flags || !maps->mins.values || !maps->maxes.values)
        return TC_ERR_MEMORY;
    for (size_t page = 0; page < pages; page++) {
        maps->flags[page] = (uint8_t)whole.flags;
        memcpy(tc_vector_at(&maps->mins, page), whole.min, width);
        memcpy(tc_vector_at(&maps->maxes, page), whole.max, width);
    }
    segment->columns[column].zone_maps = maps;
    return TC_OK;
}

static tc_status load_zone_maps(tc_segment_reader *reader, tc_segment *segment, uint32_t column,
                                tc_error *err)
{
    const tc_type type = reader->table->table.schema.fields[column].type;
    tc_arena *arena = &segment->arena;
    ProtobufCBinaryData bytes;
    if (!tc_segment_stores_column(segment->entry, column))
        return repeat_zone_map(segment, column, type, err);
    TC_TRY(tc_segment_read_section(reader, segment, column, TC_SECTION_ZONE_MAPS,
                                   tc_type_is_variable(type) ? arena : NULL, &bytes, err));
    if (!bytes.data)
        return DAMAGED(reader, err, "column \"%s\" has no zone maps", name_of(reader, column));
    tc_zone_maps *maps = tc_arena_alloc(arena, 1, sizeof *maps, err);
    if (!maps)
        return TC_ERR_MEMORY;
    const size_t pages = tc_pages_for(segment->entry->rows);
    TC_TRY(tc_segment_blame(
        reader, tc_zone_maps_decode(type, bytes.data, bytes.len, pages, arena, maps, err), err));
    segment->columns[column].zone_maps = maps;
    return TC_OK;
}

tc_status tc_segment_zone_maps(tc_segment_reader *reader, tc_segment *segment, uint32_t column,
                               const tc_zone_maps **out, tc_error *err)
{
    const column_cache *cache = &segment->columns[column];
    tc_status status = TC_OK;
    if (!cache->zone_maps) {
        pthread_mutex_lock(&segment->lock);
        status = cache->zone_maps ? TC_OK : load_zone_maps(reader, segment, column, err);
        pthread_mutex_unlock(&segment->lock);
    }
    *out = cache->zone_maps;
    return status;
}

static tc_status find_offsets(tc_segment_reader *reader, tc_segment *segment, uint32_t column,
                              const uint64_t **out, tc_error *err)
{
    const column_cache *cache = &segment->columns[column];
    tc_status status = TC_OK;
    if (!cache->offsets) {
        pthread_mutex_lock(&segment->lock);
        status = cache->offsets ? TC_OK : load_offsets(reader, segment, column, err);
        pthread_mutex_unlock(&segment->lock);
    }
    *out = cache->offsets;
    return status;
}

/* Fetches from a page on, as many as suit one read. *fetched is the first that it leaves. */
static tc_status fetch_pages(tc_segment_reader *reader, const uint64_t *offsets, size_t page,
                             size_t end, size_t *fetched, const char **out, tc_error *err)
{
    for (*fetched = page + 1;
         *fetched < end && offsets[*fetched + 1] - offsets[page] <= LARGEST_READ;)
        ++*fetched;
    return fetch(reader, offsets[page], offsets[*fetched] - offsets[page], out, err);
}

static tc_status check_page(const tc_segment_reader *reader, const tc_segment *segment,
                            uint32_t column, size_t page, const char *bytes, size_t length,
                            tc_error *err)
{
    const uint64_t *offsets = segment->columns[column].offsets;
    if (tc_page_checksum(bytes, length, segment->footer->salt, offsets[page]) ==
        tc_bytes_word(bytes + length))
        return TC_OK;
    return DAMAGED(reader, err, "page %zu of column \"%s\" fails its checksum", page,
                   name_of(reader, column));
}

tc_status tc_segment_visit_pages(tc_segment_reader *reader, tc_segment *segment, uint32_t column,
                                 size_t first, size_t end,
                                 tc_status (*visit)(void *self, const char *bytes, size_t length,
                                                    tc_error *err),
                                 void *self, tc_error *err)
{
    const uint64_t *offsets;
    const char *bytes = NULL;
    TC_TRY(turn_to(reader, segment->entry, err));
    TC_TRY(find_offsets(reader, segment, column, &offsets, err));
    for (size_t page = first, fetched = first; page < end; page++) {
        const size_t length = offsets[page + 1] - offsets[page] - sizeof(uint64_t);
        if (page == fetched)
            TC_TRY(fetch_pages(reader, offsets, page, end, &fetched, &bytes, err));
        TC_TRY(check_page(reader, segment, column, page, bytes, length, err));
        TC_TRY(visit(self, bytes, length, err));
        bytes += length + sizeof(uint64_t);
    }
    return TC_OK;
}

tc_status tc_segment_read_pages(tc_segment_reader *reader, tc_segment *segment, uint32_t column,
                                size_t first, size_t count, tc_builder *out, size_t out_column,
                                size_t out_row, tc_error *err)
{
    const size_t rows = segment->entry->rows, end = first + count;
    const uint64_t *offsets;
    const char *bytes = NULL;
    assert(end <= tc_pages_for(rows));
    if (!tc_segment_stores_column(segment->entry, column)) {
        const tc_vector missing =
            tc_value_vector(&reader->table->definition.columns[column].missing);
        return tc_builder_fill(out, out_column, out_row, &missing, 0,
                               TC_MIN(end * TC_PAGE_ROWS, rows) - first * TC_PAGE_ROWS, err);
    }
    TC_TRY(turn_to(reader, segment->entry, err));
    TC_TRY(find_offsets(reader, segment, column, &offsets, err));
    for (size_t page = first, fetched = first; page < end; page++, out_row += TC_PAGE_ROWS) {
        /* Only long strings make a page so large, and they are read to where they stay. */
        const bool is_large = offsets[page + 1] - offsets[page] > LARGEST_READ;
        if (is_large) {
            fetched++;
            TC_TRY(fetch_to_keep(reader, offsets[page], offsets[fetched] - offsets[page],
                                 &out->strings, &bytes, err));
        } else if (page == fetched) {
            TC_TRY(fetch_pages(reader, offsets, page, end, &fetched, &bytes, err));
        }
        const size_t length = offsets[page + 1] - offsets[page] - sizeof(uint64_t);
        TC_TRY(check_page(reader, segment, column, page, bytes, length, err));
        const size_t page_rows = TC_MIN(TC_PAGE_ROWS, rows - page * TC_PAGE_ROWS);
        const tc_status status = (is_large ? tc_page_decode_kept : tc_page_decode)(
            bytes, length, page_rows, out, out_column, out_row, err);
        TC_TRY(tc_segment_blame(reader, status, err));
        bytes += length + sizeof(uint64_t);
    }
    reader->context->counters.pages_read += count;
    return TC_OK;
}
