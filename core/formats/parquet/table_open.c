/* Making a table from the footers of its files. */
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "base/parallel.h"
#include "formats/file_list.h"
#include "formats/parquet/table.h"
#include "formats/source/stage.h"
#include "functions/expr/coerce.h"
#include "objects/location.h"

/* Opening an object is mostly waiting, so several are opened at once. */
#define MOST_OPENERS 16
/* Footers stay in memory while the table is smaller than this part of the budget. */
#define CACHE_SHARE 16
/* Writers aim at pages of 1 MiB, and allow as much for a dictionary. */
#define USUAL_PAGE_BYTES ((uint64_t)4 << 20)

typedef struct {
    tc_parquet_table *table;
    tc_context *context;
    bool is_declared;
    tc_parquet_table_file *first; /* of those that are being opened */
    tc_parquet_file open[MOST_OPENERS];
} opening;

static tc_status spool_stream(tc_parquet_table *table, tc_context *context, const tc_file *stream,
                              tc_input *input, tc_error *err)
{
    if (table->spool.fd < 0)
        TC_TRY(tc_file_open_temporary(context->fs, &table->spool, err));
    tc_staging_step step = {.context = context,
                            .name = input->path,
                            .from = stream,
                            .to = &table->spool,
                            .written = table->spool.stamp.size,
                            .out.memory = context->memory};
    tc_status status = tc_staging_copy(&step, err);
    if (status == TC_OK)
        status = tc_staging_flush(&step, true, err);
    tc_buffer_release(&step.out);
    input->is_stream = true;
    input->spool = &table->spool;
    input->spool_offset = table->spool.stamp.size;
    input->size = step.written - input->spool_offset;
    table->spool.stamp.size = step.written;
    return status;
}

static tc_status open_lane(void *argument, unsigned lane, tc_error *err)
{
    opening *self = argument;
    tc_input *input = &self->first[lane].input;
    tc_parquet_file *file = &self->open[lane];
    tc_file *handle = &file->reader.file;
    if (!input->spool) {
        TC_TRY(tc_file_list_open(self->context, &input->path, handle, err));
        file->reader.input = input;
        input->size = handle->stamp.size;
        TC_TRY(handle->is_regular ? tc_input_stamp(input, handle, err)
                                  : spool_stream(self->table, self->context, handle, input, err));
    }
    return tc_parquet_file_open(file, input, (tc_byte_range){0}, err);
}

static tc_status name_columns(tc_parquet_table *table, tc_parquet_file *file, tc_error *err)
{
    const tc_parquet_schema *own = &file->footer.schema;
    tc_field *fields = tc_arena_alloc(&file->arena, own->count, sizeof *fields, err);
    if (!fields)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < own->count; i++)
        fields[i].name = own->columns[i].name;
    return tc_parquet_table_add_names(table, fields, own->count, err);
}

/* Of a file that has more columns than the table. */
static tc_status note_undeclared(opening *self, const tc_parquet_file *file, tc_error *err)
{
    tc_parquet_table *table = self->table;
    const tc_parquet_column *extra = file->footer.schema.columns;
    for (size_t i = 0; i < table->table.schema.count;)
        if (file->columns[i++].name == extra->name) {
            extra++;
            i = 0;
        }
    if (!self->is_declared) {
        tc_error_set(err, TC_ERR_DATA, "%s has a column \"%s\", which %s lacks", file->input->path,
                     extra->name, table->files->input.path);
        tc_error_hint(err, TC_UNION_HINT);
        return TC_ERR_DATA;
    }
    table->undeclared_path = file->input->path;
    table->undeclared = tc_arena_string(&table->arena, extra->name, strlen(extra->name), err);
    return table->undeclared ? TC_OK : TC_ERR_MEMORY;
}

static bool has_nanos(tc_byte_range bound)
{
    int64_t value = 0;
    if (bound.at && tc_range_length(bound) == sizeof value)
        memcpy(&value, bound.at, sizeof value);
    return value % 1000 != 0;
}

static void measure_chunk(opening *self, tc_parquet_file *file, size_t i)
{
    tc_parquet_column *column = &file->columns[i];
    const tc_parquet_chunk *chunk = &file->chunks[column->leaf];
    const uint64_t bytes = TC_MIN(chunk->uncompressed_bytes, USUAL_PAGE_BYTES) +
                           TC_MIN(chunk->pages.length, USUAL_PAGE_BYTES);
    self->table->page_bytes[i] = TC_MAX(self->table->page_bytes[i], bytes);
    /* pandas writes all instants in nanoseconds, but few have them, and those need the wider type.
     */
    if (!self->is_declared && column->type.id == TC_TYPE_TIMESTAMPTZ &&
        column->conversion == TC_PARQUET_FROM_NANOS &&
        (has_nanos(chunk->statistics.min) || has_nanos(chunk->statistics.max)))
        tc_parquet_column_prefer(column, TC_TYPE(TIMESTAMP_NS));
}

