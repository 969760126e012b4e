#include "session/copy/copy_rows.h"

#include "base/text/ascii.h"
#include "base/text/byte_order_mark.h"
#include "base/text/names.h"
#include "base/text/utf8.h"
#include "base/vectorized.h"

/* What the reader would take otherwise than PostgreSQL does: a quote, an escape, a CR, a blank that
 * it trims, or an empty cell that is not NULL. */
TC_VECTORIZED(find_oddity,
              (const tc_copy_format *format, const uint8_t *bytes, size_t length, bool *out),
              (format, bytes, length, out))
{
    const uint8_t delimiter = (uint8_t)format->delimiter, quote = (uint8_t)format->quote;
    const uint8_t minds_empty = format->null[0] != '\0';
    uint8_t odd = bytes[0] <= ' ' || bytes[0] == delimiter;
    for (size_t i = 1; i < length; i++) {
        const uint8_t a = bytes[i - 1], b = bytes[i];
        const uint8_t a_ends = (a == delimiter) | (a == '\n'),
                      b_ends = (b == delimiter) | (b == '\n');
        odd |= (uint8_t)((a == '"') | (a == quote) | (a == '\\') | (a == '\r'));
        odd |= (uint8_t)((a_ends & b_ends & minds_empty) |
                         ((a_ends ^ b_ends) & ((a_ends ? b : a) <= ' ')));
    }
    *out = odd;
}

static bool are_plain(const tc_copy_format *format, const uint8_t *bytes, size_t length)
{
    bool is_odd;
    if (format->force_not_null)
        return false;
    find_oddity(format, bytes, length, &is_odd);
    return !is_odd && (!format->null[0] || strchr(format->null, '\\') ||
                       !memmem(bytes, length, format->null, strlen(format->null)));
}

typedef struct {
    const tc_copy_format *format;
    const char *at, *end;
    char *to;
    size_t null_length;
    char newline; /* that ended the last row; 0 if the input did */
} cursor;

static bool ends_cell(const cursor *row)
{
    const char *at = row->at;
    return at == row->end || *at == row->format->delimiter || *at == '\n' || *at == '\r';
}

static void put(cursor *row, char byte)
{
    *row->to++ = byte;
    if (byte == '"')
        *row->to++ = byte;
}

static char take_number(cursor *row, int base, int most_digits)
{
    int value = 0;
    for (; most_digits-- > 0 && row->at < row->end; row->at++) {
        const int digit = tc_hex_value(*row->at);
        if (digit < 0 || digit >= base)
            break;
        value = value * base + digit;
    }
    return (char)value;
}

/* What follows a backslash. */
static char take_escape(cursor *row)
{
    static const char letters[] = "btnvfr";
    if (*row->at >= '0' && *row->at <= '7')
        return take_number(row, 8, 3);
    const char byte = *row->at++, *letter = byte ? strchr(letters, byte) : NULL;
    if (byte == 'x' && row->at < row->end && tc_hex_value(*row->at) >= 0)
        return take_number(row, 16, 2);
    return (char)(letter ? '\b' + (letter - letters) : byte);
}

static void take_text_cell(cursor *row)
{
    while (!ends_cell(row)) {
        const char byte = *row->at++;
        put(row, (char)(byte == '\\' && row->at < row->end ? take_escape(row) : byte));
    }
}

/* False if the input ends inside quotes, which may open anywhere. */
static bool take_csv_cell(cursor *row)
{
    const char quote = row->format->quote, escape = row->format->escape;
    bool is_quoted = false;
    while (is_quoted ? row->at < row->end : !ends_cell(row)) {
        const char byte = *row->at++;
        if (is_quoted && byte == escape && row->at < row->end &&
            (*row->at == quote || *row->at == escape))
            put(row, *row->at++);
        else if (byte == quote)
            is_quoted = !is_quoted;
        else
            put(row, byte);
    }
    return !is_quoted;
}

/* The reader is quickest on cells without quotes, so they stay only where they are needed. */
static void close_cell(cursor *row, char *opening)
{
    const size_t length = (size_t)(row->to - opening) - 1;
    bool needs_quotes =
        length == 0 || (uint8_t)opening[1] <= ' ' || (uint8_t)opening[length] <= ' ';
    for (size_t i = 1; i <= length; i++)
        needs_quotes |=
            opening[i] == '"' || opening[i] == '\n' || opening[i] == row->format->delimiter;
    if (needs_quotes) {
        *opening = *row->to++ = '"';
    } else {
        memmove(opening, opening + 1, length);
        row->to--;
    }
}

/* Whether the cell that was just taken from `start` on, and put after `opening`, is NULL. */
static bool is_null(const cursor *row, size_t column, const char *start, const char *opening)
{
    const tc_copy_format *format = row->format;
    const uint8_t forced = column < format->forced_count ? format->forced[column] : 0;
    const char *null = format->null;
    if ((size_t)(row->at - start) == row->null_length && memcmp(start, null, row->null_length) == 0)
        return !(forced & TC_COPY_FORCE_NOT_NULL);
    if (!(forced & TC_COPY_FORCE_NULL))
        return false;
    const char *at = opening + 1;
    for (; at < row->to && *null && *at == *null; null++)
        at += 1 + (*at == '"');
    return at == row->to && !*null;
}

