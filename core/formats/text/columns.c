/* The columns of a table of several files, and where each file has them. */
#include "base/text/names.h"
#include "formats/csv/layout.h"
#include "formats/file_list.h"
#include "formats/json/layout.h"
#include "formats/name_list.h"
#include "formats/text/table.h"

/* The file that names the columns: the first with a header, else the first with rows. */
static const tc_input *find_model(const tc_text_table *files)
{
    const tc_input *model = NULL;
    for (size_t i = 0; i < files->input_count; i++) {
        const tc_input *input = &files->inputs[i];
        if (input->layout.width > 0 && input->layout.names)
            return input;
        if (input->layout.width > 0 && !model)
            model = input;
    }
    return model;
}

static bool may_differ(const tc_text_table *files, const tc_input *input)
{
    return files->options.union_by_name || !tc_input_is_delimited(input);
}

/* JSON leaves out what it has no value for, so every file's keys count. So do every header's
 * names, when the files are united by name. */
static tc_status add_keys(const tc_text_table *files, tc_name_list *list, tc_error *err)
{
    for (const tc_input *input = files->inputs; input < files->inputs + files->input_count;
         input++) {
        for (size_t i = 0;
             may_differ(files, input) && input->layout.names && i < input->layout.width; i++) {
            if (tc_name_list_find(list, input->layout.names[i]) != TC_NO_CELL)
                continue;
            if (list->count == TC_MAX_COLUMNS)
                return tc_fail_many_columns(input->path, err);
            tc_name_list_add(list, input->layout.names[i]);
        }
    }
    return TC_OK;
}

static tc_status make_fields(tc_text_table *files, const tc_input *model, tc_name_list *list,
                             tc_error *err)
{
    if (!model->layout.names) {
        while (list->count < model->layout.width)
            tc_name_list_add(list, "");
        TC_TRY(tc_names_make_distinct(list->names, list->count, &files->arena, err));
    } else if (may_differ(files, model)) {
        TC_TRY(add_keys(files, list, err));
    }
    if (!(files->fields = tc_arena_alloc(&files->arena, list->count, sizeof *files->fields, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        files->fields[i].name = list->names[i];
    files->table.schema = (tc_schema){list->count, files->fields};
    return TC_OK;
}

static tc_name_list *list_names(const tc_text_table *files, const tc_file_layout *layout,
                                tc_error *err)
{
    return tc_name_list_create(files->arena.memory, layout->names,
                               layout->names ? layout->width : 0, err);
}

static tc_status name_columns(tc_text_table *files, const tc_input *model, tc_error *err)
{
    tc_name_list *list = list_names(files, &model->layout, err);
    const tc_status status = list ? make_fields(files, model, list, err) : TC_ERR_MEMORY;
    tc_free(list);
    return status;
}

static uint32_t marks_per_cell(const tc_input *input)
{
    return tc_input_is_delimited(input) ? 1 : TC_JSON_CELL_MARKS;
}

/* Where each of the table's columns is: by its name, or without a header by its place. */
static tc_status find_cells(tc_text_table *files, tc_input *input, tc_error *err)
{
    const tc_file_layout *layout = &input->layout;
    uint32_t *cells = tc_arena_alloc(&files->arena, files->table.schema.count, sizeof *cells, err);
    tc_name_list *list = cells ? list_names(files, layout, err) : NULL;
    if (!list)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < files->table.schema.count; i++) {
        if (layout->names)
            cells[i] = tc_name_list_find(list, files->fields[i].name);
        else
            cells[i] = i < layout->width ? i : TC_NO_CELL;
        if (cells[i] != TC_NO_CELL)
            cells[i] *= marks_per_cell(input);
    }
    tc_free(list);
    input->cells = cells;
    return TC_OK;
}

static tc_status fail_absent(const tc_input *input, const char *name, tc_error *err)
{
    tc_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < input->layout.width; i++)
        tc_suggestion_offer(&suggestion, input->layout.names[i]);
    tc_error_set(err, TC_ERR_DATA, "%s has no column \"%s\"", input->path, name);
    if (!tc_suggestion_hint(&suggestion, err))
        tc_error_hint(err, TC_UNION_HINT);
    return TC_ERR_DATA;
}

static tc_status match_input(tc_text_table *files, tc_input *input, const tc_input *model,
                             tc_error *err)
{
    const tc_file_layout *layout = &input->layout;
    const size_t width = files->table.schema.count;
    TC_TRY(find_cells(files, input, err));
    size_t found = 0;
    for (size_t i = 0; i < width; i++) {
        if (input->cells[i] != TC_NO_CELL)
            found++;
        else if (layout->names && layout->width > 0 && !may_differ(files, input))
            return fail_absent(input, files->fields[i].name, err);
    }
    input->ignores_keys = input->lacks_keys && files->is_declared && found == width;
    if (layout->width == 0 ||
        (layout->names ? files->is_declared || found == layout->width : layout->width == width))
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA, "%s has %u column%s%s, but %s has %zu", input->path,
                 layout->width, layout->width == 1 ? "" : "s",
                 layout->names ? "" : " and no header",
                 files->is_declared || !model ? "the table" : model->path, width);
    tc_error_hint(
        err,
        layout->names
            ? TC_UNION_HINT
            : "name the columns to read, which every header must have, with CREATE EXTERNAL TABLE");
    return TC_ERR_DATA;
}

