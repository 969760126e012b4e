#include "store/segment/writer.h"

#include "base/message.h"
#include "store/codec/page.h"
#include "store/segment/format.h"
#include "store/segment/original.h"
#include "store/stats/key_runs.h"

#define LARGEST_WRITE ((size_t)256 << 10)

/* The sections that a column may have beside its page index and zone maps. `make` appends the
 * content, or nothing if this column has none. */
static const struct {
    tc_section_kind kind;
    tc_status (*make)(const tc_segment_contents *contents, uint32_t column, tc_buffer *out,
                      tc_error *err);
} optional_sections[] = {
    {TC_SECTION_KEY_RUNS, tc_key_runs_make},
};

#define MAX_SECTIONS (3 + TC_COUNT(optional_sections))

typedef struct {
    Tercet__SegmentColumn message;
    Tercet__Section sections[MAX_SECTIONS], *section_list[MAX_SECTIONS];
} encoded_column;

typedef struct {
    const tc_context *context;
    const tc_segment_contents *contents;
    const tc_segment_output *output;
    const tc_file *file; /* NULL while the bytes are held */
    Tercet__SegmentFooter footer;
    tc_arena arena;
    uint64_t written;
    tc_buffer pending; /* follows what is written */
    tc_buffer section, summary;
    tc_chunk_list chunk_list;
} writer;

static uint64_t offset_of(const writer *out)
{
    return out->written + out->pending.length;
}

static tc_status flush(writer *out, tc_error *err)
{
    TC_TRY(tc_buffer_check(&out->pending, err));
    if (!out->file && out->pending.length <= out->output->most_held)
        return tc_context_check(out->context, err);
    if (!out->file)
        TC_TRY(out->output->open(out->output->self, &out->file, err));
    TC_TRY(tc_file_write(out->file, (int64_t)out->written, out->pending.data, out->pending.length,
                         err));
    out->written = offset_of(out);
    tc_buffer_clear(&out->pending);
    return tc_context_check(out->context, err);
}

static tc_status flush_if_full(writer *out, tc_error *err)
{
    const size_t full = TC_MIN(LARGEST_WRITE, tc_context_work_bytes(out->context) / 8);
    return out->pending.length >= full ? flush(out, err) : tc_buffer_check(&out->pending, err);
}

/* Moves out->section to the file, unless it is empty. */
static tc_status put_section(writer *out, encoded_column *column, tc_section_kind kind,
                             tc_error *err)
{
    TC_TRY(tc_buffer_check(&out->section, err));
    if (out->section.length == 0)
        return TC_OK;
    Tercet__Section *section = &column->sections[column->message.n_sections];
    column->section_list[column->message.n_sections++] = section;
    tercet__section__init(section);
    section->kind = kind;
    section->offset = offset_of(out);
    section->length = out->section.length;
    section->checksum = tc_checksum(out->section.data, out->section.length);
    tc_buffer_append(&out->pending, out->section.data, out->section.length);
    tc_buffer_clear(&out->section);
    return flush_if_full(out, err);
}

/* The page is what is pending from `start` on. */
static tc_status end_page(writer *out, size_t start, tc_error *err)
{
    TC_TRY(tc_buffer_check(&out->pending, err));
    const uint64_t checksum =
        tc_page_checksum(out->pending.data + start, out->pending.length - start, out->footer.salt,
                         out->written + start);
    tc_buffer_append(&out->pending, &checksum, sizeof checksum);
    const uint32_t length = (uint32_t)(out->pending.length - start);
    tc_buffer_append(&out->section, &length, sizeof length);
    return flush_if_full(out, err);
}

static tc_status copy_page(void *self, const char *bytes, size_t length, tc_error *err)
{
    writer *out = self;
    const size_t start = out->pending.length;
    tc_buffer_append(&out->pending, bytes, length);
    return end_page(out, start, err);
}

/* Whether the column is not just the original's. */
static bool is_new(const writer *out, uint32_t index)
{
    const tc_segment_original *original = out->contents->original;
    bool is = !original;
    for (size_t i = 0; !is && i < original->changed_count; i++)
        is = original->changed[i] == index;
    return is;
}

