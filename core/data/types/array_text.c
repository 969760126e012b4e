/* Arrays as PostgreSQL spells them. */
#include <strings.h>

#include "base/text/ascii.h"
#include "data/types/array.h"
#include "data/value.h"

static bool is_null_word(const char *text, size_t length)
{
    return length == 4 && strncasecmp(text, "NULL", length) == 0;
}

typedef struct {
    tc_type type;
    const char *text, *at, *end;
    const tc_zone *zone;
    tc_buffer word, values, nulls;
    tc_arena parts; /* what the values borrow */
} reader;

/* Skips white space, and then `wanted` if it is next. */
static bool take(reader *self, char wanted)
{
    while (self->at < self->end && tc_ascii_is_space(*self->at))
        self->at++;
    if (self->at == self->end || *self->at != wanted)
        return false;
    self->at++;
    return true;
}

static tc_status refuse(const reader *self, const char *why, tc_error *err)
{
    const tc_status status =
        tc_fail_spelling(self->type, self->text, (size_t)(self->end - self->text), why, err);
    tc_error_hint(err, "write arrays as in '{1,2,NULL}' or '{a,\"b c\"}'");
    return status;
}

/* Leaves the element's text in `word`. It is bare if it had neither quotes nor backslashes. */
static tc_status read_word(reader *self, bool *is_bare, tc_error *err)
{
    const bool is_quoted = take(self, '"');
    size_t kept = 0;
    *is_bare = !is_quoted;
    tc_buffer_clear(&self->word);
    tc_buffer_add(&self->word, "");
    for (; self->at < self->end && *self->at != '"'; self->at++) {
        if (!is_quoted && (*self->at == ',' || *self->at == '}'))
            break;
        if (!is_quoted && *self->at == '{')
            return refuse(self, "arrays have only one dimension", err);
        const bool is_escaped = *self->at == '\\' && self->at + 1 < self->end;
        self->at += is_escaped;
        *is_bare &= !is_escaped;
        tc_buffer_append(&self->word, self->at, 1);
        if (is_quoted || is_escaped || !tc_ascii_is_space(*self->at))
            kept = self->word.length;
    }
    self->word.length = kept;
    TC_TRY(tc_buffer_check(&self->word, err));
    if (is_quoted && !take(self, '"'))
        return refuse(self, "a quote is not closed", err);
    return is_quoted || kept > 0 ? TC_OK : refuse(self, "an element is missing", err);
}

static tc_status read_element(reader *self, tc_error *err)
{
    const tc_type type = tc_element_type(self->type);
    bool is_bare;
    TC_TRY(read_word(self, &is_bare, err));
    tc_value value;
    memset(&value, 0, sizeof value);
    value.is_null = is_bare && is_null_word(self->word.data, self->word.length);
    if (!value.is_null)
        TC_TRY(tc_type_parse(type, self->word.data, self->word.length, self->zone, &self->parts,
                             &value.as, err));
    if (type.id == TC_TYPE_STRING)
        TC_TRY(tc_strings_keep(&value.as.string, 1, &self->parts, err));
    tc_buffer_append(&self->values, &value.as, tc_type_of(type)->width);
    tc_buffer_append(&self->nulls, &value.is_null, 1);
    TC_TRY(tc_buffer_check(&self->values, err));
    return tc_buffer_check(&self->nulls, err);
}

static tc_status read_elements(reader *self, tc_error *err)
{
    if (!take(self, '{'))
        return refuse(self, "it does not begin with {", err);
    if (!take(self, '}')) {
        do
            TC_TRY(read_element(self, err));
        while (take(self, ','));
        if (!take(self, '}'))
            return refuse(self, "a comma or the closing } is missing", err);
    }
    return self->at == self->end ? TC_OK : refuse(self, "text follows the closing }", err);
}

tc_status tc_array_read(tc_type type, const char *text, size_t length, const tc_zone *zone,
                        tc_arena *arena, tc_string *out, tc_error *err)
{
    const tc_buffer empty = {.memory = arena->memory};
    reader self = {
        type, text, text, text + length, zone, empty, empty, empty, {.memory = arena->memory}};
    tc_status status = read_elements(&self, err);
    const tc_vector elements = {tc_element_type(type), self.values.data,
                                (uint8_t *)self.nulls.data};
    if (status == TC_OK)
        status = tc_array_make(&elements, self.nulls.length, arena, out, err);
    tc_buffer_release(&self.word);
    tc_buffer_release(&self.values);
    tc_buffer_release(&self.nulls);
    tc_arena_release(&self.parts);
    return status;
}

static bool needs_quotes(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (tc_ascii_is_space(text[i]) || (text[i] && strchr("{},\"\\", text[i])))
            return true;
    return length == 0 || is_null_word(text, length);
}

/* Quotes the text from `start` on, where it lies. */
static void quote_end(tc_buffer *out, size_t start)
{
    size_t extra = 2;
    for (size_t i = start; i < out->length; i++)
        extra += out->data[i] == '"' || out->data[i] == '\\';
    char *to = tc_buffer_reserve(out, extra);
    if (!to)
        return;
    to += extra;
    *--to = '"';
    for (size_t i = out->length; i-- > start;) {
        const char character = *--to = out->data[i];
        if (character == '"' || character == '\\')
            *--to = '\\';
    }
    *--to = '"';
    tc_buffer_commit(out, extra);
}

/* An array spells a BOOLEAN with one letter. */
static void write_element(tc_type type, const tc_value *value, const tc_zone *zone, tc_buffer *out)
{
    const size_t start = out->length;
    if (type.id == TC_TYPE_BOOLEAN)
        tc_buffer_add(out, value->as.boolean ? "t" : "f");
    else
        tc_type_print(type, &value->as, zone, out);
    if (!out->failed && needs_quotes(out->data + start, out->length - start))
        quote_end(out, start);
}

void tc_array_write(tc_type type, const tc_string *cell, const tc_zone *zone, tc_buffer *out)
{
    const tc_array array = tc_array_open(type, cell);
    tc_buffer_add(out, "{");
    for (size_t i = 0; i < array.count; i++) {
        tc_value value;
        tc_buffer_add(out, i > 0 ? "," : "");
        if (tc_array_get(&array, i, &value.as))
            write_element(tc_element_type(type), &value, zone, out);
        else
            tc_buffer_add(out, "NULL");
    }
    tc_buffer_add(out, "}");
}
