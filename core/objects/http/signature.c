#include "objects/http/signature.h"

#include <stdio.h>
#include <time.h>

#include "objects/http/digest.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

typedef struct {
    char text[2 * sizeof(tc_sha256) + 1];
} hex_digest;

typedef struct {
    const char *name, *value; /* left out if the value is NULL */
} header;

typedef struct {
    const tc_account *account;
    const tc_signed_request *request;
    char day[sizeof "20130524"], time[sizeof "20130524T000000Z"];
    hex_digest payload;
    tc_buffer names, scope, scratch;
} signing;

static hex_digest to_hex(const tc_sha256 *digest)
{
    hex_digest hex;
    for (size_t i = 0; i < sizeof digest->bytes; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", digest->bytes[i]);
    return hex;
}

static void add_header(tc_buffer *headers, header line)
{
    if (line.value)
        tc_buffer_printf(headers, "%s: %s%c", line.name, line.value, '\0');
}

static tc_status hash_canonical_request(signing *self, const header *lines, size_t count,
                                        tc_sha256 *out, tc_error *err)
{
    const tc_signed_request *request = self->request;
    tc_buffer *text = &self->scratch;
    tc_buffer_printf(text, "%s\n%s\n%s\n", request->method, request->address->path.data,
                     request->query ? request->query : "");
    for (const header *line = lines; line < lines + count; line++)
        if (line->value) {
            tc_buffer_printf(text, "%s:%s\n", line->name, line->value);
            tc_buffer_printf(&self->names, "%s%s", self->names.length > 0 ? ";" : "", line->name);
        }
    TC_TRY(tc_buffer_check(&self->names, err));
    tc_buffer_printf(text, "\n%s\n%s", self->names.data, self->payload.text);
    TC_TRY(tc_buffer_check(text, err));
    return tc_sha256_of(text->data, out, err);
}

static tc_status derive_key(signing *self, tc_sha256 *key, tc_error *err)
{
    const char *const steps[] = {self->account->region, "s3", "aws4_request"};
    tc_buffer_clear(&self->scratch);
    tc_buffer_printf(&self->scratch, "AWS4%s", self->account->secret);
    TC_TRY(tc_buffer_check(&self->scratch, err));
    TC_TRY(tc_hmac_sha256(self->scratch.data, self->scratch.length, self->day, key, err));
    tc_buffer_add(&self->scope, self->day);
    for (size_t i = 0; i < TC_COUNT(steps); i++) {
        tc_buffer_printf(&self->scope, "/%s", steps[i]);
        TC_TRY(tc_hmac_sha256(key->bytes, sizeof key->bytes, steps[i], key, err));
    }
    return tc_buffer_check(&self->scope, err);
}

static tc_status authorize(signing *self, const header *lines, size_t count, tc_buffer *headers,
                           tc_error *err)
{
    tc_sha256 hash, key, signature;
    TC_TRY(hash_canonical_request(self, lines, count, &hash, err));
    TC_TRY(derive_key(self, &key, err));
    const hex_digest request = to_hex(&hash);
    tc_buffer_clear(&self->scratch);
    tc_buffer_printf(&self->scratch, ALGORITHM "\n%s\n%s\n%s", self->time, self->scope.data,
                     request.text);
    TC_TRY(tc_buffer_check(&self->scratch, err));
    TC_TRY(tc_hmac_sha256(key.bytes, sizeof key.bytes, self->scratch.data, &signature, err));
    const hex_digest hex = to_hex(&signature);
    tc_buffer_printf(
        headers, "authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s%c",
        self->account->key_id, self->scope.data, self->names.data, hex.text, '\0');
    return TC_OK;
}

tc_status tc_sign_request(const tc_account *account, const tc_signed_request *request,
                          tc_buffer *headers, tc_error *err)
{
    const tc_buffer empty = {.memory = headers->memory};
    const bool has_key = account->key_id != NULL;
    signing self = {account,        request,        .payload = {"UNSIGNED-PAYLOAD"},
                    .names = empty, .scope = empty, .scratch = empty};
    struct tm utc;
    gmtime_r(&(time_t){request->time / 1000000}, &utc);
    strftime(self.day, sizeof self.day, "%Y%m%d", &utc);
    strftime(self.time, sizeof self.time, "%Y%m%dT%H%M%SZ", &utc);
    if (has_key && request->body) {
        tc_sha256 hash;
        TC_TRY(tc_sha256_of(request->body, &hash, err));
        self.payload = to_hex(&hash);
    }
    /* The canonical form wants them in this order, by name. */
    const header lines[] = {{"content-md5", request->content_md5},
                            {"content-type", request->content_type},
                            {"host", request->address->host.data},
                            {"x-amz-content-sha256", has_key ? self.payload.text : NULL},
                            {"x-amz-date", has_key ? self.time : NULL},
                            {"x-amz-security-token", has_key ? account->token : NULL}};
    for (size_t i = 0; i < TC_COUNT(lines); i++)
        add_header(headers, lines[i]);
    const tc_status status =
        has_key ? authorize(&self, lines, TC_COUNT(lines), headers, err) : TC_OK;
    tc_buffer_release(&self.names);
    tc_buffer_release(&self.scope);
    tc_buffer_release(&self.scratch);
    return status == TC_OK ? tc_buffer_check(headers, err) : status;
}