static const char *find_undeclared(const tc_input *input, size_t width)
{
    bool is_read[TC_MAX_COLUMNS] = {false};
    for (size_t i = 0; i < width; i++)
        if (input->cells[i] != TC_NO_CELL)
            is_read[input->cells[i] / marks_per_cell(input)] = true;
    for (size_t i = 0; input->layout.names && i < input->layout.width; i++)
        if (!is_read[i])
            return input->layout.names[i];
    return NULL;
}

tc_status tc_text_table_find_undeclared(tc_context *context, const tc_table *table,
                                        const char **name, const char **path, tc_error *err)
{
    tc_text_table *files = (tc_text_table *)table;
    for (size_t i = 0; !*name && i < files->input_count; i++) {
        tc_input *input = &files->inputs[i];
        /* Later keys come after the known ones, so the cells stay where they are. */
        if (input->lacks_keys)
            TC_TRY(tc_json_layout_complete(context, &files->options, &files->arena, input, err));
        *name = find_undeclared(input, table->schema.count);
        *path = input->path;
    }
    return TC_OK;
}

bool tc_text_table_may_lack_columns(const tc_table *table)
{
    const tc_text_table *files = (const tc_text_table *)table;
    for (size_t i = 0; i < files->input_count; i++)
        if (files->inputs[i].lacks_keys && !files->inputs[i].ignores_keys)
            return true;
    return false;
}

tc_status tc_text_table_find_keys(tc_text_table *files, tc_context *context, tc_error *err)
{
    for (tc_input *input = files->inputs; input < files->inputs + files->input_count; input++)
        if (input->lacks_keys && !input->ignores_keys)
            TC_TRY(tc_json_layout_complete(context, &files->options, &files->arena, input, err));
    return tc_text_table_match(files, err);
}

static tc_status check_text_columns(const tc_text_table *files, tc_error *err)
{
    const tc_word_list *names = &files->options.text_columns;
    for (size_t i = 0; files->table.schema.count > 0 && i < names->count; i++) {
        uint32_t column;
        const tc_status status =
            tc_schema_find(&files->table.schema, names->items[i], &column, err);
        if (status != TC_OK) {
            tc_error_wrap(err, "option text_columns");
            return status;
        }
    }
    return TC_OK;
}

tc_status tc_text_table_match(tc_text_table *files, tc_error *err)
{
    const tc_input *model = find_model(files);
    files->has_header = model && model->layout.names;
    if (model && !files->is_declared)
        TC_TRY(name_columns(files, model, err));
    TC_TRY(check_text_columns(files, err));
    files->table.bytes = 0;
    for (size_t i = 0; i < files->input_count; i++) {
        tc_input *input = &files->inputs[i];
        files->table.bytes += input->size;
        if (input->is_stream || tc_path_names_own_descriptor(input->path))
            files->table.reach = TC_REACH_PRIVATE;
        if (i > 0 && input->layout.names == input[-1].layout.names &&
            input->layout.width == input[-1].layout.width)
            input->cells = input[-1].cells;
        else
            TC_TRY(match_input(files, input, model, err));
    }
    const size_t width = files->table.schema.count;
    files->profile = tc_arena_alloc(&files->arena, width, sizeof *files->profile, err);
    files->converters = tc_arena_alloc(&files->arena, width, sizeof *files->converters, err);
    return files->profile && files->converters ? TC_OK : TC_ERR_MEMORY;
}

void tc_text_table_decide(tc_text_table *files, bool saw_every_cell)
{
    const tc_input *model = find_model(files);
    tc_inference_input evidence = {.options = &files->options,
                                   .has_header = files->has_header,
                                   .is_declared = files->is_declared,
                                   .saw_every_cell = saw_every_cell,
                                   .width = files->table.schema.count,
                                   .fields = files->fields,
                                   .profile = files->profile};
    if (model)
        evidence.separator = model->layout.dialect.separator;
    for (size_t i = 0; i < files->input_count; i++)
        evidence.has_features |= files->inputs[i].has_features;
    tc_infer_converters(&evidence, files->converters);
    /* Declared types are no guess, but more cells may show how to read them. */
    bool is_certain = (files->is_declared || files->options.all_text) &&
                      !tc_file_table_may_lack_columns(&files->table);
    for (size_t i = 0; i < evidence.width; i++)
        is_certain &= !tc_converter_is_ambiguous(&files->converters[i], &files->profile[i]);
    files->table.has_final_types = saw_every_cell || is_certain;
}
