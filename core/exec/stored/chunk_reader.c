#include "exec/stored/chunk_reader.h"

#include "data/batch/column_order.h"

#define CHUNKS_PER_COLUMN 64
#define MOST_CHUNKS 256
#define MOST_FILES 16
#define FILES_OF_ALL_THREADS 128

struct tc_chunk_reader {
    tc_sorted_runs *all;
    tc_arena arena;
    const tc_sorted_run *runs;
    size_t run_count;
    /* Where the last row that was asked for lies. */
    const tc_sorted_run *run;
    const tc_chunk *chunk; /* NULL in the spool */
    tc_chunk_view view;    /* without statistics */
    /* Those of the run's segment, for the column that was peeked at last. */
    const tc_chunked_segment *stats_segment;
    uint32_t stats_column;
    const tc_chunk_stats *chunk_stats;

    tc_segment_reader files[MOST_FILES];
    size_t file_count, next_file;
    tc_spool_reader *spool;

    tc_ordering order;
    tc_order_scratch scratch;
    tc_builder sorted;
    tc_batch slice;

    uint64_t loads;
    size_t slot_count, next_slot;
    uint64_t slot_firsts[MOST_CHUNKS]; /* UINT64_MAX where it is free */
    tc_loaded_chunk slots[];
};

static size_t affordable_chunks(const tc_context *context, size_t chunk_bytes)
{
    return tc_memory_limit(context->memory) / 8 / context->threads / chunk_bytes;
}

size_t tc_chunk_reader_allowance(const tc_context *context, const tc_table_call_binding *binding,
                                 const tc_schema *input)
{
    const size_t wanted = CHUNKS_PER_COLUMN * TC_MAX(binding->payload_count - 1, 1);
    const size_t affordable = affordable_chunks(context, tc_schema_row_bytes(input) * TC_PAGE_ROWS);
    return TC_MIN(TC_MIN(wanted, MOST_CHUNKS), affordable);
}

static tc_status prepare(tc_chunk_reader *self, tc_error *err)
{
    const tc_schema *payload = &self->all->payload;
    TC_TRY(tc_ordering_by_columns(payload->count, &self->arena, &self->order, err));
    bool *flags = tc_arena_alloc(&self->arena, self->slot_count, payload->count, err);
    self->slice.columns = tc_arena_alloc(&self->arena, payload->count, sizeof(tc_vector), err);
    if (!flags || !self->slice.columns)
        return TC_ERR_MEMORY;
    self->slice.width = payload->count;
    for (size_t i = 0; i < self->slot_count; i++) {
        self->slots[i].has_column = flags + i * payload->count;
        TC_TRY(tc_builder_init(&self->slots[i].pages, self->arena.memory, payload, err));
    }
    TC_TRY(tc_builder_init(&self->sorted, self->arena.memory, payload, err));
    return self->all->spool ? tc_spool_reader_create(self->all->spool, NULL, 0, &self->spool, err)
                            : TC_OK;
}

tc_status tc_chunk_reader_create(tc_sorted_runs *runs, tc_chunk_reader **out, tc_error *err)
{
    tc_context *context = runs->context;
    const tc_plan *node = runs->node;
    const size_t slots = tc_chunk_reader_allowance(context, &node->table_function.binding,
                                                   node->table_function.call.input);
    tc_chunk_reader *self = *out =
        tc_alloc_zeroed(context->memory, 1, sizeof *self + slots * sizeof(tc_loaded_chunk), err);
    if (!self)
        return TC_ERR_MEMORY;
    self->all = runs;
    self->arena.memory = self->scratch.memory = context->memory;
    self->slot_count = slots;
    self->file_count = TC_MAX(TC_MIN(FILES_OF_ALL_THREADS / context->threads, MOST_FILES), 1);
    for (size_t i = 0; i < self->file_count; i++)
        self->files[i] = tc_segment_reader_of(context, runs->input.table);
    const tc_status status = prepare(self, err);
    if (status != TC_OK) {
        tc_chunk_reader_destroy(self);
        *out = NULL;
    }
    return status;
}

