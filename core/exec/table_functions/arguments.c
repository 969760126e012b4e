#include "exec/table_functions/arguments.h"

#include <inttypes.h>

#include "data/time/calendar.h"

tc_named_argument tc_argument_find(const tc_table_call *call, const char *name)
{
    for (size_t i = 0; i < call->function->parameter_count; i++) {
        const tc_argument *given = &call->arguments[i];
        if (given->is_given && !given->value.is_null &&
            strcmp(call->function->parameters[i], name) == 0)
            return (tc_named_argument){name, &given->value, given->sql_position};
    }
    return (tc_named_argument){name, NULL, call->sql_position};
}

tc_status tc_argument_blame(tc_named_argument culprit, const char *hint, tc_error *err)
{
    if (hint)
        tc_error_hint(err, "%s", hint);
    err->sql_position = culprit.sql_position;
    return TC_ERR_QUERY;
}

int64_t tc_nanos_per_unit(tc_type type)
{
    if (type.id == TC_TYPE_DATE)
        return TC_NANOS_PER_DAY;
    return type.id == TC_TYPE_TIMESTAMP_NS ? 1 : TC_NANOS_PER_SECOND / TC_MICROS_PER_SECOND;
}

static tc_status find_time_column(const tc_context *context, const tc_table_call *call,
                                  tc_named_argument given, uint32_t *out, tc_error *err)
{
    tc_buffer name = {.memory = context->memory};
    tc_value_print(given.value, NULL, &name);
    tc_status status = tc_buffer_check(&name, err);
    if (status == TC_OK)
        status = tc_schema_find(call->input, name.data ? name.data : "", out, err);
    tc_buffer_release(&name);
    if (status == TC_ERR_QUERY) {
        tc_error_wrap(err, "TIMECOL");
        err->sql_position = given.sql_position;
    }
    return status;
}

tc_status tc_read_time_column(const tc_context *context, const tc_table_call *call, uint32_t *out,
                              tc_error *err)
{
    const tc_named_argument given = tc_argument_find(call, "TIMECOL");
    const char *form = "name the time column: TIMECOL => DESCRIPTOR(time)";
    if (!given.value)
        return TC_REFUSE_ARGUMENT(given, form, "%s needs TIMECOL", call->function->name);
    if (tc_argument_family(given) != TC_FAMILY_STRING)
        return TC_REFUSE_ARGUMENT(given, form, "TIMECOL must be the name of a column");
    TC_TRY(find_time_column(context, call, given, out, err));

    const tc_field *field = &call->input->fields[*out];
    const tc_family family = tc_type_of(field->type)->family;
    if (family != TC_FAMILY_TIME && family != TC_FAMILY_INTEGER)
        return TC_REFUSE_ARGUMENT(
            given,
            family == TC_FAMILY_FLOAT
                ? "if it counts seconds, convert it with to_timestamp in DATA's query"
                : "choose another column, or cast this one in DATA's query",
            "TIMECOL \"%s\" is %s, not a timestamp, a date or an integer", field->name,
            tc_type_name(field->type));
    for (size_t i = 0; i < call->key_count; i++)
        if (call->keys[i] == *out)
            return TC_REFUSE_ARGUMENT(given, "take it out of PARTITION BY",
                                      "TIMECOL \"%s\" is also a partition column", field->name);
    return TC_OK;
}

tc_status tc_argument_read_integer(tc_named_argument given, int64_t least, int64_t *out,
                                   tc_error *err)
{
    if (tc_argument_family(given) != TC_FAMILY_INTEGER)
        return TC_REFUSE_ARGUMENT(given, NULL, "%s must be an integer, not %s", given.name,
                                  tc_type_name(given.value->type));
    *out = tc_value_integer(given.value);
    if (*out < least)
        return TC_REFUSE_ARGUMENT(given, NULL, "%s must be at least %" PRId64 ", not %" PRId64,
                                  given.name, least, *out);
    return TC_OK;
}

void tc_explain_duration(const char *label, int64_t units, tc_type type, tc_buffer *out)
{
    const __int128_t nanos = (__int128_t)units * tc_nanos_per_unit(type);
    const int32_t days = (int32_t)TC_MIN(nanos / TC_NANOS_PER_DAY, INT32_MAX);
    const tc_interval length = {0, days, (int64_t)(nanos - (__int128_t)days * TC_NANOS_PER_DAY)};
    tc_buffer_add(out, label);
    tc_value_print(&(tc_value){.type = TC_TYPE(INTERVAL), .as.interval = length}, NULL, out);
}
