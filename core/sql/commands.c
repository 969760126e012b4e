/* The commands that PipelineDB spells as calls of functions. */
#include <strings.h>

#include "sql/parser.h"

static const struct {
    const char *name, *arguments;
    size_t count;
    tc_statement_kind kind;
} commands[] = {
    {"pipelinedb.activate", "'name'", 1, TC_STATEMENT_ACTIVATE},
    {"pipelinedb.deactivate", "'name'", 1, TC_STATEMENT_DEACTIVATE},
    {"pipelinedb.set_ttl", "'view', 'interval', 'column'", 3, TC_STATEMENT_SET_TTL},
    {"pipelinedb.truncate_continuous_view", "'view'", 1, TC_STATEMENT_TRUNCATE_VIEW},
};

static bool has_clauses(const tc_query_syntax *query)
{
    return query->with.count || query->from || query->where || query->group_by.count ||
           query->having || query->qualify || query->order_by.count || query->limit ||
           query->offset;
}

tc_statement *tc_syntax_query_statement(tc_parser *parser, const tc_syntax *query)
{
    const tc_query_syntax *parts = query->query;
    const tc_syntax *call = parts->kind == TC_QUERY_SELECT ? parts->items.first : NULL;
    for (size_t i = 0; call && call->kind == TC_SYNTAX_CALL && i < TC_COUNT(commands); i++) {
        if (strcasecmp(call->text, commands[i].name) != 0)
            continue;
        const tc_syntax *name = call->operands.first;
        if (!call->next && !has_clauses(parts) && !call->call.filter && !call->call.over &&
            call->operands.count == commands[i].count && name->kind == TC_SYNTAX_STRING)
            return tc_syntax_statement(
                parser, (tc_statement){commands[i].kind, name, .source = name->next});
        tc_parser_fail(parser, TC_ERR_SYNTAX, call->position,
                       "this is a statement of its own: write just SELECT %s(%s)", commands[i].name,
                       commands[i].arguments);
        return NULL;
    }
    return tc_syntax_statement(parser, (tc_statement){TC_STATEMENT_QUERY, .subject = query});
}
