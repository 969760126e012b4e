/* RFC 4180 with LF line ends. NULL is an empty cell, and the empty string is "". */
#include "output/writer.h"

/* Spaces at either end are quoted because readers trim them. */
static bool needs_quotes(const char *text, size_t length)
{
    static const bool special[256] = {
        [','] = true, ['"'] = true, ['\n'] = true, ['\r'] = true, ['\t'] = true};
    if (length == 0 || text[0] == ' ' || text[length - 1] == ' ')
        return true;
    bool found = false;
    for (size_t i = 0; i < length; i++)
        found |= special[(unsigned char)text[i]];
    return found;
}

/* Some spreadsheets look past white space for the sign. */
static bool looks_like_formula(const char *text, size_t length)
{
    size_t i = 0;
    while (i < length && (unsigned char)text[i] <= ' ')
        i++;
    return i < length && strchr("=+-@", text[i]);
}

/* Always quoted, so that a spreadsheet which splits at semicolons finds no formula after one. */
static void add_guarded(const char *text, size_t length, tc_buffer *out)
{
    tc_buffer_add(out, looks_like_formula(text, length) ? "\"'" : "\"");
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            tc_buffer_add(out, "\"");
        tc_buffer_append(out, text + i, 1);
    }
    tc_buffer_add(out, "\"");
}

static void add_text(const tc_printer *printer, const char *text, size_t length, tc_buffer *out)
{
    if (printer->options.guard_formulas &&
        (looks_like_formula(text, length) || memchr(text, ';', length)))
        add_guarded(text, length, out);
    else if (needs_quotes(text, length))
        tc_buffer_add_quoted(out, text, length, '"');
    else
        tc_buffer_append(out, text, length);
}

static void add_variable(const tc_printer *printer, tc_type type, const tc_string *cell,
                         tc_buffer *out)
{
    tc_spelling text;
    tc_spell(&text, type, cell, printer->zone, out->memory);
    add_text(printer, text.bytes, text.length, out);
    out->failed |= !tc_spelling_release(&text);
}

static tc_status begin(tc_printer *printer, tc_context *context, const tc_rows *rows,
                       tc_buffer *out, tc_error *err)
{
    (void)context;
    if (printer->options.continues)
        return TC_OK;
    for (size_t i = 0; i < rows->schema->count; i++) {
        const char *name = rows->schema->fields[i].name;
        tc_buffer_add(out, i ? "," : "");
        add_text(printer, name, strlen(name), out);
    }
    tc_buffer_add(out, "\n");
    return tc_buffer_check(out, err);
}

static bool is_plain(const tc_printer *printer, const tc_string *string)
{
    return tc_string_length(string) < TC_PRINT_MAX && !printer->options.guard_formulas &&
           !needs_quotes(tc_string_bytes(string), tc_string_length(string));
}

/* Reserves room for the rest of the row at once; only unusual text leaves that path. */
static void add_row(const tc_printer *printer, const tc_batch *batch, size_t row, bool is_first,
                    tc_buffer *out)
{
    (void)is_first;
    const size_t room = batch->width * (TC_PRINT_MAX + 1) + 1;
    char *start = tc_buffer_reserve(out, room);
    size_t used = 0;
    for (size_t i = 0; i < batch->width && start; i++) {
        const tc_vector *column = &batch->columns[i];
        if (i > 0)
            start[used++] = ',';
        if (tc_vector_is_null(column, row))
            continue;
        const tc_type_info *type = tc_type_of(column->type);
        const void *value = tc_vector_at(column, row);
        if (!type->is_variable) {
            used += type->print(column->type, value, printer->zone, start + used);
        } else if (!type->write && is_plain(printer, value)) {
            memcpy(start + used, tc_string_bytes(value), tc_string_length(value));
            used += tc_string_length(value);
        } else {
            tc_buffer_commit(out, used);
            add_variable(printer, column->type, value, out);
            start = tc_buffer_reserve(out, room);
            used = 0;
        }
    }
    if (start) {
        start[used++] = '\n';
        tc_buffer_commit(out, used);
    }
}

TC_WRITE_BY_ROW(write_rows, add_row)

const tc_output_format tc_format_csv = {"csv", {"csv"}, begin, .write = write_rows};
