#include "sql/view_query.h"

#include "sql/parser.h"

const char *tc_sql_view_query(const char *sql)
{
    int depth = 0;
    for (tc_lexeme at = tc_lex(sql); at.kind != TC_LEXEME_END; at = tc_lex(at.end)) {
        depth += tc_lexeme_is(&at, "(") - tc_lexeme_is(&at, ")");
        if (depth == 0 && tc_lexeme_is(&at, "AS"))
            return tc_lex(at.end).start;
    }
    return NULL;
}
