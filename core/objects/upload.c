/* Writing an object atomically: a temporary file is uploaded, and the store shows nothing of it
 * until the last request. */
#include <sys/stat.h>

#include "base/os/clock.h"
#include "base/os/roots.h"
#include "base/parallel.h"
#include "objects/http/request.h"
#include "objects/http/xml.h"

#define PART_BYTES ((uint64_t)16 << 20)
#define MAX_PARTS 10000
#define CONNECTIONS 8
#define ABANDON_NANOS INT64_C(3000000000)

typedef struct {
    tc_remote remote;
    tc_context context;
    tc_object_name name;
} destination;

typedef struct {
    const tc_context *context;
    const tc_object_name *name;
    const tc_file *pending;
    uint64_t size, part_bytes;
    size_t part_count;
    atomic_size_t next_part;
    tc_etag *etags;
    tc_buffer id_query, text;
    tc_s3_response response;
} upload;

static tc_status begin(upload *self, tc_error *err)
{
    const tc_s3_request request = {
        .method = TC_HTTP_POST, .name = self->name, .query = "uploads=", .last_tag = "</UploadId>"};
    TC_TRY(tc_s3_request_send(self->context, &request, &self->response, err));
    tc_xml_find(self->response.body.data, "UploadId", &self->text);
    TC_TRY(tc_buffer_check(&self->text, err));
    tc_buffer_add(&self->id_query, "uploadId=");
    tc_url_escape(&self->id_query, self->text.data, self->text.length, false);
    return tc_buffer_check(&self->id_query, err);
}

static tc_status send_part(upload *self, size_t part, tc_error *err)
{
    tc_buffer query = {.memory = self->context->memory};
    tc_s3_response response = {.body.memory = self->context->memory};
    tc_buffer_printf(&query, "partNumber=%zu&%s", part + 1, self->id_query.data);
    const uint64_t offset = part * self->part_bytes;
    const tc_s3_request request = {.method = TC_HTTP_PUT,
                                   .name = self->name,
                                   .query = query.data,
                                   .offset = offset,
                                   .length = TC_MIN(self->part_bytes, self->size - offset),
                                   .from = self->pending};
    tc_status status = tc_buffer_check(&query, err);
    if (status == TC_OK)
        status = tc_s3_request_send(self->context, &request, &response, err);
    self->etags[part] = response.etag;
    tc_buffer_release(&response.body);
    tc_buffer_release(&query);
    return status;
}

static tc_status send_parts(void *argument, unsigned lane, tc_error *err)
{
    upload *self = argument;
    (void)lane;
    for (size_t part; (part = self->next_part++) < self->part_count;)
        if (send_part(self, part, err) != TC_OK) {
            self->next_part = self->part_count;
            return err->status;
        }
    return TC_OK;
}

static tc_status complete(upload *self, tc_error *err)
{
    tc_buffer *list = &self->text;
    tc_buffer_clear(list);
    tc_buffer_add(list, "<CompleteMultipartUpload>");
    for (size_t i = 0; i < self->part_count; i++)
        tc_buffer_printf(list, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", i + 1,
                         self->etags[i].text);
    tc_buffer_add(list, "</CompleteMultipartUpload>");
    TC_TRY(tc_buffer_check(list, err));
    const tc_s3_request request = {.method = TC_HTTP_POST,
                                   .name = self->name,
                                   .query = self->id_query.data,
                                   .text = list->data,
                                   .last_tag = "</CompleteMultipartUploadResult>"};
    return tc_s3_request_send(self->context, &request, &self->response, err);
}

/* The store would keep the parts, and charge for them. This runs even after an interrupt. */
static void abandon(upload *self)
{
    const tc_context briefly = {.memory = self->context->memory,
                                .deadline = tc_clock_steady() + ABANDON_NANOS};
    const tc_s3_request request = {
        .method = TC_HTTP_DELETE, .name = self->name, .query = self->id_query.data};
    tc_error ignored;
    (void)!tc_s3_request_send(&briefly, &request, &self->response, &ignored);
}

static tc_status send_in_parts(upload *self, tc_error *err)
{
    tc_memory *memory = self->context->memory;
    self->part_bytes = TC_MAX(PART_BYTES, self->size / MAX_PARTS + 1);
    self->part_count = (self->size - 1) / self->part_bytes + 1;
    if (!(self->etags = tc_alloc(memory, self->part_count, sizeof *self->etags, err)))
        return TC_ERR_MEMORY;
    TC_TRY(begin(self, err));
    const unsigned lanes = (unsigned)TC_MIN(self->part_count, CONNECTIONS);
    tc_status status = tc_parallel(memory, lanes, send_parts, self, err);
    if (status == TC_OK)
        status = complete(self, err);
    if (status != TC_OK)
        abandon(self);
    return status;
}

static tc_status publish(const tc_file *pending, tc_error *err)
{
    const destination *to = (const destination *)pending->remote;
    struct stat facts;
    if (fstat(pending->fd, &facts) != 0)
        return tc_fail_errno(err, "cannot write '%s'", to->name.location);
    const tc_buffer empty = {.memory = to->context.memory};
    upload self = {.context = &to->context,
                   .name = &to->name,
                   .pending = pending,
                   .size = (uint64_t)facts.st_size,
                   .id_query = empty,
                   .text = empty,
                   .response.body = empty};
    const tc_s3_request whole = {
        .method = TC_HTTP_PUT, .name = self.name, .length = self.size, .from = pending};
    const tc_status status = self.size > PART_BYTES
                                 ? send_in_parts(&self, err)
                                 : tc_s3_request_send(self.context, &whole, &self.response, err);
    tc_free(self.etags);
    tc_buffer_release(&self.id_query);
    tc_buffer_release(&self.text);
    tc_buffer_release(&self.response.body);
    return status;
}

static void close_atomic(tc_remote *remote)
{
    tc_free(remote);
}

tc_status tc_location_open_atomic(const tc_context *context, const char *location, tc_file *out,
                                  tc_error *err)
{
    *out = TC_FILE_CLOSED;
    if (!tc_location_is_object(location)) {
        TC_TRY(tc_roots_check_path(context->fs, location, err));
        return tc_file_open_atomic(context->fs, location, out, err);
    }
    tc_object_name name;
    TC_TRY(tc_object_name_parse(context->fs, location, &name, err));
    TC_TRY(tc_file_open_temporary(context->fs, out, err));
    destination *to = tc_alloc(context->memory, 1, sizeof *to, err);
    if (!to) {
        tc_file_close(out);
        return TC_ERR_MEMORY;
    }
    *to =
        (destination){{.publish = publish, .close = close_atomic}, tc_context_apart(context), name};
    out->remote = &to->remote;
    return TC_OK;
}
