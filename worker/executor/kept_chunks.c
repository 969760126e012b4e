#include "worker/executor/kept_chunks.h"

#include <errno.h>
#include <stdlib.h>

/* Large enough that the round trip costs little beside it. */
#define MOST_ANSWER_BYTES ((uint64_t)2 << 20)

/* The chunks of one fetch that one fragment holds: the open request is for [next, asked). */
typedef struct {
    tc_kept_chunk **next, **asked, **end;
    tc_byte_ranges ranges;
} holder_part;

struct tc_kept_chunks {
    tc_task_executor *executor;
    tc_byte_store *store;
    pthread_t server;
    bool is_serving;
    pthread_mutex_t fetch_lock; /* a fragment takes one request at a time */
};

tc_status tc_kept_chunks_create(tc_task_executor *executor, tc_error *err)
{
    tc_kept_chunks *kept = executor->kept_chunks =
        tc_alloc(executor->context.memory, 1, sizeof *kept, err);
    if (!kept)
        return TC_ERR_MEMORY;
    *kept = (tc_kept_chunks){executor, .fetch_lock = PTHREAD_MUTEX_INITIALIZER};
    return tc_byte_store_create(&executor->context, &kept->store, err);
}

void tc_kept_chunks_destroy(tc_kept_chunks *kept)
{
    if (!kept)
        return;
    if (kept->is_serving)
        pthread_join(kept->server, NULL);
    tc_byte_store_destroy(kept->store);
    tc_free(kept);
}

static tc_status read_ranges(tc_kept_chunks *kept, const tc_byte_ranges *ranges, tc_buffer *bytes,
                             tc_exchange_message **out, tc_error *err)
{
    const uint64_t total = tc_byte_ranges_total(ranges);
    if (total > TC_MAX_MESSAGE_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "a chunk of rows is too large to send");
    char *next = tc_buffer_reserve(bytes, total);
    TC_TRY(tc_buffer_check(bytes, err));
    for (size_t i = 0; i < ranges->count; next += ranges->lengths[i++])
        TC_TRY(tc_byte_store_read(kept->store, ranges->offsets[i], ranges->lengths[i], next, err));
    tc_buffer_commit(bytes, total);
    return tc_exchange_message_from_buffer(bytes, 0, out, err);
}

/* A thread of its own, because the chunks may be on disk, and the worker's others may be waiting
 * for chunks themselves. */
static void *serve(void *self)
{
    tc_kept_chunks *kept = self;
    tc_task_executor *executor = kept->executor;
    tc_task_executor_lock(executor);
    while (!executor->task->must_stop) {
        tc_fetch_request request;
        if (!tc_task_next_fetch(executor->task, &request)) {
            tc_task_executor_wait(executor);
            continue;
        }
        tc_task_executor_unlock(executor);
        tc_buffer bytes = {.memory = executor->env->memory};
        tc_exchange_message *message;
        tc_error error;
        if (read_ranges(kept, &request.ranges, &bytes, &message, &error) != TC_OK)
            message = NULL;
        tc_buffer_release(&bytes);
        tc_task_executor_lock(executor);
        tc_task_answer_fetch(executor->task, &request, message, &error);
    }
    tc_task_executor_unlock(executor);
    return NULL;
}

tc_status tc_kept_chunks_serve(tc_kept_chunks *kept, tc_error *err)
{
    errno = pthread_create(&kept->server, NULL, serve, kept);
    kept->is_serving = errno == 0;
    return kept->is_serving ? TC_OK : tc_fail_errno(err, "cannot start a thread");
}

/* Takes at least one chunk. Neighbours in the holder's store make one range. */
static void choose_ranges(holder_part *part, uint64_t most_bytes)
{
    tc_byte_ranges *ranges = &part->ranges;
    uint64_t bytes = 0, end = 0;
    ranges->count = 0;
    for (part->asked = part->next; part->asked < part->end; part->asked++) {
        const tc_kept_chunk *chunk = *part->asked;
        const bool follows = ranges->count > 0 && chunk->offset == end;
        bytes += chunk->length;
        if (ranges->count > 0 &&
            (bytes > most_bytes || (!follows && ranges->count == TC_MAX_FETCH_RANGES)))
            break;
        if (!follows) {
            ranges->offsets[ranges->count] = chunk->offset;
            ranges->lengths[ranges->count++] = 0;
        }
        ranges->lengths[ranges->count - 1] += chunk->length;
        end = chunk->offset + chunk->length;
    }
}

