#include "formats/csv/layout.h"

#include "base/text/utf8.h"
#include "formats/csv/header.h"
#include "formats/name_list.h"

#define FIRST_READ_BYTES 16384
/* Read further while there are fewer lines than this, up to the limit. */
#define ENOUGH_LINES 64
#define MAX_READ_BYTES (2 * TC_MAX_RECORD_BYTES)

typedef struct {
    const tc_read_options *options;
    tc_input *input;
    tc_input_reader reader;
    tc_buffer text;
    uint64_t offset; /* of the text */
    tc_sniffer sniffer;
} finder;

tc_status tc_fail_many_columns(const char *path, tc_error *err)
{
    return tc_fail(err, TC_ERR_LIMIT, "%s has more than the limit of %d columns", path,
                   TC_MAX_COLUMNS);
}

static tc_status load(finder *self, size_t wanted, tc_error *err)
{
    const size_t length = TC_MIN(wanted, self->input->size - self->offset);
    tc_buffer_clear(&self->text);
    char *room = tc_buffer_reserve(&self->text, length);
    TC_TRY(tc_buffer_check(&self->text, err));
    TC_TRY(tc_input_read(&self->reader, self->input, self->offset, room, length, err));
    tc_buffer_commit(&self->text, length);
    self->sniffer.text = room;
    self->sniffer.length = length;
    self->sniffer.is_whole = self->offset + length == self->input->size;
    return TC_OK;
}

static tc_status skip_lines(finder *self, uint64_t lines, tc_error *err)
{
    while (lines > 0 && self->offset < self->input->size) {
        TC_TRY(load(self, FIRST_READ_BYTES, err));
        size_t at = 0;
        for (; lines > 0 && at < self->text.length; at++)
            lines -= self->text.data[at] == self->sniffer.dialect.newline;
        self->offset += at;
    }
    return TC_OK;
}

/* Goes past a byte order mark, Excel's `sep=;` and the lines that the user named. */
static tc_status find_top(finder *self, tc_error *err)
{
    tc_dialect *dialect = &self->sniffer.dialect;
    for (size_t size = FIRST_READ_BYTES;; size *= 4) {
        TC_TRY(load(self, size, err));
        const size_t line = strcspn(self->text.data, "\r\n");
        if (line + 2 < size || size >= TC_MAX_RECORD_BYTES)
            break;
    }
    self->offset = tc_byte_order_mark(self->text.data, self->text.length);
    const char *text = self->text.data + self->offset;
    const size_t length = self->text.length - self->offset;
    *dialect = (tc_dialect){self->options->separator, tc_sniffer_newline(text, length)};
    self->input->layout.dialect = *dialect;
    if (memchr(text, 0, TC_MIN(length, 8)) || !strncmp(text, "\xff\xfe", 2) ||
        !strncmp(text, "\xfe\xff", 2)) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                        "%s is not UTF-8 text", self->input->path);
        tc_error_hint(err, "if it is UTF-16, say so: encoding => 'utf-16' or --encoding utf-16");
        return TC_ERR_DATA;
    }
    const bool names_separator = length > 5 && !strncmp(text, "sep=", 4) && text[4] &&
                                 strchr(",;|\t", text[4]) && strchr("\r\n", text[5]);
    if (names_separator && !dialect->separator)
        dialect->separator = text[4];
    return skip_lines(self, TC_MAX(self->options->skip, names_separator), err);
}

static tc_status read_first_lines(finder *self, tc_error *err)
{
    tc_sniffer *sniffer = &self->sniffer;
    const char separator = sniffer->dialect.separator;
    for (size_t size = FIRST_READ_BYTES;; size *= 4) {
        TC_TRY(load(self, size, err));
        sniffer->dialect.separator = separator;
        tc_sniffer_split(sniffer);
        if (sniffer->is_whole || sniffer->count >= ENOUGH_LINES ||
            (sniffer->count > 2 && size >= TC_MAX_RECORD_BYTES / 2) || size >= MAX_READ_BYTES)
            break;
    }
    if (sniffer->count > 0 ? sniffer->lines[0].end - sniffer->lines[0].begin <= TC_MAX_RECORD_BYTES
                           : sniffer->is_whole)
        return TC_OK;
    const tc_status status = tc_fail_long_record(err);
    tc_input_place(&self->reader, self->input, self->offset, NULL, err);
    return status;
}

