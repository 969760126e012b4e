#include "exec/tile_reader.h"

#define TILES_PER_COLUMN 64
#define MOST_TILES 256
#define MOST_FILES 16
#define FILES_OF_ALL_THREADS 128

struct tc_tile_reader {
    tc_strands *all;
    tc_arena arena;
    const tc_strand *strands;
    size_t strand_count;
    /* Where the last row that was asked for lies. */
    const tc_strand *strand;
    const tc_tile *tile; /* NULL in the spool */
    tc_tile_view view;   /* without statistics */
    /* Those of the run's segment, for the column that was peeked at last. */
    const tc_tiled_segment *digested;
    uint32_t digested_column;
    const tc_digest *digests;

    tc_segment_reader files[MOST_FILES];
    size_t file_count, next_file;
    tc_spool_reader *spool;

    tc_ordering order;
    tc_order_scratch scratch;
    tc_builder sorted;
    tc_batch slice;

    uint64_t loads;
    size_t slot_count, next_slot;
    uint64_t slot_firsts[MOST_TILES]; /* UINT64_MAX where it is free */
    tc_loaded_tile slots[];
};

static size_t affordable_tiles(const tc_context *context, size_t tile_bytes)
{
    return tc_memory_limit(context->memory) / 8 / context->threads / tile_bytes;
}

size_t tc_tile_reader_allowance(const tc_context *context, const tc_set_binding *binding,
                                const tc_schema *input)
{
    const size_t wanted = TILES_PER_COLUMN * TC_MAX(binding->payload_count - 1, 1);
    const size_t affordable = affordable_tiles(context, tc_schema_row_bytes(input) * TC_PAGE_ROWS);
    return TC_MIN(TC_MIN(wanted, MOST_TILES), affordable);
}

static tc_status prepare(tc_tile_reader *self, tc_error *err)
{
    const tc_schema *payload = &self->all->payload;
    tc_sort_key *keys = tc_arena_alloc(&self->arena, payload->count, sizeof *keys, err);
    bool *flags = tc_arena_alloc(&self->arena, self->slot_count, payload->count, err);
    self->slice.columns = tc_arena_alloc(&self->arena, payload->count, sizeof(tc_vector), err);
    if (!keys || !flags || !self->slice.columns)
        return TC_ERR_MEMORY;
    self->slice.width = payload->count;
    self->order = (tc_ordering){payload->count, keys};
    for (uint32_t i = 0; i < payload->count; i++)
        keys[i].column = i;
    for (size_t i = 0; i < self->slot_count; i++) {
        self->slots[i].has_column = flags + i * payload->count;
        TC_TRY(tc_builder_init(&self->slots[i].pages, self->arena.memory, payload, err));
    }
    TC_TRY(tc_builder_init(&self->sorted, self->arena.memory, payload, err));
    return self->all->spool ? tc_spool_reader_create(self->all->spool, NULL, 0, &self->spool, err)
                            : TC_OK;
}

tc_status tc_tile_reader_create(tc_strands *strands, tc_tile_reader **out, tc_error *err)
{
    tc_context *context = strands->context;
    const tc_plan *node = strands->node;
    const size_t slots =
        tc_tile_reader_allowance(context, &node->set.binding, node->set.call.input);
    tc_tile_reader *self = *out =
        tc_alloc_zeroed(context->memory, 1, sizeof *self + slots * sizeof(tc_loaded_tile), err);
    if (!self)
        return TC_ERR_MEMORY;
    self->all = strands;
    self->arena.memory = self->scratch.memory = context->memory;
    self->slot_count = slots;
    self->file_count = TC_MAX(TC_MIN(FILES_OF_ALL_THREADS / context->threads, MOST_FILES), 1);
    for (size_t i = 0; i < self->file_count; i++)
        self->files[i] = tc_segment_reader_of(context, strands->input.table);
    const tc_status status = prepare(self, err);
    if (status != TC_OK) {
        tc_tile_reader_destroy(self);
        *out = NULL;
    }
    return status;
}

void tc_tile_reader_destroy(tc_tile_reader *reader)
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

void tc_tile_reader_turn(tc_tile_reader *reader, const tc_strand *strands, size_t count)
{
    reader->strand = reader->strands = strands;
    reader->strand_count = count;
    reader->tile = NULL;
    reader->view = (tc_tile_view){0};
    reader->next_slot = 0;
    memset(reader->slot_firsts, 0xff, reader->slot_count * sizeof *reader->slot_firsts);
}

static const tc_strand *find_strand(const tc_tile_reader *self, uint64_t row)
{
    size_t low = 0, high = self->strand_count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        *(self->strands[middle].place <= row ? &low : &high) = middle;
    }
    return &self->strands[low];
}

