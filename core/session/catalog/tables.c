#include "session/catalog/tables.h"

#include "base/text/names.h"
#include "exec/table_functions/table_function.h"
#include "formats/source/input.h"
#include "plan/bind/common.h"
#include "plan/bind/ddl/declaration.h"
#include "session/catalog/file_spec.h"
#include "session/catalog/session_function.h"
#include "session/catalog/system_table.h"
#include "session/session_state.h"
#include "session/transaction/commit.h"

/* Each of these lives in its own arena. */

struct tc_named_files {
    tc_arena arena;
    const char *name;
    tc_file_spec spec;
    size_t pattern_room; /* once patterns were added */
    tc_table *table;     /* owned; in place of files */
    tc_named_files *next;
};

struct tc_open_table {
    tc_arena arena;
    const char *shard_name; /* else it is the files of `spec` */
    tc_file_spec spec;
    tc_table *table;
    bool is_in_use;                    /* by the current statement */
    bool stays_open, has_pinned_types; /* as a probe asked */
    tc_open_table *next;
};

static void release(tc_arena arena)
{
    tc_arena_release(&arena);
}

static tc_named_files **find_link(tc_named_files **link, const char *name)
{
    while (*link && !tc_names_match((*link)->name, name))
        link = &(*link)->next;
    return link;
}

const tc_file_spec *tc_tables_find_files(const tc_tables *tables, const char *name,
                                         const char **defined)
{
    tc_named_files *first = tables->names;
    const tc_named_files *found = *find_link(&first, name);
    *defined = found ? found->name : NULL;
    return found ? &found->spec : NULL;
}

void tc_tables_list_files(const tc_tables *tables, void (*offer)(void *to, const char *name),
                          void *to)
{
    for (const tc_named_files *at = tables->names; at; at = at->next)
        offer(to, at->name);
}

void tc_tables_drop(tc_tables *tables, const char *name)
{
    tc_named_files **link = find_link(&tables->names, name), *dropped = *link;
    if (dropped) {
        *link = dropped->next;
        if (dropped->table)
            dropped->table->methods->destroy(dropped->table);
        release(dropped->arena);
    }
}

void tc_tables_drop_all(tc_tables *tables)
{
    while (tables->names)
        tc_tables_drop(tables, tables->names->name);
}

tc_status tc_tables_define(tc_tables *tables, const char *name, const tc_file_spec *spec,
                           tc_error *err)
{
    tc_arena arena = {.memory = tables->context->memory};
    tc_named_files *added = tc_arena_alloc(&arena, 1, sizeof *added, err);
    if (!added || !(added->name = tc_arena_string(&arena, name, strlen(name), err)) ||
        tc_file_spec_copy(spec, &arena, &added->spec, err) != TC_OK) {
        release(arena);
        return TC_ERR_MEMORY;
    }
    added->arena = arena;
    *find_link(&tables->names, name) = added;
    return TC_OK;
}

tc_status tc_tables_add_pattern(tc_tables *tables, const char *name, const char *pattern,
                                tc_error *err)
{
    tc_named_files *named = *find_link(&tables->names, name);
    if (!named)
        return tc_tables_define(tables, name, &(tc_file_spec){&pattern, .pattern_count = 1}, err);
    const size_t count = named->spec.pattern_count;
    const char **patterns = (const char **)named->spec.patterns;
    if (count >= named->pattern_room) {
        if (!(patterns = tc_arena_alloc(&named->arena, 2 * count, sizeof *patterns, err)))
            return TC_ERR_MEMORY;
        for (size_t i = 0; i < count; i++)
            patterns[i] = named->spec.patterns[i];
        named->spec.patterns = patterns;
        named->pattern_room = 2 * count;
    }
    if (!(patterns[count] = tc_arena_string(&named->arena, pattern, strlen(pattern), err)))
        return TC_ERR_MEMORY;
    named->spec.pattern_count++;
    return TC_OK;
}

tc_status tc_tables_set(tc_tables *tables, const char *name, tc_table *table, tc_error *err)
{
    tc_tables_drop(tables, name);
    if (!table)
        return TC_OK;
    const tc_status status = tc_tables_define(tables, name, &(tc_file_spec){0}, err);
    tc_named_files *added = *find_link(&tables->names, name);
    if (added)
        added->table = table;
    else
        table->methods->destroy(table);
    return status;
}

tc_arena *tc_tables_arena(tc_tables *tables)
{
    tables->system.arena.memory = tables->context->memory;
    return &tables->system.arena;
}

tc_session *tc_tables_session(tc_tables *tables)
{
    return (tc_session *)((char *)tables - offsetof(tc_session, tables));
}

