/* An object as a file to read. */
#include <pthread.h>
#include <xxhash.h>

#include "objects/http/request.h"

/* A request costs far more than its bytes, so short reads share one. The buffer grows while they
 * follow each other, forwards or backwards. */
#define LEAST_BUFFER_BYTES ((size_t)64 << 10)
#define MOST_BUFFER_BYTES ((size_t)8 << 20)
#define GROWTH 4
#define BUFFERS_IN_BUDGET 64

typedef struct {
    tc_remote remote;
    const tc_context *context;
    tc_object_name name;
    bool is_stamped;
    tc_file_stamp stamp;

    pthread_mutex_t lock;
    char *buffer;
    size_t capacity, buffered;
    uint64_t buffer_offset;
    uint64_t next; /* where the last request ended */
    size_t stride; /* and how long it was */
} reader;

static tc_status fail_changed(const reader *self, tc_error *err)
{
    tc_error_set(err, TC_ERR_IO, "%s changed while it was being read", self->name.location);
    tc_error_hint(err, "run the query again; workers must use the same store as the coordinator");
    return TC_ERR_IO;
}

static tc_status check_range(reader *self, const tc_s3_request *request,
                             const tc_s3_response *response, tc_error *err)
{
    const tc_file_stamp stamp = {
        response->status == 206 ? response->total : response->received,
        (int64_t)XXH3_64bits(response->etag.text, strlen(response->etag.text))};
    if (!self->is_stamped)
        self->stamp = stamp;
    self->is_stamped = true;
    if (stamp.size != self->stamp.size || stamp.modified_ns != self->stamp.modified_ns)
        return fail_changed(self, err);
    if (response->first != request->offset ||
        response->received != TC_MIN(request->length, stamp.size - request->offset))
        return tc_fail(err, TC_ERR_IO, "cannot read '%s': the store sent the wrong range",
                       self->name.location);
    return TC_OK;
}

static tc_status fetch(reader *self, uint64_t offset, void *bytes, size_t length, tc_error *err)
{
    const tc_s3_request request = {
        .name = &self->name, .offset = offset, .length = length, .into = bytes};
    tc_s3_response response = {.body.memory = self->context->memory};
    tc_status status = tc_s3_request_send(self->context, &request, &response, err);
    const bool is_past_end = response.status == 416;
    if (status == TC_OK)
        status = check_range(self, &request, &response, err);
    else if (self->is_stamped && (is_past_end || response.status == 404))
        status = fail_changed(self, err);
    else if (is_past_end) /* an empty object has no range at all */
        status = TC_OK;
    tc_buffer_release(&response.body);
    self->next = offset + length;
    self->stride = length;
    return status;
}

static tc_status fill(reader *self, uint64_t offset, size_t length, tc_error *err)
{
    self->buffered = 0;
    TC_TRY(tc_grow(self->context->memory, &self->buffer, &self->capacity, length, 1, err));
    TC_TRY(fetch(self, offset, self->buffer, length, err));
    self->buffer_offset = offset;
    self->buffered = TC_MIN(length, self->stamp.size - offset);
    return TC_OK;
}

typedef struct {
    uint64_t offset;
    size_t length;
} range;

/* What to ask for, to get the start of a read that the buffer lacks. */
static range choose_range(const reader *self, uint64_t offset, size_t length)
{
    const size_t affordable = TC_MIN(tc_memory_limit(self->context->memory) / BUFFERS_IN_BUDGET,
                                     tc_context_work_bytes(self->context));
    const size_t most = TC_MIN(MOST_BUFFER_BYTES, affordable);
    const size_t grown = TC_MAX(TC_MIN(GROWTH * self->stride, most), LEAST_BUFFER_BYTES);
    const uint64_t end = offset + length, last_begin = self->next - self->stride;
    if (offset < last_begin && end >= last_begin && length < grown)
        return (range){end - TC_MIN(grown, end), TC_MIN(grown, end)};
    return (range){offset, TC_MIN(offset == self->next ? grown : LEAST_BUFFER_BYTES,
                                  self->stamp.size - offset)};
}

static tc_status read_locked(reader *self, uint64_t offset, char *bytes, size_t length,
                             tc_error *err)
{
    if (offset > self->stamp.size || length > self->stamp.size - offset)
        return fail_changed(self, err);
    while (length > 0) {
        if (offset - self->buffer_offset >= self->buffered) {
            const range wanted = choose_range(self, offset, length);
            if (length >= wanted.length)
                return fetch(self, offset, bytes, length, err);
            TC_TRY(fill(self, wanted.offset, wanted.length, err));
        }
        const size_t at = offset - self->buffer_offset, part = TC_MIN(length, self->buffered - at);
        memcpy(bytes, self->buffer + at, part);
        bytes += part;
        offset += part;
        length -= part;
    }
    return TC_OK;
}

static tc_status read_object(tc_remote *remote, uint64_t offset, void *bytes, size_t length,
                             tc_error *err)
{
    reader *self = (reader *)remote;
    pthread_mutex_lock(&self->lock);
    const tc_status status = read_locked(self, offset, bytes, length, err);
    pthread_mutex_unlock(&self->lock);
    return status;
}

static void close_object(tc_remote *remote)
{
    reader *self = (reader *)remote;
    pthread_mutex_destroy(&self->lock);
    tc_free(self->buffer);
    tc_free(self);
}

tc_status tc_location_open(const tc_context *context, const char *location,
                           const tc_file_stamp *known, tc_file *out, tc_error *err)
{
    if (!tc_location_is_object(location))
        return tc_file_open(context->fs, location, out, err);
    *out = (tc_file){.fs = context->fs, .fd = -1, .name = location, .is_regular = true};
    tc_object_name name;
    TC_TRY(tc_object_name_parse(context->fs, location, &name, err));
    reader *self = tc_alloc(context->memory, 1, sizeof *self, err);
    if (!self)
        return TC_ERR_MEMORY;
    *self = (reader){.remote = {.read = read_object, .close = close_object},
                     .context = context,
                     .name = name,
                     .is_stamped = known != NULL,
                     .stamp = known ? *known : (tc_file_stamp){0},
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    const tc_status status = known ? TC_OK : fill(self, 0, LEAST_BUFFER_BYTES, err);
    out->remote = &self->remote;
    out->stamp = self->stamp;
    if (status != TC_OK)
        tc_file_close(out);
    return status;
}
