/* A chunk that shares no time with another, and spans no loose row, stays where it is until it is
 * read. The others are fetched and sorted in with the loose rows. The partition is then a list of
 * pieces, each a chunk or a range of the loose rows. A fetched chunk stays in the worker's byte
 * store, so none crosses the network twice. */
#include "exec/chunks/chunked_partition.h"

#include "base/parallel.h"
#include "exec/partition/partition_reader.h"
#include "exec/spill/sorter.h"
#include "sample/prefetch.h"
#include "store/stats/chunk_stats.h"

#define LOOSE_SPAN_ROWS 1024
#define MOST_READ_AHEAD 4096 /* pieces */

typedef struct {
    uint64_t first;      /* its first row in the partition */
    tc_kept_chunk *kept; /* NULL for loose rows */
    uint64_t first_loose;
} piece;

/* Room to read a chunk in. */
typedef struct {
    tc_buffer bytes;
    tc_row_packer packer;
} chunk_room;

struct tc_chunked_partition {
    tc_span_source spans;
    tc_prefetcher prefetcher;
    const tc_chunk_setting *setting;
    tc_partition whole, loose;
    tc_partition_reader loose_reader;
    tc_spool *sorted; /* the loose rows and the overlapping chunks, if there are any */

    piece *pieces; /* and one more, for the end */
    size_t piece_count, current;
    tc_kept_chunk **wanted;
    size_t wanted_count;
    size_t read_ahead, read_ahead_end; /* of the last read that had to fetch */
    chunk_room room;
};

static tc_status room_init(chunk_room *room, const tc_chunk_setting *setting, tc_error *err)
{
    room->bytes = (tc_buffer){.memory = setting->context->memory};
    return tc_row_packer_init(&room->packer, room->bytes.memory, &setting->payload, err);
}

static void room_release(chunk_room *room)
{
    tc_buffer_release(&room->bytes);
    tc_row_packer_release(&room->packer);
}

static tc_status mismatch(tc_error *err)
{
    return tc_fail(err, TC_ERR_CLUSTER, "a worker sent rows that do not match their statistics");
}

/* For a chunk that is here. Long strings stay borrowed from the room. */
static tc_status unpack(const tc_chunk_setting *setting, const tc_kept_chunk *kept,
                        chunk_room *room, tc_builder *out, tc_error *err)
{
    char *bytes = tc_buffer_reserve(&room->bytes, kept->length);
    TC_TRY(tc_buffer_check(&room->bytes, err));
    TC_TRY(tc_byte_store_read(setting->fetcher.store, kept->offset, kept->length, bytes, err));
    size_t used;
    const tc_packed_rows *packed = &room->packer.packed;
    const tc_status status = tc_row_packer_decode(&room->packer, bytes, kept->length, &used, err);
    if (status == TC_ERR_MEMORY)
        return status;
    if (status != TC_OK || packed->rows != kept->chunk.rows || tc_packed_rows_have_nulls(packed, 0))
        return mismatch(err);
    TC_TRY(tc_packed_rows_unpack(packed, out, err));
    tc_chunk found = kept->chunk;
    return kept->is_checked || (tc_chunk_measure(&found, out->batch.columns) &&
                                memcmp(&found, &kept->chunk, sizeof found) == 0)
               ? TC_OK
               : mismatch(err);
}

/* The samplers rely on finding the points that the statistics promise. */
static bool stats_agree(const tc_kept_chunk *kept, const tc_chunk_use *use, const tc_batch *rows)
{
    for (size_t i = 0; i < use->columns; i++)
        if (!tc_chunk_stats_agree(&kept->stats[i],
                                  tc_kept_chunk_stats(&kept->chunk, rows, 1 + i, use->uses_sums)))
            return false;
    return true;
}

static void want(tc_chunked_partition *self, tc_kept_chunk *kept)
{
    if (kept && !kept->is_here && !kept->is_wanted) {
        kept->is_wanted = true;
        self->wanted[self->wanted_count++] = kept;
    }
}

