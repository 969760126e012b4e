#include <assert.h>
#include <stdlib.h>

#include "data/batch/batch_codec.h"
#include "exec/spill/spool_state.h"

#define LARGEST_BATCH_BYTES ((size_t)1 << 20)
/* So little is kept in memory even when the budget is short, rather than touch the disk. */
#define ALWAYS_HELD_BYTES ((size_t)16 << 10)

tc_status tc_spool_create(tc_context *context, const tc_schema *schema, tc_spool **out,
                          tc_error *err)
{
    tc_spool *spool = *out = tc_alloc(context->memory, 1, sizeof *spool, err);
    if (!spool)
        return TC_ERR_MEMORY;
    *spool = (tc_spool){
        .context = context,
        .schema = schema,
        .batch_bytes = TC_MIN(tc_context_work_bytes(context) / 8, LARGEST_BATCH_BYTES),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .arena.memory = context->memory,
        .file = TC_FILE_CLOSED,
    };
    return TC_OK;
}

void tc_spool_destroy(tc_spool *spool)
{
    if (!spool)
        return;
    tc_file_close(&spool->file);
    tc_arena_release(&spool->arena);
    tc_free(spool->batches);
    tc_free(spool);
}

void tc_spool_set_batch_bytes(tc_spool *spool, size_t bytes)
{
    spool->batch_bytes = bytes;
}

static tc_status list_batch(tc_spool *spool, tc_spool_batch batch, tc_error *err)
{
    TC_TRY(tc_grow(spool->context->memory, &spool->batches, &spool->capacity, spool->count + 1,
                   sizeof *spool->batches, err));
    batch.first = spool->rows;
    spool->rows += batch.rows;
    spool->batches[spool->count++] = batch;
    return TC_OK;
}

static tc_status hold(tc_spool *spool, uint64_t position, const tc_batch *rows, tc_error *err)
{
    tc_batch copy;
    TC_TRY(tc_batch_copy(rows, &spool->arena, &copy, err));
    return list_batch(spool, (tc_spool_batch){position, 0, copy.columns, 0, rows->rows}, err);
}

static tc_status claim_file_room(tc_spool *spool, uint64_t position, size_t rows, size_t bytes,
                                 uint64_t *offset, tc_error *err)
{
    if (spool->file.fd < 0)
        TC_TRY(tc_file_open_temporary(spool->context->fs, &spool->file, err));
    *offset = spool->file_bytes;
    spool->file_bytes += bytes;
    return list_batch(spool, (tc_spool_batch){position, 0, NULL, *offset, rows}, err);
}

static tc_status encode(const tc_batch *rows, tc_buffer *out, tc_error *err)
{
    tc_buffer_clear(out);
    if (tc_buffer_reserve(out, rows->width * sizeof(uint32_t)))
        tc_buffer_commit(out, rows->width * sizeof(uint32_t));
    for (size_t i = 0; i < rows->width; i++) {
        tc_vector_encode(&rows->columns[i], rows->rows, out);
        TC_TRY(tc_buffer_check(out, err));
        if (out->length > UINT32_MAX)
            return tc_fail(err, TC_ERR_LIMIT, "a row is larger than 4 GiB");
        const uint32_t end = (uint32_t)out->length;
        memcpy(out->data + i * sizeof end, &end, sizeof end);
    }
    return tc_buffer_check(out, err);
}

static tc_status spill(tc_spool *spool, uint64_t position, const tc_batch *rows, tc_buffer *bytes,
                       tc_error *err)
{
    TC_TRY(encode(rows, bytes, err));
    uint64_t offset = 0;
    pthread_mutex_lock(&spool->lock);
    const tc_status status =
        claim_file_room(spool, position, rows->rows, bytes->length, &offset, err);
    pthread_mutex_unlock(&spool->lock);
    TC_TRY(status);
    spool->context->counters.bytes_spilled += bytes->length;
    return tc_file_write(&spool->file, (int64_t)offset, bytes->data, bytes->length, err);
}

static tc_status store(tc_spool *spool, uint64_t position, const tc_batch *rows, size_t bytes,
                       tc_buffer *buffer, tc_error *err)
{
    pthread_mutex_lock(&spool->lock);
    const bool is_held = spool->arena.bytes + bytes <= ALWAYS_HELD_BYTES ||
                         tc_memory_can_hold(spool->context->memory, bytes);
    const tc_status status = is_held ? hold(spool, position, rows, err) : TC_OK;
    pthread_mutex_unlock(&spool->lock);
    return is_held ? status : spill(spool, position, rows, buffer, err);
}

tc_status tc_spool_append(tc_spool *spool, uint64_t position, const tc_batch *rows, tc_error *err)
{
    if (rows->rows == 0)
        return TC_OK;
    tc_memory *memory = spool->context->memory;
    tc_batch part = {.columns = tc_alloc(memory, rows->width, sizeof *part.columns, err)};
    if (!part.columns)
        return TC_ERR_MEMORY;
    const size_t row_bytes = TC_MAX(tc_batch_bytes(rows) / rows->rows, 1);
    const size_t step = TC_MIN(TC_MAX(spool->batch_bytes / row_bytes, 1), TC_BATCH_ROWS);

    tc_buffer buffer = {.memory = memory};
    tc_status status = TC_OK;
    for (size_t first = 0; first < rows->rows && status == TC_OK; first += part.rows) {
        tc_batch_slice(rows, first, TC_MIN(step, rows->rows - first), &part);
        size_t bytes = part.rows == rows->rows ? part.rows * row_bytes : tc_batch_bytes(&part);
        /* The long rows may all lie together. */
        while (part.rows > 1 && bytes > 2 * spool->batch_bytes) {
            tc_batch_slice(rows, first, TC_MAX(part.rows * spool->batch_bytes / bytes, 1), &part);
            bytes = tc_batch_bytes(&part);
        }
        status = store(spool, position, &part, bytes, &buffer, err);
    }
    tc_buffer_release(&buffer);
    tc_free(part.columns);
    return status;
}