void tc_chunk_reader_destroy(tc_chunk_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->slot_count; i++)
        tc_builder_release(&reader->slots[i].pages);
    for (size_t i = 0; i < reader->file_count; i++)
        tc_segment_reader_release(&reader->files[i]);
    tc_spool_reader_destroy(reader->spool);
    tc_order_scratch_release(&reader->scratch);
    tc_builder_release(&reader->sorted);
    tc_arena_release(&reader->arena);
    tc_free(reader);
}

void tc_chunk_reader_turn(tc_chunk_reader *reader, const tc_sorted_run *runs, size_t count)
{
    reader->run = reader->runs = runs;
    reader->run_count = count;
    reader->chunk = NULL;
    reader->view = (tc_chunk_view){0};
    reader->next_slot = 0;
    memset(reader->slot_firsts, 0xff, reader->slot_count * sizeof *reader->slot_firsts);
}

static const tc_sorted_run *find_run(const tc_chunk_reader *self, uint64_t row)
{
    size_t low = 0, high = self->run_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(self->runs[middle].place <= row ? &low : &high) = middle;
    }
    return &self->runs[low];
}

/* The spool is cut as if into pages. */
static inline void locate(tc_chunk_reader *self, uint64_t row)
{
    if (row >= self->view.first && row < self->view.end)
        return;
    if (row - self->run->place >= self->run->rows) {
        self->run = find_run(self, row);
        self->chunk = NULL;
    }
    const tc_sorted_run *run = self->run;
    const uint64_t stored = row - run->place + run->first;
    uint64_t first = stored - stored % TC_PAGE_ROWS, rows = TC_PAGE_ROWS;
    if (run->origin) {
        const tc_chunk_list *chunk_list = &run->origin->chunk_list;
        self->chunk = self->chunk && row == self->view.end
                          ? self->chunk + 1
                          : &chunk_list->chunks[tc_chunk_list_find(chunk_list, stored)];
        first = self->chunk->first_row;
        rows = self->chunk->rows;
    }
    const uint64_t end = TC_MIN(first + rows, run->first + run->rows);
    first = TC_MAX(first, run->first);
    self->view.first = first - run->first + run->place;
    self->view.end = end - run->first + run->place;
    self->view.chunk = end - first == rows ? self->chunk : NULL;
}

static tc_segment_reader *file_of(tc_chunk_reader *self, const tc_chunked_segment *origin)
{
    const tc_segment_entry *entry = tc_segment_entry_of(origin->segment);
    for (size_t i = 0; i < self->file_count; i++)
        if (self->files[i].entry == entry)
            return &self->files[i];
    if (++self->next_file == self->file_count)
        self->next_file = 0;
    return &self->files[self->next_file];
}

tc_status tc_chunk_reader_peek(tc_chunk_reader *reader, uint64_t row, uint32_t column,
                               tc_chunk_view *out, tc_error *err)
{
    locate(reader, row);
    *out = (tc_chunk_view){reader->view.first, reader->view.end, reader->view.chunk, NULL};
    if (!out->chunk)
        return TC_OK;
    tc_chunked_segment *origin = reader->run->origin;
    if (origin != reader->stats_segment || column != reader->stats_column) {
        TC_TRY(tc_sorted_runs_chunk_stats(reader->all, file_of(reader, origin), origin, column,
                                          &reader->chunk_stats, err));
        reader->stats_segment = origin;
        reader->stats_column = column;
    }
    const tc_chunk_stats *stats =
        reader->chunk_stats ? reader->chunk_stats + (out->chunk - origin->chunk_list.chunks) : NULL;
    out->stats = stats && (stats->flags & TC_CHUNK_HAS_STATS) ? stats : NULL;
    return TC_OK;
}

static tc_status read_column(tc_chunk_reader *self, tc_loaded_chunk *slot, uint32_t column,
                             tc_error *err)
{
    const tc_chunked_segment *origin = self->run->origin;
    slot->has_column[column] = true;
    return tc_chunk_read(file_of(self, origin), origin->segment, &origin->chunk_list, self->chunk,
                         self->all->input.payload[column], &slot->pages, column, err);
}

