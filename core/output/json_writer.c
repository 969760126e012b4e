/* JSON and JSON Lines: an object a row. What JSON has no number for, such as NaN, is a string. */
#include <math.h>
#include <utf8proc.h>

#include "data/batch/key_table.h"
#include "data/types/array.h"
#include "data/value.h"
#include "output/json.h"
#include "output/writer.h"

static void add_escape(unsigned char byte, tc_buffer *out)
{
    static const char *const short_forms[128] = {
        ['"'] = "\\\"", ['\\'] = "\\\\", ['\n'] = "\\n", ['\r'] = "\\r", ['\t'] = "\\t"};
    if (byte >= 0x80)
        tc_buffer_add(out, "\\ufffd");
    else if (short_forms[byte])
        tc_buffer_add(out, short_forms[byte]);
    else
        tc_buffer_printf(out, "\\u%04x", byte);
}

/* The bytes of the first character, or 0 if it must be escaped. */
static size_t literal_length(const unsigned char *text, size_t length)
{
    if (*text < 0x80)
        return *text >= ' ' && *text != '"' && *text != '\\' && *text != 0x7f;
    utf8proc_int32_t code;
    const utf8proc_ssize_t size = utf8proc_iterate(text, (utf8proc_ssize_t)length, &code);
    return size > 0 ? (size_t)size : 0;
}

void tc_json_add_string(const char *text, size_t length, tc_buffer *out)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t written = 0;
    tc_buffer_append(out, "\"", 1);
    for (size_t i = 0; i < length;) {
        const size_t size = literal_length(bytes + i, length - i);
        if (size == 0) {
            tc_buffer_append(out, text + written, i - written);
            add_escape(bytes[i], out);
            written = ++i;
        }
        i += size;
    }
    tc_buffer_append(out, text + written, length - written);
    tc_buffer_append(out, "\"", 1);
}

static bool is_bare(tc_type type, const void *value, bool is_portable)
{
    switch (type.id) {
    case TC_TYPE_REAL:
        return isfinite(*(const float *)value);
    case TC_TYPE_DOUBLE:
        return isfinite(*(const double *)value);
    default:
        if (is_portable &&
            (tc_type_of(type)->width > sizeof(int32_t) || type.id == TC_TYPE_DECIMAL32))
            return false;
        return type.id == TC_TYPE_BOOLEAN || type.id == TC_TYPE_JSONB || tc_type_is_number(type);
    }
}

static void add_cell(tc_type type, const void *value, const tc_zone *zone, bool is_portable,
                     tc_buffer *out);

static void add_array(tc_type type, const tc_string *cell, const tc_zone *zone, bool is_portable,
                      tc_buffer *out)
{
    const tc_array array = tc_array_open(type, cell);
    tc_buffer_add(out, "[");
    for (size_t i = 0; i < array.count; i++) {
        tc_value element;
        const bool has_value = tc_array_get(&array, i, &element.as);
        tc_buffer_add(out, i > 0 ? "," : "");
        add_cell(tc_element_type(type), has_value ? &element.as : NULL, zone, is_portable, out);
    }
    tc_buffer_add(out, "]");
}

static void add_cell(tc_type type, const void *value, const tc_zone *zone, bool is_portable,
                     tc_buffer *out)
{
    if (!value) {
        tc_buffer_add(out, "null");
    } else if (is_bare(type, value, is_portable)) {
        tc_type_print(type, value, zone, out);
    } else if (type.id == TC_TYPE_ARRAY) {
        add_array(type, value, zone, is_portable, out);
    } else {
        tc_spelling text;
        tc_spell(&text, type, value, zone, out->memory);
        tc_json_add_string(text.bytes, text.length, out);
        out->failed |= !tc_spelling_release(&text);
    }
}

static const void *value_at(const tc_vector *column, size_t row)
{
    return tc_vector_is_null(column, row) ? NULL : tc_vector_at(column, row);
}

void tc_json_add_portable(const tc_vector *column, size_t row, const tc_zone *zone, tc_buffer *out)
{
    add_cell(column->type, value_at(column, row), zone, true, out);
}

