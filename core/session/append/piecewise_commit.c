/* All threads fill one piece, until it is large or old enough. Each then stops at the first batch
 * of a position that nobody has begun, and keeps it for the next piece. So the committed rows are
 * always the first ones. */
#include "session/append/piecewise_commit.h"

#include <pthread.h>

#include "base/os/clock.h"
#include "base/parallel.h"
#include "session/commands/streams.h"

#define LARGEST_PIECE_BYTES ((size_t)16 << 20)
#define LONGEST_PIECE_NANOS 250000000

typedef struct {
    tc_cursor *cursor;
    const tc_batch *held;
    bool has_ended;
} lane;

typedef struct {
    tc_context *context;
    tc_source *source;
    lane *lanes;

    pthread_mutex_t mutex; /* guards the rest while a piece fills */
    tc_spool *piece;
    size_t room;
    int64_t deadline;
    uint64_t begun;     /* the positions below it belong to this piece or an earlier one */
    uint64_t failed_at; /* UINT64_MAX while all is well */
    tc_error failure;
} cutter;

size_t tc_commit_piece_bytes(const tc_context *context)
{
    return TC_MIN(LARGEST_PIECE_BYTES, tc_memory_limit(context->memory) / 16);
}

static bool admit(cutter *self, uint64_t position, const tc_batch *rows)
{
    const size_t bytes = tc_batch_bytes(rows);
    pthread_mutex_lock(&self->mutex);
    const bool has_room = self->room > 0 && self->failed_at == UINT64_MAX;
    const bool is_admitted = has_room || position < self->begun ||
                             (self->failed_at != UINT64_MAX && position < self->failed_at);
    if (is_admitted) {
        self->begun = TC_MAX(self->begun, position + 1);
        self->room =
            tc_clock_steady() < self->deadline ? self->room - TC_MIN(bytes, self->room) : 0;
    }
    pthread_mutex_unlock(&self->mutex);
    return is_admitted;
}

static tc_status pull(cutter *self, lane *own, tc_error *err)
{
    if (!own->cursor)
        TC_TRY(self->source->open_cursor(self->source, &own->cursor, err));
    while (!own->has_ended) {
        TC_TRY(tc_context_check(self->context, err));
        if (!own->held)
            TC_TRY(own->cursor->next(own->cursor, &own->held, err));
        own->has_ended = !own->held;
        if (own->has_ended || !admit(self, own->cursor->position, own->held))
            break;
        TC_TRY(tc_spool_append(self->piece, own->cursor->position, own->held, err));
        own->held = NULL;
    }
    return TC_OK;
}

/* Of several failures, the first in the input is kept. */
static tc_status fill(void *job, unsigned number, tc_error *err)
{
    cutter *self = job;
    lane *own = &self->lanes[number];
    if (pull(self, own, err) == TC_OK)
        return TC_OK;
    const uint64_t position = own->cursor ? TC_MIN(own->cursor->position, UINT64_MAX - 1) : 0;
    pthread_mutex_lock(&self->mutex);
    if (position < self->failed_at) {
        self->failed_at = position;
        self->failure = *err;
    }
    pthread_mutex_unlock(&self->mutex);
    return TC_OK;
}

static tc_status commit_piece(tc_store *store, const char *stream, cutter *self, unsigned lanes,
                              uint64_t *committed, tc_error *err)
{
    TC_TRY(tc_spool_create(store->context, self->source->schema, &self->piece, err));
    self->room = tc_commit_piece_bytes(self->context);
    self->deadline = tc_clock_steady() + LONGEST_PIECE_NANOS;
    tc_status status = tc_parallel(store->context->memory, lanes, fill, self, err);
    if (status == TC_OK && self->failed_at != UINT64_MAX) {
        *err = self->failure;
        status = err->status;
    }
    tc_spool_seal(self->piece);
    const tc_insertion insertion = {stream, self->piece};
    if (status == TC_OK && tc_spool_rows(self->piece) > 0)
        status = tc_store_commit(store, &insertion, 1, NULL, err);
    if (status == TC_OK)
        *committed += tc_spool_rows(self->piece);
    tc_spool_destroy(self->piece);
    return status == TC_OK ? tc_store_continue_writing(store, err) : status;
}

tc_status tc_commit_piecewise(tc_store *store, const char *stream, tc_source *source,
                              uint64_t *committed, tc_error *err)
{
    const unsigned lanes =
        (unsigned)TC_MAX(TC_MIN(store->context->threads, source->position_limit), 1);
    cutter self = {store->context, source,
                   tc_alloc_zeroed(store->context->memory, lanes, sizeof(lane), err),
                   PTHREAD_MUTEX_INITIALIZER, .failed_at = UINT64_MAX};
    if (!self.lanes)
        return TC_ERR_MEMORY;
    tc_status status = TC_OK;
    for (unsigned ended = 0; status == TC_OK && ended < lanes;) {
        status = commit_piece(store, stream, &self, lanes, committed, err);
        while (ended < lanes && self.lanes[ended].has_ended)
            ended++;
    }
    for (unsigned i = 0; i < lanes; i++)
        tc_cursor_destroy(self.lanes[i].cursor);
    tc_free(self.lanes);
    return status;
}
