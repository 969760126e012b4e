/* Passes over the qualifiers that PostgreSQL's tools write to be safe from a user's definitions,
 * and that can mean only one thing here:
 *
 *     pg_catalog.lower(x)   x::pg_catalog.text   public.t.x   x OPERATOR(pg_catalog.~) y
 *     x COLLATE "C", since text is always ordered by its bytes */
#include "sql/parser.h"

static bool is_one_of(const tc_lexeme *lexeme, const char *const *words)
{
    while (*words && !tc_lexeme_is(lexeme, *words))
        words++;
    return *words != NULL;
}

#define IS_ONE_OF(lexeme, ...) is_one_of(lexeme, (const char *const[]){__VA_ARGS__, NULL})

/* What follows a schema and its dot; without them, the lexeme itself. */
static tc_lexeme after_schema(tc_lexeme lexeme)
{
    if (!IS_ONE_OF(&lexeme, "pg_catalog", "public", "information_schema"))
        return lexeme;
    const tc_lexeme dot = tc_lex(lexeme.end);
    return tc_lexeme_is(&dot, ".") ? tc_lex(dot.end) : lexeme;
}

static tc_lexeme skip_collation(tc_lexeme lexeme)
{
    if (!tc_lexeme_is(&lexeme, "COLLATE"))
        return lexeme;
    const tc_lexeme name = after_schema(tc_lex(lexeme.end));
    return IS_ONE_OF(&name, "default", "\"default\"", "\"C\"", "\"POSIX\"", "\"ucs_basic\"")
               ? tc_lex(name.end)
               : lexeme;
}

/* Gives the sign, stretched to the closing parenthesis. Without its schema it is a plain call. */
static tc_lexeme unwrap_operator(tc_lexeme word)
{
    const tc_lexeme open = tc_lex(word.end), schema = tc_lex(open.end);
    tc_lexeme sign = after_schema(schema);
    const tc_lexeme close = tc_lex(sign.end);
    if (!tc_lexeme_is(&open, "(") || sign.start == schema.start || sign.kind != TC_LEXEME_SYMBOL ||
        IS_ONE_OF(&sign, "(", ")", ",", ".", ";", "[", "]") || !tc_lexeme_is(&close, ")"))
        return word;
    sign.end = close.end;
    return sign;
}

tc_lexeme tc_lex_after(const tc_lexeme *before)
{
    const tc_lexeme lexeme = tc_lex(before->end);
    if (lexeme.kind != TC_LEXEME_WORD || tc_lexeme_is(before, "."))
        return lexeme;
    if (tc_lexeme_is(&lexeme, "OPERATOR"))
        return unwrap_operator(lexeme);
    const tc_lexeme name = after_schema(lexeme);
    if (name.start == lexeme.start)
        return skip_collation(lexeme);
    const tc_lexeme next = tc_lex(name.end);
    const bool is_type = tc_lexeme_is(&lexeme, "pg_catalog") && IS_ONE_OF(before, "::", "AS");
    return is_type || IS_ONE_OF(&next, "(", ".") ? name : lexeme;
}
