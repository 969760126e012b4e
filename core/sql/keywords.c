/* The keywords. Most are phrases, whose words stay free for use as names. */
#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "sql/grammar.h"

#define WORD(name)          \
    {                       \
#name, TOKEN_##name \
    }
/* A word of SQL that we do not take yet: still a name, but no alias without AS. */
#define LATER(word)             \
    {                           \
        word, TOKEN_CLAUSE_WORD \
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
    WORD(ESCAPE),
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
    {"ARRAY [", TOKEN_ARRAY},
    {"ARRAY (", TOKEN_ARRAY_QUERY},
    {"AT TIME ZONE", TOKEN_AT_TIME_ZONE},
    {"CAST (", TOKEN_CAST},
    {"CREATE EXTERNAL TABLE", TOKEN_CREATE_EXTERNAL_TABLE},
    {"CURRENT_DATE", TOKEN_NILADIC},
    {"CURRENT_TIMESTAMP", TOKEN_NILADIC},
    {"CUBE (", TOKEN_CUBE},
    {"DISTINCT FROM", TOKEN_DISTINCT_FROM},
    {"DISTINCT ON (", TOKEN_DISTINCT_ON},
    WORD(DISTINCT),
    {"DROP TABLE", TOKEN_DROP_TABLE},
    {"EXPLAIN ANALYZE", TOKEN_EXPLAIN_ANALYZE},
    WORD(EXPLAIN),
    {"EXTRACT (", TOKEN_EXTRACT},
    {"FILTER (", TOKEN_FILTER},
    {"GROUP BY", TOKEN_GROUP_BY},
    {"GROUP", TOKEN_CLAUSE_WORD},
    {"GROUPING SETS", TOKEN_GROUPING_SETS},
    WORD(HAVING),
    {"IF EXISTS", TOKEN_IF_EXISTS},
    {"IF NOT EXISTS", TOKEN_IF_NOT_EXISTS},
    {"NOT BETWEEN", TOKEN_NOT_BETWEEN},
    {"NOT ILIKE", TOKEN_NOT_ILIKE},
    {"NOT IN", TOKEN_NOT_IN},
    {"NOT LIKE", TOKEN_NOT_LIKE},
    WORD(NOT),
    {"NULLS FIRST", TOKEN_NULLS_FIRST},
    {"NULLS LAST", TOKEN_NULLS_LAST},
    {"ORDER BY", TOKEN_ORDER_BY},
    {"ORDER", TOKEN_CLAUSE_WORD},
    {"SUBPARTITION BY", TOKEN_SUBPARTITION_BY},
    {"SUBPARTITION TEMPLATE", TOKEN_SUBPARTITION_TEMPLATE},
    {"PARTITION BY", TOKEN_PARTITION_BY},
    {"ROLLUP (", TOKEN_ROLLUP},
    {"SET TIME ZONE", TOKEN_SET_TIME_ZONE},
    {"SHOW TABLES", TOKEN_SHOW_TABLES},
    {"SUBSTRING (", TOKEN_SUBSTRING},
    {"TABLE (", TOKEN_TABLE},
    {"TRIM (", TOKEN_TRIM},
    {"BOTH", TOKEN_TRIM_SIDE},
    {"LEADING", TOKEN_TRIM_SIDE},
    {"TRAILING", TOKEN_TRIM_SIDE},
    WORD(UNION),
    WORD(EXCEPT),
    WORD(INTERSECT),
    {"EXISTS (", TOKEN_EXISTS},
    {"ANY (", TOKEN_ANY},
    {"SOME (", TOKEN_ANY},
    {"VALUES (", TOKEN_VALUES},
    {"WITH RECURSIVE", TOKEN_WITH_RECURSIVE},
    {"WITH TIME ZONE", TOKEN_TYPE_ZONE},
    WORD(WITH),

    {"ALTER TABLE", TOKEN_ALTER_TABLE},
    {"CHECK TABLE", TOKEN_CHECK_TABLE},
    {"CREATE TABLE", TOKEN_CREATE_TABLE},
    {"DISTRIBUTED BY", TOKEN_DISTRIBUTED_BY},
    {"DISTRIBUTED RANDOMLY", TOKEN_DISTRIBUTED_RANDOMLY},
    {"DROP PARTITIONS BEFORE", TOKEN_DROP_PARTITIONS_BEFORE},
    {"INSERT INTO", TOKEN_INSERT_INTO},
    {"OPTIMIZE TABLE", TOKEN_OPTIMIZE_TABLE},
    WORD(COPY),

    {"BACKUP TO", TOKEN_BACKUP_TO},
    {"CREATE INDEX CONCURRENTLY", TOKEN_CREATE_INDEX},
    {"CREATE INDEX", TOKEN_CREATE_INDEX},
    {"CREATE OR REPLACE TABLE", TOKEN_REPLACE_TABLE},
    {"CREATE UNIQUE INDEX CONCURRENTLY", TOKEN_CREATE_UNIQUE_INDEX},
    {"CREATE UNIQUE INDEX", TOKEN_CREATE_UNIQUE_INDEX},
    {"DELETE FROM", TOKEN_DELETE_FROM},
    {"ON CONFLICT", TOKEN_ON_CONFLICT},
    {"SHOW CREATE TABLE", TOKEN_SHOW_CREATE_TABLE},
    {"TRUNCATE TABLE", TOKEN_TRUNCATE},
    WORD(RETURNING),
    WORD(TRUNCATE),
    WORD(UPDATE),

    {"PRIMARY KEY", TOKEN_PRIMARY_KEY},
    {"UNIQUE NULLS DISTINCT", TOKEN_UNIQUE},
    {"UNIQUE NULLS NOT DISTINCT", TOKEN_UNIQUE_NULLS_TOO},
    WORD(CONSTRAINT),

    {"ABORT", TOKEN_ROLLBACK},
    {"SET SESSION CHARACTERISTICS AS TRANSACTION", TOKEN_SET_TRANSACTIONS},
    {"SET SESSION AUTHORIZATION DEFAULT", TOKEN_DEFAULT_AUTHORIZATION},
    {"SET SESSION TIME ZONE", TOKEN_SET_TIME_ZONE},
    {"SET SESSION", TOKEN_SET},
    {"SET TRANSACTION", TOKEN_SET_TRANSACTION},
    {"START TRANSACTION", TOKEN_BEGIN},
    {"LISTEN", TOKEN_UNAVAILABLE},
    {"RELEASE SAVEPOINT", TOKEN_RELEASE},
    {"ROLLBACK TO SAVEPOINT", TOKEN_ROLLBACK_TO},
    {"ROLLBACK TO", TOKEN_ROLLBACK_TO},
    {"ROLLBACK TRANSACTION TO SAVEPOINT", TOKEN_ROLLBACK_TO},
    {"ROLLBACK TRANSACTION TO", TOKEN_ROLLBACK_TO},
    {"ROLLBACK WORK TO SAVEPOINT", TOKEN_ROLLBACK_TO},
    {"ROLLBACK WORK TO", TOKEN_ROLLBACK_TO},
    WORD(RELEASE),
    WORD(SAVEPOINT),
    {"SET LOCAL TIME ZONE", TOKEN_SET_LOCAL_ZONE},
    {"SET LOCAL", TOKEN_SET_LOCAL},
    {"DEALLOCATE PREPARE", TOKEN_DEALLOCATE},
    WORD(CLOSE),
    WORD(DECLARE),
    WORD(EXECUTE),
    WORD(FETCH),
    WORD(MOVE),
    WORD(PREPARE),
    WORD(UNLISTEN),
    WORD(BEGIN),
    WORD(COMMIT),
    WORD(DEALLOCATE),
    WORD(DISCARD),
    WORD(RESET),
    WORD(ROLLBACK),
    WORD(SET),
    WORD(SHOW),

    {"ALTER ROLE", TOKEN_ALTER_USER},
    {"ALTER USER", TOKEN_ALTER_USER},
    {"CREATE ROLE", TOKEN_CREATE_ROLE},
    {"CREATE USER", TOKEN_CREATE_USER},
    {"DROP ROLE", TOKEN_DROP_USER},
    {"DROP USER", TOKEN_DROP_USER},
    WORD(GRANT),
    WORD(REVOKE),

    {"CREATE FUNCTION", TOKEN_CREATE_FUNCTION},
    {"CREATE OR REPLACE FUNCTION", TOKEN_REPLACE_FUNCTION},
    {"CREATE OR REPLACE VIEW", TOKEN_REPLACE_VIEW},
    {"CREATE VIEW", TOKEN_CREATE_VIEW},
    {"DROP FUNCTION", TOKEN_DROP_FUNCTION},
    {"DROP VIEW", TOKEN_DROP_VIEW},

    {"CREATE CONTINUOUS VIEW", TOKEN_CREATE_CONTINUOUS_VIEW},
    {"CREATE FOREIGN TABLE", TOKEN_CREATE_FOREIGN_TABLE},
    {"CREATE STREAM", TOKEN_CREATE_STREAM},
    {"DROP CONTINUOUS VIEW", TOKEN_DROP_VIEW},
    {"DROP FOREIGN TABLE", TOKEN_DROP_STREAM},
    {"DROP STREAM", TOKEN_DROP_STREAM},
    WORD(ACTIVATE),
    WORD(DEACTIVATE),

    {"ASOF INNER JOIN", TOKEN_ASOF_JOIN},
    {"ASOF JOIN", TOKEN_ASOF_JOIN},
    {"ASOF LEFT JOIN", TOKEN_ASOF_LEFT_JOIN},
    {"ASOF LEFT OUTER JOIN", TOKEN_ASOF_LEFT_JOIN},
    {"ASOF FULL JOIN", TOKEN_ASOF_OTHER_JOIN},
    {"ASOF FULL OUTER JOIN", TOKEN_ASOF_OTHER_JOIN},
    {"ASOF RIGHT JOIN", TOKEN_ASOF_OTHER_JOIN},
    {"ASOF RIGHT OUTER JOIN", TOKEN_ASOF_OTHER_JOIN},
    {"CROSS JOIN", TOKEN_CROSS_JOIN},
    {"INNER JOIN", TOKEN_JOIN},
    {"LEFT JOIN", TOKEN_LEFT_JOIN},
    {"LEFT OUTER JOIN", TOKEN_LEFT_JOIN},
    {"USING (", TOKEN_USING},
    {"USING", TOKEN_BARE_USING},
    WORD(FULL),
    WORD(JOIN),
    WORD(LATERAL),
    WORD(NATURAL),
    WORD(ON),
    WORD(RIGHT),

    {"GROUPS", TOKEN_FRAME_UNIT},
    {"IGNORE NULLS", TOKEN_NULLS_THEN_END},
    {"RANGE", TOKEN_FRAME_UNIT},
    {"RESPECT NULLS", TOKEN_NULLS_THEN_END},
    {"ROWS", TOKEN_FRAME_UNIT},
    WORD(OVER),
    WORD(QUALIFY),
    WORD(WINDOW),

    {"EXCLUDE", TOKEN_STAR_EXCLUDE},
    {"WITHIN GROUP (", TOKEN_WITHIN_GROUP},

    {"ADD COLUMN", TOKEN_ADD},
    {"DROP COLUMN", TOKEN_DROP_COLUMN},
    {"DROP CONSTRAINT", TOKEN_DROP_CONSTRAINT},
    {"DROP", TOKEN_DROP_COLUMN},
    {"RENAME COLUMN", TOKEN_RENAME},
    {"RENAME TO", TOKEN_RENAME_TO},
    WORD(ADD),
    WORD(RENAME),

    {"CHAR VARYING", TOKEN_LONG_TYPE},
    {"TIME WITH TIME ZONE", TOKEN_LONG_TYPE},
    {"TIME WITHOUT TIME ZONE", TOKEN_LONG_TYPE},
    {"WITHOUT TIME ZONE", TOKEN_TYPE_ZONE},
    {"CHARACTER VARYING", TOKEN_LONG_TYPE},
    {"DOUBLE PRECISION", TOKEN_LONG_TYPE},
    {"TIMESTAMP WITH TIME ZONE", TOKEN_LONG_TYPE},
    {"TIMESTAMP WITHOUT TIME ZONE", TOKEN_LONG_TYPE},

    LATER("ALTER"),
    LATER("CREATE"),
    LATER("DELETE"),
    LATER("DROP"),
    LATER("FETCH"),
    LATER("ISNULL"),
    LATER("NOTNULL"),
    LATER("UPDATE"),
};

