#include "formats/csv/layout.h"

#include "base/text/byte_order_mark.h"
#include "base/text/utf8.h"
#include "data/numeric/number.h"
#include "formats/convert/lenient_number.h"
#include "formats/csv/blanks.h"
#include "formats/csv/footer.h"
#include "formats/csv/header.h"
#include "formats/csv/units.h"
#include "formats/name_list.h"

#define FIRST_READ_BYTES 16384
/* Read further while there are fewer lines than this, up to the limit. */
#define ENOUGH_LINES 64
#define MAX_READ_BYTES (2 * TC_MAX_RECORD_BYTES)
#define FIRST_LINES 200
/* How far to look for the rows, if the first lines may all be a preamble. */
#define MOST_LINES 1200
#define PREAMBLE_BYTES (96 * 1024)
/* Between blanks, more than a cell of text is likely to hold. */
#define MANY_NUMBERS 5

typedef struct {
    const tc_read_options *options;
    tc_input *input;
    tc_input_reader reader;
    tc_buffer text;
    uint64_t offset; /* of the text */
    tc_sniffer sniffer;
    size_t line_room;
    bool is_collapsed; /* its runs of blanks are single spaces */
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
    if (self->is_collapsed)
        dialect->separator = ' ';
    self->input->layout.dialect = *dialect;
    if (length >= 4 && !memcmp(text, "\0\0\0\0", 4)) {
        const tc_status status = tc_fail_nul_bytes(err);
        tc_input_place(&self->reader, self->input, 0, NULL, err);
        return status;
    }
    if (memchr(text, 0, TC_MIN(length, 8)) || !strncmp(text, "\xff\xfe", 2) ||
        !strncmp(text, "\xfe\xff", 2)) {
        tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE,
                        "%s is not UTF-8 text%s", self->input->path,
                        memchr(text, 0, TC_MIN(length, 8)) ? ": it has NUL bytes" : "");
        tc_error_hint(err, "if it is UTF-16, say so: encoding => 'utf-16' or --encoding utf-16");
        return TC_ERR_DATA;
    }
    const bool names_separator = length > 5 && !strncmp(text, "sep=", 4) && text[4] &&
                                 strchr(",;|\t", text[4]) && strchr("\r\n", text[5]);
    if (names_separator && !dialect->separator)
        dialect->separator = text[4];
    return skip_lines(self, TC_MAX(self->options->skip, names_separator), err);
}

static tc_status sniff(finder *self, char separator, size_t size, size_t lines, tc_error *err)
{
    tc_sniffer *sniffer = &self->sniffer;
    TC_TRY(load(self, size, err));
    sniffer->capacity = TC_MIN(lines, sniffer->length / 2 + 1);
    TC_TRY(tc_grow(self->text.memory, &sniffer->lines, &self->line_room, sniffer->capacity,
                   sizeof *sniffer->lines, err));
    sniffer->dialect.separator = separator;
    tc_sniffer_split(sniffer);
    return TC_OK;
}

/* Whether a header that has the rows' number of cells lies just above the run. */
static bool has_names_above_run(const tc_sniffer *sniffer)
{
    for (size_t i = sniffer->run_begin; i-- > 0 && !sniffer->lines[i].has_values;)
        if (sniffer->lines[i].cells == sniffer->usual_cells)
            return true;
    return false;
}

/* Whether runs of blanks pad the cells of many lines. */
static bool is_aligned(const tc_sniffer *usual, size_t rows)
{
    size_t padded = 0;
    for (const tc_csv_line *line = usual->lines; line < usual->lines + usual->count; line++) {
        const tc_cell text =
            tc_cell_trim((tc_cell){usual->text + line->begin, line->end - line->begin, false});
        padded += !line->is_comment &&
                  (memmem(text.text, text.length, "  ", 2) || memchr(text.text, '\t', text.length));
    }
    return padded > 1 && 2 * padded >= rows;
}

/* Whether the rows are short groups of digits, all of one length, as phone numbers are. */
static bool holds_codes(const tc_sniffer *blanks, const tc_csv_line *first)
{
    const size_t length = first->end - first->begin;
    for (const tc_csv_line *line = first; line < blanks->lines + blanks->count; line++)
        for (size_t at = line->begin; line->is_like_row && at < line->end; at++)
            if (line->end - line->begin != length || !strchr("0123456789+ \r", blanks->text[at]))
                return false;
    return length >= strlen("555 1000") && length <= strlen("4000 1234 5678 9010\r") &&
           tc_sniffer_cell(blanks, first, 0).length <= 4;
}