static tc_status fetch_wanted(void *partition, size_t *fetched, tc_error *err)
{
    tc_chunked_partition *self = partition;
    const tc_chunk_fetcher *fetcher = &self->setting->fetcher;
    *fetched = self->wanted_count;
    self->wanted_count = 0;
    self->prefetcher.absent -= *fetched;
    return *fetched > 0 ? fetcher->fetch(fetcher->self, self->wanted, *fetched, err) : TC_OK;
}

static const piece *find_piece(tc_chunked_partition *self, uint64_t row)
{
    const piece *pieces = self->pieces;
    size_t low = self->current + (row >= pieces[self->current + 1].first);
    if (row < pieces[low].first || row >= pieces[low + 1].first) {
        low = 0;
        for (size_t high = self->piece_count; high - low > 1;) {
            const size_t middle = low + (high - low) / 2;
            *(pieces[middle].first <= row ? &low : &high) = middle;
        }
    }
    self->current = low;
    return &pieces[low];
}

static bool request(void *partition, uint64_t row)
{
    tc_kept_chunk *kept = find_piece(partition, row)->kept;
    want(partition, kept);
    return !kept || kept->is_here;
}

/* While each fetch is for the chunk after the last one's, it takes twice as many. */
static tc_status fetch_current(tc_chunked_partition *self, tc_error *err)
{
    size_t next = self->read_ahead_end, fetched;
    while (next < self->current && (!self->pieces[next].kept || self->pieces[next].kept->is_here))
        next++;
    self->read_ahead = next == self->current ? TC_MIN(2 * self->read_ahead, MOST_READ_AHEAD) : 1;
    self->read_ahead_end = TC_MIN(self->current + self->read_ahead, self->piece_count);
    for (size_t i = self->current; i < self->read_ahead_end; i++)
        want(self, self->pieces[i].kept);
    return fetch_wanted(self, &fetched, err);
}

static tc_status load_chunk(tc_chunked_partition *self, tc_kept_chunk *kept, tc_builder *out,
                            tc_error *err)
{
    if (!kept->is_here)
        TC_TRY(fetch_current(self, err));
    TC_TRY(unpack(self->setting, kept, &self->room, out, err));
    if (!kept->is_checked && !stats_agree(kept, &self->setting->use, &out->batch))
        return mismatch(err);
    kept->is_checked = true;
    for (size_t i = 0; i < out->batch.width; i++)
        if (tc_type_is_variable(out->batch.columns[i].type))
            TC_TRY(
                tc_strings_keep(out->batch.columns[i].values, out->batch.rows, &out->strings, err));
    return TC_OK;
}

static tc_status copy_loose(tc_partition_reader *reader, uint64_t row, uint64_t end,
                            tc_builder *out, tc_error *err)
{
    const tc_series_span *span = &reader->series.span;
    tc_builder_clear(out);
    TC_TRY(tc_builder_reserve(out, end - row, err));
    for (size_t count; row < end; row += count, out->batch.rows += count) {
        TC_TRY(tc_series_seek(&reader->series, row, err));
        count = TC_MIN(end, span->end) - row;
        for (uint32_t i = 0; i < out->batch.width; i++) {
            const tc_vector column = tc_partition_reader_column(reader, i);
            const tc_vector from = tc_vector_from(&column, row - span->first);
            TC_TRY(tc_builder_put(out, i, out->batch.rows, &from, NULL, count, err));
        }
    }
    return TC_OK;
}

static size_t loose_span_rows(const tc_chunk_setting *setting)
{
    return TC_MIN(tc_schema_batch_rows(&setting->payload, setting->context), LOOSE_SPAN_ROWS);
}

