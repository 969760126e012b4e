/* The columns that mostly hold numbers or times show where the rows begin. The header is the
 * nearest line of names above that, or the one above it if the nearest gives units. Where the
 * nearest line may also be a row with a bad cell, the likeliest line wins instead, so that the cell
 * is reported. A table of words that has numbers only in its last rows keeps its first line as
 * the header.
 *
 * Invariant: a line that has a value where the rows have one is never passed over below the header,
 * and a line that is just like the rows is never passed over at all. */
#include "formats/csv/header.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "formats/csv/units.h"

/* A preamble may have a line or two of bare numbers. */
#define FEWEST_NARROW_ROWS 3
#define RECURRENCE_LINES 32

typedef struct {
    const tc_sniffer *sniffer;
    const tc_row_pattern *pattern;
} judge;

static tc_line_match match_line(const judge *self, size_t line)
{
    return tc_line_match_of(self->pattern, &self->sniffer->lines[line]);
}

static size_t next_row(const judge *self, size_t i)
{
    for (; i < self->sniffer->count; i++) {
        const tc_line_match line = match_line(self, i);
        if (!self->sniffer->lines[i].is_comment && line.fitting > 0 &&
            (line.is_wide ? line.misfitting == 0 ||
                                (line.has_fitting_time && line.misfitting <= line.fitting)
                          : line.misfitting == 0 && line.fitting > 1))
            break;
    }
    return i;
}

/* The number of sniffed lines if none is surely a row. Settings above the run of like rows may have
 * numbers in the right places, but they have a label where the rows have none, or another width. */
static size_t find_first_row(const judge *self)
{
    const tc_sniffer *sniffer = self->sniffer;
    const size_t first = next_row(self, 0);
    if (sniffer->options->knows_skip)
        return first;
    size_t others = 0;
    for (size_t i = first; i < sniffer->run_begin; i = next_row(self, i + 1)) {
        const tc_line_match line = match_line(self, i);
        if (!line.has_word_for_nothing &&
            (line.has_fitting_time || sniffer->lines[i].cells == sniffer->usual_cells ||
             ++others == FEWEST_NARROW_ROWS))
            return first;
    }
    return next_row(self, sniffer->run_begin);
}

/* `list` has a space on either side of each word. */
static bool is_listed(tc_cell cell, const char *list)
{
    char word[16];
    return cell.length + 2 < sizeof word &&
           snprintf(word, sizeof word, " %.*s ", (int)cell.length, cell.text) > 0 &&
           strcasestr(list, word);
}

/* Whether the line has nothing but words that stand in for a reading. One alone may be a name. */
static bool holds_states(const judge *self, size_t i)
{
    static const char states[] = " true false yes no on off ok err error fail failed fault invalid "
                                 "none nil missing timeout ovf overflow ";
    const tc_csv_line *line = &self->sniffer->lines[i];
    size_t count = 0;
    tc_cell cell;
    for (size_t column = 0, at = line->begin;
         column < line->judged && tc_sniffer_next_cell(self->sniffer, line, &at, &cell); column++) {
        if (line->contents[column] != TC_HOLDS_WORD)
            continue;
        if (!is_listed(tc_cell_trim(cell), states))
            return false;
        count++;
    }
    return count > 1;
}

/* Higher for a likelier header; 0 for a line that cannot be one. Without columns of numbers or
 * times to go by, words do not count, and so the first line of full width wins. */
static size_t rate_header(const judge *self, size_t i, bool counts_words)
{
    const tc_sniffer *sniffer = self->sniffer;
    const tc_csv_line *line = &sniffer->lines[i];
    const tc_line_match cells = match_line(self, i);
    const bool fits = cells.is_wide && line->used <= sniffer->usual_cells;
    if (line->is_comment)
        return fits && counts_words && sniffer->usual_cells > 1;
    if (counts_words && cells.words + cells.values == 0) /* NA,NA */
        return 0;
    if (counts_words && i > 0 && holds_states(self, i))
        return 0;
    const bool is_title =
        line->used <= 1 && self->pattern->fewest_cells > 1 && !(fits && cells.words == 0);
    size_t rating = 1 + (size_t)!is_title;
    rating = 2 * rating + (fits && (!counts_words || cells.words >= cells.values));
    if (!counts_words)
        return rating;
    rating = (TC_JUDGED_COLUMNS + 1) * rating + cells.words;
    return 2 * rating + !line->precedes_gap;
}

static bool holds_names(const judge *self, size_t i)
{
    const tc_csv_line *line = &self->sniffer->lines[i];
    const tc_line_match cells = match_line(self, i);
    return cells.is_wide && cells.fitting == 0 && cells.words > 0 &&
           2 * cells.names >= self->pattern->value_columns &&
           (line->used > 1 || self->pattern->fewest_cells == 1) &&
           (!line->is_comment || (line->used <= self->sniffer->usual_cells && line->used > 1));
}

