/* The keywords. Most are phrases, whose words stay free for use as names. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "sql/grammar.h"

#define WORD(name)                \
    {                             \
#name, TOKEN_##name, NULL \
    }
/* A word of SQL that we do not take yet: still a name, but refused by name where it is not one. */
#define LATER(words, feature)             \
    {                                     \
        words, TOKEN_CLAUSE_WORD, feature \
    }

/* Of two entries that start alike, the longer comes first. */
static const tc_keyword keywords[] = {
    WORD(ALL),
    WORD(AND),
    WORD(AS),
    WORD(ASC),
    WORD(BETWEEN),
    WORD(CASE),
    WORD(DEFAULT),
    WORD(DESC),
    WORD(DESCRIBE),
    WORD(ELSE),
    WORD(END),
    WORD(FALSE),
    WORD(FOR),
    WORD(FROM),
    WORD(ILIKE),
    WORD(IN),
    WORD(IS),
    WORD(LIKE),
    WORD(LIMIT),
    WORD(LOCATION),
    WORD(NULL),
    WORD(OFFSET),
    WORD(OR),
    WORD(SELECT),
    WORD(THEN),
    WORD(TRUE),
    WORD(WHEN),
    WORD(WHERE),
    {"ARRAY [", TOKEN_ARRAY, NULL},
    {"AT TIME ZONE", TOKEN_AT_TIME_ZONE, NULL},
    {"CAST (", TOKEN_CAST, NULL},
    {"CREATE EXTERNAL TABLE", TOKEN_CREATE_EXTERNAL_TABLE, NULL},
    {"CURRENT_DATE", TOKEN_NILADIC, NULL},
    {"CURRENT_TIMESTAMP", TOKEN_NILADIC, NULL},
    {"CUBE (", TOKEN_CUBE, NULL},
    {"DISTINCT FROM", TOKEN_DISTINCT_FROM, NULL},
    {"DISTINCT ON (", TOKEN_RESERVED, "DISTINCT ON"},
    WORD(DISTINCT),
    {"DROP TABLE", TOKEN_DROP_TABLE, NULL},
    {"EXPLAIN ANALYZE", TOKEN_EXPLAIN_ANALYZE, NULL},
    WORD(EXPLAIN),
    {"EXTRACT (", TOKEN_EXTRACT, NULL},
    {"FILTER (", TOKEN_FILTER, NULL},
    {"GROUP BY", TOKEN_GROUP_BY, NULL},
    {"GROUP", TOKEN_CLAUSE_WORD, NULL},
    {"GROUPING SETS", TOKEN_GROUPING_SETS, NULL},
    WORD(HAVING),
    {"IF EXISTS", TOKEN_IF_EXISTS, NULL},
    {"IF NOT EXISTS", TOKEN_IF_NOT_EXISTS, NULL},
    {"NOT BETWEEN", TOKEN_NOT_BETWEEN, NULL},
    {"NOT ILIKE", TOKEN_NOT_ILIKE, NULL},
    {"NOT IN", TOKEN_NOT_IN, NULL},
    {"NOT LIKE", TOKEN_NOT_LIKE, NULL},
    WORD(NOT),
    {"NULLS FIRST", TOKEN_NULLS_FIRST, NULL},
    {"NULLS LAST", TOKEN_NULLS_LAST, NULL},
    {"ORDER BY", TOKEN_ORDER_BY, NULL},
    {"ORDER", TOKEN_CLAUSE_WORD, NULL},
    {"SUBPARTITION BY", TOKEN_SUBPARTITION_BY, NULL},
    {"SUBPARTITION TEMPLATE", TOKEN_SUBPARTITION_TEMPLATE, NULL},
    {"PARTITION BY", TOKEN_PARTITION_BY, NULL},
    {"ROLLUP (", TOKEN_ROLLUP, NULL},
    {"SET TIME ZONE", TOKEN_SET_TIME_ZONE, NULL},
    {"SHOW TABLES", TOKEN_SHOW_TABLES, NULL},
    {"SUBSTRING (", TOKEN_SUBSTRING, NULL},
    {"TABLE (", TOKEN_TABLE, NULL},
    {"TRIM (", TOKEN_TRIM, NULL},
    {"BOTH", TOKEN_TRIM_SIDE, NULL},
    {"LEADING", TOKEN_TRIM_SIDE, NULL},
    {"TRAILING", TOKEN_TRIM_SIDE, NULL},
    {"UNION ALL", TOKEN_UNION_ALL, NULL},
    {"VALUES (", TOKEN_VALUES, NULL},
    {"WITH RECURSIVE", TOKEN_RESERVED, "WITH RECURSIVE"},
    WORD(WITH),

    {"ALTER TABLE", TOKEN_ALTER_TABLE, NULL},
    {"CHECK TABLE", TOKEN_CHECK_TABLE, NULL},
    {"CREATE TABLE", TOKEN_CREATE_TABLE, NULL},
    {"DISTRIBUTED BY", TOKEN_DISTRIBUTED_BY, NULL},
    {"DISTRIBUTED RANDOMLY", TOKEN_DISTRIBUTED_RANDOMLY, NULL},
    {"DROP PARTITIONS BEFORE", TOKEN_DROP_PARTITIONS_BEFORE, NULL},
    {"INSERT INTO", TOKEN_INSERT_INTO, NULL},
    {"OPTIMIZE TABLE", TOKEN_OPTIMIZE_TABLE, NULL},
    WORD(COPY),

    {"ABORT", TOKEN_ROLLBACK, NULL},
    {"SET SESSION CHARACTERISTICS AS TRANSACTION", TOKEN_SET_TRANSACTIONS, NULL},
    {"SET SESSION TIME ZONE", TOKEN_SET_TIME_ZONE, NULL},
    {"SET SESSION", TOKEN_SET, NULL},
    {"SET TRANSACTION", TOKEN_SET_TRANSACTION, NULL},
    {"START TRANSACTION", TOKEN_BEGIN, NULL},
    {"DECLARE", TOKEN_UNAVAILABLE, "DECLARE CURSOR"},
    {"LISTEN", TOKEN_UNAVAILABLE, "LISTEN"},
    {"PREPARE", TOKEN_UNAVAILABLE, "PREPARE in SQL"},
    {"RELEASE", TOKEN_UNAVAILABLE, "SAVEPOINT"},
    {"ROLLBACK TO", TOKEN_UNAVAILABLE, "SAVEPOINT"},
    {"SAVEPOINT", TOKEN_UNAVAILABLE, "SAVEPOINT"},
    {"SET LOCAL", TOKEN_UNAVAILABLE, "SET LOCAL"},
    WORD(BEGIN),
    WORD(COMMIT),
    WORD(DEALLOCATE),
    WORD(DISCARD),
    WORD(RESET),
    WORD(ROLLBACK),
    WORD(SET),
    WORD(SHOW),

    {"CREATE FUNCTION", TOKEN_CREATE_FUNCTION, NULL},
    {"CREATE OR REPLACE FUNCTION", TOKEN_REPLACE_FUNCTION, NULL},
    {"CREATE OR REPLACE VIEW", TOKEN_REPLACE_VIEW, NULL},
    {"CREATE VIEW", TOKEN_CREATE_VIEW, NULL},
    {"DROP FUNCTION", TOKEN_DROP_FUNCTION, NULL},
    {"DROP VIEW", TOKEN_DROP_VIEW, NULL},

    {"CREATE CONTINUOUS VIEW", TOKEN_CREATE_CONTINUOUS_VIEW, NULL},
    {"CREATE FOREIGN TABLE", TOKEN_CREATE_FOREIGN_TABLE, NULL},
    {"CREATE STREAM", TOKEN_CREATE_STREAM, NULL},
    {"DROP CONTINUOUS VIEW", TOKEN_DROP_VIEW, NULL},
    {"DROP FOREIGN TABLE", TOKEN_DROP_STREAM, NULL},
    {"DROP STREAM", TOKEN_DROP_STREAM, NULL},
    WORD(ACTIVATE),
    WORD(DEACTIVATE),

    {"CROSS JOIN", TOKEN_CROSS_JOIN, NULL},
    {"INNER JOIN", TOKEN_JOIN, NULL},
    {"LEFT JOIN", TOKEN_LEFT_JOIN, NULL},
    {"LEFT OUTER JOIN", TOKEN_LEFT_JOIN, NULL},
    {"USING (", TOKEN_USING, NULL},
    WORD(JOIN),
    WORD(LATERAL),
    WORD(NATURAL),
    WORD(ON),

    {"CHARACTER VARYING", TOKEN_LONG_TYPE, NULL},
    {"DOUBLE PRECISION", TOKEN_LONG_TYPE, NULL},
    {"TIMESTAMP WITH TIME ZONE", TOKEN_LONG_TYPE, NULL},
    {"TIMESTAMP WITHOUT TIME ZONE", TOKEN_LONG_TYPE, NULL},

    {"EXISTS (", TOKEN_RESERVED, "EXISTS"},
    {"UNION", TOKEN_RESERVED, "UNION without ALL"},
    LATER("ALTER", "ALTER other than ALTER TABLE"),
    LATER("CREATE", "CREATE other than CREATE TABLE, STREAM, VIEW or FUNCTION"),
    LATER("DELETE", "DELETE"),
    LATER("DROP", "DROP other than DROP TABLE, STREAM, VIEW or FUNCTION"),
    LATER("ESCAPE", "ESCAPE"),
    LATER("EXCEPT", "EXCEPT"),
    LATER("FETCH", "FETCH"),
    LATER("FULL", "FULL JOIN"),
    LATER("INTERSECT", "INTERSECT"),
    LATER("ISNULL", "ISNULL for IS NULL"),
    LATER("NOTNULL", "NOTNULL for IS NOT NULL"),
    LATER("OVER", "a window function (OVER)"),
    LATER("RIGHT", "RIGHT JOIN"),
    LATER("UPDATE", "UPDATE"),
    LATER("WINDOW", "a window function (WINDOW)"),
};