static tc_status open_entry(tc_tables *tables, const char *shard_name, const tc_file_spec *spec,
                            tc_arena *arena, tc_open_table *entry, tc_error *err)
{
    const tc_session_settings *settings = tables->settings;
    if (shard_name) {
        if (!(entry->shard_name = tc_arena_string(arena, shard_name, strlen(shard_name), err)))
            return TC_ERR_MEMORY;
        return settings->engine->open_table(settings->engine, tables->context, entry->shard_name,
                                            &entry->table, err);
    }
    /* A user's file system would refuse every path too, but not say why. */
    if (settings->caller.login.id != 0)
        return tc_fail(err, TC_ERR_DENIED, "permission denied: only the owner may read files");
    tc_file_spec complete = *spec;
    TC_TRY(tc_file_spec_copy(spec, arena, &entry->spec, err));
    TC_TRY(tc_file_spec_add_defaults(&complete, settings->file_options, settings->file_option_count,
                                     arena, err));
    return tc_file_table_open(tables->context, &complete, &entry->table, err);
}

/* The workers' table of that name, or without a name the files. */
static tc_status use_table(tc_tables *tables, const char *shard_name, const tc_file_spec *spec,
                           const tc_table **out, tc_error *err)
{
    *out = NULL;
    for (tc_open_table *at = tables->open; at; at = at->next) {
        if (shard_name ? at->shard_name && tc_names_match(at->shard_name, shard_name)
                       : !at->shard_name && tc_file_spec_equal(&at->spec, spec)) {
            at->is_in_use = true;
            *out = at->table;
            return TC_OK;
        }
    }
    tc_arena arena = {.memory = tables->context->memory};
    tc_open_table *entry = tc_arena_alloc(&arena, 1, sizeof *entry, err);
    const tc_status status =
        entry ? open_entry(tables, shard_name, spec, &arena, entry, err) : TC_ERR_MEMORY;
    if (status != TC_OK || !entry->table) {
        release(arena);
        return status;
    }
    entry->arena = arena;
    entry->is_in_use = true;
    entry->next = tables->open;
    tables->open = entry;
    *out = entry->table;
    return TC_OK;
}

static tc_status open_files(void *self, const tc_file_spec *spec, const tc_table **out,
                            tc_error *err)
{
    return use_table(self, NULL, spec, out, err);
}

/* Of files, a stored table or shards. */
static tc_status open_resolved(tc_tables *tables, const tc_resolved_name *found,
                               const tc_table **out, tc_error *err)
{
    if (found->kind == TC_NAME_SHARDS)
        return use_table(tables, found->name, &(tc_file_spec){0}, out, err);
    if (found->kind == TC_NAME_FILES) {
        *out = (*find_link(&tables->names, found->name))->table;
        return *out ? TC_OK : use_table(tables, NULL, found->files, out, err);
    }
    const tc_stored_table *stored;
    TC_TRY(tc_store_find(&tables->store, found->name, &stored, err));
    *out = &stored->table;
    return TC_OK;
}

static tc_status list_zone_maps(void *self, const char *name, const tc_table **out, tc_error *err)
{
    tc_store *store = &((tc_tables *)self)->store;
    const tc_stored_table *stored;
    *out = NULL;
    TC_TRY(tc_read_snapshot_check_table(store, name, err));
    TC_TRY(tc_store_find(store, name, &stored, err));
    return stored ? tc_store_list_zone_maps(store, stored, out, err) : TC_OK;
}

/* Only for suggesting a name in an error, so some of them will do. */
static void list_tables(const void *self, void (*offer)(void *to, const char *name), void *to)
{
    tc_error ignored;
    (void)!tc_tables_list(self, offer, to, &ignored);
}

static const tc_declaration *find_declared(const void *self, tc_declaration_kind kind,
                                           const char *name)
{
    const tc_snapshot *snapshot = ((const tc_tables *)self)->store.snapshot;
    return snapshot ? tc_version_find_declaration(tc_snapshot_version(snapshot), kind, name) : NULL;
}

static tc_status bind_resolved(tc_tables *tables, tc_binder *binder, const tc_syntax *name,
                               const tc_resolved_name *found, const tc_plan **out)
{
    const tc_table *table;
    switch (found->kind) {
    case TC_NAME_UNKNOWN:
        return name->qualifier
                   ? tc_refuse_status_as(binder, name, TC_SQLSTATE_UNDEFINED_TABLE,
                                         "unknown table \"%s.%s\"", name->qualifier, name->text)
                   : TC_OK;
    case TC_NAME_LIVE:
        return tc_read_snapshot_bind(&tables->store, binder, name, out);
    case TC_NAME_VIEW:
        *out = tc_bind_view(binder, found->view, name);
        break;
    case TC_NAME_SYSTEM:
        *out = tc_bind_system_table(tables, binder, name, found->system);
        break;
    default:
        TC_TRY(open_resolved(tables, found, &table, binder->err));
        *out = tc_bind_scan(binder, name, table);
    }
    return *out ? TC_OK : binder->err->status;
}

