#include "objects/http/transfer.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/os/clock.h"
#include "objects/http/curl.h"
#include "objects/http/digest.h"
#include "objects/http/signature.h"

#define CONNECT_SECONDS 10L
#define SILENT_SECONDS 30L
#define RECEIVE_BUFFER_BYTES (256L * 1024)
#define MAX_ANSWER_BYTES ((size_t)16 << 20)

typedef struct {
    const tc_context *context;
    const tc_account *account;
    const tc_s3_request *request;
    tc_s3_response *response;
    tc_curl curl;
    CURLcode result; /* the first failure */
    struct curl_slist *headers;
    tc_object_address address;
    tc_buffer scratch;
    size_t sent;
    tc_error failure; /* of a callback */
} transfer;

#define SET(self, option, value) \
    ((self)->result =            \
         (self)->result ? (self)->result : (self)->curl.set((self)->curl.handle, option, value))

static const char *header_value(const char *line, const char *name)
{
    const size_t length = strlen(name);
    return strncasecmp(line, name, length) == 0 ? line + length + strspn(line + length, " ") : NULL;
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *argument)
{
    tc_s3_response *response = ((transfer *)argument)->response;
    char line[256];
    snprintf(line, sizeof line, "%.*s", (int)(size * count), bytes);
    line[strcspn(line, "\r\n")] = '\0';
    const char *etag = header_value(line, "etag:"), *range = header_value(line, "content-range:");
    const char *region = header_value(line, "x-amz-bucket-region:");
    if (header_value(line, "HTTP/"))
        response->status = strtol(line + strcspn(line, " "), NULL, 10);
    if (etag)
        snprintf(response->etag.text, sizeof response->etag.text, "%.127s", etag);
    if (region)
        snprintf(response->region, sizeof response->region, "%.31s", region);
    if (range && strchr(range, '/')) {
        response->first = strtoull(range + strcspn(range, " "), NULL, 10);
        response->total = strtoull(strchr(range, '/') + 1, NULL, 10);
    }
    return size * count;
}

static size_t on_data(const char *bytes, size_t size, size_t count, void *argument)
{
    transfer *self = argument;
    tc_s3_response *response = self->response;
    const tc_s3_request *request = self->request;
    const size_t length = size * count;
    const bool is_content = request->into && response->status / 100 == 2;
    if (length > (is_content ? request->length - response->received
                             : MAX_ANSWER_BYTES - response->body.length)) {
        tc_error_set(&self->failure, TC_ERR_IO, "the store sent more than was asked for");
        return 0;
    }
    if (!is_content) {
        tc_buffer_append(&response->body, bytes, length);
        return tc_buffer_check(&response->body, &self->failure) == TC_OK ? length : 0;
    }
    memcpy((char *)request->into + response->received, bytes, length);
    response->received += length;
    return length;
}

static size_t on_room(char *room, size_t size, size_t count, void *argument)
{
    transfer *self = argument;
    const tc_s3_request *request = self->request;
    const size_t length = TC_MIN(size * count, request->length - self->sent);
    if (tc_file_read(request->from, request->offset + self->sent, room, length, &self->failure))
        return CURL_READFUNC_ABORT;
    self->sent += length;
    return length;
}

static int on_progress(void *argument, curl_off_t to_get, curl_off_t got, curl_off_t to_put,
                       curl_off_t put)
{
    transfer *self = argument;
    (void)to_get, (void)got, (void)to_put, (void)put;
    return tc_context_check(self->context, &self->failure) != TC_OK;
}

/* What was written to `scratch`, which is then free again. libcurl copies what it is given. */
static const char *composed(transfer *self)
{
    self->scratch.length = 0;
    return self->scratch.failed ? "" : self->scratch.data;
}

static void set_address(transfer *self)
{
    const tc_object_address *address = &self->address;
    tc_buffer_printf(&self->scratch, "%s://%s%s", address->scheme, address->host.data,
                     address->path.data);
    if (self->request->query)
        tc_buffer_printf(&self->scratch, "?%s", self->request->query);
    SET(self, CURLOPT_URL, composed(self));
    if (self->account->certificates)
        SET(self, CURLOPT_CAINFO, self->account->certificates);
}

/* The store refuses an upload that does not match its Content-MD5. Unlike the newer checksums,
 * every store knows that one. */