static bool take_row(cursor *row, bool is_last, char newline)
{
    const tc_copy_format *format = row->format;
    for (size_t column = 0;; column++, *row->to++ = *row->at++) {
        const char *start = row->at;
        char *opening = row->to++;
        if (format->kind != TC_COPY_CSV)
            take_text_cell(row);
        else if (!take_csv_cell(row))
            return false;
        if (is_null(row, column, start, opening))
            row->to = opening;
        else
            close_cell(row, opening);
        if (row->at == row->end || *row->at != format->delimiter)
            break;
    }
    *row->to++ = '\n';
    row->newline = 0;
    /* An LF may yet follow a CR, unless CR alone has ended the rows so far. */
    if (row->at == row->end || (row->at + 1 == row->end && *row->at == '\r' && newline != '\r')) {
        row->at = row->end;
        return is_last;
    }
    row->at += row->at + 1 < row->end && row->at[0] == '\r' && row->at[1] == '\n';
    row->newline = *row->at++;
    return true;
}

/* As in PostgreSQL: it may as well be part of a cell as the end of a row. */
static tc_status fail_stray_break(char newline, tc_error *err)
{
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                    "the COPY data has %s, but its first line ends with %s",
                    newline == '\r' ? "an LF" : "a CR alone",
                    newline == '\r' ? "CR" : "LF or CRLF");
    tc_error_hint(err,
                  "end all lines alike; a line break in a cell needs quotes in FORMAT csv, and "
                  "is \\r or \\n in FORMAT text");
    return TC_ERR_DATA;
}

static bool is_end_marker(const cursor *row, bool is_last)
{
    const size_t left = (size_t)(row->end - row->at);
    return left >= 2 && row->at[0] == '\\' && row->at[1] == '.' &&
           (left == 2 ? is_last : row->at[2] == '\n' || row->at[2] == '\r');
}

tc_status tc_copy_rows_rewrite(const tc_copy_format *format, const char *bytes, size_t length,
                               bool is_last, char *newline, tc_buffer *scratch,
                               tc_rewritten_rows *out, tc_error *err)
{
    const char *last_break = memrchr(bytes, '\n', length);
    const size_t whole = last_break ? (size_t)(last_break - bytes) + 1 : 0;
    *out = (tc_rewritten_rows){whole, bytes, whole, false};
    if (length == 0)
        return TC_OK;
    if (whole > 0 && (!is_last || whole == length) && *newline != '\r' &&
        are_plain(format, (const uint8_t *)bytes, whole)) {
        *newline = '\n';
        return TC_OK;
    }

    /* The worst is an empty cell, whose one byte becomes three. */
    tc_buffer_clear(scratch);
    char *room = tc_buffer_reserve(scratch, 3 * length + 4);
    TC_TRY(tc_buffer_check(scratch, err));
    cursor done = {format, bytes, bytes + length, room, strlen(format->null), 0};
    for (cursor row = done; done.at < done.end; done = row) {
        if ((out->has_ended = is_end_marker(&row, is_last)) || !take_row(&row, is_last, *newline))
            break;
        if (!*newline)
            *newline = row.newline;
        else if (row.newline && row.newline != *newline)
            return fail_stray_break(*newline, err);
    }
    out->used = (size_t)(done.at - bytes);
    out->bytes = room;
    out->length = (size_t)(done.to - room);
    if (is_last && !out->has_ended && out->used < length)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                          "a quote in the COPY data is never closed");
    return TC_OK;
}

size_t tc_copy_row_length(const tc_copy_format *format, const char *bytes, size_t length,
                          char *newline)
{
    bool is_quoted = false;
    for (size_t i = 0; i < length; i++) {
        is_quoted ^= format->kind == TC_COPY_CSV && bytes[i] == format->quote;
        const bool is_lone_cr =
            bytes[i] == '\r' && i + 1 < length && bytes[i + 1] != '\n' && bytes[i + 1] != '\r';
        if (!is_quoted && (bytes[i] == '\n' || is_lone_cr)) {
            *newline = bytes[i];
            return i + 1;
        }
    }
    return 0;
}

/* The next cell as it is meant, with a NUL at its end. */
static const char *take_name(cursor *row, char *room)
{
    row->to = room;
    if (row->format->kind == TC_COPY_CSV)
        (void)take_csv_cell(row);
    else
        take_text_cell(row);
    char *to = room;
    for (const char *from = room; from < row->to; from += 1 + (*from == '"'))
        *to++ = *from;
    room[tc_utf8_valid_length(room, (size_t)(to - room))] = '\0';
    return room;
}

tc_status tc_copy_header_check(const tc_copy_format *format, const char *bytes, size_t length,
                               const tc_schema *columns, tc_buffer *scratch, tc_error *err)
{
    cursor row = {format, bytes + tc_byte_order_mark(bytes, length), .end = bytes + length};
    size_t count = 0;
    tc_buffer_clear(scratch);
    char *room = tc_buffer_reserve(scratch, 2 * length + 1);
    TC_TRY(tc_buffer_check(scratch, err));
    do {
        const char *name = take_name(&row, room);
        if (count < columns->count && !tc_names_match(name, columns->fields[count].name))
            return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                              "column %zu of the COPY data's header is \"%.100s\", not \"%s\"",
                              count + 1, name, columns->fields[count].name);
        count++;
    } while (row.at < row.end && *row.at++ == format->delimiter);
    if (count != columns->count)
        return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_BAD_COPY_FILE_FORMAT,
                          "the COPY data's header has %zu columns, not %zu", count, columns->count);
    return TC_OK;
}