static tc_status bind_relation(void *self, tc_binder *binder, const tc_syntax *relation,
                               const tc_plan **out)
{
    tc_tables *tables = self;
    tc_store *store = &tables->store;
    if (relation->kind == TC_SYNTAX_CALL) {
        const tc_system_table *system =
            tc_system_table_find(TC_OID_PG_CATALOG, relation->text, true);
        if (!system || relation->operands.count > 0)
            return tc_read_snapshot_bind(store, binder, relation, out);
        *out = tc_bind_system_table(tables, binder, relation, system);
        return *out ? TC_OK : binder->err->status;
    }
    const uint32_t schema = relation->qualifier ? tc_namespace_oid(relation->qualifier) : 0;
    if (relation->qualifier && !schema) /* it may be pipelinedb */
        return tc_read_snapshot_bind(store, binder, relation, out);
    TC_TRY(tc_store_begin_statement(store, binder->err));
    const tc_resolved_name found =
        tc_resolve_in(tables, tc_snapshot_version(store->snapshot), schema, relation->text);
    if (found.kind == TC_NAME_TABLE || found.kind == TC_NAME_LIVE)
        TC_TRY(tc_store_await_propagation(store, found.name, binder->err));
    return bind_resolved(tables, binder, relation, &found, out);
}

static const tc_table_definition *find_definition(const void *self, uint64_t id)
{
    return tc_snapshot_definition(((const tc_tables *)self)->store.snapshot, id);
}

tc_catalog tc_tables_catalog(tc_tables *tables)
{
    return (tc_catalog){bind_relation,
                        open_files,
                        list_tables,
                        tables,
                        tc_table_functions,
                        .list_zone_maps = list_zone_maps,
                        .find_declared = find_declared,
                        .find_definition = find_definition,
                        .has_function = tc_has_session_function,
                        .call_function = tc_call_session_function};
}

tc_status tc_tables_finalize_types(tc_tables *tables, bool *any, tc_error *err)
{
    *any = false;
    for (const tc_open_table *at = tables->open; at; at = at->next) {
        if (at->is_in_use && !at->table->has_final_types) {
            *any = true;
            TC_TRY(at->table->methods->finalize_types(at->table, tables->context, err));
            if (at->has_pinned_types) {
                tables->types_changed = true;
                return tc_fail(err, TC_ERR_QUERY,
                               "the guessed types of %s do not fit all its cells", at->table->name);
            }
        }
    }
    return TC_OK;
}

tc_status tc_tables_probe(tc_tables *tables, const tc_table_probe *probe, tc_error *err)
{
    const tc_named_files *named = *find_link(&tables->names, probe->name);
    const tc_table *table;
    tables->types_changed = false;
    if (!named || named->table)
        return tc_fail(err, TC_ERR_QUERY, "\"%s\" stands for no files", probe->name);
    TC_TRY(use_table(tables, NULL, &named->spec, &table, err));
    /* Columns are chosen from what a probe shows, so it must show them all. */
    const tc_probe_types types = tc_tables_may_lack_columns(tables) ? TC_PROBE_FINAL : probe->types;
    for (tc_open_table *at = tables->open; at; at = at->next) {
        if (at->is_in_use) { /* a probe uses no other table */
            at->stays_open = probe->keeps_open;
            at->has_pinned_types = types == TC_PROBE_PINNED;
        }
    }
    bool was_guessed;
    if (types == TC_PROBE_FINAL)
        TC_TRY(tc_tables_finalize_types(tables, &was_guessed, err));
    return probe->visit(probe->self, tables->context, table, err);
}

bool tc_tables_may_lack_columns(const tc_tables *tables)
{
    for (const tc_open_table *at = tables->open; at; at = at->next)
        if (at->is_in_use && tc_file_table_may_lack_columns(at->table))
            return true;
    return false;
}

static void close_tables(tc_tables *tables, bool all)
{
    tc_objects_release(tables->system.objects);
    tc_arena_release(&tables->system.arena);
    tables->system = (tc_system_cache){0};
    for (tc_open_table **link = &tables->open; *link;) {
        tc_open_table *entry = *link;
        entry->is_in_use = false;
        if (!all && (entry->stays_open || entry->table->reach == TC_REACH_PRIVATE)) {
            link = &entry->next;
            continue;
        }
        *link = entry->next;
        entry->table->methods->destroy(entry->table);
        release(entry->arena);
    }
}

void tc_tables_end_statement(tc_tables *tables)
{
    close_tables(tables, false);
    tc_store_end_statement(&tables->store);
}

void tc_tables_release(tc_tables *tables)
{
    close_tables(tables, true);
    tc_store_release(&tables->store);
    tc_tables_drop_all(tables);
}