static bool spells(const tc_lexeme *lexeme, const char *word, size_t length)
{
    return (size_t)(lexeme->end - lexeme->start) == length &&
           strncasecmp(lexeme->start, word, length) == 0;
}

bool tc_lexeme_is(const tc_lexeme *lexeme, const char *word)
{
    return spells(lexeme, word, strlen(word));
}

/* Where the phrase ends if it starts with `lexeme`, else NULL. */
static const char *match_phrase(const char *words, tc_lexeme lexeme)
{
    for (const char *end = NULL;; lexeme = tc_lex(end)) {
        const size_t length = strcspn(words, " ");
        if (!spells(&lexeme, words, length))
            return NULL;
        if (words[0] != '(')
            end = lexeme.end;
        if (!words[length])
            return end;
        words += length + 1;
    }
}

const tc_keyword *tc_keyword_match(tc_lexeme *word)
{
    const int initial = word->start[0] & ~('a' - 'A');
    for (size_t i = 0; i < TC_COUNT(keywords); i++) {
        const char *end =
            keywords[i].words[0] == initial ? match_phrase(keywords[i].words, *word) : NULL;
        if (end) {
            word->end = end;
            return &keywords[i];
        }
    }
    return NULL;
}

static bool is_one_of(const tc_lexeme *lexeme, const char *const *words)
{
    while (*words && !tc_lexeme_is(lexeme, *words))
        words++;
    return *words != NULL;
}

