#include "session/catalog/objects.h"

#include <stdlib.h>

#include "base/text/names.h"
#include "data/batch/schema_copy.h"
#include "session/catalog/system_table.h"
#include "sql/parse.h"
#include "store/segment/format.h"

/* Clients read an oid into a signed integer, so it stays well below 2^31. */
static uint32_t derive_oid(const tc_catalog_object *object)
{
    const bool has_id = object->kind == TC_CATALOG_TABLE || object->kind == TC_CATALOG_KEY;
    const uint64_t parts[] = {
        object->kind, has_id ? object->table->id : 0,
        object->kind == TC_CATALOG_TABLE ? 0 : tc_checksum(object->name, strlen(object->name))};
    return TC_OID_FIRST_CREATED + (uint32_t)(tc_checksum(parts, sizeof parts) % 2000000000);
}

/* The first pass has no items, and only counts. */
typedef struct {
    tc_arena *arena;
    tc_error *err;
    tc_status status;
    tc_objects *objects;
} listing;

static tc_catalog_object *add(const listing *self, tc_catalog_object object)
{
    tc_objects *objects = self->objects;
    if (!objects->items) {
        objects->count++;
        return NULL;
    }
    object.schema = object.system ? object.system->schema : TC_OID_PUBLIC;
    object.oid = object.system && object.system->oid ? object.system->oid : derive_oid(&object);
    objects->items[objects->count] = object;
    return &objects->items[objects->count++];
}

static void add_table(const listing *self, const tc_table_version *table)
{
    const tc_table_definition *definition = &table->shared->definition;
    const tc_catalog_object *parent =
        add(self, (tc_catalog_object){.kind = TC_CATALOG_TABLE,
                                      .name = definition->name,
                                      .table = table,
                                      .columns = &definition->schema});
    for (size_t i = 0; i < definition->key_count; i++)
        add(self, (tc_catalog_object){.kind = TC_CATALOG_KEY,
                                      .name = definition->keys[i].name,
                                      .table = table,
                                      .key = &definition->keys[i],
                                      .parent = parent});
}

static tc_status add_function(const listing *self, const char *name, const char *sql,
                              const tc_live_definition *live)
{
    tc_catalog_object *added = add(
        self,
        (tc_catalog_object){.kind = TC_CATALOG_FUNCTION, .name = name, .live = live, .sql = sql});
    if (!added)
        return TC_OK;
    TC_TRY(tc_sql_parse_at(sql, 1, self->arena, &added->function, self->err));
    return added->function && added->function->kind == TC_STATEMENT_CREATE_FUNCTION
               ? TC_OK
               : tc_fail_as(self->err, TC_ERR_DATA, TC_SQLSTATE_DATA_CORRUPTED,
                            "the catalog's text of the function \"%s\" is damaged", name);
}

static void add_live(listing *self, const tc_live_definition *live)
{
    const Tercet__StreamDefinition *stored = live->stored;
    const bool is_stream = stored->kind == TC_LIVE_STREAM;
    const tc_table_version *states =
        stored->state_table ? tc_version_table(self->objects->version, stored->state_table) : NULL;
    tc_catalog_object *added =
        add(self, (tc_catalog_object){.kind = is_stream ? TC_CATALOG_STREAM : TC_CATALOG_VIEW,
                                      .name = stored->name,
                                      .table = states,
                                      .live = live,
                                      .sql = stored->sql});
    if (added &&
        !(added->columns = tc_columns_copy(&live->columns, is_stream, self->arena, self->err)))
        self->status = TC_ERR_MEMORY;
}

static void add_resolved(void *job, const tc_resolved_name *found)
{
    listing *self = job;
    if (found->kind == TC_NAME_TABLE)
        add_table(self, found->table);
    else if (found->kind == TC_NAME_LIVE)
        add_live(self, tc_find_definition(self->objects->definitions, found->name));
    else if (found->kind == TC_NAME_VIEW)
        add(self, (tc_catalog_object){
                      .kind = TC_CATALOG_VIEW, .name = found->name, .sql = found->view->sql});
    else
        add(self, (tc_catalog_object){.kind = TC_CATALOG_EXTERNAL, .name = found->name});
}

static tc_status add_all(listing *self)
{
    const tc_version *version = self->objects->version;
    const tc_definition_set *definitions = self->objects->definitions;
    tc_resolve_all(self->objects->tables, version, add_resolved, self);
    TC_TRY(self->status);
    const tc_declaration *declared;
    for (size_t i = 0; (declared = tc_version_declaration(version, i)); i++)
        if (declared->kind == TC_DECLARED_FUNCTION)
            TC_TRY(add_function(self, declared->name, declared->sql, NULL));
    for (size_t i = 0; i < definitions->count; i++) {
        const tc_live_definition *live = definitions->items[i];
        if (live->stored->kind == TC_LIVE_FUNCTION)
            TC_TRY(add_function(self, live->stored->name, live->stored->sql, live));
    }
    const tc_system_table *system;
    for (size_t i = 0; (system = tc_system_table_at(i)); i++)
        if (!system->is_function)
            add(self, (tc_catalog_object){
                          .kind = TC_CATALOG_SYSTEM, .name = system->name, .system = system});
    return TC_OK;
}

static int compare_oids(const void *left, const void *right)
{
    const tc_catalog_object *a = *(const tc_catalog_object *const *)left;
    const tc_catalog_object *b = *(const tc_catalog_object *const *)right;
    return a->oid != b->oid ? TC_THREE_WAY(a->oid, b->oid) : TC_THREE_WAY(a, b);
}

