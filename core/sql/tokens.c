/* Feeds the grammar: turns lexemes into tokens with their values. */
#include <ctype.h>
#include <string.h>

#include "sql/grammar.h"

static char *copy_text(tc_parser *parser, const char *start, const char *end)
{
    char *copy = tc_arena_string(parser->arena, start, (size_t)(end - start), parser->err);
    parser->failed |= !copy;
    return copy;
}

/* What lies between the quotes, with doubled ones made single. */
static const char *unquote(tc_parser *parser, const tc_lexeme *lexeme)
{
    char *text = copy_text(parser, lexeme->start + 1, lexeme->end - 1);
    if (!text)
        return NULL;
    char *to = text;
    for (const char *from = text; *from; from += 1 + (*from == lexeme->start[0]))
        *to++ = *from;
    *to = '\0';
    return text;
}

/* Escapes by number are refused, since they could make text that is not UTF-8. */
static const char *unescape(tc_parser *parser, const tc_lexeme *lexeme, int32_t position)
{
    static const char letters[] = "bfnrt";
    char *text = copy_text(parser, lexeme->start + 2, lexeme->end - 1), *to = text;
    for (const char *from = text; from && *from; from++) {
        const bool is_escape = *from == '\\';
        from += is_escape || *from == '\'';
        if (is_escape && strchr("01234567xuU", *from)) {
            tc_parser_fail(parser, TC_ERR_QUERY, position, "the escape \\%c is not supported",
                           *from);
            parser->err->sqlstate = TC_SQLSTATE_FEATURE_NOT_SUPPORTED;
        }
        const char *letter = is_escape ? strchr(letters, *from) : NULL;
        *to++ = *(letter ? &"\b\f\n\r\t"[letter - letters] : from);
    }
    if (text)
        *to = '\0';
    return text;
}

/* What PREPARE prepares is a statement too. */
static bool starts_statement(const tc_parser *parser)
{
    const tc_lexeme *before = &parser->recent[1].lexeme;
    return before->kind == TC_LEXEME_END || tc_lexeme_is(before, ";") ||
           (parser->first_token == TOKEN_PREPARE && tc_lexeme_is(before, "AS"));
}

static const char *lower_case(tc_parser *parser, const char *words)
{
    char *text = copy_text(parser, words, words + strlen(words));
    for (char *letter = text; letter && *letter; letter++)
        *letter = (char)tolower(*letter);
    return text;
}

/* The DAY of INTERVAL '1' DAY, which anywhere else is a name. */
static bool is_interval_unit(const tc_parser *parser)
{
    static const char *const units[] = {"year",   "years",   "month",  "months", "week",
                                        "weeks",  "day",     "days",   "hour",   "hours",
                                        "minute", "minutes", "second", "seconds"};
    if (parser->recent[1].lexeme.kind != TC_LEXEME_STRING ||
        !tc_lexeme_is(&parser->recent[2].lexeme, "interval"))
        return false;
    for (size_t i = 0; i < TC_COUNT(units); i++)
        if (tc_lexeme_is(&parser->recent[0].lexeme, units[i]))
            return true;
    return false;
}

/* Whether the text reads as "(a, b)", the names that an alias gives to columns. */
static bool lists_names(tc_lexeme at)
{
    if (!tc_lexeme_is(&at, "("))
        return false;
    do {
        at = tc_lex(at.end);
        if (at.kind != TC_LEXEME_WORD && at.kind != TC_LEXEME_QUOTED_NAME)
            return false;
        at = tc_lex(at.end);
    } while (tc_lexeme_is(&at, ","));
    return tc_lexeme_is(&at, ")");
}

/* QUALIFY and RETURNING are aliases unless an expression follows them. */
static bool starts_condition(tc_lexeme next)
{
    static const char *const after_alias[] = {
        ",",      ")",     ";",     "CROSS", "EXCEPT", "FROM",    "FULL",      "GROUP",
        "HAVING", "INNER", "JOIN",  "LEFT",  "LIMIT",  "NATURAL", "INTERSECT", "OFFSET",
        "ON",     "ORDER", "RIGHT", "UNION", "USING",  "WHERE",   "WINDOW"};
    const tc_lexeme second = tc_lex(next.end);
    if ((tc_lexeme_is(&next, "LEFT") || tc_lexeme_is(&next, "RIGHT")) && tc_lexeme_is(&second, "("))
        return true;
    for (size_t i = 0; i < TC_COUNT(after_alias); i++)
        if (tc_lexeme_is(&next, after_alias[i]))
            return false;
    return next.kind != TC_LEXEME_END && !lists_names(next);
}