void tc_sql_name_command(const char *sql, const tc_statement *statement, char *out, size_t size)
{
    static const char *const unnamed[] = {"OR", "REPLACE", "EXTERNAL", "CONTINUOUS", NULL};
    static const char *const leading[] = {"ALTER",   "CHECK",    "CREATE", "DISCARD", "DROP",
                                          "FOREIGN", "OPTIMIZE", "START",  NULL};
    size_t used = 0;
    for (tc_lexeme word = tc_lex(sql + statement->position - 1); word.kind == TC_LEXEME_WORD;
         word = tc_lex(word.end)) {
        if (is_one_of(&word, unnamed))
            continue;
        if (used > 0 && used + 1 < size)
            out[used++] = ' ';
        for (const char *letter = word.start; letter < word.end && used + 1 < size; letter++)
            out[used++] = (char)toupper(*letter);
        if (!is_one_of(&word, leading))
            break;
    }
    out[used] = '\0';
}

void tc_sql_list_keywords(void (*offer)(void *self, const char *name), void *self)
{
    for (size_t i = 0; i < TC_COUNT(keywords); i++) {
        if (keywords[i].missing)
            continue;
        for (const char *words = keywords[i].words; *words && !strchr("([", *words);) {
            char word[24] = "";
            const size_t length = strcspn(words, " ");
            memcpy(word, words, length);
            offer(self, word);
            words += length + (words[length] == ' ');
        }
    }
}
