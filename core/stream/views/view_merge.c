#include "stream/views/view_merge.h"

#include "exec/aggregate/aggregator.h"
#include "plan/nodes.h"
#include "stream/definition.h"

typedef struct {
    tc_source base;
    tc_live_definition *view;
    tc_source *merged;
} merge_source;

static tc_status open_cursor(tc_source *base, tc_cursor **out, tc_error *err)
{
    tc_source *merged = ((merge_source *)base)->merged;
    return merged->open_cursor(merged, out, err);
}

static void destroy(tc_source *base)
{
    merge_source *self = (merge_source *)base;
    tc_source_destroy(self->merged);
    tc_live_definition_destroy(self->view);
    tc_free(self);
}

/* A table of states has the name of its view. */
static tc_status decode_view(const tc_version *version, uint64_t id, tc_memory *memory,
                             tc_live_definition **out, tc_error *err)
{
    const tc_table_definition *table = &tc_version_table(version, id)->shared->definition;
    const tc_stream_entry *entry;
    for (size_t i = 0; !*out && (entry = tc_version_stream(version, i)); i++)
        if (!entry->is_function && strcmp(entry->name, table->name) == 0)
            TC_TRY(tc_live_definition_create(memory, entry->message.data, entry->message.len, out,
                                             err));
    if (*out && (*out)->merging && (*out)->stored->state_table == id &&
        tc_schema_has_types(&table->schema, &(*out)->merging->schema))
        return TC_OK;
    return tc_fail_as(err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                      "the log has states of \"%s\", but no such continuous view", table->name);
}

tc_status tc_view_merge_open(const tc_version *version, uint64_t table, tc_context *context,
                             tc_source *states, tc_source **out, tc_error *err)
{
    merge_source *self = tc_alloc_zeroed(context->memory, 1, sizeof *self, err);
    tc_status status =
        self ? decode_view(version, table, context->memory, &self->view, err) : TC_ERR_MEMORY;
    *out = NULL;
    if (status == TC_OK)
        status = tc_aggregate_open(context, self->view->merging, states, &self->merged, err);
    else
        tc_source_destroy(states);
    if (status == TC_OK) {
        self->base = (tc_source){open_cursor, destroy, self->merged->schema,
                                 self->merged->position_limit, false};
        *out = &self->base;
    } else if (self) {
        destroy(&self->base);
    }
    return status;
}
