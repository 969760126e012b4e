/* JSON text to JSONB. The tokens are checked, and then written out in the order of the keys. */
#include <stdlib.h>

#include "data/json/grammar.h"
#include "data/numeric/decimal.h"
#include "data/types/jsonb.h"

/* Bounds how much a number grows when it is written out. */
#define MOST_PLACES 1000

typedef struct {
    const char *text, *end;
    tc_buffer copy; /* whose strings are unescaped in place */
    tc_json_tokens tokens;
    uint32_t *ends; /* for each token that begins a value, the token after that value */
    tc_buffer out;
} reader;

static tc_status refuse(const reader *self, const char *why, tc_error *err)
{
    return tc_fail_spelling(TC_TYPE(JSONB), self->text, (size_t)(self->end - self->text), why, err);
}

static tc_status write_number(reader *self, uint32_t token, tc_error *err)
{
    tc_numeral numeral;
    const uint32_t start = self->tokens.starts[token];
    if (!tc_numeral_read(self->text + start, tc_json_token_end(&self->tokens, token) - start,
                         &numeral) ||
        numeral.whole_digits > MOST_PLACES || numeral.scale > MOST_PLACES)
        return refuse(self, "a number has more than 1000 digits before or after its point", err);
    char text[2 * MOST_PLACES + 3];
    size_t length = 0;
    if (numeral.is_negative && numeral.digits < numeral.end)
        text[length++] = '-';
    for (int64_t place = TC_MAX(numeral.whole_digits, 1); place > -numeral.scale; place--) {
        if (place == 0)
            text[length++] = '.';
        text[length++] =
            (char)('0' + (place > numeral.whole_digits ? 0 : tc_numeral_take(&numeral)));
    }
    tc_buffer_append(&self->out, text, length);
    return TC_OK;
}

void tc_jsonb_add_string(const char *text, size_t length, tc_buffer *out)
{
    static const char letters[UINT8_MAX + 1] = {
        ['\b'] = 'b', ['\f'] = 'f', ['\n'] = 'n', ['\r'] = 'r',
        ['\t'] = 't', ['"'] = '"',  ['\\'] = '\\'};
    size_t written = 0;
    tc_buffer_add(out, "\"");
    for (size_t i = 0; i < length; i++) {
        const uint8_t byte = (uint8_t)text[i];
        if (byte >= ' ' && !letters[byte])
            continue;
        tc_buffer_append(out, text + written, i - written);
        written = i + 1;
        if (letters[byte])
            tc_buffer_printf(out, "\\%c", letters[byte]);
        else
            tc_buffer_printf(out, "\\u%04x", byte);
    }
    tc_buffer_append(out, text + written, length - written);
    tc_buffer_add(out, "\"");
}

typedef struct {
    const char *key;
    size_t length;
    uint32_t value;
} member;

static int compare_keys(const member *a, const member *b)
{
    return a->length == b->length  ? memcmp(a->key, b->key, a->length)
           : a->length < b->length ? -1
                                   : 1;
}

static int compare_members(const void *left, const void *right)
{
    const member *a = left, *b = right;
    const int order = compare_keys(a, b);
    return order != 0 ? order : (a->value > b->value) - (a->value < b->value);
}

/* Once for each string. */
static tc_status unescape(reader *self, uint32_t token, const char **text, size_t *length,
                          tc_error *err)
{
    const uint32_t start = self->tokens.starts[token] + 1;
    char *inside = self->copy.data + start;
    *text = inside;
    *length = tc_json_token_end(&self->tokens, token) - 1 - start;
    if (!self->tokens.has_escapes)
        return TC_OK;
    *length = tc_json_unescape(inside, *length, TC_JSON_ESCAPE_NOTHING, inside);
    return memchr(inside, 0, *length) ? refuse(self, "text cannot hold \\u0000", err) : TC_OK;
}

static tc_status write_value(reader *self, uint32_t token, tc_error *err);

/* Of members with the same key, the last one counts. */
static tc_status write_members(reader *self, uint32_t object, member *members, size_t count,
                               tc_error *err)
{
    for (uint32_t i = 0, key = object + 1; i < count; i++, key = self->ends[key + 2] + 1) {
        members[i].value = key + 2;
        TC_TRY(unescape(self, key, &members[i].key, &members[i].length, err));
    }
    qsort(members, count, sizeof *members, compare_members);
    tc_buffer_add(&self->out, "{");
    for (size_t i = 0; i < count; i++) {
        if (i + 1 < count && compare_keys(&members[i], &members[i + 1]) == 0)
            continue;
        tc_jsonb_add_string(members[i].key, members[i].length, &self->out);
        tc_buffer_add(&self->out, ": ");
        TC_TRY(write_value(self, members[i].value, err));
        tc_buffer_add(&self->out, i + 1 < count ? ", " : "");
    }
    tc_buffer_add(&self->out, "}");
    return TC_OK;
}

