#include "formats/csv/footer.h"

#include "formats/convert/lenient_time.h"

#define TAIL_BYTES 32768
/* Enough to see that most files end with a row. */
#define FIRST_TAIL_BYTES 512
#define MOST_FOOTER_LINES 64
/* A cell with this many digits is a date or a time, valid or not. "Total 2026" is a label. */
#define FEWEST_TIME_DIGITS 6

/* The last lines of a file. */
typedef struct {
    tc_sniffer sniffer;
    uint64_t offset; /* of the text */
    tc_csv_line lines[MOST_FOOTER_LINES + 1];
    char text[];
} tail;

/* Caller frees *out, also after a failure. */
static tc_status read_tail(tc_input_reader *reader, const tc_input *input, size_t size, tail **out,
                           tc_error *err)
{
    const size_t length = TC_MIN(tc_input_row_bytes(input), size);
    tail *self = *out = tc_alloc_zeroed(reader->context->memory, 1, sizeof *self + length + 1, err);
    if (!self)
        return TC_ERR_MEMORY;
    self->offset = input->size - length;
    self->sniffer = (tc_sniffer){.text = self->text,
                                 .length = length,
                                 .dialect = input->layout.dialect,
                                 .lines = self->lines};
    return tc_input_read(reader, input, self->offset, self->text, length, err);
}

/* Where a record begins. Quotes in the first half of the text set the state right, if it began
 * inside a quoted cell. */
static size_t find_record(const tc_sniffer *sniffer)
{
    const size_t half = sniffer->length / 2;
    const tc_csv_transition transition = tc_csv_pass(sniffer->dialect, sniffer->text, half);
    tc_csv_state state = transition.after[TC_CSV_PLAIN];
    return half + 1 +
           tc_csv_record_end(sniffer->dialect, sniffer->text + half, sniffer->length - half,
                             &state);
}

static void split_tail(tail *self, bool begins_with_record)
{
    tc_sniffer *sniffer = &self->sniffer;
    size_t seen = 0, begins[TC_COUNT(self->lines)];
    bool is_empty;
    for (size_t at = begins_with_record ? 0 : find_record(sniffer); at < sniffer->length;) {
        const size_t end = tc_sniffer_read_line(sniffer, at, &is_empty).end;
        if (!is_empty)
            begins[seen++ % TC_COUNT(begins)] = at;
        at = end + 1;
    }
    for (size_t i = seen - TC_MIN(seen, TC_COUNT(begins)); i < seen; i++) {
        tc_csv_line *line = &self->lines[sniffer->count++];
        *line = tc_sniffer_read_line(sniffer, begins[i % TC_COUNT(begins)], &is_empty);
        tc_line_fill_contents(sniffer, line);
    }
}

static tc_cell text_of(const tc_sniffer *sniffer, const tc_csv_line *line)
{
    return tc_cell_trim((tc_cell){sniffer->text + line->begin, line->end - line->begin, false});
}

static bool ends_in_quotes(const tc_sniffer *sniffer, const tc_csv_line *line)
{
    tc_csv_state state = TC_CSV_START;
    tc_csv_record_end(sniffer->dialect, sniffer->text + line->begin, line->end - line->begin,
                      &state);
    return state == TC_CSV_QUOTED;
}

static bool is_label(tc_cell cell)
{
    size_t digits = 0;
    for (size_t i = 0; i < cell.length; i++)
        digits += cell.text[i] >= '0' && cell.text[i] <= '9';
    return digits < FEWEST_TIME_DIGITS && !(cell.text[0] >= '0' && cell.text[0] <= '9');
}

/* A label comes once; a word such as "Invalid" that repeats stands for a bad time. */
static bool has_own_label(const tc_sniffer *sniffer, const tc_csv_line *line, size_t column)
{
    const tc_cell cell = tc_sniffer_cell(sniffer, line, column);
    const tc_cell above = tc_sniffer_cell(sniffer, line - (line > sniffer->lines), column);
    return is_label(cell) &&
           (cell.length != above.length || memcmp(cell.text, above.text, cell.length) != 0);
}

/* A line that has its time is a row, however bad its other cells. */
static bool is_footer(const tc_sniffer *sniffer, const tc_row_pattern *pattern,
                      const tc_csv_line *line)
{
    const tc_line_match match = tc_line_match_of(pattern, line);
    const tc_cell_content key = line->contents[pattern->key];
    if (key == pattern->columns[pattern->key] || match.has_fitting_time || match.words == 0)
        return false;
    if (!match.is_wide)
        return true;
    if (!pattern->is_key_sure || tc_content_is_value(key))
        return false;
    return key != TC_HOLDS_WORD || has_own_label(sniffer, line, pattern->key);
}

