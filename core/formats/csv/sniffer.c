#include "formats/csv/sniffer.h"

#include "formats/convert/formatted_time.h"
#include "formats/csv/blanks.h"

/* Enough for a header and its units, if those are comments too. */
#define KEPT_COMMENTS 3

/* In order of preference: a comma may be in every row and still be a decimal mark. */
static const char separators[] = "\t;|,";

char tc_sniffer_newline(const char *text, size_t length)
{
    bool is_quoted = false, may_open = true;
    for (size_t at = 0; at < length; at++) {
        const char byte = text[at];
        if (byte == '"' && (is_quoted || may_open)) {
            is_quoted = !is_quoted;
            may_open = true;
        } else if (!is_quoted && (byte == '\r' || byte == '\n')) {
            const size_t next = at + strspn(text + at, "\r");
            return next < length && text[next] != '\n' ? '\r' : '\n';
        } else if (byte != ' ') {
            may_open = strchr(separators, byte) != NULL;
        }
    }
    return '\n';
}

bool tc_sniffer_next_cell(const tc_sniffer *sniffer, const tc_csv_line *line, size_t *at,
                          tc_cell *out)
{
    if (*at > line->end)
        return false;
    const size_t length = tc_csv_cell_end(sniffer->dialect, sniffer->text + *at, line->end - *at);
    *out = tc_cell_from(sniffer->text + *at, length);
    *at += length + 1;
    return true;
}

tc_cell tc_sniffer_cell(const tc_sniffer *sniffer, const tc_csv_line *line, size_t column)
{
    tc_cell cell;
    for (size_t at = line->begin; tc_sniffer_next_cell(sniffer, line, &at, &cell);)
        if (column-- == 0)
            return tc_cell_trim(cell);
    return (tc_cell){"", 0, false};
}

tc_cell_content tc_sniffer_content(const tc_sniffer *sniffer, tc_cell cell)
{
    const tc_read_options *options = sniffer->options;
    tc_lenient_time time;
    cell = tc_cell_trim(cell);
    /* A line of numbers is a row, even if they all have the value of a marker. */
    const tc_cell_kind kind =
        tc_cell_classify(cell, &(tc_markers){.words = options->na.words}, &time);
    if (kind == TC_CELL_EMPTY)
        return TC_HOLDS_NOTHING;
    if (kind == TC_CELL_MARKER || (kind == TC_CELL_WORD && tc_cell_is_unknown(cell)))
        return TC_HOLDS_MARKER;
    if (1U << kind & TC_NUMBER_KINDS)
        return TC_HOLDS_NUMBER;
    return kind == TC_CELL_TIME || kind == TC_CELL_CLOCK ||
                   (options->time_format &&
                    tc_formatted_time_parse(options->time_format, cell, &time))
               ? TC_HOLDS_TIME
               : TC_HOLDS_WORD;
}

tc_csv_line tc_sniffer_read_line(const tc_sniffer *sniffer, size_t begin, bool *is_empty)
{
    tc_csv_state state = TC_CSV_START;
    tc_csv_line line = {.begin = begin, .unjudged = begin};
    line.end = begin + tc_csv_record_end(sniffer->dialect, sniffer->text + begin,
                                         sniffer->length - begin, &state);
    *is_empty = true;
    tc_cell cell;
    for (size_t at = begin; tc_sniffer_next_cell(sniffer, &line, &at, &cell);) {
        if (line.cells++ == 0 && cell.length > 0 && cell.text[0] == '#')
            /* "#" and "#id" are also names of columns. */
            line.is_comment = at > line.end || (cell.length > 1 && strchr(" #", cell.text[1]));
        if (cell.length > 0)
            line.used = line.cells;
        *is_empty &= cell.length == 0 && !cell.is_quoted;
    }
    if (sniffer->dialect.separator == ' ' && sniffer->options->separator != ' ' && !*is_empty)
        line.is_comment = sniffer->text[begin] && strchr(TC_COMMENT_MARKS, sniffer->text[begin]);
    return line;
}

