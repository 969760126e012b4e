/* A load runs in rounds, so that its memory is bounded. All threads read until their write buffers
 * are full. The rows up to the lowest position that any thread has reached are then an unbroken
 * part of the source. They are cut into segments, which all threads sort and write; later rows wait
 * for the next round. */
#include "store/write/load.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "store/codec/page.h"
#include "store/write/segment_sorter.h"

#define LARGEST_BUFFER ((size_t)96 << 20)
#define LARGEST_SEGMENT_ROWS ((size_t)1 << 21)
/* A page is read whole. So that it stays small in any order of the rows, a segment ends once the
 * bytes by which its values exceed the first size add up to the second. */
#define LIGHT_VALUE_BYTES ((size_t)4 << 10)
#define MOST_EXCESS_BYTES ((size_t)2 << 20)

typedef struct {
    tc_cursor *cursor; /* NULL once it has ended */
    tc_write_buffer buffer;
    tc_segment_sorter *sorter;
    tc_status status;
    tc_error error;
} load_lane;

/* The rows of one segment. */
typedef struct {
    size_t run, skipped, rows;
} cut;

typedef struct {
    tc_context *context;
    const tc_load_target *target;
    size_t buffer_bytes, segment_rows;
    atomic_bool is_full;
    _Atomic uint64_t failed_at; /* the least position that failed */

    tc_write_buffer_run *runs; /* of this round, by place */
    size_t run_count, run_capacity;
    cut *cuts;
    size_t cut_count, cut_capacity;
    _Atomic size_t next_cut;
    uint32_t earlier_segments;

    unsigned lane_count;
    load_lane lanes[];
} load;

static tc_status read_rows(load *job, load_lane *lane, tc_error *err)
{
    /* A lane that is still full, having been ahead of the others, must not cut their round short.
     */
    const bool may_end_round = tc_write_buffer_bytes(&lane->buffer) < job->buffer_bytes / 2;
    for (bool has_read = false; lane->cursor && lane->cursor->position < job->failed_at;
         has_read = true) {
        const bool is_full = tc_write_buffer_bytes(&lane->buffer) >= job->buffer_bytes;
        const bool seeks_earlier_failure = job->failed_at != UINT64_MAX;
        if (is_full && may_end_round)
            job->is_full = true;
        if (!seeks_earlier_failure && (is_full || (job->is_full && has_read)))
            break;
        const tc_batch *rows;
        TC_TRY(tc_context_check(job->context, err));
        TC_TRY(lane->cursor->next(lane->cursor, &rows, err));
        if (!rows) {
            tc_cursor_destroy(lane->cursor);
            lane->cursor = NULL;
        } else if (!seeks_earlier_failure) {
            TC_TRY(tc_write_buffer_add(&lane->buffer, lane->cursor->position, rows, err));
        }
    }
    return TC_OK;
}

static tc_status read_lane(void *self, unsigned number, tc_error *unused)
{
    (void)unused;
    load *job = self;
    load_lane *lane = &job->lanes[number];
    lane->status = read_rows(job, lane, &lane->error);
    for (uint64_t least = job->failed_at; lane->status != TC_OK && lane->cursor->position < least;)
        atomic_compare_exchange_weak(&job->failed_at, &least, lane->cursor->position);
    return TC_OK;
}

/* Afterwards the write buffers hold every row up to *complete, but for the rest of that position.
 */
static tc_status read_round(load *job, uint64_t *complete, tc_error *err)
{
    job->is_full = false;
    *complete = UINT64_MAX;
    TC_TRY(tc_parallel(job->context->memory, job->lane_count, read_lane, job, err));
    for (const load_lane *lane = job->lanes; lane < job->lanes + job->lane_count; lane++) {
        if (lane->status != TC_OK && lane->cursor->position == job->failed_at) {
            *err = lane->error;
            return lane->status;
        }
        if (lane->cursor)
            *complete = TC_MIN(*complete, lane->cursor->position);
    }
    return TC_OK;
}

static int compare_runs(const void *left, const void *right)
{
    const tc_write_buffer_run *a = left, *b = right;
    const int order = tc_place_compare(&a->place, &b->place);
    if (order != 0)
        return order;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return a->first < b->first ? -1 : 1;
}

static tc_status gather_runs(load *job, uint64_t complete, tc_error *err)
{
    job->run_count = 0;
    for (const load_lane *lane = job->lanes; lane < job->lanes + job->lane_count; lane++) {
        const size_t count = tc_write_buffer_runs_through(&lane->buffer, complete);
        TC_TRY(tc_grow(job->context->memory, &job->runs, &job->run_capacity, job->run_count + count,
                       sizeof *job->runs, err));
        for (size_t i = 0; i < count; i++)
            job->runs[job->run_count++] = lane->buffer.runs[i];
    }
    qsort(job->runs, job->run_count, sizeof *job->runs, compare_runs);
    return TC_OK;
}