static tc_status make_headers(transfer *self, tc_error *err)
{
    static const char *const methods[] = {[TC_HTTP_GET] = "GET",
                                          [TC_HTTP_PUT] = "PUT",
                                          [TC_HTTP_POST] = "POST",
                                          [TC_HTTP_DELETE] = "DELETE"};
    const tc_s3_request *request = self->request;
    tc_signed_request facts = {methods[request->method], &self->address, .query = request->query};
    tc_content_md5 md5;
    if (request->from) {
        TC_TRY(tc_content_md5_of(self->context, request->from, request->offset, request->length,
                                 &md5, err));
        facts.content_md5 = md5.base64;
    } else {
        facts.body = request->text ? request->text : "";
    }
    /* When an upload begins, this becomes the type of the object. */
    if (request->method == TC_HTTP_POST)
        facts.content_type = request->text ? "application/xml" : "application/octet-stream";
    facts.time = tc_clock_wall();
    tc_buffer *lines = &self->scratch;
    TC_TRY(tc_sign_request(self->account, &facts, lines, err));
    for (size_t at = 0; at < lines->length; at += strlen(lines->data + at) + 1) {
        struct curl_slist *longer = self->curl.append(self->headers, lines->data + at);
        if (!longer)
            return tc_fail(err, TC_ERR_MEMORY, "out of memory");
        self->headers = longer;
    }
    tc_buffer_clear(lines);
    return TC_OK;
}

static void set_method(transfer *self)
{
    const tc_s3_request *request = self->request;
    if (request->into) {
        tc_buffer_printf(&self->scratch, "%" PRIu64 "-%" PRIu64, request->offset,
                         request->offset + request->length - 1);
        SET(self, CURLOPT_RANGE, composed(self));
    } else if (request->method == TC_HTTP_PUT) {
        SET(self, CURLOPT_UPLOAD, 1L);
        SET(self, CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->length);
        SET(self, CURLOPT_READFUNCTION, on_room);
        SET(self, CURLOPT_READDATA, self);
    } else if (request->method == TC_HTTP_POST) {
        SET(self, CURLOPT_POSTFIELDS, request->text ? request->text : "");
    } else if (request->method == TC_HTTP_DELETE) {
        SET(self, CURLOPT_CUSTOMREQUEST, "DELETE");
    }
}

static void set_conduct(transfer *self)
{
    SET(self, CURLOPT_USERAGENT, "tercet/" TERCET_VERSION);
    SET(self, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(self, CURLOPT_NOSIGNAL, 1L);
    SET(self, CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_BYTES);
    SET(self, CURLOPT_CONNECTTIMEOUT, CONNECT_SECONDS);
    SET(self, CURLOPT_LOW_SPEED_LIMIT, 1L);
    SET(self, CURLOPT_LOW_SPEED_TIME, SILENT_SECONDS);
    SET(self, CURLOPT_HEADERFUNCTION, on_header);
    SET(self, CURLOPT_HEADERDATA, self);
    SET(self, CURLOPT_WRITEFUNCTION, on_data);
    SET(self, CURLOPT_WRITEDATA, self);
    SET(self, CURLOPT_NOPROGRESS, 0L);
    SET(self, CURLOPT_XFERINFOFUNCTION, on_progress);
    SET(self, CURLOPT_XFERINFODATA, self);
    SET(self, CURLOPT_HTTPHEADER, self->headers);
}

static tc_status perform(transfer *self, bool *may_pass, tc_error *err)
{
    TC_TRY(tc_object_address_make(self->context->memory, self->account, self->request,
                                  &self->address, err));
    TC_TRY(make_headers(self, err));
    set_address(self);
    set_method(self);
    set_conduct(self);
    TC_TRY(tc_buffer_check(&self->scratch, err));
    const CURLcode result = self->result ? self->result : self->curl.perform(self->curl.handle);
    if (result == CURLE_OK)
        return TC_OK;
    if (self->failure.status != TC_OK) {
        *err = self->failure;
        return err->status;
    }
    *may_pass = !self->result && result != CURLE_PEER_FAILED_VERIFICATION &&
                result != CURLE_SSL_CACERT_BADFILE && result != CURLE_URL_MALFORMAT;
    /* libcurl's fuller message would name the host. */
    tc_error_set(err, TC_ERR_IO, "no whole answer from the store (%s)", self->curl.explain(result));
    tc_error_hint(err, "check the network, AWS_ENDPOINT_URL and, for a certificate of your own, "
                       "AWS_CA_BUNDLE");
    return TC_ERR_IO;
}

tc_status tc_transfer(const tc_context *context, const tc_account *account,
                      const tc_s3_request *request, tc_s3_response *response, bool *may_pass,
                      tc_error *err)
{
    transfer self = {.context = context,
                     .account = account,
                     .request = request,
                     .response = response,
                     .scratch.memory = context->memory};
    *may_pass = false;
    tc_buffer_clear(&response->body);
    *response = (tc_s3_response){.body = response->body};
    TC_TRY(tc_curl_take(&self.curl, err));
    const tc_status status = perform(&self, may_pass, err);
    tc_curl_give_back(&self.curl);
    self.curl.free_list(self.headers);
    tc_object_address_release(&self.address);
    tc_buffer_release(&self.scratch);
    return status;
}
