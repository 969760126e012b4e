/* The columns that mostly hold numbers or times show where the rows begin: at the first line that
 * has no word in any of them. The header is the likeliest line above that. */
#include "formats/csv/header.h"

#include "formats/convert/lenient_time.h"

/* Enough to tell a row by. */
#define JUDGED_COLUMNS 64

typedef enum {
    HOLDS_NOTHING,
    HOLDS_WORD,
    HOLDS_NUMBER,
    HOLDS_TIME,
    CONTENTS,
} content;

typedef struct {
    const tc_sniffer *sniffer;
    uint8_t cells[TC_SNIFFER_LINES][JUDGED_COLUMNS];
    content columns[JUDGED_COLUMNS];
    uint32_t fewest_cells; /* that a row can have */
} judge;

/* How a line's cells compare with the columns. */
typedef struct {
    size_t words, values;
    size_t fitting, misfitting; /* in columns of numbers or times */
    bool has_fitting_time;
} verdict;

static content content_of(tc_cell cell, const tc_markers *markers)
{
    tc_lenient_time time;
    const unsigned kind = 1U << tc_cell_classify(tc_cell_trim(cell), markers, &time);
    if (kind & (TC_KIND(EMPTY) | TC_KIND(MARKER)))
        return HOLDS_NOTHING;
    if (kind & (TC_KIND(TIME) | TC_KIND(CLOCK)))
        return HOLDS_TIME;
    return kind & TC_NUMBER_KINDS ? HOLDS_NUMBER : HOLDS_WORD;
}

static void judge_columns(judge *self, const tc_markers *markers)
{
    const tc_sniffer *sniffer = self->sniffer;
    uint32_t counts[JUDGED_COLUMNS][CONTENTS] = {{0}};
    bool is_first = true;
    for (size_t i = 0; i < sniffer->count; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        const bool is_usual = !line->is_comment && line->cells == sniffer->usual_cells;
        tc_cell cell;
        for (size_t at = line->begin, column = 0;
             column < JUDGED_COLUMNS && tc_sniffer_next_cell(sniffer, line, &at, &cell); column++) {
            const content found = content_of(cell, markers);
            self->cells[i][column] = (uint8_t)found;
            counts[column][found] += is_usual && !(is_first && found == HOLDS_WORD);
        }
        if (is_usual)
            self->fewest_cells = TC_MAX(self->fewest_cells, line->used);
        is_first &= !is_usual;
    }
    for (size_t column = 0; column < JUDGED_COLUMNS; column++) {
        const uint32_t *count = counts[column];
        const content most = count[HOLDS_TIME] > count[HOLDS_NUMBER] ? HOLDS_TIME : HOLDS_NUMBER;
        self->columns[column] =
            count[most] > 0 && count[most] >= count[HOLDS_WORD] ? most : HOLDS_WORD;
    }
}

static verdict judge_line(const judge *self, size_t line)
{
    verdict result = {0};
    for (size_t column = 0; column < JUDGED_COLUMNS; column++) {
        const content cell = self->cells[line][column], usual = self->columns[column];
        if (cell == HOLDS_NOTHING)
            continue;
        result.words += cell == HOLDS_WORD;
        result.values += cell != HOLDS_WORD;
        result.fitting += usual != HOLDS_WORD && cell == usual;
        result.misfitting += usual != HOLDS_WORD && cell != usual;
        result.has_fitting_time |= cell == HOLDS_TIME && usual == HOLDS_TIME;
    }
    return result;
}

/* The number of sniffed lines if none is surely a row. */
static size_t find_first_row(const judge *self)
{
    const tc_sniffer *sniffer = self->sniffer;
    size_t i = 0;
    for (; i < sniffer->count; i++) {
        const verdict line = judge_line(self, i);
        const bool is_wide = sniffer->lines[i].cells >= self->fewest_cells;
        if (!sniffer->lines[i].is_comment && line.fitting > 0 &&
            (is_wide ? line.misfitting == 0 ||
                           (line.has_fitting_time && line.misfitting <= line.fitting)
                     : line.misfitting == 0 && line.fitting > 1))
            break;
    }
    return i;
}