static tc_chunk_view peek(tc_span_source *spans, uint64_t row, uint32_t column)
{
    tc_chunked_partition *self = (tc_chunked_partition *)spans;
    const piece *found = find_piece(self, row);
    const tc_kept_chunk *kept = found->kept;
    if (!kept) {
        const size_t rows = loose_span_rows(self->setting);
        const uint64_t first = row - (row - found->first) % rows;
        return (tc_chunk_view){.first = first, .end = TC_MIN(first + rows, found[1].first)};
    }
    const bool has_stats = column >= 1 && column <= self->setting->use.columns &&
                           (kept->stats[column - 1].flags & TC_CHUNK_HAS_STATS);
    return (tc_chunk_view){found->first, found[1].first, &kept->chunk,
                           has_stats ? &kept->stats[column - 1] : NULL};
}

static tc_status load(tc_span_source *spans, uint64_t row, uint32_t column, uint32_t end,
                      tc_builder *out, uint64_t *first, tc_error *err)
{
    (void)end;
    tc_chunked_partition *self = (tc_chunked_partition *)spans;
    const tc_chunk_view view = peek(spans, row, column);
    const piece *found = &self->pieces[self->current];
    *first = view.first;
    if (found->kept)
        return load_chunk(self, found->kept, out, err);
    const uint64_t loose = found->first_loose + (view.first - found->first);
    return copy_loose(&self->loose_reader, loose, loose + (view.end - view.first), out, err);
}

static void open_loose(tc_chunked_partition *self, tc_partition_reader *reader)
{
    const uint32_t width = (uint32_t)self->setting->payload.count;
    tc_partition_reader_open(reader, self->setting->context, &self->loose);
    tc_partition_reader_focus(reader, width > 1, width);
}

/* Lists the pieces around the chunks, and moves those that overlap anything to the front of the
 * list instead. The loose rows that come before a chunk are counted as if those were sorted in. */
static tc_status lay_out(tc_chunked_partition *self, tc_kept_chunk **chunks, size_t count,
                         size_t *overlapping, tc_error *err)
{
    tc_series *loose = &self->loose_reader.series;
    uint64_t row = 0, joining = 0, placed = 0, next_loose = 0;
    int64_t reach = INT64_MIN;
    *overlapping = 0;
    for (size_t i = 0; i <= count; i++) {
        tc_kept_chunk *kept = i < count ? chunks[i] : NULL;
        if (kept) {
            const tc_chunk *chunk = &kept->chunk;
            int64_t time = 0;
            TC_TRY(tc_series_find_time(loose, row, loose->rows, chunk->first_time, 0, &row, err));
            if (row < loose->rows)
                TC_TRY(tc_series_time(loose, row, &time, err));
            const bool overlaps =
                (i > 0 && chunk->first_time <= reach) ||
                (i + 1 < count && chunks[i + 1]->chunk.first_time <= chunk->last_time) ||
                (row < loose->rows && time <= chunk->last_time);
            reach = TC_MAX(reach, chunk->last_time);
            self->prefetcher.absent += !kept->is_here;
            if (overlaps) {
                chunks[(*overlapping)++] = kept;
                joining += chunk->rows;
                continue;
            }
        }
        const uint64_t loose_end = (kept ? row : loose->rows) + joining;
        if (loose_end > next_loose)
            self->pieces[self->piece_count++] = (piece){placed, NULL, next_loose};
        placed += loose_end - next_loose;
        next_loose = loose_end;
        self->pieces[self->piece_count] = (piece){placed, kept, 0};
        self->piece_count += kept != NULL;
        placed += kept ? kept->chunk.rows : 0;
    }
    self->whole.rows = placed;
    return TC_OK;
}

typedef struct {
    tc_chunked_partition *partition;
    tc_kept_chunk *const *chunks;
    size_t count;
    tc_sorter *sorter;
} sort_job;

static tc_status add_share(const sort_job *job, unsigned lane, chunk_room *room, tc_builder *rows,
                           tc_error *err)
{
    tc_chunked_partition *self = job->partition;
    const tc_context *context = self->setting->context;
    const uint64_t step = loose_span_rows(self->setting);
    for (uint64_t row = 0; lane == 0 && row < self->loose.rows; row += step) {
        TC_TRY(tc_context_check(context, err));
        TC_TRY(
            copy_loose(&self->loose_reader, row, TC_MIN(row + step, self->loose.rows), rows, err));
        TC_TRY(tc_sorter_add(job->sorter, lane, &rows->batch, err));
    }
    const size_t end = job->count * (lane + 1) / context->threads;
    for (size_t i = job->count * lane / context->threads; i < end; i++) {
        TC_TRY(tc_context_check(context, err));
        TC_TRY(unpack(self->setting, job->chunks[i], room, rows, err));
        TC_TRY(tc_sorter_add(job->sorter, lane, &rows->batch, err));
    }
    return TC_OK;
}