static bool is_followed_by(const tc_parser *parser, const char *word)
{
    const tc_lexeme next = tc_lex(parser->recent[0].lexeme.end);
    return tc_lexeme_is(&next, word);
}

/* For a word that a parenthesis follows. */
static bool is_followed_by_query(const tc_parser *parser)
{
    const tc_lexeme first = tc_lex(tc_lex(parser->recent[0].lexeme.end).end);
    const tc_lexeme second = tc_lex(first.end);
    return tc_lexeme_is(&first, "SELECT") || tc_lexeme_is(&first, "WITH") ||
           (tc_lexeme_is(&first, "VALUES") && tc_lexeme_is(&second, "("));
}

/* Whether a star after this token stands for columns, and is no product. */
static bool starts_item(const tc_token *token)
{
    const tc_lexeme *at = &token->lexeme;
    return tc_lexeme_is(at, ",") || tc_lexeme_is(at, ".") ||
           (token->keyword && (tc_lexeme_is(at, "SELECT") || tc_lexeme_is(at, "DISTINCT") ||
                               tc_lexeme_is(at, "ALL")));
}

static bool is_token(const tc_token *token, int wanted)
{
    return token->keyword && token->keyword->token == wanted;
}

/* Whether a table, a value or an alias must come after this token. */
static bool wants_name(const tc_token *token)
{
    static const int tokens[] = {
        TOKEN_AND,          TOKEN_AS,         TOKEN_ASOF_JOIN,  TOKEN_ASOF_LEFT_JOIN,
        TOKEN_AT_TIME_ZONE, TOKEN_BARE_USING, TOKEN_CROSS_JOIN, TOKEN_DISTINCT_FROM,
        TOKEN_FROM,         TOKEN_ILIKE,      TOKEN_JOIN,       TOKEN_LATERAL,
        TOKEN_LEFT_JOIN,    TOKEN_LIKE,       TOKEN_NOT,        TOKEN_NOT_ILIKE,
        TOKEN_NOT_LIKE,     TOKEN_ON,         TOKEN_OR};
    const tc_lexeme *at = &token->lexeme;
    if (at->kind == TC_LEXEME_SYMBOL)
        return !tc_lexeme_is(at, ")") && !tc_lexeme_is(at, "]");
    for (size_t i = 0; i < TC_COUNT(tokens); i++)
        if (is_token(token, tokens[i]))
            return true;
    return false;
}

static bool declares_columns(const tc_parser *parser)
{
    const int first = parser->first_token;
    return !parser->has_selected && (first == TOKEN_CREATE_TABLE || first == TOKEN_REPLACE_TABLE ||
                                     first == TOKEN_ALTER_TABLE);
}

static bool creates_index(const tc_parser *parser)
{
    return parser->first_token == TOKEN_CREATE_INDEX ||
           parser->first_token == TOKEN_CREATE_UNIQUE_INDEX;
}

/* CONSTRAINT is a column's name unless a name and a kind of constraint follow it. */
static bool names_constraint(const tc_parser *parser)
{
    static const char *const kinds[] = {"PRIMARY", "UNIQUE",     "CHECK",
                                        "FOREIGN", "REFERENCES", "EXCLUDE"};
    const tc_lexeme name = tc_lex(parser->recent[0].lexeme.end), kind = tc_lex(name.end);
    if (name.kind != TC_LEXEME_WORD && name.kind != TC_LEXEME_QUOTED_NAME)
        return false;
    for (size_t i = 0; i < TC_COUNT(kinds); i++)
        if (tc_lexeme_is(&kind, kinds[i]))
            return true;
    return false;
}

static bool starts_alteration(const tc_parser *parser)
{
    const tc_token *recent = parser->recent;
    return parser->first_token == TOKEN_ALTER_TABLE && parser->depth == 0 &&
           (is_token(&recent[2], TOKEN_ALTER_TABLE) || tc_lexeme_is(&recent[1].lexeme, ",") ||
            is_token(&recent[2], TOKEN_IF_EXISTS));
}

