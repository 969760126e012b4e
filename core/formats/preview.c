#include "formats/preview.h"

/* In order of preference: a comma may be in every row and still be a decimal mark. */
static const char separators[] = "\t;|,";

char tc_preview_newline(const char *text, size_t length)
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

bool tc_preview_next_cell(const tc_preview *preview, const tc_line *line, size_t *at, tc_cell *out)
{
    if (*at > line->end)
        return false;
    const size_t length = tc_csv_cell_end(preview->dialect, preview->text + *at, line->end - *at);
    *out = tc_cell_from(preview->text + *at, length);
    *at += length + 1;
    return true;
}

static tc_line read_line(const tc_preview *preview, size_t begin, bool *is_empty)
{
    tc_csv_state state = TC_CSV_START;
    tc_line line = {.begin = begin};
    line.end = begin + tc_csv_record_end(preview->dialect, preview->text + begin,
                                         preview->length - begin, &state);
    *is_empty = true;
    tc_cell cell;
    for (size_t at = begin; tc_preview_next_cell(preview, &line, &at, &cell);) {
        if (line.cells++ == 0 && cell.length > 0 && cell.text[0] == '#')
            /* "#" and "#id" are also names of columns. */
            line.is_comment = at > line.end || (cell.length > 1 && strchr(" #", cell.text[1]));
        if (cell.length > 0)
            line.used = line.cells;
        *is_empty &= cell.length == 0 && !cell.is_quoted;
    }
    return line;
}

static void find_usual_cells(tc_preview *preview)
{
    preview->usual_cells = 1;
    preview->usual_count = 0;
    size_t most = 0;
    for (size_t i = 0; i < preview->count && preview->count - i > most; i++) {
        const tc_line *line = &preview->lines[i];
        size_t count = 0;
        for (size_t j = i; line->cells > 1 && !line->is_comment && j < preview->count; j++)
            count += preview->lines[j].cells == line->cells && !preview->lines[j].is_comment;
        if (count > most) {
            preview->usual_cells = line->cells;
            preview->usual_count = most = count;
        }
    }
}

/* A separator in a few lines in the middle is just a character in a single column. */
static bool is_table(const tc_preview *preview)
{
    size_t first = 0, rows = 0, last_rows = 0;
    for (size_t i = 0; i < preview->count; i++) {
        const tc_line *line = &preview->lines[i];
        if (!line->is_comment && rows++ == 0)
            first = i;
        last_rows = line->cells > 1 ? last_rows + 1 : 0;
    }
    return preview->usual_count > 0 &&
           (preview->lines[first].cells > 1 || 2 * preview->usual_count > rows || last_rows > 1);
}

static void split_with(tc_preview *preview, char separator)
{
    preview->dialect.separator = separator;
    preview->count = 0;
    for (size_t at = 0; at < preview->length && preview->count < TC_PREVIEW_LINES;) {
        bool is_empty;
        const tc_line line = read_line(preview, at, &is_empty);
        if (line.end == preview->length && !preview->is_whole)
            break;
        at = line.end + 1;
        tc_line *last = preview->count > 0 ? &preview->lines[preview->count - 1] : NULL;
        if (is_empty && last)
            last->precedes_gap = true;
        else if (line.is_comment && last == preview->lines && last->is_comment)
            *last = line;
        else if (!is_empty)
            preview->lines[preview->count++] = line;
    }
    find_usual_cells(preview);
    if (!is_table(preview)) {
        preview->usual_cells = 1;
        preview->usual_count = 0;
    }
}

/* A wrong separator cuts through quoted cells, and leaves stray quotes in the pieces. */
static size_t rate(const tc_preview *preview)
{
    size_t rating = 0;
    for (size_t i = 0; preview->usual_count > 0 && i < preview->count; i++) {
        const tc_line *line = &preview->lines[i];
        if (line->cells != preview->usual_cells || line->is_comment)
            continue;
        bool is_clean = true;
        tc_cell cell;
        for (size_t at = line->begin; is_clean && tc_preview_next_cell(preview, line, &at, &cell);)
            is_clean = cell.is_quoted || !memchr(cell.text, '"', cell.length);
        rating += TC_PREVIEW_LINES + (size_t)is_clean;
    }
    return rating;
}

void tc_preview_split(tc_preview *preview)
{
    char best = preview->dialect.separator;
    if (!best) {
        size_t best_rating = 0;
        best = ',';
        for (const char *separator = separators; *separator; separator++) {
            if (!memchr(preview->text, *separator, preview->length))
                continue;
            split_with(preview, *separator);
            const size_t rating = rate(preview);
            if (rating > best_rating) {
                best = *separator;
                best_rating = rating;
            }
        }
        if (preview->dialect.separator == best)
            return;
    }
    split_with(preview, best);
}