static bool first_column_rises(const tc_sniffer *blanks, const tc_csv_line *first)
{
    size_t rows = 0, rises = 0;
    double value, previous = 0;
    for (const tc_csv_line *line = first; line < blanks->lines + blanks->count; line++) {
        if (!line->is_like_row || line->contents[0] != TC_HOLDS_NUMBER)
            continue;
        char text[TC_MAX_NUMBER_BYTES];
        const tc_cell cell = tc_sniffer_cell(blanks, line, 0);
        const char decimal = memchr(cell.text, ',', cell.length) ? ',' : '.';
        if (!tc_parse_double(text, tc_number_respell(cell, decimal, text), &value))
            continue;
        rises += rows++ > 0 && value > previous;
        previous = value;
    }
    return rises > 0 && 10 * rises >= 9 * (rows - 1);
}

static bool is_named_as_text(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash : path;
    return (strcasestr(name, ".txt") || strcasestr(name, ".dat")) && !strcasestr(name, ".csv");
}

/* A header of as many words proves little: "phone number" fits 555 1000. `counts` is what the cells
 * of the first row hold. */
static bool is_surely_table(const finder *self, const tc_sniffer *blanks, const tc_csv_line *row,
                            const size_t *counts)
{
    if (is_aligned(&self->sniffer, blanks->run_rows))
        return true;
    if (holds_codes(blanks, row))
        return false;
    return is_named_as_text(self->input->path) || counts[TC_HOLDS_NUMBER] >= MANY_NUMBERS ||
           (row->contents[0] == TC_HOLDS_TIME && counts[TC_HOLDS_NUMBER] > 0) ||
           (counts[TC_HOLDS_WORD] == 0 && first_column_rises(blanks, row));
}

/* Blanks are common inside a single column, so it takes clear signs of a table. It also takes a
 * header to match, or else rows without a word that have no single name above them. */
static bool prefers_blanks(const finder *self, const tc_sniffer *blanks)
{
    if (blanks->run_rows == 0)
        return false;
    const tc_csv_line *row = &blanks->lines[blanks->run_begin];
    while (!row->is_like_row)
        row++;
    const tc_cell whole = tc_cell_from(blanks->text + row->begin, row->end - row->begin);
    if (tc_sniffer_content(blanks, whole) != TC_HOLDS_WORD)
        return false;
    size_t counts[TC_CONTENTS] = {0};
    tc_cell cell;
    for (size_t at = row->begin; tc_sniffer_next_cell(blanks, row, &at, &cell);)
        counts[tc_sniffer_content(blanks, cell)]++;
    if (!is_surely_table(self, blanks, row, counts))
        return false;
    const bool has_words = counts[TC_HOLDS_WORD] > 0;
    if (memchr(whole.text, self->sniffer.dialect.separator, whole.length)) /* a decimal comma? */
        return !has_words && has_names_above_run(blanks) &&
               !memchr(blanks->text + row[-1].begin, ',', row[-1].end - row[-1].begin);
    return has_names_above_run(blanks) ||
           (!has_words && (blanks->run_begin != 1 || blanks->lines[0].is_comment));
}

/* Sets the separator to a space if runs of blanks separate the cells. */
static tc_status try_blanks(finder *self, tc_error *err)
{
    tc_sniffer *sniffer = &self->sniffer, blanks = *sniffer;
    if (sniffer->dialect.separator != ',' &&
        (sniffer->run_rows > 0 || tc_sniffer_splits_all_alike(sniffer)))
        return TC_OK;
    if ((sniffer->run_rows > 0 && has_names_above_run(sniffer)) ||
        !memchr(sniffer->text, ' ', sniffer->length))
        return TC_OK;
    char *text = tc_alloc(self->text.memory, sniffer->length + 1, 1, err);
    blanks.lines =
        text ? tc_alloc(self->text.memory, blanks.capacity, sizeof *blanks.lines, err) : NULL;
    if (blanks.lines) {
        blanks.length =
            tc_blanks_collapse(&(tc_blanks_state){0}, sniffer->text, sniffer->length, text);
        blanks.text = text;
        blanks.dialect.separator = ' ';
        tc_sniffer_split(&blanks);
        if (blanks.run_rows >= sniffer->run_rows && prefers_blanks(self, &blanks))
            sniffer->dialect.separator = ' ';
    }
    const tc_status status = blanks.lines ? TC_OK : TC_ERR_MEMORY;
    tc_free(text);
    tc_free(blanks.lines);
    return status;
}

