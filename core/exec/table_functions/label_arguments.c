/* From the arguments of TUMBLE, HOP, SESSION and VARIATION to their settings, and back to words for
 * EXPLAIN. */
#include <inttypes.h>

#include "data/numeric/decimal.h"
#include "data/time/interval.h"
#include "exec/table_functions/arguments.h"
#include "exec/table_functions/labels.h"

static bool counts_time(const tc_labelling *labelling)
{
    return tc_type_of(labelling->time_type)->family == TC_FAMILY_TIME;
}

static tc_status require(const tc_table_call *call, const char *name, const char *hint,
                         tc_named_argument *out, tc_error *err)
{
    *out = tc_argument_find(call, name);
    return out->value ? TC_OK
                      : TC_REFUSE_ARGUMENT(*out, hint, "%s needs %s", call->function->name, name);
}

/* A duration, or a number of an integer time's own units. */
static tc_status read_length(const tc_table_call *call, const char *name,
                             const tc_labelling *labelling, int64_t *out, tc_error *err)
{
    const char *form = "write a duration such as 10m";
    tc_named_argument given;
    TC_TRY(require(call, name, form, &given, err));
    if (!counts_time(labelling))
        return tc_argument_read_integer(given, 1, out, err);
    const tc_string *text = &given.value->as.string;
    tc_value parsed = {.type = TC_TYPE(INTERVAL)};
    if (tc_argument_family(given) == TC_FAMILY_STRING &&
        tc_interval_parse(tc_string_bytes(text), tc_string_length(text), &parsed.as.interval))
        given.value = &parsed;
    if (tc_argument_family(given) != TC_FAMILY_INTERVAL)
        return TC_REFUSE_ARGUMENT(given, form, "%s must be a duration, not %s", name,
                                  tc_type_name(given.value->type));
    return tc_argument_read_duration(given, labelling->label_type, out, err);
}

static tc_status read_hop(const tc_context *context, const tc_table_call *call, tc_labelling *out,
                          tc_error *err)
{
    TC_TRY(read_length(call, "SIZE", out, &out->size, err));
    out->slide = out->size;
    if (call->function == &tc_hop_function.signature) {
        TC_TRY(read_length(call, "SLIDE", out, &out->slide, err));
        TC_TRY(
            tc_argument_check_slide(tc_argument_find(call, "SLIDE"), out->size, out->slide, err));
    }
    const tc_named_argument origin = tc_argument_find(call, "ORIGIN");
    if (!origin.value)
        return TC_OK;
    return counts_time(out)
               ? tc_argument_read_origin(context, origin, out->label_type, &out->origin, err)
               : tc_argument_read_integer(origin, INT64_MIN, &out->origin, err);
}

/* No time lies between two of the column's units, so a fraction of one changes no session. */
static tc_status read_session(const tc_table_call *call, tc_labelling *out, tc_error *err)
{
    TC_TRY(read_length(call, "GAP", out, &out->gap, err));
    out->gap /= out->scale;
    out->label_type = out->time_type;
    return TC_OK;
}

static tc_status read_delta(tc_named_argument given, const tc_field *column, tc_labelling *out,
                            tc_error *err)
{
    const tc_value *value = given.value;
    const bool is_integer = tc_argument_family(given) == TC_FAMILY_INTEGER;
    out->delta = is_integer                         ? (double)tc_value_integer(value)
                 : value->type.id == TC_TYPE_DOUBLE ? value->as.float64
                 : value->type.id == TC_TYPE_REAL   ? value->as.real
                 : tc_type_is_number(value->type)   ? tc_decimal_to_double(value->type, &value->as)
                                                    : -1;
    if (!(out->delta >= 0))
        return TC_REFUSE_ARGUMENT(given, NULL, "DELTA must be a number that is not negative");
    if (out->delta > 0 &&
        (!tc_type_is_number(column->type) || column->type.id == TC_TYPE_DECIMAL256))
        return TC_REFUSE_ARGUMENT(given, "leave DELTA out to open a window at every change",
                                  "DELTA needs numbers of up to 38 digits, but COL \"%s\" is %s",
                                  column->name, tc_type_name(column->type));
    out->whole_delta = is_integer            ? (uint64_t)tc_value_integer(value)
                       : out->delta < 0x1p64 ? (uint64_t)out->delta
                                             : UINT64_MAX;
    return TC_OK;
}

static tc_status read_variation(const tc_context *context, const tc_table_call *call,
                                const tc_table_call_binding *binding, tc_labelling *out,
                                tc_error *err)
{
    const tc_named_argument delta = tc_argument_find(call, "DELTA"),
                            ignores = tc_argument_find(call, "IGNORE_NULL");
    tc_named_argument name;
    uint32_t column;
    TC_TRY(require(call, "COL", "name the column to watch: COL => 'price'", &name, err));
    TC_TRY(tc_argument_read_column(context, call, name, &column, err));
    out->is_constant = true;
    for (uint32_t i = 0; i < binding->payload_count; i++) {
        out->column = binding->payload[i] == column ? i : out->column;
        out->is_constant &= binding->payload[i] != column;
    }
    if (ignores.value && tc_argument_family(ignores) != TC_FAMILY_BOOLEAN)
        return TC_REFUSE_ARGUMENT(ignores, NULL, "IGNORE_NULL must be true or false");
    out->ignores_nulls = !ignores.value || ignores.value->as.boolean;
    out->label_type = TC_TYPE(INT64);
    return delta.value ? read_delta(delta, &call->input->fields[column], out, err) : TC_OK;
}

