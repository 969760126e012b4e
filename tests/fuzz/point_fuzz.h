/* What every reader of points promises, checked over one pass. */
#pragma once
#include <assert.h>

#include "base/text/utf8.h"
#include "formats/point.h"
#include "fuzz.h"

#define BUDGET (64 << 20)

static void add_text(const tc_string *string, bool may_be_empty, tc_buffer *out)
{
    const char *text = tc_string_bytes(string);
    const size_t length = tc_string_length(string);
    const tc_string plain = tc_string_borrow(text, length);
    assert(tc_string_equal(string, &plain) && (length > 0 || may_be_empty));
    assert(tc_utf8_is_valid(text, length) && !memchr(text, 0, length));
    tc_buffer_add_quoted(out, text, length, '"');
}

static void print_names(const tc_agent_point *point, tc_buffer *out)
{
    tc_buffer_clear(out);
    add_text(&point->table, false, out);
    tc_buffer_printf(out, "%zu", point->tag_count);
    for (size_t i = 0; i < point->count; i++)
        add_text(&point->cells[i].name, false, out);
}

static void print_values(const tc_agent_point *point, tc_buffer *out)
{
    assert(point->count > point->tag_count);
    for (size_t i = 0; i < point->count; i++) {
        const tc_value *value = &point->cells[i].value;
        assert(i >= point->tag_count || value->type.id == TC_TYPE_STRING);
        if (value->type.id == TC_TYPE_STRING)
            add_text(&value->as.string, i >= point->tag_count, out);
        else
            tc_value_print(value, NULL, out);
    }
    tc_buffer_printf(out, "@%lld\n", point->has_time ? (long long)point->time : 0);
}

static bool are_same(const tc_buffer *a, const tc_buffer *b)
{
    return a->failed || b->failed ||
           (a->length == b->length && (a->length == 0 || !memcmp(a->data, b->data, a->length)));
}

/* Appends the points and the refusals. */
static void print_points(tc_point_reader *reader, tc_buffer *out)
{
    tc_buffer names[2] = {{.memory = out->memory}, {.memory = out->memory}};
    for (size_t i = 0;; i++) {
        const tc_agent_point *point;
        tc_error error;
        tc_buffer *own = &names[i % 2];
        const tc_status status = reader->next(reader, &point, &error);
        out->failed |= status == TC_ERR_MEMORY;
        if (status == TC_ERR_MEMORY || (status == TC_OK && !point))
            break;
        assert(i < reader->bytes && (status == TC_OK || status == TC_ERR_DATA));
        if (status != TC_OK) {
            tc_buffer_clear(own);
            tc_buffer_add(out, "refused\n");
            continue;
        }
        print_names(point, own);
        assert(!point->repeats_names || are_same(&names[0], &names[1]));
        tc_buffer_append(out, own->data, own->length);
        print_values(point, out);
    }
    tc_buffer_release(&names[0]);
    tc_buffer_release(&names[1]);
}
