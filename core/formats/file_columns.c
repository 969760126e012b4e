/* The columns of a table of several files, and where each file has them. */
#include "base/text/names.h"
#include "formats/csv/layout.h"
#include "formats/file_list.h"
#include "formats/file_set.h"
#include "formats/json/layout.h"
#include "formats/name_list.h"

/* The file that names the columns: the first with a header, else the first with rows. */
static const tc_input *find_model(const tc_file_set *set)
{
    const tc_input *model = NULL;
    for (size_t i = 0; i < set->input_count; i++) {
        const tc_input *input = &set->inputs[i];
        if (input->layout.width > 0 && input->layout.names)
            return input;
        if (input->layout.width > 0 && !model)
            model = input;
    }
    return model;
}

static bool may_differ(const tc_file_set *set, const tc_input *input)
{
    return set->options.union_by_name || !tc_input_is_delimited(input);
}

/* JSON leaves out what it has no value for, so every file's keys count. So do every header's
 * names, when the files are united by name. */
static tc_status add_keys(const tc_file_set *set, tc_name_list *list, tc_error *err)
{
    for (const tc_input *input = set->inputs; input < set->inputs + set->input_count; input++) {
        for (size_t i = 0; may_differ(set, input) && input->layout.names && i < input->layout.width;
             i++) {
            if (tc_name_list_find(list, input->layout.names[i]) != TC_NO_CELL)
                continue;
            if (list->count == TC_MAX_COLUMNS)
                return tc_fail_many_columns(input->path, err);
            tc_name_list_add(list, input->layout.names[i]);
        }
    }
    return TC_OK;
}

static tc_status make_fields(tc_file_set *set, const tc_input *model, tc_name_list *list,
                             tc_error *err)
{
    if (!model->layout.names) {
        while (list->count < model->layout.width)
            tc_name_list_add(list, "");
        TC_TRY(tc_names_make_distinct(list->names, list->count, &set->arena, err));
    } else if (may_differ(set, model)) {
        TC_TRY(add_keys(set, list, err));
    }
    if (!(set->fields = tc_arena_alloc(&set->arena, list->count, sizeof *set->fields, err)))
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < list->count; i++)
        set->fields[i].name = list->names[i];
    set->table.schema = (tc_schema){list->count, set->fields};
    return TC_OK;
}

static tc_name_list *list_names(const tc_file_set *set, const tc_file_layout *layout, tc_error *err)
{
    return tc_name_list_create(set->arena.memory, layout->names, layout->names ? layout->width : 0,
                               err);
}

static tc_status name_columns(tc_file_set *set, const tc_input *model, tc_error *err)
{
    tc_name_list *list = list_names(set, &model->layout, err);
    const tc_status status = list ? make_fields(set, model, list, err) : TC_ERR_MEMORY;
    tc_free(list);
    return status;
}

static uint32_t marks_per_cell(const tc_input *input)
{
    return tc_input_is_delimited(input) ? 1 : TC_JSON_CELL_MARKS;
}

