/* Binds LTTB and M4: which columns take part, and what comes out. */
#include "exec/table_functions/sampling.h"

#include <stdio.h>

typedef enum {
    ROLE_KEY_OR_TIME,
    ROLE_PARTICIPANT,
    ROLE_RIDER,
} role;

typedef struct {
    const tc_table_call *call;
    tc_sampling *sampling;
    tc_arena *arena;
    tc_table_call_binding *out;
    tc_field *fields;
    uint32_t *key_outputs;
} binder;

static role role_of(const binder *self, uint32_t column)
{
    for (size_t i = 0; i < self->call->key_count; i++)
        if (self->call->keys[i] == column)
            return ROLE_KEY_OR_TIME;
    if (column == self->sampling->time_column)
        return ROLE_KEY_OR_TIME;
    const bool is_number = tc_type_is_number(self->call->input->fields[column].type);
    return is_number || self->sampling->layout != TC_LAYOUT_ROWS ? ROLE_PARTICIPANT : ROLE_RIDER;
}

static const tc_field *participant(const binder *self, size_t index)
{
    return &self->call->input->fields[self->out->payload[1 + index]];
}

static tc_status choose_payload(binder *self, tc_error *err)
{
    const size_t width = self->call->input->count;
    uint32_t *payload = tc_arena_alloc(self->arena, width, sizeof *payload, err);
    if (!payload)
        return TC_ERR_MEMORY;
    size_t count = 0;
    payload[count++] = self->sampling->time_column;
    for (uint32_t column = 0; column < width; column++)
        if (role_of(self, column) == ROLE_PARTICIPANT)
            payload[count++] = column;
    self->sampling->participant_count = count - 1;
    for (uint32_t column = 0; column < width; column++)
        if (role_of(self, column) == ROLE_RIDER)
            payload[count++] = column;
    self->out->payload = payload;
    self->out->payload_count = count;
    return TC_OK;
}

static tc_status check_participants(const binder *self, tc_error *err)
{
    const tc_sampling *sampling = self->sampling;
    if (sampling->participant_count == 0) {
        tc_error_set(err, TC_ERR_QUERY, "DATA has no %scolumn for %s to sample",
                     sampling->layout == TC_LAYOUT_ROWS ? "numeric " : "",
                     self->call->function->name);
        tc_error_hint(err, "it needs one besides TIMECOL and the PARTITION BY columns");
        return TC_ERR_QUERY;
    }
    for (size_t i = 0; i < sampling->participant_count && sampling->method == &tc_lttb; i++) {
        const tc_field *field = participant(self, i);
        if (tc_type_is_number(field->type) || field->type.id == TC_TYPE_NULL)
            continue;
        tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                        "column \"%s\" is %s, but LTTB samples only numbers", field->name,
                        tc_type_name(field->type));
        tc_error_hint(err, "add it to PARTITION BY, leave it out of DATA, or carry it along with "
                           "LAYOUT => 'rows'");
        return TC_ERR_QUERY;
    }
    return TC_OK;
}

static void add_field(binder *self, const char *name, tc_type type)
{
    self->fields[self->out->output.count++] = (tc_field){name, type};
}

static void add_keys(binder *self)
{
    for (size_t i = 0; i < self->call->key_count; i++) {
        const tc_field *key = &self->call->input->fields[self->call->keys[i]];
        self->key_outputs[i] = (uint32_t)self->out->output.count;
        add_field(self, key->name, key->type);
    }
}

static tc_status lay_out_wide(binder *self, tc_error *err)
{
    const tc_sampling *sampling = self->sampling;
    if (sampling->windows.cut == TC_CUT_TIME) {
        add_field(self, "window_start", sampling->edge_type);
        add_field(self, "window_end", sampling->edge_type);
    } else {
        add_field(self, "window_index", TC_TYPE(INT64));
    }
    add_keys(self);
    for (size_t i = 0; i < sampling->participant_count; i++) {
        const tc_field *field = participant(self, i);
        const size_t size = strlen(field->name) + sizeof "_time";
        char *name = tc_arena_alloc(self->arena, size, 1, err);
        if (!name)
            return TC_ERR_MEMORY;
        snprintf(name, size, "%s_time", field->name);
        add_field(self, name, sampling->time_type);
        add_field(self, field->name, field->type);
    }
    return TC_OK;
}