static size_t excess_bytes(const tc_batch *rows, size_t row)
{
    size_t bytes = 0;
    for (const tc_vector *column = rows->columns; column < rows->columns + rows->width; column++)
        if (tc_type_is_variable(column->type))
            bytes += TC_MAX(tc_string_length(tc_vector_at(column, row)), LIGHT_VALUE_BYTES) -
                     LIGHT_VALUE_BYTES;
    return bytes;
}

/* How many of its first rows one segment can take. */
static size_t light_rows(const load *job, cut part)
{
    size_t held = 0, excess = 0, count = 0;
    for (const load_lane *lane = job->lanes; lane < job->lanes + job->lane_count; lane++)
        held += lane->buffer.rows.strings.bytes;
    if (held <= MOST_EXCESS_BYTES)
        return part.rows;
    const tc_write_buffer_run *run = &job->runs[part.run];
    for (size_t at = part.skipped; count < part.rows && excess < MOST_EXCESS_BYTES; count++, at++) {
        for (; at == run->count; at = 0)
            run++;
        excess += excess_bytes(run->rows, run->first + at);
    }
    return count;
}

/* Into segments of about one size, whose pages are full but for the very last. */
static tc_status cut_place(load *job, size_t run, size_t rows, tc_error *err)
{
    const size_t parts = (rows + job->segment_rows - 1) / job->segment_rows;
    const size_t whole_pages = tc_pages_for((rows + parts - 1) / parts) * TC_PAGE_ROWS;
    const size_t size = TC_MIN(whole_pages, job->segment_rows);
    for (size_t skipped = 0; rows > 0;) {
        for (; skipped >= job->runs[run].count; run++)
            skipped -= job->runs[run].count;
        TC_TRY(tc_grow(job->context->memory, &job->cuts, &job->cut_capacity, job->cut_count + 1,
                       sizeof *job->cuts, err));
        cut next = {run, skipped, TC_MIN(size, rows)};
        next.rows = light_rows(job, next);
        job->cuts[job->cut_count++] = next;
        skipped += next.rows;
        rows -= next.rows;
    }
    return TC_OK;
}

static tc_status refuse_partitions(tc_error *err)
{
    tc_error_set(err, TC_ERR_LIMIT, "the rows fall into more than %d partitions at once",
                 TC_MAX_LOAD_PARTITIONS);
    tc_error_hint(err, "give the table a longer EVERY, or load a shorter range at a time");
    return TC_ERR_LIMIT;
}

static tc_status cut_runs(load *job, tc_error *err)
{
    size_t partitions = 0;
    job->cut_count = 0;
    for (size_t first = 0, end = 0; first < job->run_count; first = end) {
        const tc_place *place = &job->runs[first].place;
        size_t rows = 0;
        for (; end < job->run_count && tc_place_compare(place, &job->runs[end].place) == 0; end++)
            rows += job->runs[end].count;
        TC_TRY(cut_place(job, first, rows, err));

        tc_place before = job->runs[first - (first > 0)].place;
        before.shard = place->shard;
        partitions += first == 0 || tc_place_compare(&before, place) != 0;
        if (partitions > TC_MAX_LOAD_PARTITIONS && !job->target->takes_any_partitions)
            return refuse_partitions(err);
    }
    return TC_OK;
}

static tc_status write_cut(load *job, load_lane *lane, size_t index, tc_error *err)
{
    const tc_load_target *target = job->target;
    const cut part = job->cuts[index];
    const tc_write_buffer_run *runs = &job->runs[part.run];
    tc_segment_contents contents = {target->definition, NULL, runs->place,
                                    .encoding = target->encoding};
    TC_TRY(tc_context_check(job->context, err));
    if (!lane->sorter)
        TC_TRY(
            tc_segment_sorter_create(job->context->memory, target->definition, &lane->sorter, err));
    TC_TRY((target->is_sorted ? tc_segment_gather : tc_segment_sort)(
        lane->sorter, runs, part.skipped, part.rows, &contents.rows, err));
    return target->take(target->self, job->earlier_segments + (uint32_t)index, &contents, err);
}

static tc_status write_lane(void *self, unsigned number, tc_error *err)
{
    load *job = self;
    tc_status status = TC_OK;
    for (size_t index; status == TC_OK && (index = job->next_cut++) < job->cut_count;)
        status = write_cut(job, &job->lanes[number], index, err);
    if (status != TC_OK)
        job->next_cut = job->cut_count;
    return status;
}

static bool is_small(const load *job, uint64_t complete)
{
    const tc_small_load *small = &job->target->small;
    size_t rows = 0, bytes = 0;
    for (const load_lane *lane = job->lanes; lane < job->lanes + job->lane_count; lane++) {
        rows += lane->buffer.rows.batch.rows;
        bytes += tc_builder_bytes(&lane->buffer.rows);
    }
    return small->take && complete == UINT64_MAX && job->earlier_segments == 0 &&
           rows <= small->most_rows && bytes <= small->most_bytes;
}

