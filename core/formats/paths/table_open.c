/* Finding the columns that a table's paths offer. */
#include "base/text/utf8.h"
#include "data/batch/schema_copy.h"
#include "formats/file_list.h"
#include "formats/paths/folder_keys.h"
#include "formats/paths/table.h"
#include "formats/read_options.h"

#define MOST_KEYS 64
#define FILENAME "filename"

typedef struct {
    tc_path_table *table;
    tc_read_options options;
    const char *base; /* of the patterns */
    size_t base_length;
    tc_field *fields;
} discovery;

static tc_status begin(discovery *self, tc_path_table *table, const tc_file_spec *spec,
                       tc_error *err)
{
    *self = (discovery){.table = table, .base = spec->patterns[0]};
    TC_TRY(tc_read_options_parse(spec->options, spec->option_count, &table->arena, &self->options,
                                 err));
    if (!self->options.knows_folder_keys)
        self->base_length = tc_patterns_base_length(spec->patterns, spec->pattern_count);
    table->offered.fields = self->fields =
        tc_arena_alloc(&table->arena, MOST_KEYS + 1, sizeof *self->fields, err);
    return self->fields ? TC_OK : TC_ERR_MEMORY;
}

static tc_status add_key(discovery *self, const char *path, const char *name, tc_arena *scratch,
                         tc_error *err)
{
    tc_schema *offered = &self->table->offered;
    tc_field *field = self->fields;
    while (field < self->fields + offered->count && !tc_names_match(field->name, name))
        field++;
    if (field == self->fields + MOST_KEYS)
        return tc_fail(err, TC_ERR_LIMIT, "with %s the folders have more than %d keys", path,
                       MOST_KEYS);
    if (!field->name) {
        if (!(field->name = tc_arena_string(&self->table->arena, name, strlen(name), err)))
            return TC_ERR_MEMORY;
        offered->count++;
    }
    const char *value;
    TC_TRY(tc_folder_key_find(path, name, scratch, &value, err));
    const tc_type type = value ? tc_folder_value_type(value) : field->type;
    field->type =
        field->type.id == TC_TYPE_NULL || field->type.id == type.id ? type : TC_TYPE(STRING);
    return TC_OK;
}

static tc_status add_path(discovery *self, const char *path, tc_error *err)
{
    if (self->options.knows_folder_keys && !self->options.has_folder_keys)
        return TC_OK;
    tc_arena scratch = {.memory = self->table->arena.memory};
    const char *rest =
        path + (strncmp(path, self->base, self->base_length) ? 0 : self->base_length);
    tc_status status = TC_OK;
    for (tc_folder_key folder; status == TC_OK && tc_folder_key_next(&rest, &folder);) {
        const char *name = tc_folder_key_name(&folder, &scratch, err);
        if (!name)
            status = TC_ERR_MEMORY;
        else if (tc_utf8_is_valid(name, strlen(name)))
            status = add_key(self, path, name, &scratch, err);
    }
    tc_arena_release(&scratch);
    return status;
}

static void finish(discovery *self)
{
    tc_path_table *table = self->table;
    for (tc_field *field = self->fields; field < self->fields + table->offered.count; field++)
        if (field->type.id == TC_TYPE_NULL || self->options.all_text)
            field->type = TC_TYPE(STRING);
    table->offers_filename = self->options.filename && !tc_schema_has(&table->offered, FILENAME);
    if (table->offers_filename)
        self->fields[table->offered.count++] = (tc_field){FILENAME, TC_TYPE(STRING)};
}

/* Hands out the files' own table if the paths add nothing to it. */
static tc_status conclude(tc_status status, tc_path_table *self, tc_table **out)
{
    *out = NULL;
    if (status == TC_OK && self->table.schema.count > self->files->schema.count) {
        tc_path_table_follow(self);
        *out = &self->table;
        return TC_OK;
    }
    if (status == TC_OK) {
        *out = self->files;
        self->files = NULL;
    }
    self->table.methods->destroy(&self->table);
    return status;
}

static tc_status add_columns(tc_path_table *self, const tc_context *context,
                             const tc_file_spec *spec, tc_error *err)
{
    discovery found;
    TC_TRY(begin(&found, self, spec, err));
    const char *path;
    for (size_t i = 0; (path = self->files->methods->files->path(self->files, i)); i++)
        TC_TRY(add_path(&found, path, err));
    finish(&found);
    if (self->offers_filename && tc_schema_has(&self->files->schema, FILENAME))
        tc_context_notice(context, "%s has a column " FILENAME " of its own, so none is added",
                          self->files->name);
    return tc_path_table_list_columns(self, err);
}