/* Commas that part numbers in a line with another separator may be decimal marks. */
static bool has_better_separator(const tc_sniffer *sniffer, const tc_csv_line *line)
{
    for (const char *other = separators; sniffer->dialect.separator == ',' && *other != ',';
         other++)
        if (memchr(sniffer->text + line->begin, *other, line->end - line->begin))
            return true;
    return false;
}

/* Fills in what the line's next cell holds. False if no cell is left to judge. */
static bool judge_cell(const tc_sniffer *sniffer, tc_csv_line *line)
{
    tc_cell cell;
    if (line->judged == TC_JUDGED_COLUMNS ||
        !tc_sniffer_next_cell(sniffer, line, &line->unjudged, &cell))
        return false;
    line->contents[line->judged++] = (uint8_t)tc_sniffer_content(sniffer, cell);
    return true;
}

void tc_line_fill_contents(const tc_sniffer *sniffer, tc_csv_line *line)
{
    while (judge_cell(sniffer, line))
        continue;
}

/* A line is like a row if it has two values, and either begins with one or has a time. */
static void look_for_values(const tc_sniffer *sniffer, tc_csv_line *line)
{
    size_t values = 0;
    bool has_words = false, is_anchored = false;
    while (!line->is_like_row && judge_cell(sniffer, line)) {
        const tc_cell_content content = line->contents[line->judged - 1];
        has_words |= content == TC_HOLDS_WORD;
        values += content >= TC_HOLDS_NUMBER;
        is_anchored |= content == TC_HOLDS_TIME || (content == TC_HOLDS_NUMBER && !has_words);
        line->is_like_row = values >= 2 && is_anchored;
    }
    line->has_values = values > 0 || !has_words;
    line->is_like_row = line->is_like_row && !has_better_separator(sniffer, line);
}

/* Takes the lines [begin, end), which lie under a line of words, if they have the longest run. */
static void offer_run(tc_sniffer *sniffer, size_t begin, size_t end)
{
    const tc_csv_line *lines = sniffer->lines;
    /* The lines are mostly rows, if any are, so a vote finds their number of cells. */
    uint32_t cells = 0;
    size_t lead = 0, rows = 0, others = 0;
    for (size_t i = begin; i < end; i++) {
        if (!lines[i].is_like_row)
            continue;
        cells = lead == 0 ? lines[i].cells : cells;
        lead = lines[i].cells == cells ? lead + 1 : lead - 1;
    }
    for (size_t i = begin; i < end; i++) {
        rows += lines[i].cells == cells && lines[i].is_like_row;
        others += lines[i].cells == cells && !lines[i].is_like_row;
    }
    if (rows >= 2 && rows >= others && 4 * rows >= end - begin && rows > sniffer->run_rows) {
        sniffer->run_rows = rows;
        sniffer->run_begin = begin;
        sniffer->usual_cells = cells;
    }
}

static bool find_run(tc_sniffer *sniffer)
{
    sniffer->run_rows = sniffer->run_begin = sniffer->usual_count = 0;
    for (size_t i = 0, begin = 0; i <= sniffer->count; i++) {
        if (i < sniffer->count && !sniffer->lines[i].is_comment)
            look_for_values(sniffer, &sniffer->lines[i]);
        if (i == sniffer->count || !sniffer->lines[i].has_values) {
            offer_run(sniffer, begin, i);
            begin = i + 1;
        }
    }
    for (size_t i = 0; sniffer->run_rows > 0 && i < sniffer->count; i++)
        sniffer->usual_count +=
            sniffer->lines[i].cells == sniffer->usual_cells && !sniffer->lines[i].is_comment;
    return sniffer->run_rows > 0;
}

static void find_usual_cells(tc_sniffer *sniffer)
{
    sniffer->usual_cells = 1;
    sniffer->usual_count = 0;
    size_t most = 0;
    for (size_t i = 0; i < sniffer->count && sniffer->count - i > most; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        size_t count = 0;
        for (size_t j = i; line->cells > 1 && !line->is_comment && j < sniffer->count; j++)
            count += sniffer->lines[j].cells == line->cells && !sniffer->lines[j].is_comment;
        if (count > most) {
            sniffer->usual_cells = line->cells;
            sniffer->usual_count = most = count;
        }
    }
}