/* Higher for a likelier header; 0 for a line that cannot be one. Without columns of numbers or
 * times to go by, words do not count, and so the first line of full width wins. */
static size_t rate_header(const judge *self, size_t i, bool counts_words)
{
    const tc_sniffer *sniffer = self->sniffer;
    const tc_csv_line *line = &sniffer->lines[i];
    const verdict cells = judge_line(self, i);
    const bool fits = line->cells >= self->fewest_cells && line->used <= sniffer->usual_cells;
    if (line->is_comment)
        return fits && counts_words && sniffer->usual_cells > 1;
    if (counts_words && cells.words + cells.values == 0) /* NA,NA */
        return 0;
    const bool is_title = line->used <= 1 && self->fewest_cells > 1 && !(fits && cells.words == 0);
    size_t rating = 1 + (size_t)!is_title;
    rating = 2 * rating + (fits && (!counts_words || cells.words >= cells.values));
    if (!counts_words)
        return rating;
    rating = (JUDGED_COLUMNS + 1) * rating + cells.words;
    return 2 * rating + !line->precedes_gap;
}

static size_t first_uncommented(const tc_sniffer *sniffer)
{
    size_t line = 0;
    while (line < sniffer->count && sniffer->lines[line].is_comment)
        line++;
    return line;
}

static tc_status fail_unclear(const tc_sniffer *sniffer, const tc_csv_line *line, tc_error *err)
{
    const tc_cell text = tc_cell_from(sniffer->text + line->begin, line->end - line->begin);
    tc_error_set(err, TC_ERR_DATA,
                 "\"%.*s\" may be a title or a header: it has 1 cell, and the rows have %u",
                 tc_cell_shown(text), text.text, sniffer->usual_cells);
    tc_error_hint(err, "pass over a title with skip => 1 or --skip 1; for one column with decimal "
                       "commas, give separator => ';' or --separator ';'");
    return TC_ERR_DATA;
}

/* In a wider file, lines that have run together have too many cells. */
static tc_status check_line_ends(const tc_sniffer *sniffer, tc_error *err)
{
    const char other = sniffer->dialect.newline == '\n' ? '\r' : '\n';
    for (size_t at = 0; sniffer->usual_cells == 1 && at < sniffer->length;) {
        const size_t length =
            tc_csv_cell_end(sniffer->dialect, sniffer->text + at, sniffer->length - at);
        const tc_cell cell = tc_cell_from(sniffer->text + at, length);
        if (cell.length > 0 && !cell.is_quoted && cell.text[0] != '"' &&
            memchr(cell.text, other, cell.length)) {
            tc_error_set(err, TC_ERR_DATA, "some lines end with LF and others with CR");
            tc_error_hint(err, "save the file with one kind of line end, and quote a cell that "
                               "holds the other");
            return TC_ERR_DATA;
        }
        at += length + 1;
    }
    return TC_OK;
}

tc_status tc_heading_find(const tc_sniffer *sniffer, const tc_read_options *options,
                          tc_heading *out, tc_error *err)
{
    TC_TRY(check_line_ends(sniffer, err));
    const size_t top = first_uncommented(sniffer);
    *out = (tc_heading){.line = top, .is_header = options->has_header};
    if (options->knows_header && (options->knows_skip || !options->has_header)) {
        out->line = options->knows_skip ? 0 : top;
        return TC_OK;
    }
    judge self = {.sniffer = sniffer};
    /* A line of numbers is a row, even if they all have the value of a marker. */
    judge_columns(&self, &(tc_markers){.words = options->na.words});
    const size_t first_row = find_first_row(&self);
    size_t best = 0;
    for (size_t i = 0; i < first_row && (i <= top || !options->knows_skip); i++) {
        const size_t rating = rate_header(&self, i, first_row < sniffer->count);
        if (rating > best) {
            best = rating;
            *out = (tc_heading){.line = i, .is_header = true};
        }
    }
    for (size_t i = 0; i < out->line; i++)
        out->titles += !sniffer->lines[i].is_comment;
    if (best > 0 && !options->knows_header && sniffer->lines[out->line].cells == 1 &&
        self.fewest_cells > 1)
        return fail_unclear(sniffer, &sniffer->lines[out->line], err);
    return TC_OK;
}
