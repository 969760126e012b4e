#include "coordinator/cli/result_plot.h"

#include <inttypes.h>
#include <stdio.h>

#include "exec/table_functions/sampling.h"
#include "functions/expr/expr.h"

/* A computed column takes the highest role among the columns that it reads. */
typedef enum {
    ROLE_NONE,
    ROLE_KEY,
    ROLE_SERIES,
    ROLE_WINDOW_START,
    ROLE_TIME,
    ROLE_VALUE,
} role_kind;

typedef struct {
    role_kind kind;
    size_t pair; /* ties a value to its time */
} role;

typedef struct {
    tc_arena arena;
    const tc_plan *sampler; /* NULL unless the rows come from one */
    role *roles;
    tc_plot_hints hints;
    tc_plot_spec spec;
} plot_design;

static bool is_sampler(const tc_plan *node)
{
    return node->kind == TC_PLAN_TABLE_CALL && (tc_table_function_of(node) == &tc_lttb_function ||
                                                tc_table_function_of(node) == &tc_m4_function);
}

static void read_sampler(plot_design *self, const tc_plan *node, role *roles)
{
    const tc_table_call_binding *binding = &node->table_function.binding;
    const size_t width = node->schema.count;
    const tc_layout_kind layout = tc_sampling_of(node)->layout;
    if (layout == TC_LAYOUT_ROWS) {
        for (size_t i = 0; i < width; i++)
            roles[i].kind = tc_type_is_number(node->schema.fields[i].type) ? ROLE_VALUE : ROLE_NONE;
        roles[binding->payload[0]].kind = ROLE_TIME;
    } else if (layout == TC_LAYOUT_LONG) {
        roles[width - 3].kind = ROLE_SERIES;
        roles[width - 2].kind = ROLE_TIME;
        roles[width - 1].kind = ROLE_VALUE;
    } else {
        roles[0].kind = ROLE_WINDOW_START;
        for (size_t pair = 1; pair < binding->payload_count; pair++) {
            roles[width - 2 * pair] = (role){ROLE_TIME, pair};
            roles[width - 2 * pair + 1] = (role){ROLE_VALUE, pair};
        }
    }
    for (size_t i = 0; i < node->table_function.call.key_count; i++)
        roles[binding->key_outputs[i]].kind = ROLE_KEY;
    self->sampler = node;
}

static tc_status read_projection(plot_design *self, const tc_plan *node, role *roles, tc_error *err)
{
    const size_t input_width = node->inputs[0]->schema.count;
    bool *used = tc_arena_alloc(&self->arena, input_width, sizeof *used, err);
    if (!used)
        return TC_ERR_MEMORY;
    for (size_t i = 0; i < node->schema.count; i++) {
        memset(used, 0, input_width * sizeof *used);
        tc_expr_mark_columns(node->project.expressions[i], used);
        for (size_t j = 0; j < input_width; j++)
            if (used[j] && self->roles[j].kind > roles[i].kind)
                roles[i] = self->roles[j];
    }
    return TC_OK;
}

/* Leaves the roles of the node's columns in self->roles. */
static tc_status read_node(plot_design *self, const tc_plan *node, tc_error *err)
{
    while (node->kind == TC_PLAN_FILTER || node->kind == TC_PLAN_SORT ||
           node->kind == TC_PLAN_LIMIT)
        node = node->inputs[0];
    role *roles = tc_arena_alloc(&self->arena, node->schema.count, sizeof *roles, err);
    if (!roles)
        return TC_ERR_MEMORY;
    if (is_sampler(node)) {
        read_sampler(self, node, roles);
    } else if (node->kind == TC_PLAN_PROJECT) {
        TC_TRY(read_node(self, node->inputs[0], err));
        TC_TRY(read_projection(self, node, roles, err));
    }
    self->roles = roles;
    return TC_OK;
}

static bool is_time(tc_type type)
{
    return tc_type_of(type)->family == TC_FAMILY_TIME;
}

/* For rows that no sampler made. */
static void guess_roles(const tc_schema *schema, role *roles)
{
    size_t time = schema->count;
    for (size_t i = schema->count; i-- > 0;) {
        const tc_type type = schema->fields[i].type;
        const bool found_time = time < schema->count && is_time(schema->fields[time].type);
        if (is_time(type) || (tc_type_is_number(type) && !found_time))
            time = i;
        if (type.id == TC_TYPE_STRING)
            roles[i].kind = ROLE_KEY;
        else if (tc_type_is_number(type))
            roles[i].kind = ROLE_VALUE;
    }
    if (time < schema->count)
        roles[time].kind = ROLE_TIME;
}