/* A separator in a few lines in the middle is just a character in a single column. */
static bool is_table(const tc_sniffer *sniffer)
{
    size_t first = 0, rows = 0, last_rows = 0;
    for (size_t i = 0; i < sniffer->count; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        if (!line->is_comment && rows++ == 0)
            first = i;
        last_rows = line->cells > 1 ? last_rows + 1 : 0;
    }
    return sniffer->usual_count > 0 &&
           (sniffer->lines[first].cells > 1 || 2 * sniffer->usual_count > rows || last_rows > 1);
}

static void split_with(tc_sniffer *sniffer, char separator)
{
    sniffer->dialect.separator = separator;
    sniffer->count = 0;
    size_t comments = 0; /* at the top */
    for (size_t at = 0; at < sniffer->length && sniffer->count < sniffer->capacity;) {
        bool is_empty;
        const tc_csv_line line = tc_sniffer_read_line(sniffer, at, &is_empty);
        if (line.end == sniffer->length && !sniffer->is_whole)
            break;
        at = line.end + 1;
        if (is_empty && sniffer->count > 0)
            sniffer->lines[sniffer->count - 1].precedes_gap = true;
        if (is_empty)
            continue;
        if (line.is_comment && sniffer->count == comments && ++comments > KEPT_COMMENTS) {
            sniffer->count = --comments - 1;
            memmove(sniffer->lines, sniffer->lines + 1, sniffer->count * sizeof line);
        }
        sniffer->lines[sniffer->count++] = line;
    }
    if (find_run(sniffer))
        return;
    find_usual_cells(sniffer);
    if (!is_table(sniffer)) {
        sniffer->usual_cells = 1;
        sniffer->usual_count = 0;
    }
}

bool tc_sniffer_splits_all_alike(const tc_sniffer *sniffer)
{
    for (size_t i = 0; i < sniffer->count; i++)
        if (!sniffer->lines[i].is_comment && sniffer->lines[i].cells != sniffer->usual_cells)
            return false;
    return sniffer->usual_count > 1;
}

/* Rates the separator that the lines were split with. In order of weight:
 * 1. All lines have the same number of cells. A list in a cell, such as 1;2;3, splits the rows
 *    alike but not the header.
 * 2. The length of the longest run of similar rows.
 * 3. The number of lines that have the usual number of cells.
 * 4. How many of those have no stray quote, which a wrong separator leaves in a quoted cell. */
static size_t rate(const tc_sniffer *sniffer)
{
    const size_t base = sniffer->capacity + 1;
    size_t rating = (tc_sniffer_splits_all_alike(sniffer) * base + sniffer->run_rows) * base * base;
    for (size_t i = 0; sniffer->usual_count > 0 && i < sniffer->count; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        if (line->cells != sniffer->usual_cells || line->is_comment)
            continue;
        bool is_clean = true;
        tc_cell cell;
        for (size_t at = line->begin; is_clean && tc_sniffer_next_cell(sniffer, line, &at, &cell);)
            is_clean = cell.is_quoted || !memchr(cell.text, '"', cell.length);
        rating += sniffer->capacity + (size_t)is_clean;
    }
    return rating;
}

void tc_sniffer_split(tc_sniffer *sniffer)
{
    char best = sniffer->dialect.separator;
    if (!best) {
        size_t best_rating = 0;
        best = ',';
        for (const char *separator = separators; *separator; separator++) {
            if (!memchr(sniffer->text, *separator, sniffer->length))
                continue;
            split_with(sniffer, *separator);
            const size_t rating = rate(sniffer);
            if (rating > best_rating) {
                best = *separator;
                best_rating = rating;
            }
        }
        if (sniffer->dialect.separator == best)
            return;
    }
    split_with(sniffer, best);
}
