#include "plan/window.h"

#include <inttypes.h>
#include <strings.h>

#include "data/numeric/decimal.h"
#include "data/time/interval.h"
#include "plan/aggregate.h"
#include "plan/rewrite/reshape.h"

static const char *const names[TC_WINDOW_AGGREGATE] = {
    "row_number", "rank", "dense_rank",  "percent_rank", "cume_dist", "ntile",
    "lag",        "lead", "first_value", "last_value",   "nth_value"};

tc_window_kind tc_window_kind_find(const char *name)
{
    size_t kind = 0;
    while (kind < TC_COUNT(names) && strcasecmp(names[kind], name) != 0)
        kind++;
    return (tc_window_kind)kind;
}

tc_type tc_window_result_type(const tc_window_call *call, tc_type value)
{
    switch (call->kind) {
    case TC_WINDOW_ROW_NUMBER:
    case TC_WINDOW_RANK:
    case TC_WINDOW_DENSE_RANK:
        return TC_TYPE(INT64);
    case TC_WINDOW_PERCENT_RANK:
    case TC_WINDOW_CUME_DIST:
        return TC_TYPE(DOUBLE);
    case TC_WINDOW_NTILE:
        return TC_TYPE(INT32);
    case TC_WINDOW_AGGREGATE:
        return call->aggregate.result;
    default:
        return value;
    }
}

tc_type tc_range_offset_type(tc_type key)
{
    switch (tc_type_of(key)->family) {
    case TC_FAMILY_INTEGER:
        return TC_TYPE(INT64);
    case TC_FAMILY_FLOAT:
        return TC_TYPE(DOUBLE);
    case TC_FAMILY_TIME:
    case TC_FAMILY_INTERVAL:
        return TC_TYPE(INTERVAL);
    case TC_FAMILY_DECIMAL:
        return key.id == TC_TYPE_DECIMAL256 ? TC_TYPE(NULL) : tc_decimal_type(38, key.scale);
    default:
        return TC_TYPE(NULL);
    }
}

bool tc_offset_is_negative(const tc_value *offset)
{
    if (offset->type.id == TC_TYPE_DOUBLE)
        return !(offset->as.float64 >= 0);
    if (offset->type.id == TC_TYPE_INTERVAL)
        return tc_interval_nanos(&offset->as.interval) < 0;
    return tc_int128_load(&offset->as, tc_type_of(offset->type)->width) < 0;
}

static bool bounds_equal(const tc_frame_bound *a, const tc_frame_bound *b)
{
    return a->kind == b->kind &&
           (!tc_bound_has_offset(a->kind) ||
            (tc_type_equal(a->offset.type, b->offset.type) &&
             tc_type_of(a->offset.type)->compare(&a->offset.as, &b->offset.as) == 0));
}

bool tc_window_frames_equal(const tc_window_frame *a, const tc_window_frame *b)
{
    return a->unit == b->unit && a->exclusion == b->exclusion &&
           bounds_equal(&a->start, &b->start) && bounds_equal(&a->end, &b->end);
}

bool tc_window_frame_is_whole(const tc_window_frame *frame)
{
    return frame->start.kind == TC_BOUND_UNBOUNDED_PRECEDING &&
           frame->end.kind == TC_BOUND_UNBOUNDED_FOLLOWING &&
           frame->exclusion == TC_EXCLUDE_NO_OTHERS;
}

static tc_status refuse_malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed plan: a window");
}

static bool has_type(const tc_schema *schema, uint32_t column, tc_type type)
{
    return column < schema->count && tc_type_equal(schema->fields[column].type, type);
}

static bool is_valid_bound(const tc_frame_bound *bound, tc_type offset_type)
{
    return bound->kind <= TC_BOUND_UNBOUNDED_FOLLOWING &&
           (!tc_bound_has_offset(bound->kind) ||
            (offset_type.id != TC_TYPE_NULL && tc_type_equal(bound->offset.type, offset_type) &&
             !bound->offset.is_null && !tc_offset_is_negative(&bound->offset)));
}