/* The value's own time, else its window's start; the schema's count if the result has neither. */
static uint32_t time_of(const tc_schema *schema, const role *roles, size_t pair)
{
    uint32_t found = (uint32_t)schema->count;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (!is_time(schema->fields[i].type) && !tc_type_is_number(schema->fields[i].type))
            continue;
        if (roles[i].kind == ROLE_TIME && roles[i].pair == pair)
            return i;
        found = roles[i].kind == ROLE_WINDOW_START ? i : found;
    }
    return found;
}

static tc_status refuse(const char *lack, tc_error *err)
{
    tc_error_set(err, TC_ERR_QUERY, "--plot cannot draw this result: it has %s", lack);
    tc_error_hint(err, "select a time column and at least one column of numbers");
    return TC_ERR_QUERY;
}

/* The sampler's input column whose values this output has; UINT32_MAX if there is no one such. */
static uint32_t sampled_column(const tc_plan *node, uint32_t column)
{
    const tc_table_call_binding *binding = &node->table_function.binding;
    const tc_layout_kind layout = tc_sampling_of(node)->layout;
    const size_t from_end = node->schema.count - 1 - column;
    if (layout == TC_LAYOUT_ROWS)
        return column;
    if (layout == TC_LAYOUT_LONG || from_end / 2 + 1 >= binding->payload_count)
        return UINT32_MAX;
    return binding->payload[from_end % 2 ? 0 : binding->payload_count - 1 - from_end / 2];
}

/* The unit that a file gives for a column, if its values reach the node unchanged; else NULL. */
static const char *unit_of(const tc_plan *node, uint32_t column)
{
    for (; node->input_count == 1 && column != UINT32_MAX; node = node->inputs[0]) {
        if (is_sampler(node)) {
            column = sampled_column(node, column);
        } else if (node->kind == TC_PLAN_PROJECT) {
            const tc_expr *value = node->project.expressions[column];
            column = value->kind == TC_EXPR_COLUMN ? value->column : UINT32_MAX;
        } else if (node->kind != TC_PLAN_FILTER && node->kind != TC_PLAN_SORT &&
                   node->kind != TC_PLAN_LIMIT) {
            return NULL;
        }
    }
    if (column == UINT32_MAX || node->kind != TC_PLAN_SCAN || !node->scan.table->methods->unit_of)
        return NULL;
    return node->scan.table->methods->unit_of(node->scan.table, node->scan.columns[column]);
}

static const char *find_unit(const plot_design *self, const tc_plan *plan, uint32_t column)
{
    const tc_schema *known = self->hints.schema;
    for (size_t i = 0; known && i < known->count; i++)
        if (strcmp(known->fields[i].name, plan->schema.fields[column].name) == 0)
            return self->hints.units[i];
    return unit_of(plan, column);
}

/* Such as "temp (°C)". NULL on failure. */
static const char *make_label(plot_design *self, const char *name, const char *unit, tc_error *err)
{
    if (!unit)
        return name;
    const size_t size = strlen(name) + strlen(unit) + sizeof " ()";
    char *label = tc_arena_alloc(&self->arena, size, 1, err);
    if (label)
        snprintf(label, size, "%s (%s)", name, unit);
    return label;
}

static tc_status choose_columns(plot_design *self, const tc_plan *plan, tc_error *err)
{
    const tc_schema *schema = &plan->schema;
    tc_plot_spec *spec = &self->spec;
    tc_plot_column *columns = tc_arena_alloc(&self->arena, schema->count, sizeof *columns, err);
    if (!(spec->columns = columns))
        return TC_ERR_MEMORY;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (self->roles[i].kind != ROLE_VALUE || !tc_type_is_number(schema->fields[i].type))
            continue;
        const uint32_t time = time_of(schema, self->roles, self->roles[i].pair);
        if (time == schema->count)
            return refuse("values without their times", err);
        const char *label = make_label(self, schema->fields[i].name, find_unit(self, plan, i), err);
        if (!label)
            return TC_ERR_MEMORY;
        columns[spec->column_count++] = (tc_plot_column){time, i, label};
        if (!tc_type_equal(schema->fields[time].type, schema->fields[columns[0].time].type))
            return refuse("times of several types", err);
    }
    return spec->column_count ? TC_OK : refuse("no numbers beside a time", err);
}

static tc_status choose_keys(plot_design *self, const tc_schema *schema, tc_error *err)
{
    tc_plot_spec *spec = &self->spec;
    uint32_t *keys = tc_arena_alloc(&self->arena, schema->count, sizeof *keys, err);
    if (!(spec->keys = keys))
        return TC_ERR_MEMORY;
    for (role_kind kind = ROLE_KEY; kind <= ROLE_SERIES; kind++) {
        for (uint32_t i = 0; i < schema->count; i++) {
            if (self->roles[i].kind == kind) {
                keys[spec->key_count++] = i;
                spec->is_long = kind == ROLE_SERIES && spec->column_count == 1;
            }
        }
    }
    return TC_OK;
}

