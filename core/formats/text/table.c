#include "formats/text/table.h"

#include "formats/file_formats.h"
#include "formats/file_list.h"
#include "formats/file_methods.h"
#include "formats/parquet/parquet.h"
#include "formats/source/layout_notes.h"

/* The sample: everything, or this many blocks from the first row to the last. */
#define SAMPLE_BLOCKS 5
#define SAMPLE_BLOCK_BYTES (64 * 1024)
#define WHOLE_SAMPLE_BYTES (1024 * 1024)

static tc_status infer_types(tc_text_table *files, tc_context *context, bool every_cell,
                             tc_error *err)
{
    if (every_cell && tc_file_table_may_lack_columns(&files->table))
        TC_TRY(tc_text_table_find_keys(files, context, err));
    tc_text_block_plan plan = {.inputs = files->inputs,
                               .input_count = files->input_count,
                               .options = &files->options,
                               .split = {0, 1},
                               .block_bytes = tc_text_block_bytes(context)};
    if (!every_cell) {
        plan.block_bytes = SAMPLE_BLOCK_BYTES;
        plan.sample_blocks = SAMPLE_BLOCKS;
    }
    TC_TRY(
        tc_column_profiles_count(context, &plan, files->profile, files->table.schema.count, err));
    tc_text_table_decide(files, every_cell);
    return TC_OK;
}

static tc_status finalize_types(tc_table *table, tc_context *context, tc_error *err)
{
    if (table->kind == TC_TABLE_SHARDS)
        return tc_fail(err, TC_ERR_QUERY,
                       "the types of %s can be inferred only by the workers that hold its shards",
                       table->name);
    return infer_types((tc_text_table *)table, context, true, err);
}

static void describe_column(const tc_table *table, size_t column, tc_buffer *out)
{
    const tc_text_table *files = (const tc_text_table *)table;
    tc_converter_describe(&files->converters[column], &files->profile[column], &table->schema, out);
}

/* None if two files give different ones. */
static const char *unit_of(const tc_table *table, size_t column)
{
    const tc_text_table *files = (const tc_text_table *)table;
    const char *found = NULL;
    for (const tc_input *input = files->inputs; input < files->inputs + files->input_count;
         input++) {
        if (!input->layout.units || input->cells[column] == TC_NO_CELL)
            continue;
        const char *unit = input->layout.units[input->cells[column]];
        if (unit && found && strcmp(unit, found) != 0)
            return NULL;
        found = unit ? unit : found;
    }
    return found;
}

void tc_text_table_destroy(tc_text_table *files)
{
    if (!files)
        return;
    tc_staging_destroy(files->staging);
    tc_arena_release(&files->arena);
    tc_arena_release(&files->messages);
    tc_free(files);
}

static void destroy(tc_table *table)
{
    tc_text_table_destroy((tc_text_table *)table);
}

static const char *path_of(const tc_table *table, size_t file)
{
    const tc_text_table *files = (const tc_text_table *)table;
    return file < files->input_count ? files->inputs[file].path : NULL;
}

static tc_status scan(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    return tc_text_table_scan(table, context, request, NULL, out, err);
}

static const struct tc_file_methods file_methods = {
    .least_split_bytes = tc_text_table_least_split_bytes,
    .find_undeclared = tc_text_table_find_undeclared,
    .may_lack_columns = tc_text_table_may_lack_columns,
    .path = path_of,
    .scan_without = tc_text_table_scan,
    .path_of_batch = tc_text_table_path_of_batch};

static const tc_table_methods methods = {.scan = scan,
                                         .finalize_types = finalize_types,
                                         .encode = tc_text_table_encode,
                                         .describe_column = describe_column,
                                         .unit_of = unit_of,
                                         .place_row = tc_text_table_place_row,
                                         .destroy = destroy,
                                         .files = &file_methods};

static const char *copy_name(tc_text_table *files, const char *name, tc_error *err)
{
    return tc_arena_string(&files->arena, name, strlen(name), err);
}

