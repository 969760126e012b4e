/* Statements that parse, but cannot run yet. */
#include "sql/parser.h"

static const char *unbuilt_in_table(const tc_statement *statement)
{
    for (const tc_syntax *item = statement->columns.first; item; item = item->next) {
        if (item->kind == TC_SYNTAX_KEY)
            return item->key.is_primary ? "PRIMARY KEY" : "UNIQUE";

        if (item->kind == TC_SYNTAX_COLUMN && item->column.default_sql)
            return "a column's DEFAULT";
    }

    for (const tc_syntax *clause = statement->clauses.first; clause; clause = clause->next)
        if (strcmp(clause->text, "WITH") == 0)
            return "WITH (storage parameters)";

    return statement->replaces ? "CREATE OR REPLACE TABLE" : NULL;
}

const char *tc_unbuilt_feature(const tc_statement *statement)
{
    if (statement->on_conflict)
        return "ON CONFLICT";

    switch (statement->kind) {
    case TC_STATEMENT_BACKUP:
        return "BACKUP";

    case TC_STATEMENT_INSERT: {
        const tc_query_syntax *query = statement->source->query;
        if (query->kind != TC_QUERY_VALUES)
            return NULL;
        for (const tc_syntax *row = query->items.first; row; row = row->next)
            for (const tc_syntax *cell = row->operands.first; cell; cell = cell->next)
                if (cell->kind == TC_SYNTAX_DEFAULT)
                    return "DEFAULT in VALUES";
        return query->items.first->operands.count == 0 ? "DEFAULT VALUES" : NULL;
    }
    case TC_STATEMENT_CREATE_TABLE:
        return unbuilt_in_table(statement);
    case TC_STATEMENT_ALTER_TABLE:
        return "ALTER TABLE ADD, DROP COLUMN, RENAME or SET";
    case TC_STATEMENT_SHOW_CREATE_TABLE:
        return "SHOW CREATE TABLE";
    case TC_STATEMENT_CREATE_INDEX:
        return statement->keys.count ? "CREATE UNIQUE INDEX" : "CREATE INDEX";
    default:
        return NULL;
    }
}
