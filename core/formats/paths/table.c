#include "formats/paths/table.h"

#include "formats/paths/folder_keys.h"

static tc_table *files_of(const tc_table *table)
{
    return ((const tc_path_table *)table)->files;
}

void tc_path_table_follow(tc_path_table *self)
{
    const tc_table own = self->table;
    self->table = *self->files;
    self->table.methods = own.methods;
    self->table.schema = own.schema;
}

tc_status tc_path_table_list_columns(tc_path_table *self, tc_error *err)
{
    const tc_schema *own = &self->files->schema;
    const size_t room = own->count + self->offered.count;
    tc_field *fields = tc_arena_alloc(&self->arena, room, sizeof *fields, err);
    uint32_t *sources = tc_arena_alloc(&self->arena, room, sizeof *sources, err);
    if (!fields || !sources)
        return TC_ERR_MEMORY;
    uint32_t count = 0;
    for (; count < own->count; count++) {
        fields[count] = own->fields[count];
        sources[count] = count;
    }
    for (size_t i = 0; i < self->offered.count; i++) {
        if (tc_schema_has(own, self->offered.fields[i].name))
            continue;
        fields[count] = self->offered.fields[i];
        const bool is_filename = self->offers_filename && i + 1 == self->offered.count;
        sources[count++] = is_filename ? TC_FROM_FILENAME : TC_FROM_FOLDER;
    }
    if (count > TC_MAX_COLUMNS)
        return tc_fail(err, TC_ERR_LIMIT, "with those from its paths, %s has more than %d columns",
                       self->files->name, TC_MAX_COLUMNS);
    self->table.schema = (tc_schema){count, fields};
    self->sources = sources;
    return TC_OK;
}

tc_status tc_path_table_value(const tc_path_table *self, uint32_t column, const char *path,
                              const tc_zone *zone, tc_arena *arena, tc_value *out, tc_error *err)
{
    const tc_field *field = &self->table.schema.fields[column];
    const char *text = path;
    if (self->sources[column] == TC_FROM_FOLDER)
        TC_TRY(tc_folder_key_find(path, field->name, arena, &text, err));
    *out = (tc_value){.type = field->type, .is_null = !text};
    const tc_status status =
        text ? tc_type_parse(field->type, text, strlen(text), zone, arena, &out->as, err) : TC_OK;
    if (status != TC_OK)
        tc_error_place(err, "the path %s, column %s", path, field->name);
    return status;
}

static tc_status finalize_types(tc_table *table, tc_context *context, tc_error *err)
{
    tc_path_table *self = (tc_path_table *)table;
    TC_TRY(self->files->methods->finalize_types(self->files, context, err));
    tc_path_table_follow(self);
    return self->is_declared ? TC_OK : tc_path_table_list_columns(self, err);
}

static void describe_column(const tc_table *table, size_t column, tc_buffer *out)
{
    const uint32_t source = ((const tc_path_table *)table)->sources[column];
    if (tc_is_from_path(source))
        tc_buffer_printf(out, source == TC_FROM_FOLDER ? "from the folders" : "the file's path");
    else
        files_of(table)->methods->describe_column(files_of(table), source, out);
}

static const char *unit_of(const tc_table *table, size_t column)
{
    const uint32_t source = ((const tc_path_table *)table)->sources[column];
    const tc_table *files = files_of(table);
    return tc_is_from_path(source) || !files->methods->unit_of
               ? NULL
               : files->methods->unit_of(files, source);
}

static void destroy(tc_table *table)
{
    tc_path_table *self = (tc_path_table *)table;
    if (self->files)
        self->files->methods->destroy(self->files);
    tc_arena_release(&self->arena);
    tc_free(self);
}

static uint64_t least_split_bytes(const tc_table *table)
{
    return tc_file_table_least_split_bytes(files_of(table));
}

static tc_status find_undeclared(tc_context *context, const tc_table *table, const char **name,
                                 const char **path, tc_error *err)
{
    return tc_file_table_find_undeclared(context, files_of(table), name, path, err);
}

static bool may_lack_columns(const tc_table *table)
{
    return tc_file_table_may_lack_columns(files_of(table));
}

tc_path_table *tc_path_table_create(tc_memory *memory, tc_error *err)
{
    static const struct tc_file_methods files = {.least_split_bytes = least_split_bytes,
                                                 .find_undeclared = find_undeclared,
                                                 .may_lack_columns = may_lack_columns};
    static const tc_table_methods methods = {.scan = tc_path_table_scan,
                                             .finalize_types = finalize_types,
                                             .encode = tc_path_table_encode,
                                             .describe_column = describe_column,
                                             .unit_of = unit_of,
                                             .place_row = tc_path_table_place_row,
                                             .destroy = destroy,
                                             .files = &files,
                                             .can_prune = true};
    tc_path_table *self = tc_alloc(memory, 1, sizeof *self, err);
    if (self)
        *self = (tc_path_table){.table.methods = &methods, .arena.memory = memory};
    return self;
}
