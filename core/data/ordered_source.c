/* Each lane has a cursor of the input, and a queue of the batches that it has read ahead. The
 * queues are merged by position. The next batch is known only while every lane that has not ended
 * has one queued, so when a queue runs empty all lanes fill theirs, in parallel.
 *
 * A failure is queued like a batch, so the one reported is the one at the lowest position. */
#include "data/ordered_source.h"

#include <assert.h>

#include "base/parallel.h"

typedef struct queued_batch {
    struct queued_batch *next;
    uint64_t position;
    tc_batch rows;
    tc_arena arena; /* holds the rows */
} queued_batch;

typedef struct {
    tc_cursor *cursor;
    queued_batch *first, *last;
    size_t bytes;
    bool has_ended;
    tc_status status; /* of the last read; a failure is at the cursor's position */
    tc_error error;   /* a read that succeeds may also write to it */
} lane_queue;

typedef struct {
    tc_source base;
    tc_cursor cursor;
    tc_context *context;
    tc_source *input;
    queued_batch *lent;
    uint64_t batch_count;
    unsigned lane_count;
    lane_queue lanes[];
} ordered_source;

static void free_batch(queued_batch *batch)
{
    if (batch)
        tc_arena_release(&batch->arena);
    tc_free(batch);
}

static size_t held_bytes(const queued_batch *batch)
{
    return sizeof *batch + batch->arena.bytes;
}

static tc_status read_batch(tc_context *context, lane_queue *lane, tc_error *err)
{
    const tc_batch *rows;
    TC_TRY(tc_context_check(context, err));
    TC_TRY(lane->cursor->next(lane->cursor, &rows, err));
    lane->has_ended = !rows;
    if (!rows)
        return TC_OK;
    queued_batch *batch = tc_alloc(context->memory, 1, sizeof *batch, err);
    if (!batch)
        return TC_ERR_MEMORY;
    *batch = (queued_batch){.position = lane->cursor->position, .arena.memory = context->memory};
    const tc_status status = tc_batch_copy(rows, &batch->arena, &batch->rows, err);
    if (status != TC_OK) {
        free_batch(batch);
        return status;
    }
    *(lane->first ? &lane->last->next : &lane->first) = batch;
    lane->last = batch;
    lane->bytes += held_bytes(batch);
    return TC_OK;
}

static tc_status fill_lane(void *source, unsigned number, tc_error *unused)
{
    (void)unused;
    ordered_source *self = source;
    lane_queue *lane = &self->lanes[number];
    const size_t most = tc_context_work_bytes(self->context) / 2;
    while (!lane->has_ended && lane->bytes <= most) {
        lane->status = read_batch(self->context, lane, &lane->error);
        lane->has_ended |= lane->status != TC_OK;
    }
    return TC_OK;
}

static bool is_starved(const ordered_source *self)
{
    for (const lane_queue *lane = self->lanes; lane < self->lanes + self->lane_count; lane++)
        if (!lane->first && !lane->has_ended)
            return true;
    return false;
}

static uint64_t next_position(const lane_queue *lane)
{
    return lane->first ? lane->first->position : lane->cursor->position;
}

/* NULL at the end of the input. */
static lane_queue *earliest_lane(ordered_source *self)
{
    lane_queue *earliest = NULL;
    for (lane_queue *lane = self->lanes; lane < self->lanes + self->lane_count; lane++)
        if ((lane->first || lane->status != TC_OK) &&
            (!earliest || next_position(lane) < next_position(earliest)))
            earliest = lane;
    return earliest;
}

static ordered_source *source_of(tc_cursor *cursor)
{
    return (ordered_source *)((char *)cursor - offsetof(ordered_source, cursor));
}

static tc_status next_batch(tc_cursor *cursor, const tc_batch **rows, tc_error *err)
{
    ordered_source *self = source_of(cursor);
    free_batch(self->lent);
    self->lent = NULL;
    *rows = NULL;
    if (is_starved(self))
        TC_TRY(tc_parallel(self->context->memory, self->lane_count, fill_lane, self, err));
    lane_queue *lane = earliest_lane(self);
    if (!lane)
        return TC_OK;
    if (!lane->first) {
        *err = lane->error;
        return lane->status;
    }
    self->lent = lane->first;
    lane->first = self->lent->next;
    lane->bytes -= held_bytes(self->lent);
    cursor->position = self->batch_count++;
    *rows = &self->lent->rows;
    return TC_OK;
}

static void close_lanes(tc_cursor *cursor)
{
    ordered_source *self = source_of(cursor);
    free_batch(self->lent);
    for (lane_queue *lane = self->lanes; lane < self->lanes + self->lane_count; lane++) {
        for (queued_batch *batch; (batch = lane->first); free_batch(batch))
            lane->first = batch->next;
        tc_cursor_destroy(lane->cursor);
    }
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    ordered_source *self = (ordered_source *)source;
    assert(!self->cursor.next);
    self->cursor = (tc_cursor){next_batch, close_lanes, 0};
    tc_status status = TC_OK;
    for (unsigned i = 0; status == TC_OK && i < self->lane_count; i++)
        status = self->input->open_cursor(self->input, &self->lanes[i].cursor, err);
    if (status == TC_OK)
        *out = &self->cursor;
    else
        close_lanes(&self->cursor);
    return status;
}

static void destroy(tc_source *source)
{
    tc_source_destroy(((ordered_source *)source)->input);
    tc_free(source);
}

tc_status tc_ordered_source_open(tc_context *context, tc_source *input, tc_source **out,
                                 tc_error *err)
{
    const unsigned lanes = (unsigned)TC_MAX(TC_MIN(context->threads, input->position_limit), 1);
    ordered_source *self =
        tc_alloc_zeroed(context->memory, 1, sizeof *self + lanes * sizeof *self->lanes, err);
    if (!self) {
        tc_source_destroy(input);
        return TC_ERR_MEMORY;
    }
    self->base =
        (tc_source){open_cursor, destroy, input->schema, UINT64_MAX, input->is_provisional};
    self->context = context;
    self->input = input;
    self->lane_count = lanes;
    *out = &self->base;
    return TC_OK;
}
