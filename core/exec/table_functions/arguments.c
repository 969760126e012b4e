#include "exec/table_functions/arguments.h"

#include <inttypes.h>

#include "base/os/clock.h"
#include "data/time/calendar.h"
#include "data/time/interval.h"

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

tc_status tc_argument_read_column(const tc_context *context, const tc_table_call *call,
                                  tc_named_argument given, uint32_t *out, tc_error *err)
{
    if (tc_argument_family(given) != TC_FAMILY_STRING)
        return TC_REFUSE_ARGUMENT(given, "write it in single quotes, or as DESCRIPTOR(name)",
                                  "%s must be the name of a column", given.name);
    tc_buffer name = {.memory = context->memory};
    tc_value_print(given.value, NULL, &name);
    tc_status status = tc_buffer_check(&name, err);
    if (status == TC_OK)
        status = tc_schema_find(call->input, name.data ? name.data : "", out, err);
    tc_buffer_release(&name);
    if (status == TC_ERR_QUERY) {
        tc_error_wrap(err, "%s", given.name);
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
    return tc_argument_read_time_column(context, call, given, out, err);
}

tc_status tc_argument_read_time_column(const tc_context *context, const tc_table_call *call,
                                       tc_named_argument given, uint32_t *out, tc_error *err)
{
    TC_TRY(tc_argument_read_column(context, call, given, out, err));
    const tc_field *field = &call->input->fields[*out];
    const tc_family family = tc_type_of(field->type)->family;
    if (family != TC_FAMILY_TIME && family != TC_FAMILY_INTEGER)
        return TC_REFUSE_ARGUMENT(
            given,
            family == TC_FAMILY_FLOAT
                ? "if it counts seconds, convert it with to_timestamp in DATA's query"
                : "choose another column, or cast this one in DATA's query",
            "%s \"%s\" is %s, not a timestamp, a date or an integer", given.name, field->name,
            tc_type_name(field->type));
    for (size_t i = 0; i < call->key_count; i++)
        if (call->keys[i] == *out)
            return TC_REFUSE_ARGUMENT(given, "take it out of PARTITION BY",
                                      "%s \"%s\" is also a partition column", given.name,
                                      field->name);
    return TC_OK;
}

size_t tc_list_payload(const tc_table_call *call, uint32_t *payload)
{
    bool is_key[TC_MAX_COLUMNS] = {false};
    for (size_t i = 0; i < call->key_count; i++)
        is_key[call->keys[i]] = true;
    size_t count = 1;
    for (uint32_t column = 0; column < call->input->count; column++)
        if (column != payload[0] && !is_key[column])
            payload[count++] = column;
    return count;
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

static tc_status to_units(tc_named_argument given, __int128_t nanos, tc_type type, int64_t *out,
                          tc_error *err)
{
    const int64_t unit = tc_nanos_per_unit(type);
    if (nanos % unit != 0)
        return TC_REFUSE_ARGUMENT(
            given, type.id == TC_TYPE_DATE ? "use whole days" : "use whole microseconds",
            "%s is finer than %s can hold", given.name, tc_type_name(type));
    *out = (int64_t)(nanos / unit);
    if (*out != nanos / unit)
        return TC_REFUSE_ARGUMENT(given, NULL, "%s is outside the range of %s", given.name,
                                  tc_type_name(type));
    return TC_OK;
}

tc_status tc_argument_read_duration(tc_named_argument given, tc_type type, int64_t *out,
                                    tc_error *err)
{
    const tc_interval *interval = &given.value->as.interval;
    if (interval->months != 0)
        return TC_REFUSE_ARGUMENT(given, "use days, such as 30d",
                                  "%s cannot be in months or years, whose lengths vary",
                                  given.name);
    if (tc_interval_nanos(interval) <= 0)
        return TC_REFUSE_ARGUMENT(given, NULL, "%s must be a positive duration", given.name);
    return to_units(given, tc_interval_nanos(interval), type, out, err);
}

static bool moment_of(const tc_value *value, tc_moment *out)
{
    if (value->type.id == TC_TYPE_STRING)
        return tc_moment_parse(tc_string_bytes(&value->as.string),
                               tc_string_length(&value->as.string), out);
    if (tc_type_of(value->type)->family != TC_FAMILY_TIME)
        return false;
    const __int128_t nanos = (__int128_t)tc_value_integer(value) * tc_nanos_per_unit(value->type);
    const int64_t fraction =
        tc_floor_mod((int64_t)(nanos % TC_NANOS_PER_SECOND), TC_NANOS_PER_SECOND);
    *out = (tc_moment){.seconds = (int64_t)((nanos - fraction) / TC_NANOS_PER_SECOND),
                       .nanos = (int32_t)fraction,
                       .has_clock = true,
                       .has_offset = value->type.id == TC_TYPE_TIMESTAMPTZ};
    return true;
}

tc_status tc_argument_read_origin(const tc_context *context, tc_named_argument given, tc_type type,
                                  int64_t *out, tc_error *err)
{
    if (tc_argument_family(given) == TC_FAMILY_INTEGER)
        return to_units(given, (__int128_t)tc_value_integer(given.value) * TC_NANOS_PER_MS, type,
                        out, err);
    tc_moment moment;
    if (!moment_of(given.value, &moment))
        return TC_REFUSE_ARGUMENT(given, "write ORIGIN => TIMESTAMP '2026-01-01 00:00:00'",
                                  "ORIGIN must be a timestamp, a date or milliseconds since 1970");
    if (given.value->type.id == TC_TYPE_STRING)
        tc_moment_ignore_offset(&moment, type);
    TC_TRY(to_units(given, moment.nanos, type, out, err));
    if (!tc_moment_store(&moment, type, context->zone, out))
        return TC_REFUSE_ARGUMENT(given, NULL, "ORIGIN is outside the range of %s",
                                  tc_type_name(type));
    return TC_OK;
}

tc_status tc_argument_check_slide(tc_named_argument given, int64_t size, int64_t slide,
                                  tc_error *err)
{
    const int64_t windows_per_row = (size - 1) / slide + 1;
    if (windows_per_row <= TC_MAX_WINDOWS_PER_ROW)
        return TC_OK;
    tc_error_set(err, TC_ERR_LIMIT,
                 "SIZE and SLIDE put a row in %" PRId64 " windows; the limit is %d",
                 windows_per_row, TC_MAX_WINDOWS_PER_ROW);
    tc_argument_blame(given, "use a larger SLIDE or a smaller SIZE", err);
    return TC_ERR_LIMIT;
}

void tc_explain_duration(const char *label, int64_t units, tc_type type, tc_buffer *out)
{
    const __int128_t nanos = (__int128_t)units * tc_nanos_per_unit(type);
    const int32_t days = (int32_t)TC_MIN(nanos / TC_NANOS_PER_DAY, INT32_MAX);
    const tc_interval length = {0, days, (int64_t)(nanos - (__int128_t)days * TC_NANOS_PER_DAY)};
    tc_buffer_add(out, label);
    tc_value_print(&(tc_value){.type = TC_TYPE(INTERVAL), .as.interval = length}, NULL, out);
}