bool tc_lexeme_spells(const tc_lexeme *lexeme, const char *word, size_t length)
{
    return (size_t)(lexeme->end - lexeme->start) == length &&
           strncasecmp(lexeme->start, word, length) == 0;
}

bool tc_lexeme_is(const tc_lexeme *lexeme, const char *word)
{
    return tc_lexeme_spells(lexeme, word, strlen(word));
}

/* Where the phrase ends if it starts with `lexeme`, else NULL. */
static const char *match_phrase(const char *words, tc_lexeme lexeme)
{
    for (const char *end = NULL;; lexeme = tc_lex(end)) {
        const size_t length = strcspn(words, " ");
        if (!tc_lexeme_spells(&lexeme, words, length))
            return NULL;
        if (words[0] != '(')
            end = lexeme.end;
        if (!words[length])
            return end;
        words += length + 1;
    }
}

const tc_keyword *tc_keyword_match(tc_lexeme *word, const tc_keyword *after)
{
    const int initial = word->start[0] & ~('a' - 'A');
    for (size_t i = after ? (size_t)(after - keywords) + 1 : 0; i < TC_COUNT(keywords); i++) {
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
    static const char *const unnamed[] = {"OR",         "REPLACE", "EXTERNAL",
                                          "CONTINUOUS", "UNIQUE",  NULL};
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
        const int token = keywords[i].token;
        if (token == TOKEN_CLAUSE_WORD || token == TOKEN_RESERVED || token == TOKEN_UNAVAILABLE)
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

void tc_sql_print_name(const char *name, tc_buffer *out)
{
    tc_lexeme word = tc_lex(name);
    if (word.kind == TC_LEXEME_WORD && word.start == name && !*word.end &&
        !tc_keyword_match(&word, NULL))
        tc_buffer_add(out, name);
    else
        tc_buffer_add_quoted(out, name, strlen(name), '"');
}
