/* Finds the passwords in SQL, so that errors, logs and histories can leave them out. It goes by the
 * lexemes alone, because a statement that does not parse may hold a password too. */
#include "sql/parser.h"

static bool ends_statement(const tc_lexeme *lexeme)
{
    return lexeme->kind == TC_LEXEME_END || tc_lexeme_is(lexeme, ";");
}

/* The lexer goes on inside a comment that never ends, which would take quadratic time here. */
static bool ends_text(const tc_lexeme *lexeme)
{
    return lexeme->kind == TC_LEXEME_END || tc_lexeme_is(lexeme, "/*");
}

static bool may_be_string(const tc_lexeme *lexeme)
{
    return lexeme->kind == TC_LEXEME_STRING || lexeme->kind == TC_LEXEME_DOLLAR_STRING ||
           lexeme->kind == TC_LEXEME_ESCAPE_STRING || lexeme->kind == TC_LEXEME_FAULT;
}

/* Where a secret may begin after `word`; NULL if none does. */
static const char *start_after(const tc_lexeme *before, const tc_lexeme *word,
                               const tc_lexeme *next)
{
    if ((tc_lexeme_is(before, "CREATE") || tc_lexeme_is(before, "ALTER")) &&
        (tc_lexeme_is(word, "USER") || tc_lexeme_is(word, "ROLE")))
        return may_be_string(next) || ends_statement(next) ? word->end : next->end;
    return tc_lexeme_is(word, "PASSWORD") && may_be_string(next) ? word->end : NULL;
}

bool tc_sql_find_secret(const char *sql, const char **start, const char **end)
{
    tc_lexeme before = {.start = sql, .end = sql};
    for (tc_lexeme word = tc_lex(sql); !ends_text(&word);) {
        const tc_lexeme next = tc_lex(word.end);
        if ((*start = start_after(&before, &word, &next))) {
            tc_lexeme last = tc_lex(*start);
            const bool is_empty = ends_statement(&last);
            while (!ends_statement(&last) && last.kind != TC_LEXEME_FAULT)
                last = tc_lex(last.end);
            /* After a fault, a semicolon may well be part of the password. */
            *end = last.kind == TC_LEXEME_FAULT ? strchr(last.start, '\0') : last.start;
            if (!is_empty)
                return true;
        }
        before = word;
        word = next;
    }
    return false;
}

static bool has_fault(const char *sql)
{
    tc_lexeme at = tc_lex(sql);
    while (at.kind != TC_LEXEME_END && at.kind != TC_LEXEME_FAULT)
        at = tc_lex(at.end);
    return at.kind == TC_LEXEME_FAULT;
}

bool tc_sql_shows_secret(const char *sql, size_t first, size_t last)
{
    const char *start, *end = sql;
    for (bool is_first = true; tc_sql_find_secret(end, &start, &end) && start <= sql + last;
         is_first = false) {
        /* A stray quote in a password makes its rest look like further statements. */
        if (end >= sql + first || (is_first && has_fault(end)))
            return true;
    }
    return false;
}
