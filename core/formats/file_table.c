#include "formats/file_table.h"

#include "formats/file_formats.h"
#include "formats/file_list.h"
#include "formats/file_methods.h"
#include "formats/file_set.h"
#include "formats/parquet/parquet.h"
#include "formats/source/layout_notes.h"

/* The sample: everything, or this many blocks from the first row to the last. */
#define SAMPLE_BLOCKS 5
#define SAMPLE_BLOCK_BYTES (64 * 1024)
#define WHOLE_SAMPLE_BYTES (1024 * 1024)

static tc_status infer_types(tc_file_set *set, tc_context *context, bool every_cell, tc_error *err)
{
    if (every_cell && tc_file_table_may_lack_columns(&set->table))
        TC_TRY(tc_file_set_find_keys(set, context, err));
    tc_csv_block_plan plan = {.inputs = set->inputs,
                              .input_count = set->input_count,
                              .options = &set->options,
                              .split = {0, 1},
                              .block_bytes = tc_csv_block_bytes(context)};
    if (!every_cell) {
        plan.block_bytes = SAMPLE_BLOCK_BYTES;
        plan.sample_blocks = SAMPLE_BLOCKS;
    }
    TC_TRY(tc_column_profiles_count(context, &plan, set->profile, set->table.schema.count, err));
    tc_file_set_decide(set, every_cell);
    return TC_OK;
}

static tc_status finalize_types(tc_table *table, tc_context *context, tc_error *err)
{
    if (table->kind == TC_TABLE_SHARDS)
        return tc_fail(err, TC_ERR_QUERY,
                       "the types of %s can be inferred only by the workers that hold its shards",
                       table->name);
    return infer_types((tc_file_set *)table, context, true, err);
}

static void describe_column(const tc_table *table, size_t column, tc_buffer *out)
{
    const tc_file_set *set = (const tc_file_set *)table;
    tc_converter_describe(&set->converters[column], &set->profile[column], &table->schema, out);
}

/* None if two files give different ones. */
static const char *unit_of(const tc_table *table, size_t column)
{
    const tc_file_set *set = (const tc_file_set *)table;
    const char *found = NULL;
    for (const tc_input *input = set->inputs; input < set->inputs + set->input_count; input++) {
        if (!input->layout.units || input->cells[column] == TC_NO_CELL)
            continue;
        const char *unit = input->layout.units[input->cells[column]];
        if (unit && found && strcmp(unit, found) != 0)
            return NULL;
        found = unit ? unit : found;
    }
    return found;
}

void tc_file_set_destroy(tc_file_set *set)
{
    if (!set)
        return;
    tc_staging_destroy(set->staging);
    tc_arena_release(&set->arena);
    tc_arena_release(&set->messages);
    tc_free(set);
}

static void destroy(tc_table *table)
{
    tc_file_set_destroy((tc_file_set *)table);
}

static const char *path_of(const tc_table *table, size_t file)
{
    const tc_file_set *set = (const tc_file_set *)table;
    return file < set->input_count ? set->inputs[file].path : NULL;
}

static tc_status scan(const tc_table *table, tc_context *context, const tc_scan_request *request,
                      tc_source **out, tc_error *err)
{
    return tc_file_set_scan(table, context, request, NULL, out, err);
}

static const struct tc_file_methods file_methods = {
    .least_split_bytes = tc_file_set_least_split_bytes,
    .find_undeclared = tc_file_set_find_undeclared,
    .may_lack_columns = tc_file_set_may_lack_columns,
    .path = path_of,
    .scan_without = tc_file_set_scan,
    .path_of_batch = tc_file_set_path_of_batch};

static const tc_table_methods methods = {.scan = scan,
                                         .finalize_types = finalize_types,
                                         .encode = tc_file_set_encode,
                                         .describe_column = describe_column,
                                         .unit_of = unit_of,
                                         .place_row = tc_file_set_place_row,
                                         .destroy = destroy,
                                         .files = &file_methods};

static const char *copy_name(tc_file_set *set, const char *name, tc_error *err)
{
    return tc_arena_string(&set->arena, name, strlen(name), err);
}

