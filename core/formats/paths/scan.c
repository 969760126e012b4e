/* A scan of the files, to whose batches the columns from paths are added. Each of those has one
 * value for a whole file, so a condition on them leaves files out. */
#include "data/batch/builder.h"
#include "data/bounds.h"
#include "formats/paths/table.h"

typedef struct {
    tc_source source;
    tc_context *context;
    const tc_path_table *table;
    const uint32_t *columns;
    tc_schema own; /* the wanted columns that the files have */
    tc_source *files;
    tc_arena arena;
} scan;

typedef struct {
    tc_cursor cursor;
    const scan *scan;
    tc_cursor *files;
    const char *path;    /* whose values `repeated` holds */
    tc_builder repeated; /* has all the wanted columns, and fills those from paths */
    tc_batch batch;
    tc_vector columns[];
} cursor;

static tc_status repeat_values(cursor *self, const char *path, size_t rows, tc_arena *scratch,
                               tc_error *err)
{
    const scan *all = self->scan;
    self->path = path;
    tc_builder_clear(&self->repeated);
    TC_TRY(tc_builder_reserve(&self->repeated, rows, err));
    for (size_t i = 0; i < self->batch.width; i++) {
        tc_value value;
        if (!tc_is_from_path(all->table->sources[all->columns[i]]))
            continue;
        TC_TRY(tc_path_table_value(all->table, all->columns[i], path, all->context->zone, scratch,
                                   &value, err));
        const tc_vector one = {value.type, &value.as, &(uint8_t){value.is_null}};
        TC_TRY(tc_builder_fill(&self->repeated, i, 0, &one, 0, rows, err));
    }
    self->repeated.batch.rows = rows;
    return TC_OK;
}

static tc_status next(tc_cursor *base, const tc_batch **rows, tc_error *err)
{
    cursor *self = (cursor *)base;
    const tc_path_table *table = self->scan->table;
    tc_status status = self->files->next(self->files, rows, err);
    base->position = self->files->position;
    if (status != TC_OK || !*rows)
        return status;
    const char *path = table->files->methods->files->path_of_batch(self->files);
    if (path != self->path || (*rows)->rows > self->repeated.batch.rows) {
        tc_arena scratch = {.memory = self->scan->context->memory};
        status = repeat_values(self, path, (*rows)->rows, &scratch, err);
        tc_arena_release(&scratch);
    }
    const tc_vector *own = (*rows)->columns;
    for (size_t i = 0; i < self->batch.width; i++)
        self->columns[i] = tc_is_from_path(table->sources[self->scan->columns[i]])
                               ? self->repeated.batch.columns[i]
                               : *own++;
    self->batch.rows = (*rows)->rows;
    *rows = &self->batch;
    return status;
}

void tc_path_table_place_row(tc_cursor *base, size_t row, tc_error *err)
{
    const cursor *self = (const cursor *)base;
    const tc_table_methods *methods = self->scan->table->files->methods;
    if (methods->place_row)
        methods->place_row(self->files, row, err);
    else
        tc_error_place(err, "%s", self->path);
}

static void destroy_cursor(tc_cursor *base)
{
    cursor *self = (cursor *)base;
    tc_cursor_destroy(self->files);
    tc_builder_release(&self->repeated);
    tc_free(self);
}

