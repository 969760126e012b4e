/* Splits SQL into lexemes. Keywords are found later, in keywords.c. */
#include <string.h>

#include "sql/grammar.h"

/* Block comments nest. Returns what follows the comment, or NULL if it never ends. */
static const char *skip_comment(const char *cursor)
{
    for (size_t depth = 1; depth > 0; cursor++) {
        if (!cursor[0])
            return NULL;
        if (cursor[0] == '/' && cursor[1] == '*')
            depth++, cursor++;
        else if (cursor[0] == '*' && cursor[1] == '/')
            depth--, cursor++;
    }
    return cursor;
}

/* Returns what follows the next copy of the tag that ends at `cursor`, or NULL if there is none. */
static const char *skip_to_tag(const char *tag, const char *cursor)
{
    const size_t length = (size_t)(cursor - tag);
    while ((cursor = strchr(cursor, '$')) && strncmp(cursor, tag, length) != 0)
        cursor++;
    return cursor ? cursor + length : NULL;
}

#define LEXEME(name) return (tc_lexeme){TC_LEXEME_##name, start, cursor, 0, NULL, NULL}
#define SYMBOL(token) return (tc_lexeme){TC_LEXEME_SYMBOL, start, cursor, token, NULL, NULL}
#define FAULT(fault, hint) return (tc_lexeme){TC_LEXEME_FAULT, start, cursor, 0, fault, hint}

tc_lexeme tc_lex(const char *cursor)
{
    for (;;) {
        const char *const start = cursor;
        const char *marker;
        /*!re2c
        re2c:define:YYCTYPE = "unsigned char";
        re2c:define:YYCURSOR = cursor;
        re2c:define:YYMARKER = marker;
        re2c:yyfill:enable = 0;
        re2c:flags:utf-8 = 1;
        re2c:encoding-policy = fail;

        any = [\x01-\uD7FF\uE000-\U0010FFFF];
        // Text pasted from a page or saved by an editor may hold the wider spaces, and a BOM.
        space = [ \t\r\n\f\v\u00A0\u2000-\u200B\u202F\u3000\uFEFF];
        curly_quote = [\u2018\u2019\u201C\u201D];
        letter = [A-Za-z_] | (any \ ([\x01-\x7F] | space | curly_quote));
        digit = [0-9];
        word = letter (letter | digit | "$")*;
        number = (digit+ ("." digit*)? | "." digit+) ([eE] [+-]? digit+)?;
        unit = "ns" | "us" | "ms" | "s" | "m" | "h" | "d" | "w" | "mo" | "y";
        date = digit{4} "-" digit{2} "-" digit{2};
        clock = digit{2} ":" digit{2} (":" digit{2} ("." digit+)?)?;
        offset = "Z" | [+-] digit{2} ":" digit{2};
        open_string = ['] (any \ ['] | "''")*;
        open_name = ["] (any \ ["] | ["]["])*;

        [\x00] { cursor = start; LEXEME(END); }
        space+ | "--" (any \ [\r\n])* { continue; }
        "/" "*" {
            if (!(cursor = skip_comment(cursor))) {
                cursor = start + 2;
                FAULT("this comment never ends", NULL);
            }
            continue;
        }

        word { LEXEME(WORD); }
        ["]["] { FAULT("a name cannot be empty", "text goes in single quotes"); }
        open_name ["] { LEXEME(QUOTED_NAME); }
        open_name { FAULT("this quoted name never ends", NULL); }
        open_string ['] { LEXEME(STRING); }
        open_string { FAULT("this string never ends", "write a quote inside a string as ''"); }
        [eE] ['] (any \ ['\\] | "''" | [\\] any)* ['] { LEXEME(ESCAPE_STRING); }
        "$" digit+ { LEXEME(PARAMETER); }
        "$" (letter (letter | digit)*)? "$" {
            if (!(cursor = skip_to_tag(start, cursor))) {
                cursor = start + strlen(start);
                FAULT("this string never ends", "end it with the same dollar signs that begin it");
            }
            LEXEME(DOLLAR_STRING);
        }

        number { LEXEME(NUMBER); }
        (digit+ ("." digit+)? unit)+ { LEXEME(DURATION); }
        number word {
            FAULT("this is neither a number nor a duration",
                  "a duration's units are ns, us, ms, s, m, h, d and w; "
                  "a name that starts with a digit goes in double quotes");
        }
        date [T ] clock offset? { LEXEME(TIMESTAMP); }
        date {
            FAULT("this could be a date or a subtraction",
                  "write DATE 'YYYY-MM-DD', or put spaces around the minus signs");
        }

        "=>" { SYMBOL(TOKEN_ARROW); }
        "::" { SYMBOL(TOKEN_CAST_SIGN); }
        "||" { SYMBOL(TOKEN_CONCAT); }
        "&&" { SYMBOL(TOKEN_BOXES_MEET); }
        "<->" { SYMBOL(TOKEN_DISTANCE); }
        "->" { SYMBOL(TOKEN_PART); }
        "->>" { SYMBOL(TOKEN_PART_TEXT); }
        "~" { SYMBOL(*start); }
        "~*" | "!~" | "!~*" | "@>" | "<@" | "?" | "?|" | "?&" | "#>" | "#>>" | "&" | "|" | "#" |
        "<<" | ">>" { SYMBOL(TOKEN_OPERATOR); }
        "[" | "]" { SYMBOL(*start); }
        "<=" { SYMBOL(TOKEN_LESS_EQUAL); }
        ">=" { SYMBOL(TOKEN_GREATER_EQUAL); }
        "<>" | "!=" { SYMBOL(TOKEN_NOT_EQUAL); }
        [-+*/%^<>=(),.;] { SYMBOL(*start); }

        curly_quote | "`" {
            FAULT("SQL does not use this kind of quote", "write 'text' and \"a name\"");
        }
        * { FAULT("unexpected character", NULL); }
        */
    }
}
