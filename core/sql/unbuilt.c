/* Statements that parse, but cannot run yet. */
#include "sql/parser.h"

static const char *unbuilt_in_table(const tc_statement *statement)
{
    for (const tc_syntax *item = statement->columns.first; item; item = item->next) {
        if (item->kind == TC_SYNTAX_KEY)
            return item->key.is_primary ? "PRIMARY KEY" : "UNIQUE";
    }
    return NULL;
}

static const char *unbuilt_in_alteration(const tc_statement *statement)
{
    for (const tc_syntax *node = statement->clauses.first; node; node = node->next) {
        if (node->operands.last && node->operands.last->kind == TC_SYNTAX_KEY)
            return "ALTER TABLE ADD of a PRIMARY KEY or UNIQUE";
    }
    return NULL;
}

const char *tc_unbuilt_feature(const tc_statement *statement)
{
    if (statement->on_conflict)
        return "ON CONFLICT";

    switch (statement->kind) {
    case TC_STATEMENT_CREATE_TABLE:
        return unbuilt_in_table(statement);
    case TC_STATEMENT_ALTER_TABLE:
        return unbuilt_in_alteration(statement);
    case TC_STATEMENT_CREATE_INDEX:
        return statement->keys.count ? "CREATE UNIQUE INDEX" : NULL;
    default:
        return NULL;
    }
}