static int compare_positions(const void *left, const void *right)
{
    const tc_write_buffer_run *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return TC_THREE_WAY(a->first, b->first);
}

/* The rows of one position lie together in one write buffer. */
static tc_status hand_over(load *job, tc_error *err)
{
    const tc_small_load *small = &job->target->small;
    tc_batch piece = {.width = job->target->definition->schema.count};
    if (!(piece.columns = tc_alloc(job->context->memory, piece.width, sizeof(tc_vector), err)))
        return TC_ERR_MEMORY;
    if (job->run_count > 1)
        qsort(job->runs, job->run_count, sizeof *job->runs, compare_positions);
    tc_status status = TC_OK;
    for (size_t first = 0, end = 0; status == TC_OK && first < job->run_count; first = end) {
        const tc_write_buffer_run *run = &job->runs[first];
        size_t rows = 0;
        for (; end < job->run_count && job->runs[end].position == run->position; end++)
            rows += job->runs[end].count;
        tc_batch_slice(run->rows, run->first, rows, &piece);
        status = small->take(small->self, &piece, err);
    }
    tc_free(piece.columns);
    return status;
}

static tc_status write_round(load *job, uint64_t complete, tc_error *err)
{
    TC_TRY(gather_runs(job, complete, err));
    TC_TRY(cut_runs(job, err));
    if (is_small(job, complete))
        return hand_over(job, err);
    job->next_cut = 0;
    if (job->cut_count > 0)
        TC_TRY(tc_parallel(job->context->memory, (unsigned)TC_MIN(job->lane_count, job->cut_count),
                           write_lane, job, err));
    job->earlier_segments += (uint32_t)job->cut_count;
    for (load_lane *lane = job->lanes; lane < job->lanes + job->lane_count; lane++)
        TC_TRY(tc_write_buffer_drop(&lane->buffer,
                                    tc_write_buffer_runs_through(&lane->buffer, complete), err));
    return TC_OK;
}

/* The source may hold half of the budget. Of the rest, the write buffers take a quarter, and
 * sorting and writing about as much again. */
static tc_status run(load *job, tc_source *source, tc_error *err)
{
    const tc_table_definition *definition = job->target->definition;
    tc_memory *memory = job->context->memory;
    const size_t row_bytes = tc_schema_row_bytes(&definition->schema);
    const size_t share = tc_memory_limit(memory) / 8 / job->lane_count;
    const size_t sorting_bytes = 2 * row_bytes + TC_SEGMENT_SORTER_BYTES_PER_ROW;
    job->buffer_bytes = TC_MIN(share, LARGEST_BUFFER);
    const size_t buffer_rows =
        job->buffer_bytes / row_bytes + tc_schema_batch_rows(&definition->schema, job->context);
    const size_t most_rows =
        job->target->segment_rows ? job->target->segment_rows : LARGEST_SEGMENT_ROWS;
    job->segment_rows = TC_MAX(TC_MIN(TC_MIN(share / sorting_bytes, buffer_rows), most_rows), 1);

    const size_t known_rows = job->target->known_rows;
    const size_t expected_rows = known_rows ? TC_MIN(known_rows, buffer_rows) : buffer_rows;
    for (load_lane *lane = job->lanes; lane < job->lanes + job->lane_count; lane++) {
        TC_TRY(tc_write_buffer_init(&lane->buffer, memory, definition, expected_rows, err));
        TC_TRY(source->open_cursor(source, &lane->cursor, err));
    }
    for (uint64_t complete = 0; complete != UINT64_MAX;) {
        TC_TRY(read_round(job, &complete, err));
        TC_TRY(write_round(job, complete, err));
    }
    return TC_OK;
}

tc_status tc_load(tc_context *context, tc_source *source, const tc_load_target *target,
                  tc_error *err)
{
    const unsigned lanes = (unsigned)TC_MAX(TC_MIN(context->threads, source->position_limit), 1);
    load *job = tc_alloc_zeroed(context->memory, 1, sizeof *job + lanes * sizeof(load_lane), err);
    if (!job)
        return TC_ERR_MEMORY;
    *job = (load){context, target, .failed_at = UINT64_MAX, .lane_count = lanes};
    const tc_status status = run(job, source, err);
    for (load_lane *lane = job->lanes; lane < job->lanes + lanes; lane++) {
        tc_cursor_destroy(lane->cursor);
        tc_write_buffer_release(&lane->buffer);
        tc_segment_sorter_destroy(lane->sorter);
    }
    tc_free(job->runs);
    tc_free(job->cuts);
    tc_free(job);
    return status;
}
