#include "session/catalog/resolver.h"

#include "base/text/names.h"
#include "session/catalog/system_table.h"

static const struct {
    uint32_t oid;
    const char *name;
} namespaces[] = {{TC_OID_PUBLIC, "public"},
                  {TC_OID_PG_CATALOG, "pg_catalog"},
                  {TC_OID_INFORMATION_SCHEMA, "information_schema"}};

const char *tc_namespace_name(int64_t oid)
{
    for (size_t i = 0; i < TC_COUNT(namespaces); i++)
        if (namespaces[i].oid == oid)
            return namespaces[i].name;
    return NULL;
}

uint32_t tc_namespace_oid(const char *name)
{
    for (size_t i = 0; i < TC_COUNT(namespaces); i++)
        if (tc_names_match(namespaces[i].name, name))
            return namespaces[i].oid;
    return 0;
}

static tc_resolved_name find_in_database(const tc_version *version, const char *name)
{
    const tc_table_version *table = tc_version_find_table(version, name);
    if (table)
        return (tc_resolved_name){TC_NAME_TABLE, table->shared->definition.name, .table = table};
    const tc_declaration *view = tc_version_find_declaration(version, TC_DECLARED_VIEW, name);
    if (view)
        return (tc_resolved_name){TC_NAME_VIEW, view->name, .view = view};
    const tc_stream_entry *live;
    for (size_t i = 0; (live = tc_version_stream(version, i)); i++)
        if (!live->is_function && tc_names_match(live->name, name))
            return (tc_resolved_name){TC_NAME_LIVE, .name = live->name};
    return (tc_resolved_name){0};
}

static tc_resolved_name find_in_public(const tc_tables *tables, const tc_version *version,
                                       const char *name)
{
    tc_resolved_name found = {.kind = TC_NAME_FILES};
    if ((found.files = tc_tables_find_files(tables, name, &found.name)))
        return found;
    if (version && (found = find_in_database(version, name)).kind != TC_NAME_UNKNOWN)
        return found;
    const tc_engine *engine = tables->settings->engine;
    for (size_t i = 0; engine && i < engine->table_count; i++)
        if (tc_names_match(engine->table_names[i], name))
            return (tc_resolved_name){TC_NAME_SHARDS, .name = engine->table_names[i]};
    return (tc_resolved_name){0};
}

tc_resolved_name tc_resolve_in(const tc_tables *tables, const tc_version *version, uint32_t schema,
                               const char *name)
{
    tc_resolved_name found = {0};
    if (!schema || schema == TC_OID_PUBLIC)
        found = find_in_public(tables, version, name);
    if (found.kind != TC_NAME_UNKNOWN)
        return found;
    const tc_system_table *system =
        tc_system_table_find(schema ? schema : TC_OID_PG_CATALOG, name, false);
    return system ? (tc_resolved_name){TC_NAME_SYSTEM, system->name, .system = system} : found;
}

tc_resolved_name tc_resolve(const tc_tables *tables, const char *name)
{
    const tc_snapshot *snapshot = tables->store.snapshot;
    return tc_resolve_in(tables, snapshot ? tc_snapshot_version(snapshot) : NULL, 0, name);
}

typedef struct {
    const tc_tables *tables;
    const tc_version *version;
    void (*visit)(void *self, const tc_resolved_name *found);
    void *self;
} walk;

static void visit_unless_hidden(const walk *job, tc_name_kind kind, const char *name)
{
    const tc_resolved_name found = find_in_public(job->tables, job->version, name);
    if (found.kind == kind)
        job->visit(job->self, &found);
}

static void visit_files(void *job, const char *name)
{
    visit_unless_hidden(job, TC_NAME_FILES, name);
}

void tc_resolve_all(const tc_tables *tables, const tc_version *version,
                    void (*visit)(void *self, const tc_resolved_name *found), void *self)
{
    walk job = {tables, version, visit, self};
    tc_tables_list_files(tables, visit_files, &job);
    const tc_engine *engine = tables->settings->engine;
    for (size_t i = 0; engine && i < engine->table_count; i++)
        visit_unless_hidden(&job, TC_NAME_SHARDS, engine->table_names[i]);
    for (size_t i = 0; i < version->table_count; i++)
        if (!version->tables[i]->shared->definition.holds_states)
            visit_unless_hidden(&job, TC_NAME_TABLE, version->tables[i]->shared->definition.name);
    const tc_declaration *declared;
    for (size_t i = 0; (declared = tc_version_declaration(version, i)); i++)
        if (declared->kind == TC_DECLARED_VIEW)
            visit_unless_hidden(&job, TC_NAME_VIEW, declared->name);
    const tc_stream_entry *live;
    for (size_t i = 0; (live = tc_version_stream(version, i)); i++)
        if (!live->is_function)
            visit_unless_hidden(&job, TC_NAME_LIVE, live->name);
}

typedef struct {
    void (*offer)(void *to, const char *name);
    void *to;
} name_sink;

static void offer_name(void *self, const tc_resolved_name *found)
{
    const name_sink *sink = self;
    sink->offer(sink->to, found->name);
}

tc_status tc_tables_list(const tc_tables *tables, void (*offer)(void *to, const char *name),
                         void *to, tc_error *err)
{
    const tc_store *store = &tables->store;
    tc_snapshot *snapshot = store->snapshot;
    if (!snapshot)
        TC_TRY(tc_snapshot_take(store->database, store->context, &snapshot, err));
    tc_resolve_all(tables, tc_snapshot_version(snapshot), offer_name, &(name_sink){offer, to});
    if (snapshot != store->snapshot)
        tc_snapshot_release(snapshot);
    return TC_OK;
}