/* Of the cells above the numbers and the times. */
typedef struct {
    size_t units, distinct;
    size_t letters; /* the units that are one letter, as grades and sizes are too */
    bool names_time;
    bool repeats_time_word; /* above numbers, as TBD may be, but no name or unit is */
} wording;

static wording wording_of(const judge *self, size_t i)
{
    const tc_csv_line *line = &self->sniffer->lines[i];
    tc_cell cells[TC_JUDGED_COLUMNS], cell;
    tc_cell_content below[TC_JUDGED_COLUMNS];
    wording found = {0};
    for (size_t at = line->begin, column = 0;
         column < TC_JUDGED_COLUMNS && tc_sniffer_next_cell(self->sniffer, line, &at, &cell);
         column++) {
        cell = tc_cell_trim(cell);
        if (!tc_content_is_value(self->pattern->columns[column]) || cell.length == 0)
            continue;
        const bool is_unit = tc_cell_is_unit(cell);
        found.units += is_unit;
        found.letters += is_unit && cell.length == 1 && cell.text[0] != '%';
        found.names_time |=
            self->pattern->columns[column] == TC_HOLDS_TIME && cell.length >= 4 &&
            (!strncasecmp(cell.text, "time", 4) || !strncasecmp(cell.text, "date", 4));
        size_t same = 0;
        while (same < found.distinct && (cells[same].length != cell.length ||
                                         memcmp(cells[same].text, cell.text, cell.length) != 0))
            same++;
        found.repeats_time_word |=
            same < found.distinct && below[same] != self->pattern->columns[column];
        below[same] = self->pattern->columns[column];
        cells[same] = cell;
        found.distinct += same == found.distinct;
    }
    return found;
}

static bool may_read_words(const tc_read_options *options)
{
    return options->all_text || options->text_columns.count > 0 || options->declares_text;
}

/* Whether a word of the line is also in the other, in the same column. */
static bool shares_word(const judge *self, const tc_csv_line *line, const tc_csv_line *other,
                        bool only_above_values)
{
    tc_cell own, cell;
    for (size_t column = 0, at = line->begin, other_at = other->begin;
         column < line->judged && tc_sniffer_next_cell(self->sniffer, line, &at, &own) &&
         tc_sniffer_next_cell(self->sniffer, other, &other_at, &cell);
         column++)
        if (line->contents[column] == TC_HOLDS_WORD && own.length == cell.length &&
            !memcmp(own.text, cell.text, own.length) &&
            (!only_above_values || tc_content_is_value(self->pattern->columns[column])))
            return true;
    return false;
}

/* A word that comes again in the next lines is a value, and no name or unit. But a line without
 * values among the rows may be the header of a second export. */
static bool has_recurring_word(const judge *self, size_t i, bool only_above_values)
{
    const tc_csv_line *lines = self->sniffer->lines;
    const size_t end = TC_MIN(self->sniffer->count, i + RECURRENCE_LINES);
    for (size_t other = i + 1; other < end; other++)
        if ((other == i + 1 || match_line(self, other).values > 0) &&
            shares_word(self, &lines[i], &lines[other], only_above_values))
            return true;
    return false;
}

/* A line that has text where the rows have text is a row, unless its other cells speak for names or
 * units. */
static bool may_be_row_with_text(tc_line_match line, wording words)
{
    if (!line.has_word_for_time)
        return words.units == words.letters;
    return !words.names_time && words.units == 0 && (line.names < 2 || words.repeats_time_word);
}

/* Whether every cell is the same word of several letters, which is no unit. */
static bool repeats_one_word(const judge *self, size_t i)
{
    const tc_csv_line *line = &self->sniffer->lines[i];
    const tc_cell first = tc_sniffer_cell(self->sniffer, line, 0);
    size_t letters = 0;
    for (size_t at = 0; at < first.length; at++)
        letters += (first.text[at] & 0x80) || isalpha((unsigned char)first.text[at]);
    if (letters < 2 || line->used < 2 || tc_cell_is_unit(first))
        return false;
    tc_cell cell;
    for (size_t column = 0, at = line->begin;
         column < line->used && tc_sniffer_next_cell(self->sniffer, line, &at, &cell); column++) {
        cell = tc_cell_trim(cell);
        if (cell.length != first.length || memcmp(cell.text, first.text, cell.length) != 0)
            return false;
    }
    return true;
}

/* A row of units gives a time's zone or its spelling, as in yyyy-mm-dd, or is a rule of dashes. A
 * header under a setting such as "Date,today" has a name for times. */
