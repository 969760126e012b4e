#include "data/source.h"

#include <pthread.h>

#include "base/parallel.h"

void tc_source_destroy(tc_source *source)
{
    if (source)
        source->destroy(source);
}

void tc_cursor_destroy(tc_cursor *cursor)
{
    if (cursor)
        cursor->destroy(cursor);
}

typedef struct {
    tc_context *context;
    tc_source *source;
    tc_sink sink;
    pthread_mutex_t lock;
    _Atomic uint64_t failed_at; /* UINT64_MAX while all is well */
    tc_status status;
    tc_error *error;
} drain;

/* After another lane's failure, goes on only through earlier positions, which may fail too. */
static tc_status pull_all(drain *run, unsigned lane, tc_cursor *cursor, tc_error *err)
{
    for (bool enough = false; !enough && cursor->position < run->failed_at;) {
        const tc_batch *rows;
        TC_TRY(tc_context_check(run->context, err));
        TC_TRY(cursor->next(cursor, &rows, err));
        if (!rows)
            break;
        TC_TRY(run->sink.take(run->sink.self, lane, cursor->position, rows, &enough, err));
    }
    return TC_OK;
}

static tc_status drain_lane(void *self, unsigned lane, tc_error *unused)
{
    (void)unused;
    drain *run = self;
    tc_cursor *cursor = NULL;
    tc_error error;
    tc_status status = run->source->open_cursor(run->source, &cursor, &error);
    if (status == TC_OK)
        status = pull_all(run, lane, cursor, &error);
    const uint64_t position = cursor ? TC_MIN(cursor->position, UINT64_MAX - 1) : 0;
    tc_cursor_destroy(cursor);
    if (status == TC_OK && run->sink.finish && run->failed_at == UINT64_MAX)
        status = run->sink.finish(run->sink.self, lane, &error);

    pthread_mutex_lock(&run->lock);
    if (status != TC_OK && position < run->failed_at) {
        run->failed_at = position;
        run->status = status;
        *run->error = error;
    }
    pthread_mutex_unlock(&run->lock);
    return TC_OK;
}

static tc_status drain_all(tc_context *context, unsigned threads, tc_source *source, tc_sink sink,
                           uint64_t *failed_at, tc_error *err)
{
    drain run = {context, source, sink, PTHREAD_MUTEX_INITIALIZER, UINT64_MAX, TC_OK, err};
    const uint64_t lanes = TC_MIN(threads, source->position_limit);
    *failed_at = 0;
    TC_TRY(tc_parallel(context->memory, (unsigned)TC_MAX(lanes, 1), drain_lane, &run, err));
    *failed_at = run.failed_at;
    return run.status;
}

tc_status tc_source_drain(tc_context *context, tc_source *source, tc_sink sink, tc_error *err)
{
    return tc_source_drain_on(context, context->threads, source, sink, err);
}

tc_status tc_source_drain_on(tc_context *context, unsigned threads, tc_source *source, tc_sink sink,
                             tc_error *err)
{
    uint64_t failed_at;
    return drain_all(context, threads, source, sink, &failed_at, err);
}

tc_status tc_source_drain_until_failure(tc_context *context, tc_source *source, tc_sink sink,
                                        uint64_t *failed_at, tc_error *err)
{
    return drain_all(context, context->threads, source, sink, failed_at, err);
}