/* The words that only statements which change tables or rows have. */
static bool is_in_its_statement(const tc_parser *parser, int token)
{
    const int first = parser->first_token;
    switch (token) {
    case TOKEN_PRIMARY_KEY:
        return declares_columns(parser);
    case TOKEN_CONSTRAINT:
        return declares_columns(parser) && names_constraint(parser);
    case TOKEN_BARE_USING:
        return parser->depth == 0 && (first == TOKEN_DELETE_FROM || creates_index(parser));
    case TOKEN_ON_CONFLICT:
        return first == TOKEN_INSERT_INTO && parser->depth == 0 &&
               (is_followed_by(parser, "(") || is_followed_by(parser, "DO") ||
                is_followed_by(parser, "ON"));
    case TOKEN_RETURNING:
        if (first == TOKEN_INSERT_INTO && parser->has_selected)
            return parser->depth == 0 && starts_condition(tc_lex(parser->recent[0].lexeme.end));
        return parser->depth == 0 &&
               (first == TOKEN_INSERT_INTO || first == TOKEN_UPDATE || first == TOKEN_DELETE_FROM);
    default:
        return token < TOKEN_ADD || token > TOKEN_RENAME_TO || starts_alteration(parser);
    }
}

/* Elsewhere these words may name a table that a list of columns follows. */
static bool is_in_place(const tc_parser *parser, int token)
{
    const tc_token *before = &parser->recent[1];
    if (token == TOKEN_ACTIVATE || token == TOKEN_DEACTIVATE)
        return before->lexeme.kind == TC_LEXEME_END || tc_lexeme_is(&before->lexeme, ";");
    if (token >= TOKEN_BEGIN && token <= TOKEN_UNAVAILABLE)
        return parser->is_at_start;
    if (!is_in_its_statement(parser, token))
        return false;
    if (token == TOKEN_ASOF_JOIN || token == TOKEN_ASOF_LEFT_JOIN || token == TOKEN_ASOF_OTHER_JOIN)
        return !wants_name(before);
    if (token == TOKEN_TYPE_ZONE)
        return tc_lexeme_is(&before->lexeme, ")");
    if (token == TOKEN_FRAME_UNIT)
        return parser->open_windows > 0;
    if (token == TOKEN_QUALIFY)
        return starts_condition(tc_lex(parser->recent[0].lexeme.end));
    if (token == TOKEN_NULLS_THEN_END)
        return is_followed_by(parser, ")") || is_followed_by(parser, "OVER");
    if (token == TOKEN_ARRAY_QUERY)
        return is_followed_by_query(parser);
    if (token == TOKEN_ANY)
        return before->lexeme.kind == TC_LEXEME_SYMBOL && is_followed_by_query(parser);
    if (token == TOKEN_STAR_EXCLUDE)
        return tc_lexeme_is(&before->lexeme, "*") && starts_item(&parser->recent[2]);
    if (token == TOKEN_FILTER || token == TOKEN_WITHIN_GROUP)
        return tc_lexeme_is(&before->lexeme, ")");
    return (token != TOKEN_ROLLUP && token != TOKEN_CUBE) || tc_lexeme_is(&before->lexeme, ",") ||
           tc_lexeme_is(&before->lexeme, "(") ||
           (before->keyword && before->keyword->token == TOKEN_GROUP_BY);
}

static int read_word(tc_parser *parser, const char **text)
{
    tc_token *word = &parser->recent[0];
    /* After a dot every word is a column's name. */
    const tc_token plain = *word;
    if (!tc_lexeme_is(&parser->recent[1].lexeme, "."))
        word->keyword = tc_keyword_match(&word->lexeme, NULL);
    while (word->keyword && !is_in_place(parser, word->keyword->token)) {
        word->lexeme = plain.lexeme;
        word->keyword = tc_keyword_match(&word->lexeme, word->keyword);
    }
    const int token = word->keyword              ? word->keyword->token
                      : is_interval_unit(parser) ? TOKEN_UNIT
                                                 : TOKEN_NAME;
    if (token == TOKEN_LONG_TYPE || token == TOKEN_TYPE_ZONE || token == TOKEN_NILADIC)
        *text = lower_case(parser, word->keyword->words);
    else if (token == TOKEN_TRIM_SIDE)
        *text = tc_lexeme_is(&word->lexeme, "both")      ? "btrim"
                : tc_lexeme_is(&word->lexeme, "leading") ? "ltrim"
                                                         : "rtrim";
    else
        *text = copy_text(parser, word->lexeme.start, word->lexeme.end);
    return token == TOKEN_NULLS_THEN_END && is_followed_by(parser, "OVER") ? TOKEN_NULLS_THEN_OVER
                                                                           : token;
}