/* Where only some participants are shown, a row without a value may be another one's pick, and
 * only its distance from the row before tells it from a gap. */
static void choose_gaps(plot_design *self)
{
    const tc_sampling *sampling = self->sampler ? tc_sampling_of(self->sampler) : NULL;
    self->spec.has_gaps = !sampling || sampling->gap > 0;
    if (sampling && sampling->layout == TC_LAYOUT_ROWS &&
        self->spec.column_count < sampling->participant_count)
        self->spec.gap = sampling->gap;
}

static void choose_default_gaps(plot_design *self, const tc_schema *schema)
{
    tc_plot_spec *spec = &self->spec;
    if (!self->sampler) {
        /* An axis of numbers may be uneven by design, as powers of ten are. */
        spec->finds_gaps = is_time(schema->fields[spec->columns[0].time].type);
        return;
    }
    const tc_sampling *sampling = tc_sampling_of(self->sampler);
    const tc_windows *windows = &sampling->windows;
    const bool is_m4 = tc_table_function_of(self->sampler) == &tc_m4_function;
    /* How long a window of rows lasts is not known here. */
    spec->finds_gaps = sampling->gap == 0 && !(is_m4 && windows->cut == TC_CUT_ROWS);
    if (windows->cut == TC_CUT_WIDTH)
        spec->window_count = windows->count;
    else if (is_m4 && windows->cut == TC_CUT_TIME)
        spec->window_length = windows->size / windows->scale;
}

static const char *title_of(const tc_plan *node)
{
    while (node->input_count == 1)
        node = node->inputs[0];
    if (node->kind != TC_PLAN_SCAN)
        return "Query result";
    const char *path = node->scan.table->name, *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void describe_sampling(const tc_plan *sampler, tc_buffer *out)
{
    const tc_table_call *call = &sampler->table_function.call;
    const tc_windows *windows = &tc_sampling_of(sampler)->windows;
    tc_buffer_printf(out, "Sampled by %s", call->function->name);
    if (windows->cut != TC_CUT_TIME && windows->cut != TC_CUT_ROWS)
        tc_buffer_printf(out, " to %" PRId64 " %s", windows->count,
                         windows->cut == TC_CUT_TARGET ? "points" : "pixels");
    for (size_t i = 0; i < call->key_count; i++)
        tc_buffer_printf(out, i ? ", %s" : " for each %s", call->input->fields[call->keys[i]].name);
}

static tc_status read_plan(plot_design *self, const tc_plan *plan, tc_error *err)
{
    const tc_schema *schema = &plan->schema;
    TC_TRY(read_node(self, plan, err));
    if (!self->sampler)
        guess_roles(schema, self->roles);
    TC_TRY(choose_columns(self, plan, err));
    TC_TRY(choose_keys(self, schema, err));
    choose_gaps(self);
    choose_default_gaps(self, schema);

    const uint32_t time = self->spec.columns[0].time;
    self->spec.time_name = schema->fields[time].name;
    /* "temp_time" would misname an axis that other columns share. */
    if (self->sampler && self->roles[time].pair > 0) {
        const tc_schema *input = self->sampler->table_function.call.input;
        self->spec.time_name = input->fields[self->sampler->table_function.binding.payload[0]].name;
    }
    if (tc_type_is_number(schema->fields[time].type) && !self->spec.epoch_unit)
        self->spec.time_name =
            make_label(self, self->spec.time_name, find_unit(self, plan, time), err);
    return self->spec.time_name ? TC_OK : TC_ERR_MEMORY;
}

tc_status tc_result_plot(tc_context *context, const tc_plan *plan, const tc_rows *rows,
                         tc_plot_hints hints, tc_picture_format format, const tc_file *file,
                         tc_error *err)
{
    plot_design self = {
        .arena.memory = context->memory, .hints = hints, .spec.epoch_unit = hints.epoch_unit};
    tc_buffer subtitle = {.memory = context->memory};
    tc_status status = read_plan(&self, plan, err);
    if (status == TC_OK && self.sampler) {
        describe_sampling(self.sampler, &subtitle);
        status = tc_buffer_check(&subtitle, err);
    }
    self.spec.title = hints.title ? hints.title : title_of(plan);
    self.spec.subtitle = subtitle.data ? subtitle.data : "";
    if (status == TC_OK)
        status = tc_plot(context, rows, &self.spec, format, file, err);
    tc_buffer_release(&subtitle);
    tc_arena_release(&self.arena);
    return status;
}
