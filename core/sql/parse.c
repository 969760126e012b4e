/* The parser's entry, and its errors. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text/names.h"
#include "base/text/size.h"
#include "base/text/utf8.h"
#include "sql/grammar.h"

void tc_parser_fail(tc_parser *parser, tc_status status, int32_t position, const char *format, ...)
{
    char message[sizeof parser->err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tc_error_set(parser->err, status, "%s", message);
    parser->err->sql_position = parser->fixed_position ? parser->fixed_position : position;
    parser->failed = true;
}

void tc_parser_refuse(tc_parser *parser, int32_t position, const char *feature)
{
    tc_parser_fail(parser, TC_ERR_QUERY, position, "%s is not supported yet", feature);
    parser->err->sqlstate = TC_SQLSTATE_FEATURE_NOT_SUPPORTED;
}

bool tc_parser_refuse_known(tc_parser *parser, int32_t position)
{
    const char *feature = tc_unsupported_feature(parser->sql + parser->statement_position - 1,
                                                 parser->sql + position - 1);
    if (feature)
        tc_parser_refuse(parser, position, feature);
    return feature != NULL;
}

static int32_t position_of(const tc_parser *parser, const char *place)
{
    return (int32_t)(place - parser->sql) + 1;
}

typedef struct {
    char text[48];
} excerpt;

static excerpt excerpt_of(const tc_lexeme *lexeme)
{
    excerpt out = {""};
    const size_t length = (size_t)(lexeme->end - lexeme->start);
    memcpy(out.text, lexeme->start, tc_utf8_prefix(lexeme->start, length, sizeof out.text - 1));
    return out;
}

static bool expects(const char *const *expected, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(expected[i], name) == 0)
            return true;
    return false;
}

/* A misspelt keyword may have passed as an alias, so the word before is a suspect too. */
static bool suggest_keyword(const tc_parser *parser, const char *const *expected, size_t count)
{
    for (size_t age = 0; age < 2; age++) {
        const tc_token *token = &parser->recent[age];
        if (token->lexeme.kind != TC_LEXEME_WORD || token->keyword)
            continue;
        const excerpt word = excerpt_of(&token->lexeme);
        tc_suggestion suggestion = {.wanted = word.text};
        for (size_t i = 0; i < count && strlen(word.text) > 3; i++)
            if (expected[i][0] >= 'A' && expected[i][0] <= 'Z')
                tc_suggestion_offer(&suggestion, expected[i]);
        if (tc_suggestion_hint(&suggestion, parser->err))
            return true;
    }
    return false;
}

static void hint_at_cause(const tc_parser *parser, const char *const *expected, size_t count)
{
    const tc_token *token = &parser->recent[0];
    const bool wants_name =
        expects(expected, count, "a name") || expects(expected, count, "an expression");
    if (token->keyword && wants_name && !strchr(token->keyword->words, ' '))
        tc_error_hint(parser->err, "%s is a keyword; as a name it needs double quotes",
                      token->keyword->words);
    else if (tc_lexeme_is(&token->lexeme, "ORDER"))
        tc_error_hint(parser->err, "write ORDER BY");
    else if (!suggest_keyword(parser, expected, count) && expects(expected, count, "WHERE") &&
             (tc_lexeme_is(&token->lexeme, ".") || tc_lexeme_is(&token->lexeme, "/")))
        tc_error_hint(parser->err, "a file's path goes in single quotes");
}

#define MOST_EXPECTED 4

/* A few of the tokens that could come next, the likeliest first. Returns how many. */
static size_t choose_expected(const char *const *expected, size_t count,
                              const char *chosen[MOST_EXPECTED])
{
    static const char *const likeliest[] = {
        "an expression", "a name",      "a type",       "an operator", "')'",
        "SELECT",        "INSERT INTO", "CREATE TABLE", "FROM",        "WHERE",
        "','",           "GROUP BY",    "ORDER BY",     "LIMIT",       "the end"};
    size_t taken = 0;
    for (size_t i = 0; i < TC_COUNT(likeliest) && taken < MOST_EXPECTED; i++)
        if (expects(expected, count, likeliest[i]))
            chosen[taken++] = likeliest[i];
    for (size_t i = 0; i < count && taken < MOST_EXPECTED; i++)
        if (!expects(chosen, taken, expected[i]))
            chosen[taken++] = expected[i];
    return taken;
}