tc_status tc_path_table_wrap(tc_context *context, const tc_file_spec *spec, tc_table **table,
                             tc_error *err)
{
    tc_path_table *self = tc_path_table_create(context->memory, err);
    if (!self) {
        (*table)->methods->destroy(*table);
        *table = NULL;
        return TC_ERR_MEMORY;
    }
    self->files = *table;
    return conclude(add_columns(self, context, spec, err), self, table);
}

/* For declared columns, which must be divided before the files are opened. */
static tc_status discover_ahead(tc_path_table *self, tc_context *context, const tc_file_spec *spec,
                                tc_error *err)
{
    discovery found;
    tc_file_list list = {0};
    TC_TRY(begin(&found, self, spec, err));
    for (size_t i = 0; i < spec->pattern_count && !list.paths; i++) {
        const char *rest = spec->patterns[i] + found.base_length;
        if (strchr(rest, '/'))
            TC_TRY(tc_file_list_make(context, spec, false, &self->arena, &list, err));
    }
    for (size_t i = 0; i < list.count; i++)
        TC_TRY(add_path(&found, list.paths[i], err));
    finish(&found);
    return TC_OK;
}

/* `own` is the columns that the files have. *rest gets the declared ones that they must supply. */
static tc_status divide_columns(tc_path_table *self, const tc_schema *declared,
                                const tc_schema *own, tc_schema *rest, tc_error *err)
{
    const tc_schema *copy = tc_schema_copy(declared, &self->arena, err);
    tc_field *fields = tc_arena_alloc(&self->arena, declared->count, sizeof *fields, err);
    uint32_t *sources = tc_arena_alloc(&self->arena, declared->count, sizeof *sources, err);
    if (!copy || !fields || !sources)
        return TC_ERR_MEMORY;
    uint32_t count = 0;
    for (size_t i = 0; i < copy->count; i++) {
        const char *name = copy->fields[i].name;
        if (!tc_schema_has(&self->offered, name) || tc_schema_has(own, name))
            fields[sources[i] = count++] = copy->fields[i];
        else if (self->offers_filename && tc_names_match(name, FILENAME))
            sources[i] = TC_FROM_FILENAME;
        else
            sources[i] = TC_FROM_FOLDER;
    }
    self->table.schema = *copy;
    self->sources = sources;
    *rest = (tc_schema){count, fields};
    return count > 0 ? TC_OK
                     : tc_fail(err, TC_ERR_QUERY, "declare at least one column of the files too");
}

/* Opens the files just for the names that any of them has. */
static tc_status open_for_names(tc_context *context, tc_file_spec spec, tc_file_opener open,
                                tc_arena *arena, tc_table **out, tc_error *err)
{
    tc_option *options = tc_arena_alloc(arena, spec.option_count + 1, sizeof *options, err);
    if (!options)
        return TC_ERR_MEMORY;
    size_t count = 0;
    options[count++] = (tc_option){"union_by_name", {TC_TYPE(BOOLEAN), .as.boolean = true}, 0};
    for (size_t i = 0; i < spec.option_count; i++)
        if (!tc_names_match(spec.options[i].name, options[0].name))
            options[count++] = spec.options[i];
    spec.options = options;
    spec.option_count = count;
    spec.declared = NULL;
    tc_context quiet = tc_context_apart(context);
    return open(&quiet, &spec, out, err);
}

static tc_status open_declared(tc_path_table *self, tc_context *context, tc_file_spec spec,
                               tc_file_opener open, tc_error *err)
{
    self->is_declared = true;
    TC_TRY(discover_ahead(self, context, &spec, err));
    if (self->offered.count == 0)
        return open(context, &spec, &self->files, err);
    tc_table *named = NULL;
    for (size_t i = 0; i < self->offered.count - self->offers_filename && !named; i++)
        if (tc_schema_has(spec.declared, self->offered.fields[i].name))
            TC_TRY(open_for_names(context, spec, open, &self->arena, &named, err));
    tc_schema rest;
    const tc_status status =
        divide_columns(self, spec.declared, named ? &named->schema : &(tc_schema){0}, &rest, err);
    if (named)
        named->methods->destroy(named);
    spec.declared = &rest;
    return status == TC_OK ? open(context, &spec, &self->files, err) : status;
}

tc_status tc_path_table_open(tc_context *context, const tc_file_spec *spec, tc_file_opener open,
                             tc_table **out, tc_error *err)
{
    if (!spec->declared) {
        TC_TRY(open(context, spec, out, err));
        return tc_path_table_wrap(context, spec, out, err);
    }
    tc_path_table *self = tc_path_table_create(context->memory, err);
    *out = NULL;
    return self ? conclude(open_declared(self, context, *spec, open, err), self, out)
                : TC_ERR_MEMORY;
}