static tc_status list_objects(listing self)
{
    tc_objects *objects = self.objects;
    TC_TRY(add_all(&self));
    if (!(objects->items =
              tc_arena_alloc(self.arena, objects->count, sizeof *objects->items, self.err)) ||
        !(objects->by_oid =
              tc_arena_alloc(self.arena, objects->count, sizeof *objects->by_oid, self.err)))
        return TC_ERR_MEMORY;
    objects->count = 0;
    TC_TRY(add_all(&self));
    for (size_t i = 0; i < objects->count; i++)
        objects->by_oid[i] = &objects->items[i];
    qsort((void *)objects->by_oid, objects->count, sizeof *objects->by_oid, compare_oids);
    for (size_t i = 1; i < objects->count; i++) {
        tc_catalog_object *object = &objects->items[objects->by_oid[i] - objects->items];
        object->oid = TC_MAX(object->oid, objects->by_oid[i - 1]->oid + 1);
    }
    return TC_OK;
}

tc_status tc_objects_of(tc_tables *tables, tc_objects **out, tc_error *err)
{
    if ((*out = tables->system.objects))
        return TC_OK;
    tc_store *store = &tables->store;
    tc_arena *arena = tc_tables_arena(tables);
    const tc_definition_set *definitions;
    TC_TRY(tc_read_snapshot_definitions(store, &definitions, err));
    tc_objects *objects = tc_arena_alloc(arena, 1, sizeof *objects, err);
    if (!objects)
        return TC_ERR_MEMORY;
    objects->tables = tables;
    objects->version = tc_version_retain(tc_snapshot_version(store->snapshot));
    objects->definitions = tc_definition_set_retain((tc_definition_set *)definitions);
    const tc_status status = list_objects((listing){arena, err, .objects = objects});
    if (status == TC_OK)
        *out = tables->system.objects = objects;
    else
        tc_objects_release(objects);
    return status;
}

void tc_objects_release(tc_objects *objects)
{
    if (!objects)
        return;
    tc_definition_set_release(objects->definitions);
    tc_version_release(objects->version);
}

/* It sees nothing of the statement, which may be using that very view. */
static tc_status bind_columns(tc_tables *tables, const tc_binder *binder, tc_catalog_object *object)
{
    tc_arena scratch = {.memory = binder->context->memory};
    tc_binder own = {
        binder->context,      binder->catalog,          &scratch, binder->err, .run = binder->run,
        .self = binder->self, .defers_subqueries = true};
    const tc_syntax name = {.kind = TC_SYNTAX_NAME,
                            .text = object->name,
                            .qualifier = tc_namespace_name(object->schema)};
    const tc_plan *plan = tc_bind_relation(&own, &name);
    object->columns = plan ? tc_schema_copy(&plan->schema, tc_tables_arena(tables), own.err) : NULL;
    tc_arena_release(&scratch);
    const tc_status status = object->columns ? TC_OK : own.err->status;
    return status == TC_ERR_MEMORY || status == TC_ERR_CANCELLED ? status : TC_OK;
}

tc_status tc_objects_bind_columns(tc_tables *tables, const tc_binder *binder, tc_objects *objects)
{
    tc_read_snapshot *read_snapshot = &tables->store.read_snapshot;
    const bool only_described = read_snapshot->only_describes;
    tc_status status = TC_OK;
    tables->lists_columns = read_snapshot->only_describes = true;
    for (size_t i = 0; status == TC_OK && !objects->has_all_columns && i < objects->count; i++)
        if (!objects->items[i].columns && objects->items[i].kind < TC_CATALOG_KEY)
            status = bind_columns(tables, binder, &objects->items[i]);
    tables->lists_columns = false;
    read_snapshot->only_describes = only_described;
    objects->has_all_columns = status == TC_OK;
    return status;
}

const tc_catalog_object *tc_objects_find(const tc_objects *objects, uint32_t schema,
                                         const char *name, bool is_function)
{
    const tc_resolved_name found =
        is_function ? (tc_resolved_name){0}
                    : tc_resolve_in(objects->tables, objects->version, schema, name);
    if (found.kind == TC_NAME_UNKNOWN && schema && schema != TC_OID_PUBLIC)
        return NULL;
    const bool is_key = !is_function && found.kind == TC_NAME_UNKNOWN;
    for (const tc_catalog_object *at = objects->items; at < objects->items + objects->count; at++)
        if (at->system == found.system && (at->kind == TC_CATALOG_FUNCTION) == is_function &&
            (at->kind == TC_CATALOG_KEY) == is_key && tc_names_match(at->name, name))
            return at;
    return NULL;
}

const tc_catalog_object *tc_objects_find_oid(const tc_objects *objects, int64_t oid)
{
    for (size_t low = 0, high = objects->count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (objects->by_oid[middle]->oid == oid)
            return objects->by_oid[middle];
        if (objects->by_oid[middle]->oid < oid)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

tc_status tc_object_measure(const tc_catalog_object *object, tc_object_size *out, tc_error *err)
{
    *out = (tc_object_size){0};
    if (!object->table || object->key)
        return TC_OK;
    const tc_partition_list *segments;
    TC_TRY(tc_segment_set_partitions(object->table->segments, &segments, err));
    const tc_memtable_size waiting = tc_memtable_size_of(object->table->memtable);
    *out = (tc_object_size){segments->rows + waiting.rows, segments->bytes + waiting.bytes};
    return TC_OK;
}