void tc_parser_reject(tc_parser *parser, const char *const *expected, size_t count)
{
    const tc_lexeme *lexeme = &parser->recent[0].lexeme;
    const bool is_end = lexeme->kind == TC_LEXEME_END;
    const int32_t position =
        position_of(parser, is_end ? parser->recent[1].lexeme.end : lexeme->start);
    if (!is_end && tc_parser_refuse_known(parser, position))
        return;

    const char *chosen[MOST_EXPECTED];
    const size_t shown = choose_expected(expected, count, chosen);
    const char *opening = shown < count ? ": expected, for example, " : ": expected ";
    char list[320] = "";
    for (size_t i = 0, used = 0; i < shown && used < sizeof list; i++) {
        const char *before = i == 0 ? opening : i + 1 < shown ? ", " : " or ";
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%s", before, chosen[i]);
    }
    if (is_end)
        tc_parser_fail(parser, TC_ERR_SYNTAX, position, "syntax error at the end%s", list);
    else
        tc_parser_fail(parser, TC_ERR_SYNTAX, position, "syntax error at \"%s\"%s",
                       excerpt_of(lexeme).text, list);
    hint_at_cause(parser, expected, count);
}

/* A syntax error quotes the token at fault, which must not be part of a password. */
static void hide_secret(const tc_parser *parser)
{
    const int32_t position = parser->err->sql_position;
    if (parser->fixed_position || parser->err->sqlstate != TC_SQLSTATE_SYNTAX_ERROR ||
        position < 1 ||
        !tc_sql_shows_secret(parser->sql, (size_t)position - 1, (size_t)position - 1))
        return;
    tc_error_set(parser->err, TC_ERR_SYNTAX, "syntax error in the options of a user");
    tc_error_hint(parser->err, "write PASSWORD 'text', with any quote in it doubled");
    parser->err->sql_position = position;
}

static tc_status parse(const char *sql, size_t length, int32_t position, tc_arena *arena,
                       const tc_statement **out, tc_error *err)
{
    *out = NULL;
    if (length > TC_MAX_SQL_BYTES)
        return tc_fail(err, TC_ERR_LIMIT, "the SQL is longer than the limit of %s",
                       tc_size_print(TC_MAX_SQL_BYTES).text);
    const char *text = tc_arena_string(arena, sql, length, err);
    if (!text)
        return TC_ERR_MEMORY;

    tc_parser parser = {.sql = text, .arena = arena, .err = err, .fixed_position = position};
    parser.recent[0].lexeme.start = parser.recent[0].lexeme.end = text;
    const size_t valid = tc_utf8_valid_length(text, strlen(text));
    if (valid < length) {
        tc_parser_fail(&parser, TC_ERR_SYNTAX, position_of(&parser, text + valid),
                       text[valid] ? "the SQL is not valid UTF-8" : "the SQL holds a NUL byte");
        err->sqlstate = TC_SQLSTATE_CHARACTER_NOT_IN_REPERTOIRE;
    }
    if (parser.failed || tc_grammar_parse(&parser) != 0) {
        hide_secret(&parser);
        return err->status;
    }
    *out = parser.first;
    return TC_OK;
}

tc_status tc_sql_parse(const char *sql, size_t length, tc_arena *arena, const tc_statement **out,
                       tc_error *err)
{
    return parse(sql, length, 0, arena, out, err);
}

tc_status tc_sql_parse_at(const char *sql, int32_t position, tc_arena *arena,
                          const tc_statement **out, tc_error *err)
{
    return parse(sql, strlen(sql), position, arena, out, err);
}