static tc_status put_pages(writer *out, uint32_t index, encoded_column *column, tc_error *err)
{
    const tc_segment_original *original = out->contents->original;
    const size_t rows = out->contents->rows->rows, pages = tc_pages_for(rows);
    const bool has_new = is_new(out, index);
    column->message.offset = offset_of(out);
    for (size_t page = 0, end = 0; page < pages; page = end) {
        while (original && end < pages && !(has_new && original->is_touched[end]))
            end++;
        if (end > page) {
            TC_TRY(tc_segment_visit_pages(original->reader, original->segment, index, page, end,
                                          copy_page, out, err));
            continue;
        }
        const size_t first = end++ * TC_PAGE_ROWS, start = out->pending.length;
        const tc_vector values = tc_vector_from(&out->contents->rows->columns[index], first);
        TC_TRY(tc_page_encode(&values, TC_MIN(TC_PAGE_ROWS, rows - first), &out->pending, err));
        TC_TRY(end_page(out, start, err));
    }
    column->message.length = offset_of(out) - column->message.offset;
    return put_section(out, column, TC_SECTION_PAGE_INDEX, err);
}

static tc_status copy_sections(writer *out, uint32_t index, encoded_column *column, tc_error *err)
{
    const tc_segment_original *original = out->contents->original;
    const Tercet__SegmentColumn *old = tc_segment_footer(original->segment)->columns[index];
    column->message.zone_map = old->zone_map;
    column->message.null_count = old->null_count;
    for (size_t i = 0; i < old->n_sections && column->message.n_sections < MAX_SECTIONS; i++) {
        const tc_section_kind kind = (tc_section_kind)old->sections[i]->kind;
        ProtobufCBinaryData bytes;
        if (kind == TC_SECTION_PAGE_INDEX)
            continue;
        TC_TRY(tc_segment_read_section(original->reader, original->segment, index, kind, NULL,
                                       &bytes, err));
        tc_buffer_append(&out->section, bytes.data, bytes.len);
        TC_TRY(put_section(out, column, kind, err));
    }
    return TC_OK;
}

/* A chunk keeps the original's statistics unless one of its pages was touched. */
static tc_status patch_chunk_stats(writer *out, uint32_t index, encoded_column *column,
                                   tc_error *err)
{
    const tc_segment_original *original = out->contents->original;
    const tc_chunk_stats *old;
    TC_TRY(tc_chunk_stats_read(original->reader, original->segment, &original->chunks, index,
                               &out->arena, &old, err));
    for (size_t i = 0; old && i < original->chunks.count; i++) {
        tc_chunk_list one = original->chunks;
        one.chunks += i;
        one.count = 1;
        const size_t first = one.chunks->first_row / TC_PAGE_ROWS;
        const size_t end = tc_pages_for((size_t)one.chunks->first_row + one.chunks->rows);
        if (memchr(original->is_touched + first, true, end - first))
            (void)tc_chunk_list_encode(&one, out->contents, index, &out->section);
        else
            tc_buffer_append(&out->section, &old[i], sizeof *old);
    }
    return put_section(out, column, TC_SECTION_CHUNK_STATS, err);
}

static tc_status put_zone_maps(writer *out, const tc_vector *values, encoded_column *column,
                               tc_error *err)
{
    const size_t rows = out->contents->rows->rows;
    tc_buffer *summary = &out->summary;
    tc_buffer_clear(summary);
    tc_zone_maps_encode(values, rows, out->contents->encoding, &out->section, summary);
    TC_TRY(tc_buffer_check(summary, err));
    char *kept = tc_arena_string(&out->arena, summary->data, summary->length, err);
    if (!kept)
        return TC_ERR_MEMORY;
    column->message.zone_map = (ProtobufCBinaryData){summary->length, (uint8_t *)kept};
    uint32_t null_count = 0;
    for (size_t row = 0; values->nulls && row < rows; row++)
        null_count += values->nulls[row];
    column->message.null_count = null_count;
    return put_section(out, column, TC_SECTION_ZONE_MAPS, err);
}

