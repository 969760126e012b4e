#include "coordinator/server/pg/catalog.h"

#include <fnmatch.h>
#include <strings.h>

#include "coordinator/server/pg/protocol/types.h"

#define LONGEST_QUESTION 8192

/* psql passes a relation's id from one question to the next as a string. */
#define ID "hll_hash_text(table_name)::text"
#define KIND "CASE table_type WHEN 'VIEW' THEN 'v' WHEN 'FOREIGN' THEN 'f' ELSE 'r' END"
#define MATCHING_TABLES                                                                      \
    " FROM information_schema.tables WHERE table_name ILIKE {names} AND table_schema ILIKE " \
    "{schemas}"
#define LISTING                                                                               \
    "SELECT table_schema AS \"Schema\", table_name AS \"Name\", CASE table_type "             \
    "WHEN 'BASE TABLE' THEN 'table' WHEN 'FOREIGN' THEN 'stream' ELSE lower(table_type) END " \
    "AS \"Type\"" MATCHING_TABLES " AND " KIND " IN ({kinds}) ORDER BY 2"
#define COLUMNS(more)                                                                   \
    "SELECT column_name, lower(data_type), NULL, is_nullable = 'NO', NULL, '', ''" more \
    " FROM information_schema.columns WHERE " ID " = {literal} ORDER BY ordinal_position"
#define QUOTED(name) "'\"' || replace(" name ", '\"', '\"\"') || '\"'"
#define NOTHING "SELECT NULL LIMIT 0"

/* The wordings are patterns for fnmatch, in any letter case, and the first match counts. {literal}
 * in an answer is the question's first string after the words of `before_literal`. */
static const struct {
    const char *wording, *answer, *before_literal;
} questions[] = {
    /* psql's \dt, \dv, \d and \d NAME. */
    {"SELECT n.nspname as \"Schema\",\n  c.relname as \"Name\",*c.relkind IN (*",
     .answer = LISTING},
    {"SELECT c.oid,\n  n.nspname,\n  c.relname\nFROM pg_catalog.pg_class c*",
     .answer = "SELECT " ID ", table_schema, table_name" MATCHING_TABLES " ORDER BY 3"},
    {"SELECT c.relchecks, c.relkind, *",
     "SELECT 0, " KIND
     ", false, false, false, false, false, false, false, '', 0, '', 'p', 'd', NULL "
     "FROM information_schema.tables WHERE " ID " = {literal}",
     "WHERE c.oid"},
    {"SELECT a.attname,\n*attfdwoptions*col_description*", COLUMNS(", '', 'p', NULL, NULL"),
     "WHERE a.attrelid"},
    {"SELECT a.attname,\n*attcompression*", COLUMNS(", 'p', '', NULL, NULL"), "WHERE a.attrelid"},
    {"SELECT a.attname,\n*col_description*", COLUMNS(", 'p', NULL, NULL"), "WHERE a.attrelid"},
    {"SELECT a.attname,\n*pg_catalog.pg_attribute a*", COLUMNS(", ''"), "WHERE a.attrelid"},
    {"SELECT pg_catalog.pg_get_viewdef(*", .answer = NOTHING},
    {"SELECT s.srvname,\n*pg_catalog.pg_foreign_table f*", .answer = "SELECT 'pipelinedb', ''"},
    {"SELECT pol.polname, *", .answer = NOTHING},
    {"SELECT oid, stxrelid::pg_catalog.regclass, *", .answer = NOTHING},
    {"SELECT pubname\n*pg_catalog.pg_publication *", .answer = NOTHING},
    {"SELECT c.oid::pg_catalog.regclass*pg_catalog.pg_inherits *", .answer = NOTHING},
    {"SELECT r.rulename, *pg_catalog.pg_rewrite *", .answer = NOTHING},
    {"SELECT d.datname as \"Name\",*",
     .answer = "SELECT {database} AS \"Name\", 'UTF8' AS \"Encoding\""},
    {"SELECT n.nspname AS \"Name\",*", .answer = "SELECT 'public' AS \"Name\""},

    /* JDBC, about the types that it does not know by heart. */
    {"SELECT typinput=*, typtype, typname, pg_type.oid *pg_type.oid = $1*",
     .answer = "SELECT element <> 0 AS is_array, 'b' AS typtype, name AS typname, id AS oid FROM "
               "{types} WHERE id = $1"},
    {"SELECT n.nspname = ANY(current_schemas(true)), n.nspname, t.typname *",
     .answer = "SELECT true, 'pg_catalog', name FROM {types} WHERE id = $1"},
    {"SELECT pg_type.oid, typname *typname = $1*",
     .answer = "SELECT id, name FROM {types} WHERE name = $1"},
    {"SELECT t.typarray, arr.typname *",
     .answer = "SELECT id, name FROM {types} WHERE name = '_' || $1"},
    {"SELECT e.typdelim FROM pg_catalog.pg_type t, *",
     .answer = "SELECT ',' FROM {types} WHERE id = $1"},
    {"SELECT e.oid, n.nspname = ANY(current_schemas(true)), *",
     .answer = "SELECT element, true, 'pg_catalog', substr(name, 2) FROM {types} WHERE id = $1"},

    /* Grafana's settings page and query builder. */
    {"SELECT current_setting('server_version_num')::int/100 as version*",
     .answer = "SELECT {version_number}::int / 100 AS version"},
    {"SELECT extversion FROM pg_extension *", .answer = "SELECT NULL AS extversion LIMIT 0"},
    {"SELECT*quote_ident(table_name)* AS \"table\"*FROM information_schema.tables*",
     .answer =
         "SELECT " QUOTED("table_name") " AS \"table\" FROM information_schema.tables ORDER BY 1"},
    {"SELECT quote_ident(column_name) AS \"column\", data_type AS \"type\"*",
     "SELECT " QUOTED("column_name") " AS \"column\", lower(data_type) AS \"type\" FROM "
                                     "information_schema.columns "
                                     "WHERE {literal} IN (table_name, " QUOTED(
                                         "table_name") ") ORDER BY ordinal_position",
     "WHERE"},
};

