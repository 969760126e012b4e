/* Shows where in the SQL an error or a statement lies. */
#include <stdio.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "sql/parser.h"

#define BYTES_BEFORE 70
#define BYTES_AFTER 40

/* Copies the text with a space for each byte or character that cannot be shown, which never makes
 * it longer. Returns its width on a terminal. */
static int copy_visible(const char *from, const char *end, char *out)
{
    int width = 0;
    while (from < end) {
        utf8proc_int32_t character;
        const utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)from, end - from, &character);
        const bool is_visible = size > 0 && utf8proc_category(character) != UTF8PROC_CATEGORY_CC &&
                                utf8proc_category(character) != UTF8PROC_CATEGORY_CF;
        const utf8proc_int32_t shown = is_visible ? character : ' ';
        out += utf8proc_encode_char(shown, (uint8_t *)out);
        width += utf8proc_charwidth(shown);
        from += TC_MAX(size, 1);
    }
    *out = '\0';
    return width;
}

void tc_sql_locate_error(const char *sql, size_t length, tc_error *err)
{
    if (err->place[0] || err->sql_position < 1 || (size_t)err->sql_position > length + 1)
        return;
    const size_t spot = (size_t)err->sql_position - 1;
    size_t line = 1, start = 0, end = spot;
    for (size_t i = 0; i < spot; i++) {
        if (sql[i] == '\n') {
            line++;
            start = i + 1;
        }
    }
    while (end < length && sql[end] != '\n' && sql[end] != '\r')
        end++;

    size_t first = spot - TC_MIN(spot - start, BYTES_BEFORE);
    while (first < spot && tc_utf8_continues(sql[first]))
        first++;
    const size_t last = spot + tc_utf8_prefix(sql + spot, end - spot, BYTES_AFTER);
    err->place_quotes_sql = true;
    if (tc_sql_shows_secret(sql, first, last)) {
        snprintf(err->place, sizeof err->place, "line %zu", line);
        return;
    }
    char label[32], before[BYTES_BEFORE + 1], after[BYTES_AFTER + 1];
    int column = snprintf(label, sizeof label, "line %zu: %s", line, first > start ? "..." : "");
    column += copy_visible(sql + first, sql + spot, before);
    copy_visible(sql + spot, sql + last, after);
    snprintf(err->place, sizeof err->place, "%s%s%s%s\n%*s^", label, before, after,
             last < end ? "..." : "", column, "");
}

void tc_sql_hide_from_error(tc_error *err)
{
    if (err->place_quotes_sql)
        err->place[0] = '\0';
}

const char *tc_sql_statement_text(const char *sql, const tc_statement *statement, size_t *length)
{
    const char *start = sql + statement->position - 1;
    *length =
        statement->next ? (size_t)(statement->next->position - statement->position) : strlen(start);
    while (*length > 0 && strchr(" \t\r\n", start[*length - 1]))
        --*length;
    return start;
}

const char *tc_sql_bare_statement(const char *sql, const tc_statement *statement, size_t *length)
{
    const char *start = tc_sql_statement_text(sql, statement, length), *end = start + *length;
    for (tc_lexeme at = tc_lex(start); at.start < end; at = tc_lex(at.end))
        if (!tc_lexeme_is(&at, ";"))
            *length = (size_t)(at.end - start);
    return start;
}
