/* The objects that match a pattern. */
#include <fnmatch.h>
#include <stdlib.h>
#include <xxhash.h>

#include "base/text/ascii.h"
#include "base/text/utf8_locale.h"
#include "objects/http/request.h"
#include "objects/http/xml.h"

typedef struct {
    const tc_context *context;
    tc_object_name name;
    tc_arena *arena;
    tc_buffer pattern, query, token, key;
    tc_s3_response response;
    const char **found;
    size_t count, capacity;
    bool has_namesake; /* a key that is the pattern itself */
} listing;

/* fnmatch has no {a,b}, but has @(a|b). */
static void translate_braces(const char *pattern, tc_buffer *out)
{
    size_t depth = 0;
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && at[1]) {
            tc_buffer_append(out, at++, 2);
        } else if (*at == '{' && strchr(at, '}')) {
            tc_buffer_add(out, "@(");
            depth++;
        } else if (depth > 0 && (*at == ',' || *at == '}')) {
            tc_buffer_add(out, *at == ',' ? "|" : ")");
            depth -= *at == '}';
        } else {
            tc_buffer_printf(out, "%s%c", strchr("()|", *at) ? "\\" : "", *at);
        }
    }
}

static void unescape(tc_buffer *text)
{
    char *to = text->data;
    for (const char *at = text->data; *at; at++) {
        const int byte = *at == '%' ? tc_hex_byte(at + 1) : -1;
        if (byte >= 0) {
            *to++ = (char)byte;
            at += 2;
        } else {
            *to++ = (char)(*at == '+' ? ' ' : *at);
        }
    }
    *to = '\0';
    text->length = strlen(text->data);
}

static bool matches(const char *pattern, const char *key)
{
    const locale_t previous = tc_use_utf8_locale(); /* in which ? is a character, not a byte */
    const int result = fnmatch(pattern, key, FNM_PATHNAME | FNM_PERIOD | FNM_EXTMATCH);
    uselocale(previous);
    return result == 0;
}

static tc_status consider_key(listing *self, tc_error *err)
{
    const tc_buffer *key = &self->key;
    self->has_namesake |= strcmp(key->data, self->name.key) == 0;
    if (key->length == 0 || key->data[key->length - 1] == '/' ||
        !matches(self->pattern.data, key->data))
        return TC_OK;
    TC_TRY(tc_grow(self->context->memory, &self->found, &self->capacity, self->count + 1,
                   sizeof *self->found, err));
    const size_t start = (size_t)(self->name.key - self->name.location);
    char *location = tc_arena_take(self->arena, start + key->length + 1, 1, err);
    if (!location)
        return TC_ERR_MEMORY;
    memcpy(location, self->name.location, start);
    memcpy(location + start, key->data, key->length + 1);
    self->found[self->count++] = location;
    return TC_OK;
}

static tc_status read_page(listing *self, tc_error *err)
{
    const char *key = self->name.key;
    const size_t fixed = strcspn(key, "*?[{\\");
    tc_buffer *query = &self->query;
    tc_buffer_clear(query);
    if (self->token.length > 0) {
        tc_buffer_add(query, "continuation-token=");
        tc_url_escape(query, self->token.data, self->token.length, false);
        tc_buffer_add(query, "&");
    }
    if (!strchr(key + fixed, '/'))
        tc_buffer_add(query, "delimiter=%2F&");
    tc_buffer_add(query, "encoding-type=url&list-type=2&prefix=");
    tc_url_escape(query, key, fixed, false);
    TC_TRY(tc_buffer_check(query, err));
    const tc_s3_request request = {.name = &self->name,
                                   .is_for_bucket = true,
                                   .query = query->data,
                                   .last_tag = "</ListBucketResult>"};
    TC_TRY(tc_s3_request_send(self->context, &request, &self->response, err));

    const char *at = self->response.body.data;
    const bool is_escaped = strstr(at, "<EncodingType>url<") != NULL;
    while ((at = tc_xml_find(at, "Key", &self->key))) {
        TC_TRY(tc_buffer_check(&self->key, err));
        if (is_escaped)
            unescape(&self->key);
        TC_TRY(consider_key(self, err));
    }
    return tc_buffer_check(&self->key, err);
}

static tc_status read_pages(listing *self, tc_error *err)
{
    translate_braces(self->name.key, &self->pattern);
    TC_TRY(tc_buffer_check(&self->pattern, err));
    /* Pages that go round in a circle come back to the token of page 1, 2, 4 or 8 and so on. */
    uint64_t landmark = 0;
    for (uint64_t page = 1;; page++) {
        TC_TRY(read_page(self, err));
        if (!strstr(self->response.body.data, "<IsTruncated>true<"))
            return TC_OK;
        tc_xml_find(self->response.body.data, "NextContinuationToken", &self->token);
        TC_TRY(tc_buffer_check(&self->token, err));
        const uint64_t hash = XXH3_64bits(self->token.data, self->token.length);
        if (self->token.length == 0 || hash == landmark)
            return tc_fail(err, TC_ERR_IO, "cannot list '%s': the store's pages lead to no end",
                           self->name.location);
        if ((page & (page - 1)) == 0)
            landmark = hash;
    }
}

static int compare_locations(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* In order, and without those that two pages both had. */
static tc_status keep_found(listing *self, const char ***locations, size_t *count, tc_error *err)
{
    const char **kept = tc_arena_alloc(self->arena, self->count + 1, sizeof *kept, err);
    if (!(*locations = kept))
        return TC_ERR_MEMORY;
    if (self->has_namesake) {
        const char *location = self->name.location;
        kept[(*count)++] = tc_arena_string(self->arena, location, strlen(location), err);
        return kept[0] ? TC_OK : TC_ERR_MEMORY;
    }
    if (self->count > 1)
        qsort(self->found, self->count, sizeof *self->found, compare_locations);
    for (size_t i = 0; i < self->count; i++)
        if (i == 0 || strcmp(self->found[i], self->found[i - 1]) != 0)
            kept[(*count)++] = self->found[i];
    return TC_OK;
}

tc_status tc_location_glob(const tc_context *context, const char *pattern, tc_arena *arena,
                           const char ***locations, size_t *count, tc_error *err)
{
    /* Elsewhere it means folders at any depth. Taken as one star, it would miss files silently. */
    if (strstr(pattern, "**")) {
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                        "** is not supported in %s", pattern);
        tc_error_hint(err, "write a * for each level of folders, as in 'logs/{*,*/*}.csv'");
        return TC_ERR_QUERY;
    }
    if (!tc_location_is_object(pattern))
        return tc_file_glob(context->fs, pattern, arena, locations, count, err);
    const tc_buffer empty = {.memory = context->memory};
    listing self = {.context = context,
                    .arena = arena,
                    .pattern = empty,
                    .query = empty,
                    .token = empty,
                    .key = empty,
                    .response.body = empty,
                    .has_namesake = !strpbrk(pattern, "*?[{")};
    *count = 0;
    TC_TRY(tc_object_name_parse(context->fs, pattern, &self.name, err));
    tc_status status = self.has_namesake ? TC_OK : read_pages(&self, err);
    if (status == TC_OK)
        status = keep_found(&self, locations, count, err);
    tc_buffer *texts[] = {&self.pattern, &self.query, &self.token, &self.key, &self.response.body};
    for (size_t i = 0; i < TC_COUNT(texts); i++)
        tc_buffer_release(texts[i]);
    tc_free(self.found);
    return status;
}
