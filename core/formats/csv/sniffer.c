#include "formats/csv/sniffer.h"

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

static tc_csv_line read_line(const tc_sniffer *sniffer, size_t begin, bool *is_empty)
{
    tc_csv_state state = TC_CSV_START;
    tc_csv_line line = {.begin = begin};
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
    return line;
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
    for (size_t at = 0; at < sniffer->length && sniffer->count < TC_SNIFFER_LINES;) {
        bool is_empty;
        const tc_csv_line line = read_line(sniffer, at, &is_empty);
        if (line.end == sniffer->length && !sniffer->is_whole)
            break;
        at = line.end + 1;
        tc_csv_line *last = sniffer->count > 0 ? &sniffer->lines[sniffer->count - 1] : NULL;
        if (is_empty && last)
            last->precedes_gap = true;
        else if (line.is_comment && last == sniffer->lines && last->is_comment)
            *last = line;
        else if (!is_empty)
            sniffer->lines[sniffer->count++] = line;
    }
    find_usual_cells(sniffer);
    if (!is_table(sniffer)) {
        sniffer->usual_cells = 1;
        sniffer->usual_count = 0;
    }
}

/* A wrong separator cuts through quoted cells, and leaves stray quotes in the pieces. */
static size_t rate(const tc_sniffer *sniffer)
{
    size_t rating = 0;
    for (size_t i = 0; sniffer->usual_count > 0 && i < sniffer->count; i++) {
        const tc_csv_line *line = &sniffer->lines[i];
        if (line->cells != sniffer->usual_cells || line->is_comment)
            continue;
        bool is_clean = true;
        tc_cell cell;
        for (size_t at = line->begin; is_clean && tc_sniffer_next_cell(sniffer, line, &at, &cell);)
            is_clean = cell.is_quoted || !memchr(cell.text, '"', cell.length);
        rating += TC_SNIFFER_LINES + (size_t)is_clean;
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