static tc_status copy_options(tc_file_set *set, const tc_option *options, size_t count,
                              tc_error *err)
{
    TC_TRY(tc_read_options_parse(options, count, &set->arena, &set->options, err));
    if (!(set->given = tc_arena_alloc(&set->arena, count, sizeof *set->given, err)))
        return TC_ERR_MEMORY;
    set->given_count = count;
    for (size_t i = 0; i < count; i++) {
        tc_option *copy = &set->given[i];
        *copy = options[i];
        if (!(copy->name = copy_name(set, copy->name, err)))
            return TC_ERR_MEMORY;
        tc_string *text = &copy->value.as.string;
        if (tc_type_is_variable(copy->value.type) && !tc_string_is_inline(text) &&
            !(text->large.bytes =
                  tc_arena_string(&set->arena, text->large.bytes, text->large.length, err)))
            return TC_ERR_MEMORY;
    }
    return TC_OK;
}

tc_status tc_file_set_create(tc_memory *memory, const tc_option *options, size_t count,
                             const tc_schema *declared, tc_file_set **out, tc_error *err)
{
    tc_file_set *set = *out = tc_alloc(memory, 1, sizeof *set, err);
    if (!set)
        return TC_ERR_MEMORY;
    *set = (tc_file_set){.table = {.methods = &methods, .name = "files", .reach = TC_REACH_SHARED},
                         .arena.memory = memory,
                         .is_declared = declared != NULL};
    TC_TRY(copy_options(set, options, count, err));
    if (!declared)
        return TC_OK;
    if (!(set->fields = tc_arena_alloc(&set->arena, declared->count, sizeof *set->fields, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < declared->count; i++) {
        set->fields[i].type = declared->fields[i].type;
        set->options.declares_text |= tc_type_is_variable(declared->fields[i].type);
        if (!(set->fields[i].name = copy_name(set, declared->fields[i].name, err)))
            return TC_ERR_MEMORY;
    }
    set->table.schema = (tc_schema){declared->count, set->fields};
    return TC_OK;
}

static tc_status list_inputs(tc_file_set *set, const tc_context *context, const tc_file_spec *spec,
                             bool may_be_empty, tc_error *err)
{
    tc_file_list list;
    TC_TRY(tc_file_list_make(context, spec, may_be_empty, &set->arena, &list, err));
    set->table.name = list.name;
    if (!(set->inputs = tc_arena_alloc(&set->arena, list.count, sizeof *set->inputs, err)))
        return TC_ERR_MEMORY;
    for (; set->input_count < list.count; set->input_count++)
        set->inputs[set->input_count].path = list.paths[set->input_count];
    return TC_OK;
}

static void announce_unused_format(const tc_file_set *set, const tc_context *context)
{
    bool is_used = !set->options.time_format;
    for (size_t i = 0; i < set->table.schema.count; i++)
        is_used |= set->converters[i].time_format != NULL;
    if (!is_used)
        tc_context_notice(context, "%s: no column fits the time format '%s'", set->table.name,
                          set->options.time_format);
}

static tc_status fill(tc_file_set *set, tc_context *context, const tc_file_spec *spec,
                      bool may_be_empty, bool every_cell, tc_error *err)
{
    TC_TRY(list_inputs(set, context, spec, may_be_empty, err));
    TC_TRY(tc_inputs_open(context, &set->options, spec->format, set->inputs, set->input_count,
                          &set->staging, err));
    /* An option may name a key that comes late, and a shard is not at hand when a query does. */
    const bool needs_all_keys = set->options.text_columns.count > 0 || may_be_empty;
    if (!needs_all_keys)
        TC_TRY(tc_file_set_match(set, err));
    /* A load into a stream cannot be run again, so declared columns are found beforehand. */
    if (needs_all_keys || (set->is_declared && tc_file_table_may_lack_columns(&set->table)))
        TC_TRY(tc_file_set_find_keys(set, context, err));
    if (set->table.schema.count == 0 && !may_be_empty)
        return tc_fail(err, TC_ERR_DATA, "%s is empty%s: it has no header and no rows",
                       set->table.name, set->options.skip > 0 ? " after the skipped lines" : "");
    tc_layouts_announce(context, &set->options, set->inputs, set->input_count);
    TC_TRY(infer_types(set, context, every_cell || set->table.bytes <= WHOLE_SAMPLE_BYTES, err));
    announce_unused_format(set, context);
    return TC_OK;
}

tc_status tc_file_set_open(tc_context *context, const tc_file_spec *spec, bool may_be_empty,
                           bool every_cell, tc_file_set **out, tc_error *err)
{
    tc_status status = tc_file_set_create(context->memory, spec->options, spec->option_count,
                                          spec->declared, out, err);
    if (status == TC_OK)
        status = fill(*out, context, spec, may_be_empty, every_cell, err);
    if (status != TC_OK) {
        tc_file_set_destroy(*out);
        *out = NULL;
    }
    return status;
}

/* A pipe cannot be read again, so its spool is handed on. */
static tc_status reopen_as_parquet(const tc_file_set *set, tc_context *context,
                                   const tc_file_spec *spec, tc_table **out, tc_error *err)
{
    const tc_input *only = set->input_count == 1 ? set->inputs : NULL;
    return only && only->is_stream ? tc_parquet_table_open_spool(context, spec, only->path,
                                                                 only->spool, only->size, out, err)
                                   : tc_parquet_table_open(context, spec, out, err);
}

tc_status tc_text_table_open(tc_context *context, const tc_file_spec *spec, tc_table **out,
                             tc_error *err)
{
    tc_file_set *set;
    tc_status status = tc_file_set_create(context->memory, spec->options, spec->option_count,
                                          spec->declared, &set, err);
    if (status == TC_OK)
        status = fill(set, context, spec, false, false, err);
    *out = status == TC_OK ? &set->table : NULL;
    if (status == TC_OK)
        return TC_OK;
    if (spec->format == TC_FILES_BY_NAME && tc_met_parquet(status, err))
        status = reopen_as_parquet(set, context, spec, out, err);
    tc_file_set_destroy(set);
    return status;
}

static tc_status fill_received(tc_file_set *set, tc_context *context, tc_file_format format,
                               const tc_received_text *text, tc_error *err)
{
    const uint32_t width = (uint32_t)set->table.schema.count;
    if (!(set->inputs = tc_arena_alloc(&set->arena, 1, sizeof *set->inputs, err)))
        return TC_ERR_MEMORY;
    set->table.name = text->name;
    set->options.keep_empty_rows = true;
    set->inputs[set->input_count++] = (tc_input){.path = text->name,
                                                 .is_stream = true,
                                                 .is_staged = true,
                                                 .spool = text->file,
                                                 .size = text->size,
                                                 .lines_before = text->lines_before};
    if (!text->separator) {
        TC_TRY(tc_inputs_open(context, &set->options, format, set->inputs, 1, &set->staging, err));
        TC_TRY(tc_file_set_find_keys(set, context, err));
        TC_TRY(infer_types(set, context, false, err));
        return set->table.has_final_types ? TC_OK : infer_types(set, context, true, err);
    }
    set->inputs->layout =
        (tc_file_layout){{text->separator, '\n'}, .width = width, .stride = width};
    if (!set->options.decimal)
        set->options.decimal = '.';
    TC_TRY(tc_file_set_match(set, err));
    tc_file_set_decide(set, true);
    return TC_OK;
}

tc_status tc_file_table_open_received(tc_context *context, const tc_file_spec *spec,
                                      const tc_received_text *text, tc_table **out, tc_error *err)
{
    tc_file_set *set;
    tc_status status = tc_file_set_create(context->memory, spec->options, spec->option_count,
                                          spec->declared, &set, err);
    if (status == TC_OK)
        status = fill_received(set, context, spec->format, text, err);
    for (size_t i = 0; status == TC_OK && i < set->table.schema.count; i++)
        set->converters[i].ignores_offsets = text->ignores_offsets;
    if (status != TC_OK)
        tc_file_set_destroy(set);
    *out = status == TC_OK ? &set->table : NULL;
    return tc_met_parquet(status, err)
               ? tc_parquet_table_open_spool(context, spec, text->name, text->file, text->size, out,
                                             err)
               : status;
}

const tc_input *tc_file_table_first_input(const tc_table *table)
{
    return ((const tc_file_set *)table)->inputs;
}