static tc_status read_names(finder *self, const tc_csv_line *header, tc_arena *arena,
                            const char ***out, tc_error *err)
{
    const size_t width = self->input->layout.width;
    const char **names = *out = tc_arena_alloc(arena, width, sizeof *names, err);
    if (!names)
        return TC_ERR_MEMORY;
    tc_cell cell;
    size_t at = header->begin;
    for (size_t i = 0; i < width && tc_sniffer_next_cell(&self->sniffer, header, &at, &cell); i++) {
        if (!tc_utf8_is_valid(cell.text, cell.length) || memchr(cell.text, 0, cell.length))
            return tc_fail_encoding(err);
        const char *raw = cell.text + strspn(cell.text, " ");
        if (!cell.is_quoted && cell.length > 0 && raw[0] == '"')
            return tc_fail(err, TC_ERR_DATA, "a quoted name does not end with its closing quote");
        cell = tc_cell_trim(cell);
        char *name = tc_arena_alloc(arena, cell.length + 1, 1, err);
        if (!name)
            return TC_ERR_MEMORY;
        tc_cell_unescape(cell, name);
        names[i] = name + (i == 0 && header->is_comment ? strspn(name, "# ") : 0);
    }
    return tc_names_make_distinct(names, width, arena, err);
}

static bool has_names(const tc_file_layout *layout, const char *const *names, size_t width)
{
    bool is_same = layout && layout->names && layout->width == width;
    for (size_t i = 0; is_same && i < width; i++)
        is_same = !strcmp(layout->names[i], names[i]);
    return is_same;
}

static tc_status keep_names(finder *self, const tc_csv_line *header, const tc_file_layout *previous,
                            tc_arena *arena, tc_error *err)
{
    tc_file_layout *layout = &self->input->layout;
    tc_arena scratch = {.memory = arena->memory};
    const char **names;
    tc_status status = read_names(self, header, &scratch, &names, err);
    if (status == TC_OK && has_names(previous, names, layout->width)) {
        layout->names = previous->names;
    } else if (status == TC_OK) {
        status = read_names(self, header, arena, &names, err);
        layout->names = names;
    }
    if (status == TC_ERR_DATA)
        tc_input_place(&self->reader, self->input, self->offset + header->begin, NULL, err);
    tc_arena_release(&scratch);
    return status;
}

/* A column at the end that has no name and no values is the trace of a trailing separator. */
static void measure(const tc_sniffer *sniffer, const tc_csv_line *header, size_t first_row,
                    tc_file_layout *layout)
{
    layout->width = header ? TC_MAX(header->used, 1) : 1;
    for (size_t i = first_row; i < sniffer->count; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        if (line->used <= (header ? header->cells : sniffer->usual_cells))
            layout->width = TC_MAX(layout->width, line->used);
    }
    layout->stride = TC_MAX(layout->width, TC_MIN(sniffer->usual_cells, TC_MAX_ROW_CELLS));
}

static tc_status find(finder *self, const tc_file_layout *previous, tc_arena *arena, tc_error *err)
{
    const tc_sniffer *sniffer = &self->sniffer;
    tc_file_layout *layout = &self->input->layout;
    if (self->input->size > 0) {
        TC_TRY(find_top(self, err));
        TC_TRY(read_first_lines(self, err));
    }
    layout->dialect = sniffer->count > 0 ? sniffer->dialect : (tc_dialect){',', '\n'};
    if (sniffer->count == 0)
        return TC_OK;
    if (sniffer->usual_cells > TC_MAX_ROW_CELLS)
        return tc_fail_many_columns(self->input->path, err);
    tc_heading heading;
    const tc_status status = tc_heading_find(sniffer, self->options, &heading, err);
    if (status != TC_OK) {
        tc_error_place(err, "%s", self->input->path);
        return status;
    }
    if (heading.line == sniffer->count)
        return TC_OK;
    const tc_csv_line *line = &sniffer->lines[heading.line];
    const uint64_t start = self->offset + (heading.is_header ? line->end + 1 : line->begin);
    layout->start = TC_MIN(start, self->input->size);
    layout->title_lines = heading.titles;
    measure(sniffer, heading.is_header ? line : NULL, heading.line + heading.is_header, layout);
    if (layout->width > TC_MAX_COLUMNS)
        return tc_fail_many_columns(self->input->path, err);
    return heading.is_header ? keep_names(self, line, previous, arena, err) : TC_OK;
}

tc_status tc_file_layout_find(tc_context *context, const tc_read_options *options,
                              const tc_file_layout *previous, tc_arena *arena, tc_input *input,
                              tc_error *err)
{
    finder self = {.options = options,
                   .input = input,
                   .reader = {.context = context, .file = TC_FILE_CLOSED},
                   .text.memory = context->memory};
    const tc_status status = find(&self, previous, arena, err);
    tc_input_reader_close(&self.reader);
    tc_buffer_release(&self.text);
    return status;
}