static tc_status add_groups(opening *self, tc_parquet_file *file, tc_parquet_table_file *out,
                            tc_error *err)
{
    tc_parquet_table *table = self->table;
    uint64_t *rows = tc_arena_alloc(&table->arena, file->footer.group_count, sizeof *rows, err);
    if (!(out->group_rows = rows))
        return TC_ERR_MEMORY;
    for (; out->group_count < file->footer.group_count; out->group_count++) {
        rows[out->group_count] = file->footer.groups[out->group_count].rows;
        TC_TRY(tc_parquet_file_choose_group(file, out->group_count, err));
        for (size_t i = 0; i < table->table.schema.count; i++)
            if (!file->columns[i].unreadable)
                measure_chunk(self, file, i);
    }
    return TC_OK;
}

static tc_status check_type(opening *self, const tc_parquet_file *file, size_t i, tc_error *err)
{
    const tc_parquet_column *column = &file->columns[i];
    const tc_field *field = &self->table->fields[i];
    if (column->is_absent)
        return TC_OK;
    if (column->unreadable)
        self->table->unreadable[i] = column->unreadable;
    if (!self->is_declared) {
        const bool is_noted =
            column->noted_type.id != TC_TYPE_NULL && tc_cast_find(column->type, column->noted_type);
        return tc_parquet_table_widen(self->table, i, is_noted ? column->noted_type : column->type,
                                      file->input->path, err);
    }
    if (column->unreadable || tc_type_equal(column->type, field->type) ||
        tc_cast_find(column->type, field->type))
        return TC_OK;
    tc_error_set_as(err, TC_ERR_DATA, TC_SQLSTATE_DATATYPE_MISMATCH,
                    "column \"%s\" of %s is %s, which cannot be cast to %s", field->name,
                    file->input->path, tc_type_name(column->type), tc_type_name(field->type));
    tc_error_hint(err, "read the file in a query, and convert the column there");
    return TC_ERR_DATA;
}

static tc_status add_file(opening *self, tc_parquet_file *file, tc_parquet_table_file *out,
                          tc_error *err)
{
    tc_parquet_table *table = self->table;
    const tc_schema *schema = &table->table.schema;
    if (schema->count == 0 || (table->unites_by_name && !self->is_declared))
        TC_TRY(name_columns(table, file, err));
    TC_TRY(tc_parquet_file_match(file, schema, table->unites_by_name, err));
    size_t matched = 0;
    for (size_t i = 0; i < schema->count; i++)
        matched += !file->columns[i].is_absent;
    if (file->footer.schema.count > matched && !table->undeclared)
        TC_TRY(note_undeclared(self, file, err));
    TC_TRY(add_groups(self, file, out, err));
    for (size_t i = 0; i < schema->count; i++)
        TC_TRY(check_type(self, file, i, err));
    const size_t length = tc_range_length(file->footer.bytes);
    if (table->arena.bytes + length > tc_memory_limit(table->arena.memory) / CACHE_SHARE)
        return TC_OK;
    uint8_t *copy = tc_arena_take(&table->arena, length, 1, err);
    if (!copy)
        return TC_ERR_MEMORY;
    out->footer = (tc_byte_range){memcpy(copy, file->footer.bytes.at, length), copy + length};
    return TC_OK;
}

static tc_status add_files(tc_parquet_table *table, tc_context *context, const tc_schema *declared,
                           tc_error *err)
{
    opening self = {table, context, declared != NULL, .first = table->files};
    const tc_parquet_table_file *end = table->files + table->file_count;
    const unsigned most = TC_MAX(tc_threads_for(context->memory, 2 * MOST_OPENERS) / 2, 1);
    tc_status status = declared ? tc_parquet_table_add_columns(table, declared, err) : TC_OK;
    for (unsigned lanes; status == TC_OK && self.first < end; self.first += lanes) {
        lanes = 0;
        do
            self.open[lanes] = tc_parquet_file_closed(context);
        while (++lanes < most && self.first + lanes < end &&
               tc_location_is_object(self.first[lanes].input.path));
        status = tc_context_check(context, err);
        if (status == TC_OK)
            status = tc_parallel(context->memory, lanes, open_lane, &self, err);
        for (unsigned i = 0; i < lanes; i++) {
            if (status == TC_OK)
                status = add_file(&self, &self.open[i], &self.first[i], err);
            tc_parquet_file_close(&self.open[i]);
        }
    }
    return status;
}

