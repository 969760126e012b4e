#include "plan/gapfill.h"

#include "plan/rewrite/interval_keys.h"

enum {
    FILLS,
    FIRST,
    LAST,
    BUCKET,
    MOST_BUCKET_ARGUMENTS = 5,
    PARAMETER_COUNT = BUCKET + MOST_BUCKET_ARGUMENTS
};

/* From BUCKET on, they are the arguments of time_bucket, as many as it was given. */
static const char *const parameters[PARAMETER_COUNT] = {"FILLS", "FIRST", "LAST", "1",
                                                        "2",     "3",     "4",    "5"};

bool tc_type_interpolates(tc_type type)
{
    return tc_type_is_number(type) && type.id != TC_TYPE_DECIMAL256;
}

static tc_status refuse_malformed(tc_error *err)
{
    return tc_fail(err, TC_ERR_DATA, "malformed plan: gap filling");
}

static bool is_value_of(const tc_argument *argument, tc_type_id type)
{
    return argument->is_given && !argument->value.is_null && argument->value.type.id == type;
}

static tc_status read_buckets(tc_expr_maker maker, const tc_argument *given, tc_buckets *out)
{
    tc_value values[MOST_BUCKET_ARGUMENTS];
    const tc_expr *arguments[MOST_BUCKET_ARGUMENTS];
    size_t count = 0;
    for (; count < MOST_BUCKET_ARGUMENTS && given[count].is_given; count++) {
        values[count] = given[count].value;
        if (!(arguments[count] = tc_expr_constant(maker, &values[count])))
            return maker.err->status;
    }
    const tc_function *function;
    tc_type types[TC_MAX_PARAMETERS];
    TC_TRY(tc_function_resolve("time_bucket", arguments, count, &function, types, maker.err));
    for (size_t i = 0; i < count; i++)
        if (!is_value_of(&given[i], types[i].id))
            return refuse_malformed(maker.err);
    return tc_buckets_describe(maker.context, values, count, out, maker.err);
}

/* The bucket, then the other columns that are no keys. Returns their number, or 0 if the fills do
 * not fit the input. */
static size_t list_payload(const tc_table_call *call, const tc_gapfill *spec, uint32_t *payload)
{
    size_t count = 0, keys = 0;
    for (uint32_t i = 0; count == 0 && i < call->input->count; i++)
        if (spec->fills[i] == TC_FILL_BUCKET)
            payload[count++] = i;
    bool fits = count == 1 && tc_type_equal(call->input->fields[*payload].type, spec->buckets.type);
    for (uint32_t i = 0; fits && i < call->input->count; i++) {
        if (spec->fills[i] == TC_FILL_KEY)
            fits = keys < call->key_count && call->keys[keys++] == i;
        else if (i != *payload)
            payload[count++] = i;
        if (spec->fills[i] == TC_FILL_INTERPOLATE)
            fits = tc_type_interpolates(call->input->fields[i].type);
    }
    return fits && keys == call->key_count ? count : 0;
}

/* Only then are the buckets known without any row. */
static bool needs_placeholder(size_t key_count, tc_gapfill_range range)
{
    return key_count == 0 && range.has_first && range.has_last;
}

static tc_status bind(const tc_context *context, const tc_table_call *call, tc_arena *arena,
                      tc_table_call_binding *out, tc_error *err)
{
    const tc_expr_maker maker = {context, arena, err, call->sql_position};
    const tc_argument *given = call->arguments;
    const tc_string *fills = &given[FILLS].value.as.string;
    if (!is_value_of(&given[FILLS], TC_TYPE_BYTEA) || tc_string_length(fills) != call->input->count)
        return refuse_malformed(err);
    tc_gapfill *spec = tc_arena_alloc(arena, 1, sizeof *spec, err);
    uint32_t *payload = tc_arena_alloc(arena, call->input->count, sizeof *payload, err);
    if (!spec || !payload)
        return TC_ERR_MEMORY;
    spec->fills = (const uint8_t *)tc_string_bytes(fills);
    spec->range = (tc_gapfill_range){is_value_of(&given[FIRST], TC_TYPE_INT64),
                                     is_value_of(&given[LAST], TC_TYPE_INT64),
                                     given[FIRST].value.as.int64, given[LAST].value.as.int64};
    spec->has_placeholder = needs_placeholder(call->key_count, spec->range);
    TC_TRY(read_buckets(maker, given + BUCKET, &spec->buckets));
    *out = (tc_table_call_binding){*call->input, call->keys, payload,
                                   list_payload(call, spec, payload), spec};
    return out->payload_count > 0 ? TC_OK : refuse_malformed(err);
}