static tc_status sort_share(void *self, unsigned lane, tc_error *err)
{
    const sort_job *job = self;
    const tc_chunk_setting *setting = job->partition->setting;
    chunk_room room;
    tc_builder rows = {0};
    tc_status status = room_init(&room, setting, err);
    if (status == TC_OK)
        status = tc_builder_init(&rows, setting->context->memory, &setting->payload, err);
    if (status == TC_OK)
        status = add_share(job, lane, &room, &rows, err);
    tc_builder_release(&rows);
    room_release(&room);
    return status;
}

/* Makes the chunks' rows loose. */
static tc_status sort_in(tc_chunked_partition *self, tc_kept_chunk *const *chunks, size_t count,
                         tc_error *err)
{
    const tc_chunk_setting *setting = self->setting;
    tc_context *context = setting->context;
    sort_job job = {self, chunks, count, NULL};
    size_t fetched;
    for (size_t i = 0; i < count; i++)
        want(self, chunks[i]);
    TC_TRY(fetch_wanted(self, &fetched, err));
    TC_TRY(tc_sorter_create(context, &setting->payload, setting->order, context->threads,
                            TC_NO_LIMIT, &job.sorter, err));
    tc_status status = tc_parallel(context->memory, context->threads, sort_share, &job, err);
    if (status == TC_OK)
        status =
            tc_sorter_finish(job.sorter, &setting->payload, context->threads, &self->sorted, err);
    tc_sorter_destroy(job.sorter);
    TC_TRY(status);
    self->loose = (tc_partition){.rows = tc_spool_rows(self->sorted), .spool = self->sorted};
    open_loose(self, &self->loose_reader);
    return TC_OK;
}

tc_status tc_chunked_partition_open(const tc_chunk_setting *setting, tc_kept_chunk **chunks,
                                    size_t count, const tc_partition **partition,
                                    tc_chunked_partition **out, tc_error *err)
{
    tc_memory *memory = setting->context->memory;
    tc_chunked_partition *self = *out = tc_alloc(memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    const tc_partition *loose = *partition;
    *self = (tc_chunked_partition){
        .spans = {&setting->payload, load, peek, &self->prefetcher},
        .prefetcher = {request, fetch_wanted, self, 0},
        .setting = setting,
        .whole = {loose->keys, loose->key_row, .spans = &self->spans, .threads = 1},
        .loose = *loose,
        .read_ahead = 1};
    self->pieces = tc_alloc(memory, 2 * count + 2, sizeof *self->pieces, err);
    self->wanted = tc_alloc(memory, count, sizeof *self->wanted, err);
    if (!self->pieces || !self->wanted)
        return TC_ERR_MEMORY;
    TC_TRY(room_init(&self->room, setting, err));
    open_loose(self, &self->loose_reader);
    size_t overlapping;
    TC_TRY(lay_out(self, chunks, count, &overlapping, err));
    if (overlapping > 0)
        TC_TRY(sort_in(self, chunks, overlapping, err));
    if (overlapping == count) {
        self->whole.spans = NULL;
        self->whole.spool = self->sorted;
        self->whole.threads = setting->context->threads;
    }
    *partition = &self->whole;
    return TC_OK;
}

void tc_chunked_partition_destroy(tc_chunked_partition *partition)
{
    if (!partition)
        return;
    tc_partition_reader_close(&partition->loose_reader);
    tc_spool_destroy(partition->sorted);
    room_release(&partition->room);
    tc_free(partition->wanted);
    tc_free(partition->pieces);
    tc_free(partition);
}
