#include "store/catalog/version.h"

#include <stdlib.h>

#include "base/text/names.h"

static uint64_t new_stamp(void)
{
    static _Atomic uint64_t count;
    return ++count;
}

static const tc_table_definition *definition_of(const tc_table_version *table)
{
    return &table->shared->definition;
}

static size_t index_of(const tc_version *version, uint64_t id)
{
    size_t index = 0;
    while (index < version->table_count && version->tables[index]->id != id)
        index++;
    return index;
}

const tc_table_version *tc_version_table(const tc_version *version, uint64_t id)
{
    const size_t index = index_of(version, id);
    return index < version->table_count ? version->tables[index] : NULL;
}

static int compare_name(const void *name, const void *item)
{
    const tc_table_definition *definition = definition_of(*(const tc_table_version *const *)item);
    return definition->holds_states ? -1 : strcmp(name, definition->name);
}

const tc_table_version *tc_version_find_table(const tc_version *version, const char *name)
{
    const tc_table_version *const *as_spelled =
        version->table_count > 0
            ? bsearch(name, (const void *)version->tables, version->table_count,
                      sizeof(tc_table_version *), compare_name)
            : NULL;
    if (as_spelled)
        return *as_spelled;
    for (size_t i = 0; i < version->table_count; i++) {
        const tc_table_definition *definition = definition_of(version->tables[i]);
        if (!definition->holds_states && tc_names_match(definition->name, name))
            return version->tables[i];
    }
    return NULL;
}

const tc_declaration *tc_version_declaration(const tc_version *version, size_t index)
{
    return index < version->declaration_count ? &version->objects[index]->declaration : NULL;
}

const tc_declaration *tc_version_find_declaration(const tc_version *version,
                                                  tc_declaration_kind kind, const char *name)
{
    const tc_declaration *found;
    for (size_t i = 0; (found = tc_version_declaration(version, i)); i++)
        if (found->kind == kind && tc_names_match(found->name, name))
            return found;
    return NULL;
}

const tc_stream_entry *tc_version_stream(const tc_version *version, size_t index)
{
    index += version->declaration_count;
    return index < version->object_count ? &version->objects[index]->stream : NULL;
}

tc_status tc_version_create(tc_memory *memory, tc_version **out, tc_error *err)
{
    if (!(*out = tc_alloc(memory, 1, sizeof **out, err)))
        return TC_ERR_MEMORY;
    **out = (tc_version){1, memory, .schema = new_stamp()};
    return TC_OK;
}

static tc_status reserve(tc_version *version, size_t tables, size_t objects, tc_error *err)
{
    TC_TRY(tc_grow(version->memory, (void *)&version->tables, &version->table_capacity, tables,
                   sizeof(tc_table_version *), err));
    return tc_grow(version->memory, (void *)&version->objects, &version->object_capacity, objects,
                   sizeof(tc_named_object *), err);
}

tc_status tc_version_copy(const tc_version *version, tc_version **out, tc_error *err)
{
    tc_version *copy = *out = tc_alloc(version->memory, 1, sizeof *copy, err);
    if (!copy)
        return TC_ERR_MEMORY;
    *copy = (tc_version){1,
                         version->memory,
                         version->generation,
                         version->schema,
                         .declaration_count = version->declaration_count,
                         .garbage = tc_garbage_retain(version->garbage),
                         .checkpoint = version->checkpoint,
                         .position = version->position,
                         .dead_bytes = version->dead_bytes,
                         .is_imported = version->is_imported};
    if (reserve(copy, version->table_count, version->object_count, err) != TC_OK) {
        tc_version_release(copy);
        *out = NULL;
        return TC_ERR_MEMORY;
    }
    for (size_t i = 0; i < version->table_count; i++) {
        tc_reference_add(&version->tables[i]->references);
        copy->tables[copy->table_count++] = version->tables[i];
    }
    for (size_t i = 0; i < version->object_count; i++) {
        tc_reference_add(&version->objects[i]->references);
        copy->objects[copy->object_count++] = version->objects[i];
    }
    return TC_OK;
}

const tc_version *tc_version_retain(const tc_version *version)
{
    tc_reference_add(&version->references);
    return version;
}

static void release_object(const tc_named_object *object)
{
    if (tc_reference_drop(&object->references))
        tc_free((void *)object);
}

void tc_version_release(const tc_version *version)
{
    if (!version || !tc_reference_drop(&version->references))
        return;
    for (size_t i = 0; i < version->table_count; i++)
        tc_table_version_release(version->tables[i]);
    for (size_t i = 0; i < version->object_count; i++)
        release_object(version->objects[i]);
    tc_garbage_release(version->garbage);
    tc_free((void *)version->tables);
    tc_free((void *)version->objects);
    tc_free((void *)version);
}

static bool table_precedes(const tc_table_definition *a, const tc_table_definition *b)
{
    return a->holds_states != b->holds_states ? b->holds_states : strcmp(a->name, b->name) < 0;
}

tc_status tc_version_add_table(tc_version *version, const tc_table_version *table, tc_error *err)
{
    if (reserve(version, version->table_count + 1, 0, err) != TC_OK) {
        tc_table_version_release(table);
        return TC_ERR_MEMORY;
    }
    size_t index = version->table_count++;
    for (; index > 0 &&
           table_precedes(definition_of(table), definition_of(version->tables[index - 1]));
         index--)
        version->tables[index] = version->tables[index - 1];
    version->tables[index] = table;
    version->schema = new_stamp();
    return TC_OK;
}

void tc_version_remove_table(tc_version *version, const tc_table_version *table)
{
    for (size_t i = index_of(version, table->id); i + 1 < version->table_count; i++)
        version->tables[i] = version->tables[i + 1];
    version->table_count--;
    version->schema = new_stamp();
    tc_table_version_release(table);
}

static bool object_precedes(const tc_named_object *a, const tc_named_object *b)
{
    return a->is_declaration != b->is_declaration ? a->is_declaration
                                                  : strcmp(a->stream.name, b->stream.name) < 0;
}

tc_status tc_version_add_object(tc_version *version, const tc_named_object *object, tc_error *err)
{
    if (reserve(version, 0, version->object_count + 1, err) != TC_OK) {
        release_object(object);
        return TC_ERR_MEMORY;
    }
    size_t index = version->object_count++;
    for (; index > 0 && object_precedes(object, version->objects[index - 1]); index--)
        version->objects[index] = version->objects[index - 1];
    version->objects[index] = object;
    version->declaration_count += object->is_declaration;
    version->schema = new_stamp();
    return TC_OK;
}

void tc_version_remove_object(tc_version *version, const tc_named_object *object)
{
    size_t kept = 0;
    for (size_t i = 0; i < version->object_count; i++)
        if (version->objects[i] != object)
            version->objects[kept++] = version->objects[i];
    version->object_count = kept;
    version->declaration_count -= object->is_declaration;
    version->schema = new_stamp();
    release_object(object);
}

tc_status tc_version_own_table(tc_version *version, uint64_t id, tc_table_version **out,
                               tc_error *err)
{
    const size_t index = index_of(version, id);
    *out = index < version->table_count ? (tc_table_version *)version->tables[index] : NULL;
    if (!*out || (*out)->references == 1)
        return TC_OK;
    TC_TRY(tc_table_version_copy(version->tables[index], out, err));
    tc_table_version_release(version->tables[index]);
    version->tables[index] = *out;
    return TC_OK;
}