/* Each of these is a whole question after SELECT, with or without "pg_catalog.". */
static const struct {
    const char *call, *answer;
} calls[] = {
    {"version()", "SELECT 'PostgreSQL ' || {version} AS version"},
    {"current_schema()", "SELECT 'public' AS current_schema"},
    {"current_database()", "SELECT {database} AS current_database"},
    {"current_catalog", "SELECT {database} AS current_catalog"},
    {"current_user", "SELECT {user} AS current_user"},
    {"pg_backend_pid()", "SELECT {process} AS pg_backend_pid"},
};

static bool skip(const char **text, const char *words)
{
    const bool matches = strncasecmp(*text, words, strlen(words)) == 0;
    *text += matches ? strlen(words) : 0;
    return matches;
}

static const char *answer_call(const char *sql)
{
    skip(&sql, "SELECT ");
    skip(&sql, "pg_catalog.");
    for (size_t i = 0; i < TC_COUNT(calls); i++) {
        const char *rest = sql;
        if (skip(&rest, calls[i].call) && !rest[strspn(rest, "; \r\n")])
            return calls[i].answer;
    }
    return NULL;
}

static const char *after(const char *sql, const char *words)
{
    const char *found = strcasestr(sql, words);
    return found ? found + strlen(words) : "";
}

/* What lies between the quotes of the next string. */
static tc_pg_bytes next_literal(const char *sql)
{
    const char *start = after(sql, "'"), *end = start;
    while (*end && (end[0] != '\'' || end[1] == '\''))
        end += 1 + (end[0] == '\'');
    return (tc_pg_bytes){start, end, false};
}

static void add_string(const char *text, tc_buffer *out)
{
    tc_buffer_add_quoted(out, text, strlen(text), '\'');
}

/* psql writes its pattern as ^(...)$, with .* for * and . for ?. LIKE's pattern is appended. */
static void add_pattern(const char *sql, const char *column, tc_buffer *out)
{
    tc_pg_bytes pattern = next_literal(after(sql, column));
    if (tc_pg_left(&pattern) < strlen("^()$")) {
        add_string("%", out);
        return;
    }
    /* Such a string has its backslashes doubled. */
    const size_t escape_length = skip(&(const char *){after(sql, column)}, " E") ? 2 : 1;
    tc_buffer_add(out, "'");
    for (const char *at = pattern.at + 2; at < pattern.end - 2; at++) {
        if (*at == '.') {
            tc_buffer_add(out, at[1] == '*' ? "%" : "_");
            at += at[1] == '*';
            continue;
        }
        at += *at == '\\' ? escape_length : 0;
        tc_buffer_add(out, strchr("%_\\", *at) ? "\\" : "");
        tc_buffer_append(out, at, 1);
        at += *at == '\\' ? escape_length - 1 : 0;
    }
    tc_buffer_add(out, "'");
}

