/* Features of PostgreSQL's SQL that we lack, so that they are refused by name.
 *
 * The table is read only after parsing has failed, so it never changes what parses. An entry
 * applies if the token that the parser refused is among its words. Whoever adds a feature deletes
 * its line here, and its statement in tests/system/server/test_pg_errors.py. */
#include <string.h>

#include "sql/parser.h"

#define MOST_WORDS 8

/* Words and signs stand one space apart. _ is any token, and ' any string. A leading ^ marks the
 * only one that may be the refused token. The first entry that applies counts. */
typedef struct {
    const char *statement; /* its first word; NULL for any; FIRST if `words` begin it */
    const char *words, *feature;
} entry;

#define FIRST ""
#define STATEMENT(words)    \
    {                       \
        FIRST, words, words \
    }
#define CLAUSE(words)      \
    {                      \
        NULL, words, words \
    }

#define TABLE_PART(words, feature) \
    {"CREATE", words, feature},    \
    {                              \
        "ALTER", words, feature    \
    }

static const entry entries[] = {
    /* Changing rows */
    STATEMENT("MERGE"),
    {"WITH", "DELETE FROM", "DELETE with or in WITH"},
    {"WITH", "UPDATE", "UPDATE with or in WITH"},
    {"WITH", "INSERT INTO", "INSERT with a leading WITH"},
    {"EXPLAIN", "INSERT INTO", "EXPLAIN INSERT"},
    {"EXPLAIN", "DELETE", "EXPLAIN DELETE"},
    {"EXPLAIN", "UPDATE", "EXPLAIN UPDATE"},
    {"UPDATE", ") = ( ^SELECT", "SET (columns) = (SELECT ...)"},
    {"INSERT", ") ^WHERE", "ON CONFLICT with an index's WHERE"},
    {NULL, "WHERE CURRENT OF", "WHERE CURRENT OF"},
    {"COPY", "PROGRAM '", "COPY with PROGRAM"},
    {"COPY", "WHERE", "COPY with WHERE"},

    /* Defining tables */
    TABLE_PART("FOREIGN KEY ( _", "FOREIGN KEY"),
    TABLE_PART("REFERENCES", "FOREIGN KEY"),
    TABLE_PART("CHECK (", "a CHECK constraint"),
    TABLE_PART("EXCLUDE USING _ ( _", "an EXCLUDE constraint"),
    TABLE_PART("GENERATED", "a GENERATED column"),
    TABLE_PART("DEFERRABLE", "a DEFERRABLE constraint"),
    TABLE_PART("INITIALLY", "a DEFERRABLE constraint"),
    TABLE_PART(") ^INCLUDE (", "a key with INCLUDE"),
    {"CREATE", "( ^LIKE", "CREATE TABLE (LIKE ...)"},
    {"CREATE", "INHERITS (", "INHERITS"},
    {"CREATE", "PARTITION OF", "PARTITION OF"},
    {"CREATE", "WITH NO DATA", "WITH NO DATA"},
    {"ALTER", "_ ^ALTER", "ALTER TABLE ALTER COLUMN"},
    {"ALTER", "SET ^_", "ALTER TABLE SET other than SET (ttl)"},
    {"ALTER", "RENAME CONSTRAINT _", "RENAME CONSTRAINT"},
    {"ALTER", "^OWNER TO", "ALTER TABLE OWNER TO"},
    {"DROP", "^,", "DROP of several objects at once"},
    STATEMENT("CREATE TEMP TABLE"),
    STATEMENT("CREATE TEMPORARY TABLE"),
    STATEMENT("CREATE UNLOGGED TABLE"),

    /* Other objects */
    STATEMENT("COMMENT ON"),
    STATEMENT("CREATE DATABASE"),
    STATEMENT("CREATE DOMAIN"),
    STATEMENT("CREATE EXTENSION"),
    STATEMENT("CREATE MATERIALIZED VIEW"),
    STATEMENT("CREATE PROCEDURE"),
    STATEMENT("CREATE SCHEMA"),
    STATEMENT("CREATE SEQUENCE"),
    STATEMENT("CREATE TRIGGER"),
    STATEMENT("CREATE TYPE"),
    STATEMENT("DROP INDEX"),
    STATEMENT("DROP SCHEMA"),
    STATEMENT("REFRESH MATERIALIZED VIEW"),

    /* Users */
    {"GRANT", "_", "GRANT other than of pg_read_all_data or pg_write_all_data"},
    {"REVOKE", "_", "REVOKE other than of pg_read_all_data or pg_write_all_data"},
    {FIRST, "ALTER ROLE _ SET _ =", "ALTER ROLE SET"},
    {FIRST, "ALTER USER _ SET _ =", "ALTER USER SET"},
    {FIRST, "SET LOCAL ROLE _", "SET ROLE"},
    {FIRST, "SET SESSION AUTHORIZATION _", "SET SESSION AUTHORIZATION"},
    {FIRST, "SET ROLE _", "SET ROLE"},

    /* Sessions and maintenance */
    STATEMENT("ANALYZE"),
    STATEMENT("CALL"),
    STATEMENT("CHECKPOINT"),
    STATEMENT("CLUSTER"),
    STATEMENT("DO"),
    STATEMENT("LISTEN"),
    STATEMENT("LOCK"),
    STATEMENT("NOTIFY"),
    STATEMENT("REINDEX"),
    STATEMENT("VACUUM"),
    {FIRST, "PREPARE TRANSACTION '", "PREPARE TRANSACTION"},
    {FIRST, "EXPLAIN EXECUTE", "EXPLAIN EXECUTE"},
    {FIRST, "EXPLAIN ANALYZE EXECUTE", "EXPLAIN EXECUTE"},
    {FIRST, "SET _ .", "a setting with a dot in its name"},
    {FIRST, "SET LOCAL _ .", "a setting with a dot in its name"},
    {FIRST, "EXPLAIN ( ANALYZE", "EXPLAIN (options)"},
    {FIRST, "EXPLAIN ( COSTS", "EXPLAIN (options)"},
    {FIRST, "EXPLAIN ( FORMAT", "EXPLAIN (options)"},
    {FIRST, "EXPLAIN ( VERBOSE", "EXPLAIN (options)"},
    STATEMENT("EXPLAIN VERBOSE"),
    {FIRST, "TABLE _", "TABLE as a query"},
    {FIRST, "ALTER", "ALTER other than ALTER TABLE or USER"},
    {FIRST, "CREATE", "CREATE other than CREATE TABLE, STREAM, VIEW, FUNCTION or USER"},
    {FIRST, "DROP", "DROP other than DROP TABLE, STREAM, VIEW, FUNCTION or USER"},

    /* Queries */
    CLAUSE("FOR SHARE"),
    CLAUSE("FOR UPDATE"),
    CLAUSE("WITH ORDINALITY"),
    CLAUSE("FETCH"),
    {NULL, "AS MATERIALIZED", "WITH ... AS MATERIALIZED"},
    {NULL, "AS NOT MATERIALIZED", "WITH ... AS NOT MATERIALIZED"},
    {NULL, "TABLESAMPLE _", "TABLESAMPLE"},
    {"SELECT", "INTO _", "SELECT INTO"},

    /* Expressions */
    {NULL, "ISNULL", "ISNULL for IS NULL"},
    {NULL, "NOTNULL", "NOTNULL for IS NOT NULL"},
    CLAUSE("SIMILAR TO"),
    {NULL, "NOT SIMILAR TO", "SIMILAR TO"},
    {NULL, "BETWEEN SYMMETRIC _", "BETWEEN SYMMETRIC"},
    CLAUSE("IS UNKNOWN"),
    CLAUSE("IS NOT UNKNOWN"),
    {NULL, "COLLATE _", "a COLLATE other than \"C\""},
    {NULL, "OVERLAPS (", "OVERLAPS"},
    {NULL, "OVERLAY ( _ PLACING", "OVERLAY"},
    {NULL, "[ _ ^:", "an array slice"},
    {NULL, "[ ^:", "an array slice"},
};