static void ask_holder(tc_task_executor *executor, holder_part *part)
{
    const uint32_t holder = (*part->next)->holder;
    tc_task_executor_lock(executor);
    /* The stream's window is charged to the budget, and the stream has ended. */
    choose_ranges(part, TC_MIN(executor->task->streams[holder].inbound.window, MOST_ANSWER_BYTES));
    tc_task_fetch(executor->task, holder, &part->ranges);
    tc_task_executor_unlock(executor);
}

static tc_status keep_answer(tc_kept_chunks *kept, holder_part *part, tc_error *err)
{
    tc_task_executor *executor = kept->executor;
    const uint32_t holder = (*part->next)->holder;
    tc_task_executor_lock(executor);
    while (tc_task_awaits_chunks(executor->task, holder))
        tc_task_executor_wait(executor);
    tc_exchange_message *answer = tc_task_take_chunks(executor->task, holder);
    tc_task_executor_unlock(executor);
    if (!answer)
        return tc_fail(err, TC_ERR_CANCELLED, "the query was cancelled");

    uint64_t offset;
    const tc_status status =
        tc_byte_store_append(kept->store, answer->bytes, answer->length, &offset, err);
    executor->context.counters.bytes_shuffled += answer->length;
    executor->context.counters.chunks_fetched += (uint64_t)(part->asked - part->next);
    tc_exchange_message_destroy(answer);
    TC_TRY(status);
    for (; part->next < part->asked; offset += (*part->next++)->length) {
        (*part->next)->offset = offset;
        (*part->next)->is_here = true;
    }
    return TC_OK;
}

/* Keeps a request open with every holder that has chunks left. */
static tc_status fetch_parts(tc_kept_chunks *kept, holder_part *parts, size_t count, tc_error *err)
{
    for (size_t i = 0; i < count; i++)
        ask_holder(kept->executor, &parts[i]);
    for (size_t open = count; open > 0;) {
        kept->executor->context.counters.fetch_round_trips++;
        for (holder_part *part = parts; part < parts + count; part++) {
            if (part->next == part->end)
                continue;
            TC_TRY(keep_answer(kept, part, err));
            if (part->next < part->end)
                ask_holder(kept->executor, part);
            else
                open--;
        }
    }
    return TC_OK;
}

static int compare_places(const void *left, const void *right)
{
    const tc_kept_chunk *a = *(tc_kept_chunk *const *)left, *b = *(tc_kept_chunk *const *)right;
    if (a->holder != b->holder)
        return a->holder - b->holder;
    return TC_THREE_WAY(a->offset, b->offset);
}

static tc_status fetch(void *self, tc_kept_chunk **chunks, size_t count, tc_error *err)
{
    tc_kept_chunks *kept = self;
    tc_task_executor *executor = kept->executor;
    holder_part *parts = tc_alloc(executor->context.memory,
                                  TC_MIN(count, executor->start->n_members), sizeof *parts, err);
    if (!parts)
        return TC_ERR_MEMORY;
    qsort(chunks, count, sizeof *chunks, compare_places);
    size_t holders = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || chunks[i]->holder != chunks[i - 1]->holder)
            parts[holders++].next = &chunks[i];
        parts[holders - 1].end = &chunks[i + 1];
    }
    pthread_mutex_lock(&kept->fetch_lock);
    const tc_status status = fetch_parts(kept, parts, holders, err);
    /* The task borrows the ranges of open requests until it stops. */
    if (status != TC_OK)
        tc_task_executor_fail(executor, err, TC_NO_RANK);
    pthread_mutex_unlock(&kept->fetch_lock);
    tc_free(parts);
    return status;
}

tc_chunk_fetcher tc_kept_chunks_fetcher(tc_kept_chunks *kept)
{
    return (tc_chunk_fetcher){kept->store, fetch, kept};
}
