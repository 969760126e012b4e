#include "plan/bind/set_returning.h"

#include <strings.h>

#include "plan/bind/aggregate.h"
#include "plan/bind/common.h"

#define MOST_CALLS 256

typedef struct tc_row_calls {
    const tc_syntax *calls[MOST_CALLS];
    size_t count; /* goes on counting when they do not fit */
    uint32_t first_column;
} row_calls;

static bool calls(const tc_syntax *node, const char *name)
{
    return node->kind == TC_SYNTAX_CALL && strcasecmp(node->text, name) == 0;
}

static bool is_unnest(const tc_syntax *node)
{
    return (calls(node, "unnest") && node->operands.count == 1) ||
           calls(node, "generate_subscripts");
}

const tc_syntax *tc_bind_subscripts_call(tc_binder *binder, const tc_syntax *call)
{
    if (!calls(call, "generate_subscripts"))
        return call;
    if (call->operands.count != 2)
        return tc_refuse_as(binder, call, TC_SQLSTATE_UNDEFINED_FUNCTION,
                            "generate_subscripts takes an array and a dimension");
    tc_syntax *nodes = tc_bind_array(binder, 5, tc_syntax);
    if (!nodes)
        return NULL;
    nodes[0] = *call;
    nodes[0].operands = (tc_syntax_list){nodes + 1, nodes + 1, 1};
    nodes[1] = (tc_syntax){TC_SYNTAX_OPERATOR, call->position, TC_SUBSCRIPTS,
                           .operands = {nodes + 2, nodes + 4, 3}};
    nodes[2] = *call->operands.first;
    nodes[3] = *call->operands.last;
    nodes[4] = (tc_syntax){TC_SYNTAX_NUMBER, call->position, .text = "1"};
    nodes[2].next = nodes + 3;
    nodes[3].next = nodes + 4;
    return nodes;
}

/* Not where a row may or may not be computed, nor in an aggregate: PostgreSQL refuses those too. */
static void collect(const tc_syntax *node, unsigned depth, row_calls *out)
{
    if (is_unnest(node) || calls(node, "generate_series") ||
        calls(node, "pg_partition_ancestors")) {
        if (out->count++ < MOST_CALLS)
            out->calls[out->count - 1] = node;
        return;
    }
    if (depth > TC_MAX_EXPR_DEPTH || node->kind == TC_SYNTAX_CASE ||
        node->kind == TC_SYNTAX_SIMPLE_CASE || calls(node, "coalesce") ||
        (node->kind == TC_SYNTAX_CALL && tc_is_aggregate_call(node)))
        return;
    for (const tc_syntax *part = node->operands.first; part; part = part->next)
        collect(part, depth + 1, out);
}

/* Several calls of unnest become one, which goes through the arrays side by side. */
static const tc_syntax *unite(tc_binder *binder, const row_calls *found)
{
    if (found->count == 1)
        return found->calls[0];
    tc_syntax *united = tc_bind_array(binder, found->count + 1, tc_syntax);
    if (!united)
        return NULL;
    tc_syntax *arrays = united + 1;
    for (size_t i = 0; i < found->count; i++) {
        if (!is_unnest(found->calls[i]))
            return tc_refuse_as(binder, found->calls[i], TC_SQLSTATE_FEATURE_NOT_SUPPORTED,
                                "%s beside another call that gives rows belongs in FROM",
                                found->calls[i]->text);
        const tc_syntax *call = tc_bind_subscripts_call(binder, found->calls[i]);
        if (!call)
            return NULL;
        arrays[i] = *call->operands.first;
        arrays[i].next = i + 1 < found->count ? &arrays[i + 1] : NULL;
    }
    *united = *found->calls[0];
    united->text = "unnest";
    united->operands = (tc_syntax_list){arrays, &arrays[found->count - 1], found->count};
    return united;
}

const tc_plan *tc_bind_row_calls(tc_binder *binder, const tc_query_syntax *query,
                                 const tc_plan *plan, tc_scope *scope)
{
    row_calls found = {.first_column = (uint32_t)plan->schema.count};
    for (const tc_syntax *item = query->items.first; item; item = item->next)
        collect(item, 0, &found);
    if (found.count == 0)
        return plan;
    if (found.count > MOST_CALLS)
        return tc_refuse(binder, found.calls[0],
                         "a select list has at most %d calls that give rows", MOST_CALLS);
    const tc_syntax *call = unite(binder, &found);
    if (!call || !(plan = tc_bind_expansion(binder, plan, scope, call, false)))
        return NULL;
    row_calls *kept = tc_bind_array(binder, 1, row_calls);
    tc_origin *origins = tc_bind_array(binder, plan->schema.count, tc_origin);
    if (!kept || !origins)
        return NULL;
    for (size_t i = 0; i < plan->schema.count; i++)
        origins[i] = i >= found.first_column ? (tc_origin){NULL, true}
                     : scope->origins        ? scope->origins[i]
                                             : (tc_origin){scope->name, false};
    *kept = found;
    scope->schema = &plan->schema;
    scope->origins = origins;
    scope->row_calls = kept;
    return plan;
}

bool tc_scope_find_row_call(const tc_scope *scope, const tc_syntax *call, uint32_t *out)
{
    const row_calls *known = scope->row_calls;
    for (uint32_t i = 0; known && i < known->count; i++) {
        *out = known->first_column + i;
        if (known->calls[i] == call)
            return true;
    }
    return false;
}
