#include "session/ddl/continuous_queries.h"

#include "base/text/names.h"
#include "plan/bind/ddl/view_bindings.h"
#include "stream/continuous_query.h"
#include "stream/graph.h"
#include "stream/transforms/output_function.h"

/* The database on one side of the change. */
typedef struct {
    tc_bind_context binding;
    const tc_table_definition *table;
    tc_column_watch watch;
} side;

static tc_status open_side(tc_statement_attempt *run, tc_snapshot *snapshot,
                           const tc_stored_table *table, side *out, tc_error *err)
{
    const tc_schema *schema = &table->table.schema;
    TC_TRY(tc_bind_context_init(&out->binding, run->tables->store.streams, snapshot, run->context,
                                err));
    out->table = &table->definition;
    out->binding.watch = &out->watch;
    out->watch = (tc_column_watch){
        .count = schema->count,
        .names = tc_bind_context_array(&out->binding, schema->count, const char *),
        .is_used = tc_bind_context_array(&out->binding, schema->count, bool)};
    if (!out->watch.names || !out->watch.is_used)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < schema->count; i++)
        out->watch.names[i] = schema->fields[i].name;
    return TC_OK;
}

static tc_status bind_again(side *at, const char *name)
{
    tc_bind_context *binding = &at->binding;
    const tc_live_definition *user = tc_find_definition(binding->definitions, name);
    tc_stream_input input = {0};
    memset(at->watch.is_used, 0, at->watch.count);
    if (user->stored->kind == TC_LIVE_VIEW)
        return tc_view_bind_again(binding, user, &input, &(tc_view_shape){0});
    const tc_plan *rows = tc_transform_bind(binding, user->stored, &input);
    const tc_output_insert *inserts;
    if (rows && !tc_schema_has_types(&rows->schema, &user->columns))
        return tc_fail_changed_types(binding->err);
    return tc_output_bind(binding, user->stored, NULL, rows, &inserts);
}

/* The name of a column that the query uses on one side, and that the other lacks or calls
 * otherwise; else NULL. */
static const char *changed_column(const side *own, const side *other)
{
    for (size_t i = 0; i < own->watch.count; i++) {
        const char *name = own->table->schema.fields[i].name;
        const uint32_t twin =
            tc_definition_find_id(other->table, tc_definition_column(own->table, i).id);
        if (own->watch.is_used[i] &&
            (twin == TC_NO_TABLE_COLUMN ||
             !tc_names_match(name, other->table->schema.fields[twin].name)))
            return name;
    }
    return NULL;
}

static tc_status refuse(const tc_live_definition *user, const side *before, tc_error *err)
{
    tc_error_wrap(err, "cannot change \"%s\" under the %s \"%s\"", before->table->name,
                  tc_live_kind_name(user->stored->kind), user->stored->name);
    tc_error_hint(err, "drop that first, and create it again afterwards");
    err->sqlstate = TC_SQLSTATE_DEPENDENT_OBJECTS_STILL_EXIST;
    err->sql_position = 0;
    return TC_ERR_QUERY;
}

static tc_status check_user(const tc_live_definition *user, side *before, side *after,
                            bool replaces, tc_error *err)
{
    const Tercet__StreamDefinition *stored = user->stored;
    const bool is_renamed = !tc_names_match(before->table->name, after->table->name);
    if (is_renamed || (replaces && tc_names_match(stored->source, before->table->name))) {
        tc_error_set(err, TC_ERR_QUERY,
                     is_renamed ? "it needs the table's name" : "it follows the table's rows");
        return refuse(user, before, err);
    }
    if (after->table->ttl && stored->follows && !stored->follows_table &&
        tc_names_match(stored->source, before->table->name)) {
        tc_error_set(err, TC_ERR_QUERY,
                     "it follows MOST_RECENT of the table, whose rows a ttl would remove");
        return refuse(user, before, err);
    }
    /* One that fails already has nothing to lose. */
    tc_status status = bind_again(before, stored->name);
    if (status != TC_OK)
        return status == TC_ERR_QUERY ? TC_OK : status;
    status = bind_again(after, stored->name);
    const char *column = replaces ? NULL : changed_column(before, after);
    if (column)
        status = tc_fail(err, TC_ERR_QUERY, "it uses column \"%s\"", column);
    else if (!replaces && (column = changed_column(after, before)))
        status = tc_fail(err, TC_ERR_QUERY, "it would start to use column \"%s\"", column);
    return status == TC_ERR_QUERY ? refuse(user, before, err) : status;
}

static bool names_table(const tc_definition_set *set, const Tercet__StreamDefinition *user,
                        const char *name)
{
    const tc_targets targets = tc_targets_of(set, user);
    return user->source &&
           (tc_names_match(user->source, name) || tc_names_hold(user->reads, user->n_reads, name) ||
            tc_names_hold(targets.names, targets.count, name));
}

tc_status tc_check_continuous_queries(tc_statement_attempt *run, tc_snapshot *before,
                                      tc_snapshot *after, uint64_t id, tc_error *err)
{
    tc_stored_table *old, *new;
    TC_TRY(tc_snapshot_table_by_id(before, id, &old, err));
    TC_TRY(tc_snapshot_table_by_id(after, id, &new, err));
    const bool replaces = !new;
    if (replaces)
        TC_TRY(tc_snapshot_table(after, old->definition.name, &new, err));
    side sides[2] = {0};
    tc_status status = open_side(run, before, old, &sides[0], err);
    const tc_definition_set *set = sides[0].binding.definitions;
    for (size_t i = 0; status == TC_OK && i < set->count; i++) {
        if (!names_table(set, set->items[i]->stored, old->definition.name))
            continue;
        if (!sides[1].table)
            status = open_side(run, after, new, &sides[1], err);
        if (status == TC_OK)
            status = check_user(set->items[i], &sides[0], &sides[1], replaces, err);
    }
    tc_bind_context_release(&sides[0].binding);
    tc_bind_context_release(&sides[1].binding);
    return status;
}