/* Where each of the table's columns is: by its name, or without a header by its place. */
static tc_status find_cells(tc_file_set *set, tc_input *input, tc_error *err)
{
    const tc_file_layout *layout = &input->layout;
    uint32_t *cells = tc_arena_alloc(&set->arena, set->table.schema.count, sizeof *cells, err);
    tc_name_list *list = cells ? list_names(set, layout, err) : NULL;
    if (!list)
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < set->table.schema.count; i++) {
        if (layout->names)
            cells[i] = tc_name_list_find(list, set->fields[i].name);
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

static tc_status match_input(tc_file_set *set, tc_input *input, const tc_input *model,
                             tc_error *err)
{
    const tc_file_layout *layout = &input->layout;
    const size_t width = set->table.schema.count;
    TC_TRY(find_cells(set, input, err));
    size_t found = 0;
    for (size_t i = 0; i < width; i++) {
        if (input->cells[i] != TC_NO_CELL)
            found++;
        else if (layout->names && layout->width > 0 && !may_differ(set, input))
            return fail_absent(input, set->fields[i].name, err);
    }
    input->ignores_keys = input->lacks_keys && set->is_declared && found == width;
    if (layout->width == 0 ||
        (layout->names ? set->is_declared || found == layout->width : layout->width == width))
        return TC_OK;
    tc_error_set(err, TC_ERR_DATA, "%s has %u column%s%s, but %s has %zu", input->path,
                 layout->width, layout->width == 1 ? "" : "s",
                 layout->names ? "" : " and no header",
                 set->is_declared || !model ? "the table" : model->path, width);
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

tc_status tc_file_set_find_undeclared(tc_context *context, const tc_table *table, const char **name,
                                      const char **path, tc_error *err)
{
    tc_file_set *set = (tc_file_set *)table;
    for (size_t i = 0; !*name && i < set->input_count; i++) {
        tc_input *input = &set->inputs[i];
        /* Later keys come after the known ones, so the cells stay where they are. */
        if (input->lacks_keys)
            TC_TRY(tc_json_layout_complete(context, &set->options, &set->arena, input, err));
        *name = find_undeclared(input, table->schema.count);
        *path = input->path;
    }
    return TC_OK;
}

bool tc_file_set_may_lack_columns(const tc_table *table)
{
    const tc_file_set *set = (const tc_file_set *)table;
    for (size_t i = 0; i < set->input_count; i++)
        if (set->inputs[i].lacks_keys && !set->inputs[i].ignores_keys)
            return true;
    return false;
}

tc_status tc_file_set_find_keys(tc_file_set *set, tc_context *context, tc_error *err)
{
    for (tc_input *input = set->inputs; input < set->inputs + set->input_count; input++)
        if (input->lacks_keys && !input->ignores_keys)
            TC_TRY(tc_json_layout_complete(context, &set->options, &set->arena, input, err));
    return tc_file_set_match(set, err);
}

static tc_status check_text_columns(const tc_file_set *set, tc_error *err)
{
    const tc_word_list *names = &set->options.text_columns;
    for (size_t i = 0; set->table.schema.count > 0 && i < names->count; i++) {
        uint32_t column;
        const tc_status status = tc_schema_find(&set->table.schema, names->items[i], &column, err);
        if (status != TC_OK) {
            tc_error_wrap(err, "option text_columns");
            return status;
        }
    }
    return TC_OK;
}

tc_status tc_file_set_match(tc_file_set *set, tc_error *err)
{
    const tc_input *model = find_model(set);
    set->has_header = model && model->layout.names;
    if (model && !set->is_declared)
        TC_TRY(name_columns(set, model, err));
    TC_TRY(check_text_columns(set, err));
    set->table.bytes = 0;
    for (size_t i = 0; i < set->input_count; i++) {
        tc_input *input = &set->inputs[i];
        set->table.bytes += input->size;
        if (input->is_stream || tc_path_names_own_descriptor(input->path))
            set->table.reach = TC_REACH_PRIVATE;
        if (i > 0 && input->layout.names == input[-1].layout.names &&
            input->layout.width == input[-1].layout.width)
            input->cells = input[-1].cells;
        else
            TC_TRY(match_input(set, input, model, err));
    }
    const size_t width = set->table.schema.count;
    set->profile = tc_arena_alloc(&set->arena, width, sizeof *set->profile, err);
    set->converters = tc_arena_alloc(&set->arena, width, sizeof *set->converters, err);
    return set->profile && set->converters ? TC_OK : TC_ERR_MEMORY;
}

void tc_file_set_decide(tc_file_set *set, bool saw_every_cell)
{
    const tc_input *model = find_model(set);
    tc_inference_input evidence = {.options = &set->options,
                                   .has_header = set->has_header,
                                   .is_declared = set->is_declared,
                                   .saw_every_cell = saw_every_cell,
                                   .width = set->table.schema.count,
                                   .fields = set->fields,
                                   .profile = set->profile};
    if (model)
        evidence.separator = model->layout.dialect.separator;
    for (size_t i = 0; i < set->input_count; i++)
        evidence.has_features |= set->inputs[i].has_features;
    tc_infer_converters(&evidence, set->converters);
    /* Declared types are no guess, but more cells may show how to read them. */
    bool is_certain =
        (set->is_declared || set->options.all_text) && !tc_file_table_may_lack_columns(&set->table);
    for (size_t i = 0; i < evidence.width; i++)
        is_certain &= !tc_converter_is_ambiguous(&set->converters[i], &set->profile[i]);
    set->table.has_final_types = saw_every_cell || is_certain;
}