static tc_status open_cursor(tc_source *source, tc_cursor **out, tc_error *err)
{
    const scan *all = (const scan *)source;
    const size_t width = source->schema->count;
    tc_memory *memory = all->context->memory;
    cursor *self = tc_alloc_zeroed(memory, 1, sizeof *self + width * sizeof(tc_vector), err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    self->cursor = (tc_cursor){.next = next, .destroy = destroy_cursor};
    self->scan = all;
    self->batch = (tc_batch){.width = width, .columns = self->columns};
    tc_status status = tc_builder_init(&self->repeated, memory, source->schema, err);
    if (status == TC_OK)
        status = all->files->open_cursor(all->files, &self->files, err);
    if (status == TC_OK)
        *out = &self->cursor;
    else
        destroy_cursor(&self->cursor);
    return status;
}

static void destroy_scan(tc_source *source)
{
    scan *self = (scan *)source;
    tc_source_destroy(self->files);
    tc_arena_release(&self->arena);
    tc_free(self);
}

/* Over the files' columns. They know nothing of the others. */
static tc_status translate(scan *self, const tc_condition *condition, tc_condition *out,
                           tc_error *err)
{
    *out = *condition;
    if (tc_condition_has_parts(condition)) {
        tc_condition *parts = tc_arena_alloc(&self->arena, condition->count, sizeof *parts, err);
        if (!(out->parts = parts))
            return TC_ERR_MEMORY;
        for (size_t i = 0; i < condition->count; i++)
            TC_TRY(translate(self, &condition->parts[i], &parts[i], err));
    } else if (condition->kind != TC_CONDITION_OPAQUE) {
        out->column = self->table->sources[condition->column];
        if (tc_is_from_path(out->column))
            *out = (tc_condition){.kind = TC_CONDITION_OPAQUE};
    }
    return TC_OK;
}

typedef struct {
    const tc_path_table *table;
    tc_value *values; /* by column, for those from paths */
} file_values;

static tc_zone_map zone_map_of(const void *rows, uint32_t column)
{
    const file_values *file = rows;
    const tc_value *value = &file->values[column];
    if (!tc_is_from_path(file->table->sources[column]))
        return (tc_zone_map){.flags = TC_ZONE_HAS_NULL | TC_ZONE_HAS_NOT_NULL | TC_ZONE_PASS_ALL};
    const unsigned bounds = value->type.id == TC_TYPE_GEOMETRY ? TC_ZONE_PASS_ALL : 0;
    return (tc_zone_map){value->is_null ? TC_ZONE_HAS_NULL : TC_ZONE_HAS_NOT_NULL | bounds,
                         &value->as, &value->as};
}

static tc_status judge_file(const scan *self, const tc_condition *condition, const char *path,
                            const file_values *file, bool *is_skipped, tc_error *err)
{
    tc_arena scratch = {.memory = self->arena.memory};
    tc_status status = TC_OK;
    for (uint32_t i = 0; status == TC_OK && i < self->table->table.schema.count; i++)
        if (tc_is_from_path(self->table->sources[i]))
            status = tc_path_table_value(self->table, i, path, self->context->zone, &scratch,
                                         &file->values[i], err);
    *is_skipped =
        status == TC_OK && !(tc_condition_verdict(condition, zone_map_of, file) & TC_MAY_BE_TRUE);
    tc_arena_release(&scratch);
    return status;
}

static tc_status prune(scan *self, const tc_condition *condition, bool **is_skipped, tc_error *err)
{
    const tc_table *files = self->table->files;
    size_t count = 0;
    while (files->methods->files->path(files, count))
        count++;
    const file_values file = {
        self->table,
        tc_arena_alloc(&self->arena, self->table->table.schema.count, sizeof *file.values, err)};
    if (!file.values || !(*is_skipped = tc_arena_alloc(&self->arena, count, sizeof(bool), err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < count; i++)
        TC_TRY(judge_file(self, condition, files->methods->files->path(files, i), &file,
                          &(*is_skipped)[i], err));
    return TC_OK;
}

static tc_status open_files(scan *self, tc_scan_request request, tc_error *err)
{
    const tc_table *files = self->table->files;
    uint32_t *columns = tc_arena_alloc(&self->arena, request.column_count, sizeof *columns, err);
    tc_condition *condition = tc_arena_alloc(&self->arena, 1, sizeof *condition, err);
    if (!columns || !condition)
        return TC_ERR_MEMORY;
    bool *is_skipped = NULL;
    if (request.condition) {
        TC_TRY(prune(self, request.condition, &is_skipped, err));
        TC_TRY(translate(self, request.condition, condition, err));
        request.condition = condition;
    }
    size_t count = 0;
    for (size_t i = 0; i < request.column_count; i++)
        if (!tc_is_from_path(self->table->sources[request.columns[i]]))
            columns[count++] = self->table->sources[request.columns[i]];
    TC_TRY(tc_schema_pick(&files->schema, columns, count, &self->arena, &self->own, err));
    request.columns = columns;
    request.column_count = count;
    request.schema = &self->own;
    return files->methods->files->scan_without(files, self->context, &request, is_skipped,
                                               &self->files, err);
}

tc_status tc_path_table_scan(const tc_table *table, tc_context *context,
                             const tc_scan_request *request, tc_source **out, tc_error *err)
{
    scan *self = tc_alloc(context->memory, 1, sizeof *self, err);
    *out = NULL;
    if (!self)
        return TC_ERR_MEMORY;
    *self = (scan){
        .source = {.open_cursor = open_cursor, .destroy = destroy_scan, .schema = request->schema},
        .context = context,
        .table = (const tc_path_table *)table,
        .columns = request->columns,
        .arena.memory = context->memory};
    const tc_status status = open_files(self, *request, err);
    if (status != TC_OK) {
        destroy_scan(&self->source);
        return status;
    }
    self->source.position_limit = self->files->position_limit;
    self->source.is_provisional = self->files->is_provisional;
    *out = &self->source;
    return TC_OK;
}