static tc_status put_column(writer *out, uint32_t index, tc_error *err)
{
    const tc_vector *values = &out->contents->rows->columns[index];
    encoded_column *column = tc_arena_alloc(&out->arena, 1, sizeof *column, err);
    if (!column)
        return TC_ERR_MEMORY;
    tercet__segment_column__init(out->footer.columns[index] = &column->message);
    column->message.type = tc_type_pack(values->type);
    column->message.sections = column->section_list;
    TC_TRY(put_pages(out, index, column, err));
    if (!is_new(out, index))
        return copy_sections(out, index, column, err);
    TC_TRY(put_zone_maps(out, values, column, err));
    if (out->contents->original)
        return patch_chunk_stats(out, index, column, err);
    for (size_t i = 0; i < TC_COUNT(optional_sections); i++) {
        TC_TRY(optional_sections[i].make(out->contents, index, &out->section, err));
        TC_TRY(put_section(out, column, optional_sections[i].kind, err));
    }
    const tc_section_kind kind =
        tc_chunk_list_encode(&out->chunk_list, out->contents, index, &out->section);
    return put_section(out, column, kind, err);
}

static tc_status put_footer(writer *out, tc_segment_entry *entry, tc_error *err)
{
    const size_t start = out->pending.length;
    tc_message_pack(&out->footer.base, &out->pending);
    TC_TRY(tc_buffer_check(&out->pending, err));
    tc_segment_trailer trailer = {.footer_length = (uint32_t)(out->pending.length - start),
                                  .version = TC_SEGMENT_VERSION};
    trailer.footer_checksum = tc_checksum(out->pending.data + start, trailer.footer_length);
    memcpy(trailer.magic, TC_SEGMENT_MAGIC, sizeof trailer.magic);
    tc_buffer_append(&out->pending, &trailer, sizeof trailer);
    entry->bytes = offset_of(out);
    entry->footer_checksum = trailer.footer_checksum;
    return flush(out, err);
}

static tc_status put_segment(writer *out, tc_buffer *encoded, tc_error *err)
{
    const tc_table_definition *definition = out->contents->definition;
    Tercet__SegmentFooter *footer = &out->footer;
    tercet__segment_footer__init(footer);
    footer->rows = (uint32_t)out->contents->rows->rows;
    footer->salt = out->output->salt;
    footer->n_order = definition->order.count;
    footer->n_columns = definition->schema.count;
    footer->columns = tc_arena_alloc(&out->arena, footer->n_columns, sizeof *footer->columns, err);
    if (!footer->columns)
        return TC_ERR_MEMORY;
    TC_TRY(tc_ordering_to_message(definition->order, &out->arena, &footer->order, err));
    if (!out->contents->original)
        TC_TRY(tc_chunk_list_make(out->context->memory, out->contents, &out->chunk_list, err));
    for (uint32_t i = 0; i < footer->n_columns; i++)
        TC_TRY(put_column(out, i, err));
    tc_segment_entry entry = {.place = out->contents->place};
    TC_TRY(put_footer(out, &entry, err));
    TC_TRY(out->output->locate(out->output->self, out->file ? NULL : &out->pending, &entry, err));
    return tc_segment_entry_encode(definition, &entry, footer, &out->arena, encoded, err);
}

tc_status tc_segment_encode(const tc_context *context, const tc_segment_contents *contents,
                            const tc_segment_output *output, tc_buffer *entry, tc_error *err)
{
    const tc_buffer empty = {.memory = context->memory};
    writer out = {
        context,          contents,         output,          .arena.memory = context->memory,
        .pending = empty, .section = empty, .summary = empty};
    const tc_status status = put_segment(&out, entry, err);
    tc_buffer_release(&out.pending);
    tc_buffer_release(&out.section);
    tc_buffer_release(&out.summary);
    tc_free(out.chunk_list.chunks);
    tc_arena_release(&out.arena);
    return status;
}