static tc_status copy_options(tc_text_table *files, const tc_option *options, size_t count,
                              tc_error *err)
{
    TC_TRY(tc_read_options_parse(options, count, &files->arena, &files->options, err));
    if (!(files->given = tc_arena_alloc(&files->arena, count, sizeof *files->given, err)))
        return TC_ERR_MEMORY;
    files->given_count = count;
    for (size_t i = 0; i < count; i++) {
        tc_option *copy = &files->given[i];
        *copy = options[i];
        if (!(copy->name = copy_name(files, copy->name, err)))
            return TC_ERR_MEMORY;
        tc_string *text = &copy->value.as.string;
        if (tc_type_is_variable(copy->value.type) && !tc_string_is_inline(text) &&
            !(text->large.bytes =
                  tc_arena_string(&files->arena, text->large.bytes, text->large.length, err)))
            return TC_ERR_MEMORY;
    }
    return TC_OK;
}

tc_status tc_text_table_create(tc_memory *memory, const tc_option *options, size_t count,
                               const tc_schema *declared, tc_text_table **out, tc_error *err)
{
    tc_text_table *files = *out = tc_alloc(memory, 1, sizeof *files, err);
    if (!files)
        return TC_ERR_MEMORY;
    *files =
        (tc_text_table){.table = {.methods = &methods, .name = "files", .reach = TC_REACH_SHARED},
                        .arena.memory = memory,
                        .is_declared = declared != NULL};
    TC_TRY(copy_options(files, options, count, err));
    if (!declared)
        return TC_OK;
    if (!(files->fields =
              tc_arena_alloc(&files->arena, declared->count, sizeof *files->fields, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < declared->count; i++) {
        files->fields[i].type = declared->fields[i].type;
        files->options.declares_text |= tc_type_is_variable(declared->fields[i].type);
        if (!(files->fields[i].name = copy_name(files, declared->fields[i].name, err)))
            return TC_ERR_MEMORY;
    }
    files->table.schema = (tc_schema){declared->count, files->fields};
    return TC_OK;
}

static tc_status list_inputs(tc_text_table *files, const tc_context *context,
                             const tc_file_spec *spec, bool may_be_empty, tc_error *err)
{
    tc_file_list list;
    TC_TRY(tc_file_list_make(context, spec, may_be_empty, &files->arena, &list, err));
    files->table.name = list.name;
    if (!(files->inputs = tc_arena_alloc(&files->arena, list.count, sizeof *files->inputs, err)))
        return TC_ERR_MEMORY;
    for (; files->input_count < list.count; files->input_count++)
        files->inputs[files->input_count].path = list.paths[files->input_count];
    return TC_OK;
}

static void announce_unused_format(const tc_text_table *files, const tc_context *context)
{
    bool is_used = !files->options.time_format;
    for (size_t i = 0; i < files->table.schema.count; i++)
        is_used |= files->converters[i].time_format != NULL;
    if (!is_used)
        tc_context_notice(context, "%s: no column fits the time format '%s'", files->table.name,
                          files->options.time_format);
}

tc_status tc_text_table_fill(tc_text_table *files, tc_context *context, const tc_file_spec *spec,
                             bool is_shard, bool every_cell, tc_error *err)
{
    TC_TRY(list_inputs(files, context, spec, is_shard, err));
    TC_TRY(tc_inputs_open(context, &files->options, spec->format, files->inputs, files->input_count,
                          &files->staging, err));
    /* An option may name a key that comes late, and a shard is not at hand when a query does. */
    const bool needs_all_keys = files->options.text_columns.count > 0 || is_shard;
    if (!needs_all_keys)
        TC_TRY(tc_text_table_match(files, err));
    /* A load into a stream cannot be run again, so declared columns are found beforehand. */
    if (needs_all_keys || (files->is_declared && tc_file_table_may_lack_columns(&files->table)))
        TC_TRY(tc_text_table_find_keys(files, context, err));
    if (files->table.schema.count == 0 && !is_shard)
        return tc_fail(err, TC_ERR_DATA, "%s is empty%s: it has no header and no rows",
                       files->table.name,
                       files->options.skip > 0 ? " after the skipped lines" : "");
    tc_layouts_announce(context, &files->options, files->inputs, files->input_count);
    TC_TRY(
        infer_types(files, context, every_cell || files->table.bytes <= WHOLE_SAMPLE_BYTES, err));
    announce_unused_format(files, context);
    return TC_OK;
}

/* A pipe cannot be read again, so its spool is handed on. */
static tc_status reopen_as_parquet(const tc_text_table *files, tc_context *context,
                                   const tc_file_spec *spec, tc_table **out, tc_error *err)
{
    const tc_input *only = files->input_count == 1 ? files->inputs : NULL;
    return only && only->is_stream ? tc_parquet_table_open_spool(context, spec, only->path,
                                                                 only->spool, only->size, out, err)
                                   : tc_parquet_table_open(context, spec, out, err);
}

tc_status tc_text_table_open(tc_context *context, const tc_file_spec *spec, tc_table **out,
                             tc_error *err)
{
    tc_text_table *files;
    tc_status status = tc_text_table_create(context->memory, spec->options, spec->option_count,
                                            spec->declared, &files, err);
    if (status == TC_OK)
        status = tc_text_table_fill(files, context, spec, false, false, err);
    *out = status == TC_OK ? &files->table : NULL;
    if (status == TC_OK)
        return TC_OK;
    if (spec->format == TC_FILES_BY_NAME && tc_met_parquet(status, err))
        status = reopen_as_parquet(files, context, spec, out, err);
    tc_text_table_destroy(files);
    return status;
}

static tc_status fill_received(tc_text_table *files, tc_context *context, tc_file_format format,
                               const tc_received_text *text, tc_error *err)
{
    const uint32_t width = (uint32_t)files->table.schema.count;
    if (!(files->inputs = tc_arena_alloc(&files->arena, 1, sizeof *files->inputs, err)))
        return TC_ERR_MEMORY;
    files->table.name = text->name;
    files->options.keep_empty_rows = true;
    files->inputs[files->input_count++] = (tc_input){.path = text->name,
                                                     .is_stream = true,
                                                     .is_staged = true,
                                                     .spool = text->file,
                                                     .size = text->size,
                                                     .lines_before = text->lines_before};
    if (!text->separator) {
        TC_TRY(tc_inputs_open(context, &files->options, format, files->inputs, 1, &files->staging,
                              err));
        TC_TRY(tc_text_table_find_keys(files, context, err));
        TC_TRY(infer_types(files, context, false, err));
        return files->table.has_final_types ? TC_OK : infer_types(files, context, true, err);
    }
    files->inputs->layout =
        (tc_file_layout){{text->separator, '\n'}, .width = width, .stride = width};
    if (!files->options.decimal)
        files->options.decimal = '.';
    TC_TRY(tc_text_table_match(files, err));
    tc_text_table_decide(files, true);
    return TC_OK;
}

tc_status tc_file_table_open_received(tc_context *context, const tc_file_spec *spec,
                                      const tc_received_text *text, tc_table **out, tc_error *err)
{
    tc_text_table *files;
    tc_status status = tc_text_table_create(context->memory, spec->options, spec->option_count,
                                            spec->declared, &files, err);
    if (status == TC_OK)
        status = fill_received(files, context, spec->format, text, err);
    for (size_t i = 0; status == TC_OK && i < files->table.schema.count; i++)
        files->converters[i].ignores_offsets = text->ignores_offsets;
    if (status != TC_OK)
        tc_text_table_destroy(files);
    *out = status == TC_OK ? &files->table : NULL;
    return tc_met_parquet(status, err)
               ? tc_parquet_table_open_spool(context, spec, text->name, text->file, text->size, out,
                                             err)
               : status;
}

const tc_input *tc_file_table_first_input(const tc_table *table)
{
    return ((const tc_text_table *)table)->inputs;
}