static void add_types(tc_buffer *out)
{
    for (const tc_pg_type *type = tc_pg_types; type->name; type++)
        tc_buffer_printf(out, "%s(%d, '%s', 0), (%u, '_%s', %d)",
                         type == tc_pg_types ? "(VALUES " : ", ", type->oid, type->name,
                         type->array_oid, type->name, type->oid);
    tc_buffer_add(out, ") t (id, name, element)");
}

/* Steps over the blank that *answer begins with, and appends what it stands for. */
static void fill_blank(const tc_pg_connection *connection, const char *sql,
                       const char *before_literal, const char **answer, tc_buffer *out)
{
    if (skip(answer, "{names}")) {
        add_pattern(sql, "c.relname OPERATOR(pg_catalog.~)", out);
    } else if (skip(answer, "{schemas}")) {
        add_pattern(sql, "n.nspname OPERATOR(pg_catalog.~)", out);
    } else if (skip(answer, "{kinds}")) {
        const char *kinds = after(sql, "c.relkind IN (");
        tc_buffer_append(out, kinds, strcspn(kinds, ")"));
    } else if (skip(answer, "{literal}")) {
        const tc_pg_bytes literal = next_literal(after(sql, before_literal));
        tc_buffer_printf(out, "'%.*s'", (int)tc_pg_left(&literal), literal.at);
    } else if (skip(answer, "{types}")) {
        add_types(out);
    } else if (skip(answer, "{version}")) {
        add_string(tc_session_show(connection->session, "server_version").text, out);
    } else if (skip(answer, "{version_number}")) {
        add_string(tc_session_show(connection->session, "server_version_num").text, out);
    } else if (skip(answer, "{user}")) {
        add_string(connection->caller.login.name, out);
    } else if (skip(answer, "{database}")) {
        add_string(*connection->caller.database ? connection->caller.database
                                                : connection->caller.login.name,
                   out);
    } else if (skip(answer, "{process}")) {
        tc_buffer_printf(out, "%d", tc_client_pid(connection->client));
    } else {
        tc_buffer_append(out, (*answer)++, 1);
    }
}

static tc_status parse_answer(const tc_pg_connection *connection, const char *sql,
                              const char *answer, const char *before_literal, tc_script *out,
                              tc_error *err)
{
    tc_buffer text = {.memory = connection->memory};
    while (*answer) {
        const size_t plain = strcspn(answer, "{");
        tc_buffer_append(&text, answer, plain);
        if (*(answer += plain))
            fill_blank(connection, sql, before_literal, &answer, &text);
    }
    tc_status status = tc_buffer_check(&text, err);
    if (status == TC_OK)
        status = tc_script_parse(connection->memory, text.data, text.length, out, err);
    tc_buffer_release(&text);
    return status;
}

tc_status tc_pg_parse_sql(tc_pg_connection *connection, const char *sql, tc_script *out,
                          bool *is_answer, tc_error *err)
{
    const size_t length = strlen(sql);
    const char *start = sql + strspn(sql, " \t\r\n");
    const bool is_query =
        strncasecmp(start, "SELECT", strlen("SELECT")) == 0 && length <= LONGEST_QUESTION;
    const bool may_ask = is_query && (strstr(sql, "pg_") || strstr(sql, "quote_ident") ||
                                      strstr(sql, "current_setting"));
    const char *answer = is_query ? answer_call(start) : NULL, *before_literal = "";
    for (size_t i = 0; may_ask && !answer && i < TC_COUNT(questions); i++) {
        if (fnmatch(questions[i].wording, start, FNM_CASEFOLD) == 0) {
            answer = questions[i].answer;
            before_literal = questions[i].before_literal;
        }
    }
    *out = (tc_script){0};
    *is_answer = answer != NULL;
    if (answer)
        return parse_answer(connection, sql, answer, before_literal, out, err);
    const tc_status status = tc_script_parse(connection->memory, sql, length, out, err);
    const bool is_beyond_us =
        status == TC_ERR_SYNTAX ||
        (status != TC_OK && err->sqlstate == TC_SQLSTATE_FEATURE_NOT_SUPPORTED);
    if (!is_beyond_us || !may_ask || !strstr(sql, "pg_catalog."))
        return status;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                    "this query of PostgreSQL's catalog is not supported");
    tc_error_hint(
        err, "use \\dt, \\d NAME, or information_schema.tables and information_schema.columns");
    return TC_ERR_QUERY;
}