/* Whether it has found where the rows are. */
static tc_status seek_rows(finder *self, char separator, bool *is_found, tc_error *err)
{
    const tc_sniffer *sniffer = &self->sniffer;
    if (!separator)
        TC_TRY(try_blanks(self, err));
    *is_found = sniffer->run_rows > 0 || (!separator && sniffer->dialect.separator == ' ');
    return TC_OK;
}

static tc_status read_first_lines(finder *self, tc_error *err)
{
    tc_sniffer *sniffer = &self->sniffer;
    const char separator = sniffer->dialect.separator;
    size_t size = FIRST_READ_BYTES;
    for (;; size *= 4) {
        TC_TRY(sniff(self, separator, size, FIRST_LINES, err));
        if (sniffer->is_whole || sniffer->count >= ENOUGH_LINES ||
            (sniffer->count > 2 && size >= TC_MAX_RECORD_BYTES / 2) || size >= MAX_READ_BYTES)
            break;
    }
    bool is_found;
    TC_TRY(seek_rows(self, separator, &is_found, err));
    if (!is_found && (!sniffer->is_whole || sniffer->count == FIRST_LINES) &&
        size <= PREAMBLE_BYTES && !self->options->knows_skip) {
        TC_TRY(sniff(self, separator, PREAMBLE_BYTES, MOST_LINES, err));
        TC_TRY(seek_rows(self, separator, &is_found, err));
        if (!is_found)
            TC_TRY(sniff(self, separator, size, FIRST_LINES, err));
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
        if (!tc_utf8_is_valid(cell.text, cell.length))
            return tc_fail_encoding(err);
        if (memchr(cell.text, 0, cell.length))
            return tc_fail_nul_bytes(err);
        const char *raw = cell.text + strspn(cell.text, " ");
        if (!cell.is_quoted && cell.length > 0 && raw[0] == '"')
            return tc_fail(err, TC_ERR_DATA, "a quoted name does not end with its closing quote");
        cell = tc_cell_trim(cell);
        char *name = tc_arena_alloc(arena, cell.length + 1, 1, err);
        if (!name)
            return TC_ERR_MEMORY;
        tc_cell_unescape(cell, name);
        names[i] = name + (i == 0 && header->is_comment ? strspn(name, TC_COMMENT_MARKS " ") : 0);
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

/* A unit that is not UTF-8 is left out: the rows can be read without it. */
static tc_status keep_units(finder *self, const tc_csv_line *line, tc_arena *arena, tc_error *err)
{
    tc_file_layout *layout = &self->input->layout;
    const char **units = tc_arena_alloc(arena, layout->width, sizeof *units, err);
    if (!(layout->units = units))
        return TC_ERR_MEMORY;
    tc_cell cell;
    for (size_t i = 0, at = line->begin;
         i < layout->width && tc_sniffer_next_cell(&self->sniffer, line, &at, &cell); i++) {
        if (i == 0 && line->is_comment)
            cell = (tc_cell){cell.text + 1, cell.length - 1, cell.is_quoted};
        cell = tc_unit_of_cell(tc_cell_trim(cell));
        if (cell.length == 0 || !tc_utf8_is_valid(cell.text, cell.length))
            continue;
        char *unit = tc_arena_alloc(arena, cell.length + 1, 1, err);
        if (!(units[i] = unit))
            return TC_ERR_MEMORY;
        tc_cell_unescape(cell, unit);
    }
    return TC_OK;
}

/* A column at the end that has no name and no values is the trace of a trailing separator. In an
 * export, which has more than a header above its rows, the header may also name settings or
 * optional columns that no row has. In a plain file such rows are more likely to be broken. */
static void measure(const tc_sniffer *sniffer, const tc_heading *heading, tc_file_layout *layout)
{
    const tc_csv_line *header = heading->is_header ? &sniffer->lines[heading->line] : NULL;
    uint32_t used = 1;
    size_t short_rows = 0;
    for (size_t i = heading->rows; i < sniffer->count; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        if (line->used <= (header ? header->cells : sniffer->usual_cells))
            used = TC_MAX(used, line->used);
        short_rows += header && line->cells < header->used;
    }
    layout->width = header ? TC_MAX(header->used, used) : used;
    if (heading->rows > 1 && short_rows > 1 && short_rows == sniffer->count - heading->rows &&
        used > 1 && !sniffer->options->pad_rows) {
        layout->unused_names = layout->width - used;
        layout->width = used;
    }
    layout->stride = TC_MAX(layout->width, TC_MIN(sniffer->usual_cells, TC_MAX_ROW_CELLS));
}

static uint32_t count_lines(const tc_sniffer *sniffer, size_t end)
{
    uint32_t count = 0;
    for (size_t at = 0; at < end; at++)
        count += sniffer->text[at] == sniffer->dialect.newline;
    return count;
}

/* A name or a cell with a blank in it would shift the names after it to other columns. */
static tc_status fail_shifted_names(finder *self, const tc_csv_line *header, tc_error *err)
{
    tc_error_set(err, TC_ERR_DATA,
                 "blanks separate %u names in the header, but %u cells in the rows", header->cells,
                 self->sniffer.usual_cells);
    tc_error_hint(
        err,
        "give each cell one name, with quotes around a name that has a blank; or pass over "
        "the lines above the rows with skip => N and header => false, or --skip N and --no-header");
    tc_input_place(&self->reader, self->input, self->offset + header->begin, NULL, err);
    return TC_ERR_DATA;
}

static tc_status take_heading(finder *self, const tc_heading *heading,
                              const tc_file_layout *previous, tc_arena *arena, tc_error *err)
{
    const tc_sniffer *sniffer = &self->sniffer;
    tc_file_layout *layout = &self->input->layout;
    const tc_csv_line *line = &sniffer->lines[heading->line];
    const size_t start =
        heading->is_header ? sniffer->lines[heading->rows - 1].end + 1 : line->begin;
    if (self->is_collapsed && heading->is_header && sniffer->run_rows > 0 &&
        line->cells != sniffer->usual_cells && !self->options->pad_rows)
        return fail_shifted_names(self, line, err);
    layout->start = TC_MIN(self->offset + start, self->input->size);
    layout->title_lines = heading->line > 0 ? count_lines(sniffer, line->begin) : 0;
    layout->remark_lines = (uint32_t)(heading->rows - heading->line - heading->is_header);
    measure(sniffer, heading, layout);
    if (layout->width > TC_MAX_COLUMNS)
        return tc_fail_many_columns(self->input->path, err);
    if (heading->units)
        TC_TRY(keep_units(self, &sniffer->lines[heading->units], arena, err));
    return heading->is_header ? keep_names(self, line, previous, arena, err) : TC_OK;
}

static tc_status find(finder *self, const tc_file_layout *previous, tc_arena *arena, tc_error *err)
{
    tc_sniffer *sniffer = &self->sniffer;
    tc_file_layout *layout = &self->input->layout;
    if (self->input->size > 0) {
        TC_TRY(find_top(self, err));
        TC_TRY(read_first_lines(self, err));
    }
    layout->dialect = sniffer->count > 0 ? sniffer->dialect : (tc_dialect){',', '\n'};
    if (sniffer->count == 0 ||
        (!self->is_collapsed && tc_layout_splits_at_blanks(layout, self->options)))
        return TC_OK;
    if (sniffer->usual_cells > TC_MAX_ROW_CELLS)
        return tc_fail_many_columns(self->input->path, err);
    tc_heading heading;
    const tc_row_pattern pattern = tc_row_pattern_find(sniffer);
    const tc_status status = tc_heading_find(sniffer, &pattern, &heading, err);
    if (status != TC_OK) {
        tc_error_place(err, "%s", self->input->path);
        return status;
    }
    if (heading.line == sniffer->count)
        return TC_OK;
    TC_TRY(take_heading(self, &heading, previous, arena, err));
    return self->options->skip_footer
               ? tc_footer_cut(&self->reader, self->options, &pattern, self->input, err)
               : TC_OK;
}

tc_status tc_file_layout_find(tc_context *context, const tc_read_options *options,
                              const tc_file_layout *previous, tc_arena *arena, tc_input *input,
                              tc_error *err)
{
    finder self = {.options = options,
                   .input = input,
                   .reader = {.context = context, .file = TC_FILE_CLOSED},
                   .text.memory = context->memory,
                   .sniffer.options = options,
                   .is_collapsed = tc_layout_splits_at_blanks(&input->layout, options)};
    const tc_status status = find(&self, previous, arena, err);
    tc_input_reader_close(&self.reader);
    tc_buffer_release(&self.text);
    tc_free(self.sniffer.lines);
    return status;
}