static int read_token(tc_parser *parser, int32_t position, const char **text)
{
    const tc_lexeme *lexeme = &parser->recent[0].lexeme;
    switch (lexeme->kind) {
    case TC_LEXEME_END:
        return TOKEN_YYEOF;
    case TC_LEXEME_SYMBOL:
        if (lexeme->token == TOKEN_OPERATOR) /* without the parenthesis of OPERATOR(...) */
            *text = copy_text(parser, lexeme->start, tc_lex(lexeme->start).end);
        return lexeme->token;
    case TC_LEXEME_WORD:
        return read_word(parser, text);
    case TC_LEXEME_QUOTED_NAME:
    case TC_LEXEME_STRING:
        *text = unquote(parser, lexeme);
        return lexeme->kind == TC_LEXEME_STRING ? TOKEN_STRING : TOKEN_NAME;
    case TC_LEXEME_DOLLAR_STRING: {
        const size_t tag = strcspn(lexeme->start + 1, "$") + 2;
        *text = copy_text(parser, lexeme->start + tag, lexeme->end - tag);
        return TOKEN_STRING;
    }
    case TC_LEXEME_ESCAPE_STRING:
        *text = unescape(parser, lexeme, position);
        return TOKEN_STRING;
    case TC_LEXEME_PARAMETER:
        *text = copy_text(parser, lexeme->start + 1, lexeme->end);
        return TOKEN_PARAMETER;
    case TC_LEXEME_NUMBER:
    case TC_LEXEME_DURATION:
    case TC_LEXEME_TIMESTAMP:
        *text = copy_text(parser, lexeme->start, lexeme->end);
        return lexeme->kind == TC_LEXEME_NUMBER     ? TOKEN_NUMBER
               : lexeme->kind == TC_LEXEME_DURATION ? TOKEN_DURATION
                                                    : TOKEN_TIMESTAMP;
    case TC_LEXEME_FAULT:
        break;
    }
    if (tc_parser_refuse_known(parser, position))
        return TOKEN_TC_GRAMMAR_error;
    tc_parser_fail(parser, TC_ERR_SYNTAX, position, "syntax error: %s", lexeme->fault);
    if (lexeme->hint)
        tc_error_hint(parser->err, "%s", lexeme->hint);
    return TOKEN_TC_GRAMMAR_error;
}

/* The "public." that PostgreSQL's tools write before the name that a statement makes or fills. */
static tc_lexeme skip_schema(const tc_parser *parser, tc_lexeme lexeme)
{
    const tc_keyword *before = parser->recent[1].keyword;
    if (!before || !tc_lexeme_is(&lexeme, "public"))
        return lexeme;
    const bool is_first =
        parser->recent[1].lexeme.start == parser->sql + parser->statement_position - 1;
    const bool names_subject = before->token == TOKEN_IF_EXISTS ||
                               before->token == TOKEN_IF_NOT_EXISTS ||
                               (before->token == TOKEN_ON && creates_index(parser)) ||
                               (is_first && before->token != TOKEN_SELECT);
    const tc_lexeme dot = tc_lex(lexeme.end);
    return names_subject && tc_lexeme_is(&dot, ".") ? tc_lex(dot.end) : lexeme;
}

/* The ONLY of ALTER TABLE, which means nothing where no table inherits. */
static tc_lexeme skip_only(const tc_parser *parser, tc_lexeme lexeme)
{
    static const char *const actions[] = {"ADD", "DROP", "RENAME", "RESET", "SET"};
    if (!is_token(&parser->recent[1], TOKEN_ALTER_TABLE) || !tc_lexeme_is(&lexeme, "ONLY"))
        return lexeme;
    const tc_lexeme next = tc_lex(lexeme.end);
    for (size_t i = 0; i < TC_COUNT(actions); i++)
        if (tc_lexeme_is(&next, actions[i]))
            return lexeme;
    return next;
}

int tc_grammar_lex(TC_GRAMMAR_STYPE *value, int32_t *position, tc_parser *parser)
{
    tc_token *recent = parser->recent;
    memmove(recent + 1, recent, sizeof parser->recent - sizeof *recent);
    recent[0] = (tc_token){
        .lexeme = skip_schema(parser, skip_only(parser, tc_lex_after(&recent[1].lexeme)))};
    /* The end is marked right after the last token, not after a closing newline or comment. */
    const bool is_end = recent[0].lexeme.kind == TC_LEXEME_END;
    *position =
        (int32_t)((is_end ? recent[1].lexeme.end : recent[0].lexeme.start) - parser->sql) + 1;
    if ((parser->is_at_start = starts_statement(parser))) {
        parser->statement_position = *position;
        parser->parameter_count = 0;
        parser->first_token = TOKEN_YYEOF;
        parser->has_selected = false;
    }
    const int token = read_token(parser, *position, &value->TOKEN_NAME);
    if (parser->is_at_start)
        parser->first_token = token;
    parser->has_selected |= token == TOKEN_SELECT;
    parser->depth += (token == '(') - (token == ')');
    return parser->failed ? TOKEN_TC_GRAMMAR_error : token;
}
