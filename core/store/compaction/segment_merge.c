/* One page of each segment lies in a common batch. The segments are ranked by their next rows. The
 * first gives all its rows up to the second's next, which are found by galloping, since a series
 * has many rows in a row. The picked rows are handed out whenever a page is used up. */
#include "store/compaction/segment_merge.h"

#include "store/segment/reader.h"

#define MOST_SEGMENTS 64
#define PAGES_SHARE 16
/* How many times its stored size a page is taken to need, beside its cells. */
#define STRING_EXPANSION 4

typedef struct {
    tc_segment_reader reader;
    tc_segment *segment;
    size_t next_page;
    size_t row, end;  /* what is left of its page, in the common batch */
    tc_arena strings; /* of that page */
} merge_input;

typedef struct {
    tc_source source;
    tc_cursor cursor;
    const tc_stored_table *table;
    tc_builder pages, picked;
    uint32_t picks[TC_BATCH_ROWS];
    merge_input *ranking[MOST_SEGMENTS]; /* those with rows left; the next row's is the last */
    size_t ranked;
    merge_input *used_up; /* its next page is yet to be read; may be NULL */
    size_t count;
    merge_input inputs[];
} segment_merge;

bool tc_segments_can_merge(const tc_stored_table *table, const tc_memory *memory,
                           tc_segment_list segments)
{
    const tc_ordering order = table->definition.order;
    const tc_schema *schema = &table->table.schema;
    uint64_t bytes = 0;
    /* Version 0.1.0 sorted JSONB by its text. */
    for (size_t i = 0; i < order.count; i++) {
        const tc_type type = schema->fields[order.keys[i].column].type;
        if (type.id == TC_TYPE_JSONB || type.element == TC_TYPE_JSONB)
            return false;
    }
    for (size_t i = 0; i < segments.count; i++)
        bytes +=
            TC_PAGE_ROWS * (tc_schema_row_bytes(schema) + schema->count) +
            STRING_EXPANSION * segments.items[i]->bytes / tc_pages_for(segments.items[i]->rows);
    return segments.count <= MOST_SEGMENTS && bytes <= tc_memory_limit(memory) / PAGES_SHARE;
}

/* Whether a row of `own` comes before the next row of `other`. */
static bool precedes(const segment_merge *self, const merge_input *own, size_t row,
                     const merge_input *other)
{
    const tc_batch *rows = &self->pages.batch;
    const int order = tc_rows_compare(self->table->definition.order, rows, row, rows, other->row);
    return order != 0 ? order < 0 : own < other;
}

static void rank(segment_merge *self, merge_input *input)
{
    size_t low = 0, high = self->ranked;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (precedes(self, input, input->row, self->ranking[middle]))
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = self->ranked++; i > low; i--)
        self->ranking[i] = self->ranking[i - 1];
    self->ranking[low] = input;
}

/* Ranks the segment again, unless it has ended. */
static tc_status read_page(segment_merge *self, merge_input *input, tc_error *err)
{
    const size_t rows = tc_segment_entry_of(input->segment)->rows, page = input->next_page++;
    tc_builder *pages = &self->pages;
    if (page == tc_pages_for(rows))
        return TC_OK;
    input->row = (size_t)(input - self->inputs) * TC_PAGE_ROWS;
    input->end = input->row + TC_MIN(TC_PAGE_ROWS, rows - page * TC_PAGE_ROWS);
    const tc_arena unused = pages->strings;
    tc_arena_clear(&input->strings);
    pages->strings = input->strings;
    tc_status status = TC_OK;
    for (uint32_t i = 0; status == TC_OK && i < pages->batch.width; i++) {
        if (pages->batch.columns[i].nulls)
            memset(pages->batch.columns[i].nulls + input->row, 0, TC_PAGE_ROWS);
        status = tc_segment_read_pages(&input->reader, input->segment, i, page, 1, pages, i,
                                       input->row, err);
    }
    input->strings = pages->strings;
    pages->strings = unused;
    if (status == TC_OK)
        rank(self, input);
    return status;
}

/* The end of the rows of `own` that come before the next of `other`, as its next one does. */
static size_t find_end(const segment_merge *self, const merge_input *own, const merge_input *other)
{
    size_t before = own->row, after = own->row + 1;
    while (after < own->end && precedes(self, own, after, other)) {
        before = after;
        after = TC_MIN(own->row + 4 * (after - own->row), own->end);
    }
    while (after - before > 1) {
        const size_t middle = before + (after - before) / 2;
        *(precedes(self, own, middle, other) ? &before : &after) = middle;
    }
    return after;
}

static tc_status next(tc_cursor *cursor, const tc_batch **out, tc_error *err)
{
    segment_merge *self = (segment_merge *)((char *)cursor - offsetof(segment_merge, cursor));
    size_t count = 0;
    if (self->used_up)
        TC_TRY(read_page(self, self->used_up, err));
    self->used_up = NULL;
    while (self->ranked > 0 && !self->used_up && count + TC_PAGE_ROWS <= TC_BATCH_ROWS) {
        merge_input *first = self->ranking[--self->ranked];
        const size_t end =
            self->ranked > 0 ? find_end(self, first, self->ranking[self->ranked - 1]) : first->end;
        while (first->row < end)
            self->picks[count++] = (uint32_t)first->row++;
        if (end == first->end)
            self->used_up = first;
        else
            rank(self, first);
    }
    *out = count > 0 ? &self->picked.batch : NULL;
    return tc_builder_select(&self->picked, &self->pages.batch, self->picks, count, err);
}

static void leave_cursor(tc_cursor *cursor)
{
    (void)cursor;
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    (void)err;
    *out = &((segment_merge *)source)->cursor;
    return TC_OK;
}

static void destroy(tc_source *source)
{
    segment_merge *self = (segment_merge *)source;
    for (merge_input *input = self->inputs; input < self->inputs + self->count; input++) {
        tc_segment_close(input->segment);
        tc_segment_reader_release(&input->reader);
        tc_arena_release(&input->strings);
    }
    tc_builder_release(&self->pages);
    tc_builder_release(&self->picked);
    tc_free(self);
}

static tc_status start(segment_merge *self, tc_context *context, tc_segment_list segments,
                       tc_error *err)
{
    TC_TRY(tc_builder_init(&self->picked, context->memory, self->source.schema, err));
    TC_TRY(tc_builder_init(&self->pages, context->memory, self->source.schema, err));
    TC_TRY(tc_builder_reserve(&self->pages, segments.count * TC_PAGE_ROWS, err));
    self->pages.batch.rows = segments.count * TC_PAGE_ROWS;
    for (size_t i = 0; i < segments.count; i++) {
        merge_input *input = &self->inputs[self->count++];
        *input = (merge_input){tc_segment_reader_of(context, self->table),
                               .strings.memory = context->memory};
        TC_TRY(tc_segment_open(&input->reader, segments.items[i], &input->segment, err));
        TC_TRY(read_page(self, input, err));
    }
    return TC_OK;
}

tc_status tc_segment_merge_open(const tc_stored_table *table, tc_context *context,
                                tc_segment_list segments, tc_source **out, tc_error *err)
{
    segment_merge *self = tc_alloc_zeroed(context->memory, 1,
                                          sizeof *self + segments.count * sizeof(merge_input), err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    self->source = (tc_source){open_cursor, destroy, &table->table.schema, .position_limit = 1};
    self->cursor = (tc_cursor){next, .destroy = leave_cursor};
    self->table = table;
    const tc_status status = start(self, context, segments, err);
    if (status == TC_OK)
        *out = &self->source;
    else
        destroy(&self->source);
    return status;
}