static tc_status lay_out_long(binder *self, tc_error *err)
{
    tc_field value = *participant(self, 0);
    for (size_t i = 1; i < self->sampling->participant_count; i++) {
        const tc_field *field = participant(self, i);
        if (tc_type_equal(field->type, value.type) || field->type.id == TC_TYPE_NULL)
            continue;
        if (value.type.id == TC_TYPE_NULL) {
            value = *field;
        } else if (tc_type_is_number(field->type) && tc_type_is_number(value.type)) {
            value.type = TC_TYPE(DOUBLE);
        } else {
            tc_error_set_as(err, TC_ERR_QUERY, TC_SQLSTATE_DATATYPE_MISMATCH,
                            "LAYOUT 'long' cannot put \"%s\" (%s) and \"%s\" (%s) in one column",
                            value.name, tc_type_name(value.type), field->name,
                            tc_type_name(field->type));
            tc_error_hint(err, "add one of them to PARTITION BY, or leave it out of DATA");
            return TC_ERR_QUERY;
        }
    }
    add_keys(self);
    add_field(self, "series", TC_TYPE(STRING));
    add_field(self, "time", self->sampling->time_type);
    add_field(self, "value", value.type);
    return TC_OK;
}

static tc_status lay_out(binder *self, tc_error *err)
{
    const tc_table_call *call = self->call;
    tc_table_call_binding *out = self->out;
    if (self->sampling->layout == TC_LAYOUT_ROWS) {
        out->output = *call->input;
        out->key_outputs = call->keys;
        return TC_OK;
    }
    self->fields = tc_arena_alloc(self->arena, 2 * call->input->count, sizeof *self->fields, err);
    if (!self->fields)
        return TC_ERR_MEMORY;
    self->key_outputs = tc_arena_alloc(self->arena, call->key_count, sizeof(uint32_t), err);
    if (!self->key_outputs)
        return TC_ERR_MEMORY;
    out->output.fields = self->fields;
    out->key_outputs = self->key_outputs;
    TC_TRY((self->sampling->layout == TC_LAYOUT_WIDE ? lay_out_wide : lay_out_long)(self, err));
    if (out->output.count <= TC_MAX_COLUMNS)
        return TC_OK;
    tc_error_set(err, TC_ERR_LIMIT, "%s would give %zu columns; the limit is %d",
                 call->function->name, out->output.count, TC_MAX_COLUMNS);
    tc_error_hint(err, "sample fewer columns, or use LAYOUT => 'long'");
    return TC_ERR_LIMIT;
}

static tc_status bind_columns(binder *self, tc_error *err)
{
    TC_TRY(choose_payload(self, err));
    TC_TRY(check_participants(self, err));
    return lay_out(self, err);
}

static tc_status bind(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err)
{
    tc_sampling *sampling = tc_arena_alloc(arena, 1, sizeof *sampling, err);
    if (!sampling)
        return TC_ERR_MEMORY;
    sampling->method = call->function == &tc_lttb_function.signature ? &tc_lttb : &tc_m4;
    *out = (tc_table_call_binding){.settings = sampling};
    TC_TRY(tc_sampling_read_arguments(context, call, sampling, err));
    binder self = {.call = call, .sampling = sampling, .arena = arena, .out = out};
    const tc_status status = bind_columns(&self, err);
    if (status != TC_OK)
        err->sql_position = call->sql_position;
    return status;
}

static tc_status create_runner(tc_context *context, const tc_plan *node, tc_partition_runner **out,
                               tc_error *err)
{
    return tc_sampling_of(node)->layout == TC_LAYOUT_WIDE
               ? tc_wide_runner_create(context, node, out, err)
               : tc_chart_runner_create(context, node, out, err);
}

static const char *const lttb_parameters[] = {"TIMECOL", "N",      "SIZE", "SLIDE",
                                              "ORIGIN",  "LAYOUT", "GAP"};
static const char *const m4_parameters[] = {"TIMECOL", "SIZE",   "SLIDE", "ORIGIN",
                                            "WIDTH",   "LAYOUT", "GAP"};

const tc_table_function tc_lttb_function = {
    .signature = {.name = "LTTB",
                  .parameters = lttb_parameters,
                  .parameter_count = TC_COUNT(lttb_parameters),
                  .positional_count = 5,
                  .bind = bind,
                  .explain = tc_sampling_explain},
    .create_runner = create_runner,
    .chunk_use = tc_sampling_chunk_use,
};

/* Other windows, and gaps, depend on the rows that would be dropped. */
static bool m4_has_partial(const tc_table_call_binding *binding)
{
    const tc_sampling *sampling = binding->settings;
    return sampling->windows.cut == TC_CUT_TIME && sampling->gap <= 0;
}

const tc_table_function tc_m4_function = {
    .signature = {.name = "M4",
                  .parameters = m4_parameters,
                  .parameter_count = TC_COUNT(m4_parameters),
                  .positional_count = 4,
                  .bind = bind,
                  .explain = tc_sampling_explain,
                  .has_partial = m4_has_partial},
    .create_runner = create_runner,
    .chunk_use = tc_sampling_chunk_use,
    .open_partial = tc_m4_open_partial,
};