static bool may_describe_time(tc_cell cell)
{
    static const char *const signs[] = {"yy", "jj", "hh",   "utc",  "gmt",  "iso",
                                        "--", "==", "time", "date", "stamp"};
    char text[32];
    snprintf(text, sizeof text, "%.*s", (int)TC_MIN(cell.length, sizeof text), cell.text);
    for (size_t i = 0; i < TC_COUNT(signs); i++)
        if (strcasestr(text, signs[i]))
            return true;
    return cell.length < 2 || is_listed(cell, " ts zulu local lst lt cet est unit units ");
}

/* Whether a line without units has some other word right under the name of the times. Under several
 * lines of words it may rather be the header, and they the settings. */
static bool has_stray_word_for_time(const judge *self, size_t i)
{
    const tc_csv_line *line = &self->sniffer->lines[i];
    const tc_line_match cells = match_line(self, i);
    if (i == 0 || !cells.is_wide || line->contents[self->pattern->key] != TC_HOLDS_WORD ||
        !cells.has_word_for_time)
        return false;
    if (i > 1 && !line[-2].precedes_gap && holds_names(self, i - 2))
        return false;
    const wording words = wording_of(self, i);
    return words.units == 0 && !words.names_time && wording_of(self, i - 1).names_time &&
           line[-1].used == line->cells && holds_names(self, i - 1) &&
           !may_describe_time(tc_sniffer_cell(self->sniffer, line, self->pattern->key));
}

/* A row in which no cell could be measured, such as ERR,ERR,ERR. */
static bool is_failed_row(const judge *self, size_t i)
{
    return !self->sniffer->lines[i].is_comment &&
           (holds_states(self, i) || repeats_one_word(self, i) || has_stray_word_for_time(self, i));
}

/* Whether a line of words, under another, may be a row whose numbers are missing or wrong. */
static bool may_be_row(const judge *self, size_t i)
{
    const tc_read_options *options = self->sniffer->options;
    const tc_line_match line = match_line(self, i);
    if (self->sniffer->lines[i].is_comment)
        return false;
    if (is_failed_row(self, i))
        return true;
    const wording words = wording_of(self, i);
    if (line.has_word_for_word && may_be_row_with_text(line, words))
        return true;
    if (has_recurring_word(self, i, words.units > words.letters))
        return true;
    /* A word such as "closed" among times is no row of units if nothing else has a unit. */
    if (line.has_word_for_time && !options->all_text)
        return !words.names_time && (self->pattern->value_columns == 1 ||
                                     (line.names == 1 && words.units == 0 &&
                                      self->sniffer->lines[i].contents[0] == TC_HOLDS_NOTHING));
    const size_t key = self->pattern->key;
    const bool lacks_time = self->pattern->columns[key] == TC_HOLDS_TIME &&
                            self->sniffer->lines[i].contents[key] == TC_HOLDS_NOTHING;
    return may_read_words(options) || (words.units == 0 && line.names < 2 && !lacks_time);
}

static bool has_names_above(const judge *self, size_t i)
{
    if (i == 0 || !holds_names(self, i - 1))
        return false;
    const tc_csv_line *line = &self->sniffer->lines[i], *above = line - 1;
    return match_line(self, i - 1).values == 0 && above->is_comment == line->is_comment &&
           (above->used <= self->sniffer->usual_cells || above->cells == line->cells);
}

/* Whether a line of words says more about the names above it: units repeat, and leave gaps. */
static bool annotates(const judge *self, size_t i)
{
    if (!has_names_above(self, i) || may_be_row(self, i))
        return false;
    const wording line = wording_of(self, i), above = wording_of(self, i - 1);
    if (line.names_time && !above.names_time)
        return false;
    return line.units > above.units || line.distinct < above.distinct ||
           (above.names_time && !line.names_time);
}

/* The nearest line of names above the first row, which is returned if there is none. A comment
 * counts only where no other line does. */
static size_t find_nearest_names(const judge *self, size_t first_row)
{
    size_t comment = first_row;
    for (size_t i = first_row; i-- > 0;) {
        if (!holds_names(self, i))
            continue;
        if (!self->sniffer->lines[i].is_comment)
            return i;
        comment = comment == first_row ? i : comment;
    }
    return comment;
}

/* Whether the nearest line of names may rather be a row, under a header further up. */
static bool has_rival(const judge *self, size_t nearest)
{
    const tc_csv_line *lines = self->sniffer->lines;
    size_t first = 0;
    while (first < nearest && (lines[first].is_comment || !holds_names(self, first)))
        first++;
    if (first == nearest)
        return false;
    const bool is_plain_table = first == 0 && self->sniffer->text[lines[0].begin] != '#' &&
                                lines[0].used == self->sniffer->usual_cells &&
                                lines[0].cells == lines[nearest].cells;
    return may_be_row(self, nearest) ||
           (is_plain_table && (match_line(self, 0).words > match_line(self, nearest).words ||
                               shares_word(self, &lines[nearest], &lines[nearest - 1], false)));
}