static tc_status read_time(const tc_context *context, const tc_table_call *call, uint32_t *column,
                           tc_labelling *out, tc_error *err)
{
    const tc_value usual = {TC_TYPE(STRING), .as.string = tc_string_borrow("time", strlen("time"))};
    tc_named_argument name = tc_argument_find(call, "TIMECOL");
    if (out->kind == TC_LABEL_VARIATION)
        TC_TRY(require(call, "ORDER BY", "write DATA => t ORDER BY time", &name, err));
    name.value = name.value ? name.value : &usual;
    TC_TRY(tc_argument_read_time_column(context, call, name, column, err));
    out->time_type = call->input->fields[*column].type;
    const bool is_date = out->time_type.id == TC_TYPE_DATE;
    out->label_type = is_date            ? TC_TYPE(TIMESTAMP)
                      : counts_time(out) ? out->time_type
                                         : TC_TYPE(INT64);
    out->scale = is_date ? TC_MICROS_PER_DAY : 1;
    return TC_OK;
}

static tc_status bind(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err)
{
    const tc_schema *input = call->input;
    tc_labelling *labelling = tc_arena_alloc(arena, 1, sizeof *labelling, err);
    uint32_t *payload = tc_arena_alloc(arena, input->count, sizeof *payload, err);
    uint32_t *keys = tc_arena_alloc(arena, call->key_count, sizeof *keys, err);
    tc_field *fields = tc_arena_alloc(arena, input->count + 2, sizeof *fields, err);
    if (!labelling || !payload || !keys || !fields)
        return TC_ERR_MEMORY;
    const tc_label_kind kind = labelling->kind =
        call->function == &tc_variation_function.signature       ? TC_LABEL_VARIATION
        : call->function == &tc_session_label_function.signature ? TC_LABEL_SESSION
                                                                 : TC_LABEL_HOP;
    const size_t added = tc_label_count(labelling);
    TC_TRY(read_time(context, call, payload, labelling, err));
    *out = (tc_table_call_binding){
        {added + input->count, fields}, keys, payload, tc_list_payload(call, payload), labelling};
    TC_TRY(kind == TC_LABEL_HOP       ? read_hop(context, call, labelling, err)
           : kind == TC_LABEL_SESSION ? read_session(call, labelling, err)
                                      : read_variation(context, call, out, labelling, err));
    fields[0] = (tc_field){added == 1 ? "window_index" : "window_start", labelling->label_type};
    fields[1] = (tc_field){"window_end", labelling->label_type};
    memcpy(fields + added, input->fields, input->count * sizeof *fields);
    for (size_t i = 0; i < call->key_count; i++)
        keys[i] = (uint32_t)added + call->keys[i];
    return TC_OK;
}

static void explain_length(const char *label, int64_t length, const tc_labelling *labelling,
                           tc_buffer *out)
{
    if (counts_time(labelling))
        tc_explain_duration(label, length, labelling->label_type, out);
    else
        tc_buffer_printf(out, "%s%" PRId64, label, length);
}

static void explain(const tc_table_call_binding *binding, tc_buffer *out)
{
    const tc_labelling *labelling = binding->settings;
    if (labelling->kind == TC_LABEL_SESSION) {
        explain_length("GAP ", labelling->gap, labelling, out);
    } else if (labelling->kind == TC_LABEL_VARIATION) {
        tc_buffer_add(out, "DELTA ");
        tc_value_print(&(tc_value){TC_TYPE(DOUBLE), .as.float64 = labelling->delta}, NULL, out);
        tc_buffer_add(out, labelling->ignores_nulls ? "" : ", IGNORE_NULL false");
    } else {
        explain_length("SIZE ", labelling->size, labelling, out);
        if (labelling->slide != labelling->size)
            explain_length(", SLIDE ", labelling->slide, labelling, out);
        tc_buffer_add(out, ", ORIGIN ");
        tc_value_print(&(tc_value){labelling->label_type, .as.int64 = labelling->origin}, NULL,
                       out);
    }
}

static const char *const tumble[] = {"TIMECOL", "SIZE", "ORIGIN"};
static const char *const hop[] = {"TIMECOL", "SIZE", "SLIDE", "ORIGIN"};
static const char *const session[] = {"TIMECOL", "GAP"};
/* The binder fills in the last from DATA. */
static const char *const variation[] = {"COL", "DELTA", "IGNORE_NULL", "ORDER BY"};

#define LABELLER(name, parameters, positional)                                                  \
    {                                                                                           \
        .signature = {name, parameters, TC_COUNT(parameters), positional, bind, explain, NULL}, \
        .create_runner = tc_labels_create_runner                                                \
    }

const tc_table_function tc_tumble_function = LABELLER("TUMBLE", tumble, 3);
const tc_table_function tc_hop_function = LABELLER("HOP", hop, 4);
const tc_table_function tc_session_label_function = LABELLER("SESSION", session, 2);
const tc_table_function tc_variation_function = LABELLER("VARIATION", variation, 3);
