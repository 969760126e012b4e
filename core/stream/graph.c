#include "stream/graph.h"

#include <stdlib.h>

#include "base/text/names.h"

tc_targets tc_targets_of(const tc_definition_set *set, const Tercet__StreamDefinition *definition)
{
    const tc_live_definition *function =
        definition->function ? tc_find_output_function(set, definition->function) : NULL;
    const Tercet__StreamDefinition *owner = function ? function->stored : definition;
    return (tc_targets){owner->targets, definition->source ? owner->n_targets : 0};
}

static bool feeds(const tc_definition_set *set, const Tercet__StreamDefinition *writer,
                  const char *name)
{
    const tc_targets targets = tc_targets_of(set, writer);
    return writer->source && (tc_names_match(writer->name, name) ||
                              tc_names_hold(targets.names, targets.count, name));
}

static void clear_marks(const tc_definition_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        set->items[i]->is_marked = false;
}

static unsigned measure(const tc_definition_set *set, tc_live_definition *reader)
{
    if (reader->is_marked)
        return reader->depth;
    reader->is_marked = true;
    reader->depth = 0;
    for (size_t i = 0; reader->stored->source && i < set->count; i++) {
        if (feeds(set, set->items[i]->stored, reader->stored->source)) {
            const unsigned depth = measure(set, set->items[i]) + 1;
            reader->depth = TC_MAX(reader->depth, depth);
        }
    }
    return reader->depth;
}

static int compare_depths(const void *left, const void *right)
{
    const tc_live_definition *a = *(tc_live_definition *const *)left,
                             *b = *(tc_live_definition *const *)right;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return TC_THREE_WAY(a->stored->id, b->stored->id);
}

void tc_graph_sort(tc_definition_set *set)
{
    for (size_t i = 0; i < set->count; i++)
        measure(set, set->items[i]);
    qsort((void *)set->items, set->count, sizeof(tc_live_definition *), compare_depths);
}

void tc_graph_spread(const tc_definition_set *set, bool *gets_rows)
{
    for (size_t i = 0; i < set->count; i++) {
        const char *source = set->items[i]->stored->source;
        for (size_t writer = 0; source && !gets_rows[i] && writer < i; writer++)
            gets_rows[i] = gets_rows[writer] && feeds(set, set->items[writer]->stored, source);
    }
}

/* Whether rows of one of the targets flow into `name`, or it is one. */
static bool is_reached(const tc_definition_set *set, tc_targets targets, const char *name)
{
    if (tc_names_hold(targets.names, targets.count, name))
        return true;
    for (size_t i = 0; i < set->count; i++) {
        tc_live_definition *writer = set->items[i];
        if (writer->is_marked || !feeds(set, writer->stored, name))
            continue;
        writer->is_marked = true;
        if (is_reached(set, targets, writer->stored->source))
            return true;
    }
    return false;
}

tc_status tc_graph_check_cycle(const tc_definition_set *set,
                               const Tercet__StreamDefinition *transform, tc_targets targets,
                               tc_error *err)
{
    clear_marks(set);
    if (!is_reached(set, targets, transform->source))
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_OBJECT_DEFINITION,
                    "\"%s\" would make a cycle: its rows would come back to \"%s\"",
                    transform->name, transform->source);
    tc_error_hint(err, "have it insert into another stream");
    return TC_ERR_QUERY;
}

static bool needs(const tc_definition_set *set, const Tercet__StreamDefinition *user,
                  const char *name, bool is_function)
{
    if (is_function)
        return (user->function && tc_names_match(user->function, name)) ||
               tc_names_hold(user->calls, user->n_calls, name);
    const tc_targets targets = tc_targets_of(set, user);
    return (user->source && tc_names_match(user->source, name)) ||
           tc_names_hold(user->reads, user->n_reads, name) ||
           tc_names_hold(targets.names, targets.count, name);
}

tc_status tc_drop_definition(const tc_live_definition *definition, tc_write_txn *txn, tc_error *err)
{
    const Tercet__StreamDefinition *stored = definition->stored;
    TC_TRY(tc_write_txn_define(
        txn, stored->kind == TC_LIVE_FUNCTION ? TC_WAL_DROP_FUNCTION : TC_WAL_DROP, stored->name,
        NULL, 0, err));
    return stored->kind == TC_LIVE_VIEW ? tc_write_txn_drop_table(txn, stored->state_table, err)
                                        : TC_OK;
}

static tc_status drop_users(const tc_definition_set *set, const tc_context *context,
                            const char *name, bool is_function, bool cascades, tc_write_txn *txn,
                            tc_error *err)
{
    for (size_t i = 0; i < set->count; i++) {
        tc_live_definition *user = set->items[i];
        const char *kind = tc_live_kind_name(user->stored->kind), *own = user->stored->name;
        if (user->is_marked || !needs(set, user->stored, name, is_function))
            continue;
        if (!cascades) {
            tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                            "cannot drop \"%s\": the %s \"%s\" depends on it", name, kind, own);
            tc_error_hint(err, "add CASCADE to drop that too");
            return TC_ERR_QUERY;
        }
        user->is_marked = true;
        TC_TRY(tc_drop_definition(user, txn, err));
        tc_context_notice(context, "the drop cascades to the %s \"%s\"", kind, own);
        TC_TRY(drop_users(set, context, own, false, true, txn, err));
    }
    return TC_OK;
}

tc_status tc_graph_drop_dependents(const tc_definition_set *set, const tc_context *context,
                                   const char *name, bool is_function, bool cascades,
                                   tc_write_txn *txn, tc_error *err)
{
    clear_marks(set);
    return drop_users(set, context, name, is_function, cascades, txn, err);
}
