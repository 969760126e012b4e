#include "stream/graph.h"

#include <stdlib.h>

#include "base/text/names.h"

tc_targets tc_targets_of(const tc_wal_state *state, const Tercet__StreamDefinition *definition)
{
    const tc_live_definition *function =
        definition->function ? tc_wal_state_find_function(state, definition->function) : NULL;
    const Tercet__StreamDefinition *owner = function ? function->stored : definition;
    return (tc_targets){owner->targets, definition->source ? owner->n_targets : 0};
}

static bool feeds(const tc_wal_state *state, const Tercet__StreamDefinition *writer,
                  const char *name)
{
    const tc_targets targets = tc_targets_of(state, writer);
    return writer->source && (tc_names_match(writer->name, name) ||
                              tc_names_hold(targets.names, targets.count, name));
}

static void clear_marks(const tc_wal_state *state)
{
    for (size_t i = 0; i < state->count; i++)
        state->definitions[i]->is_marked = false;
}

static unsigned measure(const tc_wal_state *state, tc_live_definition *reader)
{
    if (reader->is_marked)
        return reader->depth;
    reader->is_marked = true;
    reader->depth = 0;
    for (size_t i = 0; reader->stored->source && i < state->count; i++) {
        if (feeds(state, state->definitions[i]->stored, reader->stored->source)) {
            const unsigned depth = measure(state, state->definitions[i]) + 1;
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
    return (a->stored->id > b->stored->id) - (a->stored->id < b->stored->id);
}

void tc_wal_state_sort_definitions(tc_wal_state *state)
{
    if (state->is_ordered || state->count == 0)
        return;
    clear_marks(state);
    for (size_t i = 0; i < state->count; i++)
        measure(state, state->definitions[i]);
    qsort((void *)state->definitions, state->count, sizeof(tc_live_definition *), compare_depths);
    state->is_ordered = true;
}

/* Whether rows of one of the targets flow into `name`, or it is one. */
static bool is_reached(const tc_wal_state *state, tc_targets targets, const char *name)
{
    if (tc_names_hold(targets.names, targets.count, name))
        return true;
    for (size_t i = 0; i < state->count; i++) {
        tc_live_definition *writer = state->definitions[i];
        if (writer->is_marked || !feeds(state, writer->stored, name))
            continue;
        writer->is_marked = true;
        if (is_reached(state, targets, writer->stored->source))
            return true;
    }
    return false;
}

tc_status tc_wal_state_check_cycle(tc_wal_state *state, const Tercet__StreamDefinition *transform,
                                   tc_targets targets, tc_error *err)
{
    clear_marks(state);
    if (!is_reached(state, targets, transform->source))
        return TC_OK;
    tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_INVALID_OBJECT_DEFINITION,
                    "\"%s\" would make a cycle: its rows would come back to \"%s\"",
                    transform->name, transform->source);
    tc_error_hint(err, "have it insert into another stream");
    return TC_ERR_QUERY;
}

static bool needs(const tc_wal_state *state, const Tercet__StreamDefinition *user, const char *name,
                  bool is_function)
{
    if (is_function)
        return (user->function && tc_names_match(user->function, name)) ||
               tc_names_hold(user->calls, user->n_calls, name);
    const tc_targets targets = tc_targets_of(state, user);
    return (user->source && tc_names_match(user->source, name)) ||
           tc_names_hold(user->reads, user->n_reads, name) ||
           tc_names_hold(targets.names, targets.count, name);
}

static tc_status drop_users(const tc_wal_state *state, const tc_context *context, const char *name,
                            bool is_function, bool cascades, tc_buffer *record, tc_error *err)
{
    for (size_t i = 0; i < state->count; i++) {
        tc_live_definition *user = state->definitions[i];
        const char *kind = tc_live_kind_name(user->stored->kind), *own = user->stored->name;
        if (user->is_marked || !needs(state, user->stored, name, is_function))
            continue;
        if (!cascades) {
            tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST,
                            "cannot drop \"%s\": the %s \"%s\" depends on it", name, kind, own);
            tc_error_hint(err, "add CASCADE to drop that too");
            return TC_ERR_QUERY;
        }
        user->is_marked = true;
        tc_wal_entry_add(record, TC_WAL_DROP, own, NULL, 0);
        tc_context_notice(context, "the drop cascades to the %s \"%s\"", kind, own);
        TC_TRY(drop_users(state, context, own, false, true, record, err));
    }
    return TC_OK;
}

tc_status tc_wal_state_drop_dependents(tc_wal_state *state, const tc_context *context,
                                       const char *name, bool is_function, bool cascades,
                                       tc_buffer *record, tc_error *err)
{
    clear_marks(state);
    return drop_users(state, context, name, is_function, cascades, record, err);
}
