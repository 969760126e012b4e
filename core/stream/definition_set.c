#include "stream/definition_set.h"

#include "base/text/names.h"
#include "plan/nodes.h"
#include "stream/graph.h"

static tc_status add(tc_definition_set *set, tc_memory *memory, const tc_version *version,
                     const tc_stream_entry *entry, tc_error *err)
{
    tc_live_definition *added;
    TC_TRY(tc_live_definition_create(memory, entry->message.data, entry->message.len, &added, err));
    added->is_active = entry->is_active;
    set->items[set->count++] = added;
    if (!added->merging)
        return TC_OK;
    const tc_table_version *states = tc_version_table(version, added->stored->state_table);
    const tc_table_definition *table = states ? &states->shared->definition : NULL;
    if (table && table->holds_states && table->level_count == (added->stored->window != 0) &&
        (table->level_count == 0 || table->levels->step > 0) &&
        tc_schema_has_types(&table->schema, &added->merging->schema))
        return TC_OK;
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                      "the log lacks the states of the continuous view \"%s\"", entry->name);
}

tc_status tc_definition_set_create(tc_memory *memory, const tc_version *version,
                                   tc_definition_set **out, tc_error *err)
{
    size_t count = 0;
    while (tc_version_stream(version, count))
        count++;
    tc_definition_set *set = *out =
        tc_alloc(memory, 1, sizeof *set + count * sizeof(tc_live_definition *), err);
    if (!set)
        return TC_ERR_MEMORY;
    *set = (tc_definition_set){1, version->schema, version->generation, 0};
    for (size_t i = 0; i < count; i++) {
        const tc_status status = add(set, memory, version, tc_version_stream(version, i), err);
        if (status != TC_OK) {
            tc_definition_set_release(set);
            *out = NULL;
            return status;
        }
    }
    tc_graph_sort(set);
    return TC_OK;
}

tc_definition_set *tc_definition_set_retain(tc_definition_set *set)
{
    tc_reference_add(&set->references);
    return set;
}

void tc_definition_set_release(tc_definition_set *set)
{
    if (!set || !tc_reference_drop(&set->references))
        return;
    for (size_t i = 0; i < set->count; i++)
        tc_live_definition_destroy(set->items[i]);
    tc_free(set);
}

static tc_live_definition *find(const tc_definition_set *set, const char *name, bool is_function)
{
    for (size_t i = 0; i < set->count; i++) {
        const Tercet__StreamDefinition *stored = set->items[i]->stored;
        if ((stored->kind == TC_LIVE_FUNCTION) == is_function && tc_names_match(stored->name, name))
            return set->items[i];
    }
    return NULL;
}

tc_live_definition *tc_find_definition(const tc_definition_set *set, const char *name)
{
    return find(set, name, false);
}

tc_live_definition *tc_find_output_function(const tc_definition_set *set, const char *name)
{
    return find(set, name, true);
}

static tc_live_definition *find_reader(const tc_definition_set *set, const char *name,
                                       bool takes_paused)
{
    for (size_t i = 0; i < set->count; i++) {
        const char *source = set->items[i]->stored->source;
        if (source && (takes_paused || set->items[i]->is_active) && tc_names_match(source, name))
            return set->items[i];
    }
    return NULL;
}

tc_live_definition *tc_find_reader(const tc_definition_set *set, const char *name)
{
    return find_reader(set, name, false);
}

bool tc_is_source(const tc_definition_set *set, const char *name)
{
    return find_reader(set, name, true) != NULL;
}