/* 10:0 and 2026-03-1 are valid, but not under times that are all longer and of one length. */
static bool ends_in_short_time(const tc_sniffer *sniffer, const tc_csv_line *last)
{
    const size_t column = last->cells - 1;
    const tc_cell cell = tc_sniffer_cell(sniffer, last, column);
    const size_t usual = tc_sniffer_cell(sniffer, last - 1, column).length;
    tc_lenient_time time;
    if (cell.is_quoted || cell.length >= usual || sniffer->count < 3 ||
        !(tc_lenient_time_parse(cell, &time) || tc_lenient_clock_parse(cell, &time)) ||
        (time.form.has_seconds && cell.text[cell.length - 2] != ':'))
        return false;
    for (const tc_csv_line *line = sniffer->lines; line < last; line++)
        if (tc_sniffer_cell(sniffer, line, column).length != usual)
            return false;
    return true;
}

/* Whether the last line is the start of a row. A number that lost digits cannot be told. */
static bool is_cut(const tc_sniffer *sniffer, const tc_row_pattern *pattern, uint32_t width)
{
    const tc_csv_line *last = &sniffer->lines[sniffer->count - 1];
    if (ends_in_quotes(sniffer, last))
        return true;
    if (last->end < sniffer->length)
        return false;
    if (last->cells < width)
        return !sniffer->options->pad_rows && last[-1].cells >= width;
    if (last->cells != width || width > TC_JUDGED_COLUMNS)
        return false;
    const tc_cell cell = tc_sniffer_cell(sniffer, last, width - 1);
    const tc_cell_content usual = pattern->columns[width - 1], found = last->contents[width - 1];
    if (!tc_content_is_value(usual) || found < TC_HOLDS_WORD)
        return false;
    /* The start of a time, or a number that ends in a sign, a mark, an e or a lost write's NUL. */
    if (found != usual)
        return (unsigned char)cell.text[0] <= '9' &&
               (usual == TC_HOLDS_TIME || strchr("+-.,eE", cell.text[cell.length - 1]));
    return usual == TC_HOLDS_TIME && ends_in_short_time(sniffer, last);
}

/* How many of the lines are rows. All of them if nothing is to be left out. */
static size_t count_rows(const tc_sniffer *sniffer, const tc_row_pattern *pattern, uint32_t width)
{
    size_t rows = sniffer->count;
    if (rows < 2)
        return rows;
    const tc_csv_line *last = &sniffer->lines[rows - 1];
    const tc_cell text = text_of(sniffer, last);
    /* A stray quote may have swallowed good rows. */
    if (ends_in_quotes(sniffer, last) && memchr(text.text, sniffer->dialect.newline, text.length))
        return rows;
    while (rows > 0 && pattern->value_columns > 0 &&
           is_footer(sniffer, pattern, &sniffer->lines[rows - 1]))
        rows--;
    return rows - (rows == sniffer->count && is_cut(sniffer, pattern, width));
}

static void leave_out(const tail *self, size_t rows, const tc_row_pattern *pattern, tc_input *input)
{
    const tc_sniffer *sniffer = &self->sniffer;
    const tc_csv_line *last = &self->lines[sniffer->count - 1];
    const tc_cell text = text_of(sniffer, last);
    const char first = text.text[text.text[0] == '"'];
    const bool begins_as_row = last->end == sniffer->length && first >= '0' && first <= '9';
    input->layout.footer_lines = (uint32_t)(sniffer->count - rows);
    input->layout.ends_cut =
        rows + 1 == sniffer->count && (begins_as_row || !is_footer(sniffer, pattern, last));
    input->size = self->offset + self->lines[rows].begin;
}

tc_status tc_footer_cut(tc_input_reader *reader, const tc_read_options *options,
                        const tc_row_pattern *pattern, tc_input *input, tc_error *err)
{
    tc_status status = TC_OK;
    bool ends_with_row = false;
    for (size_t size = FIRST_TAIL_BYTES; size <= TAIL_BYTES && !ends_with_row && status == TC_OK;
         size *= 8) {
        tail *self;
        status = read_tail(reader, input, size, &self, err);
        if (status == TC_OK) {
            self->sniffer.options = options;
            split_tail(self, self->offset == input->layout.start);
            const size_t rows = count_rows(&self->sniffer, pattern, input->layout.width);
            ends_with_row = rows == self->sniffer.count && rows >= 3;
            if (size == TAIL_BYTES && rows > 0 && rows < self->sniffer.count)
                leave_out(self, rows, pattern, input);
        }
        tc_free(self);
    }
    return status;
}

tc_status tc_footer_cut_json_line(tc_input_reader *reader, tc_input *input, tc_error *err)
{
    tail *self;
    const tc_status status = read_tail(reader, input, TAIL_BYTES, &self, err);
    const char *newline = status == TC_OK ? memrchr(self->text, '\n', self->sniffer.length) : NULL;
    if (newline) {
        const size_t begin = (size_t)(newline + 1 - self->text);
        tc_json_state state = {0};
        tc_json_record_end(TC_JSON_SEQUENCE, newline + 1, self->sniffer.length - begin, &state);
        if (state.depth > 0) {
            input->layout.footer_lines = 1;
            input->layout.ends_cut = true;
            input->size = self->offset + begin;
        }
    }
    tc_free(self);
    return status;
}