tc_status tc_parquet_table_take_options(tc_parquet_table *table, const tc_file_spec *spec,
                                        tc_error *err)
{
    tc_read_options options;
    TC_TRY(tc_read_options_parse(spec->options, spec->option_count, &table->arena, &options, err));
    table->unites_by_name = options.union_by_name;
    return TC_OK;
}

/* Options of the command line hold for all files of a query, so only those in SQL are refused. */
static tc_status check_options(const tc_context *context, const tc_file_spec *spec, tc_error *err)
{
    for (size_t i = 0; i < spec->option_count; i++) {
        const tc_option *at = &spec->options[i];
        if (!strcasecmp(at->name, "filename") || !strcasecmp(at->name, "union_by_name") ||
            !strcasecmp(at->name, "hive_partitioning"))
            continue;
        if (at->sql_position > 0) {
            tc_error_set(err, TC_ERR_QUERY, "option %s does not apply to Parquet files", at->name);
            err->sql_position = at->sql_position;
            return TC_ERR_QUERY;
        }
        if (!strcasecmp(at->name, "na") || !strcasecmp(at->name, "all_text") ||
            !strcasecmp(at->name, "text_columns"))
            tc_context_notice(context, "option %s does not apply to Parquet files", at->name);
    }
    return TC_OK;
}

/* Such as _SUCCESS and .part-0.parquet.crc, which Spark puts beside the data. */
static bool is_bookkeeping(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *extension = strrchr(name, '.');
    return (name[0] == '_' || name[0] == '.') && !(extension && !strcasecmp(extension, ".parquet"));
}

tc_status tc_parquet_table_fill(tc_parquet_table *table, tc_context *context,
                                const tc_file_spec *spec, bool is_shard, tc_error *err)
{
    tc_file_list list;
    TC_TRY(check_options(context, spec, err));
    TC_TRY(tc_parquet_table_take_options(table, spec, err));
    TC_TRY(tc_file_list_make(context, spec, is_shard, &table->arena, &list, err));
    table->table.name = list.name;
    if (!(table->files = tc_arena_alloc(&table->arena, list.count, sizeof *table->files, err)))
        return TC_ERR_MEMORY;
    /* Several names may come from a shell's wildcard, so only a lone one is taken at its word. */
    const bool is_named_alone = list.count == 1 && !strcmp(list.paths[0], list.name);
    for (size_t i = 0; i < list.count; i++)
        if (is_named_alone || !is_bookkeeping(list.paths[i]))
            table->files[table->file_count++].input.path = list.paths[i];
    if (table->file_count == 0 && !is_shard)
        return tc_fail_as(err, TC_ERR_IO, TC_SQLSTATE_UNDEFINED_FILE, "no Parquet file matches %s",
                          list.name);
    return add_files(table, context, spec->declared, err);
}

tc_status tc_parquet_table_open(tc_context *context, const tc_file_spec *spec, tc_table **out,
                                tc_error *err)
{
    tc_parquet_table *table = tc_parquet_table_create(context->memory, err);
    const tc_status status =
        table ? tc_parquet_table_fill(table, context, spec, false, err) : TC_ERR_MEMORY;
    return tc_parquet_table_finish(status, table, out, err);
}

static tc_status fill_from_spool(tc_parquet_table *table, tc_context *context,
                                 const tc_file_spec *spec, tc_input input, tc_error *err)
{
    TC_TRY(check_options(context, spec, err));
    TC_TRY(tc_parquet_table_take_options(table, spec, err));
    table->table.name = input.path =
        tc_arena_string(&table->arena, input.path, strlen(input.path), err);
    if (!input.path ||
        !(table->files = tc_arena_alloc(&table->arena, 1, sizeof *table->files, err)))
        return TC_ERR_MEMORY;
    table->spool =
        (tc_file){context->fs, fcntl(input.spool->fd, F_DUPFD_CLOEXEC, 0), .name = input.path};
    if (table->spool.fd < 0)
        return tc_fail_errno(err, "could not read %s", input.path);
    input.spool = &table->spool;
    table->files[table->file_count++].input = input;
    return add_files(table, context, spec->declared, err);
}

tc_status tc_parquet_table_open_spool(tc_context *context, const tc_file_spec *spec,
                                      const char *name, const tc_file *spool, uint64_t size,
                                      tc_table **out, tc_error *err)
{
    const tc_input input = {.path = name, .is_stream = true, .spool = spool, .size = size};
    tc_parquet_table *table = tc_parquet_table_create(context->memory, err);
    const tc_status status =
        table ? fill_from_spool(table, context, spec, input, err) : TC_ERR_MEMORY;
    return tc_parquet_table_finish(status, table, out, err);
}