static bool is_valid_frame(const tc_window_frame *frame, const tc_schema *input, tc_ordering order)
{
    const tc_type type = frame->unit != TC_FRAME_RANGE ? TC_TYPE(INT64)
                         : order.count == 1
                             ? tc_range_offset_type(input->fields[order.keys->column].type)
                             : TC_TYPE(NULL);
    return frame->unit <= TC_FRAME_GROUPS && frame->exclusion <= TC_EXCLUDE_TIES &&
           is_valid_bound(&frame->start, type) && is_valid_bound(&frame->end, type);
}

static bool is_valid_call(const tc_window_call *call, const tc_schema *input, tc_ordering order)
{
    const bool counts_from_one = call->kind == TC_WINDOW_NTILE || call->kind == TC_WINDOW_NTH_VALUE;
    const int64_t most = call->kind == TC_WINDOW_NTILE ? INT32_MAX : TC_FARTHEST_ROW;
    if (call->kind > TC_WINDOW_AGGREGATE || call->number < counts_from_one || call->number > most ||
        !is_valid_frame(&call->frame, input, order))
        return false;
    if (call->kind == TC_WINDOW_AGGREGATE) {
        const tc_aggregate_call *aggregate = &call->aggregate;
        return aggregate->function && aggregate->argument_count < TC_MAX_AGGREGATE_ARGUMENTS;
    }
    if (!tc_window_picks(call->kind))
        return true;
    if (call->value >= input->count)
        return false;
    const tc_type type = input->fields[call->value].type;
    return call->default_column == TC_NO_COLUMN
               ? call->default_value.is_null || tc_type_equal(call->default_value.type, type)
               : has_type(input, call->default_column, type);
}

static void print_bound(const tc_frame_bound *bound, tc_buffer *out)
{
    static const char *const words[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW",
                                        " FOLLOWING", "UNBOUNDED FOLLOWING"};
    if (tc_bound_has_offset(bound->kind))
        tc_value_print(&bound->offset, NULL, out);
    tc_buffer_add(out, words[bound->kind]);
}

static void print_frame(const tc_window_frame *frame, tc_buffer *out)
{
    static const char *const units[] = {"ROWS", "RANGE", "GROUPS"};
    static const char *const exclusions[] = {"", " EXCLUDE CURRENT ROW", " EXCLUDE GROUP",
                                             " EXCLUDE TIES"};
    tc_buffer_printf(out, " %s BETWEEN ", units[frame->unit]);
    print_bound(&frame->start, out);
    tc_buffer_add(out, " AND ");
    print_bound(&frame->end, out);
    tc_buffer_add(out, exclusions[frame->exclusion]);
}

static void print_function(const tc_window_call *call, const tc_schema *input, tc_buffer *out)
{
    const bool picks = tc_window_picks(call->kind);
    tc_buffer_printf(out, "%s(%s", names[call->kind], picks ? input->fields[call->value].name : "");
    if (call->number != picks)
        tc_buffer_printf(out, "%s%" PRId64, picks ? ", " : "", call->number);
    tc_buffer_add(out, call->ignores_nulls ? " IGNORE NULLS)" : ")");
}

static tc_status complete_call(tc_expr_maker maker, const tc_schema *input, tc_window_call *call,
                               tc_field *field)
{
    if (call->kind == TC_WINDOW_AGGREGATE)
        return tc_aggregate_call_resolve(maker, input, &call->aggregate, field);
    tc_buffer text = {.memory = maker.arena->memory};
    print_function(call, input, &text);
    const tc_type value =
        tc_window_picks(call->kind) ? input->fields[call->value].type : TC_TYPE(NULL);
    *field = (tc_field){tc_plan_keep_name(maker, &text), tc_window_result_type(call, value)};
    return field->name ? TC_OK : TC_ERR_MEMORY;
}

static void mark_operands(const tc_window_call *call, bool *marks)
{
    if (call->kind == TC_WINDOW_AGGREGATE) {
        for (size_t i = 0; i < call->aggregate.argument_count; i++)
            marks[call->aggregate.arguments[i].column] = true;
        if (call->aggregate.filter != TC_NO_FILTER)
            marks[call->aggregate.filter] = true;
    } else if (tc_window_picks(call->kind)) {
        marks[call->value] = true;
        if (call->default_column != TC_NO_COLUMN)
            marks[call->default_column] = true;
    }
}

/* The ORDER BY, then the other columns in turn. A key is among them only if a function reads it, or
 * if there is nothing else. */