/* The spool is cut as if into pages. */
static inline void locate(tc_tile_reader *self, uint64_t row)
{
    if (row >= self->view.first && row < self->view.end)
        return;
    if (row - self->strand->place >= self->strand->rows) {
        self->strand = find_strand(self, row);
        self->tile = NULL;
    }
    const tc_strand *strand = self->strand;
    const uint64_t stored = row - strand->place + strand->first;
    uint64_t first = stored - stored % TC_PAGE_ROWS, rows = TC_PAGE_ROWS;
    if (strand->home) {
        const tc_tiling *tiling = &strand->home->tiling;
        self->tile = self->tile && row == self->view.end
                         ? self->tile + 1
                         : &tiling->tiles[tc_tiling_find(tiling, stored)];
        first = self->tile->first_row;
        rows = self->tile->rows;
    }
    const uint64_t end = TC_MIN(first + rows, strand->first + strand->rows);
    first = TC_MAX(first, strand->first);
    self->view.first = first - strand->first + strand->place;
    self->view.end = end - strand->first + strand->place;
    self->view.tile = end - first == rows ? self->tile : NULL;
}

static tc_segment_reader *file_of(tc_tile_reader *self, const tc_tiled_segment *home)
{
    const tc_segment_entry *entry = tc_segment_entry_of(home->segment);
    for (size_t i = 0; i < self->file_count; i++)
        if (self->files[i].entry == entry)
            return &self->files[i];
    if (++self->next_file == self->file_count)
        self->next_file = 0;
    return &self->files[self->next_file];
}

tc_status tc_tile_reader_survey(tc_tile_reader *reader, uint64_t row, uint32_t column,
                                tc_tile_view *out, tc_error *err)
{
    locate(reader, row);
    *out = (tc_tile_view){reader->view.first, reader->view.end, reader->view.tile, NULL};
    if (!out->tile)
        return TC_OK;
    tc_tiled_segment *home = reader->strand->home;
    if (home != reader->digested || column != reader->digested_column) {
        TC_TRY(tc_strands_digests(reader->all, file_of(reader, home), home, column,
                                  &reader->digests, err));
        reader->digested = home;
        reader->digested_column = column;
    }
    const tc_digest *digest =
        reader->digests ? reader->digests + (out->tile - home->tiling.tiles) : NULL;
    out->digest = digest && (digest->flags & TC_DIGEST_IS_KNOWN) ? digest : NULL;
    return TC_OK;
}

static tc_status read_column(tc_tile_reader *self, tc_loaded_tile *slot, uint32_t column,
                             tc_error *err)
{
    const tc_tiled_segment *home = self->strand->home;
    slot->has_column[column] = true;
    return tc_tile_read(file_of(self, home), home->segment, &home->tiling, self->tile,
                        self->all->input.payload[column], &slot->pages, column, err);
}

/* A segment keeps rows of one time as they were loaded; a partition orders them by its columns. */
static tc_status order_repeats(tc_tile_reader *self, tc_loaded_tile *slot, tc_error *err)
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

static tc_status copy_from_spool(tc_tile_reader *self, tc_loaded_tile *slot, uint64_t row,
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
static tc_status fill_slot(tc_tile_reader *self, tc_loaded_tile *slot, tc_error *err)
{
    const tc_strand *strand = self->strand;
    const uint64_t stored = self->view.first - strand->place + strand->first;
    slot->first = self->view.first;
    slot->end = self->view.end;
    slot->skipped = 0;
    memset(slot->has_column, !strand->home, self->slice.width);
    TC_TRY(tc_context_check(self->all->context, err));
    if (!strand->home)
        return copy_from_spool(self, slot, stored, err);
    self->all->context->counters.rows_scanned += slot->end - slot->first;
    slot->skipped = stored - self->tile->first_row + self->tile->first_row % TC_PAGE_ROWS;
    TC_TRY(tc_tile_reserve(strand->home->segment, self->tile, &slot->pages, err));
    TC_TRY(read_column(self, slot, 0, err));
    return self->tile->has_repeats ? order_repeats(self, slot, err) : TC_OK;
}

/* Long strings and repeated times make chunks larger than their types say. Keeps slot `kept`. */
static void shed_slots(tc_tile_reader *self, size_t kept)
{
    const tc_builder *pages = &self->slots[kept].pages;
    const size_t bytes =
        pages->capacity * tc_schema_row_bytes(&self->all->payload) + pages->strings.bytes;
    const size_t affordable = affordable_tiles(self->all->context, bytes);
    while (self->slot_count > TC_MAX(affordable, kept + 1))
        tc_builder_release(&self->slots[--self->slot_count].pages);
}

tc_status tc_tile_reader_load(tc_tile_reader *reader, uint64_t row, uint32_t column, uint32_t end,
                              const tc_loaded_tile **out, tc_error *err)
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
    tc_loaded_tile *slot = &reader->slots[number];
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

const tc_schema *tc_tile_reader_schema(const tc_tile_reader *reader)
{
    return &reader->all->payload;
}

size_t tc_tile_reader_capacity(const tc_tile_reader *reader)
{
    return reader->slot_count;
}

uint64_t tc_tile_reader_loads(const tc_tile_reader *reader)
{
    return reader->loads;
}