static tc_value time_value(tc_type type, int64_t ticks)
{
    return type.id == TC_TYPE_DATE ? (tc_value){type, .as.int32 = (int32_t)ticks}
                                   : (tc_value){type, .as.int64 = ticks};
}

static void explain_bound(const char *label, bool is_known, tc_value bound, const char *otherwise,
                          tc_buffer *out)
{
    tc_buffer_add(out, label);
    if (is_known)
        tc_value_print(&bound, NULL, out);
    else
        tc_buffer_add(out, otherwise);
}

static void explain(const tc_table_call_binding *binding, tc_buffer *out)
{
    const tc_gapfill *spec = binding->settings;
    const tc_type type = spec->buckets.type;
    explain_bound("FROM ", spec->range.has_first, time_value(type, spec->range.first),
                  "the first row", out);
    explain_bound(" THROUGH ", spec->range.has_last, time_value(type, spec->range.last),
                  "the last row", out);
}

const tc_table_function_signature tc_gapfill_signature = {.name = "time_bucket_gapfill",
                                                          .parameters = parameters,
                                                          .parameter_count = PARAMETER_COUNT,
                                                          .bind = bind,
                                                          .explain = explain};

/* NULLs at the greatest time, so that it comes after every group. */
static const tc_plan *add_placeholder(tc_expr_maker maker, const tc_plan *input,
                                      const uint8_t *fills)
{
    const tc_schema *schema = &input->schema;
    const tc_expr **row = tc_arena_alloc(maker.arena, schema->count, sizeof *row, maker.err);
    const tc_plan **both = tc_arena_alloc(maker.arena, 2, sizeof *both, maker.err);
    if (!row || !both)
        return NULL;
    for (size_t i = 0; i < schema->count; i++) {
        const tc_type type = schema->fields[i].type;
        const tc_value value =
            fills[i] == TC_FILL_BUCKET
                ? time_value(type, type.id == TC_TYPE_DATE ? INT32_MAX : INT64_MAX)
                : (tc_value){type, .is_null = true};
        if (!(row[i] = tc_expr_constant(maker, &value)))
            return NULL;
    }
    both[0] = input;
    both[1] = tc_plan_project(maker, tc_plan_one_row(maker), schema->fields, row, schema->count);
    return both[1] ? tc_plan_union(maker, both, 2) : NULL;
}

const tc_plan *tc_plan_gapfill(tc_expr_maker maker, const tc_plan *input, const uint8_t *fills,
                               const tc_value *bucket, size_t count, tc_gapfill_range range)
{
    if (!input)
        return NULL;
    const size_t width = input->schema.count;
    tc_argument *arguments =
        tc_arena_alloc(maker.arena, PARAMETER_COUNT, sizeof *arguments, maker.err);
    uint32_t *keys = tc_arena_alloc(maker.arena, width, sizeof *keys, maker.err);
    if (!arguments || !keys)
        return NULL;
    arguments[FILLS] = (tc_argument){
        true, .value = {TC_TYPE(BYTEA), .as.string = tc_string_borrow((const char *)fills, width)}};
    arguments[FIRST] =
        (tc_argument){range.has_first, .value = time_value(TC_TYPE(INT64), range.first)};
    arguments[LAST] =
        (tc_argument){range.has_last, .value = time_value(TC_TYPE(INT64), range.last)};
    for (size_t i = 0; i < count; i++)
        arguments[BUCKET + i] = (tc_argument){true, .value = bucket[i]};
    tc_table_call call = {&tc_gapfill_signature, maker.sql_position, .keys = keys,
                          .arguments = arguments};
    for (uint32_t i = 0; i < width; i++)
        if (fills[i] == TC_FILL_KEY)
            keys[call.key_count++] = i;
    if (needs_placeholder(call.key_count, range))
        input = add_placeholder(maker, input, fills);
    return tc_plan_table_call(maker, tc_plan_unite_equal(maker, input, keys, call.key_count), call);
}