static tc_status note_name(tc_key_table *names, const char *name, bool *is_new, tc_error *err)
{
    tc_string string = tc_string_borrow(name, strlen(name));
    tc_vector column = {TC_TYPE(STRING), &string, NULL};
    const size_t known = tc_key_table_keys(names)->rows;
    uint32_t id = 0;
    TC_TRY(tc_key_table_add(names, &(tc_batch){1, 1, &column}, &id, err));
    *is_new = id == known;
    return TC_OK;
}

/* Readers keep only one member of a name, so a repeated name gains its column's number. */
static tc_status make_key(tc_printer *printer, tc_key_table *names, size_t column, bool is_unique,
                          const char **key, tc_error *err)
{
    tc_buffer name = {.memory = printer->arena.memory}, text = name;
    tc_buffer_add(&name, printer->schema->fields[column].name);
    tc_status status = tc_buffer_check(&name, err);
    while (status == TC_OK && !is_unique) {
        tc_buffer_printf(&name, "_%zu", column + 1);
        status = tc_buffer_check(&name, err);
        if (status == TC_OK)
            status = note_name(names, name.data, &is_unique, err);
    }
    if (status == TC_OK) {
        tc_buffer_add(&text, column ? "," : "");
        tc_json_add_string(name.data ? name.data : "", name.length, &text);
        tc_buffer_add(&text, ":");
        status = tc_buffer_check(&text, err);
    }
    if (status == TC_OK) {
        *key = tc_arena_string(&printer->arena, text.data, text.length, err);
        status = *key ? TC_OK : TC_ERR_MEMORY;
    }
    tc_buffer_release(&name);
    tc_buffer_release(&text);
    return status;
}

/* The printer's state is the text that comes before each column's value. */
static tc_status make_keys(tc_printer *printer, tc_context *context, const tc_rows *rows,
                           tc_buffer *out, tc_error *err)
{
    (void)out;
    const size_t width = rows->schema->count;
    const char **keys = tc_arena_alloc(&printer->arena, width, sizeof *keys, err);
    bool *is_first = keys ? tc_arena_alloc(&printer->arena, width, sizeof *is_first, err) : NULL;
    if (!is_first)
        return TC_ERR_MEMORY;
    printer->state = keys;

    const tc_field field = {"name", TC_TYPE(STRING)};
    const tc_schema schema = {1, &field};
    tc_key_table *names = NULL;
    tc_status status = tc_key_table_create(context->memory, &schema, &names, err);
    for (size_t i = 0; i < width && status == TC_OK; i++)
        status = note_name(names, rows->schema->fields[i].name, &is_first[i], err);
    for (size_t i = 0; i < width && status == TC_OK; i++)
        status = make_key(printer, names, i, is_first[i], &keys[i], err);
    tc_key_table_destroy(names);
    return status;
}

static void add_members(const tc_printer *printer, const tc_batch *batch, size_t row,
                        tc_buffer *out)
{
    const char *const *keys = printer->state;
    for (size_t i = 0; i < batch->width; i++) {
        tc_buffer_add(out, keys[i]);
        add_cell(batch->columns[i].type, value_at(&batch->columns[i], row), printer->zone, false,
                 out);
    }
}

static void add_line(const tc_printer *printer, const tc_batch *batch, size_t row, bool is_first,
                     tc_buffer *out)
{
    (void)is_first;
    tc_buffer_add(out, "{");
    add_members(printer, batch, row, out);
    tc_buffer_add(out, "}\n");
}

static void add_element(const tc_printer *printer, const tc_batch *batch, size_t row, bool is_first,
                        tc_buffer *out)
{
    tc_buffer_add(out, is_first ? "[\n{" : ",\n{");
    add_members(printer, batch, row, out);
    tc_buffer_add(out, "}");
}

static void end_array(const tc_printer *printer, uint64_t row_count, tc_buffer *out)
{
    (void)printer;
    tc_buffer_add(out, row_count ? "\n]\n" : "[]\n");
}

TC_WRITE_BY_ROW(write_elements, add_element)
TC_WRITE_BY_ROW(write_lines, add_line)

const tc_output_format tc_format_json = {
    "json", {"json"}, make_keys, write_elements, .end = end_array};
const tc_output_format tc_format_jsonl = {
    "jsonl", {"jsonl", "ndjson"}, make_keys, .write = write_lines};