/* Searches upward from the first row. False if that finds no header, or an ambiguous one. */
static bool find_above_rows(const judge *self, size_t first_row, tc_heading *out)
{
    const size_t nearest = find_nearest_names(self, first_row);
    if (nearest == first_row)
        return false;
    size_t line = nearest, units = 0;
    for (; units == 0 && annotates(self, line); line--)
        units = wording_of(self, line).units > 0 ? line : 0;
    if (line == nearest && has_rival(self, nearest))
        return false;
    *out = (tc_heading){.line = line, .is_header = true, .units = units, .rows = nearest + 1};
    return true;
}

static void rate_all(const judge *self, size_t first_row, size_t end, tc_heading *out)
{
    size_t best = 0;
    for (size_t i = 0; i < end; i++) {
        const size_t rating = rate_header(self, i, first_row < self->sniffer->count);
        if (rating > best) {
            best = rating;
            *out = (tc_heading){.line = i, .is_header = true, .rows = i + 1};
        }
    }
}

/* Passes over the comments, remarks and units between the header and the first row. */
static void pass_remarks(const judge *self, size_t first_row, tc_heading *out)
{
    for (; out->rows < first_row; out->rows++) {
        const tc_line_match line = match_line(self, out->rows);
        const bool is_comment = self->sniffer->lines[out->rows].is_comment;
        const bool gives_units = out->units == 0 && line.is_wide && line.fitting == 0 &&
                                 wording_of(self, out->rows).units > 0 &&
                                 !may_be_row(self, out->rows);
        /* Under a header of two levels, pandas gives the index's name a line of its own. */
        const bool names_index = line.words == 1 && wording_of(self, out->rows).names_time;
        const bool is_remark =
            line.fitting == 0 && line.misfitting > 0 && !is_failed_row(self, out->rows) &&
            (is_comment || (line.values == 0 && (out->units || !line.is_wide || names_index)));
        if (gives_units)
            out->units = out->rows;
        else if (!is_remark || (may_read_words(self->sniffer->options) && !out->units))
            break;
    }
}

static size_t first_uncommented(const tc_sniffer *sniffer)
{
    size_t line = 0;
    while (line < sniffer->count && sniffer->lines[line].is_comment)
        line++;
    return line;
}

/* Whether the lines above the first row of values are rows too: they outnumber the rest, all have
 * the rows' cells, and unlike settings seldom have a value. Their columns are then text. */
static bool is_table_of_words(const judge *self, size_t top, size_t first_row)
{
    const tc_sniffer *sniffer = self->sniffer;
    size_t with_values = 0;
    for (size_t i = top; i < first_row; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        if (line->cells != sniffer->usual_cells || line->precedes_gap || line->is_comment)
            return false;
        with_values += match_line(self, i).values > 0;
    }
    return first_row > top + 1 + (sniffer->count - first_row) &&
           4 * with_values < first_row - top && sniffer->lines[top].used == sniffer->usual_cells;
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

tc_status tc_heading_find(const tc_sniffer *sniffer, const tc_row_pattern *pattern, tc_heading *out,
                          tc_error *err)
{
    const tc_read_options *options = sniffer->options;
    TC_TRY(check_line_ends(sniffer, err));
    const size_t top = first_uncommented(sniffer);
    const bool is_given = options->knows_header && (options->knows_skip || !options->has_header);
    *out = (tc_heading){.line = is_given && options->knows_skip ? 0 : top,
                        .is_header = options->has_header};
    out->rows = out->line + out->is_header;
    if (is_given)
        return TC_OK;
    const judge self = {sniffer, pattern};
    const size_t first_row = find_first_row(&self);
    const bool has_rows = first_row < sniffer->count;
    if (has_rows && is_table_of_words(&self, top, first_row)) {
        *out = (tc_heading){.line = top, .is_header = true, .rows = top + 1};
        return TC_OK;
    }
    const size_t end = options->knows_skip ? TC_MIN(first_row, top + 1) : first_row;
    if (!has_rows || options->knows_skip || !find_above_rows(&self, first_row, out))
        rate_all(&self, first_row, end, out);
    if (out->is_header && !options->knows_header && sniffer->lines[out->line].cells == 1 &&
        pattern->fewest_cells > 1)
        return fail_unclear(sniffer, &sniffer->lines[out->line], err);
    if (out->is_header && has_rows)
        pass_remarks(&self, first_row, out);
    return TC_OK;
}