static tc_status write_object(reader *self, uint32_t object, tc_error *err)
{
    size_t count = 0;
    for (uint32_t key = object + 1; key + 1 < self->ends[object]; key = self->ends[key + 2] + 1)
        count++;
    member *members = tc_alloc(self->out.memory, count, sizeof *members, err);
    const tc_status status =
        members ? write_members(self, object, members, count, err) : TC_ERR_MEMORY;
    tc_free(members);
    return status;
}

static tc_status write_array(reader *self, uint32_t array, tc_error *err)
{
    tc_buffer_add(&self->out, "[");
    for (uint32_t at = array + 1; at + 1 < self->ends[array]; at = self->ends[at] + 1) {
        tc_buffer_add(&self->out, at > array + 1 ? ", " : "");
        TC_TRY(write_value(self, at, err));
    }
    tc_buffer_add(&self->out, "]");
    return TC_OK;
}

/* The check has limited the depth. */
static tc_status write_value(reader *self, uint32_t token, tc_error *err)
{
    const char sign = tc_json_sign(&self->tokens, token);
    const char *text;
    size_t length;
    switch (sign) {
    case '{':
        return write_object(self, token, err);
    case '[':
        return write_array(self, token, err);
    case '"':
        TC_TRY(unescape(self, token, &text, &length, err));
        tc_jsonb_add_string(text, length, &self->out);
        return TC_OK;
    case 'n':
    case 't':
    case 'f':
        tc_buffer_add(&self->out, sign == 'n' ? "null" : sign == 't' ? "true" : "false");
        return TC_OK;
    default:
        return write_number(self, token, err);
    }
}

/* While a bracket is open, its entry holds the one around it. */
static void find_ends(const tc_json_tokens *tokens, uint32_t *ends)
{
    for (uint32_t token = 0, open = 0; token < tokens->count; token++) {
        const char sign = tc_json_sign(tokens, token);
        ends[token] = token + 1;
        if (sign == '{' || sign == '[') {
            ends[token] = open;
            open = token;
        } else if (sign == '}' || sign == ']') {
            const uint32_t outer = ends[open];
            ends[open] = token + 1;
            open = outer;
        }
    }
}

static tc_status check(reader *self, tc_error *err)
{
    TC_TRY(tc_json_tokenize(&self->tokens, self->copy.data, self->copy.length, err));
    tc_json_walk walk = {.tokens = &self->tokens, .flaw = "text follows the value"};
    return tc_json_skip_value(&walk) && walk.at == self->tokens.count ? TC_OK
                                                                      : tc_json_fail(&walk, err);
}

static tc_status normalize(reader *self, tc_error *err)
{
    /* The blank gives even an empty text its NUL. */
    tc_buffer_append(&self->copy, self->text, (size_t)(self->end - self->text));
    tc_buffer_add(&self->copy, " ");
    TC_TRY(tc_buffer_check(&self->copy, err));
    const tc_status status = check(self, err);
    if (status == TC_ERR_DATA) {
        const tc_error cause = *err;
        return refuse(self, cause.message, err);
    }
    TC_TRY(status);
    if (!(self->ends = tc_alloc(self->out.memory, self->tokens.count, sizeof *self->ends, err)))
        return TC_ERR_MEMORY;
    find_ends(&self->tokens, self->ends);
    TC_TRY(write_value(self, 0, err));
    return tc_buffer_check(&self->out, err);
}

tc_status tc_jsonb_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, tc_string *out, tc_error *err)
{
    (void)zone;
    reader self = {text, text + length, .copy.memory = arena->memory,
                   .tokens.memory = arena->memory, .out.memory = arena->memory};
    tc_status status = normalize(&self, err);
    if (status == TC_OK)
        status = tc_type_keep(type, &self.out, arena, out, err);
    tc_buffer_release(&self.copy);
    tc_json_tokens_release(&self.tokens);
    tc_free(self.ends);
    tc_buffer_release(&self.out);
    return status;
}
