#include "formats/source/read_ahead.h"

#include <pthread.h>
#include <string.h>

#include "base/os/clock.h"
#define REQUEST_BYTES ((size_t)8 << 20)
#define LEAST_CONNECTIONS 8
#define MOST_CONNECTIONS 32
#define PART_OF_BUDGET 16
#define CANCEL_CHECK_NANOS 50000000

/* A thread that downloads a run of blocks, and holds it until all are taken. */
typedef struct {
    tc_read_ahead *ahead;
    pthread_t thread;
    char *bytes;
    size_t capacity;
    uint64_t position;
    size_t count, untaken; /* blocks; no count while it downloads */
} fetcher;

struct tc_read_ahead {
    const tc_context *scan;
    tc_context context; /* the fetchers' own, which `is_over` cancels */
    atomic_bool is_over;
    const tc_input_range *spans_end;
    size_t block_bytes, blocks_per_request;

    pthread_mutex_t lock;
    pthread_cond_t arrived, emptied;
    const tc_input_range *span;
    uint64_t claimed; /* of its blocks */
    tc_error failure;
    unsigned fetcher_count;
    fetcher fetchers[MOST_CONNECTIONS];
};

static void end_locked(tc_read_ahead *ahead, const tc_error *cause)
{
    if (!ahead->is_over)
        ahead->failure = *cause;
    ahead->is_over = true;
    pthread_cond_broadcast(&ahead->arrived);
    pthread_cond_broadcast(&ahead->emptied);
}

static tc_status download(fetcher *self, const tc_input *input, uint64_t begin, uint64_t end,
                          tc_error *err)
{
    const tc_context *context = &self->ahead->context;
    const size_t length = TC_MIN(end + TC_READ_AHEAD_OVERHANG, input->size) - begin;
    if (length > self->capacity) {
        tc_free(self->bytes);
        self->capacity = 0;
        if (!(self->bytes = tc_alloc(context->memory, length, 1, err)))
            return TC_ERR_MEMORY;
        self->capacity = length;
    }
    tc_input_reader reader = {.context = context, .file = TC_FILE_CLOSED};
    const tc_status status = tc_input_read(&reader, input, begin, self->bytes, length, err);
    tc_input_reader_close(&reader);
    return status;
}

/* With the lock held, except while it downloads. */
static void fetch_next(fetcher *self)
{
    tc_read_ahead *ahead = self->ahead;
    const tc_input_range *span = ahead->span;
    const uint64_t begin = span->begin + ahead->claimed * ahead->block_bytes;
    const uint64_t end = TC_MIN(begin + ahead->blocks_per_request * ahead->block_bytes, span->end);
    self->position = span->position + ahead->claimed;
    self->count = 0;
    ahead->claimed = end == span->end ? 0 : ahead->claimed + ahead->blocks_per_request;
    ahead->span += end == span->end;

    tc_error error;
    pthread_mutex_unlock(&ahead->lock);
    const tc_status status = download(self, span->input, begin, end, &error);
    pthread_mutex_lock(&ahead->lock);
    if (status != TC_OK) {
        end_locked(ahead, &error);
        return;
    }
    self->count = self->untaken = (end - begin - 1) / ahead->block_bytes + 1;
    pthread_cond_broadcast(&ahead->arrived);
}

static void *run_fetcher(void *argument)
{
    fetcher *self = argument;
    tc_read_ahead *ahead = self->ahead;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->is_over && ahead->span < ahead->spans_end) {
        if (self->untaken > 0)
            pthread_cond_wait(&ahead->emptied, &ahead->lock);
        else
            fetch_next(self);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

tc_status tc_read_ahead_start(const tc_context *context, const tc_input_range *spans, size_t count,
                              size_t block_bytes, tc_read_ahead **out, tc_error *err)
{
    const size_t affordable =
        TC_MAX(tc_memory_limit(context->memory) / PART_OF_BUDGET / block_bytes, 1);
    const size_t wanted = TC_MIN(TC_MAX(2 * context->threads, LEAST_CONNECTIONS), MOST_CONNECTIONS);
    const size_t connections = TC_MIN(wanted, affordable);
    tc_read_ahead *ahead = *out = tc_alloc(context->memory, 1, sizeof *ahead, err);
    if (!ahead)
        return TC_ERR_MEMORY;
    *ahead = (tc_read_ahead){.scan = context,
                             .context = tc_context_apart(context),
                             .spans_end = spans + count,
                             .block_bytes = block_bytes,
                             .blocks_per_request =
                                 TC_MIN(REQUEST_BYTES / block_bytes, affordable / connections),
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .arrived = PTHREAD_COND_INITIALIZER,
                             .emptied = PTHREAD_COND_INITIALIZER,
                             .span = spans};
    ahead->context.cancelled = &ahead->is_over;
    for (fetcher *next = ahead->fetchers; next < ahead->fetchers + connections; next++) {
        next->ahead = ahead;
        if (pthread_create(&next->thread, NULL, run_fetcher, next) != 0)
            break;
        ahead->fetcher_count++;
    }
    return ahead->fetcher_count > 0 ? TC_OK : tc_fail(err, TC_ERR_MEMORY, "cannot start a thread");
}

/* With the lock held. NULL if the reading is over. */
static fetcher *wait_for(tc_read_ahead *ahead, uint64_t position)
{
    for (;;) {
        tc_error error;
        if (tc_context_check(ahead->scan, &error) != TC_OK)
            end_locked(ahead, &error);
        if (ahead->is_over)
            return NULL;
        for (fetcher *at = ahead->fetchers; at < ahead->fetchers + ahead->fetcher_count; at++)
            if (position - at->position < at->count)
                return at;
        const struct timespec until = tc_clock_deadline(CANCEL_CHECK_NANOS);
        pthread_cond_timedwait(&ahead->arrived, &ahead->lock, &until);
    }
}

tc_status tc_read_ahead_take(tc_read_ahead *ahead, uint64_t position, char *bytes, size_t length,
                             tc_error *err)
{
    pthread_mutex_lock(&ahead->lock);
    fetcher *holder = wait_for(ahead, position);
    pthread_mutex_unlock(&ahead->lock);
    if (!holder) {
        *err = ahead->failure;
        return err->status;
    }
    memcpy(bytes, holder->bytes + (position - holder->position) * ahead->block_bytes, length);
    pthread_mutex_lock(&ahead->lock);
    if (--holder->untaken == 0)
        pthread_cond_broadcast(&ahead->emptied);
    pthread_mutex_unlock(&ahead->lock);
    return TC_OK;
}

void tc_read_ahead_abandon(tc_read_ahead *ahead, const tc_error *cause)
{
    pthread_mutex_lock(&ahead->lock);
    end_locked(ahead, cause);
    pthread_mutex_unlock(&ahead->lock);
}

void tc_read_ahead_destroy(tc_read_ahead *ahead)
{
    if (!ahead)
        return;
    tc_read_ahead_abandon(ahead, &(tc_error){.status = TC_ERR_CANCELLED});
    for (unsigned i = 0; i < ahead->fetcher_count; i++) {
        pthread_join(ahead->fetchers[i].thread, NULL);
        tc_free(ahead->fetchers[i].bytes);
    }
    pthread_cond_destroy(&ahead->arrived);
    pthread_cond_destroy(&ahead->emptied);
    pthread_mutex_destroy(&ahead->lock);
    tc_free(ahead);
}