static bool fits(const tc_lexeme *lexeme, const char *word, size_t length)
{
    if (length == 1 && word[0] == '_')
        return lexeme->kind != TC_LEXEME_END && !tc_lexeme_is(lexeme, ";");
    if (length == 1 && word[0] == '\'')
        return lexeme->kind == TC_LEXEME_STRING;
    return tc_lexeme_spells(lexeme, word, length);
}

/* Whether the text at `start` reads as `words`, with the token at `refused` among them. */
static bool covers(const char *words, const char *start, const char *refused)
{
    bool is_covered = false;
    while (*words) {
        const tc_lexeme lexeme = tc_lex(start);
        const bool is_marked = *words == '^';
        words += is_marked;
        const size_t length = strcspn(words, " ");
        if (!fits(&lexeme, words, length) || (is_marked && lexeme.start != refused))
            return false;
        is_covered |= lexeme.start == refused;
        start = lexeme.end;
        words += length + (words[length] == ' ');
    }
    return is_covered;
}

const char *tc_unsupported_feature(const char *statement, const char *refused)
{
    const tc_lexeme first = tc_lex(statement);
    const char *starts[MOST_WORDS]; /* of the last tokens up to the refused one, as a ring */
    size_t count = 0;
    for (tc_lexeme at = first; at.kind != TC_LEXEME_END && at.start <= refused; at = tc_lex(at.end))
        starts[count++ % MOST_WORDS] = at.start;

    for (const entry *at = entries; at < entries + TC_COUNT(entries); at++) {
        if (at->statement && !at->statement[0]) {
            if (covers(at->words, statement, refused))
                return at->feature;
        } else if (!at->statement || tc_lexeme_is(&first, at->statement)) {
            for (size_t i = 0; i < TC_MIN(count, MOST_WORDS); i++)
                if (covers(at->words, starts[i], refused))
                    return at->feature;
        }
    }
    return NULL;
}