static tc_status hold_view(tc_spool *spool, uint64_t position, const tc_batch *rows, tc_error *err)
{
    tc_batch view = {.columns = tc_arena_alloc(&spool->arena, rows->width, sizeof(tc_vector), err)};
    if (!view.columns)
        return TC_ERR_MEMORY;
    tc_batch_slice(rows, 0, rows->rows, &view);
    spool->has_views = true;
    return list_batch(spool, (tc_spool_batch){position, 0, view.columns, 0, rows->rows}, err);
}

tc_status tc_spool_append_view(tc_spool *spool, uint64_t position, const tc_batch *rows,
                               tc_error *err)
{
    pthread_mutex_lock(&spool->lock);
    const tc_status status = rows->rows > 0 ? hold_view(spool, position, rows, err) : TC_OK;
    pthread_mutex_unlock(&spool->lock);
    return status;
}

static int compare_batches(const void *left, const void *right)
{
    const tc_spool_batch *a = left, *b = right;
    if (a->position != b->position)
        return a->position < b->position ? -1 : 1;
    return TC_THREE_WAY(a->first, b->first);
}

void tc_spool_seal(tc_spool *spool)
{
    if (spool->count > 1)
        qsort(spool->batches, spool->count, sizeof *spool->batches, compare_batches);
    uint64_t first = 0;
    for (size_t i = 0; i < spool->count; i++) {
        spool->batches[i].first = first;
        first += spool->batches[i].rows;
    }
}

static tc_status append_taken(void *spool, unsigned lane, uint64_t position, const tc_batch *rows,
                              bool *enough, tc_error *err)
{
    (void)lane;
    *enough = false;
    return tc_spool_append(spool, position, rows, err);
}

tc_status tc_spool_collect(tc_context *context, tc_source *source, tc_spool **out, tc_error *err)
{
    TC_TRY(tc_spool_create(context, source->schema, out, err));
    const tc_status status =
        tc_source_drain(context, source, (tc_sink){append_taken, NULL, *out}, err);
    tc_spool_seal(*out);
    if (status != TC_OK) {
        tc_spool_destroy(*out);
        *out = NULL;
    }
    return status;
}

tc_status tc_spool_move(tc_spool *spool, tc_context *context, const tc_schema *schema,
                        tc_spool **out, tc_error *err)
{
    assert(!spool->has_views);
    TC_TRY(tc_spool_create(context, schema, out, err));
    const tc_spool empty = **out;
    **out = *spool;
    (*out)->context = context;
    (*out)->schema = schema;
    *spool = empty;
    return TC_OK;
}

size_t tc_spool_held_bytes(const tc_spool *spool)
{
    return spool->arena.bytes;
}

static tc_status evict_batch(tc_spool *spool, tc_spool_batch *batch, tc_buffer *bytes,
                             tc_error *err)
{
    const tc_batch rows = {
        .rows = batch->rows, .width = spool->schema->count, .columns = batch->columns};
    if (spool->file.fd < 0)
        TC_TRY(tc_file_open_temporary(spool->context->fs, &spool->file, err));
    TC_TRY(encode(&rows, bytes, err));
    TC_TRY(
        tc_file_write(&spool->file, (int64_t)spool->file_bytes, bytes->data, bytes->length, err));
    batch->columns = NULL;
    batch->offset = spool->file_bytes;
    spool->file_bytes += bytes->length;
    spool->context->counters.bytes_spilled += bytes->length;
    return TC_OK;
}

tc_status tc_spool_evict(tc_spool *spool, tc_error *err)
{
    tc_buffer bytes = {.memory = spool->context->memory};
    tc_status status = TC_OK;
    for (size_t i = 0; i < spool->count && status == TC_OK; i++)
        if (spool->batches[i].columns)
            status = evict_batch(spool, &spool->batches[i], &bytes, err);
    tc_buffer_release(&bytes);
    if (status == TC_OK)
        tc_arena_release(&spool->arena);
    return status;
}

tc_status tc_spool_of_batch(tc_context *context, const tc_schema *schema, const tc_batch *rows,
                            tc_spool **out, tc_error *err)
{
    tc_spool *spool;
    *out = NULL;
    TC_TRY(tc_spool_create(context, schema, &spool, err));
    const tc_status status = tc_spool_append(spool, 0, rows, err);
    if (status != TC_OK) {
        tc_spool_destroy(spool);
        return status;
    }
    tc_spool_seal(spool);
    *out = spool;
    return TC_OK;
}

const tc_schema *tc_spool_schema(const tc_spool *spool)
{
    return spool->schema;
}

uint64_t tc_spool_rows(const tc_spool *spool)
{
    return spool->rows;
}

uint64_t tc_spool_rows_through(const tc_spool *spool, uint64_t last)
{
    uint64_t rows = 0;
    for (size_t i = 0; i < spool->count; i++)
        rows += spool->batches[i].position <= last ? spool->batches[i].rows : 0;
    return rows;
}