static tc_status list_payload(const tc_table_call *call, uint32_t *payload, size_t *count,
                              tc_error *err)
{
    const tc_window_spec *spec = call->window;
    bool is_wanted[TC_MAX_COLUMNS], is_listed[TC_MAX_COLUMNS] = {false};
    memset(is_wanted, true, sizeof is_wanted);
    for (size_t i = 0; i < call->key_count; i++)
        is_wanted[call->keys[i]] = false;
    for (size_t i = 0; i < spec->call_count; i++)
        mark_operands(&spec->calls[i], is_wanted);
    for (*count = 0; *count < spec->order.count; ++*count) {
        const uint32_t column = spec->order.keys[*count].column;
        if (is_listed[column])
            return refuse_malformed(err);
        is_listed[payload[*count] = column] = true;
    }
    for (uint32_t column = 0; column < call->input->count; column++)
        if (is_wanted[column] && !is_listed[column])
            payload[(*count)++] = column;
    if (*count == 0)
        payload[(*count)++] = 0;
    return TC_OK;
}

/* The binding's settings are the spec with its aggregates resolved. */
static tc_status bind(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err)
{
    const tc_expr_maker maker = {context, arena, err, call->sql_position};
    const tc_schema *input = call->input;
    const tc_window_spec *given = call->window;
    bool is_valid = input->count > 0;
    for (size_t i = 0; i < given->order.count; i++)
        is_valid &= given->order.keys[i].column < input->count;
    for (size_t i = 0; is_valid && i < given->call_count; i++)
        is_valid = is_valid_call(&given->calls[i], input, given->order);
    if (!is_valid)
        return refuse_malformed(err);

    const size_t width = input->count + given->call_count;
    tc_window_spec *spec = tc_new_array(maker, 1, tc_window_spec);
    tc_window_call *calls = tc_new_array(maker, given->call_count, tc_window_call);
    tc_field *fields = tc_new_array(maker, width, tc_field);
    uint32_t *payload = tc_new_array(maker, input->count, uint32_t);
    if (!spec || !calls || !fields || !payload)
        return TC_ERR_MEMORY;
    memcpy(fields, input->fields, input->count * sizeof *fields);
    for (size_t i = 0; i < given->call_count; i++) {
        calls[i] = given->calls[i];
        TC_TRY(complete_call(maker, input, &calls[i], &fields[input->count + i]));
    }
    *spec = (tc_window_spec){given->order, calls, given->call_count};
    *out = (tc_table_call_binding){{width, fields}, call->keys, payload, 0, spec};
    return list_payload(call, payload, &out->payload_count, err);
}

const tc_plan *tc_plan_window(tc_expr_maker maker, const tc_plan *input, const uint32_t *keys,
                              size_t key_count, tc_window_spec spec)
{
    /* Messages name it where they would name LTTB. */
    static const tc_table_function_signature signature = {"window functions or DISTINCT ON",
                                                          .bind = bind};
    tc_window_spec *kept = input ? tc_new_array(maker, 1, tc_window_spec) : NULL;
    if (!kept)
        return NULL;
    *kept = spec;
    const tc_table_call call = {&signature, maker.sql_position, .keys = keys,
                                .key_count = key_count, .window = kept};
    return tc_plan_table_call(maker, input, call);
}

void tc_window_explain(const tc_plan *node, tc_buffer *out)
{
    const tc_table_call *call = &node->table_function.call;
    const tc_field *fields = node->schema.fields;
    tc_buffer_add(out, call->window->call_count > 0 ? "Window" : "Arrange");
    for (size_t i = 0; i < call->key_count; i++)
        tc_buffer_printf(out, "%s%s", i ? ", " : " PARTITION BY ", fields[call->keys[i]].name);
    if (call->window->order.count > 0) {
        tc_buffer_add(out, " ORDER BY ");
        tc_ordering_explain(call->window->order, &node->schema, out);
    }
    for (size_t i = 0; i < call->window->call_count; i++) {
        const tc_window_call *function = &call->window->calls[i];
        tc_buffer_printf(out, "%s%s", i ? ", " : ": ", fields[call->input->count + i].name);
        if (tc_window_has_frame(function->kind))
            print_frame(&function->frame, out);
    }
}