/* A segment keeps rows of one time as they were loaded; a partition orders them by its columns. */
static tc_status order_repeats(tc_chunk_reader *self, tc_loaded_chunk *slot, tc_error *err)
{
    for (uint32_t column = 1; column < self->slice.width; column++)
        TC_TRY(read_column(self, slot, column, err));
    tc_batch_slice(&slot->pages.batch, slot->skipped, slot->end - slot->first, &self->slice);
    const uint32_t *order;
    TC_TRY(tc_rows_order(self->order, &self->slice, &self->scratch, &order, err));
    tc_builder_clear(&self->sorted);
    TC_TRY(tc_builder_append_picked(&self->sorted, &self->slice, order, self->slice.rows, err));
    const tc_builder unsorted = slot->pages;
    slot->pages = self->sorted;
    self->sorted = unsorted;
    slot->skipped = 0;
    return TC_OK;
}

static tc_status copy_from_spool(tc_chunk_reader *self, tc_loaded_chunk *slot, uint64_t row,
                                 tc_error *err)
{
    tc_builder_clear(&slot->pages);
    for (const uint64_t end = row + slot->end - slot->first; row < end;) {
        const tc_batch *batch;
        uint64_t first;
        TC_TRY(tc_spool_read(self->spool, row, &batch, &first, err));
        const size_t count = TC_MIN(first + batch->rows, end) - row;
        TC_TRY(tc_builder_append(&slot->pages, batch, row - first, count, err));
        row += count;
    }
    return TC_OK;
}

/* Starts the located chunk. */
static tc_status fill_slot(tc_chunk_reader *self, tc_loaded_chunk *slot, tc_error *err)
{
    const tc_sorted_run *run = self->run;
    const uint64_t stored = self->view.first - run->place + run->first;
    slot->first = self->view.first;
    slot->end = self->view.end;
    slot->skipped = 0;
    memset(slot->has_column, !run->origin, self->slice.width);
    TC_TRY(tc_context_check(self->all->context, err));
    if (!run->origin)
        return copy_from_spool(self, slot, stored, err);
    self->all->context->counters.rows_scanned += slot->end - slot->first;
    slot->skipped = stored - self->chunk->first_row + self->chunk->first_row % TC_PAGE_ROWS;
    TC_TRY(tc_chunk_reserve(run->origin->segment, self->chunk, &slot->pages, err));
    TC_TRY(read_column(self, slot, 0, err));
    return self->chunk->has_repeats ? order_repeats(self, slot, err) : TC_OK;
}

/* Long strings and repeated times make chunks larger than their types say. Keeps slot `kept`. */
static void shed_slots(tc_chunk_reader *self, size_t kept)
{
    const tc_builder *pages = &self->slots[kept].pages;
    const size_t bytes =
        pages->capacity * tc_schema_row_bytes(&self->all->payload) + pages->strings.bytes;
    const size_t affordable = affordable_chunks(self->all->context, bytes);
    while (self->slot_count > TC_MAX(affordable, kept + 1))
        tc_builder_release(&self->slots[--self->slot_count].pages);
}

tc_status tc_chunk_reader_load(tc_chunk_reader *reader, uint64_t row, uint32_t column, uint32_t end,
                               const tc_loaded_chunk **out, tc_error *err)
{
    locate(reader, row);
    size_t number = 0;
    while (number < reader->slot_count && reader->slot_firsts[number] != reader->view.first)
        number++;
    bool has_read = number == reader->slot_count;
    if (has_read) {
        number = reader->next_slot < reader->slot_count ? reader->next_slot : 0;
        reader->next_slot = number + 1;
        reader->slot_firsts[number] = reader->view.first;
        TC_TRY(fill_slot(reader, &reader->slots[number], err));
    }
    tc_loaded_chunk *slot = &reader->slots[number];
    for (; column < end; column++) {
        if (slot->has_column[column])
            continue;
        TC_TRY(read_column(reader, slot, column, err));
        has_read = true;
    }
    if (has_read)
        shed_slots(reader, number);
    reader->loads += has_read;
    *out = slot;
    return TC_OK;
}

const tc_schema *tc_chunk_reader_schema(const tc_chunk_reader *reader)
{
    return &reader->all->payload;
}

size_t tc_chunk_reader_capacity(const tc_chunk_reader *reader)
{
    return reader->slot_count;
}

uint64_t tc_chunk_reader_loads(const tc_chunk_reader *reader)
{
    return reader->loads;
}
